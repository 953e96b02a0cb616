/* Memory that lives as long as one job, such as a compilation, and is freed all at once.
 *
 * Allocation never returns NULL. When memory runs out, control returns from the innermost
 * arena_guard instead, so a resource that is not arena memory must be registered with arena_defer
 * before the next allocation. Never allocate inside a callback of a C++ library. */
#ifndef RNNC_SUPPORT_ARENA_H
#define RNNC_SUPPORT_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef struct Arena Arena;

/* NULL when out of memory. */
Arena *arena_create(void);

/* Runs the deferred actions, newest first, then frees everything. Accepts NULL. */
void arena_destroy(Arena *arena);

/* Runs `job`, and gives its result, or false if it ran out of memory. Guards nest. */
bool arena_guard(Arena *arena, bool (*job)(void *data), void *data);

/* Leaves the innermost guard, as a failed allocation does. */
_Noreturn void arena_fail(Arena *arena);

/* Whether any allocation has failed. */
bool arena_exhausted(const Arena *arena);

/* Bytes taken from the system so far. */
size_t arena_footprint(const Arena *arena);

/* Zeroed memory for `count` items, aligned to 16 bytes. */
void *arena_alloc(Arena *arena, size_t count, size_t item_size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *data, size_t bytes) __attribute__((returns_nonnull));

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, (size_t)(count), sizeof(Type)))

char *arena_strdup(Arena *arena, const char *string);
char *arena_strndup(Arena *arena, const char *string, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Calls release(resource) when the arena is destroyed, or at once if it cannot be recorded. */
void arena_defer(Arena *arena, void (*release)(void *resource), void *resource);

#endif
