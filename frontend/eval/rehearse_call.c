/* Rehearsing calls. The user's functions are followed. What a call into the library or an absent
 * package may change, where it cannot be made, is told by lib/_rehearsal.py. */
#include "frontend/eval/module.h"
#include "frontend/eval/rehearsal.h"

#include <string.h>

typedef struct {
    const Ast *node;
    const char *name; /* as the callee is written */
    Value callee, result;
    Arguments arguments;
    bool has_arguments; /* false if a guess was starred: they are then listed in no known place */
} Call;

static Value advice(Eval *eval, const char *function, const Value *operands, int count) {
    return eval_call_with(eval, eval_library_name(eval, "_rehearsal", function), operands, count);
}

static Values all_arguments(Eval *eval, const Arguments *arguments) {
    Object *all = value_list(eval, arguments->items, arguments->count).object;
    const Contents *named = arguments->keywords ? &arguments->keywords->contents : &(Contents){0};
    list_splice(eval, all, arguments->count, 0, named->items, named->count);
    return (Values){all->contents.items, all->contents.count};
}

static void make_call(Eval *eval, void *data) {
    Call *call = data;
    call->result = eval_call(eval, call->callee, &call->arguments);
}

static Value function_of(Value callee) {
    return callee.kind == VALUE_METHOD ? callee.object->contents.items[0] : callee;
}

/* Calls one of the user's functions or classes. Each parameter may be its default, or any of
 * `given`. */
static void call_blindly(Eval *eval, Value callee, Values given) {
    if (callee.kind == VALUE_CLASS && given.count > 0)
        callee = method_new(eval, class_lookup(eval, callee.object, "__init__"),
                            guess_among(eval, (Values){0}));
    Value bare = function_of(callee);
    const Function *function = bare.kind == VALUE_FUNCTION ? bare.object->as_function : NULL;
    if (!function || function->closure->module->is_library)
        return;
    const Ast *parameters = function->node->items[0];
    Value *guesses = ARENA_ARRAY(eval->arena, Value, parameters->count);
    Call call = {.callee = callee, .arguments = {guesses, 0, value_dict(eval).object}};
    for (int i = callee.kind == VALUE_METHOD; i < parameters->count; i++) {
        const Ast *parameter = parameters->items[i];
        Value either[] = {function->defaults[i], guess_among(eval, given)};
        Value guess = guess_among(eval, (Values){either, 2});
        if (parameter->parameter <= AST_POSITIONAL)
            guesses[call.arguments.count++] = guess;
        else if (parameter->parameter == AST_KEYWORD_ONLY)
            table_set(eval, call.arguments.keywords, value_name(eval, parameter->name), guess);
        else /* what it does with `*args` or `**options` cannot be followed */
            doubt_deeply(eval, guess);
    }
    rehearse_perhaps(eval, make_call, &call);
}

static Value receiver_of(const Call *call) {
    return call->callee.kind == VALUE_METHOD ? call->callee.object->contents.items[1]
                                             : value_none();
}

/* What an `__init__` skips may change whatever it touches, unless it only loads weights. */
static void distrust(Eval *eval, const Call *call) {
    if (!eval->now.rehearsed->is_in_init || strcmp(call->name, "load_state_dict") == 0)
        return;
    doubt_deeply(eval, receiver_of(call));
    doubt_deeply(eval, guess_among(eval, all_arguments(eval, &call->arguments)));
}

/* For a call that has failed, or that would do more with real data. */
static void doubt_targets(Eval *eval, void *data) {
    const Call *call = data;
    Values given = all_arguments(eval, &call->arguments);
    distrust(eval, call);
    if (call->callee.kind == VALUE_NATIVE && strcmp(call->name, "exec") == 0)
        doubt_object(eval, value_object(eval->now.frame->module->object));
    doubt_object(eval, arguments_keyword(eval, &call->arguments, "out"));
    Value question[] = {value_name(eval, call->name), receiver_of(call),
                        value_list(eval, given.items, given.count)};
    advice(eval, "lose_seed", &question[1], 1);
    Values targets = value_items(eval, advice(eval, "changed_by", question, COUNT_OF(question)));
    if (call->callee.kind != VALUE_METHOD && given.count > 0)
        given = (Values){given.items + 1, given.count - 1}; /* the first is the container itself */
    for (int i = 0; i < targets.count; i++)
        doubt_holder(eval, targets.items[i], given);
}

/* The name of a builtin, which holds whatever variable it is called through; or NULL. */
static const char *builtin_name(Value callee) {
    Value bare = function_of(callee);
    return bare.kind == VALUE_NATIVE ? bare.native->name : NULL;
}

/* Whatever is handed to code that does not run may be called by it, or be looped over. */
static void call_back(Eval *eval, void *data) {
    Value given = *(const Value *)data;
    Value bare = function_of(given);
    const Function *function = bare.kind == VALUE_FUNCTION ? bare.object->as_function : NULL;
    if (given.kind == VALUE_INSTANCE) {
        Values held = value_items(eval, advice(eval, "bound_in", &given, 1));
        Values methods = value_items(eval, advice(eval, "called_through", &given, 1));
        for (int i = 0; i < methods.count; i++)
            call_blindly(eval, methods.items[i], held);
    } else if (given.kind != VALUE_METHOD || (function && !function->closure->module->is_library)) {
        call_blindly(eval, given, (Values){0});
    } else if (function || builtin_name(given)) {
        const char *name = function ? function->node->name : builtin_name(given);
        doubt_targets(eval, &(Call){.name = name, .callee = given});
    }
}

static void call_each(Eval *eval, Values callees) {
    for (int i = 0; i < callees.count; i++) {
        Values options = guess_options(eval, &callees.items[i]);
        for (int k = 0; k < options.count; k++)
            eval_within(eval, 0, call_back, (void *)&options.items[k]);
    }
}

static void call_absent(Eval *eval, void *data) {
    const Call *call = data;
    Value absence = value_str(eval, call->callee.string->bytes);
    Values given = all_arguments(eval, &call->arguments);
    call_each(eval, given);
    distrust(eval, call);
    for (int i = 0; i < given.count; i++) {
        Value question[] = {absence, value_name(eval, call->name), given.items[i]};
        doubt_deeply(eval, advice(eval, "open_to_change", question, COUNT_OF(question)));
    }
}

/* These two reach the user's code that the library would have called, given real data. */
static void call_arguments(Eval *eval, void *data) {
    const Call *call = data;
    call_each(eval, all_arguments(eval, &call->arguments));
}

static void call_layers(Eval *eval, void *data) {
    const Call *call = data;
    call_each(eval, value_items(eval, advice(eval, "called_by", &call->callee, 1)));
}

void rehearse_failed_access(Eval *eval, const char *name, Values operands) {
    Call call = {.name = name, .arguments = {operands.items, operands.count, NULL}};
    eval_within(eval, 0, doubt_targets, &call);
}

static bool is_given_guess(Eval *eval, const Call *call, int ignored_at_end) {
    Values given = all_arguments(eval, &call->arguments);
    for (int i = 0; i < given.count - ignored_at_end; i++) {
        if (given.items[i].kind == VALUE_MISSING)
            return true;
    }
    return false;
}

/* A native takes a guess for an object like any other, and so may give a wrong answer. A view of a
 * dict that is in doubt would fail only later, when the dict is forgotten. */
static bool would_mislead(Eval *eval, const Call *call) {
    Value receiver = receiver_of(call);
    if (receiver.kind == VALUE_DICT && doubt_is_trap(eval, receiver.object->contents.payload))
        return true;
    Value bare = function_of(call->callee);
    bool is_native = bare.kind == VALUE_NATIVE ||
                     (bare.kind == VALUE_CLASS && bare.object->as_class->is_builtin);
    bool only_stores = strcmp(call->name, "setattr") == 0;
    return is_native && is_given_guess(eval, call, only_stores);
}

/* An item of any positional argument, or a keyword's value. */
static Value any_given_item(Eval *eval, const Call *call) {
    Values given = all_arguments(eval, &call->arguments);
    Value *items = ARENA_ARRAY(eval->arena, Value, given.count);
    for (int i = 0; i < given.count; i++)
        items[i] = i < call->arguments.count ? rehearse_part(eval, given.items[i]) : given.items[i];
    return guess_among(eval, (Values){items, given.count});
}

/* A call that failed may have given its receiver, or a part of what it was called on or with. */
static Value guess_result(Eval *eval, const Call *call) {
    Value receiver = receiver_of(call);
    Value first = call->arguments.count > 0 ? call->arguments.items[0] : value_none();
    if (receiver.kind == VALUE_LIST || receiver.kind == VALUE_DICT) {
        Value part = rehearse_part(eval, receiver);
        Value both[] = {part, value_list(eval, &part, 1)};
        return guess_among(eval, (Values){both, 2});
    }
    Value name = value_name(eval, call->name);
    if (receiver.kind == VALUE_NONE &&
        eval_truth(eval, advice(eval, "passes_items_on", &name, 1))) {
        Value result = advice(eval, "result_of", (Value[]){name, any_given_item(eval, call)}, 2);
        return guess_among(eval, (Values){&result, 1});
    }
    if (strcmp(call->name, "getattr") == 0 && first.kind == VALUE_INSTANCE)
        return rehearse_part(eval, value_object(object_attributes(eval, first.object)));
    bool wraps = call->callee.kind != VALUE_METHOD && first.kind == VALUE_MISSING;
    return guess_among(eval, (Values){wraps ? &first : &receiver, 1});
}

static void call_option(Eval *eval, void *data) {
    Call *call = data;
    if (call->callee.kind == VALUE_MISSING) {
        doubt_object(eval, arguments_keyword(eval, &call->arguments, "out"));
        call->result = call->callee;
        eval_within(eval, 0, call_absent, call);
        return;
    }
    call->name = builtin_name(call->callee) ? builtin_name(call->callee) : call->name;
    bool is_made =
        call->has_arguments && !would_mislead(eval, call) && rehearse_try(eval, make_call, call);
    if (!is_made || strcmp(call->name, "step") == 0)
        eval_within(eval, 0, doubt_targets, call);
    if (!call->has_arguments)
        call_blindly(eval, call->callee, all_arguments(eval, &call->arguments));
    if (!is_made || is_given_guess(eval, call, 0))
        eval_within(eval, 0, call_arguments, call);
    if (!is_made)
        eval_within(eval, 0, call_layers, call);
    /* The library's generator would fail only at its first item, when its sources are forgotten. */
    if (!is_made || (generator_is_fresh(call->result) &&
                     generator_is_of_library(call->result.object) && is_given_guess(eval, call, 0)))
        call->result = guess_result(eval, call);
}

static Value call_options(Eval *eval, Call call) {
    Value callee = call.callee;
    if (callee.kind != VALUE_MISSING || !guess_is_own(eval, callee)) {
        call_option(eval, &call);
        return call.result;
    }
    Values options = guess_options(eval, &callee);
    Value *results = ARENA_ARRAY(eval->arena, Value, options.count);
    for (int i = 0; i < options.count; i++) {
        Call option = call;
        option.callee = options.items[i];
        rehearse_perhaps(eval, call_option, &option);
        results[i] = option.result;
    }
    return guess_among(eval, (Values){results, options.count});
}

static void take_arguments(Eval *eval, void *data) {
    Call *call = data;
    call->arguments = eval_arguments(eval, call->node->items + 1, call->node->count - 1);
}

Value rehearse_call(Eval *eval, const Ast *node) {
    const Ast *callee = node->items[0];
    bool is_named = callee->kind == AST_NAME || callee->kind == AST_ATTRIBUTE;
    Call call = {node, is_named ? callee->name : "", .callee = rehearse_expression(eval, callee)};
    call.has_arguments = rehearse_try(eval, take_arguments, &call);
    if (!call.has_arguments) {
        Values loose = rehearse_items(eval, node->items + 1, node->count - 1);
        call.arguments = (Arguments){loose.items, loose.count, NULL};
    }
    eval->now.frame->node = node;
    return call_options(eval, call);
}

static void find_method(Eval *eval, void *data) {
    Call *call = data;
    call->callee = eval_attribute(eval, call->callee, call->name);
}

Value rehearse_method(Eval *eval, Value self, const char *name, const Arguments *arguments) {
    Call call = {.name = name, .callee = self, .arguments = *arguments, .has_arguments = true};
    return rehearse_try(eval, find_method, &call) ? call_options(eval, call)
                                                  : guess_among(eval, (Values){0});
}
