/* The primitives between lists and tensors. */
#include "frontend/flow/pattern.h"
#include "frontend/tensor/tensor.h"

static IrValue *with_leading_axis(Eval *eval, IrValue *x) {
    tensor_check_rank(eval, x->type.rank + 1);
    return ir_unsqueeze(eval_builder(eval), x, 0);
}

static IrValue *join_pieces(Eval *eval, IrValues pieces, int axis, const char *problem) {
    if (pieces.count == 0)
        eval_raise(eval, "RuntimeError", "the list of tensors is empty");
    IrType common = pieces.items[0]->type;
    for (int i = 0; i < pieces.count; i++) {
        const IrType *type = &pieces.items[i]->type;
        Size fits = eval_size(eval, type->dtype == common.dtype && type->rank == common.rank &&
                                        axis < type->rank);
        for (int k = 0; k < type->rank && !size_is(fits, 0); k++) {
            if (k != axis)
                fits = size_and(fits, size_eq(type->shape[k], common.shape[k]));
        }
        prim_require(eval, fits, problem, &pieces.items[0]->type, type);
        for (int k = 0; k < type->rank; k++)
            common.shape[k] = prim_common_size(common.shape[k], type->shape[k]);
    }
    for (int i = 0; i < pieces.count; i++) {
        common.shape[axis] = pieces.items[i]->type.shape[axis];
        pieces.items[i] = tensor_relabel(eval, pieces.items[i], common.shape);
    }
    return ir_concat(eval_builder(eval), pieces.items, pieces.count, axis);
}

/* A run that is empty has no items whose sizes could differ from those of `model`. */
static IrValue *like_unless_empty(Eval *eval, IrValue *x, Size count, const IrType *model,
                                  int axis) {
    IrType type = x->type;
    if (type.rank != model->rank)
        return x;
    for (int k = 0; k < type.rank; k++) {
        if (k == axis)
            continue;
        Size fits =
            size_or(size_eq(count, eval_size(eval, 0)), size_eq(type.shape[k], model->shape[k]));
        prim_require(eval, fits, "the tensors of the list differ in shape", &x->type, model);
        type.shape[k] = model->shape[k];
    }
    return tensor_relabel(eval, x, type.shape);
}

/* Stacks if `axis` is -1. */
static Value join_list(Eval *eval, Value list, int axis) {
    Values parts = sequence_computed_parts(eval, list);
    IrValues pieces = {0};
    int single = -1;
    for (int i = 0; i < parts.count; i++) {
        Value part = parts.items[i];
        single = part.kind == VALUE_RUN ? single : i;
        IrValue *x =
            part.kind == VALUE_RUN ? run_tensor(eval, part.run, axis) : tensor_read(eval, part);
        VEC_PUSH(eval->arena, &pieces,
                 axis < 0 && part.kind != VALUE_RUN ? with_leading_axis(eval, x) : x);
    }
    for (int i = 0; single >= 0 && i < parts.count; i++) {
        if (parts.items[i].kind == VALUE_RUN)
            pieces.items[i] = like_unless_empty(eval, pieces.items[i], parts.items[i].run->count,
                                                &pieces.items[single]->type, axis < 0 ? 0 : axis);
    }
    if (axis < 0)
        return tensor_result(
            eval, join_pieces(eval, pieces, 0, "stack: the shapes differ after the first axis"));
    return tensor_result(eval,
                         join_pieces(eval, pieces, axis, "cat: the shapes differ in another axis"));
}

static Value concat(Eval *eval, const Arguments *arguments) {
    return join_list(eval, arguments->items[0], prim_axis(eval, arguments->items[1], MAX_RANK));
}

static Value stack(Eval *eval, const Arguments *arguments) {
    return join_list(eval, arguments->items[0], -1);
}

static Value stand_in(Eval *eval, const Run *run) {
    if (!run->element)
        return run_item(eval, run, eval_size(eval, 0));
    Value sample = run_sample(eval, run);
    return sample.kind == VALUE_MAYBE ? sample.maybe->value : sample;
}

static Value samples(Eval *eval, const Arguments *arguments) {
    Values parts = sequence_parts(eval, arguments->items[0]);
    Value list = value_list(eval, NULL, 0);
    for (int i = 0; i < parts.count; i++) {
        Value part = parts.items[i];
        if (part.kind == VALUE_RUN && size_is(part.run->count, 0))
            continue;
        list_append(eval, list.object, part.kind == VALUE_RUN ? stand_in(eval, part.run) : part);
    }
    return list;
}

static Value unbind(Eval *eval, const Arguments *arguments) {
    if (tensor_type(eval, arguments->items[0])->rank == 0)
        eval_raise(eval, "TypeError", "a tensor without axes has no rows");
    /* Its own object, so that rebinding the tensor later leaves the rows alone. */
    Value whole = tensor_of_view(eval, tensor_view(eval, arguments->items[0]), NULL);
    Value run = run_of_rows(eval, tensor_in_mode(eval, whole));
    return sequence_new(eval, VALUE_TUPLE, &run, 1);
}

static Value sequence(Eval *eval, const Arguments *arguments) {
    Size zero = eval_size(eval, 0);
    Size count = size_max(value_size(eval, arguments->items[0]), zero);
    Value run = run_value(eval, (Run){count, zero, 1, .getter = arguments->items[1]});
    return sequence_new(eval, VALUE_TUPLE, &run, 1);
}

/* torch.tensor(data) */

static bool is_nested(Value data) {
    return value_is_sequence(data) || data.kind == VALUE_RANGE;
}

static DType promoted(DType a, DType b) {
    if (dtype_is_float(a) && dtype_is_float(b))
        return a == DTYPE_F64 || b == DTYPE_F64 ? DTYPE_F64 : a == b ? a : DTYPE_F32;
    return a < b ? a : b;
}

/* DTYPE_COUNT if there is no number in it. */
static DType inferred_dtype(Eval *eval, Value data) {
    eval_spend(eval, 1);
    eval_check_depth(eval);
    if (data.kind == VALUE_TENSOR)
        return tensor_type(eval, data)->dtype;
    if (data.kind == VALUE_RANGE)
        return DTYPE_I64;
    if (!is_nested(data)) {
        const Object *cls = value_class(eval, data);
        if (cls == eval->classes[CLASS_BOOL])
            return DTYPE_BOOL;
        if (class_is_subclass(cls, eval->classes[CLASS_INT]))
            return DTYPE_I64;
        return DTYPE_F32;
    }
    Values items = value_items(eval, samples(eval, &(Arguments){&data, 1, NULL}));
    DType dtype = DTYPE_COUNT;
    for (int i = 0; i < items.count; i++)
        dtype = promoted(dtype, inferred_dtype(eval, items.items[i]));
    return dtype;
}

/* One constant for a list of known numbers; else NULL. */
static IrValue *constant_row(Eval *eval, Values items, DType dtype) {
    for (int i = 0; i < items.count; i++) {
        if (!value_is_known_number(items.items[i]))
            return NULL;
    }
    eval_spend(eval, items.count);
    DType wide = dtype_is_float(dtype) || dtype == DTYPE_BOOL ? DTYPE_F64 : DTYPE_I64;
    Scalar *numbers = ARENA_ARRAY(eval->arena, Scalar, items.count);
    for (int i = 0; i < items.count; i++) {
        Value number = items.items[i];
        if (wide == DTYPE_F64)
            numbers[i].real = value_real(eval, number);
        else
            numbers[i].integer =
                eval_call_with(eval, value_object(eval->classes[CLASS_INT]), &number, 1).integer;
    }
    Size count = eval_size(eval, items.count);
    IrBuilder *builder = eval_builder(eval);
    return ir_cast(builder, ir_constant(builder, ir_type(wide, 1, &count), numbers), dtype);
}

static IrValue *tensor_of_data(Eval *eval, Value data, DType dtype);

typedef struct {
    Object *rows;
    DType dtype;
} Conversion;

static Flow convert_row(Eval *eval, Value item, void *data) {
    const Conversion *conversion = data;
    list_append(eval, conversion->rows,
                tensor_wrap(eval, tensor_of_data(eval, item, conversion->dtype)));
    return FLOW_NORMAL;
}

static IrValue *rows_of_run(Eval *eval, Value run, DType dtype) {
    PatternKind kind = run.run->element->kind;
    if (kind == PATTERN_OBJECT || kind == PATTERN_SEQUENCE) {
        Conversion conversion = {value_list(eval, NULL, 0).object, dtype};
        flow_for(eval, sequence_new(eval, VALUE_LIST, &run, 1),
                 &(Consumer){convert_row, &conversion});
        return tensor_read(eval, join_list(eval, value_object(conversion.rows), -1));
    }
    IrValue *rows = run_tensor(eval, run.run, -1);
    return ir_cast(eval_builder(eval), rows, dtype);
}

static IrValue *tensor_of_range(Eval *eval, Value range, DType dtype) {
    Span span = range_span(eval, range);
    IrBuilder *builder = eval_builder(eval);
    Size element = size_add(span.start, size_mul(ir_axis(builder, 0), span.step));
    return ir_cast(builder, ir_iota(builder, 1, &span.count, element), dtype);
}

static IrValue *tensor_of_data(Eval *eval, Value data, DType dtype) {
    eval_spend(eval, 16);
    eval_check_depth(eval);
    if (data.kind == VALUE_RANGE)
        return tensor_of_range(eval, data, dtype);
    if (data.kind == VALUE_TENSOR) {
        IrValue *x = tensor_read(eval, tensor_detach(eval, data));
        return ir_cast(eval_builder(eval), x, dtype);
    }
    if (!is_nested(data))
        return number_tensor(eval, data, dtype);
    Values parts = sequence_computed_parts(eval, data);
    IrValue *row = constant_row(eval, parts, dtype);
    if (row)
        return row;
    IrValues pieces = {0};
    for (int i = 0; i < parts.count; i++) {
        Value part = parts.items[i];
        if (part.kind == VALUE_RUN) {
            VEC_PUSH(eval->arena, &pieces, rows_of_run(eval, part, dtype));
            continue;
        }
        IrValue *x = tensor_of_data(eval, part, dtype);
        /* In a list, a tensor of one element counts as a number. */
        if (part.kind == VALUE_TENSOR && ir_static_count(&x->type) == 1)
            x = ir_reshape(eval_builder(eval), x, 0, NULL);
        VEC_PUSH(eval->arena, &pieces, with_leading_axis(eval, x));
    }
    return join_pieces(eval, pieces, 0, "tensor: the rows differ in shape");
}

static Value tensor(Eval *eval, const Arguments *arguments) {
    Value data = arguments->items[0];
    DType dtype = value_is_given(arguments->items[1]) ? prim_dtype(eval, arguments->items[1])
                                                      : inferred_dtype(eval, data);
    return tensor_result(eval,
                         tensor_of_data(eval, data, dtype == DTYPE_COUNT ? DTYPE_F32 : dtype));
}

const Native prim_list_functions[] = {
    {"concat", concat, 2, 2, 0},
    {"stack", stack, 1, 1, 0},
    {"samples", samples, 1, 1, 0},
    {"unbind", unbind, 1, 1, 0},
    {"sequence", sequence, 2, 2, 0},
    {"tensor", tensor, 2, 2, 0},
    {0},
};
