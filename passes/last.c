/* Where only the last step of a loop's stacked result is read, as in rnn(x)[-1], carries that step
 * in place of the stack. */
#include "passes/rewrite.h"

/* Whether the view reads just what `update` writes at step `last`, in the same arrangement but for
 * axes of size 1. Fills `index` with the view's index into the written value. */
static bool reads_step(const IrNode *view, const IrNode *update, Size step, Size last,
                       Size *index) {
    const IrType *item = &ir_operand(update, 1)->type;
    const IrType *stack = &ir_result(update)->type;
    for (int axis = 0; axis < item->rank; axis++)
        index[axis] = size_is(item->shape[axis], 1) ? size_constant(step->pool, 0) : NULL;
    for (int k = 0; k < stack->rank; k++) {
        Size written = size_substitute(update->sizes.items[k], step, last);
        if (written->kind == SIZE_AXIS && item->shape[written->value] == stack->shape[k] &&
            !size_is(stack->shape[k], 1)) {
            if (index[written->value])
                return false;
            index[written->value] = view->sizes.items[k];
        } else if (written->axes || written != view->sizes.items[k]) {
            return false;
        }
    }
    for (int axis = 0; axis < item->rank; axis++)
        if (!index[axis])
            return false;
    return true;
}

static void keep_last_step(IrModule *module, IrNode *loop, int position) {
    IrValue *result = loop->results.items[position], *carried = ir_carried(loop, position);
    const IrNode *update = ir_defined_by(rewrite_next(loop, position), OP_UPDATE);
    if (!update || rewrite_sole_user(carried) != update || ir_operand(update, 0) != carried ||
        result->users.count == 0)
        return;
    IrValue *item = ir_operand(update, 1);
    Size step = ir_loop_index(loop), last = size_plus(loop->sizes.items[0], -1), index[MAX_RANK];
    if (!rewrite_type_is_fixed(&item->type, loop->blocks[0]))
        return;
    for (int i = 0; i < result->users.count; i++) {
        const IrNode *user = result->users.items[i];
        if (user->op != OP_VIEW || !reads_step(user, update, step, last, index))
            return;
    }

    IrBuilder builder = ir_builder_before(loop);
    ir_carry(loop, ir_empty(&builder, item->type), NULL);
    ir_add_operand(module, loop->blocks[0]->last, item);
    ir_finish(loop);
    while (result->users.count > 0) {
        IrNode *view = result->users.items[0];
        const IrType *type = &ir_result(view)->type;
        reads_step(view, update, step, last, index);
        builder = ir_builder_before(view);
        IrValue *read = ir_view(&builder, VEC_LAST(&loop->results), type->rank, type->shape, index);
        rewrite_replace_node(module, view, &read);
    }
}

typedef struct {
    Arena *arena;
    IrNodes loops;
} Loops;

static void collect_loop(IrNode *node, void *data) {
    Loops *found = data;
    if (node->op == OP_LOOP &&
        size_proves_le(size_constant(node->sizes.items[0]->pool, 1), node->sizes.items[0]))
        VEC_PUSH(found->arena, &found->loops, node);
}

bool pass_last(PassContext *context) {
    IrModule *module = context->module;
    Loops found = {.arena = module->arena};
    for (int i = 0; i < module->functions.count; i++)
        ir_walk(module->functions.items[i]->body, collect_loop, &found);
    for (int i = 0; i < found.loops.count; i++)
        for (int k = found.loops.items[i]->operands.count - 1; k >= 0; k--)
            keep_last_step(module, found.loops.items[i], k);
    return true;
}
