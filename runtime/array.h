/* The regular ops over strided arrays, one at a time, with the meaning that runtime/ops.def gives
 * them. The VM is built from the same loops, so a folded constant equals a computed one. */
#ifndef RNNC_RUNTIME_ARRAY_H
#define RNNC_RUNTIME_ARRAY_H

#include "runtime/dtype.h"
#include "runtime/op.h"

/* Element [i, j, ...] lies offset + i * strides[0] + j * strides[1] + ... elements into `data`,
 * at any alignment. Strides may be 0 or negative. Without data, that sum is itself the element. */
typedef struct {
    void *data;
    DType dtype;
    int64_t offset;
    int64_t strides[MAX_RANK];
} RtArray;

/* result = op(operands) at each position of `shape`. OP_CAST also serves to copy. The result may
 * overlap an operand only element for element. */
void rt_array_pointwise(Op op, int rank, const int64_t *shape, const RtArray *result,
                        const RtArray *operands);

void rt_array_fill(int rank, const int64_t *shape, const RtArray *result, Scalar number);

/* result += x at each position, where positions of the result may repeat. */
void rt_array_accumulate(int rank, const int64_t *shape, const RtArray *result, const RtArray *x);

/* Reduces `x`, of this shape, along `axes`, for which the result's strides are not read. */
void rt_array_reduce(Op op, int rank, const int64_t *shape, unsigned axes, const RtArray *result,
                     const RtArray *x);

/* [G, M, K] x [G, K, n] -> [G, M, n], with `batch`, `rows` and `depth` axes in G, M and K. `shape`
 * is [G, M, K, n]. `b` may be of a narrower type. */
void rt_array_matmul(int batch, int rows, int depth, const int64_t *shape, const RtArray *result,
                     const RtArray *a, const RtArray *b);

#endif
