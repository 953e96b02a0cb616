/* Replaces a node by an earlier one that computes the same. */
#include "passes/rewrite.h"

typedef struct {
    PassContext *context;
    Map seen;
    VEC(int64_t) key;
} Table;

static void add_word(Table *table, int64_t word) {
    VEC_PUSH(table->context->module->arena, &table->key, word);
}

static void add_size(Table *table, Size size) {
    add_word(table, size ? size->id : -1);
}

static bool is_commutative(Op op) {
    return op == OP_ADD || op == OP_MUL || op == OP_AND || op == OP_OR || op == OP_XOR ||
           op == OP_EQ || op == OP_NE;
}

static void add_result(Table *table, const IrValue *result) {
    if (result->symbol) {
        add_size(table, result->symbol->symbol->lower);
        add_size(table, result->symbol->symbol->upper);
        return;
    }
    add_word(table, result->type.dtype);
    add_word(table, result->type.rank);
    for (int axis = 0; axis < result->type.rank; axis++)
        add_size(table, result->type.shape[axis]);
}

static void make_key(Table *table, const IrNode *node) {
    table->key.count = 0;
    add_word(table, node->op);
    if (node->op == OP_LOAD) {
        add_word(table, (intptr_t)node->global);
        return;
    }
    if (node->op == OP_CHECK) { /* only the first of two can fail, whatever their messages */
        add_size(table, node->sizes.items[0]);
        return;
    }
    const int64_t attributes[] = {
        node->operands.count, node->sizes.count,    node->axis,
        node->axes,           node->batch,          node->depth,
        node->number.integer, (intptr_t)node->data, (intptr_t)node->kernel};
    for (int i = 0; i < COUNT_OF(attributes); i++)
        add_word(table, attributes[i]);
    bool swap = is_commutative(node->op) && ir_operand(node, 0)->id > ir_operand(node, 1)->id;
    for (int i = 0; i < node->operands.count; i++)
        add_word(table, ir_operand(node, swap ? 1 - i : i)->id);
    for (int i = 0; i < node->sizes.count; i++)
        add_size(table, node->sizes.items[i]);
    for (int i = 0; i < node->results.count; i++)
        add_result(table, node->results.items[i]);
}

/* Two empty tensors are two buffers, and a detached value is one that gradients may be asked of. */
static bool can_share(const IrNode *node) {
    if (node->op == OP_CONSTANT)
        return node->data != NULL;
    return !node->blocks[0] && node->op != OP_YIELD && node->op != OP_STORE &&
           node->op != OP_EMPTY && node->op != OP_DETACH;
}

static void share(IrNode *node, void *data) {
    Table *table = data;
    IrModule *module = table->context->module;
    if (!can_share(node))
        return;
    make_key(table, node);
    size_t bytes = (size_t)table->key.count * sizeof(int64_t);
    IrNode *earlier = map_get_bytes(&table->seen, table->key.items, bytes);
    if (earlier && ir_block_encloses(earlier->parent, node->parent)) {
        rewrite_replace_node(module, node, earlier->results.items);
        table->context->changed = true;
    } else if (earlier != node) {
        map_put_bytes(module->arena, &table->seen, table->key.items, bytes, node);
    }
}

bool pass_cse(PassContext *context) {
    Table table = {.context = context};
    for (int i = 0; i < context->module->functions.count; i++)
        ir_walk(context->module->functions.items[i]->body, share, &table);
    return true;
}
