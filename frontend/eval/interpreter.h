/* The evaluator's state, and what the files of the interpreter call in one another. */
#ifndef RNNC_FRONTEND_EVAL_INTERPRETER_H
#define RNNC_FRONTEND_EVAL_INTERPRETER_H

#include "frontend/eval.h"
#include "frontend/eval/heap.h"
#include "frontend/frontend.h"
#include "ir/builder.h"

typedef struct Frame Frame;
typedef struct Module Module;

typedef enum { FLOW_NORMAL, FLOW_BREAK, FLOW_CONTINUE, FLOW_RETURN } Flow;

/* The variables of a function or a comprehension. */
typedef struct {
    VEC(const char *) names; /* the parameters first */
    Map slots;               /* name -> its position in `names` */
    Map globals;             /* the names declared global */
    Map nonlocals;
} Scope;

typedef struct Class {
    const char *name;
    ValueKind instance_kind;
    bool is_builtin;
    Value bases;
    VEC(Object *) mro;
    const Frame *body;                /* NULL if no `class` statement made it */
    const struct Thrown *absent_base; /* why it can have no instances; or NULL */
    Object *subclasses;               /* a list */
} Class;

typedef struct Function {
    const Ast *node;
    Frame *closure;
    Value *defaults; /* by parameter */
} Function;

/* The body of a loop, or whatever else takes the items of an iterable one by one. */
typedef struct {
    Flow (*take)(Eval *eval, Value item, void *data);
    void *data;
} Consumer;

struct Frame {
    Module *module;
    Frame *parent;      /* the enclosing scope's; NULL at the top level of a module */
    const Scope *scope; /* NULL if there are no variables */
    Object *variables;  /* one item per name, then the result */
    Object *namespace;  /* a dict that stands in for variables, as in a class body */
    bool is_open;       /* the scopes within see that dict too, as for `exec` */
    Object *cls;        /* of a class body, once the class is made */
    const Function *function;
    const Consumer *consumer;     /* of a running generator */
    const struct Answer *answers; /* to run-time conditions, when it was entered */
    Value handled;                /* the exception that a bare `raise` raises */
    bool may_have_left;           /* a rehearsal has gone on past a `return` or its kin */
    uint64_t id;

    Frame *caller;
    const Ast *node; /* what is being evaluated */
    const Location *location, *caller_location;
};

typedef struct {
    int64_t start;     /* the steps that were left then */
    size_t most_bytes; /* of the whole arena */
} RehearsalBounds;

/* A statement, or a step of an unrolled loop, that is running without a region of its own. */
typedef struct Statement {
    uint64_t place;
    bool is_step;
    const struct Statement *outer;
} Statement;

/* An active `try` statement. */
typedef struct Handler {
    const Ast *statement;
    Frame *frame;
    const struct Handler *outer;
} Handler;

typedef enum {
    THROW_EXCEPTION,   /* Python's own */
    THROW_UNSUPPORTED, /* a compile error, unless a loop can avoid it by unrolling */
    THROW_LIMIT,       /* a compile error, whatever is tried */
    THROW_OVERRUN,     /* past the allowance of eval_within */
    THROW_FORK,        /* to the innermost region: only the run time can decide this */
    THROW_REPLAY,      /* to some region: start again, with what has been learnt */
} ThrowKind;

typedef struct Thrown {
    ThrowKind kind;
    const Location *where;
    Value exception;
    const char *message;     /* of a compile error */
    const Handler *handlers; /* those that may catch the exception */
    bool is_deliberate;      /* the user's own `raise` or `assert` */
    bool is_gap;             /* it reports something that rnnc lacks */
    Size condition;          /* of a fork */
    uint64_t decision;
    const struct Region *target; /* of a replay */
    const Location *overrun;     /* the top-level statement that was cut short; or NULL */
} Thrown;

/* All that a throw puts back as it was where it is caught. */
typedef struct {
    Frame *frame;
    int depth;
    int64_t epoch;
    bool in_setup;
    IrBuilder builder;
    const Statement *statements;
    struct Loop *loop; /* the innermost */
    const Handler *handlers;
    const struct Region *region;
    const struct Answer *answers;
    const struct Fact *facts;
    const struct Unit *unit;         /* the top-level statement that is running */
    const struct Failure *rehearsed; /* why it is being rehearsed; or NULL */
    RehearsalBounds rehearsal;
    struct Salvage *salvage; /* set while that statement is being salvaged */
    struct Sights *sights;   /* of the generator that is running ahead; or NULL */
} Context;

/* See flow/optional.c. They are given up in this order. */
typedef enum { OPTIONAL_IN_LIBRARY, OPTIONAL_EMPTY_LOOP, OPTIONAL_KIND_COUNT } OptionalKind;

typedef struct {
    int counts[OPTIONAL_KIND_COUNT];
    int given_up; /* how many kinds */
} OptionalForks;

struct Eval {
    Arena *arena;
    const FrontendOptions *options;
    Syntax syntax;
    Context now;
    struct Catcher *catcher;
    Thrown thrown;
    Heap heap;
    int64_t steps_left, next_audit;
    int64_t least_steps; /* where the allowance of eval_within ends; or 0 */
    size_t most_bytes;
    bool is_exhausted; /* of steps, memory or depth, so that nothing more can run */
    uintptr_t stack_floor;

    Map strings, names, scopes, native_owners;
    Object *classes[CLASS_COUNT];
    Object *native_builtins, *tensor_class;
    Map modules;         /* by path */
    Map found_modules;   /* the user's outermost, by name */
    Map import_sources;  /* by `from` statement */
    Map allowed;         /* by position: the top-level statements that may take long */
    Map absent_results;  /* the strings of missing values that are results of calls */
    Map guesses, doubts; /* see doubt.c */
    Map failures;        /* by the string of a guess that has outlasted its rehearsal */
    Sizes formatted;     /* the run-time ints that marks in strings stand for */

    int forks;
    OptionalForks optional_forks;
    bool keeps_paths_apart; /* however they multiply: see flow_start_flagging_none */
    int64_t tensor_work;    /* how many primitives have computed or written a tensor */
    uint64_t trace;         /* names this point of the evaluation, alike in every replay */
    Map lessons;            /* by trace: what a replay must do differently there */
    Map origins;            /* by size or dict: the trap that would make it fit */
    Map hidden_ones;        /* the axes that are 1 on some side of the fork that gave them */
    Map layouts;            /* by storage: what is in doubt about its layout */
    Map ratios;             /* by run-time float: the two ints whose quotient it is */

    IrModule *module;
    Size truths[2];
    IrFunction *setup; /* holds the tensor work of setup, and is not in the module */
    IrNode *prologue;  /* in the entry point, what is copied from setup goes ahead of this */
    IrMapping imported;
    const struct Watched *watched; /* the tensors that have asked for a gradient */
    const struct Review *reviews;  /* what a loop's end may overturn about gradients */
    bool takes_gradients;
    Map homes;       /* by IR value: the storage that it was made for */
    Map versions;    /* by IR value: what it has replaced in its tensor */
    Map leaves;      /* the leaves of the graph of gradients, by object and by their marks */
    Object *no_grad; /* its payload is True while results are cut off from gradients */
};

static inline Size eval_size(Eval *eval, int64_t value) {
    return value == 0 || value == 1 ? eval->truths[value]
                                    : size_constant(&eval->module->sizes, value);
}

static inline uint64_t trace_mix(uint64_t trace, uint64_t step) {
    uint64_t mixed = (trace ^ (trace >> 29) ^ (step * 0xD6E8FEB86659FD93U)) * 0x9E3779B97F4A7C15U;
    return mixed + 1;
}

/* eval.c */

Eval *eval_create(Arena *arena, const FrontendOptions *options);
void eval_charge(Eval *eval, int64_t steps); /* as eval_spend, but leaves failing to the next */
const Location *eval_location(Eval *eval);
IrBuilder *eval_builder(Eval *eval); /* placed at the current source position */

/* Runs `job` as setup, from anywhere: its changes are permanent, and its IR is not the entry
 * point's. Returns as eval_protect does. */
bool eval_in_setup(Eval *eval, void (*job)(Eval *eval, void *data), void *data);

/* As eval_protect, but `job` may take only so many steps; 0 for any number. They do not count
 * against an allowance around it. */
bool eval_within(Eval *eval, int64_t steps, void (*job)(Eval *eval, void *data), void *data);

/* throw.c */

/* False if `job` threw, and then eval->thrown says what. */
bool eval_protect(Eval *eval, void (*job)(Eval *eval, void *data), void *data);
_Noreturn void eval_throw(Eval *eval, Thrown thrown);
_Noreturn void eval_limit(Eval *eval, const char *format, ...) PRINTF_LIKE(2, 3);
Thrown eval_exception(Eval *eval, Value exception);

/* Raises an exception that code may catch, but that is otherwise a compile error. */
_Noreturn void eval_raise_gap(Eval *eval, const char *class, const char *message);

/* Whether `thrown` is an exception of the class with this name in builtins.py. */
bool thrown_is(Eval *eval, const Thrown *thrown, const char *class);

/* The message, which may hold marks. */
const char *thrown_message(Eval *eval, const Thrown *thrown);

/* Replaces marks with "{}" and lists their sizes; or, if `values` is NULL, with their formulas. */
const char *eval_expand_marks(Eval *eval, const char *message, Sizes *values);

/* The message with "?" for each size that has a symbol from `first_size` on. */
const char *eval_forget_marks(Eval *eval, const char *message, int first_size);
void eval_append_size(Eval *eval, Text *out, Size size); /* its digits, or a mark */
Size eval_first_mark(Eval *eval, const char *bytes, size_t length);

/* suggest.c */

typedef struct {
    const char *wanted, *best;
    int distance;
} Suggestion;

void suggest_name(const char *candidate, void *data); /* a visitor, of a Suggestion */
const char *suggestion_text(Eval *eval, const Suggestion *suggestion); /* "" or "; did you..." */

/* scope.c */

const Scope *scope_of(Eval *eval, const Ast *node);
void scope_add(Arena *arena, Scope *scope, const char *name);
int scope_slot(const Scope *scope, const char *name); /* or -1 */

/* Calls `visit` on each name that running `node` may bind in its own scope. */
void scope_each_binding(Eval *eval, const Ast *node, void (*visit)(const char *name, void *data),
                        void *data);
void scope_each_capture(Eval *eval, const Ast *pattern, void (*visit)(const char *name, void *data),
                        void *data);
const char *scope_alias_name(Eval *eval, const Ast *alias);

/* frame.c */

Frame *frame_new(Eval *eval, Frame *parent, const Scope *scope);
Frame *frame_for_module(Eval *eval, Module *module);

/* Makes `frame` current, as called from the current one, until frame_leave. */
void frame_enter(Eval *eval, Frame *frame);
void frame_leave(Eval *eval, Frame *frame);

Value frame_load(Eval *eval, const char *name);
void frame_store(Eval *eval, const char *name, Value value); /* VALUE_UNSET deletes */
Value frame_variable(Eval *eval, const Frame *frame, int slot);
const char *frame_variable_name(const Frame *frame, int slot); /* NULL for the result */
void frame_set_result(Eval *eval, Value result);

/* expression.c, statement.c, definition.c and match.c */

Value eval_expression(Eval *eval, const Ast *node);
Value eval_node(Eval *eval, const Ast *node); /* the same, but only its operands are rehearsed */
Size eval_test(Eval *eval, const Ast *node);  /* where only the truth matters */
Arguments eval_arguments(Eval *eval, Ast *const *nodes, int count);
Flow eval_block(Eval *eval, const Ast *body);
void eval_function_body(Eval *eval, const Ast *body); /* leaves the result in the frame */
Flow eval_statement(Eval *eval, const Ast *node);
Flow eval_simple_statement(Eval *eval, const Ast *node); /* not an `if` or a loop */
void eval_assign(Eval *eval, const Ast *target, Value value);
Value eval_define_function(Eval *eval, const Ast *node);
void eval_annotated(Eval *eval, const Ast *node);
Value eval_qualified_name(Eval *eval, const Frame *home, const char *name);
Value eval_docstring(Eval *eval, const Ast *body); /* a str or None */
Value eval_define_class(Eval *eval, const Ast *node);
Flow eval_match(Eval *eval, const Ast *node);

/* exception.c */

Flow eval_try(Eval *eval, const Ast *node);
Flow eval_with(Eval *eval, const Ast *node);
_Noreturn void eval_raise_statement(Eval *eval, const Ast *node);
void eval_assert(Eval *eval, const Ast *node);
bool eval_would_catch(Eval *eval, const Handler *handlers, Value exception);

/* generator.c */

Value eval_comprehension(Eval *eval, const Ast *node);
Value generator_new(Eval *eval, Frame *frame, const Ast *node, Value first_iterable);
bool generator_is_fresh(Value value);
bool generator_is_of_library(const Object *generator);

/* Runs a fresh generator, which hands each item to `consumer` until that breaks or returns. With
 * `sees_exceptions`, what the consumer raises is raised at the `yield`. */
void generator_drive(Eval *eval, Object *generator, const Consumer *consumer, bool sees_exceptions);
Flow eval_yield(Eval *eval, const Ast *node);

/* An iterator over all that the generator has left to give. */
Value generator_rest(Eval *eval, Object *generator);
void generator_check_item(Eval *eval, const Object *generator); /* before one is taken from that */

/* call.c */

Value native_value(Eval *eval, const Native *native, Object *owner); /* `owner` may be NULL */
void natives_install(Eval *eval, Object *table, const Native *natives, Object *owner);

/* The method of builtins.h that one of the evaluator's own has replaced. */
Value eval_call_builtin(Eval *eval, BuiltinClass which, const char *name,
                        const Arguments *arguments);

Value method_new(Eval *eval, Value function, Value self);
Value eval_call_on(Eval *eval, Value callee, Value self, const Arguments *arguments);
Value arguments_keyword(Eval *eval, const Arguments *arguments, const char *name);

/* class.c and attribute.c */

void classes_create(Eval *eval);
Object *class_new(Eval *eval, Object *metaclass, const char *name, Value bases, Object *namespace);
Value class_lookup(Eval *eval, const Object *cls, const char *name);
void class_require_bases(Eval *eval, const Object *cls); /* fails if one is of an absent package */
Value class_instantiate(Eval *eval, Object *cls, const Arguments *arguments);
Value attribute_bind(Eval *eval, Value found, Value self, Object *cls);
Value attribute_of_object(Eval *eval, Value object, const char *name); /* without __getattr__ */
void attribute_store(Eval *eval, Value object, const char *name, Value item); /* or __setattr__ */
void attribute_each_name(Eval *eval, Value object, void (*visit)(const char *name, void *data),
                         void *data);
const char *attribute_absence(Eval *eval, Value object, const char *name); /* a message */

/* missing.c: values from packages that are absent. */

Value missing_value(Eval *eval, const char *reason);
Value missing_call(Eval *eval, Value callee, const Arguments *arguments);

/* Arithmetic on a missing value and a number gives that value; anything else, VALUE_UNSET. */
Value missing_operation(AstOperator op, Value a, Value b);

/* Fails if a call into an absent package gave this value, which may then be anything. */
void missing_refuse_result(Eval *eval, Value value);
_Noreturn void eval_use_missing(Eval *eval, Value missing);

/* object.c */

Value object_identity(Eval *eval, const Arguments *arguments);      /* a native */
const char *arguments_name(Eval *eval, const Arguments *arguments); /* the second, a str */

/* operator.c */

Value eval_in_place(Eval *eval, AstOperator op, Value a, Value b);
void eval_delete_item(Eval *eval, Value object, Value index);

/* The evaluator's own natives. */

const Native *object_natives(BuiltinClass which);
const Native *sequence_natives(BuiltinClass which);
const Native *iterator_natives(BuiltinClass which);
const Native *number_natives(BuiltinClass which);
extern const Native reflection_functions[], iterator_functions[];
Value eval_locals(Eval *eval, const Frame *frame); /* what `locals()` gives there */

#endif
