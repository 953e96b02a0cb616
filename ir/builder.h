/* Makes nodes and works out their types.
 *
 * Callers validate first: a shape that breaks an op's rule is caught only by ir_verify. A function
 * may return an existing value in place of a new one, as for a view that changes nothing. Half
 * precision operands are computed in f32, and the result is rounded back. */
#ifndef RNNC_IR_BUILDER_H
#define RNNC_IR_BUILDER_H

#include "ir/ir.h"

typedef struct {
    IrModule *module;
    IrBlock *block;
    IrNode *before; /* NULL to append */
    const Location *location;
} IrBuilder;

IrBuilder ir_builder_at_end(IrBlock *block, const Location *location);
IrBuilder ir_builder_before(IrNode *node); /* with the node's location */

/* Inserts a node without results, for the caller to complete. */
IrNode *ir_emit(IrBuilder *builder, Op op, IrValue *const *operands, int count);

/* Inserts a node with one result, and returns that. */
IrValue *ir_emit_tensor(IrBuilder *builder, Op op, IrValue *const *operands, int count,
                        IrType type);
void ir_add_sizes(IrModule *module, IrNode *node, const Size *sizes, int count);

IrType ir_type(DType dtype, int rank, const Size *shape);
Size ir_int(const IrBuilder *builder, int64_t value);
Size ir_axis(const IrBuilder *builder, int axis);

/* Sources. `data` must outlive the module. */
IrValue *ir_constant(IrBuilder *builder, IrType type, const void *data);
IrValue *ir_full(IrBuilder *builder, IrType type, Scalar number);
IrValue *ir_full_of(IrBuilder *builder, IrType type, double number); /* for any element type */
IrValue *ir_iota(IrBuilder *builder, int rank, const Size *shape, Size expression);
IrValue *ir_empty(IrBuilder *builder, IrType type);

/* Layout. An index must stay in bounds. A view of a view becomes one view, and a reshape that only
 * splits axes, or adds or drops axes of size 1, becomes a view. */
IrValue *ir_view(IrBuilder *builder, IrValue *x, int rank, const Size *shape, const Size *index);
IrValue *ir_permute(IrBuilder *builder, IrValue *x, const int *order);
IrValue *ir_slice(IrBuilder *builder, IrValue *x, int axis, Size start, Size count);
IrValue *ir_select(IrBuilder *builder, IrValue *x, int axis, Size position); /* drops the axis */
IrValue *ir_unsqueeze(IrBuilder *builder, IrValue *x, int axis);
IrValue *ir_expand(IrBuilder *builder, IrValue *x, int rank, const Size *shape); /* broadcasts */
IrValue *ir_reshape(IrBuilder *builder, IrValue *x, int rank, const Size *shape);
IrValue *ir_concat(IrBuilder *builder, IrValue *const *parts, int count, int axis);
IrValue *ir_update(IrBuilder *builder, IrValue *x, IrValue *y, const Size *index);
IrValue *ir_accumulate(IrBuilder *builder, IrValue *x, IrValue *y, const Size *index);

/* Computation. Pointwise operands of lower rank gain leading axes. */
IrValue *ir_pointwise(IrBuilder *builder, Op op, IrValue *const *operands);
IrValue *ir_unary(IrBuilder *builder, Op op, IrValue *x);
IrValue *ir_binary(IrBuilder *builder, Op op, IrValue *a, IrValue *b);
IrValue *ir_where(IrBuilder *builder, IrValue *condition, IrValue *yes, IrValue *no);
IrValue *ir_cast(IrBuilder *builder, IrValue *x, DType dtype);
IrValue *ir_reduce(IrBuilder *builder, Op op, IrValue *x, unsigned axes);
IrValue *ir_matmul(IrBuilder *builder, IrValue *a, IrValue *b, int batch, int depth);
IrNode *ir_call(IrBuilder *builder, const IrKernel *kernel, IrValue *const *operands,
                const Size *sizes, const IrType *results);

/* Sizes. The bounds of an item are the caller's promise, and may be NULL. */
IrValue *ir_size_value(IrBuilder *builder, Size size);
Size ir_item(IrBuilder *builder, IrValue *x, Size lower, Size upper); /* one integer or bool */

/* Globals. */
IrValue *ir_load(IrBuilder *builder, IrGlobal *global);
void ir_store(IrBuilder *builder, IrGlobal *global, IrValue *value);

/* Fails the call unless `condition` holds. One that is known to hold makes no node. */
void ir_check(IrBuilder *builder, Size condition, const char *message, const Size *values,
              int count);

/* As ir_check, but made before the body runs, so that it may tighten a symbol's bounds for the
 * whole function: T >= 1 then simplifies max(T - 1, 0). This cannot be taken back. It falls back
 * to ir_check inside a nested block, or when a symbol is not one of the function's own. */
void ir_require(IrBuilder *builder, Size condition, const char *message, const Size *values,
                int count);

/* Control. Begin a node, fill its blocks through builders of their own, yield, and finish it. */
IrNode *ir_begin_loop(IrBuilder *builder, Size count);
IrNode *ir_begin_while(IrBuilder *builder, Size condition); /* which is carried value 0 */
IrNode *ir_begin_if(IrBuilder *builder, Size condition);
Size ir_loop_index(const IrNode *loop);

/* Adds a carried value and returns its block argument. A tensor has `type` in the block, or if
 * that is NULL, the type of `first`. A size has no bounds until the caller sets some. */
IrValue *ir_carry(IrNode *loop, IrValue *first, const IrType *type);

void ir_yield(IrBuilder *builder, IrValue *const *values, int count);

/* Adds the results that the node still lacks, so a pass may carry or yield more and finish again.
 * Where the branches of an if yield different shapes, each differing axis must also be yielded
 * as a size, ahead of the tensor. */
void ir_finish(IrNode *node);

/* Copying. Start a mapping as `IrMapping mapping = {.module = module}`. */
typedef struct {
    IrModule *module;
    Map values;
    Map symbols;
} IrMapping;

void ir_map(IrMapping *mapping, const IrValue *from, IrValue *to);
void ir_map_symbol(IrMapping *mapping, Size symbol, Size to);
IrValue *ir_mapped(const IrMapping *mapping, IrValue *value); /* itself if it has no entry */
Size ir_mapped_size(const IrMapping *mapping, Size size);
IrType ir_mapped_type(const IrMapping *mapping, const IrType *type);

/* A fresh value like `value`, with its type or its bounds mapped. */
IrValue *ir_mapped_twin(const IrMapping *mapping, const IrValue *value);

/* Copies a node with all that is inside it, and maps its results to the copy's. */
IrNode *ir_clone(IrBuilder *builder, const IrNode *node, IrMapping *mapping);

/* Indices. */

/* Whether the index of a view or an update reaches no element twice. False if unsure. */
bool ir_index_is_injective(const Size *index, int count, const IrType *domain);

/* For a view that only permutes, flips, adds or drops axes: fills `inverse` with the index that
 * gives the operand back from the result. */
bool ir_view_inverse(const IrNode *view, Size *inverse);

#endif
