/* The emitters, from whole plans down to single elements. */
#ifndef RNNC_CODEGEN_LLVM_LOWER_H
#define RNNC_CODEGEN_LLVM_LOWER_H

#include "codegen/llvm/emit.h"

/* A PlanRef whose sizes have been evaluated. */
typedef struct {
    DType dtype;
    int rank;
    Value first; /* the address of the first element; without a buffer, the element itself */
    Value shape[MAX_RANK], strides[MAX_RANK];
} Strided;

/* Neighbouring positions along one axis, which are computed as one vector. */
typedef struct {
    int count;
    Value mask; /* those that exist, or NULL for all */
} Lanes;

/* statements.c: adds an entry point for each function. */
void lower_plan(Emitter *e, const Plan *plan);
const char *lower_entry_name(Arena *arena, const NativeOptions *options, int index);

/* nest.c and matmul.c: each emits a call to a function of its own. `in_step` is a hint that the
 * statement is in an innermost loop. */
void lower_nest(Emitter *e, const PlanStatement *statement, Strided *refs, bool in_step);
void lower_matmul(Emitter *e, const PlanStatement *statement, Strided *refs, Value backwards);

/* access.c. In a register a bool is an i1, and a half is the i16 with its bits. */

Type lower_stored_type(Emitter *e, DType dtype);

/* The sum of position[k] * strides[k]. */
Value lower_distance(Emitter *e, const Value *position, const Value *strides, int rank);

/* The elements from `position` on, `stride` apart. Neither touches memory before the first or past
 * the last of them, and they take a mask only where `lower_can_mask` allows it. */
Value lower_load(Emitter *e, const Strided *ref, const Value *position, Value stride, Lanes lanes);
void lower_store(Emitter *e, const Strided *ref, const Value *position, Value stride, Lanes lanes,
                 Value value);
bool lower_can_mask(Emitter *e, const Strided *ref, Value stride);
Value lower_first_lanes(Emitter *e, Value count, int lanes); /* a mask; `count` fits an i32 */

/* Roughly the instructions that one such access takes for a full register. */
int lower_access_cost(const Strided *ref, Value stride, bool is_store, int lanes);

/* A number that `size` is always a multiple of; 0 if it is 0. */
int64_t lower_known_factor(Size size);

/* transpose.c */

enum { CROSSING_ROWS = 16 }; /* a cache line of four-byte elements */

/* A block of a reference that has stride 1 along `across`, but is wanted along `along`. */
typedef struct {
    int along, across;
    int lanes;  /* its extent along the first; a whole number of registers */
    Value rows; /* along the second; at most CROSSING_ROWS */
} Crossing;

/* A copy on the stack of the block at `position`, with stride 1 along `along`. Inside the block it
 * stands in for `ref`, whose elements have four bytes. */
Strided lower_transposed_copy(Emitter *e, const Strided *ref, const Value *position,
                              Crossing crossing);

/* pointwise.c. `dtype` is that of the operands; for a select, of the choices. */
Value lower_pointwise(Emitter *e, Op op, DType dtype, const Value *operands);
Value lower_number(Emitter *e, DType dtype, Scalar number);

/* cast.c */
Value lower_cast(Emitter *e, Value value, DType from, DType to);

/* math.c: an op of OP_CLASS_FUNCTION. One that is not inlined calls libm for each lane. */
Value lower_function(Emitter *e, Op op, DType dtype, const Value *operands);
bool lower_inlines_function(Op op, DType dtype);
Value lower_remainder(Emitter *e, const Value *operands); /* fmodf, exactly */

#endif
