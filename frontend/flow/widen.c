/* Widening a pattern until it covers one more value. */
#include "frontend/flow/widen.h"

/* Things that are there on some paths only: an unbound variable, or None among items. */

Maybe maybe_of(Eval *eval, Value value, Value otherwise) {
    if (value.kind == VALUE_MAYBE)
        return *value.maybe;
    bool is_there = value_is_set(value) && !value_same(value, otherwise);
    return (Maybe){eval_size(eval, is_there), is_there ? value : value_unset(), otherwise};
}

static const Pattern *open_maybe(Join *join, const Pattern *pattern, Value otherwise,
                                 bool stays_alone) {
    Pattern *maybe = pattern_maybe(join, pattern->value, pattern, otherwise);
    maybe->extent = (Extent){.first = eval_size(join->eval, 1)};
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

const Pattern *pattern_with_child(const Join *join, const Pattern *pattern, Extent extent,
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
    return is_there && !child ? NULL : pattern_with_child(join, pattern, extent, child);
}

/* Objects, tensors and numbers. */

static bool same_keys(const Contents *a, const Contents *b) {
    for (int i = 0; a->keys && b->keys && i < a->count; i++) {
        if (!value_same(a->keys[i], b->keys[i]))
            return false;
    }
    return true;
}

static bool is_amid_several_forks(const Join *join) {
    enum { MOST_FORKS_AROUND = 2 };
    int around = 0;
    for (const IrNode *node = join->eval->now.builder.block->owner; node;
         node = node->parent->owner)
        around += node->op == OP_IF;
    return around > MOST_FORKS_AROUND;
}

/* Whether paths that differ in a None or in a key are to be joined with a flag, not kept apart. */
static bool takes_flag(const Join *join) {
    if (join->index)
        return join->is_last_resort;
    bool has_peeled_in_vain = join->condition && join->eval->now.loop && join->is_last_resort;
    if (has_peeled_in_vain || (join->condition && is_amid_several_forks(join)))
        flow_start_flagging_none(join->eval);
    return has_peeled_in_vain || flow_flags_none(join->eval);
}

/* Whether an attribute or an item needs a flag for being None. */
static bool may_be_none(const Join *join, const Pattern *pattern, Value value) {
    if (join->in_items || (pattern->kind == PATTERN_SAME && value_same(pattern->value, value)))
        return false;
    if (pattern->kind == PATTERN_MAYBE || pattern->value.kind == VALUE_MAYBE ||
        value.kind == VALUE_MAYBE)
        return true;
    return (pattern->value.kind == VALUE_NONE) != (value.kind == VALUE_NONE) && takes_flag(join);
}

static const Pattern *widen_child(Join *join, const Pattern *pattern, Value value,
                                  const Object *object, int index, bool is_item) {
    if (pattern_is_trap(pattern))
        return pattern;
    if (value.kind == VALUE_TRAP && is_item)
        return pattern_trap(join, value.trap);
    if (object->kind == VALUE_DICT && !is_item && keys_lose_order(pattern, value))
        return value_is_set(pattern->value) ? pattern : pattern_same(join->eval, value);
    if (object->kind == VALUE_DICT && is_item && !join->in_items && keys_need_flag(pattern, value))
        return keys_widen_item(join, pattern, value);
    /* Within a step of a loop there is no way to go on once for each constant. */
    bool is_named = is_item && (object->kind == VALUE_FRAME ||
                                (object->kind == VALUE_DICT && object->holds_attributes));
    if (is_named && join->condition && !join->can_split && !join->in_items &&
        pattern->kind == PATTERN_SAME && !value_same(pattern->value, value) &&
        choice_admits(pattern->value) && choice_admits(value))
        return choice_widen(join, pattern, value);
    if (is_item && object->kind == VALUE_DICT && may_be_none(join, pattern, value))
        return pattern_widen_maybe(join, pattern, value, value_none());
    /* Between calls, no variable is taken for dead. */
    return object->kind == VALUE_FRAME && is_item && (join->condition || join->index)
               ? variable_widen(join, pattern, value, object->as_frame, index)
               : pattern_widen(join, pattern, value);
}

/* A tuple or a list can have such an item only as one of run-time length can. A fork that can be
 * split does better to keep the items of a tuple apart. */
static bool has_item_that_may_be_none(const Join *join, const Pattern *pattern,
                                      const Contents *contents) {
    if (join->can_split && pattern->value.kind == VALUE_TUPLE)
        return false;
    for (int i = 0; i < contents->count; i++) {
        if (may_be_none(join, pattern->children[i], contents->items[i]))
            return true;
    }
    return false;
}

const Pattern *pattern_widen_contents(Join *join, const Pattern *pattern, Value value) {
    Object *object = value.object;
    const Contents *contents = heap_contents(join->side, object);
    bool fits = pattern->kind == PATTERN_OBJECT && contents->count == pattern->layout->count &&
                same_keys(contents, pattern->layout);
    if (value_is_sequence(value) &&
        (!fits || contents_have_runs(contents) ||
         has_item_that_may_be_none(join, pattern, contents)) &&
        (object->cls->as_class->is_builtin || value_same(pattern->value, value)))
        return items_widen(join, pattern, contents);
    if (!fits && value.kind == VALUE_DICT && !join->in_items &&
        (keys_have_flags(pattern, contents) || takes_flag(join))) {
        const Pattern *merged = keys_merge(join, pattern, object);
        fits = merged != NULL;
        pattern = fits ? merged : pattern;
    }
    if (!fits || (value_is_sequence(value) && contents_have_runs(contents)))
        return pattern_conflict(join, pattern, value);
    const Contents *layout = pattern->layout;
    Pattern *widened = NULL;
    for (int i = 0; i < pattern->count; i++) {
        const Pattern *child = pattern->children[i];
        Value part = pattern_child_of(join->eval, pattern, object, contents, i);
        const Pattern *next = widen_child(join, child, part, object, i, i < layout->count);
        if (!next && layout->keys && i < layout->count && layout->keys[i].kind == VALUE_STR)
            join->conflict = arena_printf(join->eval->arena, "in '%s', %s",
                                          layout->keys[i].string->bytes, join->conflict);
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
        return pattern_conflict(join, pattern, value);
    Extent axes[MAX_RANK];
    Layout strides = pattern_layout_in(join, join->side, value);
    const LostAttribute *lost = attributes_lose(join, pattern->lost, join->side, value);
    bool changed = strides > pattern->strides || lost != pattern->lost;
    for (int k = 0; k < type.rank; k++) {
        axes[k] = pattern->axes[k];
        if (!extent_widen(join, &axes[k], type.shape[k], ROLE_AXIS))
            return pattern_conflict(join, pattern, value);
        changed |= !extent_same(axes[k], pattern->axes[k]);
    }
    if (!changed)
        return pattern;
    Pattern *widened = pattern_copy(join, pattern);
    widened->strides = strides > pattern->strides ? strides : pattern->strides;
    widened->lost = lost;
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

const Pattern *pattern_widen(Join *join, const Pattern *pattern, Value value) {
    eval_spend(join->eval, 1);
    if (pattern->kind == PATTERN_SAME && value_same(pattern->value, value))
        return pattern;
    if (!join->in_items && (pattern->kind == PATTERN_CHOICE ||
                            pattern->value.kind == VALUE_CHOICE || value.kind == VALUE_CHOICE))
        return choice_widen(join, pattern, value);
    if (join->is_patient && !join->in_items && value.kind == VALUE_TENSOR &&
        (pattern->kind == PATTERN_SAME || pattern->kind == PATTERN_WINDOW)) {
        const Pattern *window = window_widen(join, pattern, value);
        if (window)
            return window;
        pattern = pattern_same(join->eval, pattern->value);
    }
    if (!pattern_can_join(join, pattern->value, value))
        return pattern_conflict(join, pattern, value);
    if (pattern->kind == PATTERN_SAME)
        pattern = join->in_items
                      ? pattern_loosen_opened(join, join->base,
                                              pattern_open(join, join->base, pattern->value))
                      : pattern_open(join, join->base, pattern->value);
    if (!pattern || !pattern_admit(join, pattern, join->side, value))
        return NULL;
    if (pattern->kind == PATTERN_NUMBER)
        return widen_number(join, pattern, value);
    if (pattern->kind == PATTERN_TENSOR)
        return widen_tensor(join, pattern, value);
    join->depth++;
    pattern = pattern_widen_contents(join, pattern, value);
    join->depth--;
    return pattern;
}
