#include "ir/dot.h"

#include "ir/print.h"

typedef struct {
    Arena *arena;
    Text *out;
    Text edges;   /* printed last, for an edge inside a box would pull both its ends into it */
    Map vertices; /* the name of the vertex that stands for each value */
    IrNames names;
    int count;
} Drawing;

static void print_label(Text *out, const char *label) {
    text_append(out, "label=\"");
    for (const char *c = label; *c; c++) {
        if (*c == '"' || *c == '\\' || *c == '\n')
            text_append(out, "\\");
        text_append_bytes(out, *c == '\n' ? "n" : c, 1);
    }
    text_append(out, "\"");
}

static const char *describe_size(Drawing *drawing, Size size) {
    Text text = {.arena = drawing->arena};
    size_print(&text, size, &drawing->names.names);
    return text_string(&text);
}

static const char *describe_value(Drawing *drawing, const IrValue *value) {
    if (value->symbol)
        return ir_name_symbol(&drawing->names, value->symbol);
    Text text = {.arena = drawing->arena};
    ir_print_type(&text, &value->type, &drawing->names.names);
    return text_string(&text);
}

/* `value` gives the label's second line, and may be NULL. */
static const char *add_vertex(Drawing *drawing, const char *title, const IrValue *value,
                              const char *style) {
    const char *vertex = arena_printf(drawing->arena, "n%d", drawing->count++);
    if (value)
        title = arena_printf(drawing->arena, "%s\n%s", title, describe_value(drawing, value));
    text_printf(drawing->out, "  %s [", vertex);
    print_label(drawing->out, title);
    text_printf(drawing->out, "%s];\n", style);
    return vertex;
}

static void stand_for(Drawing *drawing, const char *vertex, const IrValue *value) {
    if (value->symbol)
        ir_name_symbol(&drawing->names, value->symbol);
    map_put(drawing->arena, &drawing->vertices, value, vertex);
}

static const char *vertex_of(const Drawing *drawing, const IrValue *value) {
    return map_get(&drawing->vertices, value);
}

static void add_edge(Drawing *drawing, const IrValue *from, const char *to, const char *style) {
    if (vertex_of(drawing, from))
        text_printf(&drawing->edges, "  %s -> %s%s;\n", vertex_of(drawing, from), to, style);
}

static void open_box(Drawing *drawing, const char *label, const char *colour) {
    text_printf(drawing->out, "  subgraph cluster%d { fillcolor=%s; ", drawing->count++, colour);
    print_label(drawing->out, label);
    text_append(drawing->out, ";\n");
}

static void close_box(Drawing *drawing) {
    text_append(drawing->out, "  }\n");
}

static void draw_block(Drawing *drawing, const IrBlock *block);

static void draw_loop(Drawing *drawing, const IrNode *loop) {
    const IrBlock *body = loop->blocks[0];
    const char *label = "while";
    if (loop->op == OP_LOOP)
        label = arena_printf(drawing->arena, "loop %s < %s",
                             describe_value(drawing, body->arguments.items[0]),
                             describe_size(drawing, loop->sizes.items[0]));
    open_box(drawing, label, "lightyellow");
    for (int i = 0; i < loop->operands.count; i++) {
        const IrValue *carried = ir_carried(loop, i);
        stand_for(drawing, add_vertex(drawing, "carried", carried, ", shape=ellipse"), carried);
        add_edge(drawing, ir_operand(loop, i), vertex_of(drawing, carried), "");
    }
    draw_block(drawing, body);
    close_box(drawing);
    for (int i = 0; i < loop->operands.count; i++) {
        const IrValue *next = ir_operand(body->last, i);
        add_edge(drawing, next, vertex_of(drawing, ir_carried(loop, i)),
                 " [style=dashed, constraint=false]");
        stand_for(drawing, vertex_of(drawing, next), loop->results.items[i]);
    }
}

static void draw_if(Drawing *drawing, const IrNode *node) {
    const char *condition = describe_size(drawing, node->sizes.items[0]);
    for (int k = 0; k < 2; k++) {
        open_box(drawing, k ? "else" : arena_printf(drawing->arena, "if %s", condition),
                 "mistyrose");
        draw_block(drawing, node->blocks[k]);
        close_box(drawing);
    }
    for (int i = 0; i < node->results.count; i++) {
        const IrValue *result = node->results.items[i];
        stand_for(drawing, add_vertex(drawing, "either", result, ", shape=ellipse"), result);
        for (int k = 0; k < 2; k++)
            add_edge(drawing, ir_operand(node->blocks[k]->last, i), vertex_of(drawing, result), "");
    }
}

static void draw_fused(Drawing *drawing, const IrNode *node) {
    const IrBlock *body = node->blocks[0];
    for (int i = 0; i < node->operands.count; i++)
        stand_for(drawing, vertex_of(drawing, ir_operand(node, i)), body->arguments.items[i]);
    open_box(drawing, "fused", "lightblue");
    draw_block(drawing, body);
    close_box(drawing);
    for (int i = 0; i < node->results.count; i++)
        stand_for(drawing, vertex_of(drawing, ir_operand(body->last, i)), node->results.items[i]);
}

static void draw_operation(Drawing *drawing, const IrNode *node) {
    const char *title = node->kernel ? node->kernel->name : op_info(node->op)->name;
    if (node->global)
        title = arena_printf(drawing->arena, "%s %s", title, node->global->name);
    else if (node->op == OP_CONSTANT && node->text)
        title = node->text;
    OpClass class = op_info(node->op)->class;
    const char *style = class == OP_CLASS_PRODUCT  ? ", fillcolor=orange"
                        : class == OP_CLASS_SOURCE ? ", fillcolor=gray90"
                                                   : "";
    const IrValue *shown = node->results.count > 0 ? VEC_LAST(&node->results) : NULL;
    const char *vertex = add_vertex(drawing, title, shown, style);
    for (int i = 0; i < node->operands.count; i++)
        add_edge(drawing, ir_operand(node, i), vertex, "");
    for (int i = 0; i < node->results.count; i++)
        stand_for(drawing, vertex, node->results.items[i]);
}

static void draw_block(Drawing *drawing, const IrBlock *block) {
    for (const IrNode *node = block->first; node != block->last; node = node->next) {
        switch (node->op) {
        case OP_LOOP:
        case OP_WHILE: draw_loop(drawing, node); break;
        case OP_IF: draw_if(drawing, node); break;
        case OP_FUSED: draw_fused(drawing, node); break;
        default: draw_operation(drawing, node); break;
        }
    }
}

static void draw_function(Drawing *drawing, const IrFunction *function) {
    static const char port_style[] = ", shape=ellipse, fillcolor=palegreen";
    drawing->names = (IrNames){.arena = drawing->arena};
    open_box(drawing, function->name, "white");
    for (int i = 0; i < function->body->arguments.count; i++)
        stand_for(drawing, NULL, function->body->arguments.items[i]);
    for (int i = 0; i < function->inputs.count; i++) {
        const IrPort *port = &function->inputs.items[i];
        stand_for(drawing, add_vertex(drawing, port->name, port->value, port_style), port->value);
    }
    draw_block(drawing, function->body);
    for (int i = 0; i < function->outputs.count; i++) {
        const IrValue *value = ir_operand(function->body->last, i);
        add_edge(drawing, value,
                 add_vertex(drawing, function->outputs.items[i].name, value, port_style), "");
    }
    close_box(drawing);
}

void ir_print_dot(Text *out, const IrModule *module) {
    Drawing drawing = {.arena = out->arena, .out = out, .edges = {.arena = out->arena}};
    text_append(out, "digraph model {\n"
                     "  graph [fontname=Helvetica, labeljust=l, style=\"filled,rounded\"];\n"
                     "  node [fontname=Helvetica, fontsize=10, shape=box, style=filled, "
                     "fillcolor=white];\n");
    for (int i = 0; i < module->functions.count; i++)
        draw_function(&drawing, module->functions.items[i]);
    text_printf(out, "%s}\n", text_string(&drawing.edges));
}
