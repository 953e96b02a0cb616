/* Frames, and finding a name in them, in the module and among the builtins. */
#include "frontend/eval/ahead.h"
#include "frontend/eval/module.h"
#include "frontend/eval/rehearsal.h"
#include "frontend/flow/flow.h"

#include <string.h>

enum { MOST_CALL_DEPTH = 1000, MOST_RUNTIME_RECURSIONS = 100 };

Frame *frame_new(Eval *eval, Frame *parent, const Scope *scope) {
    Frame *frame = frame_for_module(eval, parent->module);
    frame->parent = parent;
    frame->scope = scope;
    if (scope) {
        int count = scope->names.count + 1;
        frame->variables = heap_new(eval, VALUE_FRAME, NULL);
        frame->variables->as_frame = frame;
        frame->variables->contents = (Contents){
            .items = ARENA_ARRAY(eval->arena, Value, count), .count = count, .capacity = count};
    }
    return frame;
}

Frame *frame_for_module(Eval *eval, Module *module) {
    Frame *frame = ARENA_NEW(eval->arena, Frame);
    frame->module = module;
    frame->id = eval->trace;
    return frame;
}

/* Both sides of a run-time condition are evaluated, so a recursion that one ends does not end. */
static void refuse_runtime_recursion(Eval *eval, const Frame *frame) {
    int count = 0;
    const Frame *inner = frame;
    for (const Frame *at = frame->caller; at; at = at->caller) {
        if (at->function && at->function->node == frame->function->node) {
            count += at->answers != inner->answers;
            inner = at;
        }
    }
    if (count >= MOST_RUNTIME_RECURSIONS)
        eval_unsupported(eval,
                         "how deep %s() calls itself depends on the input; write it as a loop, or "
                         "give that size as a number",
                         frame->function->node->name);
}

void frame_enter(Eval *eval, Frame *frame) {
    if (++eval->now.depth > MOST_CALL_DEPTH)
        eval_limit(eval, "calls nest more than %d deep; is there an endless recursion?",
                   MOST_CALL_DEPTH);
    eval_spend(eval, 4);
    frame->caller = eval->now.frame;
    frame->location = frame->caller_location = NULL;
    frame->answers = eval->now.answers;
    if (frame->answers && frame->function && eval->now.depth > MOST_RUNTIME_RECURSIONS &&
        !frame->module->is_library)
        refuse_runtime_recursion(eval, frame);
    eval->now.frame = frame;
}

void frame_leave(Eval *eval, Frame *frame) {
    eval->now.frame = frame->caller;
    eval->now.depth--;
}

const char *frame_variable_name(const Frame *frame, int slot) {
    return slot < frame->scope->names.count ? frame->scope->names.items[slot] : NULL;
}

static Value bound_value(Eval *eval, const Frame *frame, int slot) {
    Value value = frame->variables->contents.items[slot];
    if (value.kind == VALUE_TRAP)
        return doubt_read(eval, value.trap);
    if (value.kind != VALUE_MAYBE && value_is_set(value))
        return value;
    if (value.kind == VALUE_MAYBE && value_is_set(value.maybe->otherwise))
        return flow_decide(eval, value.maybe->is_bound) ? value.maybe->value
                                                        : value.maybe->otherwise;
    const char *name = frame_variable_name(frame, slot);
    if (name) {
        Size is_bound = value_is_set(value) ? value.maybe->is_bound : eval_size(eval, 0);
        flow_check(eval, is_bound, "UnboundLocalError",
                   arena_printf(eval->arena, "the variable '%s' has no value yet", name));
    }
    return value_is_set(value) ? value.maybe->value : value_none();
}

Value frame_variable(Eval *eval, const Frame *frame, int slot) {
    Value value = bound_value(eval, frame, slot);
    if (eval->now.sights)
        ahead_see_item(eval, frame->variables, value_int(slot),
                       frame->variables->contents.items[slot]);
    return value.kind == VALUE_CHOICE ? flow_choose(eval, value.choice) : value;
}

static void set_variable(Eval *eval, const Frame *frame, int slot, Value value) {
    heap_save(eval, frame->variables)->items[slot] = value;
}

void frame_set_result(Eval *eval, Value result) {
    const Frame *frame = eval->now.frame;
    int slot = frame->scope->names.count;
    Value both[] = {frame->variables->contents.items[slot], result};
    /* A rehearsal goes on after a `return` that may not have been reached. */
    if (eval_is_rehearsing(eval) && value_is_set(both[0]))
        result = guess_among(eval, (Values){both, 2});
    set_variable(eval, frame, slot, result);
}

/* The innermost frame that has the variable; NULL for a global. */
static const Frame *owner_of(const Frame *frame, const char *name, int *slot) {
    for (; frame; frame = frame->parent) {
        if (!frame->scope)
            continue;
        *slot = scope_slot(frame->scope, name);
        if (*slot >= 0)
            return frame;
        if (map_get(&frame->scope->globals, name))
            break;
    }
    return NULL;
}

static _Noreturn void undefined(Eval *eval, const char *name) {
    Suggestion suggestion = {.wanted = name};
    for (const Frame *frame = eval->now.frame; frame; frame = frame->parent) {
        for (int i = 0; frame->scope && i < frame->scope->names.count; i++)
            suggest_name(frame->scope->names.items[i], &suggestion);
    }
    module_each_name(eval, eval->now.frame->module, suggest_name, &suggestion);
    eval_raise_gap(eval, "NameError",
                   arena_printf(eval->arena, "the name '%s' is not defined%s", name,
                                suggestion_text(eval, &suggestion)));
}

static Value load_global(Eval *eval, Module *module, const char *name) {
    Value value = module_get(eval, module, name, false);
    if (!value_is_set(value))
        value = table_get(eval, eval->native_builtins, value_name(eval, name));
    if (!value_is_set(value))
        value = module_get(eval, import_library(eval, "builtins"), name, true);
    /* Imports run late, so a cycle of them may reach a name sooner than it would in Python. */
    if (!value_is_set(value))
        value = module_get(eval, module, name, true);
    if (!value_is_set(value))
        value = module->absent_star;
    if (!value_is_set(value))
        undefined(eval, name);
    return value;
}

/* What the frames that have no variables hold, up to the one that has this name. */
static Value load_from_namespaces(Eval *eval, const Frame *owner, const char *name) {
    Value value = value_unset();
    for (const Frame *at = eval->now.frame; at != owner && !value_is_set(value); at = at->parent) {
        if (at->namespace && (at == eval->now.frame || at->is_open))
            value = table_get(eval, at->namespace, value_name(eval, name));
        else if (at->cls && strcmp(name, "__class__") == 0)
            value = value_object(at->cls);
    }
    return value;
}

Value frame_load(Eval *eval, const char *name) {
    const Frame *frame = eval->now.frame;
    int slot = 0;
    const Frame *owner = owner_of(frame, name, &slot);
    Value value = load_from_namespaces(eval, owner, name);
    if (value_is_set(value))
        return value;
    return owner ? frame_variable(eval, owner, slot) : load_global(eval, frame->module, name);
}

void frame_store(Eval *eval, const char *name, Value value) {
    const Frame *frame = eval->now.frame;
    int slot = 0;
    const Frame *owner = owner_of(frame, name, &slot);
    if (frame->namespace && value_is_set(value))
        table_set(eval, frame->namespace, value_name(eval, name), value);
    else if (frame->namespace)
        table_remove(eval, frame->namespace, value_name(eval, name));
    else if (owner)
        set_variable(eval, owner, slot, value);
    else
        module_set(eval, frame->module, name, value);
}

bool eval_in_library(Eval *eval) {
    return !eval->now.frame || eval->now.frame->module->is_library;
}
