/* Prints a program's tables as C. Each table is a compound literal inside one initialiser. */
#include "codegen/program.h"

#include <inttypes.h>

typedef void PrintItem(Text *out, const void *item);

/* `.field = (const Type[]){...},`; an empty table is left NULL, since C has no empty array. */
#define PRINT_TABLE(out, owner, field, Type, count, print)                                         \
    print_table(out, #field, #Type, (owner)->field, sizeof(Type), count, print)

static void print_table(Text *out, const char *field, const char *type, const void *items,
                        size_t item_size, int count, PrintItem *print) {
    if (count == 0)
        return;
    text_printf(out, ".%s = (const %s[]){\n", field, type);
    for (int index = 0; index < count; index++) {
        text_append(out, "{");
        print(out, (const char *)items + index * item_size);
        text_append(out, "},\n");
    }
    text_append(out, "},\n");
}

#define PRINT_INTEGER(out, owner, field) print_integer(out, #field, (owner)->field)

static void print_integer(Text *out, const char *field, int64_t value) {
    if (value == INT64_MIN)
        text_printf(out, ".%s = INT64_MIN, ", field);
    else
        text_printf(out, ".%s = %" PRId64 ", ", field, value);
}

#define PRINT_STRING(out, owner, field) print_string(out, #field, (owner)->field)

static void print_string(Text *out, const char *field, const char *string) {
    if (!string)
        return;
    text_printf(out, ".%s = ", field);
    text_append_quoted(out, string);
    text_append(out, ", ");
}

#define PRINT_INTEGERS(out, owner, field)                                                          \
    do {                                                                                           \
        text_append(out, "." #field " = {");                                                       \
        for (int index = 0; index < COUNT_OF((owner)->field); index++)                             \
            text_printf(out, "%" PRId64 ",", (int64_t)(owner)->field[index]);                      \
        text_append(out, "}, ");                                                                   \
    } while (0)

/* The public tables. */

static void print_port(Text *out, const void *item) {
    const RnncPort *port = item;
    PRINT_STRING(out, port, name);
    PRINT_STRING(out, port, type_text);
    PRINT_INTEGER(out, port, kind);
    PRINT_INTEGER(out, port, type);
    PRINT_INTEGER(out, port, rank);
    PRINT_INTEGERS(out, port, shape);
    PRINT_INTEGER(out, port, is_data_dependent);
    PRINT_INTEGER(out, port, is_weight);
}

static void print_signature(Text *out, const void *item) {
    const RnncMethod *method = item;
    PRINT_STRING(out, method, name);
    PRINT_STRING(out, method, nesting);
    PRINT_STRING(out, method, workspace);
    PRINT_STRING(out, method, flops);
    PRINT_INTEGER(out, method, input_count);
    PRINT_INTEGER(out, method, output_count);
    PRINT_TABLE(out, method, inputs, RnncPort, method->input_count, print_port);
    PRINT_TABLE(out, method, outputs, RnncPort, method->output_count, print_port);
}

static void print_info(Text *out, const RnncInfo *info) {
    text_append(out, ".info = {\n");
    PRINT_INTEGER(out, info, method_count);
    PRINT_INTEGER(out, info, weight_count);
    PRINT_INTEGER(out, info, state_count);
    PRINT_INTEGER(out, info, weight_bytes);
    PRINT_STRING(out, info, outline);
    PRINT_STRING(out, info, cpu_features);
    PRINT_TABLE(out, info, methods, RnncMethod, info->method_count, print_signature);
    PRINT_TABLE(out, info, weights, RnncPort, info->weight_count, print_port);
    PRINT_TABLE(out, info, states, RnncPort, info->state_count, print_port);
    text_append(out, "},\n");
}

/* The private ones. */

static void print_symbol(Text *out, const void *item) {
    const RtSymbol *symbol = item;
    PRINT_INTEGER(out, symbol, input);
    PRINT_INTEGER(out, symbol, axis);
}

static void print_size(Text *out, const void *item) {
    const RtSize *size = item;
    PRINT_INTEGER(out, size, kind);
    PRINT_INTEGER(out, size, left);
    PRINT_INTEGER(out, size, right);
    PRINT_INTEGER(out, size, value);
}

static void print_requirement(Text *out, const void *item) {
    const RtRequirement *requirement = item;
    PRINT_INTEGER(out, requirement, condition);
    PRINT_INTEGER(out, requirement, site);
    PRINT_INTEGERS(out, requirement, values);
}

static void print_bound(Text *out, const void *item) {
    const RtBound *bound = item;
    PRINT_INTEGER(out, bound, heap);
    PRINT_INTEGER(out, bound, bytes);
}

static void print_port_sizes(Text *out, const void *item) {
    const RtPort *port = item;
    PRINT_INTEGERS(out, port, shape);
    PRINT_INTEGER(out, port, heap);
}

static void print_state(Text *out, const void *item) {
    const RtState *state = item;
    PRINT_INTEGER(out, state, offset);
    PRINT_INTEGERS(out, state, shape);
}

static void print_site(Text *out, const void *item) {
    const RtSite *site = item;
    PRINT_STRING(out, site, path);
    PRINT_INTEGER(out, site, line);
    PRINT_INTEGER(out, site, column);
    PRINT_STRING(out, site, message);
}

static void print_method(Text *out, const RtMethod *method, const RnncMethod *signature,
                         const char *entry) {
    text_printf(out, "{.entry = %s, ", entry);
    PRINT_INTEGER(out, method, symbol_count);
    PRINT_INTEGER(out, method, size_count);
    PRINT_INTEGER(out, method, call_size_count);
    PRINT_INTEGER(out, method, requirement_count);
    PRINT_INTEGER(out, method, bound_count);
    PRINT_INTEGER(out, method, workspace);
    PRINT_TABLE(out, method, symbols, RtSymbol, method->symbol_count, print_symbol);
    PRINT_TABLE(out, method, sizes, RtSize, method->size_count, print_size);
    PRINT_TABLE(out, method, requirements, RtRequirement, method->requirement_count,
                print_requirement);
    PRINT_TABLE(out, method, bounds, RtBound, method->bound_count, print_bound);
    PRINT_TABLE(out, method, inputs, RtPort, signature->input_count, print_port_sizes);
    PRINT_TABLE(out, method, outputs, RtPort, signature->output_count, print_port_sizes);
    text_append(out, "},\n");
}

void codegen_print_program(Text *out, const RtProgram *program, const char *weights,
                           const char *const *entries) {
    const RnncInfo *info = &program->info;
    for (int method = 0; method < info->method_count; method++)
        text_printf(out, "__attribute__((visibility(\"hidden\"))) bool %s(RtCall *call);\n",
                    entries[method]);

    text_append(out, "\nstatic const RtProgram program = {\n");
    text_printf(out, ".descriptor = RT_DESCRIPTOR(&program),\n.weights = %s,\n", weights);
    print_info(out, info);
    text_append(out, ".methods = (const RtMethod[]){\n");
    for (int method = 0; method < info->method_count; method++)
        print_method(out, &program->methods[method], &info->methods[method], entries[method]);
    text_append(out, "},\n");
    PRINT_TABLE(out, program, states, RtState, info->state_count, print_state);
    PRINT_TABLE(out, program, sites, RtSite, program->site_count, print_site);
    PRINT_INTEGER(out, program, site_count);
    PRINT_INTEGER(out, program, heap_count);
    PRINT_INTEGER(out, program, cpu_level);
    PRINT_INTEGER(out, program, stores_sites);
    text_append(out, "};\n");
}
