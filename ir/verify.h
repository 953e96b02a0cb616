/* Shared by the two halves of the verifier. */
#ifndef RNNC_IR_VERIFY_H
#define RNNC_IR_VERIFY_H

#include "ir/builder.h"

/* Which rule of its op the node breaks, or NULL. Its operands must be in scope and its inner blocks
 * sound. */
const char *ir_broken_rule(IrModule *module, const IrNode *node);

#endif
