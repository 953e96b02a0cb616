/* Running totals. They are kept in 64 bits, so a long f32 sum does not drift. */
#include "runtime/call.h"
#include "runtime/clone.h"
#include "runtime/element.h"
#include "runtime/kernels/combine.h"

enum { COLUMNS = 128, FRACTION_BITS = 52 };

/* Neighbouring columns, which go down together so that memory is read in order. */
typedef struct {
    const void *x;
    void *result;
    int64_t length, stride;
    int64_t first;
    int width;
} Strip;

RT_INLINE void scan_columns(Strip strip, RtMode mode, DType dtype) {
    Scalar totals[COLUMNS];
    for (int column = 0; column < strip.width; column++) {
        totals[column] = rt_scalar_at(strip.x, dtype, strip.first + column);
        rt_set_scalar(strip.result, dtype, strip.first + column, totals[column]);
    }
    for (int64_t step = 1; step < strip.length; step++) {
        int64_t row = strip.first + step * strip.stride;
        for (int column = 0; column < strip.width; column++) {
            Scalar x = rt_scalar_at(strip.x, dtype, row + column);
            totals[column] = rt_combine(mode, dtype, totals[column], x);
            rt_set_scalar(strip.result, dtype, row + column, totals[column]);
        }
    }
}

/* Scans of f32, in loops that become vectors. */

RT_INLINE void accumulate(Strip strip, RtMode mode, double identity) {
    const RtF32 *x = (const RtF32 *)strip.x + strip.first;
    RtF32 *result = (RtF32 *)strip.result + strip.first;
    double totals[COLUMNS];
    for (int column = 0; column < strip.width; column++)
        totals[column] = identity;
    for (int64_t row = 0; row < strip.length * strip.stride; row += strip.stride) {
#pragma omp simd
        for (int column = 0; column < strip.width; column++) {
            totals[column] = rt_combine_reals(mode, totals[column], x[row + column]);
            result[row + column] = (float)totals[column];
        }
    }
}

typedef union {
    double real;
    uint64_t bits;
} Bits;

/* e^x for x <= 0, to nine digits and better near 0. What an f32 cannot hold is 0. */
RT_INLINE double decay(double x) {
    const double shifter = 0x1.8p52; /* a sum with this rounds to an integer, in the low bits */
    Bits shifted = {x * M_LOG2E + shifter};
    double r = x - (shifted.real - shifter) * M_LN2, square = r * r;
    double high = 1.0 / 120 + r * (1.0 / 720) + square * (1.0 / 5040 + r * (1.0 / 40320));
    Bits power = {1 + r + square * (0.5 + r * (1.0 / 6) + square * (1.0 / 24 + r * high))};
    power.bits += shifted.bits << FRACTION_BITS;
    return x < -104 ? 0 : isnan(x) ? x : power.real;
}

/* For NaN or a finite x >= 1, as 2^n * m, where log m is 2 atanh((m - 1) / (m + 1)). */
RT_INLINE float logarithm(double x) {
    int32_t n = (int32_t)(rt_float_bits((float)(x * M_SQRT2)) >> 23) - 127;
    float excess = (float)(x * rt_bits_float((uint32_t)(127 - n) << 23) - 1);
    float s = excess / (excess + 2), square = s * s;
    float series = 2.0F / 3 + square * (2.0F / 5 + square * (2.0F / 7 + square * (2.0F / 9)));
    return (float)n * (float)M_LN2 + s * (2 + square * series);
}

/* A total is top + log(sum), so that no step waits for the functions of the one before. */
RT_INLINE void log_sum_exp(Strip strip) {
    const RtF32 *x = (const RtF32 *)strip.x + strip.first;
    RtF32 *result = (RtF32 *)strip.result + strip.first;
    double tops[COLUMNS], sums[COLUMNS];
    for (int column = 0; column < strip.width; column++) {
        tops[column] = -INFINITY;
        sums[column] = 0;
    }
    for (int64_t row = 0; row < strip.length * strip.stride; row += strip.stride) {
#pragma omp simd
        for (int column = 0; column < strip.width; column++) {
            double term = x[row + column], top = tops[column], sum = sums[column];
            double share = decay(term == top ? 0 : -fabs(term - top)); /* infinities too */
            sums[column] = term > top ? sum * share + 1 : sum + share;
            tops[column] = term > top ? term : top;
        }
#pragma omp simd
        for (int column = 0; column < strip.width; column++)
            result[row + column] = (float)(tops[column] + logarithm(sums[column]));
    }
}

RT_INLINE void scan_by_kind(Strip strip, RtMode mode, DType dtype) {
    if (dtype == DTYPE_F32 && mode == RT_MODE_SUM)
        accumulate(strip, RT_MODE_SUM, -0.0);
    else if (dtype == DTYPE_F32 && mode == RT_MODE_PRODUCT)
        accumulate(strip, RT_MODE_PRODUCT, 1);
    else if (dtype == DTYPE_F32 && mode == RT_MODE_MAXIMUM)
        accumulate(strip, RT_MODE_MAXIMUM, -INFINITY);
    else if (dtype == DTYPE_F32 && mode == RT_MODE_MINIMUM)
        accumulate(strip, RT_MODE_MINIMUM, INFINITY);
    else if (dtype == DTYPE_F32 && mode == RT_MODE_LOG_SUM_EXP)
        log_sum_exp(strip);
    else if (dtype == DTYPE_F64 && mode == RT_MODE_SUM)
        scan_columns(strip, RT_MODE_SUM, DTYPE_F64);
    else if (dtype == DTYPE_I64 && mode == RT_MODE_SUM)
        scan_columns(strip, RT_MODE_SUM, DTYPE_I64);
    else if (dtype == DTYPE_I64 && mode == RT_MODE_MAXIMUM)
        scan_columns(strip, RT_MODE_MAXIMUM, DTYPE_I64);
    else
        scan_columns(strip, mode, dtype);
}

/* The total of a lone column stays in a register. */
RT_INLINE void scan_by_width(Strip strip, RtMode mode, DType dtype) {
    if (strip.width == 1)
        scan_by_kind((Strip){strip.x, strip.result, strip.length, strip.stride, strip.first, 1},
                     mode, dtype);
    else
        scan_by_kind(strip, mode, dtype);
}

static void scan_strip(Strip strip, RtMode mode, DType dtype);
RT_CLONE(scan_strip, scan_by_width, (Strip strip, RtMode mode, DType dtype), (strip, mode, dtype))

bool rt_kernel_scan(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    (void)call, (void)site;
    const int64_t *shape = tensors[0].shape;
    Strip strip = {tensors[0].data, tensors[1].data, .length = shape[1], .stride = shape[2]};
    for (int64_t outer = 0; outer < shape[0] && strip.length > 0; outer++) {
        for (int64_t column = 0; column < strip.stride; column += COLUMNS) {
            strip.first = outer * strip.length * strip.stride + column;
            strip.width = strip.stride - column < COLUMNS ? (int)(strip.stride - column) : COLUMNS;
            scan_strip(strip, (RtMode)sizes[0], (DType)tensors[0].dtype);
        }
    }
    return true;
}
