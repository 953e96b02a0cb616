/* Widening a pattern until it covers one more value. */
#include "frontend/flow/widen.h"

#include "frontend/tensor/tensor.h"

enum { DEEPEST_VALUE = 48 };

Pattern *pattern_copy(const Join *join, const Pattern *pattern) {
    return arena_copy(join->eval->arena, pattern, sizeof *pattern);
}

const Pattern *pattern_same(Eval *eval, Value value) {
    return arena_copy(eval->arena, &(Pattern){PATTERN_SAME, .value = value}, sizeof(Pattern));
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

static const View *view_in(const Changes *heap, Value value) {
    if (value.kind == VALUE_TENSOR)
        value = heap_contents(heap, value.object)->payload;
    return value.kind == VALUE_VIEW ? value.view : NULL;
}

IrType pattern_type_in(const Changes *heap, Value value) {
    const View *view = view_in(heap, value);
    return view                     ? view->type
           : value.kind == VALUE_IR ? value.ir->type
                                    : (IrType){.dtype = DTYPE_F64};
}

static Layout layout_in(const Join *join, const Changes *heap, Value value) {
    const View *view = view_in(heap, value);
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

static const Pattern *conflict(Join *join, const Pattern *pattern, Value value) {
    join->conflict =
        arena_printf(join->eval->arena, "%s against %s", describe(join, join->base, pattern->value),
                     describe(join, join->side, value));
    return NULL;
}

/* Whether a storage may be that of several items, which stacking them would set apart. */
static bool may_repeat(const Join *join, const Origins *sources, Origin origin) {
    enum { MOST_COMPARED = 64 };
    const Object *storage = origin.object;
    bool recurs = origin.side != 0 && !join->condition && join->beside_run && !storage->is_column &&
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
static bool admit(Join *join, const Pattern *pattern, const Changes *heap, Value value) {
    const View *view = view_in(heap, value);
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
    origin.may_repeat = is_mutable && join->in_items && may_repeat(join, pattern->sources, origin);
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

static Value child_of(Eval *eval, const Pattern *pattern, Object *object, const Contents *contents,
                      int index) {
    if (index < contents->count)
        return contents->items[index];
    if (index == contents->count)
        return value_is_sequence(pattern->value) ? payload_of(contents) : contents->payload;
    return value_object(object_attributes(eval, object));
}

static const Pattern *cover_items(Join *join, const Pattern *element, const Changes *heap,
                                  const Contents *contents);

static Pattern *open_sequence(Join *join, Pattern *pattern, const Changes *heap,
                              const Contents *contents) {
    Size length = sequence_length(join->eval, contents);
    pattern->kind = PATTERN_SEQUENCE;
    pattern->extent = (Extent){.first = length};
    pattern->count = 1;
    pattern->children = ARENA_ARRAY(join->eval->arena, const Pattern *, 1);
    pattern->children[0] = cover_items(join, NULL, heap, contents);
    return pattern->children[0] || contents->count == 0 ? pattern : NULL;
}

static bool has_attributes(const Object *object) {
    return object->kind != VALUE_TUPLE && !object->cls->as_class->is_builtin;
}

/* A root is the object itself, so its attributes stay as they are. */
static Pattern *open_object(Join *join, Pattern *pattern, const Changes *heap, bool is_root) {
    Eval *eval = join->eval;
    Object *object = pattern->value.object;
    const Contents *contents = heap_contents(heap, object);
    if (value_is_sequence(pattern->value) && contents_have_runs(contents)) {
        join->conflict = "a subclass of list that has a run-time length cannot be replaced here";
        return is_root || !has_attributes(object) ? open_sequence(join, pattern, heap, contents)
                                                  : NULL;
    }
    Contents layout = contents_copy(eval, contents);
    pattern->kind = PATTERN_OBJECT;
    pattern->layout = arena_copy(eval->arena, &layout, sizeof layout);
    pattern->count = contents->count + 1 + (!is_root && has_attributes(object));
    pattern->children = ARENA_ARRAY(eval->arena, const Pattern *, pattern->count);
    for (int i = 0; i < pattern->count; i++)
        pattern->children[i] = pattern_same(eval, child_of(eval, pattern, object, contents, i));
    return pattern;
}

static Pattern *blank_pattern(const Join *join, Value value) {
    return pattern_copy(join, &(Pattern){.value_kind = form_of(value),
                                         .value = value,
                                         .sources = ARENA_NEW(join->eval->arena, Origins)});
}

static Pattern *open(Join *join, const Changes *heap, Value value) {
    Pattern *pattern = blank_pattern(join, value);
    if (!admit(join, pattern, heap, value))
        return NULL;
    if (value_is_integral(value)) {
        pattern->kind = PATTERN_NUMBER;
        pattern->extent.first = value_size(join->eval, value);
        return pattern;
    }
    if (!has_elements(value))
        return open_object(join, pattern, heap, false);
    IrType type = pattern_type_in(heap, value);
    Extent *axes = ARENA_ARRAY(join->eval->arena, Extent, type.rank);
    for (int k = 0; k < type.rank; k++)
        axes[k].first = type.shape[k];
    pattern->kind = PATTERN_TENSOR;
    pattern->dtype = type.dtype;
    pattern->rank = type.rank;
    pattern->axes = axes;
    pattern->strides = layout_in(join, heap, value);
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

static const Pattern *loosen_opened(Join *join, const Changes *heap, Pattern *pattern) {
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
    if (outlives_its_side(join, value))
        return pattern_same(join->eval, value);
    bool can_open = value_is_integral(value) || has_elements(value) || is_structure(value);
    if (!can_open || join->depth >= DEEPEST_VALUE) {
        join->conflict = arena_printf(join->eval->arena, "%s cannot be kept at run time",
                                      describe(join, heap, value));
        return NULL;
    }
    join->depth++;
    const Pattern *pattern = loosen_opened(join, heap, open(join, heap, value));
    join->depth--;
    return pattern;
}

/* Things that are there on some paths only: an unbound variable, or None among items. */

Maybe maybe_of(Eval *eval, Value value, Value otherwise) {
    if (value.kind == VALUE_MAYBE)
        return *value.maybe;
    bool is_there = value_is_set(value) && !value_same(value, otherwise);
    return (Maybe){eval_size(eval, is_there), is_there ? value : value_unset(), otherwise};
}

static const Pattern *open_maybe(Join *join, const Pattern *pattern, Value otherwise,
                                 bool stays_alone) {
    Pattern *maybe = blank_pattern(join, pattern->value);
    maybe->kind = PATTERN_MAYBE;
    maybe->otherwise = otherwise;
    maybe->count = 1;
    maybe->children = ARENA_ARRAY(join->eval->arena, const Pattern *, 1);
    maybe->extent.first = eval_size(join->eval, 1);
    maybe->children[0] = pattern;
    if (pattern->kind == PATTERN_SAME) {
        Maybe old = maybe_of(join->eval, pattern->value, otherwise);
        maybe->extent.first = old.is_bound;
        maybe->children[0] = !value_is_set(old.value) ? NULL
                             : stays_alone            ? pattern_loosen(join, join->base, old.value)
                                                      : pattern_same(join->eval, old.value);
        if (value_is_set(old.value) && !maybe->children[0])
            return NULL;
    }
    if (join->in_items)
        maybe->extent = (Extent){.mode = EXTENT_VARYING};
    return maybe;
}

static const Pattern *with_child(const Join *join, const Pattern *pattern, Extent extent,
                                 const Pattern *child) {
    if (extent_same(extent, pattern->extent) && child == pattern->children[0])
        return pattern;
    Pattern *widened = pattern_copy(join, pattern);
    widened->extent = extent;
    widened->children = arena_copy(join->eval->arena, (const void *)&child, sizeof child);
    return widened;
}

const Pattern *pattern_widen_maybe(Join *join, const Pattern *pattern, Value value,
                                   Value otherwise) {
    Maybe added = maybe_of(join->eval, value, otherwise);
    bool is_there = value_is_set(added.value);
    if (pattern->kind != PATTERN_MAYBE)
        pattern = open_maybe(join, pattern, otherwise, !is_there);
    if (!pattern)
        return NULL;
    Extent extent = pattern->extent;
    const Pattern *child = pattern->children[0];
    extent_widen(join, &extent, added.is_bound, ROLE_BOOL);
    if (is_there)
        child = child ? pattern_widen(join, child, added.value)
                      : pattern_loosen(join, join->side, added.value);
    return is_there && !child ? NULL : with_child(join, pattern, extent, child);
}

/* Sequences. */

/* Whether a run is what is left of an earlier one, after an item that was taken out of it. */
static bool follows_its_start(const Contents *contents, int at) {
    if (at < 2 || contents->items[at - 2].kind != VALUE_RUN)
        return false;
    const Run *start = contents->items[at - 2].run;
    const Run *rest = contents->items[at].run;
    return rest->columns.items == start->columns.items && rest->step == start->step &&
           rest->start ==
               size_add(start->start, size_times(size_plus(start->count, 1), start->step));
}

static const Pattern *cover_item(Join *join, const Pattern *element, Value item) {
    if (!element && item.kind != VALUE_MAYBE)
        return pattern_loosen(join, join->side, item);
    element = element ? element : pattern_same(join->eval, value_none());
    bool had_none = element->kind == PATTERN_SAME && element->value.kind == VALUE_NONE;
    if (element->kind == PATTERN_MAYBE || item.kind == VALUE_MAYBE ||
        had_none != (item.kind == VALUE_NONE))
        return pattern_widen_maybe(join, element, item, value_none());
    return pattern_widen(join, element, item);
}

static const Pattern *cover_items(Join *join, const Pattern *element, const Changes *heap,
                                  const Contents *contents) {
    Join outer = *join;
    join->side = heap;
    join->in_items = true;
    join->beside_run = contents_have_runs(contents);
    for (int i = 0; i < contents->count; i++) {
        Value part = contents->items[i];
        if (part.kind == VALUE_RUN && !run_is_stackable(join->eval, part.run)) {
            join->conflict =
                "the pieces of a split cannot be kept as they are; copy them to a list one by one";
            element = NULL;
        } else {
            Value item = part.kind == VALUE_RUN ? run_sample(join->eval, part.run) : part;
            const Run *run = part.kind == VALUE_RUN ? part.run : NULL;
            join->has_cut_run = run && follows_its_start(contents, i);
            element = cover_item(join, element, item);
            if (element && element->sources && run && run->identity &&
                !admit(join, element, heap, value_object(run->identity)))
                element = NULL;
        }
        if (element && !columns_fit(join->eval, element)) {
            join->conflict = "the items of a list differ in more than one size";
            element = NULL;
        }
        if (!element)
            break;
    }
    join->side = outer.side;
    join->in_items = outer.in_items;
    join->beside_run = outer.beside_run;
    join->has_cut_run = outer.has_cut_run;
    return element;
}

const Pattern *pattern_of_items(Join *join, const Pattern *element, Values parts) {
    return cover_items(join, element, join->side,
                       &(Contents){.items = (Value *)parts.items, .count = parts.count});
}

/* The items of an object pattern are no longer told apart. Widening them has not kept their values,
 * so only a pattern that is still as it was opened can go this way. */
static const Pattern *as_sequence(Join *join, const Pattern *pattern) {
    Contents first = *pattern->layout;
    first.items = ARENA_ARRAY(join->eval->arena, Value, first.count);
    for (int i = 0; i < first.count; i++) {
        const Pattern *child = pattern->children[i];
        first.items[i] =
            child->kind == PATTERN_SAME ? child->value : pattern_sample(join->eval, child);
    }
    return open_sequence(join, pattern_copy(join, pattern), join->base, &first);
}

static const Pattern *widen_sequence(Join *join, const Pattern *pattern, const Contents *contents) {
    if (pattern->kind == PATTERN_OBJECT)
        pattern = as_sequence(join, pattern);
    if (!pattern)
        return NULL;
    Extent extent = pattern->extent;
    extent_widen(join, &extent, sequence_length(join->eval, contents), ROLE_LENGTH);
    const Pattern *element = cover_items(join, pattern->children[0], join->side, contents);
    return !element && contents->count > 0 ? NULL : with_child(join, pattern, extent, element);
}

/* Origins. */

const Pattern *pattern_trap(const Join *join, const Trap *trap) {
    return pattern_same(join->eval, (Value){.kind = VALUE_TRAP, .trap = trap});
}

static bool same_keys(const Contents *a, const Contents *b) {
    for (int i = 0; a->keys && b->keys && i < a->count; i++) {
        if (!value_same(a->keys[i], b->keys[i]))
            return false;
    }
    return true;
}

static const Pattern *widen_child(Join *join, const Pattern *pattern, Value value,
                                  const Object *object, int index) {
    if (pattern_is_trap(pattern))
        return pattern;
    bool is_item = index < heap_contents(join->side, object)->count;
    if (value.kind == VALUE_TRAP && is_item)
        return pattern_trap(join, value.trap);
    /* Within a step of a loop there is no way to go on once for each constant. */
    bool is_named = is_item && (object->kind == VALUE_FRAME ||
                                (object->kind == VALUE_DICT && object->holds_attributes));
    if (is_named && join->condition && !join->can_split && !join->in_items &&
        pattern->kind == PATTERN_SAME && !value_same(pattern->value, value) &&
        choice_admits(pattern->value) && choice_admits(value))
        return choice_widen(join, pattern, value);
    /* Between calls, no variable is taken for dead. */
    return object->kind == VALUE_FRAME && is_item && (join->condition || join->index)
               ? variable_widen(join, pattern, value, object->as_frame, index)
               : pattern_widen(join, pattern, value);
}

static const Pattern *widen_contents(Join *join, const Pattern *pattern, Value value) {
    Object *object = value.object;
    const Contents *contents = heap_contents(join->side, object);
    bool fits = pattern->kind == PATTERN_OBJECT && contents->count == pattern->layout->count &&
                same_keys(contents, pattern->layout);
    if (value_is_sequence(value) && (!fits || contents_have_runs(contents)) &&
        (object->cls->as_class->is_builtin || value_same(pattern->value, value)))
        return widen_sequence(join, pattern, contents);
    if (!fits || (value_is_sequence(value) && contents_have_runs(contents)))
        return conflict(join, pattern, value);
    Pattern *widened = NULL;
    for (int i = 0; i < pattern->count; i++) {
        const Pattern *child = pattern->children[i];
        Value part = child_of(join->eval, pattern, object, contents, i);
        const Pattern *next = widen_child(join, child, part, object, i);
        if (!next && contents->keys && i < contents->count && contents->keys[i].kind == VALUE_STR)
            join->conflict = arena_printf(join->eval->arena, "in '%s', %s",
                                          contents->keys[i].string->bytes, join->conflict);
        if (!next)
            return NULL;
        if (next != child && !widened) {
            widened = pattern_copy(join, pattern);
            widened->children = arena_copy(join->eval->arena, (const void *)pattern->children,
                                           (size_t)pattern->count * sizeof child);
        }
        if (widened)
            widened->children[i] = next;
    }
    return widened ? widened : pattern;
}

static const Pattern *widen_tensor(Join *join, const Pattern *pattern, Value value) {
    IrType type = pattern_type_in(join->side, value);
    if (type.dtype != pattern->dtype || type.rank != pattern->rank)
        return conflict(join, pattern, value);
    Extent axes[MAX_RANK];
    Layout strides = layout_in(join, join->side, value);
    bool changed = strides > pattern->strides;
    for (int k = 0; k < type.rank; k++) {
        axes[k] = pattern->axes[k];
        if (!extent_widen(join, &axes[k], type.shape[k], ROLE_AXIS))
            return conflict(join, pattern, value);
        changed |= !extent_same(axes[k], pattern->axes[k]);
    }
    if (!changed)
        return pattern;
    Pattern *widened = pattern_copy(join, pattern);
    widened->strides = strides > pattern->strides ? strides : pattern->strides;
    widened->axes = arena_copy(join->eval->arena, axes, (size_t)type.rank * sizeof(Extent));
    return widened;
}

static const Pattern *widen_number(Join *join, const Pattern *pattern, Value value) {
    Extent extent = pattern->extent;
    extent_widen(join, &extent, value_size(join->eval, value),
                 pattern->value_kind == VALUE_BOOL ? ROLE_BOOL : ROLE_INT);
    if (extent_same(extent, pattern->extent))
        return pattern;
    Pattern *widened = pattern_copy(join, pattern);
    widened->extent = extent;
    return widened;
}

static bool can_join(const Join *join, Value a, Value b) {
    if (form_of(a) != form_of(b))
        return false;
    if (!is_structure(a))
        return value_is_integral(a) || has_elements(a);
    /* Two modules are two modules, however alike. */
    bool are_distinct = a.kind == VALUE_INSTANCE && is_older(join, a) && is_older(join, b);
    return a.object->cls == b.object->cls && !are_distinct && join->depth < DEEPEST_VALUE;
}

const Pattern *pattern_widen(Join *join, const Pattern *pattern, Value value) {
    eval_spend(join->eval, 1);
    if (pattern->kind == PATTERN_SAME && value_same(pattern->value, value))
        return pattern;
    if (!join->in_items && (pattern->kind == PATTERN_CHOICE ||
                            pattern->value.kind == VALUE_CHOICE || value.kind == VALUE_CHOICE))
        return choice_widen(join, pattern, value);
    if (!can_join(join, pattern->value, value))
        return conflict(join, pattern, value);
    if (pattern->kind == PATTERN_SAME)
        pattern = join->in_items
                      ? loosen_opened(join, join->base, open(join, join->base, pattern->value))
                      : open(join, join->base, pattern->value);
    if (!pattern || !admit(join, pattern, join->side, value))
        return NULL;
    if (pattern->kind == PATTERN_NUMBER)
        return widen_number(join, pattern, value);
    if (pattern->kind == PATTERN_TENSOR)
        return widen_tensor(join, pattern, value);
    join->depth++;
    pattern = widen_contents(join, pattern, value);
    join->depth--;
    return pattern;
}

/* Roots. */

static const Pattern *open_root(Join *join, const Changes *heap, Object *object) {
    Value payload = heap_contents(heap, object)->payload;
    if (payload.kind == VALUE_TRAP)
        return pattern_trap(join, payload.trap);
    return open_object(join, blank_pattern(join, value_object(object)), heap, true);
}

static const Pattern *widen_root(Join *join, const Root *root) {
    Value payload = heap_contents(join->side, root->object)->payload;
    if (pattern_is_trap(root->pattern))
        return root->pattern;
    if (payload.kind == VALUE_TRAP)
        return pattern_trap(join, payload.trap);
    return widen_contents(join, root->pattern, value_object(root->object));
}

static bool add_roots(Join *join, Roots *roots, Map *seen, const Changes *changes, bool alone) {
    for (int i = 0; changes && i < changes->objects.count; i++) {
        Object *object = changes->objects.items[i];
        if (map_get(seen, object))
            continue;
        map_put(join->eval->arena, seen, object, object);
        const Pattern *pattern = open_root(join, alone ? join->side : join->base, object);
        if (pattern && alone && !pattern_is_trap(pattern))
            pattern = loosen_opened(join, join->side, pattern_copy(join, pattern));
        if (!pattern)
            return false;
        VEC_PUSH(join->eval->arena, roots, (Root){object, pattern});
    }
    return true;
}

bool roots_widen(Join *join, Roots *roots, bool alone, bool *changed) {
    Arena *arena = join->eval->arena;
    Roots all = {0};
    Map seen = {0};
    for (int i = 0; i < roots->count; i++) {
        VEC_PUSH(arena, &all, roots->items[i]);
        map_put(arena, &seen, roots->items[i].object, roots->items[i].object);
    }
    if (!add_roots(join, &all, &seen, join->base, alone) ||
        !add_roots(join, &all, &seen, join->side, alone))
        return false;

    Roots widened = {0};
    bool differs = false;
    for (int i = 0; i < all.count; i++) {
        Root root = all.items[i];
        const Pattern *pattern = alone ? root.pattern : widen_root(join, &root);
        if (!pattern)
            return false;
        /* An object that was touched, but is as it was, needs no root. */
        bool is_new_sequence = i >= roots->count && pattern->kind == PATTERN_SEQUENCE;
        bool is_same = pattern == root.pattern && !alone && !join->condition && !is_new_sequence;
        if (i < roots->count || !is_same)
            VEC_PUSH(arena, &widened, (Root){root.object, pattern});
        differs |= !is_same;
    }
    *roots = widened;
    *changed |= differs;
    return true;
}
