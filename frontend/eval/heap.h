/* The journal, which lets any stretch of evaluation be tried and taken back.
 *
 * Time is counted in epochs, and each checkpoint starts one. The first change to an older object in
 * an epoch saves its contents. All that setup makes is born in epoch 0. */
#ifndef RNNC_FRONTEND_EVAL_HEAP_H
#define RNNC_FRONTEND_EVAL_HEAP_H

#include "frontend/value.h"

typedef struct {
    Object *object;
    Contents contents;
    int64_t saved;
} JournalEntry;

typedef struct {
    VEC(JournalEntry) journal;
    int64_t clock; /* the newest epoch */
    int64_t objects;
} Heap;

typedef struct {
    int entries;
    int64_t epoch, outer_epoch;
} Checkpoint;

/* Other contents for some objects: one possible state of the heap. */
typedef struct {
    VEC(Object *) objects;
    Map contents;
} Changes;

Object *heap_new(Eval *eval, ValueKind kind, Object *cls);

/* A checkpoint ends in a commit or a rollback. Objects born since then keep their contents. */
Checkpoint heap_checkpoint(Eval *eval);
void heap_commit(Eval *eval, Checkpoint checkpoint);
void heap_rollback(Eval *eval, Checkpoint checkpoint);

/* The objects born before an epoch that have changed since the checkpoint, with their contents as
 * they are now, or as they were then. */
Changes heap_changes(Eval *eval, Checkpoint since, int64_t born_before);
Changes heap_originals(Eval *eval, Checkpoint since, int64_t born_before);
void heap_apply(Eval *eval, const Changes *changes);

/* `changes` may be NULL, for the heap as it is. */
const Contents *heap_contents(const Changes *changes, const Object *object);

/* As heap_touch, for a change that no alias of the object could observe. */
Contents *heap_save(Eval *eval, Object *object);

/* Records that `join` is the very object `source` if the run comes from `side`. A change to either
 * then leaves the other with `trap` as its payload. */
void heap_link(Eval *eval, Object *join, Object *source, int64_t side, const struct Trap *trap);

/* If only the run time knows whether two objects are one, the trap of a link between them. */
const struct Trap *heap_possible_alias(Eval *eval, Object *a, Object *b);

/* The contents, after springing such a trap. */
const Contents *heap_read(Eval *eval, const Object *object);

/* list_splice, on contents that were touched, and whatever their items are. */
void contents_splice(Eval *eval, Contents *contents, int at, int removed, const Value *items,
                     int count);
Contents contents_copy(Eval *eval, const Contents *contents);
bool contents_same(const Contents *a, const Contents *b);

#endif
