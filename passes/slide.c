/* Where each step passes on a slice of a carried tensor, as in `x = x[hop:]` or `queue.pop(0)`,
 * carries the slice's offsets in place of its elements. */
#include "passes/rewrite.h"

/* Fills `shifts` with where the view starts along each axis. False if it is no plain slice. */
static bool find_shifts(IrModule *module, const IrNode *view, Size *shifts) {
    const IrType *type = &ir_result(view)->type;
    Size identity[MAX_RANK];
    rewrite_identity_index(module, type->rank, identity);
    for (int k = 0; k < type->rank; k++) {
        Size index = view->sizes.items[k];
        shifts[k] = size_is(type->shape[k], 1) ? index : size_sub(index, identity[k]);
        if (shifts[k]->axes)
            return false;
    }
    return true;
}

static void read_from(IrNode *before, IrValue *first, const Size *index, IrValue *old) {
    IrBuilder builder = ir_builder_before(before);
    ir_replace_uses(builder.module, old,
                    ir_view(&builder, first, old->type.rank, old->type.shape, index));
}

static void slide(IrModule *module, IrNode *loop, int position) {
    IrValue *carried = ir_carried(loop, position), *first = ir_operand(loop, position);
    const IrNode *view = ir_defined_by(rewrite_next(loop, position), OP_VIEW);
    Size shifts[MAX_RANK], inside[MAX_RANK], after[MAX_RANK];
    if (!view || ir_operand(view, 0) != carried || !find_shifts(module, view, shifts))
        return;
    IrBlock *body = loop->blocks[0];
    IrBuilder ahead = ir_builder_before(loop), at_end = ir_builder_before(body->last);
    rewrite_identity_index(module, carried->type.rank, inside);
    rewrite_identity_index(module, carried->type.rank, after);
    for (int k = 0; k < carried->type.rank; k++) {
        if (size_is(shifts[k], 0))
            continue;
        Size offset = ir_carry(loop, ir_size_value(&ahead, ir_int(&ahead, 0)), NULL)->symbol;
        ir_add_operand(module, body->last, ir_size_value(&at_end, size_add(offset, shifts[k])));
        ir_finish(loop);
        inside[k] = size_add(inside[k], offset);
        after[k] = size_add(after[k], VEC_LAST(&loop->results)->symbol);
    }
    read_from(body->first, first, inside, carried);
    read_from(loop->next, first, after, loop->results.items[position]);
    rewrite_remove_result(loop, position);
}

static void slide_carried(IrNode *loop, void *data) {
    for (int i = loop->operands.count - 1; i >= 0 && rewrite_is_loop(loop); i--)
        slide(((PassContext *)data)->module, loop, i);
}

bool pass_slide(PassContext *context) {
    rewrite_each_node(context, slide_carried);
    return true;
}
