/* Removes what no result, check or store depends on.
 *
 * Everything starts out dead, so a carried value that only feeds itself goes too. */
#include "passes/rewrite.h"

typedef struct {
    PassContext *context;
    bool *is_live; /* by a value's id */
    IrValues pending;
    Map live_nodes;
} Liveness;

static bool mark_value(IrValue *value, void *data) {
    Liveness *liveness = data;
    if (!liveness->is_live[value->id]) {
        liveness->is_live[value->id] = true;
        VEC_PUSH(liveness->context->module->arena, &liveness->pending, value);
    }
    return true;
}

static bool mark_symbol(Size symbol, void *data) {
    return !symbol->symbol->definition || mark_value(symbol->symbol->definition, data);
}

static void mark_size(Liveness *liveness, Size size) {
    if (size)
        size_each_symbol(size, mark_symbol, liveness);
}

/* The results of such a node live and die one by one. */
static bool has_separate_results(const IrNode *node) {
    return node->op == OP_IF || rewrite_is_loop(node);
}

static void mark_node(Liveness *liveness, IrNode *node) {
    for (; node && !map_get(&liveness->live_nodes, node); node = node->parent->owner) {
        map_put(liveness->context->module->arena, &liveness->live_nodes, node, node);
        if (!has_separate_results(node)) {
            ir_each_input(node, mark_value, liveness);
            for (int i = 0; i < node->results.count; i++)
                mark_value(node->results.items[i], liveness);
        } else if (node->op == OP_WHILE) {
            mark_value(ir_carried(node, 0), liveness);
        } else {
            mark_size(liveness, node->sizes.items[0]);
        }
    }
}

static void mark_position(Liveness *liveness, IrNode *node, int index) {
    mark_value(node->results.items[index], liveness);
    for (int i = 0; i < 2 && node->blocks[i]; i++)
        mark_value(ir_operand(node->blocks[i]->last, index), liveness);
    if (rewrite_is_loop(node)) {
        mark_value(ir_operand(node, index), liveness);
        mark_value(ir_carried(node, index), liveness);
    }
}

static void mark_sources(Liveness *liveness, const IrValue *value) {
    if (value->symbol) {
        mark_size(liveness, value->symbol->symbol->lower);
        mark_size(liveness, value->symbol->symbol->upper);
    }
    for (int axis = 0; axis < value->type.rank; axis++)
        mark_size(liveness, value->type.shape[axis]);
    IrNode *node = value->node ? value->node : value->block->owner;
    mark_node(liveness, node);
    if (!node || !has_separate_results(node))
        return;
    for (int i = 0; i < node->results.count; i++)
        if (value == (value->node ? node->results.items[i] : ir_carried(node, i)))
            mark_position(liveness, node, i);
}

static void mark_effect(IrNode *node, void *data) {
    if (node->op == OP_CHECK || node->op == OP_STORE)
        mark_node(data, node);
}

static void sweep(Liveness *liveness, IrBlock *block) {
    for (IrNode *node = block->last->previous, *previous; node; node = previous) {
        previous = node->previous;
        if (!map_get(&liveness->live_nodes, node)) {
            ir_erase(node);
            liveness->context->changed = true;
            continue;
        }
        if (!has_separate_results(node))
            continue;
        for (int i = node->results.count - 1; i >= 0; i--) {
            if (!liveness->is_live[node->results.items[i]->id]) {
                rewrite_remove_result(node, i);
                liveness->context->changed = true;
            }
        }
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            sweep(liveness, node->blocks[i]);
    }
}

bool pass_dce(PassContext *context) {
    IrModule *module = context->module;
    Liveness liveness = {.context = context,
                         .is_live = ARENA_ARRAY(module->arena, bool, module->value_count)};
    for (int i = 0; i < module->functions.count; i++) {
        IrBlock *body = module->functions.items[i]->body;
        mark_node(&liveness, body->last);
        ir_walk(body, mark_effect, &liveness);
        while (liveness.pending.count > 0)
            mark_sources(&liveness, liveness.pending.items[--liveness.pending.count]);
        sweep(&liveness, body);
    }
    return true;
}
