/* Conversions between element types. Halves go through f32, as they do in PyTorch. */
#include "codegen/llvm/lower.h"

enum {
    F32_MAGNITUDE = 0x7fffffff,
    F32_INFINITY = 0x7f800000,
    BF16_NAN = 0x7fc0,
    F16_SIGN = 0x8000,
    F16_INFINITY = 0x7c00,
    F16_NAN = 0x7e00,
    F16_LEAST_NORMAL = 0x400,
    F16_DROPPED_BITS = 13,
    F16_REBIAS = (127 - 15) << 23,
};

/* Elsewhere LLVM would call the compiler's support library, once for each lane. */
static bool converts_f16(const Emitter *e) {
    return e->options->target.architecture == TARGET_AARCH64 || e->options->target.level >= 3;
}

static Value is_below(Emitter *e, Value integer, int64_t limit) {
    return emit_less(e, integer, emit_int_like(integer, limit));
}

/* Drops the low bits, rounding to nearest and ties to even. */
static Value round_off(Emitter *e, Value bits, int dropped) {
    Value odd = emit_mask(e, emit_shift(e, bits, -dropped), 1);
    return emit_shift(e, emit_add(e, emit_plus(e, bits, (1 << (dropped - 1)) - 1), odd), -dropped);
}

static Value from_bf16(Emitter *e, Value half) {
    return emit_bits(e, emit_shift(e, emit_convert(e, LLVMZExt, half, e->i32), 16), e->f32);
}

static Value to_bf16(Emitter *e, Value real) {
    Value rounded = round_off(e, emit_bits(e, real, e->i32), 16);
    Value bits =
        emit_select(e, emit_unequal(e, real, real), emit_int_like(rounded, BF16_NAN), rounded);
    return emit_convert(e, LLVMTrunc, bits, e->i16);
}

static Value from_f16(Emitter *e, Value half) {
    if (converts_f16(e))
        return emit_convert(e, LLVMFPExt, emit_bits(e, half, LLVMHalfTypeInContext(e->context)),
                            e->f32);
    Value bits = emit_convert(e, LLVMZExt, half, e->i32);
    Value magnitude = emit_mask(e, bits, F16_SIGN - 1);
    Value normal = emit_plus(e, emit_shift(e, magnitude, F16_DROPPED_BITS), F16_REBIAS);
    Value units = emit_convert(e, LLVMSIToFP, magnitude, e->f32);
    Value denormal = emit_bits(e, emit_mul(e, units, emit_real_like(units, 0x1p-24)), e->i32);
    Value finite = emit_select(e, is_below(e, magnitude, F16_LEAST_NORMAL), denormal, normal);
    Value result = emit_select(e, is_below(e, magnitude, F16_INFINITY), finite,
                               emit_plus(e, normal, F16_REBIAS));
    return emit_bits(e, emit_or(e, result, emit_shift(e, emit_mask(e, bits, F16_SIGN), 16)),
                     e->f32);
}

static Value to_f16(Emitter *e, Value real) {
    if (converts_f16(e))
        return emit_bits(e, emit_convert(e, LLVMFPTrunc, real, LLVMHalfTypeInContext(e->context)),
                         e->i16);
    Value bits = emit_bits(e, real, e->i32);
    Value magnitude = emit_mask(e, bits, F32_MAGNITUDE);
    Value normal = round_off(e, emit_plus(e, magnitude, -F16_REBIAS), F16_DROPPED_BITS);
    normal = emit_min(e, normal, emit_int_like(bits, F16_INFINITY));
    /* The last place of 0.5 is 2^-24, the unit of denormal halves, so the sum does the rounding. */
    Value sum = emit_add(e, emit_bits(e, magnitude, e->f32), emit_real_like(real, 0.5));
    Value denormal = emit_mask(e, emit_bits(e, sum, e->i32), 2 * F16_LEAST_NORMAL - 1);
    Value is_tiny = is_below(e, magnitude, F16_REBIAS + (F16_LEAST_NORMAL << F16_DROPPED_BITS));
    Value result =
        emit_select(e, is_below(e, magnitude, F32_INFINITY + 1),
                    emit_select(e, is_tiny, denormal, normal), emit_int_like(bits, F16_NAN));
    Value sign = emit_mask(e, emit_shift(e, bits, -16), F16_SIGN);
    return emit_convert(e, LLVMTrunc, emit_or(e, result, sign), e->i16);
}

/* As in the VM: it saturates at the limits of i64, NaN gives 0, and narrower types wrap. Most
 * targets have a vector instruction only for what fits an i32. */
static Value to_integer(Emitter *e, Value real, DType to) {
    Value small = emit_convert(e, LLVMFPToSI, real, e->i32);
    Value result = emit_variable(e, lower_cast(e, small, DTYPE_I32, to));
    Value fits = emit_less(e, emit_unary(e, "llvm.fabs", real), emit_real_like(real, 0x1p31));
    Branch is_large = emit_if_rarely(e, emit_any(e, emit_not(e, fits)));
    Type types[] = {emit_type_like(real, e->i64), LLVMTypeOf(real)};
    Value large = emit_intrinsic(e, "llvm.fptosi.sat", types, 2, &real, 1);
    emit_set(e, result, lower_cast(e, large, DTYPE_I64, to));
    emit_end_if(e, &is_large);
    return emit_get(e, result);
}

Value lower_cast(Emitter *e, Value value, DType from, DType to) {
    if (from == to)
        return value;
    if (dtype_is_half(from))
        return lower_cast(e, (from == DTYPE_F16 ? from_f16 : from_bf16)(e, value), DTYPE_F32, to);
    if (dtype_is_half(to))
        return (to == DTYPE_F16 ? to_f16 : to_bf16)(e, lower_cast(e, value, from, DTYPE_F32));
    if (to == DTYPE_BOOL)
        return emit_unequal(e, value, LLVMConstNull(LLVMTypeOf(value)));
    Type element = lower_stored_type(e, to);
    if (dtype_is_float(from) && dtype_is_float(to))
        return LLVMBuildFPCast(e->builder, value, emit_type_like(value, element), "");
    if (dtype_is_float(from))
        return to_integer(e, value, to);
    if (dtype_is_float(to))
        return emit_convert(e, dtype_is_unsigned(from) ? LLVMUIToFP : LLVMSIToFP, value, element);
    return LLVMBuildIntCast2(e->builder, value, emit_type_like(value, element),
                             !dtype_is_unsigned(from), "");
}
