#include "support/vec.h"

#include <limits.h>
#include <string.h>

void *vec_grow(Arena *arena, const void *items, int *capacity, size_t item_size) {
    if (*capacity > INT_MAX / 2)
        arena_fail(arena);
    int larger = *capacity ? 2 * *capacity : 4;
    void *moved = arena_alloc(arena, (size_t)larger, item_size);
    if (items)
        memcpy(moved, items, (size_t)*capacity * item_size);
    *capacity = larger;
    return moved;
}

void vec_remove(void *items, int *count, int index, size_t item_size) {
    char *hole = (char *)items + (size_t)index * item_size;
    *count -= 1;
    memmove(hole, hole + item_size, (size_t)(*count - index) * item_size);
}
