/* The inside of an instance. */
#ifndef RNNC_RUNTIME_INSTANCE_H
#define RNNC_RUNTIME_INSTANCE_H

#include "runtime/error.h"
#include "runtime/pool.h"
#include "runtime/program.h"

/* The addresses that a caller's tensor occupies. */
typedef struct {
    uintptr_t start, end;
    const char *name;
} RtExtent;

struct RnncInstance {
    /* Part of the ABI: the public functions find their twins through this first member. */
    const RnncDescriptor *descriptor;
    const RtProgram *program;
    RtBuffer workspace;
    RtBuffer *heap;
    RtPool *pool; /* NULL for one thread */
    int threads;

    /* The call under way. Each array is as long as any method needs. */
    int64_t *sizes;
    const void **inputs;
    void **outputs;
    RtExtent *extents; /* of the inputs and the outputs together */
    RnncError *error;
    RnncStatus status;
    volatile int64_t at; /* a site, or -1 */
};

/* The buffer that holds a piece of state, and the one that a call writes its next value to. */
static inline RtBuffer *rt_current_state(const RnncInstance *instance, int64_t state) {
    return &instance->heap[2 * state];
}

static inline RtBuffer *rt_next_state(const RnncInstance *instance, int64_t state) {
    return &instance->heap[2 * state + 1];
}

/* Makes room for `bytes`, and keeps the contents. On failure the buffer is as it was. */
bool rt_buffer_grow(RtBuffer *buffer, size_t bytes);

/* Checks the inputs against the method's signature and requirements, and evaluates its sizes. */
RnncStatus rt_bind_inputs(RnncInstance *instance, int method, const RnncTensor *inputs,
                          RnncError *error);

/* After rt_bind_inputs: checks that the caller's outputs are those that rt_result_shapes gives. */
RnncStatus rt_check_outputs(const RnncInstance *instance, int method, const RnncTensor *outputs,
                            RnncError *error);

/* Makes room for the method's frames and for `planned` bytes of its own. */
RnncStatus rt_grow_workspace(RnncInstance *instance, const RtMethod *method, int64_t planned,
                             RnncError *error);

/* Writes the site's position and its message, with `values` in place of its "{}"s. */
RnncStatus rt_site_error(RnncError *error, const RtSite *site, const int64_t *values);

#endif
