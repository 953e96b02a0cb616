/* Moves what a loop does not change, and the checks on its index, ahead of it.
 *
 * A loop may run zero times. Unless it is known to run, only nodes that can neither fail nor read
 * out of bounds are moved, and a check is excused when the loop does not run. */
#include "passes/rewrite.h"

/* An `empty` stays with its user, lest it become one buffer that every step copies. */
static bool is_movable_empty(const IrValue *value, const IrBlock *body) {
    return ir_defined_by(value, OP_EMPTY) && value->node->parent == body &&
           rewrite_type_is_fixed(&value->type, body);
}

static bool is_available(IrValue *input, void *body) {
    return !rewrite_is_inside(input, body) || is_movable_empty(input, body);
}

static bool take_empty_along(IrValue *input, void *data) {
    IrNode *loop = data;
    if (is_movable_empty(input, loop->blocks[0]))
        ir_insert(loop->parent, loop, input->node);
    return true;
}

static bool stays_in_bounds(const IrNode *node, const IrType *domain) {
    const IrType *target = &ir_operand(node, 0)->type;
    for (int axis = 0; axis < target->rank; axis++) {
        Size low = NULL, high = NULL;
        if (!rewrite_index_range(node->sizes.items[axis], domain, &low, &high) ||
            !size_proves_le(size_constant(low->pool, 0), low) ||
            !size_proves_le(size_plus(high, 1), target->shape[axis]))
            return false;
    }
    return true;
}

static bool has_valid_shape(const IrType *type) {
    for (int axis = 0; axis < type->rank; axis++)
        if (!size_proves_le(size_constant(type->shape[axis]->pool, 0), type->shape[axis]))
            return false;
    return true;
}

/* Whether the node is right without the checks and conditions that come before it. */
static bool is_safe_anywhere(IrModule *module, const IrNode *node) {
    switch (node->op) {
    case OP_FULL:
    case OP_IOTA: return has_valid_shape(&ir_result(node)->type);
    case OP_VIEW:
        return has_valid_shape(&ir_result(node)->type) &&
               stays_in_bounds(node, &ir_result(node)->type);
    case OP_UPDATE:
    case OP_ACCUMULATE:
        return has_valid_shape(&ir_result(node)->type) &&
               stays_in_bounds(node, &ir_operand(node, 1)->type);
    case OP_RESHAPE:
        return ir_element_count(&module->sizes, &ir_result(node)->type) ==
               ir_element_count(&module->sizes, &ir_operand(node, 0)->type);
    case OP_CALL:
    case OP_ITEM: return false;
    default: return !node->blocks[0];
    }
}

/* The first index at which `condition`, made of comparisons that are affine in `index`, does not
 * hold; at least `count` if there is none. NULL if the condition has another form. */
static Size first_failure(Size condition, Size index, Size count) {
    Size zero = size_constant(index->pool, 0);
    Size holds_at_first = size_substitute(condition, index, zero);
    if (!size_uses(condition, index))
        return size_mul(holds_at_first, count);
    if (condition->kind == SIZE_MINIMUM) {
        Size left = first_failure(condition->left, index, count);
        Size right = first_failure(condition->right, index, count);
        return left && right ? size_min(left, right) : NULL;
    }
    if (condition->kind != SIZE_LE)
        return NULL;
    Size excess = size_sub(condition->left, condition->right);
    Size slope = size_coefficient(excess, index);
    if (!slope || !size_is_constant(slope))
        return NULL;
    if (slope->value <= 0)
        return size_mul(holds_at_first, count);
    Size room = size_times(size_substitute(excess, index, zero), -1);
    return size_max(zero, size_plus(size_div(room, slope), 1));
}

/* Rewrites a check so that it covers all the loop's steps at once, if it can. */
static bool cover_all_steps(IrNode *check, const IrNode *loop, Size runs) {
    Size index = loop->op == OP_LOOP ? ir_loop_index(loop) : NULL;
    Size *sizes = check->sizes.items;
    for (int i = 0; i < check->sizes.count; i++)
        if (!rewrite_size_is_fixed(sizes[i], loop->blocks[0], index))
            return false;
    Size failure = size_constant(runs->pool, 0);
    if (index && size_uses(sizes[0], index)) {
        Size count = loop->sizes.items[0];
        failure = first_failure(sizes[0], index, count);
        if (!failure)
            return false;
        sizes[0] = size_le(count, failure);
    } else {
        sizes[0] = size_or(sizes[0], size_not(runs));
    }
    for (int i = 1; index && i < check->sizes.count; i++)
        sizes[i] = size_substitute(sizes[i], index, failure);
    return true;
}

static Size runs_at_all(IrModule *module, const IrNode *loop) {
    Size zero = size_constant(&module->sizes, 0);
    if (loop->op == OP_LOOP)
        return size_lt(zero, loop->sizes.items[0]);
    return size_not(size_eq(ir_size_of(ir_operand(loop, 0)), zero));
}

static void hoist_from(IrNode *loop, void *data) {
    PassContext *context = data;
    if (!rewrite_is_loop(loop))
        return;
    IrBlock *body = loop->blocks[0];
    Size runs = runs_at_all(context->module, loop);
    bool is_reached = size_is(runs, 1);
    for (IrNode *node = body->first, *next; node != body->last; node = next) {
        next = node->next;
        bool moves = false;
        if (node->op == OP_CHECK) {
            moves = cover_all_steps(node, loop, runs);
            is_reached &= moves; /* a check that stays may guard what follows it */
        } else if (node->op != OP_EMPTY && ir_each_input(node, is_available, body)) {
            moves = !ir_has_effect(node) && (is_reached || is_safe_anywhere(context->module, node));
        }
        if (moves) {
            ir_each_input(node, take_empty_along, loop);
            ir_insert(loop->parent, loop, node);
            context->changed = true;
        }
    }
}

bool pass_hoist(PassContext *context) {
    rewrite_each_node(context, hoist_from);
    return true;
}
