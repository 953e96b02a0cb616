/* The life of an instance, and the state that it holds between calls. */
#include "runtime/instance.h"

#include "runtime/cpu.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 256 };

bool rt_buffer_grow(RtBuffer *buffer, size_t bytes) {
    if (buffer->data && bytes <= buffer->capacity)
        return true;
    if (bytes > PTRDIFF_MAX - RT_ALIGNMENT)
        return false;
    size_t capacity = (bytes / RT_ALIGNMENT + 1) * RT_ALIGNMENT;
    char *data = aligned_alloc(RT_ALIGNMENT, capacity);
    if (!data)
        return false;
    if (buffer->data)
        memcpy(data, buffer->data, buffer->capacity);
    free(buffer->data);
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

static size_t state_bytes(const RtProgram *program, int state, const int64_t *shape) {
    const RnncPort *port = &program->info.states[state];
    return (size_t)rt_size_bytes(dtype_bytes((DType)port->type), port->rank, shape);
}

/* The buffer has room. */
static void set_state(RnncInstance *instance, int state, const int64_t *shape, const void *data) {
    RtBuffer *buffer = rt_current_state(instance, state);
    size_t bytes = state_bytes(instance->program, state, shape);
    memcpy(buffer->shape, shape, sizeof(buffer->shape));
    if (bytes > 0)
        memcpy(buffer->data, data, bytes);
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

static bool allocate(RnncInstance *instance) {
    const RtProgram *program = instance->program;
    int sizes = 1, ports = 1;
    for (int method = 0; method < program->info.method_count; method++) {
        const RnncMethod *signature = &program->info.methods[method];
        sizes = larger(sizes, program->methods[method].size_count);
        ports = larger(ports, larger(signature->input_count, signature->output_count));
    }
    instance->sizes = calloc(sizes, sizeof(*instance->sizes));
    instance->inputs = calloc(ports, sizeof(*instance->inputs));
    instance->outputs = calloc(ports, sizeof(*instance->outputs));
    instance->extents = calloc(ports, 2 * sizeof(*instance->extents));
    instance->heap = calloc(larger(program->heap_count, 1), sizeof(*instance->heap));
    if (!instance->sizes || !instance->inputs || !instance->outputs || !instance->extents ||
        !instance->heap)
        return false;

    /* Buffers never shrink, so either of a pair can always take the first value again. */
    for (int state = 0; state < program->info.state_count; state++) {
        size_t bytes = state_bytes(program, state, program->states[state].shape);
        if (!rt_buffer_grow(rt_current_state(instance, state), bytes) ||
            !rt_buffer_grow(rt_next_state(instance, state), bytes))
            return false;
    }
    return true;
}

RnncStatus rt_create(const void *context, RnncInstance **instance, RnncError *error) {
    const RtProgram *program = context;
    if (!instance)
        return rt_null_argument(error, "place for the instance");
    *instance = NULL;
    if (program->cpu_level > rt_cpu_level())
        return rt_error(error, RNNC_ERROR_UNSUPPORTED,
                        "the model needs an x86-64-v%d CPU (%s), but this CPU is of level %d; "
                        "compile it with an older --cpu",
                        program->cpu_level, program->info.cpu_features, rt_cpu_level());

    RnncInstance *created = malloc(sizeof(*created));
    if (!created)
        return rt_out_of_memory(error);
    *created = (RnncInstance){
        .descriptor = &program->descriptor, .program = program, .threads = 1, .at = -1};
    if (!allocate(created)) {
        rt_destroy(created);
        return rt_out_of_memory(error);
    }
    rt_reset(created);
    *instance = created;
    return RNNC_OK;
}

void rt_destroy(RnncInstance *instance) {
    if (!instance)
        return;
    rt_pool_destroy(instance->pool);
    for (int index = 0; instance->heap && index < instance->program->heap_count; index++)
        free(instance->heap[index].data);
    free(instance->heap);
    free(instance->workspace.data);
    free(instance->sizes);
    free(instance->inputs);
    free(instance->outputs);
    free(instance->extents);
    free(instance);
}

void rt_reset(RnncInstance *instance) {
    if (!instance)
        return;
    const RtProgram *program = instance->program;
    for (int state = 0; state < program->info.state_count; state++) {
        const RtState *first = &program->states[state];
        set_state(instance, state, first->shape, program->weights + first->offset);
    }
}

RnncStatus rt_copy(RnncInstance *to, const RnncInstance *from, RnncError *error) {
    if (!to || !from)
        return rt_null_argument(error, "instance");
    if (to->descriptor != from->descriptor)
        return rt_error(error, RNNC_ERROR_ARGUMENT,
                        "state can be copied only between instances of one model");
    if (to == from)
        return RNNC_OK;
    int count = to->program->info.state_count;
    for (int state = 0; state < count; state++) {
        size_t bytes = state_bytes(to->program, state, rt_current_state(from, state)->shape);
        if (!rt_buffer_grow(rt_current_state(to, state), bytes))
            return rt_out_of_memory(error);
    }
    for (int state = 0; state < count; state++) {
        const RtBuffer *source = rt_current_state(from, state);
        set_state(to, state, source->shape, source->data);
    }
    return RNNC_OK;
}

RnncStatus rt_set_threads(RnncInstance *instance, int threads, RnncError *error) {
    if (!instance)
        return rt_null_argument(error, "instance");
    if (threads < 1 || threads > MAX_THREADS)
        return rt_error(error, RNNC_ERROR_ARGUMENT,
                        "the number of threads must be from 1 to %d, not %d", MAX_THREADS, threads);
    if (threads == instance->threads && !rt_pool_is_orphaned(instance->pool))
        return RNNC_OK;
    RtPool *pool = threads > 1 ? rt_pool_create(threads) : NULL;
    if (threads > 1 && !pool)
        return rt_error(error, RNNC_ERROR_MEMORY, "cannot start %d threads", threads);
    rt_pool_destroy(instance->pool);
    instance->pool = pool;
    instance->threads = threads;
    return RNNC_OK;
}

RnncStatus rt_state(const RnncInstance *instance, int index, RnncTensor *state, RnncError *error) {
    if (!instance)
        return rt_null_argument(error, "instance");
    const RnncInfo *info = &instance->program->info;
    if (index < 0 || index >= info->state_count)
        return rt_error(error, RNNC_ERROR_ARGUMENT, "there is no state %d; the model has %d", index,
                        info->state_count);
    if (!state)
        return rt_null_argument(error, "place for the state");
    const RtBuffer *buffer = rt_current_state(instance, index);
    *state = (RnncTensor){buffer->data, info->states[index].type, info->states[index].rank, {0}};
    memcpy(state->shape, buffer->shape, sizeof(state->shape));
    return RNNC_OK;
}
