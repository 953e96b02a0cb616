/* Dicts and sets: arrays in order of insertion, with a hash index once they are large. */
#include "frontend/eval/ahead.h"
#include "frontend/eval/rehearsal.h"
#include "frontend/flow/flow.h"

#include <string.h>

enum { MOST_UNINDEXED = 8 };

static uint64_t hash_float(double real) {
    if (real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real)
        return (uint64_t)(int64_t)real;
    return hash_bytes(&real, sizeof real);
}

static uint64_t hash_items(Eval *eval, Values items, bool ordered) {
    eval_check_depth(eval);
    eval_spend(eval, items.count);
    uint64_t hash = 0;
    for (int i = 0; i < items.count; i++)
        hash = (ordered ? hash * 31 : hash) + trace_mix(0, value_hash(eval, items.items[i]));
    return hash;
}

static uint64_t hash_object(Eval *eval, Value value) {
    if (value.kind == VALUE_TUPLE || value.kind == VALUE_RANGE)
        return hash_items(eval, value_items(eval, value), true);
    if (class_is_subclass(value.object->cls, eval->classes[CLASS_FROZENSET]))
        return hash_items(eval, table_keys(eval, value.object), false);
    Value method = class_lookup(eval, value.object->cls, "__hash__");
    if (method.kind == VALUE_FUNCTION ||
        (method.kind == VALUE_NATIVE && value.kind == VALUE_INSTANCE))
        return (uint64_t)value_integer(eval, eval_call_with(eval, method, &value, 1));
    if (method.kind == VALUE_NONE || value.kind == VALUE_LIST || value.kind == VALUE_DICT ||
        value.kind == VALUE_SET)
        eval_raise(eval, "TypeError", "unhashable type: '%s'", value_type_name(eval, value));
    return (uint64_t)value.object->identity;
}

uint64_t value_hash(Eval *eval, Value value) {
    missing_refuse_result(eval, value);
    value = value.kind == VALUE_MISSING ? value : value_known(eval, value);
    switch (value.kind) {
    case VALUE_BOOL:
    case VALUE_INT: return (uint64_t)value.integer;
    case VALUE_FLOAT: return hash_float(value.real);
    case VALUE_STR:
    case VALUE_BYTES:
    case VALUE_MISSING: return value.string->hash;
    default: return value_is_object(value) ? hash_object(eval, value) : value.kind;
    }
}

static bool keys_equal(Eval *eval, Value key, uint64_t hash, Value other) {
    if (value_same(key, other))
        return true;
    if (key.kind == other.kind && (key.kind == VALUE_STR || key.kind == VALUE_INT))
        return false;
    return value_hash(eval, other) == hash && key.kind != VALUE_TENSOR &&
           other.kind != VALUE_TENSOR && eval_equal(eval, key, other);
}

/* At most half full. An entry is a position plus 1. */
static uint64_t index_mask(const Contents *contents) {
    return (UINT64_C(4) << (63 - __builtin_clzll((uint64_t)contents->capacity))) - 1;
}

static uint64_t first_probe(uint64_t hash) {
    return (hash * 0x9E3779B97F4A7C15U) >> 32;
}

static void index_add(int *index, uint64_t mask, uint64_t hash, int position) {
    uint64_t at = first_probe(hash);
    while (index[at & mask])
        at++;
    index[at & mask] = position + 1;
}

static void build_index(Eval *eval, Contents *contents) {
    uint64_t mask = index_mask(contents);
    int *index = ARENA_ARRAY(eval->arena, int, mask + 1);
    eval_spend(eval, contents->count / 4);
    for (int i = 0; i < contents->count; i++)
        index_add(index, mask, value_hash(eval, contents->keys[i]), i);
    contents->index = index;
}

/* A key's own __eq__ may change the table, so this works on a copy of its fields. */
static int find(Eval *eval, Object *table, Value key, uint64_t hash) {
    if (heap_read(eval, table)->count > MOST_UNINDEXED && !table->contents.index)
        build_index(eval, &table->contents);
    Contents contents = table->contents;
    int found = -1;
    if (contents.index) {
        uint64_t mask = index_mask(&contents);
        for (uint64_t at = first_probe(hash); found < 0 && contents.index[at & mask]; at++) {
            if (keys_equal(eval, key, hash, contents.keys[contents.index[at & mask] - 1]))
                found = contents.index[at & mask] - 1;
        }
    } else if (key.kind == VALUE_STR && table->holds_attributes) {
        for (int i = 0; found < 0 && i < contents.count; i++)
            found = value_same(key, contents.keys[i]) ? i : -1;
    } else {
        for (int i = 0; found < 0 && i < contents.count; i++)
            found = keys_equal(eval, key, hash, contents.keys[i]) ? i : -1;
    }
    return found < table->contents.count ? found : -1;
}

static Value known_key(Eval *eval, const Object *table, Value key) {
    if (key.kind == VALUE_RUNTIME_INT)
        flow_meet_key(eval, table, key.size);
    return key.kind == VALUE_MISSING ? key : value_known(eval, key);
}

static Value readable(Eval *eval, Value item) {
    if (item.kind == VALUE_TRAP)
        return doubt_read(eval, item.trap);
    if (item.kind == VALUE_MAYBE)
        item = flow_decide(eval, item.maybe->is_bound) ? item.maybe->value : item.maybe->otherwise;
    return item.kind == VALUE_CHOICE ? flow_choose(eval, item.choice) : item;
}

static void take_out(Eval *eval, Contents *contents, int at) {
    contents_splice(eval, contents, at, 1, NULL, 0);
    memmove(contents->keys + at, contents->keys + at + 1,
            (size_t)(contents->count - at) * sizeof(Value));
}

/* What a fork tells of an item goes into a copy, so that its sides still agree on the table. */
static const Contents *read_unordered(Eval *eval, Object *table, bool keeps_doubts) {
    const Contents *contents = heap_read(eval, table);
    Contents *copy = NULL;
    for (int i = 0; (table->holds_attributes || table->holds_doubts) && i < contents->count; i++) {
        if (keeps_doubts && doubt_is_trap(eval, contents->items[i]))
            continue;
        Value item = readable(eval, contents->items[i]);
        if (value_same(item, contents->items[i]))
            continue;
        if (!copy) {
            Contents own = contents_copy(eval, contents);
            contents = copy = arena_copy(eval->arena, &own, sizeof own);
        }
        copy->items[i] = item;
        if (!value_is_set(item))
            take_out(eval, copy, i--);
    }
    if (eval->now.sights)
        ahead_see_whole(eval, table);
    return contents;
}

static void require_order(Eval *eval, const Object *table) {
    if (value_same(table->contents.payload, flow_unknown_order()))
        eval_unsupported(eval, "only the run time knows the order of this dict's keys; give each "
                               "key a first value, such as None");
}

static const Contents *read_all(Eval *eval, Object *table) {
    require_order(eval, table);
    return read_unordered(eval, table, false);
}

int table_count(Eval *eval, Object *table) {
    const Contents *contents = read_unordered(eval, table, false);
    for (int i = 0; eval->now.rehearsed && i < contents->count; i++)
        doubt_refuse_presence(eval, contents->items[i]);
    return contents->count;
}

int contents_find_key(const Contents *contents, Value key, int guess) {
    if (guess < contents->count && value_same(contents->keys[guess], key))
        return guess;
    for (int i = 0; i < contents->count; i++) {
        if (value_same(contents->keys[i], key))
            return i;
    }
    return -1;
}

Value table_get(Eval *eval, Object *table, Value key) {
    bool is_name = key.kind == VALUE_STR && !key.string->unknown;
    key = is_name ? key : known_key(eval, table, key);
    int at = find(eval, table, key, is_name ? key.string->hash : value_hash(eval, key));
    /* A name from an absent package may stand for any of the other keys. */
    if (at < 0 && key.kind == VALUE_MISSING && table->contents.count > 0 && !eval_in_library(eval))
        eval_use_missing(eval, key);
    Value item = at < 0 ? value_unset() : readable(eval, table->contents.items[at]);
    if (eval->now.sights)
        ahead_see_item(eval, table, key, item);
    return item;
}

void table_set(Eval *eval, Object *table, Value key, Value item) {
    key = known_key(eval, table, key);
    uint64_t hash = value_hash(eval, key);
    int at = find(eval, table, key, hash);
    if (at >= 0 && value_same(table->contents.items[at], item))
        return;
    Contents *contents = heap_touch(eval, table);
    if (at >= 0) {
        /* On the paths where the key is new, it belongs at the end. */
        if (flow_may_be_absent(contents->items[at]) && at + 1 < contents->count &&
            !table->holds_attributes)
            contents->payload = flow_unknown_order();
        contents->items[at] = item;
        return;
    }
    at = contents->count;
    contents_splice(eval, contents, at, 0, &item, 1);
    if (!contents->keys)
        contents->keys = ARENA_ARRAY(eval->arena, Value, contents->capacity);
    contents->keys[at] = key;
    if (contents->index)
        index_add(contents->index, index_mask(contents), hash, at);
}

/* Takes out the entry for `position`, and renumbers the keys after it. */
static void index_remove(Eval *eval, Contents *contents, int position) {
    int *index = contents->index;
    uint64_t mask = index_mask(contents);
    uint64_t at = first_probe(value_hash(eval, contents->keys[position]));
    while (index[at & mask] && index[at & mask] != position + 1)
        at++;
    index[at & mask] = 0;
    for (at++; index[at & mask]; at++) {
        int moved = index[at & mask] - 1;
        index[at & mask] = 0;
        index_add(index, mask, value_hash(eval, contents->keys[moved]), moved);
    }
    if (position + 1 == contents->count)
        return;
    eval_spend(eval, (int64_t)(mask / 512));
    for (uint64_t i = 0; i <= mask; i++)
        index[i] -= index[i] > position;
}

Value table_remove(Eval *eval, Object *table, Value key) {
    key = known_key(eval, table, key);
    int at = find(eval, table, key, value_hash(eval, key));
    if (at < 0)
        return value_unset();
    Contents *contents = heap_touch(eval, table);
    Value item = readable(eval, contents->items[at]);
    if (contents->index)
        index_remove(eval, contents, at);
    take_out(eval, contents, at);
    return item;
}

Contents table_copy(Eval *eval, Object *table) {
    return contents_copy(eval, read_all(eval, table));
}

Contents table_copy_with_doubts(Eval *eval, Object *table) {
    require_order(eval, table);
    return contents_copy(eval, read_unordered(eval, table, true));
}

void table_clear(Eval *eval, Object *table) {
    *heap_touch(eval, table) = (Contents){0};
}

Values table_keys(Eval *eval, Object *table) {
    const Contents *contents = read_all(eval, table);
    return (Values){contents->keys, contents->count};
}

Values table_items(Eval *eval, Object *table) {
    const Contents *contents = read_all(eval, table);
    return (Values){contents->items, contents->count};
}
