/* State between calls: whatever a method changes in the objects that setup made.
 *
 * The state has one or more variants, which differ in type, as when an attribute starts as None.
 * Each has a global per leaf, and a tag says which one is live. Variant 0 covers the first state.
 */
#include "frontend/entry/entry.h"
#include "frontend/tensor/gradient.h"

#include <string.h>

enum { MOST_VARIANTS = 16, MOST_ROUNDS = 64, SETUP_ENDS = 1 };

/* A leaf that a call leaves without detaching it from these parameters. */
typedef struct {
    VEC(Value) parameters;
    Object *storage; /* the root whose elements it is, or NULL */
    Value loaded;    /* the tensor that the current call has made of it */
} Attachment;

typedef struct {
    Roots roots;
    Roots declared_roots;    /* as they were when this round began */
    VEC(IrGlobal *) globals; /* by leaf of those; NULL for an axis */
    Attachment *attachments; /* likewise */
} Variant;

struct State {
    VEC(Variant *) variants;
    int declared; /* the variants that this round evaluates */
    IrGlobal *tag;
    Scratch scratch;
    bool changed, attached_more;
    bool flags_none; /* as it was when the variants were begun */
    int rounds, weight_count;
    Value model;
    Map paths; /* by object: its name in the model */
    Map taken_names;
};

State *state_new(Eval *eval, Value model) {
    State *state = ARENA_NEW(eval->arena, State);
    state->changed = true;
    state->weight_count = eval->module->globals.count;
    state->model = model;
    return state;
}

/* Declaring the globals. */

static void find_paths(Eval *eval, State *state) {
    Values pairs = model_places(eval, state->model);
    for (int i = pairs.count - 1; i >= 0; i--) {
        const Value *pair = pairs.items[i].object->contents.items;
        if (value_is_object(pair[1]))
            map_put(eval->arena, &state->paths, pair[1].object, pair[0].string->bytes);
        if (pair[1].kind == VALUE_TENSOR) {
            map_put(eval->arena, &state->paths, tensor_view(eval, pair[1])->storage,
                    pair[0].string->bytes);
            map_put(eval->arena, &state->paths, object_attributes(eval, pair[1].object),
                    pair[0].string->bytes);
        }
    }
}

static const char *unique_name(Eval *eval, State *state, const char *stem) {
    const char *name = stem;
    for (int i = 1; map_get_string(&state->taken_names, name); i++)
        name = arena_printf(eval->arena, "%s.%d", stem, i);
    map_put_string(eval->arena, &state->taken_names, name, name);
    return name;
}

static const char *leaf_name(Eval *eval, State *state, const Leaf *leaf) {
    const char *path = map_get(&state->paths, leaf->root);
    path = path ? path : "state";
    const char *key = leaf->key ? leaf->key : "";
    return unique_name(eval, state,
                       arena_printf(eval->arena, "%s%s%s%s", path, *path && *key ? "." : "", key,
                                    leaf->is_flag ? ".is_set" : ""));
}

/* A parameter or a buffer that is updated keeps the global that it has. */
static IrGlobal *weight_of(const Leaf *leaf) {
    if (!leaf->is_payload || leaf->varying)
        return NULL;
    Value payload = leaf->root->contents.payload;
    if (payload.kind == VALUE_VIEW && !payload.view->parent)
        payload = payload.view->storage->contents.payload;
    const IrNode *load = payload.kind == VALUE_IR ? ir_defined_by(payload.ir, OP_LOAD) : NULL;
    bool fits =
        load && load->global->is_weight && ir_same_type(&payload.ir->type, &leaf->tensor->type);
    return fits ? load->global : NULL;
}

static IrGlobal *declare_leaf(Eval *eval, State *state, const Leaf *leaf, Map *claimed) {
    if (leaf->is_axis)
        return NULL;
    IrGlobal *weight = leaf->size ? NULL : weight_of(leaf);
    /* A tensor that merely starts as an alias of a weight must not overwrite it. */
    const char *path = map_get(&state->paths, leaf->root);
    bool is_its_own =
        weight && (leaf->root->kind == VALUE_STORAGE || (path && strcmp(weight->name, path) == 0));
    if (is_its_own && !map_get(claimed, weight)) {
        map_put(eval->arena, claimed, weight, weight);
        return weight;
    }
    IrValue *x = leaf_tensor(eval, leaf);
    IrGlobal global = {leaf_name(eval, state, leaf), x->type.dtype, x->type.rank,
                       .varying = leaf->varying};
    for (int k = 0; k < global.rank; k++)
        global.shape[k] = x->type.shape[k]->value;
    global.data = setup_evaluate(eval, x, true);
    return ir_new_global(eval->module, global);
}

static void declare(Eval *eval, State *state) {
    IrModule *module = eval->module;
    module->globals.count = state->weight_count;
    state->taken_names = (Map){0};
    for (int i = 0; i < state->weight_count; i++)
        unique_name(eval, state, module->globals.items[i]->name);
    state->declared = state->variants.count;
    for (int i = 0; i < state->declared; i++) {
        Variant *variant = state->variants.items[i];
        Leaves leaves = i == 0 ? roots_flatten(eval, &variant->roots, NULL, NULL)
                               : roots_blank(eval, &variant->roots);
        Map claimed = {0};
        variant->declared_roots = variant->roots;
        variant->globals.count = 0;
        if (state->changed)
            variant->attachments = ARENA_ARRAY(eval->arena, Attachment, leaves.count);
        for (int k = 0; k < leaves.count; k++)
            VEC_PUSH(eval->arena, &variant->globals,
                     declare_leaf(eval, state, &leaves.items[k], &claimed));
    }
    if (state->declared > 1)
        state->tag =
            ir_new_global(module, (IrGlobal){unique_name(eval, state, "state.variant"), DTYPE_I64,
                                             .data = ARENA_NEW(eval->arena, int64_t)});
}

bool state_next_round(Eval *eval, State *state) {
    if (!state->changed && !state->attached_more)
        return false;
    if (++state->rounds > MOST_ROUNDS)
        eval_unsupported(eval, "the types of the model's state keep changing from call to call");
    /* What was learnt rests on which attributes were taken for scratch, and which have flags. */
    if (state->scratch.changed || state->flags_none != flow_flags_none(eval) ||
        state->rounds == 1) {
        state->flags_none = flow_flags_none(eval);
        state->variants.count = 0;
        VEC_PUSH(eval->arena, &state->variants, ARENA_NEW(eval->arena, Variant));
        state->scratch.changed = false;
    }
    if (state->rounds == 2)
        find_paths(eval, state);
    declare(eval, state);
    state->changed = state->attached_more = false;
    return true;
}

/* Loading and storing. */

typedef struct {
    Supply supply;
    const Variant *variant;
    int next;
} GlobalSupply;

static Value load_tensor(Eval *eval, Supply *supply, const IrType *type) {
    (void)type;
    GlobalSupply *globals = (GlobalSupply *)supply;
    int leaf = globals->next++;
    IrValue *x = ir_load(eval_builder(eval), globals->variant->globals.items[leaf]);
    return globals->variant->attachments[leaf].loaded = tensor_wrap(eval, x);
}

static Size load_size(Eval *eval, Supply *supply, Size lower, Size upper) {
    GlobalSupply *globals = (GlobalSupply *)supply;
    if (!globals->variant->globals.items[globals->next]) {
        globals->next++;
        return lower;
    }
    IrValue *x = tensor_read(eval, load_tensor(eval, supply, NULL));
    return ir_item(eval_builder(eval), x, lower, upper);
}

/* In PyTorch a gradient would go on into the call that left the leaf. Here that is an error. */
static void block_earlier_calls(Eval *eval, const Variant *variant) {
    for (int i = 0; i < variant->globals.count; i++) {
        const Attachment *attachment = &variant->attachments[i];
        Values parameters = {attachment->parameters.items, attachment->parameters.count};
        if (parameters.count == 0)
            continue;
        const char *problem =
            arena_printf(eval->arena,
                         "a gradient would flow through the state '%s' into an earlier call; "
                         "detach() it, or take the gradient in the call that computes it",
                         variant->globals.items[i]->name);
        IrValue *x =
            custom_dead_end(eval, tensor_read(eval, attachment->loaded), parameters, problem);
        Object *storage = attachment->storage ? attachment->storage
                                              : tensor_view(eval, attachment->loaded)->storage;
        heap_save(eval, storage)->payload = (Value){.kind = VALUE_IR, .ir = x};
    }
}

static void note_attachment(Eval *eval, State *state, Attachment *attachment, const Leaf *leaf) {
    Values parameters = watch_parameters_of(eval, leaf->tensor);
    for (int i = 0; i < parameters.count; i++) {
        Value parameter = parameters.items[i];
        bool is_noted =
            parameter.object == leaf->root || tensor_view(eval, parameter)->storage == leaf->root;
        for (int k = 0; k < attachment->parameters.count; k++)
            is_noted |= value_same(attachment->parameters.items[k], parameter);
        if (is_noted)
            continue;
        VEC_PUSH(eval->arena, &attachment->parameters, parameter);
        attachment->storage = leaf->root->kind == VALUE_STORAGE ? leaf->root : NULL;
        state->attached_more = true;
    }
}

static bool is_as_loaded(const Leaf *leaf, const IrGlobal *global) {
    const IrValue *x = leaf->tensor;
    if (leaf->size && leaf->size->kind == SIZE_SYMBOL) {
        const IrNode *item = ir_defined_by(leaf->size->symbol->definition, OP_ITEM);
        x = item ? ir_operand(item, 0) : NULL;
    }
    return x && ir_defined_by(x, OP_LOAD) && x->node->global == global;
}

static void store(Eval *eval, State *state, int index, int loaded) {
    const Variant *variant = state->variants.items[index];
    Leaves leaves = roots_flatten(eval, &variant->roots, NULL, NULL);
    for (int i = 0; i < leaves.count; i++) {
        IrGlobal *global = variant->globals.items[i];
        if (eval->takes_gradients && leaves.items[i].tensor)
            note_attachment(eval, state, &variant->attachments[i], &leaves.items[i]);
        if (global && !is_as_loaded(&leaves.items[i], global)) {
            IrValue *x = leaf_tensor(eval, &leaves.items[i]);
            ir_store(eval_builder(eval), global, x);
        }
    }
    if (index != loaded) {
        IrValue *tag = number_tensor(eval, value_int(index), DTYPE_I64);
        ir_store(eval_builder(eval), state->tag, tag);
    }
}

/* The variant that covers the heap as it is now, widened or made for that purpose. */
static int find_variant(Eval *eval, State *state, Checkpoint start) {
    Changes first = heap_originals(eval, start, SETUP_ENDS);
    scratch_restore(eval, &state->scratch, &first);
    state->changed |= state->scratch.changed || state->flags_none != flow_flags_none(eval);
    for (int i = 0; i < first.objects.count; i++) {
        /* The next call could not learn from such a trap. */
        Value payload = first.objects.items[i]->contents.payload;
        if (payload.kind == VALUE_TRAP)
            flow_try_spring(eval, payload.trap);
    }
    Join join = {.eval = eval, .base = &first, .epoch = SETUP_ENDS};
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < state->variants.count; i++) {
            Roots roots = state->variants.items[i]->roots;
            bool changed = false;
            if (!roots_widen(&join, &roots, false, &changed) || (changed && pass == 0))
                continue;
            state->variants.items[i]->roots = roots;
            state->changed |= changed;
            return i;
        }
    }
    Variant *variant = ARENA_NEW(eval->arena, Variant);
    const char *conflict = join.conflict;
    if (!roots_widen(&join, &variant->roots, true, &state->changed)) {
        join_spring_stale(&join);
        eval_unsupported(eval, "this call leaves state that cannot be kept: %s", join.conflict);
    }
    if (state->variants.count >= MOST_VARIANTS) {
        flow_start_flagging_none(eval);
        eval_unsupported(eval, "the model's state takes more than %d types: %s", MOST_VARIANTS,
                         conflict);
    }
    VEC_PUSH(eval->arena, &state->variants, variant);
    state->changed = true;
    return state->variants.count - 1;
}

typedef struct {
    State *state;
    RegionBody body;
    void *data;
    Size tag;
} Transition;

static Value run_transition(Eval *eval, void *data) {
    const Transition *transition = data;
    State *state = transition->state;
    int loaded = 0;
    while (loaded + 1 < state->declared &&
           !flow_decide(eval, size_eq(transition->tag, eval_size(eval, loaded))))
        loaded++;
    Checkpoint start = heap_checkpoint(eval);
    const Variant *variant = state->variants.items[loaded];
    GlobalSupply globals = {
        {load_size, load_tensor, NULL, pattern_alias_trap(eval, (Trap){0})}, variant, 0};
    roots_build(eval, &variant->declared_roots, &globals.supply);
    block_earlier_calls(eval, variant);
    scratch_hide(eval, &state->scratch);
    /* What was learnt while scratch was taken for state, such as to peel a loop, no longer holds.
     */
    eval->trace = trace_mix(trace_mix(eval->trace, state->scratch.known.count), (uint64_t)loaded);
    eval->trace = trace_mix(eval->trace, flow_flags_none(eval));
    Value result = transition->body(eval, transition->data);
    int next = find_variant(eval, state, start);
    if (!state->changed)
        store(eval, state, next, loaded);
    heap_rollback(eval, start);
    return result;
}

Value state_run(Eval *eval, State *state, RegionBody body, void *data) {
    Transition transition = {state, body, data, NULL};
    if (state->declared > 1) {
        IrBuilder *builder = eval_builder(eval);
        transition.tag = ir_item(builder, ir_load(builder, state->tag), eval_size(eval, 0),
                                 eval_size(eval, state->declared - 1));
    }
    Trap failure = {.problem = "the type of the result depends on what happens at run time"};
    return flow_entry_region(eval, &failure, run_transition, &transition);
}
