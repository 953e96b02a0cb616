/* Machine code from a plan. codegen/llvm/ implements this, and nothing else sees LLVM.
 *
 * Each function may be called from many threads at once, with different arenas. */
#ifndef RNNC_CODEGEN_NATIVE_H
#define RNNC_CODEGEN_NATIVE_H

#include "codegen/target.h"
#include "passes/plan.h"
#include "runtime/call.h"

typedef struct {
    Target target;
    const char *prefix; /* function k of the plan is the hidden RtEntry "<prefix>entry<k>" */
    bool profile;       /* each statement stores its site to *call->at */
} NativeOptions;

typedef enum { NATIVE_LLVM, NATIVE_ASSEMBLY, NATIVE_OBJECT } NativeFormat;

/* Appends the code to `out`. It is position-independent, and it calls nothing but libc, libm and
 * the functions of runtime/call.h. */
bool native_emit(Text *out, const Plan *plan, const NativeOptions *options, NativeFormat format,
                 Diag *diag);

/* Code in this process's memory. It holds on to neither the plan nor any arena. */
typedef struct NativeJit NativeJit;

/* Sets entries[k] for each function k of the plan. NULL after an error, such as a target that
 * this host cannot run. The prefix may be NULL. */
NativeJit *native_jit(RtEntry *entries, const Plan *plan, const NativeOptions *options, Diag *diag);

/* Frees the code, which must not be running. Accepts NULL. */
void native_jit_destroy(NativeJit *jit);

#endif
