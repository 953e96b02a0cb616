/* The values of emit.h: constants, arithmetic, vectors and memory. */
#include "codegen/llvm/emit.h"

static bool is_vector(Value value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

Type emit_vector_type(Type element, int lanes) {
    return lanes == 1 ? element : LLVMVectorType(element, (unsigned)lanes);
}

Type emit_element_type(Value value) {
    return is_vector(value) ? LLVMGetElementType(LLVMTypeOf(value)) : LLVMTypeOf(value);
}

Type emit_type_like(Value value, Type element) {
    return emit_vector_type(element, emit_lanes(value));
}

int emit_lanes(Value value) {
    return is_vector(value) ? (int)LLVMGetVectorSize(LLVMTypeOf(value)) : 1;
}

bool emit_is_float(Value value) {
    return LLVMGetTypeKind(emit_element_type(value)) != LLVMIntegerTypeKind;
}

static Value constant_vector(Value *elements, int lanes) {
    return lanes == 1 ? elements[0] : LLVMConstVector(elements, (unsigned)lanes);
}

static Value repeat_constant(Value scalar, int lanes) {
    Value elements[MAX_LANES] = {scalar};
    for (int lane = 1; lane < lanes; lane++)
        elements[lane] = scalar;
    return constant_vector(elements, lanes);
}

static Value integer_constant(Type type, int64_t number) {
    return LLVMConstInt(type, (unsigned long long)number, true);
}

Value emit_int(Emitter *e, int64_t number) {
    return integer_constant(e->i64, number);
}

Value emit_int_like(Value like, int64_t number) {
    return repeat_constant(integer_constant(emit_element_type(like), number), emit_lanes(like));
}

Value emit_real_like(Value like, double number) {
    return repeat_constant(LLVMConstReal(emit_element_type(like), number), emit_lanes(like));
}

Value emit_lane_numbers(Type element, int lanes) {
    Value elements[MAX_LANES] = {NULL};
    for (int lane = 0; lane < lanes; lane++)
        elements[lane] = integer_constant(element, lane);
    return constant_vector(elements, lanes);
}

bool emit_is_constant(Value integer, int64_t *number) {
    if (!LLVMIsAConstantInt(integer))
        return false;
    if (number)
        *number = LLVMConstIntGetSExtValue(integer);
    return true;
}

bool emit_is(Value integer, int64_t number) {
    int64_t known = 0;
    return emit_is_constant(integer, &known) && known == number;
}

static Value arithmetic(Emitter *e, LLVMOpcode real, LLVMOpcode integer, Value a, Value b) {
    return LLVMBuildBinOp(e->builder, emit_is_float(a) ? real : integer, a, b, "");
}

Value emit_add(Emitter *e, Value a, Value b) {
    if (emit_is(a, 0) || emit_is(b, 0))
        return emit_is(a, 0) ? b : a;
    return arithmetic(e, LLVMFAdd, LLVMAdd, a, b);
}

Value emit_sub(Emitter *e, Value a, Value b) {
    return arithmetic(e, LLVMFSub, LLVMSub, a, b);
}

Value emit_mul(Emitter *e, Value a, Value b) {
    if (emit_is(a, 0) || emit_is(b, 1))
        return a;
    if (emit_is(b, 0) || emit_is(a, 1))
        return b;
    return arithmetic(e, LLVMFMul, LLVMMul, a, b);
}

Value emit_div(Emitter *e, Value a, Value b) {
    return arithmetic(e, LLVMFDiv, LLVMSDiv, a, b);
}

Value emit_rem(Emitter *e, Value a, Value b) {
    return arithmetic(e, LLVMFRem, LLVMSRem, a, b);
}

Value emit_neg(Emitter *e, Value a) {
    return emit_is_float(a) ? LLVMBuildFNeg(e->builder, a, "") : LLVMBuildNeg(e->builder, a, "");
}

Value emit_mul_add(Emitter *e, Value a, Value b, Value c) {
    if (!emit_is_float(a))
        return emit_add(e, emit_mul(e, a, b), c);
    return emit_intrinsic(e, "llvm.fmuladd", (Type[]){LLVMTypeOf(a)}, 1, (Value[]){a, b, c}, 3);
}

Value emit_plus(Emitter *e, Value integer, int64_t number) {
    return emit_add(e, integer, emit_int_like(integer, number));
}

Value emit_times(Emitter *e, Value integer, int64_t number) {
    return emit_mul(e, integer, emit_int_like(integer, number));
}

Value emit_round_down(Emitter *e, Value count, int64_t multiple) {
    if (multiple == 1)
        return count;
    return emit_sub(e, count, LLVMBuildURem(e->builder, count, emit_int(e, multiple), ""));
}

Value emit_min(Emitter *e, Value a, Value b) {
    return emit_select(e, emit_less(e, a, b), a, b);
}

Value emit_max(Emitter *e, Value a, Value b) {
    return emit_select(e, emit_less(e, b, a), a, b);
}

static Value compare(Emitter *e, LLVMRealPredicate real, LLVMIntPredicate integer, Value a,
                     Value b) {
    return emit_is_float(a) ? LLVMBuildFCmp(e->builder, real, a, b, "")
                            : LLVMBuildICmp(e->builder, integer, a, b, "");
}

Value emit_less(Emitter *e, Value a, Value b) {
    return compare(e, LLVMRealOLT, LLVMIntSLT, a, b);
}

Value emit_at_most(Emitter *e, Value a, Value b) {
    return compare(e, LLVMRealOLE, LLVMIntSLE, a, b);
}

Value emit_equal(Emitter *e, Value a, Value b) {
    return compare(e, LLVMRealOEQ, LLVMIntEQ, a, b);
}

Value emit_unequal(Emitter *e, Value a, Value b) {
    return compare(e, LLVMRealUNE, LLVMIntNE, a, b);
}

Value emit_select(Emitter *e, Value condition, Value yes, Value no) {
    if (emit_is_constant(condition, NULL))
        return emit_is(condition, 0) ? no : yes;
    return LLVMBuildSelect(e->builder, condition, yes, no, "");
}

Value emit_and(Emitter *e, Value a, Value b) {
    return LLVMBuildAnd(e->builder, a, b, "");
}

Value emit_or(Emitter *e, Value a, Value b) {
    return LLVMBuildOr(e->builder, a, b, "");
}

Value emit_not(Emitter *e, Value a) {
    return LLVMBuildNot(e->builder, a, "");
}

Value emit_any(Emitter *e, Value conditions) {
    return is_vector(conditions) ? emit_unary(e, "llvm.vector.reduce.or", conditions) : conditions;
}

Value emit_mask(Emitter *e, Value integer, int64_t bits) {
    return emit_and(e, integer, emit_int_like(integer, bits));
}

Value emit_shift(Emitter *e, Value integer, int left) {
    return LLVMBuildBinOp(e->builder, left < 0 ? LLVMLShr : LLVMShl, integer,
                          emit_int_like(integer, left < 0 ? -left : left), "");
}

Value emit_convert(Emitter *e, LLVMOpcode opcode, Value value, Type element) {
    return LLVMBuildCast(e->builder, opcode, value, emit_type_like(value, element), "");
}

Value emit_bits(Emitter *e, Value value, Type element) {
    return emit_convert(e, LLVMBitCast, value, element);
}

Value emit_splat(Emitter *e, Value scalar, int lanes) {
    if (lanes == 1 || is_vector(scalar))
        return scalar;
    Value vector = LLVMGetPoison(emit_vector_type(LLVMTypeOf(scalar), lanes));
    return emit_slice(e, emit_with_lane(e, vector, 0, scalar), 0, 0, lanes);
}

Value emit_lane(Emitter *e, Value vector, int lane) {
    if (!is_vector(vector))
        return vector;
    return LLVMBuildExtractElement(e->builder, vector, emit_int(e, lane), "");
}

Value emit_with_lane(Emitter *e, Value vector, int lane, Value scalar) {
    if (!is_vector(vector))
        return scalar;
    return LLVMBuildInsertElement(e->builder, vector, scalar, emit_int(e, lane), "");
}

Value emit_shuffle(Emitter *e, Value a, Value b, const int *picks, int lanes) {
    Value mask[MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        mask[lane] = integer_constant(e->i32, picks[lane]);
    return LLVMBuildShuffleVector(e->builder, a, b, LLVMConstVector(mask, (unsigned)lanes), "");
}

Value emit_concat(Emitter *e, Value a, Value b) {
    return LLVMBuildShuffleVector(e->builder, a, b, emit_lane_numbers(e->i32, 2 * emit_lanes(a)),
                                  "");
}

Value emit_slice(Emitter *e, Value vector, int first, int step, int lanes) {
    if (lanes == 1)
        return emit_lane(e, vector, first);
    int picks[MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = first + lane * step;
    return emit_shuffle(e, vector, LLVMGetPoison(LLVMTypeOf(vector)), picks, lanes);
}

Value emit_pad(Emitter *e, Value value, Value filler, int lanes) {
    int given = emit_lanes(value);
    if (given == lanes)
        return value;
    if (given == 1)
        return emit_with_lane(e, repeat_constant(filler, lanes), 0, value);
    int picks[MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = lane < given ? lane : given;
    return emit_shuffle(e, value, repeat_constant(filler, given), picks, lanes);
}

Value emit_offset(Emitter *e, Type element, Value address, Value index) {
    return emit_is(index, 0) ? address : LLVMBuildGEP2(e->builder, element, address, &index, 1, "");
}

Value emit_load(Emitter *e, Type type, Value address) {
    Value load = LLVMBuildLoad2(e->builder, type, address, "");
    LLVMSetAlignment(load, 1);
    return load;
}

Value emit_store(Emitter *e, Value value, Value address) {
    Value store = LLVMBuildStore(e->builder, value, address);
    LLVMSetAlignment(store, 1);
    return store;
}

void emit_prefetch(Emitter *e, Value address) {
    Value reading = integer_constant(e->i32, 0);
    Value nearest_cache = integer_constant(e->i32, 3);
    Value data = integer_constant(e->i32, 1);
    emit_intrinsic(e, "llvm.prefetch", &e->pointer, 1,
                   (Value[]){address, reading, nearest_cache, data}, 4);
}

static Value allocate(Emitter *e, Type type, bool is_zeroed) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(here));
    LLVMPositionBuilder(e->builder, entry, LLVMGetFirstInstruction(entry));
    Value address = LLVMBuildAlloca(e->builder, type, "");
    if (is_zeroed)
        emit_set(e, address, LLVMConstNull(type));
    LLVMPositionBuilderAtEnd(e->builder, here);
    return address;
}

Value emit_array(Emitter *e, Type element, int count) {
    return allocate(e, LLVMArrayType2(element, (uint64_t)count), false);
}

Value emit_zeroed_array(Emitter *e, Type element, int count) {
    return allocate(e, emit_vector_type(element, count), true);
}

Value emit_variable(Emitter *e, Value initial) {
    Value variable = allocate(e, LLVMTypeOf(initial), false);
    emit_set(e, variable, initial);
    return variable;
}

Value emit_get(Emitter *e, Value variable) {
    return LLVMBuildLoad2(e->builder, LLVMGetAllocatedType(variable), variable, "");
}

void emit_set(Emitter *e, Value variable, Value value) {
    LLVMBuildStore(e->builder, value, variable);
}
