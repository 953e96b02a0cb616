/* Draws the IR for Graphviz. */
#ifndef RNNC_IR_DOT_H
#define RNNC_IR_DOT_H

#include "ir/ir.h"

/* One box per function, loop, branch and fused group. A dashed edge carries a value to the next
 * step of a loop. */
void ir_print_dot(Text *out, const IrModule *module);

#endif
