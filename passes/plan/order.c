/* The order of axes in fresh memory. A result keeps that of its source, so that a loop over both
 * has unit strides along one axis. */
#include "passes/plan/planner.h"

/* How many nodes one guess may look at. */
enum { GUESS_BUDGET = 64 };

/* Along how many axes of `type` the reference moves. */
static int moving_axes(const PlanRef *ref, const IrType *type) {
    int moving = 0;
    for (int k = 0; k < type->rank; k++)
        moving += !size_is(type->shape[k], 1) && !size_is(ref->type.shape[k], 1) &&
                  !size_is(ref->strides[k], 0);
    return moving;
}

static const PlanRef *guess(Planner *planner, const IrValue *value, int *budget);

static const PlanRef *leader(Planner *planner, const IrNode *node, const IrType *type,
                             int *budget) {
    const PlanRef *best = NULL;
    int most = 0;
    for (int i = 0; i < node->operands.count; i++) {
        const PlanRef *ref = guess(planner, ir_operand(node, i), budget);
        if (ref && moving_axes(ref, type) > most) {
            most = moving_axes(ref, type);
            best = ref;
        }
    }
    return best;
}

static const PlanRef *guess(Planner *planner, const IrValue *value, int *budget) {
    const IrNode *node = value->node;
    if (plan_home(planner, value)->kind != HOME_NONE || !node || (*budget)-- <= 0)
        return plan_layout_of(planner, value);
    const PlanRef *source = NULL;
    if (node->op == OP_VIEW)
        source = guess(planner, ir_operand(node, 0), budget);
    else if (node->op == OP_FUSED || op_is_pointwise(node->op))
        source = leader(planner, node, &value->type, budget);
    if (!source && node->op != OP_PACKED_MATMUL)
        return NULL;
    PlanRef ref = node->op == OP_VIEW ? ref_view(source, &value->type, node->sizes.items)
                                      : ref_dense(planner->pool, &value->type, source);
    return arena_copy(planner->arena, &ref, sizeof ref);
}

const PlanRef *plan_leading_layout(Planner *planner, const IrType *type) {
    return leader(planner, planner->node, type, &(int){0});
}

const PlanRef *plan_expected_layout(Planner *planner, const IrValue *value) {
    return guess(planner, value, &(int){GUESS_BUDGET});
}
