/* Running a generator to its end before its items are asked for. */
#ifndef RNNC_FRONTEND_EVAL_AHEAD_H
#define RNNC_FRONTEND_EVAL_AHEAD_H

#include "frontend/eval/interpreter.h"

/* A list of all the items. `source` is what a generator expression loops over, or VALUE_UNSET.
 * `read` receives what the generator has looked at, for ahead_check before each item is taken. */
Value ahead_collect(Eval *eval, Object *generator, const Object *variables, Value source,
                    const struct Sights **read);
void ahead_check(Eval *eval, const struct Sights *sights);

/* Whoever reads an object calls one of these if eval->now.sights is set. The key of a variable is
 * its slot, and that of a global None. */
void ahead_see_whole(Eval *eval, const Object *object);
void ahead_see_item(Eval *eval, Object *holder, Value key, Value item);

#endif
