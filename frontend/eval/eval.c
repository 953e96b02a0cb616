/* The evaluator's state, its budgets, and the current source position. */
#include "frontend/builtins/builtins.h"
#include "frontend/eval/module.h"

#include <pthread.h>

enum {
    MOST_STEPS = 30000000,
    MOST_MEGABYTES = 1024, /* beside the weights */
    STEPS_PER_AUDIT = 4096,
    STACK_RESERVE = 192 << 10, /* for what runs between two checks of the depth */
    MOST_STACK = 16 << 20,
};

static uintptr_t find_stack_floor(void) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return here - STACK_RESERVE;
    void *lowest = NULL;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    /* A host may run this on a stack of its own making, of which nothing is known. */
    if (here - (uintptr_t)lowest > size)
        return here - STACK_RESERVE;
    return here - (uintptr_t)lowest > MOST_STACK ? here - MOST_STACK
                                                 : (uintptr_t)lowest + STACK_RESERVE;
}

Eval *eval_create(Arena *arena, const FrontendOptions *options) {
    Eval *eval = ARENA_NEW(arena, Eval);
    eval->arena = arena;
    eval->options = options;
    eval->syntax = (Syntax){.arena = arena, .diag = ARENA_NEW(arena, Diag)};
    eval->syntax.diag->arena = arena;
    eval->steps_left = eval->next_audit = MOST_STEPS;
    eval->most_bytes = arena_footprint(arena) + ((size_t)MOST_MEGABYTES << 20);
    eval->stack_floor = find_stack_floor();

    eval->module = ir_new_module(arena);
    for (int i = 0; i < COUNT_OF(eval->truths); i++)
        eval->truths[i] = size_constant(&eval->module->sizes, i);
    VEC_PUSH(arena, &eval->formatted, eval->truths[0]); /* for SYNTAX_OPAQUE */
    eval->setup = ir_new_function(eval->module, "setup");
    eval->module->functions.count = 0;
    eval->now = (Context){.in_setup = true, .builder = ir_builder_at_end(eval->setup->body, NULL)};
    eval->no_grad = heap_new(eval, VALUE_STORAGE, NULL);
    eval->no_grad->contents.payload = value_bool(false);

    classes_create(eval);
    eval->native_builtins = value_dict(eval).object;
    natives_install(eval, eval->native_builtins, builtin_module("_builtins"), NULL);
    natives_install(eval, eval->native_builtins, reflection_functions, NULL);
    natives_install(eval, eval->native_builtins, iterator_functions, NULL);
    const BuiltinClass named[] = {
        CLASS_OBJECT, CLASS_TYPE,      CLASS_INT,   CLASS_BOOL,  CLASS_FLOAT,
        CLASS_STR,    CLASS_BYTES,     CLASS_TUPLE, CLASS_LIST,  CLASS_DICT,
        CLASS_SET,    CLASS_FROZENSET, CLASS_RANGE, CLASS_SLICE, CLASS_SUPER,
    };
    for (int i = 0; i < COUNT_OF(named); i++) {
        Object *cls = eval->classes[named[i]];
        table_set(eval, eval->native_builtins, value_name(eval, class_name(cls)),
                  value_object(cls));
    }
    table_set(eval, eval->native_builtins, value_name(eval, "NotImplemented"),
              value_not_implemented());
    table_set(eval, eval->native_builtins, value_name(eval, "__debug__"), value_bool(true));
    table_set(eval, eval->native_builtins, value_name(eval, "Ellipsis"),
              (Value){.kind = VALUE_ELLIPSIS});
    return eval;
}

Arena *eval_arena(Eval *eval) {
    return eval->arena;
}

static _Noreturn void exhaust(Eval *eval, int most, const char *unit) {
    eval->is_exhausted = true;
    const Module *package = import_running_package(eval);
    if (package)
        eval_limit(eval,
                   "importing '%s' takes more than %d %s; if the model does not need it, use it "
                   "only under `if __name__ == \"__main__\":`",
                   package->name, most, unit);
    eval_limit(eval, "evaluation takes more than %d %s; is there an endless loop?", most, unit);
}

void eval_spend(Eval *eval, int64_t steps) {
    if (eval->least_steps > 0 && (steps < 0 || steps > eval->steps_left - eval->least_steps))
        eval_throw(eval, (Thrown){THROW_OVERRUN, eval_location(eval), .message = "it takes long"});
    if (steps < 0 || steps > eval->steps_left)
        exhaust(eval, MOST_STEPS, "steps");
    eval->steps_left -= steps;
    if (eval->steps_left > eval->next_audit)
        return;
    if (arena_footprint(eval->arena) > eval->most_bytes)
        exhaust(eval, MOST_MEGABYTES, "MB");
    eval->next_audit = eval->steps_left - STEPS_PER_AUDIT;
    if (eval->module->sizes.overflowed)
        eval_limit(eval, "a size overflows 64 bits, or its formula is too complex");
}

void eval_charge(Eval *eval, int64_t steps) {
    eval->steps_left -= steps < eval->steps_left ? steps : eval->steps_left;
}

void eval_check_depth(Eval *eval) {
    if ((uintptr_t)__builtin_frame_address(0) < eval->stack_floor)
        eval_limit(eval, "calls or values nest too deeply");
}

static const Location *location_of(Eval *eval, Frame *frame) {
    if (!frame)
        return NULL;
    if (!frame->caller_location)
        frame->caller_location = location_of(eval, frame->caller);
    if (!frame->node)
        return frame->caller_location;
    Location where = frame->node->where;
    const Location *last = frame->location;
    if (!last || last->line != where.line || last->column != where.column) {
        where.caller = frame->caller_location;
        frame->location = arena_copy(eval->arena, &where, sizeof where);
    }
    return frame->location;
}

const Location *eval_location(Eval *eval) {
    return location_of(eval, eval->now.frame);
}

IrBuilder *eval_builder(Eval *eval) {
    eval->now.builder.location = eval_location(eval);
    return &eval->now.builder;
}

bool eval_within(Eval *eval, int64_t steps, void (*job)(Eval *eval, void *data), void *data) {
    int64_t outer = eval->least_steps;
    int64_t start = eval->steps_left;
    eval->least_steps = steps > 0 && start > steps ? start - steps : 0;
    bool done = eval_protect(eval, job, data);
    outer -= start - eval->steps_left;
    eval->least_steps = outer > 0 ? outer : 0;
    return done;
}

bool eval_in_setup(Eval *eval, void (*job)(Eval *eval, void *data), void *data) {
    Context outer = eval->now;
    uint64_t trace = eval->trace;
    eval->now = (Context){
        .frame = outer.frame,
        .depth = outer.depth,
        .in_setup = true,
        .builder = ir_builder_at_end(eval->setup->body, NULL),
    };
    bool done = eval_within(eval, 0, job, data);
    eval->now = outer;
    eval->trace = trace;
    return done;
}
