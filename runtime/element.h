/* Reading and writing single elements, at any alignment. Header only. */
#ifndef RNNC_RUNTIME_ELEMENT_H
#define RNNC_RUNTIME_ELEMENT_H

#include "runtime/dtype.h"

#include <math.h>
#include <string.h>

#define RT_INLINE static inline __attribute__((always_inline))

/* What a pointer into a tensor points to. */
#define RT_ELEMENT __attribute__((aligned(1), may_alias))
typedef float RT_ELEMENT RtF32;
typedef double RT_ELEMENT RtF64;
typedef uint16_t RT_ELEMENT RtHalf;
typedef int64_t RT_ELEMENT RtI64;
typedef int32_t RT_ELEMENT RtI32;
typedef int16_t RT_ELEMENT RtI16;

RT_INLINE uint32_t rt_float_bits(float number) {
    uint32_t bits;
    memcpy(&bits, &number, sizeof(bits));
    return bits;
}

RT_INLINE float rt_bits_float(uint32_t bits) {
    float number;
    memcpy(&number, &bits, sizeof(number));
    return number;
}

RT_INLINE float rt_from_bf16(uint16_t half) {
    return rt_bits_float((uint32_t)half << 16);
}

RT_INLINE uint16_t rt_to_bf16(float number) {
    uint32_t bits = rt_float_bits(number);
    return isnan(number) ? 0x7fc0 : (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/* Neither conversion passes through a denormal f32, which a call would flush. */
RT_INLINE float rt_from_f16(uint16_t half) {
    int32_t magnitude = half & 0x7fff;
    uint32_t rebias = magnitude >= 0x7c00 ? 224U << 23 : 112U << 23;
    uint32_t bits = magnitude < 0x400 ? rt_float_bits((float)magnitude * 0x1p-24F)
                                      : ((uint32_t)magnitude << 13) + rebias;
    return rt_bits_float(bits | (uint32_t)(half & 0x8000) << 16);
}

RT_INLINE uint16_t rt_to_f16(float number) {
    float magnitude = fabsf(number);
    uint32_t bits = rt_float_bits(magnitude);
    uint32_t half = (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    if (magnitude < 0x1p-14F) /* a sum with 0.5 rounds to the spacing of denormal halves */
        half = rt_float_bits(magnitude + 0.5F) - rt_float_bits(0.5F);
    if (!(magnitude < 65520.0F))
        half = isnan(magnitude) ? 0x7e00 : 0x7c00;
    return (uint16_t)(half | (rt_float_bits(number) >> 16 & 0x8000));
}

/* Truncates and saturates; NaN gives 0. */
RT_INLINE int64_t rt_to_integer(double number) {
    if (fabs(number) < 0x1p63)
        return (int64_t)number;
    return isnan(number) ? 0 : number < 0 ? INT64_MIN : INT64_MAX;
}

/* Element `index` of an array of integers or bools. */
RT_INLINE int64_t rt_integer_at(const void *data, DType dtype, int64_t index) {
    switch (dtype) {
    case DTYPE_I64: return ((const RtI64 *)data)[index];
    case DTYPE_I32: return ((const RtI32 *)data)[index];
    case DTYPE_I16: return ((const RtI16 *)data)[index];
    case DTYPE_I8: return ((const int8_t *)data)[index];
    case DTYPE_BOOL: return ((const uint8_t *)data)[index] != 0;
    default: return ((const uint8_t *)data)[index];
    }
}

/* Element `index` of an array of any type. */
RT_INLINE double rt_real_at(const void *data, DType dtype, int64_t index) {
    switch (dtype) {
    case DTYPE_F32: return ((const RtF32 *)data)[index];
    case DTYPE_F64: return ((const RtF64 *)data)[index];
    case DTYPE_F16: return rt_from_f16(((const RtHalf *)data)[index]);
    case DTYPE_BF16: return rt_from_bf16(((const RtHalf *)data)[index]);
    default: return (double)rt_integer_at(data, dtype, index);
    }
}

/* Into an array of integers, which wrap, or of bools. */
RT_INLINE void rt_set_integer(void *data, DType dtype, int64_t index, int64_t value) {
    switch (dtype) {
    case DTYPE_I64: ((RtI64 *)data)[index] = value; break;
    case DTYPE_I32: ((RtI32 *)data)[index] = (int32_t)value; break;
    case DTYPE_I16: ((RtI16 *)data)[index] = (int16_t)value; break;
    case DTYPE_BOOL: ((uint8_t *)data)[index] = value != 0; break;
    default: ((uint8_t *)data)[index] = (uint8_t)value; break;
    }
}

/* Into an array of any type. */
RT_INLINE void rt_set_real(void *data, DType dtype, int64_t index, double value) {
    switch (dtype) {
    case DTYPE_F32: ((RtF32 *)data)[index] = (float)value; break;
    case DTYPE_F64: ((RtF64 *)data)[index] = value; break;
    case DTYPE_F16: ((RtHalf *)data)[index] = rt_to_f16((float)value); break;
    case DTYPE_BF16: ((RtHalf *)data)[index] = rt_to_bf16((float)value); break;
    case DTYPE_BOOL: ((uint8_t *)data)[index] = value != 0; break;
    default: rt_set_integer(data, dtype, index, rt_to_integer(value)); break;
    }
}

RT_INLINE Scalar rt_scalar_at(const void *data, DType dtype, int64_t index) {
    if (dtype_is_float(dtype))
        return (Scalar){.real = rt_real_at(data, dtype, index)};
    return (Scalar){.integer = rt_integer_at(data, dtype, index)};
}

RT_INLINE void rt_set_scalar(void *data, DType dtype, int64_t index, Scalar value) {
    if (dtype_is_float(dtype))
        rt_set_real(data, dtype, index, value.real);
    else
        rt_set_integer(data, dtype, index, value.integer);
}

#endif
