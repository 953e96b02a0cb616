#include "ir/flow.h"

typedef struct {
    Arena *arena;
    const Map *allowed; /* or NULL for all */
    Map reached;
    IrValues pending;
} Search;

static void reach(Search *search, IrValue *value) {
    if (value->symbol || !dtype_is_float(value->type.dtype) || map_get(&search->reached, value) ||
        (search->allowed && !map_get(search->allowed, value)))
        return;
    map_put(search->arena, &search->reached, value, value);
    VEC_PUSH(search->arena, &search->pending, value);
}

static void reach_from(Search *search, const IrValues *values, int first) {
    for (int i = first; i < values->count; i++)
        reach(search, values->items[i]);
}

static bool forwards_values(const IrNode *node) {
    return node->op == OP_LOOP || node->op == OP_WHILE || node->op == OP_IF;
}

/* What may become result or carried value `index` of the node. */
static void reach_incoming(Search *search, const IrNode *node, int index) {
    if (index < node->operands.count)
        reach(search, ir_operand(node, index));
    for (int i = 0; i < 2 && node->blocks[i]; i++) {
        const IrNode *last = node->blocks[i]->last;
        if (last && last->op == OP_YIELD && index < last->operands.count)
            reach(search, ir_operand(last, index));
    }
}

static void step_back(Search *search, const IrValue *value) {
    const IrNode *node = value->node ? value->node : value->block->owner;
    if (node && forwards_values(node)) {
        const IrValues *values = value->node ? &node->results : &value->block->arguments;
        for (int i = 0; i < values->count; i++)
            if (values->items[i] == value)
                reach_incoming(search, node, i - (!value->node && node->op == OP_LOOP));
    } else if (value->node && node->op != OP_DETACH) {
        reach_from(search, &node->operands, node->op == OP_CUSTOM ? node->results.count : 0);
    }
}

static void step_into(Search *search, const IrValue *value, const IrNode *user) {
    const IrNode *node = user->op == OP_YIELD ? user->parent->owner : user;
    if (!node || node->op == OP_DETACH || (node != user && !forwards_values(node)))
        return;
    for (int i = node->op == OP_CUSTOM ? node->results.count : 0; i < user->operands.count; i++) {
        if (ir_operand(user, i) != value)
            continue;
        if (!forwards_values(node)) {
            reach_from(search, &node->results, 0);
            continue;
        }
        if (i < node->results.count)
            reach(search, node->results.items[i]);
        if (node->op != OP_IF)
            reach(search, ir_carried(node, i));
    }
}

Map ir_flow_sources(Arena *arena, IrValue *y) {
    Search search = {.arena = arena};
    reach(&search, y);
    while (search.pending.count > 0)
        step_back(&search, search.pending.items[--search.pending.count]);
    return search.reached;
}

Map ir_flow_between(Arena *arena, const Map *sources, IrValue *const *inputs, int count) {
    Search search = {.arena = arena, .allowed = sources};
    for (int i = 0; i < count; i++)
        reach(&search, inputs[i]);
    while (search.pending.count > 0) {
        const IrValue *value = search.pending.items[--search.pending.count];
        for (int i = 0; i < value->users.count; i++)
            step_into(&search, value, value->users.items[i]);
    }
    return search.reached;
}
