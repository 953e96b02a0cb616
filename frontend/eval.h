/* Python's operations on values, for natives to call. Any of them may throw: see value.h.
 *
 * A native may be run more than once for one call, as when a run-time condition forks. So it keeps
 * no state but in objects. */
#ifndef RNNC_FRONTEND_EVAL_H
#define RNNC_FRONTEND_EVAL_H

#include "frontend/syntax/ast.h"
#include "frontend/value.h"

Arena *eval_arena(Eval *eval);

/* Counts work against the budget. Call it before allocating or looping by a number from the model,
 * with about one step per item or per 16 bytes. */
void eval_spend(Eval *eval, int64_t steps);

/* Call this in any recursion over values. It fails when the C stack is nearly used up. */
void eval_check_depth(Eval *eval);

/* Errors. */

/* Raises the exception class that has this name in builtins.py. */
_Noreturn void eval_raise(Eval *eval, const char *class, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void eval_raise_value(Eval *eval, Value exception); /* an instance or a class */

/* A compile error, for what Python could run but rnnc cannot. No `except` catches it. */
_Noreturn void eval_unsupported(Eval *eval, const char *format, ...) PRINTF_LIKE(2, 3);

/* Calls. */

typedef struct {
    const Value *items; /* the positional arguments, `self` first */
    int count;
    Object *keywords; /* a dict, or NULL if there are none */
} Arguments;

enum { NATIVE_ANY = -1, NATIVE_KEYWORDS = 1, NATIVE_STATIC = 2, NATIVE_CLASS_METHOD = 4 };

/* A table of these ends in {0}. The evaluator checks the count of positional arguments, that there
 * are no keywords without NATIVE_KEYWORDS, and that a method's `self` is of its class. Arguments
 * past `count` read as VALUE_UNSET, up to `most`. `__new__` is static. */
struct Native {
    const char *name;
    Value (*call)(Eval *eval, const Arguments *arguments);
    int least, most; /* `most` may be NATIVE_ANY */
    unsigned flags;
};

Value eval_call(Eval *eval, Value callee, const Arguments *arguments);
Value eval_call_with(Eval *eval, Value callee, const Value *items, int count);
Value eval_call_method(Eval *eval, Value self, const char *name, const Value *items, int count);

/* Calls a special method of the value's class. VALUE_UNSET if it has none. */
Value eval_special(Eval *eval, Value self, const char *name, const Value *items, int count);

/* Names. Each `name`, here and above, must stay in place: a literal, or the bytes of a String. */

Value eval_attribute(Eval *eval, Value object, const char *name);
Value eval_find_attribute(Eval *eval, Value object, const char *name); /* or VALUE_UNSET */
void eval_set_attribute(Eval *eval, Value object, const char *name, Value item);
Value eval_library_name(Eval *eval, const char *module, const char *name);
bool eval_in_library(Eval *eval);                    /* whether the running code is rnnc's own */
bool eval_is_plain_mapping(Eval *eval, Value value); /* a dict that iterates as one */
bool eval_is_instance(Eval *eval, Value value, Value classes);

/* Operators. */

Value eval_binary(Eval *eval, AstOperator op, Value a, Value b); /* comparisons too */
Value eval_unary(Eval *eval, AstOperator op, Value a);
Value eval_get_item(Eval *eval, Value object, Value index);
void eval_set_item(Eval *eval, Value object, Value index, Value item);
Size eval_length(Eval *eval, Value value);

/* The truth of a value, without deciding it. */
Size eval_condition(Eval *eval, Value value);

/* These decide. If only the run time can, the caller is run once for each answer. */
bool eval_truth(Eval *eval, Value value);
bool eval_equal(Eval *eval, Value a, Value b); /* `a is b or a == b` */

/* An iterator over a copy of these items. */
Value eval_iterator_over(Eval *eval, Values items);
Value eval_iterator_over_values(Eval *eval, Object *dict); /* each as it is when its turn comes */

/* Appends a mark that stands for a run-time number. A string that holds one may be joined to
 * others, formatted, and raised, and the message then shows the number. */
void eval_append_runtime_number(Eval *eval, Text *out, Value number);

/* The same for text that stands in for what cannot be known. */
void eval_append_opaque(Text *out, const char *text);

#endif
