/* What the runtime asks of the processor. Header only. */
#ifndef RNNC_RUNTIME_CPU_H
#define RNNC_RUNTIME_CPU_H

#include <stdint.h>
#include <time.h>

/* rt_cpu_level gives the x86-64 psABI level, from 1 to 4, and 1 on any other architecture.
 *
 * RT_FLOAT_MODE_OF_CALLS rounds to nearest, traps nothing and treats denormal numbers as zero. */

#if defined(__x86_64__)

enum { RT_FLOAT_MODE_OF_CALLS = 0x9fc0 };

static inline int rt_cpu_level(void) {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("x86-64-v4"))
        return 4;
    if (__builtin_cpu_supports("x86-64-v3"))
        return 3;
    return __builtin_cpu_supports("x86-64-v2") ? 2 : 1;
}

static inline uint64_t rt_swap_float_mode(uint64_t mode) {
    uint32_t old, next = (uint32_t)mode;
    __asm__ volatile("stmxcsr %0; ldmxcsr %1" : "=m"(old) : "m"(next) : "memory");
    return old;
}

static inline void rt_cpu_relax(void) {
    __builtin_ia32_pause();
}

#elif defined(__aarch64__)

enum { RT_FLOAT_MODE_OF_CALLS = 1 << 24 };

static inline int rt_cpu_level(void) {
    return 1;
}

static inline uint64_t rt_swap_float_mode(uint64_t mode) {
    uint64_t old;
    __asm__ volatile("mrs %0, fpcr; msr fpcr, %1" : "=&r"(old) : "r"(mode) : "memory");
    return old;
}

static inline void rt_cpu_relax(void) {
    __asm__ volatile("yield");
}

#else
#error "rnnc runs on x86-64 and AArch64"
#endif

/* Seconds since some fixed time. */
static inline double rt_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
