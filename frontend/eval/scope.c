/* Which names are the variables of a function or a comprehension. */
#include "frontend/eval/interpreter.h"

#include <string.h>

typedef struct {
    Eval *eval;
    void (*visit)(const char *name, void *data);
    void *data;
    Scope *declarations; /* takes `global` and `nonlocal`; or NULL */
} Walk;

const char *scope_alias_name(Eval *eval, const Ast *alias) {
    if (alias->items[0])
        return alias->items[0]->name;
    return syntax_intern_bytes(&eval->syntax, alias->name, strcspn(alias->name, "."));
}

static void walk_target(const Walk *walk, const Ast *target) {
    if (!target)
        return;
    if (target->kind == AST_NAME)
        walk->visit(target->name, walk->data);
    bool nests = target->kind == AST_TUPLE || target->kind == AST_LIST || target->kind == AST_STAR;
    for (int i = 0; nests && i < target->count; i++)
        walk_target(walk, target->items[i]);
}

/* In a pattern every name captures, but for a class and the start of a dotted name. */
static void walk_pattern(const Walk *walk, const Ast *pattern) {
    if (pattern->kind == AST_NAME)
        walk->visit(pattern->name, walk->data);
    if (pattern->kind == AST_ATTRIBUTE)
        return;
    for (int i = pattern->kind == AST_CALL; i < pattern->count; i++)
        walk_pattern(walk, pattern->items[i]);
}

static void declare(const Walk *walk, const Ast *node) {
    Scope *scope = walk->declarations;
    for (int i = 0; scope && i < node->count; i++)
        map_put(walk->eval->arena, node->kind == AST_GLOBAL ? &scope->globals : &scope->nonlocals,
                node->items[i]->name, node);
}

static void walk_node(const Walk *walk, const Ast *node) {
    if (!node)
        return;
    eval_check_depth(walk->eval);
    switch (node->kind) {
    case AST_DEF:
    case AST_CLASS: walk->visit(node->name, walk->data); return;
    case AST_LAMBDA:
    case AST_FSTRING: return;
    case AST_GLOBAL:
    case AST_NONLOCAL: declare(walk, node); return;
    case AST_ALIAS:
        if (strcmp(node->name, "*") != 0)
            walk->visit(scope_alias_name(walk->eval, node), walk->data);
        return;
    case AST_ASSIGN:
    case AST_DELETE:
        for (int i = node->kind == AST_ASSIGN; i < node->count; i++)
            walk_target(walk, node->items[i]);
        break;
    case AST_AUGMENTED:
    case AST_ANNOTATED:
    case AST_FOR:
    case AST_WALRUS: walk_target(walk, node->items[0]); break;
    case AST_WITH_ITEM:
    case AST_HANDLER: walk_target(walk, node->items[1]); break;
    case AST_CASE: walk_pattern(walk, node->items[0]); break;
    default: break;
    }
    for (int i = 0; i < node->count; i++)
        walk_node(walk, node->items[i]);
}

void scope_each_binding(Eval *eval, const Ast *node, void (*visit)(const char *name, void *data),
                        void *data) {
    walk_node(&(Walk){eval, visit, data, NULL}, node);
}

void scope_each_capture(Eval *eval, const Ast *pattern, void (*visit)(const char *name, void *data),
                        void *data) {
    walk_pattern(&(Walk){eval, visit, data, NULL}, pattern);
}

typedef struct {
    Arena *arena;
    Scope *scope;
} Collector;

void scope_add(Arena *arena, Scope *scope, const char *name) {
    map_put(arena, &scope->slots, name, arena_copy(arena, &scope->names.count, sizeof(int)));
    VEC_PUSH(arena, &scope->names, name);
}

/* Python wants a declaration to come before the name is bound. */
static void add_variable(const char *name, void *data) {
    const Collector *collector = data;
    Scope *scope = collector->scope;
    if (!map_get(&scope->slots, name) && !map_get(&scope->globals, name) &&
        !map_get(&scope->nonlocals, name))
        scope_add(collector->arena, scope, name);
}

const Scope *scope_of(Eval *eval, const Ast *node) {
    Scope *scope = map_get(&eval->scopes, node);
    if (scope)
        return scope;
    scope = ARENA_NEW(eval->arena, Scope);
    Collector collector = {eval->arena, scope};
    Walk walk = {eval, add_variable, &collector, scope};
    if (node->kind == AST_DEF || node->kind == AST_LAMBDA) {
        for (int i = 0; i < node->items[0]->count; i++)
            add_variable(node->items[0]->items[i]->name, &collector);
        walk_node(&walk, node->items[1]);
    } else {
        for (int i = 1; i < node->count; i++)
            walk_target(&walk, node->items[i]->items[0]);
    }
    map_put(eval->arena, &eval->scopes, node, scope);
    return scope;
}

int scope_slot(const Scope *scope, const char *name) {
    const int *slot = map_get(&scope->slots, name);
    return slot ? *slot : -1;
}
