/* The guesses of a rehearsal, and the traps that it leaves. */
#include "frontend/eval/rehearsal.h"
#include "frontend/flow/flow.h"
#include "frontend/tensor/tensor.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Trap trap;
    const Failure *failure;
    bool is_own;    /* it is a name that the failed statement binds */
    Value stand_in; /* what the rehearsal left there */
} Doubt;

void failure_throw(Eval *eval, const Failure *failure) {
    eval->syntax.diag->message = failure->report;
    eval_throw(eval, failure->thrown);
}

/* Another top-level statement that uses the value only fails in its turn, and needs no advice. */
void failure_throw_at_use(Eval *eval, const Failure *failure) {
    Failure advised = *failure;
    const Location *use = location_for_user(eval_location(eval));
    bool lacks_advice =
        failure->thrown.kind == THROW_UNSUPPORTED && !strchr(failure->thrown.message, '\n');
    if (lacks_advice && !failure->is_in_init && !eval->now.unit && use && !use->source->is_library)
        advised.thrown.message = arena_printf(
            eval->arena, "%s\n  %s:%d needs a value that depends on this; write the value out",
            failure->thrown.message, use->source->path, use->line);
    failure_throw(eval, &advised);
}

/* Guesses. */

/* Each guess is told from the others by its own copy of the string. */
static Value guess_new(Eval *eval, const char *reason, Values options) {
    const String *own = arena_copy(eval->arena, value_name(eval, reason).string, sizeof *own);
    map_put(eval->arena, &eval->guesses, own, arena_copy(eval->arena, &options, sizeof options));
    return (Value){.kind = VALUE_MISSING, .string = own};
}

Values guess_options(Eval *eval, const Value *value) {
    const Values *options =
        value->kind == VALUE_MISSING ? map_get(&eval->guesses, value->string) : NULL;
    return options ? *options : (Values){value, 1};
}

bool guess_is_own(Eval *eval, Value missing) {
    return map_get(&eval->guesses, missing.string) != NULL;
}

Value guess_among(Eval *eval, Values values) {
    VEC(Value) kept = {0};
    Map seen = {0};
    for (int i = 0; i < values.count; i++) {
        Values options = guess_options(eval, &values.items[i]);
        eval_charge(eval, 1 + options.count);
        for (int k = 0; k < options.count; k++) {
            Value option = options.items[k];
            bool matters = value_is_object(option) || option.kind == VALUE_MISSING;
            if (matters && !map_get(&seen, option.object)) {
                map_put(eval->arena, &seen, option.object, option.object);
                VEC_PUSH(eval->arena, &kept, option);
            }
        }
    }
    return guess_new(eval, "this value comes from code that did not run",
                     (Values){kept.items, kept.count});
}

Value guess_for_failure(Eval *eval, Value guess, const Failure *failure) {
    guess = guess_among(eval, (Values){&guess, 1});
    guess = guess_new(eval, failure->thrown.message, guess_options(eval, &guess));
    map_put(eval->arena, &eval->failures, guess.string, failure);
    map_put(eval->arena, &eval->absent_results, guess.string, guess.string);
    return guess;
}

/* Traps. */

static Value trap_of(Eval *eval, Doubt doubt) {
    doubt.trap.problem = doubt.failure->thrown.message;
    const Doubt *kept = arena_copy(eval->arena, &doubt, sizeof doubt);
    map_put(eval->arena, &eval->doubts, &kept->trap, kept);
    return (Value){.kind = VALUE_TRAP, .trap = &kept->trap};
}

static Value trap_over(Eval *eval, Value stand_in) {
    return trap_of(eval, (Doubt){.failure = eval->now.rehearsed, .stand_in = stand_in});
}

static const Doubt *doubt_in(Eval *eval, Value value) {
    return value.kind == VALUE_TRAP ? map_get(&eval->doubts, value.trap) : NULL;
}

bool doubt_is_trap(Eval *eval, Value value) {
    return doubt_in(eval, value) != NULL;
}

void doubt_global(Eval *eval, Object *cell, const Failure *failure) {
    const Doubt *doubt = doubt_in(eval, cell->contents.payload);
    if (doubt && doubt->failure == failure)
        cell->contents.payload = trap_of(eval, (Doubt){{0}, failure, true, doubt->stand_in});
}

void doubt_spring(Eval *eval, const Trap *trap) {
    const Doubt *doubt = map_get(&eval->doubts, trap);
    if (!doubt)
        flow_spring(eval, trap);
    if (doubt->is_own || doubt->failure->is_in_init)
        failure_throw_at_use(eval, doubt->failure);
    Failure failure = *doubt->failure;
    failure.thrown.message = arena_printf(
        eval->arena,
        "%s\n  so the statement at %s:%d cannot run, and it may change something that the model "
        "uses\n  if that does not matter, put it under `if __name__ == \"__main__\":`; if it "
        "trains "
        "the model, give --model a new one, as in 'Net(...)'",
        failure.thrown.message, failure.statement->where.source->path,
        failure.statement->where.line);
    failure_throw(eval, &failure);
}

Value doubt_read(Eval *eval, const Trap *trap) {
    const Doubt *doubt = eval->now.rehearsed ? map_get(&eval->doubts, trap) : NULL;
    if (!doubt)
        doubt_spring(eval, trap);
    Value stand_in = doubt->stand_in;
    return value_is_object(stand_in) || stand_in.kind == VALUE_MISSING
               ? stand_in
               : guess_among(eval, (Values){0});
}

void doubt_refuse_presence(Eval *eval, Value item) {
    if (eval->now.rehearsed && item.kind == VALUE_MISSING && guess_is_own(eval, item))
        eval_use_missing(eval, item);
}

/* Objects. */

static void trap_contents(Eval *eval, Object *object) {
    if (object->contents.payload.kind != VALUE_TRAP)
        heap_save(eval, object)->payload = trap_over(eval, value_unset());
}

static Object *storage_of(Value tensor) {
    Value payload = tensor.object->contents.payload;
    return payload.kind == VALUE_VIEW ? payload.view->storage : tensor.object;
}

void doubt_variables(Eval *eval, Module *module) {
    for (int i = 0; !module->is_lazy && i < module->names.count; i++) {
        const char *name = module->names.items[i];
        Value value = module_peek(eval, module, name);
        bool is_code = value.kind == VALUE_CLASS || value.kind == VALUE_FUNCTION ||
                       value.kind == VALUE_MODULE || value.kind == VALUE_MISSING;
        if (!value_is_set(value) || is_code || strncmp(name, "__", 2) == 0)
            continue;
        doubt_deeply(eval, value);
        module_set(eval, module, name, guess_among(eval, (Values){0}));
    }
}

/* A package that adds methods of unknown name to Tensor is taken to leave the old ones alone. */
static bool is_class_of_the_user(Value value) {
    const Frame *body = value.kind == VALUE_CLASS ? value.object->as_class->body : NULL;
    return body && !body->module->is_library;
}

void doubt_object(Eval *eval, Value value) {
    Values options = guess_options(eval, &value);
    for (int i = 0; i < options.count; i++) {
        Value option = options.items[i];
        if (option.kind == VALUE_MODULE)
            doubt_variables(eval, option.object->as_module);
        else if (option.kind == VALUE_TENSOR)
            trap_contents(eval, storage_of(option));
        else if (option.kind == VALUE_INSTANCE || is_class_of_the_user(option))
            trap_contents(eval, object_attributes(eval, option.object));
        else if (option.kind == VALUE_LIST || option.kind == VALUE_DICT ||
                 option.kind == VALUE_SET || option.kind == VALUE_ITERATOR ||
                 option.kind == VALUE_GENERATOR)
            trap_contents(eval, option.object);
    }
}

Value doubt_additions(Eval *eval, const Object *container) {
    const Doubt *doubt = doubt_in(eval, container->contents.payload);
    return guess_among(eval, doubt ? (Values){&doubt->stand_in, 1} : (Values){0});
}

void doubt_holder(Eval *eval, Value container, Values values) {
    doubt_object(eval, container);
    if (container.kind == VALUE_INSTANCE)
        container = value_object(object_attributes(eval, container.object));
    if (container.kind != VALUE_LIST && container.kind != VALUE_DICT)
        return;
    Value both[] = {doubt_additions(eval, container.object), guess_among(eval, values)};
    heap_save(eval, container.object)->payload =
        trap_over(eval, guess_among(eval, (Values){both, 2}));
}

static bool is_data(Eval *eval, Value value) {
    if (value.kind != VALUE_INSTANCE)
        return value.kind == VALUE_TENSOR || (value.kind >= VALUE_TUPLE && value.kind <= VALUE_SET);
    return eval_truth(
        eval, eval_call_with(eval, eval_library_name(eval, "_rehearsal", "is_mutable"), &value, 1));
}

void doubt_deeply(Eval *eval, Value value) {
    VEC(Value) pending = {0};
    Map seen = {0};
    VEC_PUSH(eval->arena, &pending, value);
    while (pending.count > 0) {
        Value next = pending.items[--pending.count];
        Values parts = {0};
        if (next.kind == VALUE_MISSING && guess_is_own(eval, next)) {
            parts = guess_options(eval, &next);
        } else if (value_is_object(next) && !map_get(&seen, next.object) && is_data(eval, next)) {
            map_put(eval->arena, &seen, next.object, next.object);
            const Object *holder =
                next.kind == VALUE_INSTANCE ? object_attributes(eval, next.object) : next.object;
            parts = (Values){holder->contents.items, holder->contents.count};
            doubt_object(eval, next);
        }
        for (int i = 0; i < parts.count; i++)
            VEC_PUSH(eval->arena, &pending, parts.items[i]);
    }
}

/* Stretches. */

Stretch doubt_begin(Eval *eval) {
    return (Stretch){heap_checkpoint(eval), eval->heap.objects};
}

typedef struct {
    Eval *eval;
    bool is_whole_statement;
    bool has_lost; /* a value that was known */
} Merge;

static Value plain(Eval *eval, Value value) {
    const Doubt *doubt = doubt_in(eval, value);
    return doubt ? doubt->stand_in : value;
}

/* What stands in a variable, or under a key, that has one of these two values. */
static Value merged(Merge *merge, Value old, Value new) {
    Eval *eval = merge->eval;
    if (value_same(old, new))
        return old;
    Value both[] = {plain(eval, old), plain(eval, new)};
    Value either = value_is_set(old) ? guess_among(eval, (Values){both, 2}) : both[1];
    merge->has_lost |= value_is_set(old) && old.kind != VALUE_MISSING && old.kind != VALUE_TRAP;
    return merge->is_whole_statement ? trap_over(eval, either) : either;
}

static void merge_variables(Merge *merge, Object *variables, const Contents *old) {
    for (int i = 0; i < old->count; i++) {
        Value item = merged(merge, old->items[i], variables->contents.items[i]);
        heap_save(merge->eval, variables)->items[i] = item;
    }
}

/* The key may not be there at all, which only a guess can say: see doubt_refuse_presence. */
static Value added(Merge *merge, Value item) {
    item = plain(merge->eval, item);
    return merged(merge, value_unset(), guess_among(merge->eval, (Values){&item, 1}));
}

/* False if a key has gone or moved. */
static bool merge_table(Merge *merge, Object *table, const Contents *old) {
    Contents *now = heap_save(merge->eval, table);
    for (int i = 0; i < old->count; i++) {
        if (i >= now->count || !value_same(old->keys[i], now->keys[i]))
            return false;
    }
    for (int i = 0; i < now->count; i++) {
        Value item = now->items[i];
        now->items[i] = i < old->count ? merged(merge, old->items[i], item) : added(merge, item);
        table->holds_doubts |= now->items[i].kind == VALUE_TRAP;
    }
    return true;
}

/* Seeding cannot matter, as rnnc's random numbers are not PyTorch's anyway. */
static bool is_random_state(Eval *eval, const Object *object) {
    if (object->contents.payload.kind != VALUE_IR)
        return false;
    Value key = eval_library_name(eval, "_rehearsal", "random_state");
    return object == storage_of(key);
}

static void merge_object(Merge *merge, Object *object, const Contents *old) {
    Eval *eval = merge->eval;
    bool is_global = object->kind == VALUE_STORAGE && object->identity == 0;
    if (contents_same(old, &object->contents))
        return;
    if (object == eval->no_grad || is_random_state(eval, object)) {
        heap_save(eval, object)->payload = old->payload;
    } else if (is_global) {
        heap_save(eval, object)->payload = merged(merge, old->payload, object->contents.payload);
    } else if (object->kind == VALUE_FRAME) {
        merge_variables(merge, object, old);
    } else if (object->kind != VALUE_DICT || !merge_table(merge, object, old)) {
        merge->has_lost |= old->payload.kind != VALUE_TRAP;
        trap_contents(eval, object);
    }
}

static bool end_stretch(Merge merge, Stretch stretch) {
    Changes old = heap_originals(merge.eval, stretch.checkpoint, INT64_MAX);
    for (int i = 0; i < old.objects.count; i++) {
        Object *object = old.objects.items[i];
        if (llabs(object->identity) <= stretch.newest)
            merge_object(&merge, object, heap_contents(&old, object));
    }
    heap_commit(merge.eval, stretch.checkpoint);
    return merge.has_lost;
}

bool doubt_end(Eval *eval, Stretch stretch) {
    return end_stretch((Merge){.eval = eval}, stretch);
}

void doubt_end_statement(Eval *eval, Stretch stretch) {
    end_stretch((Merge){.eval = eval, .is_whole_statement = true}, stretch);
}
