/* `eval` and `exec`. The text is evaluated like any of the model's, and can do no more than that.
 */
#include "frontend/builtins/natives.h"
#include "frontend/eval/module.h"

typedef const Ast *Parse(Syntax *syntax, const Source *source);

static const Ast *parse_text(Eval *eval, Value string, Parse *parse) {
    const String *text = value_string(eval, string);
    eval_spend(eval, (int64_t)text->length);
    eval_check_depth(eval);
    Syntax *syntax = &eval->syntax;
    const Source *source = syntax_decode(syntax, "<string>", text->bytes, text->length);
    const Ast *tree = source ? parse(syntax, source) : NULL;
    if (!tree) {
        syntax->diag->message = NULL;
        eval_raise(eval, "SyntaxError", "'%s' is not valid Python", text->bytes);
    }
    return tree;
}

/* A frame for `globals()` or for a dict, within `outer`. */
static Frame *frame_of(Eval *eval, Frame *outer, Value names) {
    if (!value_is_given(names))
        return outer;
    if (names.kind != VALUE_DICT) {
        Value module = eval_attribute(eval, names, "_module");
        if (module.kind != VALUE_MODULE)
            eval_raise(eval, "TypeError", "the names must be a dict");
        return frame_for_module(eval, module.object->as_module);
    }
    Frame *frame = frame_new(eval, outer, NULL);
    frame->namespace = names.object;
    frame->is_open = true;
    return frame;
}

static Frame *enter_scope(Eval *eval, const Arguments *arguments) {
    Frame *caller = eval->now.frame;
    Frame *frame = value_is_given(arguments->items[1])
                       ? frame_for_module(eval, module_new(eval, "<string>", ".", NULL))
                       : caller;
    frame = frame_of(eval, frame_of(eval, frame, arguments->items[1]), arguments->items[2]);
    /* What the text assigns never reaches the variables of a function. */
    if (frame == caller && caller->scope)
        frame = frame_of(eval, caller, value_dict(eval));
    if (frame == caller)
        return NULL;
    frame_enter(eval, frame);
    return frame;
}

Value builtin_eval(Eval *eval, const Arguments *arguments) {
    const Ast *expression = parse_text(eval, arguments->items[0], syntax_parse_expression);
    Frame *frame = enter_scope(eval, arguments);
    Value value = eval_expression(eval, expression);
    if (frame)
        frame_leave(eval, frame);
    return value;
}

Value builtin_exec(Eval *eval, const Arguments *arguments) {
    const Ast *body = parse_text(eval, arguments->items[0], syntax_parse_file);
    Frame *frame = enter_scope(eval, arguments);
    eval_block(eval, body);
    if (frame)
        frame_leave(eval, frame);
    return value_none();
}
