#include "support/arena.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __has_feature
#define __has_feature(name) 0
#endif

/* Under AddressSanitizer only the bytes that were asked for are open, with a gap after each block.
 */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)0)
enum { GAP = 0 };
#endif

enum { ALIGNMENT = 16, CHUNK_BYTES = 64 * 1024 };

typedef struct Chunk {
    struct Chunk *next;
    _Alignas(ALIGNMENT) char bytes[];
} Chunk;

typedef struct Deferred {
    struct Deferred *next;
    void (*release)(void *resource);
    void *resource;
} Deferred;

struct Arena {
    Chunk *chunks;
    char *cursor;
    size_t room;
    size_t footprint;
    Deferred *deferred;
    jmp_buf *guard;
    bool exhausted;
};

Arena *arena_create(void) {
    return calloc(1, sizeof(Arena));
}

void arena_destroy(Arena *arena) {
    if (!arena)
        return;
    for (Deferred *action = arena->deferred; action; action = action->next)
        action->release(action->resource);
    while (arena->chunks) {
        Chunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
    free(arena);
}

bool arena_guard(Arena *arena, bool (*job)(void *data), void *data) {
    jmp_buf here;
    jmp_buf *outer = arena->guard;
    arena->guard = &here;
    if (setjmp(here)) {
        arena->guard = outer;
        return false;
    }
    bool succeeded = job(data);
    arena->guard = outer;
    return succeeded;
}

void arena_fail(Arena *arena) {
    arena->exhausted = true;
    if (!arena->guard)
        abort(); /* Only tests work outside a guard. */
    longjmp(*arena->guard, 1);
}

bool arena_exhausted(const Arena *arena) {
    return arena->exhausted;
}

size_t arena_footprint(const Arena *arena) {
    return arena->footprint;
}

static char *add_chunk(Arena *arena, size_t bytes) {
    Chunk *chunk = calloc(1, sizeof(Chunk) + bytes);
    if (!chunk)
        return NULL;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    arena->footprint += bytes;
    return chunk->bytes;
}

static void *try_alloc(Arena *arena, size_t count, size_t item_size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > PTRDIFF_MAX / 2)
        return NULL;
    if (bytes > CHUNK_BYTES / 4)
        return add_chunk(arena, bytes);
    bytes = (bytes ? (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT) + GAP;
    if (bytes > arena->room) {
        char *fresh = add_chunk(arena, CHUNK_BYTES);
        if (!fresh)
            return NULL;
        ASAN_POISON_MEMORY_REGION(fresh, CHUNK_BYTES);
        arena->cursor = fresh;
        arena->room = CHUNK_BYTES;
    }
    ASAN_UNPOISON_MEMORY_REGION(arena->cursor, count * item_size);
    arena->cursor += bytes;
    arena->room -= bytes;
    return arena->cursor - bytes;
}

void *arena_alloc(Arena *arena, size_t count, size_t item_size) {
    void *memory = try_alloc(arena, count, item_size);
    if (!memory)
        arena_fail(arena);
    return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t bytes) {
    void *copy = arena_alloc(arena, bytes, 1);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *arena_strdup(Arena *arena, const char *string) {
    return arena_strndup(arena, string, strlen(string));
}

char *arena_strndup(Arena *arena, const char *string, size_t length) {
    char *copy = arena_alloc(arena, length + 1, 1);
    return length ? memcpy(copy, string, length) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return string;
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t bytes = length < 0 ? 1 : (size_t)length + 1;
    char *string = arena_alloc(arena, bytes, 1);
    (void)vsnprintf(string, bytes, format, arguments);
    return string;
}

void arena_defer(Arena *arena, void (*release)(void *resource), void *resource) {
    Deferred *action = try_alloc(arena, 1, sizeof(Deferred));
    if (!action) {
        release(resource);
        arena_fail(arena);
    }
    *action = (Deferred){arena->deferred, release, resource};
    arena->deferred = action;
}
