/* Writes the header of a compiled model, and the functions that it declares. */
#include "codegen/header_interface.h"

#include <inttypes.h>
#include <string.h>

/* In these templates, @ stands for the prefix. */

static const char opening[] =
    "/* A model compiled by rnnc. It needs libc and libm only.\n"
    " *\n"
    " * An instance holds the state and the working memory of one stream. Any number may run\n"
    " * at once, each on one thread at a time. Tensors are dense and row-major, belong to the\n"
    " * caller and may have any alignment; a result must not overlap an input or another result.\n"
    " *\n"
    " * A function that returns int gives 0 on success, or else an RnncStatus. The instance is\n"
    " * then as it was, and `error`, unless it is NULL, says what went wrong. */\n"
    "#ifndef RNNC_MODEL_@_H\n"
    "#define RNNC_MODEL_@_H\n\n"
    "#include <stdbool.h>\n"
    "#include <stdint.h>\n\n"
    "#ifdef __cplusplus\n"
    "extern \"C\" {\n"
    "#endif\n\n"
    "typedef struct @_instance @_instance;\n\n"
    "typedef struct {\n"
    "    char message[8192];\n"
    "} @_error;\n\n"
    "/* Starts a stream. Fails if this CPU cannot run the model. */\n"
    "int @_create(@_instance **instance, @_error *error);\n\n"
    "/* Ends the instance's threads and frees it. Accepts NULL. */\n"
    "void @_destroy(@_instance *instance);\n\n"
    "/* Goes back to the first state, without allocating. Accepts NULL. */\n"
    "void @_reset(@_instance *instance);\n\n"
    "/* Gives `to` the state of `from`. */\n"
    "int @_copy(@_instance *to, const @_instance *from, @_error *error);\n\n"
    "/* Lets calls use this many threads, counting the caller's. The default is 1. */\n"
    "int @_set_threads(@_instance *instance, int threads, @_error *error);\n\n"
    "/* The same model for rnnc_model_from_descriptor, of <rnnc/runtime.h>. */\n"
    "const struct RnncDescriptor *@_descriptor(void);\n";

static const char state_declaration[] =
    "typedef struct {\n"
    "    const void *data;\n"
    "    int rank;\n"
    "    int64_t shape[12];\n"
    "} @_tensor;\n\n"
    "/* Shows one piece of the state above, until the instance is next changed. */\n"
    "int @_state(const @_instance *instance, int index, @_tensor *state, @_error *error);\n";

static const char closing[] = "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";

_Static_assert(sizeof(RnncError) == 8192 && RNNC_MAX_RANK == 12, "the templates repeat these");

static const char common_definitions[] =
    "static inline int64_t _apply(RtSizeKind kind, int64_t a, int64_t b) {\n"
    "    int64_t result;\n"
    "    return rt_size_apply(kind, a, b, &result) ? result : -1;\n"
    "}\n"
    "const struct RnncDescriptor *@_descriptor(void) {\n"
    "    return &program.descriptor;\n"
    "}\n"
    "int @_create(@_instance **instance, @_error *error) {\n"
    "    return rt_create(&program, (RnncInstance **)instance, (RnncError *)error);\n"
    "}\n"
    "void @_destroy(@_instance *instance) {\n"
    "    rt_destroy((RnncInstance *)instance);\n"
    "}\n"
    "void @_reset(@_instance *instance) {\n"
    "    rt_reset((RnncInstance *)instance);\n"
    "}\n"
    "int @_copy(@_instance *to, const @_instance *from, @_error *error) {\n"
    "    return rt_copy((RnncInstance *)to, (const RnncInstance *)from, (RnncError *)error);\n"
    "}\n"
    "int @_set_threads(@_instance *instance, int threads, @_error *error) {\n"
    "    return rt_set_threads((RnncInstance *)instance, threads, (RnncError *)error);\n"
    "}\n";

static const char state_definition[] =
    "int @_state(const @_instance *instance, int index, @_tensor *state, @_error *error) {\n"
    "    RnncTensor tensor;\n"
    "    int status = rt_state((const RnncInstance *)instance, index, state ? &tensor : 0,\n"
    "                          (RnncError *)error);\n"
    "    if (status == 0) {\n"
    "        state->data = tensor.data;\n"
    "        state->rank = tensor.rank;\n"
    "        __builtin_memcpy(state->shape, tensor.shape, sizeof(state->shape));\n"
    "    }\n"
    "    return status;\n"
    "}\n";

static void expand(Text *out, const char *template, const char *prefix) {
    for (const char *mark; (mark = strchr(template, '@')); template = mark + 1)
        text_printf(out, "%.*s%s", (int)(mark - template), template, prefix);
    text_append(out, template);
}

/* Text from the model, which can neither end a comment, start one nor join its lines. */
static const char *for_comment(Arena *arena, const char *text) {
    char *safe = arena_strdup(arena, text);
    for (char *c = safe; *c; c++) {
        bool pairs = c > safe && ((c[-1] == '*' && *c == '/') || (c[-1] == '/' && *c == '*') ||
                                  (c[-1] == '?' && *c == '?'));
        if (pairs || *c == '\\' || (unsigned char)*c < ' ' || (unsigned char)*c > '~')
            *c = '_';
    }
    return safe;
}

static void describe_port(Text *out, const char *name, const RnncPort *port) {
    text_printf(out, " *   %-16s %s", name, for_comment(out->arena, port->type_text));
    if (port->type == RNNC_F16 || port->type == RNNC_BF16)
        text_append(out, ", as bits");
    if (port->is_data_dependent)
        text_append(out, "; the instance owns it, until its next call");
    text_append(out, "\n");
}

static void declare(Text *out, const Interface *interface, const InterfaceMethod *method,
                    InterfaceFunction function) {
    interface_print_prototype(out, interface, method, function);
    text_append(out, ";\n");
}

static void declare_method(Text *out, const Interface *interface, const InterfaceMethod *method) {
    const RnncMethod *info = method->info;
    text_printf(out, "\n/* Runs %s.\n *\n * Inputs:\n", for_comment(out->arena, info->name));
    for (int i = 0; i < info->input_count; i++)
        describe_port(out, method->inputs[i], &info->inputs[i]);
    text_append(out, " * Results:\n");
    for (int i = 0; i < info->output_count; i++)
        describe_port(out, method->outputs[i], &info->outputs[i]);
    text_append(out, " */\n");
    declare(out, interface, method, INTERFACE_CALL);
    text_append(out, "\n/* Gives the shapes of the results that the caller owns. */\n");
    declare(out, interface, method, INTERFACE_SHAPES);
    text_append(out,
                "\n/* Sets memory aside for calls up to these sizes. Unless some size depends on "
                "data, such a\n * call on one thread then makes no allocation, lock or system "
                "call. */\n");
    declare(out, interface, method, INTERFACE_RESERVE);
}

void interface_print_header(Text *out, const Interface *interface) {
    const RnncInfo *info = interface->info;
    expand(out, opening, interface->prefix);
    for (int i = 0; i < info->method_count; i++)
        declare_method(out, interface, &interface->methods[i]);
    if (info->state_count > 0) {
        text_append(out, "\n/* The state, by index:\n");
        for (int i = 0; i < info->state_count; i++) {
            const char *name = for_comment(out->arena, info->states[i].name);
            describe_port(out, arena_printf(out->arena, "%d: %s", i, name), &info->states[i]);
        }
        text_append(out, " */\n");
        expand(out, state_declaration, interface->prefix);
    }
    text_append(out, closing);
}

static const char *symbol_parameter(const InterfaceMethod *method, Size symbol) {
    const PlanFunction *function = method->function;
    for (int i = 0; i < function->source->inputs.count; i++)
        if (function->source->inputs.items[i].symbol == symbol)
            return method->inputs[i];
    for (int i = 0; i < function->symbols.count; i++)
        if (function->symbols.items[i] == symbol)
            return method->sizes[i];
    return NULL;
}

static void print_size(Text *out, const InterfaceMethod *method, Size size) {
    if (size->kind == SIZE_CONSTANT) {
        text_printf(out, "%" PRId64, size->value);
    } else if (size->kind == SIZE_SYMBOL) {
        text_append(out, symbol_parameter(method, size));
    } else {
        text_printf(out, "_apply(%d, ", codegen_size_kind(size->kind));
        print_size(out, method, size->left);
        text_append(out, ", ");
        print_size(out, method, size->right);
        text_append(out, ")");
    }
}

static void print_inputs(Text *out, const InterfaceMethod *method, bool with_tensors) {
    text_printf(out, "    RnncTensor _inputs[%d] = {\n", method->info->input_count + 1);
    for (int i = 0; i < method->info->input_count; i++) {
        const RnncPort *port = &method->info->inputs[i];
        const IrType *type = &method->function->source->inputs.items[i].value->type;
        bool is_scalar = port->kind == RNNC_PORT_SCALAR;
        bool has_data = with_tensors || (is_scalar && !dtype_is_float(type->dtype));
        text_printf(out, "        {(void *)%s%s, %d, %d, {", has_data && is_scalar ? "&" : "",
                    has_data ? method->inputs[i] : "0", port->type, port->rank);
        for (int axis = 0; axis < type->rank; axis++) {
            print_size(out, method, type->shape[axis]);
            text_append(out, ", ");
        }
        text_append(out, "}},\n");
    }
    text_append(out, "    };\n");
}

static void print_runtime_call(Text *out, const char *function, int index, bool with_outputs) {
    text_printf(
        out,
        "    if (_status == 0)\n"
        "        _status = %s((RnncInstance *)instance, %d, _inputs, %s(RnncError *)error);\n",
        function, index, with_outputs ? "_outputs, " : "");
}

/* Hands back the shapes of one kind of result: those that depend on data, or the others. */
static void print_shapes(Text *out, const InterfaceMethod *method, bool data_dependent) {
    for (int i = 0; i < method->info->output_count; i++) {
        const RnncPort *port = &method->info->outputs[i];
        if (port->is_data_dependent != data_dependent)
            continue;
        if (data_dependent)
            text_printf(out, "    if (_status == 0) *%s = _outputs[%d].data;\n", method->outputs[i],
                        i);
        for (int axis = 0; axis < port->rank; axis++)
            text_printf(out, "    if (_status == 0) %s[%d] = _outputs[%d].shape[%d];\n",
                        method->shapes[i], axis, i, axis);
    }
}

static void print_null_check(Text *out, const char *parameter) {
    text_printf(out,
                "    if (!%s) return rt_null_argument((RnncError *)error, \"argument '%s'\");\n",
                parameter, parameter);
}

/* Checks the pointers that print_shapes writes through, before the call can change any state. */
static void print_null_checks(Text *out, const InterfaceMethod *method, bool data_dependent) {
    for (int i = 0; i < method->info->output_count; i++) {
        const RnncPort *port = &method->info->outputs[i];
        if (port->is_data_dependent != data_dependent)
            continue;
        if (data_dependent)
            print_null_check(out, method->outputs[i]);
        if (port->rank > 0)
            print_null_check(out, method->shapes[i]);
    }
}

static void define(Text *out, const Interface *interface, int index, InterfaceFunction function) {
    const InterfaceMethod *method = &interface->methods[index];
    interface_print_prototype(out, interface, method, function);
    text_append(out, " {\n    int _status = 0;\n");
    print_inputs(out, method, function == INTERFACE_CALL);
    if (function == INTERFACE_RESERVE) {
        print_runtime_call(out, "rt_reserve_call", index, false);
    } else {
        print_null_checks(out, method, function == INTERFACE_CALL);
        text_printf(out, "    RnncTensor _outputs[%d];\n", method->info->output_count + 1);
        print_runtime_call(out, "rt_result_shapes", index, true);
        if (function == INTERFACE_CALL) {
            for (int i = 0; i < method->info->output_count; i++)
                text_printf(out, "    _outputs[%d].data = %s;\n", i,
                            method->info->outputs[i].is_data_dependent ? "0" : method->outputs[i]);
            print_runtime_call(out, "rt_call", index, true);
        }
        print_shapes(out, method, function == INTERFACE_CALL);
    }
    text_append(out, "    return _status;\n}\n");
}

void interface_print_definitions(Text *out, const Interface *interface) {
    expand(out, common_definitions, interface->prefix);
    if (interface->info->state_count > 0)
        expand(out, state_definition, interface->prefix);
    for (int i = 0; i < interface->info->method_count; i++) {
        define(out, interface, i, INTERFACE_CALL);
        define(out, interface, i, INTERFACE_SHAPES);
        define(out, interface, i, INTERFACE_RESERVE);
    }
}
