/* Tensor objects, their views and their storage. */
#include "frontend/tensor/tensor.h"

#include "frontend/flow/flow.h"
#include "frontend/tensor/gradient.h"

#include <string.h>

void tensor_check_rank(Eval *eval, int rank) {
    if (rank > MAX_RANK)
        eval_unsupported(eval, "a tensor cannot have more than %d axes", MAX_RANK);
}

const View *tensor_view(Eval *eval, Value tensor) {
    if (tensor.kind == VALUE_MISSING)
        eval_use_missing(eval, tensor);
    if (tensor.kind != VALUE_TENSOR)
        eval_raise(eval, "TypeError", "expected a real tensor, but got %s",
                   value_type_name(eval, tensor));
    return heap_read(eval, tensor.object)->payload.view;
}

const IrType *tensor_type(Eval *eval, Value tensor) {
    return &tensor_view(eval, tensor)->type;
}

Value tensor_of_view(Eval *eval, const View *view, Object *cls) {
    if (!eval->tensor_class)
        eval->tensor_class = eval_library_name(eval, "torch", "Tensor").object;
    Object *tensor = heap_new(eval, VALUE_TENSOR, cls ? cls : eval->tensor_class);
    tensor->contents.payload = (Value){.kind = VALUE_VIEW, .view = view};
    return value_object(tensor);
}

static Value tensor_of(Eval *eval, const View *view) {
    eval_spend(eval, 4);
    View *copy = arena_copy(eval->arena, view, sizeof *view);
    copy->born_at = eval->module->value_count;
    return tensor_of_view(eval, copy, NULL);
}

Value tensor_wrap(Eval *eval, IrValue *elements) {
    Object *storage = heap_new(eval, VALUE_STORAGE, NULL);
    storage->contents.payload = (Value){.kind = VALUE_IR, .ir = elements};
    watch_note_home(eval, elements, storage);
    return tensor_of(eval, &(View){storage, .type = elements->type});
}

static bool is_without_gradients(Eval *eval) {
    return !eval->now.in_setup && eval_truth(eval, eval->no_grad->contents.payload);
}

static IrValue *cut_off(Eval *eval, IrValue *x) {
    if (eval->now.in_setup || !dtype_is_float(x->type.dtype) || ir_defined_by(x, OP_DETACH) ||
        ir_defined_by(x, OP_FULL))
        return x;
    return ir_emit_tensor(eval_builder(eval), OP_DETACH, &x, 1, x->type);
}

Value tensor_result(Eval *eval, IrValue *elements) {
    eval->tensor_work++;
    return tensor_wrap(eval, is_without_gradients(eval) ? cut_off(eval, elements) : elements);
}

static IrValue *read_attached(Eval *eval, const View *view) {
    if (!view->parent)
        return setup_import(eval, heap_read(eval, view->storage)->payload.ir);
    eval_check_depth(eval);
    IrValue *whole = read_attached(eval, view->parent);
    const IrType *type = &view->type;
    if (view->index)
        return ir_view(eval_builder(eval), whole, type->rank, type->shape, view->index);
    return ir_reshape(eval_builder(eval), whole, type->rank, type->shape);
}

IrValue *view_read(Eval *eval, const View *view) {
    IrValue *x = read_attached(eval, view);
    return view->is_detached ? cut_off(eval, x) : x;
}

IrValue *tensor_read(Eval *eval, Value tensor) {
    return view_read(eval, tensor_view(eval, tensor));
}

static void view_write(Eval *eval, const View *view, IrValue *elements) {
    eval->tensor_work++;
    for (; view->parent; view = view->parent) {
        const IrType *whole = &view->parent->type;
        if (!view->index) {
            elements = ir_reshape(eval_builder(eval), elements, whole->rank, whole->shape);
            continue;
        }
        if (!ir_index_is_injective(view->index, whole->rank, &view->type))
            eval_raise_gap(eval, "RuntimeError",
                           "several elements of this tensor may share one memory location; "
                           "clone() it before writing to it");
        IrValue *old = read_attached(eval, view->parent);
        elements = ir_update(eval_builder(eval), old, elements, view->index);
    }
    heap_touch(eval, view->storage)->payload = (Value){.kind = VALUE_IR, .ir = elements};
}

void tensor_write(Eval *eval, Value tensor, IrValue *elements) {
    const View *view = tensor_view(eval, tensor);
    bool is_off = is_without_gradients(eval);
    Value old = view->storage->contents.payload;
    view_write(eval, view, elements);
    if (!eval->now.in_setup && (is_off || view->is_detached))
        watch_hide_write(eval, view->storage, old.kind == VALUE_IR ? old.ir : elements,
                         is_off ? NULL : elements);
}

void tensor_rebind(Eval *eval, Value tensor, Value other) {
    tensor_view(eval, tensor);
    Value view = {.kind = VALUE_VIEW, .view = tensor_view(eval, other)};
    heap_touch(eval, tensor.object)->payload = view;
}

Value tensor_part(Eval *eval, Value tensor, int rank, const Size *shape, const Size *index) {
    const View *old = tensor_view(eval, tensor);
    View view = {old->storage, old->index ? old->parent : old, NULL,
                 ir_type(old->type.dtype, rank, shape), .is_detached = old->is_detached};
    int count = view.parent->type.rank;
    Size *whole = ARENA_ARRAY(eval->arena, Size, count);
    for (int k = 0; k < count; k++)
        whole[k] = old->index ? size_substitute_axes(old->index[k], index) : index[k];
    view.index = whole;
    return tensor_of(eval, &view);
}

Value tensor_in_mode(Eval *eval, Value tensor) {
    return is_without_gradients(eval) ? tensor_detach(eval, tensor) : tensor;
}

Value tensor_index(Eval *eval, Value tensor, int rank, const Size *shape, const Size *index) {
    return tensor_in_mode(eval, tensor_part(eval, tensor, rank, shape, index));
}

Value tensor_select(Eval *eval, Value tensor, Size position) {
    const IrType *type = tensor_type(eval, tensor);
    Size index[MAX_RANK] = {position};
    for (int k = 1; k < type->rank; k++)
        index[k] = size_axis(&eval->module->sizes, k - 1);
    return tensor_part(eval, tensor, type->rank - 1, type->shape + 1, index);
}

Value tensor_reshape(Eval *eval, Value tensor, int rank, const Size *shape) {
    const View *old = tensor_view(eval, tensor);
    const View *parent = old->parent && !old->index ? old->parent : old;
    return tensor_of(eval,
                     &(View){old->storage, parent, NULL, ir_type(old->type.dtype, rank, shape),
                             .is_detached = old->is_detached || is_without_gradients(eval)});
}

Value tensor_detach(Eval *eval, Value tensor) {
    View view = *tensor_view(eval, tensor);
    view.is_detached = true;
    return tensor_of(eval, &view);
}

static void row_major_strides(Eval *eval, const IrType *type, Size *strides) {
    Size stride = eval_size(eval, 1);
    for (int k = type->rank - 1; k >= 0; k--) {
        strides[k] = stride;
        stride = size_mul(stride, type->shape[k]);
    }
}

/* A reshape has strides if each of its axes lies within one evenly spaced run of the parent. */
static bool reshaped_strides(Eval *eval, const View *view, const Size *outer, Size *strides) {
    const Size *sizes = view->parent->type.shape;
    int left = view->parent->type.rank;
    Size one = eval_size(eval, 1);
    Size step = one;
    Size run = one;
    Size covered = one;
    for (int k = view->type.rank - 1; k >= 0; k--) {
        if (size_proves_equal(covered, run)) {
            while (left > 0 && size_is(sizes[left - 1], 1))
                left--;
            if (left > 0) {
                step = outer[left - 1];
                run = covered = one;
            }
            while (left > 0 && (size_is(sizes[left - 1], 1) ||
                                size_proves_equal(outer[left - 1], size_mul(step, run))))
                run = size_mul(run, sizes[--left]);
        }
        strides[k] = size_mul(step, covered);
        covered = size_mul(covered, view->type.shape[k]);
    }
    return left == 0 || view->type.rank == 0;
}

bool view_strides(Eval *eval, const View *view, Size *strides) {
    eval_check_depth(eval);
    if (!view->parent) {
        row_major_strides(eval, &view->type, strides);
        return true;
    }
    Size outer[MAX_RANK];
    if (!view_strides(eval, view->parent, outer))
        return false;
    if (!view->index)
        return reshaped_strides(eval, view, outer, strides);
    Size offset = eval_size(eval, 0);
    for (int k = 0; k < view->parent->type.rank; k++)
        offset = size_add(offset, size_mul(outer[k], view->index[k]));
    for (int k = 0; k < view->type.rank; k++) {
        strides[k] = size_coefficient(offset, size_axis(offset->pool, k));
        if (!strides[k])
            return false;
    }
    return true;
}

bool view_is_contiguous(Eval *eval, const View *view) {
    Size strides[MAX_RANK];
    Size dense[MAX_RANK];
    if (!view_strides(eval, view, strides))
        return false;
    row_major_strides(eval, &view->type, dense);
    for (int k = 0; k < view->type.rank; k++) {
        if (!size_is(view->type.shape[k], 1) && strides[k] != dense[k])
            return false;
    }
    return true;
}

bool view_same_layout(const View *a, const View *b) {
    for (; a && b && ir_same_type(&a->type, &b->type); a = a->parent, b = b->parent) {
        size_t bytes = a->parent ? (size_t)a->parent->type.rank * sizeof(Size) : 0;
        if (!a->index != !b->index ||
            (a->index && (a->parent->type.rank != b->parent->type.rank ||
                          memcmp((const void *)a->index, (const void *)b->index, bytes) != 0)))
            return false;
    }
    return !a && !b;
}

IrValue *tensor_relabel(Eval *eval, IrValue *x, const Size *shape) {
    IrType type = ir_type(x->type.dtype, x->type.rank, shape);
    if (ir_same_shape(&type, &x->type))
        return x;
    Size index[MAX_RANK] = {0};
    for (int k = 0; k < type.rank; k++)
        index[k] = size_axis(&eval->module->sizes, k);
    return ir_view(eval_builder(eval), x, type.rank, shape, index);
}

const char *tensor_describe(Eval *eval, const IrType *type) {
    Text text = {.arena = eval->arena};
    text_printf(&text, "%s[", dtype_name(type->dtype));
    for (int k = 0; k < type->rank; k++) {
        text_append(&text, k ? ", " : "");
        eval_append_size(eval, &text, type->shape[k]);
    }
    text_append(&text, "]");
    return text_string(&text);
}
