/* Stacking items and runs into columns, and columns into the tensors that a model asks for. */
#include "frontend/flow/pattern.h"

#define ITEMS_DIFFER "the items of a list of run-time length differ in type"

static IrValue *rows_of(Eval *eval, const Run *run, int column) {
    if (run->identity)
        heap_read(eval, run->identity);
    IrValue *x = tensor_read(eval, run->columns.items[column]);
    IrBuilder *builder = eval_builder(eval);
    IrType type = x->type;
    Size index[MAX_RANK] = {size_add(run->start, size_times(ir_axis(builder, 0), run->step))};
    for (int k = 1; k < type.rank; k++)
        index[k] = ir_axis(builder, k);
    type.shape[0] = run->count;
    return ir_view(builder, x, type.rank, type.shape, index);
}

static IrValue *ragged_rows_of(Eval *eval, const Run *run, const Columns *layout, int column) {
    Value sizes = run->columns.items[layout->items[column].sizes];
    int axis = layout->items[column].ragged_axis;
    IrValue *x = tensor_read(eval, run->columns.items[column]);
    Size end = size_add(run->start, run->count);
    Size start = columns_ragged_offset(eval, sizes, run->start);
    Size stop = end == tensor_type(eval, sizes)->shape[0] ? x->type.shape[axis]
                                                          : columns_ragged_offset(eval, sizes, end);
    return ir_slice(eval_builder(eval), x, axis, start,
                    size_max(size_sub(stop, start), eval_size(eval, 0)));
}

/* Makes [n, ..., k, ...] into [..., n * k, ...]. */
static IrValue *merge_rows(Eval *eval, IrValue *rows, int axis) {
    int order[MAX_RANK];
    int rank = rows->type.rank - 1;
    IrType merged = ir_type(rows->type.dtype, rank, rows->type.shape + 1);
    merged.shape[axis] = size_mul(merged.shape[axis], rows->type.shape[0]);
    for (int k = 0; k <= rank; k++)
        order[k] = k < axis ? k + 1 : k == axis ? 0 : k;
    IrBuilder *builder = eval_builder(eval);
    return ir_reshape(builder, ir_permute(builder, rows, order), rank, merged.shape);
}

static IrValue *repeated(Eval *eval, IrValue *x, Size count) {
    IrType type = column_type(eval, &(Column){x->type, .ragged_axis = -1}, count);
    return ir_expand(eval_builder(eval), x, type.rank, type.shape);
}

/* The columns of `count` copies of one item. */
static IrValues item_columns(Eval *eval, const Pattern *element, const Columns *layout, Value item,
                             Size count) {
    Leaves leaves = pattern_flatten(eval, element, item);
    IrValues columns = {0};
    for (int i = 0; i < leaves.count; i++) {
        IrValue *rows = repeated(eval, leaf_tensor(eval, &leaves.items[i]), count);
        int axis = layout->items[i].ragged_axis;
        VEC_PUSH(eval->arena, &columns, axis < 0 ? rows : merge_rows(eval, rows, axis));
    }
    return columns;
}

static bool is_ragged(const Columns *layout, int column) {
    return column < layout->count && layout->items[column].ragged_axis >= 0;
}

bool run_is_stackable(Eval *eval, const Run *run) {
    Columns layout = run->element && run->step != 1 ? columns_of(eval, run->element) : (Columns){0};
    for (int i = 0; i < layout.count; i++) {
        if (is_ragged(&layout, i))
            return false;
    }
    return run->element != NULL;
}

/* Takes the columns of a run into the layout of a wider pattern. */
typedef struct {
    Eval *eval;
    const Run *run;
    Columns own;
    int next;
} Conversion;

static void append_all(Eval *eval, IrValues *out, IrValues columns) {
    for (int i = 0; i < columns.count; i++)
        VEC_PUSH(eval->arena, out, columns.items[i]);
}

static void append_size(const Conversion *conversion, IrValues *out, Size size) {
    Eval *eval = conversion->eval;
    IrValue *number = number_tensor(eval, value_of_size(size), DTYPE_I64);
    VEC_PUSH(eval->arena, out, repeated(eval, number, conversion->run->count));
}

/* The columns of a number, a tensor or an inner list, of which an axis may have come to vary. */
static void convert_leaves(Conversion *conversion, int count, const Columns *wide, IrValues *out) {
    Eval *eval = conversion->eval;
    const Columns *own = &conversion->own;
    bool gains_sizes =
        wide->items[0].is_ragged_size && !own->items[conversion->next].is_ragged_size;
    if (count + gains_sizes != wide->count)
        eval_unsupported(eval, ITEMS_DIFFER);
    for (int k = gains_sizes; k < wide->count; k++) {
        int i = conversion->next++;
        const Column *wanted = &wide->items[k];
        const IrType *type = &own->items[i].type;
        if (wanted->type.rank != type->rank || wanted->type.dtype != type->dtype)
            eval_unsupported(eval, ITEMS_DIFFER);
        if (gains_sizes && k == 1)
            append_size(conversion, out, type->shape[wanted->ragged_axis]);
        IrValue *rows = is_ragged(own, i) ? ragged_rows_of(eval, conversion->run, own, i)
                                          : rows_of(eval, conversion->run, i);
        VEC_PUSH(eval->arena, out,
                 gains_sizes ? merge_rows(eval, rows, wanted->ragged_axis) : rows);
    }
}

static void convert(Conversion *conversion, const Pattern *own, const Pattern *wide, IrValues *out);

/* An inner list whose items had columns of their own. */
static void convert_fixed_list(Conversion *conversion, const Pattern *own, const Pattern *wide,
                               IrValues *out) {
    Eval *eval = conversion->eval;
    int length = own->layout->count;
    IrValues *items = ARENA_ARRAY(eval->arena, IrValues, length);
    for (int i = 0; i < length; i++)
        convert(conversion, own->children[i], wide->children[0], &items[i]);
    bool varies = wide->extent.mode == EXTENT_VARYING;
    if (varies)
        append_size(conversion, out, eval_size(eval, length));
    for (int k = 0; k < items[0].count; k++) {
        IrValues parts = {0};
        for (int i = 0; i < length; i++)
            VEC_PUSH(eval->arena, &parts, ir_unsqueeze(eval_builder(eval), items[i].items[k], 1));
        IrValue *rows = ir_concat(eval_builder(eval), parts.items, length, 1);
        VEC_PUSH(eval->arena, out, varies ? merge_rows(eval, rows, 0) : rows);
    }
}

static void convert(Conversion *conversion, const Pattern *own, const Pattern *wide,
                    IrValues *out) {
    Eval *eval = conversion->eval;
    Columns layout = columns_of(eval, wide);
    int count = own ? columns_of(eval, own).count : 0;
    if (count == 0) {
        Value item = own ? pattern_sample(eval, own) : value_unset();
        append_all(eval, out, item_columns(eval, wide, &layout, item, conversion->run->count));
    } else if (wide->kind == PATTERN_MAYBE) {
        bool has_flag = own->kind == PATTERN_MAYBE;
        if (has_flag)
            VEC_PUSH(eval->arena, out, rows_of(eval, conversion->run, conversion->next++));
        else
            append_size(conversion, out, eval_size(eval, 1));
        if (wide->children[0])
            convert(conversion, has_flag ? own->children[0] : own, wide->children[0], out);
    } else if (own->kind != PATTERN_OBJECT && own->kind == wide->kind) {
        convert_leaves(conversion, count, &layout, out);
    } else if (own->kind == PATTERN_OBJECT && wide->kind == PATTERN_SEQUENCE) {
        convert_fixed_list(conversion, own, wide, out);
    } else if (own->kind == wide->kind && own->count == wide->count) {
        for (int i = 0; i < own->count; i++)
            convert(conversion, own->children[i], wide->children[i], out);
    } else {
        eval_unsupported(eval, ITEMS_DIFFER);
    }
}

static IrValues run_columns(Eval *eval, const Pattern *element, const Run *run) {
    IrValues columns = {0};
    convert(&(Conversion){eval, run, columns_of(eval, run->element), 0}, run->element, element,
            &columns);
    return columns;
}

IrValues columns_stack(Eval *eval, const Pattern *element, Values parts) {
    Columns layout = columns_of(eval, element);
    IrValues *pieces = ARENA_ARRAY(eval->arena, IrValues, layout.count);
    for (int i = 0; i < parts.count; i++) {
        Value part = parts.items[i];
        IrValues columns = part.kind == VALUE_RUN
                               ? run_columns(eval, element, part.run)
                               : item_columns(eval, element, &layout, part, eval_size(eval, 1));
        for (int k = 0; k < layout.count; k++) {
            int axis = is_ragged(&layout, k) ? layout.items[k].ragged_axis : 0;
            IrType type = column_type(eval, &layout.items[k], columns.items[k]->type.shape[axis]);
            VEC_PUSH(eval->arena, &pieces[k], tensor_relabel(eval, columns.items[k], type.shape));
        }
    }
    IrValues stacked = {0};
    for (int k = 0; k < layout.count; k++)
        VEC_PUSH(eval->arena, &stacked,
                 ir_concat(eval_builder(eval), pieces[k].items, parts.count,
                           is_ragged(&layout, k) ? layout.items[k].ragged_axis : 0));
    return stacked;
}

/* Runs of tensors. */

static Size reduced_item(Eval *eval, Op op, IrValue *sizes, Size lower) {
    IrBuilder *builder = eval_builder(eval);
    return size_max(ir_item(builder, ir_reduce(builder, op, sizes, 1), NULL, NULL), lower);
}

/* Checks that the pieces of a ragged column have one size after all, and stacks them. */
static IrValue *even_rows(Eval *eval, const Run *run, const Columns *layout, int column) {
    IrValue *x = ragged_rows_of(eval, run, layout, column);
    int axis = layout->items[column].ragged_axis;
    Size size = reduced_item(eval, OP_REDUCE_MAX, rows_of(eval, run, layout->items[column].sizes),
                             eval_size(eval, 0));
    flow_check(eval, size_eq(size_mul(size, run->count), x->type.shape[axis]), "RuntimeError",
               "the tensors of the list differ in the size of axis %z", eval_size(eval, axis));
    IrType type = x->type;
    type.shape[axis] = size;
    type = column_type(eval, &(Column){type, .ragged_axis = -1}, run->count);
    Size index[MAX_RANK] = {0};
    IrBuilder *builder = eval_builder(eval);
    for (int k = 0; k < x->type.rank; k++)
        index[k] = ir_axis(builder, k + 1);
    index[axis] = size_add(index[axis], size_mul(ir_axis(builder, 0), size));
    return ir_view(builder, x, type.rank, type.shape, index);
}

static const Pattern *run_present_element(Eval *eval, const Run *run) {
    if (run->element->kind != PATTERN_MAYBE)
        return run->element;
    Size least = reduced_item(eval, OP_REDUCE_MIN, rows_of(eval, run, 0), eval_size(eval, 0));
    flow_check(eval, size_le(eval_size(eval, 1), least), "TypeError", "the list still holds None");
    return run->element->children[0];
}

IrValue *run_tensor(Eval *eval, const Run *run, int axis) {
    const Pattern *element = run_present_element(eval, run);
    if (element->kind != PATTERN_TENSOR && element->kind != PATTERN_NUMBER)
        eval_raise(eval, "TypeError", "expected a list of tensors or of numbers");
    if (axis >= element->rank)
        eval_raise(eval, "RuntimeError", "the tensors of the list have no axis %d", axis);
    Columns layout = columns_of(eval, run->element);
    int last = layout.count - 1;
    int ragged = layout.items[last].ragged_axis;
    if (ragged >= 0 && ragged == axis)
        return ragged_rows_of(eval, run, &layout, last);
    IrValue *rows = ragged < 0 ? rows_of(eval, run, last) : even_rows(eval, run, &layout, last);
    return axis < 0 ? rows : merge_rows(eval, rows, axis);
}

IrValues run_rows(Eval *eval, const Run *run) {
    Columns layout = columns_of(eval, run->element);
    IrValues rows = {0};
    for (int i = run_present_element(eval, run) != run->element; i < layout.count; i++) {
        if (is_ragged(&layout, i))
            VEC_PUSH(eval->arena, &rows, even_rows(eval, run, &layout, i));
        else if (!layout.items[i].is_ragged_size)
            VEC_PUSH(eval->arena, &rows, rows_of(eval, run, i));
    }
    return rows;
}
