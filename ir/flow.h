/* The paths along which gradients flow: through floating-point tensors, but not through a detach,
 * and from the results of a custom node to its inputs. */
#ifndef RNNC_IR_FLOW_H
#define RNNC_IR_FLOW_H

#include "ir/ir.h"

/* The set of values that a gradient of `y` reaches. Loops that enclose `y` may be unfinished. */
Map ir_flow_sources(Arena *arena, IrValue *y);

/* Those of `sources` that depend on one of `inputs`, or are one. */
Map ir_flow_between(Arena *arena, const Map *sources, IrValue *const *inputs, int count);

#endif
