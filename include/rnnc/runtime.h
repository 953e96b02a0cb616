/* rnnc's runtime: loads compiled models and calls them. It needs libc and libm only.
 *
 * A model is immutable, and any number of threads may use one at once. An instance holds the state
 * and the working memory of one stream; it may move between threads, but only one may use it at a
 * time. A model must outlive its instances.
 *
 *     RnncError error;
 *     RnncModel *model;
 *     RnncInstance *instance;
 *     rnnc_model_load("libnet.so", &model, &error);
 *     rnnc_instance_create(model, &instance, &error);
 *
 *     RnncTensor input = {samples, RNNC_F32, 3, {steps, 1, 40}}, output;
 *     rnnc_result_shapes(instance, 0, &input, &output, &error);
 *     output.data = malloc(rnnc_tensor_bytes(&output));
 *     rnnc_call(instance, 0, &input, &output, &error);
 *
 * A function that can fail returns a status, and describes a failure in `error` unless that is
 * NULL. After a failure, every handle is as it was, and one that was to be made is NULL.
 *
 * Hosts and compiled libraries of any two releases work together. So no struct here ever changes
 * its layout, and an enum gains values only at its end: expect ones that you do not know. Words
 * named `reserved` are zero. A later release may use them, with zero for "not given". */
#ifndef RNNC_RUNTIME_H
#define RNNC_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RNNC_API __attribute__((visibility("default")))

/* Errors. */

typedef enum {
    RNNC_OK,
    RNNC_ERROR_ARGUMENT,    /* the arguments do not fit the function or the method's signature */
    RNNC_ERROR_MODEL,       /* the model is at fault, or it rejected its input */
    RNNC_ERROR_MEMORY,      /* memory or threads ran out, or a size overflowed */
    RNNC_ERROR_FILE,        /* a file cannot be read or written, or is not of the expected kind */
    RNNC_ERROR_UNSUPPORTED, /* this CPU or this build of rnnc cannot do it */
} RnncStatus;

typedef struct {
    char message[8192]; /* UTF-8, without a final newline; written only on failure */
} RnncError;

/* Tensors. */

enum { RNNC_MAX_RANK = 12 };

typedef enum {
    RNNC_F32,
    RNNC_F64,
    RNNC_F16,
    RNNC_BF16,
    RNNC_I64,
    RNNC_I32,
    RNNC_I16,
    RNNC_I8,
    RNNC_U8,
    RNNC_BOOL, /* one byte */
} RnncType;

/* Dense, row-major elements at any alignment. A tensor never owns its data. */
typedef struct {
    void *data;
    RnncType type;
    int rank;
    int64_t shape[RNNC_MAX_RANK];
} RnncTensor;

/* "f32", "i64" and so on; NULL for a number that is no type. */
RNNC_API const char *rnnc_type_name(RnncType type);

/* The size of the tensor's data; SIZE_MAX if its type or shape is invalid or too large. */
RNNC_API size_t rnnc_tensor_bytes(const RnncTensor *tensor);

/* What a model takes, gives and holds. All of it belongs to the model. */

typedef enum {
    RNNC_PORT_TENSOR,
    RNNC_PORT_SCALAR,   /* a Python int, float or bool, as a tensor of rank 0 */
    RNNC_PORT_SEQUENCE, /* a Python list of run-time length, stacked along axis 0 */
} RnncPortKind;

/* An input, a result, a weight or a piece of state. */
typedef struct {
    const char *name;      /* "states.1.0", "out.0", "lstm.weight_ih_l0" */
    const char *type_text; /* "f32[T, B, 4]"; "?" stands for a size that depends on data */
    RnncPortKind kind;
    RnncType type;
    int rank;
    int64_t shape[RNNC_MAX_RANK]; /* -1 where the size is not fixed */
    bool is_data_dependent;       /* a result whose shape is known only after the call */
    bool is_weight;               /* `name` is a key of the model's state_dict */
    uintptr_t reserved[2];
} RnncPort;

typedef struct {
    const char *name;
    int input_count, output_count;
    const RnncPort *inputs, *outputs;
    const char *nesting;   /* how the ports nest in Python's arguments and result, as JSON */
    const char *workspace; /* bytes of working memory, as a formula in the named sizes */
    const char *flops;     /* floating-point operations in a call, likewise */
    uintptr_t reserved[4];
} RnncMethod;

typedef struct {
    int method_count, weight_count, state_count;
    const RnncMethod *methods;
    const RnncPort *weights; /* the constant ones; a weight that a method updates is state */
    const RnncPort *states;
    int64_t weight_bytes;     /* as stored */
    const char *outline;      /* the tree of modules, as text for people */
    const char *cpu_features; /* those that the code needs, as in "avx2,fma"; may be empty */
    uintptr_t reserved[8];
} RnncInfo;

/* Models. */

typedef struct RnncModel RnncModel;
typedef struct RnncDescriptor RnncDescriptor;

/* Loads a library that `rnnc compile` wrote. That is native code: load only what you trust.
 * Release `*model` with rnnc_model_destroy.
 *
 * Moving another file over `path`, as rnnc, mv and install do, leaves the loaded model alone, and
 * a later load gives the new one. A library of up to 4 MiB is copied, and so survives cp as well.
 * A larger one is mapped, so that it loads at once and processes share it: as with any shared
 * library, writing into that file corrupts the loaded model. */
RNNC_API RnncStatus rnnc_model_load(const char *path, RnncModel **model, RnncError *error);

/* As rnnc_model_load, for a compiled model that is linked into the host. Its generated header
 * declares the function that gives the descriptor. */
RNNC_API RnncStatus rnnc_model_from_descriptor(const RnncDescriptor *descriptor, RnncModel **model,
                                               RnncError *error);

/* Accepts NULL. The model's instances must have been destroyed. */
RNNC_API void rnnc_model_destroy(RnncModel *model);

/* Valid as long as the model is. NULL for NULL. */
RNNC_API const RnncInfo *rnnc_model_info(const RnncModel *model);

/* The index of the method with this name, or -1. */
RNNC_API int rnnc_model_find_method(const RnncModel *model, const char *name);

/* Instances. */

typedef struct RnncInstance RnncInstance;

/* A new stream, in the model's first state, on one thread. Fails if this CPU cannot run the model.
 * Release `*instance` with rnnc_instance_destroy. */
RNNC_API RnncStatus rnnc_instance_create(const RnncModel *model, RnncInstance **instance,
                                         RnncError *error);

/* Ends the instance's threads and frees it. Accepts NULL. */
RNNC_API void rnnc_instance_destroy(RnncInstance *instance);

/* Goes back to the model's first state. It keeps its memory, and allocates nothing. Accepts NULL.
 */
RNNC_API void rnnc_instance_reset(RnncInstance *instance);

/* Gives `to` the state of `from`, which must have been created from the same RnncModel. */
RNNC_API RnncStatus rnnc_instance_copy(RnncInstance *to, const RnncInstance *from,
                                       RnncError *error);

/* Lets calls use up to `threads` threads, counting the caller's; 1 to 256. The others belong to
 * the instance and sleep while it is idle. In the child of a fork, they start afresh. */
RNNC_API RnncStatus rnnc_instance_set_threads(RnncInstance *instance, int threads,
                                              RnncError *error);

/* Describes RnncInfo.states[index] as it is now; this is how trained weights are read back. The
 * data is read-only, and valid until the instance is next changed. */
RNNC_API RnncStatus rnnc_instance_state(const RnncInstance *instance, int index, RnncTensor *state,
                                        RnncError *error);

/* Calls. `method` indexes RnncInfo.methods, and `inputs` and `outputs` have an item per port. */

/* Sets the type and shape of each output for these inputs, and leaves its `data` alone. Sizes of a
 * data-dependent result are -1 where they are not known. Of the inputs' data, only int and bool
 * scalars are read. It allocates nothing. */
RNNC_API RnncStatus rnnc_result_shapes(RnncInstance *instance, int method, const RnncTensor *inputs,
                                       RnncTensor *outputs, RnncError *error);

/* Sets memory aside for inputs up to these sizes, read as by rnnc_result_shapes, and for the
 * present number of threads. After that, a call on one thread makes no allocation, takes no lock
 * and makes no system call, unless the model has a tensor whose size depends on data or grows from
 * call to call. */
RNNC_API RnncStatus rnnc_reserve(RnncInstance *instance, int method, const RnncTensor *inputs,
                                 RnncError *error);

/* Runs the method. Inputs are only read. Each output has the type and shape that
 * rnnc_result_shapes gives, and data that overlaps no other input or output. The exception is a
 * data-dependent result: the call fills in the whole tensor, with read-only data that is valid
 * until the instance is next called, reserved, changed or destroyed.
 *
 * State changes only if the call succeeds. Denormal numbers count as zero during the call, and the
 * thread's floating-point mode is restored after it. */
RNNC_API RnncStatus rnnc_call(RnncInstance *instance, int method, const RnncTensor *inputs,
                              RnncTensor *outputs, RnncError *error);

/* Receives a line of the model's source, as "file:line", and its share of the time, from 0 to 1. */
typedef void RnncProfileReport(void *data, const char *line, double share);

/* Repeats rnnc_call for `seconds` while another thread samples it, then reports each line that was
 * seen, the costliest first. Native code must have been compiled for profiling. */
RNNC_API RnncStatus rnnc_profile(RnncInstance *instance, int method, const RnncTensor *inputs,
                                 RnncTensor *outputs, double seconds, RnncProfileReport *report,
                                 void *data, RnncError *error);

/* The descriptor: what a compiled library, the JIT and the VM each hand to the functions above.
 * A host needs it only to load libraries by itself. */

enum { RNNC_ABI_VERSION = 1 };

/* A compiled library exports `const RnncDescriptor *rnnc_descriptor(void)`. */
#define RNNC_DESCRIPTOR_SYMBOL "rnnc_descriptor"

/* Check `abi_version` before reading on. Each function is the twin of the one above; `create`
 * takes `context` in place of the model. */
struct RnncDescriptor {
    int abi_version;
    const RnncInfo *info;
    const void *context;
    RnncStatus (*create)(const void *context, RnncInstance **instance, RnncError *error);
    void (*destroy)(RnncInstance *instance);
    void (*reset)(RnncInstance *instance);
    RnncStatus (*copy)(RnncInstance *to, const RnncInstance *from, RnncError *error);
    RnncStatus (*set_threads)(RnncInstance *instance, int threads, RnncError *error);
    RnncStatus (*state)(const RnncInstance *instance, int index, RnncTensor *state,
                        RnncError *error);
    RnncStatus (*result_shapes)(RnncInstance *instance, int method, const RnncTensor *inputs,
                                RnncTensor *outputs, RnncError *error);
    RnncStatus (*reserve)(RnncInstance *instance, int method, const RnncTensor *inputs,
                          RnncError *error);
    RnncStatus (*call)(RnncInstance *instance, int method, const RnncTensor *inputs,
                       RnncTensor *outputs, RnncError *error);
    RnncStatus (*profile)(RnncInstance *instance, int method, const RnncTensor *inputs,
                          RnncTensor *outputs, double seconds, RnncProfileReport *report,
                          void *data, RnncError *error);
    uintptr_t reserved[8];
};

#ifdef __cplusplus
}
#endif

#endif
