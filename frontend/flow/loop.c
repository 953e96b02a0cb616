/* Running a loop: unrolled, or with its first steps peeled and the rest traced. */
#include "frontend/flow/loop.h"

#include "frontend/eval/module.h"
#include "frontend/eval/sequence.h"

enum {
    MOST_PEELS = 2,
    LONGEST_SHORT_LOOP = 4,   /* over layers, gates or axes: always unrolled */
    LONGEST_SHORT_WHILE = 12, /* its length shows only as it runs */
};

/* Each loop has several lessons to learn, and so several places. */
enum {
    LESSON_PEELS = 4,
    LESSON_UNROLL,
    LESSON_TRACE,
    LESSON_STEPS_FORK,
    LESSON_FIRST_STRETCH,
    LESSON_LATER_STRETCH,
    FIRST_STEP
};
enum { TRACE_AS_LONG = 1, TRACE_AS_UNKNOWN };

static uint64_t place_of(const Loop *loop, int64_t which) {
    return trace_mix(loop->place, (uint64_t)which);
}

Size loop_flag(Eval *eval, const Loop *loop, LoopFlag flag) {
    return eval_condition(eval, loop->flags->contents.items[flag]);
}

void loop_set_flag(Eval *eval, const Loop *loop, LoopFlag flag, Size condition) {
    heap_save(eval, loop->flags)->items[flag] = value_of_condition(condition);
}

Size loop_goes_on(Eval *eval, const Loop *loop) {
    bool is_listed = false;
    Size has_more = loop->test ? loop_flag(eval, loop, LOOP_TEST_HELD)
                               : size_le(eval_size(eval, 1),
                                         iterator_remaining(eval, loop->iterator, &is_listed));
    return flow_simplify(eval->now.facts,
                         size_and(size_not(loop_flag(eval, loop, LOOP_STOPPED)), has_more));
}

Flow flow_end_step(Eval *eval, Flow flow) {
    if (flow == FLOW_RETURN)
        loop_set_flag(eval, eval->now.loop, LOOP_RETURNED, eval_size(eval, 1));
    if (flow == FLOW_RETURN || flow == FLOW_BREAK)
        loop_set_flag(eval, eval->now.loop, LOOP_STOPPED, eval_size(eval, 1));
    return FLOW_NORMAL;
}

static Value test_again(Eval *eval, void *data) {
    const Loop *loop = data;
    bool holds = !flow_decide(eval, loop_flag(eval, loop, LOOP_STOPPED));
    return holds ? value_of_condition(eval_test(eval, loop->test)) : value_bool(false);
}

void loop_step(Eval *eval, const Loop *loop, Value item) {
    flow_end_step(eval, loop->body->take(eval, item, loop->body->data));
    if (!loop->test)
        return;
    Value holds = size_is_constant(loop_flag(eval, loop, LOOP_STOPPED))
                      ? test_again(eval, (void *)loop)
                      : flow_region(eval, test_again, (void *)loop);
    loop_set_flag(eval, loop, LOOP_TEST_HELD, eval_condition(eval, holds));
}

/* A step that a generator runs, from inside loops of its own. */
static Flow take_yielded(Eval *eval, Value item, void *data) {
    Loop *inner = eval->now.loop;
    eval->now.loop = data;
    loop_step(eval, data, item);
    eval->now.loop = inner;
    return flow_decide(eval, loop_flag(eval, data, LOOP_STOPPED)) ? FLOW_BREAK : FLOW_NORMAL;
}

bool flow_has_stopped(Eval *eval, const Changes *heap, const Fact *facts) {
    if (!eval->now.loop)
        return false;
    Value stopped = heap_contents(heap, eval->now.loop->flags)->items[LOOP_STOPPED];
    return size_is(flow_simplify(facts, value_size(eval, stopped)), 1);
}

static Trap losing_trap(const Loop *loop, const Frame *frame, int slot) {
    return (Trap){trace_mix(trace_mix(loop->place, frame->id), (uint64_t)slot), 1, loop->epoch,
                  "a variable was lost"};
}

bool flow_lose_variable(Eval *eval, const Frame *frame, int slot) {
    Loop *loop = eval->now.loop;
    if (flow_lesson(eval, losing_trap(loop, frame, slot).place))
        return false;
    VEC_PUSH(eval->arena, &loop->lost, (Variable){frame, slot});
    return true;
}

static void trap_lost_variables(Eval *eval, const Loop *loop) {
    for (int i = 0; i < loop->lost.count; i++) {
        Variable lost = loop->lost.items[i];
        Trap trap = losing_trap(loop, lost.frame, lost.slot);
        if (!flow_lesson(eval, trap.place))
            heap_save(eval, lost.frame->variables)->items[lost.slot] =
                (Value){.kind = VALUE_TRAP, .trap = flow_trap(eval, trap)};
    }
}

Trap loop_unrolling_trap(const Loop *loop) {
    return (Trap){place_of(loop, LESSON_UNROLL), loop->can_unroll, loop->epoch,
                  "the steps of this loop differ in a way that only the run time could tell"};
}

Trap loop_peeling_trap(Eval *eval, const Loop *loop) {
    Trap trap = loop_unrolling_trap(loop);
    int peels = flow_lesson(eval, place_of(loop, LESSON_PEELS));
    if (peels < MOST_PEELS) {
        trap.place = place_of(loop, LESSON_PEELS);
        trap.level = peels + 1;
    }
    return trap;
}

typedef struct {
    const Loop *loop;
    int64_t index;
    Size runs;
    Value item;
} Step;

static Value run_step(Eval *eval, void *data) {
    const Step *step = data;
    if (flow_decide(eval, step->runs))
        loop_step(eval, step->loop, step->item);
    return value_none();
}

static void step_if(Eval *eval, const Loop *loop, int64_t index, Size runs, Value item) {
    eval_spend(eval, 1);
    eval->trace = place_of(loop, FIRST_STEP + 2 * index);
    Step step = {loop, index, runs, item};
    Statement bare = {place_of(loop, LESSON_STEPS_FORK), true, eval->now.statements};
    if (!eval->now.in_setup && flow_lesson(eval, bare.place)) {
        flow_region(eval, run_step, &step);
        return;
    }
    /* A region saves all that each step changes, which a long list would make quadratic. */
    eval->now.statements = &bare;
    run_step(eval, &step);
    eval->now.statements = bare.outer;
}

/* After a `break` that only the run time can see, every later step runs under a condition. */
static void unroll_for(Eval *eval, const Loop *loop) {
    bool may_have_stopped = false;
    for (int64_t index = 0;; index++) {
        Size stopped = loop_flag(eval, loop, LOOP_STOPPED);
        Size runs = size_is(stopped, 0) ? eval_size(eval, 1) : size_not(stopped);
        Value item = size_is(runs, 0) ? value_unset() : iterator_next(eval, loop->iterator);
        if (!value_is_set(item))
            break;
        may_have_stopped |= !size_is_constant(runs);
        step_if(eval, loop, index, runs, item);
    }
    if (may_have_stopped && value_same(loop->iterable, loop->iterator)) {
        const Trap *trap = flow_trap(
            eval, (Trap){.problem = "only the run time knows where this iterator stopped"});
        heap_save(eval, loop->iterator.object)->payload = (Value){.kind = VALUE_TRAP, .trap = trap};
    }
}

static void unroll_while(Eval *eval, const Loop *loop) {
    int64_t work = eval->tensor_work;
    for (int64_t index = 0;; index++) {
        Size runs = loop_goes_on(eval, loop);
        if (size_is(runs, 0))
            return;
        Trap trap = {place_of(loop, LESSON_TRACE), TRACE_AS_UNKNOWN, loop->epoch,
                     "only the run time knows how long this loop runs"};
        if (!size_is_constant(runs))
            flow_spring(eval, &trap);
        trap.level = TRACE_AS_LONG;
        if (index >= LONGEST_SHORT_WHILE && eval->tensor_work > work)
            flow_try_spring(eval, &trap);
        step_if(eval, loop, index, runs, value_unset());
    }
}

void loop_try_nesting(Eval *eval, const Loop *loop, const IrNode *node) {
    Period period = node->op == OP_LOOP && !loop->test ? loop_find_period(eval, node) : (Period){0};
    if (period.later < 2)
        return;
    /* The first stretch takes in the steps that were peeled. */
    flow_learn(eval, place_of(loop, LESSON_FIRST_STRETCH),
               period.first + flow_lesson(eval, place_of(loop, LESSON_PEELS)));
    flow_try_spring(eval,
                    &(Trap){place_of(loop, LESSON_LATER_STRETCH), period.later, loop->epoch, NULL});
}

/* Serving an empty input as well would double all the code that follows. */
static void refuse_empty_input(Eval *eval, Size runs) {
    if (flow_holds_unless_empty(eval, runs))
        flow_check(eval, runs, "RuntimeError", "this loop needs an input that is not empty");
}

static Flow take_position(Eval *eval, Value position, void *data) {
    const Loop *loop = data;
    return take_yielded(eval, iterator_peek(eval, loop->iterator, value_size(eval, position)),
                        data);
}

static void run_nested(Eval *eval, const Loop *loop, Size count) {
    if (flow_lesson(eval, place_of(loop, LESSON_PEELS)))
        refuse_empty_input(eval, loop_goes_on(eval, loop));
    Value arguments[] = {value_of_size(count),
                         value_int(flow_lesson(eval, place_of(loop, LESSON_FIRST_STRETCH))),
                         value_int(flow_lesson(eval, place_of(loop, LESSON_LATER_STRETCH)))};
    Value positions = eval_call_with(eval, eval_library_name(eval, "_stretches", "positions"),
                                     arguments, COUNT_OF(arguments));
    generator_drive(eval, positions.object, &(Consumer){take_position, (void *)loop}, false);
    iterator_skip(eval, loop->iterator, count);
}

static void run_from(Eval *eval, const Loop *loop, int64_t peeled);

static Value peel_step(Eval *eval, void *data) {
    const Step *step = data;
    const Loop *loop = step->loop;
    if (flow_try_decide(eval, size_not(step->runs), OPTIONAL_EMPTY_LOOP))
        return value_none();
    flow_check(eval, step->runs, "RuntimeError",
               "this loop needs at least %z step(s) to give its variables their types",
               eval_size(eval, step->index + 1));
    Value item =
        loop->test ? value_unset() : iterator_peek(eval, loop->iterator, eval_size(eval, 0));
    if (!loop->test)
        iterator_skip(eval, loop->iterator, eval_size(eval, 1));
    step_if(eval, loop, step->index, eval_size(eval, 1), item);
    run_from(eval, loop, step->index + 1);
    return value_none();
}

static void run_from(Eval *eval, const Loop *loop, int64_t peeled) {
    Size runs = loop_goes_on(eval, loop);
    eval->trace = place_of(loop, FIRST_STEP + 2 * peeled + 1);
    if (size_is(runs, 0))
        return;
    if (peeled >= flow_lesson(eval, place_of(loop, LESSON_PEELS))) {
        loop_trace(eval, loop);
        return;
    }
    refuse_empty_input(eval, runs);
    flow_region(eval, peel_step, &(Step){loop, peeled, runs, value_unset()});
}

static void run_for(Eval *eval, Loop *loop) {
    loop->iterator = iterator_of(eval, loop->iterable);
    if (generator_is_fresh(loop->iterator)) {
        generator_drive(eval, loop->iterator.object, &(Consumer){take_yielded, loop}, false);
        if (size_is(loop_flag(eval, loop, LOOP_STOPPED), 0))
            heap_save(eval, loop->iterator.object)->payload = eval_iterator_over(eval, (Values){0});
        return;
    }
    bool is_listed = false;
    Size count = iterator_remaining(eval, loop->iterator, &is_listed);
    count = count ? flow_simplify(eval->now.facts, count) : NULL;
    loop->can_unroll = !count || size_is_constant(count);
    if (!count || (loop->can_unroll &&
                   (is_listed || count->value <= LONGEST_SHORT_LOOP || eval->now.in_setup ||
                    flow_lesson(eval, place_of(loop, LESSON_UNROLL)))))
        unroll_for(eval, loop);
    else {
        if (flow_lesson(eval, place_of(loop, LESSON_LATER_STRETCH)))
            run_nested(eval, loop, count);
        else
            run_from(eval, loop, 0);
        iterator_finish(eval, loop->iterator);
    }
}

static void run_while(Eval *eval, Loop *loop) {
    Size holds = eval_test(eval, loop->test);
    loop_set_flag(eval, loop, LOOP_TEST_HELD, holds);
    int tracing = flow_lesson(eval, place_of(loop, LESSON_TRACE));
    loop->can_unroll = size_is_constant(holds) && tracing != TRACE_AS_UNKNOWN;
    if (loop->can_unroll && (tracing == 0 || flow_lesson(eval, place_of(loop, LESSON_UNROLL))))
        unroll_while(eval, loop);
    else
        run_from(eval, loop, 0);
}

static Value run_steps(Eval *eval, void *data) {
    Loop *loop = data;
    Loop *outer = eval->now.loop;
    loop->epoch = eval->heap.clock;
    eval->now.loop = loop;
    if (loop->test)
        run_while(eval, loop);
    else
        run_for(eval, loop);
    eval->now.loop = outer;
    trap_lost_variables(eval, loop);
    return value_none();
}

static LoopExit run_loop(Eval *eval, Loop loop) {
    Value flags[LOOP_FLAG_COUNT] = {value_bool(false), value_bool(false), value_bool(false)};
    loop.flags = value_tuple(eval, flags, LOOP_FLAG_COUNT).object;
    loop.place = eval->trace;
    flow_region(eval, run_steps, &loop);
    return (LoopExit){loop_flag(eval, &loop, LOOP_STOPPED), loop_flag(eval, &loop, LOOP_RETURNED)};
}

LoopExit flow_for(Eval *eval, Value iterable, const Consumer *body) {
    return run_loop(eval, (Loop){.iterable = iterable, .body = body});
}

LoopExit flow_while(Eval *eval, const Ast *test, const Consumer *body) {
    return run_loop(eval, (Loop){.test = test, .body = body});
}

static Flow append_item(Eval *eval, Value item, void *list) {
    list_append(eval, list, item);
    return FLOW_NORMAL;
}

Value flow_collect(Eval *eval, Value iterable) {
    Value list = value_list(eval, NULL, 0);
    flow_for(eval, iterable, &(Consumer){append_item, list.object});
    return list;
}
