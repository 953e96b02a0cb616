/* Reasoning from the bounds of symbols. Both proofs and bounds eliminate one factor at a time,
 * newest first, since the bounds of a symbol speak of older ones. */
#include "ir/size_sum.h"

/* How many eliminations one question may take; past that, the answer is "unknown". */
enum { FUEL = 120 };

typedef struct {
    bool (*keep)(Size symbol, void *data);
    void *data;
    int fuel;
} Search;

/* The outermost factor of the newest symbol, among those that `search` does not keep. */
static Size next_factor(Size size, const Search *search) {
    Sum sum;
    sum_of(size, &sum);
    Size best = NULL;
    for (int i = 0; i < sum.count; i++) {
        Factors factors;
        sum_factors(sum.terms[i].product, &factors);
        for (int j = 0; j < factors.count; j++) {
            Size factor = factors.items[j];
            if (search->keep && size_each_symbol(factor, search->keep, search->data))
                continue;
            if (!best || factor->newest > best->newest ||
                (factor->newest == best->newest && factor->weight > best->weight))
                best = factor;
        }
    }
    return best;
}

static bool is_nonnegative(Size size, Search *search);

static bool holds_at(Size slope, Size value, Size rest, Search *search) {
    return value && is_nonnegative(size_add(size_mul(slope, value), rest), search);
}

/* d * (x // d) lies in [x - d + 1, x] when d is positive. */
static bool holds_for_quotient(Size slope, Size factor, Size rest, bool rising, Search *search) {
    Size x = factor->left;
    Size d = factor->right;
    Size multiple = rising ? size_plus(size_sub(x, d), 1) : x;
    if (size_is_constant(d)) {
        /* An integer is at least 0 as soon as d times it is above -d. */
        Size scaled = size_plus(size_times(rest, d->value), d->value - 1);
        if (holds_at(slope, multiple, scaled, search))
            return true;
    } else {
        Size times = size_exact_quotient(slope, d);
        if (times && is_nonnegative(size_plus(d, -1), search) &&
            holds_at(times, multiple, rest, search))
            return true;
    }
    return is_nonnegative(d, search) && is_nonnegative(x, search) &&
           holds_at(slope, rising ? size_constant(x->pool, 0) : x, rest, search);
}

static bool is_nonnegative(Size size, Search *search) {
    if (size_is_constant(size))
        return size->value >= 0;
    Size factor = search->fuel-- > 0 ? next_factor(size, search) : NULL;
    if (!factor)
        return false;
    Size slope = NULL;
    Size rest = NULL;
    sum_split(size, factor, &slope, &rest);
    bool rising = is_nonnegative(slope, search);
    bool falling = !rising && is_nonnegative(size_times(slope, -1), search);
    Size zero = size_constant(size->pool, 0);

    switch (factor->kind) {
    case SIZE_MINIMUM:
    case SIZE_MAXIMUM:
        if (factor->kind == SIZE_MINIMUM ? falling : rising)
            return holds_at(slope, factor->right, rest, search) ||
                   holds_at(slope, factor->left, rest, search);
        return holds_at(slope, factor->right, rest, search) &&
               holds_at(slope, factor->left, rest, search);
    case SIZE_LE:
    case SIZE_EQ:
        return is_nonnegative(rest, search) && is_nonnegative(size_add(slope, rest), search);
    case SIZE_DIV:
        return (rising || falling) && holds_for_quotient(slope, factor, rest, rising, search);
    case SIZE_SYMBOL:
        return (falling || holds_at(slope, factor->symbol->lower, rest, search)) &&
               (rising || holds_at(slope, factor->symbol->upper, rest, search));
    default: return rising && holds_at(slope, zero, rest, search);
    }
}

bool size_proves_le(Size a, Size b) {
    if (a == b || size_is(b, INT64_MAX) || size_is(a, INT64_MIN))
        return true;
    if (size_is_constant(a) && size_is_constant(b))
        return a->value <= b->value;
    /* A proof that overflows has failed, but has spoilt nothing. */
    SizePool *pool = a->pool;
    bool overflowed = pool->overflowed;
    pool->overflowed = false;
    Search search = {.fuel = FUEL};
    bool proved = is_nonnegative(size_sub(b, a), &search) && !pool->overflowed;
    pool->overflowed = overflowed;
    return proved;
}

bool size_proves_equal(Size a, Size b) {
    return size_proves_le(a, b) && size_proves_le(b, a);
}

static Size bound(Size size, bool upper, Search *search);

static Size factor_bound(Size factor, bool upper, Search *search) {
    SizePool *pool = factor->pool;
    Size zero = size_constant(pool, 0);
    if (factor->kind == SIZE_SYMBOL)
        return upper ? factor->symbol->upper : factor->symbol->lower;
    if (factor->kind == SIZE_LE || factor->kind == SIZE_EQ)
        return size_constant(pool, upper);

    Size left = bound(factor->left, upper, search);
    if (factor->kind == SIZE_DIV) {
        if (!size_proves_le(zero, factor->right))
            return NULL;
        if (size_each_symbol(factor->right, search->keep, search->data))
            return left ? size_div(left, factor->right) : NULL;
        if (!size_proves_le(zero, factor->left))
            return NULL;
        return upper ? left : zero;
    }
    Size right = bound(factor->right, upper, search);
    if (left && right)
        return size_binary(factor->kind, left, right);
    if (upper != (factor->kind == SIZE_MINIMUM))
        return NULL;
    return left ? left : right;
}

static Size bound(Size size, bool upper, Search *search) {
    Size zero = size_constant(size->pool, 0);
    for (Size factor = NULL; (factor = next_factor(size, search));) {
        Size slope = NULL;
        Size rest = NULL;
        sum_split(size, factor, &slope, &rest);
        bool rising = size_proves_le(zero, slope);
        if (search->fuel-- <= 0 || (!rising && !size_proves_le(slope, zero)))
            return NULL;
        Size limit = factor_bound(factor, rising == upper, search);
        if (!limit)
            return NULL;
        size = size_add(size_mul(slope, limit), rest);
    }
    return size;
}

static Size find_bound(Size size, bool upper, Search search) {
    SizePool *pool = size->pool;
    bool overflowed = pool->overflowed;
    pool->overflowed = false;
    Size found = bound(size, upper, &search);
    if (pool->overflowed)
        found = NULL;
    pool->overflowed = overflowed;
    return found;
}

Size size_lower_bound(Size size, bool (*keep)(Size symbol, void *data), void *data) {
    return find_bound(size, false, (Search){keep, data, FUEL});
}

Size size_upper_bound(Size size, bool (*keep)(Size symbol, void *data), void *data) {
    return find_bound(size, true, (Search){keep, data, FUEL});
}

static bool is_never_negative(Size size) {
    return size_proves_le(size_constant(size->pool, 0), size);
}

/* Bounds scale * factor, where `scale` is rising and not negative. */
static Size rising_multiple(Size scale, Size factor) {
    if (factor->kind == SIZE_MINIMUM || factor->kind == SIZE_MAXIMUM)
        return size_binary(factor->kind, size_rising_bound(size_mul(scale, factor->left)),
                           size_rising_bound(size_mul(scale, factor->right)));
    if (factor->kind != SIZE_DIV)
        return scale;
    Size dividend = size_rising_bound(factor->left);
    if (size_is_constant(factor->right))
        return size_mul(scale, size_div(dividend, factor->right));
    Size times = size_exact_quotient(scale, factor->right);
    return size_mul(times && is_never_negative(times) ? times : scale, dividend);
}

static bool may_shrink(Size size) {
    if (size->kind == SIZE_LE || size->kind == SIZE_EQ ||
        (size->kind == SIZE_DIV && !size_is_constant(size->right)) ||
        (size->kind == SIZE_MUL && size_is_constant(size->left) && size->left->value < 0))
        return true;
    return size->left && (may_shrink(size->left) || may_shrink(size->right));
}

static Size rising_term(Term term) {
    Size scale = size_constant(term.product->pool, term.coefficient);
    Size whole = size_mul(scale, term.product);
    Factors factors;
    sum_factors(term.product, &factors);
    Size shrinking = NULL;
    for (int i = 0; i < factors.count; i++) {
        Size factor = factors.items[i];
        if (!is_never_negative(factor) ||
            (factor->kind == SIZE_DIV && !is_never_negative(factor->right)))
            return whole;
        if (!shrinking && may_shrink(factor))
            shrinking = factor;
        else
            scale = size_mul(scale, size_rising_bound(factor));
    }
    Size quotient = term.product;
    if (term.coefficient < 0 && quotient->kind == SIZE_DIV && size_is_constant(quotient->right) &&
        term.coefficient % quotient->right->value == 0 && !may_shrink(quotient))
        /* This cancels the x of a remainder, x - d * (x // d). */
        return size_times(size_plus(size_sub(quotient->left, quotient->right), 1),
                          term.coefficient / quotient->right->value);
    if (term.coefficient < 0)
        return size_constant(scale->pool, 0);
    return shrinking ? rising_multiple(scale, shrinking) : whole;
}

Size size_rising_bound(Size size) {
    if (!may_shrink(size))
        return size;
    Sum sum;
    sum_of(size, &sum);
    Size total = size_constant(size->pool, sum.constant);
    for (int i = 0; i < sum.count; i++)
        total = size_add(total, rising_term(sum.terms[i]));
    return total->weight < size->weight ? size_rising_bound(total) : total;
}
