/* The last steps from the IR to a plan, in the order that they run. A pass returns false, and the
 * planner NULL, after an error. */
#ifndef RNNC_PASSES_LOWERING_H
#define RNNC_PASSES_LOWERING_H

#include "passes/passes.h"

bool pass_pack(PassContext *context);
bool pass_push_views(PassContext *context);
bool pass_fuse(PassContext *context);
bool pass_lift_views(PassContext *context);
Plan *plan_module(PassContext *context);

#endif
