/* Reads the text form that ir/print.c writes. */
#include "ir/print.h"
#include "ir/reader.h"

#include <string.h>

static void store_element(void *data, int at, DType dtype, Scalar number) {
    if (dtype == DTYPE_F32)
        ((float *)data)[at] = (float)number.real;
    else /* the low bytes, as every host is little-endian */
        memcpy((char *)data + (size_t)at * dtype_bytes(dtype), &number, dtype_bytes(dtype));
}

static const void *parse_data(Reader *reader, const IrType *type) {
    Arena *arena = reader->module->arena;
    VEC(Scalar) numbers = {0};
    while (read_item(reader, numbers.count, "(", ")"))
        VEC_PUSH(arena, &numbers,
                 read_scalar(reader, dtype_is_half(type->dtype) ? DTYPE_I16 : type->dtype));
    if (numbers.count != ir_static_count(type))
        read_fail(reader, "the data does not fill the shape", "");
    void *data = arena_alloc(arena, (size_t)numbers.count + 1, dtype_bytes(type->dtype));
    for (int i = 0; i < numbers.count; i++)
        store_element(data, i, type->dtype, numbers.items[i]);
    return data;
}

static int parse_axis(Reader *reader) {
    int64_t axis = read_integer(reader);
    if (axis >= 0 && axis < MAX_RANK)
        return (int)axis;
    read_fail(reader, "no such axis", "");
    return 0;
}

static unsigned parse_axes(Reader *reader) {
    unsigned axes = 0;
    for (int i = 0; read_item(reader, i, "(", ")"); i++)
        axes |= 1U << parse_axis(reader);
    return axes;
}

static Size parse_bound(Reader *reader) {
    return read_accept(reader, "?") ? NULL : read_size(reader);
}

static IrValue *parse_definition(Reader *reader) {
    IrModule *module = reader->module;
    const char *name = read_name(reader);
    IrValue *value = NULL;
    if (name[0] == '%') {
        read_expect(reader, ":");
        value = ir_new_tensor(module, read_type(reader));
    } else if (read_accept(reader, "in")) {
        read_expect(reader, "[");
        Size lower = parse_bound(reader);
        read_expect(reader, ",");
        Size upper = parse_bound(reader);
        read_expect(reader, "]");
        value = ir_new_size(module, name, lower, upper);
    } else {
        value = ir_new_size(module, name, size_constant(&module->sizes, 0), NULL);
    }
    map_put_string(module->arena, &reader->values, name, value);
    return value;
}

/* Results are named before the sizes that bound them, so this only keeps bounds on older ones. */
static void imply_bounds(Size symbol, Size lower, Size upper) {
    if (symbol && upper->newest < symbol->id) {
        symbol->symbol->lower = lower;
        symbol->symbol->upper = upper;
    }
}

static void parse_arguments(Reader *reader, IrBlock *block) {
    const IrNode *owner = block->owner;
    for (int i = 0; read_item(reader, i, "(", ")"); i++) {
        IrValue *argument = ir_add_argument(block, parse_definition(reader));
        if (i == 0 && owner && owner->op == OP_LOOP && owner->sizes.count == 1)
            imply_bounds(argument->symbol, size_constant(&reader->module->sizes, 0),
                         size_plus(owner->sizes.items[0], -1));
    }
}

/* The op whose name comes next, or OP_COUNT. */
static Op accept_op(Reader *reader) {
    Op op = 0;
    while (op < OP_COUNT && !read_accept(reader, op_info(op)->name))
        op++;
    return op;
}

static IrGlobal *find_global(const IrModule *module, const char *name) {
    for (int i = 0; i < module->globals.count; i++) {
        if (strcmp(module->globals.items[i]->name, name) == 0)
            return module->globals.items[i];
    }
    return NULL;
}

static bool parse_attribute(Reader *reader, IrNode *node) {
    const IrType *type = node->results.count ? &ir_result(node)->type : NULL;
    if (read_accept(reader, "axis="))
        node->axis = parse_axis(reader);
    else if (read_accept(reader, "axes="))
        node->axes = parse_axes(reader);
    else if (read_accept(reader, "batch="))
        node->batch = parse_axis(reader);
    else if (read_accept(reader, "depth="))
        node->depth = parse_axis(reader);
    else if (read_accept(reader, "kernel="))
        node->kernel = ir_find_kernel(read_name(reader));
    else if (type && read_accept(reader, "value="))
        node->number = read_scalar(reader, type->dtype);
    else if (type && read_accept(reader, "data="))
        node->data = parse_data(reader, type);
    else if (read_peek(reader) != '"')
        return false;
    else if (op_info(node->op)->class == OP_CLASS_STATE)
        node->global = find_global(reader->module, read_string(reader));
    else
        node->text = read_string(reader);
    return true;
}

static bool at_operand(Reader *reader) {
    if (read_peek(reader) == '%')
        return true;
    Reader ahead = *reader;
    return read_starts_name(read_peek(reader)) && *read_name(&ahead) && *ahead.at != '=';
}

static void parse_nodes(Reader *reader, IrBlock *block);

static void parse_block(Reader *reader, IrFunction *function, IrNode *owner) {
    IrBlock *block = ir_new_block(function, owner);
    read_expect(reader, "{");
    if (read_peek(reader) == '(')
        parse_arguments(reader, block);
    if (read_deeper(reader))
        parse_nodes(reader, block);
    reader->depth--;
}

static IrNode *parse_node(Reader *reader, IrFunction *function) {
    IrModule *module = reader->module;
    IrNode *node = ir_new_node(module, OP_YIELD, read_location(reader));
    Op op = accept_op(reader);
    if (op == OP_COUNT) {
        do
            ir_add_result(module, node, parse_definition(reader));
        while (read_accept(reader, ","));
        read_expect(reader, "=");
        op = accept_op(reader);
    }
    if (op == OP_COUNT) {
        read_fail(reader, "expected an op", "");
        return node;
    }
    node->op = op;
    node->depth = op_info(op)->class == OP_CLASS_PRODUCT;
    for (bool more = at_operand(reader); more; more = read_accept(reader, ","))
        ir_add_operand(module, node, read_value(reader));
    if (read_peek(reader) == '[') {
        while (read_item(reader, node->sizes.count, "[", "]"))
            VEC_PUSH(module->arena, &node->sizes, read_size(reader));
    }
    if (op == OP_SIZE && node->results.count == 1 && node->sizes.count == 1)
        imply_bounds(ir_result(node)->symbol, node->sizes.items[0], node->sizes.items[0]);
    while (parse_attribute(reader, node))
        continue;
    if (read_peek(reader) == '{')
        parse_block(reader, function, node);
    if (read_accept(reader, "else"))
        parse_block(reader, function, node);
    read_expect(reader, "\n");
    return node;
}

static IrPort parse_port(Reader *reader, bool is_input) {
    IrPort port = {0};
    while (port.kind <= IR_PORT_SEQUENCE && !read_accept(reader, ir_port_kind_name(port.kind)))
        port.kind++;
    if (port.kind > IR_PORT_SEQUENCE)
        read_fail(reader, "expected tensor, scalar or sequence", "");
    port.name = read_string(reader);
    if (is_input) {
        port.value = read_value(reader);
        if (port.value->symbol || !port.value->block || port.value->block->owner)
            read_fail(reader, "an input must be a tensor argument of the function", "");
        port.symbol = at_operand(reader) ? read_value(reader)->symbol : NULL;
    }
    return port;
}

/* Reads up to and including the closing brace. */
static void parse_nodes(Reader *reader, IrBlock *block) {
    Arena *arena = reader->module->arena;
    IrFunction *function = block->function;
    for (read_newlines(reader); read_peek(reader) && read_peek(reader) != '}';
         read_newlines(reader)) {
        if (read_accept(reader, "input")) {
            VEC_PUSH(arena, &function->inputs, parse_port(reader, true));
        } else if (read_accept(reader, "output")) {
            VEC_PUSH(arena, &function->outputs, parse_port(reader, false));
        } else if (read_accept(reader, "early")) {
            VEC_PUSH(arena, &function->requirements, parse_node(reader, function));
            if (VEC_LAST(&function->requirements)->op != OP_CHECK)
                read_fail(reader, "only a check can be early", "");
        } else {
            ir_insert(block, NULL, parse_node(reader, function));
        }
    }
    read_expect(reader, "}");
}

/* Text that lists no ports gets one for each tensor argument and for each result. */
static void add_default_ports(Arena *arena, IrFunction *function) {
    const IrBlock *body = function->body;
    bool has_inputs = function->inputs.count > 0;
    for (int i = 0; !has_inputs && i < body->arguments.count; i++) {
        IrPort port = {.value = body->arguments.items[i]};
        port.name = arena_printf(arena, "in.%d", function->inputs.count);
        if (!port.value->symbol)
            VEC_PUSH(arena, &function->inputs, port);
    }
    bool has_outputs = function->outputs.count > 0;
    for (int i = 0; !has_outputs && body->last && i < body->last->operands.count; i++)
        VEC_PUSH(arena, &function->outputs, (IrPort){.name = arena_printf(arena, "out.%d", i)});
}

static void parse_function(Reader *reader) {
    reader->values = (Map){0};
    IrFunction *function = ir_new_function(reader->module, read_name(reader));
    parse_arguments(reader, function->body);
    read_expect(reader, "{");
    parse_nodes(reader, function->body);
    add_default_ports(reader->module->arena, function);
}

static void parse_global(Reader *reader, bool is_weight) {
    IrGlobal global = {.name = read_string(reader), .is_weight = is_weight};
    read_expect(reader, ":");
    IrType type = read_type(reader);
    global.dtype = type.dtype;
    global.rank = type.rank;
    if (read_accept(reader, "varying="))
        global.varying = parse_axes(reader);
    bool fixed = ir_static_count(&type) >= 0 && global.varying >> type.rank == 0;
    for (int k = 0; k < type.rank; k++) {
        global.shape[k] = type.shape[k]->value;
        fixed = fixed && global.shape[k] >= 0;
    }
    if (!fixed)
        read_fail(reader, "a global needs a fixed first shape, with the axes that vary", "");
    if (read_accept(reader, "data="))
        global.data = parse_data(reader, &type);
    ir_new_global(reader->module, global);
}

IrModule *ir_parse(Arena *arena, const Source *source, Diag *diag) {
    Reader reader = {.module = ir_new_module(arena), .diag = diag, .source = source, .line = 1};
    reader.at = reader.line_start = source->text;
    for (read_newlines(&reader); read_peek(&reader); read_newlines(&reader)) {
        if (read_accept(&reader, "function"))
            parse_function(&reader);
        else if (read_accept(&reader, "weight"))
            parse_global(&reader, true);
        else if (read_accept(&reader, "global"))
            parse_global(&reader, false);
        else
            read_fail(&reader, "expected a function, a weight or a global", "");
    }
    if (reader.at != source->text + source->length)
        read_fail(&reader, "the text holds a null byte", "");
    return !diag->message && ir_verify(reader.module, diag) ? reader.module : NULL;
}
