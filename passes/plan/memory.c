/* Buffers, and who lives in which region of them. */
#include "passes/plan/planner.h"

#include <string.h>

/* A bound on a size that data decides may be far above any real value. */
static const double MOST_BYTES_ON_A_GUESS = 0x1p28;

/* How much of each end of a constant goes into its digest. */
enum { DIGEST_BYTES = 512 };

PlanRef plan_in_buffer(Planner *planner, PlanSpace space, int index, const IrType *type) {
    PlanFunction *function = planner->function;
    PlanRef ref = ref_dense(planner->pool, type, NULL);
    ref.buffer = ARENA_NEW(planner->arena, PlanBuffer);
    *ref.buffer = (PlanBuffer){.id = function->buffers.count,
                               .space = space,
                               .index = index,
                               .offset = ref.offset,
                               .bytes = ref.offset,
                               .depth = planner->depth};
    VEC_PUSH(planner->arena, &function->buffers, ref.buffer);
    ref.region = ARENA_NEW(planner->arena, PlanRegion);
    ref.region->writable = space == PLAN_OUTPUT || space == PLAN_WORKSPACE ||
                           (space == PLAN_HEAP && index >= 2 * planner->plan->states.count);
    return ref;
}

static int64_t add_weight(Planner *planner, const char *data, int64_t bytes) {
    Plan *plan = planner->plan;
    size_t edge = data && bytes < DIGEST_BYTES ? (size_t)bytes : DIGEST_BYTES;
    uint64_t digest[] = {bytes, data ? hash_bytes(data, edge) : 0,
                         data ? hash_bytes(data + bytes - edge, edge) : 0};
    const PlanWeight *twin = map_get_bytes(&planner->weights, digest, sizeof digest);
    if (twin && data && (twin->data == data || memcmp(twin->data, data, bytes) == 0))
        return twin->offset;

    int64_t offset = (plan->weight_bytes + RT_ALIGNMENT - 1) / RT_ALIGNMENT * RT_ALIGNMENT;
    PlanWeight weight = {data, offset, bytes};
    planner->pool->overflowed |= bytes > INT64_MAX / 2 - offset;
    plan->weight_bytes = planner->pool->overflowed ? 0 : offset + bytes;
    VEC_PUSH(planner->arena, &plan->weights, weight);
    if (data)
        map_put_bytes(planner->arena, &planner->weights, digest, sizeof digest,
                      arena_copy(planner->arena, &weight, sizeof weight));
    return offset;
}

static Size bytes_of(const Planner *planner, const IrType *type) {
    return size_times(ir_element_count(planner->pool, type), dtype_bytes(type->dtype));
}

PlanRef plan_weights(Planner *planner, const IrType *type, const void *data) {
    PlanRef ref = plan_in_buffer(planner, PLAN_WEIGHTS, 0, type);
    ref.buffer->bytes = bytes_of(planner, type);
    int64_t bytes = planner->pool->overflowed ? 0 : ref.buffer->bytes->value;
    if (bytes > 0)
        ref.buffer->offset = size_constant(planner->pool, add_weight(planner, data, bytes));
    return ref;
}

bool plan_is_own_symbol(Size symbol, void *function) {
    const IrValue *definition = symbol->symbol->definition;
    return definition && definition->block == ((const PlanFunction *)function)->source->body;
}

/* The most bytes that the type can take, in the function's own symbols; or NULL. */
static Size most_bytes(const Planner *planner, const IrType *type) {
    IrType most = *type;
    bool guessed = false;
    for (int k = 0; k < type->rank; k++) {
        Size bound = size_upper_bound(type->shape[k], plan_is_own_symbol, planner->function);
        if (!bound)
            return NULL;
        guessed |= bound != type->shape[k] && size_is_constant(bound);
        Size rising = size_rising_bound(bound);
        if (size_is_constant(rising))
            bound = rising;
        /* A size of a block that never runs may be negative. */
        most.shape[k] = size_max(bound, size_constant(planner->pool, 0));
    }
    double estimate = dtype_bytes(type->dtype);
    for (int k = 0; k < type->rank; k++)
        estimate *= plan_estimate(most.shape[k]);
    if (guessed && estimate > MOST_BYTES_ON_A_GUESS)
        return NULL;
    /* Room that a host has reserved for some sizes must do for all smaller ones. */
    return size_rising_bound(bytes_of(planner, &most));
}

PlanRef plan_new_heap(Planner *planner, const IrType *type) {
    return plan_in_buffer(planner, PLAN_HEAP, planner->plan->heap_count++, type);
}

void plan_reserve(Planner *planner, const PlanRef *ref) {
    plan_add_ref(planner, plan_emit(planner, PLAN_RESERVE, NULL), ref);
}

static PlanRef laid_out(const Planner *planner, const PlanRef *buffer, const IrType *type,
                        const PlanRef *like) {
    PlanRef ref = ref_dense(planner->pool, type, like);
    ref.buffer = buffer->buffer;
    ref.region = buffer->region;
    return ref;
}

PlanRef plan_allocate(Planner *planner, const IrType *type, const PlanRef *like) {
    Size bytes = most_bytes(planner, type);
    if (!bytes) {
        PlanRef heap = plan_new_heap(planner, type);
        plan_reserve(planner, &heap);
        return heap;
    }
    PlanRef ref = plan_in_buffer(planner, PLAN_WORKSPACE, 0, type);
    ref.buffer->bytes = bytes;
    return laid_out(planner, &ref, type, like);
}

PlanRef plan_resized(Planner *planner, const PlanRef *heap, const IrType *type) {
    return laid_out(planner, heap, type, NULL);
}

static PlanRegion *region_of(const PlanRef *ref) {
    PlanRegion *region = ref->region;
    while (region && region->joined)
        region = region->parent;
    return region;
}

bool plan_is_whole_heap(const PlanRef *ref) {
    return ref->buffer && ref->buffer->space == PLAN_HEAP && !region_of(ref)->parent &&
           size_is(ref->offset, 0) && ref_is_dense(ref);
}

bool plan_share_region(const PlanRef *a, const PlanRef *b) {
    return a->region && region_of(a) == region_of(b);
}

void plan_hold(Planner *planner, const PlanRef *ref, const IrValue *until) {
    PlanRegion *region = region_of(ref);
    if (region && region->writable)
        VEC_PUSH(planner->arena, &region->tenants, (IrValue *)until);
}

void plan_settle(Planner *planner, const IrValue *value, const PlanRef *ref) {
    Home *home = plan_home(planner, value);
    home->kind = HOME_MEMORY;
    home->ref = *ref;
    home->ref.type = value->type;
    plan_hold(planner, ref, value);
}

PlanRef plan_set_aside(Planner *planner, const PlanRef *part, const IrNode *split) {
    PlanRef ref = *part;
    ref.region = ARENA_NEW(planner->arena, PlanRegion);
    *ref.region = (PlanRegion){.parent = region_of(part), .split = split, .writable = true};
    return ref;
}

void plan_rejoin(Planner *planner, const PlanRef *part) {
    PlanRegion *region = part->region;
    region->joined = true;
    for (int i = 0; i < region->tenants.count; i++)
        plan_hold(planner, part, region->tenants.items[i]);
}

/* The tenants of a writable region, without those that will never be used again. */
static const IrValues *tenants_of(Planner *planner, PlanRegion *region) {
    IrValues *tenants = &region->tenants;
    int kept = 0;
    for (int i = 0; i < tenants->count; i++) {
        if (plan_home(planner, tenants->items[i])->last_use >= plan_now(planner))
            tenants->items[kept++] = tenants->items[i];
    }
    tenants->count = kept;
    return tenants;
}

bool plan_is_free(Planner *planner, const PlanRef *ref, int position, const IrValue *except) {
    PlanRegion *region = region_of(ref);
    if (!region || !region->writable)
        return false;
    const IrValues *tenants = tenants_of(planner, region);
    for (int i = 0; i < tenants->count; i++) {
        const IrValue *tenant = tenants->items[i];
        if (tenant != except && plan_is_live(planner, tenant, position, NULL))
            return false;
    }
    return true;
}

bool plan_is_free_in_step(Planner *planner, const PlanRef *ref) {
    if (!plan_is_free(planner, ref, plan_now(planner) + 1, NULL))
        return false;
    for (int i = 0; i < planner->node->operands.count; i++) {
        const PlanRef *read = &plan_home(planner, ir_operand(planner->node, i))->ref;
        if (plan_share_region(read, ref) && !ref_equal(read, ref))
            return false;
    }
    return true;
}

const PlanRef *plan_reusable(Planner *planner, const IrValue *value, int position) {
    const Home *home = plan_home(planner, value);
    bool reusable = home->kind == HOME_MEMORY && !home->repeats &&
                    plan_is_free(planner, &home->ref, position, NULL);
    return reusable ? &home->ref : NULL;
}

/* Only a view from the current block can move, since all its later uses then follow the copy. */
static bool can_move(Planner *planner, const IrValue *tenant) {
    const IrNode *node = tenant->node;
    return node && (node->op == OP_VIEW || node->op == OP_RESHAPE) &&
           node->parent == planner->node->parent;
}

static double estimate_elements(Planner *planner, const IrValue *value) {
    return plan_estimate(ir_element_count(planner->pool, &value->type));
}

const PlanRef *plan_vacate(Planner *planner, const IrValue *value, int position) {
    const Home *home = plan_home(planner, value);
    PlanRegion *region = home->kind == HOME_MEMORY ? region_of(&home->ref) : NULL;
    if (!region || !region->writable || home->repeats)
        return NULL;
    IrValues staying = {0}, leaving = {0};
    double moved = 0;
    const IrValues *tenants = tenants_of(planner, region);
    for (int i = 0; i < tenants->count; i++) {
        IrValue *tenant = tenants->items[i];
        bool is_live = plan_is_live(planner, tenant, position, NULL);
        if (is_live && (tenant == value || !can_move(planner, tenant)))
            return NULL;
        moved += is_live ? estimate_elements(planner, tenant) : 0;
        VEC_PUSH(planner->arena, is_live ? &leaving : &staying, tenant);
    }
    if (leaving.count > 0 && moved >= estimate_elements(planner, value))
        return NULL;
    region->tenants = staying;
    for (int i = 0; i < leaving.count; i++) {
        Home *view = plan_home(planner, leaving.items[i]);
        PlanRef copy = plan_allocate(planner, &view->ref.type, &view->ref);
        plan_copy(planner, &view->ref, &copy);
        plan_settle(planner, leaving.items[i], &copy);
        view->repeats = false;
    }
    return &home->ref;
}
