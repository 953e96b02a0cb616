/* Growable arrays in an arena. A zeroed one is empty. */
#ifndef RNNC_SUPPORT_VEC_H
#define RNNC_SUPPORT_VEC_H

#include "support/arena.h"

#define VEC(Type)                                                                                  \
    struct {                                                                                       \
        Type *items;                                                                               \
        int count;                                                                                 \
        int capacity;                                                                              \
    }

/* Appends the last argument, which may itself push to `vec`. Growth moves the items. */
#define VEC_PUSH(arena, vec, ...)                                                                  \
    do {                                                                                           \
        __typeof__(*(vec)->items) pushed_ = (__VA_ARGS__);                                         \
        if ((vec)->count == (vec)->capacity)                                                       \
            (vec)->items = (__typeof__((vec)->items))vec_grow(arena, (const void *)(vec)->items,   \
                                                              &(vec)->capacity, sizeof(pushed_));  \
        (vec)->items[(vec)->count++] = pushed_;                                                    \
    } while (0)

#define VEC_LAST(vec) ((vec)->items[(vec)->count - 1])

/* Removes one item and keeps the order of the rest. */
#define VEC_REMOVE(vec, index)                                                                     \
    vec_remove((void *)(vec)->items, &(vec)->count, index, sizeof(*(vec)->items))

void *vec_grow(Arena *arena, const void *items, int *capacity, size_t item_size)
    __attribute__((returns_nonnull));
void vec_remove(void *items, int *count, int index, size_t item_size);

#endif
