/* Single elements at compile time. passes_evaluate, in passes/passes.h, gives whole tensors. */
#ifndef RNNC_PASSES_EVALUATE_H
#define RNNC_PASSES_EVALUATE_H

#include "passes/rewrite.h"

Scalar evaluate_element(const void *data, DType dtype, int64_t position);

/* The element of a pointwise node whose operands are all `full`. */
Scalar evaluate_on_numbers(const IrNode *node);

#endif
