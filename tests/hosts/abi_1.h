/* Version 1 of rnnc's binary interface: what hosts and libraries of the first release were built
 * against. It includes none of rnnc's headers, and must never change. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    V1_OK,
    V1_ERROR_ARGUMENT,
    V1_ERROR_MODEL,
    V1_ERROR_MEMORY,
    V1_ERROR_FILE,
    V1_ERROR_UNSUPPORTED
};
enum { V1_F32, V1_F64, V1_F16, V1_BF16, V1_I64, V1_I32, V1_I16, V1_I8, V1_U8, V1_BOOL };
enum { V1_PORT_TENSOR, V1_PORT_SCALAR, V1_PORT_SEQUENCE };
enum { V1_ENGINE_JIT, V1_ENGINE_VM };
enum {
    V1_FORMAT_SHARED,
    V1_FORMAT_STATIC,
    V1_FORMAT_OBJECT,
    V1_FORMAT_IR,
    V1_FORMAT_DOT,
    V1_FORMAT_PLAN,
    V1_FORMAT_LLVM,
    V1_FORMAT_ASSEMBLY
};

typedef struct {
    char message[8192];
} V1Error;

typedef struct {
    void *data;
    int type, rank;
    int64_t shape[12];
} V1Tensor;

typedef struct {
    const char *name, *type_text;
    int kind, type, rank;
    int64_t shape[12];
    bool is_data_dependent, is_weight;
    uintptr_t reserved[2];
} V1Port;

typedef struct {
    const char *name;
    int input_count, output_count;
    const V1Port *inputs, *outputs;
    const char *nesting, *workspace, *flops;
    uintptr_t reserved[4];
} V1Method;

typedef struct {
    int method_count, weight_count, state_count;
    const V1Method *methods;
    const V1Port *weights, *states;
    int64_t weight_bytes;
    const char *outline, *cpu_features;
    uintptr_t reserved[8];
} V1Info;

typedef struct V1Model V1Model;
typedef struct V1Instance V1Instance; /* starts with a pointer to its descriptor */
typedef void V1Report(void *, const char *, double);
typedef void V1Writer(void *, const char *, size_t);

typedef struct {
    int abi_version;
    const V1Info *info;
    const void *context;
    int (*create)(const void *, V1Instance **, V1Error *);
    void (*destroy)(V1Instance *);
    void (*reset)(V1Instance *);
    int (*copy)(V1Instance *, const V1Instance *, V1Error *);
    int (*set_threads)(V1Instance *, int, V1Error *);
    int (*state)(const V1Instance *, int, V1Tensor *, V1Error *);
    int (*result_shapes)(V1Instance *, int, const V1Tensor *, V1Tensor *, V1Error *);
    int (*reserve)(V1Instance *, int, const V1Tensor *, V1Error *);
    int (*call)(V1Instance *, int, const V1Tensor *, V1Tensor *, V1Error *);
    int (*profile)(V1Instance *, int, const V1Tensor *, V1Tensor *, double, V1Report *, void *,
                   V1Error *);
    uintptr_t reserved[8];
} V1Descriptor;

typedef struct {
    const char *path;
    const void *data;
    size_t length;
} V1File;

typedef struct {
    const char *method, *inputs;
} V1Entry;

typedef struct {
    size_t size;
    V1File source;
    const char *model;
    const V1Entry *entries;
    int entry_count;
    const char *const *import_paths;
    int import_path_count;
    V1File weights;
    const char *weights_key;
    bool random_weights;
    uint64_t seed;
    int weight_type;
    const char *cpu, *target, *prefix;
    bool unoptimised, profile;
    const char *print_after;
    V1Writer *log;
    void *log_data;
} V1Options;

/* librnnc-runtime.so.0 and librnnc.so.0 */
const char *rnnc_type_name(int);
size_t rnnc_tensor_bytes(const V1Tensor *);
int rnnc_model_load(const char *, V1Model **, V1Error *);
int rnnc_model_from_descriptor(const V1Descriptor *, V1Model **, V1Error *);
void rnnc_model_destroy(V1Model *);
const V1Info *rnnc_model_info(const V1Model *);
int rnnc_model_find_method(const V1Model *, const char *);
int rnnc_instance_create(const V1Model *, V1Instance **, V1Error *);
void rnnc_instance_destroy(V1Instance *);
void rnnc_instance_reset(V1Instance *);
int rnnc_instance_copy(V1Instance *, const V1Instance *, V1Error *);
int rnnc_instance_set_threads(V1Instance *, int, V1Error *);
int rnnc_instance_state(const V1Instance *, int, V1Tensor *, V1Error *);
int rnnc_result_shapes(V1Instance *, int, const V1Tensor *, V1Tensor *, V1Error *);
int rnnc_reserve(V1Instance *, int, const V1Tensor *, V1Error *);
int rnnc_call(V1Instance *, int, const V1Tensor *, V1Tensor *, V1Error *);
int rnnc_profile(V1Instance *, int, const V1Tensor *, V1Tensor *, double, V1Report *, void *,
                 V1Error *);

/* librnnc.so.0 only */
int rnnc_compile(const V1Options *, int, V1Model **, V1Error *);
int rnnc_compile_to_file(const V1Options *, int, const char *, V1Error *);
int rnnc_compile_to_text(const V1Options *, int, V1Writer *, void *, V1Error *);
const char *rnnc_version(void);
