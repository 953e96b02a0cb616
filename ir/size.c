/* Division, extremes and conditions, each simplified as far as bounds allow; and substitution. */
#include "ir/size_sum.h"

static Size divide_by_constant(Size a, int64_t divisor) {
    SizePool *pool = a->pool;
    Sum whole;
    sum_of(a, &whole);
    int kept = 0;
    for (int i = 0; i < whole.count; i++) {
        if (whole.terms[i].coefficient % divisor == 0)
            whole.terms[kept++] = whole.terms[i];
    }
    whole.count = kept;
    Size quotient = sum_divided(&whole, divisor);
    Size rest = size_sub(a, size_times(quotient, divisor));
    if (size_proves_le(rest, size_constant(pool, divisor - 1)) &&
        size_proves_le(size_constant(pool, 0), rest))
        return quotient;

    Sum sum;
    sum_of(rest, &sum);
    int64_t common = sum_divisor(&sum, divisor);
    if (common > 1)
        return size_add(quotient, divide_by_constant(sum_divided(&sum, common), divisor / common));

    /* (x // c + k) // d is (x + k * c) // (c * d). */
    Size inner = sum.count == 1 && sum.terms[0].coefficient == 1 ? sum.terms[0].product : NULL;
    if (inner && inner->kind == SIZE_DIV && size_is_constant(inner->right)) {
        Size shifted = size_add(inner->left, size_times(inner->right, sum.constant));
        return size_add(quotient, size_div(shifted, size_times(inner->right, divisor)));
    }
    return size_add(quotient, size_node(SIZE_DIV, rest, size_constant(pool, divisor)));
}

Size size_div(Size a, Size b) {
    Size zero = size_constant(a->pool, 0);
    if (size_is(b, 0) || size_is(b, INT64_MIN)) {
        a->pool->overflowed |= b != zero;
        return zero;
    }
    if (size_is_constant(b) && b->value < 0)
        return size_div(size_times(a, -1), size_times(b, -1));
    if (size_is_constant(b) && size_is_constant(a))
        return size_constant(a->pool, floor_divide(a->value, b->value));
    if (size_is_constant(b))
        return divide_by_constant(a, b->value);
    Size exact = size_exact_quotient(a, b);
    if (exact)
        return exact;
    if (size_proves_le(zero, a) && size_proves_le(size_plus(a, 1), b))
        return zero;
    return size_node(SIZE_DIV, a, b);
}

Size size_mod(Size a, Size b) {
    return size_sub(a, size_mul(size_div(a, b), b));
}

Size size_ceil_div(Size a, Size b) {
    Size exact = size_exact_quotient(a, b);
    return exact ? exact : size_plus(size_div(size_plus(a, -1), b), 1);
}

static Size extreme(SizeKind kind, Size a, Size b) {
    if (size_proves_le(a, b))
        return kind == SIZE_MINIMUM ? a : b;
    if (size_proves_le(b, a))
        return kind == SIZE_MINIMUM ? b : a;
    bool in_order = size_is_constant(b) || (!size_is_constant(a) && a->id < b->id);
    return in_order ? size_node(kind, a, b) : size_node(kind, b, a);
}

Size size_min(Size a, Size b) {
    return extreme(SIZE_MINIMUM, a, b);
}

Size size_max(Size a, Size b) {
    return extreme(SIZE_MAXIMUM, a, b);
}

/* Compares a sum with 0, and moves what is subtracted or constant to the other side. */
static Size comparison(SizeKind kind, Size difference) {
    Sum positive;
    sum_of(difference, &positive);
    int kept = 0;
    for (int i = 0; i < positive.count; i++) {
        if (positive.terms[i].coefficient > 0)
            positive.terms[kept++] = positive.terms[i];
    }
    positive.count = kept;
    positive.constant = 0;
    Size more = sum_size(&positive);
    Size less = size_sub(more, difference);
    return kind == SIZE_LE ? size_node(kind, less, more) : size_node(kind, more, less);
}

/* A condition and its opposite share one node, so that they add up to 1. */
Size size_le(Size a, Size b) {
    SizePool *pool = a->pool;
    if (size_is_constant(a) && size_is_constant(b))
        return size_constant(pool, a->value <= b->value);
    if (size_proves_le(a, b))
        return size_constant(pool, 1);
    if (size_proves_le(size_plus(b, 1), a))
        return size_constant(pool, 0);
    Size difference = size_sub(b, a);
    if (size_proves_le(b, a) && size_proves_le(a, size_plus(b, 1)))
        return size_plus(difference, 1);
    Sum sum;
    sum_of(difference, &sum);
    if (sum.count == 0)
        return size_constant(pool, sum.constant >= 0);
    bool opposite = sum.terms[0].coefficient < 0;
    if (opposite)
        sum_of(size_plus(size_times(difference, -1), -1), &sum);
    int64_t divisor = sum_divisor(&sum, 0);
    Size condition = comparison(SIZE_LE, sum_divided(&sum, divisor > 0 ? divisor : 1));
    return opposite ? size_not(condition) : condition;
}

Size size_lt(Size a, Size b) {
    return size_not(size_le(b, a));
}

Size size_eq(Size a, Size b) {
    if (size_proves_le(a, b))
        return size_le(b, a);
    if (size_proves_le(b, a))
        return size_le(a, b);
    Sum sum;
    sum_of(size_sub(a, b), &sum);
    if (sum.count > 0 && sum.terms[0].coefficient < 0)
        sum_of(size_sub(b, a), &sum);
    int64_t divisor = sum_divisor(&sum, 0);
    if (divisor <= 0 || sum.constant % divisor != 0)
        return size_constant(a->pool, 0);
    return comparison(SIZE_EQ, sum_divided(&sum, divisor));
}

Size size_not(Size condition) {
    return size_plus(size_times(condition, -1), 1);
}

Size size_and(Size a, Size b) {
    if (size_is_constant(a) || size_is_constant(b))
        return size_mul(a, b);
    return a == size_not(b) ? size_constant(a->pool, 0) : size_min(a, b);
}

Size size_or(Size a, Size b) {
    if (size_is_constant(a) || size_is_constant(b) || a == size_not(b))
        return size_not(size_and(size_not(a), size_not(b)));
    return size_max(a, b);
}

Size size_select(Size condition, Size yes, Size no) {
    if (size_is_constant(condition))
        return condition->value ? yes : no;
    return size_add(no, size_mul(condition, size_sub(yes, no)));
}

Size size_binary(SizeKind kind, Size a, Size b) {
    switch (kind) {
    case SIZE_ADD: return size_add(a, b);
    case SIZE_MUL: return size_mul(a, b);
    case SIZE_DIV: return size_div(a, b);
    case SIZE_MINIMUM: return size_min(a, b);
    case SIZE_MAXIMUM: return size_max(a, b);
    case SIZE_LE: return size_le(a, b);
    default: return size_eq(a, b);
    }
}

bool size_uses(Size size, Size variable) {
    if (variable->kind == SIZE_AXIS)
        return (size->axes & variable->axes) != 0;
    if (size->newest < variable->newest || !size->left)
        return size == variable;
    return size_uses(size->left, variable) || size_uses(size->right, variable);
}

Size size_coefficient(Size size, Size variable) {
    if (!size_uses(size, variable))
        return size_constant(size->pool, 0);
    Size slope = NULL;
    Size rest = NULL;
    sum_split(size, variable, &slope, &rest);
    return size_uses(slope, variable) || size_uses(rest, variable) ? NULL : slope;
}

Size size_rewrite(Size size, Size (*replace)(Size variable, void *data), void *data) {
    if (size_is_constant(size))
        return size;
    if (!size->left)
        return replace(size, data);
    Size left = size_rewrite(size->left, replace, data);
    Size right = size_rewrite(size->right, replace, data);
    return left == size->left && right == size->right ? size : size_binary(size->kind, left, right);
}

static Size replace_one(Size variable, void *data) {
    const Size *pair = (const Size *)data;
    return variable == pair[0] ? pair[1] : variable;
}

Size size_substitute(Size size, Size variable, Size replacement) {
    Size pair[] = {variable, replacement};
    return size_uses(size, variable) ? size_rewrite(size, replace_one, (void *)pair) : size;
}

static Size replace_axis(Size variable, void *data) {
    const Size *index = (const Size *)data;
    return variable->kind == SIZE_AXIS ? index[variable->value] : variable;
}

Size size_substitute_axes(Size size, const Size *index) {
    return size->axes ? size_rewrite(size, replace_axis, (void *)index) : size;
}

bool size_each_symbol(Size size, bool (*visit)(Size symbol, void *data), void *data) {
    if (size->newest < 0)
        return true;
    if (size->kind == SIZE_SYMBOL)
        return visit(size, data);
    return size_each_symbol(size->left, visit, data) && size_each_symbol(size->right, visit, data);
}
