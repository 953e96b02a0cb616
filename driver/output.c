/* Compiles a model to a library with its header, or to text. */
#include "codegen/header_interface.h"
#include "codegen/link.h"
#include "codegen/native.h"
#include "driver/compilation.h"
#include "formats/file.h"
#include "ir/dot.h"
#include "runtime/error.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    RnncFormat format;
    const char *path;
    RnncWriter *write;
    void *data;
} OutputJob;

static bool is_whole_model(RnncFormat format) {
    return format == RNNC_FORMAT_SHARED || format == RNNC_FORMAT_STATIC ||
           format == RNNC_FORMAT_OBJECT;
}

static bool is_text(RnncFormat format) {
    return format >= RNNC_FORMAT_IR && format <= RNNC_FORMAT_ASSEMBLY;
}

static bool emit_native(Compilation *compilation, const Plan *plan, NativeFormat format,
                        Text *out) {
    NativeOptions options = {compilation->target, LINK_ENTRY_PREFIX, compilation->options.profile};
    compilation->blame = RNNC_ERROR_UNSUPPORTED;
    return native_emit(out, plan, &options, format, &compilation->diag);
}

static bool render_text(Compilation *compilation, RnncFormat format, Text *out) {
    const Plan *plan = driver_plan(compilation, RNNC_ENGINE_JIT);
    if (!plan)
        return false;
    switch (format) {
    case RNNC_FORMAT_IR: ir_print(out, plan->module); return true;
    case RNNC_FORMAT_DOT: ir_print_dot(out, plan->module); return true;
    case RNNC_FORMAT_PLAN: plan_print(out, plan); return true;
    case RNNC_FORMAT_LLVM: return emit_native(compilation, plan, NATIVE_LLVM, out);
    default: return emit_native(compilation, plan, NATIVE_ASSEMBLY, out);
    }
}

static bool is_same_file(const char *path, const RnncFile *input) {
    return input->path && !input->data && format_is_same_file(path, input->path);
}

static FormatOutput *begin_output(Compilation *compilation, const char *path) {
    const RnncOptions *options = &compilation->options;
    if (is_same_file(path, &options->source) || is_same_file(path, &options->weights)) {
        driver_fail(compilation, RNNC_ERROR_ARGUMENT, "the output %s is one of the inputs", path);
        return NULL;
    }
    compilation->blame = RNNC_ERROR_FILE;
    return format_begin_output(&compilation->diag, path);
}

static bool write_text(Compilation *compilation, void *data) {
    const OutputJob *job = data;
    Text text = {.arena = compilation->arena};
    if (!render_text(compilation, job->format, &text))
        return false;
    if (job->write) {
        job->write(job->data, text_string(&text), text.length);
        return true;
    }
    FormatOutput *output = begin_output(compilation, job->path);
    return output &&
           format_write_output(&compilation->diag, output, text_string(&text), text.length) &&
           format_commit_output(&compilation->diag, output);
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* "out/libnet" for out/libnet.so or out/libnet.so.1.2. */
static const char *without_extension(Arena *arena, const char *path) {
    const char *name = base_name(path);
    const char *extension = strstr(name, ".so.");
    extension = extension ? extension : strrchr(name, '.');
    return extension && extension > name ? arena_strndup(arena, path, (size_t)(extension - path))
                                         : path;
}

/* Nothing belongs beside a device or a pipe. */
static const char *header_for(Arena *arena, const char *path, const char *stem) {
    struct stat status;
    bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    return is_special ? "/dev/null" : arena_printf(arena, "%s.h", stem);
}

static bool is_usable_prefix(Arena *arena, const char *prefix) {
    /* The runtime has the first two. With the rest, PREFIX_create or PREFIX_destroy is libc's. */
    static const char *const families[] = {"rt_", "rnnc_", "pthread_"};
    static const char taken[] = " cnd epoll memfd mtx sem thrd timer timerfd tss ";
    const char *start = arena_printf(arena, "%s_", prefix);
    for (int i = 0; i < COUNT_OF(families); i++)
        if (strncmp(start, families[i], strlen(families[i])) == 0)
            return false;
    return *start != '_' && strcmp(prefix, interface_identifier(arena, prefix)) == 0 &&
           !strstr(taken, arena_printf(arena, " %s ", prefix));
}

static const char *default_prefix(Arena *arena, const char *stem) {
    const char *name = base_name(stem);
    name += strncmp(name, "lib", 3) == 0 && name[3] ? 3 : 0;
    const char *prefix = interface_identifier(arena, name);
    return is_usable_prefix(arena, prefix)
               ? prefix
               : interface_identifier(arena, arena_printf(arena, "model_%s", name));
}

typedef struct {
    Diag *diag;
    FormatOutput *output;
} Destination;

static bool write_piece(void *data, const void *bytes, size_t length) {
    const Destination *destination = data;
    return format_write_output(destination->diag, destination->output, bytes, length);
}

static bool write_model(Compilation *compilation, void *data) {
    static const LinkKind kinds[] = {[RNNC_FORMAT_SHARED] = LINK_SHARED,
                                     [RNNC_FORMAT_STATIC] = LINK_STATIC,
                                     [RNNC_FORMAT_OBJECT] = LINK_OBJECT};
    const OutputJob *job = data;
    Arena *arena = compilation->arena;
    Diag *diag = &compilation->diag;
    const char *stem = without_extension(arena, job->path);
    const char *header_path = header_for(arena, job->path, stem);
    const char *prefix = compilation->options.prefix;
    if (strcmp(job->path + strlen(stem), ".h") == 0)
        return driver_fail(compilation, RNNC_ERROR_ARGUMENT,
                           "%s is where the header goes; name the library instead", job->path);
    if (prefix && !is_usable_prefix(arena, prefix))
        return driver_fail(compilation, RNNC_ERROR_ARGUMENT,
                           "the prefix '%s' must be a C identifier that starts with a letter, and "
                           "not one that rnnc or libc uses, such as rt, rnnc, pthread or timer",
                           prefix);

    Text code = {.arena = arena}, header = {.arena = arena};
    const Plan *plan = driver_plan(compilation, RNNC_ENGINE_JIT);
    if (!plan || !emit_native(compilation, plan, NATIVE_OBJECT, &code))
        return false;
    Destination library = {diag, begin_output(compilation, job->path)};
    FormatOutput *header_file = library.output ? begin_output(compilation, header_path) : NULL;
    LinkRequest request = {
        .kind = kinds[job->format],
        .target = &compilation->target,
        .prefix = prefix ? prefix : default_prefix(arena, stem),
        .plan = plan,
        .program = driver_native_program(compilation, arena, plan).program,
        .code = &code,
        .write = write_piece,
        .data = &library,
    };
    return header_file && link_model(&request, &header, diag) &&
           format_write_output(diag, header_file, header.bytes, header.length) &&
           format_flush_output(diag, header_file) && format_commit_output(diag, library.output) &&
           format_commit_output(diag, header_file);
}

RnncStatus rnnc_compile_to_file(const RnncOptions *options, RnncFormat format, const char *path,
                                RnncError *error) {
    if (!path || !(is_whole_model(format) || is_text(format)))
        return rt_error(error, RNNC_ERROR_ARGUMENT,
                        "rnnc_compile_to_file needs a format and a path");
    OutputJob job = {.format = format, .path = path};
    return driver_run(options, is_text(format) ? write_text : write_model, &job, error);
}

RnncStatus rnnc_compile_to_text(const RnncOptions *options, RnncFormat format, RnncWriter *write,
                                void *data, RnncError *error) {
    if (!write || !is_text(format))
        return rt_error(error, RNNC_ERROR_ARGUMENT,
                        "rnnc_compile_to_text needs a text format and a writer");
    OutputJob job = {.format = format, .write = write, .data = data};
    return driver_run(options, write_text, &job, error);
}
