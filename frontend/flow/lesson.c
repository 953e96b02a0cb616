/* Traps, and the lessons that they leave for a replay. */
#include "frontend/flow/flow.h"

int flow_lesson(Eval *eval, uint64_t place) {
    const int *level = map_get_bytes(&eval->lessons, &place, sizeof place);
    return level ? *level : 0;
}

void flow_learn(Eval *eval, uint64_t place, int level) {
    map_put_bytes(eval->arena, &eval->lessons, &place, sizeof place,
                  arena_copy(eval->arena, &level, sizeof level));
}

const Trap *flow_trap(Eval *eval, Trap trap) {
    return arena_copy(eval->arena, &trap, sizeof trap);
}

void flow_try_spring(Eval *eval, const Trap *trap) {
    const Region *region = eval->now.region;
    while (region && region->epoch > trap->epoch)
        region = region->outer;
    if (!region || flow_lesson(eval, trap->place) >= trap->level)
        return;
    flow_learn(eval, trap->place, trap->level);
    eval_throw(eval, (Thrown){.kind = THROW_REPLAY, .target = region});
}

void flow_spring(Eval *eval, const Trap *trap) {
    flow_try_spring(eval, trap);
    eval_unsupported(eval, "%s", trap->problem);
}

void flow_note_origin(Eval *eval, Size size, const Trap *trap) {
    if (trap && !size_is_constant(size))
        map_put(eval->arena, &eval->origins, size, trap);
}

void flow_prefer_known(Eval *eval, Size size) {
    if (!size || size->newest < 0)
        return;
    eval_spend(eval, 1);
    const Trap *trap = map_get(&eval->origins, size);
    if (trap)
        flow_try_spring(eval, trap);
    if (size->kind != SIZE_SYMBOL) {
        flow_prefer_known(eval, size->left);
        flow_prefer_known(eval, size->right);
    }
}

int64_t flow_known(Eval *eval, Size size) {
    size = flow_simplify(eval->now.facts, size);
    if (size_is_constant(size))
        return size->value;
    flow_prefer_known(eval, size);
    if (size->kind == SIZE_SYMBOL && size->symbol->definition && size->symbol->definition->node)
        eval_unsupported(eval,
                         "an int must be known at compile time here, but depends on the data");
    Text text = {.arena = eval->arena};
    size_print(&text, size, NULL);
    eval_unsupported(
        eval, "an int must be known at compile time here, but is %s, which depends on the input",
        text_string(&text));
}

void flow_hide_one(Eval *eval, Size axis) {
    map_put(eval->arena, &eval->hidden_ones, axis, axis);
}

static bool is_plain(Size symbol, void *eval) {
    return !map_get(&((Eval *)eval)->hidden_ones, symbol);
}

bool flow_hides_one(Eval *eval, Size size) {
    return eval->hidden_ones.count > 0 && !size_each_symbol(size, is_plain, eval);
}

typedef struct {
    Eval *eval;
    Size condition;
} Test;

/* The normal form may spell an equality in other ways, so the condition is simply tried. */
static bool uncover(Size symbol, void *data) {
    const Test *test = data;
    Eval *eval = test->eval;
    if (is_plain(symbol, eval))
        return true;
    Size at_one = size_substitute(test->condition, symbol, eval_size(eval, 1));
    Size others[] = {eval_size(eval, 2), symbol->symbol->upper};
    for (int i = 0; i < COUNT_OF(others) && others[i]; i++) {
        if (size_substitute(test->condition, symbol, others[i]) != at_one)
            flow_prefer_known(eval, symbol);
    }
    return true;
}

void flow_uncover_ones(Eval *eval, Size condition) {
    if (flow_hides_one(eval, condition))
        size_each_symbol(condition, uncover, &(Test){eval, condition});
}

/* A lesson for the whole model. Any other place is a hash. */
enum { PLACE_OF_FLAGGING = 1 };

void flow_start_flagging_none(Eval *eval) {
    const Region *outermost = eval->now.region;
    while (outermost && outermost->outer)
        outermost = outermost->outer;
    if (outermost && !eval->keeps_paths_apart)
        flow_try_spring(eval, &(Trap){PLACE_OF_FLAGGING, 1, outermost->epoch, NULL});
}

bool flow_flags_none(Eval *eval) {
    return flow_lesson(eval, PLACE_OF_FLAGGING) > 0;
}
