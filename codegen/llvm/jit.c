/* The JIT: the same object file that a library would hold, linked into this process by ORC. */
#include "codegen/llvm/compile.h"
#include "codegen/llvm/lower.h"

#include <gnu/lib-names.h>
#include <llvm-c/LLJIT.h>

typedef struct {
    const char *name;
    void (*address)(void);
} RuntimeSymbol;

/* These are hidden in the host, so they are bound by address. */
static const RuntimeSymbol runtime_symbols[] = {
    {"rt_fail", (void (*)(void))rt_fail},
    {"rt_reserve", (void (*)(void))rt_reserve},
    {"rt_parallel", (void (*)(void))rt_parallel},
#define KERNEL(name, operands, results, sizes, in_place)                                           \
    {"rt_kernel_" #name, (void (*)(void))rt_kernel_##name},
#include "runtime/kernels.def"
#undef KERNEL
};

static LLVMErrorRef bind_runtime(LLVMOrcLLJITRef jit) {
    LLVMOrcCSymbolMapPair pairs[COUNT_OF(runtime_symbols)];
    for (int i = 0; i < COUNT_OF(runtime_symbols); i++)
        pairs[i] = (LLVMOrcCSymbolMapPair){
            LLVMOrcLLJITMangleAndIntern(jit, runtime_symbols[i].name),
            {(uintptr_t)runtime_symbols[i].address,
             {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0}},
        };
    LLVMOrcMaterializationUnitRef symbols = LLVMOrcAbsoluteSymbols(pairs, COUNT_OF(pairs));
    LLVMErrorRef error = LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit), symbols);
    if (error)
        LLVMOrcDisposeMaterializationUnit(symbols);
    return error;
}

/* By name, since a host that loaded rnnc privately may not have libm among its global symbols. */
static LLVMErrorRef bind_libm(LLVMOrcLLJITRef jit) {
    LLVMOrcDefinitionGeneratorRef generator = NULL;
    LLVMErrorRef error =
        LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(&generator, LIBM_SO, 0, NULL, NULL);
    if (!error)
        LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit), generator);
    return error;
}

/* Allocates nothing from an arena, so that running out of memory cannot leak the JIT. */
static LLVMErrorRef link_object(LLVMOrcLLJITRef jit, const Text *object, const char **names,
                                RtEntry *entries, int count) {
    LLVMErrorRef error = bind_runtime(jit);
    if (!error)
        error = bind_libm(jit);
    if (!error)
        error = LLVMOrcLLJITAddObjectFile(
            jit, LLVMOrcLLJITGetMainJITDylib(jit),
            LLVMCreateMemoryBufferWithMemoryRangeCopy(object->bytes, object->length, "model"));
    for (int i = 0; i < count && !error; i++) {
        LLVMOrcExecutorAddress address = 0;
        error = LLVMOrcLLJITLookup(jit, &address, names[i]);
        entries[i] =
            (RtEntry)address; // NOLINT(performance-no-int-to-ptr): ORC's addresses are integers
    }
    return error;
}

NativeJit *native_jit(RtEntry *entries, const Plan *plan, const NativeOptions *options,
                      Diag *diag) {
    if (!options->target.is_host) {
        diag_error(diag, NULL, "this machine cannot run code for %s on %s", options->target.cpu,
                   options->target.triple);
        return NULL;
    }
    Text object = {.arena = diag->arena};
    if (!native_emit(&object, plan, options, NATIVE_OBJECT, diag))
        return NULL;
    const char **names = ARENA_ARRAY(diag->arena, const char *, plan->functions.count);
    for (int i = 0; i < plan->functions.count; i++)
        names[i] = lower_entry_name(diag->arena, options, i);

    LLVMOrcLLJITRef jit = NULL;
    if (!compile_check(LLVMOrcCreateLLJIT(&jit, NULL), diag))
        return NULL;
    LLVMErrorRef error = link_object(jit, &object, names, entries, plan->functions.count);
    if (error)
        native_jit_destroy((NativeJit *)jit);
    return compile_check(error, diag) ? (NativeJit *)jit : NULL;
}

void native_jit_destroy(NativeJit *jit) {
    LLVMErrorRef error = jit ? LLVMOrcDisposeLLJIT((LLVMOrcLLJITRef)jit) : NULL;
    if (error)
        LLVMConsumeError(error);
}
