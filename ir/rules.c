/* The rule of each op: what its operands, sizes, blocks and results must be. */
#include "ir/verify.h"

#define REQUIRE(condition, rule)                                                                   \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return rule;                                                                           \
    } while (0)

static const char WRONG_RESULT[] = "the result has the wrong type";
static const char WRONG_FORM[] = "wrong number of operands, sizes, blocks or results";

static const IrType *input(const IrNode *node, int index) {
    return &ir_operand(node, index)->type;
}

static bool same_axes(const Size *a, const Size *b, int count) {
    for (int k = 0; k < count; k++) {
        if (!size_proves_equal(a[k], b[k]))
            return false;
    }
    return true;
}

static bool same_type(const IrType *a, const IrType *b) {
    return a->dtype == b->dtype && a->rank == b->rank && same_axes(a->shape, b->shape, a->rank);
}

static bool takes(Op op, DType dtype) {
    bool computable = dtype_is_float(dtype) && !dtype_is_half(dtype);
    switch (op_info(op)->types) {
    case OP_TYPES_NUMBER: return dtype != DTYPE_BOOL && !dtype_is_half(dtype);
    case OP_TYPES_FLOAT: return computable;
    case OP_TYPES_BITS: return !dtype_is_float(dtype);
    default: return op == OP_CAST || !op_is_pointwise(op) || !dtype_is_half(dtype);
    }
}

static bool all_tensors(const IrValues *values) {
    for (int i = 0; i < values->count; i++) {
        if (values->items[i]->symbol)
            return false;
    }
    return true;
}

static const char *index_rule(const IrNode *node, int count, int domain_rank) {
    REQUIRE(node->sizes.count == count, "the index needs one expression per axis");
    for (int i = 0; i < count; i++) {
        Size position = node->sizes.items[i];
        REQUIRE(position->axes >> domain_rank == 0, "the index uses an axis that does not exist");
        for (int k = 0; k < domain_rank; k++) {
            Size step = size_coefficient(position, size_axis(position->pool, k));
            REQUIRE(step && !step->axes, "the index is not affine in the axes");
        }
    }
    return NULL;
}

static const char *concat_rule(const IrNode *node, const IrType *result) {
    REQUIRE(node->operands.count > 0, WRONG_FORM);
    REQUIRE(node->axis >= 0 && node->axis < result->rank, "the axis does not exist");
    Size rest = result->shape[node->axis];
    for (int i = 0; i < node->operands.count; i++) {
        IrType part = *input(node, i);
        REQUIRE(part.rank == result->rank, "the parts differ in rank");
        rest = size_sub(rest, part.shape[node->axis]);
        part.shape[node->axis] = result->shape[node->axis];
        REQUIRE(same_type(&part, result), "the parts differ in type");
    }
    REQUIRE(size_proves_equal(rest, size_constant(rest->pool, 0)), WRONG_RESULT);
    return NULL;
}

static const char *layout_rule(const IrNode *node, const IrType *result) {
    if (node->op == OP_CONCAT)
        return concat_rule(node, result);
    const IrType *x = input(node, 0);
    REQUIRE(x->dtype == result->dtype, WRONG_RESULT);
    if (node->op == OP_VIEW)
        return index_rule(node, x->rank, result->rank);
    if (node->op == OP_RESHAPE) {
        int64_t from = ir_static_count(x);
        int64_t to = ir_static_count(result);
        REQUIRE(from < 0 || to < 0 || from == to, "the element count changes");
        return NULL;
    }
    REQUIRE(same_type(x, result), WRONG_RESULT);
    REQUIRE(input(node, 1)->dtype == x->dtype, "the operands differ in element type");
    return index_rule(node, x->rank, input(node, 1)->rank);
}

static const char *pointwise_rule(const IrNode *node, const IrType *result) {
    int count = node->operands.count;
    DType dtype = input(node, count - 1)->dtype;
    bool compares = op_info(node->op)->class == OP_CLASS_COMPARISON;
    REQUIRE(node->op == OP_CAST || result->dtype == (compares ? DTYPE_BOOL : dtype), WRONG_RESULT);
    unsigned given = 0;
    for (int i = 0; i < count; i++) {
        const IrType *x = input(node, i);
        REQUIRE(x->dtype == (node->op == OP_SELECT && i == 0 ? DTYPE_BOOL : dtype),
                "the operands differ in element type");
        REQUIRE(x->rank == result->rank, "the operands differ in rank");
        for (int k = 0; k < x->rank; k++) {
            bool equal = size_proves_equal(x->shape[k], result->shape[k]);
            REQUIRE(equal || size_is(x->shape[k], 1), "the shapes do not broadcast");
            given |= (unsigned)equal << k;
        }
    }
    REQUIRE(given + 1 == 1U << result->rank, WRONG_RESULT);
    return NULL;
}

static const char *reduction_rule(const IrNode *node, const IrType *result) {
    IrType expected = *input(node, 0);
    REQUIRE(node->axes >> expected.rank == 0, "an axis does not exist");
    for (int k = 0; k < expected.rank; k++) {
        if (node->axes >> k & 1)
            expected.shape[k] = size_constant(expected.shape[k]->pool, 1);
    }
    REQUIRE(same_type(&expected, result), WRONG_RESULT);
    return NULL;
}

/* Whether `packed` is [G, panels, K, w] for `columns` columns. */
static bool is_packing(const IrNode *node, const IrType *packed, const Size *batch,
                       const Size *depth, Size columns) {
    if (packed->rank != node->batch + node->depth + 2)
        return false;
    Size width = packed->shape[packed->rank - 1];
    return size_is_constant(width) && width->value > 0 &&
           same_axes(packed->shape, batch, node->batch) &&
           size_proves_equal(packed->shape[node->batch], size_ceil_div(columns, width)) &&
           same_axes(packed->shape + node->batch + 1, depth, node->depth);
}

static const char *product_rule(const IrNode *node, const IrType *result) {
    const IrType *a = input(node, 0);
    int batch = node->batch;
    int depth = node->depth;
    REQUIRE(batch >= 0 && depth >= 0 && batch <= a->rank - depth, "too few axes");
    bool in_pairs = node->op == OP_PACKED_MATMUL && a->dtype == DTYPE_I16;
    REQUIRE(result->dtype == (in_pairs ? DTYPE_F32 : a->dtype), WRONG_RESULT);
    if (node->op == OP_PACK) {
        REQUIRE(a->rank == batch + depth + 1 &&
                    is_packing(node, result, a->shape, a->shape + batch, a->shape[a->rank - 1]),
                WRONG_RESULT);
        return NULL;
    }
    const IrType *b = input(node, 1);
    int rows = a->rank - depth;
    REQUIRE(result->rank == rows + 1 && same_axes(result->shape, a->shape, rows), WRONG_RESULT);
    if (in_pairs) {
        REQUIRE(depth == 1 && b->dtype == DTYPE_I8, "the operands do not fit");
        Size pairs =
            size_exact_quotient(a->shape[rows], size_constant(result->shape[rows]->pool, 2));
        REQUIRE(pairs && is_packing(node, b, a->shape, &pairs, size_times(result->shape[rows], 2)),
                "the operands do not fit");
        return NULL;
    }
    if (node->op == OP_PACKED_MATMUL) {
        REQUIRE(dtype_is_float(a->dtype), "the operands do not fit");
        REQUIRE(is_packing(node, b, a->shape, a->shape + rows, result->shape[rows]),
                "the operands do not fit");
        return NULL;
    }
    REQUIRE(b->dtype == a->dtype && b->rank == batch + depth + 1 &&
                same_axes(a->shape, b->shape, batch) &&
                same_axes(a->shape + rows, b->shape + batch, depth),
            "the operands do not fit");
    REQUIRE(size_proves_equal(result->shape[rows], b->shape[b->rank - 1]), WRONG_RESULT);
    return NULL;
}

static const char *state_rule(const IrNode *node) {
    const IrGlobal *global = node->global;
    REQUIRE(global, "no global is named");
    bool loads = node->op == OP_LOAD;
    int symbols = __builtin_popcount(global->varying);
    REQUIRE(node->results.count == (loads ? symbols + 1 : 0), WRONG_FORM);
    const IrValue *value = loads ? VEC_LAST(&node->results) : ir_operand(node, 0);
    REQUIRE(!value->symbol && value->type.dtype == global->dtype &&
                value->type.rank == global->rank,
            "the tensor does not have the global's type");
    for (int k = 0, next = 0; k < global->rank; k++) {
        Size size = value->type.shape[k];
        if (global->varying >> k & 1)
            REQUIRE(!loads || size == node->results.items[next++]->symbol, WRONG_RESULT);
        else
            REQUIRE(size_proves_equal(size, size_constant(size->pool, global->shape[k])),
                    "the tensor does not have the global's shape");
    }
    return NULL;
}

/* Whether each value has the type of its formal, with earlier formals standing for values. */
static bool binds(IrMapping *mapping, IrValue *const *formals, int count, const IrValues *values) {
    if (values->count != count)
        return false;
    for (int i = 0; i < count; i++) {
        IrValue *value = values->items[i];
        IrType type = ir_mapped_type(mapping, &formals[i]->type);
        if (!formals[i]->symbol != !value->symbol || !same_type(&type, &value->type))
            return false;
        if (value->symbol)
            ir_map(mapping, formals[i], value);
    }
    return true;
}

static const char *loop_rule(IrModule *module, const IrNode *node) {
    const IrBlock *body = node->blocks[0];
    int counted = node->op == OP_LOOP;
    int count = node->operands.count;
    REQUIRE(node->sizes.count == counted && body->arguments.count == count + counted, WRONG_FORM);
    REQUIRE(body->arguments.count > 0 && body->arguments.items[0]->symbol,
            "the block's first argument is not a size");
    IrMapping first = {.module = module};
    IrMapping next = first;
    IrMapping last = first;
    if (counted) {
        Size index = ir_loop_index(node);
        ir_map_symbol(&first, index, size_constant(&module->sizes, 0));
        ir_map_symbol(&next, index, size_plus(index, 1));
        ir_map_symbol(&last, index, node->sizes.items[0]);
    }
    IrValue *const *carried = body->arguments.items + counted;
    REQUIRE(binds(&first, carried, count, &node->operands), "a first value has the wrong type");
    REQUIRE(binds(&next, carried, count, &body->last->operands), "a next value has the wrong type");
    REQUIRE(binds(&last, carried, count, &node->results), WRONG_RESULT);
    return NULL;
}

static bool matches(IrModule *module, const IrValues *formals, const IrValues *values) {
    return binds(&(IrMapping){.module = module}, formals->items, formals->count, values);
}

static const char *custom_rule(IrModule *module, const IrNode *node) {
    int count = node->results.count;
    REQUIRE(count > 0 && count <= node->operands.count && all_tensors(&node->operands), WRONG_FORM);
    IrValues values = {node->operands.items, count, 0};
    IrValues inputs = {node->operands.items + count, node->operands.count - count, 0};
    REQUIRE(matches(module, &values, &node->results), WRONG_RESULT);
    REQUIRE(matches(module, &values, &node->blocks[0]->arguments) &&
                matches(module, &inputs, &node->blocks[0]->last->operands),
            "a gradient has the wrong type");
    return NULL;
}

static const char *grad_rule(IrModule *module, const IrNode *node) {
    REQUIRE(node->operands.count >= 2 && all_tensors(&node->operands), WRONG_FORM);
    REQUIRE(same_type(input(node, 0), input(node, 1)), "the gradient has the wrong type");
    IrValues inputs = {node->operands.items + 2, node->operands.count - 2, 0};
    REQUIRE(matches(module, &inputs, &node->results), WRONG_RESULT);
    return NULL;
}

static const char *fused_rule(IrModule *module, const IrNode *node) {
    const IrBlock *body = node->blocks[0];
    REQUIRE(all_tensors(&node->operands) && all_tensors(&node->results) &&
                matches(module, &body->arguments, &node->operands) &&
                matches(module, &node->results, &body->last->operands),
            "the block does not fit the operands and results");
    for (const IrNode *inner = body->first; inner != body->last; inner = inner->next) {
        REQUIRE(op_is_pointwise(inner->op) ||
                    (op_is_reduction(inner->op) && inner->axes == node->axes),
                "the block holds an op that does not fuse");
    }
    return NULL;
}

/* The rule of an op that is not simply tensors in and one tensor out. */
static const char *irregular_rule(IrModule *module, const IrNode *node) {
    const IrValues *results = &node->results;
    switch (node->op) {
    case OP_LOOP:
    case OP_WHILE: return loop_rule(module, node);
    case OP_IF:
        REQUIRE(node->sizes.count == 1, WRONG_FORM);
        for (int i = 0; i < 2; i++) {
            REQUIRE(node->blocks[i]->arguments.count == 0, WRONG_FORM);
            REQUIRE(matches(module, results, &node->blocks[i]->last->operands),
                    "a branch yields the wrong type");
        }
        return NULL;
    case OP_FUSED: return fused_rule(module, node);
    case OP_CUSTOM: return custom_rule(module, node);
    case OP_GRAD: return grad_rule(module, node);
    case OP_LOAD:
    case OP_STORE: return state_rule(node);
    case OP_CALL:
        REQUIRE(node->kernel && node->operands.count == node->kernel->operands &&
                    results->count == node->kernel->results &&
                    node->sizes.count == node->kernel->sizes && all_tensors(&node->operands) &&
                    all_tensors(results),
                WRONG_FORM);
        REQUIRE(!node->kernel->in_place || same_type(input(node, 0), &ir_result(node)->type),
                WRONG_RESULT);
        return NULL;
    case OP_SIZE:
    case OP_ITEM:
        REQUIRE(results->count == 1 && ir_result(node)->symbol &&
                    node->sizes.count == (node->op == OP_SIZE),
                WRONG_FORM);
        REQUIRE(node->op == OP_SIZE || (all_tensors(&node->operands) && input(node, 0)->rank == 0 &&
                                        input(node, 0)->dtype == DTYPE_I64),
                "the operand is not one i64");
        return NULL;
    case OP_CHECK: REQUIRE(node->sizes.count > 0 && node->text, WRONG_FORM); break;
    default: break;
    }
    REQUIRE(results->count == 0, WRONG_FORM);
    return NULL;
}

static int block_count(Op op) {
    if (op == OP_IF)
        return 2;
    return op == OP_LOOP || op == OP_WHILE || op == OP_FUSED || op == OP_CUSTOM;
}

const char *ir_broken_rule(IrModule *module, const IrNode *node) {
    const OpInfo *info = op_info(node->op);
    REQUIRE(info->operands < 0 || node->operands.count == info->operands, WRONG_FORM);
    REQUIRE(!!node->blocks[0] + !!node->blocks[1] == block_count(node->op), WRONG_FORM);
    bool has_index = node->op == OP_IOTA || info->class == OP_CLASS_LAYOUT;
    for (int i = 0; i < node->sizes.count; i++)
        REQUIRE(has_index || !node->sizes.items[i]->axes, "a size uses an axis");
    if (info->class >= OP_CLASS_CALL && node->op != OP_DETACH)
        return irregular_rule(module, node);

    REQUIRE(node->results.count == 1 && !ir_result(node)->symbol && all_tensors(&node->operands),
            WRONG_FORM);
    const IrType *result = &ir_result(node)->type;
    REQUIRE(node->operands.count == 0 || takes(node->op, input(node, node->op == OP_SELECT)->dtype),
            "the op does not take this element type");
    switch (info->class) {
    case OP_CLASS_SOURCE:
        REQUIRE(node->op != OP_CONSTANT || ir_static_count(result) >= 0, "the shape is not fixed");
        REQUIRE(node->op != OP_IOTA || result->dtype == DTYPE_I64, WRONG_RESULT);
        return index_rule(node, node->op == OP_IOTA, result->rank);
    case OP_CLASS_LAYOUT: return layout_rule(node, result);
    case OP_CLASS_REDUCTION: return reduction_rule(node, result);
    case OP_CLASS_PRODUCT: return product_rule(node, result);
    case OP_CLASS_GRADIENT: return same_type(input(node, 0), result) ? NULL : WRONG_RESULT;
    default: return pointwise_rule(node, result);
    }
}
