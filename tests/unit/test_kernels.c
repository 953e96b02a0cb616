/* The irregular kernels against their definitions. The losses are tested against PyTorch. */
#include "runtime/call.h"
#include "runtime/kernels/combine.h"
#include "tests/unit/suite.h"

#include <complex.h>
#include <stdlib.h>

#define SHAPE(...)                                                                                 \
    COUNT_OF(((int64_t[]){__VA_ARGS__})), (int64_t[]) {                                            \
        __VA_ARGS__                                                                                \
    }

/* Scratch comes straight from malloc, so that a sanitizer sees where it ends. */
static void *scratch(int64_t words) {
    void *memory = malloc(words * sizeof(int64_t));
    arena_defer(test_arena, free, memory);
    return memory;
}

static double *uniform(int64_t seed, int64_t first, int64_t count) {
    double *numbers = ARENA_ARRAY(test_arena, double, count);
    RtTensor tensors[] = {{(int64_t[]){seed, first}, DTYPE_I64, SHAPE(2)},
                          {numbers, DTYPE_F64, SHAPE(count)}};
    ck_assert(rt_kernel_random(NULL, 0, tensors, NULL));
    return numbers;
}

START_TEST(random_numbers_are_uniform_and_seekable) {
    enum { COUNT = 100000, BINS = 10 };
    const double *numbers = uniform(7, 0, COUNT);
    int bins[BINS] = {0};
    for (int i = 0; i < COUNT; i++)
        bins[(int)(numbers[i] * BINS)]++;
    for (int bin = 0; bin < BINS; bin++)
        ck_assert_int_lt(abs(bins[bin] - COUNT / BINS), 400);
    ck_assert(uniform(7, 500, 1)[0] == numbers[500]);
    ck_assert(uniform(8, 500, 1)[0] != numbers[500]);
}
END_TEST

static void check_fft(int64_t n, bool inverse) {
    double complex *x = (double complex *)uniform(n, 0, 4 * n), *y = scratch(4 * n);
    RtTensor tensors[] = {{x, DTYPE_F64, SHAPE(2, n, 2)},
                          {y, DTYPE_F64, SHAPE(2, n, 2)},
                          {scratch(40 * n), DTYPE_F64, SHAPE(40 * n)}};
    ck_assert(rt_kernel_fft(NULL, 0, tensors, (int64_t[]){inverse}));
    double error = 0;
    for (int64_t k = 0; k < n; k++) {
        double complex sum = 0;
        for (int64_t j = 0; j < n; j++)
            sum += x[n + j] * cexp((inverse ? 2 : -2) * M_PI * I * (double)(j * k % n) / (double)n);
        error += cabs(sum - y[n + k]) / (double)n;
    }
    ck_assert_msg(error < 1e-15 * (double)(n + 4), "length %d is off by %g", (int)n, error);
}

START_TEST(fft_takes_any_length) {
    for (int64_t n = 1; n <= 140; n++)
        check_fft(n, n % 3 == 0);
    const int64_t longer[] = {257, 400, 512, 961, 1001};
    for (int i = 0; i < COUNT_OF(longer); i++)
        check_fft(longer[i], i % 2);
}
END_TEST

/* Whether position `a` of `x` sorts ahead of position `b`. */
static bool precedes(const double *x, int64_t a, int64_t b, bool descending) {
    double left = isnan(x[a]) ? INFINITY : x[a], right = isnan(x[b]) ? INFINITY : x[b];
    return left == right ? a < b : (left < right) != descending;
}

static void check_argsort(int64_t n, int64_t k, bool descending) {
    double *x = uniform(n, 0, n);
    for (int64_t i = 0; i < n; i++)
        x[i] = x[i] > 0.95 ? NAN : round(x[i] * 20 - 10); /* ties, and both zeros */
    int64_t *order = scratch(k);
    RtTensor tensors[] = {{x, DTYPE_F64, SHAPE(1, n)},
                          {order, DTYPE_I64, SHAPE(1, k)},
                          {scratch(4 * n), DTYPE_I64, SHAPE(4 * n)}};
    ck_assert(rt_kernel_argsort(NULL, 0, tensors, (int64_t[]){descending}));
    int wrong = 0;
    for (int64_t rank = 0; rank < k; rank++) {
        int64_t ahead = 0;
        for (int64_t other = 0; other < n; other++)
            ahead += precedes(x, other, order[rank], descending);
        wrong += ahead != rank;
    }
    ck_assert_int_eq(wrong, 0);
}

START_TEST(argsort_is_stable_with_nan_greatest) {
    for (int64_t n = 1; n < 200; n += 1 + n / 16)
        for (int64_t k = n; k > 0; k = 2 * k / 3) {
            check_argsort(n, k, false);
            check_argsort(n, k, true);
        }
}
END_TEST

START_TEST(scan_does_not_drift) {
    enum { LENGTH = 1 << 20 };
    float *x = scratch(LENGTH), *sums = x + LENGTH;
    for (int i = 0; i < LENGTH; i++)
        x[i] = 0.1F;
    RtTensor tensors[] = {{x, DTYPE_F32, SHAPE(1, LENGTH, 1)},
                          {sums, DTYPE_F32, SHAPE(1, LENGTH, 1)}};
    ck_assert(rt_kernel_scan(NULL, 0, tensors, (int64_t[]){RT_MODE_SUM}));
    ck_assert(sums[LENGTH - 1] == 0.1F * LENGTH);
}
END_TEST

START_TEST(put_combines_repeats_and_rejects_bad_indices) {
    int32_t x[] = {1, 2, 3};
    int64_t index[] = {2, 0, 2};
    RtTensor tensors[] = {{x, DTYPE_I32, SHAPE(3, 1)},
                          {index, DTYPE_I64, SHAPE(3)},
                          {(int32_t[]){10, 20, 30}, DTYPE_I32, SHAPE(3, 1)},
                          {x, DTYPE_I32, SHAPE(3, 1)}};
    ck_assert(rt_kernel_put(NULL, 0, tensors, (int64_t[]){RT_MODE_PRODUCT}));
    ck_assert(x[0] == 20 && x[1] == 2 && x[2] == 900);
    index[2] = 3;
    ck_assert(!rt_kernel_put(NULL, 0, tensors, (int64_t[]){RT_MODE_ASSIGN}));
    ck_assert(x[0] == 20 && x[2] == 900);
}
END_TEST

int main(void) {
    return SUITE_RUN("kernels", random_numbers_are_uniform_and_seekable, fft_takes_any_length,
                     argsort_is_stable_with_nan_greatest, scan_does_not_drift,
                     put_combines_repeats_and_rejects_bad_indices);
}
