/* Size expressions: the normal form, and every simplification against plain arithmetic. */
#include "ir/size.h"
#include "tests/unit/suite.h"

#include <stdlib.h>

static SizePool pool;

static Size number(int64_t value) {
    pool.arena = test_arena;
    return size_constant(&pool, value);
}

static const char *spelled(Size size) {
    Text text = {.arena = pool.arena};
    size_print(&text, size, NULL);
    return text_string(&text);
}

static bool is_not(Size symbol, void *other) {
    return symbol != other;
}

START_TEST(equal_values_are_equal_pointers) {
    Size t = size_new_symbol(&pool, "T", number(1), NULL);
    Size b = size_new_symbol(&pool, "B", number(0), NULL);
    Size frames = size_plus(size_div(size_plus(t, -3), number(2)), 1);
    ck_assert_str_eq(spelled(frames), "(T + 1)//2 - 1");
    ck_assert_ptr_eq(size_div(size_times(size_mul(frames, b), 9), size_mul(b, frames)), number(9));
    ck_assert_ptr_eq(size_div(size_div(t, number(2)), number(3)), size_div(t, number(6)));
    ck_assert_ptr_eq(size_max(size_plus(t, -1), number(0)), size_plus(t, -1));
    ck_assert_ptr_eq(size_add(size_le(t, b), size_lt(b, t)), number(1));
    ck_assert_str_eq(spelled(size_eq(b, number(0))), "B < 1");
}
END_TEST

START_TEST(tiles_have_bounds) {
    Size t = size_new_symbol(&pool, "T", number(0), NULL);
    Size b = size_new_symbol(&pool, "B", number(0), NULL);
    Size tile = size_max(number(1), size_div(number(128), b));
    Size j = size_new_symbol(&pool, "j", number(0), size_plus(size_ceil_div(t, tile), -1));
    Size steps = size_min(tile, size_sub(t, size_mul(j, tile)));
    Size i = size_new_symbol(&pool, "i", number(0), size_plus(steps, -1));
    ck_assert(size_proves_le(number(1), steps));
    ck_assert(size_proves_le(size_add(size_mul(j, tile), i), size_plus(t, -1)));
    ck_assert_ptr_eq(size_upper_bound(steps, is_not, (void *)j), size_min(tile, t));
    ck_assert_ptr_eq(size_rising_bound(size_mod(t, number(8))), number(7));
    ck_assert_ptr_eq(size_rising_bound(size_mul(b, size_min(tile, t))),
                     size_min(size_mul(b, t), size_max(b, number(128))));
}
END_TEST

START_TEST(overflow_is_noticed) {
    Size t = size_new_symbol(&pool, "T", number(0), NULL);
    ck_assert_ptr_eq(size_min(t, number(INT64_MAX)), t);
    ck_assert(!pool.overflowed);
    size_times(size_times(t, INT64_MAX), 2);
    ck_assert(pool.overflowed);
}
END_TEST

typedef struct {
    Size size;
    int64_t value;
} Sample;

static int64_t apply(SizeKind kind, int64_t a, int64_t b) {
    switch (kind) {
    case SIZE_ADD: return a + b;
    case SIZE_MUL: return a * b;
    case SIZE_DIV: return a / b - (a % b != 0 && (a < 0) != (b < 0));
    case SIZE_MINIMUM: return a < b ? a : b;
    case SIZE_MAXIMUM: return a > b ? a : b;
    case SIZE_LE: return a <= b;
    default: return a == b;
    }
}

static Sample random_sample(unsigned *seed, const Sample *symbols, int depth) {
    int choice = rand_r(seed) % (depth ? 14 : 6);
    if (choice < 3)
        return symbols[choice];
    if (choice < 6) {
        int64_t value = rand_r(seed) % 9 - 3;
        return (Sample){number(value), value};
    }
    Sample a = random_sample(seed, symbols, depth - 1);
    Sample b = random_sample(seed, symbols, depth - 1);
    SizeKind kind = (SizeKind)(SIZE_ADD + (choice - 6) % 7);
    if (kind == SIZE_DIV && b.value == 0)
        return a;
    return (Sample){size_binary(kind, a.size, b.size), apply(kind, a.value, b.value)};
}

START_TEST(simplification_keeps_values) {
    Size t = size_new_symbol(&pool, "T", number(1), NULL);
    Size n = size_new_symbol(&pool, "n", NULL, NULL);
    Size i = size_new_symbol(&pool, "i", number(0), size_plus(t, -1));
    unsigned seed = 1;
    for (int round = 0; round < 30000; round++) {
        int64_t length = 1 + rand_r(&seed) % 7;
        Sample symbols[] = {{i, rand_r(&seed) % length}, {n, rand_r(&seed) % 11 - 5}, {t, length}};
        Sample sample = random_sample(&seed, symbols, 4);
        Size value = sample.size;
        Size most = size_rising_bound(value);
        for (int k = 0; k < 3; k++) {
            value = size_substitute(value, symbols[k].size, number(symbols[k].value));
            most = size_substitute(most, symbols[k].size, number(symbols[k].value));
        }
        if (!size_is(value, sample.value) || !size_proves_le(value, most))
            ck_abort_msg("round %d: %s", round, spelled(sample.size));
    }
    ck_assert(!pool.overflowed);
}
END_TEST

int main(void) {
    return SUITE_RUN("size", equal_values_are_equal_pointers, tiles_have_bounds,
                     overflow_is_noticed, simplification_keeps_values);
}
