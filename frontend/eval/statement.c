/* Statements, but for those that define things or deal with exceptions. */
#include "frontend/eval/module.h"
#include "frontend/eval/rehearsal.h"
#include "frontend/eval/sequence.h"
#include "frontend/flow/flow.h"

static void unpack(Eval *eval, const Ast *target, Value value) {
    int star = -1;
    for (int i = 0; i < target->count; i++)
        star = target->items[i]->kind == AST_STAR ? i : star;
    Values parts = sequence_parts(eval, value);
    Value all = sequence_new(eval, VALUE_LIST, parts.items, parts.count);
    Size length = sequence_length(eval, &all.object->contents);
    Size wanted = eval_size(eval, target->count - (star >= 0));
    if (star < 0)
        flow_check(eval, size_eq(length, wanted), "ValueError",
                   "expected %z values to unpack, but got %z", wanted, length);
    else
        flow_check(eval, size_le(wanted, length), "ValueError",
                   "expected at least %z values to unpack, but got %z", wanted, length);

    for (int i = 0; i < target->count; i++) {
        Size from_end = size_plus(length, i - target->count);
        if (i == star) {
            Value stop = value_of_size(size_plus(from_end, 1));
            eval_assign(
                eval, target->items[i]->items[0],
                eval_get_item(eval, all, value_slice(eval, value_int(i), stop, value_none())));
        } else {
            Size position = star >= 0 && i > star ? from_end : eval_size(eval, i);
            eval_assign(eval, target->items[i], sequence_item(eval, all.object, position));
        }
    }
}

/* A name, an attribute or a subscript, with its operands evaluated. */
typedef struct {
    const Ast *node;
    Value object, index;
} Place;

static Place place_of(Eval *eval, const Ast *target) {
    Place place = {.node = target};
    if (target->kind != AST_NAME)
        place.object = eval_expression(eval, target->items[0]);
    if (target->kind == AST_SUBSCRIPT)
        place.index = eval_expression(eval, target->items[1]);
    return place;
}

static Value place_load(Eval *eval, const Place *place) {
    eval->now.frame->node = place->node;
    switch (place->node->kind) {
    case AST_NAME: return frame_load(eval, place->node->name);
    case AST_ATTRIBUTE: return eval_attribute(eval, place->object, place->node->name);
    default: return eval_get_item(eval, place->object, place->index);
    }
}

/* VALUE_UNSET deletes. */
static void place_store(Eval *eval, const Place *place, Value value) {
    eval->now.frame->node = place->node;
    if (place->node->kind == AST_NAME)
        frame_store(eval, place->node->name, value);
    else if (place->node->kind == AST_ATTRIBUTE)
        eval_set_attribute(eval, place->object, place->node->name, value);
    else if (value_is_set(value))
        eval_set_item(eval, place->object, place->index, value);
    else
        eval_delete_item(eval, place->object, place->index);
}

void eval_assign(Eval *eval, const Ast *target, Value value) {
    eval_check_depth(eval);
    if (target->kind != AST_TUPLE && target->kind != AST_LIST) {
        Place place = place_of(eval, target);
        place_store(eval, &place, value);
    } else if (value_is_set(value)) {
        eval->now.frame->node = target;
        unpack(eval, target, value);
    } else {
        for (int i = 0; i < target->count; i++)
            eval_assign(eval, target->items[i], value);
    }
}

static void assign_all(Eval *eval, const Ast *node, int first_target, Value value) {
    for (int i = first_target; i < node->count; i++)
        eval_assign(eval, node->items[i], value);
}

static void augment(Eval *eval, const Ast *node) {
    Place place = place_of(eval, node->items[0]);
    Value old = place_load(eval, &place);
    Value operand = eval_expression(eval, node->items[1]);
    eval->now.frame->node = node;
    place_store(eval, &place, eval_in_place(eval, node->op, old, operand));
}

/* The statements of a block, from some point on. */
typedef struct {
    Ast *const *statements;
    int count;
    uint64_t trace;
    Flow (*finish)(Eval *eval, Flow flow); /* at the end, inside any fork; or NULL */
    bool has_region;                       /* whether the first has been given one of its own */
} Rest;

static Flow run_statements(Eval *eval, Rest rest);

static Rest after_first(Rest rest) {
    return (Rest){rest.statements + 1, rest.count - 1, rest.trace, rest.finish, false};
}

static Flow finish(Eval *eval, Rest rest, Flow flow) {
    return rest.finish ? rest.finish(eval, flow) : flow;
}

static Flow take_loop_item(Eval *eval, Value item, void *data) {
    const Ast *loop = data;
    const Ast *body = loop->items[loop->count - 2];
    if (loop->kind == AST_FOR)
        eval_assign(eval, loop->items[0], item);
    return run_statements(eval,
                          (Rest){body->items, body->count, eval->trace, flow_end_step, false});
}

/* An `if` whose test has run, or a loop that has, and the statements after it. */
typedef struct {
    Rest rest;
    Size test;
    LoopExit exit;
} Branching;

/* Whether the way on from here is known. */
static bool begin_branching(Eval *eval, Branching *branching) {
    const Ast *node = branching->rest.statements[0];
    if (node->kind == AST_IF) {
        branching->test = eval_test(eval, node->items[0]);
        return size_is_constant(branching->test);
    }
    if (node->is_async)
        eval_unsupported(eval, "'async for' is not supported");
    Consumer body = {take_loop_item, (void *)node};
    if (node->kind == AST_FOR)
        branching->exit = flow_for(eval, eval_expression(eval, node->items[1]), &body);
    else
        branching->exit = flow_while(eval, node->items[0], &body);
    bool has_else = node->items[node->count - 1]->count > 0;
    return size_is_constant(branching->exit.returned) &&
           (!has_else || size_is_constant(branching->exit.stopped));
}

static Value take_branch(Eval *eval, void *data) {
    const Branching *branching = data;
    const Ast *node = branching->rest.statements[0];
    const Ast *otherwise = node->items[node->count - 1];
    eval->now.frame->node = node;
    if (node->kind == AST_IF)
        return flow_value(
            eval_block(eval, flow_decide(eval, branching->test) ? node->items[1] : otherwise));
    if (flow_decide(eval, branching->exit.returned))
        return flow_value(FLOW_RETURN);
    if (otherwise->count == 0 || flow_decide(eval, branching->exit.stopped))
        return flow_value(FLOW_NORMAL);
    return flow_value(eval_block(eval, otherwise));
}

static Value take_branch_and_go_on(Eval *eval, void *data) {
    const Branching *branching = data;
    Value flow = take_branch(eval, data);
    if (flow.integer != FLOW_NORMAL)
        return flow_value(finish(eval, branching->rest, (Flow)flow.integer));
    return flow_value(run_statements(eval, after_first(branching->rest)));
}

Flow eval_simple_statement(Eval *eval, const Ast *node) {
    switch (node->kind) {
    case AST_EXPRESSION:
        if (node->items[0]->kind == AST_YIELD || node->items[0]->kind == AST_YIELD_FROM)
            return eval_yield(eval, node->items[0]);
        if (node->items[0]->kind != AST_STRING)
            eval_expression(eval, node->items[0]);
        break;
    case AST_ASSIGN: assign_all(eval, node, 1, eval_expression(eval, node->items[0])); break;
    case AST_DELETE: assign_all(eval, node, 0, value_unset()); break;
    case AST_AUGMENTED: augment(eval, node); break;
    case AST_ANNOTATED: eval_annotated(eval, node); break;
    case AST_BREAK: return FLOW_BREAK;
    case AST_CONTINUE: return FLOW_CONTINUE;
    case AST_RETURN:
        frame_set_result(eval,
                         node->items[0] ? eval_expression(eval, node->items[0]) : value_none());
        return FLOW_RETURN;
    case AST_RAISE: eval_raise_statement(eval, node);
    case AST_ASSERT: eval_assert(eval, node); break;
    case AST_IMPORT:
    case AST_IMPORT_FROM:
        for (int i = 0; i < node->count; i++)
            import_alias(eval, node, node->items[i]);
        break;
    case AST_TRY: return eval_try(eval, node);
    case AST_WITH: return eval_with(eval, node);
    case AST_MATCH: return eval_match(eval, node);
    case AST_DEF: frame_store(eval, node->name, eval_define_function(eval, node)); break;
    case AST_CLASS: frame_store(eval, node->name, eval_define_class(eval, node)); break;
    default: break;
    }
    return FLOW_NORMAL;
}

static Value run_first(Eval *eval, void *data) {
    Rest *rest = data;
    return flow_value(run_statements(eval, (Rest){rest->statements, 1, rest->trace, NULL, true}));
}

static Value run_all(Eval *eval, void *data) {
    Rest *rest = data;
    return flow_value(run_statements(
        eval, (Rest){rest->statements, rest->count, rest->trace, rest->finish, true}));
}

/* A fork is joined at the end of its statement if it can be, and else after the rest of the block.
 * True in that case. */
static bool run_forking(Eval *eval, uint64_t place, RegionBody first, RegionBody all, void *data,
                        Flow *flow) {
    Value outcome;
    eval->trace = trace_mix(place, 1);
    bool is_joined = flow_try_region(eval, first, data, &outcome);
    eval->trace = trace_mix(place, 2);
    *flow = (Flow)(is_joined ? outcome : flow_region(eval, all, data)).integer;
    return !is_joined;
}

/* True if it has run the rest as well. */
static bool run_statement(Eval *eval, Rest rest, Flow *flow) {
    const Ast *node = rest.statements[0];
    uint64_t place = eval->trace = trace_mix(rest.trace, (uintptr_t)node);
    Statement statement = {trace_mix(place, 0), false, eval->now.statements};
    eval->now.frame->node = node;
    eval_spend(eval, 1);
    if (!rest.has_region && !eval->now.in_setup && flow_lesson(eval, statement.place))
        return run_forking(eval, statement.place, run_first, run_all, &rest, flow);

    bool ran_rest = false;
    eval->now.statements = &statement;
    if (eval_is_rehearsing(eval)) {
        *flow = rehearse_statement(eval, node);
    } else if (eval->now.salvage && salvage_statement(eval, node)) {
        *flow = FLOW_NORMAL;
    } else if (node->kind == AST_IF || node->kind == AST_FOR || node->kind == AST_WHILE) {
        Branching branching = {.rest = rest};
        bool is_known = begin_branching(eval, &branching);
        eval->trace = trace_mix(place, 1);
        eval->now.frame->node = node;
        if (is_known)
            *flow = (Flow)take_branch(eval, &branching).integer;
        else
            ran_rest =
                run_forking(eval, place, take_branch, take_branch_and_go_on, &branching, flow);
    } else {
        *flow = eval_simple_statement(eval, node);
    }
    eval->now.statements = statement.outer;
    return ran_rest;
}

static Flow run_statements(Eval *eval, Rest rest) {
    eval_check_depth(eval);
    Flow flow = FLOW_NORMAL;
    for (; rest.count > 0 && flow == FLOW_NORMAL; rest = after_first(rest)) {
        if (run_statement(eval, rest, &flow))
            return flow;
    }
    return finish(eval, rest, flow);
}

Flow eval_block(Eval *eval, const Ast *body) {
    return run_statements(eval, (Rest){body->items, body->count, eval->trace, NULL, false});
}

static Flow end_function(Eval *eval, Flow flow) {
    if (flow != FLOW_RETURN)
        frame_set_result(eval, value_none());
    return FLOW_RETURN;
}

void eval_function_body(Eval *eval, const Ast *body) {
    run_statements(eval, (Rest){body->items, body->count, eval->trace, end_function, false});
}

Flow eval_statement(Eval *eval, const Ast *node) {
    return run_statements(eval, (Rest){(Ast *const *)&node, 1, eval->trace, NULL, false});
}
