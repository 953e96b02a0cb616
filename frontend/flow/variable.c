/* Joining the variables of a frame. */
#include "frontend/flow/widen.h"

/* What a variable has been seen to need. Until then it is taken for dead where it would need it. */
enum { VARIABLE_MAY_BE_UNBOUND = 1, VARIABLE_MAY_BE_A_CONSTANT };

/* Whether a value is there on some paths only, and if so, what stands in its place on the others.
 */
static bool is_partial(Value value, Value *otherwise) {
    *otherwise = value.kind == VALUE_MAYBE ? value.maybe->otherwise : value_unset();
    return value.kind == VALUE_MAYBE || !value_is_set(value);
}

static bool is_partial_pattern(const Pattern *pattern, Value *otherwise) {
    *otherwise = pattern->otherwise;
    return pattern->kind == PATTERN_SAME ? is_partial(pattern->value, otherwise)
                                         : pattern->kind == PATTERN_MAYBE;
}

/* As in `best = None`, `best = -inf` or `total = 0`, ahead of a loop that may assign a tensor or a
 * float. */
static bool is_stand_in(Value value, Value other) {
    bool is_float = other.kind == VALUE_FLOAT || other.kind == VALUE_RUNTIME_FLOAT;
    return value.kind == VALUE_NONE || (value.kind == VALUE_INT && is_float) ||
           (value_is_known_number(value) && other.kind == VALUE_TENSOR);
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
    Value otherwise[2];
    bool partial[] = {is_partial_pattern(pattern, &otherwise[0]), is_partial(value, &otherwise[1])};
    bool is_maybe = partial[0] || partial[1];
    Value absent = otherwise[!partial[0]];
    if (is_maybe && !value_is_set(absent) && learnt == 0)
        return pattern_trap(join, flow_trap(eval, own));
    bool old_stands_in = pattern->kind == PATTERN_SAME && is_stand_in(pattern->value, value);
    bool has_stand_in = !is_maybe && (old_stands_in || is_stand_in(value, pattern->value));
    if (has_stand_in && learnt == VARIABLE_MAY_BE_A_CONSTANT) {
        is_maybe = true;
        absent = old_stands_in ? pattern->value : value;
    }

    join->stale = NULL;
    join->conflict = "it has no value on some paths, and different stand-ins on others";
    const Pattern *widened = NULL;
    if (!partial[0] || !partial[1] || value_same(otherwise[0], otherwise[1]))
        widened = is_maybe ? pattern_widen_maybe(join, pattern, value, absent)
                           : pattern_widen(join, pattern, value);
    if (widened)
        return widened;
    /* Within a step of a loop, no peeling can tell when a stand-in is replaced. */
    own.level = VARIABLE_MAY_BE_A_CONSTANT;
    bool is_past_peeling = join->condition ? !join->can_split : join->is_last_resort;
    Trap trap = has_stand_in && name && is_past_peeling && learnt < own.level ? own : join->trap;
    trap.problem =
        arena_printf(eval->arena, "the type of '%s' depends on what happens at run time: %s",
                     name ? name : "the result", join->conflict);
    return pattern_trap(join, join->stale ? join->stale : flow_trap(eval, trap));
}
