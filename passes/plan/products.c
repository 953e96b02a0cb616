/* The statements that run a kernel: matrix products, packing for them, and calls. */
#include "passes/plan/planner.h"

/* Columns [first, first + panels * count) of `matrix`, as [G, panels, K, count]. */
static PlanRef as_panels(const PlanRef *matrix, int batch, Size first, Size panels, Size count) {
    int last = matrix->type.rank - 1;
    PlanRef ref = ref_slice(matrix, last, first, count);
    for (int k = ref.type.rank++; k > batch; k--) {
        ref.type.shape[k] = ref.type.shape[k - 1];
        ref.strides[k] = ref.strides[k - 1];
    }
    ref.type.shape[batch] = panels;
    ref.strides[batch] = size_mul(matrix->strides[last], count);
    return ref;
}

void plan_pack(Planner *planner, const IrNode *node) {
    PlanRef matrix = plan_in_memory(planner, ir_operand(node, 0));
    PlanRef packed = plan_allocate(planner, &ir_result(node)->type, NULL);
    int batch = node->batch;
    int last = packed.type.rank - 1;
    Size zero = size_constant(planner->pool, 0);
    Size width = packed.type.shape[last];
    Size whole = size_div(matrix.type.shape[last - 1], width);
    Size rest = size_mod(matrix.type.shape[last - 1], width);

    PlanRef from = as_panels(&matrix, batch, zero, whole, width);
    PlanRef to = ref_slice(&packed, batch, zero, whole);
    plan_copy(planner, &from, &to);

    Size partial = size_lt(zero, rest);
    to = ref_slice(&packed, batch, whole, partial);
    plan_fill(planner, (Scalar){0}, &to);
    from = as_panels(&matrix, batch, size_mul(whole, width), partial, rest);
    to = ref_slice(&to, last, zero, rest);
    plan_copy(planner, &from, &to);
    plan_settle(planner, ir_result(node), &packed);
}

/* Fewer axes make simpler loops. */
static void merge_axes(PlanStatement *product) {
    PlanRef *a = &product->refs.items[0];
    PlanRef *packed = &product->refs.items[1];
    PlanRef *result = &product->refs.items[2];
    int rows = a->type.rank - product->depth;
    for (int k = product->depth - 2; k >= 0; k--) {
        if (ref_can_merge(a, rows + k)) {
            ref_merge(a, rows + k);
            ref_merge(packed, product->batch + 1 + k);
            product->depth--;
        }
    }
    for (int k = rows - 2; k >= product->batch; k--) {
        if (ref_can_merge(a, k) && ref_can_merge(result, k)) {
            ref_merge(a, k);
            ref_merge(result, k);
        }
    }
}

/* Weights that outgrow a cache are swept to and fro, so that each step starts with what the last
 * one left there. */
static Size sweep_direction(const Planner *planner, const IrNode *node) {
    enum { CACHED_BYTES = 1 << 14 };
    const IrNode *loop = node->parent->owner;
    const IrValue *weights = ir_operand(node, 1);
    double count = plan_estimate(ir_element_count(planner->pool, &weights->type));
    if (!loop || loop->op != OP_LOOP || ir_defining_block(weights) == node->parent ||
        count * dtype_bytes(weights->type.dtype) <= CACHED_BYTES)
        return size_constant(planner->pool, 0);
    return size_mod(ir_loop_index(loop), size_constant(planner->pool, 2));
}

void plan_product(Planner *planner, const IrNode *node) {
    PlanRef a = plan_in_memory(planner, ir_operand(node, 0));
    PlanRef packed = plan_in_dense_memory(planner, ir_operand(node, 1));
    PlanRef result = plan_destination(planner, ir_result(node), NEED_UNIT_ROWS, NULL);
    plan_settle(planner, ir_result(node), &result);
    packed.strides[packed.type.rank - 1] = size_constant(planner->pool, 1);
    result.strides[result.type.rank - 1] = size_constant(planner->pool, 1);

    PlanStatement *product = plan_emit(planner, PLAN_MATMUL, NULL);
    product->batch = node->batch;
    product->depth = node->depth;
    plan_add_ref(planner, product, &a);
    plan_add_ref(planner, product, &packed);
    plan_add_ref(planner, product, &result);
    VEC_PUSH(planner->arena, &product->sizes, sweep_direction(planner, node));
    merge_axes(product);
}

/* The first operand's memory, if a kernel that works in place may have it. */
static const PlanRef *reusable_operand(Planner *planner, const IrNode *node, const PlanRef *refs) {
    const PlanRef *ref = plan_vacate(planner, ir_operand(node, 0), plan_now(planner) + 1);
    for (int i = 1; ref && i < node->operands.count; i++) {
        if (plan_share_region(ref, &refs[i]))
            return NULL;
    }
    return ref && ref_is_dense(ref) ? ref : NULL;
}

void plan_call(Planner *planner, const IrNode *node) {
    int operands = node->operands.count;
    bool in_place = node->kernel->in_place;
    PlanRef *refs = ARENA_ARRAY(planner->arena, PlanRef, operands + node->results.count);
    for (int i = in_place; i < operands; i++)
        refs[i] = plan_in_dense_memory(planner, ir_operand(node, i));
    for (int i = 0; i < node->results.count; i++) {
        const IrValue *result = node->results.items[i];
        const PlanRef *reused = in_place && i == 0 ? reusable_operand(planner, node, refs) : NULL;
        refs[operands + i] = reused ? *reused : plan_destination(planner, result, NEED_DENSE, NULL);
        plan_settle(planner, result, &refs[operands + i]);
    }
    if (in_place) {
        refs[0] = refs[operands];
        plan_write(planner, ir_operand(node, 0), &refs[0]);
    }
    PlanStatement *call = plan_emit(planner, PLAN_CALL, node->text);
    call->kernel = node->kernel;
    call->sizes = node->sizes;
    for (int i = 0; i < operands + node->results.count; i++)
        plan_add_ref(planner, call, &refs[i]);
}
