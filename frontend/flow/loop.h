/* What the two halves of running a loop share: loop.c steps through it, and trace.c makes it one
 * loop of the IR. */
#ifndef RNNC_FRONTEND_FLOW_LOOP_H
#define RNNC_FRONTEND_FLOW_LOOP_H

#include "frontend/flow/flow.h"

/* The conditions that a loop keeps in the heap, so that they are joined like anything else. */
typedef enum { LOOP_STOPPED, LOOP_RETURNED, LOOP_TEST_HELD, LOOP_FLAG_COUNT } LoopFlag;

typedef struct {
    const Frame *frame;
    int slot;
} Variable;

typedef struct Loop {
    Value iterable, iterator; /* of a `for` */
    const Ast *test;          /* of a `while` */
    const Consumer *body;
    Object *flags;
    uint64_t place;
    int64_t epoch;
    bool can_unroll;
    VEC(Variable) lost; /* see flow_lose_variable */
} Loop;

Size loop_flag(Eval *eval, const Loop *loop, LoopFlag flag);
void loop_set_flag(Eval *eval, const Loop *loop, LoopFlag flag, Size condition);

/* Whether another step follows. */
Size loop_goes_on(Eval *eval, const Loop *loop);

/* Runs the body once, and then the test of a `while`. */
void loop_step(Eval *eval, const Loop *loop, Value item);

/* The trap that peels one more step, or failing that unrolls; and the one that unrolls. */
Trap loop_peeling_trap(Eval *eval, const Loop *loop);
Trap loop_unrolling_trap(const Loop *loop);

/* The lengths of the stretches of a loop that each end in a gradient; 0 if there is none. */
typedef struct {
    int first, later;
} Period;

Period loop_find_period(Eval *eval, const IrNode *loop); /* of an OP_LOOP */

/* Replays the loop as one over such stretches, if `node`, which it has become, has any. */
void loop_try_nesting(Eval *eval, const Loop *loop, const IrNode *node);

/* Makes the steps that are left into one loop of the IR. */
void loop_trace(Eval *eval, const Loop *loop);

#endif
