/* Integer expressions over symbols: tensor sizes, indices, loop counts and conditions.
 *
 * An expression is immutable, simplified to a normal form (a sorted sum of products) and interned,
 * so equal pointers mean equal values. A condition is an expression that is 0 or 1. */
#ifndef RNNC_IR_SIZE_H
#define RNNC_IR_SIZE_H

#include "runtime/dtype.h"
#include "support/map.h"
#include "support/text.h"

typedef enum {
    SIZE_CONSTANT,
    SIZE_SYMBOL,
    SIZE_AXIS, /* $k: the position along axis k, in the index of a view */
    SIZE_ADD,
    SIZE_MUL,
    SIZE_DIV, /* rounds down; a divisor of 0 never traps, but T*B // B is simplified to T */
    SIZE_MINIMUM,
    SIZE_MAXIMUM,
    SIZE_LE, /* left <= right */
    SIZE_EQ,
} SizeKind;

typedef const struct SizeNode *Size;

typedef struct {
    const char *name;           /* a hint; the printer makes names unique */
    Size lower, upper;          /* inclusive, in terms of older symbols; NULL if unknown */
    struct IrValue *definition; /* NULL for a symbol that is not in the IR */
} Symbol;

struct SizeNode {
    struct SizePool *pool;
    SizeKind kind;
    int id;           /* dense, in order of creation */
    int64_t value;    /* CONSTANT; the k of an AXIS */
    Symbol *symbol;   /* SYMBOL */
    Size left, right; /* every other kind */
    unsigned axes;    /* bit k is set if $k occurs */
    int newest;       /* the highest id of a symbol that occurs, or -1 */
    int weight;       /* nodes, counted as a tree */
};

typedef struct SizePool {
    Arena *arena;
    Map interned;
    int count;
    bool overflowed; /* an expression outgrew 64 bits or a limit, so some are wrong: give up */
} SizePool;

Size size_constant(SizePool *pool, int64_t value);
Size size_axis(SizePool *pool, int axis);
Size size_new_symbol(SizePool *pool, const char *name, Size lower, Size upper);

Size size_add(Size a, Size b);
Size size_sub(Size a, Size b);
Size size_mul(Size a, Size b);
Size size_div(Size a, Size b);
Size size_mod(Size a, Size b); /* with the sign of b, as in Python */
Size size_min(Size a, Size b);
Size size_max(Size a, Size b);
Size size_plus(Size a, int64_t b);
Size size_times(Size a, int64_t b);
Size size_ceil_div(Size a, Size b); /* for a positive b */

Size size_le(Size a, Size b);
Size size_lt(Size a, Size b);
Size size_eq(Size a, Size b);
Size size_not(Size condition);
Size size_and(Size a, Size b);
Size size_or(Size a, Size b);
Size size_select(Size condition, Size yes, Size no);

/* The operation that `kind` names, from SIZE_ADD on. */
Size size_binary(SizeKind kind, Size a, Size b);

static inline bool size_is_constant(Size size) {
    return size->kind == SIZE_CONSTANT;
}

static inline bool size_is(Size size, int64_t value) {
    return size->kind == SIZE_CONSTANT && size->value == value;
}

/* True only if a <= b follows from the bounds of the symbols. */
bool size_proves_le(Size a, Size b);

/* True only if a = b follows likewise. */
bool size_proves_equal(Size a, Size b);

/* Whether `variable`, a symbol or an axis, occurs. */
bool size_uses(Size size, Size variable);

/* The c for which size = c * variable + rest, where neither holds `variable`; else NULL. */
Size size_coefficient(Size size, Size variable);

/* A bound with no symbol for which `keep` is false, or NULL. */
Size size_lower_bound(Size size, bool (*keep)(Size symbol, void *data), void *data);
Size size_upper_bound(Size size, bool (*keep)(Size symbol, void *data), void *data);

/* An upper bound that does not shrink as a symbol grows, as far as the signs of its parts are
 * known: B * min(T, 128 // B) gives min(B * T, 128). */
Size size_rising_bound(Size size);

/* The q for which a = q * b as polynomials; else NULL. */
Size size_exact_quotient(Size a, Size b);

/* Replaces symbols and axes, all at once. `replace` returns its argument to keep one. */
Size size_rewrite(Size size, Size (*replace)(Size variable, void *data), void *data);
Size size_substitute(Size size, Size variable, Size replacement);
Size size_substitute_axes(Size size, const Size *index); /* $k becomes index[k] */

/* Calls `visit` on each symbol that occurs, and stops with false when it returns false. */
bool size_each_symbol(Size size, bool (*visit)(Size symbol, void *data), void *data);

/* In Python's syntax. `names` maps a symbol to a string that replaces its hint, or is NULL. */
void size_print(Text *out, Size size, const Map *names);

#endif
