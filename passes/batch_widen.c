/* Makes a node of a loop's body do the work of many steps, which lie along a new first axis. */
#include "passes/batch.h"

#include <string.h>

/* A kernel whose last operand is an index, and which gives a row for each item of that. What it
 * looks them up in must be the same at each step. */
static bool is_lookup(const IrNode *node, const IrBlock *body) {
    if (node->op != OP_CALL)
        return false;
    if (strcmp(node->kernel->name, "bounded") == 0)
        return rewrite_size_is_fixed(node->sizes.items[0], body, NULL);
    return strcmp(node->kernel->name, "take") == 0 && !rewrite_is_inside(ir_operand(node, 0), body);
}

static bool has_room_for_steps(const IrValues *values, const IrBlock *body) {
    for (int i = 0; i < values->count; i++) {
        const IrValue *value = values->items[i];
        if (value->symbol || value->type.rank == MAX_RANK ||
            !rewrite_type_is_fixed(&value->type, body))
            return false;
    }
    return true;
}

bool batch_can_widen(const IrNode *loop, const IrNode *node) {
    const IrBlock *body = loop->blocks[0];
    Size step = ir_loop_index(loop);
    bool is_regular = op_info(node->op)->class <= OP_CLASS_REDUCTION && node->op != OP_CONSTANT &&
                      node->op != OP_EMPTY;
    if (!is_regular && node->op != OP_MATMUL && !is_lookup(node, body))
        return false;
    for (int i = 0; i < node->sizes.count; i++) {
        Size stride = size_coefficient(node->sizes.items[i], step);
        if (!stride || stride->axes || !rewrite_size_is_fixed(node->sizes.items[i], body, step))
            return false;
    }
    return has_room_for_steps(&node->operands, body) && has_room_for_steps(&node->results, body);
}

static IrValue *wide_value(Tile *tile, IrValue *value) {
    IrValue *wide = map_get(&tile->wide, value);
    if (wide)
        return wide;
    IrType type = rewrite_stack_type(&value->type, tile->steps);
    return ir_expand(&tile->builder, value, type.rank, type.shape);
}

static IrValue *steps_to(Tile *tile, IrValue *value, int axis) {
    return rewrite_swap_axes(&tile->builder, wide_value(tile, value), 0, 1, axis + 1);
}

/* Against a fixed right operand the steps are more rows; otherwise they are another batch axis. */
static IrValue *widen_product(Tile *tile, const IrNode *node) {
    IrValue *a = ir_operand(node, 0), *b = ir_operand(node, 1);
    int batch = node->batch;
    if (map_get(&tile->wide, b))
        return ir_matmul(&tile->builder, wide_value(tile, a), wide_value(tile, b), batch + 1,
                         node->depth);
    IrValue *product = ir_matmul(&tile->builder, steps_to(tile, a, batch), b, batch, node->depth);
    return rewrite_swap_axes(&tile->builder, product, 0, batch, batch + 1);
}

IrValue *batch_sum_product(Tile *tile, const IrNode *product) {
    IrValue *a = ir_operand(product, 0);
    a = steps_to(tile, a, a->type.rank - product->depth);
    IrValue *b = steps_to(tile, ir_operand(product, 1), product->batch);
    return ir_matmul(&tile->builder, a, b, product->batch, product->depth + 1);
}

static IrValue *widen_lookup(Tile *tile, const IrNode *node, const IrType *type) {
    IrBuilder *builder = &tile->builder;
    IrType rows = ir_result(node)->type;
    rows.shape[0] = size_mul(tile->steps, rows.shape[0]);
    IrValue *operands[2] = {ir_operand(node, 0)};
    IrValue *index = wide_value(tile, VEC_LAST(&node->operands));
    operands[node->operands.count - 1] = ir_reshape(builder, index, 1, rows.shape);
    IrNode *call = ir_call(builder, node->kernel, operands, node->sizes.items, &rows);
    call->text = node->text;
    return ir_reshape(builder, ir_result(call), type->rank, type->shape);
}

static IrValue *write_at(IrBuilder *builder, Op op, IrValue *x, IrValue *y, const Size *index) {
    return op == OP_UPDATE ? ir_update(builder, x, y, index) : ir_accumulate(builder, x, y, index);
}

IrValue *batch_widen(Tile *tile, const IrNode *node) {
    IrBuilder *builder = &tile->builder;
    IrType type = rewrite_stack_type(&ir_result(node)->type, tile->steps);
    Size index[MAX_RANK + 1] = {ir_axis(builder, 0)};
    rewrite_index_over_steps(tile->loop, node, tile->start, index + 1);
    if (node->op == OP_MATMUL)
        return widen_product(tile, node);
    if (node->op == OP_CALL)
        return widen_lookup(tile, node, &type);

    IrValue **wide = ARENA_ARRAY(builder->module->arena, IrValue *, node->operands.count);
    for (int i = 0; i < node->operands.count; i++)
        wide[i] = wide_value(tile, ir_operand(node, i));
    switch (node->op) {
    case OP_FULL: return ir_full(builder, type, node->number);
    case OP_IOTA: return ir_iota(builder, type.rank, type.shape, index[1]);
    case OP_VIEW: return ir_view(builder, wide[0], type.rank, type.shape, index);
    case OP_RESHAPE: return ir_reshape(builder, wide[0], type.rank, type.shape);
    case OP_CONCAT: return ir_concat(builder, wide, node->operands.count, node->axis + 1);
    case OP_UPDATE:
    case OP_ACCUMULATE: return write_at(builder, node->op, wide[0], wide[1], index);
    default:
        return op_is_reduction(node->op) ? ir_reduce(builder, node->op, wide[0], node->axes << 1)
                                         : rewrite_pointwise(builder, node, wide);
    }
}

IrValue *batch_widen_link(Tile *tile, const IrNode *link, IrValue *total, IrValue *operand,
                          IrValue *sum) {
    IrBuilder *builder = &tile->builder;
    if (link->op != OP_ADD) {
        Size index[MAX_RANK];
        rewrite_index_over_steps(tile->loop, link, tile->start, index);
        return write_at(builder, link->op, total, wide_value(tile, operand), index);
    }
    if (!sum) {
        sum = ir_reduce(builder, OP_REDUCE_SUM, wide_value(tile, operand), 1);
        sum = ir_select(builder, sum, 0, ir_int(builder, 0));
    }
    return ir_binary(builder, OP_ADD, total, sum);
}
