/* Probabilities with an exponent of their own, for lattices. They have the range of logarithms and
 * the precision of doubles. The exponent moves in such large units that neighbours nearly always
 * share it, so a sum or a product is usually one test and one instruction. Header only. */
#ifndef RNNC_RUNTIME_KERNELS_PROBABILITY_H
#define RNNC_RUNTIME_KERNELS_PROBABILITY_H

#include "runtime/element.h"

/* mantissa * RT_UNIT^exponent. The mantissa stays within about the square root of the unit either
 * way, so three of them multiply safely. The exponent is whole, and -inf for zero. NaN travels in
 * the mantissa. */
typedef struct {
    double mantissa, exponent;
} RtProbability;

#define RT_UNIT 0x1p512
#define RT_ROOT_OF_UNIT 0x1p256
#define RT_LOG_OF_UNIT (512 * M_LN2)

#define RT_NEVER ((RtProbability){0, -INFINITY})
#define RT_CERTAIN ((RtProbability){1, 0})

/* RT_UNIT^exponent, or 0 where the exponent makes any mantissa negligible. */
RT_INLINE double rt_units(double exponent) {
    return exponent == 0 ? 1 : exponent == -1 ? 1 / RT_UNIT : exponent == 1 ? RT_UNIT : 0;
}

RT_INLINE RtProbability rt_either(RtProbability a, RtProbability b) {
    if (__builtin_expect(a.exponent > b.exponent, 0))
        return (RtProbability){a.mantissa + b.mantissa * rt_units(b.exponent - a.exponent),
                               a.exponent};
    if (__builtin_expect(b.exponent > a.exponent, 0))
        return (RtProbability){b.mantissa + a.mantissa * rt_units(a.exponent - b.exponent),
                               b.exponent};
    return (RtProbability){a.mantissa + b.mantissa, a.exponent};
}

RT_INLINE RtProbability rt_both(RtProbability a, RtProbability b) {
    double mantissa = a.mantissa * b.mantissa, exponent = a.exponent + b.exponent;
    if (__builtin_expect(mantissa < 1 / RT_ROOT_OF_UNIT, 0))
        return mantissa == 0 ? RT_NEVER : (RtProbability){mantissa * RT_UNIT, exponent - 1};
    if (__builtin_expect(mantissa > RT_ROOT_OF_UNIT, 0))
        return (RtProbability){mantissa / RT_UNIT, exponent + 1};
    return (RtProbability){mantissa, exponent};
}

/* From element `index` of an f32 or f64 array of logarithms. expf rounds no worse than an f32
 * logarithm was rounded already, and costs half as much as exp. */
RT_INLINE RtProbability rt_from_log(const void *logarithms, DType dtype, int64_t index) {
    double logarithm = rt_real_at(logarithms, dtype == DTYPE_F32 ? DTYPE_F32 : DTYPE_F64, index);
    if (!(fabs(logarithm) > 80))
        return (RtProbability){dtype == DTYPE_F32 ? expf((float)logarithm) : exp(logarithm), 0};
    if (isinf(logarithm))
        return (RtProbability){logarithm < 0 ? 0 : NAN, -INFINITY};
    double units = logarithm / RT_LOG_OF_UNIT, whole = round(units);
    return (RtProbability){exp((units - whole) * RT_LOG_OF_UNIT), whole};
}

RT_INLINE double rt_to_log(RtProbability p) {
    return log(p.mantissa) + p.exponent * RT_LOG_OF_UNIT;
}

/* NaN if `p` is zero, once it is multiplied by a share of `p`. */
RT_INLINE RtProbability rt_reciprocal(RtProbability p) {
    return (RtProbability){1 / p.mantissa, -p.exponent};
}

/* a * b * c as a plain number, where that is at most about 1. */
RT_INLINE double rt_share(RtProbability a, RtProbability b, RtProbability c) {
    return a.mantissa * b.mantissa * c.mantissa * rt_units(a.exponent + b.exponent + c.exponent);
}

#endif
