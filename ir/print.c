/* The IR as text. */
#include "ir/print.h"
#include "ir/builder.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_PRINTED_ELEMENTS = 16 };

typedef struct {
    Text *out;
    IrNames names;
    int tensors;
    int depth;
} Printer;

static bool is_identifier(const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return name && name[0] > '9' && name[strspn(name, letters)] == '\0' &&
           strcmp(name, "min") != 0 && strcmp(name, "max") != 0;
}

const char *ir_name_symbol(IrNames *names, Size symbol) {
    const char *name = map_get(&names->names, symbol);
    if (name)
        return name;
    const char *hint = is_identifier(symbol->symbol->name) ? symbol->symbol->name : "n";
    int *suffix = map_get_string(&names->taken, hint);
    name = hint;
    while (map_get_string(&names->taken, name))
        name = arena_printf(names->arena, "%s%d", hint, ++*suffix);
    map_put_string(names->arena, &names->taken, name, ARENA_NEW(names->arena, int));
    map_put(names->arena, &names->names, symbol, name);
    return name;
}

void ir_print_sizes(Text *out, const Size *sizes, int count, const Map *names) {
    text_append(out, "[");
    for (int i = 0; i < count; i++) {
        text_append(out, i ? ", " : "");
        if (sizes[i])
            size_print(out, sizes[i], names);
        else
            text_append(out, "?");
    }
    text_append(out, "]");
}

void ir_print_type(Text *out, const IrType *type, const Map *names) {
    text_append(out, dtype_name(type->dtype));
    ir_print_sizes(out, type->shape, type->rank, names);
}

void ir_print_scalar(Text *out, DType dtype, Scalar number) {
    if (dtype_is_float(dtype))
        text_append_double(out, number.real);
    else
        text_printf(out, "%" PRId64, number.integer);
}

const char *ir_port_kind_name(IrPortKind kind) {
    static const char *const names[] = {"tensor", "scalar", "sequence"};
    return names[kind];
}

/* Halves print as their bits. */
static void print_element(Text *out, DType dtype, const void *data, int64_t at) {
    Scalar number;
    switch (dtype) {
    case DTYPE_F32: number.real = ((const float *)data)[at]; break;
    case DTYPE_F64: number.real = ((const double *)data)[at]; break;
    case DTYPE_I64: number.integer = ((const int64_t *)data)[at]; break;
    case DTYPE_I32: number.integer = ((const int32_t *)data)[at]; break;
    case DTYPE_I8: number.integer = (int64_t)((const int8_t *)data)[at]; break;
    case DTYPE_U8:
    case DTYPE_BOOL: number.integer = ((const uint8_t *)data)[at]; break;
    default: number.integer = ((const int16_t *)data)[at]; break;
    }
    ir_print_scalar(out, dtype_is_half(dtype) ? DTYPE_I16 : dtype, number);
}

static void print_data(Text *out, DType dtype, const void *data, int64_t count) {
    if (!data || count < 0 || count > MOST_PRINTED_ELEMENTS)
        return;
    text_append(out, " data=(");
    for (int64_t i = 0; i < count; i++) {
        text_append(out, i ? ", " : "");
        print_element(out, dtype, data, i);
    }
    text_append(out, ")");
}

static void print_axes(Text *out, const char *label, unsigned axes) {
    if (!axes)
        return;
    text_printf(out, " %s=(", label);
    for (; axes; axes &= axes - 1)
        text_printf(out, "%d%s", __builtin_ctz(axes), axes & (axes - 1) ? ", " : ")");
}

static const char *name_of(Printer *printer, const IrValue *value) {
    IrNames *names = &printer->names;
    if (value->symbol)
        return ir_name_symbol(names, value->symbol);
    if (!map_get(&names->names, value))
        map_put(names->arena, &names->names, value,
                arena_printf(names->arena, "%%%d", printer->tensors++));
    return map_get(&names->names, value);
}

/* A symbol is at least 0, unless it says otherwise or its node implies its bounds. */
static bool shows_bounds(const IrValue *value) {
    const IrNode *owner = value->block ? value->block->owner : NULL;
    if (ir_defined_by(value, OP_SIZE) ||
        (owner && owner->op == OP_LOOP && ir_loop_index(owner) == value->symbol))
        return false;
    const Symbol *symbol = value->symbol->symbol;
    return symbol->upper || !symbol->lower || !size_is(symbol->lower, 0);
}

static void print_definitions(Printer *printer, const IrValues *values) {
    Text *out = printer->out;
    for (int i = 0; i < values->count; i++)
        name_of(printer, values->items[i]);
    for (int i = 0; i < values->count; i++) {
        const IrValue *value = values->items[i];
        text_printf(out, "%s%s", i ? ", " : "", name_of(printer, value));
        if (!value->symbol) {
            text_append(out, ": ");
            ir_print_type(out, &value->type, &printer->names.names);
        } else if (shows_bounds(value)) {
            const Symbol *symbol = value->symbol->symbol;
            text_append(out, " in ");
            ir_print_sizes(out, (Size[]){symbol->lower, symbol->upper}, 2, &printer->names.names);
        }
    }
}

static void print_attributes(Text *out, const IrNode *node) {
    const IrType *type = node->results.count ? &ir_result(node)->type : NULL;
    if (node->op == OP_CONCAT)
        text_printf(out, " axis=%d", node->axis);
    print_axes(out, "axes", node->axes);
    if (node->batch)
        text_printf(out, " batch=%d", node->batch);
    if (op_info(node->op)->class == OP_CLASS_PRODUCT && node->depth != 1)
        text_printf(out, " depth=%d", node->depth);
    if (node->kernel)
        text_printf(out, " kernel=%s", node->kernel->name);
    if (node->op == OP_FULL && type) {
        text_append(out, " value=");
        ir_print_scalar(out, type->dtype, node->number);
    }
    if (node->op == OP_CONSTANT && type)
        print_data(out, type->dtype, node->data, ir_static_count(type));
    if (node->global || node->text) {
        text_append(out, " ");
        text_append_quoted(out, node->global ? node->global->name : node->text);
    }
}

static void start_line(const Printer *printer) {
    text_printf(printer->out, "%*s", 2 * printer->depth, "");
}

static void print_nodes(Printer *printer, const IrBlock *block);

static void print_node(Printer *printer, const IrNode *node) {
    Text *out = printer->out;
    print_definitions(printer, &node->results);
    text_printf(out, "%s%s", node->results.count ? " = " : "", op_info(node->op)->name);
    for (int i = 0; i < node->operands.count; i++)
        text_printf(out, "%s %s", i ? "," : "", name_of(printer, ir_operand(node, i)));
    if (node->sizes.count) {
        text_append(out, " ");
        ir_print_sizes(out, node->sizes.items, node->sizes.count, &printer->names.names);
    }
    print_attributes(out, node);
    for (int i = 0; i < 2 && node->blocks[i]; i++) {
        text_append(out, i ? " else {" : " {");
        if (node->blocks[i]->arguments.count) {
            text_append(out, " (");
            print_definitions(printer, &node->blocks[i]->arguments);
            text_append(out, ")");
        }
        text_append(out, "\n");
        printer->depth++;
        print_nodes(printer, node->blocks[i]);
        printer->depth--;
        start_line(printer);
        text_append(out, "}");
    }
    text_append(out, "\n");
}

static void print_nodes(Printer *printer, const IrBlock *block) {
    for (const IrNode *node = block->first; node; node = node->next) {
        start_line(printer);
        print_node(printer, node);
    }
}

static void print_port(Printer *printer, const char *direction, const IrPort *port) {
    text_printf(printer->out, "  %s %s ", direction, ir_port_kind_name(port->kind));
    text_append_quoted(printer->out, port->name);
    if (port->value && port->value->block)
        text_printf(printer->out, " %s", name_of(printer, port->value));
    if (port->symbol)
        text_printf(printer->out, " %s", ir_name_symbol(&printer->names, port->symbol));
    text_append(printer->out, "\n");
}

static void print_function(Text *out, const IrFunction *function) {
    Printer printer = {.out = out, .names = {.arena = out->arena}, .depth = 1};
    const IrValues *arguments = &function->body->arguments;
    IrValues symbols_first = {0};
    for (int tensors = 0; tensors < 2; tensors++) {
        for (int i = 0; i < arguments->count; i++) {
            if ((arguments->items[i]->symbol == NULL) == tensors)
                VEC_PUSH(out->arena, &symbols_first, arguments->items[i]);
        }
    }
    text_printf(out, "function %s(", function->name);
    print_definitions(&printer, &symbols_first);
    text_append(out, ") {\n");
    for (int i = 0; i < function->inputs.count; i++)
        print_port(&printer, "input", &function->inputs.items[i]);
    for (int i = 0; i < function->outputs.count; i++)
        print_port(&printer, "output", &function->outputs.items[i]);
    for (int i = 0; i < function->requirements.count; i++) {
        text_append(out, "  early ");
        print_node(&printer, function->requirements.items[i]);
    }
    print_nodes(&printer, function->body);
    text_append(out, "}\n");
}

static void print_global(Text *out, const IrGlobal *global) {
    text_append(out, global->is_weight ? "weight " : "global ");
    text_append_quoted(out, global->name);
    text_printf(out, ": %s[", dtype_name(global->dtype));
    int64_t count = 1;
    for (int k = 0; k < global->rank; k++) {
        text_printf(out, "%s%" PRId64, k ? ", " : "", global->shape[k]);
        if (__builtin_mul_overflow(count, global->shape[k], &count))
            count = -1;
    }
    text_append(out, "]");
    print_axes(out, "varying", global->varying);
    print_data(out, global->dtype, global->data, count);
    text_append(out, "\n");
}

void ir_print(Text *out, const IrModule *module) {
    for (int i = 0; i < module->globals.count; i++)
        print_global(out, module->globals.items[i]);
    for (int i = 0; i < module->functions.count; i++) {
        text_append(out, i || module->globals.count ? "\n" : "");
        print_function(out, module->functions.items[i]);
    }
}
