/* Reading, slicing and changing lists and tuples, which may hold runs. */
#include "frontend/eval/sequence.h"

#include "frontend/flow/pattern.h"

typedef VEC(Value) Parts;

Value run_value(Eval *eval, Run run) {
    return (Value){.kind = VALUE_RUN, .run = arena_copy(eval->arena, &run, sizeof run)};
}

Value run_item(Eval *eval, const Run *run, Size position) {
    Size row = size_add(run->start, size_times(position, run->step));
    if (run->element)
        return columns_item(eval, run, row);
    Value index = value_of_size(row);
    return eval_call_with(eval, run->getter, &index, 1);
}

static void splice_parts(Eval *eval, Contents *contents, int at, int removed, Values parts) {
    contents_splice(eval, contents, at, removed, parts.items, parts.count);
    eval_spend(eval, parts.count / 16);
    for (int i = 0; i < parts.count; i++) {
        if (parts.items[i].kind == VALUE_RUN)
            contents->payload = value_bool(true);
    }
}

Value sequence_new(Eval *eval, ValueKind kind, const Value *items, int count) {
    Object *sequence =
        object_new(eval, eval->classes[kind == VALUE_LIST ? CLASS_LIST : CLASS_TUPLE]);
    splice_parts(eval, &sequence->contents, 0, 0, (Values){items, count});
    return value_object(sequence);
}

static Values parts_of(Eval *eval, const Object *sequence) {
    const Contents *contents = heap_read(eval, sequence);
    return (Values){contents->items, contents->count};
}

Values sequence_parts(Eval *eval, Value iterable) {
    bool is_plain = value_is_sequence(iterable) &&
                    (iterable.object->cls->as_class->is_builtin ||
                     class_lookup(eval, iterable.object->cls, "__iter__").kind == VALUE_NATIVE);
    return parts_of(eval, is_plain ? iterable.object : flow_collect(eval, iterable).object);
}

Values sequence_computed_parts(Eval *eval, Value iterable) {
    Values parts = sequence_parts(eval, iterable);
    Value computed = value_list(eval, NULL, 0);
    for (int i = 0; i < parts.count; i++) {
        Values more = {parts.items + i, 1};
        if (parts.items[i].kind == VALUE_RUN && !run_is_stackable(eval, parts.items[i].run))
            more = parts_of(
                eval, flow_collect(eval, sequence_new(eval, VALUE_LIST, more.items, 1)).object);
        splice_parts(eval, &computed.object->contents, computed.object->contents.count, 0, more);
    }
    return parts_of(eval, computed.object);
}

static Size part_length(Eval *eval, Value part) {
    return part.kind == VALUE_RUN ? part.run->count : eval_size(eval, 1);
}

Size sequence_length(Eval *eval, const Contents *contents) {
    if (!contents_have_runs(contents))
        return eval_size(eval, contents->count);
    Size length = eval_size(eval, 0);
    for (int i = 0; i < contents->count; i++)
        length = size_add(length, part_length(eval, contents->items[i]));
    return length;
}

Values sequence_items(Eval *eval, Object *sequence) {
    Values parts = parts_of(eval, sequence);
    if (!contents_have_runs(&sequence->contents))
        return parts;
    Parts items = {0};
    for (int i = 0; i < parts.count; i++) {
        Value part = parts.items[i];
        Size length = flow_simplify(eval->now.facts, part_length(eval, part));
        if (!size_is_constant(length)) {
            flow_prefer_known(eval, length);
            eval_unsupported(eval, "this needs a %s whose length is known at compile time",
                             class_name(sequence->cls));
        }
        eval_spend(eval, length->value);
        for (int64_t k = 0; k < length->value; k++)
            VEC_PUSH(eval->arena, &items,
                     part.kind == VALUE_RUN ? run_item(eval, part.run, eval_size(eval, k)) : part);
    }
    return (Values){items.items, items.count};
}

Values value_items(Eval *eval, Value iterable) {
    Values parts = sequence_parts(eval, iterable);
    for (int i = 0; i < parts.count; i++) {
        if (parts.items[i].kind == VALUE_RUN)
            return sequence_items(eval,
                                  sequence_new(eval, VALUE_LIST, parts.items, parts.count).object);
    }
    return parts;
}

void sequence_splice(Eval *eval, Object *list, int at, int removed, Values parts) {
    splice_parts(eval, heap_touch(eval, list), at, removed, parts);
}

void list_splice(Eval *eval, Object *list, int at, int removed, const Value *items, int count) {
    if (contents_have_runs(heap_read(eval, list))) {
        Values known = sequence_items(eval, list);
        sequence_splice(eval, list, 0, list->contents.count, known);
        list->contents.payload = value_unset();
    }
    contents_splice(eval, heap_touch(eval, list), at, removed, items, count);
}

void list_append(Eval *eval, Object *list, Value item) {
    sequence_splice(eval, list, list->contents.count, 0, (Values){&item, 1});
}

static Value part_of_run(Eval *eval, const Run *whole, Size start, Size count, int64_t step) {
    Run run = *whole;
    run.start = size_add(whole->start, size_times(start, whole->step));
    run.count = count;
    if (__builtin_mul_overflow(whole->step, step, &run.step))
        eval_raise(eval, "OverflowError", "the step of this slice is too large");
    return run_value(eval, run);
}

static void push_run_part(Eval *eval, Parts *out, const Run *run, Size start, Size count) {
    if (!size_is(count, 0))
        VEC_PUSH(eval->arena, out, part_of_run(eval, run, start, count, 1));
}

/* All of a sequence as one run; VALUE_UNSET if its items are not of one kind. */
static Value as_one_run(Eval *eval, Object *sequence, const char **why) {
    Values parts = parts_of(eval, sequence);
    if (parts.count == 1 && parts.items[0].kind == VALUE_RUN)
        return parts.items[0];
    Value plain = sequence_new(eval, VALUE_LIST, parts.items, parts.count);
    return columns_run(eval, sequence_computed_parts(eval, plain), why);
}

const Run *sequence_run(Eval *eval, Object *sequence) {
    const char *why = "";
    Value run = as_one_run(eval, sequence, &why);
    if (!value_is_set(run))
        eval_unsupported(eval, "the items of this list must be of one type here: %s", why);
    return run.run;
}

Value sequence_unzip(Eval *eval, Value rows) {
    const char *why = NULL;
    Value whole = columns_run(eval, sequence_computed_parts(eval, rows), &why);
    const Pattern *row = value_is_set(whole) ? whole.run->element : NULL;
    if (!row || row->kind != PATTERN_OBJECT || !value_is_sequence(row->value))
        return value_unset();
    flow_check(eval, size_le(eval_size(eval, 1), whole.run->count), "ValueError",
               "zip() was given an empty list of rows");
    Value columns = value_tuple(eval, NULL, 0);
    Run field = *whole.run;
    for (int i = 0; i < row->layout->count; i++) {
        field.element = row->children[i];
        field.columns.count = columns_of(eval, field.element).count;
        Value run = run_value(eval, field);
        list_append(eval, columns.object, sequence_new(eval, VALUE_TUPLE, &run, 1));
        field.columns.items += field.columns.count;
    }
    return columns;
}

/* The part that provably holds a position, with the position within it; or -1. */
static int locate(Eval *eval, Values parts, Size *position) {
    Size offset = *position;
    for (int i = 0; i < parts.count; i++) {
        Size length = part_length(eval, parts.items[i]);
        if ((i == 0 || flow_proves(eval, size_le(eval_size(eval, 0), offset))) &&
            (i + 1 == parts.count || flow_proves(eval, size_lt(offset, length)))) {
            *position = offset;
            return i;
        }
        offset = size_sub(offset, length);
    }
    return -1;
}

typedef struct {
    Values parts;
    Size position;
} Search;

static Value search_parts(Eval *eval, void *data) {
    const Search *search = data;
    Size offset = search->position;
    for (int i = 0;; i++) {
        Value part = search->parts.items[i];
        Size length = part_length(eval, part);
        if (i + 1 == search->parts.count || flow_decide(eval, size_lt(offset, length)))
            return part.kind == VALUE_RUN ? run_item(eval, part.run, offset) : part;
        offset = size_sub(offset, length);
    }
}

/* An item that is going to be changed leaves its run, and becomes an item of the sequence itself.
 */
static Value take_out(Eval *eval, Object *sequence, int at, Size position) {
    Run run = *sequence->contents.items[at].run;
    run.gives_away = true;
    Value item = run_item(eval, &run, position);
    heap_touch(eval, run.identity)->payload = (Value){
        .kind = VALUE_TRAP, .trap = pattern_alias_trap(eval, run.trap ? *run.trap : (Trap){0})};
    run.gives_away = false;
    run.identity = run_new_identity(eval);
    Size next = size_plus(position, 1);
    Parts parts = {0};
    push_run_part(eval, &parts, &run, eval_size(eval, 0), position);
    VEC_PUSH(eval->arena, &parts, item);
    push_run_part(eval, &parts, &run, next, size_sub(run.count, next));
    contents_splice(eval, heap_save(eval, sequence), at, 1, parts.items, parts.count);
    return item;
}

static Value item_of_run(Eval *eval, Object *sequence, int at, Size position) {
    Run run = *sequence->contents.items[at].run;
    if (!run.identity || run.identity->read_only || !eval->now.region)
        return run_item(eval, &run, position);
    uint64_t place = eval->trace = trace_mix(eval->trace, 5);
    if (flow_lesson(eval, place))
        return take_out(eval, sequence, at, position);
    run.trap = flow_trap(eval, (Trap){place, 1, eval->heap.clock, NULL});
    return run_item(eval, &run, position);
}

Value sequence_item(Eval *eval, Object *sequence, Size position) {
    enum { MOST_SEARCHED_PARTS = 8 };
    Values parts = parts_of(eval, sequence);
    if (!contents_have_runs(&sequence->contents)) {
        position = flow_simplify(eval->now.facts, position);
        if (size_is_constant(position) && position->value >= 0 && position->value < parts.count)
            return parts.items[position->value];
        flow_prefer_known(eval, position);
    }
    if (parts.count == 0)
        eval_raise(eval, "IndexError", "the %s is empty", class_name(sequence->cls));
    int at = locate(eval, parts, &position);
    if (at >= 0)
        return parts.items[at].kind == VALUE_RUN ? item_of_run(eval, sequence, at, position)
                                                 : parts.items[at];
    const char *why = NULL;
    Value run =
        parts.count > MOST_SEARCHED_PARTS ? as_one_run(eval, sequence, &why) : value_unset();
    if (value_is_set(run))
        return run_item(eval, run.run, position);
    return flow_region(eval, search_parts, &(Search){parts, position});
}

/* Cuts each part to [start, stop). False if it is not known whether some single item is in. */
static bool cut_parts(Eval *eval, Values parts, Size start, Size stop, Parts *out) {
    Size zero = eval_size(eval, 0);
    Size offset = zero;
    for (int i = 0; i < parts.count; i++) {
        Value part = parts.items[i];
        Size length = part_length(eval, part);
        Size from = size_min(size_max(size_sub(start, offset), zero), length);
        Size count = size_max(size_sub(size_min(size_sub(stop, offset), length), from), zero);
        offset = size_add(offset, length);
        if (part.kind == VALUE_RUN)
            push_run_part(eval, out, part.run, from, count);
        else if (size_is(count, 1))
            VEC_PUSH(eval->arena, out, part);
        else if (!size_is(count, 0))
            return false;
    }
    return true;
}

Values sequence_slice(Eval *eval, Object *sequence, Span span) {
    Parts out = {0};
    Values parts = parts_of(eval, sequence);
    int64_t step = span.step->value;
    if (!contents_have_runs(&sequence->contents)) {
        if (size_is_constant(span.start) && size_is_constant(span.count)) {
            eval_spend(eval, span.count->value / 16);
            for (int64_t i = 0; i < span.count->value; i++)
                VEC_PUSH(eval->arena, &out, parts.items[span.start->value + i * step]);
            return (Values){out.items, out.count};
        }
        flow_prefer_known(eval, span.start);
        flow_prefer_known(eval, span.count);
    }
    if (step != 1 || !cut_parts(eval, parts, span.start, size_add(span.start, span.count), &out)) {
        out.count = 0;
        VEC_PUSH(eval->arena, &out,
                 part_of_run(eval, sequence_run(eval, sequence), span.start, span.count, step));
    }
    return (Values){out.items, out.count};
}

Values sequence_reversed(Eval *eval, Object *sequence) {
    Values parts = parts_of(eval, sequence);
    Value *reversed = ARENA_ARRAY(eval->arena, Value, parts.count);
    eval_spend(eval, parts.count / 16);
    for (int i = 0; i < parts.count; i++) {
        Value part = parts.items[parts.count - 1 - i];
        reversed[i] =
            part.kind == VALUE_RUN
                ? part_of_run(eval, part.run, size_plus(part.run->count, -1), part.run->count, -1)
                : part;
    }
    return (Values){reversed, parts.count};
}

void sequence_replace(Eval *eval, Object *list, Size start, Size count, Values parts) {
    if (!contents_have_runs(heap_read(eval, list))) {
        flow_prefer_known(eval, start);
        flow_prefer_known(eval, count);
        if (size_is_constant(start) && size_is_constant(count)) {
            sequence_splice(eval, list, (int)start->value, (int)count->value, parts);
            return;
        }
    }
    Size one = eval_size(eval, 1);
    Size stop = size_add(start, count);
    Size length = sequence_length(eval, &list->contents);
    Values before = sequence_slice(eval, list, (Span){eval_size(eval, 0), start, one});
    Values after = sequence_slice(eval, list, (Span){stop, size_sub(length, stop), one});
    Value result = sequence_new(eval, VALUE_LIST, before.items, before.count);
    sequence_splice(eval, result.object, before.count, 0, parts);
    sequence_splice(eval, result.object, before.count + parts.count, 0, after);
    *heap_touch(eval, list) = result.object->contents;
}

/* To take such a run apart would fork for each of its items. */
static bool has_flagged_run(Values parts) {
    for (int i = 0; i < parts.count; i++) {
        const Pattern *element =
            parts.items[i].kind == VALUE_RUN ? parts.items[i].run->element : NULL;
        if (element && element->kind == PATTERN_MAYBE)
            return true;
    }
    return false;
}

void sequence_store(Eval *eval, Object *list, Size position, Value item) {
    Values parts = parts_of(eval, list);
    if (size_is_constant(position) && size_is_constant(sequence_length(eval, &list->contents)) &&
        !(contents_have_runs(&list->contents) && has_flagged_run(parts))) {
        list_splice(eval, list, (int)position->value, 1, &item, 1);
        return;
    }
    if (contents_have_runs(&list->contents)) {
        const char *why = NULL;
        Value whole = size_is_constant(position) ? value_unset() : as_one_run(eval, list, &why);
        Value run = !value_is_set(whole) ? whole : columns_store(eval, whole.run, position, item);
        if (parts.count == 1 && value_same(run, parts.items[0]))
            return;
        if (value_is_set(run)) {
            sequence_splice(eval, list, 0, parts.count, (Values){&run, 1});
            return;
        }
    }
    sequence_replace(eval, list, position, eval_size(eval, 1), (Values){&item, 1});
}
