/* Moves constant scales and shifts that follow a product with constant weights into the weights
 * and the bias: (x @ W + b) * s + c becomes x @ (W * s) + (b * s + c). This folds batch norm. */
#include "passes/evaluate.h"

#include <math.h>

/* layout(product + bias), where the layout only rearranges. */
typedef struct {
    IrNode *product;
    IrValue *bias;  /* or NULL */
    IrNode *layout; /* or NULL */
} Layer;

static bool varies_by_column_only(const IrValue *constant, const IrNode *product) {
    for (int axis = product->batch; axis < constant->type.rank - 1; axis++)
        if (!size_is(constant->type.shape[axis], 1))
            return false;
    return true;
}

static bool match_layer(IrValue *value, Layer *layer) {
    Size inverse[MAX_RANK];
    *layer = (Layer){0};
    if (rewrite_sole_user(value) && ir_defined_by(value, OP_VIEW) &&
        ir_view_inverse(value->node, inverse)) {
        layer->layout = value->node;
        value = ir_operand(value->node, 0);
    }
    if (rewrite_sole_user(value) && ir_defined_by(value, OP_ADD)) {
        int side = passes_is_constant(ir_operand(value->node, 1));
        layer->bias = ir_operand(value->node, side);
        if (!passes_is_constant(layer->bias) ||
            !ir_same_shape(&value->type, &ir_operand(value->node, !side)->type))
            return false;
        value = ir_operand(value->node, !side);
    }
    layer->product = ir_defined_by(value, OP_MATMUL);
    return layer->product && rewrite_sole_user(value) && dtype_is_float(value->type.dtype) &&
           passes_is_constant(ir_operand(layer->product, 1));
}

/* An operand that broadcasts against the layout's result, as one for its operand. */
static IrValue *before_layout(IrBuilder *builder, const IrNode *layout, IrValue *constant) {
    if (!layout)
        return constant;
    Size index[MAX_RANK];
    ir_view_inverse(layout, index);
    unsigned used = 0;
    for (int axis = 0; axis < constant->type.rank; axis++) {
        if (size_is(constant->type.shape[axis], 1))
            index[axis] = ir_int(builder, 0);
        used |= index[axis]->axes;
    }
    IrType type = ir_operand(layout, 0)->type;
    for (int axis = 0; axis < type.rank; axis++)
        if (!(used >> axis & 1))
            type.shape[axis] = ir_int(builder, 1);
    return ir_view(builder, constant, type.rank, type.shape, index);
}

/* Others could make weights overflow or vanish, or turn a sum into NaN that was not. */
static bool is_moderate(IrModule *module, const IrValue *constant) {
    const void *data = passes_evaluate(module, constant, false);
    for (int64_t i = ir_static_count(&constant->type) - 1; data && i >= 0; i--) {
        double magnitude = fabs(evaluate_element(data, constant->type.dtype, i).real);
        if (!(magnitude >= 1e-12 && magnitude <= 1e12))
            return false;
    }
    return data != NULL;
}

static IrValue *scaled_product(IrBuilder *builder, const IrNode *product, Op op, IrValue *scale) {
    IrValue *weights = ir_operand(product, 1);
    Size shape[MAX_RANK], index[MAX_RANK];
    int last = weights->type.rank - 1, scale_last = scale->type.rank - 1;
    for (int axis = 0; axis < last; axis++)
        shape[axis] = axis < product->batch ? scale->type.shape[axis] : ir_int(builder, 1);
    for (int axis = 0; axis < scale_last; axis++)
        index[axis] = axis < product->batch ? ir_axis(builder, axis) : ir_int(builder, 0);
    shape[last] = scale->type.shape[scale_last];
    index[scale_last] = ir_axis(builder, last);
    weights = ir_binary(builder, op, weights, ir_view(builder, scale, last + 1, shape, index));
    return ir_matmul(builder, ir_operand(product, 0), weights, product->batch, product->depth);
}

static IrValue *absorb(IrBuilder *builder, const Layer *layer, Op op, IrValue *constant) {
    IrValue *value = ir_result(layer->product), *bias = layer->bias;
    constant = before_layout(builder, layer->layout, constant);
    if (!varies_by_column_only(constant, layer->product))
        return NULL;
    if (op == OP_MUL || op == OP_DIV) {
        if (!is_moderate(builder->module, constant))
            return NULL;
        value = scaled_product(builder, layer->product, op, constant);
    } else if (!bias) {
        bias = op == OP_SUB ? ir_unary(builder, OP_NEG, constant) : constant;
    }
    if (layer->bias)
        bias = ir_binary(builder, op, bias, constant);
    if (bias)
        value = ir_binary(builder, OP_ADD, value, bias);
    if (!layer->layout)
        return value;
    const IrType *type = &ir_result(layer->layout)->type;
    return ir_view(builder, value, type->rank, type->shape, layer->layout->sizes.items);
}

static void erase_if_unused(IrValue *value) {
    IrNode *node = value->node;
    if (!node || value->users.count > 0 || (node->op != OP_VIEW && node->op != OP_ADD))
        return;
    IrValue *first = ir_operand(node, 0), *last = VEC_LAST(&node->operands);
    ir_erase(node);
    erase_if_unused(first);
    if (last != first)
        erase_if_unused(last);
}

static void absorb_constant(IrNode *node, void *data) {
    PassContext *context = data;
    bool commutes = node->op == OP_ADD || node->op == OP_MUL;
    if (!commutes && node->op != OP_SUB && node->op != OP_DIV)
        return;
    int side = commutes && passes_is_constant(ir_operand(node, 0)) ? 0 : 1;
    IrValue *constant = ir_operand(node, side), *x = ir_operand(node, !side);
    Layer layer;
    if (!match_layer(x, &layer) || !passes_is_constant(constant) ||
        !ir_same_shape(&x->type, &ir_result(node)->type) || layer.product->parent != node->parent ||
        (node->op == OP_ADD && !layer.bias && !layer.layout))
        return;
    IrBuilder builder = ir_builder_before(node);
    IrValue *replacement = absorb(&builder, &layer, node->op, constant);
    if (replacement) {
        rewrite_replace_node(context->module, node, &replacement);
        erase_if_unused(x); /* so that the next constant finds the product used once */
    }
}

bool pass_scale(PassContext *context) {
    rewrite_each_node(context, absorb_constant);
    return true;
}
