/* Vector loads and stores of strided references. */
#include "codegen/llvm/lower.h"

#include <stdlib.h>

/* Up to this stride, loading everything and picking from it beats loading element by element. */
enum { SHORT_STRIDE = 4 };

Type lower_stored_type(Emitter *e, DType dtype) {
    if (dtype == DTYPE_F32 || dtype == DTYPE_F64)
        return dtype == DTYPE_F32 ? e->f32 : e->f64;
    return LLVMIntTypeInContext(e->context, 8U * (unsigned)dtype_bytes(dtype));
}

Value lower_distance(Emitter *e, const Value *position, const Value *strides, int rank) {
    Value distance = emit_int(e, 0);
    for (int axis = 0; axis < rank; axis++)
        distance = emit_add(e, distance, emit_mul(e, position[axis], strides[axis]));
    return distance;
}

static bool is_in_memory(const Strided *ref) {
    return LLVMGetTypeKind(LLVMTypeOf(ref->first)) == LLVMPointerTypeKind;
}

static bool is_short(Value stride, int64_t *step) {
    return emit_is_constant(stride, step) && *step > 1 && *step <= SHORT_STRIDE;
}

static Value address_of(Emitter *e, const Strided *ref, const Value *position) {
    return emit_offset(e, lower_stored_type(e, ref->dtype), ref->first,
                       lower_distance(e, position, ref->strides, ref->rank));
}

static Value reversed(Emitter *e, Value vector) {
    return emit_slice(e, vector, emit_lanes(vector) - 1, -1, emit_lanes(vector));
}

static Value load_dense(Emitter *e, Type element, Value address, Lanes lanes) {
    Type type = emit_vector_type(element, lanes.count);
    if (!lanes.mask)
        return emit_load(e, type, address);
    Value arguments[] = {address, LLVMConstInt(e->i32, 1, false), lanes.mask, LLVMConstNull(type)};
    return emit_intrinsic(e, "llvm.masked.load", (Type[]){type, e->pointer}, 2, arguments, 4);
}

/* Covers the elements with `step` vectors, the last of which ends on the last element. */
static Value load_picking(Emitter *e, Type element, Value address, int step, int lanes) {
    Type type = emit_vector_type(element, lanes);
    int last_start = (lanes - 1) * (step - 1);
    Value result = LLVMGetPoison(type);
    for (int piece = 0; piece < step; piece++) {
        int start = piece * lanes < last_start ? piece * lanes : last_start;
        int picks[MAX_LANES];
        for (int lane = 0; lane < lanes; lane++) {
            int within = lane * step - start;
            picks[lane] = within >= 0 && within < lanes ? lanes + within : lane;
        }
        Value loaded = emit_load(e, type, emit_offset(e, element, address, emit_int(e, start)));
        result = emit_shuffle(e, result, loaded, picks, lanes);
    }
    return result;
}

static Value load_each(Emitter *e, Type element, Value address, Value stride, int lanes) {
    Value result = LLVMGetPoison(emit_vector_type(element, lanes));
    for (int lane = 0; lane < lanes; lane++) {
        result = emit_with_lane(e, result, lane, emit_load(e, element, address));
        address = emit_offset(e, element, address, stride);
    }
    return result;
}

static Value load_strided(Emitter *e, Type element, Value address, Value stride, Lanes lanes) {
    int64_t step = 0;
    if (lanes.count == 1 || emit_is(stride, 0))
        return emit_splat(e, emit_load(e, element, address), lanes.count);
    if (emit_is(stride, 1))
        return load_dense(e, element, address, lanes);
    if (emit_is(stride, -1)) {
        Value lowest = emit_offset(e, element, address, emit_int(e, 1 - lanes.count));
        return reversed(e, load_dense(e, element, lowest, lanes));
    }
    if (is_short(stride, &step))
        return load_picking(e, element, address, (int)step, lanes.count);
    return load_each(e, element, address, stride, lanes.count);
}

static Value count_from(Emitter *e, Value first, Value stride, int lanes) {
    return emit_mul_add(e, emit_lane_numbers(e->i64, lanes), emit_splat(e, stride, lanes),
                        emit_splat(e, first, lanes));
}

Value lower_load(Emitter *e, const Strided *ref, const Value *position, Value stride, Lanes lanes) {
    if (!is_in_memory(ref)) {
        Value distance = lower_distance(e, position, ref->strides, ref->rank);
        return count_from(e, emit_add(e, ref->first, distance), stride, lanes.count);
    }
    Value value = load_strided(e, lower_stored_type(e, ref->dtype), address_of(e, ref, position),
                               stride, lanes);
    return ref->dtype == DTYPE_BOOL ? emit_unequal(e, value, emit_int_like(value, 0)) : value;
}

void lower_store(Emitter *e, const Strided *ref, const Value *position, Value stride, Lanes lanes,
                 Value value) {
    Type element = lower_stored_type(e, ref->dtype);
    Value address = address_of(e, ref, position);
    if (ref->dtype == DTYPE_BOOL)
        value = emit_convert(e, LLVMZExt, value, element);
    if (lanes.mask) {
        Value arguments[] = {value, address, LLVMConstInt(e->i32, 1, false), lanes.mask};
        Type types[] = {LLVMTypeOf(value), e->pointer};
        emit_intrinsic(e, "llvm.masked.store", types, 2, arguments, 4);
    } else if (emit_is(stride, 1)) {
        emit_store(e, value, address);
    } else if (emit_is(stride, -1)) {
        emit_store(e, reversed(e, value),
                   emit_offset(e, element, address, emit_int(e, 1 - lanes.count)));
    } else {
        for (int lane = 0; lane < lanes.count; lane++) {
            emit_store(e, emit_lane(e, value, lane), address);
            address = emit_offset(e, element, address, stride);
        }
    }
}

bool lower_can_mask(Emitter *e, const Strided *ref, Value stride) {
    int level = e->options->target.level;
    if (!is_in_memory(ref) || emit_is(stride, 0))
        return level >= 3;
    return emit_is(stride, 1) && level >= (dtype_bytes(ref->dtype) >= 4 ? 3 : 4);
}

Value lower_first_lanes(Emitter *e, Value count, int lanes) {
    return emit_less(e, emit_lane_numbers(e->i32, lanes),
                     emit_splat(e, emit_convert(e, LLVMTrunc, count, e->i32), lanes));
}

int lower_access_cost(const Strided *ref, Value stride, bool is_store, int lanes) {
    int64_t step = 0;
    if (!is_in_memory(ref) || emit_is(stride, 0) || emit_is(stride, 1))
        return 1;
    if (emit_is(stride, -1))
        return 2;
    if (is_store)
        return 3 * lanes;
    return is_short(stride, &step) ? 2 * (int)step : 2 * lanes;
}

static int64_t common_factor(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

int64_t lower_known_factor(Size size) {
    int64_t product = 0;
    switch (size->kind) {
    case SIZE_CONSTANT: return size->value == INT64_MIN ? 1 : llabs(size->value);
    case SIZE_ADD:
    case SIZE_MINIMUM:
    case SIZE_MAXIMUM:
        return common_factor(lower_known_factor(size->left), lower_known_factor(size->right));
    case SIZE_MUL:
        return __builtin_mul_overflow(lower_known_factor(size->left),
                                      lower_known_factor(size->right), &product)
                   ? 1
                   : product;
    default: return 1;
    }
}
