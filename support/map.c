#include "support/map.h"

#include <string.h>

#define BY_ADDRESS SIZE_MAX

typedef struct MapEntry {
    const void *key; /* NULL in a free entry */
    size_t length;   /* or BY_ADDRESS */
    uint64_t hash;
    const void *value;
} Entry;

static uint64_t mix(uint64_t bits) {
    bits *= 0x9E3779B97F4A7C15U;
    return bits ^ (bits >> 29);
}

uint64_t hash_bytes(const void *data, size_t length) {
    const unsigned char *bytes = data;
    uint64_t hash = length;
    for (; length >= 8; bytes += 8, length -= 8) {
        uint64_t word = 0;
        memcpy(&word, bytes, 8);
        hash = mix(hash ^ word);
    }
    uint64_t tail = 0;
    for (size_t i = 0; i < length; i++)
        tail = tail << 8 | bytes[i];
    return mix(mix(hash ^ tail));
}

static Entry probe_for(const void *key, size_t length) {
    uint64_t hash = length == BY_ADDRESS ? mix(mix((uintptr_t)key)) : hash_bytes(key, length);
    return (Entry){key, length, hash, NULL};
}

static bool same_key(const Entry *a, const Entry *b) {
    if (a->hash != b->hash || a->length != b->length)
        return false;
    return a->length == BY_ADDRESS ? a->key == b->key : memcmp(a->key, b->key, a->length) == 0;
}

static Entry *find(const Map *map, const Entry *probe) {
    for (size_t i = probe->hash;; i++) {
        Entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key || same_key(entry, probe))
            return entry;
    }
}

static void *get(const Map *map, Entry probe) {
    return map->count ? (void *)find(map, &probe)->value : NULL;
}

static void grow(Arena *arena, Map *map) {
    Map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 8};
    larger.entries = ARENA_ARRAY(arena, Entry, larger.capacity);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            *find(&larger, &map->entries[i]) = map->entries[i];
    *map = larger;
}

static void put(Arena *arena, Map *map, Entry probe, const void *value) {
    if (4 * (map->count + 1) > 3 * map->capacity)
        grow(arena, map);
    Entry *entry = find(map, &probe);
    if (!entry->key) {
        if (probe.length != BY_ADDRESS)
            probe.key = arena_copy(arena, probe.key, probe.length);
        *entry = probe;
        map->count++;
    }
    entry->value = value;
}

void *map_get(const Map *map, const void *address) {
    return get(map, probe_for(address, BY_ADDRESS));
}

void map_put(Arena *arena, Map *map, const void *address, const void *value) {
    put(arena, map, probe_for(address, BY_ADDRESS), value);
}

void *map_get_bytes(const Map *map, const void *key, size_t length) {
    return get(map, probe_for(key, length));
}

void map_put_bytes(Arena *arena, Map *map, const void *key, size_t length, const void *value) {
    put(arena, map, probe_for(key, length), value);
}

void *map_get_string(const Map *map, const char *key) {
    return map_get_bytes(map, key, strlen(key));
}

void map_put_string(Arena *arena, Map *map, const char *key, const void *value) {
    map_put_bytes(arena, map, key, strlen(key), value);
}
