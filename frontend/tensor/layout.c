/* Where it is not known whether PyTorch would have two tensors share their elements.
 *
 * Whether `reshape` or `contiguous` copies depends on the layout of its operand, and on which of
 * its sizes are 1. A copy is right either way until one of the two is written and the other is then
 * read, so the copy is made, and linked to its source by a trap.
 *
 * Here every storage is row-major. One that PyTorch may lay out otherwise is only marked. */
#include "frontend/flow/flow.h"
#include "frontend/tensor/tensor.h"

static Layout storage_layout(Eval *eval, const View *view) {
    const Layout *layout = map_get(&eval->layouts, view->storage);
    return layout ? *layout : LAYOUT_ROW_MAJOR;
}

void layout_mark(Eval *eval, Value tensor, Layout layout) {
    const View *view = tensor_view(eval, tensor);
    if (layout > storage_layout(eval, view))
        map_put(eval->arena, &eval->layouts, view->storage,
                arena_copy(eval->arena, &layout, sizeof layout));
}

static bool reorders_parent(Eval *eval, const View *view) {
    int reached = 0;
    for (int k = 0; k < view->type.rank; k++) {
        if (size_is(view->type.shape[k], 1))
            continue;
        for (int outer = 0; outer < view->parent->type.rank; outer++) {
            if (!size_uses(view->index[outer], size_axis(&eval->module->sizes, k)))
                continue;
            if (outer < reached)
                return true;
            reached = outer;
        }
    }
    return false;
}

static bool may_be_reordered(Eval *eval, const View *view) {
    if (view->type.rank < 2)
        return false;
    for (; view->parent; view = view->parent) {
        if (view->index && reorders_parent(eval, view))
            return true;
    }
    return storage_layout(eval, view) == LAYOUT_REORDERED;
}

Layout layout_of(Eval *eval, const View *view) {
    if (may_be_reordered(eval, view))
        return LAYOUT_REORDERED;
    bool is_dense = view->type.rank == 0 || (storage_layout(eval, view) == LAYOUT_ROW_MAJOR &&
                                             (!view->parent || view_is_contiguous(eval, view)));
    return is_dense ? LAYOUT_ROW_MAJOR : LAYOUT_WITH_GAPS;
}

void layout_inherit(Eval *eval, Value result, Value operand) {
    if (may_be_reordered(eval, tensor_view(eval, operand)))
        layout_mark(eval, result, LAYOUT_REORDERED);
}

static Value has_known_layout(Eval *eval, const Arguments *arguments) {
    const View *view = tensor_view(eval, arguments->items[0]);
    return value_bool(view->type.rank == 0 || storage_layout(eval, view) == LAYOUT_ROW_MAJOR);
}

static Value fills_storage(Eval *eval, const Arguments *arguments) {
    const View *view = tensor_view(eval, arguments->items[0]);
    const View *whole = view;
    while (whole->parent)
        whole = whole->parent;
    SizePool *pool = &eval->module->sizes;
    return value_of_condition(
        size_eq(ir_element_count(pool, &view->type), ir_element_count(pool, &whole->type)));
}

static Value lay_out_like(Eval *eval, const Arguments *arguments) {
    layout_inherit(eval, arguments->items[0], arguments->items[1]);
    return arguments->items[0];
}

static Value link_copy(Eval *eval, Value copy, Value source, Trap trap) {
    trap.problem = "this tensor is used after an in-place write to one that may share its memory "
                   "in PyTorch, through reshape, flatten, contiguous, conj or view_as_real; "
                   "clone() the one that is written, or write to this one directly";
    heap_link(eval, tensor_view(eval, copy)->storage, tensor_view(eval, source)->storage, 0,
              flow_trap(eval, trap));
    return copy;
}

static Value may_share(Eval *eval, const Arguments *arguments) {
    return link_copy(eval, arguments->items[0], arguments->items[1], (Trap){0});
}

static Value guess_copy(Eval *eval, const Arguments *arguments) {
    uint64_t place = eval->trace = trace_mix(eval->trace, 7);
    if (flow_lesson(eval, place))
        return value_none();
    Value copy = tensor_result(eval, tensor_read(eval, arguments->items[0]));
    return link_copy(eval, copy, arguments->items[0], (Trap){place, 1, eval->heap.clock, NULL});
}

const Native prim_layout_functions[] = {
    {"has_known_layout", has_known_layout, 1, 1, 0},
    {"fills_storage", fills_storage, 1, 1, 0},
    {"lay_out_like", lay_out_like, 2, 2, 0},
    {"may_share", may_share, 2, 2, 0},
    {"guess_copy", guess_copy, 1, 1, 0},
    {0},
};
