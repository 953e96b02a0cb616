/* One run of the compiler: its memory, its error, and the steps that every kind of output needs. */
#ifndef RNNC_DRIVER_COMPILATION_H
#define RNNC_DRIVER_COMPILATION_H

#include "codegen/program.h"
#include "codegen/target.h"
#include "passes/passes.h"
#include "rnnc/compiler.h"

typedef struct {
    RnncOptions options; /* the host's, completed to this release's size */
    Arena *arena;
    Diag diag;
    RnncStatus blame; /* the status of a failure in the current step */
    Target target;
    Text log;
} Compilation;

/* Checks the options, resolves the target, and runs `job` in a fresh arena, under a guard. */
RnncStatus driver_run(const RnncOptions *options, bool (*job)(Compilation *compilation, void *data),
                      void *data, RnncError *error);

/* Fails the compilation with this status, and returns false. */
bool driver_fail(Compilation *compilation, RnncStatus status, const char *format, ...)
    PRINTF_LIKE(3, 4);

PassOptions driver_pass_options(Compilation *compilation, RnncEngine engine);

/* Runs the front end and the passes. NULL after an error. */
Plan *driver_plan(Compilation *compilation, RnncEngine engine);

/* The tables for native code, in `arena`, without entries or weights. */
CodegenProgram driver_native_program(const Compilation *compilation, Arena *arena,
                                     const Plan *plan);

/* Runs the named passes over the IR text in options->source, and writes the result. */
RnncStatus driver_optimise(const RnncOptions *options, const char *passes, RnncWriter *write,
                           void *data, RnncError *error);

#endif
