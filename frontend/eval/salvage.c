/* Running a top-level statement, or making the model, without the parts that fail: see
 * rehearsal.h. */
#include "frontend/eval/rehearsal.h"

#include <stdlib.h>
#include <string.h>

typedef struct Salvage {
    RehearsalBounds bounds; /* which all its rehearsals share */
    bool is_hopeless;       /* for the expressions around one that could not be left out */
    bool only_in_init;
    Map first_values;   /* the expressions that are known to be given to a weight */
    const Ast *entered; /* the statement that salvage_statement is handing back to be run */
} Salvage;

bool salvage(Eval *eval, int64_t steps, void (*job)(Eval *eval, void *data), void *data) {
    eval->now.salvage = &(Salvage){.bounds = rehearsal_prepare(eval)};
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

static Value salvage_any_expression(Eval *eval, const Ast *node) {
    /* A loop learns from a failure that it must be unrolled, and a handler might have run. */
    if (eval->now.loop || eval->now.handlers || eval->now.frame->module->is_library ||
        eval->now.salvage->only_in_init)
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

/* Within an `__init__`. */

static bool is_in_init(const Eval *eval) {
    if (eval->now.handlers || eval->now.frame->module->is_library)
        return false;
    for (const Frame *frame = eval->now.frame; frame; frame = frame->caller) {
        const Frame *owner = frame;
        while (!owner->function && owner->parent) /* of a comprehension */
            owner = owner->parent;
        if (owner->function && strcmp(owner->function->node->name, "__init__") == 0)
            return true;
    }
    return false;
}

/* Looking at random numbers that are not drawn counts as passing a limit. */
static bool may_be_skipped(const Eval *eval) {
    return is_beyond_rnnc(eval) || (eval->thrown.kind == THROW_LIMIT && !eval->is_exhausted);
}

/* Runs `job`. If that fails, it is rehearsed instead, and the failure is returned. */
static const Failure *run_or_skip(Eval *eval, const Ast *node, void (*job)(Eval *eval, void *data),
                                  void *data) {
    Salvage *salvage = eval->now.salvage;
    const struct Watched *watched = eval->watched;
    Checkpoint start = heap_checkpoint(eval);
    bool done = eval_protect(eval, job, data);
    if (done || !may_be_skipped(eval)) {
        heap_commit(eval, start);
        if (!done)
            eval_throw(eval, eval->thrown);
        return NULL;
    }
    Failure *failure = failure_take(eval, node);
    failure->is_in_init = true;
    heap_rollback(eval, start);

    Context outer = eval->now;
    eval->now.salvage = NULL;
    eval->now.rehearsed = failure;
    eval->now.rehearsal = salvage->bounds;
    Stretch stretch = doubt_begin(eval);
    bool is_followed = rehearse_try(eval, job, data) && !rehearsal_is_too_long(eval);
    doubt_end_statement(eval, stretch);
    eval->now = outer;
    eval->watched = watched;
    salvage->is_hopeless = !is_followed;
    if (!is_followed)
        failure_throw(eval, failure);
    return failure;
}

/* Whether the code after it may not run, or may run only later. */
static bool may_leave(const Ast *node, bool is_in_loop) {
    if (!node || node->kind == AST_DEF || node->kind == AST_LAMBDA)
        return false;
    if (node->kind == AST_BREAK || node->kind == AST_CONTINUE)
        return !is_in_loop;
    bool leaves =
        node->kind == AST_RETURN || node->kind == AST_YIELD || node->kind == AST_YIELD_FROM;
    bool is_loop = node->kind == AST_FOR || node->kind == AST_WHILE;
    for (int i = 0; !leaves && i < node->count; i++)
        leaves = may_leave(node->items[i], is_in_loop || (is_loop && i + 1 < node->count));
    return leaves;
}

/* As in `self.name = value`. */
static bool assigns_to_buffer(Eval *eval, const Ast *node) {
    const Ast *target = node->kind == AST_ASSIGN && node->count == 2 ? node->items[1] : NULL;
    if (!target || target->kind != AST_ATTRIBUTE || target->items[0]->kind != AST_NAME)
        return false;
    Value place[] = {frame_load(eval, target->items[0]->name), value_name(eval, target->name)};
    return eval_truth(
        eval, eval_call_with(eval, eval_library_name(eval, "_rehearsal", "is_buffer"), place, 2));
}

static void enter_statement(Eval *eval, void *data) {
    const Ast *node = data;
    Salvage *salvage = eval->now.salvage;
    if (salvage && assigns_to_buffer(eval, node))
        map_put(eval->arena, &salvage->first_values, node->items[0], node->items[0]);
    if (salvage)
        salvage->entered = node;
    eval_statement(eval, node);
}

bool salvage_statement(Eval *eval, const Ast *node) {
    bool is_entered = eval->now.salvage->entered == node;
    eval->now.salvage->entered = NULL;
    if (is_entered || node->kind == AST_RAISE || !is_in_init(eval) || may_leave(node, false))
        return false;
    run_or_skip(eval, node, enter_statement, (void *)node);
    return true;
}

static void evaluate_weight(Eval *eval, void *data) {
    Expression *expression = data;
    if (eval->now.rehearsed) {
        expression->value = rehearse_expression(eval, expression->node);
        return;
    }
    evaluate(eval, data);
    if (expression->value.kind == VALUE_MISSING)
        eval_use_missing(eval, expression->value);
}

/* It may be the library's or not. Any other function only gets a value that it cannot use. */
static const Ast *first_value_in(const Ast *call) {
    const Ast *callee = call->items[0];
    const char *name =
        callee->kind == AST_NAME || callee->kind == AST_ATTRIBUTE ? callee->name : "";
    int position = strcmp(name, "Parameter") == 0         ? 1
                   : strcmp(name, "register_buffer") == 0 ? 2
                                                          : 0;
    if (position == 0 || position >= call->count)
        return NULL;
    const Ast *argument = call->items[position];
    return argument->kind == AST_KEYWORD ? argument->items[0] : argument;
}

/* A weight whose first value is not known waits for the file to tell even its shape. */
static Value salvage_weight(Eval *eval, const Ast *node) {
    Expression expression = {.node = node};
    const Failure *failure = run_or_skip(eval, node, evaluate_weight, &expression);
    return failure ? guess_for_failure(eval, expression.value, failure) : expression.value;
}

Value salvage_expression(Eval *eval, const Ast *node) {
    Map *first_values = &eval->now.salvage->first_values;
    const Ast *first_value = node->kind == AST_CALL ? first_value_in(node) : NULL;
    if (first_value)
        map_put(eval->arena, first_values, first_value, first_value);
    return map_get(first_values, node) && is_in_init(eval) ? salvage_weight(eval, node)
                                                           : salvage_any_expression(eval, node);
}

Value salvage_model(Eval *eval, const Ast *node) {
    const struct Watched *watched = eval->watched;
    Expression expression = {.node = node};
    Checkpoint start = heap_checkpoint(eval);
    if (eval_protect(eval, evaluate, &expression)) {
        heap_commit(eval, start);
        return expression.value;
    }
    if (!may_be_skipped(eval))
        eval_throw(eval, eval->thrown);
    failure_take(eval, node);
    heap_rollback(eval, start);
    eval->watched = watched;
    eval->now.salvage = &(Salvage){.bounds = rehearsal_prepare(eval), .only_in_init = true};
    evaluate(eval, &expression);
    eval->now.salvage = NULL;
    return expression.value;
}
