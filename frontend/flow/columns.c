/* How a run keeps its items: one tensor for each leaf of their pattern. */
#include "frontend/flow/pattern.h"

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

Size columns_ragged_offset(Eval *eval, Value sizes, Size rows) {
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
    Size offset = columns_ragged_offset(
        eval, row->columns.items[row->layout.items[row->next - 1].sizes], row->row);
    const IrBuilder *builder = eval_builder(eval);
    Size index[MAX_RANK] = {0};
    for (int k = 0; k < type->rank; k++)
        index[k] = k == axis ? size_add(offset, ir_axis(builder, k)) : ir_axis(builder, k);
    return tensor_part(eval, column, type->rank, type->shape, index);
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
