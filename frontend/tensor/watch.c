/* The tensors that ask for a gradient, and the writes that autograd does not see.
 *
 * Views are folded into their base, and a clone shares its source's value. So a tensor that asks
 * is marked: it gets a value of its own, through which its gradient passes unchanged. */
#include "frontend/flow/flow.h"
#include "frontend/tensor/gradient.h"
#include "ir/flow.h"

static void remember(Eval *eval, Watched entry) {
    entry.first_value = eval->module->value_count;
    entry.older = eval->watched;
    eval->watched = arena_copy(eval->arena, &entry, sizeof entry);
}

/* An op of the library may pass its result through several storages, and returns the last. */
void watch_note_home(Eval *eval, const IrValue *elements, const Object *storage) {
    if (map_get(&eval->homes, elements)) {
        const Location *made = elements->node ? location_for_user(elements->node->location) : NULL;
        const Location *here = location_for_user(eval_location(eval));
        if (!made || !here || made->source != here->source || made->line != here->line ||
            made->column != here->column)
            return;
    }
    map_put(eval->arena, &eval->homes, elements, storage);
}

static void set_elements(Eval *eval, Object *storage, IrValue *elements) {
    heap_save(eval, storage)->payload = (Value){.kind = VALUE_IR, .ir = elements};
    watch_note_home(eval, elements, storage);
}

/* Gives the tensor storage of its own, though in PyTorch it would share `shared`. */
static void move_out(Eval *eval, Value tensor, IrValue *elements, Object *shared) {
    Value moved = tensor_wrap(eval, elements);
    Trap trap = {.problem = "this shares memory with a tensor that requires a gradient, and one of "
                            "the two was changed in place; clone() one of them"};
    heap_link(eval, tensor_view(eval, moved)->storage, shared, 0, flow_trap(eval, trap));
    tensor_rebind(eval, tensor, moved);
}

/* The views that were taken of a leaf before it became one pass no gradient to it. */
static void mark_tensor(Eval *eval, Value tensor, bool is_leaf) {
    IrValue *x = tensor_read(eval, is_leaf ? tensor_detach(eval, tensor) : tensor);
    x = custom_straight_through(eval, x, x);
    if (is_leaf)
        map_put(eval->arena, &eval->leaves, x, tensor.object);
    const View *view = tensor_view(eval, tensor);
    if (is_leaf || view->parent || view->is_detached)
        move_out(eval, tensor, x, view->storage);
    else
        set_elements(eval, view->storage, x);
}

/* Autograd does not see the change, so `fresh` takes the place of `old` in the graph. */
static IrValue *new_version(Eval *eval, IrValue *fresh, IrValue *old) {
    IrValue *version = custom_straight_through(eval, fresh, old);
    map_put(eval->arena, &eval->versions, version, old);
    return version;
}

IrValue *watch_older_version(const Eval *eval, const IrValue *x) {
    return map_get(&eval->versions, x);
}

static IrValue *elements_of(Eval *eval, const Object *object) {
    Value payload = object->contents.payload;
    if (payload.kind == VALUE_VIEW)
        payload = payload.view->storage->contents.payload;
    return payload.kind == VALUE_IR ? ir_mapped(&eval->imported, payload.ir) : NULL;
}

void watch_replace_contents(Eval *eval, Object *object, Contents contents) {
    IrValue *old = elements_of(eval, object);
    *heap_save(eval, object) = contents;
    IrValue *fresh = elements_of(eval, object);
    if (old && fresh && fresh != old && !ir_defined_by(fresh, OP_LOAD) &&
        ir_same_type(&old->type, &fresh->type) && !watch_older_version(eval, fresh))
        map_put(eval->arena, &eval->versions, fresh, old);
}

void watch_hide_write(Eval *eval, Object *storage, IrValue *old, IrValue *written) {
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
        remember(eval, (Watched){WATCHED_WRITTEN, .place = fresh->node, .value = fresh, .old = old,
                                 .written = written});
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
    IrValue *version = new_version(eval, tensor_read(eval, data), before);
    move_out(eval, tensor, version, fresh->storage);
    remember(eval,
             (Watched){WATCHED_WRITTEN, .place = version->node, .value = version, .old = before});
    return value_none();
}

bool watch_is_seen_through(const IrValue *x) {
    return ir_defined_by(x, OP_VIEW) || ir_defined_by(x, OP_RESHAPE) || ir_defined_by(x, OP_FULL);
}

bool watch_has_asked(const Eval *eval, Value tensor) {
    const Watched *entry = eval->watched;
    while (entry && !value_same(entry->tensor, tensor))
        entry = entry->older;
    return entry != NULL;
}

bool watch_has_own_value(Eval *eval, Value tensor) {
    const View *view = tensor_view(eval, tensor);
    const IrValue *x = heap_read(eval, view->storage)->payload.ir;
    const Object *home = map_get(&eval->homes, x);
    if (view->parent || watch_is_seen_through(x))
        return false;
    return view->storage->born == 0 || !home || home == view->storage ||
           watch_has_asked(eval, tensor);
}

IrValue *watch_stored_value(Eval *eval, Value tensor) {
    return elements_of(eval, tensor.object);
}

static Value unwatch(Eval *eval, const Arguments *arguments) {
    remember(eval, (Watched){WATCHED_FROZEN, .tensor = arguments->items[0]});
    return value_none();
}

/* Cuts off the uses that a parameter had while it did not require a gradient. */
static void detach_frozen_uses(Eval *eval, Value tensor) {
    const Watched *entry = eval->watched;
    while (entry && !(entry->kind == WATCHED_FROZEN && value_same(entry->tensor, tensor)))
        entry = entry->older;
    IrValue *x = watch_stored_value(eval, tensor);
    for (int i = x ? x->users.count - 1 : -1; i >= 0; i--) {
        IrNode *user = i < x->users.count ? x->users.items[i] : NULL;
        if (!user || user->op == OP_DETACH || user->op == OP_GRAD || user->results.count == 0 ||
            user->parent->function == eval->setup ||
            (entry && ir_result(user)->id < entry->first_value))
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
    else if (tensor.object->cls == eval->tensor_class &&
             watch_is_seen_through(tensor_read(eval, tensor)))
        mark_tensor(eval, tensor, false);
}

/* False again once the mark has been rolled back, or the tensor detached. */
static bool is_marked_leaf(Eval *eval, Value tensor) {
    const IrValue *x =
        tensor_view(eval, tensor)->is_detached ? NULL : watch_stored_value(eval, tensor);
    for (; x && map_get(&eval->leaves, tensor.object); x = watch_older_version(eval, x)) {
        if (map_get(&eval->leaves, x) == tensor.object)
            return true;
    }
    return false;
}

/* Paths that differ in whether they have called `backward` must agree on a leaf's attributes. */
static void declare_grad(Eval *eval, Value tensor) {
    Object *attributes = object_attributes(eval, tensor.object);
    Value grad = value_name(eval, "grad");
    if (contents_find_key(&attributes->contents, grad, 0) >= 0)
        return;
    table_set(eval, attributes, grad, value_none());
    table_set(eval, attributes, value_name(eval, "_has_grad"), value_bool(false));
}

/* A parameter gets its own value from the weights; marking it in a call would make it state. A
 * result is marked only if it must be, since the uses that it has had would miss the mark. */
static Value watch(Eval *eval, const Arguments *arguments) {
    Value tensor = arguments->items[0];
    Watched entry = {WATCHED_ASKING, .tensor = tensor};
    bool is_leaf = eval_truth(eval, arguments->items[1]);
    bool was_frozen = is_leaf && is_marked_leaf(eval, tensor);
    if (is_leaf) {
        map_put(eval->arena, &eval->leaves, tensor.object, tensor.object);
        declare_grad(eval, tensor);
    }
    if (tensor.object->born > 0 || tensor_view(eval, tensor)->storage->born > 0) {
        if (!is_leaf && !watch_has_own_value(eval, tensor)) {
            entry.missed = watch_stored_value(eval, tensor);
            entry.born_at = tensor_view(eval, tensor)->born_at;
        }
        if (was_frozen)
            detach_frozen_uses(eval, tensor);
        else if (is_leaf || entry.missed)
            mark_tensor(eval, tensor, is_leaf);
        entry.value = tensor_read(eval, tensor);
        entry.place = ir_size_value(eval_builder(eval), eval_size(eval, 0))->node;
    } else {
        watch_of_setup(eval, tensor);
    }
    remember(eval, entry);
    return value_none();
}

bool watch_is_in_scope(Eval *eval, const Watched *entry) {
    const IrNode *place = entry->place;
    return !place || (place->parent && ir_block_encloses(place->parent, eval->now.builder.block));
}

static Value watched(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    Value list = value_list(eval, NULL, 0);
    Map seen = {0};
    for (const Watched *entry = eval->watched; entry; entry = entry->older) {
        eval_spend(eval, 1);
        if (entry->kind == WATCHED_ASKING && watch_is_in_scope(eval, entry) &&
            !map_get(&seen, entry->tensor.object)) {
            map_put(eval->arena, &seen, entry->tensor.object, entry);
            list_append(eval, list.object, entry->tensor);
        }
    }
    return list;
}

IrValue *watch_reached_value(Eval *eval, const Map *sources, Value tensor) {
    IrValue *reached = NULL;
    bool is_leaf = map_get(&eval->leaves, tensor.object) != NULL;
    for (IrValue *x = watch_stored_value(eval, tensor); x; x = watch_older_version(eval, x)) {
        reached = map_get(sources, x) ? x : reached;
        /* A loop or an `if` may have changed any other tensor in a way that autograd sees. */
        if (!is_leaf && !ir_defined_by(x, OP_CUSTOM))
            break;
    }
    return reached;
}

Values watch_parameters_of(Eval *eval, IrValue *x) {
    Map sources = ir_flow_sources(eval->arena, x);
    eval_spend(eval, (int64_t)sources.count / 16);
    VEC(Value) found = {0};
    Map seen = {0};
    for (const Watched *entry = eval->watched; entry; entry = entry->older) {
        if (entry->place || map_get(&seen, entry->tensor.object))
            continue;
        map_put(eval->arena, &seen, entry->tensor.object, entry);
        if (entry->kind == WATCHED_ASKING && watch_reached_value(eval, &sources, entry->tensor))
            VEC_PUSH(eval->arena, &found, entry->tensor);
    }
    return (Values){found.items, found.count};
}

const Native prim_watch_functions[] = {
    {"set_data", set_data, 2, 2, 0},
    {"watch", watch, 2, 2, 0},
    {"unwatch", unwatch, 1, 1, 0},
    {"watched", watched, 0, 0, 0},
    {0},
};
