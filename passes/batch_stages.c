/* Chooses what to batch over time, and orders it in stages.
 *
 * Batching pays for a product with fixed weights that no recurrence runs through. The cheap work
 * around such a product rides along; any other stays where it is, while its data is in cache. */
#include "passes/batch.h"

/* What the search knows about a vertex. */
typedef struct {
    bool can_batch;    /* on its own */
    bool is_candidate; /* it could be batched without more values being kept for it */
    bool follows_seed;
} Trait;

typedef struct {
    Staging *staging;
    const Recurrence *recurrence;
    Trait *traits;
    bool early_only; /* batch only what can run ahead of all the stepwise work */
} Search;

static int source_of(const Search *search, const Vertex *vertex, int input) {
    return recurrence_vertex(search->recurrence, vertex->inputs.items[input])->id;
}

static void find_batchable(Search *search) {
    const IrNode *loop = search->recurrence->loop;
    bool is_guarded = false; /* a check may be what keeps later indices in bounds */
    for (int i = loop->operands.count; i < search->recurrence->vertices.count; i++) {
        const Vertex *vertex = search->recurrence->vertices.items[i];
        bool is_indexed = op_info(vertex->node->op)->class == OP_CLASS_LAYOUT;
        is_guarded |= vertex->node->op == OP_CHECK && vertex->inputs.count == 0;
        search->traits[i].can_batch =
            batch_can_widen(loop, vertex->node) &&
            !(is_guarded && is_indexed && rewrite_mentions_step(vertex->node, loop));
    }
}

/* The node after `value` in a chain of writes or additions, or NULL. */
static IrNode *next_link(const Search *search, const IrValue *value) {
    IrNode *user = rewrite_sole_user(value);
    if (!user || user->parent != search->recurrence->loop->blocks[0])
        return NULL;
    bool writes = user->op == OP_UPDATE || user->op == OP_ACCUMULATE;
    if (writes ? ir_operand(user, 0) != value : user->op != OP_ADD)
        return NULL;
    bool is_link =
        ir_same_type(&ir_result(user)->type, &value->type) &&
        search->traits[recurrence_vertex(search->recurrence, ir_result(user))->id].can_batch;
    return is_link ? user : NULL;
}

/* Whether carried value `index` is only added to, or written in a new place at each step. */
static bool is_write_only(const Search *search, int index) {
    const IrNode *loop = search->recurrence->loop;
    const IrValue *value = ir_carried(loop, index);
    while (value != rewrite_next(loop, index)) {
        const IrNode *link = next_link(search, value);
        if (!link || (link->op == OP_UPDATE && link != rewrite_stacking_update(loop, index)))
            return false;
        value = ir_result(link);
    }
    return value->node && rewrite_sole_user(value);
}

static Role *role_of(const Search *search, const IrValue *value) {
    const Vertex *vertex = recurrence_vertex(search->recurrence, value);
    return vertex ? &search->staging->roles[vertex->id] : NULL;
}

/* The value after `value` in the chain of carried value `index`, or NULL at its end. */
static const IrValue *along_chain(const Search *search, int index, const IrValue *value) {
    bool is_last = value == rewrite_next(search->recurrence->loop, index);
    return is_last ? NULL : ir_result(rewrite_sole_user(value));
}

static void find_links(Search *search) {
    const IrNode *loop = search->recurrence->loop;
    for (int i = 0; i < loop->operands.count; i++)
        if (is_write_only(search, i))
            for (const IrValue *v = ir_carried(loop, i); v; v = along_chain(search, i, v))
                role_of(search, v)->is_link = true;
}

/* The rows that a step contributes to the product, if batching it pays; else NULL. */
static Size rows_of_seed(const Search *search, const Vertex *vertex, Role *role) {
    const IrNode *node = vertex->node;
    if (node->op != OP_MATMUL || !role_of(search, ir_operand(node, 0)))
        return NULL;
    const IrType *a = &ir_operand(node, 0)->type;
    int first = node->batch, end = a->rank - node->depth;
    if (role_of(search, ir_operand(node, 1))) {
        const IrNode *user = rewrite_sole_user(ir_result(node));
        const Role *adder = user && user->op == OP_ADD ? role_of(search, ir_result(user)) : NULL;
        if (!adder || !adder->is_link || search->early_only)
            return NULL;
        role->is_summed = true;
        first = end, end = a->rank;
    }
    Size rows = size_constant(&search->recurrence->module->sizes, 1);
    for (int axis = first; axis < end; axis++)
        rows = size_mul(rows, a->shape[axis]);
    return rows;
}

/* Keeping the operand of such a node costs no more than keeping its result. */
static bool only_rearranges(const IrNode *node) {
    Size inverse[MAX_RANK];
    if (node->op != OP_VIEW)
        return node->op == OP_RESHAPE;
    return ir_view_inverse(node, inverse) ||
           !ir_index_is_injective(node->sizes.items, node->sizes.count, &ir_result(node)->type);
}

static void consider(Search *search, const Vertex *vertex) {
    Trait *trait = &search->traits[vertex->id];
    Role *role = &search->staging->roles[vertex->id];
    const IrNode *node = vertex->node;
    if (!trait->can_batch || recurrence_is_cyclic(vertex))
        return;
    bool all_candidates = true, rides = false;
    for (int i = 0; i < vertex->inputs.count; i++) {
        int source = source_of(search, vertex, i);
        all_candidates &= search->traits[source].is_candidate;
        trait->follows_seed |= search->traits[source].follows_seed;
        /* Not where it broadcasts, which would multiply the memory of a tile. */
        rides |= search->staging->roles[source].is_batched &&
                 (!op_is_pointwise(node->op) ||
                  ir_same_shape(&vertex->inputs.items[i]->type, &ir_result(node)->type));
    }
    if (search->early_only && !all_candidates)
        return;
    Size rows = rows_of_seed(search, vertex, role);
    if (rows) {
        Size *most = &search->staging->rows;
        *most = *most ? size_max(*most, rows) : rows;
        trait->follows_seed = true;
    }
    trait->is_candidate = all_candidates || trait->follows_seed || only_rearranges(node);
    bool is_cheap = node->op != OP_MATMUL && node->op != OP_UPDATE && node->op != OP_ACCUMULATE;
    role->is_batched = rows || (rides && is_cheap);
}

static void batch_chain(Search *search, int index) {
    const IrValue *carried = ir_carried(search->recurrence->loop, index);
    bool any = false, all = true;
    for (const IrValue *v = along_chain(search, index, carried); v;
         v = along_chain(search, index, v)) {
        for (int i = 0; i < v->node->operands.count; i++) {
            const Role *role = role_of(search, ir_operand(v->node, i));
            any |= role && !role->is_link && role->is_batched;
            all &= !role || role->is_link || role->is_batched;
        }
    }
    for (const IrValue *v = carried; v; v = along_chain(search, index, v))
        role_of(search, v)->is_batched = any && (all || !search->early_only);
}

static void choose(Search *search) {
    const Recurrence *recurrence = search->recurrence;
    Role *roles = search->staging->roles;
    int carried = recurrence->loop->operands.count;
    find_batchable(search);
    find_links(search);
    for (int i = carried; i < recurrence->vertices.count; i++)
        consider(search, recurrence->vertices.items[i]);
    for (int i = 0; i < carried; i++)
        if (roles[i].is_link)
            batch_chain(search, i);
    for (int i = recurrence->vertices.count - 1; i >= carried; i--) {
        const Vertex *vertex = recurrence->vertices.items[i];
        for (int k = 0; roles[i].is_batched && k < vertex->inputs.count; k++) {
            int source = source_of(search, vertex, k);
            roles[source].is_batched |= search->traits[source].is_candidate;
        }
    }
}

/* Each vertex runs as early as it can. This ends, since no cycle holds both kinds of vertex. */
static void assign_stages(Search *search) {
    Staging *staging = search->staging;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < search->recurrence->vertices.count; i++) {
            const Vertex *vertex = search->recurrence->vertices.items[i];
            Role *role = &staging->roles[i];
            int stage = role->stage;
            for (int k = 0; k < vertex->inputs.count && (vertex->node || !role->is_batched); k++) {
                int source = staging->roles[source_of(search, vertex, k)].stage;
                stage = source > stage ? source : stage;
            }
            stage += stage % 2 == role->is_batched;
            changed |= stage != role->stage;
            role->stage = stage;
            if (stage >= staging->stage_count)
                staging->stage_count = stage + 1;
        }
    }
}

/* Whether this is a view, or a lone shift or scale of a product by something fixed. */
static bool is_free_in_a_step(const Vertex *vertex) {
    Op op = vertex->node->op;
    if (op == OP_VIEW || vertex->inputs.count != 1)
        return op == OP_VIEW;
    const IrValue *input = vertex->inputs.items[0];
    return (op == OP_ADD || op == OP_SUB || op == OP_MUL) && ir_defined_by(input, OP_MATMUL) &&
           rewrite_sole_user(input);
}

/* Whether this is plain work on what no carried value enters, such as an outer product of inputs.
 */
static bool is_off_the_recurrence(const Vertex *vertex) {
    Op op = vertex->node->op;
    return !vertex->reads && (op_is_pointwise(op) || op == OP_VIEW || op == OP_MATMUL);
}

/* Moves work into the steps that use it, where it fuses. Batched, a bias would be a pass over the
 * tile's memory; and what an earlier loop of steps computes must be kept for each of them. */
static void move_to_users(Search *search) {
    const Recurrence *recurrence = search->recurrence;
    for (int i = recurrence->vertices.count - 1; i >= recurrence->loop->operands.count; i--) {
        const Vertex *vertex = recurrence->vertices.items[i];
        Role *role = &search->staging->roles[i];
        if (role->is_link ||
            !(role->is_batched ? is_free_in_a_step : is_off_the_recurrence)(vertex))
            continue;
        const IrNodes *users = &ir_result(vertex->node)->users;
        int stage = -1;
        for (int k = 0; k < users->count && stage != 0; k++) {
            const IrNode *user = users->items[k];
            const Role *other = user->results.count ? role_of(search, ir_result(user)) : NULL;
            bool agrees = other && !other->is_batched && (stage < 0 || stage == other->stage);
            stage = agrees ? other->stage : 0;
        }
        if (stage > 0)
            *role = (Role){.stage = stage};
    }
}

/* What one stage hands to a later one is kept for every step of a tile. */
static bool can_keep_all(const Search *search) {
    const IrBlock *body = search->recurrence->loop->blocks[0];
    for (int i = 0; i < search->recurrence->vertices.count; i++) {
        const Vertex *vertex = search->recurrence->vertices.items[i];
        for (int k = 0; k < vertex->inputs.count; k++) {
            const IrValue *input = vertex->inputs.items[k];
            if (role_of(search, input)->stage != search->staging->roles[i].stage &&
                (input->symbol || input->type.rank == MAX_RANK ||
                 !rewrite_type_is_fixed(&input->type, body)))
                return false;
        }
    }
    return true;
}

static bool try_stages(Staging *staging, bool early_only) {
    Arena *arena = staging->recurrence.module->arena;
    int count = staging->recurrence.vertices.count;
    *staging =
        (Staging){.recurrence = staging->recurrence, .roles = ARENA_ARRAY(arena, Role, count)};
    Search search = {staging, &staging->recurrence, ARENA_ARRAY(arena, Trait, count), early_only};
    choose(&search);
    if (!staging->rows)
        return false;
    assign_stages(&search);
    move_to_users(&search);
    return can_keep_all(&search);
}

bool batch_choose_stages(IrModule *module, IrNode *loop, Staging *staging) {
    staging->recurrence = recurrence_of(module, loop);
    return try_stages(staging, false) || (staging->rows && try_stages(staging, true));
}
