/* Compiles a model for this process: for the JIT or for the VM. */
#include "codegen/bytecode.h"
#include "codegen/native.h"
#include "driver/compilation.h"
#include "runtime/error.h"
#include "runtime/model.h"

typedef struct {
    RnncEngine engine;
    Arena *lasting; /* holds all that the model needs, and becomes the model's */
    Compilation *compilation;
    const Plan *plan;
    const RtProgram *program;
} EngineJob;

static void release_jit(void *jit) {
    native_jit_destroy(jit);
}

static void release_arena(void *arena) {
    arena_destroy(arena);
}

static bool build_native(EngineJob *job) {
    Compilation *compilation = job->compilation;
    int count = job->plan->functions.count;
    RtEntry *entries = ARENA_ARRAY(compilation->arena, RtEntry, count);
    NativeOptions options = {.target = compilation->target,
                             .profile = compilation->options.profile};
    compilation->blame = RNNC_ERROR_UNSUPPORTED;
    NativeJit *jit = native_jit(entries, job->plan, &options, &compilation->diag);
    if (!jit)
        return false;
    arena_defer(job->lasting, release_jit, jit);

    CodegenProgram tables = driver_native_program(compilation, job->lasting, job->plan);
    for (int i = 0; i < count; i++)
        tables.methods[i].entry = entries[i];
    tables.program->weights = codegen_weights(job->lasting, job->plan);
    job->program = tables.program;
    return true;
}

static bool build_program(void *data) {
    EngineJob *job = data;
    if (job->engine == RNNC_ENGINE_JIT)
        return build_native(job);
    job->program = codegen_bytecode(job->lasting, job->plan);
    return true;
}

static bool compile_for_engine(Compilation *compilation, void *data) {
    EngineJob *job = data;
    if (job->engine == RNNC_ENGINE_VM && (compilation->options.cpu || compilation->options.target))
        return driver_fail(compilation, RNNC_ERROR_ARGUMENT,
                           "the VM runs on this machine, so it takes no CPU and no target");
    job->compilation = compilation;
    job->plan = driver_plan(compilation, job->engine);
    return job->plan && arena_guard(job->lasting, build_program, job);
}

RnncStatus rnnc_compile(const RnncOptions *options, RnncEngine engine, RnncModel **model,
                        RnncError *error) {
    if (!model)
        return rt_null_argument(error, "place for the model");
    *model = NULL;
    if (engine != RNNC_ENGINE_JIT && engine != RNNC_ENGINE_VM)
        return rt_error(error, RNNC_ERROR_ARGUMENT, "there is no engine %d", (int)engine);
    EngineJob job = {.engine = engine, .lasting = arena_create()};
    if (!job.lasting)
        return rt_out_of_memory(error);
    RnncStatus status = driver_run(options, compile_for_engine, &job, error);
    if (status == RNNC_OK)
        return rt_model_create(&job.program->descriptor, release_arena, job.lasting, model, error);
    arena_destroy(job.lasting);
    return status;
}
