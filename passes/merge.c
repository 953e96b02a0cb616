/* Merges products that share their left operand into one, over their joined right operands.
 *
 * Joining has to be free: the operands are all constants, or all fixed in an enclosing loop. */
#include "passes/rewrite.h"

static bool is_joinable(const IrNode *product) {
    const IrValue *weights = ir_operand(product, 1);
    return passes_is_constant(weights) ||
           rewrite_loop_depth(weights) < rewrite_loop_depth(ir_result(product));
}

static bool is_sibling(const IrNode *first, const IrNode *other) {
    return other->op == OP_MATMUL && ir_operand(other, 0) == ir_operand(first, 0) &&
           other->batch == first->batch && other->depth == first->depth && is_joinable(other) &&
           passes_is_constant(ir_operand(other, 1)) == passes_is_constant(ir_operand(first, 1));
}

/* What this block defines may come too late, but is a constant and can be made again. */
static IrValue *available(IrBuilder *builder, IrValue *weights, IrMapping *copies) {
    IrNode *node = weights->node;
    if (node && node->parent == builder->block && ir_mapped(copies, weights) == weights) {
        for (int i = 0; i < node->operands.count; i++)
            available(builder, ir_operand(node, i), copies);
        ir_clone(builder, node, copies);
    }
    return ir_mapped(copies, weights);
}

/* `first` and the siblings that follow it in its block. */
static IrNodes siblings_from(Arena *arena, IrNode *first) {
    const IrNodes *users = &ir_operand(first, 0)->users;
    int count = 0;
    for (int i = 0; i < users->count; i++)
        count += users->items[i]->parent == first->parent && is_sibling(first, users->items[i]);
    IrNodes products = {0};
    for (IrNode *node = first; node && products.count < count; node = node->next)
        if (is_sibling(first, node))
            VEC_PUSH(arena, &products, node);
    return products;
}

/* Returns the node to go on from. */
static IrNode *merge_siblings(IrModule *module, IrNode *first) {
    if (first->op != OP_MATMUL || !is_joinable(first))
        return first->next;
    IrNodes products = siblings_from(module->arena, first);
    if (products.count == 1)
        return first->next;

    IrBuilder builder = ir_builder_before(first);
    IrMapping copies = {.module = module};
    IrValues weights = {0};
    for (int i = 0; i < products.count; i++)
        VEC_PUSH(module->arena, &weights,
                 available(&builder, ir_operand(products.items[i], 1), &copies));
    IrValue *joined =
        ir_concat(&builder, weights.items, weights.count, weights.items[0]->type.rank - 1);
    IrValue *merged = ir_matmul(&builder, ir_operand(first, 0), joined, first->batch, first->depth);
    int axis = merged->type.rank - 1;
    Size start = ir_int(&builder, 0);
    for (int i = 0; i < products.count; i++) {
        Size columns = ir_result(products.items[i])->type.shape[axis];
        builder = ir_builder_before(products.items[i]);
        IrValue *part = ir_slice(&builder, merged, axis, start, columns);
        rewrite_replace_node(module, products.items[i], &part);
        start = size_add(start, columns);
    }
    return merged->node->next;
}

static void merge_in(IrModule *module, IrBlock *block) {
    for (IrNode *node = block->first; node; node = merge_siblings(module, node))
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            merge_in(module, node->blocks[i]);
}

bool pass_merge(PassContext *context) {
    for (int i = 0; i < context->module->functions.count; i++)
        merge_in(context->module, context->module->functions.items[i]->body);
    return true;
}
