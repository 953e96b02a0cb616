/* The builtins that look at code: `eval`, and the module _inspect. */
#include "frontend/builtins/natives.h"
#include "frontend/eval/module.h"

#include <string.h>

/* For `eval("nn." + name)`. The text is evaluated like any of the model's, in the caller's scope.
 */
Value builtin_eval(Eval *eval, const Arguments *arguments) {
    const String *text = value_string(eval, arguments->items[0]);
    eval_spend(eval, (int64_t)text->length);
    eval_check_depth(eval);
    Syntax *syntax = &eval->syntax;
    const Source *source = syntax_decode(syntax, "<string>", text->bytes, text->length);
    const Ast *expression = source ? syntax_parse_expression(syntax, source) : NULL;
    if (!expression) {
        syntax->diag->message = NULL;
        eval_raise(eval, "SyntaxError", "'%s' is not an expression", text->bytes);
    }
    return eval_expression(eval, expression);
}

/* A tuple (name, kind) or (name, kind, default) for each parameter. */
static Value parameters(Eval *eval, const Arguments *arguments) {
    Value callee = arguments->items[0];
    if (callee.kind != VALUE_FUNCTION)
        eval_raise(eval, "ValueError", "no signature found for a %s",
                   value_type_name(eval, callee));
    const Function *function = callee.object->as_function;
    const Ast *declared = function->node->items[0];
    Value rows = value_list(eval, NULL, 0);
    for (int i = 0; i < declared->count; i++) {
        const Ast *parameter = declared->items[i];
        Value row[] = {value_name(eval, parameter->name), value_int(parameter->parameter),
                       function->defaults[i]};
        list_append(eval, rows.object, value_tuple(eval, row, value_is_set(row[2]) ? 3 : 2));
    }
    return rows;
}

/* The module of this name among those whose code is running, or None. */
static Value running_module(Eval *eval, const Arguments *arguments) {
    const char *name = value_string(eval, arguments->items[0])->bytes;
    for (const Frame *frame = eval->now.frame; frame; frame = frame->caller)
        if (strcmp(frame->module->name, name) == 0)
            return value_object(frame->module->object);
    return value_none();
}

const Native builtin_inspect_functions[] = {
    {"parameters", parameters, 1, 1, 0},
    {"running_module", running_module, 1, 1, 0},
    {0},
};
