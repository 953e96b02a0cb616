/* The plan as text, for people and tests. It is not read back. */
#include "ir/print.h"
#include "passes/plan.h"

typedef struct {
    Text *out;
    const Plan *plan;
    IrNames names;
    int depth;
} Printer;

static void start_line(const Printer *printer, const char *text) {
    text_printf(printer->out, "%*s%s", 2 * printer->depth, "", text);
}

static void print_size(const Printer *printer, Size size) {
    size_print(printer->out, size, &printer->names.names);
}

static void print_sizes(const Printer *printer, const Size *sizes, int count) {
    ir_print_sizes(printer->out, sizes, count, &printer->names.names);
}

static void print_symbols(Printer *printer, const Sizes *symbols) {
    for (int i = 0; i < symbols->count; i++)
        text_printf(printer->out, "%s%s", i ? ", " : "",
                    ir_name_symbol(&printer->names, symbols->items[i]));
}

static void print_buffer(const Printer *printer, const PlanBuffer *buffer) {
    static const char *const spaces[] = {"input", "output", "weights", "scratch", "heap"};
    bool placed = buffer->space == PLAN_WEIGHTS || buffer->space == PLAN_WORKSPACE;
    text_printf(printer->out, "%s%d", spaces[buffer->space], placed ? buffer->id : buffer->index);
}

/* As buffer[offset; strides]. */
static void print_ref(const Printer *printer, const PlanRef *ref) {
    if (ref->buffer)
        print_buffer(printer, ref->buffer);
    text_append(printer->out, ref->buffer ? "[" : "iota[");
    print_size(printer, ref->offset);
    for (int k = 0; k < ref->type.rank; k++) {
        text_append(printer->out, k ? ", " : "; ");
        print_size(printer, ref->strides[k]);
    }
    text_append(printer->out, "]");
}

static void print_step(const Printer *printer, const PlanStatement *nest, int index) {
    Text *out = printer->out;
    const PlanStep *step = &nest->nest->steps.items[index];
    start_line(printer, "");
    if (step->op != OP_STORE)
        text_printf(out, "%%%d: %s = ", index, dtype_name(step->dtype));
    text_append(out, op_info(step->op)->name);
    for (int i = 0; i < op_info(step->op)->operands; i++)
        text_printf(out, "%s %%%d", i ? "," : "", step->operands[i]);
    if (step->op == OP_FULL) {
        text_append(out, " ");
        ir_print_scalar(out, step->dtype, step->number);
    } else if (step->op == OP_LOAD || step->op == OP_STORE) {
        text_append(out, " ");
        print_ref(printer, &nest->refs.items[step->ref]);
    }
    text_append(out, "\n");
}

static void print_nest(Printer *printer, const PlanStatement *statement) {
    const PlanNest *nest = statement->nest;
    text_append(printer->out, " ");
    print_sizes(printer, nest->shape, nest->rank - nest->inner);
    text_append(printer->out, "\n");
    printer->depth++;
    for (int i = 0; i < nest->stages.count; i++) {
        const PlanStage *stage = &nest->stages.items[i];
        if (stage->is_sweep) {
            start_line(printer, "sweep ");
            print_sizes(printer, nest->shape + nest->rank - nest->inner, nest->inner);
            text_append(printer->out, "\n");
        }
        printer->depth += stage->is_sweep;
        for (int k = stage->first; k < stage->end; k++)
            print_step(printer, statement, k);
        printer->depth -= stage->is_sweep;
    }
    printer->depth--;
}

static void print_block(Printer *printer, const PlanBlock *block);

static void print_statement(Printer *printer, const PlanStatement *statement) {
    static const char *const kinds[] = {"nest", "matmul", "call", "loop",  "parallel", "while",
                                        "if",   "assign", "item", "shape", "reserve",  "check"};
    Text *out = printer->out;
    start_line(printer, kinds[statement->kind]);
    if (statement->nest) {
        print_nest(printer, statement);
        return;
    }
    if (statement->kernel)
        text_printf(out, " %s", statement->kernel->name);
    text_append(out, statement->symbols.count ? " " : "");
    print_symbols(printer, &statement->symbols);
    for (int i = 0; i < statement->refs.count; i++) {
        text_append(out, i ? ", " : " ");
        ir_print_type(out, &statement->refs.items[i].type, &printer->names.names);
        text_append(out, " ");
        print_ref(printer, &statement->refs.items[i]);
    }
    if (statement->sizes.count) {
        text_append(out, " ");
        print_sizes(printer, statement->sizes.items, statement->sizes.count);
    }
    if (statement->kind == PLAN_CHECK) {
        text_append(out, " ");
        text_append_quoted(out, printer->plan->sites.items[statement->site].message);
    }
    text_append(out, "\n");
    print_block(printer, &statement->blocks[0]);
    if (statement->blocks[1].count)
        start_line(printer, "else\n");
    print_block(printer, &statement->blocks[1]);
}

static void print_block(Printer *printer, const PlanBlock *block) {
    printer->depth++;
    for (int i = 0; i < block->count; i++)
        print_statement(printer, block->items[i]);
    printer->depth--;
}

void plan_print(Text *out, const Plan *plan) {
    for (int i = 0; i < plan->functions.count; i++) {
        const PlanFunction *function = plan->functions.items[i];
        Printer printer = {.out = out, .plan = plan, .names = {.arena = out->arena}};
        text_printf(out, "%sfunction %s(", i ? "\n" : "", function->source->name);
        print_symbols(&printer, &function->symbols);
        ir_name_symbol(&printer.names, function->threads);
        text_append(out, ")\n  workspace ");
        print_size(&printer, function->workspace);
        text_append(out, "\n");
        print_block(&printer, &function->requirements);
        print_block(&printer, &function->body);
    }
}
