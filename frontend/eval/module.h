/* Modules: finding them, and running as little of their top level as each name needs. */
#ifndef RNNC_FRONTEND_EVAL_MODULE_H
#define RNNC_FRONTEND_EVAL_MODULE_H

#include "frontend/eval/interpreter.h"

struct Module {
    const char *name;
    const char *directory; /* where its relative imports start */
    bool is_package, is_library;
    const Ast *body; /* NULL if it has no source */
    Object *object;
    Map bindings, submodules;
    VEC(const char *) names;
    VEC(struct Unit *) stars; /* its `from ... import *` */
    bool is_searching_stars;
};

/* module.c */

/* `source` may be NULL. If it is not, call module_index next. */
Module *module_new(Eval *eval, const char *name, const char *directory, const Source *source);

/* Finds what each statement binds or changes. This may load files that import the module. */
void module_index(Eval *eval, Module *module);

/* The value of a global, or VALUE_UNSET. The module's own top level sees only earlier statements,
 * unless it asks for `later` ones. */
Value module_get(Eval *eval, Module *module, const char *name, bool later);
void module_set(Eval *eval, Module *module, const char *name, Value value);

/* A global, a submodule or what __getattr__ gives; or VALUE_UNSET. */
Value module_attribute(Eval *eval, Module *module, const char *name);
void module_each_name(Eval *eval, Module *module, void (*visit)(const char *name, void *data),
                      void *data);

/* import.c */

Module *import_main(Eval *eval, const FormatFile *file);
Module *import_library(Eval *eval, const char *name);
Module *import_submodule(Eval *eval, Module *package, const char *name); /* or NULL */

/* The module that a `from` statement of `importer` names, or NULL. */
Module *import_source_of(Eval *eval, Module *importer, const Ast *statement);

/* The user's module that `importer` calls `dotted`, or NULL. */
Module *import_user_module(Eval *eval, const Module *importer, const char *dotted);

/* Binds one name of an import statement. */
void import_alias(Eval *eval, const Ast *statement, const Ast *alias);

#endif
