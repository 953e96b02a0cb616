/* Chooses how each matrix product runs: on packed panels, or as a product and a sum.
 *
 * Packing is an op of its own, so that later passes hoist it out of loops, and fold it where the
 * operand is constant. */
#include "ir/builder.h"
#include "passes/lowering.h"

#include <float.h>

static unsigned axis_range(int first, int count) {
    return ((1U << count) - 1) << first;
}

static bool are_all_one(const IrType *type, int first, int end) {
    for (int k = first; k < end; k++) {
        if (!size_is(type->shape[k], 1))
            return false;
    }
    return true;
}

static bool is_reused_by_loop(const IrNode *product, const IrValue *operand) {
    const IrBlock *home = ir_defining_block(operand);
    for (const IrBlock *block = product->parent; block != home; block = block->owner->parent) {
        if (block->owner->op != OP_IF)
            return true;
    }
    return false;
}

static bool packing_pays(const IrNode *product) {
    const IrValue *a = ir_operand(product, 0);
    const IrValue *b = ir_operand(product, 1);
    if (!dtype_is_float(a->type.dtype))
        return false;
    if (a->type.rank == MAX_RANK)
        return true;
    /* As pointwise work, one column or an outer product fuses with what is around it. */
    int rows_end = a->type.rank - product->depth;
    if (size_is(b->type.shape[b->type.rank - 1], 1) ||
        are_all_one(&a->type, rows_end, a->type.rank))
        return false;
    return !are_all_one(&a->type, product->batch, rows_end) || passes_is_constant(b) ||
           is_reused_by_loop(product, b);
}

/* Gives `b`, which is [G, ...], an axis of size 1 for each row axis of the product. */
static IrValue *across_rows(IrBuilder *builder, const IrNode *product, IrValue *b) {
    for (int k = product->batch; k < ir_result(product)->type.rank - 1; k++)
        b = ir_unsqueeze(builder, b, product->batch);
    return b;
}

static IrValue *drop_axes(IrBuilder *builder, IrValue *x, int first, int count) {
    for (int k = 0; k < count; k++)
        x = ir_select(builder, x, first, ir_int(builder, 0));
    return x;
}

static IrValue *multiply_and_sum(IrBuilder *builder, const IrNode *product) {
    IrValue *a = ir_operand(product, 0);
    int rows = a->type.rank - product->depth;
    a = ir_unsqueeze(builder, a, a->type.rank);
    IrValue *b = across_rows(builder, product, ir_operand(product, 1));
    IrValue *terms = ir_binary(builder, OP_MUL, a, b);
    IrValue *sum = ir_reduce(builder, OP_REDUCE_SUM, terms, axis_range(rows, product->depth));
    return drop_axes(builder, sum, rows, product->depth);
}

static IrValue *emit_like(IrBuilder *builder, const IrNode *product, Op op,
                          IrValue *const *operands, IrType type) {
    IrValue *value = ir_emit_tensor(builder, op, operands, op_info(op)->operands, type);
    value->node->batch = product->batch;
    value->node->depth = product->depth;
    return value;
}

static IrValue *pack(IrBuilder *builder, const IrNode *product, IrValue *b, int columns) {
    Size width = ir_int(builder, columns);
    IrType packed = b->type;
    for (int k = packed.rank - 1; k > product->batch; k--)
        packed.shape[k] = packed.shape[k - 1];
    packed.shape[product->batch] = size_ceil_div(b->type.shape[b->type.rank - 1], width);
    packed.shape[packed.rank++] = width;
    return emit_like(builder, product, OP_PACK, &b, packed);
}

static IrValue *multiply_packed(IrBuilder *builder, const IrNode *product, IrValue *b,
                                int vector_bytes) {
    IrType result = ir_result(product)->type;
    IrValue *panels = pack(builder, product, b, 2 * vector_bytes / dtype_bytes(result.dtype));
    return emit_like(builder, product, OP_PACKED_MATMUL,
                     (IrValue *[]){ir_operand(product, 0), panels}, result);
}

typedef struct {
    IrValue *steps, *scale;
} Quantised;

/* Symmetric, with one scale for all that `axes` span. */
static Quantised quantise(IrBuilder *builder, IrValue *x, unsigned axes, DType dtype) {
    IrType single = {.dtype = DTYPE_F32};
    IrValue *most = ir_full_of(builder, single, dtype == DTYPE_I8 ? INT8_MAX : INT16_MAX);
    IrValue *largest = ir_reduce(builder, OP_REDUCE_MAX, ir_unary(builder, OP_ABS, x), axes);
    IrValue *scale = ir_binary(builder, OP_MAX, ir_binary(builder, OP_DIV, largest, most),
                               ir_full_of(builder, single, FLT_MIN));
    IrValue *steps = ir_unary(builder, OP_ROUND, ir_binary(builder, OP_DIV, x, scale));
    return (Quantised){ir_cast(builder, steps, dtype), scale};
}

/* Rounding each row of the left operand takes as long as a small product does. */
static bool pairs_pay(const IrNode *product, const PassOptions *options) {
    enum { LEAST_WEIGHTS = 1 << 14 };
    const IrType *b = &ir_operand(product, 1)->type;
    return options->multiplies_pairs && b->rank == 2 && product->depth == 1 &&
           ir_static_count(b) >= LEAST_WEIGHTS && b->shape[0]->value % 2 == 0;
}

/* The left operand is rounded to i16, which is far finer than the weights. */
static IrValue *multiply_in_pairs(IrBuilder *builder, const IrNode *product, IrValue *b,
                                  int vector_bytes) {
    IrValue *a = ir_operand(product, 0);
    Quantised left = quantise(builder, a, 1U << (a->type.rank - 1), DTYPE_I16);
    Size pairs = ir_int(builder, b->type.shape[0]->value / 2);
    Size columns = b->type.shape[1];
    Size row = size_add(size_times(ir_axis(builder, 0), 2), ir_axis(builder, 2));
    b = ir_view(builder, b, 3, (Size[]){pairs, columns, ir_int(builder, 2)},
                (Size[]){row, ir_axis(builder, 1)});
    b = ir_reshape(builder, b, 2, (Size[]){pairs, size_times(columns, 2)});
    IrValue *panels = pack(builder, product, b, vector_bytes); /* two vectors of pairs */
    IrValue *sum = emit_like(builder, product, OP_PACKED_MATMUL, (IrValue *[]){left.steps, panels},
                             ir_result(product)->type);
    return ir_binary(builder, OP_MUL, sum, left.scale);
}

static IrValue *multiply_quantised(IrBuilder *builder, const IrNode *product,
                                   const PassOptions *options) {
    Quantised b = quantise(builder, ir_operand(product, 1),
                           axis_range(product->batch, product->depth), DTYPE_I8);
    IrValue *sum = (pairs_pay(product, options) ? multiply_in_pairs : multiply_packed)(
        builder, product, b.steps, options->vector_bytes);
    IrValue *scale = drop_axes(builder, b.scale, product->batch, product->depth);
    return ir_binary(builder, OP_MUL, sum, across_rows(builder, product, scale));
}

/* The weight type, unless the largest of these weights would overflow or vanish in it. */
static DType storage_for(IrBuilder *builder, IrValue *weights, const PassOptions *options) {
    DType wanted = options->weight_type;
    if (wanted != DTYPE_F16 && wanted != DTYPE_I8)
        return wanted;
    IrValue *magnitudes = ir_unary(builder, OP_ABS, weights);
    IrValue *top = ir_reduce(builder, OP_REDUCE_MAX, magnitudes, axis_range(0, weights->type.rank));
    const float *largest = passes_evaluate(builder->module, top, false);
    float least = wanted == DTYPE_F16 ? 0x1p-14F : 0, most = wanted == DTYPE_F16 ? 65504 : FLT_MAX;
    if (!largest || *largest == 0 || (*largest >= least && *largest <= most))
        return wanted;
    if (options->log)
        text_printf(options->log,
                    "warning: a matrix stays f32, since the weight type cannot hold its largest "
                    "element, %g\n",
                    (double)*largest);
    return DTYPE_F32;
}

static IrValue *lower(IrBuilder *builder, const IrNode *product, const PassOptions *options) {
    if (!packing_pays(product))
        return multiply_and_sum(builder, product);
    IrValue *b = ir_operand(product, 1);
    bool is_single = b->type.dtype == DTYPE_F32;
    const IrNode *cast = ir_defined_by(b, OP_CAST);
    DType stored =
        is_single && passes_is_constant(b) ? storage_for(builder, b, options) : b->type.dtype;
    if (is_single && stored == DTYPE_I8)
        return multiply_quantised(builder, product, options);
    if (is_single && cast && dtype_is_half(ir_operand(cast, 0)->type.dtype))
        b = ir_operand(cast, 0);
    else
        b = ir_cast(builder, b, stored);
    return multiply_packed(builder, product, b, options->vector_bytes);
}

static void visit(IrNode *node, void *data) {
    PassContext *context = data;
    if (node->op != OP_MATMUL)
        return;
    const IrType *longest = &ir_operand(node, dtype_is_float(ir_result(node)->type.dtype))->type;
    if (longest->rank == MAX_RANK) {
        diag_error(context->diag, node->location, "this product needs more than %d axes", MAX_RANK);
        return;
    }
    IrBuilder builder = ir_builder_before(node);
    ir_replace_uses(context->module, ir_result(node), lower(&builder, node, context->options));
    ir_erase(node);
}

bool pass_pack(PassContext *context) {
    for (int i = 0; i < context->module->functions.count; i++)
        ir_walk(context->module->functions.items[i]->body, visit, context);
    return !context->diag->message;
}
