/* Frames, and finding a name in them, in the module and among the builtins. */
#include "frontend/eval/module.h"
#include "frontend/eval/rehearsal.h"
#include "frontend/flow/flow.h"

enum { MOST_CALL_DEPTH = 1000 };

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

void frame_enter(Eval *eval, Frame *frame) {
    if (++eval->now.depth > MOST_CALL_DEPTH)
        eval_limit(eval, "calls nest more than %d deep; is there an endless recursion?",
                   MOST_CALL_DEPTH);
    eval_spend(eval, 4);
    frame->caller = eval->now.frame;
    frame->location = frame->caller_location = NULL;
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
        undefined(eval, name);
    return value;
}

Value frame_load(Eval *eval, const char *name) {
    const Frame *frame = eval->now.frame;
    if (frame->namespace) {
        Value value = table_get(eval, frame->namespace, value_name(eval, name));
        if (value_is_set(value))
            return value;
    }
    int slot = 0;
    const Frame *owner = owner_of(frame, name, &slot);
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
