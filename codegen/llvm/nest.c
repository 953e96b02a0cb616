/* Loop nests as vector loops.
 *
 * The lanes of a vector lie along one axis. Along an inner axis, each sweep is a vector loop that
 * ends by reducing across lanes, and the other stages are scalar. Along an outer axis, every value
 * is a vector, and sweeps step through single positions: that suits column reductions and short
 * windows. */
#include "codegen/llvm/lower.h"

#include <math.h>

enum {
    /* An f32 lane takes this many terms before it is emptied into an f64 total. */
    TERMS_PER_BLOCK = 256,
    /* Stands in for an extent that is not known, where an axis is chosen. */
    TYPICAL_EXTENT = 100,
    /* Rough instruction counts. */
    INLINED_FUNCTION_COST = 16,
    ACROSS_LANES_COST = 8,
    HEAVY_COST = 24,
    HUGE_COST = 200,
};

typedef struct {
    Value partial; /* a variable */
    Value total;   /* an f64 variable, for a sum in blocks; else NULL */
} Accumulator;

typedef struct {
    Emitter *e;
    const PlanNest *plan;
    Strided *refs;
    int ref_count;
    int outer; /* how many axes are outer ones */
    int axis;  /* that the lanes lie along; -1 if there is none */
    int register_lanes;
    Value shape[MAX_RANK], position[MAX_RANK];
    Value *values; /* by step */
    Accumulator *accumulators;
    const PlanStage *sweep; /* the one being emitted */
    Value terms;            /* a variable: how many the current block has; or NULL */
} Nest;

typedef void (*Body)(Nest *nest, Lanes lanes);

static const PlanStep *step_at(const Nest *nest, int index) {
    return &nest->plan->steps.items[index];
}

static bool lanes_are_inner(const Nest *nest) {
    return nest->axis >= nest->outer;
}

static Value lane_stride(const Nest *nest, const Strided *ref) {
    return nest->axis < 0 ? emit_int(nest->e, 0) : ref->strides[nest->axis];
}

/* Choosing the axis and the width. */

static int step_cost(const Nest *nest, const PlanStep *step, int axis) {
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
        cost += step_cost(nest, step_at(nest, index), axis);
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
        if (step_at(nest, index)->dtype == DTYPE_F64)
            bytes = (int)sizeof(double);
    return nest->e->options->target.vector_bytes / bytes;
}

/* Light steps take four registers at once, so that a reduction has independent chains. Heavy ones
 * take two, which hides their latency without running out of registers. */
static int choose_width(const Nest *nest, int first, int end) {
    int cost = steps_cost(nest, first, end, nest->axis);
    int width = nest->register_lanes * (cost < HEAVY_COST ? 4 : cost < HUGE_COST ? 2 : 1);
    int64_t extent = 0;
    if (emit_is_constant(nest->shape[nest->axis], &extent))
        while (width > 1 && width / 2 >= extent)
            width /= 2;
    return width;
}

/* Loops. */

static void emit_span(Nest *nest, Value start, Value end, int lanes, bool is_masked, Body body) {
    Emitter *e = nest->e;
    Loop loop = emit_loop_begin(e, start, end, lanes);
    Value mask = NULL;
    if (is_masked) {
        Value left = emit_convert(e, LLVMTrunc, emit_sub(e, end, loop.index), e->i32);
        mask = emit_less(e, emit_lane_numbers(e->i32, lanes), emit_splat(e, left, lanes));
    }
    nest->position[nest->axis] = loop.index;
    body(nest, (Lanes){lanes, mask});
    emit_loop_end(e, &loop);
}

static bool can_mask(const Nest *nest) {
    for (int i = 0; i < nest->ref_count; i++)
        if (!lower_can_mask(nest->e, &nest->refs[i], lane_stride(nest, &nest->refs[i])))
            return false;
    return true;
}

/* Runs `body` along the lanes' axis, `width` positions at a time and then on what is left. */
static void emit_vector_loop(Nest *nest, int width, Body body) {
    Emitter *e = nest->e;
    Value extent = nest->shape[nest->axis];
    int64_t factor = lower_known_factor(nest->plan->shape[nest->axis]);
    int narrow = nest->register_lanes;
    Value done = factor % width == 0 ? extent : emit_round_down(e, extent, width);
    if (!emit_is(done, 0))
        emit_span(nest, emit_int(e, 0), done, width, false, body);
    if (factor % width == 0)
        return;
    if (emit_is_constant(extent, NULL)) {
        emit_span(nest, done, extent, (int)(factor % width), false, body);
    } else if (factor % narrow == 0 || can_mask(nest)) {
        emit_span(nest, done, extent, narrow, factor % narrow != 0, body);
    } else {
        Value whole = emit_round_down(e, extent, narrow);
        if (narrow < width)
            emit_span(nest, done, whole, narrow, false, body);
        emit_span(nest, whole, extent, 1, false, body);
    }
}

/* Opens loops over axes [first, end), but for the lanes' axis. */
static Loops begin_scalar_loops(Nest *nest, int first, int end) {
    Value shape[MAX_RANK];
    for (int axis = first; axis < end; axis++)
        shape[axis] = axis == nest->axis ? emit_int(nest->e, 1) : nest->shape[axis];
    return emit_loops_begin(nest->e, end - first, shape + first, nest->position + first);
}

/* Reductions. */

static Op combining_op(Op reduction) {
    switch (reduction) {
    case OP_REDUCE_SUM: return OP_ADD;
    case OP_REDUCE_PROD: return OP_MUL;
    case OP_REDUCE_MAX: return OP_MAX;
    default: return OP_MIN;
    }
}

static Value identity(Emitter *e, const PlanStep *step) {
    bool is_max = step->op == OP_REDUCE_MAX;
    Scalar number = {0};
    if (!is_max && step->op != OP_REDUCE_MIN) {
        number.integer = step->op == OP_REDUCE_PROD;
        return lower_cast(e, emit_int(e, number.integer), DTYPE_I64, step->dtype);
    }
    if (dtype_is_float(step->dtype)) {
        number.real = is_max ? -INFINITY : INFINITY;
    } else if (dtype_is_unsigned(step->dtype)) {
        number.integer = is_max ? 0 : UINT8_MAX;
    } else {
        int64_t greatest = INT64_MAX >> (64 - 8 * dtype_bytes(step->dtype));
        number.integer = is_max ? -greatest - 1 : greatest;
    }
    return lower_number(e, step->dtype, number);
}

static Value combine(Emitter *e, const PlanStep *step, Value term, Value partial) {
    return lower_pointwise(e, combining_op(step->op), step->dtype, (Value[]){term, partial});
}

/* What the accumulator holds, for each outer position. */
static Value partial_result(Nest *nest, int index) {
    Emitter *e = nest->e;
    Value value = emit_get(e, nest->accumulators[index].partial);
    for (int half = emit_lanes(value) / 2; lanes_are_inner(nest) && half > 0; half /= 2)
        value = combine(e, step_at(nest, index), emit_slice(e, value, 0, 1, half),
                        emit_slice(e, value, half, 1, half));
    return value;
}

static Value running_total(Nest *nest, int index) {
    Emitter *e = nest->e;
    return emit_add(e, emit_get(e, nest->accumulators[index].total),
                    emit_convert(e, LLVMFPExt, partial_result(nest, index), e->f64));
}

static bool sweeps_are_short(const Nest *nest, int width) {
    double terms = lanes_are_inner(nest) ? 1.0 / width : 1;
    for (int axis = nest->outer; axis < nest->plan->rank; axis++) {
        int64_t extent = 0;
        if (!emit_is_constant(nest->shape[axis], &extent))
            return false;
        /* A short row fills a few lanes only, and they take a term from every row. */
        terms *= (double)(axis == nest->axis && extent < width ? width : extent);
    }
    return terms <= TERMS_PER_BLOCK;
}

static void begin_reductions(Nest *nest, int width) {
    Emitter *e = nest->e;
    nest->terms = NULL;
    for (int index = nest->sweep->first; index < nest->sweep->end; index++) {
        const PlanStep *step = step_at(nest, index);
        if (!op_is_reduction(step->op))
            continue;
        Accumulator *accumulator = &nest->accumulators[index];
        *accumulator = (Accumulator){emit_variable(e, emit_splat(e, identity(e, step), width)), 0};
        if (step->op == OP_REDUCE_SUM && step->dtype == DTYPE_F32 &&
            !sweeps_are_short(nest, width)) {
            Type type = emit_vector_type(e->f64, lanes_are_inner(nest) ? 1 : width);
            accumulator->total = emit_variable(e, LLVMConstNull(type));
            nest->terms = emit_variable(e, emit_int(e, 0));
        }
    }
}

static void count_term(Nest *nest) {
    Emitter *e = nest->e;
    Value terms = emit_plus(e, emit_get(e, nest->terms), 1);
    emit_set(e, nest->terms, terms);
    Branch is_full = emit_if_rarely(e, emit_equal(e, terms, emit_int(e, TERMS_PER_BLOCK)));
    emit_set(e, nest->terms, emit_int(e, 0));
    for (int index = nest->sweep->first; index < nest->sweep->end; index++) {
        const Accumulator *accumulator = &nest->accumulators[index];
        if (!accumulator->total)
            continue;
        emit_set(e, accumulator->total, running_total(nest, index));
        emit_set(e, accumulator->partial,
                 LLVMConstNull(LLVMGetAllocatedType(accumulator->partial)));
    }
    emit_end_if(e, &is_full);
}

static void end_reductions(Nest *nest) {
    for (int index = nest->sweep->first; index < nest->sweep->end; index++) {
        if (nest->accumulators[index].total)
            nest->values[index] =
                emit_convert(nest->e, LLVMFPTrunc, running_total(nest, index), nest->e->f32);
        else if (nest->accumulators[index].partial)
            nest->values[index] = partial_result(nest, index);
    }
}

/* Steps. */

/* Adds step `index` to `addend`. A product is always fused into the sum, whatever else uses it, so
 * a value that two sweeps compute is the same in both. Differences are never fused: x * s - max(x
 * * s) must be exactly 0 at the maximum. */
static Value add_step(Nest *nest, int index, Value addend) {
    Emitter *e = nest->e;
    const PlanStep *step = step_at(nest, index);
    int lanes = emit_lanes(addend);
    if (step->op != OP_MUL)
        return emit_add(e, emit_splat(e, nest->values[index], lanes), addend);
    return emit_mul_add(e, emit_splat(e, nest->values[step->operands[0]], lanes),
                        emit_splat(e, nest->values[step->operands[1]], lanes), addend);
}

static void accumulate(Nest *nest, int index, Value term, Lanes lanes) {
    Emitter *e = nest->e;
    const PlanStep *step = step_at(nest, index);
    Value variable = nest->accumulators[index].partial;
    Value partial = emit_get(e, variable);
    bool is_partly_filled =
        lanes.count < emit_lanes(partial) || (lanes.mask && lanes_are_inner(nest));
    if (step->op == OP_REDUCE_SUM && !is_partly_filled) {
        emit_set(e, variable, add_step(nest, step->operands[0], partial));
        return;
    }
    Value neutral = identity(e, step);
    if (step->op == OP_REDUCE_SUM)
        neutral = emit_neg(e, neutral); /* LLVM removes the addition of -0, but not that of 0 */
    if (lanes.mask)
        term = emit_select(e, lanes.mask, term, emit_splat(e, neutral, lanes.count));
    emit_set(e, variable,
             combine(e, step, emit_pad(e, term, neutral, emit_lanes(partial)), partial));
}

static Value compute(Nest *nest, const PlanStep *step, const Value *operands) {
    DType dtype = step_at(nest, step->operands[step->op == OP_SELECT])->dtype;
    if (step->op == OP_CAST)
        return lower_cast(nest->e, operands[0], dtype, step->dtype);
    if (step->op == OP_ADD) {
        int product = step_at(nest, step->operands[1])->op == OP_MUL;
        return add_step(nest, step->operands[product], operands[1 - product]);
    }
    return lower_pointwise(nest->e, step->op, dtype, operands);
}

static void emit_step(Nest *nest, int index, Lanes lanes) {
    Emitter *e = nest->e;
    const PlanStep *step = step_at(nest, index);
    Value operands[3] = {NULL};
    for (int i = 0; i < op_info(step->op)->operands; i++)
        operands[i] = emit_splat(e, nest->values[step->operands[i]], lanes.count);
    if (step->op == OP_FULL) {
        nest->values[index] = lower_number(e, step->dtype, step->number);
    } else if (step->op == OP_LOAD) {
        const Strided *ref = &nest->refs[step->ref];
        nest->values[index] = lower_load(e, ref, nest->position, lane_stride(nest, ref), lanes);
    } else if (step->op == OP_STORE) {
        const Strided *ref = &nest->refs[step->ref];
        lower_store(e, ref, nest->position, lane_stride(nest, ref), lanes, operands[0]);
    } else if (op_is_reduction(step->op)) {
        accumulate(nest, index, operands[0], lanes);
    } else {
        nest->values[index] = compute(nest, step, operands);
    }
}

static void emit_steps(Nest *nest, const PlanStage *stage, Lanes lanes) {
    for (int index = stage->first; index < stage->end; index++)
        emit_step(nest, index, lanes);
}

/* Stages. */

static void emit_sweep_body(Nest *nest, Lanes lanes) {
    emit_steps(nest, nest->sweep, lanes);
    if (nest->terms)
        count_term(nest);
}

static void emit_sweep(Nest *nest, const PlanStage *stage, Lanes outer_lanes) {
    int width =
        lanes_are_inner(nest) ? choose_width(nest, stage->first, stage->end) : outer_lanes.count;
    nest->sweep = stage;
    begin_reductions(nest, width);
    Loops loops = begin_scalar_loops(nest, nest->outer, nest->plan->rank);
    if (lanes_are_inner(nest))
        emit_vector_loop(nest, width, emit_sweep_body);
    else
        emit_sweep_body(nest, outer_lanes);
    emit_loops_end(nest->e, &loops);
    for (int axis = nest->outer; axis < nest->plan->rank; axis++)
        nest->position[axis] = emit_int(nest->e, 0);
    end_reductions(nest);
}

static void emit_stages(Nest *nest, Lanes lanes) {
    for (int i = 0; i < nest->plan->stages.count; i++) {
        const PlanStage *stage = &nest->plan->stages.items[i];
        if (stage->is_sweep)
            emit_sweep(nest, stage, lanes);
        else
            emit_steps(nest, stage, lanes);
    }
}

static void emit_nest(Nest *nest) {
    nest->register_lanes = choose_register_lanes(nest);
    nest->axis = choose_axis(nest);
    Loops loops = begin_scalar_loops(nest, 0, nest->outer);
    if (nest->axis < 0 || lanes_are_inner(nest))
        emit_stages(nest, (Lanes){.count = 1});
    else
        emit_vector_loop(nest, choose_width(nest, 0, nest->plan->steps.count), emit_stages);
    emit_loops_end(nest->e, &loops);
}

void lower_nest(Emitter *e, const PlanStatement *statement, Strided *refs) {
    const PlanNest *plan = statement->nest;
    Nest nest = {
        .e = e,
        .plan = plan,
        .refs = refs,
        .ref_count = statement->refs.count,
        .outer = plan->rank - plan->inner,
        .values = ARENA_ARRAY(e->arena, Value, plan->steps.count),
        .accumulators = ARENA_ARRAY(e->arena, Accumulator, plan->steps.count),
    };
    for (int axis = 0; axis < plan->rank; axis++) {
        nest.shape[axis] = refs[0].shape[axis];
        nest.position[axis] = emit_int(e, 0);
    }
    Outline outline = {0};
    emit_capture(e, &outline, nest.shape, plan->rank);
    for (int i = 0; i < nest.ref_count; i++) {
        emit_capture(e, &outline, &refs[i].first, 1);
        emit_capture(e, &outline, refs[i].strides, plan->rank);
    }
    emit_outline_begin(e, &outline, "nest");
    emit_nest(&nest);
    emit_outline_end(e, &outline);
}
