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

/* open.c. A function that gives a pattern gives NULL after a conflict. */

Pattern *pattern_copy(const Join *join, const Pattern *pattern);
Pattern *pattern_blank(const Join *join, Value value); /* of no kind yet */
const Pattern *pattern_trap(const Join *join, const Trap *trap);
Pattern *pattern_maybe(const Join *join, Value value, const Pattern *child, Value otherwise);

/* These look at a value as it is in `heap`. */
const View *pattern_view_in(const Changes *heap, Value value); /* or NULL */
IrType pattern_type_in(const Changes *heap, Value value);
Layout pattern_layout_in(const Join *join, const Changes *heap, Value value);

bool pattern_can_join(const Join *join, Value a, Value b);
const Pattern *pattern_conflict(Join *join, const Pattern *pattern, Value value);

/* Notes the value among the pattern's sources. False if it is an alias that has gone stale. */
bool pattern_admit(Join *join, const Pattern *pattern, const Changes *heap, Value value);

/* The pattern of one value, with its parts laid out. The last two fill in `pattern`. */
Pattern *pattern_open(Join *join, const Changes *heap, Value value);
Pattern *pattern_open_object(Join *join, Pattern *pattern, const Changes *heap, bool is_root);
Pattern *pattern_open_sequence(Join *join, Pattern *pattern, const Changes *heap,
                               const Contents *contents);
Value pattern_child_of(Eval *eval, const Pattern *pattern, Object *object, const Contents *contents,
                       int index);

/* The pattern of a value that only one side has. */
const Pattern *pattern_loosen(Join *join, const Changes *heap, Value value);
const Pattern *pattern_loosen_opened(Join *join, const Changes *heap, Pattern *pattern);

/* widen.c */

const Pattern *pattern_with_child(const Join *join, const Pattern *pattern, Extent extent,
                                  const Pattern *child);
const Pattern *pattern_widen_contents(Join *join, const Pattern *pattern, Value value);

/* Where either may be absent: unbound, or the constant `otherwise`. */
const Pattern *pattern_widen_maybe(Join *join, const Pattern *pattern, Value value,
                                   Value otherwise);

/* items.c */

/* `element`, which may be NULL, widened over all the items. */
const Pattern *items_cover(Join *join, const Pattern *element, const Changes *heap,
                           const Contents *contents);
const Pattern *items_widen(Join *join, const Pattern *pattern, const Contents *contents);

/* keys.c */

Value keys_item(const Contents *contents, Value key, int guess); /* of its place; or VALUE_UNSET */
bool keys_have_flags(const Pattern *pattern, const Contents *contents); /* either of them */

/* The pattern with the table's keys too; NULL, with no conflict, if some are not ints or strings.
 */
const Pattern *keys_merge(Join *join, const Pattern *pattern, const Object *table);

/* For the pattern of one item, and of the payload. */
bool keys_need_flag(const Pattern *item, Value value);
const Pattern *keys_widen_item(Join *join, const Pattern *item, Value value);
bool keys_lose_order(const Pattern *payload, Value value);

/* window.c */

/* NULL, with no conflict, unless both are views of one storage that differ only in offsets. */
const Pattern *window_widen(Join *join, const Pattern *pattern, Value value);

/* choice.c */

bool choice_admits(Value value);
const Pattern *choice_widen(Join *join, const Pattern *pattern, Value value);

/* variable.c */

/* A variable may be dead, so a conflict gives a trap, and counts only if that is read. */
const Pattern *variable_widen(Join *join, const Pattern *pattern, Value value, const Frame *frame,
                              int slot);

#endif
