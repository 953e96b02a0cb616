/* From data files to calls. */
#include "driver/cli/cli.h"
#include "formats/identify.h"
#include "formats/npy.h"
#include "formats/safetensors.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    const CliData *source;
    FormatTensors tensors;
    bool is_npy; /* it holds one input of every call, rather than the inputs of one */
} DataFile;

typedef VEC(DataFile) DataFiles;

static bool read_data(Cli *cli, const CliData *source, DataFile *data) {
    const char *equals = access(source->path, F_OK) == 0 ? NULL : strchr(source->path, '=');
    FormatFile file;
    if (!format_read_file(&cli->diag, equals ? equals + 1 : source->path, &file))
        return false;
    *data = (DataFile){source, {0}, equals || format_identify(cli->arena, &file) == FORMAT_NPY};
    if (!data->is_npy)
        return format_read_safetensors(&cli->diag, &file, &data->tensors);
    FormatTensor tensor;
    if (!format_read_npy(&cli->diag, &file, &tensor))
        return false;
    if (equals)
        tensor.name = arena_strndup(cli->arena, source->path, (size_t)(equals - source->path));
    VEC_PUSH(cli->arena, &data->tensors, tensor);
    return true;
}

static bool start_call(Cli *cli, const RnncModel *model, const char *name, CliCall *call) {
    const RnncInfo *info = rnnc_model_info(model);
    if (!name && cli->methods.count > 0)
        name = cli->methods.items[0];
    if (!name)
        name = info->method_count == 1 ? info->methods[0].name : "forward";
    const RnncMethod *method = cli_find_method(cli, info, name);
    if (!method)
        return false;
    *call = (CliCall){.index = (int)(method - info->methods), .method = method};
    call->inputs = ARENA_ARRAY(cli->arena, RnncTensor, call->method->input_count);
    call->outputs = ARENA_ARRAY(cli->arena, RnncTensor, call->method->output_count);
    return true;
}

static const char *list_inputs(Arena *arena, const RnncMethod *method) {
    Text text = {.arena = arena};
    for (int i = 0; i < method->input_count; i++)
        text_printf(&text, "%s%s=%s", i ? ", " : "", method->inputs[i].name,
                    method->inputs[i].type_text);
    return method->input_count > 0 ? text_string(&text) : "no inputs";
}

static int find_input(const RnncMethod *method, const char *name) {
    for (int i = 0; i < method->input_count; i++)
        if (strcmp(method->inputs[i].name, name) == 0 || (!*name && method->input_count == 1))
            return i;
    return -1;
}

/* NumPy arrays and Python scalars have whatever width their writer defaults to. */
static bool may_convert(const DataFile *data, const FormatTensor *tensor, const RnncPort *port) {
    bool is_float = dtype_is_float(tensor->dtype), wants_float = dtype_is_float((DType)port->type);
    return port->kind == RNNC_PORT_SCALAR ? wants_float || !is_float
                                          : data->is_npy && is_float == wants_float;
}

static bool convert(Cli *cli, const DataFile *data, FormatTensor *tensor, const RnncPort *port) {
    int64_t position = format_find_out_of_range(tensor, (DType)port->type);
    if (position >= 0)
        return diag_error(&cli->diag, NULL, "%s holds %.15g, which the input %s=%s cannot",
                          data->source->path, format_element(tensor, position), port->name,
                          port->type_text);
    return format_convert(cli->arena, tensor, (DType)port->type);
}

static bool bind_tensors(Cli *cli, const DataFile *data, CliCall *call) {
    const RnncMethod *method = call->method;
    for (int i = 0; i < data->tensors.count; i++) {
        FormatTensor tensor = data->tensors.items[i];
        int index = find_input(method, tensor.name);
        if (index < 0 && !*tensor.name)
            return cli_misuse(cli, "say which input this is, as --data NAME=%s; %s takes %s",
                              data->source->path, method->name, list_inputs(cli->arena, method));
        if (index < 0)
            return diag_error(&cli->diag, NULL, "%s gives '%s', but %s takes %s",
                              data->source->path, tensor.name, method->name,
                              list_inputs(cli->arena, method));
        const RnncPort *port = &method->inputs[index];
        RnncTensor *input = &call->inputs[index];
        if (input->data)
            return diag_error(&cli->diag, NULL, "the input '%s' is given twice, last by %s",
                              port->name, data->source->path);
        if (may_convert(data, &tensor, port) && !convert(cli, data, &tensor, port))
            return false;
        *input = (RnncTensor){(void *)tensor.data, (RnncType)tensor.dtype, tensor.rank, {0}};
        memcpy(input->shape, tensor.shape, sizeof(input->shape));
    }
    return true;
}

static bool bind_call(Cli *cli, const DataFiles *files, const DataFile *own, CliCall *call) {
    for (const DataFile *data = files->items; data < files->items + files->count; data++)
        if ((data == own || data->is_npy) && !bind_tensors(cli, data, call))
            return false;
    const RnncMethod *method = call->method;
    for (int i = 0; i < method->input_count; i++)
        if (!call->inputs[i].data)
            return diag_error(&cli->diag, NULL, "%s has no input '%s'; %s takes %s",
                              own ? own->source->path : "--data", method->inputs[i].name,
                              method->name, list_inputs(cli->arena, method));
    return true;
}

bool cli_read_calls(Cli *cli, const RnncModel *model, bool may_invent, CliCalls *calls) {
    DataFiles files = {0};
    for (int i = 0; i < cli->data.count; i++) {
        VEC_PUSH(cli->arena, &files, (DataFile){0});
        if (!read_data(cli, &cli->data.items[i], &VEC_LAST(&files)))
            return false;
    }
    CliCall call;
    for (int i = 0; i < files.count; i++) {
        const DataFile *data = &files.items[i];
        if (data->is_npy)
            continue;
        if (!start_call(cli, model, data->source->method, &call) ||
            !bind_call(cli, &files, data, &call))
            return false;
        VEC_PUSH(cli->arena, calls, call);
    }
    if (calls->count > 0)
        return true;

    if (!start_call(cli, model, cli->last_method, &call))
        return false;
    VEC_PUSH(cli->arena, calls, call);
    if (files.count > 0)
        return bind_call(cli, &files, NULL, &call);
    if (may_invent)
        return cli_invent_inputs(cli, call.method, call.inputs);
    return call.method->input_count == 0 ||
           cli_misuse(cli, "--data must give the inputs; %s takes %s", call.method->name,
                      list_inputs(cli->arena, call.method));
}

bool cli_make_call(Cli *cli, RnncInstance *instance, CliCall *call) {
    enum { CACHE_LINE = 64 };
    RnncError error;
    RnncStatus status =
        rnnc_result_shapes(instance, call->index, call->inputs, call->outputs, &error);
    if (!cli_succeeded(cli, status, &error))
        return false;
    for (int i = 0; i < call->method->output_count; i++) {
        if (call->method->outputs[i].is_data_dependent)
            continue;
        size_t bytes = rnnc_tensor_bytes(&call->outputs[i]);
        char *memory = arena_alloc(cli->arena, bytes / CACHE_LINE + 2, CACHE_LINE);
        /* All ones is a NaN, so an element that the call leaves unwritten shows. */
        call->outputs[i].data = memset(memory + (-(uintptr_t)memory % CACHE_LINE), 0xFF, bytes);
    }
    status = rnnc_call(instance, call->index, call->inputs, call->outputs, &error);
    return cli_succeeded(cli, status, &error);
}

bool cli_run_all(Cli *cli, FormatTensors *results) {
    CliCalls calls = {0};
    const RnncModel *model = cli_open_target(cli);
    RnncInstance *instance = model ? cli_new_instance(cli, model) : NULL;
    if (!instance || !cli_read_calls(cli, model, false, &calls))
        return false;
    for (int i = 0; i < calls.count; i++)
        if (!cli_make_call(cli, instance, &calls.items[i]))
            return false;
    cli_name_results(cli->arena, &VEC_LAST(&calls), results);
    return true;
}
