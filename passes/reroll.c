/* Puts a peeled step back into its loop.
 *
 * The front end peels the first step of a loop whose state starts as None. Mostly that step makes
 * zeros and then does what every other does. If a loop's first values are what its body would yield
 * at step -1 for some carried values, the loop can start from those and run once more. */
#include "passes/rewrite.h"

enum { MAX_DEPTH = 256 };

typedef struct {
    IrNode *loop;
    IrBuilder builder; /* ahead of the loop */
    IrMapping earlier; /* the index -> -1, and each matched value of the body -> its twin */
} Matcher;

static bool match(Matcher *matcher, IrValue *value, IrValue *twin, int depth);

static bool are_equal(const IrValue *a, const IrValue *b) {
    return a == b || (ir_defined_by(a, OP_FULL) && ir_defined_by(b, OP_FULL) &&
                      a->node->number.integer == b->node->number.integer);
}

/* A gradient that is asked of a value of the peeled step needs that step to stay. */
static bool is_differentiated(const IrValue *value) {
    for (int i = 0; i < value->users.count; i++)
        if (value->users.items[i]->op == OP_GRAD)
            return true;
    return false;
}

static bool match_nodes(Matcher *matcher, const IrNode *node, const IrNode *twin, int depth) {
    if (!twin || twin->op != node->op || twin->axis != node->axis || twin->axes != node->axes ||
        twin->batch != node->batch || twin->depth != node->depth || twin->data != node->data ||
        twin->number.integer != node->number.integer || twin->kernel != node->kernel ||
        twin->global != node->global || twin->operands.count != node->operands.count ||
        twin->sizes.count != node->sizes.count || is_differentiated(ir_result(twin)))
        return false;
    for (int i = 0; i < node->sizes.count; i++)
        if (ir_mapped_size(&matcher->earlier, node->sizes.items[i]) != twin->sizes.items[i])
            return false;
    for (int i = 0; i < node->operands.count; i++)
        if (!match(matcher, ir_operand(node, i), ir_operand(twin, i), depth + 1))
            return false;
    return true;
}

/* The one part of a concat that is not a list that is still empty at step -1, or NULL. */
static IrValue *only_part(const Matcher *matcher, const IrNode *concat) {
    IrValue *found = NULL;
    for (int i = 0; i < concat->operands.count; i++) {
        IrValue *part = ir_operand(concat, i);
        if (part->block &&
            size_is(ir_mapped_size(&matcher->earlier, part->type.shape[concat->axis]), 0))
            continue;
        if (found)
            return NULL;
        found = part;
    }
    return found;
}

static bool match(Matcher *matcher, IrValue *value, IrValue *twin, int depth) {
    IrType type = ir_mapped_type(&matcher->earlier, &value->type);
    if (depth > MAX_DEPTH || !ir_same_type(&type, &twin->type))
        return false;
    IrValue *known = ir_mapped(&matcher->earlier, value);
    if (known != value || !rewrite_is_inside(value, matcher->loop->blocks[0]))
        return are_equal(known, twin);
    ir_map(&matcher->earlier, value, twin);
    const IrNode *node = value->node;
    if (!node)
        return true;
    if (node->op == OP_CONCAT && only_part(matcher, node))
        return match(matcher, only_part(matcher, node), twin, depth + 1);
    /* The builder has folded the twin, but an index that moves could be out of bounds at -1. */
    if ((node->op == OP_VIEW || node->op == OP_RESHAPE) && ir_defined_by(twin, OP_FULL) &&
        !rewrite_mentions_step(node, matcher->loop) &&
        rewrite_type_is_fixed(&value->type, matcher->loop->blocks[0])) {
        IrValue *x = ir_operand(node, 0);
        IrType whole = ir_mapped_type(&matcher->earlier, &x->type);
        return match(matcher, x, ir_full(&matcher->builder, whole, twin->node->number), depth + 1);
    }
    return match_nodes(matcher, node, twin->node, depth);
}

static bool is_plain(const IrNode *node) {
    return !node->blocks[0] && node->results.count == 1 && !ir_result(node)->symbol;
}

static bool starts_after_a_step(Matcher *matcher) {
    const IrNode *loop = matcher->loop;
    const IrBlock *body = loop->blocks[0];
    for (const IrNode *node = body->first; node != body->last; node = node->next)
        if (!is_plain(node))
            return false;
    for (int i = 0; i < loop->operands.count; i++)
        if (ir_operand(loop, i)->symbol ||
            !match(matcher, rewrite_next(loop, i), ir_operand(loop, i), 0))
            return false;
    /* What is not matched has not been shown to be safe at step -1. */
    bool computes = false;
    for (const IrNode *node = body->first; node != body->last; node = node->next) {
        if (ir_mapped(&matcher->earlier, ir_result(node)) == ir_result(node))
            return false;
        computes |= op_info(node->op)->class > OP_CLASS_LAYOUT;
    }
    return computes;
}

static void reroll(IrNode *loop, void *data) {
    IrModule *module = ((PassContext *)data)->module;
    if (loop->op != OP_LOOP)
        return;
    Matcher matcher = {loop, ir_builder_before(loop), {.module = module}};
    ir_map_symbol(&matcher.earlier, ir_loop_index(loop), ir_int(&matcher.builder, -1));
    if (!starts_after_a_step(&matcher))
        return;

    IrNode *longer = ir_begin_loop(&matcher.builder, size_plus(loop->sizes.items[0], 1));
    IrBuilder ahead = ir_builder_before(longer);
    IrMapping mapping = {.module = module};
    ir_map_symbol(&mapping, ir_loop_index(loop), size_plus(ir_loop_index(longer), -1));
    for (int i = 0; i < loop->operands.count; i++) {
        IrValue *carried = ir_carried(loop, i), *first = ir_mapped(&matcher.earlier, carried);
        if (first == carried)
            first = ir_empty(&ahead, ir_mapped_type(&matcher.earlier, &carried->type));
        IrType type = ir_mapped_type(&mapping, &carried->type);
        ir_map(&mapping, carried, ir_carry(longer, first, &type));
    }
    IrBuilder inside = ir_builder_at_end(longer->blocks[0], loop->location);
    for (const IrNode *node = loop->blocks[0]->first; node; node = node->next)
        ir_clone(&inside, node, &mapping);
    ir_finish(longer);
    rewrite_replace_node(module, loop, longer->results.items);
}

bool pass_reroll(PassContext *context) {
    rewrite_each_node(context, reroll);
    return true;
}
