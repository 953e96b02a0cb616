/* The gradient of each regular primitive. At kinks and ties they follow PyTorch. */
#include "passes/gradient.h"

#include <math.h>

static IrValue *times(Sweep *sweep, IrValue *a, IrValue *b) {
    return gradient_binary(sweep, OP_MUL, a, b);
}

static IrValue *over(Sweep *sweep, IrValue *a, IrValue *b) {
    return gradient_binary(sweep, OP_DIV, a, b);
}

static IrValue *negated(Sweep *sweep, IrValue *x) {
    return gradient_unary(sweep, OP_NEG, x);
}

static IrValue *plus_number(Sweep *sweep, IrValue *x, double number) {
    return gradient_binary(sweep, OP_ADD, x, gradient_number(sweep, x, number));
}

static IrValue *times_number(Sweep *sweep, IrValue *x, double number) {
    return times(sweep, x, gradient_number(sweep, x, number));
}

static IrValue *one_minus(Sweep *sweep, IrValue *x) {
    return gradient_binary(sweep, OP_SUB, gradient_number(sweep, x, 1), x);
}

static IrValue *compare_to_zero(Sweep *sweep, Op op, IrValue *x) {
    return gradient_binary(sweep, op, x, gradient_number(sweep, x, 0));
}

static IrValue *arcsine_slope(Sweep *sweep, IrValue *x, IrValue *dy) {
    return over(sweep, dy, gradient_unary(sweep, OP_SQRT, one_minus(sweep, times(sweep, x, x))));
}

/* The gradient for x of y = op(x). NULL for an op without a rule. */
static IrValue *unary_rule(Sweep *sweep, Op op, IrValue *x, IrValue *y, IrValue *dy) {
    switch (op) {
    case OP_CAST: return ir_cast(&sweep->builder, dy, x->type.dtype);
    case OP_NEG: return negated(sweep, dy);
    case OP_ABS:
        dy = ir_where(&sweep->builder, compare_to_zero(sweep, OP_LT, x), negated(sweep, dy), dy);
        return gradient_mask(sweep, compare_to_zero(sweep, OP_NE, x), dy);
    case OP_SQRT: return over(sweep, dy, times_number(sweep, y, 2));
    case OP_FLOOR:
    case OP_CEIL:
    case OP_TRUNC:
    case OP_ROUND: return ir_full_of(&sweep->builder, x->type, 0);
    case OP_EXP: return times(sweep, dy, y);
    case OP_EXPM1: return times(sweep, dy, plus_number(sweep, y, 1));
    case OP_LOG: return over(sweep, dy, x);
    case OP_LOG1P: return over(sweep, dy, plus_number(sweep, x, 1));
    case OP_TANH: return times(sweep, dy, one_minus(sweep, times(sweep, y, y)));
    case OP_SIGMOID: return times(sweep, dy, times(sweep, y, one_minus(sweep, y)));
    case OP_ERF:
        y = gradient_unary(sweep, OP_EXP, negated(sweep, times(sweep, x, x)));
        return times(sweep, dy, times_number(sweep, y, M_2_SQRTPI));
    case OP_SIN: return times(sweep, dy, gradient_unary(sweep, OP_COS, x));
    case OP_COS: return negated(sweep, times(sweep, dy, gradient_unary(sweep, OP_SIN, x)));
    case OP_TAN: return times(sweep, dy, plus_number(sweep, times(sweep, y, y), 1));
    case OP_ASIN: return arcsine_slope(sweep, x, dy);
    case OP_ACOS: return negated(sweep, arcsine_slope(sweep, x, dy));
    default: return NULL;
    }
}

static IrValue *power_rule(Sweep *sweep, const IrNode *node, int side, IrValue *dy) {
    IrValue *base = ir_operand(node, 0), *exponent = ir_operand(node, 1);
    if (side == 0) {
        IrValue *lower = gradient_binary(sweep, OP_POW, base, plus_number(sweep, exponent, -1));
        return gradient_mask(sweep, compare_to_zero(sweep, OP_NE, exponent),
                             times(sweep, dy, times(sweep, exponent, lower)));
    }
    IrValue *slope = times(sweep, ir_result(node), gradient_unary(sweep, OP_LOG, base));
    IrValue *varies = compare_to_zero(sweep, OP_NE, base);
    varies = gradient_binary(sweep, OP_OR, varies, compare_to_zero(sweep, OP_LT, exponent));
    return times(sweep, dy, gradient_mask(sweep, varies, slope));
}

/* The loser gets nothing, and two that tie get half each. */
static IrValue *extreme_rule(Sweep *sweep, Op op, IrValue *own, IrValue *other, IrValue *dy) {
    IrValue *ties = gradient_binary(sweep, OP_EQ, own, other);
    IrValue *share = ir_where(&sweep->builder, ties, times_number(sweep, dy, 0.5), dy);
    IrValue *loses = op == OP_MAX ? gradient_binary(sweep, OP_LT, own, other)
                                  : gradient_binary(sweep, OP_LT, other, own);
    return ir_where(&sweep->builder, loses, gradient_number(sweep, dy, 0), share);
}

/* The gradient for one side of y = op(a, b), in the shape of y. */
static IrValue *binary_rule(Sweep *sweep, const IrNode *node, int side, IrValue *dy) {
    IrValue *a = ir_operand(node, 0), *b = ir_operand(node, 1), *other = side ? a : b, *part = NULL;
    switch (node->op) {
    case OP_ADD: return dy;
    case OP_SUB: return side ? negated(sweep, dy) : dy;
    case OP_MUL: return times(sweep, dy, other);
    case OP_DIV:
        part = over(sweep, dy, b);
        return side ? negated(sweep, times(sweep, part, ir_result(node))) : part;
    case OP_FMOD:
        if (side == 0)
            return dy;
        return negated(sweep, times(sweep, dy, gradient_unary(sweep, OP_TRUNC, over(sweep, a, b))));
    case OP_MAX:
    case OP_MIN: return extreme_rule(sweep, node->op, side ? b : a, other, dy);
    case OP_POW: return power_rule(sweep, node, side, dy);
    case OP_ATAN2:
        part = times(sweep, a, a);
        part = gradient_binary(sweep, OP_ADD, part, times(sweep, b, b));
        other = over(sweep, times(sweep, dy, side ? negated(sweep, a) : b), part);
        return gradient_mask(sweep, compare_to_zero(sweep, OP_NE, part), other);
    default: return NULL;
    }
}

static IrValue *select_rule(Sweep *sweep, IrValue *condition, int side, IrValue *dy) {
    if (side == 1)
        return gradient_mask(sweep, condition, dy);
    return ir_where(&sweep->builder, condition, gradient_number(sweep, dy, 0), dy);
}

Factors gradient_split_factors(Sweep *sweep, IrValue *x) {
    IrValue *is_zero = gradient_matches(sweep, x, gradient_number(sweep, x, 0));
    return (Factors){is_zero, gradient_binary(sweep, OP_ADD, x, is_zero)};
}

IrValue *gradient_of_factors(Sweep *sweep, Factors factors, IrValue *scaled, IrValue *zeros) {
    IrValue *no_other_zero = gradient_binary(sweep, OP_EQ, zeros, factors.is_zero);
    return gradient_mask(sweep, no_other_zero, over(sweep, scaled, factors.safe));
}

static IrValue *reduction_rule(Sweep *sweep, const IrNode *node, IrValue *dy) {
    IrBuilder *builder = &sweep->builder;
    IrValue *x = ir_operand(node, 0);
    if (node->op == OP_REDUCE_SUM)
        return ir_expand(builder, dy, x->type.rank, x->type.shape);
    if (node->op == OP_REDUCE_PROD) {
        Factors factors = gradient_split_factors(sweep, x);
        dy = times(sweep, dy, ir_reduce(builder, OP_REDUCE_PROD, factors.safe, node->axes));
        return gradient_of_factors(sweep, factors, dy,
                                   ir_reduce(builder, OP_REDUCE_SUM, factors.is_zero, node->axes));
    }
    IrValue *winners = gradient_matches(sweep, x, ir_result(node));
    return times(sweep, winners,
                 over(sweep, dy, ir_reduce(builder, OP_REDUCE_SUM, winners, node->axes)));
}

/* dy @ b^T, with the depth axes joined into the one axis of columns that a product has. */
static IrValue *left_factor_rule(Sweep *sweep, const IrNode *node, IrValue *dy) {
    IrBuilder *builder = &sweep->builder;
    const IrType *a = &ir_operand(node, 0)->type;
    IrValue *b = ir_operand(node, 1);
    int batch = node->batch;
    IrType joined = b->type;
    joined.shape[batch] = ir_int(builder, 1);
    for (int axis = batch; axis < batch + node->depth; axis++)
        joined.shape[batch] = size_mul(joined.shape[batch], b->type.shape[axis]);
    joined.shape[batch + 1] = b->type.shape[b->type.rank - 1];
    b = ir_reshape(builder, b, batch + 2, joined.shape);
    b = rewrite_swap_axes(builder, b, batch, batch + 1, batch + 2);
    return ir_reshape(builder, ir_matmul(builder, dy, b, batch, 1), a->rank, a->shape);
}

/* a^T @ dy, whose depth is the rows of the product. */
static IrValue *right_factor_rule(Sweep *sweep, const IrNode *node, IrValue *dy) {
    IrBuilder *builder = &sweep->builder;
    IrValue *a = ir_operand(node, 0);
    int batch = node->batch;
    if (a->type.rank == batch + node->depth) {
        a = ir_unsqueeze(builder, a, batch);
        dy = ir_unsqueeze(builder, dy, batch);
    }
    int rows_end = a->type.rank - node->depth;
    a = rewrite_swap_axes(builder, a, batch, rows_end, a->type.rank);
    return ir_matmul(builder, a, dy, batch, rows_end - batch);
}

static IrValue *write_rule(Sweep *sweep, const IrNode *node, int side, IrValue *dy) {
    const IrType *part = &ir_operand(node, 1)->type;
    if (side == 1)
        return ir_view(&sweep->builder, dy, part->rank, part->shape, node->sizes.items);
    if (node->op == OP_ACCUMULATE)
        return dy;
    return ir_update(&sweep->builder, dy, ir_full_of(&sweep->builder, *part, 0), node->sizes.items);
}

/* Adds into the gradient so far, so that reading x[t] costs a step no more than x[t] does. */
static void reverse_view(Sweep *sweep, const IrNode *view, IrValue *dy) {
    IrBuilder *builder = &sweep->builder;
    const IrValue *x = ir_operand(view, 0);
    Size inverse[MAX_RANK];
    if (ir_view_inverse(view, inverse)) {
        gradient_add(sweep, x, ir_view(builder, dy, x->type.rank, x->type.shape, inverse));
        return;
    }
    unsigned used = 0;
    for (int i = 0; i < view->sizes.count; i++)
        used |= view->sizes.items[i]->axes;
    dy = ir_reduce(builder, OP_REDUCE_SUM, dy, ~used & ((1U << dy->type.rank) - 1));
    gradient_set(sweep, x,
                 ir_accumulate(builder, gradient_or_zeros(sweep, x), dy, view->sizes.items));
}

static void reverse_concat(Sweep *sweep, const IrNode *node, IrValue *dy) {
    Size start = ir_int(&sweep->builder, 0);
    for (int i = 0; i < node->operands.count; i++) {
        const IrValue *part = ir_operand(node, i);
        Size length = part->type.shape[node->axis];
        gradient_add(sweep, part, ir_slice(&sweep->builder, dy, node->axis, start, length));
        start = size_add(start, length);
    }
}

static IrValue *operand_rule(Sweep *sweep, const IrNode *node, int side, IrValue *dy) {
    IrValue *x = ir_operand(node, 0);
    switch (node->op) {
    case OP_RESHAPE: return ir_reshape(&sweep->builder, dy, x->type.rank, x->type.shape);
    case OP_UPDATE:
    case OP_ACCUMULATE: return write_rule(sweep, node, side, dy);
    case OP_SELECT: return select_rule(sweep, x, side, dy);
    case OP_MATMUL: return (side ? right_factor_rule : left_factor_rule)(sweep, node, dy);
    default:
        if (op_is_reduction(node->op))
            return reduction_rule(sweep, node, dy);
        return node->operands.count == 1 ? unary_rule(sweep, node->op, x, ir_result(node), dy)
                                         : binary_rule(sweep, node, side, dy);
    }
}

bool gradient_of_primitive(Sweep *sweep, const IrNode *node) {
    IrValue *dy = gradient_of(sweep, ir_result(node));
    if (node->op == OP_VIEW) {
        reverse_view(sweep, node, dy);
        return true;
    }
    if (node->op == OP_CONCAT) {
        reverse_concat(sweep, node, dy);
        return true;
    }
    for (int side = 0; side < node->operands.count; side++) {
        if (!gradient_is_active(sweep, ir_operand(node, side)))
            continue;
        IrValue *gradient = node->blocks[0] ? NULL : operand_rule(sweep, node, side, dy);
        if (!gradient)
            return diag_error(sweep->context->diag, node->location, "'%s' has no gradient",
                              op_info(node->op)->name);
        gradient_add(sweep, ir_operand(node, side), gradient);
    }
    return true;
}
