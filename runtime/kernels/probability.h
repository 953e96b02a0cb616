/* Probabilities with an exponent of their own, for lattices. They have the range of logarithms and
 * the precision of doubles, and adding two takes no exp or log. Header only. */
#ifndef RNNC_RUNTIME_KERNELS_PROBABILITY_H
#define RNNC_RUNTIME_KERNELS_PROBABILITY_H

#include "runtime/element.h"

/* mantissa * 2^exponent. The exponent is whole, and -inf for zero. A product's mantissa lies in
 * [1, 2) and a sum's stays near that. NaN travels in the mantissa. */
typedef struct {
    double mantissa, exponent;
} RtProbability;

#define RT_NEVER ((RtProbability){0, -INFINITY})
#define RT_CERTAIN ((RtProbability){1, 0})

enum { RT_MANTISSA_BITS = 52, RT_EXPONENT_BIAS = 1023, RT_EXPONENT_OF_NAN = 2047 };

typedef union {
    double real;
    uint64_t bits;
} RtDouble;

/* For a whole `exponent` of at most 1023; 0 if it is too small or NaN. */
RT_INLINE double rt_power_of_two(double exponent) {
    exponent = exponent > -RT_EXPONENT_BIAS ? exponent : -RT_EXPONENT_BIAS;
    RtDouble shifted = {exponent + (0x1p52 + RT_EXPONENT_BIAS)};
    return (RtDouble){.bits = shifted.bits << RT_MANTISSA_BITS}.real;
}

RT_INLINE RtProbability rt_normalise(double mantissa, double exponent) {
    uint64_t bits = (RtDouble){mantissa}.bits;
    int64_t field = (int64_t)(bits >> RT_MANTISSA_BITS & RT_EXPONENT_OF_NAN);
    if (field == 0 || field == RT_EXPONENT_OF_NAN)
        return (RtProbability){mantissa, field == 0 ? -INFINITY : 0};
    int64_t shift = field - RT_EXPONENT_BIAS;
    return (RtProbability){(RtDouble){.bits = bits - ((uint64_t)shift << RT_MANTISSA_BITS)}.real,
                           exponent + (double)shift};
}

RT_INLINE RtProbability rt_either(RtProbability a, RtProbability b) {
    double exponent = a.exponent > b.exponent ? a.exponent : b.exponent;
    return (RtProbability){a.mantissa * rt_power_of_two(a.exponent - exponent) +
                               b.mantissa * rt_power_of_two(b.exponent - exponent),
                           exponent};
}

RT_INLINE RtProbability rt_both(RtProbability a, RtProbability b) {
    return rt_normalise(a.mantissa * b.mantissa, a.exponent + b.exponent);
}

/* The mantissa may be far from 1, so this is fit only to be multiplied. */
RT_INLINE RtProbability rt_from_log(double logarithm) {
    if (!(fabs(logarithm) > 500) || isinf(logarithm))
        return (RtProbability){exp(logarithm), 0};
    double power = logarithm * M_LOG2E, whole = floor(power);
    return (RtProbability){exp2(power - whole), whole};
}

RT_INLINE double rt_to_log(RtProbability p) {
    return log(p.mantissa) + p.exponent * M_LN2;
}

/* NaN if `p` is zero, once it is multiplied by a share of `p`. */
RT_INLINE RtProbability rt_reciprocal(RtProbability p) {
    return (RtProbability){1 / p.mantissa, -p.exponent};
}

/* a * b * c as a plain number, where that is at most about 1. */
RT_INLINE double rt_share(RtProbability a, RtProbability b, RtProbability c) {
    double exponent = a.exponent + b.exponent + c.exponent;
    exponent = exponent > RT_EXPONENT_BIAS ? RT_EXPONENT_BIAS : exponent;
    return a.mantissa * b.mantissa * c.mantissa * rt_power_of_two(exponent);
}

#endif
