/* Slices, ranges and indices, any of whose numbers may be known only at run time. */
#include "frontend/builtins/builtins.h"
#include "frontend/eval/sequence.h"
#include "frontend/flow/flow.h"

static Size from_the_end(Eval *eval, Size index, Size length) {
    Size is_negative = flow_simplify(eval->now.facts, size_lt(index, eval_size(eval, 0)));
    return size_add(index, size_mul(is_negative, length));
}

Size slice_position(Eval *eval, Value index, Size length, const char *what) {
    Size given = value_size(eval, index);
    Size inside = size_and(size_le(size_times(length, -1), given), size_lt(given, length));
    if (!size_is(inside, 1))
        flow_check(eval, inside, "IndexError",
                   arena_printf(eval->arena, "%s index %%z is out of range for %%z items", what),
                   given, length);
    return from_the_end(eval, given, length);
}

static Size count_steps(Eval *eval, Size start, Size stop, Size step) {
    Size zero = eval_size(eval, 0);
    Size rises = flow_simplify(eval->now.facts, size_le(zero, step));
    Size sign = size_plus(size_times(rises, 2), -1);
    Size distance = size_max(size_mul(size_sub(stop, start), sign), zero);
    return size_ceil_div(distance, size_mul(step, sign));
}

static Size bound(Eval *eval, Value given, Size length, bool falls, bool is_stop) {
    Size lowest = eval_size(eval, -falls);
    Size highest = size_plus(length, -falls);
    if (!value_is_given(given))
        return falls == is_stop ? lowest : highest;
    Size index = value_size(eval, given);
    /* TorchScript and sys.maxsize spell "to the end" with a number that no sum can hold. */
    if (size_is_constant(index) && index->value > INT64_MAX / 2)
        return highest;
    return size_min(size_max(from_the_end(eval, index, length), lowest), highest);
}

Span slice_span(Eval *eval, Value slice, Size length) {
    const Value *parts = slice.object->contents.items;
    int64_t step = value_is_given(parts[2]) ? value_integer(eval, parts[2]) : 1;
    if (step == 0)
        eval_raise(eval, "ValueError", "slice step cannot be zero");
    Span span = {bound(eval, parts[0], length, step < 0, false), .step = eval_size(eval, step)};
    Size stop = bound(eval, parts[1], length, step < 0, true);
    span.count = count_steps(eval, span.start, stop, span.step);
    return span;
}

Span range_span(Eval *eval, Value range) {
    const Value *parts = range.object->contents.items;
    Span span = {value_size(eval, parts[0]), .step = value_size(eval, parts[2])};
    span.count = count_steps(eval, span.start, value_size(eval, parts[1]), span.step);
    return span;
}

Value range_new(Eval *eval, Size start, Size stop, Size step) {
    Object *range = object_new(eval, eval->classes[CLASS_RANGE]);
    list_splice(eval, range, 0, 0,
                (Value[]){value_of_size(start), value_of_size(stop), value_of_size(step)}, 3);
    return value_object(range);
}

static Value range_make(Eval *eval, const Arguments *arguments) {
    const Value *items = arguments->items;
    bool has_start = arguments->count > 2;
    Size start = value_size(eval, has_start ? items[1] : value_int(0));
    Size stop = value_size(eval, items[1 + has_start]);
    Size step = value_size(eval, arguments->count > 3 ? items[3] : value_int(1));
    flow_check(eval, size_not(size_eq(step, eval_size(eval, 0))), "ValueError",
               "the step of a range must not be zero");
    return range_new(eval, start, stop, step);
}

static Value range_length(Eval *eval, const Arguments *arguments) {
    return value_of_size(range_span(eval, arguments->items[0]).count);
}

static Value range_get(Eval *eval, const Arguments *arguments) {
    Span whole = range_span(eval, arguments->items[0]);
    Value index = arguments->items[1];
    if (index.kind != VALUE_SLICE) {
        Size position = slice_position(eval, index, whole.count, "range");
        return value_of_size(size_add(whole.start, size_mul(position, whole.step)));
    }
    Span part = slice_span(eval, index, whole.count);
    Size start = size_add(whole.start, size_mul(part.start, whole.step));
    Size step = size_mul(part.step, whole.step);
    return range_new(eval, start, size_add(start, size_mul(part.count, step)), step);
}

static Value range_contains(Eval *eval, const Arguments *arguments) {
    Value item = arguments->items[1];
    if (!class_is_subclass(value_class(eval, item), eval->classes[CLASS_INT]))
        return eval_call_with(eval, eval_library_name(eval, "_evaluator", "contains"),
                              arguments->items, 2);
    Span span = range_span(eval, arguments->items[0]);
    Size zero = eval_size(eval, 0);
    Size offset = size_sub(value_size(eval, item), span.start);
    Size position = size_div(offset, span.step);
    return value_of_condition(
        size_and(size_eq(size_mod(offset, span.step), zero),
                 size_and(size_le(zero, position), size_lt(position, span.count))));
}

static Value fields(Eval *eval, Value self) {
    return value_tuple(eval, self.object->contents.items, 3);
}

static Value fields_equal(Eval *eval, const Arguments *arguments) {
    Value a = arguments->items[0];
    Value b = arguments->items[1];
    if (a.kind != b.kind)
        return value_not_implemented();
    if (a.kind == VALUE_SLICE)
        return eval_binary(eval, AST_EQ, fields(eval, a), fields(eval, b));
    return eval_binary(eval, AST_EQ, flow_collect(eval, a), flow_collect(eval, b));
}

static Value fields_repr(Eval *eval, const Arguments *arguments) {
    Value self = arguments->items[0];
    return value_str(eval, arena_printf(eval->arena, "%s%s", value_type_name(eval, self),
                                        builtin_repr(eval, fields(eval, self)).string->bytes));
}

static Value slice_make(Eval *eval, const Arguments *arguments) {
    const Value *items = arguments->items;
    if (arguments->count == 2)
        return value_slice(eval, value_none(), items[1], value_none());
    return value_slice(eval, items[1], items[2], arguments->count > 3 ? items[3] : value_none());
}

const Native *slice_natives(BuiltinClass which) {
    static const Native range[] = {
        {"__new__", range_make, 2, 4, 0},
        {"__len__", range_length, 1, 1, 0},
        {"__getitem__", range_get, 2, 2, 0},
        {"__contains__", range_contains, 2, 2, 0},
        {"__eq__", fields_equal, 2, 2, 0},
        {"__repr__", fields_repr, 1, 1, 0},
        {0},
    };
    static const Native slice[] = {
        {"__new__", slice_make, 2, 4, 0},
        {"__eq__", fields_equal, 2, 2, 0},
        {"__repr__", fields_repr, 1, 1, 0},
        {0},
    };
    return which == CLASS_RANGE ? range : which == CLASS_SLICE ? slice : NULL;
}
