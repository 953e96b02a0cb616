/* The methods of list and tuple that also work at a length known only at run time. */
#include "frontend/flow/pattern.h"

enum { SHORTEST_BLANK_RUN = 17 };

static Object *self_of(const Arguments *arguments) {
    return arguments->items[0].object;
}

static Values own_parts(Eval *eval, const Arguments *arguments) {
    const Contents *contents = heap_read(eval, self_of(arguments));
    return (Values){contents->items, contents->count};
}

static Size own_length(Eval *eval, const Arguments *arguments) {
    return sequence_length(eval, heap_read(eval, self_of(arguments)));
}

static Value like_self(Eval *eval, const Arguments *arguments, Values parts) {
    return sequence_new(eval, arguments->items[0].kind, parts.items, parts.count);
}

static void extend(Eval *eval, Object *sequence, Value iterable) {
    Values parts = sequence_parts(eval, iterable);
    sequence_splice(eval, sequence, sequence->contents.count, 0, parts);
}

static Value tuple_make(Eval *eval, const Arguments *arguments) {
    Object *tuple = object_new(eval, self_of(arguments));
    if (arguments->count > 1)
        extend(eval, tuple, arguments->items[1]);
    return value_object(tuple);
}

static Value list_clear(Eval *eval, const Arguments *arguments) {
    table_clear(eval, self_of(arguments));
    return value_none();
}

static Value list_extend(Eval *eval, const Arguments *arguments) {
    extend(eval, self_of(arguments), arguments->items[1]);
    return value_none();
}

static Value list_initialise(Eval *eval, const Arguments *arguments) {
    list_clear(eval, arguments);
    return arguments->count > 1 ? list_extend(eval, arguments) : value_none();
}

static Value list_add_in_place(Eval *eval, const Arguments *arguments) {
    list_extend(eval, arguments);
    return arguments->items[0];
}

static Value length(Eval *eval, const Arguments *arguments) {
    return value_of_size(own_length(eval, arguments));
}

static Size position_of(Eval *eval, const Arguments *arguments, Value index) {
    return slice_position(eval, index, own_length(eval, arguments),
                          arguments->items[0].kind == VALUE_LIST ? "list" : "tuple");
}

static Value get_item(Eval *eval, const Arguments *arguments) {
    Object *self = self_of(arguments);
    Value index = arguments->items[1];
    if (index.kind == VALUE_INT && !value_is_set(self->contents.payload) && index.integer >= 0 &&
        index.integer < self->contents.count)
        return self->contents.items[index.integer];
    if (index.kind == VALUE_RUNTIME_INT && !contents_have_runs(&self->contents))
        flow_prefer_known(eval, index.size);
    if (index.kind != VALUE_SLICE)
        return sequence_item(eval, self, position_of(eval, arguments, index));
    const Value *bounds = index.object->contents.items;
    if (!value_is_given(bounds[0]) && !value_is_given(bounds[1]) &&
        value_same(bounds[2], value_int(-1)))
        return like_self(eval, arguments, sequence_reversed(eval, self));
    Span span = slice_span(eval, index, own_length(eval, arguments));
    return like_self(eval, arguments, sequence_slice(eval, self, span));
}

static void set_slice(Eval *eval, Object *list, Span span, Value iterable) {
    Values parts = sequence_parts(eval, iterable);
    if (size_is(span.step, 1)) {
        sequence_replace(eval, list, span.start, span.count, parts);
        return;
    }
    Values items = value_items(eval, sequence_new(eval, VALUE_LIST, parts.items, parts.count));
    if (flow_known(eval, span.count) != items.count)
        eval_raise(eval, "ValueError", "cannot assign %d items to a slice of another size",
                   items.count);
    for (int i = 0; i < items.count; i++)
        sequence_store(eval, list, size_add(span.start, size_times(span.step, i)), items.items[i]);
}

static Value set_item(Eval *eval, const Arguments *arguments) {
    Value index = arguments->items[1];
    if (index.kind == VALUE_SLICE)
        set_slice(eval, self_of(arguments), slice_span(eval, index, own_length(eval, arguments)),
                  arguments->items[2]);
    else
        sequence_store(eval, self_of(arguments), position_of(eval, arguments, index),
                       arguments->items[2]);
    return value_none();
}

static Value copy(Eval *eval, const Arguments *arguments) {
    return like_self(eval, arguments, own_parts(eval, arguments));
}

static Value add(Eval *eval, const Arguments *arguments) {
    if (arguments->items[1].kind != arguments->items[0].kind)
        return value_not_implemented();
    Value sum = copy(eval, arguments);
    extend(eval, sum.object, arguments->items[1]);
    return sum;
}

static Value multiply(Eval *eval, const Arguments *arguments) {
    Value factor = arguments->items[1];
    if (!value_is_set(class_lookup(eval, value_class(eval, factor), "__index__")))
        return value_not_implemented();
    Size times = size_max(value_size(eval, factor), eval_size(eval, 0));
    Values parts = own_parts(eval, arguments);
    /* A long list of None is most likely about to be filled by a time loop. */
    bool is_blank = parts.count == 1 && parts.items[0].kind == VALUE_NONE && !eval->now.in_setup &&
                    size_proves_le(eval_size(eval, SHORTEST_BLANK_RUN), times);
    if (is_blank ||
        (!size_is_constant(times) && parts.count == 1 && parts.items[0].kind != VALUE_RUN)) {
        flow_prefer_known(eval, times);
        Value run = columns_repeat(eval, parts.items[0], times);
        return like_self(eval, arguments, (Values){&run, 1});
    }
    Value product = like_self(eval, arguments, (Values){0});
    int64_t count = parts.count > 0 ? flow_known(eval, times) : 0;
    eval_spend(eval, count);
    for (int64_t i = 0; i < count; i++)
        sequence_splice(eval, product.object, product.object->contents.count, 0, parts);
    return product;
}

/* Comparing shapes must not fork, so the conditions are combined. */
static Value equals(Eval *eval, const Arguments *arguments) {
    Value other = arguments->items[1];
    if (other.kind != arguments->items[0].kind)
        return value_not_implemented();
    Size count = own_length(eval, arguments);
    Size other_count = sequence_length(eval, heap_read(eval, other.object));
    Size equal = size_eq(count, other_count);
    if (size_is(count, 0) || size_is(other_count, 0) || size_is(equal, 0))
        return value_of_condition(equal);
    if (!flow_decide(eval, equal))
        return value_bool(false);
    if (!size_is_constant(flow_simplify(eval->now.facts, count)) &&
        !size_is_constant(other_count)) {
        Value function = eval_library_name(eval, "_sequences", "first_difference");
        return eval_binary(eval, AST_EQ, eval_call(eval, function, arguments),
                           value_of_size(count));
    }
    equal = eval_size(eval, 1);
    int64_t known = flow_known(eval, size_is_constant(count) ? count : other_count);
    for (int64_t i = 0; i < known && !size_is(equal, 0); i++) {
        Value a = sequence_item(eval, self_of(arguments), eval_size(eval, i));
        Value b = sequence_item(eval, other.object, eval_size(eval, i));
        eval_spend(eval, 1);
        if (!value_same(a, b))
            equal = size_and(equal, eval_condition(eval, eval_binary(eval, AST_EQ, a, b)));
    }
    return value_of_condition(equal);
}

static Value append(Eval *eval, const Arguments *arguments) {
    list_append(eval, self_of(arguments), arguments->items[1]);
    return value_none();
}

static Value insert(Eval *eval, const Arguments *arguments) {
    Values item = {arguments->items + 2, 1};
    if (value_same(arguments->items[1], value_int(0))) {
        sequence_splice(eval, self_of(arguments), 0, 0, item);
        return value_none();
    }
    Value tail = value_slice(eval, arguments->items[1], value_none(), value_none());
    Span span = slice_span(eval, tail, own_length(eval, arguments));
    sequence_replace(eval, self_of(arguments), span.start, eval_size(eval, 0), item);
    return value_none();
}

static Value pop(Eval *eval, const Arguments *arguments) {
    Size position =
        position_of(eval, arguments, arguments->count > 1 ? arguments->items[1] : value_int(-1));
    Value item = sequence_item(eval, self_of(arguments), position);
    sequence_replace(eval, self_of(arguments), position, eval_size(eval, 1), (Values){0});
    return item;
}

static Value delete_item(Eval *eval, const Arguments *arguments) {
    if (arguments->items[1].kind != VALUE_SLICE) {
        pop(eval, arguments);
        return value_none();
    }
    Span span = slice_span(eval, arguments->items[1], own_length(eval, arguments));
    if (!size_is(span.step, 1))
        return eval_call_builtin(eval, CLASS_LIST, "__delitem__", arguments);
    sequence_replace(eval, self_of(arguments), span.start, span.count, (Values){0});
    return value_none();
}

static Value reverse(Eval *eval, const Arguments *arguments) {
    Object *self = self_of(arguments);
    sequence_splice(eval, self, 0, self->contents.count, sequence_reversed(eval, self));
    return value_none();
}

/* clang-format off */
#define SEQUENCE_METHODS                                                                           \
    {"__len__", length, 1, 1, 0},                                                                  \
    {"__getitem__", get_item, 2, 2, 0},                                                            \
    {"__add__", add, 2, 2, 0},                                                                     \
    {"__mul__", multiply, 2, 2, 0},                                                                \
    {"__rmul__", multiply, 2, 2, 0},                                                               \
    {"__eq__", equals, 2, 2, 0}
/* clang-format on */

const Native *sequence_natives(BuiltinClass which) {
    static const Native tuple[] = {SEQUENCE_METHODS, {"__new__", tuple_make, 1, 2, 0}, {0}};
    static const Native list[] = {
        SEQUENCE_METHODS,
        {"__init__", list_initialise, 1, 2, 0},
        {"__setitem__", set_item, 3, 3, 0},
        {"__delitem__", delete_item, 2, 2, 0},
        {"__iadd__", list_add_in_place, 2, 2, 0},
        {"append", append, 2, 2, 0},
        {"clear", list_clear, 1, 1, 0},
        {"copy", copy, 1, 1, 0},
        {"extend", list_extend, 2, 2, 0},
        {"insert", insert, 3, 3, 0},
        {"pop", pop, 1, 2, 0},
        {"reverse", reverse, 1, 1, 0},
        {0},
    };
    return which == CLASS_TUPLE ? tuple : which == CLASS_LIST ? list : NULL;
}
