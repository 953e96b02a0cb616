/* The `match` statement. */
#include "frontend/eval/sequence.h"
#include "frontend/flow/flow.h"

#include <string.h>

static bool matches(Eval *eval, const Ast *pattern, Value subject);

static bool has_interface(Eval *eval, Value subject, const char *name) {
    return subject.kind == VALUE_INSTANCE && !value_is_set(subject.object->contents.payload) &&
           eval_is_instance(eval, subject, eval_library_name(eval, "collections.abc", name));
}

static bool matches_sequence(Eval *eval, const Ast *pattern, Value subject) {
    if (!value_is_sequence(subject) && subject.kind != VALUE_RANGE &&
        !has_interface(eval, subject, "Sequence"))
        return false;
    Values items = value_items(eval, subject);
    int spare = items.count - pattern->count;
    bool has_star = false;
    for (int i = 0; i < pattern->count; i++)
        has_star |= pattern->items[i]->kind == AST_STAR;
    if (has_star ? spare < -1 : spare != 0)
        return false;
    for (int i = 0, next = 0; i < pattern->count; i++) {
        const Ast *part = pattern->items[i];
        if (part->kind == AST_STAR) {
            matches(eval, part->items[0], value_list(eval, items.items + next, spare + 1));
            next += spare + 1;
        } else if (!matches(eval, part, items.items[next++])) {
            return false;
        }
    }
    return true;
}

static bool matches_mapping(Eval *eval, const Ast *pattern, Value subject) {
    if (subject.kind != VALUE_DICT && !has_interface(eval, subject, "Mapping"))
        return false;
    Value rest = eval_call_with(eval, value_object(eval->classes[CLASS_DICT]), &subject, 1);
    for (int i = 0; i < pattern->count; i++) {
        const Ast *part = pattern->items[i];
        if (part->kind == AST_DOUBLE_STAR)
            return matches(eval, part->items[0], rest);
        Value item = table_remove(eval, rest.object, eval_expression(eval, part->items[0]));
        if (!value_is_set(item) || !matches(eval, part->items[1], item))
            return false;
    }
    return true;
}

/* What the positional pattern at `index` is matched against. */
static Value positional_part(Eval *eval, Value cls, Value subject, int index) {
    Value names = eval_find_attribute(eval, cls, "__match_args__");
    if (!value_is_set(names) && index == 0)
        return subject;
    if (!value_is_set(names) || index >= value_items(eval, names).count)
        eval_raise(eval, "TypeError", "the class takes fewer positional patterns");
    const String *name = value_string(eval, value_items(eval, names).items[index]);
    return eval_find_attribute(eval, subject, name->bytes);
}

static bool matches_class(Eval *eval, const Ast *pattern, Value subject) {
    Value cls = eval_expression(eval, pattern->items[0]);
    if (!eval_is_instance(eval, subject, cls))
        return false;
    for (int i = 1; i < pattern->count; i++) {
        const Ast *part = pattern->items[i];
        bool is_named = part->kind == AST_KEYWORD;
        Value item = is_named ? eval_find_attribute(eval, subject, part->name)
                              : positional_part(eval, cls, subject, i - 1);
        if (!value_is_set(item) || !matches(eval, is_named ? part->items[0] : part, item))
            return false;
    }
    return true;
}

static bool matches(Eval *eval, const Ast *pattern, Value subject) {
    eval_check_depth(eval);
    if (pattern->kind == AST_BINARY && pattern->op == AST_BIT_OR)
        return matches(eval, pattern->items[0], subject) ||
               matches(eval, pattern->items[1], subject);
    switch (pattern->kind) {
    case AST_NAME:
        if (strcmp(pattern->name, "_") != 0)
            frame_store(eval, pattern->name, subject);
        return true;
    case AST_AS:
        return matches(eval, pattern->items[0], subject) &&
               matches(eval, pattern->items[1], subject);
    case AST_TUPLE:
    case AST_LIST: return matches_sequence(eval, pattern, subject);
    case AST_DICT: return matches_mapping(eval, pattern, subject);
    case AST_CALL: return matches_class(eval, pattern, subject);
    default: {
        AstOperator op = pattern->kind == AST_NONE || pattern->kind == AST_BOOL ? AST_IS : AST_EQ;
        return eval_truth(eval, eval_binary(eval, op, subject, eval_expression(eval, pattern)));
    }
    }
}

typedef struct {
    const Ast *node;
    Value subject;
} Match;

static Value run_cases(Eval *eval, void *data) {
    const Match *match = data;
    for (int i = 1; i < match->node->count; i++) {
        const Ast *clause = match->node->items[i];
        if (matches(eval, clause->items[0], match->subject) &&
            (!clause->items[1] || flow_decide(eval, eval_test(eval, clause->items[1]))))
            return flow_value(eval_block(eval, clause->items[2]));
    }
    return flow_value(FLOW_NORMAL);
}

Flow eval_match(Eval *eval, const Ast *node) {
    Match match = {node, eval_expression(eval, node->items[0])};
    return (Flow)flow_region(eval, run_cases, &match).integer;
}
