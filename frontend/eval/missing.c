/* Values from packages that are absent. They may be passed around, and any real use is an error. */
#include "frontend/eval/rehearsal.h"

Value missing_value(Eval *eval, const char *reason) {
    return (Value){.kind = VALUE_MISSING, .string = value_str(eval, reason).string};
}

void eval_use_missing(Eval *eval, Value missing) {
    const Failure *failure = map_get(&eval->failures, missing.string);
    if (failure)
        failure_throw_at_use(eval, failure);
    eval_unsupported(eval, "%s", missing.string->bytes);
}

static bool is_inert(Eval *eval, Value value) {
    if (value.kind != VALUE_TUPLE)
        return !value_is_object(value);
    eval_check_depth(eval);
    const Contents *contents = &value.object->contents;
    for (int i = 0; i < contents->count; i++) {
        if (!is_inert(eval, contents->items[i]))
            return false;
    }
    return true;
}

/* A call, such as of a logger, is harmless if it is given nothing that it could change, and if its
 * result is never used. */
Value missing_call(Eval *eval, Value callee, const Arguments *arguments) {
    Values named = arguments->keywords ? table_items(eval, arguments->keywords) : (Values){0};
    if (!is_inert(eval, value_tuple(eval, arguments->items, arguments->count)) ||
        !is_inert(eval, value_tuple(eval, named.items, named.count)))
        eval_use_missing(eval, callee);
    /* A copy of the string tells the result from the name, which is surely not None. */
    const String *result = map_get(&eval->absent_results, callee.string);
    if (!result) {
        result = arena_copy(eval->arena, callee.string, sizeof *result);
        map_put(eval->arena, &eval->absent_results, callee.string, result);
        map_put(eval->arena, &eval->absent_results, result, result);
    }
    return (Value){.kind = VALUE_MISSING, .string = result};
}

void missing_refuse_result(Eval *eval, Value value) {
    if (value.kind == VALUE_MISSING && map_get(&eval->absent_results, value.string) == value.string)
        eval_use_missing(eval, value);
}

Value missing_operation(AstOperator op, Value a, Value b) {
    Value missing = a.kind == VALUE_MISSING ? a : b;
    Value other = a.kind == VALUE_MISSING ? b : a;
    bool applies = op < AST_EQ && missing.kind == VALUE_MISSING &&
                   (other.kind == VALUE_MISSING || value_is_number(other));
    return applies ? missing : value_unset();
}
