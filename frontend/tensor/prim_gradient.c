/* The primitives behind torch.autograd.
 *
 * A gradient is asked of an IR value, so a tensor that may be asked about needs one of its own:
 * views are folded into their base, and a clone shares its source's. `watch` sees to that. */
#include "frontend/flow/flow.h"
#include "frontend/tensor/tensor.h"
#include "ir/flow.h"

/* The list is not journalled, or it would be state. An entry counts while its place is in scope. */
typedef struct Watched {
    Value tensor;        /* unset for a write through a detached alias */
    const IrNode *place; /* NULL for a tensor of setup */
    IrValue *value;      /* as it was there */
    IrValue *written;    /* by such a write */
    int frozen_at;       /* if not 0, the entry notes that the tensor stopped asking: the next id */
    const struct Watched *older;
} Watched;

static void remember(Eval *eval, Watched entry) {
    entry.older = eval->watched;
    eval->watched = arena_copy(eval->arena, &entry, sizeof entry);
}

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

/* `value`, whose gradient goes to `source` as it is. */
static IrValue *straight_through(Eval *eval, IrValue *value, IrValue *source) {
    IrNode *node = begin_custom(eval, (IrValue *[]){value, source}, 1, 2);
    IrBuilder inside = ir_builder_at_end(node->blocks[0], node->location);
    ir_yield(&inside, inside.block->arguments.items, 1);
    return ir_result(node);
}

static void set_elements(Eval *eval, Object *storage, IrValue *elements) {
    heap_save(eval, storage)->payload = (Value){.kind = VALUE_IR, .ir = elements};
    prim_note_home(eval, elements, storage);
}

/* Gives the tensor storage of its own, though in PyTorch it would share `shared`. */
static void move_out(Eval *eval, Value tensor, IrValue *elements, Object *shared) {
    Value moved = tensor_wrap(eval, elements);
    Trap trap = {.problem = "this shares memory with a view that requires a gradient, and one of "
                            "the two was changed in place; clone() the view"};
    heap_link(eval, tensor_view(eval, moved)->storage, shared, 0, flow_trap(eval, trap));
    tensor_rebind(eval, tensor, moved);
}

static void mark_tensor(Eval *eval, Value tensor) {
    IrValue *x = tensor_read(eval, tensor);
    x = straight_through(eval, x, x);
    const View *view = tensor_view(eval, tensor);
    if (view->parent || view->is_detached)
        move_out(eval, tensor, x, view->storage);
    else
        set_elements(eval, view->storage, x);
}

/* Autograd does not see the change, so `fresh` takes the place of `old` in the graph. */
static IrValue *new_version(Eval *eval, IrValue *fresh, IrValue *old) {
    IrValue *version = straight_through(eval, fresh, old);
    map_put(eval->arena, &eval->homes, version->node, old);
    return version;
}

static IrValue *older_version(const Eval *eval, const IrValue *x) {
    return x->node ? map_get(&eval->homes, x->node) : NULL;
}

void prim_hide_write(Eval *eval, Object *storage, IrValue *old, IrValue *written) {
    IrValue *fresh = storage->contents.payload.ir;
    if (!dtype_is_float(fresh->type.dtype))
        return;
    old = ir_mapped(&eval->imported, old);
    bool is_here = ir_defining_block(old) && ir_defining_block(old)->function != eval->setup;
    if (is_here && !ir_defined_by(old, OP_DETACH) && !ir_defined_by(old, OP_FULL) &&
        ir_same_type(&old->type, &fresh->type))
        fresh = new_version(eval, fresh, old);
    else
        fresh = ir_emit_tensor(eval_builder(eval), OP_DETACH, &fresh, 1, fresh->type);
    set_elements(eval, storage, fresh);
    if (written)
        remember(eval, (Watched){.place = fresh->node, .value = fresh, .written = written});
}

/* Makes `tensor` the view that `data` is, but one that gradients reach. */
static void bind_attached(Eval *eval, Value tensor, Value data) {
    View view = *tensor_view(eval, data);
    if (view.is_detached) {
        view.is_detached = false;
        data = tensor_of_view(eval, arena_copy(eval->arena, &view, sizeof view), NULL);
    }
    if (!value_same(tensor, data))
        tensor_rebind(eval, tensor, data);
}

static Value set_data(Eval *eval, const Arguments *arguments) {
    Value tensor = arguments->items[0], data = arguments->items[1];
    const View *old = tensor_view(eval, tensor), *fresh = tensor_view(eval, data);
    if (old->storage == fresh->storage && old->parent == fresh->parent &&
        old->index == fresh->index)
        return value_none(); /* the end of `x.data -= y` */
    if (eval->now.in_setup || !ir_same_type(&old->type, &fresh->type)) {
        bind_attached(eval, tensor, data);
        return value_none();
    }
    IrValue *before = tensor_read(eval, tensor);
    move_out(eval, tensor, new_version(eval, tensor_read(eval, data), before), fresh->storage);
    return value_none();
}

/* The builder gives the users of such a value its operand, or its number, instead. */
static bool is_seen_through(const IrValue *x) {
    return ir_defined_by(x, OP_VIEW) || ir_defined_by(x, OP_RESHAPE) || ir_defined_by(x, OP_FULL);
}

static bool is_watched(const Eval *eval, Value tensor) {
    const Watched *entry = eval->watched;
    while (entry && !value_same(entry->tensor, tensor))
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

static IrValue *stored_value(Eval *eval, Value tensor) {
    Value payload = tensor_view(eval, tensor)->storage->contents.payload;
    return payload.kind == VALUE_IR ? ir_mapped(&eval->imported, payload.ir) : NULL;
}

static Value unwatch(Eval *eval, const Arguments *arguments) {
    remember(eval, (Watched){arguments->items[0], .frozen_at = eval->module->value_count + 1});
    return value_none();
}

/* Cuts off the uses that a parameter had while it did not require a gradient. */
static void detach_frozen_uses(Eval *eval, Value tensor) {
    const Watched *entry = eval->watched;
    while (entry && !(entry->frozen_at && value_same(entry->tensor, tensor)))
        entry = entry->older;
    IrValue *x = stored_value(eval, tensor);
    for (int i = x ? x->users.count - 1 : -1; i >= 0; i--) {
        IrNode *user = i < x->users.count ? x->users.items[i] : NULL;
        if (!user || user->op == OP_DETACH || user->op == OP_GRAD || user->results.count == 0 ||
            user->parent->function == eval->setup ||
            (entry && ir_result(user)->id + 1 < entry->frozen_at))
            continue;
        IrBuilder builder = ir_builder_before(user);
        IrValue *detached = ir_emit_tensor(&builder, OP_DETACH, &x, 1, x->type);
        for (int k = 0; k < user->operands.count; k++)
            if (ir_operand(user, k) == x)
                ir_set_operand(eval->module, user, k, detached);
    }
}

static void watch_of_setup(Eval *eval, Value tensor) {
    bind_attached(eval, tensor, tensor); /* as for Parameter(weight.data) */
    if (!eval->now.in_setup)
        detach_frozen_uses(eval, tensor);
    else if (tensor.object->cls == eval->tensor_class && is_seen_through(tensor_read(eval, tensor)))
        mark_tensor(eval, tensor);
}

/* A parameter gets its own value from the weights; marking it in a call would make it state. A
 * result is marked only if it must be, since the uses that it has had would miss the mark. */
static Value watch(Eval *eval, const Arguments *arguments) {
    Value tensor = arguments->items[0];
    Watched entry = {.tensor = tensor};
    if (tensor.object->born > 0 || tensor_view(eval, tensor)->storage->born > 0) {
        if (eval_truth(eval, arguments->items[1]) || !has_own_value(eval, tensor))
            mark_tensor(eval, tensor);
        entry.value = tensor_read(eval, tensor);
        entry.place = ir_size_value(eval_builder(eval), eval_size(eval, 0))->node;
    } else {
        watch_of_setup(eval, tensor);
    }
    remember(eval, entry);
    return value_none();
}

static bool is_in_scope(Eval *eval, const Watched *entry) {
    const IrNode *place = entry->place;
    return !place || (place->parent && ir_block_encloses(place->parent, eval->now.builder.block));
}

static Value watched(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    Value list = value_list(eval, NULL, 0);
    Map seen = {0};
    for (const Watched *entry = eval->watched; entry; entry = entry->older) {
        eval_spend(eval, 1);
        if (!entry->written && !entry->frozen_at && is_in_scope(eval, entry) &&
            !map_get(&seen, entry->tensor.object)) {
            map_put(eval->arena, &seen, entry->tensor.object, entry);
            list_append(eval, list.object, entry->tensor);
        }
    }
    return list;
}

/* The oldest version of the tensor's whole storage that a gradient reaches, or NULL. It emits
 * nothing, since the tensor may be one that nothing uses. */
static IrValue *reached_value(Eval *eval, const Map *sources, Value tensor) {
    IrValue *reached = NULL;
    for (IrValue *x = stored_value(eval, tensor); x; x = older_version(eval, x))
        reached = map_get(sources, x) ? x : reached;
    return reached;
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

static bool is_loop_or_if(const IrNode *node) {
    return node && (node->op == OP_LOOP || node->op == OP_WHILE || node->op == OP_IF);
}

/* Whether `value` is `part`, or holds it as a list holds an item. */
static bool holds(const IrValue *value, const IrValue *part, int depth) {
    bool moves = ir_defined_by(value, OP_VIEW) || ir_defined_by(value, OP_CONCAT);
    for (int i = 0; moves && depth > 0 && i < value->node->operands.count; i++)
        if (holds(ir_operand(value->node, i), part, depth - 1))
            return true;
    return value == part;
}

/* Whether `x` comes out of a loop or an if, and is in Python also a tensor with another value. */
static bool has_second_name(const Map *sources, const IrValue *x) {
    const IrNode *node = x->node;
    int own = 0;
    while (is_loop_or_if(node) && node->results.items[own] != x)
        own++;
    for (int side = 0; is_loop_or_if(node) && side < 2 && node->blocks[side]; side++) {
        const IrNode *yield = node->blocks[side]->last;
        const IrValue *yielded = ir_operand(yield, own);
        if (ir_defining_block(yielded) != node->blocks[side])
            return true;
        for (int i = 0; i < node->results.count; i++)
            if (i != own && map_get(sources, node->results.items[i]) &&
                holds(ir_operand(yield, i), yielded, 4))
                return true;
    }
    return false;
}

/* Whether a gradient may reach the tensor, though it does not reach its value. */
static bool may_be_bypassed(Eval *eval, const Map *sources, Value tensor) {
    const IrValue *x = stored_value(eval, tensor);
    if (x && ir_defined_by(x, OP_FULL))
        return x->node->parent && x->node->parent->function != eval->setup;
    if (x && is_seen_through(x))
        x = ir_operand(x->node, 0);
    if (!x || tensor.object->born == 0)
        return false;
    /* An item of a list that a loop built is also the state of one of its steps. */
    for (int i = 0; is_loop_or_if(x->node) && i < x->node->results.count; i++)
        if (tensor_view(eval, tensor)->parent && map_get(sources, x->node->results.items[i]))
            return true;
    return map_get(sources, x) != NULL;
}

static bool is_read_detached(const Map *sources, const IrValue *x, int depth) {
    for (int i = 0; i < x->users.count; i++) {
        const IrNode *user = x->users.items[i];
        if (user->op == OP_DETACH
                ? map_get(sources, ir_result(user)) != NULL
                : depth > 0 && user->results.count == 1 && is_seen_through(ir_result(user)) &&
                      is_read_detached(sources, ir_result(user), depth - 1))
            return true;
    }
    return false;
}

/* Refuses the gradients that PyTorch would pass where the IR has no path. */
static void check_paths(Eval *eval, const Map *sources, Values inputs) {
    for (const Watched *entry = eval->watched; entry; entry = entry->older) {
        if (!entry->written) {
            if (entry->place && entry->place->parent && !is_in_scope(eval, entry) &&
                map_get(sources, entry->value))
                eval_unsupported(eval, "a tensor asked for its gradient inside a loop or a "
                                       "run-time condition; take the gradient there too");
            continue;
        }
        if (!is_read_detached(sources, entry->value, 2))
            continue;
        Map lost = ir_flow_sources(eval->arena, entry->written);
        for (int i = 0; i < inputs.count; i++)
            if (reached_value(eval, &lost, inputs.items[i]))
                eval_unsupported(eval, "this gradient passes through a detached tensor that was "
                                       "changed in place; write `x = x + y` for `x += y`");
    }
}

static Value grad(Eval *eval, const Arguments *arguments) {
    if (eval->now.in_setup)
        eval_unsupported(eval, "gradients can be taken only in a compiled method");
    IrValue *y = tensor_read(eval, arguments->items[0]);
    IrValue *dy = tensor_relabel(eval, tensor_read(eval, arguments->items[1]), y->type.shape);
    Values tensors = value_items(eval, arguments->items[2]);
    Map sources = ir_flow_sources(eval->arena, y);
    eval_spend(eval, (int64_t)sources.count);
    check_paths(eval, &sources, tensors);
    IrNode *request = ir_emit(eval_builder(eval), OP_GRAD, (IrValue *[]){y, dy}, 2);
    Value gradients = value_list(eval, NULL, 0);
    for (int i = 0; i < tensors.count; i++) {
        IrValue *x = reached_value(eval, &sources, tensors.items[i]);
        if (!x && !may_be_bypassed(eval, &sources, tensors.items[i])) {
            list_append(eval, gradients.object, value_none());
            continue;
        }
        if (!x || !has_own_value(eval, tensors.items[i]))
            eval_unsupported(eval, "a gradient is asked of a view, a copy or a constant; call "
                                   "retain_grad() on it before it is used, or make it a Parameter");
        if (tensors.items[i].object->born > 0 && has_second_name(&sources, x))
            eval_unsupported(eval, "a gradient is asked of a tensor that a loop or a run-time "
                                   "condition also gives another name; clone() it, and call "
                                   "retain_grad() on the clone");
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
    {"set_data", set_data, 2, 2, 0},
    {"watch", watch, 2, 2, 0},
    {"unwatch", unwatch, 1, 1, 0},
    {"watched", watched, 0, 0, 0},
    {"depends_on", depends_on, 2, 2, 0},
    {"grad", grad, 3, 3, 0},
    {"custom", custom, 3, 3, 0},
    {0},
};
