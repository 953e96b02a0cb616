/* What a top-level statement might have changed, had it run.
 *
 * A training script's top level reads files, calls absent packages and loops for hours. Such a
 * statement fails, is taken back, and is rehearsed: evaluated again, with a *guess* in the place of
 * whatever cannot be computed, through both branches where a test is a guess, and with each loop
 * cut down to a fixed point. Every variable, key and object that the rehearsal changes then holds a
 * trap, so that the failure is reported if the model uses it, and otherwise never.
 *
 * Often only a part is at fault, as one value in a dict of settings. So the statement is first
 * *salvaged*: run again, with a guess for each failing expression whose rehearsal changes nothing.
 *
 * Much of an `__init__` only computes first values, which the weight file replaces. So within one,
 * a salvage also rehearses each single statement that fails, and goes on after it.
 */
#ifndef RNNC_FRONTEND_EVAL_REHEARSAL_H
#define RNNC_FRONTEND_EVAL_REHEARSAL_H

#include "frontend/eval/module.h"

/* Why a top-level statement did not run. */
typedef struct Failure {
    const Ast *statement;
    Thrown thrown;
    const char *report; /* a complete message that came with it, as of a syntax error; or NULL */
    bool is_in_init;    /* a part of an `__init__`, which gets no trust, and needs no advice */
} Failure;

static inline bool eval_is_rehearsing(const Eval *eval) {
    return eval->now.rehearsed && !eval->now.frame->module->is_library;
}

static inline int64_t rehearsal_steps(const Eval *eval) {
    return eval->now.rehearsal.start - eval->steps_left;
}

/* Then the rehearsal is given up, and all the variables of its module are in doubt. */
static inline bool rehearsal_is_too_long(const Eval *eval) {
    enum { SHARE = 15 }; /* of the steps that were left */
    return rehearsal_steps(eval) > eval->now.rehearsal.start / SHARE ||
           arena_footprint(eval->arena) > eval->now.rehearsal.most_bytes;
}

/* top_level.c */

RehearsalBounds rehearsal_prepare(Eval *eval); /* for one that is about to start */

/* Takes what has just been caught, and clears all that it has left behind. */
Failure *failure_take(Eval *eval, const Ast *statement);

/* salvage.c */

/* Runs `job`, the statement, within `steps`. If that fails, the caller takes its changes back. */
bool salvage(Eval *eval, int64_t steps, void (*job)(Eval *eval, void *data), void *data);

/* These two only while eval->now.salvage is set. The second has then run or rehearsed the
 * statement, unless it gives false. */
Value salvage_expression(Eval *eval, const Ast *node);
bool salvage_statement(Eval *eval, const Ast *node);

/* Evaluates the expression that makes the model, and salvages only what is within an `__init__`. */
Value salvage_model(Eval *eval, const Ast *node);

/* doubt.c */

_Noreturn void failure_throw(Eval *eval, const Failure *failure);

/* The same, where a value that the failure has left unknown is used. */
_Noreturn void failure_throw_at_use(Eval *eval, const Failure *failure);

/* A guess is a VALUE_MISSING, which may also know some objects that it could be. */
Value guess_among(Eval *eval, Values values);
Values guess_options(Eval *eval, const Value *value); /* of any other value, itself */
bool guess_is_own(Eval *eval, Value missing);         /* as opposed to an absent package's */

/* The same guess, to outlast the rehearsal: any real use of it reports the failure. */
Value guess_for_failure(Eval *eval, Value guess, const Failure *failure);

/* Distrusts an object that the rehearsed statement may have changed; or all that it holds, too. */
void doubt_object(Eval *eval, Value value);
void doubt_deeply(Eval *eval, Value value);

/* The same for a store that has failed: the container may now hold `values` as well. */
void doubt_holder(Eval *eval, Value container, Values values);
Value doubt_additions(Eval *eval, const Object *container); /* a guess among all of those */

void doubt_variables(Eval *eval, Module *module); /* but not its definitions and imports */

/* A stretch of a rehearsal that may or may not have run. */
typedef struct {
    Checkpoint checkpoint;
    int64_t newest; /* the identity of the last object that was made before it */
} Stretch;

Stretch doubt_begin(Eval *eval);

/* Puts guesses where the stretch has made changes. True if some value was known until now. */
bool doubt_end(Eval *eval, Stretch stretch);

/* The same for the whole statement, with traps. */
void doubt_end_statement(Eval *eval, Stretch stretch);

/* Makes a global that the failed statement binds report the failure as its own. */
void doubt_global(Eval *eval, Object *cell, const Failure *failure);

bool doubt_is_trap(Eval *eval, Value value); /* as opposed to one of flow/, or any other value */

/* Springs any trap; but doubt_read gives a later rehearsal what stood there. */
_Noreturn void doubt_spring(Eval *eval, const struct Trap *trap);
Value doubt_read(Eval *eval, const struct Trap *trap);

/* A rehearsal cannot tell whether a key or an attribute that holds a guess is there at all. */
void doubt_refuse_presence(Eval *eval, Value item);

/* rehearse_expression.c */

/* False if `job` failed, or took long in the library. */
bool rehearse_try(Eval *eval, void (*job)(Eval *eval, void *data), void *data);

Value rehearse_expression(Eval *eval, const Ast *node); /* it never fails */
Value rehearse_part(Eval *eval, Value whole);           /* any item of it */

/* The arguments of a call or the items of a display, with one guess for each that is starred. */
Values rehearse_items(Eval *eval, Ast *const *nodes, int count);

typedef enum { TRUTH_NO, TRUTH_YES, TRUTH_EITHER } Truth;
Truth rehearse_truth(Eval *eval, Value value);

/* rehearse_call.c */

Value rehearse_call(Eval *eval, const Ast *node);
Value rehearse_method(Eval *eval, Value self, const char *name, const Arguments *arguments);

/* `name` is "getitem", or "setitem" for a store to an attribute or an item. The operands are the
 * object, and the value if there is one. */
void rehearse_failed_access(Eval *eval, const char *name, Values operands);

/* rehearse_statement.c */

Flow rehearse_statement(Eval *eval, const Ast *node);
void rehearse_unknown_name(const char *name, void *eval); /* a visitor: binds it to a guess */

/* Runs `job` as a stretch that may not have run. Returns as doubt_end does. */
bool rehearse_perhaps(Eval *eval, void (*job)(Eval *eval, void *data), void *data);

/* Runs `body` for whatever a loop over `iterable` may assign to `target`. */
void rehearse_loop(Eval *eval, const Ast *target, Value iterable,
                   void (*body)(Eval *eval, void *data), void *data);

#endif
