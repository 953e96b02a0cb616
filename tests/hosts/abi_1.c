/* A model that doubles a vector, as a library of ABI version 1 looks from outside.
 *
 * It includes none of rnnc's headers, and must never change: rnnc has to go on loading it. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef VERSION
#define VERSION 1
#endif

typedef struct {
    void *data;
    int type, rank;
    int64_t shape[12];
} Tensor;

typedef struct {
    const char *name, *type_text;
    int kind, type, rank;
    int64_t shape[12];
    bool is_data_dependent, is_weight;
} Port;

typedef struct {
    const char *name;
    int input_count, output_count;
    const Port *inputs, *outputs;
    const char *nesting, *workspace, *flops;
} Method;

typedef struct {
    int method_count, weight_count, state_count;
    const Method *methods;
    const Port *weights, *states;
    int64_t weight_bytes;
    const char *outline, *cpu_features;
} Info;

typedef struct {
    char message[8192];
} Error;

typedef struct Descriptor Descriptor;

/* The runtime finds an instance's functions through its first member. */
typedef struct {
    const Descriptor *descriptor;
} Instance;

struct Descriptor {
    int abi_version;
    const Info *info;
    const void *context;
    int (*create)(const void *, Instance **, Error *);
    void (*destroy)(Instance *);
    void (*reset)(Instance *);
    int (*copy)(Instance *, const Instance *, Error *);
    int (*set_threads)(Instance *, int, Error *);
    int (*state)(const Instance *, int, Tensor *, Error *);
    int (*result_shapes)(Instance *, int, const Tensor *, Tensor *, Error *);
    int (*reserve)(Instance *, int, const Tensor *, Error *);
    int (*call)(Instance *, int, const Tensor *, Tensor *, Error *);
    void (*profile)(void);
};

static int create(const void *context, Instance **instance, Error *error) {
    (void)error;
    *instance = malloc(sizeof(Instance));
    (*instance)->descriptor = context;
    return 0;
}

static void destroy(Instance *instance) {
    free(instance);
}

static int set_threads(Instance *instance, int threads, Error *error) {
    (void)instance;
    if (threads > 1)
        snprintf(error->message, sizeof(error->message), "one thread is plenty");
    return threads > 1;
}

static int result_shapes(Instance *instance, int method, const Tensor *inputs, Tensor *outputs,
                         Error *error) {
    (void)instance, (void)error;
    outputs[0] = (Tensor){outputs[0].data, 0, 1, {inputs[method].shape[0]}};
    return 0;
}

static int call(Instance *instance, int method, const Tensor *inputs, Tensor *outputs,
                Error *error) {
    (void)instance, (void)error;
    for (int64_t i = 0; i < outputs[0].shape[0]; i++)
        ((float *)outputs[0].data)[i] = 2 * ((const float *)inputs[method].data)[i];
    return 0;
}

static const Port ports[] = {
    {"x", "f32[N]", 0, 0, 1, {-1}, false, false},
    {"y", "f32[N]", 0, 0, 1, {-1}, false, false},
    {"out", "f32[N]", 0, 0, 1, {-1}, false, false},
    {"factor", "f64[7]", 0, 1, 1, {7}, false, true},
};

static const Method methods[] = {
    {"forward", 1, 1, &ports[0], &ports[2],
     "{\"arguments\": [{\"name\": \"x\", \"value\": 0}], \"result\": 0}", "0", "N"},
    {"second", 2, 1, &ports[0], &ports[2],
     "{\"arguments\": [{\"name\": \"pair\", \"value\": {\"tuple\": [0, 1]}}], "
     "\"result\": {\"dict\": {\"twice\": 0, \"fixed\": {\"constant\": \"3\"}}}}",
     "0", "N"},
};

static const Info info = {2, 1, 0, methods, &ports[3], NULL, 56, "Doubler", ""};

static int copy(Instance *to, const Instance *from, Error *error) {
    (void)to, (void)from, (void)error;
    return 0;
}

static const Descriptor descriptor = {
    VERSION,     &info, &descriptor,   create, destroy, NULL, copy,
    set_threads, NULL,  result_shapes, NULL,   call,    NULL,
};

const Descriptor *rnnc_descriptor(void) {
    return &descriptor;
}
