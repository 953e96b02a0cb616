/* Counts each function's floating-point operations, for people to read. A multiply-add is two, any
 * other arithmetic is one, and a branch counts as its dearer side. */
#include "passes/passes.h"

static bool is_argument(Size symbol, void *function) {
    const IrValue *definition = symbol->symbol->definition;
    return definition && definition->block == ((const IrFunction *)function)->body;
}

typedef struct {
    IrFunction *function;
    SizePool *pool;
    bool is_partial; /* some work depends on data, and is left out */
} Counter;

static Size count_block(Counter *counter, const IrBlock *block);

static Size count_arithmetic(Counter *counter, const IrNode *node) {
    bool computes = node->op == OP_MATMUL || op_is_reduction(node->op) ||
                    (op_is_pointwise(node->op) && node->op != OP_CAST);
    if (!computes || !dtype_is_float(ir_result(node)->type.dtype))
        return size_constant(counter->pool, 0);
    const IrType *operand = &ir_operand(node, 0)->type, *result = &ir_result(node)->type;
    if (node->op == OP_MATMUL)
        return size_mul(ir_element_count(counter->pool, operand),
                        size_times(result->shape[result->rank - 1], 2));
    return ir_element_count(counter->pool, op_is_reduction(node->op) ? operand : result);
}

/* In the function's own symbols. */
static Size bounded(Counter *counter, Size count) {
    Size bound = size_upper_bound(count, is_argument, counter->function);
    counter->is_partial |= !bound;
    return bound ? bound : size_constant(counter->pool, 0);
}

static Size count_node(Counter *counter, const IrNode *node) {
    switch (node->op) {
    case OP_LOOP:
        return size_mul(bounded(counter, node->sizes.items[0]),
                        count_block(counter, node->blocks[0]));
    case OP_WHILE: counter->is_partial = true; return count_block(counter, node->blocks[0]);
    case OP_IF:
        return size_max(count_block(counter, node->blocks[0]),
                        count_block(counter, node->blocks[1]));
    default: return bounded(counter, count_arithmetic(counter, node));
    }
}

static Size count_block(Counter *counter, const IrBlock *block) {
    Size total = size_constant(counter->pool, 0);
    for (const IrNode *node = block->first; node; node = node->next)
        total = size_add(total, count_node(counter, node));
    return total;
}

bool pass_flops(PassContext *context) {
    IrModule *module = context->module;
    for (int index = 0; index < module->functions.count && !module->sizes.overflowed; index++) {
        Counter counter = {module->functions.items[index], &module->sizes, false};
        Text text = {.arena = module->arena};
        size_print(&text, count_block(&counter, counter.function->body), NULL);
        text_append(&text, counter.is_partial ? " + ?" : "");
        /* A count that is too large to write down is no fault of the model's. */
        counter.function->flops = module->sizes.overflowed ? NULL : text_string(&text);
        module->sizes.overflowed = false;
    }
    return true;
}
