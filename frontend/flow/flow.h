/* Control flow that only the run time can decide.
 *
 * Evaluation goes on inside regions: a call, an `if`, a step of a loop. Code that needs the answer
 * to a run-time condition simply asks flow_decide. The innermost region is then run again under an
 * IR `if`, once for each answer, and the two heaps are joined. Where they cannot be, the region
 * steps aside and the next one out forks instead, so that what follows is evaluated once per type.
 *
 * A guess that proves wrong later is handled the same way: a trap records a lesson for the place
 * that guessed, and a region around that place is replayed. */
#ifndef RNNC_FRONTEND_FLOW_FLOW_H
#define RNNC_FRONTEND_FLOW_FLOW_H

#include "frontend/eval/interpreter.h"

typedef struct Trap {
    uint64_t place;
    int level;           /* the lesson; 0 if nothing can help */
    int64_t epoch;       /* a region at least this old is replayed */
    const char *problem; /* the error, if the lesson was learnt already */
} Trap;

typedef struct Maybe {
    Size is_bound;
    Value value;
    Value otherwise; /* None or a known number; VALUE_UNSET if it is then unbound */
} Maybe;

/* Whether an item stands for a key that some paths lack. */
static inline bool flow_may_be_absent(Value item) {
    return !value_is_set(item) ||
           (item.kind == VALUE_MAYBE && !value_is_set(item.maybe->otherwise));
}

/* The payload of a dict whose keys have another order on some paths. */
static inline Value flow_unknown_order(void) {
    return value_none();
}

typedef struct Choice {
    Size position;
    Values options;
} Choice;

/* Forks once for each option. */
Value flow_choose(Eval *eval, const Choice *choice);

/* A condition that holds here, since a branch was taken or a check has passed. */
typedef struct Fact {
    Size condition;
    const struct Fact *older;
} Fact;

/* facts.c */

void flow_assume(Eval *eval, Size condition);
Size flow_simplify(const Fact *facts, Size size);
bool flow_proves(Eval *eval, Size condition);
bool flow_holds_unless_empty(Eval *eval, Size condition); /* given that no input has a size of 0 */

/* Raises `class` if the condition is known to fail, and else makes sure of it at run time. Each
 * "%z" in the message stands for the next Size. */
void flow_check(Eval *eval, Size condition, const char *class, const char *message, ...);

/* The same, for a message that is complete. */
void flow_ensure(Eval *eval, Size condition, const char *class, const char *message);

/* lesson.c */

int flow_lesson(Eval *eval, uint64_t place);
void flow_learn(Eval *eval, uint64_t place, int level);
const Trap *flow_trap(Eval *eval, Trap trap);
_Noreturn void flow_spring(Eval *eval, const Trap *trap);
void flow_try_spring(Eval *eval, const Trap *trap); /* returns if it has nothing to teach */

/* Records that springing `trap` would make `size` known. */
void flow_note_origin(Eval *eval, Size size, const Trap *trap);

/* Springs such a trap for some part of `size`, and returns only if there is none. */
void flow_prefer_known(Eval *eval, Size size);
int64_t flow_known(Eval *eval, Size size);

/* An axis that is 1 on one side of a fork is joined like any other. But only a known 1 broadcasts
 * or is squeezed, so the sides are split after all if `condition` tells such a 1 from other sizes.
 */
void flow_hide_one(Eval *eval, Size axis);
bool flow_hides_one(Eval *eval, Size size);
void flow_uncover_ones(Eval *eval, Size condition);

/* An attribute or a key that is None or missing on some paths has those paths compiled apart, which
 * gives the best code. But such paths multiply where they are independent. Then a flag beside each
 * such item takes their place, in the whole model: starting that replays the method, once. If
 * the model is then refused, `entry/compile.c` tries again without. */
void flow_start_flagging_none(Eval *eval);
bool flow_flags_none(Eval *eval);

/* region.c */

typedef Value (*RegionBody)(Eval *eval, void *data);

typedef struct Region {
    uint64_t place;
    int64_t epoch;
    const Trap *failure; /* sprung if a join fails; NULL if the region can step aside */
    RegionBody body;
    void *data;
    const IrNode *last;          /* what was emitted last before it */
    int first_size;              /* the sizes before it are older than the region */
    const Statement *statements; /* those around it */
    const struct Region *outer;
} Region;

bool flow_decide(Eval *eval, Size condition);

/* Runs `body` as a region that is named by eval->trace. It may run many times. */
Value flow_region(Eval *eval, RegionBody body, void *data);

/* The same, but false if the region has stepped aside, and then nothing has happened. */
bool flow_try_region(Eval *eval, RegionBody body, void *data, Value *result);

/* A region that no fork may leave. */
Value flow_closed_region(Eval *eval, const Trap *failure, RegionBody body, void *data);

/* A point that both the heap and the IR can go back to. */
typedef struct {
    Checkpoint heap;
    IrNode *last;
    const Fact *facts;
} Attempt;

Attempt flow_begin(Eval *eval);
void flow_undo(Eval *eval, const Attempt *attempt);

static inline Value flow_value(Flow flow) {
    return (Value){.kind = VALUE_FLOW, .integer = flow};
}

/* numbered.c */

/* What a dict display gives, from the plain dict that it has filled. */
Value flow_new_dict(Eval *eval, Value dict);

/* Returns only if no replay can make the key known, or the dict take it as it is. */
void flow_meet_key(Eval *eval, const Object *dict, Size key);

/* optional.c */

/* As flow_decide, but always false once such forks have proved more than can be compiled. After
 * false, the caller must check that the condition does not hold. */
bool flow_try_decide(Eval *eval, Size condition, OptionalKind kind);

/* The closed region of a whole method, which starts again without those forks if it has to. */
Value flow_entry_region(Eval *eval, const Trap *failure, RegionBody body, void *data);

/* loop.c */

/* How a loop ended. Both are conditions. */
typedef struct {
    Size stopped; /* by `break` or `return` */
    Size returned;
} LoopExit;

LoopExit flow_for(Eval *eval, Value iterable, const Consumer *body);
LoopExit flow_while(Eval *eval, const Ast *test, const Consumer *body);

/* Notes how a step of the innermost loop has ended, so that all steps end alike and can be joined.
 */
Flow flow_end_step(Eval *eval, Flow flow);

/* Whether that loop has stopped, on one side of a fork. */
bool flow_has_stopped(Eval *eval, const Changes *heap, const Fact *facts);

/* The type that a variable has when a loop stops should not burden the steps that go on. This gives
 * up its value after the loop, or is false if that has turned out to be needed. */
bool flow_lose_variable(Eval *eval, const Frame *frame, int slot);

/* Appends all the items of an iterable to a new list. */
Value flow_collect(Eval *eval, Value iterable);

#endif
