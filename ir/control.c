/* Building loops and conditions. */
#include "ir/builder.h"

static IrNode *begin(IrBuilder *builder, Op op, int blocks) {
    IrNode *node = ir_emit(builder, op, NULL, 0);
    for (int i = 0; i < blocks; i++)
        ir_new_block(builder->block->function, node);
    return node;
}

IrNode *ir_begin_loop(IrBuilder *builder, Size count) {
    IrNode *loop = begin(builder, OP_LOOP, 1);
    ir_add_sizes(builder->module, loop, &count, 1);
    ir_add_argument(loop->blocks[0],
                    ir_new_size(builder->module, "t", ir_int(builder, 0), size_plus(count, -1)));
    return loop;
}

IrNode *ir_begin_while(IrBuilder *builder, Size condition) {
    IrValue *first = ir_size_value(builder, condition);
    IrNode *loop = begin(builder, OP_WHILE, 1);
    ir_carry(loop, first, NULL);
    return loop;
}

IrNode *ir_begin_if(IrBuilder *builder, Size condition) {
    IrNode *node = begin(builder, OP_IF, 2);
    ir_add_sizes(builder->module, node, &condition, 1);
    return node;
}

Size ir_loop_index(const IrNode *loop) {
    return loop->blocks[0]->arguments.items[0]->symbol;
}

IrValue *ir_carry(IrNode *loop, IrValue *first, const IrType *type) {
    IrModule *module = loop->blocks[0]->function->module;
    ir_add_operand(module, loop, first);
    return ir_add_argument(loop->blocks[0],
                           first->symbol ? ir_new_size(module, "n", NULL, NULL)
                                         : ir_new_tensor(module, type ? *type : first->type));
}

void ir_yield(IrBuilder *builder, IrValue *const *values, int count) {
    ir_emit(builder, OP_YIELD, values, count);
}

static void finish_loop(IrModule *module, IrNode *loop) {
    IrMapping last = {.module = module};
    if (loop->op == OP_LOOP)
        ir_map_symbol(&last, ir_loop_index(loop), loop->sizes.items[0]);
    for (int i = 0; i < loop->operands.count; i++) {
        const IrValue *carried = ir_carried(loop, i);
        if (i == loop->results.count)
            ir_add_result(module, loop, ir_mapped_twin(&last, carried));
        ir_map(&last, carried, loop->results.items[i]);
    }
}

static bool is_outside(Size symbol, void *block) {
    const IrValue *definition = symbol->symbol->definition;
    return !definition || !ir_block_encloses(block, ir_defining_block(definition));
}

static IrValue *yielded(const IrNode *node, int branch, int index) {
    return ir_operand(node->blocks[branch]->last, index);
}

static IrValue *joined_size(IrModule *module, const IrNode *node, int index) {
    Size lower[2];
    Size upper[2];
    for (int i = 0; i < 2; i++) {
        Size size = ir_size_of(yielded(node, i, index));
        lower[i] = size_lower_bound(size, is_outside, node->blocks[i]);
        upper[i] = size_upper_bound(size, is_outside, node->blocks[i]);
    }
    return ir_new_size(module, "n", lower[0] && lower[1] ? size_min(lower[0], lower[1]) : NULL,
                       upper[0] && upper[1] ? size_max(upper[0], upper[1]) : NULL);
}

static IrValue *joined_tensor(IrModule *module, const IrNode *node, int index) {
    IrType type = yielded(node, 0, index)->type;
    const IrType *other = &yielded(node, 1, index)->type;
    for (int k = 0; k < type.rank && k < other->rank; k++) {
        Size first = type.shape[k];
        for (int i = 0; i < index && first != other->shape[k]; i++) {
            if (ir_size_of(yielded(node, 0, i)) == first &&
                ir_size_of(yielded(node, 1, i)) == other->shape[k])
                type.shape[k] = node->results.items[i]->symbol;
        }
    }
    return ir_new_tensor(module, type);
}

void ir_finish(IrNode *node) {
    IrModule *module = node->blocks[0]->function->module;
    if (node->op != OP_IF) {
        finish_loop(module, node);
        return;
    }
    for (int i = node->results.count; i < node->blocks[0]->last->operands.count; i++)
        ir_add_result(module, node,
                      yielded(node, 0, i)->symbol ? joined_size(module, node, i)
                                                  : joined_tensor(module, node, i));
}
