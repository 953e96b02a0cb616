/* Operators, subscripts, lengths and truth, through the special methods of classes. */
#include "frontend/builtins/builtins.h"
#include "frontend/eval/module.h"
#include "frontend/eval/sequence.h"
#include "frontend/flow/flow.h"
#include "frontend/tensor/tensor.h"

static const struct {
    const char *plain, *reflected, *in_place;
} methods[] = {
    [AST_ADD] = {"__add__", "__radd__", "__iadd__"},
    [AST_SUB] = {"__sub__", "__rsub__", "__isub__"},
    [AST_MUL] = {"__mul__", "__rmul__", "__imul__"},
    [AST_MATMUL] = {"__matmul__", "__rmatmul__", "__imatmul__"},
    [AST_DIV] = {"__truediv__", "__rtruediv__", "__itruediv__"},
    [AST_FLOOR_DIV] = {"__floordiv__", "__rfloordiv__", "__ifloordiv__"},
    [AST_MOD] = {"__mod__", "__rmod__", "__imod__"},
    [AST_POW] = {"__pow__", "__rpow__", "__ipow__"},
    [AST_SHIFT_LEFT] = {"__lshift__", "__rlshift__", "__ilshift__"},
    [AST_SHIFT_RIGHT] = {"__rshift__", "__rrshift__", "__irshift__"},
    [AST_BIT_AND] = {"__and__", "__rand__", "__iand__"},
    [AST_BIT_OR] = {"__or__", "__ror__", "__ior__"},
    [AST_BIT_XOR] = {"__xor__", "__rxor__", "__ixor__"},
    [AST_EQ] = {"__eq__", "__eq__", NULL},
    [AST_NE] = {"__ne__", "__ne__", NULL},
    [AST_LT] = {"__lt__", "__gt__", NULL},
    [AST_LE] = {"__le__", "__ge__", NULL},
    [AST_GT] = {"__gt__", "__lt__", NULL},
    [AST_GE] = {"__ge__", "__le__", NULL},
    [AST_NEGATE] = {"__neg__", NULL, NULL},
    [AST_PLUS] = {"__pos__", NULL, NULL},
    [AST_INVERT] = {"__invert__", NULL, NULL},
};

static bool is_answer(Value result) {
    return value_is_set(result) && result.kind != VALUE_NOT_IMPLEMENTED;
}

static Value negation(Eval *eval, Value value) {
    return value_of_condition(size_not(eval_condition(eval, value)));
}

static Value dispatch(Eval *eval, AstOperator op, Value a, Value b) {
    const Object *left = value_class(eval, a);
    const Object *right = value_class(eval, b);
    const char *reflected = methods[op].reflected;
    bool right_first =
        left != right && class_is_subclass(right, left) &&
        !value_same(class_lookup(eval, left, reflected), class_lookup(eval, right, reflected));
    Value result = right_first ? eval_special(eval, b, reflected, &a, 1) : value_unset();
    if (!is_answer(result))
        result = eval_special(eval, a, methods[op].plain, &b, 1);
    if (!is_answer(result) && !right_first)
        result = eval_special(eval, b, reflected, &a, 1);
    return result;
}

/* A join, or an item of a run, is an object of its own even where Python would have just one. */
static void refuse_doubtful_identity(Eval *eval, Value a, Value b) {
    if (a.kind != b.kind || !value_is_object(a) || value_same(a, b))
        return;
    Object *first = a.kind == VALUE_TENSOR ? tensor_view(eval, a)->storage : a.object;
    Object *second = a.kind == VALUE_TENSOR ? tensor_view(eval, b)->storage : b.object;
    const Trap *link = first == second ? NULL : heap_possible_alias(eval, first, second);
    bool are_items = a.kind == VALUE_TENSOR ? first == second && first->is_column
                                            : first->read_only || second->read_only;
    if (!link && !are_items)
        return;
    Trap trap = link ? *link : (Trap){0};
    trap.problem = "only the run time knows whether these two are one object";
    flow_spring(eval, &trap);
}

static Value identical(Eval *eval, Value a, Value b) {
    if (!eval_in_library(eval)) {
        missing_refuse_result(eval, a);
        missing_refuse_result(eval, b);
        refuse_doubtful_identity(eval, a, b);
    }
    if (a.kind == VALUE_BOOL && b.kind == VALUE_RUNTIME_BOOL)
        return identical(eval, b, a);
    if (a.kind == VALUE_RUNTIME_BOOL && b.kind == VALUE_BOOL)
        return value_of_condition(b.integer ? a.size : size_not(a.size));
    return value_bool(value_same(a, b));
}

static Value contains(Eval *eval, Value container, Value item) {
    bool is_table = container.kind == VALUE_DICT || container.kind == VALUE_SET;
    bool is_open = value_is_sequence(container) && contents_have_runs(&container.object->contents);
    Value answer = value_unset();
    if (!is_open && !(is_table && item.kind == VALUE_RUNTIME_INT))
        answer = eval_special(eval, container, "__contains__", &item, 1);
    if (!value_is_set(answer))
        answer = eval_call_with(eval, eval_library_name(eval, "_evaluator", "contains"),
                                (Value[]){container, item}, 2);
    return value_of_condition(eval_condition(eval, answer));
}

Value eval_binary(Eval *eval, AstOperator op, Value a, Value b) {
    eval_check_depth(eval);
    switch (op) {
    case AST_IS:
    case AST_IS_NOT: {
        bool are_ints = value_class(eval, a) == eval->classes[CLASS_INT] &&
                        value_class(eval, b) == eval->classes[CLASS_INT];
        Value same = are_ints ? eval_binary(eval, AST_EQ, a, b) : identical(eval, a, b);
        return op == AST_IS ? same : negation(eval, same);
    }
    case AST_IN: return contains(eval, b, a);
    case AST_NOT_IN: return negation(eval, contains(eval, b, a));
    default: break;
    }
    Value result = missing_operation(op, a, b);
    if (value_is_known_number(a) && value_is_known_number(b))
        result = builtin_number_binary(eval, op, a, b);
    else if (value_is_number(a) && value_is_number(b))
        result = number_binary(eval, op, a, b);
    else if (!value_is_set(result))
        result = dispatch(eval, op, a, b);
    if (is_answer(result))
        return result;
    if (op == AST_EQ) {
        if (value_class(eval, a) == value_class(eval, b))
            refuse_doubtful_identity(eval, a, b);
        return value_bool(value_same(a, b));
    }
    if (op == AST_NE)
        return negation(eval, eval_binary(eval, AST_EQ, a, b));
    eval_raise(eval, "TypeError", "unsupported operand types for %s: '%s' and '%s'",
               ast_operator_spelling(op), value_type_name(eval, a), value_type_name(eval, b));
}

Value eval_in_place(Eval *eval, AstOperator op, Value a, Value b) {
    Value result =
        value_is_number(a) ? value_unset() : eval_special(eval, a, methods[op].in_place, &b, 1);
    return is_answer(result) ? result : eval_binary(eval, op, a, b);
}

Value eval_unary(Eval *eval, AstOperator op, Value a) {
    if (op == AST_NOT)
        return negation(eval, a);
    Value result = value_is_known_number(a)     ? builtin_number_unary(eval, op, a)
                   : value_is_runtime_number(a) ? number_unary(eval, op, a)
                                                : eval_special(eval, a, methods[op].plain, NULL, 0);
    if (!is_answer(result))
        eval_raise(eval, "TypeError", "bad operand type for unary %s: '%s'",
                   ast_operator_spelling(op), value_type_name(eval, a));
    return result;
}

static Value class_item(Eval *eval, Object *cls, Value index) {
    Value hook = class_lookup(eval, cls, "__class_getitem__");
    if (hook.kind == VALUE_FUNCTION)
        return eval_call_with(eval, hook, (Value[]){value_object(cls), index}, 2);
    if (value_is_set(hook))
        return eval_call_with(eval, attribute_bind(eval, hook, value_unset(), cls), &index, 1);
    if (!cls->as_class->is_builtin || eval_in_library(eval))
        return value_object(cls);
    return eval_call_with(eval, eval_library_name(eval, "types", "GenericAlias"),
                          (Value[]){value_object(cls), index}, 2);
}

Value eval_get_item(Eval *eval, Value object, Value index) {
    if (object.kind == VALUE_MISSING)
        return object;
    Value item = eval_special(eval, object, "__getitem__", &index, 1);
    if (value_is_set(item))
        return item;
    if (object.kind == VALUE_CLASS)
        return class_item(eval, object.object, index);
    eval_raise(eval, "TypeError", "'%s' object is not subscriptable",
               value_type_name(eval, object));
}

void eval_set_item(Eval *eval, Value object, Value index, Value item) {
    if (!value_is_set(eval_special(eval, object, "__setitem__", (Value[]){index, item}, 2)))
        eval_raise(eval, "TypeError", "'%s' object does not support item assignment",
                   value_type_name(eval, object));
}

void eval_delete_item(Eval *eval, Value object, Value index) {
    if (!value_is_set(eval_special(eval, object, "__delitem__", &index, 1)))
        eval_raise(eval, "TypeError", "'%s' object does not support item deletion",
                   value_type_name(eval, object));
}

Size eval_length(Eval *eval, Value value) {
    Value length = eval_special(eval, value, "__len__", NULL, 0);
    if (!value_is_set(length))
        eval_raise(eval, "TypeError", "object of type '%s' has no len()",
                   value_type_name(eval, value));
    return value_size(eval, length);
}

Size eval_condition(Eval *eval, Value value) {
    switch (value.kind) {
    case VALUE_NONE: return eval_size(eval, 0);
    case VALUE_BOOL:
    case VALUE_INT: return eval_size(eval, value.integer != 0);
    case VALUE_FLOAT: return eval_size(eval, value.real != 0);
    case VALUE_STR:
    case VALUE_BYTES: return eval_size(eval, value.string->length > 0);
    case VALUE_RUNTIME_BOOL:
    case VALUE_RUNTIME_INT:
    case VALUE_RUNTIME_FLOAT: return flow_simplify(eval->now.facts, number_condition(eval, value));
    default: break;
    }
    Value answer = eval_special(eval, value, "__bool__", NULL, 0);
    if (!value_is_set(answer))
        answer = eval_special(eval, value, "__len__", NULL, 0);
    if (value_is_set(answer) && !value_is_number(answer))
        eval_raise(eval, "TypeError", "__bool__ should return a bool, not '%s'",
                   value_type_name(eval, answer));
    return value_is_set(answer) ? eval_condition(eval, answer) : eval_size(eval, 1);
}

bool eval_truth(Eval *eval, Value value) {
    return flow_decide(eval, eval_condition(eval, value));
}

bool eval_equal(Eval *eval, Value a, Value b) {
    return value_same(a, b) || eval_truth(eval, eval_binary(eval, AST_EQ, a, b));
}
