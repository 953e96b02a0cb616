/* Parts of the text form that the parser and the plan's printer share with the IR's printer. */
#ifndef RNNC_IR_PRINT_H
#define RNNC_IR_PRINT_H

#include "ir/ir.h"

/* Gives each symbol of one function a name of its own. Start one as `{.arena = arena}`. */
typedef struct {
    Arena *arena;
    Map names; /* by address, as size_print takes them */
    Map taken;
} IrNames;

/* The symbol's name, which the first call chooses. */
const char *ir_name_symbol(IrNames *names, Size symbol);

void ir_print_sizes(Text *out, const Size *sizes, int count, const Map *names); /* [a, b] */
void ir_print_scalar(Text *out, DType dtype, Scalar number);
const char *ir_port_kind_name(IrPortKind kind);

#endif
