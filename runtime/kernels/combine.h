/* The ways in which `put` and `scan` combine two elements. Header only. */
#ifndef RNNC_RUNTIME_KERNELS_COMBINE_H
#define RNNC_RUNTIME_KERNELS_COMBINE_H

#include "runtime/dtype.h"

#include <math.h>

/* The library passes these numbers. */
typedef enum {
    RT_MODE_ASSIGN,
    RT_MODE_SUM,
    RT_MODE_PRODUCT,
    RT_MODE_MAXIMUM,
    RT_MODE_MINIMUM,
    RT_MODE_LOG_SUM_EXP,
} RtMode;

static inline double rt_log_add_exp(double a, double b) {
    if (a == b) /* infinities too */
        return a + M_LN2;
    return (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}

static inline double rt_combine_reals(RtMode mode, double a, double b) {
    switch (mode) {
    case RT_MODE_SUM: return a + b;
    case RT_MODE_PRODUCT: return a * b;
    case RT_MODE_MAXIMUM: return a > b || isnan(a) ? a : b;
    case RT_MODE_MINIMUM: return a < b || isnan(a) ? a : b;
    case RT_MODE_LOG_SUM_EXP: return rt_log_add_exp(a, b);
    default: return b;
    }
}

static inline int64_t rt_combine_integers(RtMode mode, int64_t a, int64_t b) {
    switch (mode) {
    case RT_MODE_SUM: return (int64_t)((uint64_t)a + (uint64_t)b);
    case RT_MODE_PRODUCT: return (int64_t)((uint64_t)a * (uint64_t)b);
    case RT_MODE_MAXIMUM: return a > b ? a : b;
    case RT_MODE_MINIMUM: return a < b ? a : b;
    default: return b;
    }
}

static inline Scalar rt_combine(RtMode mode, DType dtype, Scalar a, Scalar b) {
    if (dtype_is_float(dtype))
        return (Scalar){.real = rt_combine_reals(mode, a.real, b.real)};
    return (Scalar){.integer = rt_combine_integers(mode, a.integer, b.integer)};
}

#endif
