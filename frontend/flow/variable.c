/* Joining the variables of a frame. */
#include "frontend/flow/widen.h"

/* What a variable has been seen to need. Until then it is taken for dead where it would need it. */
enum { VARIABLE_MAY_BE_UNBOUND = 1, VARIABLE_MAY_BE_NONE };

static int needs_of(Value value) {
    if (value.kind == VALUE_MAYBE)
        return value.maybe->is_none_otherwise ? VARIABLE_MAY_BE_NONE : VARIABLE_MAY_BE_UNBOUND;
    return value_is_set(value) ? 0 : VARIABLE_MAY_BE_UNBOUND;
}

static int needs_of_both(const Pattern *pattern, Value value) {
    int old = pattern->kind == PATTERN_SAME    ? needs_of(pattern->value)
              : pattern->kind != PATTERN_MAYBE ? 0
              : pattern->is_optional           ? VARIABLE_MAY_BE_NONE
                                               : VARIABLE_MAY_BE_UNBOUND;
    return old | needs_of(value);
}

/* The pattern of a variable on the side where the loop goes on, if on the other its type differs.
 */
static const Pattern *without_stopped_side(Join *join, Value old, Value value, const Frame *frame,
                                           int slot) {
    bool base_goes_on = join->stopped != join->base;
    const Changes *heap = base_goes_on ? join->base : join->side;
    Value kept = base_goes_on ? old : value;
    Value other = base_goes_on ? value : old;
    if (kept.kind != VALUE_TENSOR || !frame_variable_name(frame, slot) || !value_is_set(other))
        return NULL;
    IrType types[] = {pattern_type_in(heap, kept), pattern_type_in(join->stopped, other)};
    if (other.kind == VALUE_TENSOR && ir_same_type(&types[0], &types[1]))
        return NULL;
    const Pattern *loose = pattern_loosen(join, heap, kept);
    if (!loose || !flow_lose_variable(join->eval, frame, slot))
        return NULL;
    Pattern *pattern = pattern_copy(join, loose);
    pattern->blank_in = join->stopped;
    return pattern;
}

const Pattern *variable_widen(Join *join, const Pattern *pattern, Value value, const Frame *frame,
                              int slot) {
    Eval *eval = join->eval;
    if (pattern->kind == PATTERN_SAME && value_same(pattern->value, value))
        return pattern;
    const Pattern *kept =
        join->stopped ? without_stopped_side(join, pattern->value, value, frame, slot) : NULL;
    if (kept)
        return kept;
    const char *name = frame_variable_name(frame, slot);
    Trap own = {trace_mix(frame->id, ~(uint64_t)slot), VARIABLE_MAY_BE_UNBOUND, join->trap.epoch,
                "a variable is bound on some paths only"};
    int learnt = name ? flow_lesson(eval, own.place) : VARIABLE_MAY_BE_UNBOUND;
    int needs = needs_of_both(pattern, value);
    if (needs == VARIABLE_MAY_BE_UNBOUND && learnt == 0)
        return pattern_trap(join, flow_trap(eval, own));
    bool has_none = value.kind == VALUE_NONE ||
                    (pattern->kind == PATTERN_SAME && pattern->value.kind == VALUE_NONE);
    if (has_none && needs == 0 && learnt == VARIABLE_MAY_BE_NONE)
        needs = VARIABLE_MAY_BE_NONE;

    join->stale = NULL;
    join->conflict = "None against nothing";
    const Pattern *widened = NULL;
    if (needs != (VARIABLE_MAY_BE_UNBOUND | VARIABLE_MAY_BE_NONE))
        widened = needs ? pattern_widen_maybe(join, pattern, value, needs == VARIABLE_MAY_BE_NONE)
                        : pattern_widen(join, pattern, value);
    if (widened)
        return widened;
    /* Within a step of a loop, no peeling can tell when a variable stops being None. */
    own.level = VARIABLE_MAY_BE_NONE;
    Trap trap = has_none && name && join->condition && !join->strict && learnt < own.level
                    ? own
                    : join->trap;
    trap.problem =
        arena_printf(eval->arena, "the type of '%s' depends on what happens at run time: %s",
                     name ? name : "the result", join->conflict);
    return pattern_trap(join, join->stale ? join->stale : flow_trap(eval, trap));
}
