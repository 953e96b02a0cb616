/* The structure of the IR: making and linking its parts, and questions about them. */
#include "ir/ir.h"

#include <string.h>

IrModule *ir_new_module(Arena *arena) {
    IrModule *module = ARENA_NEW(arena, IrModule);
    module->arena = arena;
    module->sizes.arena = arena;
    return module;
}

IrFunction *ir_new_function(IrModule *module, const char *name) {
    IrFunction *function = ARENA_NEW(module->arena, IrFunction);
    function->module = module;
    function->name = name;
    function->body = ir_new_block(function, NULL);
    VEC_PUSH(module->arena, &module->functions, function);
    return function;
}

IrGlobal *ir_new_global(IrModule *module, IrGlobal global) {
    IrGlobal *copy = arena_copy(module->arena, &global, sizeof global);
    VEC_PUSH(module->arena, &module->globals, copy);
    return copy;
}

IrNode *ir_new_node(IrModule *module, Op op, const Location *location) {
    IrNode *node = ARENA_NEW(module->arena, IrNode);
    node->op = op;
    node->location = location;
    return node;
}

IrBlock *ir_new_block(IrFunction *function, IrNode *owner) {
    IrBlock *block = ARENA_NEW(function->module->arena, IrBlock);
    block->function = function;
    block->owner = owner;
    if (owner)
        owner->blocks[owner->blocks[0] != NULL] = block;
    return block;
}

IrValue *ir_new_tensor(IrModule *module, IrType type) {
    IrValue *value = ARENA_NEW(module->arena, IrValue);
    value->id = module->value_count++;
    value->type = type;
    return value;
}

IrValue *ir_new_size(IrModule *module, const char *name, Size lower, Size upper) {
    IrValue *value = ir_new_tensor(module, (IrType){.dtype = DTYPE_I64});
    value->symbol = size_new_symbol(&module->sizes, name, lower, upper);
    value->symbol->symbol->definition = value;
    return value;
}

IrValue *ir_add_result(IrModule *module, IrNode *node, IrValue *fresh) {
    fresh->node = node;
    VEC_PUSH(module->arena, &node->results, fresh);
    return fresh;
}

IrValue *ir_add_argument(IrBlock *block, IrValue *fresh) {
    fresh->block = block;
    VEC_PUSH(block->function->module->arena, &block->arguments, fresh);
    return fresh;
}

static void drop_user(IrValue *value, const IrNode *user) {
    for (int i = value->users.count - 1; i >= 0; i--) {
        if (value->users.items[i] == user) {
            VEC_REMOVE(&value->users, i);
            return;
        }
    }
}

void ir_add_operand(IrModule *module, IrNode *node, IrValue *value) {
    VEC_PUSH(module->arena, &node->operands, value);
    VEC_PUSH(module->arena, &value->users, node);
}

void ir_set_operand(IrModule *module, IrNode *node, int index, IrValue *value) {
    drop_user(ir_operand(node, index), node);
    node->operands.items[index] = value;
    VEC_PUSH(module->arena, &value->users, node);
}

void ir_remove_operand(IrNode *node, int index) {
    drop_user(ir_operand(node, index), node);
    VEC_REMOVE(&node->operands, index);
}

void ir_replace_uses(IrModule *module, IrValue *old, IrValue *replacement) {
    if (old == replacement)
        return;
    IrNodes users = old->users;
    old->users = (IrNodes){0};
    for (int i = 0; i < users.count; i++) {
        IrNode *user = users.items[i];
        for (int k = 0; k < user->operands.count; k++) {
            if (ir_operand(user, k) == old) {
                user->operands.items[k] = replacement;
                VEC_PUSH(module->arena, &replacement->users, user);
            }
        }
    }
}

static void unlink_node(IrNode *node) {
    if (!node->parent)
        return;
    *(node->previous ? &node->previous->next : &node->parent->first) = node->next;
    *(node->next ? &node->next->previous : &node->parent->last) = node->previous;
    node->parent = NULL;
    node->previous = node->next = NULL;
}

void ir_insert(IrBlock *block, IrNode *before, IrNode *node) {
    if (node == before)
        return;
    unlink_node(node);
    node->parent = block;
    node->next = before;
    node->previous = before ? before->previous : block->last;
    *(node->previous ? &node->previous->next : &block->first) = node;
    *(before ? &before->previous : &block->last) = node;
}

static void release_operands(IrNode *node, void *unused) {
    (void)unused;
    for (int i = 0; i < node->operands.count; i++)
        drop_user(ir_operand(node, i), node);
}

void ir_erase(IrNode *node) {
    unlink_node(node);
    release_operands(node, NULL);
    for (int i = 0; i < 2 && node->blocks[i]; i++)
        ir_walk(node->blocks[i], release_operands, NULL);
}

const IrKernel *ir_find_kernel(const char *name) {
    enum {
#define KERNEL(name, operands, results, sizes, in_place) ID_##name,
#include "runtime/kernels.def"
#undef KERNEL
    };
    static const IrKernel kernels[] = {
#define KERNEL(name, operands, results, sizes, in_place)                                           \
    {#name, ID_##name, operands, results, sizes, in_place},
#include "runtime/kernels.def"
#undef KERNEL
    };
    for (int i = 0; i < COUNT_OF(kernels); i++) {
        if (strcmp(kernels[i].name, name) == 0)
            return &kernels[i];
    }
    return NULL;
}

bool ir_same_shape(const IrType *a, const IrType *b) {
    if (a->rank != b->rank)
        return false;
    for (int k = 0; k < a->rank; k++) {
        if (a->shape[k] != b->shape[k])
            return false;
    }
    return true;
}

bool ir_same_type(const IrType *a, const IrType *b) {
    return a->dtype == b->dtype && ir_same_shape(a, b);
}

Size ir_element_count(SizePool *pool, const IrType *type) {
    Size count = size_constant(pool, 1);
    for (int k = 0; k < type->rank; k++)
        count = size_mul(count, type->shape[k]);
    return count;
}

int64_t ir_static_count(const IrType *type) {
    int64_t count = 1;
    for (int k = 0; k < type->rank; k++) {
        if (!size_is_constant(type->shape[k]) ||
            __builtin_mul_overflow(count, type->shape[k]->value, &count))
            return -1;
    }
    return count;
}

Size ir_size_of(const IrValue *value) {
    const IrNode *node = ir_defined_by(value, OP_SIZE);
    return node ? node->sizes.items[0] : value->symbol;
}

IrBlock *ir_defining_block(const IrValue *value) {
    return value->node ? value->node->parent : value->block;
}

bool ir_block_encloses(const IrBlock *outer, const IrBlock *inner) {
    while (inner && inner != outer)
        inner = inner->owner ? inner->owner->parent : NULL;
    return inner != NULL;
}

IrNode *ir_ancestor_in(const IrBlock *block, const IrNode *node) {
    while (node && node->parent != block)
        node = node->parent ? node->parent->owner : NULL;
    return (IrNode *)node;
}

bool ir_has_effect(const IrNode *node) {
    if (node->op == OP_CHECK || node->op == OP_STORE)
        return true;
    for (int i = 0; i < 2 && node->blocks[i]; i++) {
        for (const IrNode *inner = node->blocks[i]->first; inner; inner = inner->next) {
            if (ir_has_effect(inner))
                return true;
        }
    }
    return false;
}

typedef struct {
    const IrNode *root;
    bool (*visit)(IrValue *input, void *data);
    void *data;
} InputSearch;

static bool offer_value(IrValue *value, const InputSearch *search) {
    if (!value || value->node == search->root)
        return true;
    const IrBlock *block = ir_defining_block(value);
    return ir_block_encloses(search->root->blocks[0], block) ||
           ir_block_encloses(search->root->blocks[1], block) || search->visit(value, search->data);
}

static bool offer_symbol(Size symbol, void *search) {
    return offer_value(symbol->symbol->definition, search);
}

static bool offer_types(const IrValues *values, InputSearch *search) {
    for (int i = 0; i < values->count; i++) {
        const IrType *type = &values->items[i]->type;
        for (int k = 0; k < type->rank; k++) {
            if (!size_each_symbol(type->shape[k], offer_symbol, search))
                return false;
        }
    }
    return true;
}

static bool offer_inputs(const IrNode *node, InputSearch *search) {
    for (int i = 0; i < node->operands.count; i++) {
        if (!offer_value(ir_operand(node, i), search))
            return false;
    }
    for (int i = 0; i < node->sizes.count; i++) {
        if (!size_each_symbol(node->sizes.items[i], offer_symbol, search))
            return false;
    }
    for (int i = 0; i < 2 && node->blocks[i]; i++) {
        if (!offer_types(&node->blocks[i]->arguments, search))
            return false;
        for (const IrNode *inner = node->blocks[i]->first; inner; inner = inner->next) {
            if (!offer_inputs(inner, search))
                return false;
        }
    }
    return offer_types(&node->results, search);
}

bool ir_each_input(const IrNode *node, bool (*visit)(IrValue *input, void *data), void *data) {
    return offer_inputs(node, &(InputSearch){node, visit, data});
}

void ir_walk(IrBlock *block, void (*visit)(IrNode *node, void *data), void *data) {
    for (IrNode *node = block->first, *next = NULL; node; node = next) {
        next = node->next;
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            ir_walk(node->blocks[i], visit, data);
        visit(node, data);
    }
}
