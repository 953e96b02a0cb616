/* The import statements. */
#include "frontend/eval/module.h"

#include <string.h>

/* Under a `try` the import fails as in Python. Elsewhere only a use of the name does. */
static Value missing(Eval *eval, const char *class, const char *message) {
    if (eval->now.handlers && eval->now.handlers->frame == eval->now.frame)
        eval_raise_gap(eval, class, message);
    return missing_value(eval, message);
}

static Value missing_module(Eval *eval, const char *dotted) {
    const char *format_hint =
        "; if it is a Python file of yours, give its directory with -I; if only __init__ needs it, "
        "hand the live module to rnnc.compile in Python";
    bool is_ours = import_is_ours(eval, dotted);
    return missing(eval, "ModuleNotFoundError",
                   arena_printf(eval->arena, "the module '%s' is not %s%s", dotted,
                                is_ours ? "supported" : "available", is_ours ? "" : format_hint));
}

static Value imported_name(Eval *eval, Module *source, const char *name) {
    Value module = value_object(source->object);
    Value value = eval_find_attribute(eval, module, name);
    if (value_is_set(value))
        return value;
    return missing(eval, "ImportError", attribute_absence(eval, module, name));
}

/* Running all of an installed package that the model may never use would take long, and one that
 * cannot see the user's files changes them only when it is called. */
static bool can_wait(const Module *importer, const Module *module) {
    const char *installed = strstr(module->directory, "-packages");
    if (!installed)
        return false;
    const char *package = installed + strlen("-packages");
    size_t length = (size_t)(package - module->directory);
    length += *package ? 1 + strcspn(package + 1, "/") : 0;
    return strncmp(importer->directory, module->directory, length) != 0;
}

const Module *import_running_package(const Eval *eval) {
    const Module *outermost = NULL;
    for (const Frame *frame = eval->now.frame; frame && frame->caller; frame = frame->caller) {
        if (!frame->parent && can_wait(frame->caller->module, frame->module))
            outermost = frame->module;
    }
    return outermost;
}

bool import_can_be_put_off(Eval *eval, const Unit *unit) {
    if (unit->statement->kind != AST_IMPORT_FROM || strcmp(unit->alias->name, "*") == 0 ||
        value_is_set(module_peek(eval, unit->module, scope_alias_name(eval, unit->alias))))
        return false;
    const Module *source = import_source_of(eval, unit->module, unit->statement);
    return source && !source->has_started && can_wait(unit->module, source);
}

static void run_file(Eval *eval, const Module *importer, Module *module) {
    if (module && !can_wait(importer, module))
        top_level_run(eval, module);
}

Module *import_by_name(Eval *eval, const Module *importer, const char *dotted) {
    for (size_t length = strspn(dotted, ".");; length++) {
        length += strcspn(dotted + length, ".");
        Module *module = import_find(eval, importer, arena_strndup(eval->arena, dotted, length));
        run_file(eval, importer, module);
        if (!module || !dotted[length])
            return module;
    }
}

/* As in Python 3.15. */
static bool is_declared_lazy(Eval *eval, Module *importer, const char *dotted) {
    Value listed = module_peek(eval, importer, "__lazy_modules__");
    return value_is_sequence(listed) &&
           eval_truth(eval, eval_binary(eval, AST_IN, value_name(eval, dotted), listed));
}

typedef struct {
    Module *importer;
    const Ast *statement, *alias;
} Import;

static void run_files(Eval *eval, void *data) {
    const Import *import = data;
    Module *importer = import->importer;
    bool is_from = import->statement->kind == AST_IMPORT_FROM;
    const char *dotted = is_from ? import->statement->name : import->alias->name;
    if (is_declared_lazy(eval, importer, dotted))
        return;
    Module *module = import_by_name(eval, importer, dotted);
    if (is_from && module && !module->is_lazy &&
        !value_is_set(module_peek(eval, module, import->alias->name)))
        run_file(eval, importer, import_submodule(eval, module, import->alias->name));
}

static void while_importing(Eval *eval, void (*job)(Eval *eval, void *data), Import import) {
    import.importer->open_imports++;
    bool done = eval_protect(eval, job, &import);
    import.importer->open_imports--;
    if (!done)
        eval_throw(eval, eval->thrown);
}

void import_run_files(Eval *eval, const Ast *statement, const Ast *alias) {
    while_importing(eval, run_files, (Import){eval->now.frame->module, statement, alias});
}

static void bind_alias(Eval *eval, void *data) {
    const Import *import = data;
    Module *importer = import->importer;
    const Ast *alias = import->alias;
    bool is_from = import->statement->kind == AST_IMPORT_FROM;
    const char *dotted = is_from ? import->statement->name : alias->name;
    const char *bound = scope_alias_name(eval, alias);
    if (!importer->is_library)
        run_files(eval, data);
    Module *module = is_from ? import_source_of(eval, importer, import->statement)
                             : import_find(eval, importer, dotted);
    Value value = module ? value_object(module->object) : missing_module(eval, dotted);
    if (strcmp(alias->name, "*") == 0) {
        module_import_star(eval, importer, import->statement, module);
        if (!value_is_set(importer->absent_star))
            importer->absent_star = module ? module->absent_star : value;
        return;
    }
    if (is_from && module) {
        value = imported_name(eval, module, alias->name);
    } else if (!is_from && !alias->items[0]) {
        const Module *top = import_find(eval, importer, bound);
        value = top ? value_object(top->object) : value;
    }
    frame_store(eval, bound, value);
}

void import_alias(Eval *eval, const Ast *statement, const Ast *alias) {
    eval->now.frame->node = alias;
    while_importing(eval, bind_alias, (Import){eval->now.frame->module, statement, alias});
}
