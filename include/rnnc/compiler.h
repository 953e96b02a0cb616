/* rnnc's compiler: turns a model's source into a model in this process, or into files.
 *
 *     RnncEntry entry = {"forward", "f32[T, B, 40]"};
 *     RnncOptions options = RNNC_OPTIONS_INIT;
 *     options.source.path = "net.py";
 *     options.model = "Net(40, 128)";
 *     options.weights.path = "net.safetensors";
 *     options.entries = &entry;
 *     options.entry_count = 1;
 *     rnnc_compile(&options, RNNC_ENGINE_JIT, &model, &error);
 *
 * Every function here may run on many threads at once, each with a stack of 512 KB or more, and
 * keeps nothing that its arguments point to. None runs the model's code on the host, reads other
 * files than its source, its imports and its weights, or depends on the thread's locale or
 * floating-point mode. A fault in the model is described as "file:line:column: error: ...". */
#ifndef RNNC_COMPILER_H
#define RNNC_COMPILER_H

#include "rnnc/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The file at `path`; or, if `data` is not NULL, these bytes, which messages then call `path`. */
typedef struct {
    const char *path;
    const void *data;
    size_t length;
} RnncFile;

/* A method to compile. The methods of one model share its weights and its state. */
typedef struct {
    const char *method; /* NULL for "forward" */
    const char *inputs; /* its arguments, as in "f32[T, B, 3], state=(f32[B, 4], f32[B, 4])" */
} RnncEntry;

/* Receives text, which is not terminated, on the thread that called the compiler. */
typedef void RnncWriter(void *data, const char *text, size_t length);

/* Start from RNNC_OPTIONS_INIT. Zero is the default of each field. This is the one struct that
 * grows: new fields come last, and leave no padding. */
typedef struct {
    size_t size; /* of this struct, as the host was built with it */

    RnncFile source;   /* a Python file or a TorchScript archive */
    const char *model; /* evaluated in a Python source, it gives a module or a function */
    const RnncEntry *entries;
    int entry_count;
    const char *const *import_paths; /* searched after the source's own folder */
    int import_path_count;

    RnncFile weights;        /* safetensors or a torch.save checkpoint */
    const char *weights_key; /* the dotted path of the state_dict within a checkpoint */
    bool random_weights;     /* draw, from `seed`, the weights that no file gives */
    uint64_t seed;
    RnncType weight_type; /* how weight matrices are stored: F32, F16, BF16 or I8 */

    const char *cpu;    /* "native" if NULL; "x86-64", "x86-64-v3", "znver3" and so on */
    const char *target; /* the host's if NULL; "aarch64-linux-gnu" or "x86_64-linux-gnu" */
    const char *prefix; /* of the names in the generated header; "net" for libnet.so if NULL */
    bool unoptimised;   /* run only the passes that code generation needs */
    bool profile;       /* let rnnc_profile work on native code, at a small cost in speed */

    const char *print_after; /* a pass, or "all", after which the IR goes to `log` */
    RnncWriter *log;         /* receives that and any warnings; may be NULL */
    void *log_data;
} RnncOptions;

#ifdef __cplusplus
#define RNNC_OPTIONS_INIT                                                                          \
    [] {                                                                                           \
        RnncOptions blank{};                                                                       \
        blank.size = sizeof(blank);                                                                \
        return blank;                                                                              \
    }()
#else
#define RNNC_OPTIONS_INIT {.size = sizeof(RnncOptions)}
#endif

typedef enum {
    RNNC_ENGINE_JIT, /* native code; not in a build without LLVM */
    RNNC_ENGINE_VM,  /* bytecode, for where no code may be generated */
} RnncEngine;

/* Compiles a model for this process. Release `*model` with rnnc_model_destroy. */
RNNC_API RnncStatus rnnc_compile(const RnncOptions *options, RnncEngine engine, RnncModel **model,
                                 RnncError *error);

typedef enum {
    /* Whole models, which need only libc and libm. Making one spawns the target's C compiler. */
    RNNC_FORMAT_SHARED,
    RNNC_FORMAT_STATIC,
    RNNC_FORMAT_OBJECT,

    /* Text for people, whose details may change with any release. */
    RNNC_FORMAT_IR,   /* after the passes */
    RNNC_FORMAT_DOT,  /* the same, for Graphviz */
    RNNC_FORMAT_PLAN, /* loops over buffers */
    RNNC_FORMAT_LLVM,
    RNNC_FORMAT_ASSEMBLY,
} RnncFormat;

/* Writes `path` and, for a whole model, its header: libnet.h beside libnet.so. Files are replaced
 * atomically, and only once both are complete. Equal inputs give identical files. */
RNNC_API RnncStatus rnnc_compile_to_file(const RnncOptions *options, RnncFormat format,
                                         const char *path, RnncError *error);

/* Passes one of the text formats to `write`. */
RNNC_API RnncStatus rnnc_compile_to_text(const RnncOptions *options, RnncFormat format,
                                         RnncWriter *write, void *data, RnncError *error);

/* The library's release, as in "0.1.0". */
RNNC_API const char *rnnc_version(void);

#ifdef __cplusplus
}
#endif

#endif
