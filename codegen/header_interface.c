#include "codegen/header_interface.h"

#include <string.h>

enum { LINE_WIDTH = 100 };

/* What a parameter must not be called: keywords of C and C++, likely macros, and the other
 * parameters and types of the generated functions. */
static const char reserved_words[] =
    "alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t "
    "char16_t char32_t class co_await co_return co_yield compl complex concept const const_cast "
    "consteval constexpr constinit continue decltype default delete do double dynamic_cast else "
    "enum errno explicit export extern false float for friend goto if imaginary inline int linux "
    "long mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq private "
    "protected public register reinterpret_cast requires restrict return short signed sizeof "
    "static static_assert static_cast stderr stdin stdout struct switch template this thread_local "
    "throw true try typedef typeid typename typeof union unix unsigned using virtual void volatile "
    "wchar_t while xor xor_eq I B0 EOF NAN NULL int8_t int16_t int32_t int64_t uint8_t uint16_t "
    "instance error program ";

/* What follows the prefix in the names that every header has. */
static const char common_names[] =
    "instance error tensor descriptor create destroy reset copy set_threads state ";

typedef struct {
    Arena *arena;
    Map taken;
} Scope;

static Scope new_scope(Arena *arena, const char *words) {
    Scope scope = {.arena = arena};
    for (const char *word = words; *word; word = strchr(word, ' ') + 1)
        map_put_string(arena, &scope.taken, arena_strndup(arena, word, strcspn(word, " ")), word);
    return scope;
}

static const char *claim(Scope *scope, const char *name) {
    const char *chosen = name;
    for (int copy = 1; map_get_string(&scope->taken, chosen); copy++)
        chosen = copy == 1 ? arena_printf(scope->arena, "%s_", name)
                           : arena_printf(scope->arena, "%s_%d", name, copy);
    map_put_string(scope->arena, &scope->taken, chosen, chosen);
    return chosen;
}

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

char *interface_identifier(Arena *arena, const char *name) {
    char *identifier = arena_strdup(arena, name);
    for (char *c = identifier; *c; c++)
        if (!is_letter(*c) && (c == identifier || *c < '0' || *c > '9'))
            *c = '_';
    return identifier;
}

/* Names that start with an underscore are left to the implementation and to the generated code.
 * Those of several capitals are where the macros of the host and of the runtime are. */
static const char *claim_parameter(Scope *scope, const char *name) {
    bool looks_like_macro =
        strlen(name) > 2 && name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.")] == '\0';
    const char *spelled = arena_printf(scope->arena, "%s%s%s", is_letter(name[0]) ? "" : "arg",
                                       name, looks_like_macro ? "_" : "");
    return claim(scope, interface_identifier(scope->arena, spelled));
}

static bool is_scalar_input(const IrFunction *function, Size symbol) {
    for (int i = 0; i < function->inputs.count; i++)
        if (function->inputs.items[i].symbol == symbol)
            return true;
    return false;
}

static void name_parameters(const Interface *interface, InterfaceMethod *method) {
    Arena *arena = interface->arena;
    const RnncMethod *info = method->info;
    const Sizes *symbols = &method->function->symbols;
    Scope scope = new_scope(arena, reserved_words);
    claim(&scope, arena_printf(arena, "%s_error", interface->prefix));

    method->inputs = ARENA_ARRAY(arena, const char *, info->input_count);
    for (int i = 0; i < info->input_count; i++)
        method->inputs[i] = claim_parameter(&scope, info->inputs[i].name);
    method->sizes = ARENA_ARRAY(arena, const char *, symbols->count);
    for (int i = 0; i < symbols->count; i++)
        if (!is_scalar_input(method->function->source, symbols->items[i]))
            method->sizes[i] = claim_parameter(&scope, symbols->items[i]->symbol->name);
    method->outputs = ARENA_ARRAY(arena, const char *, info->output_count);
    method->shapes = ARENA_ARRAY(arena, const char *, info->output_count);
    for (int i = 0; i < info->output_count; i++) {
        method->outputs[i] = claim_parameter(&scope, info->outputs[i].name);
        method->shapes[i] = claim(&scope, arena_printf(arena, "%s_shape", method->outputs[i]));
    }
}

Interface interface_describe(Arena *arena, const Plan *plan, const RnncInfo *info,
                             const char *prefix) {
    static const char *const suffixes[] = {"", "_shapes", "_reserve"};
    Interface interface = {arena, prefix, info,
                           ARENA_ARRAY(arena, InterfaceMethod, info->method_count)};
    Scope scope = new_scope(arena, common_names);
    for (int i = 0; i < info->method_count; i++) {
        InterfaceMethod *method = &interface.methods[i];
        method->function = plan->functions.items[i];
        method->info = &info->methods[i];
        const char *stem = interface_identifier(arena, method->info->name);
        for (int k = 0; k < COUNT_OF(suffixes); k++) {
            const char *name = claim(&scope, arena_printf(arena, "%s%s", stem, suffixes[k]));
            method->names[k] = arena_printf(arena, "%s_%s", prefix, name);
        }
        name_parameters(&interface, method);
    }
    return interface;
}

const char *interface_element_type(RnncType type) {
    static const char *const names[] = {
        [RNNC_F32] = "float",     [RNNC_F64] = "double",  [RNNC_F16] = "uint16_t",
        [RNNC_BF16] = "uint16_t", [RNNC_I64] = "int64_t", [RNNC_I32] = "int32_t",
        [RNNC_I16] = "int16_t",   [RNNC_I8] = "int8_t",   [RNNC_U8] = "uint8_t",
        [RNNC_BOOL] = "bool",
    };
    return names[type];
}

/* A list of parameters that wraps at the line's end. */
typedef struct {
    Text *out;
    size_t line_start;
} Parameters;

PRINTF_LIKE(2, 3) static void add_parameter(Parameters *list, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *parameter = arena_vprintf(list->out->arena, format, arguments);
    va_end(arguments);
    bool fits = list->out->length - list->line_start + strlen(parameter) + 4 <= LINE_WIDTH;
    if (!fits)
        list->line_start = list->out->length + 2;
    text_printf(list->out, ",%s%s", fits ? " " : "\n        ", parameter);
}

static void add_inputs(Parameters *list, const InterfaceMethod *method, bool with_tensors) {
    for (int i = 0; i < method->function->symbols.count; i++)
        if (method->sizes[i])
            add_parameter(list, "int64_t %s", method->sizes[i]);
    for (int i = 0; i < method->info->input_count; i++) {
        const RnncPort *port = &method->info->inputs[i];
        const char *type = interface_element_type(port->type);
        if (port->kind != RNNC_PORT_SCALAR && with_tensors)
            add_parameter(list, "const %s *%s", type, method->inputs[i]);
        if (port->kind == RNNC_PORT_SCALAR && (with_tensors || !dtype_is_float((DType)port->type)))
            add_parameter(list, "%s %s", type, method->inputs[i]);
    }
}

static void add_outputs(Parameters *list, const InterfaceMethod *method, bool with_tensors) {
    for (int i = 0; i < method->info->output_count; i++) {
        const RnncPort *port = &method->info->outputs[i];
        const char *type = interface_element_type(port->type);
        if (with_tensors && port->is_data_dependent)
            add_parameter(list, "const %s **%s", type, method->outputs[i]);
        else if (with_tensors)
            add_parameter(list, "%s *%s", type, method->outputs[i]);
        if (port->rank > 0 && with_tensors == port->is_data_dependent)
            add_parameter(list, "int64_t %s[%d]", method->shapes[i], port->rank);
    }
}

void interface_print_prototype(Text *out, const Interface *interface, const InterfaceMethod *method,
                               InterfaceFunction function) {
    Parameters list = {out, out->length};
    text_printf(out, "int %s(%s_instance *instance", method->names[function], interface->prefix);
    add_inputs(&list, method, function == INTERFACE_CALL);
    if (function != INTERFACE_RESERVE)
        add_outputs(&list, method, function == INTERFACE_CALL);
    add_parameter(&list, "%s_error *error", interface->prefix);
    text_append(out, ")");
}
