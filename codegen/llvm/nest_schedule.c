/* Chooses the axis and the width of a nest's vectors. */
#include "codegen/llvm/nest.h"

#include <math.h>

enum {
    TYPICAL_EXTENT = 100, /* stands in for one that is not known */
    LEAST_TRANSPOSED_EXTENT = 4,
    LEAST_BLOCKED_ROWS = 8,
    SHORT_ROW_REGISTERS = 64,
    /* Rough instruction counts. */
    TRANSPOSED_LOAD_COST = 6,
    ACROSS_LANES_COST = 8,
    INLINED_FUNCTION_COST = 16,
    HEAVY_COST = 24,
    HUGE_COST = 200,
};

/* If the step is a load that is better transposed than gathered along `axis`, from where. */
static int crossing_axis(const Nest *nest, const PlanStep *step, int axis) {
    if (step->op != OP_LOAD || dtype_bytes(step->dtype) != sizeof(float) || axis < 0 ||
        nest->plan->inner > 0 || nest->plan->stages.count > 1)
        return -1;
    const Strided *ref = &nest->refs[step->ref];
    if (lower_access_cost(ref, ref->strides[axis], false, nest->register_lanes) <=
        TRANSPOSED_LOAD_COST)
        return -1;
    for (int across = 0; across < ref->rank; across++) {
        int64_t extent = TYPICAL_EXTENT;
        emit_is_constant(nest->shape[across], &extent);
        if (emit_is(ref->strides[across], 1) && extent >= LEAST_TRANSPOSED_EXTENT)
            return across;
    }
    return -1;
}

static int step_cost(const Nest *nest, const PlanStep *step, int axis) {
    if (crossing_axis(nest, step, axis) >= 0)
        return TRANSPOSED_LOAD_COST;
    if (step->op == OP_LOAD || step->op == OP_STORE) {
        const Strided *ref = &nest->refs[step->ref];
        return lower_access_cost(ref, ref->strides[axis], step->op == OP_STORE,
                                 nest->register_lanes);
    }
    if (op_info(step->op)->class == OP_CLASS_FUNCTION)
        return lower_inlines_function(step->op, step->dtype) ? INLINED_FUNCTION_COST : HUGE_COST;
    return step->op != OP_FULL;
}

static int steps_cost(const Nest *nest, int first, int end, int axis) {
    int cost = 0;
    for (int index = first; index < end; index++)
        cost += step_cost(nest, nest_step_at(nest, index), axis);
    return cost;
}

/* How often the loops over axes [first, end) run their body, with the lanes along `axis`. */
static double trips(const Nest *nest, int first, int end, int axis) {
    double count = 1;
    for (int k = first; k < end; k++) {
        Size size = nest->plan->shape[k];
        int64_t extent = size_is_constant(size) ? size->value : TYPICAL_EXTENT;
        count *= k == axis ? ceil((double)extent / nest->register_lanes) : (double)extent;
    }
    return count;
}

static double axis_cost(const Nest *nest, int axis) {
    double cost = 0;
    for (int i = 0; i < nest->plan->stages.count; i++) {
        const PlanStage *stage = &nest->plan->stages.items[i];
        double each = steps_cost(nest, stage->first, stage->end, axis);
        if (stage->is_sweep)
            each *= trips(nest, nest->outer, nest->plan->rank, axis);
        cost += each + (stage->is_sweep && axis >= nest->outer ? ACROSS_LANES_COST : 0);
    }
    return cost * trips(nest, 0, nest->outer, axis);
}

static int choose_axis(const Nest *nest) {
    int best = nest->plan->rank - 1;
    for (int axis = best - 1; axis >= 0; axis--)
        if (1.25 * axis_cost(nest, axis) < axis_cost(nest, best))
            best = axis;
    return best;
}

static int choose_register_lanes(const Nest *nest) {
    int bytes = (int)sizeof(float);
    for (int index = 0; index < nest->plan->steps.count; index++)
        if (nest_step_at(nest, index)->dtype == DTYPE_F64)
            bytes = (int)sizeof(double);
    return nest->e->options->target.vector_bytes / bytes;
}

/* The stages of a short row are one long chain of latencies, so it pays to run each for several
 * rows. That lengthens the chain of a single row, which is the usual batch of a recurrence. */
static bool blocks_of_rows_pay(const Nest *nest) {
    int sweeps = 0;
    for (int i = 0; i < nest->plan->stages.count; i++)
        sweeps += nest->plan->stages.items[i].is_sweep;
    if (sweeps < 2 || nest->outer == 0 || !nest_lanes_are_inner(nest))
        return false;
    for (int axis = nest->outer; axis < nest->plan->rank; axis++)
        if (!emit_is_constant(nest->shape[axis], NULL))
            return false;
    int64_t rows = nest->in_step ? 1 : TYPICAL_EXTENT;
    emit_is_constant(nest->shape[nest->outer - 1], &rows);
    return rows >= LEAST_BLOCKED_ROWS &&
           trips(nest, nest->outer, nest->plan->rank, nest->axis) <= SHORT_ROW_REGISTERS;
}

void nest_choose_axes(Nest *nest) {
    nest->register_lanes = choose_register_lanes(nest);
    nest->axis = choose_axis(nest);
    nest->across = blocks_of_rows_pay(nest) ? nest->outer - 1 : -1;
    for (int index = 0; index < nest->plan->steps.count && nest->across < 0; index++)
        nest->across = crossing_axis(nest, nest_step_at(nest, index), nest->axis);
}

bool nest_is_transposed(const Nest *nest, const PlanStep *step) {
    return nest->across >= 0 && crossing_axis(nest, step, nest->axis) == nest->across;
}

/* Light steps take four registers at once, so that a reduction has independent chains. Heavy ones
 * take two, which hides their latency without running out of registers. */
int nest_choose_width(const Nest *nest, int first_step, int end_step) {
    int cost = steps_cost(nest, first_step, end_step, nest->axis);
    int width = nest->register_lanes * (cost < HEAVY_COST ? 4 : cost < HUGE_COST ? 2 : 1);
    int64_t extent = 0;
    if (emit_is_constant(nest->shape[nest->axis], &extent))
        while (width > 1 && width / 2 >= extent)
            width /= 2;
    return width;
}
