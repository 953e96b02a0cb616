/* Layout ops: views become references, and joins and updates become copies, where any is left. */
#include "passes/plan/planner.h"

const PlanRef *plan_layout_of(Planner *planner, const IrValue *value) {
    const Home *home = plan_home(planner, value);
    return home->kind == HOME_MEMORY && home->ref.buffer ? &home->ref : NULL;
}

void plan_write(Planner *planner, const IrValue *value, const PlanRef *to) {
    const Home *home = plan_home(planner, value);
    if (home->kind == HOME_UNIFORM)
        plan_fill(planner, home->number, to);
    else if (home->kind == HOME_MEMORY && !ref_equal(&home->ref, to))
        plan_copy(planner, &home->ref, to);
}

static PlanRef fresh_copy(Planner *planner, const IrValue *value) {
    PlanRef copy = plan_allocate(planner, &value->type, NULL);
    plan_write(planner, value, &copy);
    return copy;
}

PlanRef plan_in_memory(Planner *planner, const IrValue *value) {
    const PlanRef *ref = plan_layout_of(planner, value);
    return ref ? *ref : fresh_copy(planner, value);
}

PlanRef plan_in_dense_memory(Planner *planner, const IrValue *value) {
    const PlanRef *ref = plan_layout_of(planner, value);
    return ref && ref_is_dense(ref) ? *ref : fresh_copy(planner, value);
}

static void plan_view(Planner *planner, const IrNode *node) {
    const Home *source = plan_home(planner, ir_operand(node, 0));
    const IrValue *result = ir_result(node);
    Home *home = plan_home(planner, result);
    if (source->kind != HOME_MEMORY) {
        home->kind = source->kind;
        home->number = source->number;
        return;
    }
    PlanRef ref;
    home->repeats = source->repeats;
    if (node->op == OP_VIEW) {
        ref = ref_view(&source->ref, &result->type, node->sizes.items);
        home->repeats |= !ir_index_is_injective(node->sizes.items, node->sizes.count, &ref.type);
    } else if (!ref_reshape(&source->ref, &result->type, &ref)) {
        ref = plan_destination(planner, result, NEED_DENSE, NULL);
        PlanRef target;
        ref_reshape(&ref, &source->ref.type, &target);
        plan_copy(planner, &source->ref, &target);
        home->repeats = false;
    }
    plan_settle(planner, result, &ref);
}

/* Whether each part that was set aside holds its operand, or may still be given it. */
static bool parts_are_usable(Planner *planner, const IrNode *node, int first) {
    const PlanRef *parts = plan_facts(planner, node)->parts;
    for (int i = first; i < node->operands.count; i++) {
        const PlanRef *ref = plan_layout_of(planner, ir_operand(node, i));
        if (!(ref && ref_equal(ref, &parts[i])) &&
            !plan_is_free(planner, &parts[i], plan_now(planner), NULL))
            return false;
    }
    return true;
}

/* Completes a node whose memory was chosen ahead of it; false if that memory will not do. */
static bool complete_in_place(Planner *planner, const IrNode *node, int first) {
    const NodeFacts *facts = plan_facts(planner, node);
    if (!facts->whole)
        return false;
    bool usable = parts_are_usable(planner, node, first);
    for (int i = first; i < node->operands.count; i++) {
        if (usable)
            plan_write(planner, ir_operand(node, i), &facts->parts[i]);
        plan_rejoin(planner, &facts->parts[i]);
    }
    if (usable)
        plan_settle(planner, ir_result(node), facts->whole);
    return usable;
}

bool plan_may_append(Planner *planner, const IrNode *concat) {
    const PlanRef *first = plan_layout_of(planner, ir_operand(concat, 0));
    for (int k = 0; k < concat->axis; k++) {
        if (!size_is(ir_result(concat)->type.shape[k], 1))
            return false;
    }
    return first && plan_is_whole_heap(first);
}

static const PlanRef *largest_layout(Planner *planner, const IrNode *concat) {
    const PlanRef *largest = NULL;
    for (int i = 0; i < concat->operands.count; i++) {
        const PlanRef *ref = plan_layout_of(planner, ir_operand(concat, i));
        if (ref && (!largest || plan_estimate(ref->type.shape[concat->axis]) >
                                    plan_estimate(largest->type.shape[concat->axis])))
            largest = ref;
    }
    return largest;
}

static void plan_concat(Planner *planner, const IrNode *node) {
    if (complete_in_place(planner, node, 0))
        return;
    const IrValue *result = ir_result(node);
    const PlanRef *grown = plan_may_append(planner, node)
                               ? plan_reusable(planner, ir_operand(node, 0), plan_now(planner) + 1)
                               : NULL;
    /* A part that lies past the first one in the same buffer would be overwritten. */
    for (int i = 1; grown && i < node->operands.count; i++) {
        const PlanRef *part = plan_layout_of(planner, ir_operand(node, i));
        const IrNode *view = ir_defined_by(ir_operand(node, i), OP_VIEW);
        if (part && plan_share_region(part, grown) &&
            !(view && ir_operand(view, 0) == ir_operand(node, 0)))
            grown = NULL;
    }
    PlanRef whole =
        grown ? plan_resized(planner, grown, &result->type)
              : plan_destination(planner, result, NEED_ANY, largest_layout(planner, node));
    if (grown)
        plan_reserve(planner, &whole);
    Size start = size_constant(planner->pool, 0);
    for (int i = 0; i < node->operands.count; i++) {
        const IrValue *operand = ir_operand(node, i);
        PlanRef part = ref_slice(&whole, node->axis, start, operand->type.shape[node->axis]);
        if (i > 0 || !grown)
            plan_write(planner, operand, &part);
        start = size_add(start, operand->type.shape[node->axis]);
    }
    plan_settle(planner, result, &whole);
}

static void add_in_place(Planner *planner, const PlanRef *to, const PlanRef *from) {
    PlanStatement *nest = nest_begin(planner);
    PlanStep sum = {.op = OP_ADD, .dtype = to->type.dtype};
    sum.operands[0] = nest_load(planner, nest, to);
    sum.operands[1] = nest_load(planner, nest, from);
    nest_store(planner, nest, to, nest_step(planner, nest, sum));
    nest_finish(planner, nest, &to->type, 0);
}

/* The axes that must run in order for the others to reach no element twice; short ones if it can.
 */
static unsigned serial_axes(const IrNode *node) {
    const IrType *domain = &ir_operand(node, 1)->type;
    IrType side_by_side = *domain;
    unsigned untried = (1U << domain->rank) - 1;
    unsigned serial = 0;
    for (int k = 0; k < domain->rank; k++)
        side_by_side.shape[k] = size_constant(domain->shape[k]->pool, 1);
    while (untried) {
        int longest = __builtin_ctz(untried);
        for (int k = longest; k < domain->rank; k++) {
            if (untried >> k & 1 &&
                plan_estimate(domain->shape[k]) >= plan_estimate(domain->shape[longest]))
                longest = k;
        }
        untried &= ~(1U << longest);
        IrType trial = side_by_side;
        trial.shape[longest] = domain->shape[longest];
        if (ir_index_is_injective(node->sizes.items, node->sizes.count, &trial))
            side_by_side = trial;
        else
            serial |= 1U << longest;
    }
    return serial;
}

static void accumulate(Planner *planner, const IrNode *node, PlanRef to, PlanRef from) {
    PlanBlock *outside = planner->block;
    for (unsigned serial = serial_axes(node); serial; serial &= serial - 1) {
        int axis = __builtin_ctz(serial);
        Size count = from.type.shape[axis];
        Size one = size_constant(planner->pool, 1);
        Size index = size_new_symbol(planner->pool, "k", size_constant(planner->pool, 0),
                                     size_sub(count, one));
        PlanStatement *loop = plan_emit(planner, PLAN_LOOP, NULL);
        VEC_PUSH(planner->arena, &loop->symbols, index);
        VEC_PUSH(planner->arena, &loop->sizes, count);
        planner->block = &loop->blocks[0];
        to = ref_slice(&to, axis, index, one);
        from = ref_slice(&from, axis, index, one);
    }
    add_in_place(planner, &to, &from);
    planner->block = outside;
}

static void plan_update(Planner *planner, const IrNode *node) {
    if (complete_in_place(planner, node, 1))
        return;
    const IrValue *base = ir_operand(node, 0);
    const IrValue *part = ir_operand(node, 1);
    const PlanRef *early = plan_facts(planner, node)->whole;
    const PlanRef *reused = early ? NULL : plan_vacate(planner, base, plan_now(planner) + 1);
    const PlanRef *source = plan_layout_of(planner, part);
    const PlanRef *like = plan_layout_of(planner, base);
    PlanRef whole =
        reused ? *reused
               : plan_destination(planner, ir_result(node), NEED_ANY, like ? like : source);
    plan_write(planner, base, &whole);

    PlanRef to = ref_view(&whole, &part->type, node->sizes.items);
    bool overlaps = source && plan_share_region(source, &whole) && !ref_equal(source, &to);
    if (node->op == OP_ACCUMULATE) {
        bool shared = source && plan_share_region(source, &whole);
        accumulate(planner, node, to,
                   shared ? fresh_copy(planner, part) : plan_in_memory(planner, part));
    } else if (overlaps) {
        PlanRef copy = fresh_copy(planner, part);
        plan_copy(planner, &copy, &to);
    } else {
        plan_write(planner, part, &to);
    }
    plan_settle(planner, ir_result(node), &whole);
}

void plan_layout(Planner *planner, const IrNode *node) {
    if (node->op == OP_VIEW || node->op == OP_RESHAPE)
        plan_view(planner, node);
    else if (node->op == OP_CONCAT)
        plan_concat(planner, node);
    else
        plan_update(planner, node);
}
