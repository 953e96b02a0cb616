/* Where it is not known whether PyTorch would have two tensors share their elements.
 *
 * PyTorch lays out an elementwise result like its operands, so the layout of `x.t() * 2` decides
 * whether a later `reshape` or `contiguous` copies. Here every storage is row-major, and such a
 * layout is only marked as unknown. The copy is made, which is right either way until one of the
 * two is written and the other is then read. That is an error. */
#include "frontend/tensor/tensor.h"

typedef struct Layout {
    bool is_unknown;
    bool is_stale; /* it may have missed a write */
    VEC(struct Layout *) sources, copies;
} Layout;

static Layout *find(Eval *eval, const View *view) {
    return map_get(&eval->layouts, view->storage);
}

static Layout *find_or_add(Eval *eval, Value tensor) {
    const View *view = tensor_view(eval, tensor);
    if (!find(eval, view))
        map_put(eval->arena, &eval->layouts, view->storage, ARENA_NEW(eval->arena, Layout));
    return find(eval, view);
}

static bool is_unknown(Eval *eval, const View *view) {
    const Layout *layout = find(eval, view);
    return layout && layout->is_unknown;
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
    for (; view->parent; view = view->parent) {
        if (view->index && reorders_parent(eval, view))
            return true;
    }
    return is_unknown(eval, view);
}

void layout_inherit(Eval *eval, Value result, Value operand) {
    const View *view = tensor_view(eval, operand);
    if (view->type.rank > 1 && may_be_reordered(eval, view))
        find_or_add(eval, result)->is_unknown = true;
}

static void spoil_copies(Eval *eval, Layout *layout, Layout *spared) {
    eval_check_depth(eval);
    for (int i = 0; i < layout->copies.count; i++) {
        Layout *copy = layout->copies.items[i];
        if (copy != spared) {
            copy->is_stale = true;
            spoil_copies(eval, copy, NULL);
        }
    }
    layout->copies.count = 0;
    if (spared)
        VEC_PUSH(eval->arena, &layout->copies, spared);
}

static void spoil_sources(Eval *eval, Layout *layout) {
    eval_check_depth(eval);
    for (int i = 0; i < layout->sources.count; i++) {
        Layout *source = layout->sources.items[i];
        source->is_stale = true;
        spoil_copies(eval, source, layout);
        spoil_sources(eval, source);
    }
}

void layout_note_write(Eval *eval, const View *view) {
    Layout *layout = find(eval, view);
    if (!layout)
        return;
    spoil_copies(eval, layout, NULL);
    spoil_sources(eval, layout);
}

void layout_check_read(Eval *eval, const View *view) {
    const Layout *layout = find(eval, view);
    if (layout && layout->is_stale)
        eval_unsupported(
            eval, "this tensor is read after an in-place write to one that may share its memory "
                  "in PyTorch, through reshape, flatten, contiguous, conj or view_as_real; "
                  "clone() the one that is written, or write to this one directly");
}

static Value has_known_layout(Eval *eval, const Arguments *arguments) {
    return value_bool(!is_unknown(eval, tensor_view(eval, arguments->items[0])));
}

static Value lay_out_like(Eval *eval, const Arguments *arguments) {
    layout_inherit(eval, arguments->items[0], arguments->items[1]);
    return arguments->items[0];
}

static Value may_share(Eval *eval, const Arguments *arguments) {
    Layout *copy = find_or_add(eval, arguments->items[0]);
    Layout *source = find_or_add(eval, arguments->items[1]);
    VEC_PUSH(eval->arena, &copy->sources, source);
    VEC_PUSH(eval->arena, &source->copies, copy);
    return arguments->items[0];
}

const Native prim_layout_functions[] = {
    {"has_known_layout", has_known_layout, 1, 1, 0},
    {"lay_out_like", lay_out_like, 2, 2, 0},
    {"may_share", may_share, 2, 2, 0},
    {0},
};
