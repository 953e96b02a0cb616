#include "passes/rewrite.h"

void rewrite_each_node(PassContext *context, void (*visit)(IrNode *node, void *context)) {
    for (int i = 0; i < context->module->functions.count; i++)
        ir_walk(context->module->functions.items[i]->body, visit, context);
}

typedef struct {
    Size symbol, replacement;
} Substitution;

static void substitute(Size *size, const Substitution *substitution) {
    if (*size)
        *size = size_substitute(*size, substitution->symbol, substitution->replacement);
}

static void substitute_in_values(const IrValues *values, const Substitution *substitution) {
    for (int i = 0; i < values->count; i++) {
        IrValue *value = values->items[i];
        if (value->symbol) {
            substitute(&value->symbol->symbol->lower, substitution);
            substitute(&value->symbol->symbol->upper, substitution);
            continue;
        }
        for (int axis = 0; axis < value->type.rank; axis++)
            substitute(&value->type.shape[axis], substitution);
    }
}

static void substitute_from(IrNode *first, const Substitution *substitution) {
    for (IrNode *node = first; node; node = node->next) {
        for (int i = 0; i < node->sizes.count; i++)
            substitute(&node->sizes.items[i], substitution);
        substitute_in_values(&node->results, substitution);
        for (int i = 0; i < 2 && node->blocks[i]; i++) {
            substitute_in_values(&node->blocks[i]->arguments, substitution);
            substitute_from(node->blocks[i]->first, substitution);
        }
    }
}

void rewrite_replace(IrModule *module, IrValue *old, IrValue *replacement) {
    if (old == replacement)
        return;
    if (old->symbol) {
        Substitution substitution = {old->symbol, ir_size_of(replacement)};
        if (old->block)
            substitute_in_values(&old->block->arguments, &substitution);
        substitute_from(old->block ? old->block->first : old->node, &substitution);
    }
    ir_replace_uses(module, old, replacement);
}

void rewrite_replace_node(IrModule *module, IrNode *node, IrValue *const *replacements) {
    IrBuilder builder = ir_builder_before(node);
    for (int i = 0; i < node->results.count; i++) {
        IrValue *old = node->results.items[i];
        rewrite_replace(module, old, rewrite_conform(&builder, replacements[i], &old->type));
    }
    ir_erase(node);
}

void rewrite_remove_result(IrNode *node, int index) {
    for (int i = 0; i < 2 && node->blocks[i]; i++)
        ir_remove_operand(node->blocks[i]->last, index);
    if (rewrite_is_loop(node)) {
        ir_remove_operand(node, index);
        VEC_REMOVE(&node->blocks[0]->arguments, index + (node->op == OP_LOOP));
    }
    VEC_REMOVE(&node->results, index);
}

IrValue *rewrite_conform(IrBuilder *builder, IrValue *x, const IrType *type) {
    if (x->symbol || ir_same_shape(&x->type, type))
        return x;
    Size index[MAX_RANK];
    rewrite_identity_index(builder->module, type->rank, index);
    return ir_view(builder, x, type->rank, type->shape, index);
}

IrValue *rewrite_pointwise(IrBuilder *builder, const IrNode *node, IrValue *const *operands) {
    if (node->op == OP_CAST)
        return ir_cast(builder, operands[0], ir_result(node)->type.dtype);
    return ir_pointwise(builder, node->op, operands);
}

IrValue *rewrite_view(IrBuilder *builder, const IrNode *view, IrValue *x, const Size *index) {
    const IrType *type = &ir_result(view)->type;
    return ir_view(builder, x, type->rank, type->shape, index);
}

IrValue *rewrite_swap_axes(IrBuilder *builder, IrValue *x, int first, int middle, int end) {
    int order[MAX_RANK];
    for (int axis = 0; axis < x->type.rank; axis++) {
        bool moves = axis >= first && axis < end;
        order[axis] = moves ? first + (axis - first + middle - first) % (end - first) : axis;
    }
    return ir_permute(builder, x, order);
}

void rewrite_identity_index(IrModule *module, int rank, Size *index) {
    for (int axis = 0; axis < rank; axis++)
        index[axis] = size_axis(&module->sizes, axis);
}

bool rewrite_index_range(Size index, const IrType *domain, Size *low, Size *high) {
    Size zero = size_constant(index->pool, 0);
    Size lowest[MAX_RANK], highest[MAX_RANK];
    for (int axis = 0; axis < domain->rank; axis++) {
        Size stride = size_coefficient(index, size_axis(index->pool, axis));
        if (!stride)
            return false;
        bool rises = size_proves_le(zero, stride);
        if (!rises && !size_proves_le(stride, zero))
            return false;
        Size last = size_plus(domain->shape[axis], -1);
        lowest[axis] = rises ? zero : last;
        highest[axis] = rises ? last : zero;
    }
    *low = size_substitute_axes(index, lowest);
    *high = size_substitute_axes(index, highest);
    return true;
}

IrType rewrite_stack_type(const IrType *item, Size count) {
    IrType stack = {item->dtype, item->rank + 1, {count}};
    for (int axis = 0; axis < item->rank; axis++)
        stack.shape[axis + 1] = item->shape[axis];
    return stack;
}

IrValue *rewrite_stack_write(IrBuilder *builder, IrValue *stack, Size position, IrValue *item) {
    Size index[MAX_RANK] = {position};
    rewrite_identity_index(builder->module, item->type.rank, index + 1);
    return ir_update(builder, stack, item, index);
}

typedef struct {
    const IrBlock *block;
    Size except;
} Scope;

static bool is_outside(Size symbol, void *data) {
    const Scope *scope = data;
    const IrValue *definition = symbol->symbol->definition;
    return symbol == scope->except || !definition || !rewrite_is_inside(definition, scope->block);
}

bool rewrite_size_is_fixed(Size size, const IrBlock *block, Size except) {
    return size_each_symbol(size, is_outside, &(Scope){block, except});
}

bool rewrite_type_is_fixed(const IrType *type, const IrBlock *block) {
    for (int axis = 0; axis < type->rank; axis++)
        if (!rewrite_size_is_fixed(type->shape[axis], block, NULL))
            return false;
    return true;
}

bool rewrite_mentions_step(const IrNode *node, const IrNode *loop) {
    for (int i = 0; i < node->sizes.count; i++)
        if (size_uses(node->sizes.items[i], ir_loop_index(loop)))
            return true;
    return false;
}

Size rewrite_fixed_bound(Size size, const IrBlock *block) {
    return size_upper_bound(size, is_outside, &(Scope){block, NULL});
}

void rewrite_index_over_steps(const IrNode *loop, const IrNode *node, Size start, Size *index) {
    Size shifted[MAX_RANK] = {0};
    for (int axis = 0; axis + 1 < MAX_RANK; axis++)
        shifted[axis] = size_axis(start->pool, axis + 1);
    Size step = size_add(start, size_axis(start->pool, 0));
    for (int i = 0; i < node->sizes.count; i++)
        index[i] = size_substitute(size_substitute_axes(node->sizes.items[i], shifted),
                                   ir_loop_index(loop), step);
}

static bool writes_apart(const IrNode *loop, const IrNode *update) {
    const IrType *item = &ir_operand(update, 1)->type;
    if (item->rank == MAX_RANK || !rewrite_type_is_fixed(item, loop->blocks[0]))
        return false;
    for (int i = 0; i < update->sizes.count; i++)
        if (!rewrite_size_is_fixed(update->sizes.items[i], loop->blocks[0], ir_loop_index(loop)))
            return false;
    Size count = loop->sizes.items[0], index[MAX_RANK];
    IrType domain = rewrite_stack_type(item, count);
    rewrite_index_over_steps(loop, update, size_constant(count->pool, 0), index);
    return ir_index_is_injective(index, update->sizes.count, &domain);
}

IrNode *rewrite_stacking_update(const IrNode *loop, int index) {
    const IrValue *carried = ir_carried(loop, index), *next = rewrite_next(loop, index);
    IrNode *update = ir_defined_by(next, OP_UPDATE);
    bool only_writes = update && rewrite_sole_user(carried) == update &&
                       ir_operand(update, 0) == carried && rewrite_sole_user(next);
    return only_writes && writes_apart(loop, update) ? update : NULL;
}

int rewrite_loop_depth(const IrValue *value) {
    int depth = 0;
    for (IrBlock *block = ir_defining_block(value); block->owner; block = block->owner->parent)
        depth += rewrite_is_loop(block->owner);
    return depth;
}
