/* What the files that widen patterns share. */
#ifndef RNNC_FRONTEND_FLOW_WIDEN_H
#define RNNC_FRONTEND_FLOW_WIDEN_H

#include "frontend/flow/pattern.h"

static inline bool join_is_outside(const Join *join, Size size) {
    return size->newest < join->first_size;
}

static inline bool pattern_is_trap(const Pattern *pattern) {
    return pattern->kind == PATTERN_SAME && pattern->value.kind == VALUE_TRAP;
}

/* extent.c */

typedef enum { ROLE_INT, ROLE_BOOL, ROLE_AXIS, ROLE_LENGTH } Role;

/* Only an axis can conflict. */
bool extent_widen(Join *join, Extent *extent, Size size, Role role);
Extent extent_loosen_axis(const Join *join, Size size); /* of a tensor that only one side has */
bool extent_same(Extent a, Extent b);

/* widen.c */

Pattern *pattern_copy(const Join *join, const Pattern *pattern);
const Pattern *pattern_trap(const Join *join, const Trap *trap);
IrType pattern_type_in(const Changes *heap, Value value);

/* The pattern of a value that only one side has. */
const Pattern *pattern_loosen(Join *join, const Changes *heap, Value value);

/* Where either may be absent: unbound, or the constant `otherwise`. */
const Pattern *pattern_widen_maybe(Join *join, const Pattern *pattern, Value value,
                                   Value otherwise);

/* choice.c */

bool choice_admits(Value value);
const Pattern *choice_widen(Join *join, const Pattern *pattern, Value value);

/* variable.c */

/* A variable may be dead, so a conflict gives a trap, and counts only if that is read. */
const Pattern *variable_widen(Join *join, const Pattern *pattern, Value value, const Frame *frame,
                              int slot);

#endif
