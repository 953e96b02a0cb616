/* The VM's innermost loops. A row is up to VM_ROW_LENGTH elements that lie side by side, at any
 * alignment, in which a bool is 0 or 1. A result does not overlap an operand. */
#ifndef RNNC_RUNTIME_VM_ROWS_H
#define RNNC_RUNTIME_VM_ROWS_H

#include "runtime/dtype.h"
#include "runtime/op.h"

enum { VM_ROW_LENGTH = 256 };

typedef struct {
    Scalar room[VM_ROW_LENGTH];
} VmRow;

/* A unary or binary pointwise op, other than a cast, on operands of `dtype`. */
void vm_row_compute(Op op, DType dtype, int count, void *result, const void *a, const void *b);

void vm_row_cast(DType to, DType from, int count, void *result, const void *x);

void vm_row_select(int item_bytes, int count, void *result, const uint8_t *condition,
                   const void *yes, const void *no);

/* Strides count elements. This alone takes any count, and `to` may be `from`. */
void vm_row_move(int item_bytes, int64_t count, void *to, int64_t to_stride, const void *from,
                 int64_t from_stride);

/* Reductions keep their totals in 64 bits, whatever the type of the elements. */
Scalar vm_identity(Op reduction, DType dtype);
void vm_row_fold(Op reduction, DType dtype, int count, Scalar *total, const void *x);
void vm_row_combine(Op reduction, DType dtype, int count, Scalar *totals, const void *x);

#endif
