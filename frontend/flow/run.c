/* Making runs, and linking them to the objects that their items were. */
#include "frontend/flow/pattern.h"

#define REPEATS                                                                                    \
    "this list may hold one object several times, so its items cannot be changed in place"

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
        columns[i] = tensor_part(eval, row, type.rank, type.shape, index);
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
        if (layout.items[i].ragged_axis >= 0)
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
