#include "passes/plan/ref.h"

#include <math.h>

enum { TYPICAL_SYMBOL = 48 };

static bool is_loop_index(Size size) {
    const IrValue *definition = size->symbol ? size->symbol->definition : NULL;
    const IrNode *owner = definition && definition->block ? definition->block->owner : NULL;
    return owner && owner->op == OP_LOOP && owner->blocks[0]->arguments.items[0] == definition;
}

double plan_estimate(Size size) {
    if (size_is_constant(size))
        return (double)size->value;
    /* At the first step, a count of the steps that are left is still positive. */
    if (!size->left)
        return is_loop_index(size) ? 0 : TYPICAL_SYMBOL;
    double left = plan_estimate(size->left);
    double right = plan_estimate(size->right);
    switch (size->kind) {
    case SIZE_ADD: return left + right;
    case SIZE_MUL: return left * right;
    case SIZE_DIV: return right == 0 ? 0 : floor(left / right);
    case SIZE_MINIMUM: return fmin(left, right);
    case SIZE_MAXIMUM: return fmax(left, right);
    default: return 1;
    }
}

/* Sorts the axes along which `like` moves by falling stride; the others keep their places. */
static void memory_order(const PlanRef *like, int *order) {
    double strides[MAX_RANK];
    for (int k = 0; k < like->type.rank; k++)
        strides[k] = size_is(like->type.shape[k], 1) ? 0 : fabs(plan_estimate(like->strides[k]));
    for (int i = 0; i < like->type.rank; i++) {
        for (int j = i + 1; j < like->type.rank && strides[order[i]] != 0; j++) {
            if (strides[order[j]] > strides[order[i]]) {
                int larger = order[j];
                order[j] = order[i];
                order[i] = larger;
            }
        }
    }
}

PlanRef ref_dense(SizePool *pool, const IrType *type, const PlanRef *like) {
    int order[MAX_RANK];
    for (int k = 0; k < MAX_RANK; k++)
        order[k] = k;
    if (like && like->type.rank == type->rank)
        memory_order(like, order);
    PlanRef ref = {.type = *type, .offset = size_constant(pool, 0)};
    Size stride = size_constant(pool, 1);
    for (int i = type->rank - 1; i >= 0; i--) {
        ref.strides[order[i]] = stride;
        stride = size_mul(stride, type->shape[order[i]]);
    }
    return ref;
}

PlanRef ref_view(const PlanRef *base, const IrType *type, const Size *index) {
    SizePool *pool = base->offset->pool;
    Size position = base->offset;
    for (int k = 0; k < base->type.rank; k++)
        position = size_add(position, size_mul(index[k], base->strides[k]));
    PlanRef ref = {.buffer = base->buffer, .region = base->region, .type = *type};
    Size origin[MAX_RANK] = {0};
    for (int k = 0; k < type->rank; k++) {
        origin[k] = size_constant(pool, 0);
        ref.strides[k] = size_coefficient(position, size_axis(pool, k));
    }
    ref.offset = size_substitute_axes(position, origin);
    return ref;
}

PlanRef ref_slice(const PlanRef *base, int axis, Size start, Size count) {
    PlanRef ref = *base;
    ref.offset = size_add(ref.offset, size_mul(start, ref.strides[axis]));
    ref.type.shape[axis] = count;
    return ref;
}

PlanRef ref_broadcast(const PlanRef *base, const IrType *type) {
    PlanRef ref = *base;
    for (int k = 0; k < type->rank; k++) {
        if (size_is(ref.type.shape[k], 1))
            ref.strides[k] = size_constant(ref.offset->pool, 0);
        ref.type.shape[k] = type->shape[k];
    }
    return ref;
}

void ref_remove_axis(PlanRef *ref, int axis) {
    ref->type.rank--;
    for (int k = axis; k < ref->type.rank; k++) {
        ref->type.shape[k] = ref->type.shape[k + 1];
        ref->strides[k] = ref->strides[k + 1];
    }
}

bool ref_can_merge(const PlanRef *ref, int axis) {
    const Size *shape = ref->type.shape;
    return size_is(shape[axis], 1) || size_is(shape[axis + 1], 1) ||
           ref->strides[axis] == size_mul(ref->strides[axis + 1], shape[axis + 1]);
}

void ref_merge(PlanRef *ref, int axis) {
    Size *shape = ref->type.shape;
    if (size_is(shape[axis + 1], 1))
        ref->strides[axis + 1] = ref->strides[axis];
    shape[axis + 1] = size_mul(shape[axis], shape[axis + 1]);
    ref_remove_axis(ref, axis);
}

static PlanRef fewest_axes(const PlanRef *ref) {
    PlanRef runs = *ref;
    for (int k = runs.type.rank - 2; k >= 0; k--) {
        if (ref_can_merge(&runs, k))
            ref_merge(&runs, k);
    }
    return runs;
}

bool ref_reshape(const PlanRef *base, const IrType *type, PlanRef *reshaped) {
    PlanRef runs = fewest_axes(base);
    Size one = size_constant(base->offset->pool, 1);
    Size covered = one;
    int run = runs.type.rank - 1;
    *reshaped = runs;
    reshaped->type = *type;
    for (int k = type->rank - 1; k >= 0; k--) {
        reshaped->strides[k] = run < 0 ? one : size_mul(runs.strides[run], covered);
        covered = size_mul(covered, type->shape[k]);
        if (run > 0 && covered == runs.type.shape[run]) {
            run--;
            covered = one;
        }
    }
    return run <= 0;
}

bool ref_equal(const PlanRef *a, const PlanRef *b) {
    if (a->buffer != b->buffer || a->offset != b->offset || !ir_same_type(&a->type, &b->type))
        return false;
    for (int k = 0; k < a->type.rank; k++) {
        if (a->strides[k] != b->strides[k] && !size_is(a->type.shape[k], 1))
            return false;
    }
    return true;
}

bool ref_is_dense(const PlanRef *ref) {
    return fewest_axes(ref).type.rank <= 1 && ref_has_unit_rows(ref);
}

bool ref_has_unit_rows(const PlanRef *ref) {
    for (int k = ref->type.rank - 1; k >= 0; k--) {
        if (!size_is(ref->type.shape[k], 1))
            return size_is(ref->strides[k], 1);
    }
    return true;
}
