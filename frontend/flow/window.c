/* A tensor that a loop moves over one storage, as `h = out[t]` does. Only its offsets are carried,
 * so it goes on seeing what is written to that storage. */
#include "frontend/flow/widen.h"

Size window_offset(Eval *eval, const View *view, int axis) {
    Size origin[MAX_RANK];
    for (int k = 0; k < MAX_RANK; k++)
        origin[k] = eval_size(eval, 0);
    return size_substitute_axes(view->index[axis], origin);
}

static Size slope(Eval *eval, const View *view, int axis) {
    return size_sub(view->index[axis], window_offset(eval, view, axis));
}

static bool differ_in_offsets(Eval *eval, const View *a, const View *b) {
    if (!a || !b || !a->index || !b->index || a->storage != b->storage ||
        a->is_detached != b->is_detached || !ir_same_type(&a->type, &b->type) ||
        !view_same_layout(a->parent, b->parent))
        return false;
    for (int k = 0; k < a->parent->type.rank; k++) {
        if (slope(eval, a, k) != slope(eval, b, k))
            return false;
    }
    return true;
}

const Pattern *window_widen(Join *join, const Pattern *pattern, Value value) {
    const View *first = pattern_view_in(join->base, pattern->value);
    if (!first || first->storage->born >= join->epoch ||
        !differ_in_offsets(join->eval, first, pattern_view_in(join->side, value)))
        return NULL;
    if (pattern->kind == PATTERN_WINDOW)
        return pattern;
    return pattern_copy(join, &(Pattern){PATTERN_WINDOW, .value = pattern->value, .window = first});
}

Value window_build(Eval *eval, const View *model, Supply *supply) {
    Size *index = ARENA_ARRAY(eval->arena, Size, model->parent->type.rank);
    for (int k = 0; k < model->parent->type.rank; k++)
        index[k] = size_add(slope(eval, model, k), supply->size(eval, supply, NULL, NULL));
    View *view = arena_copy(eval->arena, model, sizeof *model);
    view->index = index;
    return tensor_of_view(eval, view, NULL);
}
