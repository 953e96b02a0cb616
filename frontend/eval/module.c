/* A module's globals. */
#include "frontend/eval/module.h"

#include "frontend/eval/ahead.h"
#include "frontend/eval/rehearsal.h"

#include <limits.h>
#include <string.h>

typedef struct {
    int order; /* of the statement that gave it */
    Value value;
} Version;

typedef struct {
    VEC(Unit *) units; /* those that may bind it */
    Object *cell;      /* its payload is the newest value */
    int newest;
    VEC(Version) versions; /* in a lazy module, whose statements run out of order */
} Binding;

static Binding *find_binding(Eval *eval, const Module *module, const char *name) {
    return map_get(&module->bindings, value_name(eval, name).string);
}

static Binding *binding_for(Eval *eval, Module *module, const char *name) {
    Binding *binding = find_binding(eval, module, name);
    if (!binding) {
        binding = ARENA_NEW(eval->arena, Binding);
        binding->cell = heap_new(eval, VALUE_STORAGE, NULL);
        binding->cell->born = binding->cell->identity = 0; /* as if it had always been there */
        map_put(eval->arena, &module->bindings, value_name(eval, name).string, binding);
        VEC_PUSH(eval->arena, &module->names, name);
    }
    return binding;
}

Value module_peek(Eval *eval, const Module *module, const char *name) {
    const Binding *binding = find_binding(eval, module, name);
    return binding ? binding->cell->contents.payload : value_unset();
}

Object *module_cell(Eval *eval, Module *module, const char *name) {
    return binding_for(eval, module, name)->cell;
}

static void add_star(Eval *eval, Module *module, const Ast *statement, int order) {
    Unit star = {.module = module, .statement = statement, .order = order};
    VEC_PUSH(eval->arena, &module->stars, arena_copy(eval->arena, &star, sizeof star));
}

typedef struct {
    Eval *eval;
    Unit *unit;
} Indexer;

static void note_binding(const char *name, void *data) {
    const Indexer *indexer = data;
    Binding *binding = binding_for(indexer->eval, indexer->unit->module, name);
    if (binding->units.count == 0 || VEC_LAST(&binding->units) != indexer->unit)
        VEC_PUSH(indexer->eval->arena, &binding->units, indexer->unit);
}

static void add_unit(Eval *eval, Module *module, const Ast *statement, const Ast *alias) {
    Unit *unit = ARENA_NEW(eval->arena, Unit);
    *unit = (Unit){module, statement, alias, .order = module->units.count + 1};
    VEC_PUSH(eval->arena, &module->units, unit);
    scope_each_binding(eval, alias ? alias : statement, note_binding, &(Indexer){eval, unit});
    if (alias && strcmp(alias->name, "*") == 0)
        add_star(eval, module, statement, unit->order);
}

Module *module_new(Eval *eval, const char *name, const char *directory, const Source *source) {
    Module *module = ARENA_NEW(eval->arena, Module);
    module->name = name;
    module->directory = directory;
    module->object = heap_new(eval, VALUE_MODULE, eval->classes[CLASS_MODULE]);
    module->object->as_module = module;
    module->object->born = 0;
    module_cell(eval, module, "__name__")->contents.payload = value_name(eval, name);
    if (!source)
        return module;
    module_cell(eval, module, "__file__")->contents.payload =
        value_name(eval, import_canonical(eval, source->path));
    module->is_library = module->is_lazy = source->is_library;
    module->body = syntax_parse_file(&eval->syntax, source);
    if (!module->body)
        eval_limit(eval, "invalid syntax");
    const char *dot = strrchr(name, '.');
    bool is_package = strstr(source->path, "__init__.py") != NULL;
    module_cell(eval, module, "__package__")->contents.payload =
        value_str_sized(eval, name,
                        is_package ? strlen(name)
                        : dot      ? (size_t)(dot - name)
                                   : 0);
    module_cell(eval, module, "__doc__")->contents.payload = eval_docstring(eval, module->body);
    for (int i = 0; i < module->body->count; i++) {
        const Ast *statement = module->body->items[i];
        bool is_import = statement->kind == AST_IMPORT || statement->kind == AST_IMPORT_FROM;
        for (int k = 0; k < (is_import ? statement->count : 1); k++)
            add_unit(eval, module, statement, is_import ? statement->items[k] : NULL);
    }
    return module;
}

static Version older_version(const Binding *binding, int limit) {
    Version found = {0};
    for (int i = 0; i < binding->versions.count; i++) {
        Version version = binding->versions.items[i];
        if (version.order <= limit && version.order >= found.order)
            found = version;
    }
    return found;
}

/* The newest value as of the statement `limit`. In a cycle of imports a file may be asked for a
 * name too soon, since Python would have entered the cycle at the package and not at the source. */
static Version current_version(Eval *eval, const Module *module, const Binding *binding,
                               int limit) {
    const Value *value = &binding->cell->contents.payload;
    bool runs_ahead = module->is_lazy || (module->open_imports > 0 && !value_is_set(*value));
    for (int i = 0; runs_ahead && i < binding->units.count; i++) {
        if (binding->units.items[i]->order < limit)
            top_level_run_unit(eval, binding->units.items[i]);
    }
    for (int i = binding->units.count - 1; i >= 0 && !value_is_set(*value); i--) {
        if (binding->units.items[i]->is_put_off)
            top_level_run_unit(eval, binding->units.items[i]);
    }
    return module->is_lazy && binding->newest > limit ? older_version(binding, limit)
                                                      : (Version){binding->newest, *value};
}

static bool is_exported(Eval *eval, Module *module, const char *name) {
    Value all = find_binding(eval, module, "__all__") ? module_get(eval, module, "__all__", true)
                                                      : value_unset();
    if (!value_is_set(all))
        return name[0] != '_';
    return eval_truth(eval, eval_binary(eval, AST_IN, value_name(eval, name), all));
}

void module_import_star(Eval *eval, Module *module, const Ast *statement, Module *source) {
    const Unit *running = eval->now.unit;
    if (!running || running->module != module)
        eval_raise(eval, "SyntaxError", "import * is allowed only at the top level");
    if (!running->alias)
        add_star(eval, module, statement, running->order);
    for (int i = 0; source && source->has_started && i < source->names.count; i++) {
        const char *name = source->names.items[i];
        Value value = module_peek(eval, source, name);
        if (value_is_set(value) && is_exported(eval, source, name))
            module_set(eval, module, name, value);
    }
}

typedef struct {
    Module *module;
    const char *name;
    int after, limit;
    Value found;
} StarSearch;

static void search_stars(Eval *eval, void *data) {
    StarSearch *search = data;
    Module *module = search->module;
    for (int i = module->stars.count - 1; i >= 0 && !value_is_set(search->found); i--) {
        const Unit *star = module->stars.items[i];
        if (star->order <= search->after || star->order > search->limit)
            continue;
        Module *source = import_source_of(eval, module, star->statement);
        if (source && is_exported(eval, source, search->name))
            search->found = module_get(eval, source, search->name, true);
    }
}

static Value star_name(Eval *eval, StarSearch search) {
    Module *module = search.module;
    if (module->stars.count == 0 || module->is_searching_stars)
        return value_unset();
    module->is_searching_stars = true;
    bool done = eval_in_setup(eval, search_stars, &search);
    module->is_searching_stars = false;
    if (!done)
        eval_throw(eval, eval->thrown);
    return search.found;
}

Value module_get(Eval *eval, Module *module, const char *name, bool later) {
    top_level_run(eval, module);
    const Unit *running = eval->now.unit;
    int limit = running && running->module == module && !later ? running->order : INT_MAX;
    const Binding *binding = find_binding(eval, module, name);
    Version version = binding ? current_version(eval, module, binding, limit) : (Version){0};
    Value starred = star_name(eval, (StarSearch){module, name, version.order, limit, {0}});
    if (value_is_set(starred))
        return starred;
    if (binding && eval->now.sights)
        ahead_see_item(eval, binding->cell, value_none(), binding->cell->contents.payload);
    return version.value.kind == VALUE_TRAP ? doubt_read(eval, version.value.trap) : version.value;
}

void module_set(Eval *eval, Module *module, const char *name, Value value) {
    const Unit *running = eval->now.unit;
    Binding *binding = binding_for(eval, module, name);
    bool is_own = running && running->module == module;
    if (!is_own && binding->units.count > 0) {
        top_level_run(eval, module);
        current_version(eval, module, binding, INT_MAX);
    }
    if (is_own && module->is_lazy) {
        VEC_PUSH(eval->arena, &binding->versions, (Version){running->order, value});
        if (running->order < binding->newest)
            return;
    }
    binding->newest = is_own ? running->order : module->units.count;
    heap_save(eval, binding->cell)->payload = value;
}

Value module_attribute(Eval *eval, Module *module, const char *name) {
    Value value = module_get(eval, module, name, true);
    if (!value_is_set(value) && module->is_library && strcmp(module->name, "builtins") == 0)
        value = table_get(eval, eval->native_builtins, value_name(eval, name));
    if (value_is_set(value))
        return value;
    const Module *submodule = import_submodule(eval, module, name);
    if (submodule)
        return value_object(submodule->object);
    Value hook = find_binding(eval, module, "__getattr__")
                     ? module_get(eval, module, "__getattr__", true)
                     : value_unset();
    Value key = value_name(eval, name);
    return value_is_set(hook) ? eval_call_with(eval, hook, &key, 1) : hook;
}

static void each_name(Eval *eval, Module *module, int depth,
                      void (*visit)(const char *name, void *data), void *data) {
    enum { MOST_STAR_DEPTH = 3 };
    for (int i = 0; i < module->names.count; i++)
        visit(module->names.items[i], data);
    for (int i = 0; depth < MOST_STAR_DEPTH && i < module->stars.count; i++) {
        Module *source = import_source_of(eval, module, module->stars.items[i]->statement);
        if (source)
            each_name(eval, source, depth + 1, visit, data);
    }
}

void module_each_name(Eval *eval, Module *module, void (*visit)(const char *name, void *data),
                      void *data) {
    each_name(eval, module, 0, visit, data);
}
