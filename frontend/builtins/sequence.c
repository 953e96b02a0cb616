/* Indices and slices, and the methods of tuples and lists that search, compare or sort. Where the
 * run time decides the length or the order, these leave the work to lib/_sequences.py. */
#include "frontend/builtins/natives.h"

#include <string.h>

enum { LONGEST_FORKING_SORT = 3 };

static int64_t clamp_bound(int64_t bound, int64_t length, int64_t lowest) {
    if (bound < 0)
        return bound + length < lowest ? lowest : bound + length;
    return bound > length + lowest ? length + lowest : bound;
}

int64_t builtin_bound(Eval *eval, Value bound, int64_t absent, int64_t length) {
    return value_is_given(bound) ? clamp_bound(value_integer(eval, bound), length, 0) : absent;
}

Span builtin_span(Eval *eval, Value slice, int64_t length) {
    const Value *parts = slice.object->contents.items;
    int64_t step = value_is_given(parts[2]) ? value_integer(eval, parts[2]) : 1;
    if (step == 0)
        eval_raise(eval, "ValueError", "slice step cannot be zero");
    int64_t lowest = step > 0 ? 0 : -1;
    Span span = {step > 0 ? 0 : length - 1, step > 0 ? length : -1, step, 0};
    if (value_is_given(parts[0]))
        span.start = clamp_bound(value_integer(eval, parts[0]), length, lowest);
    if (value_is_given(parts[1]))
        span.stop = clamp_bound(value_integer(eval, parts[1]), length, lowest);
    if (step > 0 ? span.start < span.stop : span.start > span.stop)
        span.count = (span.stop - span.start - (step > 0 ? 1 : -1)) / step + 1;
    return span;
}

int64_t builtin_position(Eval *eval, Value sequence, Value index, int64_t length) {
    int64_t position = value_integer(eval, index);
    if (position < -length || position >= length)
        eval_raise(eval, "IndexError", "%s index out of range", value_type_name(eval, sequence));
    return position < 0 ? position + length : position;
}

static Value slice_indices(Eval *eval, const Arguments *arguments) {
    int64_t length = value_integer(eval, arguments->items[1]);
    if (length < 0)
        eval_raise(eval, "ValueError", "length should not be negative");
    Span span = builtin_span(eval, arguments->items[0], length);
    Value parts[] = {value_int(span.start), value_int(span.stop), value_int(span.step)};
    return value_tuple(eval, parts, COUNT_OF(parts));
}

static Values items_of(Eval *eval, Value sequence) {
    return builtin_snapshot(eval, value_items(eval, sequence));
}

static bool has_known_length(Eval *eval, Value sequence) {
    return size_is_constant(eval_length(eval, sequence));
}

/* Whether the items can be compared without a fork. Of a tuple, only the first part is looked at,
 * since it usually decides. */
static bool has_known_items(Eval *eval, Value sequence) {
    Values items = value_items(eval, sequence);
    for (int i = 0; i < items.count; i++) {
        Value item = items.items[i];
        if (value_is_sequence(item) && !has_known_length(eval, item))
            return false;
        if (value_is_sequence(item) && value_items(eval, item).count > 0)
            item = value_items(eval, item).items[0];
        if (value_is_runtime_number(item) || item.kind == VALUE_TENSOR)
            return false;
    }
    return true;
}

static Value call_looping(Eval *eval, const char *name, const Value *items, int count) {
    return eval_call_with(eval, eval_library_name(eval, "_sequences", name), items, count);
}

/* The position of the argument `item` within the optional bounds after it, or -1. */
static int find_item(Eval *eval, const Arguments *arguments) {
    Values items = items_of(eval, arguments->items[0]);
    Value start = arguments->count > 2 ? arguments->items[2] : value_none();
    Value stop = arguments->count > 3 ? arguments->items[3] : value_none();
    int64_t end = builtin_bound(eval, stop, items.count, items.count);
    for (int64_t i = builtin_bound(eval, start, 0, items.count); i < end; i++)
        if (eval_equal(eval, items.items[i], arguments->items[1]))
            return (int)i;
    return -1;
}

/* Run-time numbers give a run-time answer, where eval_equal would fork once for each. */
static Value sequence_contains(Eval *eval, const Arguments *arguments) {
    Values items = items_of(eval, arguments->items[0]);
    Value sought = arguments->items[1];
    Value found = value_bool(false);
    for (int i = 0; i < items.count; i++) {
        Value item = items.items[i];
        bool is_open = (value_is_runtime_number(sought) && value_is_known_number(item)) ||
                       (value_is_runtime_number(item) && value_is_known_number(sought));
        if (is_open)
            found = eval_binary(eval, AST_BIT_OR, found, eval_binary(eval, AST_EQ, item, sought));
        else if (eval_equal(eval, item, sought))
            return value_bool(true);
    }
    return found;
}

static Value sequence_index(Eval *eval, const Arguments *arguments) {
    if (!has_known_length(eval, arguments->items[0]))
        return call_looping(eval, "index", arguments->items, arguments->count);
    int position = find_item(eval, arguments);
    if (position < 0)
        eval_raise(eval, "ValueError", "%s is not in %s",
                   builtin_repr(eval, arguments->items[1]).string->bytes,
                   value_type_name(eval, arguments->items[0]));
    return value_int(position);
}

static Value sequence_count(Eval *eval, const Arguments *arguments) {
    if (!has_known_length(eval, arguments->items[0]) ||
        !has_known_items(eval, arguments->items[0]) || value_is_runtime_number(arguments->items[1]))
        return call_looping(eval, "count", arguments->items, arguments->count);
    Values items = items_of(eval, arguments->items[0]);
    int count = 0;
    for (int i = 0; i < items.count; i++)
        count += eval_equal(eval, items.items[i], arguments->items[1]);
    return value_int(count);
}

static Value sequence_compare(Eval *eval, const Arguments *arguments, AstOperator op) {
    if (arguments->items[0].kind != arguments->items[1].kind)
        return value_not_implemented();
    eval_check_depth(eval);
    if (!has_known_length(eval, arguments->items[0]) ||
        !has_known_length(eval, arguments->items[1])) {
        const Value *pair =
            value_items(eval, call_looping(eval, "deciding_pair", arguments->items, 2)).items;
        return eval_binary(eval, op, pair[0], pair[1]);
    }
    Values a = items_of(eval, arguments->items[0]);
    Values b = items_of(eval, arguments->items[1]);
    for (int i = 0; i < a.count && i < b.count; i++)
        if (!eval_equal(eval, a.items[i], b.items[i]))
            return eval_binary(eval, op, a.items[i], b.items[i]);
    return value_bool(builtin_satisfies(op, a.count - b.count));
}

static NATIVE_VARIANT(sequence_lt, sequence_compare, AST_LT);
static NATIVE_VARIANT(sequence_le, sequence_compare, AST_LE);
static NATIVE_VARIANT(sequence_gt, sequence_compare, AST_GT);
static NATIVE_VARIANT(sequence_ge, sequence_compare, AST_GE);

/* Comparisons run Python code, which may have changed the list meanwhile. */
static Value replace_items(Eval *eval, Value list, const Value *items, int count) {
    list_splice(eval, list.object, 0, list.object->contents.count, items, count);
    return value_none();
}

static Value remove_span(Eval *eval, Value list, Values items, Span span) {
    Value *kept = (Value *)items.items;
    for (int64_t i = 0; i < span.count; i++)
        kept[span.start + i * span.step] = value_unset();
    int count = 0;
    for (int i = 0; i < items.count; i++)
        if (value_is_set(kept[i]))
            kept[count++] = kept[i];
    return replace_items(eval, list, kept, count);
}

static Value list_delete_item(Eval *eval, const Arguments *arguments) {
    Value list = arguments->items[0];
    Value index = arguments->items[1];
    Values items = items_of(eval, list);
    Span span = index.kind == VALUE_SLICE
                    ? builtin_span(eval, index, items.count)
                    : (Span){.start = builtin_position(eval, list, index, items.count), .count = 1};
    return remove_span(eval, list, items, span);
}

static Value list_remove(Eval *eval, const Arguments *arguments) {
    if (!has_known_length(eval, arguments->items[0]))
        return call_looping(eval, "remove", arguments->items, arguments->count);
    Values items = items_of(eval, arguments->items[0]);
    int position = find_item(eval, arguments);
    if (position < 0 || position >= items.count)
        eval_raise(eval, "ValueError", "list.remove(x): x not in list");
    return remove_span(eval, arguments->items[0], items, (Span){.start = position, .count = 1});
}

static Value list_repeat_in_place(Eval *eval, const Arguments *arguments) {
    Value list = arguments->items[0];
    Values items = value_items(eval, eval_binary(eval, AST_MUL, list, arguments->items[1]));
    replace_items(eval, list, items.items, items.count);
    return list;
}

typedef struct {
    Value key, item;
} Keyed;

/* A stable merge sort, which no inconsistent order can lead astray. */
static void sort(Eval *eval, Keyed *entries, Keyed *scratch, int count, bool descending) {
    if (count < 2)
        return;
    int half = count / 2;
    sort(eval, entries, scratch, half, descending);
    sort(eval, entries + half, scratch, count - half, descending);
    eval_spend(eval, count);
    memcpy(scratch, entries, (size_t)half * sizeof(Keyed));
    for (int left = 0, right = half, next = 0; left < half; next++) {
        bool takes_right = false;
        if (right < count) {
            Value keys[] = {entries[right].key, scratch[left].key};
            takes_right =
                eval_truth(eval, eval_binary(eval, AST_LT, keys[descending], keys[!descending]));
        }
        entries[next] = takes_right ? entries[right++] : scratch[left++];
    }
}

static Value list_sort(Eval *eval, const Arguments *arguments) {
    Value bound[2];
    builtin_bind(eval, arguments, 1, (const char *[]){"key", "reverse", NULL}, bound);
    Value list = arguments->items[0];
    Value keys = list;
    if (value_is_given(bound[0]))
        keys = call_looping(eval, "keys_of", (Value[]){list, bound[0]}, 2);
    bool descending = value_is_set(bound[1]) && eval_truth(eval, bound[1]);
    if (!has_known_length(eval, list) ||
        (value_items(eval, list).count > LONGEST_FORKING_SORT && !has_known_items(eval, keys)))
        return call_looping(eval, "sort", (Value[]){list, keys, value_bool(descending)}, 3);
    Values items = items_of(eval, list);
    Values known_keys = value_items(eval, keys);
    if (known_keys.count != items.count)
        eval_raise(eval, "ValueError", "list modified during sort");
    Value *sorted = (Value *)items.items;
    Keyed *entries = ARENA_ARRAY(eval_arena(eval), Keyed, 2 * (size_t)items.count);
    for (int i = 0; i < items.count; i++)
        entries[i] = (Keyed){known_keys.items[i], sorted[i]};
    sort(eval, entries, entries + items.count, items.count, descending);
    for (int i = 0; i < items.count; i++)
        sorted[i] = entries[i].item;
    return replace_items(eval, arguments->items[0], sorted, items.count);
}

/* clang-format off */
#define SEQUENCE_METHODS                                                                           \
    {"__contains__", sequence_contains, 2, 2, 0},                                                  \
    {"__ge__", sequence_ge, 2, 2, 0},                                                              \
    {"__gt__", sequence_gt, 2, 2, 0},                                                              \
    {"__le__", sequence_le, 2, 2, 0},                                                              \
    {"__lt__", sequence_lt, 2, 2, 0},                                                              \
    {"__repr__", builtin_plain_repr, 1, 1, 0},                                                     \
    {"count", sequence_count, 2, 2, 0},                                                            \
    {"index", sequence_index, 2, 4, 0}
/* clang-format on */

const Native builtin_tuple_methods[] = {SEQUENCE_METHODS, {0}};

const Native builtin_list_methods[] = {
    SEQUENCE_METHODS,
    {"__delitem__", list_delete_item, 2, 2, 0},
    {"__imul__", list_repeat_in_place, 2, 2, 0},
    {"remove", list_remove, 2, 2, 0},
    {"sort", list_sort, 1, 1, NATIVE_KEYWORDS},
    {0},
};

const Native builtin_slice_methods[] = {{"indices", slice_indices, 2, 2, 0}, {0}};
