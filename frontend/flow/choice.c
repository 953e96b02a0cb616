/* A variable or an attribute that is one of a few constants, such as the mode of a state machine.
 * Only its position among them is carried, and reading it forks. */
#include "frontend/flow/widen.h"

enum { MOST_OPTIONS = 32 };

bool choice_admits(Value value) {
    if (value_is_object(value))
        return value.object->born == 0 && value.kind > VALUE_SLICE && value.kind != VALUE_TENSOR;
    return value.kind == VALUE_CHOICE || value.kind == VALUE_NONE || value.kind == VALUE_NATIVE ||
           (value.kind == VALUE_STR && !value.string->unknown);
}

static Values options_of(const Value *value) {
    return value->kind == VALUE_CHOICE ? value->choice->options : (Values){value, 1};
}

static int position_among(Values options, Value value) {
    for (int i = 0; i < options.count; i++) {
        if (value_same(options.items[i], value))
            return i;
    }
    return -1;
}

const Pattern *choice_widen(Join *join, const Pattern *pattern, Value value) {
    bool is_open = pattern->kind == PATTERN_CHOICE;
    join->conflict = "one of several constants against a value of another kind";
    if (!choice_admits(value) || !choice_admits(pattern->value))
        return NULL;
    Value all[MOST_OPTIONS];
    int count = 0;
    Values both[] = {is_open ? pattern->options : options_of(&pattern->value), options_of(&value)};
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < both[side].count; i++) {
            if (position_among((Values){all, count}, both[side].items[i]) >= 0)
                continue;
            if (count == MOST_OPTIONS) {
                join->conflict = "it takes too many different values";
                return NULL;
            }
            all[count++] = both[side].items[i];
        }
    }
    if (is_open && count == pattern->options.count)
        return pattern;
    Values options = {arena_copy(join->eval->arena, all, (size_t)count * sizeof(Value)), count};
    return pattern_copy(join,
                        &(Pattern){PATTERN_CHOICE, .value = pattern->value, .options = options});
}

Size choice_position(Eval *eval, Values options, Value value) {
    if (value.kind != VALUE_CHOICE)
        return eval_size(eval, value_is_set(value) ? position_among(options, value) : 0);
    const Choice *choice = value.choice;
    Size position = choice->position;
    for (int i = 0; i < choice->options.count; i++) {
        int shift = position_among(options, choice->options.items[i]) - i;
        position =
            size_add(position, size_times(size_eq(choice->position, eval_size(eval, i)), shift));
    }
    return position;
}

Value flow_choose(Eval *eval, const Choice *choice) {
    int taken = 0;
    while (taken + 1 < choice->options.count &&
           !flow_decide(eval, size_eq(choice->position, eval_size(eval, taken))))
        taken++;
    return choice->options.items[taken];
}
