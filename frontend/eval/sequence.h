/* Lists and tuples whose length may be known only at run time, and iterators.
 *
 * Among its items such a sequence has runs, each of which stands for any number of items of one
 * kind. Appending, prepending and joining only move items, and so emit nothing. */
#ifndef RNNC_FRONTEND_EVAL_SEQUENCE_H
#define RNNC_FRONTEND_EVAL_SEQUENCE_H

#include "frontend/eval/interpreter.h"

/* Item i is item `start + i * step` of either the columns or the getter. */
typedef struct Run {
    Size count, start;
    int64_t step;
    const struct Pattern *element; /* how an item is made of one row of each column */
    Values columns;                /* tensors */
    Value getter;                  /* a callable, where there is no `element` */
    const struct Trap *trap;       /* might turn the run into known items; or NULL */
    /* Stands for the identity of the lists, dicts and records among the items; or NULL. It goes
     * stale when one of them is changed through another name. */
    Object *identity;
    bool gives_away; /* an item is not read again, so it may be changed */
} Run;

typedef struct {
    Size start, count, step;
} Span;

/* sequence.c. Positions and spans are in range. */

static inline bool contents_have_runs(const Contents *contents) {
    return contents->payload.kind == VALUE_BOOL;
}

Value run_value(Eval *eval, Run run);
Value run_item(Eval *eval, const Run *run, Size position);

/* Makes a tuple or a list whose items may be runs. */
Value sequence_new(Eval *eval, ValueKind kind, const Value *items, int count);
Values sequence_parts(Eval *eval, Value iterable); /* as value_items, but keeps the runs */
Size sequence_length(Eval *eval, const Contents *contents);
Value sequence_item(Eval *eval, Object *sequence, Size position);
Values sequence_items(Eval *eval, Object *sequence);
Values sequence_slice(Eval *eval, Object *sequence, Span span); /* with a known step */
Values sequence_reversed(Eval *eval, Object *sequence);
const Run *sequence_run(Eval *eval, Object *sequence); /* all of it, as one run */

/* For tuples of one length, a tuple of all their first items, and so on; else VALUE_UNSET. */
Value sequence_unzip(Eval *eval, Value rows);

void sequence_splice(Eval *eval, Object *list, int at, int removed, Values parts); /* by part */
void sequence_replace(Eval *eval, Object *list, Size start, Size count, Values parts);
void sequence_store(Eval *eval, Object *list, Size position, Value item);

/* The same parts, but with each run that is not stackable computed item by item. */
Values sequence_computed_parts(Eval *eval, Value iterable);

/* slice.c */

Span slice_span(Eval *eval, Value slice, Size length);
Span range_span(Eval *eval, Value range);
Value range_new(Eval *eval, Size start, Size stop, Size step);

/* Checks an index, and counts a negative one from the end. */
Size slice_position(Eval *eval, Value index, Size length, const char *what);
const Native *slice_natives(BuiltinClass which);

/* iterator.c */

Value iterator_of(Eval *eval, Value iterable);
Value iterator_next(Eval *eval, Value iterator); /* VALUE_UNSET at the end */

/* How many items are left, or NULL if only stepping can tell. Sets `is_listed` if some come from a
 * known list. The next two functions need a count. */
Size iterator_remaining(Eval *eval, Value iterator, bool *is_listed);
Value iterator_peek(Eval *eval, Value iterator, Size ahead);
void iterator_skip(Eval *eval, Value iterator, Size count);

/* Follows a loop that has skipped its items, and may have found that there are no more. */
void iterator_finish(Eval *eval, Value iterator);

#endif
