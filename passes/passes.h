/* The passes over the IR. passes/pipeline.c lists them in order. */
#ifndef RNNC_PASSES_PASSES_H
#define RNNC_PASSES_PASSES_H

#include "passes/plan.h"

typedef struct {
    bool optimise;           /* false runs only the passes that lowering needs */
    bool threads;            /* whether the engine runs parallel statements side by side */
    int vector_bytes;        /* 16, 32 or 64; a packed panel is two vectors wide */
    bool multiplies_pairs;   /* whether the engine has a packed_matmul of i16 by i8 */
    DType weight_type;       /* how packed f32 weights are stored: F32, F16, BF16 or I8 */
    const char *print_after; /* a pass's name, "all" or NULL */
    Text *log;               /* receives warnings, and what print_after asks for */
} PassOptions;

typedef struct {
    IrModule *module;
    const PassOptions *options;
    Diag *diag;
    bool changed; /* set by a clean-up pass that changed something */
} PassContext;

/* Runs the whole pipeline, with the verifier after each pass. NULL after an error. */
Plan *passes_run(IrModule *module, const PassOptions *options, Diag *diag);

/* Runs a comma-separated list of passes and prints the result, which is a plan if the list ends
 * in "plan" or in passes over the plan. */
bool passes_run_named(IrModule *module, const char *names, const PassOptions *options, Text *out,
                      Diag *diag);

/* The dense elements of a value of static shape that depends on constants alone, computed without
 * changing the IR; else NULL, as also past a budget of work and memory. A filled global counts as a
 * constant only if `read_globals`. */
const void *passes_evaluate(IrModule *module, const IrValue *value, bool read_globals);

/* Whether constant folding will make a constant of this value, if it is not one yet. */
bool passes_is_constant(const IrValue *value);

/* The passes, each in the file of its name. Each returns false after an error. Those that
 * follow them are in passes/lowering.h. */
bool pass_reroll(PassContext *context);
bool pass_gradient(PassContext *context);
bool pass_freeze(PassContext *context);
bool pass_simplify(PassContext *context);
bool pass_flatten(PassContext *context);
bool pass_fold(PassContext *context);
bool pass_cse(PassContext *context);
bool pass_dce(PassContext *context);
bool pass_hoist(PassContext *context);
bool pass_slide(PassContext *context);
bool pass_append(PassContext *context);
bool pass_flops(PassContext *context);
bool pass_last(PassContext *context);
bool pass_scale(PassContext *context);
bool pass_split(PassContext *context);
bool pass_reassociate(PassContext *context);
bool pass_batch(PassContext *context);
bool pass_merge(PassContext *context);

#endif
