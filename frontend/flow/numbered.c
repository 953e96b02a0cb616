/* Dicts whose keys only the run time knows, such as the index of a time loop. A dict is first taken
 * for a plain one. If such a key turns up, it is made again as a Numbered of lib/_sequences.py. */
#include "frontend/eval/module.h"
#include "frontend/flow/flow.h"

Value flow_new_dict(Eval *eval, Value dict) {
    if (eval->now.in_setup || eval->now.frame->module->is_library)
        return dict;
    uint64_t place = eval->trace = trace_mix(eval->trace, 11);
    if (!flow_lesson(eval, place)) {
        const Trap *trap = flow_trap(eval, (Trap){place, 1, eval->heap.clock, NULL});
        map_put(eval->arena, &eval->origins, dict.object, trap);
        return dict;
    }
    Value numbered =
        eval_call_with(eval, eval_library_name(eval, "_sequences", "Numbered"), &dict, 1);
    /* It is a dict only in name, so the methods that it inherits must not see an empty one. */
    Trap refusal = {.problem = "a dict whose keys only the run time knows can be indexed and "
                               "iterated over, but no more; use a list"};
    heap_save(eval, numbered.object)->payload =
        (Value){.kind = VALUE_TRAP, .trap = flow_trap(eval, refusal)};
    return numbered;
}

void flow_meet_key(Eval *eval, const Object *dict, Size key) {
    key = flow_simplify(eval->now.facts, key);
    flow_prefer_known(eval, key);
    const Trap *trap = map_get(&eval->origins, dict);
    if (size_is_constant(key))
        return;
    if (trap)
        flow_try_spring(eval, trap);
    if (dict->born == 0)
        eval_unsupported(eval, "this key must be known at compile time, but depends on the input; "
                               "to keep masks or tables by length, use functools.lru_cache");
}
