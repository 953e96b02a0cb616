/* The VM's hot loops are compiled twice on x86-64: for the baseline, and for AVX2 and FMA. The
 * choice is a test of a cached flag; unlike an ifunc, it works under every sanitizer. */
#ifndef RNNC_RUNTIME_VM_CLONE_H
#define RNNC_RUNTIME_VM_CLONE_H

#include <stdbool.h>

#if defined(__x86_64__)
#define VM_WIDE __attribute__((target("avx2,fma,f16c")))
static inline bool vm_has_wide_vectors(void) {
    return __builtin_cpu_supports("x86-64-v3");
}
#else
#define VM_WIDE
static inline bool vm_has_wide_vectors(void) {
    return false;
}
#endif

/* Defines `void name parameters` as `body arguments`, where `body` is always inlined. */
#define VM_CLONE(name, body, parameters, arguments)                                                \
    VM_WIDE static void name##_wide parameters {                                                   \
        body arguments;                                                                            \
    }                                                                                              \
    __attribute__((noinline)) static void name##_narrow parameters {                               \
        body arguments;                                                                            \
    }                                                                                              \
    void name parameters {                                                                         \
        if (vm_has_wide_vectors())                                                                 \
            name##_wide arguments;                                                                 \
        else                                                                                       \
            name##_narrow arguments;                                                               \
    }

#endif
