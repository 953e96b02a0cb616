/* Values whose gradient follows a rule of their own, as in an autograd.Function. */
#include "frontend/flow/flow.h"
#include "frontend/tensor/gradient.h"

/* A custom node with an empty block that takes the gradients of its first `count` operands. */
static IrNode *begin_custom(Eval *eval, IrValue *const *operands, int count, int total) {
    IrBuilder *builder = eval_builder(eval);
    IrNode *node = ir_emit(builder, OP_CUSTOM, operands, total);
    IrBlock *block = ir_new_block(builder->block->function, node);
    for (int i = 0; i < count; i++) {
        ir_add_argument(block, ir_new_tensor(eval->module, operands[i]->type));
        ir_add_result(eval->module, node, ir_new_tensor(eval->module, operands[i]->type));
    }
    return node;
}

IrValue *custom_straight_through(Eval *eval, IrValue *value, IrValue *source) {
    IrNode *node = begin_custom(eval, (IrValue *[]){value, source}, 1, 2);
    IrBuilder inside = ir_builder_at_end(node->blocks[0], node->location);
    ir_yield(&inside, inside.block->arguments.items, 1);
    return ir_result(node);
}

typedef struct {
    const IrNode *node;
    Value function;
} Backward;

static Value call_backward(Eval *eval, void *data) {
    const Backward *backward = data;
    const IrValues *gradients = &backward->node->blocks[0]->arguments;
    Value *tensors = ARENA_ARRAY(eval->arena, Value, gradients->count);
    for (int i = 0; i < gradients->count; i++)
        tensors[i] = tensor_wrap(eval, gradients->items[i]);
    return eval_call_with(eval, backward->function, tensors, gradients->count);
}

static void fill_backward(Eval *eval, void *data) {
    const IrNode *node = ((const Backward *)data)->node;
    Trap failure = {.problem = "what `backward` gives depends on what happens at run time"};
    Values results = value_items(eval, flow_closed_region(eval, &failure, call_backward, data));
    IrValue **yields = ARENA_ARRAY(eval->arena, IrValue *, results.count);
    for (int i = 0; i < results.count; i++)
        yields[i] = tensor_relabel(eval, tensor_read(eval, results.items[i]),
                                   ir_operand(node, node->results.count + i)->type.shape);
    ir_yield(eval_builder(eval), yields, results.count);
}

/* It is an error only if a gradient reaches the node. */
static void defer_error(IrNode *node, const char *problem) {
    IrBuilder inside = ir_builder_at_end(node->blocks[0], node->location);
    while (inside.block->last)
        ir_erase(inside.block->last);
    IrValues yields = {0};
    for (int i = node->results.count; i < node->operands.count; i++)
        VEC_PUSH(inside.module->arena, &yields, ir_empty(&inside, ir_operand(node, i)->type));
    ir_yield(&inside, yields.items, yields.count);
    node->text = problem;
}

IrValue *custom_dead_end(Eval *eval, IrValue *value, Values tensors, const char *problem) {
    IrValues operands = {0};
    VEC_PUSH(eval->arena, &operands, value);
    for (int i = 0; i < tensors.count; i++)
        VEC_PUSH(eval->arena, &operands, tensor_read(eval, tensors.items[i]));
    IrNode *node = begin_custom(eval, operands.items, 1, operands.count);
    defer_error(node, problem);
    node->location = NULL; /* the line to blame is the one that asks for the gradient */
    return ir_result(node);
}

static Value custom(Eval *eval, const Arguments *arguments) {
    IrValues operands = {0};
    for (int side = 0; side < 2; side++) {
        Values tensors = value_items(eval, arguments->items[side]);
        for (int i = 0; i < tensors.count; i++)
            VEC_PUSH(eval->arena, &operands, tensor_read(eval, tensors.items[i]));
    }
    int count = value_items(eval, arguments->items[0]).count;
    IrNode *node = begin_custom(eval, operands.items, count, operands.count);

    Context outer = eval->now;
    Checkpoint checkpoint = heap_checkpoint(eval);
    eval->now.builder.block = node->blocks[0];
    if (!eval_protect(eval, fill_backward, &(Backward){node, arguments->items[2]})) {
        Thrown thrown = eval->thrown;
        if (thrown.kind != THROW_EXCEPTION && thrown.kind != THROW_UNSUPPORTED)
            eval_throw(eval, thrown);
        defer_error(node, eval_expand_marks(eval, thrown_message(eval, &thrown), NULL));
        node->location = thrown.where;
    }
    heap_rollback(eval, checkpoint);
    eval->now = outer;

    Value results = value_list(eval, NULL, 0);
    for (int i = 0; i < count; i++)
        list_append(eval, results.object, tensor_wrap(eval, node->results.items[i]));
    return results;
}

const Native prim_custom_functions[] = {{"custom", custom, 3, 3, 0}, {0}};
