/* The normal form of a size, taken apart. For the size_*.c files alone.
 *
 * A factor is any expression but a constant, a sum or a product. */
#ifndef RNNC_IR_SIZE_SUM_H
#define RNNC_IR_SIZE_SUM_H

#include "ir/size.h"

enum { SUM_MAX_TERMS = 96, SUM_MAX_FACTORS = 24 };

typedef struct {
    int64_t coefficient; /* never 0 */
    Size product;        /* of factors, oldest first */
} Term;

typedef struct {
    SizePool *pool;
    int64_t constant;
    int count;
    Term terms[SUM_MAX_TERMS];
} Sum;

typedef struct {
    int count;
    Size items[SUM_MAX_FACTORS];
} Factors;

/* The interned node, exactly as given. */
Size size_node(SizeKind kind, Size left, Size right);

void sum_of(Size size, Sum *sum);
Size sum_size(const Sum *sum);

/* The greatest common divisor of `start` and the coefficients, without the constant. */
int64_t sum_divisor(const Sum *sum, int64_t start);

/* Divides each coefficient exactly, and the constant rounding down. */
Size sum_divided(Sum *sum, int64_t divisor);

void sum_factors(Size product, Factors *factors);

/* Writes `size` as slope * factor + rest, where `factor` is no factor of a term of `rest`. */
void sum_split(Size size, Size factor, Size *slope, Size *rest);

static inline int64_t floor_divide(int64_t a, int64_t positive) {
    return a / positive - (a % positive < 0);
}

#endif
