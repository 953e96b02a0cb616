/* Rehearsing statements: each branch that may be taken is, and a loop runs until it makes nothing
 * more a guess. */
#include "frontend/eval/rehearsal.h"
#include "frontend/eval/sequence.h"

enum {
    DEEPEST_RECURSION = 5,
    STEPS_ITEM_BY_ITEM = 200000, /* from then on, a guess stands for the items of each loop */
};

bool rehearse_perhaps(Eval *eval, void (*job)(Eval *eval, void *data), void *data) {
    Stretch stretch = doubt_begin(eval);
    rehearse_try(eval, job, data);
    return doubt_end(eval, stretch);
}

/* Assignment. */

typedef struct {
    const Ast *node;
    Value object, index, value;
} Store;

static void store(Eval *eval, void *data) {
    const Store *self = data;
    if (self->node->kind == AST_ATTRIBUTE)
        eval_set_attribute(eval, self->object, self->node->name, self->value);
    else if (value_is_set(self->value))
        eval_set_item(eval, self->object, value_known(eval, self->index), self->value);
    else
        eval_delete_item(eval, self->object, value_known(eval, self->index));
}

static void list_items(Eval *eval, void *data) {
    Value *iterable = data;
    Values items = value_items(eval, *iterable);
    *iterable = value_list(eval, items.items, items.count);
}

/* The items of an iterable, where they are known and are more than indices and rows. */
static bool known_items(Eval *eval, Value iterable, Values *items) {
    if (iterable.kind == VALUE_RANGE || iterable.kind == VALUE_TENSOR ||
        !rehearse_try(eval, list_items, &iterable))
        return false;
    *items = (Values){iterable.object->contents.items, iterable.object->contents.count};
    return true;
}

static void assign(Eval *eval, const Ast *target, Value value);

static void unpack(Eval *eval, const Ast *target, Value value) {
    Values items = {0};
    bool fits =
        value_is_set(value) && known_items(eval, value, &items) && items.count == target->count;
    /* The items of a guess may have been paired, as by `enumerate` or `items`. */
    Value both[] = {value, fits || !value_is_set(value) ? value : rehearse_part(eval, value)};
    Value any = value_is_set(value) ? guess_among(eval, (Values){both, 2}) : value;
    for (int i = 0; i < target->count; i++) {
        const Ast *part = target->items[i];
        if (part->kind == AST_STAR)
            assign(eval, part->items[0], any);
        else
            assign(eval, part, fits ? items.items[i] : any);
    }
}

/* VALUE_UNSET deletes. */
static void assign(Eval *eval, const Ast *target, Value value) {
    eval_check_depth(eval);
    if (target->kind == AST_NAME) {
        frame_store(eval, target->name, value);
    } else if (target->kind == AST_TUPLE || target->kind == AST_LIST) {
        unpack(eval, target, value);
    } else {
        Value object = rehearse_expression(eval, target->items[0]);
        Value index =
            target->count > 1 ? rehearse_expression(eval, target->items[1]) : value_none();
        Values options = guess_options(eval, &object);
        for (int i = 0; i < options.count; i++) {
            if (!rehearse_try(eval, store, &(Store){target, options.items[i], index, value}))
                rehearse_failed_access(eval, "setitem",
                                       (Values){(Value[]){options.items[i], value}, 2});
        }
    }
}

static void operate_in_place(Eval *eval, void *data) {
    Store *self = data;
    self->value = eval_in_place(eval, self->node->op, self->object, self->index);
}

static void augment(Eval *eval, const Ast *node) {
    Store operands = {.node = node, .object = rehearse_expression(eval, node->items[0])};
    operands.index = rehearse_expression(eval, node->items[1]);
    if (!rehearse_try(eval, operate_in_place, &operands)) {
        Value both[] = {operands.object, rehearse_part(eval, operands.index)};
        rehearse_failed_access(eval, "setitem", (Values){both, 2});
        if (operands.object.kind == VALUE_TENSOR) /* it stays the same object */
            return;
        operands.value = guess_among(eval, (Values){&operands.object, 1});
    }
    assign(eval, node->items[0], operands.value);
}

void rehearse_unknown_name(const char *name, void *eval) {
    frame_store(eval, name, guess_among(eval, (Values){0}));
}

/* Branches and loops. */

typedef struct {
    const Ast *body;
    Flow flow;
} Block;

static void run_block(Eval *eval, void *data) {
    Block *block = data;
    block->flow = eval_block(eval, block->body);
}

static Flow perhaps(Eval *eval, const Ast *body) {
    Block block = {body, FLOW_NORMAL};
    rehearse_perhaps(eval, run_block, &block);
    return block.flow;
}

static Flow branch(Eval *eval, const Ast *node) {
    Truth truth = rehearse_truth(eval, rehearse_expression(eval, node->items[0]));
    if (truth != TRUTH_EITHER)
        return eval_block(eval, node->items[truth == TRUTH_YES ? 1 : 2]);
    Flow first = perhaps(eval, node->items[1]);
    if (perhaps(eval, node->items[2]) == first)
        return first;
    eval->now.frame->may_have_left = true;
    return FLOW_NORMAL;
}

typedef struct {
    const Ast *target;
    Value item;
    void (*body)(Eval *eval, void *data);
    void *data;
} Step;

static void run_step(Eval *eval, void *data) {
    const Step *step = data;
    step->body(eval, step->data);
}

static bool take_step(Eval *eval, Step *step, Value item) {
    assign(eval, step->target, item);
    return rehearse_perhaps(eval, run_step, step);
}

void rehearse_loop(Eval *eval, const Ast *target, Value iterable,
                   void (*body)(Eval *eval, void *data), void *data) {
    Step step = {.target = target, .body = body, .data = data};
    Values items = {0};
    bool is_listed = known_items(eval, iterable, &items);
    Values all = items;
    for (; items.count > 0 && rehearsal_steps(eval) < STEPS_ITEM_BY_ITEM;
         items.items++, items.count--)
        take_step(eval, &step, items.items[0]);
    if (!is_listed || items.count > 0) {
        Value item = is_listed ? guess_among(eval, items) : rehearse_part(eval, iterable);
        while (take_step(eval, &step, item))
            continue;
    }
    if (all.count > 1) /* a `break` may have left it at any of them */
        assign(eval, target, guess_among(eval, all));
}

static void run_while_step(Eval *eval, void *data) {
    const Ast *node = data;
    if (rehearse_truth(eval, rehearse_expression(eval, node->items[0])) != TRUTH_NO)
        eval_block(eval, node->items[1]);
}

static void loop(Eval *eval, const Ast *node) {
    if (node->kind == AST_FOR)
        rehearse_loop(eval, node->items[0], rehearse_expression(eval, node->items[1]), run_block,
                      &(Block){node->items[2], FLOW_NORMAL});
    while (node->kind == AST_WHILE && rehearse_perhaps(eval, run_while_step, (void *)node))
        continue;
    perhaps(eval, node->items[node->count - 1]);
}

static Flow guarded(Eval *eval, const Ast *node) {
    perhaps(eval, node->items[0]);
    perhaps(eval, node->items[2]);
    for (int i = 0; i < node->items[1]->count; i++) {
        const Ast *handler = node->items[1]->items[i];
        if (handler->items[1])
            rehearse_unknown_name(handler->items[1]->name, eval);
        perhaps(eval, handler->items[2]);
    }
    return eval_block(eval, node->items[3]);
}

static void run_around(Eval *eval, void *data) {
    value_items(eval, eval_attribute(eval, *(Value *)data, "__around__"));
}

static Flow with(Eval *eval, const Ast *node, int next) {
    if (next == node->items[0]->count)
        return eval_block(eval, node->items[1]);
    const Ast *item = node->items[0]->items[next];
    Value manager = rehearse_expression(eval, item->items[0]);
    rehearse_try(eval, run_around, &manager);
    Value entered = rehearse_method(eval, manager, "__enter__", &(Arguments){0});
    if (item->items[1])
        assign(eval, item->items[1], entered);
    Flow flow = with(eval, node, next + 1);
    Value nothing[] = {value_none(), value_none(), value_none()};
    rehearse_method(eval, manager, "__exit__", &(Arguments){nothing, COUNT_OF(nothing), NULL});
    return flow;
}

static void match(Eval *eval, const Ast *node) {
    rehearse_expression(eval, node->items[0]);
    for (int i = 1; i < node->count; i++) {
        scope_each_capture(eval, node->items[i]->items[0], rehearse_unknown_name, eval);
        perhaps(eval, node->items[i]->items[2]);
    }
}

static void run_simple(Eval *eval, void *data) {
    Block *statement = data;
    statement->flow = eval_simple_statement(eval, statement->body);
}

static Flow simple(Eval *eval, const Ast *node) {
    Block statement = {node, FLOW_NORMAL};
    if (!rehearse_try(eval, run_simple, &statement))
        scope_each_binding(eval, node, rehearse_unknown_name, eval);
    return statement.flow;
}

static void assign_all(Eval *eval, const Ast *node, int first, int last, Value value) {
    for (int i = first; i <= last; i++)
        assign(eval, node->items[i], value);
}

static Flow rehearse_node(Eval *eval, const Ast *node) {
    switch (node->kind) {
    case AST_ASSIGN:
        assign_all(eval, node, 1, node->count - 1, rehearse_expression(eval, node->items[0]));
        break;
    case AST_ANNOTATED:
        if (eval->now.frame->namespace || !node->items[2])
            return simple(eval, node);
        assign(eval, node->items[0], rehearse_expression(eval, node->items[2]));
        break;
    case AST_DELETE: assign_all(eval, node, 0, node->count - 1, value_unset()); break;
    case AST_AUGMENTED: augment(eval, node); break;
    case AST_ASSERT: rehearse_expression(eval, node->items[0]); break;
    case AST_RAISE: eval_raise_statement(eval, node);
    case AST_IF: return branch(eval, node);
    case AST_FOR:
    case AST_WHILE: loop(eval, node); break;
    case AST_TRY: return guarded(eval, node);
    case AST_WITH: return with(eval, node, 0);
    case AST_MATCH: match(eval, node); break;
    default: return simple(eval, node);
    }
    return FLOW_NORMAL;
}

static bool recurses_deeply(const Frame *frame) {
    int depth = 0;
    for (const Frame *at = frame; at && frame->function; at = at->caller)
        depth += at->function == frame->function;
    return depth > DEEPEST_RECURSION;
}

static void rehearse_whole(Eval *eval, void *data) {
    Block *statement = data;
    if (recurses_deeply(eval->now.frame))
        eval_unsupported(eval, "this recursion may never end");
    statement->flow = rehearse_node(eval, statement->body);
}

Flow rehearse_statement(Eval *eval, const Ast *node) {
    Block statement = {node, FLOW_NORMAL};
    bool may_be_passed_by = eval->now.frame->may_have_left;
    Stretch stretch = may_be_passed_by ? doubt_begin(eval) : (Stretch){0};
    /* These steps are not those of the library function, if any, that has called the user's. */
    bool done = eval_within(eval, 0, rehearse_whole, &statement);
    Thrown thrown = eval->thrown;
    if (may_be_passed_by)
        doubt_end(eval, stretch);
    if (!done)
        eval_throw(eval, thrown);
    return statement.flow;
}
