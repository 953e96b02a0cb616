/* The patterns of ints, bools, axes and lengths. */
#include "frontend/flow/widen.h"

/* An int that a branch chooses stays a formula until that grows too long. */
enum { HEAVIEST_CHOICE = 32 };

Size extent_at(Extent extent, Size steps) {
    switch (extent.mode) {
    case EXTENT_FIXED: return extent.first;
    case EXTENT_STEPPED: return size_add(extent.first, size_mul(extent.next, steps));
    case EXTENT_SETTLED: {
        Size has_run = size_le(size_constant(steps->pool, 1), steps);
        if (size_is_constant(extent.first))
            return extent.first->value ? size_or(size_not(has_run), extent.next)
                                       : size_and(has_run, extent.next);
        return size_select(has_run, extent.next, extent.first);
    }
    default: return NULL;
    }
}

static Size choice_of(Size condition, Size yes, Size no, Role role) {
    if (role == ROLE_BOOL && size_is_constant(yes))
        return yes->value ? size_or(condition, no) : size_and(size_not(condition), no);
    if (role == ROLE_BOOL && size_is_constant(no))
        return choice_of(size_not(condition), no, yes, role);
    return size_select(condition, yes, no);
}

static bool has_one_sign(Size size) {
    Size zero = size_constant(size->pool, 0);
    return size_proves_le(zero, size) || size_proves_le(size, zero);
}

/* The first step of a loop suggests a formula, which the next trial puts to the test. */
static Extent guess_extent(const Join *join, Size first, Size second, Role role) {
    Size step = size_sub(second, first);
    if (role == ROLE_BOOL && join_is_outside(join, second))
        return (Extent){EXTENT_SETTLED, first, .next = second};
    if (role != ROLE_BOOL && join_is_outside(join, step) &&
        (role != ROLE_AXIS || has_one_sign(step)))
        return (Extent){EXTENT_STEPPED, first, .next = step};
    return (Extent){.mode = EXTENT_VARYING};
}

static bool covers(const Join *join, Extent extent, Size size) {
    if (extent.mode == EXTENT_VARYING)
        return true;
    Size expected = extent.mode == EXTENT_SETTLED
                        ? extent.next
                        : extent_at(extent, join->index ? size_plus(join->index, 1) : NULL);
    return expected == size || size_is(flow_simplify(join->facts, size_eq(expected, size)), 1);
}

/* Only an axis that is known to be 1 broadcasts, so making such an axis vary is a last resort. */
static bool axes_conflict(const Join *join, Extent old, Extent widened, Size size) {
    if (join->in_items || join->is_last_resort || join->can_split)
        return false;
    bool was_fixed = old.mode == EXTENT_FIXED;
    if (join->index)
        return (was_fixed && size_is(old.first, 1)) ||
               (widened.mode == EXTENT_VARYING && join_is_outside(join, size));
    return size_is(size, 1) || (was_fixed && size_is(old.first, 1));
}

static bool may_be_one(const Join *join, Size size) {
    return size_is(size, 1) ||
           (flow_hides_one(join->eval, size) && !size_proves_le(eval_size(join->eval, 2), size));
}

/* A fork's own join passes a hidden 1 on. A loop or the state has to see it. */
static void follow_ones(const Join *join, Extent old, Extent *widened, Size size) {
    bool was_fixed = old.mode == EXTENT_FIXED;
    if (join->can_split) {
        widened->hides_one = may_be_one(join, size) || (was_fixed && may_be_one(join, old.first));
        return;
    }
    flow_uncover_ones(join->eval, size_eq(size, eval_size(join->eval, 1)));
    if (was_fixed)
        flow_uncover_ones(join->eval, size_eq(old.first, eval_size(join->eval, 1)));
}

bool extent_widen(Join *join, Extent *extent, Size size, Role role) {
    Extent widened = *extent;
    if (covers(join, *extent, size)) {
        if (role != ROLE_AXIS || extent->mode != EXTENT_VARYING || join->index)
            return true;
        if (!join->in_items)
            follow_ones(join, *extent, &widened, size);
        return !axes_conflict(join, *extent, widened, size);
    }
    widened = (Extent){.mode = EXTENT_VARYING};
    if (extent->mode == EXTENT_FIXED && !join->in_items) {
        if (join->index)
            widened = guess_extent(join, extent->first, size, role);
        else if (join->condition && role <= ROLE_BOOL &&
                 extent->first->weight + size->weight < HEAVIEST_CHOICE &&
                 join_is_outside(join, extent->first) && join_is_outside(join, size))
            widened = (Extent){.first = choice_of(join->condition, extent->first, size, role)};
    }
    if (role == ROLE_AXIS && axes_conflict(join, *extent, widened, size))
        return false;
    if (role == ROLE_AXIS && !join->in_items)
        follow_ones(join, *extent, &widened, size);
    join->saw_varying_axis |=
        role == ROLE_AXIS && widened.mode == EXTENT_VARYING && !join->in_items;
    *extent = widened;
    return true;
}

Extent extent_loosen_axis(const Join *join, Size size) {
    if (join_is_outside(join, size))
        return (Extent){.first = size};
    Extent loose = {.mode = EXTENT_VARYING};
    if (!join->in_items)
        follow_ones(join, loose, &loose, size);
    return loose;
}

bool extent_same(Extent a, Extent b) {
    return a.mode == b.mode && a.first == b.first && a.next == b.next;
}
