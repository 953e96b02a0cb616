/* From a plan to LLVM's text, assembly or an object file. */
#include "codegen/llvm/compile.h"

#include "codegen/llvm/lower.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <string.h>

/* The emitters have already vectorised and unrolled, so little is left but to tidy up. Merging
 * comes first, so that the rest sees each kernel once. */
static const char pipeline[] = "mergefunc,function(lower-expect,mem2reg,instsimplify,simplifycfg,"
                               "early-cse,loop-mssa(licm),simplifycfg),globaldce";

/* Everything of LLVM's that one compilation holds. It is released early, and again by the arena in
 * case memory ran out. */
typedef struct {
    Emitter e;
    NativeOptions options;
    LLVMTargetMachineRef machine;
    LLVMMemoryBufferRef code;
    char *message;
} Compilation;

static void release(void *resource) {
    Compilation *c = resource;
    if (c->e.builder)
        LLVMDisposeBuilder(c->e.builder);
    if (c->e.context)
        LLVMContextDispose(c->e.context); /* and its module */
    if (c->machine)
        LLVMDisposeTargetMachine(c->machine);
    if (c->code)
        LLVMDisposeMemoryBuffer(c->code);
    LLVMDisposeMessage(c->message);
    *c = (Compilation){0};
}

static void register_targets(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
}

/* Replaces the message that LLVM last handed over. */
static char **fresh_message(Compilation *c) {
    LLVMDisposeMessage(c->message);
    c->message = NULL;
    return &c->message;
}

static bool fail(const Compilation *c, Diag *diag) {
    return diag_error(diag, NULL, "LLVM failed: %s", c->message);
}

bool compile_check(LLVMErrorRef error, Diag *diag) {
    if (!error)
        return true;
    char text[512];
    char *message = LLVMGetErrorMessage(error);
    size_t length = strnlen(message, sizeof(text) - 1);
    memcpy(text, message, length);
    text[length] = '\0';
    LLVMDisposeErrorMessage(message);
    return diag_error(diag, NULL, "LLVM failed: %s", text);
}

static bool create_machine(Compilation *c, Diag *diag) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_targets);
    Target *target = &c->options.target;
    if (!target->tuning) {
        *fresh_message(c) = LLVMGetHostCPUName();
        target->tuning = arena_strdup(c->e.arena, c->message);
    }
    *fresh_message(c) = LLVMNormalizeTargetTriple(target->triple);
    target->triple = arena_strdup(c->e.arena, c->message);
    LLVMTargetRef backend = NULL;
    if (LLVMGetTargetFromTriple(target->triple, &backend, fresh_message(c)))
        return fail(c, diag);
    c->machine = LLVMCreateTargetMachine(backend, target->triple, target->cpu, "",
                                         LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
    return true;
}

static void create_module(Compilation *c) {
    Emitter *e = &c->e;
    e->options = &c->options;
    e->context = LLVMContextCreate();
    e->module = LLVMModuleCreateWithNameInContext("model", e->context);
    e->builder = LLVMCreateBuilderInContext(e->context);
    e->none = LLVMVoidTypeInContext(e->context);
    e->i1 = LLVMInt1TypeInContext(e->context);
    e->i8 = LLVMInt8TypeInContext(e->context);
    e->i16 = LLVMInt16TypeInContext(e->context);
    e->i32 = LLVMInt32TypeInContext(e->context);
    e->i64 = LLVMInt64TypeInContext(e->context);
    e->f32 = LLVMFloatTypeInContext(e->context);
    e->f64 = LLVMDoubleTypeInContext(e->context);
    e->pointer = LLVMPointerTypeInContext(e->context, 0);
    LLVMSetTarget(e->module, c->options.target.triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(c->machine);
    LLVMSetModuleDataLayout(e->module, layout);
    LLVMDisposeTargetData(layout);
}

static bool optimise(Compilation *c, Diag *diag) {
    if (LLVMVerifyModule(c->e.module, LLVMReturnStatusAction, fresh_message(c)))
        return fail(c, diag);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(c->e.module, pipeline, c->machine, options);
    LLVMDisposePassBuilderOptions(options);
    return compile_check(error, diag);
}

static bool write_code(Compilation *c, Text *out, NativeFormat format, Diag *diag) {
    if (format == NATIVE_LLVM) {
        *fresh_message(c) = LLVMPrintModuleToString(c->e.module);
        text_append(out, c->message);
        return true;
    }
    LLVMCodeGenFileType type = format == NATIVE_OBJECT ? LLVMObjectFile : LLVMAssemblyFile;
    if (LLVMTargetMachineEmitToMemoryBuffer(c->machine, c->e.module, type, fresh_message(c),
                                            &c->code))
        return fail(c, diag);
    text_append_bytes(out, LLVMGetBufferStart(c->code), LLVMGetBufferSize(c->code));
    return true;
}

bool native_emit(Text *out, const Plan *plan, const NativeOptions *options, NativeFormat format,
                 Diag *diag) {
    Compilation *c = ARENA_NEW(diag->arena, Compilation);
    arena_defer(diag->arena, release, c);
    c->e.arena = diag->arena;
    c->options = *options;
    bool succeeded = create_machine(c, diag);
    if (succeeded) {
        create_module(c);
        lower_plan(&c->e, plan);
        succeeded = optimise(c, diag) && write_code(c, out, format, diag);
    }
    release(c);
    return succeeded;
}
