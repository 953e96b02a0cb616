/* Widening the patterns of all the objects that differ between states of the heap. */
#include "frontend/flow/widen.h"

static const Pattern *open_root(Join *join, const Changes *heap, Object *object) {
    Value payload = heap_contents(heap, object)->payload;
    if (payload.kind == VALUE_TRAP)
        return pattern_trap(join, payload.trap);
    return pattern_open_object(join, pattern_blank(join, value_object(object)), heap, true);
}

static const Pattern *widen_root(Join *join, const Root *root) {
    Value payload = heap_contents(join->side, root->object)->payload;
    if (pattern_is_trap(root->pattern))
        return root->pattern;
    if (payload.kind == VALUE_TRAP)
        return pattern_trap(join, payload.trap);
    return pattern_widen_contents(join, root->pattern, value_object(root->object));
}

static bool add_roots(Join *join, Roots *roots, Map *seen, const Changes *changes, bool alone) {
    for (int i = 0; changes && i < changes->objects.count; i++) {
        Object *object = changes->objects.items[i];
        if (map_get(seen, object))
            continue;
        map_put(join->eval->arena, seen, object, object);
        const Pattern *pattern = open_root(join, alone ? join->side : join->base, object);
        if (pattern && alone && !pattern_is_trap(pattern))
            pattern = pattern_loosen_opened(join, join->side, pattern_copy(join, pattern));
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
    const char *put_off = NULL;
    for (int i = 0; i < all.count; i++) {
        Root root = all.items[i];
        const Pattern *pattern = alone ? root.pattern : widen_root(join, &root);
        /* Once the variable that names it is carried, the next trial may leave this object alone.
         */
        if (!pattern && join->is_patient && i >= roots->count) {
            put_off = join->conflict;
            continue;
        }
        if (!pattern)
            return false;
        /* An object that was touched, but is as it was, needs no root. */
        bool is_new_sequence = i >= roots->count && pattern->kind == PATTERN_SEQUENCE;
        bool is_same = pattern == root.pattern && !alone && !join->condition && !is_new_sequence;
        if (i < roots->count || !is_same)
            VEC_PUSH(arena, &widened, (Root){root.object, pattern});
        differs |= !is_same;
    }
    if (put_off && !differs) {
        join->conflict = put_off;
        return false;
    }
    *roots = widened;
    *changed |= differs;
    return true;
}
