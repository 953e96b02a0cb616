/* One call: memory before it, the services that its code uses, and the commit after it. */
#include "runtime/cpu.h"
#include "runtime/instance.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Failures. */

static void start_message(RnncError *error, const RtSite *site) {
    if (site->path)
        rt_error(error, RNNC_ERROR_MODEL, "%s:%d:%d: error: ", site->path, site->line,
                 site->column);
    else
        rt_error(error, RNNC_ERROR_MODEL, "%s", "");
}

RnncStatus rt_site_error(RnncError *error, const RtSite *site, const int64_t *values) {
    start_message(error, site);
    const char *rest = site->message ? site->message : "a check failed";
    for (int used = 0; values && used < RT_MAX_MESSAGE_VALUES; used++) {
        const char *hole = strstr(rest, "{}");
        if (!hole)
            break;
        rt_error_append(error, "%.*s%" PRId64, (int)(hole - rest), rest, values[used]);
        rest = hole + 2;
    }
    rt_error_append(error, "%s", rest);
    return RNNC_ERROR_MODEL;
}

void rt_fail(RtCall *call, int64_t site, const int64_t *values) {
    RnncInstance *instance = call->instance;
    instance->status = rt_site_error(instance->error, &instance->program->sites[site], values);
}

bool rt_reject(RtCall *call, int64_t site, const char *format, ...) {
    if (!call)
        return false;
    RnncInstance *instance = call->instance;
    const RtSite *where = &instance->program->sites[site];
    start_message(instance->error, where);
    if (where->message)
        rt_error_append(instance->error, "%s: ", where->message);
    va_list arguments;
    va_start(arguments, format);
    rt_error_append_list(instance->error, format, arguments);
    va_end(arguments);
    instance->status = RNNC_ERROR_MODEL;
    return false;
}

/* Services. */

bool rt_reserve(RtCall *call, int64_t index, int64_t item_bytes, int64_t rank,
                const int64_t *shape) {
    RnncInstance *instance = call->instance;
    RtBuffer *buffer = &call->heap[index];
    int64_t bytes = rt_size_bytes(item_bytes, rank, shape);
    if (bytes < 0) {
        instance->status =
            rt_error(instance->error, RNNC_ERROR_MEMORY, "the size of a tensor overflows");
        return false;
    }
    /* Doubling keeps the cost of a tensor that grows step by step linear. */
    size_t room = (size_t)bytes;
    if (room > buffer->capacity && room < 2 * buffer->capacity)
        room = 2 * buffer->capacity;
    if (!rt_buffer_grow(buffer, room)) {
        instance->status = rt_error(instance->error, RNNC_ERROR_MEMORY,
                                    "out of memory for a tensor of %" PRId64 " bytes", bytes);
        return false;
    }
    for (int64_t axis = 0; axis < rank; axis++)
        buffer->shape[axis] = shape[axis];
    buffer->reserved = true;
    return true;
}

void rt_parallel(RtCall *call, RtTask task, void *closure, int64_t parts) {
    rt_pool_run(call->instance->pool, call, task, closure, parts);
}

/* Memory before the call. */

/* The frames come first, then the plan's own workspace. */
static size_t frames_bytes(const RnncInstance *instance, const RtMethod *method) {
    return (size_t)method->frame_bytes * (instance->threads + 1);
}

RnncStatus rt_grow_workspace(RnncInstance *instance, const RtMethod *method, int64_t planned,
                             RnncError *error) {
    RtBuffer *workspace = &instance->workspace;
    size_t bytes = frames_bytes(instance, method) + (planned > 0 ? (size_t)planned : 0);
    if (workspace->data && bytes <= workspace->capacity)
        return RNNC_OK;
    RtBuffer larger = {0}; /* the old contents are not worth a copy */
    if (!rt_buffer_grow(&larger, bytes))
        return rt_error(error, RNNC_ERROR_MEMORY, "out of memory for a workspace of %zu bytes",
                        bytes);
    free(workspace->data);
    *workspace = larger;
    return RNNC_OK;
}

/* The call. */

/* The tensor fits its port, so its size is valid. */
static RtExtent extent_of(const RnncTensor *tensor, const RnncPort *port) {
    uintptr_t start = (uintptr_t)tensor->data, bytes = (uintptr_t)dtype_bytes((DType)port->type);
    for (int axis = 0; axis < port->rank; axis++)
        bytes *= (uintptr_t)tensor->shape[axis];
    return (RtExtent){start, start + bytes, port->name};
}

static bool lacks_data(RtExtent extent) {
    return extent.start == 0 && extent.end != 0;
}

/* The index of the first of `others` that shares a byte with `extent`, or -1. */
static int find_overlap(RtExtent extent, const RtExtent *others, int count) {
    for (int index = 0; index < count; index++) {
        const RtExtent *other = &others[index];
        uintptr_t start = extent.start > other->start ? extent.start : other->start;
        uintptr_t end = extent.end < other->end ? extent.end : other->end;
        if (start < end)
            return index;
    }
    return -1;
}

static RnncStatus bind_data(RnncInstance *instance, const RnncMethod *signature,
                            const RnncTensor *inputs, const RnncTensor *outputs, RnncError *error) {
    /* An empty tensor gets some address, so that no code has to think about NULL. */
    void *nowhere = instance->workspace.data;
    RtExtent *extents = instance->extents;
    int count = 0;
    for (int index = 0; index < signature->input_count; index++) {
        RtExtent extent = extent_of(&inputs[index], &signature->inputs[index]);
        if (lacks_data(extent))
            return rt_error(error, RNNC_ERROR_ARGUMENT, "input '%s' has no data", extent.name);
        extents[count++] = extent;
        instance->inputs[index] = inputs[index].data ? inputs[index].data : nowhere;
    }
    for (int index = 0; index < signature->output_count; index++) {
        if (signature->outputs[index].is_data_dependent)
            continue;
        RtExtent extent = extent_of(&outputs[index], &signature->outputs[index]);
        if (lacks_data(extent))
            return rt_error(error, RNNC_ERROR_ARGUMENT, "output '%s' has no buffer", extent.name);
        int other = find_overlap(extent, extents, count);
        if (other >= 0)
            return rt_error(error, RNNC_ERROR_ARGUMENT,
                            "output '%s' overlaps %s '%s'; give it a buffer of its own",
                            extent.name, other < signature->input_count ? "input" : "output",
                            extents[other].name);
        extents[count++] = extent;
        instance->outputs[index] = outputs[index].data ? outputs[index].data : nowhere;
    }
    return RNNC_OK;
}

static RnncStatus run(RnncInstance *instance, const RtMethod *method, RnncError *error) {
    RtCall call = {
        .sizes = instance->sizes,
        .inputs = instance->inputs,
        .outputs = instance->outputs,
        .weights = instance->program->weights,
        .workspace = instance->workspace.data + frames_bytes(instance, method),
        .heap = instance->heap,
        .threads = instance->threads,
        .at = &instance->at,
        .instance = instance,
        .code = method->code,
        .frames = instance->workspace.data,
    };
    for (int state = 0; state < instance->program->info.state_count; state++)
        rt_next_state(instance, state)->reserved = false;
    instance->error = error;

    uint64_t host_mode = rt_swap_float_mode(RT_FLOAT_MODE_OF_CALLS);
    bool succeeded = method->entry(&call);
    rt_swap_float_mode(host_mode);
    instance->at = -1;
    return succeeded ? RNNC_OK : instance->status;
}

static void hand_over_results(const RnncInstance *instance, int method, RnncTensor *outputs) {
    const RnncMethod *signature = &instance->program->info.methods[method];
    for (int index = 0; index < signature->output_count; index++) {
        const RnncPort *port = &signature->outputs[index];
        if (!port->is_data_dependent)
            continue;
        const RtBuffer *buffer =
            &instance->heap[instance->program->methods[method].outputs[index].heap];
        outputs[index] = (RnncTensor){buffer->data, port->type, port->rank, {0}};
        memcpy(outputs[index].shape, buffer->shape, (size_t)port->rank * sizeof(int64_t));
    }
}

static void commit_state(RnncInstance *instance) {
    for (int state = 0; state < instance->program->info.state_count; state++) {
        RtBuffer next = *rt_next_state(instance, state);
        if (!next.reserved)
            continue;
        *rt_next_state(instance, state) = *rt_current_state(instance, state);
        *rt_current_state(instance, state) = next;
    }
}

RnncStatus rt_call(RnncInstance *instance, int method, const RnncTensor *inputs,
                   RnncTensor *outputs, RnncError *error) {
    RnncStatus status = rt_bind_inputs(instance, method, inputs, error);
    if (status != RNNC_OK)
        return status;
    const RtMethod *tables = &instance->program->methods[method];
    status = rt_check_outputs(instance, method, outputs, error);
    if (status == RNNC_OK) /* after a fork, this starts the threads again */
        status = rt_set_threads(instance, instance->threads, error);
    if (status == RNNC_OK)
        status = rt_grow_workspace(instance, tables, instance->sizes[tables->workspace], error);
    if (status == RNNC_OK)
        status =
            bind_data(instance, &instance->program->info.methods[method], inputs, outputs, error);
    if (status == RNNC_OK)
        status = run(instance, tables, error);
    if (status != RNNC_OK)
        return status;
    hand_over_results(instance, method, outputs);
    commit_state(instance);
    return RNNC_OK;
}
