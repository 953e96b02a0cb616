/* Refusing the gradients that PyTorch would pass where the IR has no path, or another one. */
#include "frontend/flow/flow.h"
#include "frontend/tensor/gradient.h"
#include "ir/flow.h"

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
    const IrValue *x = watch_stored_value(eval, tensor);
    if (x && ir_defined_by(x, OP_FULL))
        return x->node->parent && x->node->parent->function != eval->setup;
    if (x && watch_is_seen_through(x))
        x = ir_operand(x->node, 0);
    if (!x || tensor.object->born == 0)
        return false;
    /* An item of a list that a loop built is also the state of one of its steps. */
    for (int i = 0; is_loop_or_if(x->node) && i < x->node->results.count; i++)
        if (tensor_view(eval, tensor)->parent && map_get(sources, x->node->results.items[i]))
            return true;
    return map_get(sources, x) != NULL;
}

/* Unrolls the loop, or splits the condition, if that can be done. */
static void try_to_dissolve(Eval *eval, const IrNode *node) {
    if (!is_loop_or_if(node))
        return;
    if (node->op == OP_IF)
        flow_prefer_known(eval, node->sizes.items[0]);
    for (int i = 0; i < node->blocks[0]->arguments.count; i++)
        flow_prefer_known(eval, node->blocks[0]->arguments.items[i]->symbol);
}

IrValue *paths_find_input(Eval *eval, const Map *sources, Value tensor) {
    tensor_view(eval, tensor);
    IrValue *x = watch_reached_value(eval, sources, tensor);
    if (!x && !may_be_bypassed(eval, sources, tensor))
        return NULL;
    bool is_own = x && watch_has_own_value(eval, tensor);
    if (is_own &&
        (tensor.object->born == 0 || watch_has_asked(eval, tensor) || !has_second_name(sources, x)))
        return x;
    try_to_dissolve(eval, watch_stored_value(eval, tensor)->node);
    if (!is_own)
        eval_unsupported(eval, "a gradient is asked of a view, a copy or a constant; call "
                               "retain_grad() on it before it is used, or make it a Parameter");
    eval_unsupported(eval, "a gradient is asked of a tensor that a loop or a run-time "
                           "condition also gives another name; clone() it, and call "
                           "retain_grad() on the clone");
}

static bool is_read_detached(const Map *sources, const IrValue *x, int depth) {
    for (int i = 0; i < x->users.count; i++) {
        const IrNode *user = x->users.items[i];
        if (user->op == OP_DETACH
                ? map_get(sources, ir_result(user)) != NULL
                : depth > 0 && user->results.count == 1 && watch_is_seen_through(ir_result(user)) &&
                      is_read_detached(sources, ir_result(user), depth - 1))
            return true;
    }
    return false;
}

static bool has_result_in(const Map *values, const IrNode *node) {
    return node->results.count > 0 && map_get(values, ir_result(node));
}

/* Whether `x` has a use that may be one of the entry's tensor, before that asked for a gradient. */
static bool has_missed_use(const Map *sources, const Watched *entry, const IrValue *x) {
    for (int i = 0; i < x->users.count; i++) {
        const IrNode *user = x->users.items[i];
        if (!has_result_in(sources, user) || ir_result(user)->id >= entry->value->id)
            continue;
        if (watch_is_seen_through(ir_result(user))
                ? has_missed_use(sources, entry, ir_result(user))
                : ir_result(user)->id >= entry->born_at && user->op != OP_CUSTOM)
            return true;
    }
    return false;
}

static void check_asking(Eval *eval, const Map *sources, const Watched *entry, Values inputs) {
    if (!watch_is_in_scope(eval, entry) && map_get(sources, entry->value)) {
        for (const IrNode *node = entry->place; node; node = node->parent->owner)
            try_to_dissolve(eval, node);
        eval_unsupported(eval, "a tensor asked for its gradient inside a loop or a run-time "
                               "condition; take the gradient there too");
    }
    const IrValue *base = entry->missed;
    base = base && ir_defined_by(base, OP_VIEW) ? ir_operand(base->node, 0) : base;
    for (int i = 0; base && i < inputs.count; i++) {
        if (value_same(inputs.items[i], entry->tensor) && has_missed_use(sources, entry, base))
            eval_unsupported(eval,
                             "a gradient is asked of a view or a copy that may have been "
                             "used before its retain_grad(); call that as soon as it is made");
    }
}

/* Whether PyTorch keeps the result of this node for the way back. A division may be a softmax. */
static bool keeps_result(const IrNode *node) {
    return node->op == OP_EXP || node->op == OP_TANH || node->op == OP_SIGMOID ||
           node->op == OP_SQRT ||
           (node->op == OP_DIV && ir_defined_by(ir_operand(node, 0), OP_EXP));
}

static bool keeps_operand(const Map *active, const IrNode *node, const IrValue *x) {
    switch (node->op) {
    case OP_MUL:
    case OP_MATMUL: return map_get(active, ir_operand(node, ir_operand(node, 0) == x)) != NULL;
    case OP_DIV: return ir_operand(node, 1) == x || map_get(active, ir_operand(node, 1));
    case OP_LOG:
    case OP_POW:
    case OP_SIN:
    case OP_COS:
    case OP_ABS: return true;
    default: return false;
    }
}

/* PyTorch would go back through the changed numbers. That is the same only if they are equal, as
 * they are when each step applies the same mask to a weight. */
static void require_unchanged(const Watched *entry, const IrNode *view) {
    IrBuilder builder = ir_builder_before(entry->place);
    IrValue *pair[] = {entry->old, ir_operand(entry->place, 0)};
    for (int i = 0; view && i < 2; i++) {
        const IrType *type = &ir_result(view)->type;
        pair[i] = ir_view(&builder, pair[i], type->rank, type->shape, view->sizes.items);
    }
    IrValue *less = ir_binary(&builder, OP_LT, pair[0], pair[1]);
    IrValue *differs =
        ir_binary(&builder, OP_OR, less, ir_binary(&builder, OP_LT, pair[1], pair[0]));
    IrValue *count = ir_reduce(&builder, OP_REDUCE_SUM, ir_cast(&builder, differs, DTYPE_I64),
                               (1U << differs->type.rank) - 1);
    Size changed = ir_item(&builder, ir_reshape(&builder, count, 0, NULL), NULL, NULL);
    ir_check(&builder, size_eq(changed, ir_int(&builder, 0)),
             "this changes, through .data or detach(), numbers that a later gradient needs as they "
             "were; change a clone()",
             NULL, 0);
}

static bool is_kept(const Map *active, const IrValue *x) {
    for (int i = 0; i < x->users.count; i++) {
        const IrNode *user = x->users.items[i];
        if (has_result_in(active, user) && keeps_operand(active, user, x))
            return true;
    }
    return x->node && keeps_result(x->node) && map_get(active, x);
}

static void check_kept_numbers(Eval *eval, const Map *active, const Watched *entry) {
    const IrValue *old = entry->old;
    if (watch_older_version(eval, entry->value) != old)
        return;
    if (is_kept(active, old)) {
        require_unchanged(entry, NULL);
        return;
    }
    for (int i = 0; i < old->users.count; i++) {
        const IrNode *user = old->users.items[i];
        if (user->op == OP_VIEW && user->parent == entry->place->parent &&
            ir_result(user)->id < entry->value->id && is_kept(active, ir_result(user)))
            require_unchanged(entry, user);
    }
}

static Map values_towards(Eval *eval, const Map *sources, Values inputs) {
    IrValues reached = {0};
    for (int i = 0; i < inputs.count; i++) {
        IrValue *x = watch_reached_value(eval, sources, inputs.items[i]);
        if (x)
            VEC_PUSH(eval->arena, &reached, x);
    }
    return ir_flow_between(eval->arena, sources, reached.items, reached.count);
}

static void check_lost_write(Eval *eval, const Map *sources, const Watched *entry, Values inputs) {
    if (!entry->written || !is_read_detached(sources, entry->value, 2))
        return;
    Map lost = ir_flow_sources(eval->arena, entry->written);
    if (values_towards(eval, &lost, inputs).count > 0)
        eval_unsupported(eval, "this gradient passes through a detached tensor that was changed "
                               "in place; write `x = x + y` for `x += y`");
}

void paths_check(Eval *eval, const Map *sources, Values inputs) {
    Map active = values_towards(eval, sources, inputs);
    for (const Watched *entry = eval->watched; entry; entry = entry->older) {
        if (!ir_ancestor_in(eval->now.builder.block->function->body, entry->place))
            continue;
        if (entry->kind == WATCHED_ASKING) {
            check_asking(eval, sources, entry, inputs);
            continue;
        }
        check_lost_write(eval, sources, entry, inputs);
        check_kept_numbers(eval, &active, entry);
    }
}
