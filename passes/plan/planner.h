/* The planner's state, shared by the files of this folder.
 *
 * The planner walks each function once, in order, and gives every tensor a reference. Before a
 * node writes, it asks where its result is headed (an output, a part of a concat, a carried
 * buffer) and writes straight there if nothing live is in the way. The consumer copies whatever
 * did not arrive, so a missed hint costs time and never a wrong result. */
#ifndef RNNC_PASSES_PLAN_PLANNER_H
#define RNNC_PASSES_PLAN_PLANNER_H

#include "ir/builder.h"
#include "passes/lowering.h"
#include "passes/plan/ref.h"
#include "runtime/call.h"

/* Memory that is free or taken as a whole: a buffer, or a part of one that a concat or an update
 * has set aside. Parts with the same `split` are disjoint. */
typedef struct PlanRegion {
    struct PlanRegion *parent;
    const IrNode *split;
    bool joined; /* its split has run, so it is one with its parent again */
    bool writable;
    IrValues tenants; /* the values that lie here; dead ones are dropped in time */
} PlanRegion;

typedef enum {
    HOME_NONE,      /* not reached yet */
    HOME_MEMORY,    /* at `ref`, which for an iota has no buffer */
    HOME_UNIFORM,   /* nowhere: `number` everywhere */
    HOME_UNDEFINED, /* nowhere: any contents will do */
} HomeKind;

typedef struct {
    HomeKind kind;
    PlanRef ref;
    Scalar number;
    bool repeats; /* `ref` may reach an element twice */
    int last_use;
} Home;

/* Where a yield delivers one value. One that `varies` is a whole heap buffer, dense in the shape
 * of whatever it holds. */
typedef struct {
    PlanRef ref;
    bool varies;
} Slot;

typedef struct {
    int start, end; /* positions in the walk; the nodes inside lie between */
    Slot *slots;    /* of a yield */
    PlanRef *whole; /* of a concat or an update whose memory was chosen ahead of it */
    PlanRef *parts; /* and by operand, the regions that it set aside there */
} NodeFacts;

/* A nest as it was assembled, before its axes were ordered and merged. */
typedef struct {
    PlanStatement *draft, *emitted;
    IrType domain;
    unsigned inner;
} Draft;

typedef struct {
    Arena *arena;
    SizePool *pool;
    const PassOptions *options;
    Plan *plan;
    Home **homes; /* by value id */
    Map facts;    /* by node */
    Map sites;    /* by location and message */
    Map weights;  /* by a digest of their contents */

    PlanFunction *function;
    PlanBlock *block;   /* which receives statements */
    const IrNode *node; /* which is being planned */
    int depth;          /* of loops */
    Draft latest_nest;
} Planner;

/* statements.c */
PlanStatement *plan_emit(Planner *planner, PlanKind kind, const char *message);
void plan_add_ref(Planner *planner, PlanStatement *statement, const PlanRef *ref);
void plan_assign(Planner *planner, const Size *symbols, const Size *sizes, int count);
void plan_block(Planner *planner, const IrBlock *block, PlanBlock *into);
void plan_node(Planner *planner, const IrNode *node);

/* liveness.c */
void plan_number_nodes(Planner *planner, const IrBlock *body);
NodeFacts *plan_facts(const Planner *planner, const IrNode *node);
Home *plan_home(Planner *planner, const IrValue *value);
int plan_now(const Planner *planner);

/* Whether a node other than `except` uses the value at `position` or may use it later. */
bool plan_is_live(Planner *planner, const IrValue *value, int position, const IrNode *except);

/* Whether each symbol of `size` has its value by now. */
bool plan_is_known(Planner *planner, Size size);
bool plan_type_is_known(Planner *planner, const IrType *type);

/* memory.c */
PlanRef plan_in_buffer(Planner *planner, PlanSpace space, int index, const IrType *type);
PlanRef plan_weights(Planner *planner, const IrType *type, const void *data);
PlanRef plan_allocate(Planner *planner, const IrType *type, const PlanRef *like);
PlanRef plan_new_heap(Planner *planner, const IrType *type); /* not yet reserved */
PlanRef plan_resized(Planner *planner, const PlanRef *heap, const IrType *type);
bool plan_is_whole_heap(const PlanRef *ref);
void plan_reserve(Planner *planner, const PlanRef *ref);
bool plan_is_own_symbol(Size symbol, void *function);

void plan_settle(Planner *planner, const IrValue *value, const PlanRef *ref);
void plan_hold(Planner *planner, const PlanRef *ref, const IrValue *until);
PlanRef plan_set_aside(Planner *planner, const PlanRef *part, const IrNode *split);
void plan_rejoin(Planner *planner, const PlanRef *part);
bool plan_share_region(const PlanRef *a, const PlanRef *b);

/* Whether `ref` may be written without harm to any value but `except` that is live at `position`.
 */
bool plan_is_free(Planner *planner, const PlanRef *ref, int position, const IrValue *except);

/* Whether the current node may write `ref` element by element while it reads it just so. */
bool plan_is_free_in_step(Planner *planner, const PlanRef *ref);

/* The value's memory, if that may be overwritten from `position` on; else NULL. */
const PlanRef *plan_reusable(Planner *planner, const IrValue *value, int position);

/* Likewise, for a change to a part of it: small views that are still needed are copied out, as
 * in `old = buffer[i].clone(); buffer[i] = new`, so that the whole need not be. */
const PlanRef *plan_vacate(Planner *planner, const IrValue *value, int position);

/* destination.c */
typedef enum { NEED_ANY, NEED_ELEMENTWISE, NEED_UNIT_ROWS, NEED_DENSE } Need;

/* Finds free memory where a consumer wants `value`, which is about to be written. */
bool plan_find_destination(Planner *planner, const IrValue *value, Need need, const PlanRef *like,
                           PlanRef *found);

/* That, or else fresh memory. */
PlanRef plan_destination(Planner *planner, const IrValue *value, Need need, const PlanRef *like);

/* order.c: each gives a reference to pass as `like`, or NULL. */
const PlanRef *plan_leading_layout(Planner *planner, const IrType *type); /* among the operands */
const PlanRef *plan_expected_layout(Planner *planner, const IrValue *value); /* not yet planned */

/* layout.c */
void plan_layout(Planner *planner, const IrNode *node);
bool plan_may_append(Planner *planner, const IrNode *concat); /* to its first part, in the heap */
void plan_write(Planner *planner, const IrValue *value, const PlanRef *to);
PlanRef plan_in_memory(Planner *planner, const IrValue *value);
PlanRef plan_in_dense_memory(Planner *planner, const IrValue *value);
const PlanRef *plan_layout_of(Planner *planner, const IrValue *value); /* or NULL */

/* control.c */
void plan_loop(Planner *planner, const IrNode *node);
void plan_if(Planner *planner, const IrNode *node);
void plan_deliver(Planner *planner, const IrNode *yield);

/* products.c */
void plan_pack(Planner *planner, const IrNode *node);
void plan_product(Planner *planner, const IrNode *node);
void plan_call(Planner *planner, const IrNode *node);

/* stages.c: a pointwise op, a reduction or a fused group. */
void plan_computation(Planner *planner, const IrNode *node);

/* nest.c */
PlanStatement *nest_begin(Planner *planner);
int nest_step(Planner *planner, PlanStatement *nest, PlanStep step);
int nest_load(Planner *planner, PlanStatement *nest, const PlanRef *ref);
void nest_store(Planner *planner, PlanStatement *nest, const PlanRef *ref, int step);
void nest_end_stage(Planner *planner, PlanStatement *nest, bool is_sweep);

/* Orders and merges the axes of `domain`, of which `inner` are swept, and emits the nest. */
void nest_finish(Planner *planner, PlanStatement *draft, const IrType *domain, unsigned inner);

void plan_copy(Planner *planner, const PlanRef *from, const PlanRef *to);
void plan_fill(Planner *planner, Scalar number, const PlanRef *to);

/* Passes over a function's finished statements. */
void plan_threads(Planner *planner);
void plan_workspace(Planner *planner);

#endif
