/* Building views, reshapes, joins and updates; and what can be known of an index. */
#include "ir/builder.h"

/* Writes 0 for each axis of size 1, so that equal views have equal indices. */
static void normalise(Size *index, int count, const IrType *domain) {
    Size axes[MAX_RANK];
    for (int k = 0; k < domain->rank; k++) {
        SizePool *pool = domain->shape[k]->pool;
        axes[k] = size_is(domain->shape[k], 1) ? size_constant(pool, 0) : size_axis(pool, k);
    }
    for (int i = 0; i < count; i++)
        index[i] = size_substitute_axes(index[i], axes);
}

static bool is_identity(const Size *index, const IrType *from, const IrType *to) {
    if (!ir_same_shape(from, to))
        return false;
    for (int k = 0; k < to->rank; k++) {
        if (!size_is(to->shape[k], 1) && index[k] != size_axis(index[k]->pool, k))
            return false;
    }
    return true;
}

IrValue *ir_view(IrBuilder *builder, IrValue *x, int rank, const Size *shape, const Size *index) {
    IrType type = ir_type(x->type.dtype, rank, shape);
    Size whole[MAX_RANK];
    for (int k = 0; k < x->type.rank; k++)
        whole[k] = index[k];
    normalise(whole, x->type.rank, &type);
    if (is_identity(whole, &x->type, &type))
        return x;

    const IrNode *source = x->node;
    if (source && source->op == OP_FULL)
        return ir_full(builder, type, source->number);
    if (source && source->op == OP_IOTA)
        return ir_iota(builder, rank, shape, size_substitute_axes(source->sizes.items[0], whole));
    if (source && source->op == OP_VIEW) {
        Size composed[MAX_RANK] = {0};
        for (int k = 0; k < source->sizes.count; k++)
            composed[k] = size_substitute_axes(source->sizes.items[k], whole);
        return ir_view(builder, ir_operand(source, 0), rank, shape, composed);
    }
    IrValue *view = ir_emit_tensor(builder, OP_VIEW, &x, 1, type);
    ir_add_sizes(builder->module, view->node, whole, x->type.rank);
    return view;
}

IrValue *ir_permute(IrBuilder *builder, IrValue *x, const int *order) {
    Size shape[MAX_RANK] = {0};
    Size index[MAX_RANK] = {0};
    for (int k = 0; k < x->type.rank; k++) {
        shape[k] = x->type.shape[order[k]];
        index[order[k]] = ir_axis(builder, k);
    }
    return ir_view(builder, x, x->type.rank, shape, index);
}

IrValue *ir_slice(IrBuilder *builder, IrValue *x, int axis, Size start, Size count) {
    IrType type = x->type;
    Size index[MAX_RANK] = {0};
    for (int k = 0; k < type.rank; k++)
        index[k] = k == axis ? size_add(start, ir_axis(builder, k)) : ir_axis(builder, k);
    type.shape[axis] = count;
    return ir_view(builder, x, type.rank, type.shape, index);
}

IrValue *ir_select(IrBuilder *builder, IrValue *x, int axis, Size position) {
    Size shape[MAX_RANK] = {0};
    Size index[MAX_RANK] = {0};
    int rank = 0;
    for (int k = 0; k < x->type.rank; k++) {
        index[k] = k == axis ? position : ir_axis(builder, rank);
        if (k != axis)
            shape[rank++] = x->type.shape[k];
    }
    return ir_view(builder, x, rank, shape, index);
}

IrValue *ir_unsqueeze(IrBuilder *builder, IrValue *x, int axis) {
    Size shape[MAX_RANK] = {0};
    Size index[MAX_RANK] = {0};
    shape[axis] = ir_int(builder, 1);
    for (int k = 0; k < x->type.rank; k++) {
        shape[k + (k >= axis)] = x->type.shape[k];
        index[k] = ir_axis(builder, k + (k >= axis));
    }
    return ir_view(builder, x, x->type.rank + 1, shape, index);
}

IrValue *ir_expand(IrBuilder *builder, IrValue *x, int rank, const Size *shape) {
    Size index[MAX_RANK] = {0};
    for (int k = 0; k < x->type.rank; k++)
        index[k] = size_is(x->type.shape[k], 1) ? ir_int(builder, 0)
                                                : ir_axis(builder, k + rank - x->type.rank);
    return ir_view(builder, x, rank, shape, index);
}

/* The index of a reshape that makes each axis of `from` a run of axes of `to`. */
static bool split_axes(const IrBuilder *builder, const IrType *from, const IrType *to,
                       Size *index) {
    int next = 0;
    for (int k = 0; k < from->rank; k++) {
        Size covered = ir_int(builder, 1);
        index[k] = ir_int(builder, 0);
        for (; covered != from->shape[k]; next++) {
            if (next == to->rank)
                return false;
            covered = size_mul(covered, to->shape[next]);
            index[k] = size_add(size_mul(index[k], to->shape[next]), ir_axis(builder, next));
        }
    }
    while (next < to->rank && size_is(to->shape[next], 1))
        next++;
    return next == to->rank;
}

IrValue *ir_reshape(IrBuilder *builder, IrValue *x, int rank, const Size *shape) {
    IrType type = ir_type(x->type.dtype, rank, shape);
    if (ir_same_shape(&x->type, &type))
        return x;
    if (ir_defined_by(x, OP_FULL))
        return ir_full(builder, type, x->node->number);
    if (ir_defined_by(x, OP_RESHAPE))
        return ir_reshape(builder, ir_operand(x->node, 0), rank, shape);
    Size index[MAX_RANK] = {0};
    if (split_axes(builder, &x->type, &type, index))
        return ir_view(builder, x, rank, shape, index);
    return ir_emit_tensor(builder, OP_RESHAPE, &x, 1, type);
}

IrValue *ir_concat(IrBuilder *builder, IrValue *const *parts, int count, int axis) {
    if (count == 1)
        return parts[0];
    IrType type = parts[0]->type;
    for (int i = 1; i < count; i++)
        type.shape[axis] = size_add(type.shape[axis], parts[i]->type.shape[axis]);
    IrValue *whole = ir_emit_tensor(builder, OP_CONCAT, parts, count, type);
    whole->node->axis = axis;
    return whole;
}

static IrValue *write_into(IrBuilder *builder, Op op, IrValue *x, IrValue *y, const Size *index) {
    IrValue *result = ir_emit_tensor(builder, op, (IrValue *[]){x, y}, 2, x->type);
    ir_add_sizes(builder->module, result->node, index, x->type.rank);
    normalise(result->node->sizes.items, x->type.rank, &y->type);
    return result;
}

IrValue *ir_update(IrBuilder *builder, IrValue *x, IrValue *y, const Size *index) {
    if (is_identity(index, &x->type, &y->type))
        return y;
    return write_into(builder, OP_UPDATE, x, y, index);
}

IrValue *ir_accumulate(IrBuilder *builder, IrValue *x, IrValue *y, const Size *index) {
    if (is_identity(index, &x->type, &y->type))
        return ir_binary(builder, OP_ADD, x, y);
    if (!dtype_is_half(x->type.dtype))
        return write_into(builder, OP_ACCUMULATE, x, y, index);
    IrValue *wide = ir_cast(builder, x, DTYPE_F32);
    wide = write_into(builder, OP_ACCUMULATE, wide, ir_cast(builder, y, DTYPE_F32), index);
    return ir_cast(builder, wide, x->type.dtype);
}

static Size absolute(Size size) {
    return size_max(size, size_times(size, -1));
}

/* Whether one step along `axis` moves `position` further than all of the axes in `others` can. */
static bool outruns(Size position, int axis, unsigned others, const IrType *domain) {
    SizePool *pool = position->pool;
    Size margin = size_constant(pool, -1);
    for (int k = 0; k < domain->rank; k++) {
        if (k != axis && !((others & position->axes) >> k & 1))
            continue;
        Size step = size_coefficient(position, size_axis(pool, k));
        if (!step)
            return false;
        margin = k == axis
                     ? size_add(margin, absolute(step))
                     : size_sub(margin, size_mul(absolute(step), size_plus(domain->shape[k], -1)));
    }
    return size_proves_le(size_constant(pool, 0), margin);
}

/* Finds the axes one by one, as the digits of a number are found. */
bool ir_index_is_injective(const Size *index, int count, const IrType *domain) {
    unsigned unknown = 0;
    for (int k = 0; k < domain->rank; k++)
        unknown |= (unsigned)!size_is(domain->shape[k], 1) << k;
    for (unsigned before = 0; unknown && unknown != before;) {
        before = unknown;
        for (int i = 0; i < count; i++) {
            for (int k = 0; k < domain->rank; k++) {
                if ((unknown & index[i]->axes) >> k & 1 && outruns(index[i], k, unknown, domain))
                    unknown &= ~(1U << k);
            }
        }
    }
    return !unknown;
}

bool ir_view_inverse(const IrNode *view, Size *inverse) {
    const IrType *from = &ir_operand(view, 0)->type;
    const IrType *to = &ir_result(view)->type;
    for (int k = 0; k < to->rank; k++)
        inverse[k] = size_is(to->shape[k], 1) ? size_constant(to->shape[k]->pool, 0) : NULL;
    for (int i = 0; i < from->rank; i++) {
        if (size_is(from->shape[i], 1))
            continue;
        Size position = view->sizes.items[i];
        if (!position->axes)
            return false;
        int k = __builtin_ctz(position->axes);
        if (inverse[k] || to->shape[k] != from->shape[i])
            return false;
        Size axis = size_axis(position->pool, k);
        if (position != axis && position != size_sub(size_plus(to->shape[k], -1), axis))
            return false;
        inverse[k] = size_substitute(position, axis, size_axis(position->pool, i));
    }
    for (int k = 0; k < to->rank; k++) {
        if (!inverse[k])
            return false;
    }
    return true;
}
