/* Patterns: what several values have in common.
 *
 * Whatever they do not share is a leaf, a size or a tensor, which the IR can carry out of an `if`,
 * around a loop or from call to call. So each of these works alike: widen a pattern until it covers
 * every case, flatten each case into its leaves, and build the one value that stands for all. */
#ifndef RNNC_FRONTEND_FLOW_PATTERN_H
#define RNNC_FRONTEND_FLOW_PATTERN_H

#include "frontend/eval/sequence.h"
#include "frontend/flow/flow.h"
#include "frontend/tensor/tensor.h"

/* The pattern of an int, a bool, an axis or a length. */
typedef struct {
    enum {
        EXTENT_FIXED,   /* `first` */
        EXTENT_STEPPED, /* `first`, plus `next` for each step of the loop */
        EXTENT_SETTLED, /* `first`, and `next` after the first step */
        EXTENT_VARYING, /* a leaf */
    } mode;
    Size first, next;
    bool hides_one; /* an axis that varies, and is 1 on some side of a fork */
} Extent;

/* Its value after so many steps of its loop; NULL if it varies. */
Size extent_at(Extent extent, Size steps);

typedef enum {
    PATTERN_SAME,     /* `value` itself, which may be a trap */
    PATTERN_NUMBER,   /* an int or a bool: `extent` */
    PATTERN_TENSOR,   /* anything with elements, a float too: `dtype`, `rank` and `axes` */
    PATTERN_WINDOW,   /* a tensor like `window`, at any offsets in the same storage */
    PATTERN_OBJECT,   /* like `value`: children for its items, then its payload and attributes */
    PATTERN_SEQUENCE, /* a list or tuple like `value`: `extent` items, each like child 0 */
    PATTERN_MAYBE,    /* a variable, bound if `extent` is 1, and then like child 0 */
    PATTERN_CHOICE,   /* one of `options` */
} PatternKind;

typedef struct {
    Object *object;
    int64_t side;
    bool may_repeat; /* among the items of a sequence */
} Origin;

typedef VEC(Origin) Origins;

typedef struct LostAttribute {
    Value name;
    Trap trap;
    const struct LostAttribute *next;
} LostAttribute;

/* Immutable, but for `sources`. */
typedef struct Pattern {
    PatternKind kind;
    ValueKind value_kind; /* of what it builds */
    Value value;
    Extent extent;
    DType dtype;
    int rank;
    const Extent *axes;
    Layout strides;            /* the most doubtful among the tensors that it has covered */
    const LostAttribute *lost; /* the attributes that they may have */
    const View *window;
    const struct Pattern **children;
    int count;
    Value otherwise;         /* of a maybe */
    const Changes *blank_in; /* the side of a fork whose value does not matter, or NULL */
    Values options;
    const Contents *layout; /* of an object: its keys */
    Origins *sources;       /* the mutable objects that it has covered */
} Pattern;

/* A pattern for the contents of each object that differs between states of the heap. */
typedef struct {
    Object *object;
    const Pattern *pattern;
} Root;

typedef VEC(Root) Roots;

typedef struct {
    Eval *eval;
    const Changes *base; /* the heap in which the values of PATTERN_SAME are read */
    const Changes *side; /* the heap of the value that is being added */
    const Fact *facts;   /* what holds in it */
    int first_size;      /* sizes and objects from here on do not outlive their side */
    int64_t epoch;
    Size condition;         /* of an `if`, which holds in the base */
    const Changes *stopped; /* the one of its sides in which the loop has stopped, or NULL */
    Size index;             /* of a loop */
    bool can_split;         /* whether what follows may be evaluated once for each side */
    bool is_last_resort;    /* whether a conflict would be an error */
    bool is_patient;        /* of a loop that has no more steps to peel, and so tries harder */
    Trap trap;              /* for a variable that conflicts */

    int depth;
    bool beside_run, has_cut_run;
    bool in_items; /* of a sequence */

    /* What widening has come across. */
    const char *conflict;
    const Trap *stale; /* if the conflict is an alias that has gone stale */
    bool saw_tensor, saw_listed_tensor, saw_varying_axis;
} Join;

/* open.c, widen.c, items.c and roots.c. Each gives NULL or false after a conflict. */

const Pattern *pattern_same(Eval *eval, Value value);
Maybe maybe_of(Eval *eval, Value value, Value otherwise);

/* Covers `value` too. Gives `pattern` itself if that does already. */
const Pattern *pattern_widen(Join *join, const Pattern *pattern, Value value);

/* Covers the items of a sequence, each of whose numbers and tensors is a leaf. */
const Pattern *pattern_of_items(Join *join, const Pattern *element, Values parts);

/* Covers the side's heap too, or with `alone` only that. Sets `changed` if it did not already. */
bool roots_widen(Join *join, Roots *roots, bool alone, bool *changed);

/* After a conflict that a stale alias has caused, tries the lesson that would have kept it fresh.
 */
static inline void join_spring_stale(const Join *join) {
    if (join->stale)
        flow_try_spring(join->eval, join->stale);
}

/* attributes.c */

/* `lost`, which may be NULL, with the attributes that `value` has in `heap`. */
const LostAttribute *attributes_lose(const Join *join, const LostAttribute *lost,
                                     const Changes *heap, Value value);

/* `instead` stands in for their own traps, unless it is NULL. */
void attributes_trap(Eval *eval, Value tensor, const LostAttribute *lost, const Trap *instead);

/* choice.c */

Size choice_position(Eval *eval, Values options, Value value);

/* leaves.c */

typedef struct {
    Size size; /* or NULL for a tensor */
    IrValue *tensor;
    unsigned varying; /* bit k: axis k differs between cases */
    Object *root;
    const char *key; /* the outermost one that it lies under, or NULL */
    bool is_axis;    /* a size that the next tensor's shape tells as well */
    bool is_flag;    /* a size that tells whether the leaves after it are there */
    bool is_payload; /* of a root that is a storage or a tensor object */
} Leaf;

typedef VEC(Leaf) Leaves;

/* `trap`, for an alias that has gone stale. */
const Trap *pattern_alias_trap(Eval *eval, Trap trap);

/* Where the leaves come from, in the order of flattening. */
typedef struct Supply {
    Size (*size)(Eval *eval, struct Supply *supply, Size lower,
                 Size upper); /* either may be NULL */
    Value (*tensor)(Eval *eval, struct Supply *supply, const IrType *type);
    Size steps;       /* how many steps of the loop have run, or NULL */
    const Trap *trap; /* for an alias that goes stale; NULL if there can be none */
} Supply;

Leaves pattern_flatten(Eval *eval, const Pattern *pattern, Value value);
Value pattern_build(Eval *eval, const Pattern *pattern, Supply *supply);
void pattern_link(Eval *eval, Object *object, const Origins *sources, const Trap *trap);

/* The same for the heap as it is. `steps` is as in Supply, and `side` is that of a fork, or NULL.
 */
Leaves roots_flatten(Eval *eval, const Roots *roots, Size steps, const Changes *side);
Leaves roots_blank(Eval *eval, const Roots *roots); /* zeros */
void roots_build(Eval *eval, const Roots *roots, Supply *supply);

IrValue *leaf_value(Eval *eval, const Leaf *leaf);
IrValue *leaf_tensor(Eval *eval, const Leaf *leaf); /* a size as an i64 */
void leaves_yield(Eval *eval, const Leaves *leaves);

/* Tightens the bounds of a symbol that is being supplied. */
void supply_bound(Size symbol, Size lower, Size upper);

/* Supplies the results of a node, from `next` on. Springing `origin` makes their sizes known. */
typedef struct {
    Supply supply;
    const IrNode *node;
    int next;
    const Trap *origin;
} ResultSupply;

ResultSupply supply_results(const IrNode *node, int first, const Trap *trap, const Trap *origin);

/* window.c */

Size window_offset(Eval *eval, const View *view, int axis); /* along an axis of its parent */
Value window_build(Eval *eval, const View *model, Supply *supply);

/* columns.c: the items of a sequence, with each leaf stacked into one tensor. A tensor with an axis
 * that varies from item to item is joined along that axis instead. */

typedef struct {
    IrType type;         /* of one item's leaf */
    int ragged_axis;     /* or -1 */
    int sizes;           /* the earlier column that has the sizes of that axis */
    bool is_ragged_size; /* whether it is such a column */
    const Origins *sources;
} Column;

typedef VEC(Column) Columns;

bool columns_fit(Eval *eval, const Pattern *element); /* whether they can hold such items */
Columns columns_of(Eval *eval, const Pattern *element);
IrType column_type(Eval *eval, const Column *column, Size rows);
Value columns_item(Eval *eval, const Run *run, Size position); /* by row of the columns */

/* The total size of the first rows of a ragged column. */
Size columns_ragged_offset(Eval *eval, Value sizes, Size rows);

/* A value of the right types, whose leaves must not be used. */
Value pattern_sample(Eval *eval, const Pattern *pattern);
Value run_sample(Eval *eval, const Run *run);

/* run.c */

Object *run_new_identity(Eval *eval);

/* A run of these columns. `trap` is for the aliases of what the items were; or NULL. */
Value columns_linked_run(Eval *eval, const Pattern *element, const Value *tensors, Size count,
                         const Trap *trap);

/* One run for all of `parts`; VALUE_UNSET if they are not of one kind, and `why` says so. */
Value columns_run(Eval *eval, Values parts, const char **why);

/* A run of one item many times. */
Value columns_repeat(Eval *eval, Value item, Size count);

/* The run with one item replaced; VALUE_UNSET if its columns cannot hold that. */
Value columns_store(Eval *eval, const Run *run, Size position, Value item);

/* The run whose items are the rows of a tensor, and alias it. */
Value run_of_rows(Eval *eval, Value tensor);

/* stack.c */

IrValues columns_stack(Eval *eval, const Pattern *element, Values parts);

/* Whether its columns give all its items at once: it has no getter, and is not ragged and out of
 * order. */
bool run_is_stackable(Eval *eval, const Run *run);

/* Each leaf of a run's items, stacked, after checks that none is None or of another size. */
IrValues run_rows(Eval *eval, const Run *run);

/* The tensors or numbers of a run, joined along an axis, or stacked if that is -1. */
IrValue *run_tensor(Eval *eval, const Run *run, int axis);

#endif
