/* The primitives for sizes, types, sources, views and storage. */
#include "frontend/builtins/builtins.h"
#include "frontend/flow/pattern.h"
#include "frontend/tensor/gradient.h"

#include <string.h>

/* Arguments. */

DType prim_dtype(Eval *eval, Value name) {
    const char *text = value_string(eval, name)->bytes;
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        if (strcmp(text, dtype_name(dtype)) == 0)
            return dtype;
    }
    eval_raise_gap(eval, "TypeError",
                   arena_printf(eval->arena, "this operation does not support the type %s", text));
}

IrType prim_type(Eval *eval, Value shape, DType dtype) {
    Values sizes = value_items(eval, shape);
    tensor_check_rank(eval, sizes.count);
    IrType type = {.dtype = dtype, .rank = sizes.count};
    for (int k = 0; k < type.rank; k++) {
        Size size = type.shape[k] = value_size(eval, sizes.items[k]);
        flow_check(eval, size_le(eval_size(eval, 0), size), "RuntimeError",
                   "a tensor cannot have the negative size %z", size);
    }
    ir_element_count(&eval->module->sizes, &type);
    if (eval->module->sizes.overflowed)
        eval_limit(eval, "the size of %s overflows, or its formula is too complex",
                   tensor_describe(eval, &type));
    return type;
}

int prim_axis(Eval *eval, Value axis, int rank) {
    int64_t index = value_integer(eval, axis);
    if (index < 0 || index >= rank)
        eval_raise(eval, "IndexError", "there is no axis %lld among %d", (long long)index, rank);
    return (int)index;
}

static Size affine(Eval *eval, Value expression, int axes) {
    Size size = value_size(eval, expression);
    bool is_affine = size->axes >> axes == 0;
    for (int k = 0; k < axes && is_affine; k++) {
        Size slope = size->axes >> k & 1 ? size_coefficient(size, size_axis(size->pool, k))
                                         : eval_size(eval, 0);
        is_affine = slope && !slope->axes;
    }
    if (!is_affine)
        eval_unsupported(eval, "an index must be affine in the axes of its view");
    return size;
}

void prim_index(Eval *eval, Value index, int count, int axes, Size *out) {
    Values items = value_items(eval, index);
    if (items.count != count)
        eval_raise(eval, "RuntimeError", "an index has %d entries for %d axes", items.count, count);
    for (int k = 0; k < count; k++)
        out[k] = affine(eval, items.items[k], axes);
}

void prim_require(Eval *eval, Size condition, const char *problem, const IrType *a,
                  const IrType *b) {
    condition = flow_simplify(eval->now.facts, condition);
    if (!size_is(condition, 1))
        flow_ensure(eval, condition, "RuntimeError",
                    arena_printf(eval->arena, "%s: %s and %s", problem, tensor_describe(eval, a),
                                 tensor_describe(eval, b)));
}

Size prim_common_size(Size a, Size b) {
    return b->newest < a->newest ? b : a;
}

/* What is known. */

static Value is_tensor(Eval *eval, const Arguments *arguments) {
    (void)eval;
    return value_bool(arguments->items[0].kind == VALUE_TENSOR);
}

static Value is_known(Eval *eval, const Arguments *arguments) {
    Value value = arguments->items[0];
    if (value_is_sequence(value))
        return value_bool(size_is_constant(sequence_length(eval, heap_read(eval, value.object))));
    return value_bool(!value_is_runtime_number(value));
}

static Value known(Eval *eval, const Arguments *arguments) {
    return value_known(eval, arguments->items[0]);
}

static Value proves(Eval *eval, const Arguments *arguments) {
    return value_bool(size_is(eval_condition(eval, arguments->items[0]), 1));
}

static Value tries(Eval *eval, const Arguments *arguments) {
    Size condition = eval_condition(eval, arguments->items[0]);
    return value_bool(flow_try_decide(eval, condition, OPTIONAL_IN_LIBRARY));
}

static bool is_given_size(Size symbol, void *data) {
    (void)data;
    const IrValue *definition = symbol->symbol->definition;
    return !definition || !definition->node || definition->node->op == OP_LOAD;
}

static Value depends_on_data(Eval *eval, const Arguments *arguments) {
    Size size = value_size(eval, arguments->items[0]);
    return value_bool(!size_each_symbol(size, is_given_size, NULL));
}

static Value in_setup(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    return value_bool(eval->now.in_setup);
}

static Value extreme(Eval *eval, const Arguments *arguments, Size (*pick)(Size, Size)) {
    Size size = pick(value_size(eval, arguments->items[0]), value_size(eval, arguments->items[1]));
    return value_of_size(flow_simplify(eval->now.facts, size));
}

static Value minimum(Eval *eval, const Arguments *arguments) {
    return extreme(eval, arguments, size_min);
}

static Value maximum(Eval *eval, const Arguments *arguments) {
    return extreme(eval, arguments, size_max);
}

static Value select_size(Eval *eval, const Arguments *arguments) {
    Size condition = eval_condition(eval, arguments->items[0]);
    Size yes = value_size(eval, arguments->items[1]);
    return value_of_size(size_select(condition, yes, value_size(eval, arguments->items[2])));
}

static Value check(Eval *eval, const Arguments *arguments) {
    Size condition = eval_condition(eval, arguments->items[0]);
    if (size_is(condition, 1))
        return value_none();
    Text text = {.arena = eval->arena};
    const char *rest = builtin_str(eval, arguments->items[1]).string->bytes;
    for (int i = 2; i < arguments->count && strstr(rest, "{}"); i++) {
        const char *gap = strstr(rest, "{}");
        text_append_bytes(&text, rest, (size_t)(gap - rest));
        text_append(&text, builtin_str(eval, arguments->items[i]).string->bytes);
        rest = gap + 2;
    }
    text_append(&text, rest);
    flow_ensure(eval, condition, "RuntimeError", text_string(&text));
    return value_none();
}

static Value unsupported(Eval *eval, const Arguments *arguments) {
    eval_unsupported(eval, "%s", builtin_str(eval, arguments->items[0]).string->bytes);
}

/* Types. */

static Value tuple_of_sizes(Eval *eval, const Size *sizes, int count) {
    Value items[MAX_RANK];
    for (int k = 0; k < count; k++)
        items[k] = value_of_size(sizes[k]);
    return value_tuple(eval, items, count);
}

static Value shape_of(Eval *eval, const Arguments *arguments) {
    const IrType *type = tensor_type(eval, arguments->items[0]);
    return tuple_of_sizes(eval, type->shape, type->rank);
}

static Value rank_of(Eval *eval, const Arguments *arguments) {
    return value_int(tensor_type(eval, arguments->items[0])->rank);
}

static Value dtype_of(Eval *eval, const Arguments *arguments) {
    return value_name(eval, dtype_name(tensor_type(eval, arguments->items[0])->dtype));
}

static Value is_contiguous(Eval *eval, const Arguments *arguments) {
    return value_bool(view_is_contiguous(eval, tensor_view(eval, arguments->items[0])));
}

static Value strides_of(Eval *eval, const Arguments *arguments) {
    const View *view = tensor_view(eval, arguments->items[0]);
    Size strides[MAX_RANK];
    return view_strides(eval, view, strides) ? tuple_of_sizes(eval, strides, view->type.rank)
                                             : value_none();
}

/* Sources. */

static Value full(Eval *eval, const Arguments *arguments) {
    IrType type = prim_type(eval, arguments->items[0], prim_dtype(eval, arguments->items[2]));
    IrValue *number = number_tensor(eval, arguments->items[1], type.dtype);
    return tensor_wrap(eval, ir_expand(eval_builder(eval), number, type.rank, type.shape));
}

static Value empty(Eval *eval, const Arguments *arguments) {
    IrType type = prim_type(eval, arguments->items[0], prim_dtype(eval, arguments->items[1]));
    return tensor_wrap(eval, ir_empty(eval_builder(eval), type));
}

static Value iota(Eval *eval, const Arguments *arguments) {
    IrType type = prim_type(eval, arguments->items[0], DTYPE_I64);
    Size expression = affine(eval, arguments->items[1], type.rank);
    return tensor_wrap(eval, ir_iota(eval_builder(eval), type.rank, type.shape, expression));
}

static Value placeholder(Eval *eval, const Arguments *arguments) {
    if (!eval->now.in_setup)
        eval_unsupported(eval, "a random initialiser can run only in setup");
    IrType type = prim_type(eval, arguments->items[0], prim_dtype(eval, arguments->items[1]));
    bool is_normal = strcmp(value_string(eval, arguments->items[2])->bytes, "normal") == 0;
    return tensor_wrap(eval, setup_placeholder(eval, type, is_normal));
}

/* Views. */

static Value axis(Eval *eval, const Arguments *arguments) {
    if (value_integer(eval, arguments->items[0]) >= MAX_RANK)
        tensor_check_rank(eval, MAX_RANK + 1);
    return value_of_size(
        size_axis(&eval->module->sizes, prim_axis(eval, arguments->items[0], MAX_RANK)));
}

static Value view(Eval *eval, const Arguments *arguments) {
    const IrType *whole = tensor_type(eval, arguments->items[0]);
    IrType type = prim_type(eval, arguments->items[1], whole->dtype);
    Size index[MAX_RANK];
    prim_index(eval, arguments->items[2], whole->rank, type.rank, index);
    return tensor_index(eval, arguments->items[0], type.rank, type.shape, index);
}

static Value reshape(Eval *eval, const Arguments *arguments) {
    const IrType *old = tensor_type(eval, arguments->items[0]);
    IrType type = prim_type(eval, arguments->items[1], old->dtype);
    SizePool *pool = &eval->module->sizes;
    prim_require(eval, size_eq(ir_element_count(pool, old), ir_element_count(pool, &type)),
                 "the numbers of elements differ", old, &type);
    return tensor_reshape(eval, arguments->items[0], type.rank, type.shape);
}

static Value alias(Eval *eval, const Arguments *arguments) {
    if (arguments->items[1].kind != VALUE_CLASS)
        eval_raise(eval, "TypeError", "expected a subclass of Tensor");
    return tensor_of_view(eval, tensor_view(eval, arguments->items[0]), arguments->items[1].object);
}

/* The view of `tensor` with the sizes of `type`. */
static Value fitted(Eval *eval, Value tensor, const IrType *type, bool broadcasts) {
    const IrType *old = tensor_type(eval, tensor);
    int added = type->rank - old->rank;
    const char *problem = broadcasts ? "the shapes do not broadcast" : "the shapes differ";
    prim_require(eval, eval_size(eval, broadcasts ? added >= 0 : added == 0), problem, old, type);
    Size index[MAX_RANK];
    for (int k = 0; k < old->rank; k++) {
        bool repeats = broadcasts && size_is(old->shape[k], 1);
        if (!repeats)
            prim_require(eval, size_eq(old->shape[k], type->shape[k + added]), problem, old, type);
        index[k] = repeats ? eval_size(eval, 0) : size_axis(&eval->module->sizes, k + added);
    }
    return tensor_index(eval, tensor, type->rank, type->shape, index);
}

static Value conform(Eval *eval, const Arguments *arguments) {
    IrType type =
        prim_type(eval, arguments->items[1], tensor_type(eval, arguments->items[0])->dtype);
    return fitted(eval, arguments->items[0], &type, false);
}

static Value expand(Eval *eval, const Arguments *arguments) {
    IrType type =
        prim_type(eval, arguments->items[1], tensor_type(eval, arguments->items[0])->dtype);
    return fitted(eval, arguments->items[0], &type, true);
}

static Value detach(Eval *eval, const Arguments *arguments) {
    return tensor_detach(eval, arguments->items[0]);
}

/* Storage. */

static Value copy(Eval *eval, const Arguments *arguments) {
    return tensor_result(eval, tensor_read(eval, arguments->items[0]));
}

static Value assign(Eval *eval, const Arguments *arguments) {
    const IrType *type = tensor_type(eval, arguments->items[0]);
    const IrType *given = tensor_type(eval, arguments->items[1]);
    prim_require(eval, eval_size(eval, type->dtype == given->dtype), "the types differ", type,
                 given);
    IrValue *elements = tensor_read(eval, fitted(eval, arguments->items[1], type, true));
    tensor_write(eval, arguments->items[0], elements);
    return value_none();
}

static Value rebind(Eval *eval, const Arguments *arguments) {
    tensor_rebind(eval, arguments->items[0], arguments->items[1]);
    return value_none();
}

static Value item(Eval *eval, const Arguments *arguments) {
    IrValue *x = tensor_read(eval, arguments->items[0]);
    Size count = ir_element_count(&eval->module->sizes, &x->type);
    flow_check(eval, size_eq(count, eval_size(eval, 1)), "RuntimeError",
               "a tensor of %z elements is not one number", count);
    Size bounds[2];
    for (int i = 0; i < 2; i++)
        bounds[i] = value_is_given(arguments->items[1 + i])
                        ? value_size(eval, arguments->items[1 + i])
                        : NULL;
    return number_item(eval, x, bounds[0], bounds[1]);
}

static const Native functions[] = {
    {"is_tensor", is_tensor, 1, 1, 0},
    {"is_known", is_known, 1, 1, 0},
    {"known", known, 1, 1, 0},
    {"proves", proves, 1, 1, 0},
    {"tries", tries, 1, 1, 0},
    {"depends_on_data", depends_on_data, 1, 1, 0},
    {"in_setup", in_setup, 0, 0, 0},
    {"minimum", minimum, 2, 2, 0},
    {"maximum", maximum, 2, 2, 0},
    {"select", select_size, 3, 3, 0},
    {"check", check, 2, NATIVE_ANY, 0},
    {"unsupported", unsupported, 1, 1, 0},
    {"shape", shape_of, 1, 1, 0},
    {"rank", rank_of, 1, 1, 0},
    {"dtype", dtype_of, 1, 1, 0},
    {"is_contiguous", is_contiguous, 1, 1, 0},
    {"strides", strides_of, 1, 1, 0},
    {"full", full, 3, 3, 0},
    {"empty", empty, 2, 2, 0},
    {"iota", iota, 2, 2, 0},
    {"placeholder", placeholder, 3, 3, 0},
    {"axis", axis, 1, 1, 0},
    {"view", view, 3, 3, 0},
    {"reshape", reshape, 2, 2, 0},
    {"alias", alias, 2, 2, 0},
    {"conform", conform, 2, 2, 0},
    {"expand", expand, 2, 2, 0},
    {"detach", detach, 1, 1, 0},
    {"copy", copy, 1, 1, 0},
    {"assign", assign, 2, 2, 0},
    {"rebind", rebind, 2, 2, 0},
    {"item", item, 1, 3, 0},
    {0},
};

const Native *const prim_tables[] = {functions,
                                     prim_compute_functions,
                                     prim_list_functions,
                                     prim_watch_functions,
                                     prim_custom_functions,
                                     prim_gradient_functions,
                                     prim_layout_functions,
                                     NULL};
