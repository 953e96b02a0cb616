/* Splits a product with a concatenation in a loop, where only some parts are fed back:
 * cat([x, h]) @ W becomes x @ W[:n] + h @ W[n:], of which the first can be batched over time.
 * Anywhere, it also splits off a part whose rows repeat, which then is multiplied only once. */
#include "passes/recurrence.h"

typedef struct {
    IrNode *product, *concat;
    IrNode *view; /* between the two, or NULL */
    int axis;     /* the depth axis of the left operand along which the parts lie */
} Joined;

static bool match(IrNode *product, Joined *joined) {
    if (product->op != OP_MATMUL)
        return false;
    const IrValue *a = ir_operand(product, 0);
    IrNode *view = ir_defined_by(a, OP_VIEW);
    IrNode *concat = ir_defined_by(view ? ir_operand(view, 0) : a, OP_CONCAT);
    if (!concat)
        return false;
    *joined = (Joined){product, concat, view, concat->axis};
    if (view) {
        Size index = view->sizes.items[concat->axis];
        if (index->kind != SIZE_AXIS)
            return false;
        joined->axis = (int)index->value;
        for (int k = 0; k < view->sizes.count; k++)
            if (k != concat->axis && size_uses(view->sizes.items[k], index))
                return false;
    }
    return joined->axis >= a->type.rank - product->depth &&
           a->type.shape[joined->axis] == ir_result(concat)->type.shape[concat->axis];
}

static IrValue *join(IrBuilder *builder, const IrValues *parts, int axis) {
    return parts->count == 1 ? parts->items[0]
                             : ir_concat(builder, parts->items, parts->count, axis);
}

/* The product with those parts for which `chosen` is `wanted`. */
static IrValue *partial_product(IrBuilder *builder, const Joined *joined, const bool *chosen,
                                bool wanted) {
    const IrNode *product = joined->product, *concat = joined->concat;
    IrValue *b = ir_operand(product, 1);
    IrType type = ir_operand(product, 0)->type;
    int b_axis = joined->axis - (type.rank - product->depth) + product->batch;
    IrValues parts = {0}, weights = {0};
    Size start = ir_int(builder, 0);
    for (int i = 0; i < concat->operands.count; i++) {
        Size length = ir_operand(concat, i)->type.shape[concat->axis];
        if (chosen[i] == wanted) {
            VEC_PUSH(builder->module->arena, &parts, ir_operand(concat, i));
            VEC_PUSH(builder->module->arena, &weights, ir_slice(builder, b, b_axis, start, length));
        }
        start = size_add(start, length);
    }
    IrValue *a = join(builder, &parts, concat->axis);
    type.shape[joined->axis] = a->type.shape[concat->axis];
    if (joined->view)
        a = ir_view(builder, a, type.rank, type.shape, joined->view->sizes.items);
    return ir_matmul(builder, a, join(builder, &weights, b_axis), product->batch, product->depth);
}

/* Replaces the product with a sum whose first term lacks the chosen parts, and gives that term. */
static IrValue *split(const Joined *joined, const bool *chosen) {
    IrBuilder builder = ir_builder_before(joined->product);
    IrValue *first = partial_product(&builder, joined, chosen, false);
    IrValue *second = partial_product(&builder, joined, chosen, true);
    IrValue *sum = ir_binary(&builder, OP_ADD, first, second);
    rewrite_replace_node(builder.module, joined->product, &sum);
    return first;
}

/* Whether the part repeats along some other axis, and is deep enough to be worth an addition. */
static bool is_repeated(const IrValue *part, int axis) {
    enum { LEAST_DEPTH = 8 };
    const IrNode *view = ir_defined_by(part, OP_VIEW);
    Size depth = part->type.shape[axis];
    if (!view || (size_is_constant(depth) && depth->value < LEAST_DEPTH))
        return false;
    unsigned used = 1U << axis;
    for (int k = 0; k < view->sizes.count; k++)
        used |= view->sizes.items[k]->axes;
    for (int k = 0; k < part->type.rank; k++)
        if (!(used >> k & 1) && !size_is(part->type.shape[k], 1))
            return true;
    return false;
}

static void split_repeated(IrNode *product, void *data) {
    Joined joined;
    if (!match(product, &joined) || product->batch > 0 || joined.concat->operands.count < 2)
        return;
    const IrValues *parts = &joined.concat->operands;
    for (int k = 0; k < parts->count; k++) {
        if (!is_repeated(parts->items[k], joined.concat->axis))
            continue;
        bool *chosen = ARENA_ARRAY(((PassContext *)data)->module->arena, bool, parts->count);
        chosen[k] = true;
        split_repeated(split(&joined, chosen)->node, data);
        return;
    }
}

static void split_fed_back(IrNode *loop, void *data) {
    IrModule *module = ((PassContext *)data)->module;
    if (loop->op != OP_LOOP)
        return;
    Recurrence recurrence = recurrence_of(module, loop);
    /* Last to first, so that the parts of each are values that the analysis has seen. */
    for (int i = recurrence.vertices.count - 1; i >= loop->operands.count; i--) {
        const Vertex *vertex = recurrence.vertices.items[i];
        Joined joined;
        if (!match(vertex->node, &joined) ||
            rewrite_is_inside(ir_operand(vertex->node, 1), loop->blocks[0]))
            continue;
        const IrValues *parts = &joined.concat->operands;
        bool *is_fed_back = ARENA_ARRAY(module->arena, bool, parts->count);
        int count = 0;
        for (int k = 0; k < parts->count; k++)
            count += is_fed_back[k] = recurrence_feeds_back(&recurrence, vertex, parts->items[k]);
        if (count > 0 && count < parts->count)
            split(&joined, is_fed_back);
    }
}

bool pass_split(PassContext *context) {
    rewrite_each_node(context, split_repeated);
    rewrite_each_node(context, split_fed_back);
    return true;
}
