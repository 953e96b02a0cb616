/* Modules: finding them, running their top level, and their globals. */
#ifndef RNNC_FRONTEND_EVAL_MODULE_H
#define RNNC_FRONTEND_EVAL_MODULE_H

#include "frontend/eval/interpreter.h"

/* A top-level statement, or one name of an import. */
typedef struct Unit {
    Module *module;
    const Ast *statement, *alias;
    int order;
    bool has_started;
    bool is_put_off;               /* an import that runs when its name is first used */
    const struct Failure *failure; /* of a lazy module's; or NULL */
} Unit;

struct Module {
    const char *name;
    const char *directory; /* where its relative imports start */
    bool is_package, is_library;
    /* A lazy module's statements only bind names, so each runs when its name is first used. Any
     * other module runs from start to end, as in Python. */
    bool is_lazy, has_started;
    int open_imports; /* its own imports that are under way */
    const Ast *body;  /* NULL if it has no source */
    Object *object;
    Map bindings, submodules;
    VEC(const char *) names;
    VEC(Unit *) units;
    VEC(Unit *) stars; /* its `from ... import *` */
    Value absent_star; /* missing, if one of those names an absent package; or VALUE_UNSET */
    bool is_searching_stars;
};

/* module.c */

/* `source` may be NULL. */
Module *module_new(Eval *eval, const char *name, const char *directory, const Source *source);

/* The value of a global, or VALUE_UNSET. A lazy module's own top level sees only earlier
 * statements, unless it asks for `later` ones. */
Value module_get(Eval *eval, Module *module, const char *name, bool later);
void module_set(Eval *eval, Module *module, const char *name, Value value);

/* What a global holds so far, which may be a trap. It runs nothing. */
Value module_peek(Eval *eval, const Module *module, const char *name);

/* The object whose payload is the global's value. */
Object *module_cell(Eval *eval, Module *module, const char *name);

/* Copies the names that `source` has so far. Others are sought there when they are used. */
void module_import_star(Eval *eval, Module *module, const Ast *statement, Module *source);

/* A global, a submodule or what __getattr__ gives; or VALUE_UNSET. */
Value module_attribute(Eval *eval, Module *module, const char *name);
void module_each_name(Eval *eval, Module *module, void (*visit)(const char *name, void *data),
                      void *data);

/* top_level.c */

/* Both do nothing the second time. Only a lazy module's unit throws its failure. */
void top_level_run(Eval *eval, Module *module);
void top_level_run_unit(Eval *eval, Unit *unit);

/* Gives a statement all the steps that it wants, after THROW_OVERRUN has shown it to be needed. */
void top_level_allow(Eval *eval, const Location *statement);

/* finder.c */

const char *import_canonical(Eval *eval, const char *path); /* one name for each file */
bool import_is_ours(Eval *eval, const char *dotted);        /* by its outermost package */
Module *import_find(Eval *eval, const Module *importer, const char *dotted); /* or NULL */

Module *import_main(Eval *eval, const FormatFile *file);
Module *import_library(Eval *eval, const char *name);
Module *import_submodule(Eval *eval, Module *package, const char *name); /* or NULL */

/* The module that a `from` statement of `importer` names, or NULL. */
Module *import_source_of(Eval *eval, Module *importer, const Ast *statement);

/* import.c */

/* As import_find, and runs the files on the way. */
Module *import_by_name(Eval *eval, const Module *importer, const char *dotted);

/* The outermost installed package whose top level is running, or NULL. */
const Module *import_running_package(const Eval *eval);

/* Whether it takes a name from an installed package that has not had to run so far. */
bool import_can_be_put_off(Eval *eval, const Unit *unit);

/* For one name of an import statement: runs the user's files that it reaches, or binds it too. */
void import_run_files(Eval *eval, const Ast *statement, const Ast *alias);
void import_alias(Eval *eval, const Ast *statement, const Ast *alias);

#endif
