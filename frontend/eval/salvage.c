/* Running a top-level statement without the expressions in it that fail: see rehearsal.h. */
#include "frontend/eval/rehearsal.h"

#include <stdlib.h>

typedef struct Salvage {
    RehearsalBounds bounds; /* which all its rehearsals share */
    bool is_hopeless;
} Salvage;

bool salvage(Eval *eval, int64_t steps, void (*job)(Eval *eval, void *data), void *data) {
    eval->now.salvage = &(Salvage){.bounds = rehearsal_bounds(eval)};
    bool done = eval_within(eval, steps, job, data);
    eval->now.salvage = NULL;
    return done;
}

typedef struct {
    const Ast *node;
    Value value;
} Expression;

static void evaluate(Eval *eval, void *data) {
    Expression *expression = data;
    expression->value = eval_node(eval, expression->node);
}

/* As opposed to what Python would raise too. */
static bool is_beyond_rnnc(const Eval *eval) {
    const Thrown *thrown = &eval->thrown;
    return thrown->kind == THROW_UNSUPPORTED || (thrown->kind == THROW_EXCEPTION && thrown->is_gap);
}

/* A change that is made through such a guess would be lost to the object that it stands for. */
static bool may_be_known_object(Eval *eval, Value guess, int64_t newest) {
    eval_check_depth(eval);
    Values options = guess_options(eval, &guess);
    for (int i = 0; i < options.count; i++) {
        Value option = options.items[i];
        if (!value_is_object(option))
            continue;
        if (option.kind != VALUE_LIST || llabs(option.object->identity) <= newest)
            return true;
        const Contents *contents = &option.object->contents;
        Value item = guess_among(eval, (Values){contents->items, contents->count});
        if (may_be_known_object(eval, item, newest))
            return true;
    }
    return false;
}

static bool has_changed_anything(Eval *eval, Stretch stretch) {
    Changes old = heap_originals(eval, stretch.checkpoint, INT64_MAX);
    for (int i = 0; i < old.objects.count; i++) {
        const Object *object = old.objects.items[i];
        if (llabs(object->identity) <= stretch.newest &&
            !contents_same(heap_contents(&old, object), &object->contents))
            return true;
    }
    return false;
}

/* VALUE_UNSET if the expression cannot be left out. */
static Value rehearse_alone(Eval *eval, const Ast *node, const Failure *failure) {
    Salvage *salvage = eval->now.salvage;
    eval->now.salvage = NULL;
    eval->now.rehearsed = failure;
    eval->now.rehearsal = salvage->bounds;
    Stretch stretch = doubt_begin(eval);
    Value guess = rehearse_expression(eval, node);
    bool is_harmless = guess.kind == VALUE_MISSING && !rehearsal_is_too_long(eval) &&
                       !may_be_known_object(eval, guess, stretch.newest) &&
                       !has_changed_anything(eval, stretch);
    heap_rollback(eval, stretch.checkpoint);
    eval->now.rehearsed = NULL;
    eval->now.salvage = salvage;
    return is_harmless ? guess_for_failure(eval, guess, failure) : value_unset();
}

Value salvage_expression(Eval *eval, const Ast *node) {
    /* A loop learns from a failure that it must be unrolled, and a handler might have run. */
    if (eval->now.loop || eval->now.handlers || eval->now.frame->module->is_library)
        return eval_node(eval, node);
    Expression expression = {.node = node};
    Checkpoint start = heap_checkpoint(eval);
    if (eval_protect(eval, evaluate, &expression)) {
        heap_commit(eval, start);
        return expression.value;
    }
    if (eval->now.salvage->is_hopeless || !is_beyond_rnnc(eval)) {
        heap_commit(eval, start);
        eval_throw(eval, eval->thrown);
    }
    const Failure *failure = failure_take(eval, eval->now.unit->statement);
    heap_rollback(eval, start);
    Value guess = rehearse_alone(eval, node, failure);
    if (value_is_set(guess))
        return guess;
    eval->now.salvage->is_hopeless = true;
    failure_throw(eval, failure);
}
