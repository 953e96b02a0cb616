/* Vectorised nests against scalar twins, at sizes around the vector width. */
#include "tests/unit/native_rig.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST = 140 };

static const int fixed_lengths[] = {1, 2, 3, 7, 12, 16, 31, 33, 64, 77, 130};

/* A kernel along an axis of some length: one function builds it, and one runs and checks it. */
typedef struct {
    void (*build)(Rig *rig, Size length, int variant);
    void (*check)(Rig *rig, int length, int variant);
} Kernel;

static void check_at_both_guards(Rig *rig, const Kernel *kernel, int length, int variant) {
    for (int side = 0; side < 2; side++) {
        rig->guards_start = side;
        kernel->check(rig, length, variant);
    }
}

static void sweep_lengths(const Kernel *kernel, int variant) {
    for (int target = 0; target < RIG_TARGETS; target++) {
        Rig *rig = rig_create(target, PLAN_NEST);
        kernel->build(rig, rig_symbol(rig), variant);
        for (int length = 0; length <= LONGEST; length++) {
            rig->sizes[0] = length;
            check_at_both_guards(rig, kernel, length, variant);
        }
        for (int i = target % 2; i < COUNT_OF(fixed_lengths); i += 2) {
            rig = rig_create(target, PLAN_NEST);
            kernel->build(rig, rig_constant(rig, fixed_lengths[i]), variant);
            check_at_both_guards(rig, kernel, fixed_lengths[i], variant);
        }
    }
}

/* Small integers, whose sums are exact in any order. */
static float *filled(Rig *rig, int ref, int count) {
    float *data = rig_memory(rig, ref, count);
    for (int i = 0; i < count; i++)
        data[i] = (float)((i * 37 + ref) % 101 - 50);
    return data;
}

static int span(int length, int stride) {
    return length == 0 ? 0 : (length - 1) * (stride < 0 ? -stride : stride) + 1;
}

static int place(int index, int length, int stride) {
    return (stride < 0 ? index - (length - 1) : index) * stride;
}

static int strided_ref(Rig *rig, Size length, int stride) {
    Size offset = stride < 0 ? size_times(size_plus(length, -1), -stride) : NULL;
    return rig_ref(rig, DTYPE_F32, 1, &length, (Size[]){rig_constant(rig, stride)}, offset);
}

static const int stride_pairs[][2] = {{1, 1}, {0, 1}, {-1, 1}, {2, -1}, {3, 2}, {4, 1}, {-7, 5}};

static void build_square(Rig *rig, Size length, int variant) {
    rig_nest(rig, 1, 0, &length);
    rig_stage(rig, false);
    int x = rig_load(rig, strided_ref(rig, length, stride_pairs[variant][0]));
    rig_store(rig, strided_ref(rig, length, stride_pairs[variant][1]),
              rig_step(rig, OP_MUL, DTYPE_F32, x, x));
}

static void check_square(Rig *rig, int length, int variant) {
    int from = stride_pairs[variant][0];
    int to = stride_pairs[variant][1];
    const float *x = filled(rig, 0, span(length, from));
    const float *y = rig_memory(rig, 1, span(length, to));
    rig_run(rig);
    int wrong = 0;
    for (int i = 0; i < length; i++)
        wrong += y[place(i, length, to)] != powf(x[place(i, length, from)], 2);
    for (int i = 0; i < span(length, to); i++)
        wrong += i % to != 0 && !isnan(y[i]);
    ck_assert_msg(wrong == 0, "strides %d and %d, length %d", from, to, length);
}

START_TEST(strided_accesses_stay_in_bounds) {
    for (int variant = 0; variant < COUNT_OF(stride_pairs); variant++)
        sweep_lengths(&(Kernel){build_square, check_square}, variant);
}

/* y = x - max(x) and z = sum(x * x), over the rows of a matrix, or over its columns. There are
 * enough rows for a whole block of them and a part of one. */
enum { OTHER_AXIS = 21 };

static void build_centre(Rig *rig, Size length, int by_column) {
    Size other = rig_constant(rig, OTHER_AXIS);
    Size one = rig_constant(rig, 1);
    Size shape[] = {by_column ? length : other, by_column ? other : length};
    Size strides[] = {by_column ? one : length, by_column ? length : one};
    int x = rig_ref(rig, DTYPE_F32, 2, shape, strides, NULL);
    int y = rig_ref(rig, DTYPE_F32, 2, shape, strides, NULL);
    int z = rig_ref(rig, DTYPE_F32, 2, shape, (Size[]){one, rig_constant(rig, 0)}, NULL);
    rig_nest(rig, 2, 1, shape);
    rig_stage(rig, true);
    int value = rig_load(rig, x);
    int greatest = rig_step(rig, OP_REDUCE_MAX, DTYPE_F32, value, 0);
    int energy =
        rig_step(rig, OP_REDUCE_SUM, DTYPE_F32, rig_step(rig, OP_MUL, DTYPE_F32, value, value), 0);
    rig_stage(rig, false);
    int shift = rig_step(rig, OP_NEG, DTYPE_F32, greatest, 0);
    rig_stage(rig, true);
    rig_store(rig, y, rig_step(rig, OP_ADD, DTYPE_F32, rig_load(rig, x), shift));
    rig_stage(rig, false);
    rig_store(rig, z, energy);
}

static bool same(float a, float b) {
    return a == b || (isnan(a) && isnan(b));
}

static void check_centre(Rig *rig, int length, int by_column) {
    int groups = by_column ? length : OTHER_AXIS;
    int members = by_column ? OTHER_AXIS : length;
    float *x = filled(rig, 0, OTHER_AXIS * length);
    const float *y = rig_memory(rig, 1, (int64_t)OTHER_AXIS * length);
    const float *z = rig_memory(rig, 2, groups);
    if (length > 0)
        x[length * 7 / 5] = NAN;
    rig_run(rig);
    int wrong = 0;
    for (int group = 0; group < groups; group++) {
        int first = by_column ? group : group * length;
        int step = by_column ? length : 1;
        float greatest = -INFINITY;
        float energy = 0;
        for (int i = first; i < first + members * step; i += step) {
            greatest = isnan(x[i]) || x[i] > greatest ? x[i] : greatest;
            energy += x[i] * x[i];
        }
        wrong += !same(z[group], energy);
        for (int i = first; i < first + members * step; i += step)
            wrong += !same(y[i], x[i] - greatest);
    }
    ck_assert_msg(wrong == 0, "length %d", length);
}

START_TEST(rows_are_reduced) {
    sweep_lengths(&(Kernel){build_centre, check_centre}, false);
}

START_TEST(columns_are_reduced) {
    sweep_lengths(&(Kernel){build_centre, check_centre}, true);
}

/* y = x * x, where x is laid out the other way round. The variant is the other axis's length,
 * negated where y is dense along that axis. */
static void build_turn(Rig *rig, Size length, int other) {
    Size shape[] = {rig_constant(rig, abs(other)), length};
    Size by_row[] = {length, rig_constant(rig, 1)};
    Size by_column[] = {by_row[1], shape[0]};
    rig_nest(rig, 2, 0, shape);
    rig_stage(rig, false);
    int x = rig_load(rig, rig_ref(rig, DTYPE_F32, 2, shape, other < 0 ? by_row : by_column, NULL));
    rig_store(rig, rig_ref(rig, DTYPE_F32, 2, shape, other < 0 ? by_column : by_row, NULL),
              rig_step(rig, OP_MUL, DTYPE_F32, x, x));
}

static void check_turn(Rig *rig, int length, int other) {
    int rows = other < 0 ? length : other;
    int columns = other < 0 ? -other : length;
    const float *x = filled(rig, 0, rows * columns);
    const float *y = rig_memory(rig, 1, (int64_t)rows * columns);
    rig_run(rig);
    int wrong = 0;
    for (int i = 0; i < rows * columns; i++) {
        int mirrored = i % columns * rows + i / columns;
        wrong += y[i] != x[mirrored] * x[mirrored];
    }
    ck_assert_msg(wrong == 0, "%d by %d", rows, columns);
}

START_TEST(crossed_layouts_are_transposed) {
    sweep_lengths(&(Kernel){build_turn, check_turn}, 23);
    sweep_lengths(&(Kernel){build_turn, check_turn}, -40);
}

/* x += y + y + ..., where only x lies across the lanes. Its store must not go to the transposed
 * copy. */
START_TEST(a_crossed_reference_is_updated_in_place) {
    enum { SIDE = 40, TERMS = 12 };
    for (int target = 0; target < RIG_TARGETS; target++) {
        Rig *rig = rig_create(target, PLAN_NEST);
        Size side = rig_constant(rig, SIDE);
        Size shape[] = {side, side};
        rig_nest(rig, 2, 0, shape);
        rig_stage(rig, false);
        int x = rig_ref(rig, DTYPE_F32, 2, shape, (Size[]){rig_constant(rig, 1), side}, NULL);
        int y = rig_ref(rig, DTYPE_F32, 2, shape, NULL, NULL);
        int sum = rig_load(rig, x);
        for (int i = 0; i < TERMS; i++)
            sum = rig_step(rig, OP_ADD, DTYPE_F32, sum, rig_load(rig, y));
        rig_store(rig, x, sum);
        const float *terms = filled(rig, y, SIDE * SIDE);
        const float *before = filled(rig, x, SIDE * SIDE);
        const float *after = filled(rig, x, SIDE * SIDE);
        rig_run(rig);
        for (int i = 0; i < SIDE * SIDE; i++) {
            int mirrored = i % SIDE * SIDE + i / SIDE;
            ck_assert_float_eq(after[i], before[i] + TERMS * terms[mirrored]);
        }
    }
}

/* A plain f32 sum of these terms stalls far below the answer. */
START_TEST(long_sums_stay_accurate) {
    for (int target = 0; target < RIG_TARGETS; target++) {
        Rig *rig = rig_create(target, PLAN_NEST);
        Size shape[] = {rig_symbol(rig), rig_symbol(rig)};
        Size none = rig_constant(rig, 0);
        rig_nest(rig, 2, 2, shape);
        rig_stage(rig, true);
        int x = rig_ref(rig, DTYPE_F32, 2, shape, (Size[]){none, rig_constant(rig, 1)}, NULL);
        int sum = rig_step(rig, OP_REDUCE_SUM, DTYPE_F32, rig_load(rig, x), 0);
        rig_stage(rig, false);
        rig_store(rig, rig_ref(rig, DTYPE_F32, 2, shape, (Size[]){none, none}, NULL), sum);
        for (int length = 3; length < 10000000; length *= 101) {
            float *terms = rig_memory(rig, x, length);
            for (int i = 0; i < length; i++)
                terms[i] = 1000.1F;
            rig->sizes[0] = 20000000 / length;
            rig->sizes[1] = length;
            const float *total = rig_memory(rig, 1, 1);
            rig_run(rig);
            ck_assert_double_eq_tol(*total / (double)(rig->sizes[0] * length), 1000.1, 5e-3);
        }
    }
}

int main(void) {
    return SUITE_RUN("native nests", strided_accesses_stay_in_bounds, rows_are_reduced,
                     columns_are_reduced, crossed_layouts_are_transposed,
                     a_crossed_reference_is_updated_in_place, long_sums_stay_accurate);
}
