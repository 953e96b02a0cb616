/* The verifier's walk: links, use lists, and that each value and symbol is in scope. */
#include "ir/verify.h"

typedef struct {
    IrModule *module;
    Diag *diag;
    bool *visible; /* by value id */
    int *uses;     /* by value id: the operands seen so far */
} Verifier;

static bool fail(const Verifier *verifier, const IrNode *node, const char *rule) {
    return diag_error(verifier->diag, node ? node->location : NULL, "invalid IR: %s: %s",
                      node ? op_info(node->op)->name : "function", rule);
}

static bool is_visible(Size symbol, void *data) {
    const Verifier *verifier = data;
    const IrValue *definition = symbol->symbol->definition;
    return definition && verifier->visible[definition->id];
}

static bool define(Verifier *verifier, const IrNode *node, const IrValue *value) {
    const IrType *type = &value->type;
    if (type->rank < 0 || type->rank > MAX_RANK)
        return fail(verifier, node, "a tensor has too many axes");
    for (int k = 0; k < type->rank; k++) {
        Size size = type->shape[k];
        if (!size || size->axes || (size_is_constant(size) && size->value < 0))
            return fail(verifier, node, "a shape holds something that is not a size");
        if (!size_each_symbol(size, is_visible, verifier))
            return fail(verifier, node, "a type mentions a symbol that is out of scope");
    }
    verifier->visible[value->id] = true;
    return true;
}

static bool verify_inputs(Verifier *verifier, const IrNode *node) {
    for (int i = 0; i < node->operands.count; i++) {
        const IrValue *operand = ir_operand(node, i);
        if (!verifier->visible[operand->id])
            return fail(verifier, node, "an operand is out of scope");
        if (++verifier->uses[operand->id] > operand->users.count)
            return fail(verifier, node, "an operand does not list its user");
    }
    for (int i = 0; i < node->sizes.count; i++) {
        if (!size_each_symbol(node->sizes.items[i], is_visible, verifier))
            return fail(verifier, node, "a size mentions a symbol that is out of scope");
    }
    return true;
}

static bool verify_block(Verifier *verifier, const IrBlock *block);

static bool verify_node(Verifier *verifier, const IrNode *node) {
    if (!verify_inputs(verifier, node))
        return false;
    for (int i = 0; i < 2 && node->blocks[i]; i++) {
        if (node->blocks[i]->owner != node)
            return fail(verifier, node, "a block has another owner");
        if (!verify_block(verifier, node->blocks[i]))
            return false;
    }
    for (int i = 0; i < node->results.count; i++) {
        if (node->results.items[i]->node != node)
            return fail(verifier, node, "a result belongs to another node");
        if (!define(verifier, node, node->results.items[i]))
            return false;
    }
    const char *rule = ir_broken_rule(verifier->module, node);
    return !rule || fail(verifier, node, rule);
}

static void hide(Verifier *verifier, const IrValues *values) {
    for (int i = 0; i < values->count; i++)
        verifier->visible[values->items[i]->id] = false;
}

static bool verify_block(Verifier *verifier, const IrBlock *block) {
    if (!block->last || block->last->op != OP_YIELD)
        return fail(verifier, block->owner, "a block does not end in a yield");
    for (int i = 0; i < block->arguments.count; i++) {
        if (!define(verifier, block->owner, block->arguments.items[i]))
            return false;
    }
    for (const IrNode *node = block->first; node; node = node->next) {
        if (node->parent != block || (node->op == OP_YIELD) != (node == block->last))
            return fail(verifier, node, "the node is out of place in its block");
        if (!verify_node(verifier, node))
            return false;
    }
    hide(verifier, &block->arguments);
    for (const IrNode *node = block->first; node; node = node->next)
        hide(verifier, &node->results);
    return true;
}

static bool verify_function(Verifier *verifier, const IrFunction *function) {
    const IrBlock *body = function->body;
    /* The symbols and the inputs of a function come in any order. */
    for (int i = 0; i < body->arguments.count; i++)
        verifier->visible[body->arguments.items[i]->id] = true;
    for (int i = 0; i < function->requirements.count; i++) {
        if (!verify_node(verifier, function->requirements.items[i]))
            return false;
    }
    if (!verify_block(verifier, body))
        return false;
    if (body->last->operands.count != function->outputs.count)
        return fail(verifier, body->last, "the function needs one value per output");
    for (int i = 0; i < function->outputs.count; i++) {
        if (ir_operand(body->last, i)->symbol)
            return fail(verifier, body->last, "an output is not a tensor");
    }
    return true;
}

bool ir_verify(const IrModule *module, Diag *diag) {
    Verifier verifier = {.module = (IrModule *)module, .diag = diag};
    verifier.visible = ARENA_ARRAY(module->arena, bool, module->value_count);
    verifier.uses = ARENA_ARRAY(module->arena, int, module->value_count);
    for (int i = 0; i < module->functions.count && !module->sizes.overflowed; i++) {
        if (!verify_function(&verifier, module->functions.items[i]))
            return false;
    }
    return !module->sizes.overflowed ||
           diag_error(diag, NULL, "a size overflows 64 bits, or its formula is too complex");
}
