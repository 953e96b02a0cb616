/* Hash maps in an arena. A zeroed one is empty, and a missing key gives NULL.
 *
 * A map is keyed either by address or by content, never both. There is no iteration, so that no
 * output can depend on an address. */
#ifndef RNNC_SUPPORT_MAP_H
#define RNNC_SUPPORT_MAP_H

#include "support/arena.h"

#include <stdint.h>

typedef struct {
    struct MapEntry *entries;
    size_t count;
    size_t capacity;
} Map;

void *map_get(const Map *map, const void *address);
void map_put(Arena *arena, Map *map, const void *address, const void *value);

/* The map keeps its own copy of the key. */
void *map_get_bytes(const Map *map, const void *key, size_t length);
void map_put_bytes(Arena *arena, Map *map, const void *key, size_t length, const void *value);
void *map_get_string(const Map *map, const char *key);
void map_put_string(Arena *arena, Map *map, const char *key, const void *value);

uint64_t hash_bytes(const void *data, size_t length);

#endif
