/* The steps of a nest, on one vector of positions, and the accumulators of its reductions. */
#include "codegen/llvm/nest.h"

#include <math.h>

/* An f32 lane takes this many terms before it is emptied into an f64 total. */
enum { TERMS_PER_BLOCK = 256 };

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

/* The lanes of a reduction, combined by halves. An extreme looks for NaN once, beside the chain. */
static Value across_lanes(Emitter *e, const PlanStep *step, Value lanes) {
    bool is_extreme = (step->op == OP_REDUCE_MAX || step->op == OP_REDUCE_MIN) &&
                      emit_is_float(lanes) && emit_lanes(lanes) > 1;
    Value value = lanes;
    for (int half = emit_lanes(value) / 2; half > 0; half /= 2) {
        Value low = emit_slice(e, value, 0, 1, half);
        Value high = emit_slice(e, value, half, 1, half);
        value = is_extreme ? (step->op == OP_REDUCE_MAX ? emit_max : emit_min)(e, low, high)
                           : combine(e, step, low, high);
    }
    if (!is_extreme)
        return value;
    Value has_nan = emit_any(e, emit_unequal(e, lanes, lanes));
    return emit_select(e, has_nan, emit_real_like(value, NAN), value);
}

/* What the accumulator holds, for each outer position. */
static Value partial_result(Nest *nest, int index) {
    Value value = emit_get(nest->e, nest->accumulators[index].partial);
    return nest_lanes_are_inner(nest) ? across_lanes(nest->e, nest_step_at(nest, index), value)
                                      : value;
}

static Value running_total(Nest *nest, int index) {
    Emitter *e = nest->e;
    return emit_add(e, emit_get(e, nest->accumulators[index].total),
                    emit_convert(e, LLVMFPExt, partial_result(nest, index), e->f64));
}

static bool sweeps_are_short(const Nest *nest, int width) {
    double terms = nest_lanes_are_inner(nest) ? 1.0 / width : 1;
    for (int axis = nest->outer; axis < nest->plan->rank; axis++) {
        int64_t extent = 0;
        if (!emit_is_constant(nest->shape[axis], &extent))
            return false;
        /* A short row fills a few lanes only, and they take a term from every row. */
        terms *= (double)(axis == nest->axis && extent < width ? width : extent);
    }
    return terms <= TERMS_PER_BLOCK;
}

void nest_begin_reductions(Nest *nest, int width) {
    Emitter *e = nest->e;
    nest->terms = NULL;
    for (int index = nest->sweep->first; index < nest->sweep->end; index++) {
        const PlanStep *step = nest_step_at(nest, index);
        if (!op_is_reduction(step->op))
            continue;
        Accumulator *accumulator = &nest->accumulators[index];
        *accumulator = (Accumulator){emit_variable(e, emit_splat(e, identity(e, step), width)), 0};
        if (step->op == OP_REDUCE_SUM && step->dtype == DTYPE_F32 &&
            !sweeps_are_short(nest, width)) {
            Type type = emit_vector_type(e->f64, nest_lanes_are_inner(nest) ? 1 : width);
            accumulator->total = emit_variable(e, LLVMConstNull(type));
            nest->terms = emit_variable(e, emit_int(e, 0));
        }
    }
}

void nest_count_term(Nest *nest) {
    Emitter *e = nest->e;
    if (!nest->terms)
        return;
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

void nest_end_reductions(Nest *nest) {
    for (int index = nest->sweep->first; index < nest->sweep->end; index++) {
        if (nest->accumulators[index].total)
            nest->values[index] =
                emit_convert(nest->e, LLVMFPTrunc, running_total(nest, index), nest->e->f32);
        else if (nest->accumulators[index].partial)
            nest->values[index] = partial_result(nest, index);
    }
}

/* Steps. */

static Value lane_stride(const Nest *nest, const Strided *ref) {
    return nest->axis < 0 ? emit_int(nest->e, 0) : ref->strides[nest->axis];
}

static Value load(const Nest *nest, const Strided *ref, Lanes lanes) {
    Value stride = lane_stride(nest, ref);
    if (nest->spare_lanes == 0 || emit_is(stride, 0))
        return lower_load(nest->e, ref, nest->position, stride, lanes);
    Lanes used = {.count = lanes.count - nest->spare_lanes};
    Value value = lower_load(nest->e, ref, nest->position, stride, used);
    return emit_pad(nest->e, value, LLVMConstNull(emit_element_type(value)), lanes.count);
}

static void store(const Nest *nest, const Strided *ref, Lanes lanes, Value value) {
    lanes.count -= nest->spare_lanes;
    if (nest->spare_lanes > 0)
        value = emit_slice(nest->e, value, 0, 1, lanes.count);
    lower_store(nest->e, ref, nest->position, lane_stride(nest, ref), lanes, value);
}

/* Adds step `index` to `addend`. A product is always fused into the sum, whatever else uses it, so
 * a value that two sweeps compute is the same in both. Differences are never fused, since
 * (x * s) - max(x * s) must be exactly 0 at the maximum. */
static Value add_step(Nest *nest, int index, Value addend) {
    Emitter *e = nest->e;
    const PlanStep *step = nest_step_at(nest, index);
    int lanes = emit_lanes(addend);
    if (step->op != OP_MUL)
        return emit_add(e, emit_splat(e, nest->values[index], lanes), addend);
    return emit_mul_add(e, emit_splat(e, nest->values[step->operands[0]], lanes),
                        emit_splat(e, nest->values[step->operands[1]], lanes), addend);
}

static void accumulate(Nest *nest, int index, Value term, Lanes lanes) {
    Emitter *e = nest->e;
    const PlanStep *step = nest_step_at(nest, index);
    Value variable = nest->accumulators[index].partial;
    Value partial = emit_get(e, variable);
    bool is_partly_filled =
        lanes.count < emit_lanes(partial) || (lanes.mask && nest_lanes_are_inner(nest));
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
    DType dtype = nest_step_at(nest, step->operands[step->op == OP_SELECT])->dtype;
    if (step->op == OP_CAST)
        return lower_cast(nest->e, operands[0], dtype, step->dtype);
    if (step->op == OP_ADD) {
        int product = nest_step_at(nest, step->operands[1])->op == OP_MUL;
        return add_step(nest, step->operands[product], operands[1 - product]);
    }
    return lower_pointwise(nest->e, step->op, dtype, operands);
}

static void emit_step(Nest *nest, int index, Lanes lanes) {
    Emitter *e = nest->e;
    const PlanStep *step = nest_step_at(nest, index);
    Value operands[3] = {NULL};
    for (int i = 0; i < op_info(step->op)->operands; i++)
        operands[i] = emit_splat(e, nest->values[step->operands[i]], lanes.count);
    if (step->op == OP_FULL) {
        nest->values[index] = lower_number(e, step->dtype, step->number);
    } else if (step->op == OP_LOAD) {
        nest->values[index] = load(nest, &nest->sources[step->ref], lanes);
    } else if (step->op == OP_STORE) {
        store(nest, &nest->refs[step->ref], lanes, operands[0]);
    } else if (op_is_reduction(step->op)) {
        accumulate(nest, index, operands[0], lanes);
    } else {
        nest->values[index] = compute(nest, step, operands);
    }
}

void nest_emit_steps(Nest *nest, const PlanStage *stage, Lanes lanes) {
    for (int index = stage->first; index < stage->end; index++)
        emit_step(nest, index, lanes);
}
