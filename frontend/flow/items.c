/* Widening the one pattern that all the items of a sequence share. */
#include "frontend/flow/widen.h"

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

const Pattern *items_cover(Join *join, const Pattern *element, const Changes *heap,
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
                !pattern_admit(join, element, heap, value_object(run->identity)))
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
    return items_cover(join, element, join->side,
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
    return pattern_open_sequence(join, pattern_copy(join, pattern), join->base, &first);
}

const Pattern *items_widen(Join *join, const Pattern *pattern, const Contents *contents) {
    if (pattern->kind == PATTERN_OBJECT)
        pattern = as_sequence(join, pattern);
    if (!pattern)
        return NULL;
    Extent extent = pattern->extent;
    extent_widen(join, &extent, sequence_length(join->eval, contents), ROLE_LENGTH);
    const Pattern *element = items_cover(join, pattern->children[0], join->side, contents);
    return !element && contents->count > 0 ? NULL
                                           : pattern_with_child(join, pattern, extent, element);
}
