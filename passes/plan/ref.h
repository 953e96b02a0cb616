/* The arithmetic of strided references. */
#ifndef RNNC_PASSES_PLAN_REF_H
#define RNNC_PASSES_PLAN_REF_H

#include "passes/plan.h"

/* What a size might be, for choosing between plans that are all correct. */
double plan_estimate(Size size);

/* Dense in no buffer yet. The axes lie in memory as those of `like` do, or if that is NULL or has
 * another rank, in row-major order. */
PlanRef ref_dense(SizePool *pool, const IrType *type, const PlanRef *like);

/* The elements base[index], over the shape of `type`. */
PlanRef ref_view(const PlanRef *base, const IrType *type, const Size *index);
PlanRef ref_slice(const PlanRef *base, int axis, Size start, Size count);

/* With the shape of `type`, repeating each axis of size 1. */
PlanRef ref_broadcast(const PlanRef *base, const IrType *type);

/* The same elements in row-major order under another shape; false if strides cannot say that. */
bool ref_reshape(const PlanRef *base, const IrType *type, PlanRef *reshaped);

void ref_remove_axis(PlanRef *ref, int axis);

/* Whether `axis` and the next can be walked as one, and making them one. */
bool ref_can_merge(const PlanRef *ref, int axis);
void ref_merge(PlanRef *ref, int axis);

bool ref_equal(const PlanRef *a, const PlanRef *b);
bool ref_is_dense(const PlanRef *ref);      /* and row-major */
bool ref_has_unit_rows(const PlanRef *ref); /* stride 1 along the last axis that is longer than 1 */

#endif
