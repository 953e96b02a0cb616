/* Makes up inputs, for timing a model without a data file. */
#include "driver/cli/cli.h"

#include <string.h>

typedef struct {
    Cli *cli;
    CliSizes sizes;
    uint64_t random;
} Inventor;

/* Uniform in [-1, 1). */
static double next_random(Inventor *inventor) {
    inventor->random = inventor->random * 6364136223846793005U + 1442695040888963407U;
    return (double)(inventor->random >> 11) * 0x1p-52 - 1;
}

/* Integers are 1, which is the value most often valid both as an index and as a length. */
static bool invent_input(Inventor *inventor, const RnncPort *port, RnncTensor *input) {
    Arena *arena = inventor->cli->arena;
    if (!cli_evaluate_shape(&inventor->sizes, port, input))
        return cli_misuse(inventor->cli, "%s=%s has no shape at these sizes", port->name,
                          port->type_text);
    bool is_int_scalar = port->kind == RNNC_PORT_SCALAR && port->type == RNNC_I64;
    int64_t integer = is_int_scalar ? cli_size(&inventor->sizes, port->name)->value : 1;

    bool is_float = dtype_is_float((DType)port->type);
    FormatTensor tensor = {.dtype = is_float ? DTYPE_F64 : DTYPE_I64, .rank = port->rank};
    memcpy(tensor.shape, input->shape, sizeof(tensor.shape));
    int64_t count = format_element_count(&tensor);
    Scalar *elements = ARENA_ARRAY(arena, Scalar, count);
    for (int64_t i = 0; i < count; i++)
        elements[i] =
            is_float ? (Scalar){.real = next_random(inventor)} : (Scalar){.integer = integer};
    tensor.data = elements;
    format_convert(arena, &tensor, (DType)port->type);
    input->data = (void *)tensor.data;
    return true;
}

bool cli_invent_inputs(Cli *cli, const RnncMethod *method, RnncTensor *inputs) {
    Inventor inventor = {.cli = cli, .random = 1};
    if (!cli_choose_sizes(cli, &inventor.sizes))
        return false;
    for (int i = 0; i < method->input_count; i++)
        if (!invent_input(&inventor, &method->inputs[i], &inputs[i]))
            return false;
    return cli_used_all_sizes(cli, &inventor.sizes);
}
