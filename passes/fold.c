/* Replaces work on constants by its result.
 *
 * Only values that the rest of the program reads are kept, and the right operand of a matmul waits
 * for its `pack`. So a weight that is transposed, scaled, joined and packed is copied once. */
#include "passes/evaluate.h"

#include <string.h>

/* A table that is computed from almost nothing, such as a Fourier basis, may have this many
 * elements; beyond that, a result may be only a few times larger than its operands. */
enum { MAX_TABLE = 1 << 20, MAX_GROWTH = 4 };

typedef struct {
    PassContext *context;
    Map foldable; /* nodes */
    Map contents; /* a hash -> a constant node, so that entry points share their weights */
} Folder;

static bool reject_symbol(Size symbol, void *data) {
    (void)symbol, (void)data;
    return false;
}

static bool stays_small(const IrNode *node, int64_t count) {
    if (op_info(node->op)->class == OP_CLASS_SOURCE || node->op == OP_PACK)
        return true;
    if (node->op == OP_VIEW) /* not a broadcast, nor overlapping windows */
        return count <= ir_static_count(&ir_operand(node, 0)->type);
    int64_t stored = 0;
    for (int i = 0; i < node->operands.count; i++) {
        const IrValue *operand = ir_operand(node, i);
        if (!ir_defined_by(operand, OP_FULL) && !ir_defined_by(operand, OP_IOTA))
            stored += ir_static_count(&operand->type) / node->operands.count;
    }
    return count <= MAX_TABLE || count / MAX_GROWTH / node->operands.count <= stored;
}

/* Whether the node is foldable if its operands are. */
static bool can_fold(const IrNode *node) {
    OpClass class = op_info(node->op)->class;
    if (class > OP_CLASS_CALL || node->op == OP_EMPTY || node->op == OP_PACKED_MATMUL)
        return false;
    for (int i = 0; i < node->sizes.count; i++)
        if (!size_each_symbol(node->sizes.items[i], reject_symbol, NULL))
            return false;
    for (int i = 0; i < node->results.count; i++) {
        int64_t count = ir_static_count(&node->results.items[i]->type);
        if (count < 0 || !stays_small(node, count))
            return false;
    }
    return true;
}

static bool is_constant_within(const IrValue *value, int *budget) {
    if (!value->node || --*budget < 0 || !can_fold(value->node))
        return false;
    for (int i = 0; i < value->node->operands.count; i++)
        if (!is_constant_within(ir_operand(value->node, i), budget))
            return false;
    return true;
}

bool passes_is_constant(const IrValue *value) {
    int budget = 512;
    return is_constant_within(value, &budget);
}

static void note_foldable(IrNode *node, void *data) {
    Folder *folder = data;
    for (int i = 0; i < node->operands.count; i++)
        if (!ir_operand(node, i)->node || !map_get(&folder->foldable, ir_operand(node, i)->node))
            return;
    if (can_fold(node))
        map_put(folder->context->module->arena, &folder->foldable, node, node);
}

static bool is_read_at_run_time(const Folder *folder, const IrValue *value) {
    for (int i = 0; i < value->users.count; i++) {
        const IrNode *user = value->users.items[i];
        bool awaits_pack = user->op == OP_MATMUL && ir_operand(user, 0) != value;
        if (!awaits_pack && !map_get(&folder->foldable, user))
            return true;
    }
    return false;
}

/* Such a view is read as fast as a copy of it would be. */
static bool views_rows_of_constant(const IrNode *node) {
    if (node->op != OP_VIEW || !ir_defined_by(ir_operand(node, 0), OP_CONSTANT))
        return false;
    const IrType *type = &ir_result(node)->type;
    if (type->rank == 0 || node->sizes.count == 0)
        return false;
    Size last = VEC_LAST(&node->sizes);
    Size stride = size_coefficient(last, size_axis(last->pool, type->rank - 1));
    return stride && size_is(stride, 1);
}

static IrValue *shared_constant(Folder *folder, IrBuilder *builder, IrType type, const void *data) {
    size_t bytes = (size_t)ir_static_count(&type) * (size_t)dtype_bytes(type.dtype);
    IrValue *constant = ir_constant(builder, type, data);
    if (builder->module->functions.count == 1)
        return constant;
    uint64_t key[] = {hash_bytes(data, bytes), bytes};
    const IrNode *twin = map_get_bytes(&folder->contents, key, sizeof(key));
    if (twin && memcmp(twin->data, data, bytes) == 0)
        constant->node->data = twin->data;
    else
        map_put_bytes(builder->module->arena, &folder->contents, key, sizeof(key), constant->node);
    return constant;
}

static void fold_value(Folder *folder, IrValue *value) {
    IrModule *module = folder->context->module;
    IrNode *node = value->node;
    bool is_number = ir_static_count(&value->type) == 1 && node->op != OP_PACK;
    bool is_source = op_info(node->op)->class == OP_CLASS_SOURCE;
    if (node->op == OP_FULL || !is_read_at_run_time(folder, value) ||
        (!is_number && (is_source || views_rows_of_constant(node))))
        return;
    const void *data = passes_evaluate(module, value, false);
    if (!data)
        return;
    IrBuilder builder = ir_builder_before(node);
    IrValue *constant =
        is_number ? ir_full(&builder, value->type, evaluate_element(data, value->type.dtype, 0))
                  : shared_constant(folder, &builder, value->type, data);
    ir_replace_uses(module, value, constant);
    folder->context->changed = true;
}

static void fold_node(IrNode *node, void *data) {
    Folder *folder = data;
    if (map_get(&folder->foldable, node))
        for (int i = 0; i < node->results.count; i++)
            fold_value(folder, node->results.items[i]);
}

bool pass_fold(PassContext *context) {
    Folder folder = {.context = context};
    for (int i = 0; i < context->module->functions.count; i++) {
        ir_walk(context->module->functions.items[i]->body, note_foldable, &folder);
        ir_walk(context->module->functions.items[i]->body, fold_node, &folder);
    }
    return true;
}
