/* The statements `raise`, `assert`, `try` and `with`. */
#include "frontend/flow/flow.h"

static _Noreturn void raise_deliberately(Eval *eval, const Ast *node, Value exception) {
    eval->now.frame->node = node;
    Thrown thrown = eval_exception(eval, exception);
    thrown.is_deliberate = !node->where.source->is_library;
    eval_throw(eval, thrown);
}

static Value chained_exception(Eval *eval, const Ast *node) {
    Value exception = eval_expression(eval, node->items[0]);
    Value handled = eval->now.frame->handled;
    if (exception.kind == VALUE_CLASS)
        exception = eval_call_with(eval, exception, NULL, 0);
    if (node->items[1])
        eval_set_attribute(eval, exception, "__cause__", eval_expression(eval, node->items[1]));
    if (value_is_set(handled) && !value_same(handled, exception))
        eval_set_attribute(eval, exception, "__context__", handled);
    return exception;
}

void eval_raise_statement(Eval *eval, const Ast *node) {
    if (node->items[0])
        raise_deliberately(eval, node, chained_exception(eval, node));
    if (!value_is_set(eval->now.frame->handled))
        eval_raise(eval, "RuntimeError", "there is no exception to raise again");
    raise_deliberately(eval, node, eval->now.frame->handled);
}

typedef struct {
    const Ast *node;
    Size fails;
} Assertion;

static Value check_assertion(Eval *eval, void *data) {
    const Assertion *assertion = data;
    if (!flow_decide(eval, assertion->fails))
        return value_none();
    const Ast *note = assertion->node->items[1];
    Value message = note ? eval_expression(eval, note) : value_none();
    Value cls = eval_library_name(eval, "builtins", "AssertionError");
    raise_deliberately(eval, assertion->node, eval_call_with(eval, cls, &message, note != NULL));
}

void eval_assert(Eval *eval, const Ast *node) {
    Assertion assertion = {node, size_not(eval_test(eval, node->items[0]))};
    if (!size_is(assertion.fails, 0))
        flow_region(eval, check_assertion, &assertion);
}

/* The clause of a `try` statement that takes this exception, or NULL. */
static const Ast *find_clause(Eval *eval, const Handler *handler, Value exception) {
    Frame *current = eval->now.frame;
    const Ast *position = handler->frame->node;
    const Ast *clauses = handler->statement->items[1];
    const Ast *found = NULL;
    eval->now.frame = handler->frame;
    for (int i = 0; i < clauses->count && !found; i++) {
        const Ast *type = clauses->items[i]->items[0];
        if (type && type->kind == AST_STAR)
            eval_unsupported(eval, "'except*' is not supported");
        if (!type || eval_is_instance(eval, exception, eval_expression(eval, type)))
            found = clauses->items[i];
    }
    handler->frame->node = position;
    eval->now.frame = current;
    return found;
}

bool eval_would_catch(Eval *eval, const Handler *handlers, Value exception) {
    for (; handlers; handlers = handlers->outer) {
        if (find_clause(eval, handlers, exception))
            return true;
    }
    return false;
}

typedef struct {
    const Ast *node;
    const Handler *handler;
    int item; /* of a `with` statement */
    Flow flow;
} Guarded;

static void run_try_body(Eval *eval, void *data) {
    Guarded *guarded = data;
    if (guarded->node->items[1]->count > 0)
        eval->now.handlers = guarded->handler;
    guarded->flow = eval_block(eval, guarded->node->items[0]);
    eval->now.handlers = guarded->handler->outer;
}

/* What a generator's consumer raises passes the generator's `try` by. */
static bool is_addressed_to(const Thrown *thrown, const Handler *handler) {
    const Handler *active = thrown->kind == THROW_EXCEPTION ? thrown->handlers : NULL;
    while (active && active != handler)
        active = active->outer;
    return active != NULL;
}

static void run_try_clauses(Eval *eval, void *data) {
    Guarded *guarded = data;
    Frame *frame = eval->now.frame;
    uint64_t trace = eval->trace;
    Handler handler = {guarded->node, frame, eval->now.handlers};
    Guarded body = {.node = guarded->node, .handler = &handler};
    bool done = eval_protect(eval, run_try_body, &body);
    eval->trace = trace;
    if (done) {
        guarded->flow =
            body.flow == FLOW_NORMAL ? eval_block(eval, guarded->node->items[2]) : body.flow;
        return;
    }

    Thrown thrown = eval->thrown;
    const Ast *clause = NULL;
    if (is_addressed_to(&thrown, &handler)) {
        clause = find_clause(eval, &handler, thrown.exception);
        thrown.handlers = handler.outer;
    }
    if (!clause)
        eval_throw(eval, thrown);
    /* A fallback that catches everything must not run just because rnnc lacks an op. */
    if (thrown.is_gap && !eval->now.in_setup && !guarded->node->where.source->is_library &&
        !thrown_is(eval, &thrown, "ImportError"))
        eval_throw(eval, thrown);
    if (clause->items[1])
        eval_assign(eval, clause->items[1], thrown.exception);
    Value outer = frame->handled;
    frame->handled = thrown.exception;
    guarded->flow = eval_block(eval, clause->items[2]);
    frame->handled = outer;
}

Flow eval_try(Eval *eval, const Ast *node) {
    uint64_t trace = eval->trace;
    Guarded guarded = {.node = node};
    bool done = eval_protect(eval, run_try_clauses, &guarded);
    Thrown thrown = eval->thrown;
    if (!done && thrown.kind != THROW_EXCEPTION)
        eval_throw(eval, thrown);
    eval->trace = trace;
    Flow flow = eval_block(eval, node->items[3]);
    if (flow != FLOW_NORMAL)
        return flow;
    if (!done)
        eval_throw(eval, thrown);
    return guarded.flow;
}

static Flow run_with_from(Eval *eval, const Ast *node, int item);

static void run_with_rest(Eval *eval, void *data) {
    Guarded *guarded = data;
    guarded->flow = run_with_from(eval, guarded->node, guarded->item + 1);
}

static void bind_with_target(Eval *eval, const Guarded *guarded, Value value) {
    const Ast *target = guarded->node->items[0]->items[guarded->item]->items[1];
    if (target)
        eval_assign(eval, target, value);
}

/* The flow of the body leaves through an object, where a fork can see it. */
typedef struct {
    Guarded guarded;
    Object *flow;
} Surrounded;

static Flow run_at_yield(Eval *eval, Value item, void *data) {
    Surrounded *surrounded = data;
    bind_with_target(eval, &surrounded->guarded, item);
    run_with_rest(eval, &surrounded->guarded);
    heap_save(eval, surrounded->flow)->payload = flow_value(surrounded->guarded.flow);
    return FLOW_NORMAL;
}

static Value manager_call(Eval *eval, Value manager, const char *name, const Value *items,
                          int count) {
    Value result = eval_special(eval, manager, name, items, count);
    if (!value_is_set(result))
        eval_raise(eval, "TypeError", "'%s' object is not a context manager",
                   value_type_name(eval, manager));
    return result;
}

static Flow run_with_from(Eval *eval, const Ast *node, int item) {
    if (item == node->items[0]->count)
        return eval_block(eval, node->items[1]);
    Guarded guarded = {.node = node, .item = item};
    Value manager = eval_expression(eval, node->items[0]->items[item]->items[0]);
    Value generator =
        manager.kind == VALUE_INSTANCE ? attribute_of_object(eval, manager, "__around__") : manager;
    if (manager.kind == VALUE_INSTANCE && generator_is_fresh(generator)) {
        Surrounded surrounded = {guarded, heap_new(eval, VALUE_STORAGE, NULL)};
        surrounded.flow->contents.payload = flow_value(FLOW_NORMAL);
        generator_drive(eval, generator.object, &(Consumer){run_at_yield, &surrounded}, true);
        return (Flow)surrounded.flow->contents.payload.integer;
    }

    bind_with_target(eval, &guarded, manager_call(eval, manager, "__enter__", NULL, 0));
    uint64_t trace = eval->trace;
    bool done = eval_protect(eval, run_with_rest, &guarded);
    Thrown thrown = eval->thrown;
    if (!done && thrown.kind != THROW_EXCEPTION)
        eval_throw(eval, thrown);
    eval->trace = trace;
    Value details[] = {value_none(), value_none(), value_none()};
    if (!done) {
        details[0] = value_object(value_class(eval, thrown.exception));
        details[1] = thrown.exception;
    }
    Value swallowed = manager_call(eval, manager, "__exit__", details, 3);
    if (!done && !eval_truth(eval, swallowed))
        eval_throw(eval, thrown);
    return done ? guarded.flow : FLOW_NORMAL;
}

Flow eval_with(Eval *eval, const Ast *node) {
    if (node->is_async)
        eval_unsupported(eval, "'async with' is not supported");
    return run_with_from(eval, node, 0);
}
