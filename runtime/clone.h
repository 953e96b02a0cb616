/* Hot loops are compiled twice on x86-64: for the baseline, and for AVX2 and FMA. The
 * choice is a test of a cached flag; unlike an ifunc, it works under every sanitizer. */
#ifndef RNNC_RUNTIME_CLONE_H
#define RNNC_RUNTIME_CLONE_H

#include <stdbool.h>

#if defined(__x86_64__)
#define RT_WIDE __attribute__((target("avx2,fma,f16c")))
static inline bool rt_has_wide_vectors(void) {
    return __builtin_cpu_supports("x86-64-v3");
}
#else
#define RT_WIDE
static inline bool rt_has_wide_vectors(void) {
    return false;
}
#endif

/* Defines `void name parameters` as `body arguments`, where `body` is always inlined. */
#define RT_CLONE(name, body, parameters, arguments)                                                \
    RT_WIDE static void name##_wide parameters {                                                   \
        body arguments;                                                                            \
    }                                                                                              \
    __attribute__((noinline)) static void name##_narrow parameters {                               \
        body arguments;                                                                            \
    }                                                                                              \
    void name parameters {                                                                         \
        if (rt_has_wide_vectors())                                                                 \
            name##_wide arguments;                                                                 \
        else                                                                                       \
            name##_narrow arguments;                                                               \
    }

#endif
