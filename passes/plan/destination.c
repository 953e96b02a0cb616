/* Follows a value to its consumers, to find the memory where it will be wanted. */
#include "passes/plan/planner.h"

/* How many consumers one search may visit; an unrolled chain of updates has no end of them. */
enum { SEARCH_BUDGET = 48 };

typedef struct {
    Planner *planner;
    Need need;
    const PlanRef *like;
    int budget;
} Search;

static bool find(Search *search, const IrValue *value, PlanRef *found);

static bool has_layout(const PlanRef *ref, Need need) {
    if (need == NEED_DENSE)
        return ref_is_dense(ref);
    int last = ref->type.rank - 1;
    return need != NEED_UNIT_ROWS || last < 0 || size_is(ref->strides[last], 1) ||
           (size_is(ref->type.shape[last], 1) && ref_has_unit_rows(ref));
}

/* Chooses the memory of a concat's or an update's result now, and keeps others out of it. */
static PlanRef *choose_early(Search *search, const IrNode *node) {
    Planner *planner = search->planner;
    const IrValue *result = ir_result(node);
    Search inner = {planner, NEED_ANY, search->like, search->budget};
    PlanRef whole;
    if (!find(&inner, result, &whole))
        whole = plan_allocate(planner, &result->type, search->like);
    plan_hold(planner, &whole, result);
    return arena_copy(planner->arena, &whole, sizeof whole);
}

static bool part_of_concat(Search *search, const IrNode *concat, int operand, PlanRef *found) {
    Planner *planner = search->planner;
    NodeFacts *facts = plan_facts(planner, concat);
    if (!facts->whole) {
        for (int i = 0; i < concat->operands.count; i++) {
            if (!plan_type_is_known(planner, &ir_operand(concat, i)->type))
                return false;
        }
        const IrValue *result = ir_result(concat);
        if (result->users.count == 0 || !plan_type_is_known(planner, &result->type) ||
            plan_may_append(planner, concat))
            return false;
        facts->whole = choose_early(search, concat);
        facts->parts = ARENA_ARRAY(planner->arena, PlanRef, concat->operands.count);
        Size start = size_constant(planner->pool, 0);
        for (int i = 0; i < concat->operands.count; i++) {
            Size count = ir_operand(concat, i)->type.shape[concat->axis];
            PlanRef part = ref_slice(facts->whole, concat->axis, start, count);
            facts->parts[i] = plan_set_aside(planner, &part, concat);
            start = size_add(start, count);
        }
    }
    *found = facts->parts[operand];
    return true;
}

/* The memory of an update's base, if nothing but the update will touch it from now on. */
static PlanRef *base_ahead_of(Search *search, const IrNode *update) {
    Planner *planner = search->planner;
    const IrValue *base = ir_operand(update, 0);
    Home *home = plan_home(planner, base);
    int now = plan_now(planner);
    if (home->kind == HOME_NONE && base->node && base->node->operands.count == 0 &&
        (base->node->op == OP_FULL || base->node->op == OP_EMPTY))
        plan_node(planner, base->node);
    if (home->kind == HOME_UNIFORM || home->kind == HOME_UNDEFINED) {
        PlanRef *whole = choose_early(search, update);
        plan_write(planner, base, whole);
        return whole;
    }
    bool is_alone = home->kind == HOME_MEMORY && !home->repeats &&
                    !plan_is_live(planner, base, now, update) &&
                    plan_is_free(planner, &home->ref, now, base);
    return is_alone ? &home->ref : NULL;
}

static bool part_of_update(Search *search, const IrNode *update, PlanRef *found) {
    Planner *planner = search->planner;
    NodeFacts *facts = plan_facts(planner, update);
    if (!facts->whole) {
        const IrValue *result = ir_result(update);
        bool known = result->users.count > 0 && plan_type_is_known(planner, &result->type) &&
                     plan_type_is_known(planner, &ir_operand(update, 1)->type);
        for (int i = 0; i < update->sizes.count; i++)
            known = known && plan_is_known(planner, update->sizes.items[i]);
        facts->whole = known ? base_ahead_of(search, update) : NULL;
        if (!facts->whole)
            return false;
        PlanRef part = ref_view(facts->whole, &ir_operand(update, 1)->type, update->sizes.items);
        facts->parts = ARENA_ARRAY(planner->arena, PlanRef, 2);
        facts->parts[1] = plan_set_aside(planner, &part, update);
    }
    *found = facts->parts[1];
    return true;
}

/* Asks on behalf of a view's result, in whose axes the layout is not to be judged. */
static bool find_for_view(Search *search, const IrNode *view, const Size *index, PlanRef *found) {
    const IrValue *source = ir_operand(view, 0);
    const IrValue *result = ir_result(view);
    PlanRef like = ref_dense(search->planner->pool, &source->type, search->like);
    if (index)
        like = ref_view(&like, &result->type, index);
    Search inner = {search->planner, NEED_ANY, index ? &like : NULL, search->budget};
    bool success =
        plan_type_is_known(search->planner, &result->type) && find(&inner, result, found);
    search->budget = inner.budget;
    return success;
}

static bool through(Search *search, const IrNode *user, int operand, PlanRef *found) {
    const IrType *type = &ir_operand(user, operand)->type;
    const Slot *slots = plan_facts(search->planner, user)->slots;
    Size inverse[MAX_RANK];
    PlanRef viewed;
    switch (user->op) {
    case OP_YIELD: *found = slots[operand].ref; return !slots[operand].varies;
    case OP_CONCAT: return part_of_concat(search, user, operand, found);
    case OP_UPDATE:
    case OP_ACCUMULATE:
        if (operand == 0)
            return ir_operand(user, 0)->users.count == 1 && find(search, ir_result(user), found);
        return user->op == OP_UPDATE && part_of_update(search, user, found);
    case OP_LOOP:
    case OP_WHILE:
        return ir_operand(user, operand)->users.count == 1 &&
               ir_same_type(type, &ir_carried(user, operand)->type) &&
               find(search, user->results.items[operand], found);
    case OP_VIEW:
        if (!ir_view_inverse(user, inverse) ||
            !find_for_view(search, user, user->sizes.items, &viewed))
            return false;
        *found = ref_view(&viewed, type, inverse);
        return true;
    case OP_RESHAPE:
        return find_for_view(search, user, NULL, &viewed) && ref_reshape(&viewed, type, found);
    default: return false;
    }
}

static bool is_usable(Search *search, const PlanRef *ref) {
    Planner *planner = search->planner;
    if (search->need == NEED_ELEMENTWISE)
        return plan_is_free_in_step(planner, ref);
    return has_layout(ref, search->need) && plan_is_free(planner, ref, plan_now(planner), NULL);
}

static bool find_through(Search *search, const IrValue *value, const IrNode *user, PlanRef *found) {
    if (user->parent != ir_defining_block(value) || search->budget-- <= 0)
        return false;
    for (int i = 0; i < user->operands.count; i++) {
        if (ir_operand(user, i) == value && through(search, user, i, found)) {
            found->type = value->type;
            if (is_usable(search, found))
                return true;
        }
    }
    return false;
}

/* A yield comes first, since a carried value that misses its buffer is copied at every step. */
static bool find(Search *search, const IrValue *value, PlanRef *found) {
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < value->users.count; i++) {
            const IrNode *user = value->users.items[i];
            if ((user->op == OP_YIELD) == (round == 0) && find_through(search, value, user, found))
                return true;
        }
    }
    return false;
}

bool plan_find_destination(Planner *planner, const IrValue *value, Need need, const PlanRef *like,
                           PlanRef *found) {
    Search search = {planner, need, like, SEARCH_BUDGET};
    return planner->options->optimise && find(&search, value, found);
}

PlanRef plan_destination(Planner *planner, const IrValue *value, Need need, const PlanRef *like) {
    PlanRef found;
    if (plan_find_destination(planner, value, need, like, &found))
        return found;
    return plan_allocate(planner, &value->type, like);
}
