/* What the files behind torch.autograd share, and what loops and state need of them. */
#ifndef RNNC_FRONTEND_TENSOR_GRADIENT_H
#define RNNC_FRONTEND_TENSOR_GRADIENT_H

#include "frontend/tensor/tensor.h"

/* An event that a later gradient must know of. The list of them is not journalled, or it would be
 * state, so an entry counts while its place is in the IR. */
typedef struct Watched {
    enum {
        WATCHED_ASKING,  /* `tensor` asks for its gradient, and had `value` then */
        WATCHED_FROZEN,  /* `tensor` stopped asking */
        WATCHED_WRITTEN, /* a detached alias made `old` into `value`, by writing any `written` */
    } kind;
    Value tensor;
    IrNode *place; /* NULL for a tensor of setup */
    IrValue *value, *old, *written;
    int first_value; /* the id of the first IR value that comes after it */
    IrValue *missed; /* what stood for `tensor` in its earlier uses, or NULL */
    int born_at;     /* the id of the first IR value that may be such a use */
    const struct Watched *older;
} Watched;

/* watch.c: a gradient is asked of an IR value, so a tensor that asks needs one of its own. */

/* Lets gradients tell the tensor that a value was computed for from later copies of it. */
void watch_note_home(Eval *eval, const IrValue *elements, const Object *storage);

/* Follows a write that autograd must not see. `written` is NULL under `no_grad`. */
void watch_hide_write(Eval *eval, Object *storage, IrValue *old, IrValue *written);

/* Gives an object the contents that a join has built. For a leaf, that makes a new version. */
void watch_replace_contents(Eval *eval, Object *object, Contents contents);

bool watch_has_asked(const Eval *eval, Value tensor);
bool watch_is_in_scope(Eval *eval, const Watched *entry);

/* The builder gives the users of such a value its operand, or its number, instead. */
bool watch_is_seen_through(const IrValue *x);

/* Whether every use of the tensor, and no use of another, is a use of its storage's value. */
bool watch_has_own_value(Eval *eval, Value tensor);

/* The value of the tensor's whole storage; and the oldest version of it among `sources`. Either may
 * be NULL. They emit nothing, since the tensor may be one that nothing uses. */
IrValue *watch_stored_value(Eval *eval, Value tensor);
IrValue *watch_reached_value(Eval *eval, const Map *sources, Value tensor);
IrValue *watch_older_version(const Eval *eval, const IrValue *x);

/* The tensors of setup that ask for a gradient, and that one of `x` would reach. */
Values watch_parameters_of(Eval *eval, IrValue *x);

/* prim_custom.c */

/* `value`, whose gradient goes to `source` as it is. */
IrValue *custom_straight_through(Eval *eval, IrValue *value, IrValue *source);

/* `value`, whose gradient should go to the tensors but cannot: to ask for that is this error. */
IrValue *custom_dead_end(Eval *eval, IrValue *value, Values tensors, const char *problem);

/* gradient_paths.c: the errors for a gradient that PyTorch would pass where the IR has no path.
 * `sources` are the values that the gradient reaches. */

void paths_check(Eval *eval, const Map *sources, Values inputs);

/* The value that stands for one of the inputs, or NULL if no gradient reaches it. */
IrValue *paths_find_input(Eval *eval, const Map *sources, Value tensor);

/* gradient_reach.c */

/* The condition that, in this call, a gradient of `y` does get to `x`, one of its sources. */
Size reach_condition(Eval *eval, const Map *sources, IrValue *y, IrValue *x);

/* prim_gradient.c */

/* Once a loop has its yield, this sees what its step depends on through the step before. If that
 * overturns an answer newer than `since`, it replays a region as old as `replayed`. It gives a
 * request whose gradient would flow into earlier steps, or NULL. Objects born before `epoch` are
 * older than the loop. */
const IrNode *gradient_review(Eval *eval, const struct Review *since, const IrNode *loop,
                              int64_t epoch, int64_t replayed);

extern const Native prim_watch_functions[], prim_custom_functions[], prim_gradient_functions[];

#endif
