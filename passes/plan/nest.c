/* Assembles loop nests, and gives each the order of axes that suits its memory. */
#include "passes/plan/planner.h"

#include <math.h>
#include <string.h>

PlanStatement *nest_begin(Planner *planner) {
    PlanStatement *nest = ARENA_NEW(planner->arena, PlanStatement);
    nest->nest = ARENA_NEW(planner->arena, PlanNest);
    return nest;
}

int nest_step(Planner *planner, PlanStatement *nest, PlanStep step) {
    VEC_PUSH(planner->arena, &nest->nest->steps, step);
    return nest->nest->steps.count - 1;
}

static int ref_index(Planner *planner, PlanStatement *nest, const PlanRef *ref) {
    for (int i = 0; i < nest->refs.count; i++) {
        if (ref_equal(&nest->refs.items[i], ref) && nest->refs.items[i].region == ref->region)
            return i;
    }
    plan_add_ref(planner, nest, ref);
    return nest->refs.count - 1;
}

int nest_load(Planner *planner, PlanStatement *nest, const PlanRef *ref) {
    PlanStep load = {.op = OP_LOAD, .dtype = ref->type.dtype, .ref = ref_index(planner, nest, ref)};
    return nest_step(planner, nest, load);
}

void nest_store(Planner *planner, PlanStatement *nest, const PlanRef *ref, int step) {
    PlanStep store = {.op = OP_STORE, .dtype = ref->type.dtype, .operands = {step}};
    store.ref = ref_index(planner, nest, ref);
    nest_step(planner, nest, store);
}

void nest_end_stage(Planner *planner, PlanStatement *nest, bool is_sweep) {
    PlanNest *body = nest->nest;
    int first = body->stages.count ? VEC_LAST(&body->stages).end : 0;
    if (first < body->steps.count)
        VEC_PUSH(planner->arena, &body->stages, (PlanStage){is_sweep, first, body->steps.count});
}

/* How far memory accesses jump along an axis. A strided store costs more than a strided load. */
static double jumpiness(const PlanStatement *nest, int axis) {
    double total = 0;
    for (int i = 0; i < nest->nest->steps.count; i++) {
        const PlanStep *step = &nest->nest->steps.items[i];
        if (step->op != OP_LOAD && step->op != OP_STORE)
            continue;
        double stride = fabs(plan_estimate(nest->refs.items[step->ref].strides[axis]));
        total += (step->op == OP_STORE ? 1.5 : 1) * log2(1 + stride);
    }
    return total;
}

/* Appends the axes in `group` to `order`, the jumpiest first, and gives the new count. */
static int sort_axes(const PlanStatement *nest, unsigned group, int *order, int count) {
    double jumps[MAX_RANK];
    int first = count;
    for (; group; group &= group - 1) {
        int axis = __builtin_ctz(group);
        jumps[axis] = jumpiness(nest, axis);
        int at = count++;
        for (; at > first && jumps[order[at - 1]] < jumps[axis]; at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
    return count;
}

static bool continues(const PlanStatement *nest, int outer, int inner) {
    for (int i = 0; i < nest->refs.count; i++) {
        const PlanRef *ref = &nest->refs.items[i];
        if (ref->strides[outer] != size_mul(ref->strides[inner], ref->type.shape[inner]))
            return false;
    }
    return true;
}

/* Moves each of these axes down to a later one that it can merge with. A transposition has such
 * pairs, with the axis that it moves sorted between them. */
static void join_runs(const PlanStatement *nest, int *order, int count) {
    for (int inner = count - 1; inner > 1; inner--) {
        for (int at = inner - 2; at >= 0 && !continues(nest, order[inner - 1], order[inner]);
             at--) {
            int axis = order[at];
            if (continues(nest, axis, order[inner])) {
                memmove(order + at, order + at + 1, (size_t)(inner - 1 - at) * sizeof *order);
                order[inner - 1] = axis;
            }
        }
    }
}

static void permute(PlanRef *ref, const int *order, int rank) {
    PlanRef old = *ref;
    ref->type.rank = rank;
    for (int k = 0; k < rank; k++) {
        ref->type.shape[k] = old.type.shape[order[k]];
        ref->strides[k] = old.strides[order[k]];
    }
}

static bool merge_everywhere(PlanStatement *nest, int axis) {
    for (int i = 0; i < nest->refs.count; i++) {
        if (!ref_can_merge(&nest->refs.items[i], axis))
            return false;
    }
    for (int i = 0; i < nest->refs.count; i++)
        ref_merge(&nest->refs.items[i], axis);
    return true;
}

void nest_finish(Planner *planner, PlanStatement *draft, const IrType *domain, unsigned inner) {
    nest_end_stage(planner, draft, false);
    unsigned outer = 0;
    for (int k = 0; k < domain->rank; k++) {
        if (inner >> k & 1 || size_is(domain->shape[k], 1))
            continue;
        if (size_is(domain->shape[k], 0))
            return;
        outer |= 1U << k;
    }
    if (draft->refs.count == 0)
        return;
    PlanStatement *nest = plan_emit(planner, PLAN_NEST, NULL);
    planner->latest_nest = (Draft){draft, nest, *domain, inner};
    nest->nest = draft->nest;
    for (int i = 0; i < draft->refs.count; i++)
        VEC_PUSH(planner->arena, &nest->refs, ref_broadcast(&draft->refs.items[i], domain));

    int order[MAX_RANK] = {0};
    int outer_count = sort_axes(nest, outer, order, 0);
    join_runs(nest, order, outer_count);
    int rank = sort_axes(nest, inner, order, outer_count);
    for (int i = 0; i < nest->refs.count; i++)
        permute(&nest->refs.items[i], order, rank);
    PlanNest *body = nest->nest;
    body->inner = rank - outer_count;
    for (int k = rank - 2; k >= 0; k--) {
        if (k + 1 != outer_count && merge_everywhere(nest, k) && k >= outer_count)
            body->inner--;
    }
    const IrType *merged = &nest->refs.items[0].type;
    body->rank = merged->rank;
    for (int k = 0; k < merged->rank; k++)
        body->shape[k] = merged->shape[k];
}

static PlanRef without_unit_axes(const PlanRef *ref) {
    PlanRef squeezed = *ref;
    for (int k = ref->type.rank - 1; k >= 0; k--) {
        if (size_is(ref->type.shape[k], 1))
            ref_remove_axis(&squeezed, k);
    }
    return squeezed;
}

/* The store to `ref` in the nest's last stage, or NULL. */
static const PlanStep *last_store_to(const PlanStatement *draft, const PlanRef *ref) {
    const PlanStage *stage = &VEC_LAST(&draft->nest->stages);
    PlanRef wanted = without_unit_axes(ref);
    for (int i = stage->end - 1; i >= stage->first; i--) {
        const PlanStep *step = &draft->nest->steps.items[i];
        if (step->op != OP_STORE)
            continue;
        PlanRef stored = without_unit_axes(&draft->refs.items[step->ref]);
        if (ref_equal(&stored, &wanted))
            return step;
    }
    return NULL;
}

/* A copy of what the statement before it has just stored becomes a second store there. */
static bool store_twice(Planner *planner, const PlanRef *from, const PlanRef *to) {
    Draft latest = planner->latest_nest;
    if (!planner->options->optimise || planner->block->count == 0 ||
        VEC_LAST(planner->block) != latest.emitted || !ref_has_unit_rows(to) ||
        !ref_has_unit_rows(from))
        return false;
    for (int i = 0; i < latest.draft->refs.count; i++) {
        if (latest.draft->refs.items[i].buffer == to->buffer)
            return false;
    }
    const PlanStep *store = last_store_to(latest.draft, from);
    PlanRef second;
    if (!store || !ref_reshape(to, &latest.draft->refs.items[store->ref].type, &second))
        return false;
    nest_store(planner, latest.draft, &second, store->operands[0]);
    VEC_LAST(&latest.draft->nest->stages).end++;
    planner->block->count--;
    nest_finish(planner, latest.draft, &latest.domain, latest.inner);
    VEC_LAST(planner->block)->site = latest.emitted->site;
    return true;
}

void plan_copy(Planner *planner, const PlanRef *from, const PlanRef *to) {
    if (store_twice(planner, from, to))
        return;
    PlanStatement *nest = nest_begin(planner);
    nest_store(planner, nest, to, nest_load(planner, nest, from));
    nest_finish(planner, nest, &to->type, 0);
}

void plan_fill(Planner *planner, Scalar number, const PlanRef *to) {
    PlanStatement *nest = nest_begin(planner);
    PlanStep full = {.op = OP_FULL, .dtype = to->type.dtype, .number = number};
    nest_store(planner, nest, to, nest_step(planner, nest, full));
    nest_finish(planner, nest, &to->type, 0);
}
