/* Reorders a sum around a product in a loop so that the terms that are fed back come last:
 * (x @ W + h @ U) + b becomes (b + x @ W) + h @ U. The rest can then leave the recurrence.
 *
 * Other sums keep their order, since theirs may be deliberate, as in compensated summation. */
#include "passes/recurrence.h"

enum { MAX_TERMS = 16 };

typedef enum { TERM_FIXED, TERM_EARLY, TERM_FED_BACK, TERM_KINDS } TermKind;

typedef struct {
    IrValue *terms[MAX_TERMS];
    int count;
} Sum;

static bool is_partial_sum(const IrValue *value, const IrBlock *body) {
    const IrNode *user = rewrite_sole_user(value);
    return ir_defined_by(value, OP_ADD) && value->node->parent == body && user &&
           user->op == OP_ADD && user->parent == body;
}

static bool collect_terms(Sum *sum, const IrNode *add, int depth) {
    for (int i = 0; i < 2; i++) {
        IrValue *term = ir_operand(add, i);
        if (sum->count == MAX_TERMS || depth == MAX_TERMS)
            return false;
        if (!is_partial_sum(term, add->parent))
            sum->terms[sum->count++] = term;
        else if (!collect_terms(sum, term->node, depth + 1))
            return false;
    }
    return true;
}

static bool is_product(const IrValue *value) {
    return ir_defined_by(ir_defined_by(value, OP_VIEW) ? ir_operand(value->node, 0) : value,
                         OP_MATMUL) != NULL;
}

static void reorder(const Recurrence *recurrence, const Vertex *root) {
    Sum sum = {0};
    if (!collect_terms(&sum, root->node, 0))
        return;
    TermKind kinds[MAX_TERMS];
    int early = 0;
    bool has_product = false;
    for (int i = 0; i < sum.count; i++) {
        const IrValue *term = sum.terms[i];
        kinds[i] = !rewrite_is_inside(term, root->node->parent)    ? TERM_FIXED
                   : recurrence_feeds_back(recurrence, root, term) ? TERM_FED_BACK
                                                                   : TERM_EARLY;
        early += kinds[i] != TERM_FED_BACK;
        has_product |= is_product(term);
    }
    if (!has_product || early < 2 || sum.count < 3)
        return;
    IrBuilder builder = ir_builder_before(root->node);
    IrValue *total = NULL;
    for (TermKind kind = 0; kind < TERM_KINDS; kind++)
        for (int i = 0; i < sum.count; i++)
            if (kinds[i] == kind)
                total = total ? ir_binary(&builder, OP_ADD, total, sum.terms[i]) : sum.terms[i];
    rewrite_replace_node(recurrence->module, root->node, &total);
}

static void reorder_sums(IrNode *loop, void *data) {
    if (loop->op != OP_LOOP)
        return;
    Recurrence recurrence = recurrence_of(((PassContext *)data)->module, loop);
    VEC(const Vertex *) roots = {0};
    for (int i = loop->operands.count; i < recurrence.vertices.count; i++) {
        const IrNode *node = recurrence.vertices.items[i]->node;
        if (node->op == OP_ADD && !is_partial_sum(ir_result(node), node->parent))
            VEC_PUSH(recurrence.module->arena, &roots, recurrence.vertices.items[i]);
    }
    /* Last to first, so that the terms of each are values that the analysis has seen. */
    for (int i = roots.count - 1; i >= 0; i--)
        reorder(&recurrence, roots.items[i]);
}

bool pass_reassociate(PassContext *context) {
    rewrite_each_node(context, reorder_sums);
    return true;
}
