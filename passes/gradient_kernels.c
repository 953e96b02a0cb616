/* The gradients of the irregular ops in runtime/kernels.def. */
#include "passes/gradient.h"

#include "runtime/kernels/combine.h"

#include <string.h>

static IrValue *call(Sweep *sweep, const char *name, IrValue *const *operands, RtMode mode,
                     IrType result) {
    Size size = ir_int(&sweep->builder, mode);
    return ir_result(ir_call(&sweep->builder, ir_find_kernel(name), operands, &size, &result));
}

static IrValue *take(Sweep *sweep, IrValue *x, IrValue *index) {
    IrType rows = x->type;
    rows.shape[0] = index->type.shape[0];
    return call(sweep, "take", (IrValue *[]){x, index}, RT_MODE_ASSIGN, rows);
}

static IrValue *put(Sweep *sweep, IrValue *x, IrValue *index, IrValue *y, RtMode mode) {
    return call(sweep, "put", (IrValue *[]){x, index, y}, mode, x->type);
}

static IrValue *scan(Sweep *sweep, IrValue *x, RtMode mode) {
    return call(sweep, "scan", &x, mode, x->type);
}

static IrValue *flip(Sweep *sweep, IrValue *x) {
    Size index[3];
    rewrite_identity_index(sweep->builder.module, 3, index);
    index[1] = size_sub(size_plus(x->type.shape[1], -1), index[1]);
    return ir_view(&sweep->builder, x, 3, x->type.shape, index);
}

static IrValue *scan_backwards(Sweep *sweep, IrValue *x, RtMode mode) {
    return flip(sweep, scan(sweep, flip(sweep, x), mode));
}

static void reverse_take(Sweep *sweep, const IrNode *node, IrValue *dy) {
    const IrValue *x = ir_operand(node, 0);
    IrValue *earlier = gradient_or_zeros(sweep, x);
    if (!dtype_is_half(x->type.dtype)) {
        gradient_set(sweep, x, put(sweep, earlier, ir_operand(node, 1), dy, RT_MODE_SUM));
        return;
    }
    earlier = ir_cast(&sweep->builder, earlier, DTYPE_F32);
    dy = put(sweep, earlier, ir_operand(node, 1), ir_cast(&sweep->builder, dy, DTYPE_F32),
             RT_MODE_SUM);
    gradient_set(sweep, x, ir_cast(&sweep->builder, dy, x->type.dtype));
}

static void reverse_put_product(Sweep *sweep, const IrNode *node, IrValue *dy) {
    IrValue *x = ir_operand(node, 0), *index = ir_operand(node, 1), *y = ir_operand(node, 2);
    Factors old = gradient_split_factors(sweep, x), fresh = gradient_split_factors(sweep, y);
    IrValue *zeros = put(sweep, old.is_zero, index, fresh.is_zero, RT_MODE_SUM);
    dy = gradient_binary(sweep, OP_MUL, dy,
                         put(sweep, old.safe, index, fresh.safe, RT_MODE_PRODUCT));
    gradient_add(sweep, x, gradient_of_factors(sweep, old, dy, zeros));
    dy = take(sweep, dy, index);
    gradient_add(sweep, y, gradient_of_factors(sweep, fresh, dy, take(sweep, zeros, index)));
}

static void reverse_put_extreme(Sweep *sweep, const IrNode *node, IrValue *dy) {
    IrValue *x = ir_operand(node, 0), *index = ir_operand(node, 1), *y = ir_operand(node, 2);
    IrValue *old_wins = gradient_matches(sweep, x, ir_result(node));
    IrValue *new_wins = gradient_matches(sweep, y, take(sweep, ir_result(node), index));
    IrValue *share =
        gradient_binary(sweep, OP_DIV, dy, put(sweep, old_wins, index, new_wins, RT_MODE_SUM));
    gradient_add(sweep, x, gradient_binary(sweep, OP_MUL, old_wins, share));
    gradient_add(sweep, y, gradient_binary(sweep, OP_MUL, new_wins, take(sweep, share, index)));
}

static void reverse_put(Sweep *sweep, const IrNode *node, IrValue *dy) {
    IrValue *x = ir_operand(node, 0), *index = ir_operand(node, 1), *y = ir_operand(node, 2);
    RtMode mode = (RtMode)node->sizes.items[0]->value;
    if (mode == RT_MODE_PRODUCT) {
        reverse_put_product(sweep, node, dy);
    } else if (mode == RT_MODE_MAXIMUM || mode == RT_MODE_MINIMUM) {
        reverse_put_extreme(sweep, node, dy);
    } else {
        gradient_add(sweep, y, take(sweep, dy, index));
        if (mode == RT_MODE_ASSIGN)
            dy = put(sweep, dy, index, ir_full_of(&sweep->builder, y->type, 0), RT_MODE_ASSIGN);
        gradient_add(sweep, x, dy);
    }
}

/* A factor counts in the later products that hold no other zero. */
static IrValue *running_product_rule(Sweep *sweep, IrValue *x, IrValue *dy) {
    Factors factors = gradient_split_factors(sweep, x);
    IrValue *zeros = scan(sweep, factors.is_zero, RT_MODE_SUM), *sums[2];
    dy = gradient_binary(sweep, OP_MUL, dy, scan(sweep, factors.safe, RT_MODE_PRODUCT));
    for (int count = 0; count < 2; count++) {
        IrValue *counts = gradient_binary(sweep, OP_EQ, zeros, gradient_number(sweep, x, count));
        sums[count] = scan_backwards(sweep, gradient_mask(sweep, counts, dy), RT_MODE_SUM);
    }
    IrValue *is_zero = ir_cast(&sweep->builder, factors.is_zero, DTYPE_BOOL);
    return ir_where(&sweep->builder, is_zero, sums[1],
                    gradient_binary(sweep, OP_DIV, sums[0], factors.safe));
}

/* Each result came from the latest element that equals it. */
static IrValue *running_extreme_rule(Sweep *sweep, IrValue *x, IrValue *y, IrValue *dy) {
    IrBuilder *builder = &sweep->builder;
    Size flat = ir_int(builder, 0);
    for (int axis = 0; axis < 3; axis++)
        flat = size_add(size_mul(flat, x->type.shape[axis]), ir_axis(builder, axis));
    IrValue *wins = gradient_binary(sweep, OP_EQ, x, y);
    IrValue *source = gradient_mask(sweep, wins, ir_iota(builder, 3, x->type.shape, flat));
    Size column[] = {ir_element_count(&builder->module->sizes, &x->type), ir_int(builder, 1)};
    source = ir_reshape(builder, scan(sweep, source, RT_MODE_MAXIMUM), 1, column);
    dy = ir_reshape(builder, dy, 2, column);
    dy = put(sweep, ir_full_of(builder, dy->type, 0), source, dy, RT_MODE_SUM);
    return ir_reshape(builder, dy, 3, x->type.shape);
}

/* The sum over j >= i of max(dy[j], 0) * exp(x[i] - y[j]), in logarithms lest it overflow. */
static IrValue *positive_share(Sweep *sweep, IrValue *x, IrValue *y, IrValue *dy) {
    dy = gradient_binary(sweep, OP_MAX, dy, gradient_number(sweep, dy, 0));
    dy = gradient_binary(sweep, OP_SUB, gradient_unary(sweep, OP_LOG, dy), y);
    dy = scan_backwards(sweep, dy, RT_MODE_LOG_SUM_EXP);
    return gradient_unary(sweep, OP_EXP, gradient_binary(sweep, OP_ADD, x, dy));
}

static void reverse_scan(Sweep *sweep, const IrNode *node, IrValue *dy) {
    IrValue *x = ir_operand(node, 0), *y = ir_result(node), *dx = NULL;
    switch ((RtMode)node->sizes.items[0]->value) {
    case RT_MODE_SUM: dx = scan_backwards(sweep, dy, RT_MODE_SUM); break;
    case RT_MODE_PRODUCT: dx = running_product_rule(sweep, x, dy); break;
    case RT_MODE_LOG_SUM_EXP:
        dx = positive_share(sweep, x, y, dy);
        dx = gradient_binary(sweep, OP_SUB, dx,
                             positive_share(sweep, x, y, gradient_unary(sweep, OP_NEG, dy)));
        break;
    default: dx = running_extreme_rule(sweep, x, y, dy); break;
    }
    gradient_add(sweep, x, dx);
}

/* The adjoint of the unscaled transform is the one in the other direction. */
static void reverse_fft(Sweep *sweep, const IrNode *node, IrValue *dy) {
    Size direction = size_not(node->sizes.items[0]);
    IrType results[] = {dy->type, node->results.items[1]->type};
    IrNode *adjoint = ir_call(&sweep->builder, node->kernel, &dy, &direction, results);
    gradient_add(sweep, ir_operand(node, 0), ir_result(adjoint));
}

bool gradient_of_call(Sweep *sweep, const IrNode *node) {
    static const struct {
        const char *kernel;
        void (*reverse)(Sweep *sweep, const IrNode *node, IrValue *dy);
    } rules[] = {
        {"take", reverse_take}, {"put", reverse_put}, {"scan", reverse_scan}, {"fft", reverse_fft}};
    IrValue *dy = gradient_of(sweep, ir_result(node));
    bool has_known_mode = node->sizes.count == 0 || size_is_constant(node->sizes.items[0]);
    for (int i = 0; dy && has_known_mode && i < COUNT_OF(rules); i++) {
        if (strcmp(rules[i].kernel, node->kernel->name) == 0) {
            rules[i].reverse(sweep, node, dy);
            return true;
        }
    }
    return diag_error(sweep->context->diag, node->location, "'%s' has no gradient",
                      node->text ? node->text : node->kernel->name);
}
