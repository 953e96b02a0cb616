/* The constructors and methods of int, bool and float. */
#include "frontend/builtins/natives.h"

#include <math.h>
#include <string.h>

static Value truncate_real(Eval *eval, double real) {
    if (isnan(real))
        eval_raise(eval, "ValueError", "cannot convert float NaN to integer");
    if (isinf(real))
        eval_raise(eval, "OverflowError", "cannot convert float infinity to integer");
    if (real < -0x1p63 || real >= 0x1p63)
        builtin_overflow(eval);
    return value_int((int64_t)real);
}

/* A number's text in lower case, without the spaces around it and the underscores within. */
static const char *tidy_digits(Eval *eval, Value string) {
    static const char spaces[] = " \t\n\v\f\r";
    Piece piece = piece_of(eval, string);
    char *tidy = arena_alloc(eval_arena(eval), piece.length + 1, 1);
    size_t start = strspn(piece.bytes, spaces);
    size_t stop = start + strcspn(piece.bytes + start, spaces);
    if (stop + strspn(piece.bytes + stop, spaces) != piece.length)
        return "";
    for (size_t i = start, kept = 0; i < stop; i++) {
        char character = piece.bytes[i];
        if (character != '_' || i == start || i + 1 == stop || piece.bytes[i + 1] == '_')
            tidy[kept++] =
                (char)(character >= 'A' && character <= 'Z' ? character | 32 : character);
    }
    return tidy;
}

static Value parse_int(Eval *eval, Value string, int64_t given_base) {
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    if (given_base < 0 || given_base == 1 || given_base > 36)
        eval_raise(eval, "ValueError", "int() base must be >= 2 and <= 36, or 0");
    const char *at = tidy_digits(eval, string);
    int sign = *at == '-' ? -1 : 1;
    at += *at == '-' || *at == '+';
    int marked = *at != '0' ? 0 : at[1] == 'x' ? 16 : at[1] == 'o' ? 8 : at[1] == 'b' ? 2 : 0;
    int64_t base = given_base ? given_base : marked ? marked : 10;
    at += marked == base ? 2 : 0;
    int64_t integer = 0;
    do {
        const char *digit = memchr(digits, *at, (size_t)base);
        if (!digit)
            eval_raise(eval, "ValueError", "invalid literal for int() with base %d: %s",
                       (int)given_base, builtin_repr(eval, string).string->bytes);
        if (__builtin_mul_overflow(integer, base, &integer) ||
            __builtin_add_overflow(integer, sign * (digit - digits), &integer))
            builtin_overflow(eval);
    } while (*++at);
    return value_int(integer);
}

static Value parse_float(Eval *eval, Value string) {
    const char *text = tidy_digits(eval, string);
    const char *end = NULL;
    double real = text_parse_double(text, &end);
    if (end == text || *end || strpbrk(text, "x("))
        eval_raise(eval, "ValueError", "could not convert string to float: %s",
                   builtin_repr(eval, string).string->bytes);
    return value_float(real);
}

static Value int_new(Eval *eval, const Arguments *arguments) {
    Value bound[2];
    builtin_bind(eval, arguments, 1, (const char *[]){"", "base", NULL}, bound);
    Value source = builtin_plain(bound[0]);
    Value result = value_int(0);
    if (builtin_is_string(source))
        result =
            parse_int(eval, source, value_is_set(bound[1]) ? value_integer(eval, bound[1]) : 10);
    else if (value_is_set(bound[1]))
        eval_raise(eval, "TypeError", "int() can't convert non-string with explicit base");
    else if (source.kind == VALUE_FLOAT)
        result = truncate_real(eval, source.real);
    else if (value_is_set(source))
        result = value_int(value_integer(eval, source));
    return builtin_instance(eval, arguments->items[0], result);
}

static Value float_new(Eval *eval, const Arguments *arguments) {
    Value source = builtin_plain(arguments->items[1]);
    Value result = builtin_is_string(source)
                       ? parse_float(eval, source)
                       : value_float(value_is_set(source) ? value_real(eval, source) : 0);
    return builtin_instance(eval, arguments->items[0], result);
}

static Value bool_new(Eval *eval, const Arguments *arguments) {
    return value_bool(arguments->count > 1 && eval_truth(eval, arguments->items[1]));
}

/* Known or not, but never an instance of a subclass. */
static Value plain_self(Eval *eval, const Arguments *arguments) {
    Value self = builtin_plain(arguments->items[0]);
    if (value_is_object(self))
        eval_raise(eval, "TypeError", "this '%s' holds no number", value_type_name(eval, self));
    return self;
}

static int64_t integer_self(Eval *eval, const Arguments *arguments) {
    return value_integer(eval, plain_self(eval, arguments));
}

static double real_self(Eval *eval, const Arguments *arguments) {
    return value_real(eval, plain_self(eval, arguments));
}

static Value number_plus(Eval *eval, const Arguments *arguments) {
    return eval_unary(eval, AST_PLUS, plain_self(eval, arguments));
}

static Value number_negate(Eval *eval, const Arguments *arguments) {
    return eval_unary(eval, AST_NEGATE, plain_self(eval, arguments));
}

static Value number_float(Eval *eval, const Arguments *arguments) {
    return eval_binary(eval, AST_MUL, plain_self(eval, arguments), value_float(1));
}

static Value number_bool(Eval *eval, const Arguments *arguments) {
    return eval_binary(eval, AST_NE, plain_self(eval, arguments), value_int(0));
}

static Value number_hash(Eval *eval, const Arguments *arguments) {
    return value_int((int64_t)value_hash(eval, plain_self(eval, arguments)));
}

/* Plain numbers never come here, but the instances of subclasses do, such as an IntEnum's. */
static Value number_operator(Eval *eval, const Arguments *arguments, AstOperator op,
                             int self_side) {
    Value operands[2];
    Value other = builtin_plain(arguments->items[1]);
    if (!value_is_known_number(other) && !value_is_runtime_number(other))
        return value_not_implemented();
    operands[self_side] = plain_self(eval, arguments);
    operands[!self_side] = other;
    return eval_binary(eval, op, operands[0], operands[1]);
}

/* clang-format off */
#define ARITHMETIC(X)                                                                              \
    X(add, AST_ADD) X(sub, AST_SUB) X(mul, AST_MUL) X(truediv, AST_DIV) X(floordiv, AST_FLOOR_DIV) \
    X(mod, AST_MOD) X(pow, AST_POW) X(and, AST_BIT_AND) X(or, AST_BIT_OR) X(xor, AST_BIT_XOR)       \
    X(lshift, AST_SHIFT_LEFT) X(rshift, AST_SHIFT_RIGHT)
#define COMPARISONS(X) X(eq, AST_EQ) X(lt, AST_LT) X(le, AST_LE) X(gt, AST_GT) X(ge, AST_GE)
/* clang-format on */

#define DEFINE_DIRECT(name, op) static NATIVE_VARIANT(number_##name, number_operator, op, 0);
#define DEFINE_REFLECTED(name, op) static NATIVE_VARIANT(number_r##name, number_operator, op, 1);
#define LIST_DIRECT(name, op) {"__" #name "__", number_##name, 2, 2, 0},
#define LIST_REFLECTED(name, op) {"__r" #name "__", number_r##name, 2, 2, 0},

ARITHMETIC(DEFINE_DIRECT)
ARITHMETIC(DEFINE_REFLECTED)
COMPARISONS(DEFINE_DIRECT)

static uint64_t magnitude(int64_t integer) {
    return integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
}

static Value int_bit_length(Eval *eval, const Arguments *arguments) {
    uint64_t bits = magnitude(integer_self(eval, arguments));
    return value_int(bits ? 64 - __builtin_clzll(bits) : 0);
}

static Value int_bit_count(Eval *eval, const Arguments *arguments) {
    return value_int(__builtin_popcountll(magnitude(integer_self(eval, arguments))));
}

static Value int_round(Eval *eval, const Arguments *arguments) {
    int64_t digits =
        value_is_given(arguments->items[1]) ? value_integer(eval, arguments->items[1]) : 0;
    if (digits >= 0)
        return number_plus(eval, arguments);
    long double unit = powl(10, digits < -20 ? 20 : (long double)-digits);
    long double rounded = nearbyintl((long double)integer_self(eval, arguments) / unit) * unit;
    if (rounded < -0x1p63L || rounded >= 0x1p63L)
        builtin_overflow(eval);
    return value_int((int64_t)rounded);
}

static Value float_round(Eval *eval, const Arguments *arguments) {
    enum { MOST_DIGITS = 330 };
    double real = real_self(eval, arguments);
    if (!value_is_given(arguments->items[1]))
        return truncate_real(eval, nearbyint(real));
    int64_t digits = value_integer(eval, arguments->items[1]);
    if (!isfinite(real) || digits > MOST_DIGITS)
        return value_float(real);
    if (digits < 0) {
        long double unit = powl(10, digits < -MOST_DIGITS ? MOST_DIGITS : (long double)-digits);
        return value_float((double)(nearbyintl(real / unit) * unit));
    }
    /* printf rounds the exact value, where scaling would round twice. */
    Text text = {.arena = eval_arena(eval)};
    text_printf(&text, "%.*f", (int)digits, real);
    const char *end = NULL;
    return value_float(text_parse_double(text_string(&text), &end));
}

static Value float_int(Eval *eval, const Arguments *arguments) {
    return truncate_real(eval, real_self(eval, arguments));
}

static Value float_is_integer(Eval *eval, const Arguments *arguments) {
    Value fraction = eval_binary(eval, AST_MOD, plain_self(eval, arguments), value_int(1));
    return eval_binary(eval, AST_EQ, fraction, value_int(0));
}

/* clang-format off */
#define NUMBER_METHODS                                                                             \
    ARITHMETIC(LIST_DIRECT) ARITHMETIC(LIST_REFLECTED) COMPARISONS(LIST_DIRECT)                    \
    {"__bool__", number_bool, 1, 1, 0},                                                            \
    {"__float__", number_float, 1, 1, 0},                                                          \
    {"__format__", builtin_plain_format, 2, 2, 0},                                                 \
    {"__hash__", number_hash, 1, 1, 0},                                                            \
    {"__neg__", number_negate, 1, 1, 0},                                                           \
    {"__pos__", number_plus, 1, 1, 0},                                                             \
    {"__repr__", builtin_plain_repr, 1, 1, 0},                                                     \
    {"conjugate", number_plus, 1, 1, 0}
/* clang-format on */

const Native builtin_int_methods[] = {
    NUMBER_METHODS,
    {"__new__", int_new, 1, 3, NATIVE_STATIC | NATIVE_KEYWORDS},
    {"__index__", number_plus, 1, 1, 0},
    {"__int__", number_plus, 1, 1, 0},
    {"__round__", int_round, 1, 2, 0},
    {"bit_count", int_bit_count, 1, 1, 0},
    {"bit_length", int_bit_length, 1, 1, 0},
    {0},
};

const Native builtin_bool_methods[] = {
    {"__new__", bool_new, 1, 2, NATIVE_STATIC},
    {0},
};

const Native builtin_float_methods[] = {
    NUMBER_METHODS,
    {"__new__", float_new, 1, 2, NATIVE_STATIC},
    {"__int__", float_int, 1, 1, 0},
    {"__round__", float_round, 1, 2, 0},
    {"is_integer", float_is_integer, 1, 1, 0},
    {0},
};
