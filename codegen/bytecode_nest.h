/* Turns a plan's loop nest into the VM's, giving each step a row of scratch memory. */
#ifndef RNNC_CODEGEN_BYTECODE_NEST_H
#define RNNC_CODEGEN_BYTECODE_NEST_H

#include "passes/plan.h"
#include "runtime/vm/vm.h"

/* The nest lives in `arena`. Raises the counts in `code` to what it needs. */
VmNest codegen_bytecode_nest(Arena *arena, Arena *scratch, const PlanStatement *statement,
                             VmCode *code);

#endif
