/* The state that the emitters of a loop nest share.
 *
 * The lanes of a vector lie along one axis. Along an inner axis, each sweep is a vector loop that
 * ends by reducing across lanes, and the other stages are scalar. Along an outer axis, every value
 * is a vector, and sweeps step through single positions: that suits column reductions and short
 * windows.
 *
 * Blocks along a second axis let the first kind overlap short rows, and the second transpose the
 * loads that cross its lanes. */
#ifndef RNNC_CODEGEN_LLVM_NEST_H
#define RNNC_CODEGEN_LLVM_NEST_H

#include "codegen/llvm/lower.h"

typedef struct {
    Value partial; /* a variable */
    Value total;   /* an f64 variable, for a sum in blocks; else NULL */
} Accumulator;

typedef struct {
    Emitter *e;
    const PlanNest *plan;
    Strided *refs;
    const Strided *sources; /* what loads read: `refs`, but for transposed copies */
    int ref_count;
    bool in_step; /* of a recurrence */
    int outer;    /* how many axes are outer ones */

    int axis;   /* that the lanes lie along; -1 if there is none */
    int across; /* an outer one that is taken in blocks, or -1 */
    int register_lanes;
    int spare_lanes; /* that end the current vectors, and are neither loaded nor stored */

    Value shape[MAX_RANK], position[MAX_RANK];
    Value *values;             /* by step */
    Accumulator *accumulators; /* by step */
    const PlanStage *sweep;    /* the one being emitted */
    Value terms;               /* a variable: how many the current block of a sum has; or NULL */
} Nest;

static inline const PlanStep *nest_step_at(const Nest *nest, int index) {
    return &nest->plan->steps.items[index];
}

static inline bool nest_lanes_are_inner(const Nest *nest) {
    return nest->axis >= nest->outer;
}

/* nest_schedule.c: the choices, from a rough count of instructions. */

void nest_choose_axes(Nest *nest); /* sets axis, across and register_lanes */
int nest_choose_width(const Nest *nest, int first_step, int end_step); /* a power of two */
bool nest_is_transposed(const Nest *nest, const PlanStep *step);

/* nest_steps.c: the work at the current position. */

void nest_emit_steps(Nest *nest, const PlanStage *stage, Lanes lanes);

/* Around the loops of nest->sweep, and in their body. */
void nest_begin_reductions(Nest *nest, int width);
void nest_count_term(Nest *nest);
void nest_end_reductions(Nest *nest);

#endif
