/* The VM: a register machine over sizes, whose heavy instructions are whole nests and products.
 *
 * Bytecode is made in memory and never stored, so it is not checked and may hold pointers. */
#ifndef RNNC_RUNTIME_VM_VM_H
#define RNNC_RUNTIME_VM_VM_H

#include "runtime/program.h"
#include "runtime/vm/nest.h"

/* In the comments, a bare field stands for the register that it names. */
typedef enum {
    VM_SIZE,        /* target = left `kind` right */
    VM_MOVE,        /* target = left */
    VM_JUMP,        /* goes to instruction `target` */
    VM_JUMP_UNLESS, /* likewise, if left is 0 */
    VM_PARALLEL,    /* runs the code that follows for each right in [0, left), then jumps */
    VM_RETURN,      /* ends the method, or one part of a parallel instruction */
    VM_NEST,        /* nest over refs; sizes are its shape */
    VM_MATMUL,      /* refs and sizes as in the plan */
    VM_KERNEL,      /* kernel(refs, sizes) */
    VM_ITEM,        /* target = the element at refs[0] */
    VM_SHAPE,       /* target = axis left of the heap buffer of refs[0] */
    VM_RESERVE,     /* the heap buffer of refs[0], for its shape */
    VM_FAIL,        /* with sizes for the site's message */
} VmOpcode;

typedef enum { VM_NOWHERE, VM_INPUT, VM_OUTPUT, VM_WEIGHTS, VM_WORKSPACE, VM_HEAP } VmSpace;

/* A PlanRef, with registers for its sizes. */
typedef struct {
    VmSpace space;
    int index;
    DType dtype;
    int rank;
    int start, offset; /* of the buffer in bytes, and then in elements */
    int shape[MAX_RANK], strides[MAX_RANK];
} VmRef;

enum { VM_MAX_SIZES = RT_MAX_MESSAGE_VALUES, VM_MAX_TENSORS = 16 };

typedef struct {
    int site;
    int ref_count, size_count;
    const VmRef *refs;
    int sizes[VM_MAX_SIZES];
    VmNest nest;
    int batch, depth;
    RtKernel *kernel;
} VmOperands;

typedef struct {
    VmOpcode opcode;
    RtSizeKind kind;
    int target, left, right;
    const VmOperands *operands;
} VmInstruction;

/* Register 0 starts as the number of threads, and the next ones as the method's symbols. */
typedef struct {
    const VmInstruction *instructions;
    const int64_t *registers; /* the first values of the others */
    int register_count, symbol_count;
    int row_count, array_count, step_count; /* the most that any nest needs */
} VmCode;

/* The RtEntry of every method, whose `code` is a VmCode. */
bool vm_entry(RtCall *call);

int64_t vm_frame_bytes(const VmCode *code);

#endif
