/* Holds a caller's tensors against a method's signature, and works out the sizes that follow. */
#include "runtime/element.h"
#include "runtime/instance.h"

#include <inttypes.h>

static void append_type(RnncError *error, const RnncTensor *tensor) {
    if ((unsigned)tensor->type >= DTYPE_COUNT || (unsigned)tensor->rank > MAX_RANK) {
        rt_error_append(error, "not a valid tensor (type %d, rank %d)", (int)tensor->type,
                        tensor->rank);
        return;
    }
    rt_error_append(error, "%s[", dtype_name((DType)tensor->type));
    for (int axis = 0; axis < tensor->rank; axis++)
        rt_error_append(error, "%s%" PRId64, axis > 0 ? ", " : "", tensor->shape[axis]);
    rt_error_append(error, "]");
}

static RnncStatus mismatch(RnncError *error, const char *role, const RnncPort *port,
                           const RnncTensor *given) {
    rt_error(error, RNNC_ERROR_ARGUMENT, "%s '%s' must be %s, but it is ", role, port->name,
             port->type_text);
    append_type(error, given);
    return RNNC_ERROR_ARGUMENT;
}

static int64_t tensor_bytes(const RnncTensor *tensor) {
    return rt_size_bytes(dtype_bytes((DType)tensor->type), tensor->rank, tensor->shape);
}

static bool fits_port(const RnncTensor *tensor, const RnncPort *port) {
    return tensor->type == port->type && tensor->rank == port->rank;
}

/* The first axis on which the tensor differs from the evaluated port, or -1. */
static int wrong_axis(const RnncTensor *tensor, const RtPort *port, const int64_t *sizes) {
    for (int axis = 0; axis < tensor->rank; axis++)
        if (tensor->shape[axis] != sizes[port->shape[axis]])
            return axis;
    return -1;
}

static RnncStatus check_types(const RnncMethod *signature, const RnncTensor *inputs,
                              RnncError *error) {
    if (!inputs && signature->input_count > 0)
        return rt_error(error, RNNC_ERROR_ARGUMENT, "the inputs are missing");
    for (int index = 0; index < signature->input_count; index++) {
        if (!fits_port(&inputs[index], &signature->inputs[index]))
            return mismatch(error, "input", &signature->inputs[index], &inputs[index]);
        if (tensor_bytes(&inputs[index]) < 0) {
            rt_error(error, RNNC_ERROR_ARGUMENT,
                     "input '%s' has a size that is negative or overflows: ",
                     signature->inputs[index].name);
            append_type(error, &inputs[index]);
            return RNNC_ERROR_ARGUMENT;
        }
    }
    return RNNC_OK;
}

static RnncStatus read_symbols(const RnncMethod *signature, const RtMethod *method,
                               const RnncTensor *inputs, int64_t *sizes, RnncError *error) {
    for (int index = 0; index < method->symbol_count; index++) {
        RtSymbol symbol = method->symbols[index];
        const RnncTensor *input = &inputs[symbol.input];
        if (symbol.axis >= 0)
            sizes[index] = input->shape[symbol.axis];
        else if (input->data)
            sizes[index] = rt_integer_at(input->data, (DType)input->type, 0);
        else
            return rt_error(error, RNNC_ERROR_ARGUMENT, "input '%s' has no data",
                            signature->inputs[symbol.input].name);
    }
    return RNNC_OK;
}

/* False if one overflows. */
static bool evaluate_sizes(RnncInstance *instance, const RtMethod *method) {
    int64_t *values = instance->sizes;
    bool fits = true;
    for (int index = method->symbol_count; index < method->call_size_count; index++) {
        const RtSize *size = &method->sizes[index];
        if (size->kind == RT_SIZE_CONSTANT)
            values[index] = size->value;
        else if (size->kind == RT_SIZE_THREADS)
            values[index] = instance->threads;
        else
            fits &=
                rt_size_apply(size->kind, values[size->left], values[size->right], &values[index]);
    }
    return fits;
}

static RnncStatus check_shapes(const RnncMethod *signature, const RtMethod *method,
                               const RnncTensor *inputs, const int64_t *sizes, RnncError *error) {
    for (int index = 0; index < signature->input_count; index++) {
        int axis = wrong_axis(&inputs[index], &method->inputs[index], sizes);
        if (axis < 0)
            continue;
        mismatch(error, "input", &signature->inputs[index], &inputs[index]);
        int size = method->inputs[index].shape[axis];
        if (method->sizes[size].kind != RT_SIZE_CONSTANT)
            rt_error_append(error, "; axis %d must be %" PRId64, axis, sizes[size]);
        if (size < method->symbol_count)
            rt_error_append(error, ", as input '%s' says",
                            signature->inputs[method->symbols[size].input].name);
        return RNNC_ERROR_ARGUMENT;
    }
    return RNNC_OK;
}

static RnncStatus check_requirements(const RtProgram *program, const RtMethod *method,
                                     const int64_t *sizes, RnncError *error) {
    for (int index = 0; index < method->requirement_count; index++) {
        const RtRequirement *requirement = &method->requirements[index];
        if (sizes[requirement->condition])
            continue;
        int64_t values[RT_MAX_MESSAGE_VALUES];
        for (int value = 0; value < RT_MAX_MESSAGE_VALUES; value++)
            values[value] = sizes[requirement->values[value]];
        return rt_site_error(error, &program->sites[requirement->site], values);
    }
    return RNNC_OK;
}

RnncStatus rt_bind_inputs(RnncInstance *instance, int method, const RnncTensor *inputs,
                          RnncError *error) {
    if (!instance)
        return rt_null_argument(error, "instance");
    const RtProgram *program = instance->program;
    if (method < 0 || method >= program->info.method_count)
        return rt_error(error, RNNC_ERROR_ARGUMENT, "there is no method %d; the model has %d",
                        method, program->info.method_count);
    const RnncMethod *signature = &program->info.methods[method];
    const RtMethod *tables = &program->methods[method];

    RnncStatus status = check_types(signature, inputs, error);
    if (status == RNNC_OK)
        status = read_symbols(signature, tables, inputs, instance->sizes, error);
    if (status != RNNC_OK)
        return status;
    if (!evaluate_sizes(instance, tables))
        return rt_error(error, RNNC_ERROR_MEMORY, "the inputs are so large that a size overflows");
    status = check_shapes(signature, tables, inputs, instance->sizes, error);
    return status != RNNC_OK ? status : check_requirements(program, tables, instance->sizes, error);
}

static RnncStatus check_result_size(const RnncPort *port, const RnncTensor *output,
                                    RnncError *error) {
    if (tensor_bytes(output) >= 0)
        return RNNC_OK;
    rt_error(error, RNNC_ERROR_MEMORY, "the size of result '%s' overflows: ", port->name);
    append_type(error, output);
    return RNNC_ERROR_MEMORY;
}

RnncStatus rt_result_shapes(RnncInstance *instance, int method, const RnncTensor *inputs,
                            RnncTensor *outputs, RnncError *error) {
    RnncStatus status = rt_bind_inputs(instance, method, inputs, error);
    if (status != RNNC_OK)
        return status;
    const RnncMethod *signature = &instance->program->info.methods[method];
    if (!outputs && signature->output_count > 0)
        return rt_error(error, RNNC_ERROR_ARGUMENT, "the outputs are missing");
    for (int index = 0; index < signature->output_count && status == RNNC_OK; index++) {
        const RnncPort *port = &signature->outputs[index];
        const int *shape = instance->program->methods[method].outputs[index].shape;
        RnncTensor *output = &outputs[index];
        output->type = port->type;
        output->rank = port->rank;
        for (int axis = 0; axis < port->rank; axis++)
            output->shape[axis] = shape[axis] < 0 ? -1 : instance->sizes[shape[axis]];
        if (!port->is_data_dependent)
            status = check_result_size(port, output, error);
    }
    return status;
}

RnncStatus rt_check_outputs(const RnncInstance *instance, int method, const RnncTensor *outputs,
                            RnncError *error) {
    const RnncMethod *signature = &instance->program->info.methods[method];
    if (!outputs && signature->output_count > 0)
        return rt_error(error, RNNC_ERROR_ARGUMENT, "the outputs are missing");
    for (int index = 0; index < signature->output_count; index++) {
        const RnncPort *port = &signature->outputs[index];
        const RtPort *sizes = &instance->program->methods[method].outputs[index];
        if (port->is_data_dependent)
            continue;
        if (!fits_port(&outputs[index], port))
            return mismatch(error, "output", port, &outputs[index]);
        int axis = wrong_axis(&outputs[index], sizes, instance->sizes);
        if (axis >= 0) {
            mismatch(error, "output", port, &outputs[index]);
            rt_error_append(error, "; axis %d must be %" PRId64, axis,
                            instance->sizes[sizes->shape[axis]]);
            return RNNC_ERROR_ARGUMENT;
        }
        if (check_result_size(port, &outputs[index], error) != RNNC_OK)
            return RNNC_ERROR_MEMORY;
    }
    return RNNC_OK;
}
