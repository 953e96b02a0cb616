/* Stands in for codegen/llvm/ in a build without LLVM, which has only the VM. */
#include "codegen/native.h"

#ifdef RNNC_WITHOUT_LLVM

static bool refuse(Diag *diag) {
    return diag_error(diag, NULL, "this rnnc was built without LLVM, so it has only the VM engine");
}

bool native_emit(Text *out, const Plan *plan, const NativeOptions *options, NativeFormat format,
                 Diag *diag) {
    (void)out, (void)plan, (void)options, (void)format;
    return refuse(diag);
}

NativeJit *native_jit(RtEntry *entries, const Plan *plan, const NativeOptions *options,
                      Diag *diag) {
    (void)entries, (void)plan, (void)options;
    refuse(diag);
    return NULL;
}

void native_jit_destroy(NativeJit *jit) {
    (void)jit;
}

#endif
