#include "driver/compilation.h"

#include "codegen/bytecode.h"
#include "frontend/frontend.h"
#include "runtime/error.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

bool driver_fail(Compilation *compilation, RnncStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(compilation->arena, format, arguments);
    va_end(arguments);
    compilation->blame = status;
    return diag_error(&compilation->diag, NULL, "%s", message);
}

/* An older host's struct is shorter. A newer host's is longer, which is fine while it leaves the
 * fields that this release does not know at their defaults. */
static bool copy_options(Compilation *compilation, const RnncOptions *given) {
    const size_t first_release = offsetof(RnncOptions, log_data) + sizeof(void *);
    if (!given || given->size < first_release)
        return driver_fail(compilation, RNNC_ERROR_ARGUMENT,
                           "the options must start from RNNC_OPTIONS_INIT");
    for (size_t i = sizeof(RnncOptions); i < given->size; i++)
        if (((const char *)given)[i] != 0)
            return driver_fail(compilation, RNNC_ERROR_UNSUPPORTED,
                               "the options ask for something that rnnc %s does not have",
                               rnnc_version());
    memcpy(&compilation->options, given,
           given->size < sizeof(RnncOptions) ? given->size : sizeof(RnncOptions));
    return true;
}

static const char *find_fault(const RnncOptions *options) {
    RnncType stored = options->weight_type;
    if (!options->source.path && !options->source.data)
        return "the options name no source";
    if (options->entry_count < 0 || (options->entry_count > 0 && !options->entries))
        return "the options' entries do not match their count";
    if (options->import_path_count < 0 ||
        (options->import_path_count > 0 && !options->import_paths))
        return "the options' import paths do not match their count";
    for (int i = 0; i < options->import_path_count; i++)
        if (!options->import_paths[i])
            return "an import path is NULL";
    if (stored != RNNC_F32 && stored != RNNC_F16 && stored != RNNC_BF16 && stored != RNNC_I8)
        return "the weight type must be f32, f16, bf16 or int8";
    if (options->weights_key && !options->weights.path && !options->weights.data)
        return "there is a weights key but no weight file";
    if (options->print_after && !options->log)
        return "print_after needs a log to write to";
    return NULL;
}

/* RNNC_LANES is for rnnc's own tests: it lets any host run the code of each vector width. */
static int forced_lanes(void) {
    const char *lanes = secure_getenv("RNNC_LANES");
    return lanes ? (int)strtol(lanes, NULL, 10) : 0;
}

typedef struct {
    Compilation *compilation;
    const RnncOptions *options;
    bool (*job)(Compilation *compilation, void *data);
    void *data;
} Run;

static bool run_guarded(void *data) {
    const Run *run = data;
    Compilation *compilation = run->compilation;
    const RnncOptions *options = &compilation->options;
    if (!copy_options(compilation, run->options))
        return false;
    const char *fault = find_fault(options);
    if (fault)
        return driver_fail(compilation, RNNC_ERROR_ARGUMENT, "%s", fault);
    compilation->blame = RNNC_ERROR_UNSUPPORTED;
    return target_resolve(&compilation->target, options->target, options->cpu, forced_lanes(),
                          &compilation->diag) &&
           run->job(compilation, run->data);
}

RnncStatus driver_run(const RnncOptions *options, bool (*job)(Compilation *compilation, void *data),
                      void *data, RnncError *error) {
    Arena *arena = arena_create();
    if (!arena)
        return rt_out_of_memory(error);
    Compilation compilation = {.arena = arena, .diag = {.arena = arena}, .log = {.arena = arena}};
    Run run = {&compilation, options, job, data};
    RnncStatus status = RNNC_OK;
    /* The host may round otherwise, flush denormal numbers or trap; constants must not show it. */
    fenv_t host_mode;
    fegetenv(&host_mode);
    fesetenv(FE_DFL_ENV);
    bool succeeded = arena_guard(arena, run_guarded, &run);
    fesetenv(&host_mode);
    if (!succeeded) {
        const char *message = compilation.diag.message;
        status = arena_exhausted(arena) || !message
                     ? rt_out_of_memory(error)
                     : rt_error(error, compilation.blame, "%s", message);
    }
    if (compilation.log.length > 0 && compilation.options.log)
        compilation.options.log(compilation.options.log_data, compilation.log.bytes,
                                compilation.log.length);
    arena_destroy(arena);
    return status;
}

static bool read_file(Compilation *compilation, const RnncFile *given, FormatFile *file) {
    compilation->blame = RNNC_ERROR_FILE;
    if (!given->data)
        return format_read_file(&compilation->diag, given->path, file);
    /* The copy is aligned and terminated, as the readers expect. */
    const char *bytes = arena_strndup(compilation->arena, given->data, given->length);
    *file = (FormatFile){given->path ? given->path : "<memory>", (const unsigned char *)bytes,
                         given->length};
    return true;
}

static const char *method_name(const RnncEntry *entry) {
    return entry->method ? entry->method : "forward";
}

static bool list_methods(Compilation *compilation, FrontendOptions *frontend) {
    const RnncOptions *options = &compilation->options;
    frontend->method_count = options->entry_count > 0 ? options->entry_count : 1;
    FrontendMethod *methods =
        ARENA_ARRAY(compilation->arena, FrontendMethod, frontend->method_count);
    for (int i = 0; i < options->entry_count; i++) {
        const char *name = method_name(&options->entries[i]);
        for (int k = 0; k < i; k++)
            if (strcmp(name, method_name(&options->entries[k])) == 0)
                return driver_fail(compilation, RNNC_ERROR_ARGUMENT,
                                   "the method '%s' is listed twice", name);
        methods[i].name = strcmp(name, "forward") == 0 ? NULL : name;
        methods[i].inputs = options->entries[i].inputs;
    }
    frontend->methods = methods;
    return true;
}

static IrModule *run_frontend(Compilation *compilation) {
    const RnncOptions *options = &compilation->options;
    FrontendOptions frontend = {
        .import_paths = options->import_paths,
        .import_path_count = options->import_path_count,
        .model = options->model,
        .weights_key = options->weights_key,
        .random_weights = options->random_weights,
        .seed = options->seed,
        .evaluate = passes_evaluate,
    };
    if (!list_methods(compilation, &frontend) ||
        !read_file(compilation, &options->source, &frontend.source))
        return NULL;
    if (options->weights.path || options->weights.data) {
        FormatFile *weights = ARENA_NEW(compilation->arena, FormatFile);
        if (!read_file(compilation, &options->weights, weights))
            return NULL;
        frontend.weights = weights;
    }
    compilation->blame = RNNC_ERROR_MODEL;
    return frontend_compile(&frontend, &compilation->diag);
}

PassOptions driver_pass_options(Compilation *compilation, RnncEngine engine) {
    return (PassOptions){
        .optimise = !compilation->options.unoptimised,
        .threads = true,
        .vector_bytes = engine == RNNC_ENGINE_VM ? codegen_bytecode_vector_bytes()
                                                 : compilation->target.vector_bytes,
        .multiplies_pairs =
            engine != RNNC_ENGINE_VM && compilation->target.architecture == TARGET_X86_64,
        .weight_type = (DType)compilation->options.weight_type,
        .print_after = compilation->options.print_after,
        .log = &compilation->log,
    };
}

/* The weight type applies to constant matrices of f32. */
static void warn_of_kept_weights(Compilation *compilation, const Plan *plan) {
    const IrModule *module = plan->module;
    for (int i = 0; i < module->globals.count; i++) {
        const IrGlobal *weight = module->globals.items[i];
        if (!weight->is_weight || weight->rank < 2)
            continue;
        const char *reason = weight->dtype == DTYPE_F64 ? "it is f64" : NULL;
        for (int k = 0; k < plan->states.count; k++)
            reason = plan->states.items[k].global == weight ? "a method updates it" : reason;
        if (reason)
            text_printf(&compilation->log,
                        "warning: the weight type does not apply to '%s', since %s\n", weight->name,
                        reason);
    }
}

Plan *driver_plan(Compilation *compilation, RnncEngine engine) {
    IrModule *module = run_frontend(compilation);
    PassOptions options = driver_pass_options(compilation, engine);
    Plan *plan = module ? passes_run(module, &options, &compilation->diag) : NULL;
    if (plan && options.weight_type != DTYPE_F32)
        warn_of_kept_weights(compilation, plan);
    return plan;
}

CodegenProgram driver_native_program(const Compilation *compilation, Arena *arena,
                                     const Plan *plan) {
    CodegenProgram tables = codegen_program(arena, plan);
    tables.program->info.cpu_features = arena_strdup(arena, compilation->target.features);
    tables.program->cpu_level = compilation->target.level;
    tables.program->stores_sites = compilation->options.profile;
    return tables;
}

typedef struct {
    const char *passes;
    RnncWriter *write;
    void *data;
} OptimiseJob;

static bool optimise(Compilation *compilation, void *data) {
    const OptimiseJob *job = data;
    FormatFile file;
    if (!read_file(compilation, &compilation->options.source, &file))
        return false;
    compilation->blame = RNNC_ERROR_MODEL;
    Source source = {file.path, (const char *)file.bytes, file.length, false};
    IrModule *module = ir_parse(compilation->arena, &source, &compilation->diag);
    PassOptions options = driver_pass_options(compilation, RNNC_ENGINE_JIT);
    Text out = {.arena = compilation->arena};
    if (!module || !passes_run_named(module, job->passes, &options, &out, &compilation->diag))
        return false;
    job->write(job->data, text_string(&out), out.length);
    return true;
}

RnncStatus driver_optimise(const RnncOptions *options, const char *passes, RnncWriter *write,
                           void *data, RnncError *error) {
    OptimiseJob job = {passes, write, data};
    return driver_run(options, optimise, &job, error);
}

const char *rnnc_version(void) {
    return RNNC_VERSION;
}
