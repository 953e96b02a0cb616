/* Loops and conditions. Each tensor that they carry or join has a slot, which yields deliver to. */
#include "passes/plan/planner.h"

static PlanRef slot_for(Planner *planner, const Slot *slot, const IrType *type) {
    if (slot->varies)
        return plan_resized(planner, &slot->ref, type);
    PlanRef ref = slot->ref;
    ref.type = *type;
    return ref;
}

static bool has_arrived(Planner *planner, const IrValue *value, const Slot *slot) {
    const PlanRef *from = value->symbol ? NULL : plan_layout_of(planner, value);
    if (!from)
        return value->symbol != NULL;
    PlanRef to = slot_for(planner, slot, &value->type);
    return ref_equal(from, &to);
}

/* The moves happen as if at once, so a value that lies where another is going steps aside first. */
void plan_deliver(Planner *planner, const IrNode *yield) {
    const Slot *slots = plan_facts(planner, yield)->slots;
    int count = yield->operands.count;
    bool *moves = ARENA_ARRAY(planner->arena, bool, count);
    PlanRef *aside = ARENA_ARRAY(planner->arena, PlanRef, count);
    for (int i = 0; i < count; i++)
        moves[i] = !has_arrived(planner, ir_operand(yield, i), &slots[i]);
    for (int i = 0; i < count; i++) {
        const PlanRef *from = moves[i] ? plan_layout_of(planner, ir_operand(yield, i)) : NULL;
        for (int j = 0; from && j < count && !aside[i].buffer; j++) {
            if (moves[j] && plan_share_region(from, &slots[j].ref)) {
                aside[i] = plan_allocate(planner, &from->type, from);
                plan_copy(planner, from, &aside[i]);
            }
        }
    }
    for (int i = 0; i < count; i++) {
        const IrValue *value = ir_operand(yield, i);
        if (value->symbol)
            continue;
        PlanRef to = slot_for(planner, &slots[i], &value->type);
        /* The shape of an output in the heap is that of its last reserve. */
        if (slots[i].varies && (moves[i] || !yield->parent->owner))
            plan_reserve(planner, &to);
        if (aside[i].buffer)
            plan_copy(planner, &aside[i], &to);
        else if (moves[i])
            plan_write(planner, value, &to);
    }
}

/* Gives the sizes among `targets` the values of their counterparts. */
static void assign_sizes(Planner *planner, IrValue *const *targets, IrValue *const *values,
                         int count) {
    Sizes symbols = {0};
    Sizes sizes = {0};
    for (int i = 0; i < count; i++) {
        if (targets[i]->symbol) {
            VEC_PUSH(planner->arena, &symbols, targets[i]->symbol);
            VEC_PUSH(planner->arena, &sizes, ir_size_of(values[i]));
        }
    }
    plan_assign(planner, symbols.items, sizes.items, symbols.count);
}

static void settle_in_slots(Planner *planner, IrValue *const *values, const Slot *slots,
                            int count) {
    for (int i = 0; i < count; i++) {
        if (!values[i]->symbol) {
            PlanRef ref = slot_for(planner, &slots[i], &values[i]->type);
            plan_settle(planner, values[i], &ref);
        }
    }
}

/* Plans a block whose yield fills `slots` and sets the sizes among `targets`. */
static void plan_region(Planner *planner, const IrBlock *block, Slot *slots,
                        IrValue *const *targets, PlanBlock *into) {
    PlanBlock *outside = planner->block;
    plan_facts(planner, block->last)->slots = slots;
    plan_block(planner, block, into);
    assign_sizes(planner, targets, block->last->operands.items, block->last->operands.count);
    planner->block = outside;
    planner->node = block->owner;
}

static bool is_taken(const Slot *slots, int count, const PlanRef *ref) {
    for (int i = 0; i < count; i++) {
        if (plan_share_region(&slots[i].ref, ref))
            return true;
    }
    return false;
}

/* Sets slots[index] to the memory of `heir`, if that is dead from `position` on. */
static bool inherit(Planner *planner, Slot *slots, int index, const IrValue *heir, int position) {
    const PlanRef *ref = plan_vacate(planner, heir, position);
    if (!ref || is_taken(slots, index, ref) || (slots[index].varies && !plan_is_whole_heap(ref)))
        return false;
    slots[index].ref = *ref;
    return true;
}

static void make_slot(Planner *planner, Slot *slots, int index, const IrValue *result) {
    Slot *slot = &slots[index];
    if (slot->varies) {
        slot->ref = plan_new_heap(planner, &result->type);
        return;
    }
    slot->ref = plan_destination(planner, result, NEED_UNIT_ROWS, NULL);
    if (is_taken(slots, index, &slot->ref))
        slot->ref = plan_allocate(planner, &result->type, NULL);
}

static bool is_from_outside(Size symbol, void *node) {
    const IrValue *definition = symbol->symbol->definition;
    return definition->node != node && !(definition->block && definition->block->owner == node);
}

static bool varies_with(const IrNode *node, const IrType *type) {
    for (int k = 0; k < type->rank; k++) {
        if (!size_each_symbol(type->shape[k], is_from_outside, (void *)node))
            return true;
    }
    return false;
}

static void enter_slot(Planner *planner, const IrNode *loop, Slot *slots, int index) {
    const IrValue *first = ir_operand(loop, index);
    const PlanRef *layout = plan_layout_of(planner, first);
    Slot *slot = &slots[index];
    slot->varies = varies_with(loop, &ir_carried(loop, index)->type);
    /* The state of a convolutional cell stays channels-last, as its next value comes. */
    const PlanRef *next = plan_expected_layout(planner, ir_operand(loop->blocks[0]->last, index));
    if (next && !slot->varies && !ref_has_unit_rows(next))
        slot->ref = plan_allocate(planner, &first->type, next);
    else if (layout && ref_has_unit_rows(layout) &&
             inherit(planner, slots, index, first, plan_now(planner) + 1))
        return;
    else
        make_slot(planner, slots, index, loop->results.items[index]);
    PlanRef to = slot_for(planner, slot, &first->type);
    if (slot->varies)
        plan_reserve(planner, &to);
    plan_write(planner, first, &to);
}

void plan_loop(Planner *planner, const IrNode *node) {
    const IrBlock *body = node->blocks[0];
    int count = node->operands.count;
    IrValue *const *carried = body->arguments.items + (node->op == OP_LOOP);
    Slot *slots = ARENA_ARRAY(planner->arena, Slot, count);
    for (int i = 0; i < count; i++) {
        if (!carried[i]->symbol)
            enter_slot(planner, node, slots, i);
    }
    assign_sizes(planner, carried, node->operands.items, count);
    settle_in_slots(planner, carried, slots, count);

    PlanStatement *loop = plan_emit(planner, node->op == OP_LOOP ? PLAN_LOOP : PLAN_WHILE, NULL);
    if (node->op == OP_LOOP)
        VEC_PUSH(planner->arena, &loop->symbols, ir_loop_index(node));
    VEC_PUSH(planner->arena, &loop->sizes,
             node->op == OP_LOOP ? node->sizes.items[0] : carried[0]->symbol);
    planner->depth++;
    plan_region(planner, body, slots, carried, &loop->blocks[0]);
    planner->depth--;
    assign_sizes(planner, node->results.items, carried, count);
    settle_in_slots(planner, node->results.items, slots, count);
}

static int result_index(const IrValue *value) {
    int index = 0;
    while (value->node->results.items[index] != value)
        index++;
    return index;
}

/* The value from outside `branch` that `value` is a changed version of, or NULL. */
static const IrValue *ancestor_of(const IrValue *value, const IrBlock *branch) {
    while (value && ir_block_encloses(branch, ir_defining_block(value))) {
        const IrNode *node = value->node;
        Op op = node ? node->op : OP_COUNT;
        if (op == OP_UPDATE || op == OP_ACCUMULATE || op == OP_CONCAT)
            value = ir_operand(node, 0);
        else if (op == OP_LOOP || op == OP_WHILE)
            value = ir_operand(node, result_index(value));
        else if (op == OP_IF)
            value = ir_operand(node->blocks[1]->last, result_index(value));
        else
            value = NULL;
    }
    return value;
}

static void join_slot(Planner *planner, const IrNode *node, Slot *slots, int index) {
    const IrValue *result = node->results.items[index];
    slots[index].varies = varies_with(node, &result->type);
    for (int i = 0; i < 2; i++) {
        const IrBlock *branch = node->blocks[i];
        const IrValue *heir = ancestor_of(ir_operand(branch->last, index), branch);
        bool fits = heir && (slots[index].varies || ir_same_type(&heir->type, &result->type));
        if (fits && inherit(planner, slots, index, heir, plan_facts(planner, node)->end))
            return;
    }
    make_slot(planner, slots, index, result);
}

void plan_if(Planner *planner, const IrNode *node) {
    int count = node->results.count;
    Slot *slots = ARENA_ARRAY(planner->arena, Slot, count);
    for (int i = 0; i < count; i++) {
        if (!node->results.items[i]->symbol)
            join_slot(planner, node, slots, i);
    }
    PlanStatement *choice = plan_emit(planner, PLAN_IF, NULL);
    VEC_PUSH(planner->arena, &choice->sizes, node->sizes.items[0]);
    for (int i = 0; i < 2; i++)
        plan_region(planner, node->blocks[i], slots, node->results.items, &choice->blocks[i]);
    settle_in_slots(planner, node->results.items, slots, count);
}
