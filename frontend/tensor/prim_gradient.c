/* The primitives behind torch.autograd.
 *
 * A gradient is asked of an IR value, so a tensor that may be asked about needs one of its own:
 * views are folded into their base, and a clone shares its source's. `watch` sees to that. */
#include "frontend/flow/flow.h"
#include "frontend/tensor/tensor.h"
#include "ir/flow.h"

/* The list is not journalled, or it would be state. An entry counts while its mark is in scope. */
typedef struct Watched {
    Value tensor;
    const IrNode *mark; /* NULL for a tensor of setup */
    const struct Watched *older;
} Watched;

/* An op of the library may pass its result through several storages, and returns the last. */
void prim_note_home(Eval *eval, const IrValue *elements, const Object *storage) {
    if (map_get(&eval->homes, elements)) {
        const Location *made = elements->node ? location_for_user(elements->node->location) : NULL;
        const Location *here = location_for_user(eval_location(eval));
        if (!made || !here || made->source != here->source || made->line != here->line ||
            made->column != here->column)
            return;
    }
    map_put(eval->arena, &eval->homes, elements, storage);
}

static Value is_grad_enabled(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    return value_bool(!eval_truth(eval, eval->no_grad->contents.payload));
}

static Value set_grad_enabled(Eval *eval, const Arguments *arguments) {
    Value previous = is_grad_enabled(eval, arguments);
    bool enabled = eval_truth(eval, arguments->items[0]);
    if (enabled != previous.integer)
        heap_touch(eval, eval->no_grad)->payload = value_bool(!enabled);
    return previous;
}

/* A custom node with an empty block that takes the gradients of its first `count` operands. */
static IrNode *begin_custom(Eval *eval, IrValue *const *operands, int count, int total) {
    IrBuilder *builder = eval_builder(eval);
    IrNode *node = ir_emit(builder, OP_CUSTOM, operands, total);
    IrBlock *block = ir_new_block(builder->block->function, node);
    for (int i = 0; i < count; i++) {
        ir_add_argument(block, ir_new_tensor(eval->module, operands[i]->type));
        ir_add_result(eval->module, node, ir_new_tensor(eval->module, operands[i]->type));
    }
    return node;
}

static const IrNode *mark_tensor(Eval *eval, Value tensor) {
    IrValue *x = tensor_read(eval, tensor);
    IrNode *mark = begin_custom(eval, (IrValue *[]){x, x}, 1, 2);
    IrBuilder inside = ir_builder_at_end(mark->blocks[0], mark->location);
    ir_yield(&inside, inside.block->arguments.items, 1);

    const View *view = tensor_view(eval, tensor);
    if (!view->parent && !view->is_detached) {
        heap_save(eval, view->storage)->payload = (Value){.kind = VALUE_IR, .ir = ir_result(mark)};
        prim_note_home(eval, ir_result(mark), view->storage);
        return mark;
    }
    Value marked = tensor_wrap(eval, ir_result(mark));
    Trap trap = {.problem = "this shares memory with a view that requires a gradient, and one of "
                            "the two was changed in place; clone() the view"};
    heap_link(eval, tensor_view(eval, marked)->storage, view->storage, 0, flow_trap(eval, trap));
    tensor_rebind(eval, tensor, marked);
    return mark;
}

/* The builder gives the users of such a value its operand, or its number, instead. */
static bool is_seen_through(const IrValue *x) {
    return ir_defined_by(x, OP_VIEW) || ir_defined_by(x, OP_RESHAPE) || ir_defined_by(x, OP_FULL);
}

/* A parameter gets a value of its own from the weights; marking it in a call would make it state.
 */
static Value watch(Eval *eval, const Arguments *arguments) {
    Value tensor = arguments->items[0];
    Watched entry = {tensor, NULL, eval->watched};
    if (tensor.object->born > 0 || tensor_view(eval, tensor)->storage->born > 0)
        entry.mark = mark_tensor(eval, tensor);
    else if (eval->now.in_setup && tensor.object->cls == eval->tensor_class &&
             is_seen_through(tensor_read(eval, tensor)))
        mark_tensor(eval, tensor);
    eval->watched = arena_copy(eval->arena, &entry, sizeof entry);
    return value_none();
}

static bool is_in_scope(Eval *eval, const Watched *entry) {
    const IrNode *mark = entry->mark;
    return !mark || (mark->parent && ir_block_encloses(mark->parent, eval->now.builder.block));
}

static Value watched(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    Value list = value_list(eval, NULL, 0);
    Map seen = {0};
    for (const Watched *entry = eval->watched; entry; entry = entry->older) {
        eval_spend(eval, 1);
        if (is_in_scope(eval, entry) && !map_get(&seen, entry->tensor.object)) {
            map_put(eval->arena, &seen, entry->tensor.object, entry);
            list_append(eval, list.object, entry->tensor);
        }
    }
    return list;
}

/* The value of the tensor's whole storage, if a gradient reaches it; else NULL. It emits nothing,
 * since the tensor may be one that nothing uses. */
static IrValue *reached_value(Eval *eval, const Map *sources, Value tensor) {
    Value payload = tensor_view(eval, tensor)->storage->contents.payload;
    IrValue *x = payload.kind == VALUE_IR ? ir_mapped(&eval->imported, payload.ir) : NULL;
    return x && map_get(sources, x) ? x : NULL;
}

static Value depends_on(Eval *eval, const Arguments *arguments) {
    Map sources = ir_flow_sources(eval->arena, tensor_read(eval, arguments->items[0]));
    Values tensors = value_items(eval, arguments->items[1]);
    eval_spend(eval, (int64_t)sources.count);
    for (int i = 0; i < tensors.count; i++)
        if (reached_value(eval, &sources, tensors.items[i]))
            return value_bool(true);
    return value_bool(false);
}

static bool is_watched(const Eval *eval, Value tensor) {
    const Watched *entry = eval->watched;
    while (entry && entry->tensor.object != tensor.object)
        entry = entry->older;
    return entry != NULL;
}

/* Whether every use of the tensor, and no use of another, is a use of its storage's value. */
static bool has_own_value(Eval *eval, Value tensor) {
    const View *view = tensor_view(eval, tensor);
    const IrValue *x = heap_read(eval, view->storage)->payload.ir;
    const Object *home = map_get(&eval->homes, x);
    if (view->parent || is_seen_through(x))
        return false;
    return view->storage->born == 0 || !home || home == view->storage || is_watched(eval, tensor);
}

static bool is_used(Eval *eval, const Map *sources, Value tensor) {
    if (reached_value(eval, sources, tensor))
        return true;
    /* Its users may have gone straight to what it is a view of, or to a copy of its number. */
    Value payload = tensor_view(eval, tensor)->storage->contents.payload;
    if (payload.kind != VALUE_IR)
        return false;
    const IrValue *x = ir_mapped(&eval->imported, payload.ir);
    const IrNode *node = x->node;
    if (node && (node->op == OP_VIEW || node->op == OP_RESHAPE))
        return map_get(sources, ir_operand(node, 0)) != NULL;
    return node && node->op == OP_FULL && x != payload.ir;
}

static Value grad(Eval *eval, const Arguments *arguments) {
    if (eval->now.in_setup)
        eval_unsupported(eval, "gradients can be taken only in a compiled method");
    IrValue *y = tensor_read(eval, arguments->items[0]);
    IrValue *dy = tensor_relabel(eval, tensor_read(eval, arguments->items[1]), y->type.shape);
    Values tensors = value_items(eval, arguments->items[2]);
    Map sources = ir_flow_sources(eval->arena, y);
    eval_spend(eval, (int64_t)sources.count);
    IrNode *request = ir_emit(eval_builder(eval), OP_GRAD, (IrValue *[]){y, dy}, 2);
    Value gradients = value_list(eval, NULL, 0);
    for (int i = 0; i < tensors.count; i++) {
        if (!is_used(eval, &sources, tensors.items[i])) {
            list_append(eval, gradients.object, value_none());
            continue;
        }
        if (!has_own_value(eval, tensors.items[i]))
            eval_unsupported(eval, "a gradient is asked of a view, a copy or a constant; call "
                                   "retain_grad() on it before it is used, or make it a Parameter");
        IrValue *x = reached_value(eval, &sources, tensors.items[i]);
        ir_add_operand(eval->module, request, x);
        IrValue *dx = ir_add_result(eval->module, request, ir_new_tensor(eval->module, x->type));
        list_append(eval, gradients.object, tensor_result(eval, dx));
    }
    if (request->results.count == 0)
        ir_erase(request);
    return gradients;
}

typedef struct {
    const IrNode *node;
    Value function;
} Backward;

static Value call_backward(Eval *eval, void *data) {
    const Backward *backward = data;
    const IrValues *gradients = &backward->node->blocks[0]->arguments;
    Value *tensors = ARENA_ARRAY(eval->arena, Value, gradients->count);
    for (int i = 0; i < gradients->count; i++)
        tensors[i] = tensor_wrap(eval, gradients->items[i]);
    return eval_call_with(eval, backward->function, tensors, gradients->count);
}

static void fill_backward(Eval *eval, void *data) {
    const IrNode *node = ((const Backward *)data)->node;
    Trap failure = {.problem = "what `backward` gives depends on what happens at run time"};
    Values results = value_items(eval, flow_closed_region(eval, &failure, call_backward, data));
    IrValue **yields = ARENA_ARRAY(eval->arena, IrValue *, results.count);
    for (int i = 0; i < results.count; i++)
        yields[i] = tensor_relabel(eval, tensor_read(eval, results.items[i]),
                                   ir_operand(node, node->results.count + i)->type.shape);
    ir_yield(eval_builder(eval), yields, results.count);
}

/* A `backward` that cannot be compiled is an error only if a gradient reaches it. */
static void defer_error(Eval *eval, IrNode *node, const Thrown *thrown) {
    IrBuilder inside = ir_builder_at_end(node->blocks[0], node->location);
    while (inside.block->last)
        ir_erase(inside.block->last);
    IrValues yields = {0};
    for (int i = node->results.count; i < node->operands.count; i++)
        VEC_PUSH(eval->arena, &yields, ir_empty(&inside, ir_operand(node, i)->type));
    ir_yield(&inside, yields.items, yields.count);
    node->text = eval_expand_marks(eval, thrown_message(eval, thrown), NULL);
    node->location = thrown->where;
}

static Value custom(Eval *eval, const Arguments *arguments) {
    IrValues operands = {0};
    for (int side = 0; side < 2; side++) {
        Values tensors = value_items(eval, arguments->items[side]);
        for (int i = 0; i < tensors.count; i++)
            VEC_PUSH(eval->arena, &operands, tensor_read(eval, tensors.items[i]));
    }
    int count = value_items(eval, arguments->items[0]).count;
    IrNode *node = begin_custom(eval, operands.items, count, operands.count);

    Context outer = eval->now;
    Checkpoint checkpoint = heap_checkpoint(eval);
    eval->now.builder.block = node->blocks[0];
    if (!eval_protect(eval, fill_backward, &(Backward){node, arguments->items[2]})) {
        Thrown thrown = eval->thrown;
        if (thrown.kind != THROW_EXCEPTION && thrown.kind != THROW_UNSUPPORTED)
            eval_throw(eval, thrown);
        defer_error(eval, node, &thrown);
    }
    heap_rollback(eval, checkpoint);
    eval->now = outer;

    Value results = value_list(eval, NULL, 0);
    for (int i = 0; i < count; i++)
        list_append(eval, results.object, tensor_wrap(eval, node->results.items[i]));
    return results;
}

const Native prim_gradient_functions[] = {
    {"is_grad_enabled", is_grad_enabled, 0, 0, 0},
    {"set_grad_enabled", set_grad_enabled, 1, 1, 0},
    {"watch", watch, 1, 1, 0},
    {"watched", watched, 0, 0, 0},
    {"depends_on", depends_on, 2, 2, 0},
    {"grad", grad, 3, 3, 0},
    {"custom", custom, 3, 3, 0},
    {0},
};
