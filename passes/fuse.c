/* Gathers pointwise ops and reductions into groups that each run as one loop nest.
 *
 * A group has a shape and a set of reduced axes. Its members have that shape, or that of a row's
 * totals, so a whole layer norm or softmax is one group. A group stays open, and may sink to its
 * next member, until something outside it uses one of its values. */
#include "ir/builder.h"
#include "passes/lowering.h"

/* Bounds the code of one loop, where a model has been unrolled. */
enum { MOST_MEMBERS = 256 };

typedef struct {
    const IrType *type;
    unsigned axes;
} Domain;

typedef struct Group {
    struct Group *merged_into;
    Domain domain;
    IrNodes members; /* each after those that it uses; the last is also last in the block */
    bool closed;
} Group;

typedef struct {
    IrModule *module;
    Map group_of; /* by node */
    VEC(Group *) groups;
} Fuser;

static bool fuses(const IrNode *node) {
    return op_is_pointwise(node->op) || op_is_reduction(node->op);
}

static Group *group_of(const Fuser *fuser, const IrNode *node) {
    Group *group = node ? map_get(&fuser->group_of, node) : NULL;
    while (group && group->merged_into)
        group = group->merged_into;
    return group;
}

static bool covers(Domain whole, Domain part) {
    if (ir_same_shape(whole.type, part.type))
        return part.axes == whole.axes || part.axes == 0;
    if (part.axes || whole.type->rank != part.type->rank)
        return false;
    for (int k = 0; k < whole.type->rank; k++) {
        Size size = part.type->shape[k];
        if (whole.axes >> k & 1 ? !size_is(size, 1) : size != whole.type->shape[k])
            return false;
    }
    return true;
}

static bool absorb(Fuser *fuser, Group *group, Group *other) {
    if (other->closed || group->members.count + other->members.count >= MOST_MEMBERS)
        return false;
    if (covers(other->domain, group->domain))
        group->domain = other->domain;
    else if (!covers(group->domain, other->domain))
        return false;
    if (group->members.count == 0) {
        group->members = other->members;
    } else {
        for (int i = 0; i < other->members.count; i++)
            VEC_PUSH(fuser->module->arena, &group->members, other->members.items[i]);
    }
    other->merged_into = group;
    return true;
}

static void join_group(Fuser *fuser, IrNode *node) {
    Arena *arena = fuser->module->arena;
    Group *group = ARENA_NEW(arena, Group);
    group->domain = op_is_reduction(node->op) ? (Domain){&ir_operand(node, 0)->type, node->axes}
                                              : (Domain){&ir_result(node)->type, 0};
    for (int i = 0; i < node->operands.count; i++) {
        Group *source = group_of(fuser, ir_operand(node, i)->node);
        if (source && source != group && !absorb(fuser, group, source))
            source->closed = true;
    }
    VEC_PUSH(arena, &group->members, node);
    map_put(arena, &fuser->group_of, node, group);
    VEC_PUSH(arena, &fuser->groups, group);
}

static bool close_group_of(IrValue *input, void *fuser) {
    Group *group = group_of(fuser, input->node);
    if (group)
        group->closed = true;
    return true;
}

/* Replaces the operands that come from outside `body` with its arguments. */
static void capture_operands(IrModule *module, IrNode *member, IrNode *fused) {
    IrBlock *body = fused->blocks[0];
    for (int i = 0; i < member->operands.count; i++) {
        IrValue *operand = ir_operand(member, i);
        if (ir_defining_block(operand) == body)
            continue;
        int at = 0;
        while (at < fused->operands.count && ir_operand(fused, at) != operand)
            at++;
        if (at == fused->operands.count) {
            ir_add_operand(module, fused, operand);
            ir_add_argument(body, ir_new_tensor(module, operand->type));
        }
        ir_set_operand(module, member, i, body->arguments.items[at]);
    }
}

static void export_result(IrModule *module, IrValue *value, IrNode *fused) {
    const IrBlock *body = fused->blocks[0];
    IrValue *result = NULL;
    for (int i = 0; i < value->users.count;) {
        IrNode *user = value->users.items[i];
        if (user->parent == body) {
            i++;
            continue;
        }
        if (!result)
            result = ir_add_result(module, fused, ir_new_tensor(module, value->type));
        for (int k = 0; k < user->operands.count; k++) {
            if (ir_operand(user, k) == value)
                ir_set_operand(module, user, k, result);
        }
    }
    if (result)
        ir_add_operand(module, body->last, value);
}

static void wrap(IrModule *module, const Group *group) {
    IrBuilder builder = ir_builder_before(VEC_LAST(&group->members));
    IrNode *fused = ir_emit(&builder, OP_FUSED, NULL, 0);
    fused->axes = group->domain.axes;
    builder = ir_builder_at_end(ir_new_block(builder.block->function, fused), builder.location);
    for (int i = 0; i < group->members.count; i++) {
        ir_insert(builder.block, NULL, group->members.items[i]);
        capture_operands(module, group->members.items[i], fused);
    }
    ir_yield(&builder, NULL, 0);
    for (int i = 0; i < group->members.count; i++)
        export_result(module, ir_result(group->members.items[i]), fused);
}

/* Puts each layout op just ahead of its first user, so that it closes no group early. */
static void sink_layout(IrModule *module, IrBlock *block) {
    int count = 0;
    for (const IrNode *node = block->first; node; node = node->next)
        count++;
    /* A node's rank is an address in this array; one that has sunk shares its user's. */
    char *ranks = arena_alloc(module->arena, count, 1);
    Map rank_of = {0};
    Map first_at = {0};
    for (IrNode *node = block->last, *previous = NULL; node; node = previous) {
        previous = node->previous;
        char *rank = NULL;
        if (op_info(node->op)->class == OP_CLASS_LAYOUT) {
            const IrNodes *users = &ir_result(node)->users;
            for (int i = 0; i < users->count; i++) {
                char *used = map_get(&rank_of, ir_ancestor_in(block, users->items[i]));
                rank = !rank || used < rank ? used : rank;
            }
        }
        count--;
        if (rank)
            ir_insert(block, map_get(&first_at, rank), node);
        else
            rank = ranks + count;
        map_put(module->arena, &rank_of, node, rank);
        map_put(module->arena, &first_at, rank, node);
    }
}

/* Loading a narrow tensor again beats storing it widened, so each user gets a cast of its own. */
static void repeat_widening(IrModule *module, IrNode *cast) {
    IrValue *narrow = ir_operand(cast, 0);
    IrValue *wide = ir_result(cast);
    if (dtype_bytes(narrow->type.dtype) >= dtype_bytes(wide->type.dtype) ||
        (narrow->node && fuses(narrow->node)))
        return;
    for (int i = wide->users.count - 1; i >= 0; i--) {
        IrNode *user = i < wide->users.count ? wide->users.items[i] : NULL;
        if (!user || !fuses(user) || user->parent != cast->parent)
            continue;
        IrBuilder builder = ir_builder_before(user);
        IrValue *own = ir_cast(&builder, narrow, wide->type.dtype);
        for (int k = 0; k < user->operands.count; k++) {
            if (ir_operand(user, k) == wide)
                ir_set_operand(module, user, k, own);
        }
    }
    if (wide->users.count == 0)
        ir_erase(cast);
}

static void fuse_block(IrModule *module, IrBlock *block) {
    /* Last to first, so that the copies are not met again. */
    for (IrNode *node = block->last, *previous = NULL; node; node = previous) {
        previous = node->previous;
        if (node->op == OP_CAST)
            repeat_widening(module, node);
    }
    sink_layout(module, block);
    Fuser fuser = {.module = module};
    for (IrNode *node = block->first; node; node = node->next) {
        if (fuses(node)) {
            join_group(&fuser, node);
            continue;
        }
        ir_each_input(node, close_group_of, &fuser);
        for (int i = 0; i < 2 && node->blocks[i] && node->op != OP_FUSED; i++)
            fuse_block(module, node->blocks[i]);
    }
    for (int i = 0; i < fuser.groups.count; i++) {
        const Group *group = fuser.groups.items[i];
        if (!group->merged_into && group->members.count > 1)
            wrap(module, group);
    }
}

bool pass_fuse(PassContext *context) {
    for (int i = 0; i < context->module->functions.count; i++)
        fuse_block(context->module, context->module->functions.items[i]->body);
    return true;
}
