/* The plan: a program over memory, which the LLVM lowering and the bytecode emitter both read.
 *
 * Views are gone. Every operand is a strided reference into a buffer, and every buffer has its
 * place. Symbols are i64 variables; one that a loop carries is assigned more than once. */
#ifndef RNNC_PASSES_PLAN_H
#define RNNC_PASSES_PLAN_H

#include "ir/ir.h"

typedef enum {
    PLAN_INPUT,     /* call->inputs[index] */
    PLAN_OUTPUT,    /* call->outputs[index] */
    PLAN_WEIGHTS,   /* call->weights + offset */
    PLAN_WORKSPACE, /* call->workspace + offset */
    PLAN_HEAP,      /* call->heap[index].data, which a reserve may move */
} PlanSpace;

typedef struct {
    int id;
    PlanSpace space;
    int index;
    Size offset; /* in bytes, a multiple of RT_ALIGNMENT, in the function's own symbols */
    Size bytes;  /* in the workspace; likewise */
    int depth;   /* how many loops were open when it was made; it outlives the deeper ones */
} PlanBuffer;

/* Element [i, j, ...] lies offset + i * strides[0] + j * strides[1] + ... elements into the
 * buffer. Strides may be 0 or negative. Without a buffer, that sum is itself the i64 element. */
typedef struct {
    PlanBuffer *buffer;
    IrType type;
    Size offset;
    Size strides[MAX_RANK];
    struct PlanRegion *region; /* the planner's own */
} PlanRef;

/* One operation on single elements. Beside the pointwise ops and the reductions, `op` may be
 * OP_FULL, OP_LOAD of refs[ref], or OP_STORE of operand 0 to refs[ref]. */
typedef struct {
    Op op;
    DType dtype;     /* of the result */
    int operands[3]; /* earlier steps */
    int ref;
    Scalar number;
} PlanStep;

/* Steps [first, end). A sweep runs them at each position of the inner axes; any other stage runs
 * them once, and its references do not move along those axes. A step reads steps of its own stage,
 * steps of earlier stages that are not sweeps, and the totals of earlier sweeps' reductions. */
typedef struct {
    bool is_sweep;
    int first, end;
} PlanStage;

/* A loop nest: at each position of the outer axes, the stages run in order. Every reference has
 * the nest's shape, whose last `inner` axes are the inner ones, and the axes of each group are
 * sorted so that the last has the smallest strides. Positions are independent: a store may overlap
 * a load only element for element, and then the load is an earlier step, or a reload in a later
 * stage. So an engine may run each step of a stage for many positions before the next step. */
typedef struct {
    int rank, inner;
    Size shape[MAX_RANK];
    VEC(PlanStep) steps;
    VEC(PlanStage) stages;
} PlanNest;

typedef struct PlanStatement PlanStatement;
typedef VEC(PlanStatement *) PlanBlock;

typedef enum {
    PLAN_NEST,     /* nest, over refs */
    PLAN_MATMUL,   /* refs = {a [G, M, K], packed [G, panels, K, w], result [G, M, n]}, with batch
                    * and depth as in the IR. The last two have stride 1 along their last axis, and
                    * `packed` is dense from its panels on. sizes = {backwards}: a hint to take the
                    * panels last to first, when it is not 0 */
    PLAN_CALL,     /* kernel(refs, sizes) at `site`; the refs are dense */
    PLAN_LOOP,     /* blocks[0] for symbols[0] in [0, sizes[0]) */
    PLAN_PARALLEL, /* as a loop whose iterations may run at once, and cannot fail or reserve */
    PLAN_WHILE,    /* blocks[0] while sizes[0] is not 0 */
    PLAN_IF,       /* blocks[0] if sizes[0] is not 0, else blocks[1] */
    PLAN_ASSIGN,   /* symbols = sizes, all at once */
    PLAN_ITEM,     /* symbols[0] = the i64 at refs[0] */
    PLAN_SHAPE,    /* symbols[k] = axis sizes[k], a constant, of the heap buffer of refs[0] */
    PLAN_RESERVE,  /* rt_reserve the heap buffer of refs[0] for that reference's type */
    PLAN_CHECK,    /* unless sizes[0], rt_fail at `site` with the other sizes */
} PlanKind;

struct PlanStatement {
    PlanKind kind;
    int site; /* every statement has one */
    VEC(PlanRef) refs;
    Sizes sizes;
    Sizes symbols;
    PlanBlock blocks[2];
    PlanNest *nest;
    int batch, depth;
    const IrKernel *kernel;
};

typedef struct {
    const Location *location; /* or NULL */
    const char *message;      /* of a check; the op's name for a call; else NULL */
} PlanSite;

/* The caller's buffer receives an output whose shape follows from the function's symbols. Any
 * other is left in a heap buffer, with the shape of its last reserve. */
typedef struct {
    IrType type;
    int heap; /* or -1 */
} PlanOutput;

typedef struct {
    const IrFunction *source; /* for the name, the ports and the nesting */
    Sizes symbols;            /* symbols[k] = call->sizes[k] */
    Size threads;             /* a symbol for call->threads, which counts as the function's own */
    PlanBlock requirements;   /* checks that the runtime makes before it evaluates any size */
    VEC(PlanOutput) outputs;
    Size workspace; /* bytes */
    VEC(PlanBuffer *) buffers;
    PlanBlock body;
} PlanFunction;

/* State k is read from heap[2k] and written to heap[2k + 1]. When a call succeeds, the runtime
 * swaps each pair whose second buffer was reserved. */
typedef struct {
    const IrGlobal *global;
    int64_t initial; /* where its first value lies in the weights */
} PlanState;

/* The weights are these pieces, in order, with zeros between them. */
typedef struct {
    const void *data;
    int64_t offset, bytes;
} PlanWeight;

typedef struct {
    IrModule *module;
    VEC(PlanFunction *) functions;
    VEC(PlanState) states;
    VEC(PlanWeight) weights;
    VEC(PlanSite) sites;
    int64_t weight_bytes;
    int heap_count;
} Plan;

void plan_print(Text *out, const Plan *plan);

#endif
