/* The activations in f32, without branches or calls, so that loops over them vectorise. Each is
 * within a few units in the last place, and passes NaN on. Header only. */
#ifndef RNNC_RUNTIME_VM_ACTIVATIONS_H
#define RNNC_RUNTIME_VM_ACTIVATIONS_H

#include "runtime/element.h"

/* e^x = 2^power * (1 + excess). */
typedef struct {
    int32_t power;
    float excess;
} VmExponential;

RT_INLINE VmExponential vm_split_exponential(float x) {
    const float shifter = 0x1.8p23F; /* a sum with this rounds to an integer, in the low bits */
    const float ln2_high = 0x1.62e4p-1F, ln2_low = 0x1.7f7d1cp-20F;
    float shifted = x * (float)M_LOG2E + shifter;
    float whole = shifted - shifter;
    float r = (x - whole * ln2_high) - whole * ln2_low;
    float series = 1.0F / 5040;
    series = series * r + 1.0F / 720;
    series = series * r + 1.0F / 120;
    series = series * r + 1.0F / 24;
    series = series * r + 1.0F / 6;
    series = series * r + 1.0F / 2;
    return (VmExponential){(int32_t)(rt_float_bits(shifted) - rt_float_bits(shifter)),
                           series * r * r + r};
}

RT_INLINE float vm_power_of_two(int32_t power) {
    return rt_bits_float(((uint32_t)power + 127) << 23);
}

RT_INLINE float vm_exp(float x) {
    x = x > 89 ? 89 : x;
    x = x < -104 ? -104 : x;
    VmExponential parts = vm_split_exponential(x);
    /* Scaling in two halves reaches infinity and zero by ordinary overflow and underflow. */
    int32_t half = parts.power >> 1;
    return (1 + parts.excess) * vm_power_of_two(half) * vm_power_of_two(parts.power - half);
}

RT_INLINE float vm_sigmoid(float x) {
    return 1 / (1 + vm_exp(-x));
}

/* From e^2x - 1, which keeps its relative accuracy near 0. */
RT_INLINE float vm_tanh(float x) {
    float twice = 2 * fabsf(x);
    VmExponential parts = vm_split_exponential(twice > 20 ? 20 : twice);
    float scale = vm_power_of_two(parts.power);
    float less_one = scale * parts.excess + (scale - 1);
    return copysignf(less_one / (less_one + 2), x);
}

#endif
