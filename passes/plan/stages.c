/* Schedules a fused group, or a single op, as the stages of one nest.
 *
 * A total is ready once the sweep that adds it up has ended, so sweep k runs the reductions that
 * wait for k sweeps before them. Values of a row's shape are computed once, between sweeps. Any
 * other is computed in the sweep that first needs it; a later sweep repeats it if that is cheap,
 * and else reloads it from a stash. */
#include "passes/plan/planner.h"

enum { NOT_YET = -1, MOST_REPEATED_OPS = 3 };

typedef struct Item {
    const IrNode *node; /* NULL for an input */
    const IrType *type;
    struct Item *operands[3];
    const Home *input;
    bool is_row;     /* the same all along a sweep */
    int level;       /* how many sweeps must end before it can be computed */
    int first_sweep; /* in which it is computed first */
    bool stashed;
    PlanRef stash;
    int step, step_sweep; /* its latest step, and the sweep that holds that */
} Item;

typedef struct {
    Item *item;
    const IrValue *value;
    PlanRef ref; /* without a buffer until it is placed */
    bool overwrites_input;
    bool is_stash; /* for a while, of another item */
    int sweep;     /* in which it is stored */
} Output;

typedef struct {
    Planner *planner;
    PlanStatement *nest;
    IrType domain;
    unsigned axes;
    int sweeps;
    Map item_of; /* by value */
    VEC(Item *) items;
    VEC(Output) outputs;
} Schedule;

static bool is_reduction(const Item *item) {
    return item->node && op_is_reduction(item->node->op);
}

static Item *add_item(Schedule *schedule, const IrValue *value) {
    Item *item = ARENA_NEW(schedule->planner->arena, Item);
    *item = (Item){.type = &value->type, .is_row = true, .first_sweep = NOT_YET, .step = NOT_YET};
    for (int k = 0; k < value->type.rank; k++)
        item->is_row &= !(schedule->axes >> k & 1) || size_is(value->type.shape[k], 1);
    map_put(schedule->planner->arena, &schedule->item_of, value, item);
    VEC_PUSH(schedule->planner->arena, &schedule->items, item);
    return item;
}

static void add_input(Schedule *schedule, const IrValue *inside, const IrValue *outside) {
    Item *item = add_item(schedule, inside);
    item->input = plan_home(schedule->planner, outside);
    item->is_row |= item->input->kind != HOME_MEMORY;
}

static void add_member(Schedule *schedule, const IrNode *node) {
    Item *item = add_item(schedule, ir_result(node));
    item->node = node;
    for (int i = 0; i < node->operands.count; i++) {
        item->operands[i] = map_get(&schedule->item_of, ir_operand(node, i));
        if (item->operands[i]->level > item->level)
            item->level = item->operands[i]->level;
    }
    const IrType *type = is_reduction(item) ? &ir_operand(node, 0)->type : item->type;
    schedule->domain.rank = type->rank;
    for (int k = 0; k < type->rank; k++) {
        if (!schedule->domain.shape[k] || size_is(schedule->domain.shape[k], 1))
            schedule->domain.shape[k] = type->shape[k];
    }
    item->level += is_reduction(item);
    int sweeps = item->level + !item->is_row;
    schedule->sweeps = sweeps > schedule->sweeps ? sweeps : schedule->sweeps;
}

static void place(Schedule *schedule, Output *output, const PlanRef *ref) {
    Planner *planner = schedule->planner;
    output->ref = *ref;
    for (int i = 0; i < planner->node->operands.count; i++) {
        const Home *input = plan_home(planner, ir_operand(planner->node, i));
        output->overwrites_input |= plan_share_region(&input->ref, ref);
    }
    plan_settle(planner, output->value, ref);
}

static void add_output(Schedule *schedule, const IrValue *inside, const IrValue *outside) {
    Planner *planner = schedule->planner;
    Output output = {.item = map_get(&schedule->item_of, inside), .value = outside};
    PlanRef wanted;
    if (plan_find_destination(planner, outside, NEED_ELEMENTWISE,
                              plan_leading_layout(planner, &outside->type), &wanted))
        place(schedule, &output, &wanted);
    VEC_PUSH(planner->arena, &schedule->outputs, output);
}

/* An input's scratch that dies here. A buffer from outside the loop is left to its carried value.
 */
static const PlanRef *dying_input(Planner *planner, const IrType *type) {
    for (int i = 0; i < planner->node->operands.count; i++) {
        const IrValue *operand = ir_operand(planner->node, i);
        const PlanRef *ref = plan_reusable(planner, operand, plan_now(planner) + 1);
        if (ref && ref->buffer->space == PLAN_WORKSPACE && ref->buffer->depth == planner->depth &&
            ir_same_type(&ref->type, type) && plan_is_free_in_step(planner, ref)) {
            PlanRef dense = ref_dense(planner->pool, type, ref);
            dense.buffer = ref->buffer;
            if (ref_equal(&dense, ref))
                return ref;
        }
    }
    return NULL;
}

/* An output that no consumer placed overwrites an input, unless it could serve as a stash. */
static void place_other_outputs(Schedule *schedule) {
    Planner *planner = schedule->planner;
    bool may_overwrite = planner->options->optimise;
    for (int i = 0; i < schedule->items.count; i++)
        may_overwrite &= !schedule->items.items[i]->stashed;
    for (int i = 0; i < schedule->outputs.count; i++) {
        Output *output = &schedule->outputs.items[i];
        const IrType *type = &output->value->type;
        if (output->ref.buffer)
            continue;
        const PlanRef *dying = may_overwrite && output->sweep == schedule->sweeps - 1
                                   ? dying_input(planner, type)
                                   : NULL;
        PlanRef ref =
            dying ? *dying : plan_allocate(planner, type, plan_leading_layout(planner, type));
        place(schedule, output, &ref);
    }
}

/* Whether a short chain of cheap ops leads from one load to the item. */
static bool is_cheap_to_repeat(const Item *item, int budget) {
    if (!item->node || item->stashed)
        return true;
    Op op = item->node->op;
    if (budget == 0 || op_info(op)->class == OP_CLASS_FUNCTION || op == OP_DIV || op == OP_SQRT ||
        op == OP_FMOD)
        return false;
    const Item *source = NULL;
    for (int i = 0; i < item->node->operands.count; i++) {
        const Item *operand = item->operands[i];
        if (operand->is_row)
            continue;
        if (source && source != operand)
            return false;
        source = operand;
    }
    return !source || is_cheap_to_repeat(source, budget - 1);
}

static void demand(Item *item, int sweep) {
    if (item->is_row || !item->node)
        return;
    if (item->first_sweep == NOT_YET) {
        item->first_sweep = sweep;
        for (int i = 0; i < item->node->operands.count; i++)
            demand(item->operands[i], sweep);
    } else if (item->first_sweep != sweep && !is_cheap_to_repeat(item, MOST_REPEATED_OPS)) {
        item->stashed = true;
    }
}

/* An output is stored as soon as it is computed, unless that would overwrite an input. */
static void choose_sweeps(Schedule *schedule) {
    int last = schedule->sweeps - 1;
    for (int sweep = 0; sweep <= last; sweep++) {
        for (int i = 0; i < schedule->items.count; i++) {
            Item *item = schedule->items.items[i];
            if (is_reduction(item) && item->level == sweep + 1)
                demand(item->operands[0], sweep);
        }
    }
    for (int i = 0; i < schedule->outputs.count; i++) {
        Output *output = &schedule->outputs.items[i];
        bool early = output->item->first_sweep != NOT_YET && !output->overwrites_input;
        output->sweep = early ? output->item->first_sweep : last;
        demand(output->item, output->sweep);
    }
}

/* A stash is the item's own output, or an output that the last sweep fills, or else scratch. */
static void choose_stash(Schedule *schedule, Item *item) {
    Output *spare = NULL;
    for (int i = 0; i < schedule->outputs.count; i++) {
        Output *output = &schedule->outputs.items[i];
        if (output->overwrites_input || output->is_stash)
            continue;
        bool is_late = output->item->first_sweep == schedule->sweeps - 1;
        if (output->item == item ||
            (!spare && is_late && ir_same_type(output->item->type, item->type)))
            spare = output;
    }
    if (spare)
        spare->is_stash = true;
    item->stash = spare ? spare->ref
                        : plan_allocate(schedule->planner, item->type,
                                        plan_leading_layout(schedule->planner, item->type));
}

static int step_for(Schedule *schedule, Item *item, int sweep);

static int compute(Schedule *schedule, const Item *item, int sweep) {
    Planner *planner = schedule->planner;
    if (item->input && item->input->kind == HOME_MEMORY)
        return nest_load(planner, schedule->nest, &item->input->ref);
    PlanStep step = {.op = item->node ? item->node->op : OP_FULL, .dtype = item->type->dtype};
    if (item->input)
        step.number = item->input->number;
    for (int i = 0; item->node && i < item->node->operands.count; i++)
        step.operands[i] = step_for(schedule, item->operands[i], sweep);
    return nest_step(planner, schedule->nest, step);
}

static int step_for(Schedule *schedule, Item *item, int sweep) {
    if (item->step != NOT_YET && (item->is_row || item->step_sweep == sweep))
        return item->step;
    bool reload = item->stashed && sweep != item->first_sweep;
    item->step = reload ? nest_load(schedule->planner, schedule->nest, &item->stash)
                        : compute(schedule, item, sweep);
    item->step_sweep = sweep;
    return item->step;
}

static void emit_rows(Schedule *schedule, int level) {
    for (int inputs = 0; inputs < 2; inputs++) {
        for (int i = 0; i < schedule->items.count; i++) {
            Item *item = schedule->items.items[i];
            if (item->is_row && item->level == level && (item->node == NULL) == inputs)
                step_for(schedule, item, NOT_YET);
        }
    }
}

/* Stores come last, so that each follows every load of the memory that it overwrites. */
static void emit_sweep(Schedule *schedule, int sweep) {
    Planner *planner = schedule->planner;
    for (int i = 0; i < schedule->items.count; i++) {
        Item *item = schedule->items.items[i];
        if (item->first_sweep == sweep || (is_reduction(item) && item->level == sweep + 1))
            step_for(schedule, item, sweep);
    }
    for (int storing = 0; storing < 2; storing++) {
        for (int i = 0; i < schedule->outputs.count; i++) {
            const Output *output = &schedule->outputs.items[i];
            Item *item = output->item;
            bool is_own_stash = item->stashed && ref_equal(&item->stash, &output->ref);
            if (item->is_row || output->sweep != sweep || is_own_stash)
                continue;
            int step = step_for(schedule, item, sweep);
            if (storing)
                nest_store(planner, schedule->nest, &output->ref, step);
        }
    }
    for (int i = 0; i < schedule->items.count; i++) {
        const Item *item = schedule->items.items[i];
        if (item->stashed && item->first_sweep == sweep)
            nest_store(planner, schedule->nest, &item->stash, item->step);
    }
    nest_end_stage(planner, schedule->nest, true);
}

static void gather(Schedule *schedule, const IrNode *node) {
    const IrBlock *body = node->blocks[0];
    for (int i = 0; i < node->operands.count; i++) {
        const IrValue *inside = body ? body->arguments.items[i] : ir_operand(node, i);
        if (!map_get(&schedule->item_of, inside))
            add_input(schedule, inside, ir_operand(node, i));
    }
    if (!body) {
        add_member(schedule, node);
        add_output(schedule, ir_result(node), ir_result(node));
        return;
    }
    for (const IrNode *member = body->first; member != body->last; member = member->next)
        add_member(schedule, member);
    for (int i = 0; i < node->results.count; i++)
        add_output(schedule, ir_operand(body->last, i), node->results.items[i]);
}

void plan_computation(Planner *planner, const IrNode *node) {
    Schedule schedule = {.planner = planner, .nest = nest_begin(planner), .axes = node->axes};
    gather(&schedule, node);
    choose_sweeps(&schedule);
    place_other_outputs(&schedule);
    for (int i = 0; i < schedule.items.count; i++) {
        if (schedule.items.items[i]->stashed)
            choose_stash(&schedule, schedule.items.items[i]);
    }
    for (int sweep = 0; sweep < schedule.sweeps; sweep++) {
        emit_rows(&schedule, sweep);
        nest_end_stage(planner, schedule.nest, false);
        emit_sweep(&schedule, sweep);
    }
    emit_rows(&schedule, schedule.sweeps);
    for (int i = 0; i < schedule.outputs.count; i++) {
        const Output *output = &schedule.outputs.items[i];
        if (output->item->is_row)
            nest_store(planner, schedule.nest, &output->ref, output->item->step);
    }
    nest_finish(planner, schedule.nest, &schedule.domain, schedule.axes);
}
