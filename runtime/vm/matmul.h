/* The VM's product with packed panels, as passes/plan.h defines PLAN_MATMUL. */
#ifndef RNNC_RUNTIME_VM_MATMUL_H
#define RNNC_RUNTIME_VM_MATMUL_H

#include "runtime/array.h"

typedef struct {
    int batch, rows, depth;  /* how many axes of each kind */
    int64_t shape[MAX_RANK]; /* of `a` */
    int64_t columns;
    int64_t panel_width; /* a whole number of pairs of 16-byte vectors, once widened */
    bool backwards;
    RtArray a, packed, result;
} VmMatmul;

void vm_matmul(const VmMatmul *product);

/* The width of the vectors that it works in on this CPU. */
int vm_vector_bytes(void);

#endif
