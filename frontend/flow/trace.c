/* Making a loop of the IR: the body is tried with a symbolic index, and whatever it changes is
 * carried in the next trial, until a trial changes nothing more. */
#include "frontend/flow/loop.h"
#include "frontend/flow/pattern.h"
#include "frontend/tensor/gradient.h"

/* A short loop is unrolled after all if it changes a shape, or only fills a list. */
enum { MOST_TRIALS = 64, LONGEST_SHORT_TRACE = 16 };

/* A loop that may stop early is a `while`, which carries its condition and its index first. */
enum { OWN_CARRIED_COUNT = 2 };

typedef struct {
    const Loop *loop;
    uint64_t place;
    Size runs;  /* whether there is a first step */
    Size count; /* of the steps if none stops the loop; NULL if only the test can tell */
    bool may_stop;
    bool does_work; /* on tensors */
    bool recurs;    /* carries a tensor, besides those that it lists */
    Roots roots;
    int first_size;
    int64_t epoch;
    const Trap *peeling, *unrolling, *aliasing;

    IrNode *node;
    Size index;
} Trace;

typedef struct {
    Supply supply;
    const Trace *trace;
    IrValue **first;
} CarrySupply;

static Size carry_size(Eval *eval, Supply *supply, Size lower, Size upper) {
    CarrySupply *carry = (CarrySupply *)supply;
    Size symbol = ir_carry(carry->trace->node, *carry->first++, NULL)->symbol;
    supply_bound(symbol, lower, upper);
    flow_note_origin(eval, symbol, carry->trace->unrolling);
    return symbol;
}

static Value carry_tensor(Eval *eval, Supply *supply, const IrType *type) {
    CarrySupply *carry = (CarrySupply *)supply;
    return tensor_wrap(eval, ir_carry(carry->trace->node, *carry->first++, type));
}

/* Emits the loop's node, and leaves the builder and the heap as they are at the start of a step. */
static void begin_trial(Eval *eval, Trace *trace) {
    Size zero = eval_size(eval, 0);
    Leaves leaves = roots_flatten(eval, &trace->roots, zero, NULL);
    IrValue **first = ARENA_ARRAY(eval->arena, IrValue *, leaves.count);
    for (int i = 0; i < leaves.count; i++)
        first[i] = leaf_value(eval, &leaves.items[i]);

    IrBuilder *builder = eval_builder(eval);
    if (trace->may_stop) {
        IrValue *start = ir_size_value(builder, zero);
        trace->node = ir_begin_while(builder, trace->runs);
        trace->index = ir_carry(trace->node, start, NULL)->symbol;
        trace->index->symbol->name = "t";
        supply_bound(trace->index, zero, NULL);
    } else {
        trace->node = ir_begin_loop(builder, trace->count);
        trace->index = ir_loop_index(trace->node);
    }
    builder->block = trace->node->blocks[0];
    if (trace->may_stop && trace->count)
        flow_assume(eval, size_lt(trace->index, trace->count));
    flow_note_origin(eval, trace->index, trace->unrolling);

    CarrySupply carry = {{carry_size, carry_tensor, trace->index, trace->aliasing}, trace, first};
    roots_build(eval, &trace->roots, &carry.supply);
    loop_set_flag(eval, trace->loop, LOOP_STOPPED, zero);
    loop_set_flag(eval, trace->loop, LOOP_RETURNED, zero);
}

static Value run_step(Eval *eval, void *data) {
    const Trace *trace = data;
    const Loop *loop = trace->loop;
    if (loop->test) {
        loop_step(eval, loop, value_unset());
        return value_none();
    }
    bool is_listed = false;
    Size before = iterator_remaining(eval, loop->iterator, &is_listed);
    loop_step(eval, loop, iterator_peek(eval, loop->iterator, trace->index));
    if (iterator_remaining(eval, loop->iterator, &is_listed) != before)
        eval_unsupported(eval, "a loop of run-time length must not change what it iterates over");
    return value_none();
}

static void run_trial(Eval *eval, void *data) {
    Trace *trace = data;
    eval->trace = trace->place;
    flow_closed_region(eval, trace->peeling, run_step, trace);
}

/* The failure may be only that of a symbolic step, and then real ones do better. */
static _Noreturn void give_up(Eval *eval, const Trace *trace, Thrown thrown) {
    if (thrown.kind == THROW_EXCEPTION || thrown.kind == THROW_UNSUPPORTED)
        flow_try_spring(eval, trace->unrolling);
    bool follows_a_good_step = trace->roots.count > 0 || trace->peeling->level > 1;
    bool may_be_intended = thrown.is_deliberate || thrown.handlers || follows_a_good_step;
    if (thrown.kind == THROW_EXCEPTION && !thrown.is_gap && may_be_intended)
        flow_try_spring(eval, trace->peeling);
    if (thrown.kind == THROW_EXCEPTION) /* the step's own sizes are gone with it */
        thrown.message = eval_forget_marks(eval, thrown_message(eval, &thrown), trace->first_size);
    eval_throw(eval, thrown);
}

/* Whether what is carried has had to change. */
static bool widen(Eval *eval, Trace *trace, const Attempt *attempt) {
    Changes before = heap_originals(eval, attempt->heap, trace->epoch);
    Join join = {
        .eval = eval,
        .base = &before,
        .facts = eval->now.facts,
        .first_size = trace->first_size,
        .epoch = trace->epoch,
        .index = trace->index,
        .is_last_resort = trace->peeling->level == 0,
        .is_patient = trace->peeling->place == trace->unrolling->place,
        .trap = *trace->peeling,
    };
    bool changed = false;
    bool fits = roots_widen(&join, &trace->roots, false, &changed);
    trace->does_work |= fits && (join.saw_tensor || join.saw_listed_tensor);
    trace->recurs |= join.saw_tensor;
    bool is_short =
        trace->count && size_proves_le(trace->count, eval_size(eval, LONGEST_SHORT_TRACE));
    if (!trace->does_work || (is_short && fits && (join.saw_varying_axis || !trace->recurs)))
        flow_try_spring(eval, trace->unrolling);
    if (!fits) {
        join_spring_stale(&join);
        Trap trap = *trace->peeling;
        trap.problem = join.stale
                           ? join.conflict
                           : arena_printf(eval->arena, "a type keeps changing in this loop: %s",
                                          join.conflict);
        flow_spring(eval, &trap);
    }
    return changed;
}

/* The number of steps of a `while` whose test compares a counter with a limit; else NULL. */
static Size count_by_test(Eval *eval, const Trace *trace, Size holds) {
    bool is_negated = holds->kind != SIZE_LE;
    Size comparison = is_negated ? size_not(holds) : holds;
    if (comparison->kind != SIZE_LE)
        return NULL;
    Size slack = size_sub(comparison->right, comparison->left);
    slack = is_negated ? size_plus(size_times(slack, -1), -1) : slack;
    Size slope = size_coefficient(slack, trace->index);
    if (!slope || !size_proves_le(slope, eval_size(eval, -1)))
        return NULL;
    Size zero = eval_size(eval, 0);
    Size at_entry = size_substitute(slack, trace->index, eval_size(eval, -1));
    if (at_entry->newest >= trace->first_size ||
        flow_simplify(eval->now.facts, size_le(zero, at_entry)) != trace->runs)
        return NULL;
    return size_max(size_plus(size_div(at_entry, size_times(slope, -1)), 1), zero);
}

/* Whether the kind of node has had to change. */
static bool revise_form(Eval *eval, Trace *trace, bool is_settled) {
    bool stops = !size_is(loop_flag(eval, trace->loop, LOOP_STOPPED), 0);
    if (stops && !trace->may_stop) {
        trace->may_stop = true;
        return true;
    }
    if (stops || trace->count || !is_settled)
        return false;
    trace->count = count_by_test(eval, trace, loop_flag(eval, trace->loop, LOOP_TEST_HELD));
    trace->may_stop = !trace->count;
    return trace->count != NULL;
}

static void yield_step(Eval *eval, const Trace *trace) {
    Size steps = size_plus(trace->index, 1);
    Leaves leaves = {0};
    if (trace->may_stop) {
        Size has_more = trace->count ? size_lt(steps, trace->count)
                                     : loop_flag(eval, trace->loop, LOOP_TEST_HELD);
        Size stopped = loop_flag(eval, trace->loop, LOOP_STOPPED);
        VEC_PUSH(eval->arena, &leaves, (Leaf){.size = size_and(size_not(stopped), has_more)});
        VEC_PUSH(eval->arena, &leaves, (Leaf){.size = steps});
    }
    Leaves carried = roots_flatten(eval, &trace->roots, steps, NULL);
    for (int i = 0; i < carried.count; i++)
        VEC_PUSH(eval->arena, &leaves, carried.items[i]);
    leaves_yield(eval, &leaves);
}

static void review_gradients(Eval *eval, const Trace *trace, const struct Review *since) {
    const IrNode *request =
        gradient_review(eval, since, trace->node, trace->epoch, trace->loop->epoch);
    if (!request)
        return;
    loop_try_nesting(eval, trace->loop, trace->node);
    flow_try_spring(eval, trace->unrolling);
    const char *message = "this gradient flows back into earlier steps of the enclosing loop; "
                          "detach() the state that the loop carries. For windows of several "
                          "steps, loop over split() and then over each piece";
    eval_throw(eval, (Thrown){THROW_UNSUPPORTED, request->location, .message = message});
}

static void take_results(Eval *eval, const Trace *trace) {
    ir_finish(trace->node);
    ResultSupply results = supply_results(trace->node, trace->may_stop ? OWN_CARRIED_COUNT : 0,
                                          trace->aliasing, trace->unrolling);
    Size steps = trace->count;
    if (trace->may_stop) {
        steps = trace->node->results.items[1]->symbol;
        supply_bound(steps, size_is(trace->runs, 1) ? trace->runs : NULL, trace->count);
        flow_note_origin(eval, steps, trace->unrolling);
    }
    results.supply.steps = steps;
    roots_build(eval, &trace->roots, &results.supply);
    if (!trace->loop->test)
        iterator_skip(eval, trace->loop->iterator, steps);
}

void loop_trace(Eval *eval, const Loop *loop) {
    bool is_listed = false;
    Trace trace = {.loop = loop, .place = eval->trace, .runs = loop_goes_on(eval, loop)};
    if (!loop->test)
        trace.count =
            flow_simplify(eval->now.facts, iterator_remaining(eval, loop->iterator, &is_listed));
    trace.may_stop = !trace.count || !size_is(loop_flag(eval, loop, LOOP_STOPPED), 0);
    trace.first_size = eval->module->sizes.count;
    trace.epoch = eval->heap.clock + 1;
    trace.peeling = flow_trap(eval, loop_peeling_trap(eval, loop));
    trace.unrolling = flow_trap(eval, loop_unrolling_trap(loop));
    trace.aliasing = pattern_alias_trap(eval, *trace.peeling);

    Context outer = eval->now;
    const Ast *position = outer.frame->node;
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        Attempt attempt = flow_begin(eval);
        begin_trial(eval, &trace);
        int64_t work = eval->tensor_work;
        const struct Review *reviews = eval->reviews;
        if (!eval_protect(eval, run_trial, &trace)) {
            eval->now.builder = outer.builder;
            flow_undo(eval, &attempt);
            give_up(eval, &trace, eval->thrown);
        }
        outer.frame->node = position;
        trace.does_work |= eval->tensor_work > work;
        bool changed = widen(eval, &trace, &attempt);
        changed |= revise_form(eval, &trace, !changed);
        if (!changed) {
            yield_step(eval, &trace);
            review_gradients(eval, &trace, reviews);
        }
        eval->now.builder = outer.builder;
        if (changed) {
            flow_undo(eval, &attempt);
            continue;
        }
        heap_rollback(eval, attempt.heap);
        eval->now.facts = outer.facts;
        take_results(eval, &trace);
        return;
    }
    flow_spring(eval, trace.unrolling);
}
