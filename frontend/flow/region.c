/* Regions: forking at a run-time condition, and joining what the two ways leave. */
#include "frontend/flow/pattern.h"

enum { MOST_FORKS = 20000 };

typedef struct Answer {
    uint64_t decision;
    Size condition; /* NULL if a replay computes it anew */
    bool holds;
    const struct Answer *older;
} Answer;

/* What is known of older sizes may spare a replay the decision, and another then has its name. */
static bool applies(const Answer *answer, uint64_t decision, Size condition) {
    return answer->decision == decision && (!answer->condition || answer->condition == condition);
}

/* All that a region has emitted before a fork is emitted again in each branch. To keep that short,
 * the statement that forks is given a region of its own. */
static void narrow_the_region(Eval *eval) {
    const Region *region = eval->now.region;
    const IrNode *last = eval->now.builder.block->last;
    bool has_emitted = last && last != region->last;
    for (const Statement *at = eval->now.statements; at != region->statements; at = at->outer) {
        if (has_emitted || at->is_step)
            flow_try_spring(eval, &(Trap){at->place, 1, region->epoch, NULL});
    }
}

bool flow_decide(Eval *eval, Size condition) {
    uint64_t decision = eval->trace = trace_mix(eval->trace, 3);
    condition = flow_simplify(eval->now.facts, condition);
    if (size_is_constant(condition))
        return condition->value != 0;
    /* What a replay computes anew has new symbols, so facts alone cannot answer for it. */
    for (const Answer *answer = eval->now.answers; answer; answer = answer->older) {
        if (applies(answer, decision, condition)) {
            flow_assume(eval, answer->holds ? condition : size_not(condition));
            return answer->holds;
        }
    }
    if (!eval->now.region)
        eval_unsupported(eval, "this condition must be known at compile time");
    flow_uncover_ones(eval, condition);
    narrow_the_region(eval);
    eval_throw(eval, (Thrown){THROW_FORK, eval_location(eval), .condition = condition,
                              .decision = decision});
}

Attempt flow_begin(Eval *eval) {
    return (Attempt){heap_checkpoint(eval), eval->now.builder.block->last, eval->now.facts};
}

static void erase_after(IrBlock *block, const IrNode *last) {
    while (block->last != last)
        ir_erase(block->last);
}

void flow_undo(Eval *eval, const Attempt *attempt) {
    heap_rollback(eval, attempt->heap);
    erase_after(eval->now.builder.block, attempt->last);
    eval->now.facts = attempt->facts;
}

typedef struct {
    const Region *region;
    Value result;
} Exploration;

static void explore(Eval *eval, void *data);

typedef struct {
    const Region *region;
    Thrown thrown; /* the fork itself */
    IrNode *node;
    Object *result; /* its payload is the region's value */
    int first_size;
    int64_t epoch;
    Changes changes[2];
    const Fact *facts[2];
} Fork;

static Size side_condition(const Fork *fork, int side) {
    return side == 0 ? fork->thrown.condition : size_not(fork->thrown.condition);
}

static void give_answer(Eval *eval, const Fork *fork, int side) {
    Size condition = fork->thrown.condition;
    bool is_older = condition->newest < fork->region->first_size;
    Answer answer = {fork->thrown.decision, is_older ? condition : NULL, side == 0,
                     eval->now.answers};
    eval->now.answers = arena_copy(eval->arena, &answer, sizeof answer);
    flow_assume(eval, side_condition(fork, side));
}

/* False if this side threw. */
static bool run_side(Eval *eval, Fork *fork, int side) {
    Context outer = eval->now;
    Checkpoint checkpoint = heap_checkpoint(eval);
    eval->now.builder.block = fork->node->blocks[side];
    give_answer(eval, fork, side);
    Exploration exploration = {.region = fork->region};
    bool done = eval_protect(eval, explore, &exploration);
    if (done) {
        heap_save(eval, fork->result)->payload = exploration.result;
        fork->changes[side] = heap_changes(eval, checkpoint, fork->epoch);
        fork->facts[side] = eval->now.facts;
    } else if (eval->thrown.kind == THROW_EXCEPTION) {
        Thrown thrown = eval->thrown;
        thrown.message = thrown_message(eval, &thrown);
        eval->thrown = thrown;
    }
    heap_rollback(eval, checkpoint);
    eval->now = outer;
    return done;
}

static Trap stepping_aside(const Region *region, const char *problem) {
    return region->failure ? *region->failure : (Trap){region->place, 1, region->epoch, problem};
}

static _Noreturn void fail_to_join(Eval *eval, const Fork *fork, const char *conflict) {
    Trap trap = stepping_aside(fork->region, NULL);
    trap.problem =
        trap.problem ? arena_printf(eval->arena, "%s: %s", trap.problem, conflict) : conflict;
    flow_try_spring(eval, &trap);
    eval_throw(eval, (Thrown){THROW_UNSUPPORTED, fork->thrown.where, .message = trap.problem});
}

static void yield_nothing(Eval *eval, IrBlock *block) {
    IrBuilder builder = ir_builder_at_end(block, eval_location(eval));
    ir_yield(&builder, NULL, 0);
}

/* A side that raises does not join. It becomes a check, and the other side goes on alone. */
static void turn_into_check(Eval *eval, const Fork *fork, int side, const Thrown *thrown) {
    Sizes values = {0};
    const char *text = eval_expand_marks(eval, thrown->message, &values);
    bool needs_block = false;
    for (int i = 0; i < values.count; i++)
        needs_block |= values.items[i]->newest >= fork->first_size;

    IrBuilder builder = eval->now.builder;
    builder.location = thrown->where;
    if (!needs_block) {
        ir_erase(fork->node);
        ir_require(&builder, side_condition(fork, !side), text, values.items, values.count);
        return;
    }
    builder.block = fork->node->blocks[side];
    ir_check(&builder, eval_size(eval, 0), text, values.items, values.count);
    erase_after(fork->node->blocks[!side], NULL);
    yield_nothing(eval, fork->node->blocks[0]);
    yield_nothing(eval, fork->node->blocks[1]);
}

static void yield_side(Eval *eval, const Fork *fork, int side, const Roots *roots) {
    Context outer = eval->now;
    Checkpoint checkpoint = heap_checkpoint(eval);
    heap_apply(eval, &fork->changes[side]);
    eval->now.builder.block = fork->node->blocks[side];
    eval->now.facts = fork->facts[side];
    Leaves leaves = roots_flatten(eval, roots, NULL, &fork->changes[side]);
    leaves_yield(eval, &leaves);
    heap_rollback(eval, checkpoint);
    eval->now = outer;
}

/* An int that was chosen by a condition is a sum, in which the condition's own terms recur. */
static void note_choice(Eval *eval, Size condition, const Trap *origin) {
    flow_note_origin(eval, condition, origin);
    for (int i = 0; i < 2 && (condition->kind == SIZE_ADD || condition->kind == SIZE_MUL); i++) {
        Size term = i == 0 ? condition->left : condition->right;
        if (term->kind != SIZE_SYMBOL)
            note_choice(eval, term, origin);
    }
}

static Value join_sides(Eval *eval, const Fork *fork) {
    Size condition = fork->thrown.condition;
    bool can_step_aside = !fork->region->failure;
    Join join = {
        .eval = eval,
        .base = &fork->changes[0],
        .side = &fork->changes[1],
        .first_size = fork->first_size,
        .epoch = fork->epoch,
        .condition = condition,
        .can_split = can_step_aside,
        .is_last_resort = !can_step_aside && fork->region->failure->level == 0,
        .trap = stepping_aside(fork->region, NULL),
    };
    bool has_stopped[] = {flow_has_stopped(eval, join.base, fork->facts[0]),
                          flow_has_stopped(eval, join.side, fork->facts[1])};
    if (has_stopped[0] != has_stopped[1])
        join.stopped = &fork->changes[has_stopped[1]];
    Roots roots = {0};
    bool changed = false;
    if (!roots_widen(&join, &roots, false, &changed)) {
        join_spring_stale(&join);
        fail_to_join(eval, fork, join.conflict);
    }
    yield_side(eval, fork, 0, &roots);
    yield_side(eval, fork, 1, &roots);
    ir_finish(fork->node);

    const Trap *origin = can_step_aside ? flow_trap(eval, join.trap) : NULL;
    note_choice(eval, condition, origin);
    flow_note_origin(eval, size_not(condition), origin);
    ResultSupply results =
        supply_results(fork->node, 0, pattern_alias_trap(eval, join.trap), origin);
    roots_build(eval, &roots, &results.supply);
    IrBlock *const *blocks = fork->node->blocks;
    if (fork->node->results.count == 0 && blocks[0]->first == blocks[0]->last &&
        blocks[1]->first == blocks[1]->last)
        ir_erase(fork->node);
    return fork->result->contents.payload;
}

static Value run_fork(Eval *eval, const Region *region, const Thrown *thrown) {
    if (++eval->forks > MOST_FORKS) {
        Thrown limit = {THROW_LIMIT, thrown->where,
                        .message = "too many ways through the model depend on run-time conditions"};
        eval_throw(eval, limit);
    }
    Fork fork = {
        .region = region, .thrown = *thrown, .result = heap_new(eval, VALUE_STORAGE, NULL)};
    fork.first_size = eval->module->sizes.count;
    fork.epoch = eval->heap.clock + 1;
    eval->now.builder.location = thrown->where;
    fork.node = ir_begin_if(&eval->now.builder, thrown->condition);
    for (int side = 0; side < 2; side++) {
        if (run_side(eval, &fork, side))
            continue;
        Thrown failure = eval->thrown;
        if (failure.kind == THROW_EXCEPTION && failure.is_gap)
            failure.kind = THROW_UNSUPPORTED;
        if (failure.kind != THROW_EXCEPTION)
            eval_throw(eval, failure);
        if (!region->failure && eval_would_catch(eval, failure.handlers, failure.exception))
            fail_to_join(eval, &fork, failure.message);
        turn_into_check(eval, &fork, side, &failure);

        const Answer *answers = eval->now.answers;
        Exploration survivor = {.region = region};
        give_answer(eval, &fork, !side);
        explore(eval, &survivor);
        eval->now.answers = answers;
        return survivor.result;
    }
    return join_sides(eval, &fork);
}

static void run_body(Eval *eval, void *data) {
    Exploration *exploration = data;
    eval->trace = exploration->region->place;
    exploration->result = exploration->region->body(eval, exploration->region->data);
}

/* At a fork the IR so far stays, since it computes the condition, but the heap goes back. */
static void explore(Eval *eval, void *data) {
    Exploration *exploration = data;
    eval_check_depth(eval);
    Checkpoint checkpoint = heap_checkpoint(eval);
    if (eval_protect(eval, run_body, exploration)) {
        heap_commit(eval, checkpoint);
        return;
    }
    Thrown thrown = eval->thrown;
    if (thrown.kind != THROW_FORK)
        eval_throw(eval, thrown);
    heap_rollback(eval, checkpoint);
    exploration->result = run_fork(eval, exploration->region, &thrown);
}

static bool run_region(Eval *eval, Region *region, Value *result) {
    while (region->failure || flow_lesson(eval, region->place) == 0) {
        Attempt attempt = flow_begin(eval);
        region->epoch = attempt.heap.epoch;
        region->last = attempt.last;
        region->first_size = eval->module->sizes.count;
        region->statements = eval->now.statements;
        region->outer = eval->now.region;
        eval->now.region = region;
        Exploration exploration = {.region = region};
        bool done = eval_protect(eval, explore, &exploration);
        eval->now.region = region->outer;
        if (done) {
            heap_commit(eval, attempt.heap);
            eval->trace = trace_mix(region->place, 1);
            *result = exploration.result;
            return true;
        }
        if (eval->thrown.kind != THROW_REPLAY || eval->thrown.target != region)
            eval_throw(eval, eval->thrown);
        flow_undo(eval, &attempt);
    }
    eval->trace = region->place;
    return false;
}

bool flow_try_region(Eval *eval, RegionBody body, void *data, Value *result) {
    if (eval->now.in_setup)
        return false;
    return run_region(eval, &(Region){.place = eval->trace, .body = body, .data = data}, result);
}

Value flow_region(Eval *eval, RegionBody body, void *data) {
    uint64_t place = eval->trace;
    Value result;
    if (!flow_try_region(eval, body, data, &result))
        result = body(eval, data);
    eval->trace = trace_mix(place, 1);
    return result;
}

Value flow_closed_region(Eval *eval, const Trap *failure, RegionBody body, void *data) {
    Value result = value_unset();
    run_region(eval, &(Region){eval->trace, .failure = failure, .body = body, .data = data},
               &result);
    return result;
}
