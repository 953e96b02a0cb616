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

/* What `item` was in the last step. It is often a view of a value that is carried anyway. */
static IrValue *after_loop(IrNode *loop, IrValue *item) {
    IrNode *view = ir_defined_by(item, OP_VIEW);
    bool is_same_view = view &&
                        rewrite_type_is_fixed(&ir_operand(view, 0)->type, loop->blocks[0]) &&
                        ir_view_inverse(view, (Size[MAX_RANK]){0});
    IrBuilder ahead = ir_builder_before(loop), behind = ir_builder_before(loop->next);
    for (int i = 0; i < loop->operands.count; i++) {
        if (rewrite_next(loop, i) == item)
            return loop->results.items[i];
        if (is_same_view && rewrite_next(loop, i) == ir_operand(view, 0))
            return ir_view(&behind, loop->results.items[i], item->type.rank, item->type.shape,
                           view->sizes.items);
    }
    ir_carry(loop, ir_empty(&ahead, item->type), NULL);
    ir_add_operand(ahead.module, loop->blocks[0]->last, item);
    ir_finish(loop);
    return VEC_LAST(&loop->results);
}

static void keep_last_step(IrModule *module, IrNode *loop, int position) {
    const IrValue *result = loop->results.items[position];
    const IrNode *update = rewrite_stacking_update(loop, position);
    if (!update || result->users.count == 0)
        return;
    Size step = ir_loop_index(loop), last = size_plus(loop->sizes.items[0], -1), index[MAX_RANK];
    for (int i = 0; i < result->users.count; i++) {
        const IrNode *user = result->users.items[i];
        if (user->op != OP_VIEW || !reads_step(user, update, step, last, index))
            return;
    }

    IrValue *item = after_loop(loop, ir_operand(update, 1));
    while (result->users.count > 0) {
        IrNode *view = result->users.items[0];
        reads_step(view, update, step, last, index);
        IrBuilder builder = ir_builder_before(view);
        IrValue *read = rewrite_view(&builder, view, item, index);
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
