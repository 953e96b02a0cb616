/* Calls: of functions, natives, methods, classes and objects. */
#include "frontend/builtins/builtins.h"
#include "frontend/flow/flow.h"

#include <string.h>

enum { MOST_NATIVE_ARGUMENTS = 12 };

Value native_value(Eval *eval, const Native *native, Object *owner) {
    Native *copy = arena_copy(eval->arena, native, sizeof *native);
    if (owner)
        map_put(eval->arena, &eval->native_owners, copy, owner);
    if (strcmp(native->name, "__new__") == 0)
        copy->flags |= NATIVE_STATIC;
    return (Value){.kind = VALUE_NATIVE, .native = copy};
}

void natives_install(Eval *eval, Object *table, const Native *natives, Object *owner) {
    for (; natives && natives->name; natives++)
        table_set(eval, table, value_name(eval, natives->name), native_value(eval, natives, owner));
}

Value eval_call_builtin(Eval *eval, BuiltinClass which, const char *name,
                        const Arguments *arguments) {
    const Native *native = builtin_methods(which);
    while (strcmp(native->name, name) != 0)
        native++;
    return native->call(eval, arguments);
}

Value method_new(Eval *eval, Value function, Value self) {
    Object *method = heap_new(eval, VALUE_METHOD, eval->classes[CLASS_METHOD]);
    contents_splice(eval, &method->contents, 0, 0, (Value[]){function, self}, 2);
    return value_object(method);
}

Value arguments_keyword(Eval *eval, const Arguments *arguments, const char *name) {
    return arguments->keywords ? table_get(eval, arguments->keywords, value_name(eval, name))
                               : value_unset();
}

static void check_receiver(Eval *eval, const Native *native, const Object *owner, Value self) {
    bool takes_class = native->flags & NATIVE_CLASS_METHOD || strcmp(native->name, "__new__") == 0;
    if (!takes_class && native->flags & NATIVE_STATIC)
        return;
    const Object *cls = value_class(eval, self);
    if (takes_class)
        cls = self.kind == VALUE_CLASS ? self.object : NULL;
    if (!cls || !class_is_subclass(cls, owner))
        eval_raise(eval, "TypeError", "%s.%s() does not apply to a '%s' object", class_name(owner),
                   native->name, value_type_name(eval, self));
}

static Value call_native(Eval *eval, const Native *native, const Arguments *arguments) {
    int count = arguments->count;
    if (count < native->least || (native->most != NATIVE_ANY && count > native->most))
        eval_raise(eval, "TypeError", "%s() got too %s arguments (%d)", native->name,
                   count < native->least ? "few" : "many", count);
    if (arguments->keywords && !(native->flags & NATIVE_KEYWORDS))
        eval_raise(eval, "TypeError", "%s() takes no keyword arguments", native->name);
    Value padded[MOST_NATIVE_ARGUMENTS] = {0};
    Arguments given = *arguments;
    if (count < MOST_NATIVE_ARGUMENTS) {
        for (int i = 0; i < count; i++)
            padded[i] = arguments->items[i];
        given.items = padded;
    }
    const Object *owner = map_get(&eval->native_owners, native);
    if (owner)
        check_receiver(eval, native, owner, given.items[0]);
    return native->call(eval, &given);
}

static const char *function_name(Eval *eval, const Function *function) {
    const Ast *node = function->node;
    return node->kind == AST_LAMBDA ? "this function"
                                    : arena_printf(eval->arena, "%s()", node->name);
}

/* The slot of the parameter that takes this keyword, or -1. */
static int keyword_slot(const Function *function, const char *name) {
    const Ast *parameters = function->node->items[0];
    for (int i = 0; i < parameters->count; i++) {
        AstParameterKind kind = parameters->items[i]->parameter;
        if ((kind == AST_POSITIONAL || kind == AST_KEYWORD_ONLY) &&
            strcmp(parameters->items[i]->name, name) == 0)
            return i;
    }
    return -1;
}

static _Noreturn void unexpected_keyword(Eval *eval, const Function *function, const char *name) {
    Suggestion suggestion = {.wanted = name};
    const Ast *parameters = function->node->items[0];
    for (int i = 0; i < parameters->count; i++)
        suggest_name(parameters->items[i]->name, &suggestion);
    eval_raise_gap(eval, "TypeError",
                   arena_printf(eval->arena, "%s got an unexpected keyword argument '%s'%s",
                                function_name(eval, function), name,
                                suggestion_text(eval, &suggestion)));
}

static void bind_keywords(Eval *eval, const Function *function, Object *keywords, Value *slots,
                          Object *extra) {
    Values keys = table_keys(eval, keywords);
    Values items = table_items(eval, keywords);
    for (int i = 0; i < keys.count; i++) {
        const char *name = value_string(eval, keys.items[i])->bytes;
        int slot = keyword_slot(function, name);
        if (slot >= 0 && value_is_set(slots[slot]))
            eval_raise(eval, "TypeError", "%s got multiple values for argument '%s'",
                       function_name(eval, function), name);
        if (slot >= 0)
            slots[slot] = items.items[i];
        else if (extra)
            table_set(eval, extra, keys.items[i], items.items[i]);
        else
            unexpected_keyword(eval, function, name);
    }
}

static void bind_arguments(Eval *eval, const Function *function, const Arguments *arguments,
                           Value *slots) {
    const Ast *parameters = function->node->items[0];
    int used = 0;
    Object *extra = NULL;
    for (int i = 0; i < parameters->count; i++) {
        AstParameterKind kind = parameters->items[i]->parameter;
        if (kind <= AST_POSITIONAL && used < arguments->count) {
            slots[i] = arguments->items[used++];
        } else if (kind == AST_VAR_POSITIONAL) {
            int left = arguments->count - used;
            slots[i] = value_tuple(eval, left ? arguments->items + used : NULL, left);
            used += left;
        } else if (kind == AST_VAR_KEYWORD) {
            slots[i] = value_dict(eval);
            extra = slots[i].object;
        }
    }
    if (used < arguments->count)
        eval_raise(eval, "TypeError", "%s takes %d positional argument%s but %d were given",
                   function_name(eval, function), used, used == 1 ? "" : "s", arguments->count);
    if (arguments->keywords)
        bind_keywords(eval, function, arguments->keywords, slots, extra);
    for (int i = 0; i < parameters->count; i++) {
        if (!value_is_set(slots[i]))
            slots[i] = function->defaults[i];
        if (!value_is_set(slots[i]))
            eval_raise(eval, "TypeError", "%s is missing the argument '%s'",
                       function_name(eval, function), parameters->items[i]->name);
    }
}

typedef struct {
    const Function *function;
    const Arguments *arguments;
} Call;

static Value run_function(Eval *eval, void *data) {
    const Call *call = data;
    const Function *function = call->function;
    if (function->node->is_async)
        eval_unsupported(eval, "'async def' is not supported");
    Frame *frame = frame_new(eval, function->closure, scope_of(eval, function->node));
    frame->function = function;
    bind_arguments(eval, function, call->arguments, frame->variables->contents.items);
    if (function->node->is_generator)
        return generator_new(eval, frame, function->node, value_unset());
    frame_enter(eval, frame);
    eval_function_body(eval, function->node->items[1]);
    Value result = frame_variable(eval, frame, frame->scope->names.count);
    frame_leave(eval, frame);
    return result;
}

Value eval_call(Eval *eval, Value callee, const Arguments *arguments) {
    eval_check_depth(eval);
    switch (callee.kind) {
    case VALUE_NATIVE: return call_native(eval, callee.native, arguments);
    case VALUE_FUNCTION:
        return flow_region(eval, run_function, &(Call){callee.object->as_function, arguments});
    case VALUE_METHOD: {
        const Value *parts = callee.object->contents.items;
        return eval_call_on(eval, parts[0], parts[1], arguments);
    }
    case VALUE_MISSING: return missing_call(eval, callee, arguments);
    default: break;
    }
    Object *cls = value_class(eval, callee);
    Value method = class_lookup(eval, cls, "__call__");
    if (!value_is_set(method))
        eval_raise(eval, "TypeError", "'%s' object is not callable", class_name(cls));
    return eval_call(eval, attribute_bind(eval, method, callee, cls), arguments);
}

Value eval_call_on(Eval *eval, Value callee, Value self, const Arguments *arguments) {
    Value few[8];
    int count = arguments->count + 1;
    Value *items = count <= COUNT_OF(few) ? few : ARENA_ARRAY(eval->arena, Value, count);
    items[0] = self;
    for (int i = 1; i < count; i++)
        items[i] = arguments->items[i - 1];
    return eval_call(eval, callee, &(Arguments){items, count, arguments->keywords});
}

Value eval_call_with(Eval *eval, Value callee, const Value *items, int count) {
    return eval_call(eval, callee, &(Arguments){items, count, NULL});
}

Value eval_call_method(Eval *eval, Value self, const char *name, const Value *items, int count) {
    return eval_call_with(eval, eval_attribute(eval, self, name), items, count);
}

Value eval_special(Eval *eval, Value self, const char *name, const Value *items, int count) {
    if (self.kind == VALUE_MISSING)
        eval_use_missing(eval, self);
    Object *cls = value_class(eval, self);
    Value method = class_lookup(eval, cls, name);
    if (!value_is_given(method))
        return value_unset();
    if (method.kind == VALUE_FUNCTION || (method.kind == VALUE_NATIVE && !method.native->flags &&
                                          map_get(&eval->native_owners, method.native)))
        return eval_call_on(eval, method, self, &(Arguments){items, count, NULL});
    return eval_call_with(eval, attribute_bind(eval, method, self, cls), items, count);
}
