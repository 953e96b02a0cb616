/* Moves views ahead of pointwise ops, so that they no longer stand between ops that could fuse.
 *
 * In `i, f = (a + b).chunk(2)`, the sum would be stored only to be read again. Taking the chunks
 * of a and b instead lets each half of the sum join the loop that uses it. */
#include "ir/builder.h"
#include "passes/lowering.h"

static bool is_narrowing_view(const IrNode *user, const IrNode *source) {
    return user->op == OP_VIEW && user->parent == source->parent &&
           ir_index_is_injective(user->sizes.items, user->sizes.count, &ir_result(user)->type);
}

/* Whether views are all that use the result, and they read no more than it holds. */
static bool is_only_viewed(SizePool *pool, const IrNode *node) {
    const IrValue *value = ir_result(node);
    Size viewed = size_constant(pool, 0);
    for (int i = 0; i < value->users.count; i++) {
        if (!is_narrowing_view(value->users.items[i], node))
            return false;
        viewed = size_add(viewed, ir_element_count(pool, &ir_result(value->users.items[i])->type));
    }
    return value->users.count == 1 || size_proves_le(viewed, ir_element_count(pool, &value->type));
}

/* Whether doing the op again costs no more than loading its result would. */
static bool is_free_to_repeat(const IrNode *node) {
    if (node->op != OP_ADD && node->op != OP_SUB && node->op != OP_MUL && node->op != OP_CAST)
        return false;
    int whole = 0;
    for (int i = 0; i < node->operands.count; i++) {
        const IrValue *operand = ir_operand(node, i);
        if (!ir_same_shape(&operand->type, &ir_result(node)->type) ||
            ir_defined_by(operand, OP_FULL))
            continue;
        if (++whole > 1 || (operand->node && op_is_pointwise(operand->node->op)))
            return false;
    }
    return true;
}

/* The same view of an operand, which keeps size 1 along each axis that it is broadcast over. */
static IrValue *view_of_operand(IrBuilder *builder, const IrNode *view, IrValue *operand) {
    const IrType *type = &ir_result(view)->type;
    Size index[MAX_RANK] = {0};
    Size shape[MAX_RANK] = {0};
    unsigned moving = 0;
    for (int k = 0; k < operand->type.rank; k++) {
        index[k] = size_is(operand->type.shape[k], 1) ? ir_int(builder, 0) : view->sizes.items[k];
        moving |= index[k]->axes;
    }
    for (int k = 0; k < type->rank; k++)
        shape[k] = moving >> k & 1 ? type->shape[k] : ir_int(builder, 1);
    return ir_view(builder, operand, type->rank, shape, index);
}

static void push(IrNode *view, const IrNode *source) {
    IrBuilder builder = ir_builder_before(view);
    builder.location = source->location;
    const IrType *type = &ir_result(view)->type;
    IrValue *operands[3] = {0};
    for (int i = 0; i < source->operands.count; i++)
        operands[i] = view_of_operand(&builder, view, ir_operand(source, i));
    IrValue *value = source->op == OP_CAST ? ir_cast(&builder, operands[0], type->dtype)
                                           : ir_pointwise(&builder, source->op, operands);
    ir_replace_uses(builder.module, ir_result(view),
                    ir_expand(&builder, value, type->rank, type->shape));
    ir_erase(view);
}

static void push_users(IrModule *module, IrNode *node) {
    if (!is_only_viewed(&module->sizes, node) && !is_free_to_repeat(node))
        return;
    const IrNodes *users = &ir_result(node)->users;
    for (int i = users->count - 1; i >= 0; i--) {
        if (is_narrowing_view(users->items[i], node))
            push(users->items[i], node);
    }
}

/* Last to first, so that a view travels up a whole chain of ops in one pass. */
static void push_in_block(IrModule *module, IrBlock *block) {
    for (IrNode *node = block->last, *previous = NULL; node; node = previous) {
        for (int i = 0; i < 2 && node->blocks[i] && node->op != OP_FUSED; i++)
            push_in_block(module, node->blocks[i]);
        if (op_is_pointwise(node->op))
            push_users(module, node);
        previous = node->previous;
        if ((op_is_pointwise(node->op) || node->op == OP_VIEW) && ir_result(node)->users.count == 0)
            ir_erase(node);
    }
}

bool pass_push_views(PassContext *context) {
    for (int i = 0; i < context->module->functions.count; i++)
        push_in_block(context->module, context->module->functions.items[i]->body);
    return true;
}
