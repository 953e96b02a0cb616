/* Replaces each `grad` by the code that computes it, then drops `detach` and `custom`.
 *
 * The backward code is ordinary IR, so a later `grad` may differentiate it in turn. */
#include "passes/gradient.h"

#include "ir/flow.h"

IrValue *gradient_or_zeros(Sweep *sweep, const IrValue *value) {
    IrValue *gradient = gradient_of(sweep, value);
    /* -0.0 is the zero that adding to leaves every number as it is, so that it simplifies. */
    return gradient ? gradient : ir_full_of(&sweep->builder, value->type, -0.0);
}

void gradient_set(Sweep *sweep, const IrValue *value, IrValue *gradient) {
    map_put(sweep->builder.module->arena, &sweep->gradients, value,
            rewrite_conform(&sweep->builder, gradient, &value->type));
}

void gradient_add(Sweep *sweep, const IrValue *value, IrValue *gradient) {
    if (!gradient_is_active(sweep, value))
        return;
    unsigned broadcast = 0;
    for (int axis = 0; axis < value->type.rank; axis++)
        broadcast |= (unsigned)size_is(value->type.shape[axis], 1) << axis;
    gradient = ir_reduce(&sweep->builder, OP_REDUCE_SUM, gradient, broadcast);
    gradient = rewrite_conform(&sweep->builder, gradient, &value->type);
    IrValue *earlier = gradient_of(sweep, value);
    gradient_set(sweep, value,
                 earlier ? gradient_binary(sweep, OP_ADD, earlier, gradient) : gradient);
}

static bool has_gradient(const Sweep *sweep, const IrNode *node) {
    for (int i = 0; i < node->results.count; i++)
        if (gradient_of(sweep, node->results.items[i]))
            return true;
    return false;
}

static bool is_inactive(IrValue *input, void *sweep) {
    return !gradient_is_active(sweep, input);
}

static bool reverse(Sweep *sweep, IrNode *node) {
    switch (node->op) {
    case OP_DETACH: return true;
    case OP_CUSTOM: return gradient_of_custom(sweep, node);
    case OP_CALL: return gradient_of_call(sweep, node);
    case OP_LOOP: return gradient_of_loop(sweep, node);
    case OP_IF: return gradient_of_if(sweep, node);
    default: return gradient_of_primitive(sweep, node);
    }
}

bool gradient_sweep(Sweep *sweep, IrNode *last) {
    for (IrNode *node = last; node; node = node->previous) {
        sweep->builder.location = node->location;
        if (has_gradient(sweep, node) && !ir_each_input(node, is_inactive, sweep) &&
            !reverse(sweep, node))
            return false;
    }
    return true;
}

/* The front end lets a gradient reach the start of its step only in a value that the loop updates
 * unseen, as an optimiser does a parameter. It goes straight on to the first value. */
static void leave_loop(Sweep *sweep, const IrNode *loop) {
    for (int i = 0; i < loop->operands.count; i++) {
        IrValue *gradient = gradient_of(sweep, ir_carried(loop, i));
        if (gradient)
            gradient_add(sweep, ir_operand(loop, i), gradient);
    }
}

static Map find_active(Arena *arena, const IrNode *request) {
    Map sources = ir_flow_sources(arena, ir_operand(request, 0));
    return ir_flow_between(arena, &sources, request->operands.items + 2,
                           request->operands.count - 2);
}

static bool expand(PassContext *context, IrNode *request, IrValues *unkept) {
    Arena *arena = context->module->arena;
    Map active = find_active(arena, request);
    Sweep sweep = {context, request->location, ir_builder_before(request), &active, unkept, {0}};
    IrNode *last = request->previous;
    gradient_add(&sweep, ir_operand(request, 0), ir_operand(request, 1));
    for (const IrBlock *block = request->parent; block; block = block->owner->parent) {
        if (!gradient_sweep(&sweep, last))
            return false;
        if (!block->owner)
            break;
        if (rewrite_is_loop(block->owner))
            leave_loop(&sweep, block->owner);
        last = block->owner->previous;
    }
    IrValue **results = ARENA_ARRAY(arena, IrValue *, request->results.count);
    for (int i = 0; i < request->results.count; i++)
        results[i] = gradient_or_zeros(&sweep, ir_operand(request, i + 2));
    rewrite_replace_node(context->module, request, results);
    return true;
}

typedef struct {
    const IrNode *request;
    Map active;
} Path;

static void count_active_while(IrNode *node, void *data) {
    const Path *path = data;
    if (node->op != OP_WHILE || ir_block_encloses(node->blocks[0], path->request->parent))
        return;
    for (int i = 0; i < node->results.count && node->op == OP_WHILE; i++)
        if (map_get(&path->active, node->results.items[i]))
            gradient_count_steps(node);
}

static void find_request(IrNode *node, void *data) {
    IrNode **first = (IrNode **)data;
    if (node->op == OP_GRAD && !*first)
        *first = node;
}

static IrNode *first_request(IrBlock *body) {
    IrNode *request = NULL;
    ir_walk(body, find_request, (void *)&request);
    return request;
}

/* A step should neither copy a growing list nor repeat work on the weights, forwards or backwards.
 * These passes keep apart the values that gradients are asked of, which the others may not. */
static bool prepare(PassContext *context, IrNode *request) {
    Path path = {request, find_active(context->module->arena, request)};
    ir_walk(request->parent->function->body, count_active_while, &path);
    return pass_flatten(context) && pass_append(context) && pass_hoist(context) &&
           pass_dce(context);
}

static void drop_marker(IrNode *node, void *data) {
    if (node->op == OP_DETACH || node->op == OP_CUSTOM)
        rewrite_replace_node(((PassContext *)data)->module, node, node->operands.items);
}

bool pass_gradient(PassContext *context) {
    IrValues unkept = {0};
    bool expanded = false;
    for (int i = 0; i < context->module->functions.count; i++) {
        IrBlock *body = context->module->functions.items[i]->body;
        for (IrNode *request; (request = first_request(body)); expanded = true) {
            if (!prepare(context, request))
                return false;
            /* It is gone if it was dead, or in a branch that is never taken. */
            if (request == first_request(body) && !expand(context, request, &unkept))
                return false;
        }
    }
    rewrite_each_node(context, drop_marker);
    if (expanded && !pass_dce(context))
        return false;
    for (int i = 0; i < unkept.count; i++)
        if (unkept.items[i]->users.count > 0)
            return diag_error(context->diag, unkept.items[i]->node->location,
                              "the gradient of this loop needs each step's value of a tensor whose "
                              "size has no bound that is known before the loop");
    return true;
}
