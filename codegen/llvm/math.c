/* Vector versions of the f32 functions, and of the f64 ones that activations need.
 * docs/accuracy.md gives their errors.
 *
 * The coefficients that are not a Taylor or Pade series are minimax fits on the stated range. */
#include "codegen/llvm/lower.h"

#include <float.h>
#include <math.h>

enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127, MAX_TERMS = 12 };

/* ln 2 in two parts. The first is short, so that its product with an exponent is exact. */
#define LN2_HIGH 0x1.62ep-1
#define LN2_LOW (M_LN2 - LN2_HIGH)

static Value plus(Emitter *e, Value x, double number) {
    return emit_add(e, x, emit_real_like(x, number));
}

static Value times(Emitter *e, Value x, double number) {
    return emit_mul(e, x, emit_real_like(x, number));
}

static Value times_plus(Emitter *e, Value x, double factor, Value addend) {
    return emit_mul_add(e, x, emit_real_like(x, factor), addend);
}

static Value line(Emitter *e, Value x, double slope, double intercept) {
    return times_plus(e, x, slope, emit_real_like(x, intercept));
}

static Value is_below(Emitter *e, Value x, double limit) {
    return emit_less(e, x, emit_real_like(x, limit));
}

static Value with_sign_of(Emitter *e, Value x, Value sign) {
    return emit_intrinsic(e, "llvm.copysign", (Type[]){LLVMTypeOf(x)}, 1, (Value[]){x, sign}, 2);
}

/* NaN passes through. */
static Value clamp(Emitter *e, Value x, double low, double high) {
    return emit_min(e, emit_real_like(x, high), emit_max(e, emit_real_like(x, low), x));
}

/* Estrin's scheme, whose latency grows with the logarithm of the degree. The constant is first. */
static Value polynomial(Emitter *e, Value x, const double *coefficients, int count) {
    Value terms[MAX_TERMS] = {NULL};
    for (int i = 0; i < count; i++)
        terms[i] = emit_real_like(x, coefficients[i]);
    for (; count > 1; count = (count + 1) / 2, x = emit_mul(e, x, x))
        for (int i = 0; i < count; i += 2)
            terms[i / 2] = i + 1 < count ? emit_mul_add(e, terms[i + 1], x, terms[i]) : terms[i];
    return terms[0];
}

#define POLYNOMIAL(e, x, ...)                                                                      \
    polynomial(e, x, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

/* libm. */

/* Replaces the lanes of `result` where `wanted` is set. */
static Value call_libm(Emitter *e, Op op, const Value *operands, Value wanted, Value result) {
    const OpInfo *info = op_info(op);
    Type element = emit_element_type(result);
    const char *name = arena_printf(e->arena, "%s%s", info->name, element == e->f32 ? "f" : "");
    Value arguments[2] = {operands[0], operands[info->operands - 1]};
    if (emit_lanes(result) == 1)
        return emit_select(e, wanted,
                           emit_call_external(e, name, element, arguments, info->operands), result);
    Value results = emit_variable(e, result);
    Loop lane = emit_loop_begin(e, emit_int(e, 0), emit_int(e, emit_lanes(result)), 1);
    for (int i = 0; i < info->operands; i++)
        arguments[i] = LLVMBuildExtractElement(e->builder, operands[i], lane.index, "");
    Value value = emit_call_external(e, name, element, arguments, info->operands);
    emit_set(e, results,
             LLVMBuildInsertElement(e->builder, emit_get(e, results), value, lane.index, ""));
    emit_loop_end(e, &lane);
    return emit_select(e, wanted, emit_get(e, results), result);
}

/* `result` is right in the lanes where `is_usual` is set. libm computes the others. */
static Value mend_with_libm(Emitter *e, Op op, const Value *operands, Value is_usual,
                            Value result) {
    Value is_unusual = emit_not(e, is_usual);
    Value mended = emit_variable(e, result);
    Branch any = emit_if_rarely(e, emit_any(e, is_unusual));
    emit_set(e, mended, call_libm(e, op, operands, is_unusual, result));
    emit_end_if(e, &any);
    return emit_get(e, mended);
}

/* Exponentials. */

typedef struct {
    Value whole; /* n: the integer nearest to x * factor */
    Value power; /* 2^(n + shift): 0 just below the range of normal numbers, infinite just above */
} Octave;

/* Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits, here with its bias. */
static Octave nearest_octave(Emitter *e, Value x, double factor, int shift) {
    double magic = 0x1.8p23 + EXPONENT_BIAS + shift;
    Value sum = line(e, x, factor, magic);
    Value exponent = emit_shift(e, emit_bits(e, sum, e->i32), MANTISSA_BITS);
    return (Octave){plus(e, sum, -magic), emit_bits(e, exponent, e->f32)};
}

/* x - n ln 2 */
static Value reduce_by_ln2(Emitter *e, Value x, Value n) {
    return times_plus(e, n, -LN2_LOW, times_plus(e, n, -LN2_HIGH, x));
}

/* For |r| <= ln 2 / 2. */
static Value expm1_near_zero(Emitter *e, Value r) {
    Value tail =
        POLYNOMIAL(e, r, 0.499999981, 0.166665432, 0.0416672018, 0.00836658035, 0.00138825099);
    return emit_mul_add(e, emit_mul(e, r, r), tail, r);
}

/* exp(x) + addend. It is computed at half scale, since 2^n may overflow where exp(x) does not. */
static Value exp_plus(Emitter *e, Value x, double addend) {
    x = clamp(e, x, -87.5, 89);
    Octave octave = nearest_octave(e, x, M_LOG2E, -1);
    Value rest = expm1_near_zero(e, reduce_by_ln2(e, x, octave.whole));
    Value first = addend == 0 ? octave.power : plus(e, octave.power, addend / 2);
    Value half = emit_mul_add(e, octave.power, rest, first);
    return emit_add(e, half, half);
}

/* With x = n ln 2 + r, exp(r) is the Pade approximant above / below, whose division merges with
 * the sigmoid's own. */
static Value sigmoid(Emitter *e, Value x) {
    x = clamp(e, x, -89, 88);
    Octave octave = nearest_octave(e, x, -M_LOG2E, 0);
    Value r = reduce_by_ln2(e, x, emit_neg(e, octave.whole));
    Value square = emit_mul(e, r, r);
    Value even = line(e, square, 1.0 / 10, 1);
    Value odd = line(e, square, 1.0 / 120, 0.5);
    Value above = emit_mul_add(e, r, odd, even);
    Value below = emit_mul_add(e, emit_neg(e, r), odd, even);
    return emit_div(e, above, emit_mul_add(e, octave.power, below, above));
}

/* The addition formula, for x = n ln 2 / 2 + r: the tanh of the first part is less / more. Where n
 * is large the curve is flat, so ln 2 need not be split. */
static Value hyperbolic_tangent(Emitter *e, Value x) {
    x = clamp(e, x, -10, 10);
    Octave octave = nearest_octave(e, x, 2 * M_LOG2E, 0);
    Value r = times_plus(e, octave.whole, -M_LN2 / 2, x);
    Value square = emit_mul(e, r, r);
    Value small =
        emit_mul_add(e, emit_mul(e, square, r), line(e, square, 0.131102336, -0.333312648), r);
    Value less = plus(e, octave.power, -1);
    Value more = plus(e, octave.power, 1);
    return emit_div(e, emit_mul_add(e, more, small, less), emit_mul_add(e, less, small, more));
}

static Value error_function(Emitter *e, Value x) {
    Value slope = POLYNOMIAL(e, emit_mul(e, x, x), 0.128379166, -0.376126258, 0.112835852,
                             -0.0268538131, 0.00518832957, -0.00080102085, 7.85390673e-05);
    Value below_one = emit_mul_add(e, x, slope, x);
    Value magnitude = emit_unary(e, "llvm.fabs", x);
    Value past_one = plus(e, emit_min(e, emit_real_like(x, 4), magnitude), -1);
    Value log2_erfc = POLYNOMIAL(e, past_one, -2.66841673, -3.80722251, -1.21638722, -0.0597629858,
                                 0.0140653329, -0.0024722397, 0.000222513519);
    Octave octave = nearest_octave(e, log2_erfc, 1, 0);
    Value fraction =
        POLYNOMIAL(e, emit_sub(e, log2_erfc, octave.whole), -1, -0.693147203, -0.240226479,
                   -0.0555033247, -0.00961843736, -0.00133988744, -0.000153533618);
    Value beyond = emit_mul_add(e, fraction, octave.power, emit_real_like(x, 1));
    return emit_select(e, is_below(e, magnitude, 1), below_one, with_sign_of(e, beyond, x));
}

/* Exponentials of f64. Logarithms are left to libm, since Python's run-time floats come here too,
 * and int(log(n) / log(2)) depends on the last bit. */

/* As exp_plus. */
static Value wide_exp_plus(Emitter *e, Value x, double addend) {
    const double ln2_high = 0x1.62e42feep-1;
    const double ln2_low = 0x1.a39ef35793c76p-33;
    const double magic = 0x1.8p52 + (DBL_MAX_EXP - 1) - 1;
    x = clamp(e, x, -708.5, 710);
    Value sum = line(e, x, M_LOG2E, magic);
    Value whole = plus(e, sum, -magic);
    Value power = emit_bits(e, emit_shift(e, emit_bits(e, sum, e->i64), DBL_MANT_DIG - 1), e->f64);
    Value r = times_plus(e, whole, -ln2_low, times_plus(e, whole, -ln2_high, x));
    double series[MAX_TERMS] = {0.5};
    for (int i = 1; i < MAX_TERMS; i++)
        series[i] = series[i - 1] / (i + 2);
    Value rest = emit_mul_add(e, emit_mul(e, r, r), polynomial(e, r, series, MAX_TERMS), r);
    Value half = emit_mul_add(e, power, rest, addend == 0 ? power : plus(e, power, addend / 2));
    return emit_add(e, half, half);
}

static Value wide_function(Emitter *e, Op op, Value x) {
    if (op == OP_SIGMOID)
        return emit_div(e, emit_real_like(x, 1), plus(e, wide_exp_plus(e, emit_neg(e, x), 0), 1));
    if (op == OP_TANH) {
        Value less = wide_exp_plus(e, times(e, emit_unary(e, "llvm.fabs", x), -2), -1);
        return with_sign_of(e, emit_div(e, less, plus(e, less, 2)), x);
    }
    return wide_exp_plus(e, x, op == OP_EXPM1 ? -1 : 0);
}

/* Logarithms. */

/* For a positive normal x: x = 2^exponent * (1 + the result), which is in [-0.3, 0.42). */
static Value split_exponent(Emitter *e, Value x, Value *exponent) {
    enum { SQRT_HALF = 0x3f3504f3 };
    Value bits = emit_bits(e, x, e->i32);
    Value high = emit_mask(e, emit_plus(e, bits, -SQRT_HALF), -(1 << MANTISSA_BITS));
    *exponent = times(e, emit_convert(e, LLVMSIToFP, high, e->f32), 0x1p-23);
    return plus(e, emit_bits(e, emit_sub(e, bits, high), e->f32), -1);
}

/* log(x) + small. With s = f / (2 + f), log(1 + f) is 2 atanh(s), and 2s is f - sf. */
static Value log_plus(Emitter *e, Value x, Value small) {
    Value exponent = NULL;
    Value f = split_exponent(e, x, &exponent);
    Value s = emit_div(e, f, plus(e, f, 2));
    Value square = emit_mul(e, s, s);
    Value series = POLYNOMIAL(e, square, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9);
    Value low = small ? times_plus(e, exponent, LN2_LOW, small) : times(e, exponent, LN2_LOW);
    low = emit_mul_add(e, s, emit_mul_add(e, square, series, emit_neg(e, f)), low);
    Value result = times_plus(e, exponent, LN2_HIGH, emit_add(e, f, low));
    Value at_or_below_zero =
        emit_select(e, is_below(e, x, 0), emit_real_like(x, NAN), emit_real_like(x, -INFINITY));
    result = emit_select(e, is_below(e, x, INFINITY), result, x);
    return emit_select(e, is_below(e, x, FLT_MIN), at_or_below_zero, result);
}

/* What 1 + x loses to rounding comes back through the derivative. */
static Value log_one_plus(Emitter *e, Value x) {
    Value sum = plus(e, x, 1);
    return log_plus(e, sum, emit_div(e, emit_sub(e, x, plus(e, sum, -1)), sum));
}

/* exp(y log x). The exponent is formed in f64, as its error is multiplied by its size. */
static Value power(Emitter *e, const Value *operands) {
    Value x = operands[0];
    Value exponent = NULL;
    Value f = emit_convert(e, LLVMFPExt, split_exponent(e, x, &exponent), e->f64);
    Value s = emit_div(e, f, plus(e, f, 2));
    Value series =
        POLYNOMIAL(e, emit_mul(e, s, s), 2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13);
    Value logarithm =
        times_plus(e, emit_convert(e, LLVMFPExt, exponent, e->f64), M_LN2, emit_mul(e, s, series));
    Value product = emit_mul(e, logarithm, emit_convert(e, LLVMFPExt, operands[1], e->f64));
    Value rough = emit_convert(e, LLVMFPTrunc, product, e->f32);
    Octave octave = nearest_octave(e, rough, M_LOG2E, 0);
    Value r = times_plus(e, emit_convert(e, LLVMFPExt, octave.whole, e->f64), -M_LN2, product);
    Value rest = expm1_near_zero(e, emit_convert(e, LLVMFPTrunc, r, e->f32));
    Value is_normal =
        emit_and(e, emit_at_most(e, emit_real_like(x, FLT_MIN), x), is_below(e, x, INFINITY));
    Value is_usual = emit_and(e, is_normal, is_below(e, emit_unary(e, "llvm.fabs", rough), 86));
    /* Zeros are common, as in the spectrum of silence, so they too stay clear of libm. */
    Value zero = emit_real_like(x, 0);
    Value bits = emit_bits(e, x, e->i32);
    Value vanishes = emit_or(
        e,
        emit_and(e, emit_equal(e, bits, emit_int_like(bits, 0)), emit_less(e, zero, operands[1])),
        emit_and(e, is_normal, is_below(e, rough, -88)));
    Value result =
        emit_select(e, vanishes, zero, emit_mul_add(e, octave.power, rest, octave.power));
    return mend_with_libm(e, OP_POW, operands, emit_or(e, is_usual, vanishes), result);
}

/* Angles. */

/* sin(x + phase * pi) = (-1)^n sin(x - (n - phase) pi). The reduction is in f64. */
static Value wave(Emitter *e, Op op, Value x) {
    const double phase = op == OP_COS ? 0.5 : 0;
    const double pi_high = 0x1.921fb544p1;
    const double pi_low = 0x1.0b4611a626331p-33;
    const double magic = 0x1.8p23;
    Value sum = plus(e, line(e, x, M_1_PI, phase), magic);
    Value turns = emit_convert(e, LLVMFPExt, plus(e, plus(e, sum, -magic), -phase), e->f64);
    Value wide = times_plus(e, turns, -pi_high, emit_convert(e, LLVMFPExt, x, e->f64));
    Value r = emit_convert(e, LLVMFPTrunc, times_plus(e, turns, -pi_low, wide), e->f32);
    Value square = emit_mul(e, r, r);
    Value tail =
        POLYNOMIAL(e, square, 0.00833333109, -0.000198408663, 2.75252857e-06, -2.38871302e-08);
    tail = emit_mul_add(e, tail, square, emit_real_like(x, -0.166666666));
    Value sine = clamp(e, emit_mul_add(e, emit_mul(e, r, square), tail, r), -1, 1);
    Value sign = emit_shift(e, emit_bits(e, sum, e->i32), 31);
    Value result = LLVMBuildXor(e->builder, emit_bits(e, sine, e->i32), sign, "");
    return mend_with_libm(e, op, &x, is_below(e, emit_unary(e, "llvm.fabs", x), 1e5),
                          emit_bits(e, result, e->f32));
}

/* The angle of (x, y), reflected from that in the first octant. */
static Value arctangent(Emitter *e, Value y, Value x) {
    Value rise = emit_unary(e, "llvm.fabs", y);
    Value run = emit_unary(e, "llvm.fabs", x);
    Value is_steep = emit_less(e, run, rise);
    Value slope =
        emit_div(e, emit_select(e, is_steep, run, rise), emit_select(e, is_steep, rise, run));
    Value zero = emit_real_like(x, 0);
    Value if_equal = emit_select(e, emit_equal(e, run, zero), zero, emit_real_like(x, 1));
    slope = emit_select(e, emit_equal(e, rise, run), if_equal, slope); /* 0 / 0 and inf / inf */
    Value square = emit_mul(e, slope, slope);
    Value tail = POLYNOMIAL(e, square, -0.333331527, 0.199937728, -0.142110551, 0.106660039,
                            -0.0755221241, 0.0432118364, -0.0163679116, 0.00292068779);
    Value angle = emit_mul_add(e, emit_mul(e, slope, square), tail, slope);
    angle = emit_select(e, is_steep, emit_sub(e, emit_real_like(x, M_PI_2), angle), angle);
    Value bits = emit_bits(e, x, e->i32);
    Value points_left = emit_less(e, bits, emit_int_like(bits, 0));
    angle = emit_select(e, points_left, emit_sub(e, emit_real_like(x, M_PI), angle), angle);
    return with_sign_of(e, angle, y);
}

/* In f64, a quotient below 2^28 is never rounded up to a whole number, and the product is exact. */
Value lower_remainder(Emitter *e, const Value *operands) {
    Value a = emit_convert(e, LLVMFPExt, operands[0], e->f64);
    Value b = emit_convert(e, LLVMFPExt, operands[1], e->f64);
    Value quotient = emit_div(e, a, b);
    Value whole = emit_unary(e, "llvm.trunc", quotient);
    Value rest = emit_convert(e, LLVMFPTrunc, emit_sub(e, a, emit_mul(e, whole, b)), e->f32);
    Value is_usual = emit_and(e, is_below(e, emit_unary(e, "llvm.fabs", quotient), 0x1p28),
                              is_below(e, emit_unary(e, "llvm.fabs", b), INFINITY));
    return mend_with_libm(e, OP_FMOD, operands, is_usual, with_sign_of(e, rest, operands[0]));
}

bool lower_inlines_function(Op op, DType dtype) {
    if (dtype == DTYPE_F64)
        return op == OP_EXP || op == OP_EXPM1 || op == OP_TANH || op == OP_SIGMOID;
    return dtype == DTYPE_F32 && op != OP_TAN && op != OP_ASIN && op != OP_ACOS;
}

Value lower_function(Emitter *e, Op op, DType dtype, const Value *operands) {
    Value x = operands[0];
    if (!lower_inlines_function(op, dtype))
        return call_libm(e, op, operands, LLVMConstAllOnes(e->i1), x);
    if (dtype == DTYPE_F64)
        return wide_function(e, op, x);
    switch (op) {
    case OP_EXP: return exp_plus(e, x, 0);
    case OP_EXPM1: return exp_plus(e, x, -1);
    case OP_LOG: return log_plus(e, x, NULL);
    case OP_LOG1P: return log_one_plus(e, x);
    case OP_TANH: return hyperbolic_tangent(e, x);
    case OP_SIGMOID: return sigmoid(e, x);
    case OP_ERF: return error_function(e, x);
    case OP_POW: return power(e, operands);
    case OP_ATAN2: return arctangent(e, x, operands[1]);
    default: return wave(e, op, x);
    }
}
