/* Python's builtins on known values. Those that call back into Python are in lib/builtins.py. */
#ifndef RNNC_FRONTEND_BUILTINS_BUILTINS_H
#define RNNC_FRONTEND_BUILTINS_BUILTINS_H

#include "frontend/eval.h"

/* Arithmetic and comparisons of known bools, ints and floats. VALUE_NOT_IMPLEMENTED where Python
 * has no such operator. */
Value builtin_number_binary(Eval *eval, AstOperator op, Value a, Value b);
Value builtin_number_unary(Eval *eval, AstOperator op, Value a);

/* repr, str and format of any value, through its special methods if it is an object that has them.
 * `spec` is a str. */
Value builtin_repr(Eval *eval, Value value);
Value builtin_str(Eval *eval, Value value);
Value builtin_ascii(Eval *eval, Value value);
Value builtin_format(Eval *eval, Value value, Value spec);

/* The methods of a class, special ones included; or NULL. The evaluator adds its own:
 *
 * - all of object, type, function, method, super, module, iterator and generator;
 * - of range, and of slice but for `indices`;
 * - of tuple and list, which may have run-time length: __new__, __init__, __len__, __iter__,
 *   __reversed__, __getitem__, __setitem__, __add__, __iadd__, __mul__, __rmul__, __eq__, append,
 *   extend, insert, pop, reverse, copy and clear;
 * - int.__new__, float.__new__ and bool.__new__ of one run-time number or object. */
const Native *builtin_methods(BuiltinClass which);

/* The functions of a native module, or NULL if there is no such module. A builtin name is sought
 * among the classes, then in the module "_builtins", then in lib/builtins.py.
 *
 * The evaluator adds len, iter, next, enumerate, zip, reversed, isinstance, issubclass, callable,
 * getattr, setattr, hasattr, delattr, vars, dir, globals, locals, id and hash. */
const Native *builtin_module(const char *name);

#endif
