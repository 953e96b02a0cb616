/* From a plan to the tables that the runtime reads. Every engine starts here. */
#ifndef RNNC_CODEGEN_PROGRAM_H
#define RNNC_CODEGEN_PROGRAM_H

#include "passes/plan.h"
#include "runtime/program.h"

typedef struct {
    RtProgram *program;
    RtMethod *methods; /* the program's, one per function of the plan, for the engine to complete */
} CodegenProgram;

/* Builds the tables in `arena`. They point to nothing of the plan's, so this may be an arena that
 * outlives the compilation. The engine adds each method's entry, and the program's weights,
 * cpu_level, stores_sites and info.cpu_features, which is "" at first. */
CodegenProgram codegen_program(Arena *arena, const Plan *plan);

/* Lays the plan's weights out in `arena`, aligned, for RtProgram.weights. */
const char *codegen_weights(Arena *arena, const Plan *plan);

/* Prints C that defines `static const RtProgram program`. It must follow runtime/program.h and a
 * declaration of `weights`, an array; it declares each of `entries`, the methods' symbols. */
void codegen_print_program(Text *out, const RtProgram *program, const char *weights,
                           const char *const *entries);

/* The runtime's name for a kind of size from SIZE_ADD on. */
RtSizeKind codegen_size_kind(SizeKind kind);

#endif
