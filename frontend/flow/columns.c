/* How a run keeps its items: one tensor for each leaf of their pattern. */
#include "frontend/flow/pattern.h"
#include "frontend/tensor/tensor.h"

#define REPEATS                                                                                    \
    "this list may hold one object several times, so its items cannot be changed in place"

static int add_size_column(Eval *eval, Columns *columns, bool is_ragged_size) {
    VEC_PUSH(eval->arena, columns,
             (Column){{.dtype = DTYPE_I64}, -1, .is_ragged_size = is_ragged_size});
    return columns->count - 1;
}

static bool add_tensor_column(Eval *eval, const Pattern *pattern, Columns *columns) {
    Column column = {
        {.dtype = pattern->dtype, .rank = pattern->rank}, -1, .sources = pattern->sources};
    for (int k = 0; k < pattern->rank; k++) {
        column.type.shape[k] = pattern->axes[k].first;
        if (pattern->axes[k].mode != EXTENT_VARYING)
            continue;
        if (column.ragged_axis >= 0)
            return false;
        column.ragged_axis = k;
        column.sizes = add_size_column(eval, columns, true);
    }
    VEC_PUSH(eval->arena, columns, column);
    return true;
}

static bool add_columns(Eval *eval, const Pattern *pattern, Columns *columns);

/* The columns of a list within an item are that item's tensors. */
static bool add_inner_columns(Eval *eval, const Pattern *pattern, Columns *columns) {
    Columns inner = {0};
    if (!pattern->children[0] || !add_columns(eval, pattern->children[0], &inner) ||
        inner.count == 0)
        return false;
    bool is_ragged = pattern->extent.mode == EXTENT_VARYING;
    int sizes = is_ragged ? add_size_column(eval, columns, true) : 0;
    for (int i = 0; i < inner.count; i++) {
        if (inner.items[i].ragged_axis >= 0)
            return false;
        VEC_PUSH(eval->arena, columns,
                 (Column){column_type(eval, &inner.items[i], pattern->extent.first),
                          is_ragged ? 0 : -1, sizes, false, inner.items[i].sources});
    }
    return true;
}

static bool add_columns(Eval *eval, const Pattern *pattern, Columns *columns) {
    if (pattern->kind == PATTERN_TENSOR)
        return add_tensor_column(eval, pattern, columns);
    if (pattern->kind == PATTERN_SEQUENCE)
        return add_inner_columns(eval, pattern, columns);
    if (pattern->kind == PATTERN_NUMBER || pattern->kind == PATTERN_MAYBE)
        add_size_column(eval, columns, false);
    for (int i = 0; i < pattern->count; i++) {
        if (pattern->children[i] && !add_columns(eval, pattern->children[i], columns))
            return false;
    }
    return true;
}

static void link_to_sources(Eval *eval, Object *object, const Origins *sources, const Trap *trap) {
    pattern_link(eval, object, sources, trap);
    Trap refusal = *trap;
    refusal.problem = REPEATS;
    for (int i = 0; sources && i < sources->count && !object->read_only; i++) {
        if (sources->items[i].may_repeat)
            object->read_only = flow_trap(eval, refusal);
    }
}

static void link_containers(Eval *eval, const Pattern *pattern, Object *identity,
                            const Trap *trap) {
    if (pattern->kind >= PATTERN_OBJECT)
        link_to_sources(eval, identity, pattern->sources, trap);
    for (int i = 0; i < pattern->count; i++) {
        if (pattern->children[i])
            link_containers(eval, pattern->children[i], identity, trap);
    }
}

Value columns_linked_run(Eval *eval, const Pattern *element, const Value *tensors, Size count,
                         const Trap *trap) {
    Columns layout = columns_of(eval, element);
    Run run = {count, eval_size(eval, 0), 1, element, {tensors, layout.count}, .trap = trap};
    for (int i = 0; trap && i < layout.count; i++) {
        Object *storage = tensor_view(eval, tensors[i])->storage;
        storage->is_column = true;
        link_to_sources(eval, storage, layout.items[i].sources, trap);
    }
    if (trap && element->kind >= PATTERN_OBJECT) {
        run.identity = run_new_identity(eval);
        link_containers(eval, element, run.identity, trap);
    }
    return run_value(eval, run);
}

Object *run_new_identity(Eval *eval) {
    Object *identity = heap_new(eval, VALUE_STORAGE, NULL);
    identity->is_column = true;
    return identity;
}

bool columns_fit(Eval *eval, const Pattern *element) {
    return add_columns(eval, element, &(Columns){0});
}

Columns columns_of(Eval *eval, const Pattern *element) {
    Columns columns = {0};
    add_columns(eval, element, &columns);
    return columns;
}

IrType column_type(Eval *eval, const Column *column, Size rows) {
    IrType type = column->type;
    if (column->ragged_axis >= 0) {
        type.shape[column->ragged_axis] = rows;
        return type;
    }
    tensor_check_rank(eval, ++type.rank);
    type.shape[0] = rows;
    for (int k = 1; k < type.rank; k++)
        type.shape[k] = column->type.shape[k - 1];
    return type;
}

/* Reading items. */

/* The total size of the first rows of a ragged column. */
static Size ragged_offset(Eval *eval, Value sizes, Size rows) {
    if (size_is(rows, 0))
        return rows;
    IrValue *all = tensor_read(eval, sizes);
    IrBuilder *builder = eval_builder(eval);
    IrValue *earlier = ir_slice(builder, all, 0, eval_size(eval, 0), rows);
    return ir_item(builder, ir_reduce(builder, OP_REDUCE_SUM, earlier, 1), eval_size(eval, 0),
                   NULL);
}

typedef struct {
    Supply supply;
    Columns layout;
    Values columns;
    int next;
    Size row;
} RowSupply;

static Size row_size(Eval *eval, Supply *supply, Size lower, Size upper) {
    RowSupply *row = (RowSupply *)supply;
    Value cell = tensor_select(eval, row->columns.items[row->next++], row->row);
    return value_size(eval, number_item(eval, tensor_read(eval, cell), lower, upper));
}

static Value row_tensor(Eval *eval, Supply *supply, const IrType *type) {
    RowSupply *row = (RowSupply *)supply;
    int axis = row->layout.items[row->next].ragged_axis;
    Value column = row->columns.items[row->next++];
    if (axis < 0)
        return tensor_select(eval, column, row->row);
    Size offset =
        ragged_offset(eval, row->columns.items[row->layout.items[row->next - 1].sizes], row->row);
    const IrBuilder *builder = eval_builder(eval);
    Size index[MAX_RANK] = {0};
    for (int k = 0; k < type->rank; k++)
        index[k] = k == axis ? size_add(offset, ir_axis(builder, k)) : ir_axis(builder, k);
    return tensor_index(eval, column, type->rank, type->shape, index);
}

/* An item is made anew each time that it is read, so a change to it would be lost. */
static void forbid_changes(Eval *eval, const Pattern *pattern, Value item, const Trap *trap) {
    if (pattern->kind == PATTERN_MAYBE && pattern->children[0] && item.kind == VALUE_MAYBE)
        forbid_changes(eval, pattern->children[0], item.maybe->value, trap);
    if (pattern->kind != PATTERN_OBJECT && pattern->kind != PATTERN_SEQUENCE)
        return;
    item.object->read_only = trap;
    for (int i = 0; pattern->kind == PATTERN_OBJECT && i < pattern->count; i++) {
        const Contents *contents = &item.object->contents;
        if (i != contents->count)
            forbid_changes(eval, pattern->children[i],
                           i < contents->count ? contents->items[i]
                                               : value_object(item.object->attributes),
                           trap);
    }
}

Value columns_item(Eval *eval, const Run *run, Size position) {
    const Pattern *element = run->element;
    Values columns = run->columns;
    RowSupply row = {
        {row_size, row_tensor, NULL, NULL}, columns_of(eval, element), columns, 0, position};
    if (run->identity)
        heap_read(eval, run->identity);
    Value item = pattern_build(eval, element, &row.supply);
    Trap trap = run->trap ? *run->trap : (Trap){0};
    trap.problem = "a list or a record inside a list of run-time length cannot be changed in place";
    if (!run->gives_away)
        forbid_changes(eval, element, item, flow_trap(eval, trap));
    if (item.kind != VALUE_MAYBE)
        return value_is_set(item) ? item : value_none();
    return flow_decide(eval, item.maybe->is_bound) ? item.maybe->value : value_none();
}

typedef struct {
    Supply supply;
    const Run *run; /* or NULL */
    int next;
} SampleSupply;

static Size sample_size(Eval *eval, Supply *supply, Size lower, Size upper) {
    ((SampleSupply *)supply)->next++;
    return size_new_symbol(&eval->module->sizes, "n", lower, upper);
}

/* It aliases its column, so that a join of the run does. */
static Value sample_tensor(Eval *eval, Supply *supply, const IrType *type) {
    SampleSupply *sample = (SampleSupply *)supply;
    int column = sample->next++;
    if (!sample->run)
        return tensor_wrap(eval, ir_new_tensor(eval->module, *type));
    View view = {tensor_view(eval, sample->run->columns.items[column])->storage, .type = *type};
    return tensor_of_view(eval, arena_copy(eval->arena, &view, sizeof view), NULL);
}

Value pattern_sample(Eval *eval, const Pattern *pattern) {
    Size steps = size_new_symbol(&eval->module->sizes, "t", eval_size(eval, 0), NULL);
    return pattern_build(
        eval, pattern, &(SampleSupply){{sample_size, sample_tensor, steps, NULL}, NULL, 0}.supply);
}

Value run_sample(Eval *eval, const Run *run) {
    return pattern_build(eval, run->element,
                         &(SampleSupply){{sample_size, sample_tensor, NULL, NULL}, run, 0}.supply);
}

/* Stacking items. */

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
    Size start = ragged_offset(eval, sizes, run->start);
    Size stop = end == tensor_type(eval, sizes)->shape[0] ? x->type.shape[axis]
                                                          : ragged_offset(eval, sizes, end);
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

/* The columns of a run, in a layout that may be wider than its own. */
static IrValues run_columns(Eval *eval, const Pattern *element, const Columns *layout,
                            const Run *run) {
    if (run->columns.count == 0)
        return item_columns(eval, element, layout, run_sample(eval, run), run->count);
    Columns own = columns_of(eval, run->element);
    IrValues columns = {0};
    if (element->kind == PATTERN_MAYBE && run->element->kind != PATTERN_MAYBE)
        VEC_PUSH(eval->arena, &columns,
                 repeated(eval, number_tensor(eval, value_int(1), DTYPE_I64), run->count));
    for (int i = 0; i < own.count && columns.count < layout->count; i++) {
        if (layout->items[columns.count].is_ragged_size && !own.items[i].is_ragged_size &&
            own.items[i].type.rank == layout->items[columns.count + 1].type.rank) {
            Value size = value_of_size(
                own.items[i].type.shape[layout->items[columns.count + 1].ragged_axis]);
            VEC_PUSH(eval->arena, &columns,
                     repeated(eval, number_tensor(eval, size, DTYPE_I64), run->count));
        }
        const Column *wanted = &layout->items[columns.count];
        if (wanted->type.rank != own.items[i].type.rank ||
            wanted->type.dtype != own.items[i].type.dtype)
            break;
        IrValue *rows =
            is_ragged(&own, i) ? ragged_rows_of(eval, run, &own, i) : rows_of(eval, run, i);
        bool merges = wanted->ragged_axis >= 0 && !is_ragged(&own, i);
        VEC_PUSH(eval->arena, &columns,
                 merges ? merge_rows(eval, rows, wanted->ragged_axis) : rows);
    }
    if (columns.count != layout->count)
        eval_unsupported(eval, "the items of a list of run-time length differ in type");
    return columns;
}

IrValues columns_stack(Eval *eval, const Pattern *element, Values parts) {
    Columns layout = columns_of(eval, element);
    IrValues *pieces = ARENA_ARRAY(eval->arena, IrValues, layout.count);
    for (int i = 0; i < parts.count; i++) {
        Value part = parts.items[i];
        IrValues columns = part.kind == VALUE_RUN
                               ? run_columns(eval, element, &layout, part.run)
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

/* Making runs. */

static Value run_of(Eval *eval, const Pattern *element, IrValues stacked, Size count) {
    Value *tensors = ARENA_ARRAY(eval->arena, Value, stacked.count);
    for (int i = 0; i < stacked.count; i++)
        tensors[i] = tensor_wrap(eval, stacked.items[i]);
    return columns_linked_run(eval, element, tensors, count, pattern_alias_trap(eval, (Trap){0}));
}

static const Pattern *element_here(Eval *eval, const Pattern *element, Values parts,
                                   const char **why) {
    Join join = {.eval = eval,
                 .facts = eval->now.facts,
                 .first_size = eval->module->sizes.count,
                 .epoch = eval->heap.clock + 1};
    element = pattern_of_items(&join, element, parts);
    *why = join.conflict ? join.conflict : "it is empty";
    return element;
}

Value columns_run(Eval *eval, Values parts, const char **why) {
    const Pattern *element = element_here(eval, NULL, parts, why);
    if (!element)
        return value_unset();
    Value list = sequence_new(eval, VALUE_LIST, parts.items, parts.count);
    return run_of(eval, element, columns_stack(eval, element, parts),
                  sequence_length(eval, &list.object->contents));
}

Value columns_repeat(Eval *eval, Value item, Size count) {
    const char *why = NULL;
    const Pattern *element =
        item.kind == VALUE_LIST ? NULL : element_here(eval, NULL, (Values){&item, 1}, &why);
    if (!element)
        eval_unsupported(eval, "a %s cannot be repeated a run-time number of times",
                         value_type_name(eval, item));
    Columns layout = columns_of(eval, element);
    Leaves leaves = pattern_flatten(eval, element, item);
    Value *columns = ARENA_ARRAY(eval->arena, Value, layout.count);
    const Trap *refusal = flow_trap(eval, (Trap){.problem = REPEATS});
    for (int i = 0; i < layout.count; i++) {
        /* The rows are views of one tensor, as the items are one object. */
        Value row = tensor_wrap(eval, leaf_tensor(eval, &leaves.items[i]));
        tensor_view(eval, row)->storage->read_only = refusal;
        IrType type = column_type(eval, &layout.items[i], count);
        Size index[MAX_RANK] = {0};
        for (int k = 1; k < type.rank; k++)
            index[k - 1] = size_axis(&eval->module->sizes, k);
        columns[i] = tensor_index(eval, row, type.rank, type.shape, index);
    }
    Value run =
        columns_linked_run(eval, element, columns, count, pattern_alias_trap(eval, (Trap){0}));
    if (run.run->identity && value_is_object(item))
        run.run->identity->read_only = refusal;
    return run;
}

/* As after `items[t] += y`. */
static bool is_in_place(Eval *eval, const Run *run, Size position, Value item) {
    if (item.kind != VALUE_TENSOR || !run->element || run->element->value_kind != VALUE_TENSOR ||
        run->columns.count != 1)
        return false;
    const View *old = tensor_view(eval, run_item(eval, run, position));
    const View *view = tensor_view(eval, item);
    return old->storage == view->storage && view_same_layout(old, view);
}

Value columns_store(Eval *eval, const Run *run, Size position, Value item) {
    if (is_in_place(eval, run, position, item))
        return (Value){.kind = VALUE_RUN, .run = run};
    const char *why = NULL;
    Value parts[] = {{.kind = VALUE_RUN, .run = run}, item};
    Values computed = sequence_computed_parts(eval, sequence_new(eval, VALUE_LIST, parts, 2));
    const Pattern *element = element_here(eval, NULL, computed, &why);
    if (!element)
        return value_unset();
    Columns layout = columns_of(eval, element);
    for (int i = 0; i < layout.count; i++) {
        if (is_ragged(&layout, i))
            return value_unset();
    }
    IrValues columns = columns_stack(eval, element, (Values){computed.items, computed.count - 1});
    Leaves leaves = pattern_flatten(eval, element, item);
    for (int i = 0; i < layout.count; i++) {
        IrValue *row = leaf_tensor(eval, &leaves.items[i]);
        Size index[MAX_RANK] = {position};
        for (int k = 0; k < row->type.rank; k++)
            index[k + 1] = size_axis(&eval->module->sizes, k);
        columns.items[i] = ir_update(eval_builder(eval), columns.items[i], row, index);
    }
    return run_of(eval, element, columns, run->count);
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

Value run_of_rows(Eval *eval, Value tensor) {
    const IrType *type = tensor_type(eval, tensor);
    Value row = tensor_select(eval, tensor, eval_size(eval, 0));
    const char *why = NULL;
    const Pattern *element = element_here(eval, NULL, (Values){&row, 1}, &why);
    if (!element)
        eval_unsupported(eval, "%s", why);
    Value *column = arena_copy(eval->arena, &tensor, sizeof tensor);
    return run_value(
        eval, (Run){type->shape[0], eval_size(eval, 0), 1, element, {column, 1}, .trap = NULL});
}
