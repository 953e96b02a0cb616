/* Interning, and the arithmetic of sums of products. */
#include "ir/size_sum.h"

#include <string.h>

/* Bounds the depth of every recursion over an expression, and the code that one becomes. */
enum { MAX_WEIGHT = 20000 };

static struct SizeNode *new_node(SizePool *pool, SizeKind kind) {
    struct SizeNode *node = ARENA_NEW(pool->arena, struct SizeNode);
    *node = (struct SizeNode){
        .pool = pool, .kind = kind, .id = pool->count++, .newest = -1, .weight = 1};
    return node;
}

/* Finds the node with this key, or makes one and sets `fresh`. */
static struct SizeNode *intern(SizePool *pool, SizeKind kind, int64_t first, int64_t second,
                               bool *fresh) {
    int64_t key[] = {kind, first, second};
    struct SizeNode *node = map_get_bytes(&pool->interned, key, sizeof key);
    *fresh = !node;
    if (!node) {
        node = new_node(pool, kind);
        map_put_bytes(pool->arena, &pool->interned, key, sizeof key, node);
    }
    return node;
}

Size size_constant(SizePool *pool, int64_t value) {
    bool fresh = false;
    struct SizeNode *node = intern(pool, SIZE_CONSTANT, value, 0, &fresh);
    node->value = value;
    return node;
}

Size size_axis(SizePool *pool, int axis) {
    bool fresh = false;
    struct SizeNode *node = intern(pool, SIZE_AXIS, axis, 0, &fresh);
    node->value = axis;
    node->axes = 1U << axis;
    return node;
}

Size size_new_symbol(SizePool *pool, const char *name, Size lower, Size upper) {
    struct SizeNode *node = new_node(pool, SIZE_SYMBOL);
    node->symbol = ARENA_NEW(pool->arena, Symbol);
    *node->symbol = (Symbol){.name = name, .lower = lower, .upper = upper};
    node->newest = node->id;
    return node;
}

Size size_node(SizeKind kind, Size left, Size right) {
    SizePool *pool = left->pool;
    if (left->weight + right->weight >= MAX_WEIGHT) {
        pool->overflowed = true;
        return size_constant(pool, 0);
    }
    bool fresh = false;
    struct SizeNode *node = intern(pool, kind, left->id, right->id, &fresh);
    if (fresh) {
        node->left = left;
        node->right = right;
        node->axes = left->axes | right->axes;
        node->newest = left->newest > right->newest ? left->newest : right->newest;
        node->weight = left->weight + right->weight + 1;
    }
    return node;
}

static int64_t checked_add(SizePool *pool, int64_t a, int64_t b) {
    int64_t result = 0;
    pool->overflowed |= __builtin_add_overflow(a, b, &result);
    return result;
}

static int64_t checked_mul(SizePool *pool, int64_t a, int64_t b) {
    int64_t result = 0;
    pool->overflowed |= __builtin_mul_overflow(a, b, &result);
    return result;
}

/* Terms without axes come first, so that an index reads `t + $0`. */
static bool precedes(Size a, Size b) {
    if (a->axes != b->axes)
        return a->axes < b->axes;
    return a->newest != b->newest ? a->newest < b->newest : a->id < b->id;
}

/* A NULL product stands for 1. */
static void add_term(Sum *sum, int64_t coefficient, Size product) {
    if (!product || size_is_constant(product)) {
        sum->constant = checked_add(sum->pool, sum->constant, coefficient);
        return;
    }
    int at = 0;
    while (at < sum->count && precedes(sum->terms[at].product, product))
        at++;
    Term *term = &sum->terms[at];
    if (at < sum->count && term->product == product) {
        term->coefficient = checked_add(sum->pool, term->coefficient, coefficient);
        if (term->coefficient == 0)
            memmove(term, term + 1, (size_t)(--sum->count - at) * sizeof *term);
    } else if (sum->count == SUM_MAX_TERMS || coefficient == INT64_MIN) {
        sum->pool->overflowed = true;
    } else if (coefficient != 0) {
        memmove(term + 1, term, (size_t)(sum->count++ - at) * sizeof *term);
        *term = (Term){coefficient, product};
    }
}

static void add_scaled(Sum *sum, Size size, int64_t scale) {
    if (size->kind == SIZE_ADD) {
        add_scaled(sum, size->left, scale);
        add_scaled(sum, size->right, scale);
    } else if (size_is_constant(size)) {
        add_term(sum, checked_mul(sum->pool, size->value, scale), NULL);
    } else if (size->kind == SIZE_MUL && size_is_constant(size->left)) {
        add_term(sum, checked_mul(sum->pool, size->left->value, scale), size->right);
    } else {
        add_term(sum, scale, size);
    }
}

static void clear(Sum *sum, SizePool *pool) {
    sum->pool = pool;
    sum->constant = 0;
    sum->count = 0;
}

void sum_of(Size size, Sum *sum) {
    clear(sum, size->pool);
    add_scaled(sum, size, 1);
}

Size sum_size(const Sum *sum) {
    Size total = NULL;
    for (int i = 0; i < sum->count; i++) {
        Term term = sum->terms[i];
        Size part = term.product;
        if (term.coefficient != 1)
            part = size_node(SIZE_MUL, size_constant(sum->pool, term.coefficient), part);
        total = total ? size_node(SIZE_ADD, total, part) : part;
    }
    if (total && sum->constant == 0)
        return total;
    Size constant = size_constant(sum->pool, sum->constant);
    return total ? size_node(SIZE_ADD, total, constant) : constant;
}

int64_t sum_divisor(const Sum *sum, int64_t start) {
    int64_t divisor = start;
    for (int i = 0; i < sum->count; i++) {
        for (int64_t other = sum->terms[i].coefficient; other != 0;) {
            int64_t remainder = other == -1 ? 0 : divisor % other;
            divisor = other;
            other = remainder;
        }
    }
    return divisor < 0 ? checked_mul(sum->pool, divisor, -1) : divisor;
}

Size sum_divided(Sum *sum, int64_t divisor) {
    for (int i = 0; i < sum->count; i++)
        sum->terms[i].coefficient /= divisor;
    sum->constant = floor_divide(sum->constant, divisor);
    return sum_size(sum);
}

static void add_factors(Size product, Factors *factors) {
    if (!product)
        return;
    if (product->kind == SIZE_MUL) {
        add_factors(product->left, factors);
        add_factors(product->right, factors);
        return;
    }
    bool is_condition = product->kind == SIZE_LE || product->kind == SIZE_EQ;
    int at = 0;
    while (at < factors->count && precedes(factors->items[at], product))
        at++;
    if (is_condition && at < factors->count && factors->items[at] == product)
        return;
    if (factors->count == SUM_MAX_FACTORS) {
        product->pool->overflowed = true;
        return;
    }
    for (int i = factors->count++; i > at; i--)
        factors->items[i] = factors->items[i - 1];
    factors->items[at] = product;
}

void sum_factors(Size product, Factors *factors) {
    factors->count = 0;
    add_factors(product, factors);
}

static Size product_of(const Factors *factors) {
    Size product = NULL;
    for (int i = 0; i < factors->count; i++)
        product = product ? size_node(SIZE_MUL, product, factors->items[i]) : factors->items[i];
    return product;
}

static bool remove_factor(Factors *factors, Size factor) {
    for (int i = 0; i < factors->count; i++) {
        if (factors->items[i] != factor)
            continue;
        for (factors->count--; i < factors->count; i++)
            factors->items[i] = factors->items[i + 1];
        return true;
    }
    return false;
}

void sum_split(Size size, Size factor, Size *slope, Size *rest) {
    Sum with;
    Sum without;
    sum_of(size, &without);
    clear(&with, size->pool);
    int kept = 0;
    for (int i = 0; i < without.count; i++) {
        Factors factors;
        sum_factors(without.terms[i].product, &factors);
        if (remove_factor(&factors, factor))
            add_term(&with, without.terms[i].coefficient, product_of(&factors));
        else
            without.terms[kept++] = without.terms[i];
    }
    without.count = kept;
    *slope = sum_size(&with);
    *rest = sum_size(&without);
}

static Size combine(Size a, Size b, int64_t scale) {
    if (size_is(b, 0))
        return a;
    Sum sum;
    sum_of(a, &sum);
    add_scaled(&sum, b, scale);
    return sum_size(&sum);
}

Size size_add(Size a, Size b) {
    return combine(a, b, 1);
}

Size size_sub(Size a, Size b) {
    return combine(a, b, -1);
}

Size size_plus(Size a, int64_t b) {
    return size_add(a, size_constant(a->pool, b));
}

Size size_times(Size a, int64_t b) {
    return b == 1 ? a : combine(size_constant(a->pool, 0), a, b);
}

Size size_mul(Size a, Size b) {
    if (size_is_constant(a))
        return size_times(b, a->value);
    if (size_is_constant(b))
        return size_times(a, b->value);
    Sum left;
    Sum right;
    Sum total;
    sum_of(a, &left);
    sum_of(b, &right);
    clear(&total, a->pool);
    add_scaled(&total, b, left.constant);
    for (int i = 0; i < left.count; i++) {
        Term term = left.terms[i];
        add_term(&total, checked_mul(a->pool, term.coefficient, right.constant), term.product);
        for (int j = 0; j < right.count; j++) {
            Factors factors;
            sum_factors(term.product, &factors);
            add_factors(right.terms[j].product, &factors);
            add_term(&total, checked_mul(a->pool, term.coefficient, right.terms[j].coefficient),
                     product_of(&factors));
        }
    }
    return sum_size(&total);
}

/* Graded lexicographic order, which multiplication preserves. */
static bool outranks(const Factors *a, const Factors *b) {
    if (a->count != b->count)
        return a->count > b->count;
    for (int i = 0; i < a->count; i++) {
        if (a->items[i] != b->items[i])
            return precedes(a->items[i], b->items[i]);
    }
    return false;
}

static int64_t leading_term(Size size, Factors *leading) {
    Sum sum;
    sum_of(size, &sum);
    int64_t coefficient = sum.constant;
    leading->count = 0;
    for (int i = 0; i < sum.count; i++) {
        Factors factors;
        sum_factors(sum.terms[i].product, &factors);
        if (outranks(&factors, leading)) {
            *leading = factors;
            coefficient = sum.terms[i].coefficient;
        }
    }
    return coefficient;
}

Size size_exact_quotient(Size a, Size b) {
    Factors divisor;
    int64_t scale = leading_term(b, &divisor);
    Size quotient = size_constant(a->pool, 0);
    for (int steps = 0; scale != 0 && steps < SUM_MAX_TERMS; steps++) {
        if (size_is(a, 0))
            return quotient;
        Factors factors;
        int64_t coefficient = leading_term(a, &factors);
        if (coefficient == INT64_MIN || coefficient % scale != 0)
            return NULL;
        for (int i = 0; i < divisor.count; i++) {
            if (!remove_factor(&factors, divisor.items[i]))
                return NULL;
        }
        Size product = factors.count ? product_of(&factors) : size_constant(a->pool, 1);
        Size part = size_times(product, coefficient / scale);
        quotient = size_add(quotient, part);
        a = size_sub(a, size_mul(part, b));
    }
    return NULL;
}
