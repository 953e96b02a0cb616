/* Replaces a node by an earlier one that computes the same, loops and conditions included. */
#include "passes/rewrite.h"

#include <string.h>

/* All that matters of a node but for its blocks, with values and symbols under a mapping. */
typedef struct {
    IrMapping mapping;
    VEC(int64_t) words;
} Key;

typedef struct Seen {
    IrNode *node;
    const struct Seen *older; /* with the same key, but other blocks */
} Seen;

typedef struct {
    PassContext *context;
    Map seen;
    Key key, earlier_key;
} Table;

static void add_word(Key *key, int64_t word) {
    VEC_PUSH(key->mapping.module->arena, &key->words, word);
}

static void add_size(Key *key, Size size) {
    add_word(key, size ? ir_mapped_size(&key->mapping, size)->id : -1);
}

static void add_type(Key *key, const IrValue *value) {
    if (value->symbol) {
        add_size(key, value->symbol->symbol->lower);
        add_size(key, value->symbol->symbol->upper);
        return;
    }
    add_word(key, value->type.dtype);
    add_word(key, value->type.rank);
    for (int axis = 0; axis < value->type.rank; axis++)
        add_size(key, value->type.shape[axis]);
}

static bool is_commutative(Op op) {
    return op == OP_ADD || op == OP_MUL || op == OP_AND || op == OP_OR || op == OP_XOR ||
           op == OP_EQ || op == OP_NE;
}

static void add_operands(Key *key, const IrNode *node) {
    add_word(key, node->operands.count);
    for (int i = 0; i < node->operands.count; i++) {
        const IrValue *operand = ir_mapped(&key->mapping, ir_operand(node, i));
        /* Each loop has buffers of its own to fill. */
        add_word(key, node->blocks[0] && ir_defined_by(operand, OP_EMPTY) ? -1 : operand->id);
    }
    int64_t *end = key->words.items + key->words.count;
    if (is_commutative(node->op) && end[-2] > end[-1]) {
        int64_t larger = end[-2];
        end[-2] = end[-1];
        end[-1] = larger;
    }
}

static void make_key(Key *key, const IrNode *node) {
    key->words.count = 0;
    const int64_t attributes[] = {node->op,
                                  node->results.count,
                                  node->axis,
                                  node->axes,
                                  node->batch,
                                  node->depth,
                                  node->number.integer,
                                  (intptr_t)node->data,
                                  (intptr_t)node->kernel,
                                  (intptr_t)node->global};
    for (int i = 0; i < COUNT_OF(attributes); i++)
        add_word(key, attributes[i]);
    add_operands(key, node);
    /* Only the first of two checks can fail, whatever their messages. */
    for (int i = 0; i < (node->op == OP_CHECK ? 1 : node->sizes.count); i++)
        add_size(key, node->sizes.items[i]);
    for (int i = 0; !node->blocks[0] && !node->global && i < node->results.count; i++)
        add_type(key, node->results.items[i]);
}

static size_t key_bytes(const Key *key) {
    return (size_t)key->words.count * sizeof(int64_t);
}

static bool keys_match(const Table *table) {
    return table->key.words.count == table->earlier_key.words.count &&
           memcmp(table->key.words.items, table->earlier_key.words.items, key_bytes(&table->key)) ==
               0;
}

/* A detached value may be one that gradients are asked of. */
static bool is_comparable(const IrNode *node) {
    return node->op != OP_STORE && node->op != OP_DETACH && node->op != OP_CUSTOM &&
           (node->op != OP_CONSTANT || node->data);
}

static bool pair_values(Table *table, const IrValues *values, const IrValues *earlier) {
    for (int i = 0; i < values->count && i < earlier->count; i++) {
        table->key.words.count = table->earlier_key.words.count = 0;
        add_type(&table->key, values->items[i]);
        add_type(&table->earlier_key, earlier->items[i]);
        if (!keys_match(table))
            return false;
        ir_map(&table->key.mapping, values->items[i], earlier->items[i]);
    }
    return values->count == earlier->count;
}

static bool have_same_blocks(Table *table, const IrNode *node, const IrNode *earlier) {
    for (int i = 0; i < 2 && node->blocks[i]; i++) {
        if (!pair_values(table, &node->blocks[i]->arguments, &earlier->blocks[i]->arguments))
            return false;
        /* Both blocks end in a yield, which matches nothing else. */
        for (const IrNode *a = node->blocks[i]->first, *b = earlier->blocks[i]->first; a;
             a = a->next, b = b->next) {
            make_key(&table->key, a);
            make_key(&table->earlier_key, b);
            if (!is_comparable(a) || !keys_match(table) || !have_same_blocks(table, a, b) ||
                !pair_values(table, &a->results, &b->results))
                return false;
        }
    }
    return true;
}

/* Two empty tensors are two buffers. */
static void share(IrNode *node, void *data) {
    enum { MAX_COMPARISONS = 8 };
    Table *table = data;
    IrModule *module = table->context->module;
    if (!is_comparable(node) || node->op == OP_YIELD || node->op == OP_EMPTY)
        return;
    make_key(&table->key, node);
    const Seen *newest =
        map_get_bytes(&table->seen, table->key.words.items, key_bytes(&table->key));
    int comparisons = 0;
    for (const Seen *seen = newest; seen && comparisons++ < MAX_COMPARISONS; seen = seen->older) {
        bool is_same = ir_block_encloses(seen->node->parent, node->parent) &&
                       have_same_blocks(table, node, seen->node);
        table->key.mapping = (IrMapping){.module = module};
        if (is_same) {
            rewrite_replace_node(module, node, seen->node->results.items);
            table->context->changed = true;
            return;
        }
    }
    make_key(&table->key, node);
    Seen seen = {node, newest};
    map_put_bytes(module->arena, &table->seen, table->key.words.items, key_bytes(&table->key),
                  arena_copy(module->arena, &seen, sizeof(seen)));
}

bool pass_cse(PassContext *context) {
    Key blank = {.mapping.module = context->module};
    Table table = {context, .key = blank, .earlier_key = blank};
    for (int i = 0; i < context->module->functions.count; i++)
        ir_walk(context->module->functions.items[i]->body, share, &table);
    return true;
}
