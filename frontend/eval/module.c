/* A module's top level, run on demand: a name needs the statements that bind or mutate it. */
#include "frontend/eval/module.h"

#include <limits.h>
#include <string.h>

/* A top-level statement, or one name of an import. */
typedef struct Unit {
    Module *module;
    const Ast *statement, *alias;
    int order;
    enum { UNIT_PENDING, UNIT_RUNNING, UNIT_DONE, UNIT_FAILED } state;
    bool is_optional; /* it only configures another package, so it may fail */
    Thrown failure;
} Unit;

/* The order of a change that another file makes, once this one has been imported. */
enum { AFTER_IMPORT = INT_MAX };

typedef struct {
    int order;
    Value value;
} Version;

/* Statements run out of order, so a name keeps the value that each one gave it. */
typedef struct Binding {
    Module *module;
    VEC(Unit *) units;
    VEC(Unit *) outsiders;        /* statements of other files that change it */
    VEC(struct Binding *) wholes; /* the globals that it may be, or be a part of */
    int done;
    VEC(Version) versions;
    int newest;
    Object *cell; /* its payload is the newest value */
    const Ast *definition;
    const Unit *import; /* that binds it, or NULL */
} Binding;

static Binding *find_binding(Eval *eval, const Module *module, const char *name) {
    return map_get(&module->bindings, value_name(eval, name).string);
}

static Binding *binding_for(Eval *eval, Module *module, const char *name) {
    Binding *binding = find_binding(eval, module, name);
    if (!binding) {
        binding = ARENA_NEW(eval->arena, Binding);
        binding->module = module;
        binding->cell = heap_new(eval, VALUE_STORAGE, NULL);
        binding->cell->born = 0;
        map_put(eval->arena, &module->bindings, value_name(eval, name).string, binding);
        VEC_PUSH(eval->arena, &module->names, name);
    }
    return binding;
}

typedef struct {
    Eval *eval;
    Unit *unit;
    const Scope *function; /* whose body is being searched on the unit's behalf, or NULL */
    const Ast *call;       /* of that function, if it is the unit's own */
    int depth;
    Module *home; /* of that function, or else of the unit */
} Indexer;

static void attach(const Indexer *indexer, Binding *binding) {
    if (binding->units.count == 0 || VEC_LAST(&binding->units) != indexer->unit)
        VEC_PUSH(indexer->eval->arena, &binding->units, indexer->unit);
}

static void note_binding(const char *name, void *data) {
    const Indexer *indexer = data;
    const Ast *statement = indexer->unit->statement;
    Binding *binding = binding_for(indexer->eval, indexer->unit->module, name);
    binding->definition = statement->kind == AST_DEF ? statement : NULL;
    binding->import = indexer->unit->alias ? indexer->unit : NULL;
    attach(indexer, binding);
}

/* The module that an import gives, if it is one of the user's. */
static Module *imported_module(Eval *eval, const Unit *import) {
    if (import->statement->kind == AST_IMPORT)
        return import_user_module(eval, import->module, import->alias->name);
    Module *package = import_user_module(eval, import->module, import->statement->name);
    return package ? import_submodule(eval, package, import->alias->name) : NULL;
}

/* Follows `from` imports through the user's files, to the binding that they start at. */
static Binding *origin_of(Eval *eval, Binding *binding) {
    enum { MOST_HOPS = 8 };
    for (int i = 0; i < MOST_HOPS && binding && binding->import; i++) {
        const Unit *import = binding->import;
        Module *source = import->statement->kind == AST_IMPORT_FROM
                             ? import_user_module(eval, import->module, import->statement->name)
                             : NULL;
        Binding *next = source ? find_binding(eval, source, import->alias->name) : NULL;
        if (!next)
            break;
        binding = next;
    }
    return binding;
}

/* Makes the unit one of those that a global of any file needs. */
static void attach_change(const Indexer *indexer, Binding *binding) {
    Eval *eval = indexer->eval;
    const Module *caller = indexer->unit->module, *home = binding->module;
    if (home == caller) {
        attach(indexer, binding);
        return;
    }
    if (binding->outsiders.count > 0 && VEC_LAST(&binding->outsiders) == indexer->unit)
        return;
    VEC_PUSH(eval->arena, &binding->outsiders, indexer->unit);
    eval_spend(eval, caller->names.count);
    for (int i = 0; i < caller->names.count; i++) {
        Binding *own = find_binding(eval, caller, caller->names.items[i]);
        bool is_namesake =
            own->import && find_binding(eval, home, own->import->alias->name) == binding;
        if (is_namesake)
            attach(indexer, own);
    }
}

static bool ends_in_underscore(const char *name) {
    return name[0] != '_' && name[strlen(name) - 1] == '_';
}

/* What a call gives for the parameter in `slot`, or NULL. */
static const Ast *argument_for(const Ast *call, const Scope *scope, int slot) {
    for (int i = 1; i < call->count; i++) {
        const Ast *argument = call->items[i];
        if (argument->kind == AST_KEYWORD ? argument->name == scope->names.items[slot]
                                          : i == slot + 1)
            return argument->kind == AST_KEYWORD ? argument->items[0] : argument;
    }
    return NULL;
}

/* The global at the start of `a.b[c]`, if an earlier statement binds it. */
static Binding *root_of(const Indexer *indexer, const Ast *node) {
    while (node->kind == AST_ATTRIBUTE || node->kind == AST_SUBSCRIPT)
        node = node->items[0];
    if (node->kind != AST_NAME)
        return NULL;
    int slot = indexer->function ? scope_slot(indexer->function, node->name) : -1;
    if (slot < 0)
        return find_binding(indexer->eval, indexer->home, node->name);
    const Ast *argument =
        indexer->call ? argument_for(indexer->call, indexer->function, slot) : NULL;
    Indexer caller = {indexer->eval, indexer->unit, .home = indexer->unit->module};
    return argument ? root_of(&caller, argument) : NULL;
}

static void note_use(const Indexer *indexer, Binding *binding) {
    AstKind kind = indexer->unit->statement->kind;
    if (binding->import) {
        if (indexer->function || (kind != AST_EXPRESSION && kind != AST_ASSIGN))
            return;
        indexer->unit->is_optional = true;
    }
    attach_change(indexer, binding);
}

/* A write through `globals()` may be to any variable. */
static void note_globals(const Indexer *indexer, const Ast *object) {
    const Ast *call = object->items[0];
    if (call->kind != AST_CALL || call->items[0]->kind != AST_NAME ||
        strcmp(call->items[0]->name, "globals") != 0)
        return;
    const Module *home = indexer->home;
    eval_spend(indexer->eval, home->names.count);
    for (int i = 0; i < home->names.count; i++) {
        Binding *binding = find_binding(indexer->eval, home, home->names.items[i]);
        if (binding->units.count > 0 && !binding->import && !binding->definition)
            attach_change(indexer, binding);
    }
}

static void note_mutation(const Indexer *indexer, const Ast *object) {
    Binding *binding = root_of(indexer, object);
    if (!binding)
        return;
    note_use(indexer, binding);
    for (int i = 0; i < binding->wholes.count; i++)
        attach_change(indexer, binding->wholes.items[i]);
}

static void add_whole(Eval *eval, Binding *part, Binding *whole) {
    for (int i = 0; i < part->wholes.count; i++) {
        if (part->wholes.items[i] == whole)
            return;
    }
    eval_spend(eval, 1 + part->wholes.count / 16);
    VEC_PUSH(eval->arena, &part->wholes, whole);
}

/* After `m = table["key"]` or `for m in net.modules()`, a change to `m` may be one to the whole. */
static void note_alias(const Indexer *indexer, const Ast *target, const Ast *value) {
    bool is_display = value->kind == AST_TUPLE || value->kind == AST_LIST;
    for (int i = 0; is_display && i < value->count; i++)
        note_alias(indexer, target, value->items[i]);
    for (int i = 0; !is_display && target->kind == AST_TUPLE && i < target->count; i++)
        note_alias(indexer, target->items[i], value);
    bool is_method = value->kind == AST_CALL && value->items[0]->kind == AST_ATTRIBUTE;
    Binding *whole = root_of(indexer, is_method ? value->items[0] : value);
    if (target->kind != AST_NAME || indexer->function || !whole || whole->import)
        return;
    Binding *part = binding_for(indexer->eval, indexer->unit->module, target->name);
    for (int i = 0, count = whole->wholes.count; i < count; i++)
        add_whole(indexer->eval, part, whole->wholes.items[i]);
    add_whole(indexer->eval, part, whole);
}

static void note_target(const Indexer *indexer, const Ast *target) {
    if (target->kind == AST_ATTRIBUTE || target->kind == AST_SUBSCRIPT) {
        note_globals(indexer, target);
        note_mutation(indexer, target);
    }
    for (int i = 0; (target->kind == AST_TUPLE || target->kind == AST_LIST) && i < target->count;
         i++)
        note_target(indexer, target->items[i]);
}

static bool is_mutator(const char *method) {
    static const char *const names[] = {"append", "extend", "insert", "remove",    "pop",
                                        "clear",  "add",    "update", "setdefault"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(method, names[i]) == 0)
            return true;
    }
    return false;
}

static void note_mutations(const Indexer *indexer, const Ast *node);

/* The global that `f` or `module.f` stands for, in whichever of the user's files defines it. */
static Binding *callee_of(const Indexer *indexer, const Ast *callee) {
    Binding *root = origin_of(indexer->eval, root_of(indexer, callee));
    if (callee->kind == AST_NAME)
        return root;
    if (callee->kind != AST_ATTRIBUTE || !root || !root->import)
        return NULL;
    const Module *module = imported_module(indexer->eval, root->import);
    return module ? origin_of(indexer->eval, find_binding(indexer->eval, module, callee->name))
                  : NULL;
}

/* A call that is made for its effect, as a statement or as a decorator. */
static void note_effect(const Indexer *indexer, const Ast *call) {
    enum { DEEPEST_SEARCH = 3 };
    const Ast *callee = call;
    while (callee->kind == AST_CALL)
        callee = callee->items[0];
    Binding *binding = root_of(indexer, callee);
    if (binding && callee->kind == AST_ATTRIBUTE && !indexer->function)
        note_use(indexer, binding);
    binding = indexer->depth < DEEPEST_SEARCH ? callee_of(indexer, callee) : NULL;
    if (binding && binding->definition) {
        bool is_own = !indexer->function && call->kind == AST_CALL && call->items[0] == callee;
        Indexer inside = {
            indexer->eval,        indexer->unit,      scope_of(indexer->eval, binding->definition),
            is_own ? call : NULL, indexer->depth + 1, binding->module};
        eval_spend(indexer->eval, binding->definition->items[1]->count);
        note_mutations(&inside, binding->definition->items[1]);
    }
}

static void note_call(const Indexer *indexer, const Ast *call) {
    const Ast *callee = call->items[0];
    bool is_named = callee->kind == AST_ATTRIBUTE || callee->kind == AST_NAME;
    bool is_in_place = is_named && ends_in_underscore(callee->name);
    const Binding *owner = root_of(indexer, callee);
    if (callee->kind == AST_ATTRIBUTE && (is_in_place || is_mutator(callee->name))) {
        note_globals(indexer, callee);
        if (owner && !owner->import)
            note_mutation(indexer, callee);
    }
    bool writes_argument = (is_in_place && owner && owner->import) ||
                           (callee->kind == AST_NAME && strcmp(callee->name, "setattr") == 0);
    if (writes_argument && call->count > 1)
        note_mutation(indexer, call->items[1]);
}

static void note_star(const Indexer *indexer, const Ast *statement) {
    Module *module = indexer->unit->module;
    if (indexer->function || strcmp(statement->items[0]->name, "*") != 0)
        return;
    Unit star = {.module = module, .statement = statement, .order = indexer->unit->order};
    VEC_PUSH(indexer->eval->arena, &module->stars,
             arena_copy(indexer->eval->arena, &star, sizeof star));
}

static void note_mutations(const Indexer *indexer, const Ast *node) {
    if (!node || node->kind == AST_FSTRING)
        return;
    eval_check_depth(indexer->eval);
    switch (node->kind) {
    case AST_DEF:
    case AST_CLASS:
    case AST_LAMBDA:
        for (int i = 0; i < node->items[2]->count; i++)
            note_effect(indexer, node->items[2]->items[i]);
        if (!indexer->function)
            return;
        break;
    case AST_ASSIGN:
        for (int i = 1; i < node->count; i++) {
            note_target(indexer, node->items[i]);
            note_alias(indexer, node->items[i], node->items[0]);
        }
        break;
    case AST_DELETE:
        for (int i = 0; i < node->count; i++)
            note_target(indexer, node->items[i]);
        break;
    case AST_FOR: note_alias(indexer, node->items[0], node->items[1]); break;
    case AST_AUGMENTED:
    case AST_ANNOTATED: note_target(indexer, node->items[0]); break;
    case AST_GLOBAL:
        for (int i = 0; indexer->function && i < node->count; i++)
            attach_change(indexer, binding_for(indexer->eval, indexer->home, node->items[i]->name));
        break;
    case AST_EXPRESSION:
        if (node->items[0]->kind == AST_CALL)
            note_effect(indexer, node->items[0]);
        break;
    case AST_CALL: note_call(indexer, node); break;
    case AST_IMPORT_FROM: note_star(indexer, node); break;
    default: break;
    }
    for (int i = 0; i < node->count; i++)
        note_mutations(indexer, node->items[i]);
}

void module_index(Eval *eval, Module *module) {
    int order = 0;
    for (int i = 0; i < module->body->count; i++) {
        const Ast *statement = module->body->items[i];
        bool is_import = statement->kind == AST_IMPORT || statement->kind == AST_IMPORT_FROM;
        for (int k = 0; k < (is_import ? statement->count : 1); k++) {
            Indexer indexer = {.eval = eval, .unit = ARENA_NEW(eval->arena, Unit), .home = module};
            const Ast *alias = is_import ? statement->items[k] : NULL;
            *indexer.unit = (Unit){module, statement, alias, .order = ++order};
            if (k == 0)
                note_mutations(&indexer, statement);
            scope_each_binding(eval, alias ? alias : statement, note_binding, &indexer);
        }
    }
}

static void store_version(Eval *eval, Binding *binding, int order, Value value) {
    if (binding->versions.count > 0 && VEC_LAST(&binding->versions).order == order)
        binding->versions.count--;
    VEC_PUSH(eval->arena, &binding->versions, (Version){order, value});
    if (order >= binding->newest) {
        binding->newest = order;
        heap_save(eval, binding->cell)->payload = value;
    }
}

Module *module_new(Eval *eval, const char *name, const char *directory, const Source *source) {
    Module *module = ARENA_NEW(eval->arena, Module);
    module->name = name;
    module->directory = directory;
    module->object = heap_new(eval, VALUE_MODULE, eval->classes[CLASS_MODULE]);
    module->object->as_module = module;
    module->object->born = 0;
    binding_for(eval, module, "__name__")->cell->contents.payload = value_name(eval, name);
    if (!source)
        return module;
    binding_for(eval, module, "__file__")->cell->contents.payload = value_name(eval, source->path);
    module->is_library = source->is_library;
    module->body = syntax_parse_file(&eval->syntax, source);
    if (!module->body)
        eval_limit(eval, "invalid syntax");
    return module;
}

static void run_statement(Eval *eval, void *data) {
    const Unit *unit = data;
    Frame *frame = frame_for_module(eval, unit->module);
    eval->now.unit = unit;
    frame_enter(eval, frame);
    frame->node = unit->statement;
    if (unit->alias)
        import_alias(eval, unit->statement, unit->alias);
    else
        eval_statement(eval, unit->statement);
}

static void run_unit(Eval *eval, Unit *unit, bool may_fail) {
    if (unit->state == UNIT_PENDING) {
        unit->state = UNIT_RUNNING;
        bool done = eval_in_setup(eval, run_statement, unit);
        unit->state = done ? UNIT_DONE : UNIT_FAILED;
        unit->failure = eval->thrown;
    }
    if (unit->state != UNIT_FAILED || (may_fail && unit->failure.kind != THROW_LIMIT))
        return;
    /* In Python this would have failed at import, so no `except` around the use may catch it. */
    Thrown thrown = unit->failure;
    thrown.message = thrown_message(eval, &thrown);
    thrown.kind = thrown.kind == THROW_LIMIT ? THROW_LIMIT : THROW_UNSUPPORTED;
    eval_throw(eval, thrown);
}

/* Runs the statements of other files that change a global before the running one reads it. */
static void run_outsiders(Eval *eval, const Binding *binding) {
    const Unit *reader = eval->now.unit;
    if (reader && reader->module == binding->module)
        return;
    for (int i = 0; i < binding->outsiders.count; i++) {
        Unit *unit = binding->outsiders.items[i];
        if (!reader || reader->module != unit->module || reader->order > unit->order)
            run_unit(eval, unit, false);
        else if (unit->state == UNIT_DONE && binding->newest == AFTER_IMPORT)
            eval_unsupported(eval,
                             "this reads a global of '%s' that a later call replaces; "
                             "make that call first",
                             binding->module->name);
    }
}

/* The newest value as of the statement `limit`, whose order it also gives. */
static Version current_version(Eval *eval, Binding *binding, int limit) {
    for (int i = binding->done; i < binding->units.count; i++) {
        Unit *unit = binding->units.items[i];
        if (unit->order >= limit)
            break;
        run_unit(eval, unit, unit->is_optional);
        if (i == binding->done && unit->state == UNIT_DONE)
            binding->done++;
    }
    run_outsiders(eval, binding);
    if (binding->newest <= limit)
        return (Version){binding->newest, binding->cell->contents.payload};
    Version found = {0};
    for (int i = 0; i < binding->versions.count; i++) {
        Version version = binding->versions.items[i];
        if (version.order <= limit && version.order >= found.order)
            found = version;
    }
    return found;
}

static bool is_exported(Eval *eval, Module *module, const char *name) {
    Value all = find_binding(eval, module, "__all__") ? module_get(eval, module, "__all__", true)
                                                      : value_unset();
    if (!value_is_set(all))
        return name[0] != '_';
    return eval_truth(eval, eval_binary(eval, AST_IN, value_name(eval, name), all));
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

Value module_get(Eval *eval, Module *module, const char *name, bool later) {
    const Unit *running = eval->now.unit;
    int limit = running && running->module == module && !later ? running->order : INT_MAX;
    Binding *binding = find_binding(eval, module, name);
    Version version = binding ? current_version(eval, binding, limit) : (Version){0};
    if (module->stars.count == 0 || module->is_searching_stars)
        return version.value;

    StarSearch search = {module, name, version.order, limit, value_unset()};
    module->is_searching_stars = true;
    bool done = eval_in_setup(eval, search_stars, &search);
    module->is_searching_stars = false;
    if (!done)
        eval_throw(eval, eval->thrown);
    return value_is_set(search.found) ? search.found : version.value;
}

void module_set(Eval *eval, Module *module, const char *name, Value value) {
    const Unit *running = eval->now.unit;
    Binding *binding = binding_for(eval, module, name);
    if (running && running->module == module) {
        store_version(eval, binding, running->order, value);
        return;
    }
    current_version(eval, binding, INT_MAX);
    if (running && binding->outsiders.count > 0)
        store_version(eval, binding, AFTER_IMPORT, value);
    else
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
