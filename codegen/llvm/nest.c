/* The loops of a nest: over its axes, its stages, whole vectors and what is left of them. */
#include "codegen/llvm/nest.h"

#include <string.h>

typedef void (*Body)(Nest *nest, Lanes lanes);

static void emit_span(Nest *nest, Value start, Value end, int lanes, bool is_masked, Body body) {
    Emitter *e = nest->e;
    Loop loop = emit_loop_begin(e, start, end, lanes);
    Value mask = is_masked ? lower_first_lanes(e, emit_sub(e, end, loop.index), lanes) : NULL;
    nest->position[nest->axis] = loop.index;
    body(nest, (Lanes){lanes, mask});
    emit_loop_end(e, &loop);
}

static bool can_mask(const Nest *nest) {
    for (int i = 0; i < nest->ref_count; i++)
        if (!lower_can_mask(nest->e, &nest->refs[i], nest->refs[i].strides[nest->axis]))
            return false;
    return true;
}

/* The `count` positions from `start`. LLVM takes a vector apart at the edges of a loop unless its
 * length is a power of two, so a body with sweeps gets spare lanes. */
static void emit_known_tail(Nest *nest, Value start, int count, Body body) {
    int lanes = count;
    if (!nest_lanes_are_inner(nest) && nest->plan->inner > 0)
        while (lanes & (lanes - 1))
            lanes++;
    nest->spare_lanes = lanes - count;
    nest->position[nest->axis] = start;
    body(nest, (Lanes){.count = lanes});
    nest->spare_lanes = 0;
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
        emit_known_tail(nest, done, (int)(factor % width), body);
    } else if (factor % narrow == 0 || can_mask(nest)) {
        emit_span(nest, done, extent, narrow, factor % narrow != 0, body);
    } else {
        Value whole = emit_round_down(e, extent, narrow);
        if (narrow < width)
            emit_span(nest, done, whole, narrow, false, body);
        emit_span(nest, whole, extent, 1, false, body);
    }
}

/* Opens loops over axes [first, end), but for those that are taken in blocks. */
static Loops begin_scalar_loops(Nest *nest, int first, int end) {
    Value shape[MAX_RANK];
    for (int axis = first; axis < end; axis++)
        shape[axis] =
            axis == nest->axis || axis == nest->across ? emit_int(nest->e, 1) : nest->shape[axis];
    return emit_loops_begin(nest->e, end - first, shape + first, nest->position + first);
}

static void emit_sweep_body(Nest *nest, Lanes lanes) {
    nest_emit_steps(nest, nest->sweep, lanes);
    nest_count_term(nest);
}

static void emit_sweep(Nest *nest, const PlanStage *stage, Lanes outer_lanes) {
    int width = nest_lanes_are_inner(nest) ? nest_choose_width(nest, stage->first, stage->end)
                                           : outer_lanes.count;
    nest->sweep = stage;
    nest_begin_reductions(nest, width);
    Loops loops = begin_scalar_loops(nest, nest->outer, nest->plan->rank);
    if (nest_lanes_are_inner(nest))
        emit_vector_loop(nest, width, emit_sweep_body);
    else
        emit_sweep_body(nest, outer_lanes);
    emit_loops_end(nest->e, &loops);
    for (int axis = nest->outer; axis < nest->plan->rank; axis++)
        nest->position[axis] = emit_int(nest->e, 0);
    nest_end_reductions(nest);
}

static void emit_stage(Nest *nest, const PlanStage *stage, Lanes lanes) {
    if (stage->is_sweep)
        emit_sweep(nest, stage, lanes);
    else
        nest_emit_steps(nest, stage, lanes);
}

static void emit_stages(Nest *nest, Lanes lanes) {
    for (int i = 0; i < nest->plan->stages.count; i++)
        emit_stage(nest, &nest->plan->stages.items[i], lanes);
}

/* Blocks of rows. Each stage runs for a whole block before the next, and what it hands on lies on
 * the stack, in `kept`: for each step that has one, an element for each row. */

static void emit_stage_in_block(Nest *nest, const PlanStage *stage, Strided *kept, Value row,
                                Lanes rows) {
    Emitter *e = nest->e;
    Value one = emit_int(e, 1);
    for (int index = 0; index < stage->first; index++)
        if (kept[index].first)
            nest->values[index] = lower_load(e, &kept[index], &row, one, rows);
    emit_stage(nest, stage, rows);
    for (int index = stage->first; index < stage->end; index++) {
        const PlanStep *step = nest_step_at(nest, index);
        if (stage->is_sweep ? !op_is_reduction(step->op)
                            : step->op == OP_STORE || step->op == OP_FULL)
            continue;
        /* Zeros stand for the rows that a last block lacks. */
        Value array = emit_zeroed_array(e, lower_stored_type(e, step->dtype), nest->register_lanes);
        kept[index] = (Strided){.dtype = step->dtype, .rank = 1, .first = array, .strides = {one}};
        lower_store(e, &kept[index], &row, one, rows, nest->values[index]);
    }
}

static bool only_computes(const Nest *nest, const PlanStage *stage) {
    for (int index = stage->first; index < stage->end; index++)
        if (nest_step_at(nest, index)->op == OP_LOAD || nest_step_at(nest, index)->op == OP_STORE)
            return false;
    return !stage->is_sweep;
}

static void emit_row_blocks(Nest *nest) {
    Emitter *e = nest->e;
    Value zero = emit_int(e, 0);
    Value extent = nest->shape[nest->across];
    Strided *kept = ARENA_ARRAY(e->arena, Strided, nest->plan->steps.count);
    Loop block = emit_loop_begin(e, zero, extent, nest->register_lanes);
    Value rows = emit_min(e, emit_sub(e, extent, block.index), emit_int(e, nest->register_lanes));
    for (int i = 0; i < nest->plan->stages.count; i++) {
        const PlanStage *stage = &nest->plan->stages.items[i];
        if (only_computes(nest, stage)) {
            emit_stage_in_block(nest, stage, kept, zero, (Lanes){.count = nest->register_lanes});
            continue;
        }
        Loop row = emit_loop_begin(e, zero, rows, 1);
        nest->position[nest->across] = emit_add(e, block.index, row.index);
        emit_stage_in_block(nest, stage, kept, row.index, (Lanes){.count = 1});
        emit_loop_end(e, &row);
    }
    emit_loop_end(e, &block);
}

/* Lanes along an outer axis. */

/* The references, with transposed copies in place of the loads that cross the lanes. Copies are
 * whole registers wide, so that of a known tail starts early. Any other tail is gathered. */
static Strided *with_transposed_copies(const Nest *nest, int lanes, Value rows) {
    Emitter *e = nest->e;
    int unit = e->options->target.vector_bytes / (int)sizeof(float);
    Crossing crossing = {nest->axis, nest->across, (lanes + unit - 1) / unit * unit, rows};
    int64_t extent = 0;
    emit_is_constant(nest->shape[nest->axis], &extent);
    if (crossing.lanes != lanes && (lanes == 1 || extent < crossing.lanes))
        return nest->refs;

    Value corner[MAX_RANK];
    memcpy(corner, nest->position, sizeof(corner));
    corner[nest->axis] = emit_plus(e, corner[nest->axis], lanes - crossing.lanes);
    Strided *refs = arena_copy(e->arena, nest->refs, nest->ref_count * sizeof(Strided));
    for (int index = 0; index < nest->plan->steps.count; index++) {
        const PlanStep *step = nest_step_at(nest, index);
        if (nest_is_transposed(nest, step))
            refs[step->ref] = lower_transposed_copy(e, &nest->refs[step->ref], corner, crossing);
    }
    return refs;
}

/* Up to CROSSING_ROWS rows of the vector's width. */
static void emit_crossing_block(Nest *nest, Lanes lanes) {
    Emitter *e = nest->e;
    Value first = nest->position[nest->across];
    Value rows = emit_int(e, CROSSING_ROWS);
    if (lower_known_factor(nest->plan->shape[nest->across]) % CROSSING_ROWS != 0)
        rows = emit_min(e, emit_sub(e, nest->shape[nest->across], first), rows);
    Nest block = *nest;
    block.sources = with_transposed_copies(nest, lanes.count, rows);
    Loop row = emit_loop_begin(e, first, emit_add(e, first, rows), 1);
    block.position[nest->across] = row.index;
    emit_stages(&block, lanes);
    emit_loop_end(e, &row);
}

static void emit_outer_vectors(Nest *nest) {
    Emitter *e = nest->e;
    int width = nest_choose_width(nest, 0, nest->plan->steps.count);
    if (nest->across < 0) {
        emit_vector_loop(nest, width, emit_stages);
        return;
    }
    Loop rows = emit_loop_begin(e, emit_int(e, 0), nest->shape[nest->across], CROSSING_ROWS);
    nest->position[nest->across] = rows.index;
    emit_vector_loop(nest, width, emit_crossing_block);
    emit_loop_end(e, &rows);
}

static void emit_nest(Nest *nest) {
    nest_choose_axes(nest);
    Loops loops = begin_scalar_loops(nest, 0, nest->outer);
    if (nest_lanes_are_inner(nest) && nest->across >= 0)
        emit_row_blocks(nest);
    else if (nest->axis < 0 || nest_lanes_are_inner(nest))
        emit_stages(nest, (Lanes){.count = 1});
    else
        emit_outer_vectors(nest);
    emit_loops_end(nest->e, &loops);
}

void lower_nest(Emitter *e, const PlanStatement *statement, Strided *refs, bool in_step) {
    const PlanNest *plan = statement->nest;
    Nest nest = {
        .e = e,
        .plan = plan,
        .refs = refs,
        .sources = refs,
        .in_step = in_step,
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
