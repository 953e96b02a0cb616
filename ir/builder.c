/* Building sources, computation, sizes, globals and checks. */
#include "ir/builder.h"

IrBuilder ir_builder_at_end(IrBlock *block, const Location *location) {
    return (IrBuilder){block->function->module, block, NULL, location};
}

IrBuilder ir_builder_before(IrNode *node) {
    return (IrBuilder){node->parent->function->module, node->parent, node, node->location};
}

IrNode *ir_emit(IrBuilder *builder, Op op, IrValue *const *operands, int count) {
    IrNode *node = ir_new_node(builder->module, op, builder->location);
    for (int i = 0; i < count; i++)
        ir_add_operand(builder->module, node, operands[i]);
    ir_insert(builder->block, builder->before, node);
    return node;
}

IrValue *ir_emit_tensor(IrBuilder *builder, Op op, IrValue *const *operands, int count,
                        IrType type) {
    IrNode *node = ir_emit(builder, op, operands, count);
    return ir_add_result(builder->module, node, ir_new_tensor(builder->module, type));
}

void ir_add_sizes(IrModule *module, IrNode *node, const Size *sizes, int count) {
    for (int i = 0; i < count; i++)
        VEC_PUSH(module->arena, &node->sizes, sizes[i]);
}

IrType ir_type(DType dtype, int rank, const Size *shape) {
    IrType type = {.dtype = dtype, .rank = rank};
    for (int k = 0; k < rank; k++)
        type.shape[k] = shape[k];
    return type;
}

Size ir_int(const IrBuilder *builder, int64_t value) {
    return size_constant(&builder->module->sizes, value);
}

Size ir_axis(const IrBuilder *builder, int axis) {
    return size_axis(&builder->module->sizes, axis);
}

IrValue *ir_constant(IrBuilder *builder, IrType type, const void *data) {
    IrValue *value = ir_emit_tensor(builder, OP_CONSTANT, NULL, 0, type);
    value->node->data = data;
    return value;
}

IrValue *ir_full(IrBuilder *builder, IrType type, Scalar number) {
    IrValue *value = ir_emit_tensor(builder, OP_FULL, NULL, 0, type);
    value->node->number = number;
    return value;
}

IrValue *ir_full_of(IrBuilder *builder, IrType type, double number) {
    if (dtype_is_float(type.dtype))
        return ir_full(builder, type, (Scalar){.real = number});
    if (type.dtype == DTYPE_BOOL)
        return ir_full(builder, type, (Scalar){.integer = number != 0});
    bool fits = number >= -0x1p63 && number < 0x1p63;
    int64_t limit = number > 0 ? INT64_MAX : INT64_MIN;
    return ir_full(builder, type, (Scalar){.integer = fits ? (int64_t)number : limit});
}

IrValue *ir_iota(IrBuilder *builder, int rank, const Size *shape, Size expression) {
    IrValue *value = ir_emit_tensor(builder, OP_IOTA, NULL, 0, ir_type(DTYPE_I64, rank, shape));
    ir_add_sizes(builder->module, value->node, &expression, 1);
    return value;
}

IrValue *ir_empty(IrBuilder *builder, IrType type) {
    return ir_emit_tensor(builder, OP_EMPTY, NULL, 0, type);
}

IrValue *ir_cast(IrBuilder *builder, IrValue *x, DType dtype) {
    if (x->type.dtype == dtype)
        return x;
    return ir_emit_tensor(builder, OP_CAST, &x, 1, ir_type(dtype, x->type.rank, x->type.shape));
}

static IrValue *widened(IrBuilder *builder, IrValue *x) {
    return dtype_is_half(x->type.dtype) ? ir_cast(builder, x, DTYPE_F32) : x;
}

IrValue *ir_pointwise(IrBuilder *builder, Op op, IrValue *const *operands) {
    int count = op_info(op)->operands;
    DType stored = operands[count - 1]->type.dtype;
    IrType type = {0};
    for (int i = 0; i < count; i++)
        type.rank = operands[i]->type.rank > type.rank ? operands[i]->type.rank : type.rank;

    IrValue *aligned[3] = {0};
    for (int i = 0; i < count; i++) {
        IrValue *x = widened(builder, operands[i]);
        Size shape[MAX_RANK];
        int missing = type.rank - x->type.rank;
        for (int k = 0; k < type.rank; k++) {
            shape[k] = k < missing ? ir_int(builder, 1) : x->type.shape[k - missing];
            if (i == 0 || size_is(type.shape[k], 1))
                type.shape[k] = shape[k];
        }
        aligned[i] = ir_expand(builder, x, type.rank, shape);
        type.dtype = x->type.dtype;
    }
    if (op_info(op)->class == OP_CLASS_COMPARISON)
        stored = type.dtype = DTYPE_BOOL;
    return ir_cast(builder, ir_emit_tensor(builder, op, aligned, count, type), stored);
}

IrValue *ir_unary(IrBuilder *builder, Op op, IrValue *x) {
    return ir_pointwise(builder, op, (IrValue *[3]){x});
}

IrValue *ir_binary(IrBuilder *builder, Op op, IrValue *a, IrValue *b) {
    return ir_pointwise(builder, op, (IrValue *[3]){a, b});
}

IrValue *ir_where(IrBuilder *builder, IrValue *condition, IrValue *yes, IrValue *no) {
    return ir_pointwise(builder, OP_SELECT, (IrValue *[]){condition, yes, no});
}

IrValue *ir_reduce(IrBuilder *builder, Op op, IrValue *x, unsigned axes) {
    IrType type = x->type;
    for (int k = 0; k < type.rank; k++) {
        if (size_is(type.shape[k], 1))
            axes &= ~(1U << k);
        if (axes >> k & 1)
            type.shape[k] = ir_int(builder, 1);
    }
    if (!axes)
        return x;
    IrValue *wide = widened(builder, x);
    type.dtype = wide->type.dtype;
    IrValue *total = ir_emit_tensor(builder, op, &wide, 1, type);
    total->node->axes = axes;
    return ir_cast(builder, total, x->type.dtype);
}

IrValue *ir_matmul(IrBuilder *builder, IrValue *a, IrValue *b, int batch, int depth) {
    IrValue *operands[2] = {widened(builder, a)};
    operands[1] = widened(builder, b);
    IrType type = ir_type(operands[0]->type.dtype, a->type.rank - depth, a->type.shape);
    type.shape[type.rank++] = b->type.shape[b->type.rank - 1];
    IrValue *product = ir_emit_tensor(builder, OP_MATMUL, operands, 2, type);
    product->node->batch = batch;
    product->node->depth = depth;
    return ir_cast(builder, product, a->type.dtype);
}

IrNode *ir_call(IrBuilder *builder, const IrKernel *kernel, IrValue *const *operands,
                const Size *sizes, const IrType *results) {
    IrNode *node = ir_emit(builder, OP_CALL, operands, kernel->operands);
    node->kernel = kernel;
    ir_add_sizes(builder->module, node, sizes, kernel->sizes);
    for (int i = 0; i < kernel->results; i++)
        ir_add_result(builder->module, node, ir_new_tensor(builder->module, results[i]));
    return node;
}

IrValue *ir_size_value(IrBuilder *builder, Size size) {
    IrNode *node = ir_emit(builder, OP_SIZE, NULL, 0);
    ir_add_sizes(builder->module, node, &size, 1);
    return ir_add_result(builder->module, node, ir_new_size(builder->module, "s", size, size));
}

Size ir_item(IrBuilder *builder, IrValue *x, Size lower, Size upper) {
    if (x->type.dtype == DTYPE_BOOL) {
        lower = ir_int(builder, 0);
        upper = ir_int(builder, 1);
    }
    x = ir_cast(builder, ir_reshape(builder, x, 0, NULL), DTYPE_I64);
    IrValue *item = ir_new_size(builder->module, "n", lower, upper);
    return ir_add_result(builder->module, ir_emit(builder, OP_ITEM, &x, 1), item)->symbol;
}

IrValue *ir_load(IrBuilder *builder, IrGlobal *global) {
    IrModule *module = builder->module;
    IrNode *node = ir_emit(builder, OP_LOAD, NULL, 0);
    node->global = global;
    IrType type = {.dtype = global->dtype, .rank = global->rank};
    for (int k = 0; k < type.rank; k++) {
        type.shape[k] = ir_int(builder, global->shape[k]);
        if (global->varying >> k & 1) {
            IrValue *size = ir_new_size(module, "n", ir_int(builder, 0), NULL);
            type.shape[k] = ir_add_result(module, node, size)->symbol;
        }
    }
    return ir_add_result(module, node, ir_new_tensor(module, type));
}

void ir_store(IrBuilder *builder, IrGlobal *global, IrValue *value) {
    ir_emit(builder, OP_STORE, &value, 1)->global = global;
}

static IrNode *new_check(IrBuilder *builder, Size condition, const char *message,
                         const Size *values, int count) {
    IrNode *node = ir_new_node(builder->module, OP_CHECK, builder->location);
    node->text = message;
    ir_add_sizes(builder->module, node, &condition, 1);
    ir_add_sizes(builder->module, node, values, count);
    return node;
}

void ir_check(IrBuilder *builder, Size condition, const char *message, const Size *values,
              int count) {
    if (!size_proves_le(ir_int(builder, 1), condition))
        ir_insert(builder->block, builder->before,
                  new_check(builder, condition, message, values, count));
}

static bool is_argument_of(Size symbol, void *body) {
    return symbol->symbol->definition && symbol->symbol->definition->block == body;
}

static bool note_newest(Size symbol, void *data) {
    Size *newest = (Size *)data;
    if (!*newest || symbol->id > (*newest)->id)
        *newest = symbol;
    return true;
}

/* Learns that `size` is at least 0, where that bounds its newest symbol. */
static void assume_nonnegative(Size size) {
    Size symbol = NULL;
    size_each_symbol(size, note_newest, (void *)&symbol);
    if (!symbol)
        return;
    Size slope = size_coefficient(size, symbol);
    if (!slope) {
        /* x // d + k >= 0 is x + k * d >= 0. */
        bool shifted = size->kind == SIZE_ADD && size_is_constant(size->right);
        Size quotient = shifted ? size->left : size;
        if (quotient->kind == SIZE_DIV && size_is_constant(quotient->right))
            assume_nonnegative(
                size_add(quotient->left, size_mul(size_sub(size, quotient), quotient->right)));
        return;
    }
    if (!size_is_constant(slope))
        return;
    Size rest = size_sub(size, size_mul(slope, symbol));
    Symbol *bounds = symbol->symbol;
    if (slope->value > 0) {
        Size lower = size_times(size_div(rest, slope), -1);
        bounds->lower = bounds->lower ? size_max(bounds->lower, lower) : lower;
    } else {
        Size upper = size_div(rest, size_times(slope, -1));
        bounds->upper = bounds->upper ? size_min(bounds->upper, upper) : upper;
    }
}

static void assume(Size condition) {
    Size opposite = size_not(condition);
    if (condition->kind == SIZE_MINIMUM) {
        assume(condition->left);
        assume(condition->right);
    } else if (condition->kind == SIZE_LE) {
        assume_nonnegative(size_sub(condition->right, condition->left));
    } else if (opposite->kind == SIZE_LE) {
        assume_nonnegative(size_plus(size_sub(opposite->left, opposite->right), -1));
    }
}

void ir_require(IrBuilder *builder, Size condition, const char *message, const Size *values,
                int count) {
    IrBlock *body = builder->block;
    bool early = !body->owner && size_each_symbol(condition, is_argument_of, body);
    for (int i = 0; i < count; i++)
        early = early && size_each_symbol(values[i], is_argument_of, body);
    if (!early) {
        ir_check(builder, condition, message, values, count);
    } else if (!size_proves_le(ir_int(builder, 1), condition)) {
        VEC_PUSH(builder->module->arena, &body->function->requirements,
                 new_check(builder, condition, message, values, count));
        assume(condition);
    }
}
