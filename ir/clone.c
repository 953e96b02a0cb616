/* Copying nodes under a mapping of values and symbols. */
#include "ir/builder.h"

void ir_map(IrMapping *mapping, const IrValue *from, IrValue *to) {
    map_put(mapping->module->arena, &mapping->values, from, to);
    if (from->symbol && to && to->symbol)
        ir_map_symbol(mapping, from->symbol, ir_size_of(to));
}

void ir_map_symbol(IrMapping *mapping, Size symbol, Size to) {
    map_put(mapping->module->arena, &mapping->symbols, symbol, to);
}

IrValue *ir_mapped(const IrMapping *mapping, IrValue *value) {
    IrValue *found = map_get(&mapping->values, value);
    return found ? found : value;
}

static Size replace_symbol(Size variable, void *symbols) {
    Size found = map_get(symbols, variable);
    return found ? found : variable;
}

Size ir_mapped_size(const IrMapping *mapping, Size size) {
    if (!size || mapping->symbols.count == 0)
        return size;
    return size_rewrite(size, replace_symbol, (void *)&mapping->symbols);
}

IrType ir_mapped_type(const IrMapping *mapping, const IrType *type) {
    IrType mapped = *type;
    for (int k = 0; k < type->rank; k++)
        mapped.shape[k] = ir_mapped_size(mapping, type->shape[k]);
    return mapped;
}

IrValue *ir_mapped_twin(const IrMapping *mapping, const IrValue *value) {
    if (!value->symbol)
        return ir_new_tensor(mapping->module, ir_mapped_type(mapping, &value->type));
    const Symbol *symbol = value->symbol->symbol;
    return ir_new_size(mapping->module, symbol->name, ir_mapped_size(mapping, symbol->lower),
                       ir_mapped_size(mapping, symbol->upper));
}

/* A size whose symbol alone was mapped needs a value that stands for the new expression. */
static IrValue *mapped_operand(IrBuilder *builder, IrMapping *mapping, IrValue *operand) {
    IrValue *mapped = ir_mapped(mapping, operand);
    if (mapped != operand || !operand->symbol)
        return mapped;
    Size size = ir_mapped_size(mapping, operand->symbol);
    return size == operand->symbol ? operand : ir_size_value(builder, size);
}

static void clone_block(IrFunction *function, const IrBlock *block, IrNode *owner,
                        IrMapping *mapping) {
    IrBuilder inside = ir_builder_at_end(ir_new_block(function, owner), owner->location);
    for (int i = 0; i < block->arguments.count; i++) {
        const IrValue *argument = block->arguments.items[i];
        ir_map(mapping, argument, ir_add_argument(inside.block, ir_mapped_twin(mapping, argument)));
    }
    for (const IrNode *node = block->first; node; node = node->next)
        ir_clone(&inside, node, mapping);
}

IrNode *ir_clone(IrBuilder *builder, const IrNode *node, IrMapping *mapping) {
    IrModule *module = builder->module;
    IrNode *copy = arena_copy(module->arena, node, sizeof *node);
    copy->operands = copy->results = (IrValues){0};
    copy->sizes = (Sizes){0};
    copy->blocks[0] = copy->blocks[1] = copy->parent = NULL;
    for (int i = 0; i < node->operands.count; i++)
        ir_add_operand(module, copy, mapped_operand(builder, mapping, ir_operand(node, i)));
    for (int i = 0; i < node->sizes.count; i++)
        VEC_PUSH(module->arena, &copy->sizes, ir_mapped_size(mapping, node->sizes.items[i]));
    ir_insert(builder->block, builder->before, copy);
    for (int i = 0; i < 2 && node->blocks[i]; i++)
        clone_block(builder->block->function, node->blocks[i], copy, mapping);
    for (int i = 0; i < node->results.count; i++) {
        const IrValue *result = node->results.items[i];
        ir_map(mapping, result, ir_add_result(module, copy, ir_mapped_twin(mapping, result)));
    }
    return copy;
}
