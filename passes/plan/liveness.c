/* When each value is needed. A position counts nodes in the order of the walk, and a node with
 * blocks has a second one for its end. */
#include "passes/plan/planner.h"

NodeFacts *plan_facts(const Planner *planner, const IrNode *node) {
    return map_get(&planner->facts, node);
}

int plan_now(const Planner *planner) {
    return plan_facts(planner, planner->node)->start;
}

static int number_block(Planner *planner, const IrBlock *block, int next) {
    for (const IrNode *node = block->first; node; node = node->next) {
        NodeFacts *facts = ARENA_NEW(planner->arena, NodeFacts);
        map_put(planner->arena, &planner->facts, node, facts);
        facts->start = facts->end = next++;
        for (int i = 0; i < 2 && node->blocks[i] && node->op != OP_FUSED; i++) {
            facts->end = number_block(planner, node->blocks[i], next);
            next = facts->end + 1;
        }
    }
    return next;
}

void plan_number_nodes(Planner *planner, const IrBlock *body) {
    number_block(planner, body, 1);
}

/* A loop uses a value from outside again and again, up to its end. */
static int use_position(const Planner *planner, const IrValue *value, const IrNode *user) {
    const IrBlock *home = ir_defining_block(value);
    int position = plan_facts(planner, user)->start;
    for (const IrBlock *block = user->parent; block != home; block = block->owner->parent) {
        if (block->owner->op != OP_IF)
            position = plan_facts(planner, block->owner)->end;
    }
    return position;
}

Home *plan_home(Planner *planner, const IrValue *value) {
    Home **home = &planner->homes[value->id];
    if (*home)
        return *home;
    *home = ARENA_NEW(planner->arena, Home);
    for (int i = 0; i < value->users.count; i++) {
        int position = use_position(planner, value, value->users.items[i]);
        if (position > (*home)->last_use)
            (*home)->last_use = position;
    }
    return *home;
}

/* Whether `position` lies in the else branch of an if whose first branch we are in. */
static bool is_skipped(const Planner *planner, int position) {
    for (const IrBlock *block = planner->node->parent; block->owner; block = block->owner->parent) {
        const IrBlock *other = block->owner->blocks[1];
        if (other && other != block && position >= plan_facts(planner, other->first)->start &&
            position <= plan_facts(planner, other->last)->start)
            return true;
    }
    return false;
}

bool plan_is_live(Planner *planner, const IrValue *value, int position, const IrNode *except) {
    if (plan_home(planner, value)->last_use < position)
        return false;
    for (int i = value->users.count - 1; i >= 0; i--) {
        const IrNode *user = value->users.items[i];
        int used = use_position(planner, value, user);
        bool excused = user == except && used == plan_facts(planner, user)->start;
        if (used >= position && !excused && !is_skipped(planner, used))
            return true;
    }
    return false;
}

static bool has_value(Size symbol, void *data) {
    const Planner *planner = data;
    const IrNode *node = symbol->symbol->definition->node;
    return !node || plan_facts(planner, node)->end < plan_now(planner);
}

bool plan_is_known(Planner *planner, Size size) {
    return size_each_symbol(size, has_value, planner);
}

bool plan_type_is_known(Planner *planner, const IrType *type) {
    for (int k = 0; k < type->rank; k++) {
        if (!plan_is_known(planner, type->shape[k]))
            return false;
    }
    return true;
}
