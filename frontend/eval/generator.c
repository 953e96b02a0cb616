/* Comprehensions and generators.
 *
 * A generator is never suspended. It runs from start to end and calls its consumer at each `yield`,
 * so a time loop inside it stays one loop. Asked for a single item, it runs ahead: see ahead.c. */
#include "frontend/eval/ahead.h"
#include "frontend/eval/module.h"
#include "frontend/eval/sequence.h"
#include "frontend/flow/flow.h"

typedef struct Generator {
    Frame *frame;
    const Ast *node;
    Value first_iterable;      /* of a generator expression */
    const struct Sights *read; /* if it has run ahead */
} Generator;

static Flow flow_after(Eval *eval, LoopExit exit) {
    return flow_decide(eval, exit.stopped) ? FLOW_RETURN : FLOW_NORMAL;
}

typedef struct {
    const Ast *node;
    int clause;
    const Consumer *consumer;
} Clauses;

typedef struct {
    const Clauses *clauses;
    int next; /* among the clause's conditions */
    Size holds;
} Filter;

static Flow run_clause(Eval *eval, Clauses clauses, Value iterable);

static Value filter_item(Eval *eval, void *data) {
    const Filter *filter = data;
    const Clauses *clauses = filter->clauses;
    const Ast *node = clauses->node;
    const Ast *clause = node->items[clauses->clause];
    if (!flow_decide(eval, filter->holds))
        return flow_value(FLOW_NORMAL);
    if (filter->next < clause->count) {
        Filter rest = {clauses, filter->next + 1, eval_test(eval, clause->items[filter->next])};
        return flow_region(eval, filter_item, &rest);
    }
    if (clauses->clause + 1 < node->count) {
        Clauses inner = {node, clauses->clause + 1, clauses->consumer};
        Value iterable = eval_expression(eval, node->items[inner.clause]->items[1]);
        return flow_value(run_clause(eval, inner, iterable));
    }
    const Ast *element = node->items[0];
    Value item = eval_expression(eval, element->kind == AST_PAIR ? element->items[0] : element);
    if (element->kind == AST_PAIR)
        item = value_tuple(eval, (Value[]){item, eval_expression(eval, element->items[1])}, 2);
    return flow_value(clauses->consumer->take(eval, item, clauses->consumer->data));
}

static Flow take_clause_item(Eval *eval, Value item, void *data) {
    const Clauses *clauses = data;
    eval_assign(eval, clauses->node->items[clauses->clause]->items[0], item);
    return (Flow)filter_item(eval, &(Filter){clauses, 2, eval_size(eval, 1)}).integer;
}

static Flow run_clause(Eval *eval, Clauses clauses, Value iterable) {
    if (clauses.node->items[clauses.clause]->is_async)
        eval_unsupported(eval, "'async for' is not supported");
    LoopExit exit = flow_for(eval, iterable, &(Consumer){take_clause_item, &clauses});
    return clauses.clause == 1 ? FLOW_NORMAL : flow_after(eval, exit);
}

static Flow add_to_container(Eval *eval, Value item, void *data) {
    Object *container = data;
    if (container->kind == VALUE_LIST)
        list_append(eval, container, item);
    else if (container->kind == VALUE_SET)
        table_set(eval, container, item, value_none());
    else
        table_set(eval, container, item.object->contents.items[0], item.object->contents.items[1]);
    return FLOW_NORMAL;
}

Value eval_comprehension(Eval *eval, const Ast *node) {
    Value iterable = eval_expression(eval, node->items[1]->items[1]);
    Frame *frame = frame_new(eval, eval->now.frame, scope_of(eval, node));
    if (node->kind == AST_GENERATOR)
        return generator_new(eval, frame, node, iterable);

    BuiltinClass which = node->kind == AST_LIST_COMP  ? CLASS_LIST
                         : node->kind == AST_SET_COMP ? CLASS_SET
                                                      : CLASS_DICT;
    Object *container = object_new(eval, eval->classes[which]);
    /* It takes the place of the current frame, since it is no call that a message should list. */
    Frame *outer = eval->now.frame;
    frame->caller = outer->caller;
    frame->caller_location = outer->caller_location;
    frame->node = node;
    eval->now.frame = frame;
    run_clause(eval, (Clauses){node, 1, &(Consumer){add_to_container, container}}, iterable);
    eval->now.frame = outer;
    return value_object(container);
}

Value generator_new(Eval *eval, Frame *frame, const Ast *node, Value first_iterable) {
    Object *generator = heap_new(eval, VALUE_GENERATOR, eval->classes[CLASS_GENERATOR]);
    generator->as_generator =
        arena_copy(eval->arena, &(Generator){frame, node, first_iterable, NULL}, sizeof(Generator));
    return value_object(generator);
}

bool generator_is_fresh(Value value) {
    return value.kind == VALUE_GENERATOR && !value_is_set(value.object->contents.payload);
}

bool generator_is_of_library(const Object *generator) {
    return generator->as_generator->frame->module->is_library;
}

typedef struct {
    const Consumer *consumer;
    Frame *frame;
    const Handler *handlers;
    bool sees_exceptions;
} Handover;

static Flow hand_over(Eval *eval, Value item, void *data) {
    const Handover *handover = data;
    Frame *frame = eval->now.frame;
    const Handler *handlers = eval->now.handlers;
    eval_location(eval);
    eval->now.frame = handover->frame;
    if (!handover->sees_exceptions)
        eval->now.handlers = handover->handlers;
    Flow flow = handover->consumer->take(eval, item, handover->consumer->data);
    eval->now.frame = frame;
    eval->now.handlers = handlers;
    return flow == FLOW_BREAK || flow == FLOW_RETURN ? FLOW_RETURN : FLOW_NORMAL;
}

void generator_drive(Eval *eval, Object *generator, const Consumer *consumer,
                     bool sees_exceptions) {
    const Generator *state = generator->as_generator;
    const Trap *trap = flow_trap(
        eval, (Trap){.problem = "a generator cannot be used while or after a loop runs over it"});
    heap_save(eval, generator)->payload = (Value){.kind = VALUE_TRAP, .trap = trap};
    Handover handover = {consumer, eval->now.frame, eval->now.handlers, sees_exceptions};
    Consumer relay = {hand_over, &handover};
    frame_enter(eval, state->frame);
    state->frame->consumer = &relay;
    state->frame->node = state->node;
    if (state->node->kind == AST_GENERATOR)
        run_clause(eval, (Clauses){state->node, 1, &relay}, state->first_iterable);
    else
        eval_block(eval, state->node->items[1]);
    state->frame->consumer = NULL;
    frame_leave(eval, state->frame);
}

Flow eval_yield(Eval *eval, const Ast *node) {
    const Consumer *consumer = eval->now.frame->consumer;
    if (!consumer)
        eval_raise(eval, "SyntaxError", "'yield' outside a function");
    Value value = node->items[0] ? eval_expression(eval, node->items[0]) : value_none();
    if (node->kind == AST_YIELD)
        return consumer->take(eval, value, consumer->data);
    return flow_after(eval, flow_for(eval, value, consumer));
}

Value generator_rest(Eval *eval, Object *generator) {
    Generator *state = generator->as_generator;
    if (generator_is_fresh(value_object(generator))) {
        Value items = ahead_collect(eval, generator, state->frame->variables, state->first_iterable,
                                    &state->read);
        heap_save(eval, generator)->payload = iterator_of(eval, items);
    }
    return heap_read(eval, generator)->payload;
}

void generator_check_item(Eval *eval, const Object *generator) {
    if (generator->as_generator->read)
        ahead_check(eval, generator->as_generator->read);
}
