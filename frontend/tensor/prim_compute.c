/* The primitives that compute. */
#include "frontend/flow/flow.h"
#include "frontend/tensor/tensor.h"

#include <string.h>

static Op op_named(Eval *eval, const char *name, bool (*is_suitable)(Op op)) {
    for (Op op = 0; op < OP_COUNT; op++) {
        if (strcmp(op_info(op)->name, name) == 0 && is_suitable(op) && op != OP_CAST)
            return op;
    }
    eval_unsupported(eval, "there is no primitive '%s'", name);
}

static void check_dtype(Eval *eval, Op op, DType dtype) {
    OpTypes types = op_info(op)->types;
    if ((types == OP_TYPES_NUMBER && dtype == DTYPE_BOOL) ||
        (types == OP_TYPES_FLOAT && !dtype_is_float(dtype)) ||
        (types == OP_TYPES_BITS && dtype_is_float(dtype)))
        eval_raise(eval, "RuntimeError", "%s does not take tensors of type %s", op_info(op)->name,
                   dtype_name(dtype));
}

static void check_same_dtype(Eval *eval, const IrValue *a, const IrValue *b) {
    prim_require(eval, eval_size(eval, a->type.dtype == b->type.dtype), "the types differ",
                 &a->type, &b->type);
}

/* Checks that two operands agree along one axis of each, and gives both the same size there. */
static void match_axes(Eval *eval, IrType *a, int axis, IrType *b, int other, const char *problem) {
    prim_require(eval, size_eq(a->shape[axis], b->shape[other]), problem, a, b);
    a->shape[axis] = b->shape[other] = prim_common_size(a->shape[axis], b->shape[other]);
}

static void broadcast(Eval *eval, Op op, IrValue **operands, int count) {
    const char *problem =
        arena_printf(eval->arena, "%s: the shapes do not broadcast", op_info(op)->name);
    IrType types[3];
    for (int i = 0; i < count; i++)
        types[i] = operands[i]->type;
    /* With three operands, the second round gives the first two the size that the third chose. */
    for (int round = 1; round < count; round++) {
        for (int i = 0; i < count; i++) {
            IrType *a = &types[i];
            IrType *b = &types[(i + 1) % count];
            for (int k = 1; k <= a->rank && k <= b->rank; k++) {
                if (!size_is(a->shape[a->rank - k], 1) && !size_is(b->shape[b->rank - k], 1))
                    match_axes(eval, a, a->rank - k, b, b->rank - k, problem);
            }
        }
    }
    for (int i = 0; i < count; i++)
        operands[i] = tensor_relabel(eval, operands[i], types[i].shape);
}

static Value pointwise(Eval *eval, const Arguments *arguments) {
    Op op = op_named(eval, value_string(eval, arguments->items[0])->bytes, op_is_pointwise);
    const Value *given = arguments->items + 1;
    int count = op_info(op)->operands;
    int first = op == OP_SELECT;
    int typed = first;
    while (typed < count && given[typed].kind != VALUE_TENSOR)
        typed++;
    if (count != arguments->count - 1 || typed == count)
        eval_raise(eval, "TypeError", "%s takes %d operands, one of them a tensor",
                   op_info(op)->name, count);
    DType dtype = tensor_type(eval, given[typed])->dtype;
    check_dtype(eval, op, dtype);

    /* A number keeps its precision beside half-precision tensors, which are computed in f32. */
    DType wide = dtype_is_half(dtype) ? DTYPE_F32 : dtype;
    IrValue *operands[3] = {0};
    for (int i = 0; i < count; i++) {
        DType wanted = i < first ? DTYPE_BOOL : dtype;
        if (given[i].kind != VALUE_TENSOR) {
            operands[i] = number_tensor(eval, given[i], i < first ? wanted : wide);
            continue;
        }
        const IrType *type = tensor_type(eval, given[i]);
        prim_require(eval, eval_size(eval, type->dtype == wanted), "the types differ", type,
                     tensor_type(eval, given[typed]));
        IrValue *x = tensor_read(eval, given[i]);
        operands[i] = i < first ? x : ir_cast(eval_builder(eval), x, wide);
    }
    broadcast(eval, op, operands, count);
    IrBuilder *builder = eval_builder(eval);
    IrValue *result = ir_pointwise(builder, op, operands);
    Value tensor =
        tensor_result(eval, result->type.dtype == wide ? ir_cast(builder, result, dtype) : result);
    for (int i = 0; i < count; i++) {
        if (given[i].kind == VALUE_TENSOR)
            layout_inherit(eval, tensor, given[i]);
    }
    return tensor;
}

static Value cast(Eval *eval, const Arguments *arguments) {
    DType dtype = prim_dtype(eval, arguments->items[1]);
    IrValue *x = tensor_read(eval, arguments->items[0]);
    Value tensor = tensor_result(eval, ir_cast(eval_builder(eval), x, dtype));
    layout_inherit(eval, tensor, arguments->items[0]);
    return tensor;
}

static Value reduce(Eval *eval, const Arguments *arguments) {
    const char *name =
        arena_printf(eval->arena, "reduce_%s", value_string(eval, arguments->items[0])->bytes);
    Op op = op_named(eval, name, op_is_reduction);
    const IrType *type = tensor_type(eval, arguments->items[1]);
    check_dtype(eval, op, type->dtype);
    Values listed = value_items(eval, arguments->items[2]);
    unsigned axes = 0;
    for (int i = 0; i < listed.count; i++)
        axes |= 1U << prim_axis(eval, listed.items[i], type->rank);
    IrValue *x = tensor_read(eval, arguments->items[1]);
    return tensor_result(eval, ir_reduce(eval_builder(eval), op, x, axes));
}

static Value matmul(Eval *eval, const Arguments *arguments) {
    IrValue *a = tensor_read(eval, arguments->items[0]);
    IrValue *b = tensor_read(eval, arguments->items[1]);
    int batch = prim_axis(eval, arguments->items[2], MAX_RANK);
    int depth = prim_axis(eval, arguments->items[3], MAX_RANK);
    IrType left = a->type;
    IrType right = b->type;
    const char *problem = "the shapes cannot be multiplied";
    check_same_dtype(eval, a, b);
    check_dtype(eval, OP_MATMUL, left.dtype);
    prim_require(eval,
                 eval_size(eval, left.rank >= batch + depth && right.rank == batch + depth + 1),
                 problem, &left, &right);
    tensor_check_rank(eval, left.rank - depth + 1);
    for (int k = 0; k < batch + depth; k++)
        match_axes(eval, &left, k < batch ? k : k + left.rank - batch - depth, &right, k, problem);
    a = tensor_relabel(eval, a, left.shape);
    b = tensor_relabel(eval, b, right.shape);
    return tensor_result(eval, ir_matmul(eval_builder(eval), a, b, batch, depth));
}

static Value write_into(Eval *eval, const Arguments *arguments, Op op) {
    IrValue *x = tensor_read(eval, arguments->items[0]);
    IrValue *y = tensor_read(eval, arguments->items[1]);
    check_same_dtype(eval, x, y);
    check_dtype(eval, op, x->type.dtype);
    Size index[MAX_RANK];
    prim_index(eval, arguments->items[2], x->type.rank, y->type.rank, index);
    IrBuilder *builder = eval_builder(eval);
    return tensor_result(eval, op == OP_UPDATE ? ir_update(builder, x, y, index)
                                               : ir_accumulate(builder, x, y, index));
}

static Value update(Eval *eval, const Arguments *arguments) {
    return write_into(eval, arguments, OP_UPDATE);
}

static Value accumulate(Eval *eval, const Arguments *arguments) {
    return write_into(eval, arguments, OP_ACCUMULATE);
}

static Values exactly(Eval *eval, Value sequence, int count) {
    Values items = value_items(eval, sequence);
    if (items.count != count)
        eval_raise(eval, "TypeError", "a kernel was given %d items in place of %d", items.count,
                   count);
    return items;
}

static Value call(Eval *eval, const Arguments *arguments) {
    const char *name = value_string(eval, arguments->items[0])->bytes;
    const IrKernel *kernel = ir_find_kernel(name);
    if (!kernel)
        eval_unsupported(eval, "there is no kernel '%s'", name);
    IrValue **operands = ARENA_ARRAY(eval->arena, IrValue *, kernel->operands);
    Size *sizes = ARENA_ARRAY(eval->arena, Size, kernel->sizes);
    IrType *types = ARENA_ARRAY(eval->arena, IrType, kernel->results);
    Values items = exactly(eval, arguments->items[1], kernel->operands);
    for (int i = 0; i < items.count; i++)
        operands[i] = tensor_read(eval, items.items[i]);
    items = exactly(eval, arguments->items[2], kernel->sizes);
    for (int i = 0; i < items.count; i++)
        sizes[i] = value_size(eval, items.items[i]);
    items = exactly(eval, arguments->items[3], kernel->results);
    for (int i = 0; i < items.count; i++) {
        Values pair = exactly(eval, items.items[i], 2);
        types[i] = prim_type(eval, pair.items[0], prim_dtype(eval, pair.items[1]));
    }

    const char *text = value_string(eval, arguments->items[4])->bytes;
    IrNode *node = ir_call(eval_builder(eval), kernel, operands, sizes, types);
    node->text = text;
    Value results = value_tuple(eval, NULL, 0);
    for (int i = 0; i < node->results.count; i++)
        list_append(eval, results.object, tensor_result(eval, node->results.items[i]));
    return results;
}

const Native prim_compute_functions[] = {
    {"pointwise", pointwise, 2, 4, 0}, {"cast", cast, 2, 2, 0},
    {"reduce", reduce, 3, 3, 0},       {"matmul", matmul, 4, 4, 0},
    {"update", update, 3, 3, 0},       {"accumulate", accumulate, 3, 3, 0},
    {"call", call, 5, 5, 0},           {0},
};
