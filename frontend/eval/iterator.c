/* Iterators. Most can say how many items are left and give any one of them, which is what lets a
 * `for` statement become one loop of the IR. */
#include "frontend/eval/sequence.h"
#include "frontend/flow/flow.h"

/* Each has its sources as items, and how far it has come as its payload. */
enum {
    ITERATOR_ITEMS,     /* a list, a tuple or a range */
    ITERATOR_VALUES,    /* a dict, and its length at the start */
    ITERATOR_ENUMERATE, /* an iterator */
    ITERATOR_ZIP,       /* iterators */
};

static Value iterator_new(Eval *eval, int kind, Values sources, Value position) {
    Object *iterator = object_new(eval, eval->classes[CLASS_ITERATOR]);
    iterator->iterator_kind = kind;
    contents_splice(eval, &iterator->contents, 0, 0, sources.items, sources.count);
    iterator->contents.payload = position;
    return value_object(iterator);
}

static Value over(Eval *eval, Value source) {
    return iterator_new(eval, ITERATOR_ITEMS, (Values){&source, 1}, value_int(0));
}

Value eval_iterator_over(Eval *eval, Values items) {
    return over(eval, sequence_new(eval, VALUE_TUPLE, items.items, items.count));
}

Value eval_iterator_over_values(Eval *eval, Object *dict) {
    Values items = table_items(eval, dict);
    if (items.count < dict->contents.count) /* some keys are absent on this path */
        return eval_iterator_over(eval, items);
    Value sources[] = {value_object(dict), value_int(items.count)};
    return iterator_new(eval, ITERATOR_VALUES, (Values){sources, 2}, value_int(0));
}

static bool is_compound(const Object *iterator) {
    return iterator->iterator_kind >= ITERATOR_ENUMERATE;
}

Value iterator_of(Eval *eval, Value iterable) {
    Value iterator = eval_special(eval, iterable, "__iter__", NULL, 0);
    if (value_is_set(iterator))
        return iterator;
    if (!value_is_set(class_lookup(eval, value_class(eval, iterable), "__getitem__")))
        eval_raise(eval, "TypeError", "'%s' object is not iterable",
                   value_type_name(eval, iterable));
    return eval_call_with(eval, eval_library_name(eval, "_evaluator", "index_each"), &iterable, 1);
}

static Value resolve(Eval *eval, Value iterator) {
    eval_check_depth(eval);
    return iterator.kind == VALUE_GENERATOR ? generator_rest(eval, iterator.object) : iterator;
}

static Size position_of(Eval *eval, const Object *iterator) {
    return value_size(eval, heap_read(eval, iterator)->payload);
}

static Size zip_remaining(Eval *eval, const Contents *contents, bool *is_listed) {
    Size least = contents->count ? NULL : eval_size(eval, 0);
    for (int i = 0; i < contents->count; i++) {
        Size count = iterator_remaining(eval, contents->items[i], is_listed);
        for (int k = 0; k < i; k++)
            count = value_same(contents->items[k], contents->items[i]) ? NULL : count;
        if (!count)
            return NULL;
        /* An endless counter is a range that no sum with a size could hold. */
        bool is_endless = size_is_constant(count) && count->value > INT64_MAX / 4;
        if (!least || (size_is_constant(least) && least->value > INT64_MAX / 4))
            least = count;
        else if (!is_endless)
            least = size_min(least, count);
    }
    return least;
}

Size iterator_remaining(Eval *eval, Value iterator, bool *is_listed) {
    iterator = resolve(eval, iterator);
    if (iterator.kind != VALUE_ITERATOR)
        return NULL;
    const Contents *contents = heap_read(eval, iterator.object);
    if (is_compound(iterator.object))
        return zip_remaining(eval, contents, is_listed);
    Value source = contents->items[0];
    Size length = NULL;
    if (source.kind == VALUE_RANGE) {
        length = range_span(eval, source).count;
    } else if (source.kind == VALUE_DICT) {
        if (source.object->contents.count != contents->items[1].integer)
            eval_raise(eval, "RuntimeError", "dictionary changed size during iteration");
        length = value_size(eval, contents->items[1]);
        *is_listed = true;
    } else {
        length = sequence_length(eval, heap_read(eval, source.object));
        *is_listed |= !contents_have_runs(&source.object->contents);
    }
    return size_max(size_sub(length, position_of(eval, iterator.object)), eval_size(eval, 0));
}

static Value dict_value(Eval *eval, Object *dict, Size position) {
    if (size_is_constant(position) && position->value < dict->contents.count)
        return table_get(eval, dict, dict->contents.keys[position->value]);
    Values items = table_items(eval, dict);
    return sequence_item(eval, value_tuple(eval, items.items, items.count).object, position);
}

Value iterator_peek(Eval *eval, Value iterator, Size ahead) {
    const Object *self = resolve(eval, iterator).object;
    if (iterator.kind == VALUE_GENERATOR)
        generator_check_item(eval, iterator.object);
    Value first = self->contents.count ? self->contents.items[0] : value_none();
    Size position = size_add(position_of(eval, self), ahead);
    if (self->iterator_kind == ITERATOR_ITEMS && first.kind == VALUE_RANGE) {
        Span span = range_span(eval, first);
        return value_of_size(size_add(span.start, size_mul(position, span.step)));
    }
    if (self->iterator_kind == ITERATOR_ITEMS)
        return sequence_item(eval, first.object, position);
    if (self->iterator_kind == ITERATOR_VALUES)
        return dict_value(eval, first.object, position);
    Value tuple = value_tuple(eval, NULL, 0);
    if (self->iterator_kind == ITERATOR_ENUMERATE)
        list_append(eval, tuple.object, value_of_size(position));
    for (int i = 0; i < self->contents.count; i++)
        list_append(eval, tuple.object, iterator_peek(eval, self->contents.items[i], ahead));
    return tuple;
}

static void advance(Eval *eval, Object *iterator, Size count) {
    Size position = size_add(position_of(eval, iterator), count);
    heap_save(eval, iterator)->payload = value_of_size(position);
}

void iterator_skip(Eval *eval, Value iterator, Size count) {
    Object *self = resolve(eval, iterator).object;
    advance(eval, self, count);
    for (int i = 0; is_compound(self) && i < self->contents.count; i++)
        iterator_skip(eval, self->contents.items[i], count);
}

/* zip learns that one source has ended only after it has taken an item from those before it. */
void iterator_finish(Eval *eval, Value iterator) {
    static const Trap doubt = {.problem = "only the run time knows where this iterator stopped"};
    if (iterator.kind != VALUE_ITERATOR || !is_compound(iterator.object) ||
        iterator.object->contents.payload.kind == VALUE_TRAP)
        return;
    const Contents *sources = &iterator.object->contents;
    bool is_listed = false;
    Size remaining = iterator_remaining(eval, iterator, &is_listed);
    bool is_certain = remaining && size_is(remaining, 0);
    if (remaining && size_is_constant(remaining) && !is_certain)
        return;
    for (int i = 0; i < sources->count; i++) {
        Value source = sources->items[i];
        Size left = iterator_remaining(eval, source, &is_listed);
        if (i + 1 == sources->count || !left || size_is(left, 0)) {
            iterator_finish(eval, source);
            return;
        }
        is_certain &= size_is_constant(left);
        if (is_certain)
            iterator_skip(eval, source, eval_size(eval, 1));
        else
            heap_save(eval, source.object)->payload = (Value){.kind = VALUE_TRAP, .trap = &doubt};
    }
}

static void call_next(Eval *eval, void *data) {
    Value *iterator = data;
    Value item = eval_special(eval, *iterator, "__next__", NULL, 0);
    if (!value_is_set(item))
        eval_raise(eval, "TypeError", "'%s' object is not an iterator",
                   value_type_name(eval, *iterator));
    *iterator = item;
}

static Value step_sources(Eval *eval, Object *iterator) {
    Value tuple = value_tuple(eval, NULL, 0);
    if (iterator->iterator_kind == ITERATOR_ENUMERATE)
        list_append(eval, tuple.object, iterator->contents.payload);
    for (int i = 0; i < iterator->contents.count; i++) {
        Value item = iterator_next(eval, iterator->contents.items[i]);
        if (!value_is_set(item))
            return item;
        list_append(eval, tuple.object, item);
    }
    advance(eval, iterator, eval_size(eval, 1));
    return tuple;
}

/* Steps through known items without making sizes. False if anything is not known. */
static bool next_known(Eval *eval, Object *iterator, Value *item) {
    Value position = iterator->contents.payload;
    if (iterator->iterator_kind != ITERATOR_ITEMS || position.kind != VALUE_INT)
        return false;
    const Object *source = iterator->contents.items[0].object;
    const Value *parts = source->contents.items;
    if (source->kind == VALUE_RANGE) {
        int64_t number = 0;
        if (parts[0].kind != VALUE_INT || parts[1].kind != VALUE_INT ||
            parts[2].kind != VALUE_INT ||
            __builtin_mul_overflow(position.integer, parts[2].integer, &number) ||
            __builtin_add_overflow(number, parts[0].integer, &number))
            return false;
        bool is_inside =
            parts[2].integer > 0 ? number < parts[1].integer : number > parts[1].integer;
        *item = is_inside ? value_int(number) : value_unset();
    } else {
        if (value_is_set(source->contents.payload))
            return false;
        *item = position.integer < source->contents.count ? parts[position.integer] : value_unset();
    }
    if (value_is_set(*item))
        heap_save(eval, iterator)->payload.integer++;
    return true;
}

Value iterator_next(Eval *eval, Value iterator) {
    Value known;
    if (iterator.kind == VALUE_ITERATOR && next_known(eval, iterator.object, &known))
        return known;
    bool is_listed = false;
    Size remaining = iterator_remaining(eval, iterator, &is_listed);
    if (remaining) {
        if (!flow_decide(eval, size_le(eval_size(eval, 1), remaining))) {
            iterator_finish(eval, iterator);
            return value_unset();
        }
        Value item = iterator_peek(eval, iterator, eval_size(eval, 0));
        iterator_skip(eval, iterator, eval_size(eval, 1));
        return item;
    }
    if (iterator.kind == VALUE_ITERATOR)
        return step_sources(eval, iterator.object);
    if (eval_protect(eval, call_next, &iterator))
        return iterator;
    Thrown thrown = eval->thrown;
    if (!thrown_is(eval, &thrown, "StopIteration"))
        eval_throw(eval, thrown);
    return value_unset();
}

static Value iterate_items(Eval *eval, const Arguments *arguments) {
    return over(eval, arguments->items[0]);
}

static Value itself(Eval *eval, const Arguments *arguments) {
    (void)eval;
    return arguments->items[0];
}

static Value iter(Eval *eval, const Arguments *arguments) {
    if (arguments->count == 1)
        return iterator_of(eval, arguments->items[0]);
    return eval_call(eval, eval_library_name(eval, "_evaluator", "CallIterator"), arguments);
}

static Value next(Eval *eval, const Arguments *arguments) {
    Value item = iterator_next(eval, arguments->items[0]);
    if (!value_is_set(item) && arguments->count == 1)
        eval_raise(eval, "StopIteration", "the iterator has no more items");
    return value_is_set(item) ? item : arguments->items[1];
}

static Value reverse_items(Eval *eval, const Arguments *arguments) {
    Value self = arguments->items[0];
    if (self.kind != VALUE_RANGE)
        return eval_iterator_over(eval, sequence_reversed(eval, self.object));
    Span span = range_span(eval, self);
    Size last = size_add(span.start, size_mul(size_plus(span.count, -1), span.step));
    return over(eval,
                range_new(eval, last, size_sub(span.start, span.step), size_times(span.step, -1)));
}

static Value reversed(Eval *eval, const Arguments *arguments) {
    Value iterator = eval_special(eval, arguments->items[0], "__reversed__", NULL, 0);
    if (value_is_set(iterator))
        return iterator;
    eval_length(eval, arguments->items[0]);
    Value items = flow_collect(eval, arguments->items[0]);
    return eval_iterator_over(eval, sequence_reversed(eval, items.object));
}

static Value only_keyword(Eval *eval, const Arguments *arguments, const char *name) {
    Value value = arguments_keyword(eval, arguments, name);
    if (arguments->keywords && arguments->keywords->contents.count > value_is_set(value))
        eval_raise(eval, "TypeError", "the only keyword argument here is '%s'", name);
    return value;
}

static Value enumerate(Eval *eval, const Arguments *arguments) {
    Value start = only_keyword(eval, arguments, "start");
    start = arguments->count > 1 ? arguments->items[1] : start;
    Value source = iterator_of(eval, arguments->items[0]);
    start = value_is_set(start) ? value_of_size(value_size(eval, start)) : value_int(0);
    if (generator_is_fresh(source))
        return eval_call_with(eval, eval_library_name(eval, "_evaluator", "count_each"),
                              (Value[]){source, start}, 2);
    return iterator_new(eval, ITERATOR_ENUMERATE, (Values){&source, 1}, start);
}

static Value zip(Eval *eval, const Arguments *arguments) {
    Value strict = only_keyword(eval, arguments, "strict");
    bool is_strict = value_is_set(strict) && eval_truth(eval, strict);
    Value *sources = ARENA_ARRAY(eval->arena, Value, arguments->count);
    Size first = NULL;
    for (int i = 0; i < arguments->count; i++) {
        sources[i] = iterator_of(eval, arguments->items[i]);
        if (!is_strict)
            continue;
        bool is_listed = false;
        if (!iterator_remaining(eval, sources[i], &is_listed))
            sources[i] = over(eval, flow_collect(eval, sources[i]));
        Size count = iterator_remaining(eval, sources[i], &is_listed);
        first = first ? first : count;
        flow_check(eval, size_eq(first, count), "ValueError", "zip() was given %z items beside %z",
                   count, first);
    }
    return iterator_new(eval, ITERATOR_ZIP, (Values){sources, arguments->count}, value_int(0));
}

const Native *iterator_natives(BuiltinClass which) {
    static const Native iterable[] = {
        {"__iter__", iterate_items, 1, 1, 0}, {"__reversed__", reverse_items, 1, 1, 0}, {0}};
    static const Native iterator[] = {
        {"__iter__", itself, 1, 1, 0}, {"__next__", next, 1, 1, 0}, {0}};
    if (which == CLASS_TUPLE || which == CLASS_LIST || which == CLASS_RANGE)
        return iterable;
    return which == CLASS_ITERATOR || which == CLASS_GENERATOR ? iterator : NULL;
}

const Native iterator_functions[] = {
    {"iter", iter, 1, 2, 0},
    {"next", next, 1, 2, 0},
    {"reversed", reversed, 1, 1, 0},
    {"enumerate", enumerate, 1, 2, NATIVE_KEYWORDS},
    {"zip", zip, 0, NATIVE_ANY, NATIVE_KEYWORDS},
    {0},
};
