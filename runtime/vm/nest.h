/* Runs a loop nest, as passes/plan.h defines one. Each step runs over a row of positions before
 * the next step does, which spreads the cost of interpreting it. */
#ifndef RNNC_RUNTIME_VM_NEST_H
#define RNNC_RUNTIME_VM_NEST_H

#include "runtime/array.h"
#include "runtime/vm/rows.h"

typedef struct {
    Op op;
    DType dtype;
    int operands[3];
    int array; /* of a load or a store */
    Scalar number;
    int row;         /* where the result goes; a reduction keeps its totals in the next one */
    bool may_borrow; /* a load whose memory stays unchanged for as long as its result is used */
    bool is_shared;  /* a later stage reads the result */
} VmStep;

typedef struct {
    bool is_sweep;
    int first, end;
} VmStage;

/* The row of an OP_FULL is filled once, so no other step may use it. */
typedef struct {
    int rank, inner;
    int array_count, step_count, stage_count;
    const VmStep *steps;
    const VmStage *stages;
} VmNest;

/* `arrays` is changed. `rows` and `values`, which has an item per step, are scratch. */
void vm_run_nest(const VmNest *nest, const int64_t *shape, RtArray *arrays, VmRow *rows,
                 const void **values);

/* Moves `index` to the next position of axes [first, end) in row-major order. After the last, it
 * is back at the first and the result is false. */
static inline bool vm_advance(int64_t *index, const int64_t *shape, int first, int end) {
    for (int axis = end - 1; axis >= first; axis--) {
        if (++index[axis] < shape[axis])
            return true;
        index[axis] = 0;
    }
    return false;
}

static inline int64_t vm_dot(const int64_t *index, const int64_t *strides, int count) {
    int64_t sum = 0;
    for (int axis = 0; axis < count; axis++)
        sum += index[axis] * strides[axis];
    return sum;
}

static inline int64_t vm_product(const int64_t *shape, int count) {
    int64_t product = 1;
    for (int axis = 0; axis < count; axis++)
        product *= shape[axis];
    return product;
}

#endif
