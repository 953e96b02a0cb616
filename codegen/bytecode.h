/* The bytecode emitter, which makes a program for the VM. */
#ifndef RNNC_CODEGEN_BYTECODE_H
#define RNNC_CODEGEN_BYTECODE_H

#include "codegen/program.h"

/* PassOptions.vector_bytes for a plan that the VM is to run on this CPU. */
int codegen_bytecode_vector_bytes(void);

/* A complete program, weights included, that lives in `arena` and points to nothing of the plan's.
 * Scratch memory comes from the plan's arena. */
const RtProgram *codegen_bytecode(Arena *arena, const Plan *plan);

#endif
