/* What is known to hold at this point, and checks of what is not. */
#include "frontend/flow/flow.h"

#include <string.h>

/* Older facts are forgotten, so that a long function costs no more than its length. */
enum { MOST_FACTS_TRIED = 48, HEAVIEST_SIMPLIFIED = 200 };

void flow_assume(Eval *eval, Size condition) {
    if (size_is_constant(condition))
        return;
    eval->now.facts = arena_copy(eval->arena, &(Fact){condition, eval->now.facts}, sizeof(Fact));
    Size opposite = size_not(condition);
    if (condition->kind == SIZE_MINIMUM) {
        flow_assume(eval, condition->left);
        flow_assume(eval, condition->right);
    } else if (opposite->kind == SIZE_MAXIMUM) {
        flow_assume(eval, size_not(opposite->left));
        flow_assume(eval, size_not(opposite->right));
    }
}

/* Whether the fact shows that `size` is not negative. */
static bool shows_nonnegative(Size fact, Size size) {
    if (fact->kind == SIZE_LE || fact->kind == SIZE_EQ) {
        Size slack = size_sub(fact->right, fact->left);
        return size_proves_le(slack, size) ||
               (fact->kind == SIZE_EQ && size_proves_le(size_times(slack, -1), size));
    }
    Size opposite = size_not(fact);
    return opposite->kind == SIZE_LE &&
           size_proves_le(size_plus(size_sub(opposite->left, opposite->right), -1), size);
}

typedef struct {
    Size size;
    bool found;
} Overlap;

static bool note_overlap(Size symbol, void *data) {
    Overlap *overlap = data;
    overlap->found = size_uses(overlap->size, symbol);
    return !overlap->found;
}

static bool is_nonnegative(const Fact *facts, Size size) {
    for (int i = 0; facts && i < MOST_FACTS_TRIED; i++, facts = facts->older) {
        Overlap overlap = {size, false};
        size_each_symbol(facts->condition, note_overlap, &overlap);
        if (overlap.found && shows_nonnegative(facts->condition, size))
            return true;
    }
    return false;
}

static Size known_value(const Fact *facts, Size size) {
    for (int i = 0; facts && i < MOST_FACTS_TRIED; i++, facts = facts->older) {
        Size fact = facts->condition;
        if (fact == size)
            return size_constant(size->pool, 1);
        if (fact->kind == SIZE_ADD && size_not(fact) == size)
            return size_constant(size->pool, 0);
        if (fact->kind == SIZE_EQ && fact->left == size && size_is_constant(fact->right))
            return fact->right;
    }
    return NULL;
}

static Size compare(const Fact *facts, Size comparison) {
    Size slack = size_sub(comparison->right, comparison->left);
    if (is_nonnegative(facts, size_plus(size_times(slack, -1), -1)) ||
        (comparison->kind == SIZE_EQ && is_nonnegative(facts, size_plus(slack, -1))))
        return size_constant(slack->pool, 0);
    if (is_nonnegative(facts, slack) &&
        (comparison->kind == SIZE_LE || is_nonnegative(facts, size_times(slack, -1))))
        return size_constant(slack->pool, 1);
    return comparison;
}

Size flow_simplify(const Fact *facts, Size size) {
    if (size->newest < 0 || size->weight > HEAVIEST_SIMPLIFIED)
        return size;
    Size value = known_value(facts, size);
    if (value || size->kind == SIZE_SYMBOL)
        return value ? value : size;
    /* Making it anew also applies the bounds that a requirement has tightened since. */
    size = size_binary(size->kind, flow_simplify(facts, size->left),
                       flow_simplify(facts, size->right));
    if (size->kind == SIZE_LE || size->kind == SIZE_EQ)
        return compare(facts, size);
    if (size->kind != SIZE_MINIMUM && size->kind != SIZE_MAXIMUM)
        return size;
    Size slack = size_sub(size->right, size->left);
    if (is_nonnegative(facts, slack))
        return size->kind == SIZE_MINIMUM ? size->left : size->right;
    if (is_nonnegative(facts, size_times(slack, -1)))
        return size->kind == SIZE_MINIMUM ? size->right : size->left;
    return size;
}

bool flow_proves(Eval *eval, Size condition) {
    return size_is(flow_simplify(eval->now.facts, condition), 1);
}

static Size at_least_one(Size variable, void *data) {
    Eval *eval = data;
    const IrValue *definition = variable->kind == SIZE_SYMBOL ? variable->symbol->definition : NULL;
    if (!definition || !definition->block || definition->block->owner)
        return variable;
    const IrFunction *function = definition->block->function;
    for (int i = 0; i < function->inputs.count; i++) {
        if (function->inputs.items[i].symbol == variable)
            return variable;
    }
    return size_max(variable, eval_size(eval, 1));
}

bool flow_holds_unless_empty(Eval *eval, Size condition) {
    return size_is(size_rewrite(condition, at_least_one, eval), 1);
}

static void emit_check(Eval *eval, Size condition, const char *message) {
    flow_uncover_ones(eval, condition);
    Sizes values = {0};
    const char *text = eval_expand_marks(eval, message, &values);
    ir_require(eval_builder(eval), condition, text, values.items, values.count);
    flow_assume(eval, condition);
}

void flow_check(Eval *eval, Size condition, const char *class, const char *message, ...) {
    condition = flow_simplify(eval->now.facts, condition);
    if (size_is(condition, 1))
        return;
    Text text = {.arena = eval->arena};
    va_list sizes;
    va_start(sizes, message);
    for (const char *gap = NULL; (gap = strstr(message, "%z")); message = gap + 2) {
        text_append_bytes(&text, message, (size_t)(gap - message));
        eval_append_size(eval, &text, va_arg(sizes, Size));
    }
    va_end(sizes);
    text_append(&text, message);
    flow_ensure(eval, condition, class, text_string(&text));
}

typedef struct {
    Size fails;
    const char *class, *message;
} Failure;

static Value fail_if(Eval *eval, void *data) {
    const Failure *failure = data;
    if (flow_decide(eval, failure->fails))
        eval_raise(eval, failure->class, "%s", failure->message);
    return value_none();
}

void flow_ensure(Eval *eval, Size condition, const char *class, const char *message) {
    Failure failure = {size_not(condition), class, message};
    /* An `except` around this may want the failure, and then both ways must be followed. */
    if (size_is_constant(condition) || eval->now.handlers)
        flow_region(eval, fail_if, &failure);
    else
        emit_check(eval, condition, message);
}
