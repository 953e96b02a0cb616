/* Removes control flow whose outcome is known, and symbols whose value is. */
#include "passes/rewrite.h"

/* Puts the nodes of `block` in the place of its owner. */
static void inline_block(IrModule *module, IrBlock *block) {
    IrNode *owner = block->owner;
    while (block->first != block->last)
        ir_insert(owner->parent, owner, block->first);
    rewrite_replace_node(module, owner, block->last->operands.items);
}

static bool flatten_if(IrModule *module, IrNode *node) {
    Size condition = node->sizes.items[0];
    if (size_is_constant(condition)) {
        inline_block(module, node->blocks[condition->value ? 0 : 1]);
        return true;
    }
    bool changed = false;
    for (int i = node->results.count - 1; i >= 0; i--) {
        IrValue *result = node->results.items[i];
        IrValue *yes = ir_operand(node->blocks[0]->last, i);
        if (yes == ir_operand(node->blocks[1]->last, i) &&
            (yes->symbol || ir_same_type(&yes->type, &result->type))) {
            rewrite_replace(module, result, yes);
            rewrite_remove_result(node, i);
            changed = true;
        }
    }
    return changed;
}

static void inline_single_step(IrModule *module, IrNode *loop) {
    IrBuilder builder = ir_builder_before(loop);
    IrBlock *body = loop->blocks[0];
    rewrite_replace(module, body->arguments.items[0], ir_size_value(&builder, ir_int(&builder, 0)));
    for (int i = 0; i < loop->operands.count; i++) {
        IrValue *carried = ir_carried(loop, i);
        rewrite_replace(module, carried,
                        rewrite_conform(&builder, ir_operand(loop, i), &carried->type));
    }
    inline_block(module, body);
}

static bool remove_unchanged(IrModule *module, IrNode *loop, int index) {
    IrValue *first = ir_operand(loop, index), *carried = ir_carried(loop, index);
    IrValue *next = rewrite_next(loop, index), *result = loop->results.items[index];
    if (first->symbol
            ? ir_size_of(next) != carried->symbol && ir_size_of(next) != ir_size_of(first)
            : (next != carried && next != first) || !ir_same_type(&first->type, &carried->type) ||
                  !ir_same_type(&first->type, &result->type))
        return false;
    rewrite_replace(module, carried, first);
    rewrite_replace(module, result, first);
    rewrite_remove_result(loop, index);
    return true;
}

/* A size that grows by a fixed amount follows from the index. */
static bool remove_counter(IrModule *module, IrNode *loop, int index) {
    IrValue *carried = ir_carried(loop, index);
    if (loop->op != OP_LOOP || !carried->symbol)
        return false;
    Size step = size_sub(ir_size_of(rewrite_next(loop, index)), carried->symbol);
    if (!rewrite_size_is_fixed(step, loop->blocks[0], NULL))
        return false;
    Size first = ir_size_of(ir_operand(loop, index));
    IrBuilder inside = ir_builder_before(loop->blocks[0]->first), outside = ir_builder_before(loop);
    rewrite_replace(module, carried,
                    ir_size_value(&inside, size_add(first, size_mul(step, ir_loop_index(loop)))));
    rewrite_replace(module, loop->results.items[index],
                    ir_size_value(&outside, size_add(first, size_mul(step, loop->sizes.items[0]))));
    rewrite_remove_result(loop, index);
    return true;
}

static bool flatten_loop(IrModule *module, IrNode *loop) {
    bool is_counted = loop->op == OP_LOOP;
    Size count = is_counted ? loop->sizes.items[0] : ir_size_of(ir_operand(loop, 0));
    if (size_is(count, 0)) {
        rewrite_replace_node(module, loop, loop->operands.items);
        return true;
    }
    if (is_counted && size_is(count, 1)) {
        inline_single_step(module, loop);
        return true;
    }
    bool changed = false;
    for (int i = loop->operands.count - 1; i >= !is_counted; i--)
        changed |= remove_unchanged(module, loop, i) || remove_counter(module, loop, i);
    return changed;
}

static bool flatten_item(IrModule *module, IrNode *item) {
    IrBuilder builder = ir_builder_before(item);
    const IrNode *source = ir_operand(item, 0)->node;
    if (!source || (source->op != OP_FULL && source->op != OP_IOTA))
        return false;
    Size size =
        source->op == OP_FULL ? ir_int(&builder, source->number.integer) : source->sizes.items[0];
    IrValue *value = ir_size_value(&builder, size);
    rewrite_replace_node(module, item, &value);
    return true;
}

static bool flatten_check(IrNode *check) {
    Size condition = check->sizes.items[0];
    if (!size_is_constant(condition) || condition->value == 0)
        return false;
    ir_erase(check);
    return true;
}

static void flatten(IrNode *node, void *data) {
    PassContext *context = data;
    switch (node->op) {
    case OP_IF: context->changed |= flatten_if(context->module, node); break;
    case OP_LOOP:
    case OP_WHILE: context->changed |= flatten_loop(context->module, node); break;
    case OP_ITEM: context->changed |= flatten_item(context->module, node); break;
    case OP_CHECK: context->changed |= flatten_check(node); break;
    default: break;
    }
}

bool pass_flatten(PassContext *context) {
    rewrite_each_node(context, flatten);
    return true;
}
