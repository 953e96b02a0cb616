/* Rehearsing expressions: where one cannot be computed, its value is a guess. */
#include "frontend/eval/rehearsal.h"
#include "frontend/eval/sequence.h"

/* Enough to make a layer, but not to run one over a sequence. */
enum { STEPS_PER_OPERATION = 20000 };

bool rehearse_try(Eval *eval, void (*job)(Eval *eval, void *data), void *data) {
    if (rehearsal_is_too_long(eval))
        return false;
    if (eval_within(eval, STEPS_PER_OPERATION, job, data))
        return true;
    if (eval->is_exhausted)
        eval_throw(eval, eval->thrown);
    eval->syntax.diag->message = NULL;
    eval->module->sizes.overflowed = false;
    return false;
}

static Value anything(Eval *eval) {
    return guess_among(eval, (Values){0});
}

typedef struct {
    const Ast *node;
    Value left, right, result;
} Operation;

static void ask_truth(Eval *eval, void *data) {
    Operation *operation = data;
    operation->result = value_bool(eval_truth(eval, operation->left));
}

Truth rehearse_truth(Eval *eval, Value value) {
    Operation operation = {.left = value};
    if (!rehearse_try(eval, ask_truth, &operation))
        return TRUTH_EITHER;
    return operation.result.integer ? TRUTH_YES : TRUTH_NO;
}

static void list_parts(Eval *eval, void *data) {
    Operation *operation = data;
    Value lister = eval_library_name(eval, "_rehearsal", "parts_of");
    operation->result = eval_call_with(eval, lister, &operation->left, 1);
}

static bool is_container(Value value) {
    return value.kind >= VALUE_TUPLE && value.kind <= VALUE_DICT;
}

static Value part_of_option(Eval *eval, Value whole) {
    Operation operation = {.left = whole, .result = whole};
    if (whole.kind == VALUE_TENSOR || whole.kind == VALUE_MISSING)
        return whole;
    if (!is_container(whole) &&
        (whole.kind == VALUE_RANGE || !rehearse_try(eval, list_parts, &operation)))
        return anything(eval);
    const Contents *parts = &operation.result.object->contents;
    Value both[] = {guess_among(eval, (Values){parts->items, parts->count}),
                    doubt_additions(eval, operation.result.object)};
    return guess_among(eval, (Values){both, 2});
}

Value rehearse_part(Eval *eval, Value whole) {
    Values options = guess_options(eval, &whole);
    Value *parts = ARENA_ARRAY(eval->arena, Value, options.count);
    for (int i = 0; i < options.count; i++)
        parts[i] = part_of_option(eval, options.items[i]);
    return guess_among(eval, (Values){parts, options.count});
}

Values rehearse_items(Eval *eval, Ast *const *nodes, int count) {
    Value *items = ARENA_ARRAY(eval->arena, Value, count);
    for (int i = 0; i < count; i++) {
        const Ast *node = nodes[i];
        bool is_spread = node->kind == AST_STAR || node->kind == AST_DOUBLE_STAR;
        bool is_wrapped = is_spread || node->kind == AST_KEYWORD || node->kind == AST_PAIR;
        Value value = rehearse_expression(eval, is_wrapped ? node->items[node->count - 1] : node);
        items[i] = is_spread ? rehearse_part(eval, value) : value;
    }
    return (Values){items, count};
}

/* A container of which all that is known is what it may hold. */
static Value holder_of(Eval *eval, Values items) {
    Value list = value_list(eval, items.items, items.count);
    return guess_among(eval, (Values){&list, 1});
}

static void evaluate(Eval *eval, void *data) {
    Operation *operation = data;
    operation->result = eval_node(eval, operation->node);
}

static Value display(Eval *eval, const Ast *node) {
    Operation operation = {.node = node};
    return rehearse_try(eval, evaluate, &operation)
               ? operation.result
               : holder_of(eval, rehearse_items(eval, node->items, node->count));
}

/* What an instance may have under this name, though all its attributes have fallen into doubt. */
static Value former_attribute(Eval *eval, Value instance, const char *name) {
    const Object *own = instance.object->attributes;
    int at = own ? contents_find_key(&own->contents, value_name(eval, name), 0) : -1;
    if (at >= 0)
        return own->contents.items[at];
    Value inherited = class_lookup(eval, instance.object->cls, name);
    if (inherited.kind == VALUE_FUNCTION)
        return method_new(eval, inherited, instance);
    return own && !value_is_set(inherited) ? doubt_additions(eval, own) : inherited;
}

static void look_up(Eval *eval, void *data) {
    Operation *operation = data;
    operation->result = operation->node->kind == AST_ATTRIBUTE
                            ? eval_attribute(eval, operation->left, operation->node->name)
                            : eval_get_item(eval, operation->left, operation->right);
}

static Value member_of_option(Eval *eval, Operation operation) {
    if (operation.right.kind != VALUE_MISSING && rehearse_try(eval, look_up, &operation))
        return operation.result;
    if (eval->now.rehearsed->is_in_init && !is_container(operation.left))
        doubt_deeply(eval, operation.left); /* it may be written through this, as by `a.flat` */
    if (operation.node->kind == AST_SUBSCRIPT) {
        if (operation.left.kind == VALUE_DICT)
            rehearse_failed_access(eval, "getitem", (Values){&operation.left, 1});
        return rehearse_part(eval, operation.left);
    }
    /* What rnnc's library lacks is like an absent package, or is a method whose call fails. */
    if (operation.left.kind == VALUE_MODULE && operation.left.object->as_module->is_library)
        return missing_value(eval, attribute_absence(eval, operation.left, operation.node->name));
    if (operation.left.kind < VALUE_TUPLE || operation.left.kind > VALUE_TENSOR)
        return anything(eval);
    Value both[] = {method_new(eval, value_none(), operation.left),
                    former_attribute(eval, operation.left, operation.node->name)};
    return guess_among(eval, (Values){both, 2});
}

/* An attribute or a subscript. */
static Value member(Eval *eval, const Ast *node) {
    Value whole = rehearse_expression(eval, node->items[0]);
    Value index = node->count > 1 ? rehearse_expression(eval, node->items[1]) : value_unset();
    Values options = guess_options(eval, &whole);
    Value *members = ARENA_ARRAY(eval->arena, Value, options.count);
    for (int i = 0; i < options.count; i++)
        members[i] = member_of_option(eval, (Operation){node, options.items[i], index, {0}});
    return options.items == &whole ? members[0]
                                   : guess_among(eval, (Values){members, options.count});
}

static void apply(Eval *eval, void *data) {
    Operation *operation = data;
    operation->result = eval_binary(eval, operation->node->op, operation->left, operation->right);
}

static Value comparison(Eval *eval, const Ast *node) {
    Operation operation = {node->items[1], .left = rehearse_expression(eval, node->items[0])};
    for (int i = 1; i < node->count; i++)
        operation.right = rehearse_expression(eval, node->items[i]->items[0]);
    bool is_known = node->count == 2 && operation.left.kind != VALUE_MISSING &&
                    operation.right.kind != VALUE_MISSING;
    return is_known && rehearse_try(eval, apply, &operation) ? operation.result : anything(eval);
}

/* A container that is joined or repeated passes its items on. */
static Value arithmetic(Eval *eval, const Ast *node) {
    Operation operation = {node, .left = rehearse_expression(eval, node->items[0])};
    operation.right = rehearse_expression(eval, node->items[1]);
    eval->now.frame->node = node;
    if (rehearse_try(eval, apply, &operation))
        return operation.result;
    Value operands[] = {operation.left, operation.right};
    Values options = guess_options(eval, (Value[]){guess_among(eval, (Values){operands, 2})});
    VEC(Value) parts = {0};
    for (int i = 0; i < options.count; i++) {
        if (is_container(options.items[i]))
            VEC_PUSH(eval->arena, &parts, rehearse_part(eval, options.items[i]));
    }
    return parts.count > 0 ? holder_of(eval, (Values){parts.items, parts.count}) : anything(eval);
}

static void rehearse_operand(Eval *eval, void *data) {
    Operation *operation = data;
    operation->result = rehearse_expression(eval, operation->node);
}

static Value perhaps(Eval *eval, const Ast *node) {
    Operation operation = {.node = node, .result = anything(eval)};
    rehearse_perhaps(eval, rehearse_operand, &operation);
    return operation.result;
}

static Value choice(Eval *eval, const Ast *node) {
    Value first = rehearse_expression(eval, node->items[0]);
    Truth truth = rehearse_truth(eval, first);
    if (truth != TRUTH_EITHER && node->kind == AST_CONDITIONAL)
        return rehearse_expression(eval, node->items[truth == TRUTH_YES ? 1 : 2]);
    if (truth != TRUTH_EITHER)
        return (truth == TRUTH_YES) == (node->kind == AST_AND)
                   ? rehearse_expression(eval, node->items[1])
                   : first;
    Value both[] = {perhaps(eval, node->items[1]), first};
    if (node->kind == AST_CONDITIONAL)
        both[1] = perhaps(eval, node->items[2]);
    return guess_among(eval, (Values){both, 2});
}

static Value negation(Eval *eval, const Ast *node) {
    Truth truth = rehearse_truth(eval, rehearse_expression(eval, node->items[0]));
    return truth == TRUTH_EITHER ? anything(eval) : value_bool(truth == TRUTH_NO);
}

typedef struct {
    const Ast *node;
    int clause; /* that has assigned its target; 0 at the start */
    VEC(Value) * elements;
} Clauses;

static void rehearse_clauses(Eval *eval, void *data) {
    Clauses clauses = *(Clauses *)data;
    const Ast *node = clauses.node;
    for (int i = 2; clauses.clause > 0 && i < node->items[clauses.clause]->count; i++)
        rehearse_expression(eval, node->items[clauses.clause]->items[i]);
    if (++clauses.clause < node->count) {
        const Ast *next = node->items[clauses.clause];
        rehearse_loop(eval, next->items[0], rehearse_expression(eval, next->items[1]),
                      rehearse_clauses, &clauses);
        return;
    }
    const Ast *element = node->items[0];
    if (element->kind == AST_PAIR)
        rehearse_expression(eval, element->items[0]);
    VEC_PUSH(eval->arena, clauses.elements,
             rehearse_expression(eval, element->kind == AST_PAIR ? element->items[1] : element));
}

static Value comprehension(Eval *eval, const Ast *node) {
    Clauses clauses = {node, 0, arena_alloc(eval->arena, 1, sizeof *clauses.elements)};
    Frame *frame = frame_new(eval, eval->now.frame, scope_of(eval, node));
    frame_enter(eval, frame);
    rehearse_clauses(eval, &clauses);
    frame_leave(eval, frame);
    return holder_of(eval, (Values){clauses.elements->items, clauses.elements->count});
}

typedef struct {
    Object *generator;
    VEC(Value) items;
} Yields;

static Flow keep_item(Eval *eval, Value item, void *data) {
    VEC_PUSH(eval->arena, &((Yields *)data)->items, item);
    return FLOW_NORMAL;
}

static void drive(Eval *eval, void *data) {
    generator_drive(eval, ((Yields *)data)->generator, &(Consumer){keep_item, data}, false);
}

/* A generator runs at once, since whatever took its items later might lose track of them. */
static Value drained(Eval *eval, Value value) {
    if (!generator_is_fresh(value) || generator_is_of_library(value.object))
        return value;
    Yields yields = {.generator = value.object};
    rehearse_perhaps(eval, drive, &yields);
    return holder_of(eval, (Values){yields.items.items, yields.items.count});
}

static Value rehearse_node(Eval *eval, const Ast *node) {
    switch (node->kind) {
    case AST_ATTRIBUTE:
    case AST_SUBSCRIPT: return member(eval, node);
    case AST_CALL: return rehearse_call(eval, node);
    case AST_COMPARE: return comparison(eval, node);
    case AST_BINARY: return arithmetic(eval, node);
    case AST_TUPLE:
    case AST_LIST:
    case AST_DICT: return display(eval, node);
    case AST_AND:
    case AST_OR:
    case AST_CONDITIONAL: return choice(eval, node);
    case AST_LIST_COMP:
    case AST_SET_COMP:
    case AST_DICT_COMP:
    case AST_GENERATOR: return comprehension(eval, node);
    default:
        return node->kind == AST_UNARY && node->op == AST_NOT ? negation(eval, node)
                                                              : eval_node(eval, node);
    }
}

static void rehearse_whole(Eval *eval, void *data) {
    Operation *operation = data;
    eval_check_depth(eval);
    eval->now.frame->node = operation->node;
    operation->result = drained(eval, rehearse_node(eval, operation->node));
}

Value rehearse_expression(Eval *eval, const Ast *node) {
    Operation operation = {.node = node};
    return rehearse_try(eval, rehearse_whole, &operation) ? operation.result : anything(eval);
}
