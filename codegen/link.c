#include "codegen/link.h"

#include "codegen/header_interface.h"
#include "codegen/link_scratch.h"
#include "support/embedded.h"

#include <string.h>

/* See cmake/ShippedRuntime.cmake. */
extern const EmbeddedFile link_runtime_archive[], link_runtime_sources[];

#ifdef __x86_64__
static const TargetArchitecture own_architecture = TARGET_X86_64;
#else
static const TargetArchitecture own_architecture = TARGET_AARCH64;
#endif

typedef VEC(const char *) Command;

typedef struct {
    const LinkRequest *request;
    Arena *arena;
    Scratch *scratch;
    bool is_cross;
} Linker;

static void add_words(const Linker *linker, Command *command, const char *words) {
    char *rest = arena_strdup(linker->arena, words);
    while (rest)
        VEC_PUSH(linker->arena, command, strsep(&rest, " "));
}

static Command start_command(const Linker *linker, const char *tool, const char *arguments) {
    Command command = {0};
    if (linker->is_cross)
        tool = arena_printf(linker->arena, "%s-%s", linker->request->target->triple,
                            strcmp(tool, "cc") == 0 ? "gcc" : tool);
    VEC_PUSH(linker->arena, &command, tool);
    add_words(linker, &command, arguments);
    return command;
}

static bool run(const Linker *linker, Command command) {
    VEC_PUSH(linker->arena, &command, NULL);
    return scratch_run(linker->scratch, command.items);
}

static bool write_text(const Linker *linker, const char *name, const Text *text) {
    return scratch_write(linker->scratch, name, 0, text_string(text), text->length);
}

static bool is_c_file(const EmbeddedFile *file) {
    return strcmp(strrchr(file->path, '.'), ".c") == 0;
}

static bool unpack(const Linker *linker, const EmbeddedFile *files) {
    for (const EmbeddedFile *file = files; file->path; file++)
        if ((linker->is_cross || !is_c_file(file)) &&
            !scratch_write(linker->scratch, file->path, 0, file->text, embedded_length(file)))
            return false;
    return true;
}

/* The kernels take most of the time to build, and most models call none. */
static bool is_needed(const Linker *linker, const EmbeddedFile *file) {
    static const char kernel_prefix[] = "rt_kernel_";
    const Text *code = linker->request->code;
    return is_c_file(file) &&
           (!strstr(file->path, "/kernels/") ||
            memmem(code->bytes, code->length, kernel_prefix, strlen(kernel_prefix)));
}

/* The archive that ships inside rnnc is for rnnc's own architecture. For another, it is built. */
static bool provide_runtime(const Linker *linker) {
    if (!unpack(linker, link_runtime_sources))
        return false;
    if (!linker->is_cross)
        return unpack(linker, link_runtime_archive);
    Command archive = start_command(linker, "ar", "qcD libruntime.a");
    for (const EmbeddedFile *file = link_runtime_sources; file->path; file++) {
        if (!is_needed(linker, file))
            continue;
        const char *object = arena_printf(linker->arena, "%s.o", file->path);
        const char *arguments = arena_printf(linker->arena, "%s -I. -c %s -o %s",
                                             RNNC_RUNTIME_FLAGS, file->path, object);
        if (!run(linker, start_command(linker, "cc", arguments)))
            return false;
        VEC_PUSH(linker->arena, &archive, object);
    }
    return run(linker, archive);
}

static bool write_weights(const Linker *linker) {
    const Plan *plan = linker->request->plan;
    if (!scratch_write(linker->scratch, "weights.bin", (size_t)plan->weight_bytes, NULL, 0))
        return false;
    for (int i = 0; i < plan->weights.count; i++) {
        const PlanWeight *piece = &plan->weights.items[i];
        if (piece->bytes > 0 &&
            !scratch_write(linker->scratch, "weights.bin", (size_t)piece->offset, piece->data,
                           (size_t)piece->bytes))
            return false;
    }
    return true;
}

/* On x86-64 the weights go in the section for large data, so that they may exceed 2 GB. */
static void print_weights(Text *out, const Target *target) {
    text_printf(out,
                "__asm__(\".pushsection %s\\n.balign %d\\n\"\n"
                "        \"rnnc_weights: .incbin \\\"weights.bin\\\"\\n.byte 0\\n.popsection\");\n"
                "__attribute__((visibility(\"hidden\"))) extern const char rnnc_weights[];\n",
                target->architecture == TARGET_X86_64 ? ".lrodata" : ".rodata", RT_ALIGNMENT);
}

static bool write_source(const Linker *linker, const Interface *interface) {
    const LinkRequest *request = linker->request;
    Text source = {.arena = linker->arena};
    text_append(&source, "#include \"runtime/error.h\"\n"
                         "#include \"runtime/program.h\"\n"
                         "#pragma GCC visibility push(default)\n"
                         "#include \"model.h\"\n"
                         "#pragma GCC visibility pop\n");
    print_weights(&source, request->target);
    int count = request->program->info.method_count;
    const char **entries = ARENA_ARRAY(linker->arena, const char *, count);
    for (int i = 0; i < count; i++)
        entries[i] = arena_printf(linker->arena, LINK_ENTRY_PREFIX "entry%d", i);
    codegen_print_program(&source, request->program, "rnnc_weights", entries);
    interface_print_definitions(&source, interface);
    /* Only for dlsym. In a static link, those of two models would collide. */
    if (request->kind == LINK_SHARED)
        text_append(&source, "RNNC_API const RnncDescriptor *" RNNC_DESCRIPTOR_SYMBOL "(void) {\n"
                             "    return &program.descriptor;\n"
                             "}\n"
                             "__attribute__((used, retain, section(\"" LINK_INFO_SECTION "\")))\n"
                             "static const RnncInfo *const info_address = &program.info;\n");
    return write_text(linker, "model.c", &source);
}

#define MODEL_INPUTS                                                                               \
    "-std=gnu11 -O1 -w -pipe -fPIC -fvisibility=hidden -I. model.c code.o libruntime.a "

/* With no soname, a host finds the library at the path that it was linked by. */
static bool link_shared(const Linker *linker) {
    return run(linker,
               start_command(linker, "cc",
                             MODEL_INPUTS "-shared -s -pthread -lm -o output "
                                          "-Wl,--gc-sections,-z,defs,-z,now,-z,noexecstack"));
}

/* Each object has a private copy of the runtime, so that models of any release link together. */
static bool link_object(const Linker *linker) {
    const char *object = linker->request->kind == LINK_OBJECT ? "output" : "model.o";
    Command localise = start_command(linker, "objcopy", "--localize-hidden whole.o");
    add_words(linker, &localise, object);
    return run(linker, start_command(linker, "cc",
                                     MODEL_INPUTS "-r -nostdlib -o whole.o -Wl,--gc-sections,"
                                                  "--gc-keep-exported,--force-group-allocation")) &&
           run(linker, localise) &&
           (linker->request->kind == LINK_OBJECT ||
            run(linker, start_command(linker, "ar", "rcsD output model.o")));
}

bool link_model(const LinkRequest *request, Text *header, Diag *diag) {
    Linker linker = {request, diag->arena, scratch_create(diag),
                     request->target->architecture != own_architecture};
    if (!linker.scratch)
        return false;
    Interface interface =
        interface_describe(diag->arena, request->plan, &request->program->info, request->prefix);
    interface_print_header(header, &interface);
    return write_text(&linker, "model.h", header) && write_text(&linker, "code.o", request->code) &&
           write_source(&linker, &interface) && write_weights(&linker) &&
           provide_runtime(&linker) &&
           (request->kind == LINK_SHARED ? link_shared(&linker) : link_object(&linker)) &&
           scratch_read(linker.scratch, "output", request->write, request->data);
}
