/* The journalled heap. */
#include "frontend/eval/ahead.h"
#include "frontend/eval/rehearsal.h"
#include "frontend/flow/flow.h"

#include <string.h>

typedef struct Alias {
    Object *object;
    int64_t side;
    const Trap *trap; /* which also tells one join from another */
    struct Alias *next;
} Alias;

enum { MOST_ITEMS = 1 << 26, DEEPEST_EXACT_DESCENT = 2 };

Object *heap_new(Eval *eval, ValueKind kind, Object *cls) {
    Object *object = ARENA_NEW(eval->arena, Object);
    object->kind = kind;
    object->cls = cls;
    object->identity = ++eval->heap.objects;
    object->born = eval->now.in_setup ? 0 : eval->heap.clock;
    return object;
}

Checkpoint heap_checkpoint(Eval *eval) {
    Checkpoint checkpoint = {eval->heap.journal.count, ++eval->heap.clock, eval->now.epoch};
    eval->now.epoch = checkpoint.epoch;
    return checkpoint;
}

void heap_commit(Eval *eval, Checkpoint checkpoint) {
    int kept = checkpoint.entries;
    /* A module's top level may run in the middle of a trial, which has yet to save these. */
    for (int i = eval->heap.journal.count - 1; checkpoint.outer_epoch == 0 && i >= kept; i--)
        eval->heap.journal.items[i].object->saved = eval->heap.journal.items[i].saved;
    for (int i = kept; i < eval->heap.journal.count; i++) {
        const JournalEntry *entry = &eval->heap.journal.items[i];
        if (entry->object->born < checkpoint.outer_epoch && entry->saved < checkpoint.outer_epoch)
            eval->heap.journal.items[kept++] = *entry;
    }
    eval->heap.journal.count = kept;
    eval->now.epoch = checkpoint.outer_epoch;
}

void heap_rollback(Eval *eval, Checkpoint checkpoint) {
    while (eval->heap.journal.count > checkpoint.entries) {
        const JournalEntry *entry = &eval->heap.journal.items[--eval->heap.journal.count];
        if (entry->object->born < checkpoint.epoch) {
            entry->object->contents = entry->contents;
            entry->object->saved = entry->saved;
        }
    }
    heap_commit(eval, checkpoint);
}

static Value *copy_values(Eval *eval, const Value *values, int count, int capacity) {
    Value *copy = ARENA_ARRAY(eval->arena, Value, capacity);
    if (count > 0)
        memcpy(copy, values, (size_t)count * sizeof(Value));
    return copy;
}

/* A table rebuilds its index when it next needs one. */
static void reallocate(Eval *eval, Contents *contents, int capacity) {
    eval_spend(eval, capacity / 16);
    contents->items = copy_values(eval, contents->items, contents->count, capacity);
    if (contents->keys)
        contents->keys = copy_values(eval, contents->keys, contents->count, capacity);
    contents->capacity = capacity;
    contents->index = NULL;
}

Contents contents_copy(Eval *eval, const Contents *contents) {
    Contents copy = *contents;
    if (copy.capacity > 0)
        reallocate(eval, &copy, copy.count + 1);
    return copy;
}

bool contents_same(const Contents *a, const Contents *b) {
    bool same = a->count == b->count && value_same(a->payload, b->payload);
    for (int i = 0; same && i < a->count; i++)
        same = value_same(a->items[i], b->items[i]) &&
               (!a->keys || value_same(a->keys[i], b->keys[i]));
    return same;
}

void contents_splice(Eval *eval, Contents *contents, int at, int removed, const Value *items,
                     int count) {
    int64_t total = (int64_t)contents->count - removed + count;
    if (total > MOST_ITEMS)
        eval_limit(eval, "a container has more than %d items", MOST_ITEMS);
    int tail = contents->count - at - removed;
    bool overlaps = count > 0 && (uintptr_t)items - (uintptr_t)contents->items <
                                     (uintptr_t)contents->capacity * sizeof(Value);
    if (total > contents->capacity || overlaps) {
        int64_t needed = total > contents->count ? total : contents->count;
        reallocate(eval, contents, (int)(contents->count ? needed + needed / 2 : needed));
    }
    eval_spend(eval, tail / 64);
    if (tail > 0)
        memmove(contents->items + at + count, contents->items + at + removed,
                (size_t)tail * sizeof(Value));
    if (count > 0)
        memcpy(contents->items + at, items, (size_t)count * sizeof(Value));
    contents->count = (int)total;
}

Contents *heap_save(Eval *eval, Object *object) {
    if (object->born < eval->now.epoch && object->saved < eval->now.epoch) {
        VEC_PUSH(eval->arena, &eval->heap.journal,
                 (JournalEntry){object, object->contents, object->saved});
        object->saved = eval->heap.clock;
        object->contents = contents_copy(eval, &object->contents);
    }
    return &object->contents;
}

/* The links from a written object down to one of its sources. */
typedef struct Descent {
    const Alias *link;
    const struct Descent *above;
} Descent;

/* One join cannot have come from two of its sides at once. */
static bool is_consistent(const Descent *descent, const Alias *link) {
    bool is_same_join = false;
    for (; descent; descent = descent->above) {
        if (descent->link->trap == link->trap && descent->link->side == link->side)
            return true;
        is_same_join |= descent->link->trap == link->trap;
    }
    return !is_same_join;
}

typedef struct {
    Eval *eval;
    const Object *written;
    const Descent *descent;
    Map seen, sources;
} Spoiling;

static void spoil_joins(Spoiling *spoiling, Object *object, const Trap *trap) {
    Eval *eval = spoiling->eval;
    eval_check_depth(eval);
    eval_spend(eval, 1);
    if (map_get(&spoiling->seen, object))
        return;
    map_put(eval->arena, &spoiling->seen, object, object);
    if (object != spoiling->written && object->contents.payload.kind != VALUE_TRAP)
        heap_save(eval, object)->payload = (Value){.kind = VALUE_TRAP, .trap = trap};
    for (const Alias *link = object->joins; link; link = link->next) {
        if (is_consistent(spoiling->descent, link))
            spoil_joins(spoiling, link->object, trap ? trap : link->trap);
    }
}

/* Two objects may be one if they have a source in common. The ways down may multiply, so past a few
 * links each source is visited once, with no regard to sides. */
static void spoil_sources(Spoiling *anyhow, Object *object, const Descent *descent, int depth,
                          const Trap *trap) {
    Eval *eval = anyhow->eval;
    if (depth <= DEEPEST_EXACT_DESCENT) {
        spoil_joins(&(Spoiling){eval, anyhow->written, .descent = descent}, object, trap);
    } else if (map_get(&anyhow->sources, object)) {
        return;
    } else {
        map_put(eval->arena, &anyhow->sources, object, object);
        spoil_joins(anyhow, object, trap);
    }
    for (const Alias *link = object->sources; link; link = link->next)
        spoil_sources(anyhow, link->object, &(Descent){link, descent}, depth + 1,
                      trap ? trap : link->trap);
}

Contents *heap_touch(Eval *eval, Object *object) {
    heap_read(eval, object);
    if (object->read_only)
        flow_spring(eval, object->read_only);
    if (object->sources || object->joins)
        spoil_sources(&(Spoiling){eval, .written = object}, object, NULL, 0, NULL);
    return heap_save(eval, object);
}

/* Notes each source of `object` in `seen`, and gives the trap of a link to one in `wanted`. */
static const Trap *descend(Eval *eval, Object *object, const Trap *trap, Map *seen,
                           const Map *wanted) {
    eval_check_depth(eval);
    const Trap *found = map_get(wanted, object);
    if (found || map_get(seen, object))
        return found && trap->problem ? trap : found;
    map_put(eval->arena, seen, object, trap);
    for (const Alias *link = object->sources; link && !found; link = link->next)
        found = descend(eval, link->object, trap->problem ? trap : link->trap, seen, wanted);
    return found;
}

const Trap *heap_possible_alias(Eval *eval, Object *a, Object *b) {
    static const Trap unlinked = {0};
    Map of_a = {0};
    if (!a->sources && !b->sources)
        return NULL;
    descend(eval, a, &unlinked, &of_a, &(Map){0});
    return descend(eval, b, &unlinked, &(Map){0}, &of_a);
}

void heap_link(Eval *eval, Object *join, Object *source, int64_t side, const Trap *trap) {
    join->sources =
        arena_copy(eval->arena, &(Alias){source, side, trap, join->sources}, sizeof(Alias));
    source->joins =
        arena_copy(eval->arena, &(Alias){join, side, trap, source->joins}, sizeof(Alias));
}

const Contents *heap_read(Eval *eval, const Object *object) {
    if (object->contents.payload.kind == VALUE_TRAP)
        doubt_spring(eval, object->contents.payload.trap);
    if (eval->now.sights && object->kind != VALUE_DICT)
        ahead_see_whole(eval, object);
    return &object->contents;
}

static Changes collect(Eval *eval, Checkpoint since, int64_t born_before, bool originals) {
    Changes changes = {0};
    eval_spend(eval, (eval->heap.journal.count - since.entries) / 16);
    for (int i = since.entries; i < eval->heap.journal.count; i++) {
        const JournalEntry *entry = &eval->heap.journal.items[i];
        Object *object = entry->object;
        if (object->born >= born_before || map_get(&changes.contents, object))
            continue;
        const Contents *contents = originals ? &entry->contents : &object->contents;
        VEC_PUSH(eval->arena, &changes.objects, object);
        map_put(eval->arena, &changes.contents, object,
                arena_copy(eval->arena, contents, sizeof(Contents)));
    }
    return changes;
}

Changes heap_changes(Eval *eval, Checkpoint since, int64_t born_before) {
    return collect(eval, since, born_before, false);
}

Changes heap_originals(Eval *eval, Checkpoint since, int64_t born_before) {
    return collect(eval, since, born_before, true);
}

void heap_apply(Eval *eval, const Changes *changes) {
    for (int i = 0; i < changes->objects.count; i++) {
        Object *object = changes->objects.items[i];
        *heap_save(eval, object) = contents_copy(eval, heap_contents(changes, object));
    }
}

const Contents *heap_contents(const Changes *changes, const Object *object) {
    const Contents *contents = changes ? map_get(&changes->contents, object) : NULL;
    return contents ? contents : &object->contents;
}
