/* A model that doubles vectors and keeps their total, as a library of ABI version 1 looks from
 * outside.
 *
 * It must never change: rnnc has to go on loading it. */
#include "abi_1.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef VERSION
#define VERSION 1
#endif

struct V1Instance {
    const V1Descriptor *descriptor;
    float total;
};

static int refuse(V1Error *error, int status, const char *message) {
    if (error)
        snprintf(error->message, sizeof(error->message), "%s", message);
    return status;
}

static int create(const void *context, V1Instance **instance, V1Error *error) {
    *instance = malloc(sizeof(V1Instance));
    if (!*instance)
        return refuse(error, V1_ERROR_MEMORY, "out of memory");
    **instance = (V1Instance){context, 0};
    return V1_OK;
}

static void destroy(V1Instance *instance) {
    free(instance);
}

static void reset(V1Instance *instance) {
    instance->total = 0;
}

static int copy(V1Instance *to, const V1Instance *from, V1Error *error) {
    to->total = from->total;
    return V1_OK;
}

static int set_threads(V1Instance *instance, int threads, V1Error *error) {
    return threads == 1 ? V1_OK : refuse(error, V1_ERROR_ARGUMENT, "one thread is plenty");
}

static int state(const V1Instance *instance, int index, V1Tensor *tensor, V1Error *error) {
    *tensor = (V1Tensor){(void *)&instance->total, V1_F32, 0, {0}};
    return V1_OK;
}

static int result_shapes(V1Instance *instance, int method, const V1Tensor *inputs,
                         V1Tensor *outputs, V1Error *error) {
    outputs[0] = (V1Tensor){outputs[0].data, V1_F32, 1, {inputs[method].shape[0]}};
    return V1_OK;
}

static int reserve(V1Instance *instance, int method, const V1Tensor *inputs, V1Error *error) {
    return V1_OK;
}

/* Each method reads its last input. */
static int call(V1Instance *instance, int method, const V1Tensor *inputs, V1Tensor *outputs,
                V1Error *error) {
    const float *x = inputs[method].data;
    for (int64_t i = 0; i < outputs[0].shape[0]; i++) {
        ((float *)outputs[0].data)[i] = 2 * x[i];
        instance->total += x[i];
    }
    return V1_OK;
}

static int profile(V1Instance *instance, int method, const V1Tensor *inputs, V1Tensor *outputs,
                   double seconds, V1Report *report, void *data, V1Error *error) {
    report(data, "doubler.py:7", 1);
    return call(instance, method, inputs, outputs, error);
}

static const V1Port ports[] = {
    {"x", "f32[N]", V1_PORT_TENSOR, V1_F32, 1, {-1}},
    {"y", "f32[N]", V1_PORT_TENSOR, V1_F32, 1, {-1}},
    {"out", "f32[N]", V1_PORT_TENSOR, V1_F32, 1, {-1}},
    {"factor", "f64[7]", V1_PORT_TENSOR, V1_F64, 1, {7}, .is_weight = true},
    {"total", "f32[]", V1_PORT_TENSOR, V1_F32, 0},
};

static const V1Method methods[] = {
    {"forward", 1, 1, &ports[0], &ports[2],
     "{\"arguments\": [{\"name\": \"x\", \"value\": 0}], \"result\": 0}", "0", "N"},
    {"second", 2, 1, &ports[0], &ports[2],
     "{\"arguments\": [{\"name\": \"pair\", \"value\": {\"tuple\": [0, 1]}}], "
     "\"result\": {\"dict\": {\"twice\": 0, \"fixed\": {\"constant\": \"3\"}}}}",
     "0", "N"},
};

static const V1Info info = {2, 1, 1, methods, &ports[3], &ports[4], 56, "Doubler", ""};

static const V1Descriptor descriptor = {
    VERSION,     &info, &descriptor,   create,  destroy, reset,   copy,
    set_threads, state, result_shapes, reserve, call,    profile,
};

const V1Descriptor *rnnc_descriptor(void) {
    return &descriptor;
}
