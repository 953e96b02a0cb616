/* Python's operators on known numbers. An int has 64 bits, and a result that needs more is an
 * error. */
#include "frontend/builtins/natives.h"

#include <math.h>

void builtin_overflow(Eval *eval) {
    eval_unsupported(eval, "this integer needs more than 64 bits; use a float");
}

static _Noreturn void divided_by_zero(Eval *eval) {
    eval_raise(eval, "ZeroDivisionError", "division by zero");
}

static double real_power(Eval *eval, double base, double exponent) {
    bool finite = isfinite(base) && isfinite(exponent);
    if (base == 0 && exponent < 0 && finite)
        eval_raise(eval, "ZeroDivisionError", "0.0 cannot be raised to a negative power");
    if (base < 0 && exponent != floor(exponent) && finite)
        eval_unsupported(eval, "a negative number to a fractional power is complex");
    double power = pow(base, exponent);
    if (isinf(power) && finite)
        eval_raise(eval, "OverflowError", "the power is out of range");
    return power;
}

/* The remainder has the divisor's sign. */
static double real_modulo(double a, double b) {
    double remainder = fmod(a, b);
    if (remainder == 0)
        return copysign(0, b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

/* floor(a / b) would round twice: 1 // 0.1 is 9. */
static double real_floor_divide(double a, double b) {
    double remainder = fmod(a, b);
    double quotient = round((a - remainder) / b);
    if (remainder != 0 && (remainder < 0) != (b < 0))
        quotient -= 1;
    return quotient == 0 ? copysign(0, a / b) : quotient;
}

static Value real_binary(Eval *eval, AstOperator op, double a, double b) {
    if (b == 0 && (op == AST_DIV || op == AST_FLOOR_DIV || op == AST_MOD))
        divided_by_zero(eval);
    switch (op) {
    case AST_ADD: return value_float(a + b);
    case AST_SUB: return value_float(a - b);
    case AST_MUL: return value_float(a * b);
    case AST_DIV: return value_float(a / b);
    case AST_FLOOR_DIV: return value_float(real_floor_divide(a, b));
    case AST_MOD: return value_float(real_modulo(a, b));
    case AST_POW: return value_float(real_power(eval, a, b));
    default: return value_not_implemented();
    }
}

static int64_t multiply(Eval *eval, int64_t a, int64_t b) {
    int64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product))
        builtin_overflow(eval);
    return product;
}

static int64_t integer_power(Eval *eval, int64_t base, int64_t exponent) {
    int64_t power = exponent & 1 ? base : 1;
    while (exponent >>= 1) {
        base = multiply(eval, base, base);
        if (exponent & 1)
            power = multiply(eval, power, base);
    }
    return power;
}

static int64_t integer_divide(Eval *eval, AstOperator op, int64_t a, int64_t b) {
    if (b == 0)
        divided_by_zero(eval);
    if (b == -1)
        return op == AST_MOD ? 0 : multiply(eval, a, b);
    bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    return op == AST_MOD ? a % b + (rounded_up ? b : 0) : a / b - rounded_up;
}

static int64_t integer_shift(Eval *eval, AstOperator op, int64_t a, int64_t count) {
    if (count < 0)
        eval_raise(eval, "ValueError", "negative shift count");
    if (op == AST_SHIFT_RIGHT)
        return a >> (count < 63 ? count : 63);
    for (; a != 0 && count > 0; count--)
        a = multiply(eval, a, 2);
    return a;
}

static Value integer_binary(Eval *eval, AstOperator op, int64_t a, int64_t b) {
    int64_t sum = 0;
    switch (op) {
    case AST_ADD:
    case AST_SUB:
        if (op == AST_ADD ? __builtin_add_overflow(a, b, &sum) : __builtin_sub_overflow(a, b, &sum))
            builtin_overflow(eval);
        return value_int(sum);
    case AST_MUL: return value_int(multiply(eval, a, b));
    case AST_FLOOR_DIV:
    case AST_MOD: return value_int(integer_divide(eval, op, a, b));
    case AST_SHIFT_LEFT:
    case AST_SHIFT_RIGHT: return value_int(integer_shift(eval, op, a, b));
    case AST_BIT_AND: return value_int(a & b);
    case AST_BIT_OR: return value_int(a | b);
    case AST_BIT_XOR: return value_int(a ^ b);
    default:
        return op == AST_POW && b >= 0 ? value_int(integer_power(eval, a, b))
                                       : real_binary(eval, op, (double)a, (double)b);
    }
}

/* A long double holds every int and every float exactly. */
static long double widen(Value number) {
    return number.kind == VALUE_FLOAT ? (long double)number.real : (long double)number.integer;
}

Value builtin_number_binary(Eval *eval, AstOperator op, Value a, Value b) {
    long double left = widen(a);
    long double right = widen(b);
    if (op >= AST_EQ && op <= AST_GE)
        return value_bool(isunordered(left, right)
                              ? op == AST_NE
                              : builtin_satisfies(op, (left > right) - (left < right)));
    if (a.kind == VALUE_FLOAT || b.kind == VALUE_FLOAT)
        return real_binary(eval, op, (double)left, (double)right);
    Value result = integer_binary(eval, op, a.integer, b.integer);
    if (a.kind == VALUE_BOOL && b.kind == VALUE_BOOL && op >= AST_BIT_AND && op <= AST_BIT_XOR)
        result.kind = VALUE_BOOL;
    return result;
}

Value builtin_number_unary(Eval *eval, AstOperator op, Value a) {
    bool is_real = a.kind == VALUE_FLOAT;
    switch (op) {
    case AST_NEGATE:
        return is_real ? value_float(-a.real) : value_int(multiply(eval, a.integer, -1));
    case AST_PLUS: return is_real ? a : value_int(a.integer);
    case AST_INVERT: return is_real ? value_not_implemented() : value_int(~a.integer);
    case AST_NOT: return value_bool(widen(a) == 0);
    default: return value_not_implemented();
    }
}
