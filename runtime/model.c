/* The public functions. They know a model only by its descriptor, since the code behind that may
 * come from another version of rnnc. */
#include "runtime/model.h"

#include "runtime/dtype.h"
#include "runtime/error.h"
#include "runtime/size.h"

#include <stdlib.h>
#include <string.h>

#define SAME_NUMBER(id, name, bytes) _Static_assert((int)RNNC_##id == (int)DTYPE_##id, name);
DTYPES(SAME_NUMBER)
_Static_assert(RNNC_MAX_RANK - MAX_RANK == 0, "the ranks agree");

struct RnncModel {
    const RnncDescriptor *descriptor;
    void (*release)(void *owner);
    void *owner;
};

const char *rnnc_type_name(RnncType type) {
    return (unsigned)type < DTYPE_COUNT ? dtype_name((DType)type) : NULL;
}

size_t rnnc_tensor_bytes(const RnncTensor *tensor) {
    if (!tensor || !rnnc_type_name(tensor->type) || (unsigned)tensor->rank > MAX_RANK)
        return SIZE_MAX;
    int64_t bytes = rt_size_bytes(dtype_bytes((DType)tensor->type), tensor->rank, tensor->shape);
    return bytes < 0 ? SIZE_MAX : (size_t)bytes;
}

RnncStatus rnnc_model_from_descriptor(const RnncDescriptor *descriptor, RnncModel **model,
                                      RnncError *error) {
    if (!model)
        return rt_null_argument(error, "place for the model");
    *model = NULL;
    if (!descriptor)
        return rt_null_argument(error, "descriptor");
    if (descriptor->abi_version != RNNC_ABI_VERSION)
        return rt_error(error, RNNC_ERROR_UNSUPPORTED,
                        "the model has ABI version %d, but this runtime reads version %d",
                        descriptor->abi_version, RNNC_ABI_VERSION);
    *model = malloc(sizeof(**model));
    if (!*model)
        return rt_out_of_memory(error);
    **model = (RnncModel){.descriptor = descriptor};
    return RNNC_OK;
}

RnncStatus rt_model_create(const RnncDescriptor *descriptor, void (*release)(void *owner),
                           void *owner, RnncModel **model, RnncError *error) {
    RnncStatus status = rnnc_model_from_descriptor(descriptor, model, error);
    if (status == RNNC_OK) {
        (*model)->release = release;
        (*model)->owner = owner;
    } else if (release) {
        release(owner);
    }
    return status;
}

void rnnc_model_destroy(RnncModel *model) {
    if (model && model->release)
        model->release(model->owner);
    free(model);
}

const RnncInfo *rnnc_model_info(const RnncModel *model) {
    return model ? model->descriptor->info : NULL;
}

int rnnc_model_find_method(const RnncModel *model, const char *name) {
    const RnncInfo *info = rnnc_model_info(model);
    for (int method = 0; info && name && method < info->method_count; method++)
        if (strcmp(info->methods[method].name, name) == 0)
            return method;
    return -1;
}

/* Every version of the runtime starts an instance with a pointer to its descriptor. */
static const RnncDescriptor *descriptor_of(const RnncInstance *instance) {
    return *(const RnncDescriptor *const *)instance;
}

RnncStatus rnnc_instance_create(const RnncModel *model, RnncInstance **instance, RnncError *error) {
    if (!instance)
        return rt_null_argument(error, "place for the instance");
    *instance = NULL;
    if (!model)
        return rt_null_argument(error, "model");
    return model->descriptor->create(model->descriptor->context, instance, error);
}

void rnnc_instance_destroy(RnncInstance *instance) {
    if (instance)
        descriptor_of(instance)->destroy(instance);
}

void rnnc_instance_reset(RnncInstance *instance) {
    if (instance)
        descriptor_of(instance)->reset(instance);
}

RnncStatus rnnc_instance_copy(RnncInstance *to, const RnncInstance *from, RnncError *error) {
    if (!to)
        return rt_null_argument(error, "instance");
    return descriptor_of(to)->copy(to, from, error);
}

RnncStatus rnnc_instance_set_threads(RnncInstance *instance, int threads, RnncError *error) {
    if (!instance)
        return rt_null_argument(error, "instance");
    return descriptor_of(instance)->set_threads(instance, threads, error);
}

RnncStatus rnnc_instance_state(const RnncInstance *instance, int index, RnncTensor *state,
                               RnncError *error) {
    if (!instance)
        return rt_null_argument(error, "instance");
    return descriptor_of(instance)->state(instance, index, state, error);
}

RnncStatus rnnc_result_shapes(RnncInstance *instance, int method, const RnncTensor *inputs,
                              RnncTensor *outputs, RnncError *error) {
    if (!instance)
        return rt_null_argument(error, "instance");
    return descriptor_of(instance)->result_shapes(instance, method, inputs, outputs, error);
}

RnncStatus rnnc_reserve(RnncInstance *instance, int method, const RnncTensor *inputs,
                        RnncError *error) {
    if (!instance)
        return rt_null_argument(error, "instance");
    return descriptor_of(instance)->reserve(instance, method, inputs, error);
}

RnncStatus rnnc_call(RnncInstance *instance, int method, const RnncTensor *inputs,
                     RnncTensor *outputs, RnncError *error) {
    if (!instance)
        return rt_null_argument(error, "instance");
    return descriptor_of(instance)->call(instance, method, inputs, outputs, error);
}

RnncStatus rnnc_profile(RnncInstance *instance, int method, const RnncTensor *inputs,
                        RnncTensor *outputs, double seconds, RnncProfileReport *report, void *data,
                        RnncError *error) {
    if (!instance)
        return rt_null_argument(error, "instance");
    return descriptor_of(instance)->profile(instance, method, inputs, outputs, seconds, report,
                                            data, error);
}
