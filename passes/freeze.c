/* Turns the loads of a global that no entry point stores into constants. */
#include "passes/rewrite.h"

typedef struct {
    IrModule *module;
    Map stored;
} Freezer;

static void note_store(IrNode *node, void *data) {
    Freezer *freezer = data;
    if (node->op == OP_STORE)
        map_put(freezer->module->arena, &freezer->stored, node->global, node);
}

static void freeze_load(IrNode *node, void *data) {
    Freezer *freezer = data;
    if (node->op != OP_LOAD || map_get(&freezer->stored, node->global))
        return;
    const IrGlobal *global = node->global;
    IrBuilder builder = ir_builder_before(node);
    IrValue *results[MAX_RANK + 1];
    int count = 0;
    IrType type = {.dtype = global->dtype, .rank = global->rank};
    for (int axis = 0; axis < global->rank; axis++) {
        type.shape[axis] = ir_int(&builder, global->shape[axis]);
        if (global->varying >> axis & 1)
            results[count++] = ir_size_value(&builder, type.shape[axis]);
    }
    results[count] = ir_constant(&builder, type, global->data);
    results[count]->node->text = global->name;
    rewrite_replace_node(freezer->module, node, results);
}

bool pass_freeze(PassContext *context) {
    Freezer freezer = {.module = context->module};
    for (int i = 0; i < context->module->functions.count; i++)
        ir_walk(context->module->functions.items[i]->body, note_store, &freezer);
    for (int i = 0; i < context->module->functions.count; i++)
        ir_walk(context->module->functions.items[i]->body, freeze_load, &freezer);
    return true;
}
