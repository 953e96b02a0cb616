/* Plain loops, written for the C compiler to vectorise. */
#include "runtime/vm/rows.h"

#include "runtime/clone.h"
#include "runtime/vm/activations.h"

#define EACH(statement)                                                                            \
    for (int i = 0; i < count; i++)                                                                \
        (statement);                                                                               \
    break

#define MAXIMUM(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))
#define MINIMUM(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))

/* Floating point. */

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

/* The cases that f32 and f64 share; `f` is the suffix of their functions in libm. */
#define REAL_CASES(f)                                                                              \
    case OP_NEG: EACH(out[i] = -a[i]);                                                             \
    case OP_ABS: EACH(out[i] = fabs##f(a[i]));                                                     \
    case OP_SQRT: EACH(out[i] = sqrt##f(a[i]));                                                    \
    case OP_FLOOR: EACH(out[i] = floor##f(a[i]));                                                  \
    case OP_CEIL: EACH(out[i] = ceil##f(a[i]));                                                    \
    case OP_TRUNC: EACH(out[i] = trunc##f(a[i]));                                                  \
    case OP_ROUND: EACH(out[i] = rint##f(a[i]));                                                   \
    case OP_EXPM1: EACH(out[i] = expm1##f(a[i]));                                                  \
    case OP_LOG: EACH(out[i] = log##f(a[i]));                                                      \
    case OP_LOG1P: EACH(out[i] = log1p##f(a[i]));                                                  \
    case OP_ERF: EACH(out[i] = erf##f(a[i]));                                                      \
    case OP_SIN: EACH(out[i] = sin##f(a[i]));                                                      \
    case OP_COS: EACH(out[i] = cos##f(a[i]));                                                      \
    case OP_TAN: EACH(out[i] = tan##f(a[i]));                                                      \
    case OP_ASIN: EACH(out[i] = asin##f(a[i]));                                                    \
    case OP_ACOS: EACH(out[i] = acos##f(a[i]));                                                    \
    case OP_ATAN2: EACH(out[i] = atan2##f(a[i], b[i]));                                            \
    case OP_POW: EACH(out[i] = pow##f(a[i], b[i]));                                                \
    case OP_FMOD: EACH(out[i] = fmod##f(a[i], b[i]));                                              \
    case OP_ADD: EACH(out[i] = a[i] + b[i]);                                                       \
    case OP_SUB: EACH(out[i] = a[i] - b[i]);                                                       \
    case OP_MUL: EACH(out[i] = a[i] * b[i]);                                                       \
    case OP_DIV: EACH(out[i] = a[i] / b[i]);                                                       \
    case OP_MAX: EACH(out[i] = MAXIMUM(a[i], b[i]));                                               \
    case OP_MIN: EACH(out[i] = MINIMUM(a[i], b[i]));

#define COMPARISON_CASES                                                                           \
    case OP_EQ: EACH(((uint8_t *)out)[i] = a[i] == b[i]);                                          \
    case OP_NE: EACH(((uint8_t *)out)[i] = a[i] != b[i]);                                          \
    case OP_LT: EACH(((uint8_t *)out)[i] = a[i] < b[i]);                                           \
    case OP_LE: EACH(((uint8_t *)out)[i] = a[i] <= b[i]);

RT_INLINE void compute_f32(Op op, int count, RtF32 *restrict out, const RtF32 *a, const RtF32 *b) {
    switch (op) {
        REAL_CASES(f)
        COMPARISON_CASES
    case OP_EXP: EACH(out[i] = vm_exp(a[i]));
    case OP_TANH: EACH(out[i] = vm_tanh(a[i]));
    case OP_SIGMOID: EACH(out[i] = vm_sigmoid(a[i]));
    default: break;
    }
}

RT_INLINE void compute_f64(Op op, int count, RtF64 *restrict out, const RtF64 *a, const RtF64 *b) {
    switch (op) {
        REAL_CASES()
        COMPARISON_CASES
    case OP_EXP: EACH(out[i] = exp(a[i]));
    case OP_TANH: EACH(out[i] = tanh(a[i]));
    case OP_SIGMOID: EACH(out[i] = sigmoid(a[i]));
    default: break;
    }
}

/* Integers. Unsigned arithmetic is the kind that wraps. */

RT_INLINE int64_t negate(int64_t a) {
    return (int64_t)-(uint64_t)a;
}

RT_INLINE int64_t divide(int64_t a, int64_t b) {
    return b == 0 ? 0 : b == -1 ? negate(a) : a / b;
}

RT_INLINE void compute_i64(Op op, int count, RtI64 *restrict out, const RtI64 *a, const RtI64 *b) {
    switch (op) {
        COMPARISON_CASES
    case OP_NEG: EACH(out[i] = negate(a[i]));
    case OP_ABS: EACH(out[i] = a[i] < 0 ? negate(a[i]) : a[i]);
    case OP_ADD: EACH(out[i] = (int64_t)((uint64_t)a[i] + (uint64_t)b[i]));
    case OP_SUB: EACH(out[i] = (int64_t)((uint64_t)a[i] - (uint64_t)b[i]));
    case OP_MUL: EACH(out[i] = (int64_t)((uint64_t)a[i] * (uint64_t)b[i]));
    case OP_DIV: EACH(out[i] = divide(a[i], b[i]));
    case OP_FMOD: EACH(out[i] = b[i] == 0 || b[i] == -1 ? 0 : a[i] % b[i]);
    case OP_MAX: EACH(out[i] = a[i] > b[i] ? a[i] : b[i]);
    case OP_MIN: EACH(out[i] = a[i] < b[i] ? a[i] : b[i]);
    case OP_AND: EACH(out[i] = a[i] & b[i]);
    case OP_OR: EACH(out[i] = a[i] | b[i]);
    case OP_XOR: EACH(out[i] = a[i] ^ b[i]);
    default: break;
    }
}

static DType wide_type(DType dtype) {
    return dtype_is_float(dtype) ? DTYPE_F64 : DTYPE_I64;
}

/* The other types are widened, and the result is narrowed again. */
static void compute_widened(Op op, DType dtype, int count, void *result, const void *a,
                            const void *b) {
    VmRow wide_a, wide_b, wide_result;
    DType wide = wide_type(dtype);
    vm_row_cast(wide, dtype, count, &wide_a, a);
    if (op_info(op)->operands > 1)
        vm_row_cast(wide, dtype, count, &wide_b, b);
    if (op_info(op)->class == OP_CLASS_COMPARISON) {
        vm_row_compute(op, wide, count, result, &wide_a, &wide_b);
        return;
    }
    vm_row_compute(op, wide, count, &wide_result, &wide_a, &wide_b);
    vm_row_cast(dtype, wide, count, result, &wide_result);
}

RT_INLINE void compute(Op op, DType dtype, int count, void *result, const void *a, const void *b) {
    switch (dtype) {
    case DTYPE_F32: compute_f32(op, count, result, a, b); break;
    case DTYPE_F64: compute_f64(op, count, result, a, b); break;
    case DTYPE_I64: compute_i64(op, count, result, a, b); break;
    default: compute_widened(op, dtype, count, result, a, b); break;
    }
}

RT_CLONE(vm_row_compute, compute,
         (Op op, DType dtype, int count, void *result, const void *a, const void *b),
         (op, dtype, count, result, a, b))

/* Casts pass through 64 bits, so that there is a loop per type and not per pair of types. */

RT_INLINE void widen(DType from, int count, Scalar *restrict wide, const void *x) {
#define WIDEN(id, name, bytes)                                                                     \
    case DTYPE_##id: EACH(wide[i] = rt_scalar_at(x, DTYPE_##id, i));
    switch (from) {
        DTYPES(WIDEN)
    default: break;
    }
}

RT_INLINE void narrow_reals(DType to, int count, void *restrict result, const Scalar *wide) {
#define NARROW_REAL(id, name, bytes)                                                               \
    case DTYPE_##id: EACH(rt_set_real(result, DTYPE_##id, i, wide[i].real));
    switch (to) {
        DTYPES(NARROW_REAL)
    default: break;
    }
}

RT_INLINE void narrow_integers(DType to, int count, void *restrict result, const Scalar *wide) {
    switch (to) {
    case DTYPE_F32: EACH(((RtF32 *)result)[i] = (float)wide[i].integer);
    case DTYPE_I64: EACH(rt_set_integer(result, DTYPE_I64, i, wide[i].integer));
    case DTYPE_I32: EACH(rt_set_integer(result, DTYPE_I32, i, wide[i].integer));
    case DTYPE_BOOL: EACH(rt_set_integer(result, DTYPE_BOOL, i, wide[i].integer));
    case DTYPE_I16:
    case DTYPE_I8:
    case DTYPE_U8: EACH(rt_set_integer(result, to, i, wide[i].integer));
    default: EACH(rt_set_real(result, to, i, (double)wide[i].integer));
    }
}

RT_INLINE void cast(DType to, DType from, int count, void *result, const void *x) {
    VmRow wide;
    widen(from, count, wide.room, x);
    if (dtype_is_float(from))
        narrow_reals(to, count, result, wide.room);
    else
        narrow_integers(to, count, result, wide.room);
}

RT_CLONE(vm_row_cast, cast, (DType to, DType from, int count, void *result, const void *x),
         (to, from, count, result, x))

/* Moves, which know only the size of an element. */

#define FOR_ITEM_BYTES(DO)                                                                         \
    switch (item_bytes) {                                                                          \
    case 1: DO(uint8_t); break;                                                                    \
    case 2: DO(RtI16); break;                                                                      \
    case 4: DO(RtI32); break;                                                                      \
    default: DO(RtI64); break;                                                                     \
    }

RT_INLINE void choose(int item_bytes, int count, void *restrict result, const uint8_t *condition,
                      const void *yes, const void *no){
#define CHOOSE(Item)                                                                               \
    for (int i = 0; i < count; i++) {                                                              \
        Item first = ((const Item *)yes)[i], second = ((const Item *)no)[i];                       \
        ((Item *)result)[i] = condition[i] ? first : second;                                       \
    }
    FOR_ITEM_BYTES(CHOOSE)}

RT_CLONE(vm_row_select, choose,
         (int item_bytes, int count, void *result, const uint8_t *condition, const void *yes,
          const void *no),
         (item_bytes, count, result, condition, yes, no))

    RT_INLINE void repeat(int item_bytes, int64_t count, void *to, const void *from){
#define REPEAT(Item)                                                                               \
    {                                                                                              \
        Item item = *(const Item *)from;                                                           \
        for (int64_t i = 0; i < count; i++)                                                        \
            ((Item *)to)[i] = item;                                                                \
    }
        FOR_ITEM_BYTES(REPEAT)}

RT_INLINE void move(int item_bytes, int64_t count, void *to, int64_t to_stride, const void *from,
                    int64_t from_stride) {
#define MOVE(Item)                                                                                 \
    for (int64_t i = 0; i < count; i++)                                                            \
    ((Item *)to)[i * to_stride] = ((const Item *)from)[i * from_stride]
    if (to_stride == 1 && from_stride == 1)
        memmove(to, from, (size_t)count * item_bytes);
    else if (to_stride == 1 && from_stride == 0)
        repeat(item_bytes, count, to, from);
    else
        FOR_ITEM_BYTES(MOVE)
}

RT_CLONE(vm_row_move, move,
         (int item_bytes, int64_t count, void *to, int64_t to_stride, const void *from,
          int64_t from_stride),
         (item_bytes, count, to, to_stride, from, from_stride))

/* Reductions. */

Scalar vm_identity(Op reduction, DType dtype) {
    bool is_real = dtype_is_float(dtype);
    if (reduction == OP_REDUCE_SUM || reduction == OP_REDUCE_PROD) {
        int unit = reduction == OP_REDUCE_PROD;
        return is_real ? (Scalar){.real = unit} : (Scalar){.integer = unit};
    }
    bool is_maximum = reduction == OP_REDUCE_MAX;
    if (is_real)
        return (Scalar){.real = is_maximum ? -INFINITY : INFINITY};
    if (dtype_is_unsigned(dtype))
        return (Scalar){.integer = is_maximum ? 0 : UINT8_MAX};
    int64_t highest = INT64_MAX >> (64 - 8 * dtype_bytes(dtype));
    return (Scalar){.integer = is_maximum ? -highest - 1 : highest};
}

static Op step_of(Op reduction) {
    switch (reduction) {
    case OP_REDUCE_SUM: return OP_ADD;
    case OP_REDUCE_PROD: return OP_MUL;
    case OP_REDUCE_MAX: return OP_MAX;
    default: return OP_MIN;
    }
}

RT_INLINE void combine(Op reduction, DType dtype, int count, Scalar *restrict totals,
                       const void *x) {
    if (reduction == OP_REDUCE_SUM && dtype == DTYPE_F32) {
        for (int i = 0; i < count; i++)
            totals[i].real += ((const RtF32 *)x)[i];
        return;
    }
    VmRow wide, next;
    widen(dtype, count, wide.room, x);
    vm_row_compute(step_of(reduction), wide_type(dtype), count, &next, totals, &wide);
    memcpy(totals, &next, count * sizeof(Scalar));
}

RT_CLONE(vm_row_combine, combine,
         (Op reduction, DType dtype, int count, Scalar *totals, const void *x),
         (reduction, dtype, count, totals, x))

/* Separate running sums let the loop vectorise without reordering any of them. */
RT_INLINE double sum_f32(int count, const RtF32 *x) {
    enum { LANES = 8 };
    double sums[LANES] = {0};
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += x[i + lane];
    double sum = 0;
    for (; i < count; i++)
        sum += x[i];
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

RT_INLINE void fold(Op reduction, DType dtype, int count, Scalar *total, const void *x) {
    if (reduction == OP_REDUCE_SUM && dtype == DTYPE_F32) {
        total->real += sum_f32(count, x);
        return;
    }
    /* Folds the upper half onto the lower until one element is left. */
    VmRow wide;
    widen(dtype, count, wide.room, x);
    for (; count > 1; count -= count / 2)
        vm_row_combine(reduction, wide_type(dtype), count / 2, wide.room,
                       wide.room + count - count / 2);
    vm_row_combine(reduction, wide_type(dtype), 1, total, wide.room);
}

RT_CLONE(vm_row_fold, fold, (Op reduction, DType dtype, int count, Scalar *total, const void *x),
         (reduction, dtype, count, total, x))
