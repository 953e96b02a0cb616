/* The builtins that ask about objects and scopes, such as isinstance, getattr and locals. */
#include "frontend/eval/rehearsal.h"
#include "frontend/flow/flow.h"

#include <string.h>

/* isinstance of `value`, or issubclass if `hook` is __subclasscheck__. */
static bool is_among(Eval *eval, Value value, Object *cls, Value classes, const char *hook) {
    eval_check_depth(eval);
    if (classes.kind == VALUE_TUPLE) {
        Values items = value_items(eval, classes);
        for (int i = 0; i < items.count; i++) {
            if (is_among(eval, value, cls, items.items[i], hook))
                return true;
        }
        return false;
    }
    missing_refuse_result(eval, classes);
    if (classes.kind == VALUE_MISSING || classes.kind == VALUE_NONE)
        return classes.kind == VALUE_NONE && cls == eval->classes[CLASS_NONE];
    if (classes.kind == VALUE_CLASS && class_is_subclass(cls, classes.object))
        return true;
    Value answer = eval_special(eval, classes, hook, &value, 1);
    if (!value_is_set(answer) && classes.kind != VALUE_CLASS)
        eval_raise(eval, "TypeError", "expected a class or a tuple of classes, not '%s'",
                   value_type_name(eval, classes));
    return value_is_set(answer) && eval_truth(eval, answer);
}

bool eval_is_instance(Eval *eval, Value value, Value classes) {
    return is_among(eval, value, value_class(eval, value), classes, "__instancecheck__");
}

/* The library only sorts what it stores, such as a module's attributes. */
static void refuse_missing(Eval *eval, Value value) {
    if (value.kind == VALUE_MISSING && !eval_in_library(eval))
        eval_use_missing(eval, value);
}

static Value is_instance(Eval *eval, const Arguments *arguments) {
    refuse_missing(eval, arguments->items[0]);
    return value_bool(eval_is_instance(eval, arguments->items[0], arguments->items[1]));
}

static Value is_subclass(Eval *eval, const Arguments *arguments) {
    Value cls = arguments->items[0];
    if (cls.kind != VALUE_CLASS)
        eval_raise(eval, "TypeError", "issubclass() needs a class");
    return value_bool(is_among(eval, cls, cls.object, arguments->items[1], "__subclasscheck__"));
}

static Value is_callable(Eval *eval, const Arguments *arguments) {
    refuse_missing(eval, arguments->items[0]);
    Object *cls = value_class(eval, arguments->items[0]);
    return value_bool(value_is_set(class_lookup(eval, cls, "__call__")));
}

/* For a name that holds one run-time int, such as f"mean_{t}"; VALUE_UNSET for any other. */
static Value numbered_attribute(Eval *eval, Value object, Value name) {
    if (name.kind != VALUE_STR || !name.string->unknown)
        return value_unset();
    Size number = name.string->unknown;
    const char *bytes = name.string->bytes;
    const char *mark = strstr(bytes, SYNTAX_MARK);
    const char *rest = mark ? strchr(mark, ';') + 1 : NULL;
    if (!mark || size_is_constant(number) || strstr(rest, SYNTAX_MARK))
        return value_unset();
    flow_prefer_known(eval, number);
    Value parts[] = {object, value_str_sized(eval, bytes, (size_t)(mark - bytes)),
                     value_of_size(number), value_str(eval, rest)};
    return eval_call_with(eval, eval_library_name(eval, "_evaluator", "numbered_attribute"), parts,
                          COUNT_OF(parts));
}

static Value get_attribute(Eval *eval, const Arguments *arguments) {
    Value numbered = arguments->count == 2
                         ? numbered_attribute(eval, arguments->items[0], arguments->items[1])
                         : value_unset();
    if (value_is_set(numbered))
        return numbered;
    const char *name = arguments_name(eval, arguments);
    if (arguments->count == 2)
        return eval_attribute(eval, arguments->items[0], name);
    Value found = eval_find_attribute(eval, arguments->items[0], name);
    return value_is_set(found) ? found : arguments->items[2];
}

static Value has_attribute(Eval *eval, const Arguments *arguments) {
    const char *name = arguments_name(eval, arguments);
    if (!eval_in_library(eval))
        missing_refuse_result(eval, arguments->items[0]);
    Value found = eval_find_attribute(eval, arguments->items[0], name);
    doubt_refuse_presence(eval, found);
    return value_bool(value_is_set(found));
}

/* Also delattr. */
static Value set_attribute(Eval *eval, const Arguments *arguments) {
    eval_set_attribute(eval, arguments->items[0], arguments_name(eval, arguments),
                       arguments->items[2]);
    return value_none();
}

static Value module_view(Eval *eval, Module *module) {
    Value object = value_object(module->object);
    return eval_call_with(eval, eval_library_name(eval, "_evaluator", "Globals"), &object, 1);
}

static Value globals(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    return module_view(eval, eval->now.frame->module);
}

static bool mentions_super(const Ast *node) {
    bool found = node && node->kind == AST_NAME && strcmp(node->name, "super") == 0;
    for (int i = 0; node && node->kind != AST_FSTRING && !found && i < node->count; i++)
        found = mentions_super(node->items[i]);
    return found;
}

Value eval_locals(Eval *eval, const Frame *frame) {
    if (!frame->scope)
        return frame->namespace ? value_object(frame->namespace) : module_view(eval, frame->module);
    Value dict = value_dict(eval);
    for (int i = 0; i < frame->scope->names.count; i++) {
        if (value_is_set(frame->variables->contents.items[i]))
            table_set(eval, dict.object, value_name(eval, frame_variable_name(frame, i)),
                      frame_variable(eval, frame, i));
    }
    if (frame->function && frame->parent->cls && mentions_super(frame->function->node))
        table_set(eval, dict.object, value_name(eval, "__class__"),
                  value_object(frame->parent->cls));
    return dict;
}

static Value locals(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    return eval_locals(eval, eval->now.frame);
}

static Value variables(Eval *eval, const Arguments *arguments) {
    Value object = arguments->items[0];
    if (object.kind == VALUE_MODULE)
        return module_view(eval, object.object->as_module);
    return value_is_set(object) ? eval_attribute(eval, object, "__dict__")
                                : locals(eval, arguments);
}

typedef struct {
    Eval *eval;
    Object *names;
} Listing;

static void list_name(const char *name, void *data) {
    const Listing *listing = data;
    table_set(listing->eval, listing->names, value_name(listing->eval, name), value_none());
}

static Value directory(Eval *eval, const Arguments *arguments) {
    Value names = value_dict(eval);
    attribute_each_name(eval, arguments->items[0], list_name, &(Listing){eval, names.object});
    return eval_call_with(eval, eval_library_name(eval, "builtins", "sorted"), &names, 1);
}

static Value hash_of(Eval *eval, const Arguments *arguments) {
    return value_int((int64_t)value_hash(eval, arguments->items[0]));
}

static Value length_of(Eval *eval, const Arguments *arguments) {
    return value_of_size(eval_length(eval, arguments->items[0]));
}

const Native reflection_functions[] = {
    {"len", length_of, 1, 1, 0},
    {"isinstance", is_instance, 2, 2, 0},
    {"issubclass", is_subclass, 2, 2, 0},
    {"callable", is_callable, 1, 1, 0},
    {"getattr", get_attribute, 2, 3, 0},
    {"hasattr", has_attribute, 2, 2, 0},
    {"setattr", set_attribute, 3, 3, 0},
    {"delattr", set_attribute, 2, 2, 0},
    {"globals", globals, 0, 0, 0},
    {"locals", locals, 0, 0, 0},
    {"vars", variables, 0, 1, 0},
    {"dir", directory, 1, 1, 0},
    {"id", object_identity, 1, 1, 0},
    {"hash", hash_of, 1, 1, 0},
    {0},
};
