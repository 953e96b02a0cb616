/* The VM's loops against scalar twins, at sizes around their rows, tiles and blocks. */
#include "runtime/element.h"
#include "runtime/vm/matmul.h"
#include "runtime/vm/rows.h"
#include "tests/unit/suite.h"

#include <float.h>

/* Small whole numbers, so that sums are exact in every type. The memory is misaligned. */
static void *numbers(DType dtype, int64_t count, int seed) {
    char *data = (char *)arena_alloc(test_arena, count + 1, dtype_bytes(dtype)) + 1;
    for (int64_t i = 0; i < count; i++)
        rt_set_real(data, dtype, i, (double)((i * i * 7 + i * seed + seed) % 11 - 5));
    return data;
}

static double apply(Op op, double x) {
    float in = (float)x, out;
    vm_row_compute(op, DTYPE_F32, 1, &out, &in, NULL);
    return out;
}

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

/* The worst relative error over every 997th f32 whose true result is a normal number. */
static double worst_error(Op op, double (*exact)(double)) {
    double worst = 0;
    float x[VM_ROW_LENGTH], y[VM_ROW_LENGTH];
    for (uint64_t bits = 0; bits <= UINT32_MAX;) {
        for (int i = 0; i < VM_ROW_LENGTH; i++, bits += 997)
            x[i] = rt_bits_float((uint32_t)bits);
        vm_row_compute(op, DTYPE_F32, VM_ROW_LENGTH, y, x, NULL);
        for (int i = 0; i < VM_ROW_LENGTH; i++) {
            double wanted = exact(x[i]), error = fabs((y[i] - wanted) / wanted);
            if (fabs(wanted) > FLT_MIN && fabs(wanted) < FLT_MAX && !(error <= worst))
                worst = isnan(error) ? INFINITY : error;
        }
    }
    return worst;
}

START_TEST(activations_are_accurate) {
    ck_assert_double_lt(worst_error(OP_EXP, exp), FLT_EPSILON);
    ck_assert_double_lt(worst_error(OP_TANH, tanh), 2 * FLT_EPSILON);
    ck_assert_double_lt(worst_error(OP_SIGMOID, sigmoid), 2 * FLT_EPSILON);
}
END_TEST

START_TEST(activations_saturate) {
    const double large[] = {105, 1e4, INFINITY};
    for (int i = 0; i < COUNT_OF(large); i++) {
        ck_assert(apply(OP_TANH, large[i]) == 1 && apply(OP_TANH, -large[i]) == -1);
        ck_assert(apply(OP_SIGMOID, large[i]) == 1 && apply(OP_SIGMOID, -large[i]) == 0);
        ck_assert(apply(OP_EXP, large[i]) == INFINITY && apply(OP_EXP, -large[i]) == 0);
    }
    ck_assert(apply(OP_TANH, 0) == 0 && apply(OP_EXP, 0) == 1);
    ck_assert(isnan(apply(OP_TANH, NAN)) && isnan(apply(OP_EXP, NAN)) &&
              isnan(apply(OP_SIGMOID, NAN)));
}
END_TEST

START_TEST(halves_round_to_nearest_even) {
    int wrong = 0;
    for (uint16_t half = 0; half < 0x7bff; half++) {
        float low = rt_from_f16(half), high = rt_from_f16(half + 1), middle = (low + high) / 2;
        wrong += rt_to_f16(low) != half || rt_to_f16(-low) != (half | 0x8000);
        wrong += rt_to_f16(middle) != half + half % 2;
        wrong += rt_to_f16(nextafterf(middle, high)) != half + 1;
    }
    ck_assert_int_eq(wrong, 0);
    ck_assert(rt_from_f16(1) == 0x1p-24F && rt_from_f16(0x7bff) == 65504);
    ck_assert(isinf(rt_from_f16(rt_to_f16(65520))) && isnan(rt_from_f16(rt_to_f16(NAN))));
    ck_assert(rt_to_bf16(0x1.01p0F) == 0x3f80 && rt_to_bf16(0x1.03p0F) == 0x3f82);
    ck_assert(isnan(rt_from_bf16(rt_to_bf16(rt_bits_float(0x7fffffff)))));
}
END_TEST

START_TEST(integers_wrap_and_never_trap) {
    int64_t a[] = {INT64_MIN, 7, -7}, b[] = {-1, 0, 2}, out[3];
    vm_row_compute(OP_DIV, DTYPE_I64, 3, out, a, b);
    ck_assert(out[0] == INT64_MIN && out[1] == 0 && out[2] == -3);
    vm_row_compute(OP_FMOD, DTYPE_I64, 3, out, a, b);
    ck_assert(out[0] == 0 && out[1] == 0 && out[2] == -1);
    uint8_t x = 200, sum;
    vm_row_compute(OP_ADD, DTYPE_U8, 1, &sum, &x, &x);
    ck_assert_int_eq(sum, 144);
}
END_TEST

static const int64_t LENGTHS[] = {0, 1, 3, 9, 256, 257, 600};

/* result[i, j] = x[j, rows - 1 - i] - y[j], which transposes, flips and broadcasts. */
static void check_pointwise(DType dtype, int64_t rows, int64_t columns) {
    int64_t shape[] = {rows, columns}, count = rows * columns;
    RtArray operands[] = {{numbers(dtype, count, 1), dtype, rows - 1, {-1, rows}},
                          {numbers(dtype, columns, 2), dtype, 0, {0, 1}}};
    RtArray result = {numbers(dtype, count, 3), dtype, 0, {columns, 1}};
    rt_array_pointwise(OP_SUB, 2, shape, &result, operands);
    int wrong = 0;
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            wrong += rt_real_at(result.data, dtype, i * columns + j) !=
                     rt_real_at(operands[0].data, dtype, j * rows + rows - 1 - i) -
                         rt_real_at(operands[1].data, dtype, j);
    ck_assert_int_eq(wrong, 0);
}

/* Reduces [rows, columns] along `axis`. */
static void check_reduction(Op op, DType dtype, int64_t rows, int64_t columns, int axis) {
    int64_t shape[] = {rows, columns};
    RtArray x = {numbers(dtype, rows * columns, 1), dtype, 0, {columns, 1}};
    RtArray result = {numbers(dtype, shape[1 - axis], 2), dtype, 0, {1, 1}};
    rt_array_reduce(op, 2, shape, 1U << axis, &result, &x);
    int wrong = 0;
    for (int64_t kept = 0; kept < shape[1 - axis]; kept++) {
        double total = op == OP_REDUCE_SUM ? 0 : dtype == DTYPE_I32 ? INT32_MIN : -INFINITY;
        for (int64_t k = 0; k < shape[axis]; k++) {
            double item =
                rt_real_at(x.data, dtype, k * x.strides[axis] + kept * x.strides[1 - axis]);
            total = op == OP_REDUCE_SUM ? total + item : fmax(total, item);
        }
        wrong += rt_real_at(result.data, dtype, kept) != total;
    }
    ck_assert_int_eq(wrong, 0);
}

START_TEST(nests_cover_every_position) {
    const DType dtypes[] = {DTYPE_F32, DTYPE_F64, DTYPE_I32};
    for (int pair = 0; pair < COUNT_OF(LENGTHS) * COUNT_OF(LENGTHS); pair++) {
        int64_t rows = LENGTHS[pair / COUNT_OF(LENGTHS)],
                columns = LENGTHS[pair % COUNT_OF(LENGTHS)];
        for (int type = 0; type < COUNT_OF(dtypes); type++) {
            check_pointwise(dtypes[type], rows, columns);
            for (int axis = 0; axis < 2; axis++) {
                check_reduction(OP_REDUCE_SUM, dtypes[type], rows, columns, axis);
                check_reduction(OP_REDUCE_MAX, dtypes[type], rows, columns, axis);
            }
        }
    }
}
END_TEST

START_TEST(accumulation_adds_repeats) {
    float sums[] = {1, 1, 1, 1};
    RtArray windows = {sums, DTYPE_F32, 0, {1, 1, 0}};
    RtArray x = {(float[]){1, 2, 3, 4, 5, 6}, DTYPE_F32, 0, {3, 1, 0}};
    rt_array_accumulate(3, (int64_t[]){2, 3, 2}, &windows, &x);
    ck_assert(sums[0] == 3 && sums[1] == 13 && sums[2] == 17 && sums[3] == 13);
}
END_TEST

/* Two batches of windows [rows, 2, depth], which overlap, times packed panels. */
static void check_matmul(DType dtype, DType stored, int64_t width, int64_t rows, int64_t depth,
                         int64_t columns) {
    int64_t panels = (columns + width - 1) / width, panel = 2 * depth * width;
    int64_t stride = columns + 1, count = 2 * rows * stride;
    VmMatmul product = {
        .batch = 1,
        .rows = 1,
        .depth = 2,
        .shape = {2, rows, 2, depth},
        .columns = columns,
        .panel_width = width,
        .backwards = rows % 2,
        .a = {numbers(dtype, rows + 2 * depth + 8, 1), dtype, 1, {3, 1, 1, 2}},
        .packed = {numbers(stored, 2 * panels * panel, 2), stored, 0, {panels * panel}},
        .result = {numbers(dtype, count, 3), dtype, 0, {rows * stride, stride, 1}},
    };
    vm_matmul(&product);

    /* The last column of each row lies outside the result, and must be left alone. */
    RtArray wanted = {numbers(dtype, count, 3), dtype, 0, {rows * stride, stride, 1}};
    for (int64_t first = 0; first < columns; first += width) {
        RtArray b = {product.packed.data,
                     stored,
                     first / width * panel,
                     {panels * panel, depth * width, width, 1}};
        int64_t shape[] = {2, rows, 2, depth, columns - first < width ? columns - first : width};
        wanted.offset = first;
        rt_array_matmul(1, 1, 2, shape, &wanted, &product.a, &b);
    }
    int wrong = 0;
    for (int64_t i = 0; i < count; i++)
        wrong += rt_real_at(product.result.data, dtype, i) != rt_real_at(wanted.data, dtype, i);
    ck_assert_msg(wrong == 0, "%s x %s, width %d: [%d, %d, %d]", dtype_name(dtype),
                  dtype_name(stored), (int)width, (int)rows, (int)depth, (int)columns);
}

START_TEST(tiles_match_the_plain_product) {
    const DType stored[] = {DTYPE_F32, DTYPE_F16, DTYPE_BF16, DTYPE_I8};
    const int64_t rows[] = {1, 2, 3, 5, 7, 8, 100}, depths[] = {0, 5, 129},
                  columns[] = {1, 16, 37, 90};
    for (int64_t width = 8; width <= 32; width *= 2)
        for (int m = 0; m < COUNT_OF(rows); m++)
            for (int k = 0; k < COUNT_OF(depths); k++)
                for (int n = 0; n < COUNT_OF(columns); n++) {
                    check_matmul(DTYPE_F64, DTYPE_F64, width / 2, rows[m], depths[k], columns[n]);
                    check_matmul(DTYPE_F32, DTYPE_F32, width, rows[m], depths[k], columns[n]);
                    check_matmul(DTYPE_F32, stored[1 + (m + n) % 3], width, rows[m], depths[k],
                                 columns[n]);
                }
}
END_TEST

int main(void) {
    return SUITE_RUN("vm_loops", activations_are_accurate, activations_saturate,
                     halves_round_to_nearest_even, integers_wrap_and_never_trap,
                     nests_cover_every_position, accumulation_adds_repeats,
                     tiles_match_the_plain_product);
}
