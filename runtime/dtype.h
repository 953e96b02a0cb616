/* Element types. Header only, so that every folder can share it. */
#ifndef RNNC_RUNTIME_DTYPE_H
#define RNNC_RUNTIME_DTYPE_H

#include <stdbool.h>
#include <stdint.h>

/* The most axes of any tensor, windows of a 3-D convolution batched over time included. */
enum { MAX_RANK = 12 };

/* X(enumerator, name, bytes). Compiled libraries store these numbers: append only.
 * A bool is a byte; any value but 0 reads as true, and true is written as 1. */
#define DTYPES(X)                                                                                  \
    X(F32, "f32", 4)                                                                               \
    X(F64, "f64", 8)                                                                               \
    X(F16, "f16", 2)                                                                               \
    X(BF16, "bf16", 2)                                                                             \
    X(I64, "i64", 8)                                                                               \
    X(I32, "i32", 4)                                                                               \
    X(I16, "i16", 2)                                                                               \
    X(I8, "i8", 1)                                                                                 \
    X(U8, "u8", 1)                                                                                 \
    X(BOOL, "bool", 1)

#define DTYPE_ENUMERATOR(id, name, bytes) DTYPE_##id,
#define DTYPE_NAME(id, name, bytes) name,
#define DTYPE_BYTES(id, name, bytes) bytes,

typedef enum { DTYPES(DTYPE_ENUMERATOR) DTYPE_COUNT } DType;

/* One element: `real` for a floating-point type, otherwise `integer`. */
typedef union {
    double real;
    int64_t integer;
} Scalar;

static inline const char *dtype_name(DType dtype) {
    static const char *const names[] = {DTYPES(DTYPE_NAME)};
    return names[dtype];
}

static inline int dtype_bytes(DType dtype) {
    static const int bytes[] = {DTYPES(DTYPE_BYTES)};
    return bytes[dtype];
}

static inline bool dtype_is_float(DType dtype) {
    return dtype <= DTYPE_BF16;
}

/* These are stored, moved and cast, but never computed in. */
static inline bool dtype_is_half(DType dtype) {
    return dtype == DTYPE_F16 || dtype == DTYPE_BF16;
}

static inline bool dtype_is_unsigned(DType dtype) {
    return dtype == DTYPE_U8 || dtype == DTYPE_BOOL;
}

#endif
