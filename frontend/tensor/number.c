/* Arithmetic on Python numbers that are known only at run time. An int or a bool is a size, and a
 * float is an f64 tensor of rank 0. */
#include "formats/tensor.h"
#include "frontend/eval/module.h"
#include "frontend/flow/flow.h"
#include "frontend/tensor/tensor.h"

#include <math.h>

/* A float that is known to be this quotient, so that rounding it gives a size: int(T / 2). */
typedef struct {
    Size top;
    int64_t bottom; /* positive */
} Ratio;

/* Small enough that the float's own rounding cannot reach the next integer. */
enum { LARGEST_RATIO_TERM = 1 << 20, HIGHEST_POWER = 8 };

static bool is_float(Value number) {
    return number.kind == VALUE_FLOAT || number.kind == VALUE_RUNTIME_FLOAT;
}

static bool is_bool(Value number) {
    return number.kind == VALUE_BOOL || number.kind == VALUE_RUNTIME_BOOL;
}

Value number_of_float(IrValue *scalar) {
    return (Value){.kind = VALUE_RUNTIME_FLOAT, .ir = scalar};
}

static Scalar wrapped(int64_t integer, DType dtype) {
    switch (dtype) {
    case DTYPE_I32: return (Scalar){.integer = (int32_t)integer};
    case DTYPE_I16: return (Scalar){.integer = (int16_t)integer};
    case DTYPE_I8: return (Scalar){.integer = ((integer & 0xFF) ^ 0x80) - 0x80};
    case DTYPE_U8: return (Scalar){.integer = (uint8_t)integer};
    case DTYPE_BOOL: return (Scalar){.integer = integer != 0};
    case DTYPE_I64: return (Scalar){.integer = integer};
    default: return (Scalar){.real = (double)integer};
    }
}

IrValue *number_tensor(Eval *eval, Value number, DType dtype) {
    IrType type = {.dtype = dtype};
    if (number.kind == VALUE_FLOAT)
        return ir_full_of(eval_builder(eval), type, number.real);
    if (number.kind == VALUE_RUNTIME_FLOAT)
        return ir_cast(eval_builder(eval), number.ir, dtype);
    if (number.kind == VALUE_INSTANCE &&
        !value_is_set(class_lookup(eval, number.object->cls, "__index__")))
        return number_tensor(eval, value_float(value_real(eval, number)), dtype);
    Size size = value_size(eval, number);
    IrBuilder *builder = eval_builder(eval);
    if (size_is_constant(size))
        return ir_full(builder, type, wrapped(size->value, dtype));
    return ir_cast(builder, ir_iota(builder, 0, NULL, size), dtype);
}

static Value known_item(Eval *eval, const IrValue *x, const void *data) {
    FormatTensor element = {.name = "", .dtype = x->type.dtype, .data = data};
    if (dtype_is_float(element.dtype))
        return value_float(format_element(&element, 0));
    if (element.dtype == DTYPE_BOOL)
        return value_bool(format_element(&element, 0) != 0);
    format_convert(eval->arena, &element, DTYPE_I64);
    return value_int(*(const int64_t *)element.data);
}

Value number_item(Eval *eval, IrValue *x, Size lower, Size upper) {
    x = ir_reshape(eval_builder(eval), x, 0, NULL);
    const void *data = eval->now.in_setup ? setup_evaluate(eval, x, true)
                                          : eval->options->evaluate(eval->module, x, false);
    if (data)
        return known_item(eval, x, data);
    if (dtype_is_float(x->type.dtype))
        return number_of_float(ir_cast(eval_builder(eval), x, DTYPE_F64));
    if (ir_defined_by(x, OP_IOTA))
        return value_of_size(x->node->sizes.items[0]);
    Size size = ir_item(eval_builder(eval), x, lower, upper);
    return x->type.dtype == DTYPE_BOOL ? value_of_condition(size) : value_of_size(size);
}

static IrValue *compute(Eval *eval, Op op, Value a, Value b, DType dtype) {
    IrValue *left = number_tensor(eval, a, dtype);
    IrValue *right = number_tensor(eval, b, dtype);
    return ir_binary(eval_builder(eval), op, left, right);
}

Size number_condition(Eval *eval, Value number) {
    if (is_bool(number))
        return value_size(eval, number);
    return value_size(eval, eval_binary(eval, AST_NE, number, value_int(0)));
}

/* Ratios. */

static bool is_small(Size size) {
    return !size_is_constant(size) ||
           (size->value < LARGEST_RATIO_TERM && size->value > -LARGEST_RATIO_TERM);
}

static bool as_ratio(Eval *eval, Value number, Ratio *ratio) {
    if (number.kind == VALUE_RUNTIME_FLOAT) {
        const Ratio *known = map_get(&eval->ratios, number.ir);
        *ratio = known ? *known : (Ratio){0};
        return known != NULL;
    }
    if (number.kind != VALUE_FLOAT) {
        *ratio = (Ratio){value_size(eval, number), 1};
        return is_small(ratio->top);
    }
    for (int64_t bottom = 1; bottom < LARGEST_RATIO_TERM; bottom *= 2) {
        double top = number.real * (double)bottom;
        if (top == trunc(top) && fabs(top) < LARGEST_RATIO_TERM) {
            *ratio = (Ratio){eval_size(eval, (int64_t)top), bottom};
            return true;
        }
    }
    return false;
}

static bool is_exact(Ratio ratio) {
    return (ratio.bottom & (ratio.bottom - 1)) == 0;
}

/* Only where the floats do the same: a rounded quotient may be shifted by an integer, no more. */
static bool ratio_of(Eval *eval, AstOperator op, Value a, Value b, Ratio *result) {
    Ratio x;
    Ratio y;
    if (!as_ratio(eval, a, &x) || !as_ratio(eval, b, &y))
        return false;
    bool exact = is_exact(x) && is_exact(y);
    if ((op == AST_ADD || op == AST_SUB) && (exact || x.bottom == 1 || y.bottom == 1))
        *result = (Ratio){size_add(size_times(x.top, y.bottom),
                                   size_times(y.top, op == AST_ADD ? x.bottom : -x.bottom)),
                          x.bottom * y.bottom};
    else if (op == AST_MUL && exact)
        *result = (Ratio){size_mul(x.top, y.top), x.bottom * y.bottom};
    else if (op == AST_DIV && exact && size_is_constant(y.top) && y.top->value > 0 &&
             is_small(y.top))
        *result = (Ratio){size_times(x.top, y.bottom), x.bottom * y.top->value};
    else
        return false;
    return result->bottom < LARGEST_RATIO_TERM;
}

static Value with_ratio(Eval *eval, IrValue *scalar, Ratio ratio) {
    map_put(eval->arena, &eval->ratios, scalar, arena_copy(eval->arena, &ratio, sizeof ratio));
    return number_of_float(scalar);
}

/* Operators. */

static Value compare_sizes(AstOperator op, Size a, Size b) {
    switch (op) {
    case AST_EQ: return value_of_condition(size_eq(a, b));
    case AST_NE: return value_of_condition(size_not(size_eq(a, b)));
    case AST_LT: return value_of_condition(size_lt(a, b));
    case AST_LE: return value_of_condition(size_le(a, b));
    case AST_GT: return value_of_condition(size_lt(b, a));
    default: return value_of_condition(size_le(b, a));
    }
}

static Value compare_floats(Eval *eval, AstOperator op, Value a, Value b) {
    Ratio x;
    Ratio y;
    if (as_ratio(eval, a, &x) && as_ratio(eval, b, &y))
        return compare_sizes(op, size_times(x.top, y.bottom), size_times(y.top, x.bottom));
    bool swaps = op == AST_GT || op == AST_GE;
    Op test = op == AST_EQ                   ? OP_EQ
              : op == AST_NE                 ? OP_NE
              : op == AST_LT || op == AST_GT ? OP_LT
                                             : OP_LE;
    return number_item(eval, compute(eval, test, swaps ? b : a, swaps ? a : b, DTYPE_F64), NULL,
                       NULL);
}

static Size is_below(Eval *eval, IrValue *scalar, double limit) {
    Value magnitude = number_of_float(ir_unary(eval_builder(eval), OP_ABS, scalar));
    return eval_condition(eval, compare_floats(eval, AST_LT, magnitude, value_float(limit)));
}

static Value float_binary(Eval *eval, AstOperator op, Value a, Value b);

static Value float_floor(Eval *eval, Value number) {
    Ratio ratio;
    if (!as_ratio(eval, number, &ratio))
        return number_of_float(ir_unary(eval_builder(eval), OP_FLOOR, number.ir));
    Size whole = size_div(ratio.top, eval_size(eval, ratio.bottom));
    return with_ratio(eval, number_tensor(eval, value_of_size(whole), DTYPE_F64),
                      (Ratio){whole, 1});
}

/* Python's remainder has the sign of the divisor. */
static Value float_remainder(Eval *eval, Value a, Value b) {
    Value rest = number_of_float(compute(eval, OP_FMOD, a, b, DTYPE_F64));
    Value zero = value_float(0);
    IrValue *is_nonzero = compute(eval, OP_NE, rest, zero, DTYPE_F64);
    IrValue *signs[] = {compute(eval, OP_LT, rest, zero, DTYPE_F64), NULL};
    signs[1] = compute(eval, OP_LT, b, zero, DTYPE_F64);
    IrValue *shifted = compute(eval, OP_ADD, rest, b, DTYPE_F64);
    IrBuilder *builder = eval_builder(eval);
    IrValue *is_off =
        ir_binary(builder, OP_AND, is_nonzero, ir_binary(builder, OP_XOR, signs[0], signs[1]));
    return number_of_float(ir_where(builder, is_off, shifted, rest.ir));
}

static Value float_floor_divide(Eval *eval, Value a, Value b) {
    Ratio ratio;
    if (value_is_known_number(b) && value_real(eval, b) == 1)
        return float_floor(eval,
                           a.kind == VALUE_RUNTIME_FLOAT ? a : float_binary(eval, AST_MUL, a, b));
    if (ratio_of(eval, AST_DIV, a, b, &ratio))
        return float_floor(eval, float_binary(eval, AST_DIV, a, b));
    Value multiple = float_binary(eval, AST_SUB, a, float_remainder(eval, a, b));
    IrValue *quotient = compute(eval, OP_DIV, multiple, b, DTYPE_F64);
    return number_of_float(ir_unary(eval_builder(eval), OP_ROUND, quotient));
}

static Value float_binary(Eval *eval, AstOperator op, Value a, Value b) {
    if (op == AST_DIV || op == AST_FLOOR_DIV || op == AST_MOD)
        flow_check(eval, eval_condition(eval, b), "ZeroDivisionError", "division by zero");
    Op primitive = OP_POW;
    switch (op) {
    case AST_ADD: primitive = OP_ADD; break;
    case AST_SUB: primitive = OP_SUB; break;
    case AST_MUL: primitive = OP_MUL; break;
    case AST_DIV: primitive = OP_DIV; break;
    case AST_POW: break;
    case AST_FLOOR_DIV: return float_floor_divide(eval, a, b);
    case AST_MOD: return float_remainder(eval, a, b);
    default: return op >= AST_EQ ? compare_floats(eval, op, a, b) : value_not_implemented();
    }
    IrValue *result = compute(eval, primitive, a, b, DTYPE_F64);
    Ratio ratio;
    return ratio_of(eval, op, a, b, &ratio) ? with_ratio(eval, result, ratio)
                                            : number_of_float(result);
}

static Value bitwise(Eval *eval, AstOperator op, Value a, Value b) {
    Size x = value_size(eval, a);
    Size y = value_size(eval, b);
    if (is_bool(a) && is_bool(b))
        return value_of_condition(op == AST_BIT_AND  ? size_and(x, y)
                                  : op == AST_BIT_OR ? size_or(x, y)
                                                     : size_not(size_eq(x, y)));
    if (op == AST_BIT_AND && size_is_constant(y) && y->value >= 0 && y->value < INT64_MAX &&
        (y->value & (y->value + 1)) == 0)
        return value_of_size(size_mod(x, size_plus(y, 1)));
    Op primitive = op == AST_BIT_AND ? OP_AND : op == AST_BIT_OR ? OP_OR : OP_XOR;
    return number_item(eval, compute(eval, primitive, a, b, DTYPE_I64), NULL, NULL);
}

static Value integer_power(Eval *eval, Value base, Value exponent) {
    Size times = value_size(eval, exponent);
    if (size_is_constant(times) && times->value >= 0 && times->value <= HIGHEST_POWER) {
        Value power = value_int(1);
        for (int64_t i = 0; i < times->value; i++)
            power = number_binary(eval, AST_MUL, power, base);
        return power;
    }
    flow_prefer_known(eval, times);
    Value power = float_binary(eval, AST_POW, base, exponent);
    if (!flow_decide(eval, size_le(eval_size(eval, 0), times)))
        return power;
    flow_check(eval, is_below(eval, power.ir, 0x1p53 + 2), "OverflowError",
               "this power is too large to compute exactly");
    IrValue *whole = ir_unary(eval_builder(eval), OP_ROUND, power.ir);
    return number_item(eval, ir_cast(eval_builder(eval), whole, DTYPE_I64), NULL, NULL);
}

static Value operate(Eval *eval, AstOperator op, Value a, Value b) {
    if (is_float(a) || is_float(b) || op == AST_DIV)
        return float_binary(eval, op, a, b);
    Size x = value_size(eval, a);
    Size y = value_size(eval, b);
    switch (op) {
    case AST_ADD: return value_of_size(size_add(x, y));
    case AST_SUB: return value_of_size(size_sub(x, y));
    case AST_MUL: return value_of_size(size_mul(x, y));
    case AST_FLOOR_DIV:
    case AST_MOD:
        flow_check(eval, eval_condition(eval, b), "ZeroDivisionError", "division by zero");
        return value_of_size(op == AST_MOD ? size_mod(x, y) : size_div(x, y));
    case AST_POW: return integer_power(eval, a, b);
    case AST_SHIFT_LEFT:
    case AST_SHIFT_RIGHT:
        flow_check(eval, size_le(eval_size(eval, 0), y), "ValueError", "negative shift count");
        return eval_binary(eval, op == AST_SHIFT_LEFT ? AST_MUL : AST_FLOOR_DIV, a,
                           eval_binary(eval, AST_POW, value_int(2), b));
    case AST_BIT_AND:
    case AST_BIT_OR:
    case AST_BIT_XOR: return bitwise(eval, op, a, b);
    case AST_MATMUL: return value_not_implemented();
    default: return compare_sizes(op, x, y);
    }
}

/* An int that the model computes may be anything, unlike a size, which memory bounds. */
static bool is_tame(Size symbol, void *data) {
    (void)data;
    const Symbol *bounds = symbol->symbol;
    if (bounds->lower && bounds->upper)
        return true;
    const IrValue *definition = bounds->definition;
    return bounds->lower && (!definition || !definition->node || definition->node->op != OP_ITEM);
}

/* Python's ints do not wrap. The same operation on floats tells whether this one would. */
static void check_for_overflow(Eval *eval, AstOperator op, Value a, Value b) {
    const Frame *frame = eval->now.frame;
    if (is_float(a) || is_float(b) || (op != AST_ADD && op != AST_SUB && op != AST_MUL) || !frame ||
        frame->module->is_library)
        return;
    Size sizes[] = {value_size(eval, a), value_size(eval, b)};
    int wild =
        !size_each_symbol(sizes[0], is_tame, NULL) + !size_each_symbol(sizes[1], is_tame, NULL);
    bool are_small = is_small(sizes[0]) && is_small(sizes[1]);
    if (are_small && wild < (op == AST_MUL ? 1 : 2))
        return;
    Op primitive = op == AST_MUL ? OP_MUL : op == AST_ADD ? OP_ADD : OP_SUB;
    IrValue *estimate = compute(eval, primitive, a, b, DTYPE_F64);
    /* A sum near sys.maxsize rounds up to 2**63. */
    double limit = op == AST_MUL ? 0x1p63 : nextafter(0x1p63, INFINITY);
    flow_check(eval, is_below(eval, estimate, limit), "OverflowError",
               "this int needs more than 64 bits");
}

Value number_binary(Eval *eval, AstOperator op, Value a, Value b) {
    check_for_overflow(eval, op, a, b);
    Value result = operate(eval, op, a, b);
    if (eval->module->sizes.overflowed)
        eval_limit(eval, "this int may overflow 64 bits, or its formula is too complex");
    return result;
}

Value number_unary(Eval *eval, AstOperator op, Value a) {
    if (!is_float(a)) {
        Size size = op == AST_PLUS ? a.size : size_times(a.size, -1);
        return value_of_size(op == AST_INVERT ? size_plus(size, -1) : size);
    }
    if (op != AST_NEGATE)
        return op == AST_PLUS ? a : value_not_implemented();
    IrValue *negated = ir_unary(eval_builder(eval), OP_NEG, a.ir);
    Ratio ratio;
    if (!as_ratio(eval, a, &ratio))
        return number_of_float(negated);
    return with_ratio(eval, negated, (Ratio){size_times(ratio.top, -1), ratio.bottom});
}

/* int(), float(), bool() and round(), which leave known numbers and strings to the builtins. */

static Value truncated(Eval *eval, Value number) {
    Ratio ratio;
    if (as_ratio(eval, number, &ratio)) {
        Size is_negative = size_lt(ratio.top, eval_size(eval, 0));
        Size top = size_add(ratio.top, size_times(is_negative, ratio.bottom - 1));
        return value_of_size(size_div(top, eval_size(eval, ratio.bottom)));
    }
    flow_check(eval, is_below(eval, number.ir, 0x1p63), "ValueError",
               "this float cannot be converted to an integer");
    return number_item(eval, ir_cast(eval_builder(eval), number.ir, DTYPE_I64), NULL, NULL);
}

/* The argument of a plain `int(x)` or `float(x)`, converted by its own method if it is an object.
 */
static Value converted(Eval *eval, const Arguments *arguments, BuiltinClass which,
                       const char *method) {
    Value source = arguments->items[1];
    if (arguments->count != 2 || arguments->keywords ||
        arguments->items[0].object != eval->classes[which])
        return value_unset();
    return value_is_object(source) ? eval_special(eval, source, method, NULL, 0) : source;
}

static Value int_make(Eval *eval, const Arguments *arguments) {
    Value number = converted(eval, arguments, CLASS_INT, "__int__");
    if (number.kind == VALUE_RUNTIME_FLOAT)
        return truncated(eval, number);
    if (number.kind == VALUE_INT || value_is_runtime_number(number))
        return value_of_size(value_size(eval, number));
    return eval_call_builtin(eval, CLASS_INT, "__new__", arguments);
}

static Value float_make(Eval *eval, const Arguments *arguments) {
    Value number = converted(eval, arguments, CLASS_FLOAT, "__float__");
    if (is_float(number))
        return number;
    if (value_is_runtime_number(number))
        return with_ratio(eval, number_tensor(eval, number, DTYPE_F64), (Ratio){number.size, 1});
    return eval_call_builtin(eval, CLASS_FLOAT, "__new__", arguments);
}

static Value bool_make(Eval *eval, const Arguments *arguments) {
    return arguments->count > 1 ? value_of_condition(eval_condition(eval, arguments->items[1]))
                                : value_bool(false);
}

static Value float_round(Eval *eval, const Arguments *arguments) {
    Value self = arguments->items[0];
    if (self.kind != VALUE_RUNTIME_FLOAT || value_is_given(arguments->items[1]))
        return eval_call_builtin(eval, CLASS_FLOAT, "__round__", arguments);
    return truncated(eval, number_of_float(ir_unary(eval_builder(eval), OP_ROUND, self.ir)));
}

const Native *number_natives(BuiltinClass which) {
    static const Native ints[] = {{"__new__", int_make, 1, 3, NATIVE_KEYWORDS}, {0}};
    static const Native bools[] = {{"__new__", bool_make, 1, 2, 0}, {0}};
    static const Native floats[] = {
        {"__new__", float_make, 1, 2, 0}, {"__round__", float_round, 1, 2, 0}, {0}};
    return which == CLASS_INT     ? ints
           : which == CLASS_BOOL  ? bools
           : which == CLASS_FLOAT ? floats
                                  : NULL;
}
