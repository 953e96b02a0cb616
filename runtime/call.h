/* What a running entry point sees, native or bytecode, and what it may call.
 *
 * This is private: each compiled library carries the runtime that it was built with. */
#ifndef RNNC_RUNTIME_CALL_H
#define RNNC_RUNTIME_CALL_H

#include "runtime/dtype.h"

#include <stddef.h>

/* Of the weights, the workspace and heap buffers. Inputs and outputs may have any alignment. */
enum { RT_ALIGNMENT = 64 };

/* Memory that an instance owns: state, and tensors whose size depends on data. */
typedef struct {
    char *data;
    int64_t shape[MAX_RANK];
    size_t capacity;
    bool reserved; /* during this call */
} RtBuffer;

typedef struct RtCall {
    const int64_t *sizes; /* the value of each of the entry point's symbols */
    const void *const *inputs;
    void *const *outputs;
    const char *weights;
    char *workspace;
    RtBuffer *heap;
    int64_t threads;      /* at least 1 */
    volatile int64_t *at; /* where code that is built for profiling stores its current site */
    struct RnncInstance *instance;
    const void *code; /* RtMethod.code */
    char *frames;     /* threads + 1 times RtMethod.frame_bytes */
} RtCall;

/* Here and below, false means that the call has failed and that its message is recorded. A site
 * is an index into the program's table of source positions and messages. */
typedef bool (*RtEntry)(RtCall *call);

/* Fails the call with the site's message, in which each "{}" stands for the next of `values`. */
void rt_fail(RtCall *call, int64_t site, const int64_t *values);

/* Fails the call for a kernel, whose site holds the name of the op. Returns false. */
bool rt_reject(RtCall *call, int64_t site, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Gives heap[index] this shape and room for it. Its bytes are kept, though they may move. */
bool rt_reserve(RtCall *call, int64_t index, int64_t item_bytes, int64_t rank,
                const int64_t *shape);

/* Runs task(call, closure, part) for each part in [0, parts) and waits for all. Part k always runs
 * on thread k % threads. Inside a task, the parts run in order on the task's own thread. */
typedef void (*RtTask)(RtCall *call, void *closure, int64_t part);
void rt_parallel(RtCall *call, RtTask task, void *closure, int64_t parts);

/* A dense, row-major tensor. */
typedef struct {
    void *data;
    int64_t dtype; /* a DType */
    int64_t rank;
    const int64_t *shape;
} RtTensor;

/* `tensors` holds the operands, then the results. `call` is NULL while constants are folded. */
typedef bool RtKernel(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes);

#define KERNEL(name, operands, results, sizes, in_place) RtKernel rt_kernel_##name;
#include "runtime/kernels.def"
#undef KERNEL

#endif
