/* Turns a carried tensor that grows by concatenation into writes to a buffer of its final size.
 *
 * If each step puts `ahead` items in front and `behind` items at the back, the tensor at step t is
 * the part of the buffer that starts at ahead * (count - t).
 *
 * An inner loop that never reads the list buffers only its new items, and joins them on afterwards.
 * So it does not copy what the outer loop has gathered, and that loop sees a concatenation too. */
#include "passes/rewrite.h"

typedef struct {
    IrNode *loop;
    IrValue *list; /* the carried argument */
    int axis;
    IrValues parts; /* of the next list */
    int position;   /* of `list` among them */
    Size ahead;
    bool is_read; /* by anything but the concatenations */
    Size omitted; /* the length of the first list, if the buffer leaves that out; or 0 */
} Growth;

/* The one axis whose size depends on the step, or -1. */
static int growing_axis(const IrType *type, const IrNode *loop) {
    int found = -1;
    for (int axis = 0; axis < type->rank; axis++) {
        if (rewrite_size_is_fixed(type->shape[axis], loop->blocks[0], NULL))
            continue;
        if (found >= 0 ||
            !rewrite_size_is_fixed(type->shape[axis], loop->blocks[0], ir_loop_index(loop)))
            return -1;
        found = axis;
    }
    return found;
}

/* Follows the chain of concatenations from `value` down to the list. */
static bool collect_parts(Arena *arena, Growth *growth, IrValue *value) {
    const IrBlock *body = growth->loop->blocks[0];
    bool is_fixed = rewrite_type_is_fixed(&value->type, body);
    growth->is_read |= !is_fixed && !rewrite_sole_user(value);
    if (value == growth->list && growth->position < 0) {
        growth->position = growth->parts.count;
    } else if (!is_fixed) {
        const IrNode *concat = ir_defined_by(value, OP_CONCAT);
        if (!concat || concat->axis != growth->axis)
            return false;
        for (int i = 0; i < concat->operands.count; i++)
            if (!collect_parts(arena, growth, ir_operand(concat, i)))
                return false;
        return true;
    } else if (growth->position < 0) {
        growth->ahead = size_add(growth->ahead, value->type.shape[growth->axis]);
    }
    VEC_PUSH(arena, &growth->parts, value);
    return true;
}

static Size start_at(const Growth *growth, Size step) {
    return size_mul(growth->ahead, size_sub(growth->loop->sizes.items[0], step));
}

static IrValue *write_part(IrBuilder *builder, const Growth *growth, IrValue *buffer, IrValue *part,
                           Size start) {
    if (size_is(part->type.shape[growth->axis], 0))
        return buffer;
    Size index[MAX_RANK];
    rewrite_identity_index(builder->module, part->type.rank, index);
    index[growth->axis] = size_add(index[growth->axis], start);
    return ir_update(builder, buffer, part, index);
}

static IrValue *write_new_parts(IrBuilder *builder, const Growth *growth, IrValue *buffer) {
    Size start = start_at(growth, size_plus(ir_loop_index(growth->loop), 1));
    for (int i = 0; i < growth->parts.count; i++) {
        IrValue *part = growth->parts.items[i];
        if (i != growth->position)
            buffer = write_part(builder, growth, buffer, part, start);
        else
            start = size_sub(start, growth->omitted);
        start = size_add(start, part->type.shape[growth->axis]);
    }
    return buffer;
}

static IrValue *read_list(IrNode *before, const Growth *growth, IrValue *buffer, Size step,
                          const IrValue *like) {
    IrBuilder builder = ir_builder_before(before);
    return ir_slice(&builder, buffer, growth->axis, start_at(growth, step),
                    like->type.shape[growth->axis]);
}

/* Gives the uses of `old` by `first` and the nodes after it another value. */
static void redirect_from(IrModule *module, const IrNode *first, IrValue *old, IrValue *fresh) {
    Map later = {0};
    for (const IrNode *node = first; node; node = node->next)
        map_put(module->arena, &later, node, node);
    for (int i = old->users.count - 1; i >= 0; i--) {
        if (i >= old->users.count)
            continue;
        IrNode *user = old->users.items[i];
        if (!map_get(&later, ir_ancestor_in(first->parent, user)))
            continue;
        for (int k = 0; k < user->operands.count; k++)
            if (ir_operand(user, k) == old)
                ir_set_operand(module, user, k, fresh);
    }
}

/* A view of the list, such as its last item, becomes a view of the buffer. A gradient then keeps
 * only that for each step, and not the list; unless the list is what it is asked of. */
static void look_through(IrModule *module, const IrValue *list) {
    for (int i = 0; i < list->users.count; i++)
        if (list->users.items[i]->op == OP_GRAD)
            return;
    for (int i = list->users.count - 1; i >= 0; i--) {
        IrNode *view = list->users.items[i];
        if (view->op != OP_VIEW)
            continue;
        IrBuilder builder = ir_builder_before(view);
        IrValue *direct = rewrite_view(&builder, view, ir_operand(view, 0), view->sizes.items);
        rewrite_replace_node(module, view, &direct);
    }
}

static IrValue *first_buffer(const Growth *growth, IrValue *first, IrType type) {
    IrBuilder builder = ir_builder_before(growth->loop);
    type.shape[growth->axis] = size_sub(type.shape[growth->axis], growth->omitted);
    IrValue *buffer = ir_empty(&builder, type);
    if (!size_is(growth->omitted, 0))
        return buffer;
    return write_part(&builder, growth, buffer, first, start_at(growth, ir_int(&builder, 0)));
}

static IrValue *final_list(const Growth *growth, IrValue *first, IrValue *buffer) {
    if (size_is(growth->omitted, 0))
        return buffer;
    IrBuilder builder = ir_builder_before(growth->loop->next);
    bool appends = size_is(growth->ahead, 0);
    return ir_concat(&builder, (IrValue *[]){appends ? first : buffer, appends ? buffer : first}, 2,
                     growth->axis);
}

/* Reads that follow the write use the newer buffer, so that the write can happen in place. */
static void preallocate(IrModule *module, const Growth *growth, int index) {
    IrNode *loop = growth->loop;
    IrValue *result = loop->results.items[index], *grown = rewrite_next(loop, index);
    Size step = ir_loop_index(loop);

    IrValue *first = ir_operand(loop, index);
    IrValue *buffer = ir_carry(loop, first_buffer(growth, first, result->type), NULL);
    IrNode *concat = grown->node;
    IrBuilder inside = ir_builder_before(concat);
    IrValue *written = write_new_parts(&inside, growth, buffer);
    ir_add_operand(module, loop->blocks[0]->last, written);
    ir_finish(loop);

    IrValue *later = read_list(concat, growth, written, step, growth->list);
    IrValue *earlier = read_list(loop->blocks[0]->first, growth, buffer, step, growth->list);
    IrValue *longer = read_list(concat, growth, written, size_plus(step, 1), grown);
    redirect_from(module, concat, growth->list, later);
    ir_replace_uses(module, growth->list, earlier);
    ir_replace_uses(module, grown, longer);
    ir_erase(concat);
    look_through(module, later);
    look_through(module, earlier);
    look_through(module, longer);
    ir_replace_uses(module, result, final_list(growth, first, VEC_LAST(&loop->results)));
    rewrite_remove_result(loop, index);
}

/* A result that the user preallocated need not be filled first, if the steps write all of it. */
static void skip_filling(IrModule *module, IrNode *loop, int index) {
    const IrValue *first = ir_operand(loop, index);
    const IrNode *update = rewrite_stacking_update(loop, index);
    if (!update || !ir_defined_by(first, OP_FULL))
        return;
    Size each = ir_element_count(&module->sizes, &ir_operand(update, 1)->type);
    if (size_mul(loop->sizes.items[0], each) != ir_element_count(&module->sizes, &first->type))
        return;
    IrBuilder builder = ir_builder_before(loop);
    ir_set_operand(module, loop, index, ir_empty(&builder, first->type));
}

static bool may_omit_first(const Growth *growth, const IrValue *first) {
    bool is_at_an_end = growth->position == 0 || growth->position == growth->parts.count - 1;
    return !growth->is_read && is_at_an_end && rewrite_loop_depth(first) > 0 &&
           !size_is_constant(first->type.shape[growth->axis]);
}

static void preallocate_lists(IrNode *loop, void *data) {
    IrModule *module = ((PassContext *)data)->module;
    if (loop->op != OP_LOOP)
        return;
    Size zero = size_constant(&module->sizes, 0);
    for (int i = loop->operands.count - 1; i >= 0; i--) {
        Growth growth = {loop, ir_carried(loop, i), .position = -1, .ahead = zero, .omitted = zero};
        IrValue *next = rewrite_next(loop, i);
        growth.axis = growing_axis(&growth.list->type, loop);
        if (growth.axis < 0 || !ir_defined_by(next, OP_CONCAT) ||
            !collect_parts(module->arena, &growth, next) || growth.position < 0) {
            skip_filling(module, loop, i);
            continue;
        }
        if (may_omit_first(&growth, ir_operand(loop, i)))
            growth.omitted = ir_operand(loop, i)->type.shape[growth.axis];
        preallocate(module, &growth, i);
    }
}

bool pass_append(PassContext *context) {
    rewrite_each_node(context, preallocate_lists);
    return true;
}
