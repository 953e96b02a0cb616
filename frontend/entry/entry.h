/* From a model to its entry points: weights, inputs, state between calls, and results. */
#ifndef RNNC_FRONTEND_ENTRY_ENTRY_H
#define RNNC_FRONTEND_ENTRY_ENTRY_H

#include "frontend/flow/pattern.h"

/* One method to compile. */
typedef struct {
    const char *name;
    Value callee;
    const Ast *definition; /* whose parameters name the inputs; or NULL */
    int bound;             /* how many of them are given already, as `self` is */
    const Ast *inputs;
} Entry;

/* weights.c */

/* Makes a global of each tensor in the state_dict of `model`, which may be a function. */
void weights_bind(Eval *eval, Value model);
bool model_is_module(Eval *eval, Value model);

/* (path, value) for the attribute dict and each attribute of every module in the model. */
Values model_places(Eval *eval, Value model);

/* inputs.c */

/* Spells `f32[]` as `f32[()]`, which parses. */
const char *inputs_as_python(Eval *eval, const char *text);

/* Adds the ports of `function`, and appends the JSON list of its arguments to `nesting`. */
Arguments inputs_declare(Eval *eval, IrFunction *function, const Entry *entry, Text *nesting);

/* outputs.c */

/* A result, as a value that is cut loose from the heap, and that joins with any of the same form.
 */
Value outputs_freeze(Eval *eval, Value result);

/* Adds the ports of `function` and its yield, and appends the JSON of its result to `nesting`. */
void outputs_declare(Eval *eval, IrFunction *function, Value frozen, Text *nesting);

/* nesting.c: walks a value, and describes it in the JSON of frontend.h. */

typedef struct Nesting {
    Text *json;
    /* Whether the value is a leaf. If so, this has described it, and may have replaced it. */
    bool (*take)(Eval *eval, struct Nesting *nesting, Value *value, const char *path);
    int depth;
} Nesting;

Value nesting_walk(Eval *eval, Nesting *nesting, Value value, const char *path);
void nesting_append_string(Text *json, const char *string);

/* state.c */

typedef struct State State;

State *state_new(Eval *eval, Value model);

/* Starts a round of evaluating all the methods. False once a round has taught nothing new. */
bool state_next_round(Eval *eval, State *state);

/* Runs `body` once for each type that the state may have, and stores what it leaves. The heap is
 * then as it was. */
Value state_run(Eval *eval, State *state, RegionBody body, void *data);

/* scratch.c */

typedef struct {
    Object *table;
    Value key;
} Attribute;

typedef struct {
    VEC(Attribute) attributes;
    Map known;
    bool changed; /* so that the methods must be evaluated again */
} Scratch;

/* Before and after a call. `first` has the objects that it changed, as setup left them. */
void scratch_hide(Eval *eval, Scratch *scratch);
void scratch_restore(Eval *eval, Scratch *scratch, const Changes *first);

/* survey.c: the errors for a missing --model or --inputs, which show what could be given. */

_Noreturn void survey_models(Eval *eval, const Module *module);
_Noreturn void survey_inputs(Eval *eval, Value model, const Entry *entry);

#endif
