/* Taking a value apart into the leaves of its pattern, and building one from leaves. */
#include "frontend/flow/widen.h"
#include "frontend/tensor/gradient.h"

typedef struct {
    Eval *eval;
    Size steps;
    Leaves *leaves;
    const Changes *side;
} Flattener;

/* Gives the size that the leaves stand for. `actual` is NULL in a blank. */
static Size flatten_extent(const Flattener *flattener, Extent extent, Size actual) {
    if (extent.mode != EXTENT_VARYING)
        return extent_at(extent, flattener->steps);
    actual = actual ? actual : eval_size(flattener->eval, 0);
    VEC_PUSH(flattener->eval->arena, flattener->leaves, (Leaf){.size = actual});
    return actual;
}

static IrValue *elements_of(Eval *eval, Value value) {
    switch (value.kind) {
    case VALUE_UNSET: return NULL;
    case VALUE_TENSOR: return view_read(eval, tensor_view(eval, value));
    case VALUE_VIEW: return view_read(eval, value.view);
    case VALUE_IR: return setup_import(eval, value.ir);
    default: return number_tensor(eval, value, DTYPE_F64);
    }
}

/* `x` is NULL in a blank. */
static void add_tensor(const Flattener *flattener, IrValue *x, IrType type, unsigned varying) {
    Eval *eval = flattener->eval;
    x = x ? tensor_relabel(eval, x, type.shape) : ir_full_of(eval_builder(eval), type, 0);
    VEC_PUSH(eval->arena, flattener->leaves, (Leaf){.tensor = x, .varying = varying});
}

static void flatten_tensor(const Flattener *flattener, const Pattern *pattern, Value value) {
    IrValue *x = elements_of(flattener->eval, value);
    IrType type = {.dtype = pattern->dtype, .rank = pattern->rank};
    unsigned varying = 0;
    for (int k = 0; k < type.rank; k++) {
        type.shape[k] = flatten_extent(flattener, pattern->axes[k], x ? x->type.shape[k] : NULL);
        if (pattern->axes[k].mode == EXTENT_VARYING) {
            VEC_LAST(flattener->leaves).is_axis = true;
            varying |= 1U << k;
        }
    }
    add_tensor(flattener, x, type, varying);
    VEC_LAST(flattener->leaves).is_payload =
        pattern->value_kind == VALUE_IR || pattern->value_kind == VALUE_VIEW;
}

static void flatten_sequence(const Flattener *flattener, const Pattern *pattern,
                             const Contents *contents) {
    Eval *eval = flattener->eval;
    const Pattern *element = pattern->children[0];
    Size length = flatten_extent(flattener, pattern->extent,
                                 contents ? sequence_length(eval, contents) : NULL);
    if (!element)
        return;
    Columns columns = columns_of(eval, element);
    IrValues stacked = {0};
    if (contents && contents->count > 0)
        stacked = columns_stack(eval, element, (Values){contents->items, contents->count});
    for (int i = 0; i < columns.count; i++) {
        const Column *column = &columns.items[i];
        IrValue *x = stacked.count ? stacked.items[i] : NULL;
        int axis = column->ragged_axis;
        if (axis < 0) {
            add_tensor(flattener, x, column_type(eval, column, length),
                       pattern->extent.mode == EXTENT_VARYING);
            continue;
        }
        Size total = flatten_extent(flattener, (Extent){.mode = EXTENT_VARYING},
                                    x ? x->type.shape[axis] : NULL);
        add_tensor(flattener, x, column_type(eval, column, total), 1U << axis);
    }
}

static void flatten(const Flattener *flattener, const Pattern *pattern, Value value);

static void flatten_object(const Flattener *flattener, const Pattern *pattern, Object *object) {
    Eval *eval = flattener->eval;
    const Contents *contents = object ? heap_read(eval, object) : NULL;
    if (pattern->kind == PATTERN_SEQUENCE) {
        flatten_sequence(flattener, pattern, contents);
        return;
    }
    int items = pattern->layout->count;
    for (int i = 0; i < pattern->count; i++) {
        Value child =
            contents ? pattern_child_of(eval, pattern, object, contents, i) : value_unset();
        Leaves *leaves = flattener->leaves;
        int first = leaves->count;
        flatten(flattener, pattern->children[i], child);
        const Value *keys = i < items ? pattern->layout->keys : NULL;
        for (int k = first; keys && keys[i].kind == VALUE_STR && k < leaves->count; k++)
            leaves->items[k].key = keys[i].string->bytes;
    }
}

static void flatten_maybe(const Flattener *flattener, const Pattern *pattern, Value value) {
    const Pattern *child = pattern->children[0];
    Maybe maybe = maybe_of(flattener->eval, value, pattern->otherwise);
    flatten_extent(flattener, pattern->extent, maybe.is_bound);
    if (pattern->extent.mode == EXTENT_VARYING)
        VEC_LAST(flattener->leaves).is_flag = true;
    /* A value that this path is known not to have must not seem to lead a gradient anywhere. */
    bool is_absent = flow_proves(flattener->eval, size_not(maybe.is_bound));
    if (child)
        flatten(flattener, child, is_absent ? value_unset() : maybe.value);
}

static void flatten(const Flattener *flattener, const Pattern *pattern, Value value) {
    if (pattern->blank_in && pattern->blank_in == flattener->side)
        value = value_unset();
    switch (pattern->kind) {
    case PATTERN_SAME: break;
    case PATTERN_NUMBER:
        flatten_extent(flattener, pattern->extent,
                       value_is_set(value) ? value_size(flattener->eval, value) : NULL);
        break;
    case PATTERN_TENSOR: flatten_tensor(flattener, pattern, value); break;
    case PATTERN_WINDOW:
        for (int k = 0; k < pattern->window->parent->type.rank; k++)
            flatten_extent(flattener, (Extent){.mode = EXTENT_VARYING},
                           window_offset(flattener->eval, tensor_view(flattener->eval, value), k));
        break;
    case PATTERN_CHOICE:
        flatten_extent(flattener, (Extent){.mode = EXTENT_VARYING},
                       choice_position(flattener->eval, pattern->options, value));
        break;
    case PATTERN_MAYBE: flatten_maybe(flattener, pattern, value); break;
    default: flatten_object(flattener, pattern, value_is_set(value) ? value.object : NULL); break;
    }
}

Leaves pattern_flatten(Eval *eval, const Pattern *pattern, Value value) {
    Leaves leaves = {0};
    flatten(&(Flattener){eval, NULL, &leaves, NULL}, pattern, value);
    return leaves;
}

static Leaves flatten_roots(Eval *eval, const Roots *roots, Size steps, const Changes *side,
                            bool blank) {
    Leaves leaves = {0};
    for (int i = 0; i < roots->count; i++) {
        const Root *root = &roots->items[i];
        int first = leaves.count;
        flatten(&(Flattener){eval, steps, &leaves, side}, root->pattern,
                blank ? value_unset() : value_object(root->object));
        for (int k = first; k < leaves.count; k++)
            leaves.items[k].root = root->object;
    }
    return leaves;
}

Leaves roots_flatten(Eval *eval, const Roots *roots, Size steps, const Changes *side) {
    return flatten_roots(eval, roots, steps, side, false);
}

Leaves roots_blank(Eval *eval, const Roots *roots) {
    return flatten_roots(eval, roots, NULL, NULL, true);
}

IrValue *leaf_value(Eval *eval, const Leaf *leaf) {
    return leaf->size ? ir_size_value(eval_builder(eval), leaf->size) : leaf->tensor;
}

IrValue *leaf_tensor(Eval *eval, const Leaf *leaf) {
    return leaf->size ? number_tensor(eval, value_of_size(leaf->size), DTYPE_I64) : leaf->tensor;
}

void leaves_yield(Eval *eval, const Leaves *leaves) {
    IrValue **values = ARENA_ARRAY(eval->arena, IrValue *, leaves->count);
    for (int i = 0; i < leaves->count; i++)
        values[i] = leaf_value(eval, &leaves->items[i]);
    ir_yield(eval_builder(eval), values, leaves->count);
}

const Trap *pattern_alias_trap(Eval *eval, Trap trap) {
    trap.problem =
        "this may have been changed in place through another name, but only the run time "
        "knows whether the two are one; clone() one of them";
    return flow_trap(eval, trap);
}

static Size build_extent(Eval *eval, Extent extent, Supply *supply, bool is_bool, bool is_count) {
    if (extent.mode != EXTENT_VARYING)
        return extent_at(extent, supply->steps);
    Size size = supply->size(eval, supply, is_bool || is_count ? eval_size(eval, 0) : NULL,
                             is_bool ? eval_size(eval, 1) : NULL);
    if (extent.hides_one)
        flow_hide_one(eval, size);
    return size;
}

void pattern_link(Eval *eval, Object *object, const Origins *sources, const Trap *trap) {
    for (int i = 0; trap && sources && i < sources->count; i++) {
        eval_spend(eval, 1);
        Origin origin = sources->items[i];
        if ((origin.object->kind == VALUE_TENSOR) == (object->kind == VALUE_TENSOR))
            heap_link(eval, object, origin.object, origin.side, trap);
    }
}

static Value build_tensor(Eval *eval, const Pattern *pattern, Supply *supply) {
    IrType type = {.dtype = pattern->dtype, .rank = pattern->rank};
    for (int k = 0; k < type.rank; k++)
        type.shape[k] = build_extent(eval, pattern->axes[k], supply, false, true);
    Value tensor = supply->tensor(eval, supply, &type);
    if (pattern->value_kind == VALUE_FLOAT)
        return number_of_float(tensor_read(eval, tensor));
    if (pattern->value_kind == VALUE_IR)
        return (Value){.kind = VALUE_IR, .ir = tensor_read(eval, tensor)};
    pattern_link(eval, tensor_view(eval, tensor)->storage, pattern->sources, supply->trap);
    pattern_link(eval, tensor.object, pattern->sources, supply->trap);
    attributes_trap(eval, tensor, pattern->lost, supply->trap);
    layout_mark(eval, tensor, pattern->strides);
    return pattern->value_kind == VALUE_VIEW ? tensor.object->contents.payload : tensor;
}

static Contents build_sequence(Eval *eval, const Pattern *pattern, Supply *supply) {
    Size length = build_extent(eval, pattern->extent, supply, false, true);
    const Pattern *element = pattern->children[0];
    if (!element)
        return (Contents){0};
    Columns columns = columns_of(eval, element);
    Value *tensors = ARENA_ARRAY(eval->arena, Value, columns.count);
    for (int i = 0; i < columns.count; i++) {
        const Column *column = &columns.items[i];
        Size rows =
            column->ragged_axis < 0 ? length : supply->size(eval, supply, eval_size(eval, 0), NULL);
        IrType type = column_type(eval, column, rows);
        tensors[i] = supply->tensor(eval, supply, &type);
        if (!ir_same_shape(tensor_type(eval, tensors[i]), &type))
            tensors[i] =
                tensor_wrap(eval, tensor_relabel(eval, tensor_read(eval, tensors[i]), type.shape));
    }
    Value run = columns_linked_run(eval, element, tensors, length, supply->trap);
    return sequence_new(eval, VALUE_LIST, &run, 1).object->contents;
}

static Contents build_contents(Eval *eval, const Pattern *pattern, Supply *supply) {
    if (pattern->kind == PATTERN_SAME)
        return (Contents){.payload = pattern->value};
    if (pattern->kind == PATTERN_SEQUENCE)
        return build_sequence(eval, pattern, supply);
    Contents contents = contents_copy(eval, pattern->layout);
    for (int i = 0; i < contents.count; i++)
        contents.items[i] = pattern_build(eval, pattern->children[i], supply);
    contents.payload = pattern_build(eval, pattern->children[contents.count], supply);
    return contents;
}

static void note_doubts(Object *object) {
    for (int i = 0; object->kind == VALUE_DICT && i < object->contents.count; i++)
        object->holds_doubts |= object->contents.items[i].kind == VALUE_MAYBE;
}

static Value build_object(Eval *eval, const Pattern *pattern, Supply *supply) {
    Object *object = heap_new(eval, pattern->value.kind, pattern->value.object->cls);
    object->contents = build_contents(eval, pattern, supply);
    note_doubts(object);
    if (pattern->kind == PATTERN_OBJECT && pattern->count > pattern->layout->count + 1) {
        object->attributes =
            pattern_build(eval, pattern->children[pattern->count - 1], supply).object;
        object->attributes->holds_attributes = true;
    }
    pattern_link(eval, object, pattern->sources, supply->trap);
    return value_object(object);
}

static Value build_maybe(Eval *eval, const Pattern *pattern, Supply *supply) {
    Maybe maybe = {build_extent(eval, pattern->extent, supply, true, false), value_unset(),
                   pattern->otherwise};
    if (pattern->children[0])
        maybe.value = pattern_build(eval, pattern->children[0], supply);
    if (!value_is_set(maybe.value))
        return maybe.otherwise;
    if (size_is(maybe.is_bound, 1))
        return maybe.value;
    return (Value){.kind = VALUE_MAYBE, .maybe = arena_copy(eval->arena, &maybe, sizeof maybe)};
}

Value pattern_build(Eval *eval, const Pattern *pattern, Supply *supply) {
    switch (pattern->kind) {
    case PATTERN_SAME: return pattern->value;
    case PATTERN_NUMBER: {
        bool is_bool = pattern->value_kind == VALUE_BOOL;
        Size size = build_extent(eval, pattern->extent, supply, is_bool, false);
        return is_bool ? value_of_condition(size) : value_of_size(size);
    }
    case PATTERN_TENSOR: return build_tensor(eval, pattern, supply);
    case PATTERN_WINDOW: return window_build(eval, pattern->window, supply);
    case PATTERN_CHOICE: {
        Size last = eval_size(eval, pattern->options.count - 1);
        Choice choice = {supply->size(eval, supply, eval_size(eval, 0), last), pattern->options};
        return (Value){.kind = VALUE_CHOICE,
                       .choice = arena_copy(eval->arena, &choice, sizeof choice)};
    }
    case PATTERN_MAYBE: return build_maybe(eval, pattern, supply);
    default: return build_object(eval, pattern, supply);
    }
}

void roots_build(Eval *eval, const Roots *roots, Supply *supply) {
    for (int i = 0; i < roots->count; i++) {
        Contents contents = build_contents(eval, roots->items[i].pattern, supply);
        if (roots->items[i].pattern->kind == PATTERN_SAME)
            heap_save(eval, roots->items[i].object)->payload = contents.payload;
        else
            watch_replace_contents(eval, roots->items[i].object, contents);
        note_doubts(roots->items[i].object);
    }
}

void supply_bound(Size symbol, Size lower, Size upper) {
    Symbol *bounds = symbol->symbol;
    if (lower)
        bounds->lower = bounds->lower ? size_max(bounds->lower, lower) : lower;
    if (upper)
        bounds->upper = bounds->upper ? size_min(bounds->upper, upper) : upper;
}

static Size result_size(Eval *eval, Supply *supply, Size lower, Size upper) {
    ResultSupply *results = (ResultSupply *)supply;
    Size symbol = results->node->results.items[results->next++]->symbol;
    supply_bound(symbol, lower, upper);
    flow_note_origin(eval, symbol, results->origin);
    return symbol;
}

static Value result_tensor(Eval *eval, Supply *supply, const IrType *type) {
    ResultSupply *results = (ResultSupply *)supply;
    (void)type;
    return tensor_wrap(eval, results->node->results.items[results->next++]);
}

ResultSupply supply_results(const IrNode *node, int first, const Trap *trap, const Trap *origin) {
    return (ResultSupply){{result_size, result_tensor, NULL, trap}, node, first, origin};
}
