/* Running a generator ahead of whatever takes its items, as `next` and `zip` need. That is the same
 * as Python's turn taking only if neither side changes what the other looks at, so all else is
 * refused. */
#include "frontend/eval/ahead.h"

#include "frontend/eval/module.h"
#include "frontend/flow/flow.h"
#include "frontend/tensor/tensor.h"

#include <stdlib.h>

/* What an object, or one variable or key of it, held when it was looked at. */
typedef struct {
    Object *object;
    Value key;
    Value item;
    Contents contents; /* if there is no key */
} Sight;

typedef struct Sights {
    VEC(Sight) all;
    Map seen;
    int64_t newest; /* only objects up to this identity are noted */
} Sights;

static _Noreturn void refuse(Eval *eval, const char *which) {
    eval_unsupported(eval,
                     "a generator that is given to next or zip runs to its end at once, so %s; "
                     "loop over it directly, or make a list of it first",
                     which);
}

static bool is_new_sight(Eval *eval, Sights *sights, const Object *object, Value key) {
    const int64_t which[] = {(int64_t)(uintptr_t)object, key.kind, key.integer};
    if (llabs(object->identity) > sights->newest ||
        map_get_bytes(&sights->seen, which, sizeof which))
        return false;
    map_put_bytes(eval->arena, &sights->seen, which, sizeof which, object);
    return true;
}

static bool see_whole(Eval *eval, Sights *sights, Object *object) {
    if (!is_new_sight(eval, sights, object, value_unset()))
        return false;
    VEC_PUSH(eval->arena, &sights->all,
             (Sight){object, .contents = contents_copy(eval, &object->contents)});
    return true;
}

/* The items of lists are read in too many places to note each. */
static void see_lists(Eval *eval, Sights *sights, Value value) {
    eval_check_depth(eval);
    if (!value_is_sequence(value) || !see_whole(eval, sights, value.object))
        return;
    for (int i = 0; i < value.object->contents.count; i++)
        see_lists(eval, sights, value.object->contents.items[i]);
}

void ahead_see_whole(Eval *eval, const Object *object) {
    if (object->kind != VALUE_ITERATOR && object->kind != VALUE_GENERATOR &&
        object->kind != VALUE_FRAME)
        see_whole(eval, eval->now.sights, (Object *)object);
}

void ahead_see_item(Eval *eval, Object *holder, Value key, Value item) {
    see_lists(eval, eval->now.sights, item);
    if (is_new_sight(eval, eval->now.sights, holder, key))
        VEC_PUSH(eval->arena, &eval->now.sights->all, (Sight){holder, key, item, {0}});
}

static bool is_of_generator(const Object *object) {
    const Frame *frame = object->kind == VALUE_FRAME ? object->as_frame : NULL;
    return frame && (!frame->function || frame->function->node->is_generator);
}

static bool has_changed(Eval *eval, const Sight *sight) {
    Object *object = sight->object;
    if (!value_is_set(sight->key))
        return !contents_same(&sight->contents, &object->contents);
    if (object->kind == VALUE_STORAGE)
        return !value_same(sight->item, object->contents.payload);
    if (object->kind != VALUE_FRAME)
        return !value_same(sight->item, table_get(eval, object, sight->key));
    return !is_of_generator(object) &&
           !value_same(sight->item, object->contents.items[sight->key.integer]);
}

static bool any_has_changed(Eval *eval, const Sights *sights) {
    eval_spend(eval, sights->all.count / 16);
    for (int i = 0; i < sights->all.count; i++) {
        if (has_changed(eval, &sights->all.items[i]))
            return true;
    }
    return false;
}

void ahead_check(Eval *eval, const Sights *sights) {
    if (any_has_changed(eval, sights))
        refuse(eval, "nothing that it reads may change between its items");
}

typedef struct {
    Value generator;
    Object *items;
    Sights given; /* all that the items hold */
} Collection;

static void see_given(Eval *eval, Sights *given, Value item) {
    eval_check_depth(eval);
    if (item.kind == VALUE_TENSOR)
        see_whole(eval, given, tensor_view(eval, item)->storage);
    if (item.kind == VALUE_INSTANCE && item.object->attributes)
        see_whole(eval, given, item.object->attributes);
    if (item.kind < VALUE_TUPLE || item.kind > VALUE_SET || !see_whole(eval, given, item.object))
        return;
    for (int i = 0; i < item.object->contents.count; i++)
        see_given(eval, given, item.object->contents.items[i]);
}

static Flow take_item(Eval *eval, Value item, void *data) {
    Collection *collection = data;
    see_given(eval, &collection->given, item);
    list_append(eval, collection->items, item);
    return FLOW_NORMAL;
}

static void collect(Eval *eval, void *data) {
    Collection *collection = data;
    flow_for(eval, collection->generator, &(Consumer){take_item, collection});
}

static void check_change(Eval *eval, Object *object) {
    static const Trap used_up = {.problem = "a generator over this iterator has run to its end"};
    if (object->kind == VALUE_ITERATOR || object->kind == VALUE_GENERATOR)
        heap_save(eval, object)->payload = (Value){.kind = VALUE_TRAP, .trap = &used_up};
    else if (object != eval->no_grad && !is_of_generator(object))
        refuse(eval, "it may not change an object that was made outside it");
}

Value ahead_collect(Eval *eval, Object *generator, const Object *variables, Value source,
                    const Sights **read) {
    Sights *outer = eval->now.sights;
    Sights *sights = ARENA_NEW(eval->arena, Sights);
    sights->newest = eval->heap.objects;
    see_lists(eval, sights, source);
    Collection collection = {value_object(generator), value_list(eval, NULL, 0).object,
                             .given.newest = INT64_MAX};

    Checkpoint start = heap_checkpoint(eval);
    eval->now.sights = sights;
    bool done = eval_protect(eval, collect, &collection);
    eval->now.sights = outer;
    Thrown thrown = eval->thrown;
    if (!done && thrown.kind == THROW_EXCEPTION &&
        eval_would_catch(eval, thrown.handlers, thrown.exception))
        refuse(eval, "an exception from it cannot be caught");
    if (!done)
        eval_throw(eval, thrown);
    Changes changes = heap_changes(eval, start, start.epoch);
    heap_commit(eval, start);

    for (int i = 0; i < changes.objects.count; i++) {
        Object *object = changes.objects.items[i];
        int64_t age = llabs(object->identity);
        bool is_its_own = age >= variables->identity && age <= generator->identity;
        if (!is_its_own && age <= sights->newest)
            check_change(eval, object);
    }
    if (any_has_changed(eval, &collection.given))
        refuse(eval, "it may not change an item after yielding it");
    *read = sights;
    return value_object(collection.items);
}
