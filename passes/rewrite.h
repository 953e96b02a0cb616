/* What the passes share: ways to edit the IR, and questions about indices and loops. */
#ifndef RNNC_PASSES_REWRITE_H
#define RNNC_PASSES_REWRITE_H

#include "ir/builder.h"
#include "passes/passes.h"

/* Calls visit(node, context) on each node of the module, as ir_walk does. */
void rewrite_each_node(PassContext *context, void (*visit)(IrNode *node, void *context));

/* Redirects every use of `old`, and for a size every mention of its symbol. */
void rewrite_replace(IrModule *module, IrValue *old, IrValue *replacement);

/* Replaces all the node's results, then erases it. */
void rewrite_replace_node(IrModule *module, IrNode *node, IrValue *const *replacements);

/* Drops carried value `index` of a loop or a while, or that result of an if. It must be unused. */
void rewrite_remove_result(IrNode *node, int index);

/* `x` with a shape that is known to be equal to its own, though perhaps not provably. */
IrValue *rewrite_conform(IrBuilder *builder, IrValue *x, const IrType *type);

/* The pointwise op of `node` on other operands. */
IrValue *rewrite_pointwise(IrBuilder *builder, const IrNode *node, IrValue *const *operands);

/* A view of `x` at `index`, in the shape of `view`. */
IrValue *rewrite_view(IrBuilder *builder, const IrNode *view, IrValue *x, const Size *index);

/* `x` with axes [first, middle) and [middle, end) exchanged. */
IrValue *rewrite_swap_axes(IrBuilder *builder, IrValue *x, int first, int middle, int end);

/* Indices. */

/* Fills `index` with $0, $1, ... */
void rewrite_identity_index(IrModule *module, int rank, Size *index);

/* The least and greatest value of an affine `index` over `domain`. False if unknown. */
bool rewrite_index_range(Size index, const IrType *domain, Size *low, Size *high);

/* Stacks: tensors with one more axis in front, for the steps of a loop. */

IrType rewrite_stack_type(const IrType *item, Size count);

/* `stack` with `item` written at the start of stack[position]. */
IrValue *rewrite_stack_write(IrBuilder *builder, IrValue *stack, Size position, IrValue *item);

/* Loops. */

static inline bool rewrite_is_loop(const IrNode *node) {
    return node->op == OP_LOOP || node->op == OP_WHILE;
}

/* The value that a loop yields for carried value `index`. */
static inline IrValue *rewrite_next(const IrNode *loop, int index) {
    return ir_operand(loop->blocks[0]->last, index);
}

/* The one node that uses `value`, if it does so once; else NULL. */
static inline IrNode *rewrite_sole_user(const IrValue *value) {
    return value->users.count == 1 ? value->users.items[0] : NULL;
}

static inline bool rewrite_is_inside(const IrValue *value, const IrBlock *block) {
    return ir_block_encloses(block, ir_defining_block(value));
}

/* Whether every symbol is defined outside `block`, but for `except`, which may be NULL. */
bool rewrite_size_is_fixed(Size size, const IrBlock *block, Size except);
bool rewrite_type_is_fixed(const IrType *type, const IrBlock *block);

/* Whether the node's own sizes use the loop's index. */
bool rewrite_mentions_step(const IrNode *node, const IrNode *loop);

/* An upper bound of `size` in symbols from outside `block`, or NULL. */
Size rewrite_fixed_bound(Size size, const IrBlock *block);

/* The index of a node in `loop`, with a new first axis that counts steps from `start`. */
void rewrite_index_over_steps(const IrNode *loop, const IrNode *node, Size start, Size *index);

/* If all that a step does with carried value `index` is to write a part that no other step does,
 * the update; else NULL. */
IrNode *rewrite_stacking_update(const IrNode *loop, int index);

/* How many loops run the definition of `value` again and again. */
int rewrite_loop_depth(const IrValue *value);

#endif
