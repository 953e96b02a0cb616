/* What the files of this folder share. */
#ifndef RNNC_FRONTEND_BUILTINS_NATIVES_H
#define RNNC_FRONTEND_BUILTINS_NATIVES_H

#include "frontend/builtins/builtins.h"

extern const Native builtin_int_methods[];
extern const Native builtin_bool_methods[];
extern const Native builtin_float_methods[];
extern const Native builtin_str_methods[];
extern const Native builtin_bytes_methods[];
extern const Native builtin_tuple_methods[];
extern const Native builtin_list_methods[];
extern const Native builtin_slice_methods[];
extern const Native builtin_dict_methods[];
extern const Native builtin_set_methods[];
extern const Native builtin_frozenset_methods[];
extern const Native builtin_math_functions[];
extern const Native builtin_inspect_functions[];

/* The type of every native. */
typedef Value NativeCall(Eval *eval, const Arguments *arguments);

/* Defines the native `name` as a call of `function` with further arguments. The last line takes
 * the semicolon that follows a use. */
#define NATIVE_VARIANT(name, function, ...)                                                        \
    Value name(Eval *eval, const Arguments *arguments) {                                           \
        return function(eval, arguments, __VA_ARGS__);                                             \
    }                                                                                              \
    struct Eval

static inline bool builtin_is_string(Value value) {
    return value.kind == VALUE_STR || value.kind == VALUE_BYTES;
}

/* builtins.c */

/* The arguments from position `first`, by position or by name; `names` ends in NULL. */
void builtin_bind(Eval *eval, const Arguments *arguments, int first, const char *const *names,
                  Value *bound);

/* For __new__ of a number or a string: the value itself, or an instance of a subclass that holds
 * it. builtin_plain takes it out again, and leaves any other value alone. */
Value builtin_instance(Eval *eval, Value cls, Value plain);
Value builtin_plain(Value value);

/* The class that __new__ was given, which must be `base` or derive from it. */
Object *builtin_subclass(Eval *eval, Value cls, BuiltinClass base);

/* A copy of an iterable's items, which stays valid while Python code runs. */
Values builtin_snapshot(Eval *eval, Values items);

Value builtin_text(Eval *eval, const Text *text);

/* Whether an order of -1, 0 or 1 satisfies a comparison. */
bool builtin_satisfies(AstOperator op, int order);

/* sequence.c */

typedef struct {
    int64_t start, stop, step, count;
} Span;

/* The positions that a slice selects among `length`. */
Span builtin_span(Eval *eval, Value slice, int64_t length);

/* An index that may count from the end; raises IndexError if it is outside. */
int64_t builtin_position(Eval *eval, Value sequence, Value index, int64_t length);

/* A bound as a slice takes it: optional, and clamped. */
int64_t builtin_bound(Eval *eval, Value bound, int64_t absent, int64_t length);

/* arithmetic.c */

_Noreturn void builtin_overflow(Eval *eval);

/* dict.c */

_Noreturn void builtin_raise_key(Eval *eval, Value key);
NativeCall builtin_table_length, builtin_table_contains, builtin_table_clear;

/* set_order.c */

Values builtin_set_members(Eval *eval, Object *set);

/* code.c */

NativeCall builtin_eval, builtin_exec;

/* repr.c */

NativeCall builtin_plain_repr;

/* format.c */

typedef struct {
    int32_t fill; /* a code point */
    char align;   /* one of "<>=^", or 0 */
    char sign;    /* one of "+- ", or 0 */
    bool no_negative_zero;
    bool alternate;
    int width;
    char grouping; /* one of ",_", or 0 */
    int precision; /* -1 if absent */
    char type;     /* or 0 */
} FormatSpec;

/* Reads a width or a precision, which is 0 if there are no digits. */
int builtin_read_count(Eval *eval, const char **at);

/* Of a number or a str. */
void builtin_append_formatted(Eval *eval, Text *out, Value value, FormatSpec spec);
NativeCall builtin_plain_format;

/* template.c */

NativeCall builtin_str_format, builtin_str_format_map, builtin_str_percent;

/* string.c, for str and bytes alike */

/* A piece of a string; in a str, its ends lie between characters. */
typedef struct {
    const char *bytes;
    size_t length;
    ValueKind kind;
} Piece;

/* The whole of a str or bytes, whose contents must be known. */
Piece piece_of(Eval *eval, Value string);

/* The same, for a value that must be of the kind of `like`. */
Piece piece_like(Eval *eval, Piece like, Value string);

Piece piece_part(Piece piece, size_t start, size_t stop);
Value piece_value(Eval *eval, Piece piece);
int64_t piece_characters(Piece piece);

/* The offset of the character after the one at `offset`. */
size_t piece_next(Piece piece, size_t offset);
size_t piece_offset(Piece piece, int64_t characters);

/* string_search.c */

NativeCall builtin_str_contains, builtin_str_find, builtin_str_rfind, builtin_str_index,
    builtin_str_rindex, builtin_str_count, builtin_str_startswith, builtin_str_endswith,
    builtin_str_removeprefix, builtin_str_removesuffix, builtin_str_replace, builtin_str_partition,
    builtin_str_rpartition, builtin_str_split, builtin_str_rsplit, builtin_str_splitlines,
    builtin_str_strip, builtin_str_lstrip, builtin_str_rstrip;

#endif
