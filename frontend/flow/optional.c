/* Forks that the model can do without. One side serves an unusual call, such as a loop that takes
 * no step. If the two sides cannot be compiled together, that call fails a check instead. */
#include "frontend/flow/flow.h"

/* They may multiply, and are then given up before they reach a limit. */
enum { MOST_IN_LIBRARY = 1000 };

bool flow_try_decide(Eval *eval, Size condition, OptionalKind kind) {
    OptionalForks *forks = &eval->optional_forks;
    condition = flow_simplify(eval->now.facts, condition);
    if (size_is_constant(condition))
        return condition->value != 0;
    if ((int)kind < forks->given_up)
        return false;
    if (++forks->counts[kind] > MOST_IN_LIBRARY && kind == OPTIONAL_IN_LIBRARY)
        eval_unsupported(eval, "too many ways through the model depend on run-time sizes");
    return flow_decide(eval, condition);
}

typedef struct {
    const Trap *failure;
    RegionBody body;
    void *data;
    Value result;
} Entry;

static void run_entry(Eval *eval, void *data) {
    Entry *entry = data;
    entry->result = flow_closed_region(eval, entry->failure, entry->body, entry->data);
}

static bool give_up_more(OptionalForks *forks) {
    while (forks->given_up < OPTIONAL_KIND_COUNT) {
        if (forks->counts[forks->given_up++] > 0)
            return true;
    }
    return false;
}

Value flow_entry_region(Eval *eval, const Trap *failure, RegionBody body, void *data) {
    Entry entry = {failure, body, data, value_unset()};
    uint64_t place = eval->trace;
    for (;;) {
        Attempt attempt = flow_begin(eval);
        /* What was learnt for the sake of those forks no longer holds. */
        eval->trace = trace_mix(place, (uint64_t)eval->optional_forks.given_up);
        if (eval_protect(eval, run_entry, &entry)) {
            heap_commit(eval, attempt.heap);
            return entry.result;
        }
        if (eval->thrown.kind != THROW_UNSUPPORTED || !give_up_more(&eval->optional_forks))
            eval_throw(eval, eval->thrown);
        flow_undo(eval, &attempt);
    }
}
