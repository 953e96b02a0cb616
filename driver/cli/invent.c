/* Makes up inputs, for timing a model without a data file. */
#include "driver/cli/cli.h"

#include <string.h>

enum { DEFAULT_LENGTH = 100 };

typedef struct {
    Cli *cli;
    bool *used; /* for each --size */
    uint64_t random;
} Inventor;

static bool choose_size(const Inventor *inventor, const char *name, int64_t *size) {
    Cli *cli = inventor->cli;
    size_t length = strlen(name);
    *size = strcmp(name, "B") == 0 ? 1 : DEFAULT_LENGTH;
    for (int i = 0; i < cli->sizes.count; i++) {
        const char *given = cli->sizes.items[i];
        if (strncmp(given, name, length) != 0 || given[length] != '=')
            continue;
        inventor->used[i] = true;
        if (!cli_parse_integer(given + length + 1, 0, INT64_MAX, size))
            return cli_misuse(cli, "--size takes NAME=N with a whole number, not '%s'", given);
    }
    return true;
}

static bool choose_shape(const Inventor *inventor, const RnncPort *port, RnncTensor *input) {
    Cli *cli = inventor->cli;
    const char *axis_text = strchr(port->type_text, '[');
    for (int axis = 0; axis < port->rank; axis++) {
        axis_text += strspn(axis_text, "[, ");
        const char *name = arena_strndup(cli->arena, axis_text, strcspn(axis_text, ",]"));
        axis_text += strlen(name);
        input->shape[axis] = port->shape[axis];
        if (port->shape[axis] >= 0)
            continue;
        if (strpbrk(name, "+-*/%("))
            return cli_misuse(cli, "cannot make up %s=%s; give --data", port->name,
                              port->type_text);
        if (!choose_size(inventor, name, &input->shape[axis]))
            return false;
    }
    return true;
}

/* Uniform in [-1, 1). */
static double next_random(Inventor *inventor) {
    inventor->random = inventor->random * 6364136223846793005U + 1442695040888963407U;
    return (double)(inventor->random >> 11) * 0x1p-52 - 1;
}

/* Integers are 1, which is the value most often valid both as an index and as a length. */
static bool invent_input(Inventor *inventor, const RnncPort *port, RnncTensor *input) {
    Arena *arena = inventor->cli->arena;
    *input = (RnncTensor){.type = port->type, .rank = port->rank};
    int64_t integer = 1;
    bool is_int_scalar = port->kind == RNNC_PORT_SCALAR && port->type == RNNC_I64;
    if (is_int_scalar ? !choose_size(inventor, port->name, &integer)
                      : !choose_shape(inventor, port, input))
        return false;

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
    Inventor inventor = {cli, ARENA_ARRAY(cli->arena, bool, cli->sizes.count), 1};
    for (int i = 0; i < method->input_count; i++)
        if (!invent_input(&inventor, &method->inputs[i], &inputs[i]))
            return false;
    for (int i = 0; i < cli->sizes.count; i++)
        if (!inventor.used[i])
            return cli_misuse(cli, "--size %s names no size of %s; write NAME=N",
                              cli->sizes.items[i], method->name);
    return true;
}
