/* Attributes that calls write, but never read before writing them, are not state.
 *
 * Each attribute that a call changes is first taken for such scratch: later rounds start with a
 * trap in its place, and only if that springs does its name count as state. */
#include "frontend/entry/entry.h"

static uint64_t place_of(Value key) {
    return trace_mix(key.string->hash, 0);
}

static bool is_scratch_name(Eval *eval, Value key) {
    return key.kind == VALUE_STR && flow_lesson(eval, place_of(key)) == 0;
}

void scratch_hide(Eval *eval, Scratch *scratch) {
    for (int i = scratch->attributes.count - 1; i >= 0; i--) {
        const Attribute *attribute = &scratch->attributes.items[i];
        if (!is_scratch_name(eval, attribute->key)) {
            VEC_REMOVE(&scratch->attributes, i);
            scratch->changed = true;
        }
    }
    for (int i = 0; i < scratch->attributes.count; i++) {
        const Attribute *attribute = &scratch->attributes.items[i];
        Trap trap = {place_of(attribute->key), 1, eval->now.region->epoch, "an attribute was lost"};
        table_set(eval, attribute->table, attribute->key,
                  (Value){.kind = VALUE_TRAP, .trap = flow_trap(eval, trap)});
    }
}

static void remember(Eval *eval, Scratch *scratch, Object *table, Value key) {
    const void *pair[] = {table, key.string};
    if (map_get_bytes(&scratch->known, (const void *)pair, sizeof pair))
        return;
    map_put_bytes(eval->arena, &scratch->known, (const void *)pair, sizeof pair, table);
    VEC_PUSH(eval->arena, &scratch->attributes, (Attribute){table, key});
    scratch->changed = true;
}

static void restore_table(Eval *eval, Scratch *scratch, Object *table, const Contents *first) {
    Object *original = value_dict(eval).object;
    original->contents = contents_copy(eval, first);
    Contents now = contents_copy(eval, &table->contents);
    *heap_save(eval, table) = (Contents){0};
    for (int i = 0; i < now.count; i++) {
        Value item = now.items[i];
        Value old = table_get(eval, original, now.keys[i]);
        if (!value_same(item, old) && is_scratch_name(eval, now.keys[i])) {
            remember(eval, scratch, table, now.keys[i]);
            item = old;
        }
        if (value_is_set(item))
            table_set(eval, table, now.keys[i], item);
    }
}

void scratch_restore(Eval *eval, Scratch *scratch, const Changes *first) {
    for (int i = 0; i < first->objects.count; i++) {
        Object *table = first->objects.items[i];
        if (table->kind == VALUE_DICT && table->holds_attributes &&
            !value_is_set(table->contents.payload))
            restore_table(eval, scratch, table, heap_contents(first, table));
    }
}
