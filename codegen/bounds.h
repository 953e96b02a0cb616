/* Guesses, from a function's own symbols, how large its heap buffers will become.
 *
 * The guesses decide only how much rnnc_reserve sets aside, so one that falls short costs an
 * allocation and nothing worse. */
#ifndef RNNC_CODEGEN_BOUNDS_H
#define RNNC_CODEGEN_BOUNDS_H

#include "passes/plan.h"

/* Bytes for each of the plan's heap buffers; NULL for one that the function never reserves. */
Size *codegen_heap_bounds(const Plan *plan, const PlanFunction *function);

#endif
