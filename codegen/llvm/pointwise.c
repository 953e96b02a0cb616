/* The pointwise ops, as runtime/ops.def defines them. */
#include "codegen/llvm/lower.h"

Value lower_number(Emitter *e, DType dtype, Scalar number) {
    if (dtype_is_float(dtype))
        return lower_cast(e, LLVMConstReal(e->f64, number.real), DTYPE_F64, dtype);
    return lower_cast(e, emit_int(e, number.integer), DTYPE_I64, dtype);
}

/* The two divisors that would trap are set aside: 0, and -1 under the least integer. */
static Value divide_integers(Emitter *e, Op op, Value a, Value b) {
    Value by_zero = emit_equal(e, b, emit_int_like(b, 0));
    Value by_minus_one = emit_equal(e, b, emit_int_like(b, -1));
    Value is_special = emit_or(e, by_zero, by_minus_one);
    Value divisor = emit_select(e, is_special, emit_int_like(b, 1), b);
    if (op == OP_FMOD)
        return emit_rem(e, a, divisor);
    return emit_select(e, is_special, emit_mul(e, a, b), emit_div(e, a, divisor));
}

static Value extreme(Emitter *e, Op op, Value a, Value b) {
    /* Only the first operand needs a test for NaN, and for a constant that test folds away. */
    if (LLVMIsConstant(b) && !LLVMIsConstant(a))
        return extreme(e, op, b, a);
    Value result = op == OP_MAX ? emit_max(e, a, b) : emit_min(e, a, b);
    return emit_is_float(a) ? emit_select(e, emit_unequal(e, a, a), a, result) : result;
}

static Value apply(Emitter *e, Op op, Value a, Value b) {
    switch (op) {
    case OP_NEG: return emit_neg(e, a);
    case OP_ABS:
        return emit_is_float(a) ? emit_unary(e, "llvm.fabs", a) : emit_max(e, a, emit_neg(e, a));
    case OP_SQRT: return emit_unary(e, "llvm.sqrt", a);
    case OP_FLOOR: return emit_unary(e, "llvm.floor", a);
    case OP_CEIL: return emit_unary(e, "llvm.ceil", a);
    case OP_TRUNC: return emit_unary(e, "llvm.trunc", a);
    case OP_ROUND: return emit_unary(e, "llvm.roundeven", a);
    case OP_ADD: return emit_add(e, a, b);
    case OP_SUB: return emit_sub(e, a, b);
    case OP_MUL: return emit_mul(e, a, b);
    case OP_DIV: return emit_is_float(a) ? emit_div(e, a, b) : divide_integers(e, op, a, b);
    case OP_FMOD:
        if (emit_element_type(a) == e->f32)
            return lower_remainder(e, (Value[]){a, b});
        return emit_is_float(a) ? emit_rem(e, a, b) : divide_integers(e, op, a, b);
    case OP_MAX:
    case OP_MIN: return extreme(e, op, a, b);
    case OP_AND: return emit_and(e, a, b);
    case OP_OR: return emit_or(e, a, b);
    case OP_XOR: return LLVMBuildXor(e->builder, a, b, "");
    case OP_EQ: return emit_equal(e, a, b);
    case OP_NE: return emit_unequal(e, a, b);
    case OP_LT: return emit_less(e, a, b);
    default: return emit_at_most(e, a, b);
    }
}

/* The type in which `apply` is right: it knows neither halves nor unsigned numbers. */
static DType working_type(DType dtype) {
    if (dtype_is_half(dtype))
        return DTYPE_F32;
    return dtype == DTYPE_U8 ? DTYPE_I16 : dtype;
}

Value lower_pointwise(Emitter *e, Op op, DType dtype, const Value *operands) {
    const OpInfo *info = op_info(op);
    if (op == OP_SELECT)
        return emit_select(e, operands[0], operands[1], operands[2]);
    if (info->class == OP_CLASS_FUNCTION)
        return lower_function(e, op, dtype, operands);
    DType working = working_type(dtype);
    Value a = lower_cast(e, operands[0], dtype, working);
    Value b = info->operands == 2 ? lower_cast(e, operands[1], dtype, working) : NULL;
    Value result = apply(e, op, a, b);
    return info->class == OP_CLASS_COMPARISON ? result : lower_cast(e, result, working, dtype);
}
