/* The pattern of a single value: opened, so that its parts can be widened, or loosened, where only
 * one side has it. */
#include "frontend/flow/widen.h"

enum { DEEPEST_VALUE = 48 };

Pattern *pattern_copy(const Join *join, const Pattern *pattern) {
    return arena_copy(join->eval->arena, pattern, sizeof *pattern);
}

const Pattern *pattern_same(Eval *eval, Value value) {
    return arena_copy(eval->arena, &(Pattern){PATTERN_SAME, .value = value}, sizeof(Pattern));
}

const Pattern *pattern_trap(const Join *join, const Trap *trap) {
    return pattern_same(join->eval, (Value){.kind = VALUE_TRAP, .trap = trap});
}

/* Classifying values. */

/* Values of different forms can never be joined. */
static ValueKind form_of(Value value) {
    switch (value.kind) {
    case VALUE_RUNTIME_BOOL: return VALUE_BOOL;
    case VALUE_RUNTIME_INT: return VALUE_INT;
    case VALUE_RUNTIME_FLOAT: return VALUE_FLOAT;
    default: return value.kind;
    }
}

static bool has_elements(Value value) {
    return form_of(value) == VALUE_FLOAT || value.kind == VALUE_TENSOR ||
           value.kind == VALUE_VIEW || value.kind == VALUE_IR;
}

static bool is_structure(Value value) {
    return (value.kind >= VALUE_TUPLE && value.kind <= VALUE_INSTANCE) ||
           value.kind == VALUE_METHOD;
}

static bool is_older(const Join *join, Value value) {
    /* Among items, only what setup made keeps its identity. */
    return value.object->born < (join->in_items && is_structure(value) ? 1 : join->epoch);
}

bool pattern_can_join(const Join *join, Value a, Value b) {
    if (form_of(a) != form_of(b))
        return false;
    if (!is_structure(a))
        return value_is_integral(a) || has_elements(a);
    /* Two modules are two modules, however alike. */
    bool are_distinct = a.kind == VALUE_INSTANCE && is_older(join, a) && is_older(join, b);
    return a.object->cls == b.object->cls && !are_distinct && join->depth < DEEPEST_VALUE;
}

const View *pattern_view_in(const Changes *heap, Value value) {
    if (value.kind == VALUE_TENSOR)
        value = heap_contents(heap, value.object)->payload;
    return value.kind == VALUE_VIEW ? value.view : NULL;
}

IrType pattern_type_in(const Changes *heap, Value value) {
    const View *view = pattern_view_in(heap, value);
    return view                     ? view->type
           : value.kind == VALUE_IR ? value.ir->type
                                    : (IrType){.dtype = DTYPE_F64};
}

Layout pattern_layout_in(const Join *join, const Changes *heap, Value value) {
    const View *view = pattern_view_in(heap, value);
    return view ? layout_of(join->eval, view) : LAYOUT_ROW_MAJOR;
}

static const char *describe(const Join *join, const Changes *heap, Value value) {
    Eval *eval = join->eval;
    if (value.kind == VALUE_FLOW)
        return value.integer == FLOW_RETURN ? "a return" : "no return";
    if (value.kind == VALUE_NONE || !value_is_set(value))
        return value_is_set(value) ? "None" : "nothing";
    if (value.kind == VALUE_STR)
        return arena_printf(eval->arena, "'%.40s'", value.string->bytes);
    if (has_elements(value) && form_of(value) != VALUE_FLOAT) {
        IrType type = pattern_type_in(heap, value);
        return tensor_describe(eval, &type);
    }
    if (value.kind == VALUE_DICT || value.kind == VALUE_TUPLE)
        return arena_printf(eval->arena, "a %s of %d", value_type_name(eval, value),
                            heap_contents(heap, value.object)->count);
    if (value_is_object(value) && value.object->born == 0 && heap == join->side)
        return arena_printf(eval->arena, "another object, of type %s",
                            value_type_name(eval, value));
    return arena_printf(eval->arena, "a value of type %s", value_type_name(eval, value));
}

const Pattern *pattern_conflict(Join *join, const Pattern *pattern, Value value) {
    join->conflict =
        arena_printf(join->eval->arena, "%s against %s", describe(join, join->base, pattern->value),
                     describe(join, join->side, value));
    return NULL;
}

/* Whether a column gives each item a row of its own: as a whole run, or by the loop's index. */
static bool takes_rows_in_turn(const Join *join, const Object *storage, const View *view) {
    if (!storage->is_column || !view || !view->index)
        return storage->is_column;
    Size slope = join->index ? size_coefficient(view->index[0], join->index) : NULL;
    return slope && size_is_constant(slope) && slope->value != 0;
}

/* Whether a storage may be that of several items, which stacking them would set apart. */
static bool may_repeat(const Join *join, const Origins *sources, Origin origin, const View *view) {
    enum { MOST_COMPARED = 64 };
    const Object *storage = origin.object;
    bool recurs = origin.side != 0 && !join->condition && join->beside_run &&
                  !takes_rows_in_turn(join, storage, view) &&
                  (storage->born < join->epoch || storage->sources);
    for (int i = sources->count - 1; i >= 0 && !recurs; i--) {
        if (sources->items[i].side != origin.side)
            break;
        recurs = (sources->items[i].object == storage && !join->has_cut_run) ||
                 sources->count - i > MOST_COMPARED;
    }
    return recurs || storage->read_only;
}

/* An alias that has gone stale cannot be read, and so cannot be joined. */
bool pattern_admit(Join *join, const Pattern *pattern, const Changes *heap, Value value) {
    const View *view = pattern_view_in(heap, value);
    Object *object = view ? view->storage : value_is_object(value) ? value.object : NULL;
    if (!object)
        return true;
    Value payload = heap_contents(heap, object)->payload;
    if (payload.kind == VALUE_TRAP) {
        join->stale = payload.trap;
        join->conflict = payload.trap->problem;
        return false;
    }
    Origin origin = {object, heap == join->base ? 0 : join->eval->heap.clock, false};
    bool is_mutable = view || object->kind == VALUE_STORAGE ||
                      (object->kind >= VALUE_LIST && object->kind <= VALUE_SET);
    origin.may_repeat =
        is_mutable && join->in_items && may_repeat(join, pattern->sources, origin, view);
    const Origin *last = pattern->sources->count ? &VEC_LAST(pattern->sources) : NULL;
    if (is_mutable &&
        (origin.may_repeat || !(last && last->object == object && last->side == origin.side)))
        VEC_PUSH(join->eval->arena, pattern->sources, origin);
    /* The object can change apart from its storage, as by `unsqueeze_` or `detach_`. */
    if (value.kind == VALUE_TENSOR && !join->in_items)
        VEC_PUSH(join->eval->arena, pattern->sources, (Origin){value.object, origin.side, false});
    return true;
}

/* Opening: the pattern of one value, with its parts laid out. */

static Value payload_of(const Contents *contents) {
    return contents_have_runs(contents) ? value_unset() : contents->payload;
}

Value pattern_child_of(Eval *eval, const Pattern *pattern, Object *object, const Contents *contents,
                       int index) {
    const Contents *layout = pattern->layout;
    if (index < layout->count)
        return layout->keys ? keys_item(contents, layout->keys[index], index)
                            : contents->items[index];
    if (index == layout->count)
        return value_is_sequence(pattern->value) ? payload_of(contents) : contents->payload;
    return value_object(object_attributes(eval, object));
}

Pattern *pattern_open_sequence(Join *join, Pattern *pattern, const Changes *heap,
                               const Contents *contents) {
    Size length = sequence_length(join->eval, contents);
    pattern->kind = PATTERN_SEQUENCE;
    pattern->extent = (Extent){.first = length};
    pattern->count = 1;
    pattern->children = ARENA_ARRAY(join->eval->arena, const Pattern *, 1);
    pattern->children[0] = items_cover(join, NULL, heap, contents);
    return pattern->children[0] || contents->count == 0 ? pattern : NULL;
}

static bool has_attributes(const Object *object) {
    return object->kind != VALUE_TUPLE && !object->cls->as_class->is_builtin;
}

/* A root is the object itself, so its attributes stay as they are. */
Pattern *pattern_open_object(Join *join, Pattern *pattern, const Changes *heap, bool is_root) {
    Eval *eval = join->eval;
    Object *object = pattern->value.object;
    const Contents *contents = heap_contents(heap, object);
    if (value_is_sequence(pattern->value) && contents_have_runs(contents)) {
        join->conflict = "a subclass of list that has a run-time length cannot be replaced here";
        return is_root || !has_attributes(object)
                   ? pattern_open_sequence(join, pattern, heap, contents)
                   : NULL;
    }
    Contents layout = contents_copy(eval, contents);
    pattern->kind = PATTERN_OBJECT;
    pattern->layout = arena_copy(eval->arena, &layout, sizeof layout);
    pattern->count = contents->count + 1 + (!is_root && has_attributes(object));
    pattern->children = ARENA_ARRAY(eval->arena, const Pattern *, pattern->count);
    for (int i = 0; i < pattern->count; i++)
        pattern->children[i] =
            pattern_same(eval, pattern_child_of(eval, pattern, object, contents, i));
    return pattern;
}

Pattern *pattern_blank(const Join *join, Value value) {
    return pattern_copy(join, &(Pattern){.value_kind = form_of(value),
                                         .value = value,
                                         .sources = ARENA_NEW(join->eval->arena, Origins)});
}

Pattern *pattern_maybe(const Join *join, Value value, const Pattern *child, Value otherwise) {
    Pattern *maybe = pattern_blank(join, value);
    maybe->kind = PATTERN_MAYBE;
    maybe->extent.mode = EXTENT_VARYING;
    maybe->otherwise = otherwise;
    maybe->count = 1;
    maybe->children = arena_copy(join->eval->arena, (const void *)&child, sizeof child);
    return maybe;
}

Pattern *pattern_open(Join *join, const Changes *heap, Value value) {
    Pattern *pattern = pattern_blank(join, value);
    if (!pattern_admit(join, pattern, heap, value))
        return NULL;
    if (value_is_integral(value)) {
        pattern->kind = PATTERN_NUMBER;
        pattern->extent.first = value_size(join->eval, value);
        return pattern;
    }
    if (!has_elements(value))
        return pattern_open_object(join, pattern, heap, false);
    IrType type = pattern_type_in(heap, value);
    Extent *axes = ARENA_ARRAY(join->eval->arena, Extent, type.rank);
    for (int k = 0; k < type.rank; k++)
        axes[k].first = type.shape[k];
    pattern->kind = PATTERN_TENSOR;
    pattern->dtype = type.dtype;
    pattern->rank = type.rank;
    pattern->axes = axes;
    pattern->strides = pattern_layout_in(join, heap, value);
    pattern->lost = attributes_lose(join, NULL, heap, value);
    if (form_of(value) != VALUE_FLOAT)
        *(join->in_items ? &join->saw_listed_tensor : &join->saw_tensor) = true;
    return pattern;
}

/* Loosening: the pattern of a value that only one side has. */

static bool outlives_its_side(const Join *join, Value value) {
    if (join->in_items &&
        (value_is_integral(value) || has_elements(value) || value_is_sequence(value)))
        return false;
    if (value_is_object(value))
        return is_older(join, value);
    if (value.kind == VALUE_RUNTIME_BOOL || value.kind == VALUE_RUNTIME_INT)
        return join_is_outside(join, value.size);
    return value.kind != VALUE_CHOICE && value.kind != VALUE_RUNTIME_FLOAT &&
           value.kind != VALUE_VIEW && value.kind != VALUE_IR;
}

static Extent loose_extent(const Join *join, Extent extent) {
    return join_is_outside(join, extent.first) ? extent : (Extent){.mode = EXTENT_VARYING};
}

const Pattern *pattern_loosen_opened(Join *join, const Changes *heap, Pattern *pattern) {
    if (!pattern)
        return NULL;
    if (pattern->kind == PATTERN_NUMBER)
        pattern->extent = (Extent){.mode = EXTENT_VARYING};
    if (pattern->kind == PATTERN_SEQUENCE)
        pattern->extent = loose_extent(join, pattern->extent);
    Extent *axes = ARENA_ARRAY(join->eval->arena, Extent, pattern->rank);
    for (int k = 0; k < pattern->rank; k++)
        axes[k] = extent_loosen_axis(join, pattern->axes[k].first);
    pattern->axes = axes;
    for (int i = 0; pattern->kind == PATTERN_OBJECT && i < pattern->count; i++) {
        pattern->children[i] = pattern_loosen(join, heap, pattern->children[i]->value);
        if (!pattern->children[i])
            return NULL;
    }
    return pattern;
}

const Pattern *pattern_loosen(Join *join, const Changes *heap, Value value) {
    eval_spend(join->eval, 1);
    if (value.kind == VALUE_CHOICE && !join->in_items)
        return choice_widen(join, pattern_same(join->eval, value), value);
    if (value.kind == VALUE_MAYBE && join->in_items) {
        join->conflict = "a record in a list of run-time length cannot have an item that is "
                         "sometimes missing or None";
        return NULL;
    }
    if (value.kind == VALUE_MAYBE) {
        const Pattern *child = pattern_loosen(join, heap, value.maybe->value);
        return child ? pattern_maybe(join, value, child, value.maybe->otherwise) : NULL;
    }
    if (outlives_its_side(join, value))
        return pattern_same(join->eval, value);
    bool can_open = value_is_integral(value) || has_elements(value) || is_structure(value);
    if (!can_open || join->depth >= DEEPEST_VALUE) {
        join->conflict = arena_printf(join->eval->arena, "%s cannot be kept at run time",
                                      describe(join, heap, value));
        return NULL;
    }
    join->depth++;
    const Pattern *pattern = pattern_loosen_opened(join, heap, pattern_open(join, heap, value));
    join->depth--;
    return pattern;
}
