/* Measures what Python cannot. Each command prints one number.
 *
 *     probe peak           GFLOP/s of f32 multiply-adds on one core
 *     probe read BYTES     GB/s of reading that much memory, over and over
 *     probe load LIBRARY   milliseconds to load a compiled model and create an instance */
#include "rnnc/runtime.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64, CHAINS = 16 };
#elif defined(__AVX__)
enum { VECTOR_BYTES = 32, CHAINS = 12 };
#elif defined(__aarch64__)
enum { VECTOR_BYTES = 16, CHAINS = 24 };
#else
enum { VECTOR_BYTES = 16, CHAINS = 12 };
#endif

enum { STREAMS = 4, WORK = 1 << 18 };

typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Each of these does some work, and says how much. */

static double multiply_add(volatile Floats *memory, size_t count) {
    Floats factor = memory[count - 1];
    Floats sums[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = memory[0];
    for (int round = 0; round < WORK; round++) {
#pragma GCC unroll 24
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = sums[chain] * factor + factor;
    }
    for (int chain = 0; chain < CHAINS; chain++)
        memory[0] = sums[chain];
    return 2.0 * WORK * CHAINS * VECTOR_BYTES / sizeof(float);
}

/* Several streams at once keep more lines in flight than one does. */
static double read_all(volatile Floats *memory, size_t count) {
    size_t stream = count / STREAMS;
    size_t passes = 1 + (size_t)WORK * 8 / count;
    for (size_t pass = 0; pass < passes; pass++)
        for (size_t i = 0; i + 1 < stream; i += 2) {
#pragma GCC unroll 8
            for (size_t k = 0; k < 2 * (size_t)STREAMS; k++)
                (void)memory[k / 2 * stream + i + k % 2];
        }
    return (double)(passes * count * VECTOR_BYTES);
}

static int print_best_rate(double (*work)(volatile Floats *, size_t), size_t bytes) {
    size_t count = bytes / VECTOR_BYTES;
    Floats *memory = count ? aligned_alloc(VECTOR_BYTES, count * VECTOR_BYTES) : NULL;
    if (!memory)
        return 1;
    for (size_t i = 0; i < count; i++)
        memory[i] = (Floats){0} + 0.5F;
    double best = 0;
    double end = now() + 0.5;
    while (now() < end) {
        double start = now();
        double amount = work(memory, count);
        double rate = amount / (now() - start);
        best = rate > best ? rate : best;
    }
    free(memory);
    printf("%g\n", best * 1e-9);
    return 0;
}

static int print_load_time(const char *path) {
    double start = now();
    void *library = dlopen(path, RTLD_NOW);
    const RnncDescriptor *(*describe)(void) =
        library ? dlsym(library, RNNC_DESCRIPTOR_SYMBOL) : NULL;
    RnncInstance *instance = NULL;
    if (!describe || describe()->create(describe()->context, &instance, NULL) != RNNC_OK)
        return 1;
    printf("%g\n", (now() - start) * 1e3);
    describe()->destroy(instance);
    return 0;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "peak") == 0)
        return print_best_rate(multiply_add, VECTOR_BYTES);
    if (argc == 3 && strcmp(argv[1], "read") == 0)
        return print_best_rate(read_all, strtoull(argv[2], NULL, 10));
    if (argc == 3 && strcmp(argv[1], "load") == 0)
        return print_load_time(argv[2]);
    fprintf(stderr, "usage: probe peak | read BYTES | load LIBRARY\n");
    return 2;
}
