/* Whether a gradient gets to a tensor in this very call. One that is used only in a branch that was
 * not taken gets None in PyTorch, and an optimiser then leaves it alone.
 *
 * Each value on the way from the tensor has a flag, which says whether it depends on the tensor.
 * Loops and conditions are made to carry and yield the flags beside their values. */
#include "frontend/flow/flow.h"
#include "frontend/tensor/gradient.h"
#include "ir/flow.h"

typedef struct {
    Eval *eval;
    Map active; /* the values on the way */
    Map flags;  /* by value; one that has none depends on the tensor for certain */
    Size any;   /* of the inputs of the node at hand */
} Reach;

static Size flag_of(const Reach *reach, const IrValue *value) {
    Size flag = map_get(&reach->flags, value);
    return flag ? flag : eval_size(reach->eval, map_get(&reach->active, value) != NULL);
}

static void set_flag(Reach *reach, const IrValue *value, Size flag) {
    map_put(reach->eval->arena, &reach->flags, value, flag);
}

static bool is_on_the_way(const Reach *reach, const IrNode *node) {
    for (int i = 0; i < node->results.count; i++) {
        if (map_get(&reach->active, node->results.items[i]))
            return true;
    }
    return false;
}

/* Whether some of the node's code may not run. */
static bool may_skip(const Reach *reach, const IrNode *node) {
    Eval *eval = reach->eval;
    if (!is_on_the_way(reach, node))
        return false;
    if (node->op != OP_LOOP)
        return node->op == OP_IF || node->op == OP_WHILE;
    for (const IrNode *inner = node->blocks[0]->first; inner; inner = inner->next) {
        if (may_skip(reach, inner))
            return true;
    }
    return !flow_holds_unless_empty(eval, size_le(eval_size(eval, 1), node->sizes.items[0]));
}

static Size as_flag(const IrValue *size) {
    size->symbol->symbol->lower = size_constant(size->symbol->pool, 0);
    size->symbol->symbol->upper = size_constant(size->symbol->pool, 1);
    return size->symbol;
}

static void yield_flag(const Reach *reach, IrBlock *block, int index) {
    IrBuilder builder = ir_builder_before(block->last);
    Size flag = flag_of(reach, ir_operand(block->last, index));
    ir_add_operand(builder.module, block->last, ir_size_value(&builder, flag));
}

static void follow_block(Reach *reach, IrBlock *block);

static void follow_if(Reach *reach, IrNode *node) {
    follow_block(reach, node->blocks[0]);
    follow_block(reach, node->blocks[1]);
    for (int i = 0, count = node->results.count; i < count; i++) {
        Size flag = flag_of(reach, ir_operand(node->blocks[0]->last, i));
        if (flag != flag_of(reach, ir_operand(node->blocks[1]->last, i))) {
            yield_flag(reach, node->blocks[0], i);
            yield_flag(reach, node->blocks[1], i);
            ir_finish(node);
            flag = as_flag(VEC_LAST(&node->results));
        }
        set_flag(reach, node->results.items[i], flag);
    }
}

static bool is_carried_on_the_way(const Reach *reach, const IrNode *loop, int index) {
    return map_get(&reach->active, ir_carried(loop, index)) ||
           map_get(&reach->active, loop->results.items[index]);
}

/* A formula where there is one, so that the parameters of a cell share a single condition. */
static Size flag_after_loop(const Reach *reach, const IrNode *loop, int index, Size carried_out) {
    Size one = eval_size(reach->eval, 1);
    Size first = flag_of(reach, ir_operand(loop, index));
    Size yielded = flag_of(reach, ir_operand(loop->blocks[0]->last, index));
    if (yielded == one && loop->op == OP_LOOP)
        return size_or(first, size_le(one, loop->sizes.items[0]));
    Size carried = flag_of(reach, ir_carried(loop, index));
    return first == one && size_substitute(yielded, carried, one) == one ? one : carried_out;
}

static void follow_loop(Reach *reach, IrNode *loop) {
    int count = loop->results.count;
    IrBuilder builder = ir_builder_before(loop);
    for (int i = 0; i < count; i++) {
        if (!is_carried_on_the_way(reach, loop, i))
            continue;
        IrValue *first = ir_size_value(&builder, flag_of(reach, ir_operand(loop, i)));
        set_flag(reach, ir_carried(loop, i), as_flag(ir_carry(loop, first, NULL)));
    }
    ir_finish(loop);
    follow_block(reach, loop->blocks[0]);
    for (int i = 0, next = count; i < count; i++) {
        if (!is_carried_on_the_way(reach, loop, i))
            continue;
        yield_flag(reach, loop->blocks[0], i);
        Size carried_out = loop->results.items[next++]->symbol;
        set_flag(reach, loop->results.items[i], flag_after_loop(reach, loop, i, carried_out));
    }
}

static bool add_input(IrValue *input, void *data) {
    Reach *reach = data;
    reach->any = size_or(reach->any, flag_of(reach, input));
    return true;
}

static void follow_node(Reach *reach, IrNode *node) {
    if (may_skip(reach, node)) {
        (node->op == OP_IF ? follow_if : follow_loop)(reach, node);
        return;
    }
    reach->any = eval_size(reach->eval, 0);
    ir_each_input(node, add_input, reach);
    for (int i = 0; i < node->results.count; i++) {
        if (map_get(&reach->active, node->results.items[i]))
            set_flag(reach, node->results.items[i], reach->any);
    }
}

static bool is_unreached(IrValue *input, void *reach) {
    return !map_get(&((Reach *)reach)->active, input);
}

static void follow_block(Reach *reach, IrBlock *block) {
    for (IrNode *node = block->first; node; node = node->next) {
        for (int i = 0; i < 2 && node->blocks[i]; i++) {
            if (ir_block_encloses(node->blocks[i], reach->eval->now.builder.block))
                follow_block(reach, node->blocks[i]);
        }
        if (is_on_the_way(reach, node) && !ir_each_input(node, is_unreached, reach))
            follow_node(reach, node);
    }
}

Size reach_condition(Eval *eval, const Map *sources, IrValue *y, IrValue *x) {
    Reach reach = {eval, .active = ir_flow_between(eval->arena, sources, &x, 1)};
    eval_spend(eval, (int64_t)reach.active.count / 16);
    follow_block(&reach, eval->now.builder.block->function->body);
    return flag_of(&reach, y);
}
