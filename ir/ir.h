/* The IR: typed SSA with nested blocks, and no mutation. docs/ir.md shows the text form.
 *
 * A value is a tensor or a size. A size value defines a symbol, which the types and expressions
 * of later nodes may mention; a mention is a dependence, just as an operand is. */
#ifndef RNNC_IR_IR_H
#define RNNC_IR_IR_H

#include "ir/size.h"
#include "runtime/op.h"
#include "support/diag.h"
#include "support/vec.h"

typedef struct IrValue IrValue;
typedef struct IrNode IrNode;
typedef struct IrBlock IrBlock;
typedef struct IrFunction IrFunction;
typedef struct IrModule IrModule;

typedef VEC(IrValue *) IrValues;
typedef VEC(IrNode *) IrNodes;
typedef VEC(Size) Sizes;

typedef struct {
    DType dtype;
    int rank;
    Size shape[MAX_RANK]; /* never negative */
} IrType;

struct IrValue {
    int id;         /* dense within the module */
    Size symbol;    /* of a size value; NULL for a tensor */
    IrType type;    /* of a tensor */
    IrNode *node;   /* the node whose result this is, or NULL */
    IrBlock *block; /* the block whose argument this is, or NULL */
    IrNodes users;  /* one entry per operand; mentions of a symbol are not listed */
};

/* A parameter, a buffer or a piece of state. It is a constant unless some function stores it. */
typedef struct {
    const char *name;
    DType dtype;
    int rank;
    int64_t shape[MAX_RANK]; /* of `data` */
    unsigned varying;        /* bit k: a store may change the size of axis k */
    const void *data;        /* the first value; dense, aligned to its elements; NULL if unfilled */
    bool is_weight;          /* `name` is a key of the state_dict */
} IrGlobal;

/* A row of runtime/kernels.def. */
typedef struct {
    const char *name;
    int id, operands, results, sizes;
    bool in_place;
} IrKernel;

/* What each op keeps beside its operands:
 *
 *   constant            data, and in `text` the name of the weight that it came from, or NULL
 *   full                number
 *   iota, size          sizes = {expression}
 *   view                sizes = the index, one expression per axis of the operand
 *   update, accumulate  sizes = the index, in the axes of operand 1
 *   concat              axis
 *   reductions          axes
 *   products            batch, depth
 *   call                kernel, sizes, and in `text` the op's name for errors, or NULL
 *   load, store         global
 *   check               sizes = {condition, values...}; `text` has a "{}" for each value
 *   if                  sizes = {condition}; two blocks without arguments, which yield the results
 *   loop                sizes = {count}, which is not negative; operands are the first carried
 *                       values; the block takes the index and the carried values, and yields the
 *                       next ones; the results are the last
 *   while               as loop, without count or index; it runs while carried value 0, a size, is
 *                       not 0
 *   fused               axes = those reduced; the block takes the operands and yields the results
 *   custom              operands are n values, then the inputs that they depend on; the results
 *                       are the n values; the block takes their gradients and yields the inputs'
 *
 * The type of a carried tensor may mention the index and the carried sizes before it, as in
 * f32[t, B] for a list that grows. Likewise a result's type may mention the results before it. */
struct IrNode {
    Op op;
    IrValues operands; /* change these through the functions below, which keep `users` right */
    IrValues results;
    Sizes sizes;
    IrBlock *blocks[2];
    int axis;
    unsigned axes;
    int batch, depth; /* how many axes of each kind */
    Scalar number;
    const void *data; /* dense; NULL only in IR that was parsed from text without it */
    const char *text;
    const IrKernel *kernel;
    IrGlobal *global;
    const Location *location;
    IrBlock *parent; /* NULL while the node is in no block */
    IrNode *previous, *next;
};

struct IrBlock {
    IrValues arguments;
    IrNode *first, *last; /* a finished block ends in a yield */
    IrNode *owner;        /* NULL for the body of a function */
    IrFunction *function;
};

typedef enum {
    IR_PORT_TENSOR,
    IR_PORT_SCALAR,   /* a Python int, float or bool, as a tensor of rank 0 */
    IR_PORT_SEQUENCE, /* a list whose length is known only at run time, stacked along axis 0 */
} IrPortKind;

typedef struct {
    const char *name; /* "states.1.0" */
    IrPortKind kind;
    IrValue *value; /* of an input: an argument of the body */
    Size symbol;    /* of an int or bool input: the symbol that takes its value; else NULL */
} IrPort;

/* An entry point. Its body's arguments are its symbols and its input tensors; each symbol is an
 * axis of some input, or the value of a scalar one. The body yields one tensor per output. */
struct IrFunction {
    IrModule *module;
    const char *name;
    IrBlock *body;
    VEC(IrPort) inputs, outputs;
    IrNodes requirements; /* checks on the symbols, made before the body runs; never rewritten */
    const char *nesting;  /* how ports nest in Python's arguments and result, as JSON; or NULL */
    const char *flops;    /* the operations in a call, as a formula for people; or NULL */
};

struct IrModule {
    Arena *arena;
    SizePool sizes;
    VEC(IrFunction *) functions;
    VEC(IrGlobal *) globals;
    const char *outline; /* the tree of modules, as text for people; or NULL */
    int value_count;
};

/* Structure. ir/builder.h is the usual way to make nodes. */

IrModule *ir_new_module(Arena *arena);
IrFunction *ir_new_function(IrModule *module, const char *name);
IrGlobal *ir_new_global(IrModule *module, IrGlobal global);
IrNode *ir_new_node(IrModule *module, Op op, const Location *location);
IrBlock *ir_new_block(IrFunction *function, IrNode *owner); /* becomes the owner's next block */

IrValue *ir_new_tensor(IrModule *module, IrType type);
IrValue *ir_new_size(IrModule *module, const char *name, Size lower, Size upper);
IrValue *ir_add_result(IrModule *module, IrNode *node, IrValue *fresh);
IrValue *ir_add_argument(IrBlock *block, IrValue *fresh);

void ir_add_operand(IrModule *module, IrNode *node, IrValue *value);
void ir_set_operand(IrModule *module, IrNode *node, int index, IrValue *value);
void ir_remove_operand(IrNode *node, int index);
void ir_replace_uses(IrModule *module, IrValue *old, IrValue *replacement);

/* Puts `node` ahead of `before`, or last if that is NULL. A node that is in a block moves. */
void ir_insert(IrBlock *block, IrNode *before, IrNode *node);

/* Takes the node out of its block, and it and the nodes inside it off their operands' users. */
void ir_erase(IrNode *node);

/* Queries. */

const IrKernel *ir_find_kernel(const char *name); /* or NULL */

bool ir_same_shape(const IrType *a, const IrType *b);
bool ir_same_type(const IrType *a, const IrType *b);
Size ir_element_count(SizePool *pool, const IrType *type);
int64_t ir_static_count(const IrType *type); /* -1 unless every axis is a constant */

static inline IrValue *ir_result(const IrNode *node) {
    return node->results.items[0];
}

static inline IrValue *ir_operand(const IrNode *node, int index) {
    return node->operands.items[index];
}

/* The node that defines `value`, if its op is `op`; else NULL. */
static inline IrNode *ir_defined_by(const IrValue *value, Op op) {
    return value->node && value->node->op == op ? value->node : NULL;
}

/* The block argument for carried value `index` of a loop or a while. */
static inline IrValue *ir_carried(const IrNode *loop, int index) {
    return loop->blocks[0]->arguments.items[index + (loop->op == OP_LOOP)];
}

/* What a size value stands for: the expression of a `size` node, else its own symbol. */
Size ir_size_of(const IrValue *value);

IrBlock *ir_defining_block(const IrValue *value);
bool ir_block_encloses(const IrBlock *outer, const IrBlock *inner); /* true if they are the same */

/* The node of `block` that is or holds `node`; NULL if there is none. */
IrNode *ir_ancestor_in(const IrBlock *block, const IrNode *node);

/* Whether the node, or one inside it, is a check or a store. */
bool ir_has_effect(const IrNode *node);

/* Calls `visit` on each value from outside `node` that it or a node inside it depends on, as an
 * operand or through a symbol, perhaps repeatedly. Stops with false when `visit` returns false. */
bool ir_each_input(const IrNode *node, bool (*visit)(IrValue *input, void *data), void *data);

/* Calls `visit` on each node, inner ones first. It may erase its node or insert ahead of it. */
void ir_walk(IrBlock *block, void (*visit)(IrNode *node, void *data), void *data);

/* Checks every rule in this file and in runtime/ops.def. */
bool ir_verify(const IrModule *module, Diag *diag);

/* The text form. Constants of more than a few elements print without their data. */
void ir_print(Text *out, const IrModule *module);
void ir_print_type(Text *out, const IrType *type, const Map *names);
IrModule *ir_parse(Arena *arena, const Source *source, Diag *diag); /* verified, or NULL */

#endif
