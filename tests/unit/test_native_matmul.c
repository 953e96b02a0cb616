/* Packed matrix products against a scalar twin. The data are small integers, so sums are exact. */
#include "tests/unit/native_rig.h"

#include <math.h>
#include <string.h>

/* A convolution: for each batch and each of `images` rows of windows, `taps` by `channels` values
 * are multiplied into `columns` results. With one tap it is a plain product. */
typedef struct {
    int windows, taps, channels, columns;
    DType packed;
} Shape;

enum { BATCHES = 2, RESULT_GAP = 3 };
enum { FREE_WINDOWS = 1, FREE_CHANNELS = 2, FREE_COLUMNS = 4 };

static int panel_width(const Rig *rig) {
    return 2 * rig->options.target.vector_bytes / (int)sizeof(float);
}

/* The symbols are windows, channels, columns and the hint; `free` says which of them are used. */
static Rig *build(int target, Shape s, int images, unsigned free) {
    Rig *rig = rig_create(target, PLAN_MATMUL);
    Size sizes[] = {rig_constant(rig, s.windows), rig_constant(rig, s.channels),
                    rig_constant(rig, s.columns)};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        Size symbol = rig_symbol(rig);
        sizes[i] = free & (1U << i) ? symbol : sizes[i];
    }
    Size windows = sizes[0], channels = sizes[1], columns = sizes[2];
    Size batches = rig_constant(rig, BATCHES), taps = rig_constant(rig, s.taps);
    Size one = rig_constant(rig, 1), width = rig_constant(rig, panel_width(rig));
    Size image = size_mul(size_plus(windows, s.taps - 1), channels);
    Size row = size_plus(columns, RESULT_GAP);
    Size rows = rig_constant(rig, images);
    rig_ref(rig, DTYPE_F32, 5, (Size[]){batches, rows, windows, taps, channels},
            (Size[]){size_mul(image, rows), image, channels, channels, one}, NULL);
    rig_ref(rig, s.packed, 5,
            (Size[]){batches, size_ceil_div(columns, width), taps, channels, width}, NULL, NULL);
    Size plane = size_mul(windows, row);
    rig_ref(rig, DTYPE_F32, 4, (Size[]){batches, rows, windows, columns},
            (Size[]){size_mul(plane, rows), plane, row, one}, NULL);
    rig->statement.batch = 1;
    rig->statement.depth = 2;
    VEC_PUSH(test_arena, &rig->statement.sizes, rig_symbol(rig));
    return rig;
}

static int weight(int batch, int depth, int column) {
    return (batch * 3 + depth * 7 + column * 13) % 17 - 8;
}

static void store_weight(void *packed, DType dtype, int index, int value) {
    float real = (float)value;
    uint32_t bits = 0;
    memcpy(&bits, &real, sizeof(bits));
    uint32_t half = (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10));
    if (dtype == DTYPE_F32)
        ((float *)packed)[index] = real;
    else if (dtype == DTYPE_I8)
        ((int8_t *)packed)[index] = (int8_t)value;
    else
        ((uint16_t *)packed)[index] = (uint16_t)(dtype == DTYPE_BF16 || !value ? bits >> 16 : half);
}

static void pack(Rig *rig, Shape s) {
    int width = panel_width(rig);
    int depth = s.taps * s.channels;
    int panels = (s.columns + width - 1) / width;
    int count = BATCHES * panels * depth * width;
    void *packed = rig_memory(rig, 1, count);
    for (int i = 0; i < count; i++) {
        int panel = i / width / depth;
        int column = panel % panels * width + i % width;
        store_weight(packed, s.packed, i,
                     column < s.columns ? weight(panel / panels, i / width % depth, column) : 0);
    }
}

static int wrong_in_row(const float *got, const float *window, int batch, Shape s) {
    int wrong = 0;
    for (int column = 0; column < s.columns; column++) {
        float sum = 0;
        for (int k = 0; k < s.taps * s.channels; k++)
            sum += window[k] * (float)weight(batch, k, column);
        wrong += got[column] != sum;
    }
    return wrong;
}

static void check(Rig *rig, Shape s, int images) {
    ptrdiff_t image = (ptrdiff_t)(s.windows + s.taps - 1) * s.channels;
    ptrdiff_t row = s.columns + RESULT_GAP;
    int rows = BATCHES * images * s.windows;
    float *left = rig_memory(rig, 0, image * BATCHES * images);
    for (int i = 0; i < image * BATCHES * images; i++)
        left[i] = (float)(i * 5 % 11 - 5);
    pack(rig, s);
    const float *result = rig_memory(rig, 2, rows ? rows * row - RESULT_GAP : 0);
    memcpy(rig->sizes, (int64_t[]){s.windows, s.channels, s.columns, !rig->sizes[3]},
           sizeof(rig->sizes));
    rig_run(rig);
    int wrong = 0;
    for (int i = 0; i < rows; i++) {
        const float *window =
            left + i / s.windows * image + (ptrdiff_t)(i % s.windows) * s.channels;
        wrong += wrong_in_row(result + i * row, window, i / s.windows / images, s);
        wrong += i > 0 && !isnan(result[i * row - RESULT_GAP]);
    }
    ck_assert_msg(wrong == 0, "%d rows of depth %d x %d by %d columns at width %d", s.windows,
                  s.taps, s.channels, s.columns, panel_width(rig));
}

START_TEST(any_number_of_rows) {
    for (int target = 0; target < RIG_TARGETS; target++) {
        Shape shape = {0, 1, 13, 150, DTYPE_F32};
        Rig *rig = build(target, shape, 1, FREE_WINDOWS);
        for (; shape.windows < 278; shape.windows += shape.windows % 132 == 14 ? 116 : 1)
            check(rig, shape, 1);
    }
}

START_TEST(any_sizes_at_run_time) {
    static const int depths[] = {0, 1, 6, 200, 1100};
    for (int target = 0; target < RIG_TARGETS; target++) {
        Rig *rig =
            build(target, (Shape){.taps = 3}, 1, FREE_WINDOWS | FREE_CHANNELS | FREE_COLUMNS);
        for (int i = 0; i < 300; i++)
            check(rig, (Shape){i % 11, 3, depths[i / 11 % 5], i * 13 % 290, DTYPE_F32}, 1);
    }
}

START_TEST(fixed_sizes_and_windows) {
    static const Shape shapes[] = {
        {1, 1, 16, 16, DTYPE_F32}, {1, 1, 7, 1, DTYPE_F32},     {2, 3, 5, 40, DTYPE_F32},
        {3, 2, 1, 64, DTYPE_F32},  {5, 7, 200, 33, DTYPE_F32},  {1, 9, 500, 200, DTYPE_F32},
        {50, 3, 4, 20, DTYPE_F32}, {6, 4, 512, 128, DTYPE_F32}, {2, 1, 200, 330, DTYPE_F32},
    };
    for (int target = 0; target < RIG_TARGETS; target++)
        for (int i = 0; i < COUNT_OF(shapes); i++) {
            int images = 1 + (i + target) % 2 * 2;
            Rig *rig = build(target, shapes[i], images, 0);
            check(rig, shapes[i], images);
            check(rig, shapes[i], images);
        }
}

START_TEST(narrow_weights_are_widened) {
    static const DType dtypes[] = {DTYPE_F16, DTYPE_BF16, DTYPE_I8};
    for (int target = 0; target < RIG_TARGETS; target++)
        for (int i = 0; i < COUNT_OF(dtypes); i++) {
            Shape shape = {0, 1, 19, i % 2 == target % 2 ? 135 : 131, dtypes[i]};
            Rig *rig = build(target, shape, 1, FREE_WINDOWS);
            for (shape.windows = 1; shape.windows < 12; shape.windows++)
                check(rig, shape, 1);
        }
}

/* Pair k / 2 of column n lies at [n / w, k / 2, 2 * (n % w) + k % 2]. The largest values show
 * whether a sum overflows. */
START_TEST(integers_are_multiplied_in_pairs) {
    enum { ROWS = 11, DEPTH = 1100, COLUMNS = 70 };
    for (int variant = 0; variant < 2 * RIG_TARGETS; variant++) {
        Rig *rig = rig_create(variant / 2, PLAN_MATMUL);
        int width = panel_width(rig), panels = (COLUMNS + width - 1) / width;
        int row_stride = variant % 2 ? 1 : DEPTH, depth_stride = variant % 2 ? ROWS : 1;
        Size rows = rig_symbol(rig);
        rig_ref(rig, DTYPE_I16, 2, (Size[]){rows, rig_constant(rig, DEPTH)},
                (Size[]){rig_constant(rig, row_stride), rig_constant(rig, depth_stride)}, NULL);
        Size packing[] = {rig_constant(rig, panels), rig_constant(rig, DEPTH / 2),
                          rig_constant(rig, 2L * width)};
        rig_ref(rig, DTYPE_I8, 3, packing, NULL, NULL);
        rig_ref(rig, DTYPE_F32, 2, (Size[]){rows, rig_constant(rig, COLUMNS)}, NULL, NULL);
        rig->statement.depth = 1;
        VEC_PUSH(test_arena, &rig->statement.sizes, rig_constant(rig, 0));

        int16_t *left = rig_memory(rig, 0, (int64_t)ROWS * DEPTH);
        int8_t *packed = rig_memory(rig, 1, (int64_t)panels * DEPTH * width);
        for (int i = 0; i < ROWS * DEPTH; i++)
            left[i] = (int16_t)(INT16_MAX - i * 7 % 101);
        for (int i = 0; i < panels * DEPTH * width; i++)
            packed[i] = (int8_t)(INT8_MAX - i % 11);
        for (rig->sizes[0] = 1; rig->sizes[0] <= ROWS; rig->sizes[0]++) {
            const float *result = rig_memory(rig, 2, rig->sizes[0] * COLUMNS);
            rig_run(rig);
            int wrong = 0;
            for (int i = 0; i < rig->sizes[0] * COLUMNS; i++) {
                int row = i / COLUMNS, n = i % COLUMNS;
                double sum = 0;
                for (int k = 0; k < DEPTH; k++) {
                    int at = (n / width * DEPTH + k / 2 * 2) * width + n % width * 2 + k % 2;
                    sum += left[row * row_stride + k * depth_stride] * packed[at];
                }
                wrong += !(fabs(result[i] / sum - 1) < 2e-7);
            }
            ck_assert_int_eq(wrong, 0);
        }
    }
}

int main(void) {
    return SUITE_RUN("native products", any_number_of_rows, any_sizes_at_run_time,
                     fixed_sizes_and_windows, narrow_weights_are_widened,
                     integers_are_multiplied_in_pairs);
}
