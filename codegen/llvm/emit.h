/* A thin layer over LLVM's builder: values, control flow and functions.
 *
 * Arithmetic works on scalars and vectors, integer or floating-point, by the type of its operands.
 * A vector may have any length. LLVM splits a long one over several registers, which is how the
 * emitters unroll and interleave. Integers are signed here; a vector of one lane is a scalar. */
#ifndef RNNC_CODEGEN_LLVM_EMIT_H
#define RNNC_CODEGEN_LLVM_EMIT_H

#include "codegen/native.h"

#include <llvm-c/Core.h>

enum { MAX_LANES = 128 };

typedef LLVMValueRef Value;
typedef LLVMTypeRef Type;

typedef struct {
    Arena *arena;
    const NativeOptions *options;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    Type none, i1, i8, i16, i32, i64, f32, f64, pointer;
} Emitter;

/* Types and constants. */

Type emit_vector_type(Type element, int lanes);
Type emit_element_type(Value value);
Type emit_type_like(Value value, Type element); /* with as many lanes as `value` */
int emit_lanes(Value value);
bool emit_is_float(Value value);

Value emit_int(Emitter *e, int64_t number); /* an i64 */
Value emit_int_like(Value like, int64_t number);
Value emit_real_like(Value like, double number);
Value emit_lane_numbers(Type element, int lanes); /* 0, 1, 2, ... */

/* Sets `*number`, unless that is NULL, only if it gives true. */
bool emit_is_constant(Value integer, int64_t *number);
bool emit_is(Value integer, int64_t number);

/* Arithmetic. */

Value emit_add(Emitter *e, Value a, Value b);
Value emit_sub(Emitter *e, Value a, Value b);
Value emit_mul(Emitter *e, Value a, Value b);
Value emit_div(Emitter *e, Value a, Value b); /* truncates integers; b is neither 0 nor -1 */
Value emit_rem(Emitter *e, Value a, Value b); /* likewise */
Value emit_neg(Emitter *e, Value a);
Value emit_mul_add(Emitter *e, Value a, Value b, Value c); /* fused where the target can */
Value emit_plus(Emitter *e, Value integer, int64_t number);
Value emit_times(Emitter *e, Value integer, int64_t number);
Value emit_round_down(Emitter *e, Value count, int64_t multiple);

/* Both give `b` if either is NaN, which is one instruction on x86. */
Value emit_min(Emitter *e, Value a, Value b);
Value emit_max(Emitter *e, Value a, Value b);

Value emit_less(Emitter *e, Value a, Value b);
Value emit_at_most(Emitter *e, Value a, Value b);
Value emit_equal(Emitter *e, Value a, Value b);
Value emit_unequal(Emitter *e, Value a, Value b); /* true for NaN */
Value emit_select(Emitter *e, Value condition, Value yes, Value no);

Value emit_and(Emitter *e, Value a, Value b);
Value emit_or(Emitter *e, Value a, Value b);
Value emit_not(Emitter *e, Value a);
Value emit_any(Emitter *e, Value conditions); /* of the lanes */
Value emit_mask(Emitter *e, Value integer, int64_t bits);
Value emit_shift(Emitter *e, Value integer, int left); /* a negative count shifts zeros in */

/* A cast instruction, lane by lane. */
Value emit_convert(Emitter *e, LLVMOpcode opcode, Value value, Type element);
Value emit_bits(Emitter *e, Value value, Type element);

/* Vectors. */

Value emit_splat(Emitter *e, Value scalar, int lanes); /* gives a vector back unchanged */
Value emit_lane(Emitter *e, Value vector, int lane);
Value emit_with_lane(Emitter *e, Value vector, int lane, Value scalar);
Value emit_shuffle(Emitter *e, Value a, Value b, const int *picks, int lanes);
Value emit_concat(Emitter *e, Value a, Value b); /* of one type */
Value emit_slice(Emitter *e, Value vector, int first, int step, int lanes);
Value emit_pad(Emitter *e, Value value, Value filler, int lanes); /* with a constant scalar */

/* Memory, at any alignment. */

Value emit_offset(Emitter *e, Type element, Value address, Value index);
Value emit_load(Emitter *e, Type type, Value address);
Value emit_store(Emitter *e, Value value, Value address);
void emit_prefetch(Emitter *e, Value address);

/* Stack memory. A variable ends up in a register. */
Value emit_array(Emitter *e, Type element, int count);
Value emit_zeroed_array(Emitter *e, Type element, int count); /* once, as the function starts */
Value emit_variable(Emitter *e, Value initial);
Value emit_get(Emitter *e, Value variable);
void emit_set(Emitter *e, Value variable, Value value);

/* Control flow. Whatever is emitted between a `begin` and its `end` is the body. */

typedef struct {
    Value index, end, step;
    LLVMBasicBlockRef body, exit; /* NULL for a loop that is known to run once */
} Loop;

Loop emit_loop_begin(Emitter *e, Value start, Value end, int64_t step);
Loop emit_loop_begin_by(Emitter *e, Value start, Value end, Value step);
void emit_loop_end(Emitter *e, const Loop *loop);

/* One loop per axis, which sets position[axis]. */
typedef struct {
    int rank;
    Loop axes[MAX_RANK];
} Loops;

Loops emit_loops_begin(Emitter *e, int rank, const Value *shape, Value *position);
void emit_loops_end(Emitter *e, const Loops *loops);

typedef struct {
    LLVMBasicBlockRef next; /* where control goes if the current arm is not taken */
} Branch;

Branch emit_if(Emitter *e, Value condition);
Branch emit_if_rarely(Emitter *e, Value condition);
void emit_else(Emitter *e, Branch *branch);
void emit_end_if(Emitter *e, const Branch *branch);

/* For a loop whose body sets its own condition: `emit_repeat_while` jumps back to the label. */
LLVMBasicBlockRef emit_label(Emitter *e);
void emit_repeat_while(Emitter *e, Value condition, LLVMBasicBlockRef label);

/* Returns `result`, which may be NULL, from inside a branch. */
void emit_early_return(Emitter *e, Value result);

/* Functions. */

/* Adds a private function and moves the builder into it. */
Value emit_function(Emitter *e, const char *name, Type result, Type *parameters, int count);

Value emit_call(Emitter *e, Value function, Value *arguments, int count);
Value emit_call_external(Emitter *e, const char *name, Type result, Value *arguments, int count);

/* An intrinsic that is overloaded on `types`; or, for the second, on its one operand. */
Value emit_intrinsic(Emitter *e, const char *name, Type *types, int type_count, Value *arguments,
                     int count);
Value emit_unary(Emitter *e, const char *name, Value operand);

/* A body that becomes a function of its own, called from here. Equal functions are merged later,
 * so a kernel that many layers use is compiled once. Start from a zeroed one, and capture each
 * variable whose value the body reads: inside the body it holds the matching parameter. Constants
 * are not passed, so the function is specialised to them. */
typedef struct {
    Value *slot;
    Value outside;
} Capture;

typedef struct {
    VEC(Capture) captures;
    LLVMBasicBlockRef caller;
} Outline;

void emit_capture(Emitter *e, Outline *outline, Value *slots, int count);
void emit_outline_begin(Emitter *e, Outline *outline, const char *name);
void emit_outline_end(Emitter *e, const Outline *outline);

#endif
