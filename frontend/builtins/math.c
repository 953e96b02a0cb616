/* The module _math: the C library's functions on known numbers, which lib/math.py builds on. */
#include "frontend/builtins/natives.h"

#include <math.h>

/* Python raises where C would give a NaN or an infinity for finite arguments. */
static Value checked(Eval *eval, double result, double a, double b, bool can_overflow) {
    if (isinf(result) && isfinite(a) && isfinite(b) && can_overflow)
        eval_raise(eval, "OverflowError", "math range error");
    if (isnan(result) ? !isunordered(a, b) : isinf(result) && isfinite(a) && isfinite(b))
        eval_raise(eval, "ValueError", "math domain error");
    return value_float(result);
}

static Value unary(Eval *eval, const Arguments *arguments, double (*function)(double),
                   bool can_overflow) {
    double x = value_real(eval, arguments->items[0]);
    return checked(eval, function(x), x, x, can_overflow);
}

static Value binary(Eval *eval, const Arguments *arguments, double (*function)(double, double)) {
    double a = value_real(eval, arguments->items[0]);
    double b = value_real(eval, arguments->items[1]);
    return checked(eval, function(a, b), a, b, a != 0);
}

/* lgamma itself writes a global. */
static double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

/* clang-format off */
#define UNARY_FUNCTIONS(X)                                                                         \
    X(acos, false) X(acosh, false) X(asin, false) X(asinh, false) X(atan, false) X(atanh, false)   \
    X(cbrt, false) X(cos, false) X(cosh, true) X(erf, false) X(erfc, false) X(exp, true)           \
    X(exp2, true) X(expm1, true) X(fabs, false) X(log, false) X(log10, false) X(log1p, false)      \
    X(log2, false) X(log_gamma, false) X(sin, false) X(sinh, true) X(sqrt, false) X(tan, false)    \
    X(tanh, false) X(tgamma, false)
#define BINARY_FUNCTIONS(X) X(atan2) X(copysign) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder)
/* clang-format on */

#define DEFINE_UNARY(name, can_overflow)                                                           \
    static NATIVE_VARIANT(math_##name, unary, name, can_overflow);
#define DEFINE_BINARY(name) static NATIVE_VARIANT(math_##name, binary, name);
#define LIST_UNARY(name, can_overflow) {#name, math_##name, 1, 1, 0},
#define LIST_BINARY(name) {#name, math_##name, 2, 2, 0},

UNARY_FUNCTIONS(DEFINE_UNARY)
BINARY_FUNCTIONS(DEFINE_BINARY)

static Value math_frexp(Eval *eval, const Arguments *arguments) {
    int exponent = 0;
    double fraction = frexp(value_real(eval, arguments->items[0]), &exponent);
    return value_tuple(eval, (Value[]){value_float(fraction), value_int(exponent)}, 2);
}

static Value math_round_to_single(Eval *eval, const Arguments *arguments) {
    return value_float((float)value_real(eval, arguments->items[0]));
}

const Native builtin_math_functions[] = {
    {"frexp", math_frexp, 1, 1, 0},
    {"round_to_single", math_round_to_single, 1, 1, 0},
    UNARY_FUNCTIONS(LIST_UNARY) BINARY_FUNCTIONS(LIST_BINARY){0},
};
