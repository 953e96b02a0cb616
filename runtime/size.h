/* Arithmetic on sizes, as ir/size.h defines it. Header only. */
#ifndef RNNC_RUNTIME_SIZE_H
#define RNNC_RUNTIME_SIZE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    RT_SIZE_CONSTANT,
    RT_SIZE_SYMBOL,
    RT_SIZE_THREADS,
    RT_SIZE_ADD,
    RT_SIZE_MUL,
    RT_SIZE_DIV,
    RT_SIZE_MINIMUM,
    RT_SIZE_MAXIMUM,
    RT_SIZE_LE,
    RT_SIZE_EQ,
} RtSizeKind;

/* Applies a kind from RT_SIZE_ADD on. False if the result has wrapped around. */
static inline bool rt_size_apply(RtSizeKind kind, int64_t a, int64_t b, int64_t *result) {
    switch (kind) {
    case RT_SIZE_ADD: return !__builtin_add_overflow(a, b, result);
    case RT_SIZE_MUL: return !__builtin_mul_overflow(a, b, result);
    case RT_SIZE_DIV:
        if (b == 0 || b == -1)
            return !__builtin_mul_overflow(a, b, result);
        *result = a / b - (a % b != 0 && (a < 0) != (b < 0));
        return true;
    case RT_SIZE_MINIMUM: *result = a < b ? a : b; return true;
    case RT_SIZE_MAXIMUM: *result = a > b ? a : b; return true;
    case RT_SIZE_LE: *result = a <= b; return true;
    default: *result = a == b; return true;
    }
}

/* The bytes of a dense tensor; -1 if a size is negative or the product overflows. */
static inline int64_t rt_size_bytes(int64_t item_bytes, int64_t rank, const int64_t *shape) {
    int64_t bytes = item_bytes;
    bool is_empty = false;
    for (int64_t axis = 0; axis < rank; axis++) {
        if (shape[axis] == 0)
            is_empty = true;
        else if (shape[axis] < 0 || __builtin_mul_overflow(bytes, shape[axis], &bytes))
            return -1;
    }
    return is_empty ? 0 : bytes;
}

#endif
