/* Local rewrites of tensor ops. Each keeps NaN, infinity and the sign of zero as they were.
 *
 * A rule gives the value that replaces its node, or NULL if it does not apply. */
#include "passes/evaluate.h"

#include <math.h>

typedef IrValue *Rule(IrBuilder *builder, IrNode *node);

static bool is_number(const IrValue *value, double number) {
    const IrNode *full = ir_defined_by(value, OP_FULL);
    if (!full)
        return false;
    if (!dtype_is_float(value->type.dtype))
        return full->number.integer == (int64_t)number && number == trunc(number);
    return full->number.real == number && !signbit(full->number.real) == !signbit(number);
}

static bool has_no_elements(const IrValue *value) {
    for (int axis = 0; axis < value->type.rank; axis++)
        if (size_is(value->type.shape[axis], 0))
            return true;
    return false;
}

static IrValue *expand_to_result(IrBuilder *builder, const IrNode *node, IrValue *x) {
    const IrType *type = &ir_result(node)->type;
    return ir_expand(builder, x, type->rank, type->shape);
}

/* Whether `index` stays in [start, start + count) over `domain`. */
static bool lies_within(Size index, const IrType *domain, Size start, Size count) {
    Size low = NULL, high = NULL;
    return rewrite_index_range(index, domain, &low, &high) && size_proves_le(start, low) &&
           size_proves_le(size_plus(high, 1), size_add(start, count));
}

/* Layout. */

static bool is_identity(const IrNode *node, const IrType *domain) {
    if (!ir_same_shape(domain, &ir_operand(node, 0)->type))
        return false;
    for (int axis = 0; axis < domain->rank; axis++) {
        Size index = node->sizes.items[axis];
        if (index != size_axis(index->pool, axis) &&
            !(size_is(index, 0) && size_is(domain->shape[axis], 1)))
            return false;
    }
    return true;
}

/* The builder sees through these operands, which other rewrites may have put in place since. */
static IrValue *rebuild_view(IrBuilder *builder, IrNode *view) {
    IrValue *x = ir_operand(view, 0);
    if (is_identity(view, &ir_result(view)->type))
        return x;
    if (!ir_defined_by(x, OP_VIEW) && !ir_defined_by(x, OP_FULL) && !ir_defined_by(x, OP_IOTA))
        return NULL;
    return rewrite_view(builder, view, x, view->sizes.items);
}

static IrValue *view_of_one_part(IrBuilder *builder, IrNode *view) {
    const IrNode *concat = ir_defined_by(ir_operand(view, 0), OP_CONCAT);
    if (!concat)
        return NULL;
    Size index[MAX_RANK], start = ir_int(builder, 0);
    for (int axis = 0; axis < view->sizes.count; axis++)
        index[axis] = view->sizes.items[axis];
    for (int i = 0; i < concat->operands.count; i++) {
        IrValue *part = ir_operand(concat, i);
        Size length = part->type.shape[concat->axis];
        if (lies_within(index[concat->axis], &ir_result(view)->type, start, length)) {
            index[concat->axis] = size_sub(index[concat->axis], start);
            return rewrite_view(builder, view, part, index);
        }
        start = size_add(start, length);
    }
    return NULL;
}

/* Finds where the view's elements lie in an update's source, whose axes must each run forwards
 * along one axis of the target. */
static IrValue *view_of_written_part(IrBuilder *builder, IrNode *view) {
    const IrNode *update = ir_defined_by(ir_operand(view, 0), OP_UPDATE);
    if (!update)
        return NULL;
    IrValue *source = ir_operand(update, 1);
    Size index[MAX_RANK], zero = ir_int(builder, 0);
    for (int axis = 0; axis < source->type.rank; axis++)
        index[axis] = size_is(source->type.shape[axis], 1) ? zero : NULL;
    for (int k = 0; k < view->sizes.count; k++) {
        Size written = update->sizes.items[k], read = view->sizes.items[k];
        if (!written->axes) {
            if (read != written)
                return NULL;
            continue;
        }
        int axis = __builtin_ctz(written->axes);
        Size start = size_sub(written, ir_axis(builder, axis));
        if (start->axes || (index[axis] && index[axis] != zero) ||
            !lies_within(read, &ir_result(view)->type, start, source->type.shape[axis]))
            return NULL;
        index[axis] = size_sub(read, start);
    }
    for (int axis = 0; axis < source->type.rank; axis++)
        if (!index[axis])
            return NULL;
    return rewrite_view(builder, view, source, index);
}

static IrValue *rebuild_reshape(IrBuilder *builder, IrNode *node) {
    IrValue *x = ir_operand(node, 0);
    const IrType *type = &ir_result(node)->type;
    IrValue *rebuilt = ir_reshape(builder, x, type->rank, type->shape);
    if (rebuilt == x || !ir_defined_by(rebuilt, OP_RESHAPE) || ir_operand(rebuilt->node, 0) != x)
        return rebuilt;
    ir_erase(rebuilt->node);
    return NULL;
}

static IrValue *flatten_concat(IrBuilder *builder, IrNode *node) {
    IrValues parts = {0};
    bool changed = node->operands.count == 1;
    for (int i = 0; i < node->operands.count; i++) {
        IrValue *part = ir_operand(node, i);
        const IrNode *inner = ir_defined_by(part, OP_CONCAT);
        if (size_is(part->type.shape[node->axis], 0)) {
            changed = true;
        } else if (inner && inner->axis == node->axis && inner->parent == node->parent &&
                   rewrite_sole_user(part)) {
            for (int j = 0; j < inner->operands.count; j++)
                VEC_PUSH(builder->module->arena, &parts, ir_operand(inner, j));
            changed = true;
        } else {
            VEC_PUSH(builder->module->arena, &parts, part);
        }
    }
    if (!changed)
        return NULL;
    if (parts.count <= 1)
        return parts.count ? parts.items[0] : ir_operand(node, 0);
    return ir_concat(builder, parts.items, parts.count, node->axis);
}

static IrValue *write_of_nothing_or_all(IrBuilder *builder, IrNode *node) {
    IrValue *target = ir_operand(node, 0), *source = ir_operand(node, 1);
    if (has_no_elements(source))
        return target;
    if (!is_identity(node, &source->type))
        return NULL;
    return node->op == OP_UPDATE ? source : ir_binary(builder, OP_ADD, target, source);
}

/* The axis along which an accumulate adds to a slice of its target, and where that starts. */
static int slice_axis(const IrNode *node, Size *start) {
    const IrType *whole = &ir_result(node)->type, *part = &ir_operand(node, 1)->type;
    int found = -1;
    for (int axis = 0; part->rank == whole->rank && axis < whole->rank; axis++) {
        Size offset = node->sizes.items[axis];
        if (!size_is(part->shape[axis], 1))
            offset = size_sub(offset, size_axis(offset->pool, axis));
        if (size_is(offset, 0) && part->shape[axis] == whole->shape[axis])
            continue;
        if (found >= 0 || offset->axes)
            return -1;
        found = axis;
        *start = offset;
    }
    return found;
}

/* Additions to slices that cover their target, as the gradients of chunks do, are a concat. */
static IrValue *accumulated_slices(IrBuilder *builder, IrNode *node) {
    enum { MAX_SLICES = 16 };
    IrValue *slices[MAX_SLICES], *ordered[MAX_SLICES], *target = NULL;
    Size starts[MAX_SLICES], end = ir_int(builder, 0);
    int count = 0, placed = 0, axis = slice_axis(node, &starts[0]);
    for (const IrNode *link = node;
         axis >= 0 && link && count < MAX_SLICES && slice_axis(link, &starts[count]) == axis;) {
        slices[count++] = ir_operand(link, 1);
        target = ir_operand(link, 0);
        link = rewrite_sole_user(target) ? ir_defined_by(target, OP_ACCUMULATE) : NULL;
    }
    for (int i = 0; i < count; i++) {
        if (starts[i] == end) {
            ordered[placed++] = slices[i];
            end = size_add(end, slices[i]->type.shape[axis]);
            starts[i] = NULL;
            i = -1;
        }
    }
    if (!target || placed < count || end != target->type.shape[axis])
        return NULL;
    return ir_binary(builder, OP_ADD, target, ir_concat(builder, ordered, count, axis));
}

/* Computation. */

static IrValue *pointwise_of_fulls(IrBuilder *builder, IrNode *node) {
    for (int i = 0; i < node->operands.count; i++)
        if (!ir_defined_by(ir_operand(node, i), OP_FULL))
            return NULL;
    return ir_full(builder, ir_result(node)->type, evaluate_on_numbers(node));
}

/* `x` without those of `axes` along which it repeats itself. */
static IrValue *unbroadcast(IrBuilder *builder, IrValue *x, unsigned axes) {
    const IrNode *node = x->node;
    if (!node || (node->op != OP_VIEW && node->op != OP_FULL))
        return x;
    unsigned used = ~axes;
    for (int i = 0; i < node->sizes.count; i++)
        used |= node->sizes.items[i]->axes;
    IrType type = x->type;
    for (int axis = 0; axis < type.rank; axis++)
        if (!(used >> axis & 1) && !size_is(type.shape[axis], 0))
            type.shape[axis] = ir_int(builder, 1);
    if (ir_same_shape(&type, &x->type))
        return x;
    if (node->op == OP_FULL)
        return ir_full(builder, type, node->number);
    return ir_view(builder, ir_operand(node, 0), type.rank, type.shape, node->sizes.items);
}

static IrValue *broadcast_last(IrBuilder *builder, IrNode *node) {
    IrValue *operands[3];
    bool changed = false;
    for (int i = 0; i < node->operands.count; i++) {
        operands[i] = unbroadcast(builder, ir_operand(node, i), ~0U);
        changed |= operands[i] != ir_operand(node, i);
    }
    if (!changed)
        return NULL;
    return expand_to_result(builder, node, rewrite_pointwise(builder, node, operands));
}

static IrValue *neutral_operand(IrBuilder *builder, IrNode *node) {
    /* Of floats, x + 0.0 is not x when that is -0.0. */
    double neutral = node->op == OP_ADD ? -0.0 : node->op == OP_SUB ? 0.0 : 1.0;
    if (is_number(ir_operand(node, 1), neutral))
        return expand_to_result(builder, node, ir_operand(node, 0));
    if ((node->op == OP_ADD || node->op == OP_MUL) && is_number(ir_operand(node, 0), neutral))
        return expand_to_result(builder, node, ir_operand(node, 1));
    return NULL;
}

static IrValue *divide_by_power_of_two(IrBuilder *builder, IrNode *node) {
    IrValue *divisor = ir_operand(node, 1);
    if (!ir_defined_by(divisor, OP_FULL) || !dtype_is_float(divisor->type.dtype))
        return NULL;
    int exponent = 0;
    double number = divisor->node->number.real;
    if (fabs(frexp(number, &exponent)) != 0.5 || exponent < -64 || exponent > 64)
        return NULL;
    return ir_binary(builder, OP_MUL, ir_operand(node, 0),
                     ir_full_of(builder, divisor->type, 1 / number));
}

static IrValue *square(IrBuilder *builder, IrNode *node) {
    IrValue *x = ir_operand(node, 0);
    if (!is_number(ir_operand(node, 1), 2))
        return NULL;
    return expand_to_result(builder, node, ir_binary(builder, OP_MUL, x, x));
}

static IrValue *double_negation(IrBuilder *builder, IrNode *node) {
    (void)builder;
    const IrNode *inner = ir_defined_by(ir_operand(node, 0), OP_NEG);
    return inner ? ir_operand(inner, 0) : NULL;
}

static IrValue *cast_back(IrBuilder *builder, IrNode *node) {
    (void)builder;
    IrValue *wide = ir_operand(node, 0);
    DType dtype = ir_result(node)->type.dtype;
    if (wide->type.dtype == dtype)
        return wide;
    const IrNode *inner = ir_defined_by(wide, OP_CAST);
    if (!inner || ir_operand(inner, 0)->type.dtype != dtype)
        return NULL;
    bool is_exact =
        dtype == DTYPE_BOOL || (dtype_is_float(dtype) == dtype_is_float(wide->type.dtype) &&
                                dtype_bytes(wide->type.dtype) > dtype_bytes(dtype));
    return is_exact ? ir_operand(inner, 0) : NULL;
}

static IrValue *known_choice(IrBuilder *builder, IrNode *node) {
    const IrNode *condition = ir_defined_by(ir_operand(node, 0), OP_FULL);
    if (!condition && ir_operand(node, 1) != ir_operand(node, 2))
        return NULL;
    int chosen = condition && condition->number.integer ? 1 : 2;
    return expand_to_result(builder, node, ir_operand(node, chosen));
}

static IrValue *reduction_of_one(IrBuilder *builder, IrNode *node) {
    (void)builder;
    IrValue *x = ir_operand(node, 0);
    return ir_same_shape(&x->type, &ir_result(node)->type) ? x : NULL;
}

static IrValue *reduction_of_repeated_rows(IrBuilder *builder, IrNode *node) {
    IrValue *once = unbroadcast(builder, ir_operand(node, 0), ~node->axes);
    if (once == ir_operand(node, 0))
        return NULL;
    return expand_to_result(builder, node, ir_reduce(builder, node->op, once, node->axes));
}

static int changeability(const IrValue *value) {
    return passes_is_constant(value) ? -1 : rewrite_loop_depth(value);
}

/* The right operand is the one that is packed, so it should be the one that changes less often. */
static IrValue *weights_on_the_right(IrBuilder *builder, IrNode *node) {
    IrValue *a = ir_operand(node, 0), *b = ir_operand(node, 1);
    int batch = node->batch, depth = node->depth, rank = a->type.rank;
    if (rank != batch + 1 + depth || changeability(a) >= changeability(b))
        return NULL;
    IrValue *left = rewrite_swap_axes(builder, b, batch, batch + depth, rank);
    IrValue *right = rewrite_swap_axes(builder, a, batch, batch + 1, rank);
    IrValue *product = ir_matmul(builder, left, right, batch, depth);
    return rewrite_swap_axes(builder, product, batch, batch + 1, batch + 2);
}

/* Rows that repeat, as those of a query expanded over time do, are multiplied once. */
static IrValue *product_of_repeated_rows(IrBuilder *builder, IrNode *node) {
    IrValue *a = ir_operand(node, 0);
    unsigned rows = (1U << (a->type.rank - node->depth)) - (1U << node->batch);
    IrValue *once = unbroadcast(builder, a, rows);
    if (once == a)
        return NULL;
    return expand_to_result(
        builder, node, ir_matmul(builder, once, ir_operand(node, 1), node->batch, node->depth));
}

/* These stand for whole classes of ops in the table. */
enum { ANY_POINTWISE = OP_COUNT, ANY_REDUCTION };

static const struct {
    int op;
    Rule *rule;
} rules[] = {
    {OP_VIEW, rebuild_view},
    {OP_VIEW, view_of_one_part},
    {OP_VIEW, view_of_written_part},
    {OP_RESHAPE, rebuild_reshape},
    {OP_CONCAT, flatten_concat},
    {OP_UPDATE, write_of_nothing_or_all},
    {OP_ACCUMULATE, write_of_nothing_or_all},
    {OP_ACCUMULATE, accumulated_slices},
    {ANY_POINTWISE, pointwise_of_fulls},
    {OP_ADD, neutral_operand},
    {OP_SUB, neutral_operand},
    {OP_MUL, neutral_operand},
    {OP_DIV, neutral_operand},
    {OP_POW, neutral_operand},
    {OP_DIV, divide_by_power_of_two},
    {OP_POW, square},
    {OP_NEG, double_negation},
    {OP_CAST, cast_back},
    {OP_SELECT, known_choice},
    {ANY_POINTWISE, broadcast_last},
    {ANY_REDUCTION, reduction_of_one},
    {ANY_REDUCTION, reduction_of_repeated_rows},
    {OP_MATMUL, product_of_repeated_rows},
    {OP_MATMUL, weights_on_the_right},
};

static void simplify(IrNode *node, void *data) {
    PassContext *context = data;
    int class = op_is_pointwise(node->op)   ? ANY_POINTWISE
                : op_is_reduction(node->op) ? ANY_REDUCTION
                                            : (int)node->op;
    IrBuilder builder = ir_builder_before(node);
    for (int i = 0; i < COUNT_OF(rules); i++) {
        if (rules[i].op != (int)node->op && rules[i].op != class)
            continue;
        IrValue *replacement = rules[i].rule(&builder, node);
        if (replacement) {
            rewrite_replace_node(context->module, node, &replacement);
            context->changed = true;
            return;
        }
    }
}

bool pass_simplify(PassContext *context) {
    rewrite_each_node(context, simplify);
    return true;
}
