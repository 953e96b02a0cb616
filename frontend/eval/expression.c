/* Expressions. */
#include "frontend/builtins/builtins.h"
#include "frontend/eval/rehearsal.h"
#include "frontend/eval/sequence.h"
#include "frontend/flow/flow.h"

#include <string.h>

static void at(Eval *eval, const Ast *node) {
    eval->now.frame->node = node;
}

/* Evaluates items, some of which may be starred, into a new list or tuple. */
static Value display(Eval *eval, ValueKind kind, const Ast *node) {
    VEC(Value) items = {0};
    for (int i = 0; i < node->count; i++) {
        const Ast *item = node->items[i];
        Value value = eval_expression(eval, item->kind == AST_STAR ? item->items[0] : item);
        Values parts = item->kind == AST_STAR ? sequence_parts(eval, value) : (Values){&value, 1};
        for (int k = 0; k < parts.count; k++)
            VEC_PUSH(eval->arena, &items, parts.items[k]);
    }
    return sequence_new(eval, kind, items.items, items.count);
}

static Value set_display(Eval *eval, const Ast *node) {
    Values items = value_items(eval, display(eval, VALUE_TUPLE, node));
    Object *set = object_new(eval, eval->classes[CLASS_SET]);
    for (int i = 0; i < items.count; i++)
        table_set(eval, set, items.items[i], value_none());
    return value_object(set);
}

static void add_keyword(Eval *eval, Object *keywords, Value name, Value value) {
    const char *text = value_string(eval, name)->bytes;
    if (value_is_set(table_get(eval, keywords, name)))
        eval_raise(eval, "TypeError", "got multiple values for keyword argument '%s'", text);
    table_set(eval, keywords, name, value);
}

bool eval_is_plain_mapping(Eval *eval, Value value) {
    return value.kind == VALUE_DICT &&
           class_lookup(eval, value.object->cls, "__iter__").kind == VALUE_NATIVE;
}

static void spread_mapping(Eval *eval, Object *into, Value mapping,
                           void (*add)(Eval *, Object *, Value, Value)) {
    bool is_plain = eval_is_plain_mapping(eval, mapping);
    Values keys = is_plain ? table_keys(eval, mapping.object)
                           : value_items(eval, eval_call_method(eval, mapping, "keys", NULL, 0));
    for (int i = 0; i < keys.count; i++)
        add(eval, into, keys.items[i],
            is_plain ? table_get(eval, mapping.object, keys.items[i])
                     : eval_get_item(eval, mapping, keys.items[i]));
}

static Value dict_display(Eval *eval, const Ast *node) {
    Value dict = value_dict(eval);
    for (int i = 0; i < node->count; i++) {
        const Ast *item = node->items[i];
        Value first = eval_expression(eval, item->items[0]);
        if (item->kind == AST_PAIR)
            table_set(eval, dict.object, first, eval_expression(eval, item->items[1]));
        else
            spread_mapping(eval, dict.object, first, table_set);
    }
    return flow_new_dict(eval, dict);
}

Arguments eval_arguments(Eval *eval, Ast *const *nodes, int count) {
    VEC(Value) items = {ARENA_ARRAY(eval->arena, Value, count), 0, count};
    Object *keywords = NULL;
    for (int i = 0; i < count; i++) {
        const Ast *node = nodes[i];
        bool is_named = node->kind == AST_KEYWORD || node->kind == AST_DOUBLE_STAR;
        bool is_wrapped = is_named || node->kind == AST_STAR;
        Value value = eval_expression(eval, is_wrapped ? node->items[0] : node);
        if (is_named && !keywords)
            keywords = value_dict(eval).object;
        if (node->kind == AST_KEYWORD) {
            add_keyword(eval, keywords, value_name(eval, node->name), value);
        } else if (is_named) {
            spread_mapping(eval, keywords, value, add_keyword);
        } else {
            Values parts = is_wrapped ? value_items(eval, value) : (Values){&value, 1};
            for (int k = 0; k < parts.count; k++)
                VEC_PUSH(eval->arena, &items, parts.items[k]);
        }
    }
    bool has_keywords = keywords && keywords->contents.count > 0;
    return (Arguments){items.items, items.count, has_keywords ? keywords : NULL};
}

/* `zip(*rows)` is the one call that can take a run-time number of arguments. */
static bool is_unzip(const Ast *node, Value callee) {
    return callee.kind == VALUE_NATIVE && strcmp(callee.native->name, "zip") == 0 &&
           node->count > 1 && node->items[1]->kind == AST_STAR &&
           (node->count == 2 || node->items[2]->kind == AST_KEYWORD);
}

static Value unzip(Eval *eval, const Ast *node, Value zip) {
    Values rows = sequence_parts(eval, eval_expression(eval, node->items[1]->items[0]));
    Value all = sequence_new(eval, VALUE_TUPLE, rows.items, rows.count);
    Arguments arguments = eval_arguments(eval, node->items + 2, node->count - 2);
    at(eval, node);
    Value columns =
        contents_have_runs(&all.object->contents) ? sequence_unzip(eval, all) : value_unset();
    if (value_is_set(columns))
        return iterator_of(eval, columns);
    rows = value_items(eval, all);
    return eval_call(eval, zip, &(Arguments){rows.items, rows.count, arguments.keywords});
}

static Value call(Eval *eval, const Ast *node) {
    Value callee = eval_expression(eval, node->items[0]);
    if (is_unzip(node, callee))
        return unzip(eval, node, callee);
    Arguments arguments = eval_arguments(eval, node->items + 1, node->count - 1);
    at(eval, node->items[0]->kind == AST_ATTRIBUTE ? node->items[0] : node);
    return eval_call(eval, callee, &arguments);
}

static Value formatted(Eval *eval, const Ast *parts);

static Value field(Eval *eval, const Ast *node) {
    Value value = eval_expression(eval, node->items[0]);
    if (node->integer)
        value = (node->integer == 's'   ? builtin_str
                 : node->integer == 'r' ? builtin_repr
                                        : builtin_ascii)(eval, value);
    return builtin_format(eval, value, formatted(eval, node->items[1]));
}

static Value formatted(Eval *eval, const Ast *parts) {
    Text text = {.arena = eval->arena};
    for (int i = 0; i < parts->count; i++) {
        const Ast *part = parts->items[i];
        Value piece = part->kind == AST_FIELD ? field(eval, part) : eval_expression(eval, part);
        eval_spend(eval, (int64_t)(piece.string->length / 16));
        text_append_bytes(&text, piece.string->bytes, piece.string->length);
    }
    return value_str_sized(eval, text_string(&text), text.length);
}

static Value fstring(Eval *eval, const Ast *node) {
    const Ast *parts = syntax_fstring(&eval->syntax, node);
    if (!parts)
        eval_limit(eval, "invalid syntax");
    return formatted(eval, parts);
}

/* One of two operands, each either evaluated already or still to be. */
typedef struct {
    Size condition;
    const Ast *nodes[2];
    Value values[2];
} Alternatives;

static Value choose(Eval *eval, void *data) {
    const Alternatives *choice = data;
    int taken = flow_decide(eval, choice->condition) ? 0 : 1;
    return choice->nodes[taken] ? eval_expression(eval, choice->nodes[taken])
                                : choice->values[taken];
}

static Value make_choice(Eval *eval, Alternatives *choice) {
    uint64_t trace = eval->trace;
    Value value = size_is_constant(choice->condition) ? choose(eval, choice)
                                                      : flow_region(eval, choose, choice);
    eval->trace = trace_mix(trace, 1);
    return value;
}

static Value short_circuit(Eval *eval, const Ast *node) {
    Value left = eval_expression(eval, node->items[0]);
    at(eval, node);
    int kept = node->kind == AST_AND;
    Alternatives choice = {.condition = eval_condition(eval, left)};
    choice.values[kept] = left.kind == VALUE_RUNTIME_BOOL ? value_bool(!kept) : left;
    choice.nodes[!kept] = node->items[1];
    return make_choice(eval, &choice);
}

typedef struct {
    Size left;
    const Ast *node;
} Connective;

static Value finish_connective(Eval *eval, void *data) {
    const Connective *connective = data;
    bool left = flow_decide(eval, connective->left);
    if (left != (connective->node->kind == AST_AND))
        return value_bool(left);
    return value_of_condition(eval_test(eval, connective->node->items[1]));
}

Size eval_test(Eval *eval, const Ast *node) {
    if (node->kind == AST_UNARY && node->op == AST_NOT)
        return size_not(eval_test(eval, node->items[0]));
    if (node->kind != AST_AND && node->kind != AST_OR) {
        Value value = eval_expression(eval, node);
        at(eval, node);
        return eval_condition(eval, value);
    }
    eval_check_depth(eval);
    Connective connective = {eval_test(eval, node->items[0]), node};
    uint64_t trace = eval->trace = trace_mix(eval->trace, (uintptr_t)node);
    Value truth = size_is_constant(connective.left)
                      ? finish_connective(eval, &connective)
                      : flow_region(eval, finish_connective, &connective);
    eval->trace = trace_mix(trace, 1);
    return eval_condition(eval, truth);
}

typedef struct {
    const Ast *node;
    int next;
    Value left, right;
    Size holds;
} Chain;

static Value compare_pair(Eval *eval, void *data) {
    const Chain *chain = data;
    at(eval, chain->node->items[chain->next]);
    return eval_binary(eval, chain->node->items[chain->next]->op, chain->left, chain->right);
}

static Value compare_from(Eval *eval, const Ast *node, int next, Value left);

static Value compare_rest(Eval *eval, void *data) {
    const Chain *chain = data;
    if (!flow_decide(eval, chain->holds))
        return value_bool(false);
    return compare_from(eval, chain->node, chain->next + 1, chain->right);
}

static Value compare_from(Eval *eval, const Ast *node, int next, Value left) {
    Chain chain = {node, next, left, eval_expression(eval, node->items[next]->items[0]), NULL};
    /* Searching or ordering a container may have to decide, item by item. */
    bool may_fork = value_is_sequence(chain.right);
    Value result = may_fork ? flow_region(eval, compare_pair, &chain) : compare_pair(eval, &chain);
    if (next + 1 == node->count)
        return result;
    chain.holds = eval_condition(eval, result);
    return flow_region(eval, compare_rest, &chain);
}

static Value optional(Eval *eval, const Ast *node) {
    return node ? eval_expression(eval, node) : value_none();
}

static Value slice(Eval *eval, const Ast *node) {
    Value start = optional(eval, node->items[0]);
    Value stop = optional(eval, node->items[1]);
    return value_slice(eval, start, stop, optional(eval, node->items[2]));
}

/* An attribute, a subscript or an operator. */
static Value operation(Eval *eval, const Ast *node) {
    Value first = eval_expression(eval, node->items[0]);
    Value second = node->count > 1 ? eval_expression(eval, node->items[1]) : value_unset();
    at(eval, node);
    switch (node->kind) {
    case AST_ATTRIBUTE: return eval_attribute(eval, first, node->name);
    case AST_SUBSCRIPT: return eval_get_item(eval, first, second);
    case AST_UNARY: return eval_unary(eval, node->op, first);
    default: return eval_binary(eval, node->op, first, second);
    }
}

static Value walrus(Eval *eval, const Ast *node) {
    Value value = eval_expression(eval, node->items[1]);
    eval_assign(eval, node->items[0], value);
    return value;
}

static Value imaginary(Eval *eval, const Ast *node) {
    Value parts[] = {value_float(0), value_float(node->real)};
    return eval_call_with(eval, eval_library_name(eval, "builtins", "complex"), parts, 2);
}

Value eval_node(Eval *eval, const Ast *node) {
    eval_spend(eval, 1);
    eval_check_depth(eval);
    at(eval, node);
    eval->trace = trace_mix(eval->trace, (uintptr_t)node);
    switch (node->kind) {
    case AST_NONE: return value_none();
    case AST_ELLIPSIS: return (Value){.kind = VALUE_ELLIPSIS};
    case AST_BOOL: return value_bool(node->integer);
    case AST_INT: return value_int(node->integer);
    case AST_BIG_INT: eval_unsupported(eval, "integers of more than 64 bits are not supported");
    case AST_FLOAT: return value_float(node->real);
    case AST_IMAGINARY: return imaginary(eval, node);
    case AST_STRING: return value_str_sized(eval, node->string.bytes, node->string.length);
    case AST_BYTES: return value_bytes(eval, node->string.bytes, node->string.length);
    case AST_FSTRING: return fstring(eval, node);
    case AST_NAME: return frame_load(eval, node->name);
    case AST_ATTRIBUTE:
    case AST_SUBSCRIPT:
    case AST_BINARY: return operation(eval, node);
    case AST_UNARY:
        return node->op == AST_NOT ? value_of_condition(eval_test(eval, node))
                                   : operation(eval, node);
    case AST_SLICE: return slice(eval, node);
    case AST_CALL: return call(eval, node);
    case AST_AND:
    case AST_OR: return short_circuit(eval, node);
    case AST_COMPARE: return compare_from(eval, node, 1, eval_expression(eval, node->items[0]));
    case AST_CONDITIONAL:
        return make_choice(eval, &(Alternatives){.condition = eval_test(eval, node->items[0]),
                                                 .nodes = {node->items[1], node->items[2]}});
    case AST_WALRUS: return walrus(eval, node);
    case AST_LAMBDA: return eval_define_function(eval, node);
    case AST_TUPLE: return display(eval, VALUE_TUPLE, node);
    case AST_LIST: return display(eval, VALUE_LIST, node);
    case AST_SET: return set_display(eval, node);
    case AST_DICT: return dict_display(eval, node);
    case AST_LIST_COMP:
    case AST_SET_COMP:
    case AST_DICT_COMP:
    case AST_GENERATOR: return eval_comprehension(eval, node);
    case AST_YIELD:
    case AST_YIELD_FROM: eval_unsupported(eval, "'yield' is supported only as a statement");
    case AST_AWAIT: eval_unsupported(eval, "'await' is not supported");
    default: eval_raise(eval, "SyntaxError", "this cannot stand here");
    }
}

Value eval_expression(Eval *eval, const Ast *node) {
    if (eval_is_rehearsing(eval))
        return rehearse_expression(eval, node);
    return eval->now.salvage ? salvage_expression(eval, node) : eval_node(eval, node);
}
