/* The values that the evaluator computes with, and the containers among them.
 *
 * A function that takes an Eval may throw: it leaves by longjmp, for a Python `except` or for the
 * error report. All memory is the arena's, so there is nothing to release on the way. */
#ifndef RNNC_FRONTEND_VALUE_H
#define RNNC_FRONTEND_VALUE_H

#include "ir/ir.h"

typedef struct Eval Eval;
typedef struct Object Object;
typedef struct Native Native;

typedef enum {
    VALUE_UNSET, /* no value: an absent argument, a missing key, an unbound variable */
    VALUE_NONE,
    VALUE_ELLIPSIS,
    VALUE_NOT_IMPLEMENTED,
    VALUE_BOOL,  /* .integer */
    VALUE_INT,   /* .integer */
    VALUE_FLOAT, /* .real */
    VALUE_STR,   /* .string */
    VALUE_BYTES, /* .string */

    /* Numbers that are known only at run time. Their classes are bool, int and float. */
    VALUE_RUNTIME_BOOL,  /* .size, never a constant */
    VALUE_RUNTIME_INT,   /* .size, never a constant */
    VALUE_RUNTIME_FLOAT, /* .ir, an f64 of rank 0 */

    VALUE_NATIVE,  /* .native */
    VALUE_MISSING, /* .string: a dotted name from a package that was not found */

    /* The evaluator's own, which Python code never sees. */
    VALUE_IR,     /* .ir: the elements of a storage */
    VALUE_VIEW,   /* .view: what a tensor object shows */
    VALUE_RUN,    /* .run: in a list or a tuple, any number of items */
    VALUE_MAYBE,  /* .maybe: a variable that is bound on some paths only */
    VALUE_CHOICE, /* .choice: a variable or attribute that is one of a few constants */
    VALUE_TRAP,   /* .trap: something that could not be joined, which is fine unless it is read */
    VALUE_FLOW,   /* .integer: how a statement ended */

    /* From here on, .object. */
    VALUE_TUPLE,
    VALUE_LIST,
    VALUE_DICT,
    VALUE_SET,   /* also a frozenset; a table whose items are None */
    VALUE_RANGE, /* items = start, stop, step */
    VALUE_SLICE, /* items = start, stop, step */
    VALUE_INSTANCE,
    VALUE_TENSOR,
    VALUE_CLASS,
    VALUE_FUNCTION,
    VALUE_METHOD, /* items = function, self */
    VALUE_SUPER,  /* items = class, self */
    VALUE_MODULE,
    VALUE_ITERATOR,
    VALUE_GENERATOR,
    VALUE_STORAGE,
    VALUE_FRAME, /* the variables of a call, or one variable of a module */
} ValueKind;

/* Interned: equal strings are equal pointers. A str is UTF-8. */
typedef struct {
    const char *bytes; /* terminated, but may hold zeros */
    size_t length;
    uint64_t hash;
    Size unknown; /* a run-time int that was formatted into it, or NULL: see value_string */
} String;

typedef struct {
    ValueKind kind;
    union {
        int64_t integer;
        double real;
        const String *string;
        Size size;
        IrValue *ir;
        const Native *native;
        const struct View *view;
        const struct Run *run;
        const struct Maybe *maybe;
        const struct Choice *choice;
        const struct Trap *trap;
        Object *object;
    };
} Value;

typedef struct {
    const Value *items;
    int count;
} Values;

/* All that can change in an object. The journal saves and restores it as a whole. */
typedef struct {
    Value *items;
    Value *keys; /* of a table, in order of insertion */
    int *index;  /* of a large table */
    int count, capacity;
    Value payload;
} Contents;

struct Object {
    ValueKind kind;
    Object *cls;
    Object *attributes; /* a dict, made on demand */
    Contents contents;  /* call heap_touch before changing them */
    union {
        struct Class *as_class;
        struct Function *as_function;
        struct Module *as_module;
        struct Generator *as_generator;
        struct Frame *as_frame;
        int iterator_kind;
        bool holds_attributes; /* of a dict */
        bool is_column;        /* of a storage: it has the items of a run as its rows */
    };
    bool holds_doubts;   /* of a dict: it may have traps or VALUE_MAYBE among its items */
    int64_t identity;    /* the same in every run, and of a magnitude that tells the object's age */
    int64_t born, saved; /* epochs of the journal */
    const struct Trap *read_only; /* sprung by any change; or NULL */
    struct Alias *sources;        /* of a join: the objects that it may be at run time */
    struct Alias *joins;          /* the joins that may be this object */
};

/* The classes that have natives. Each may also be subclassed, but for bool, int, float, str and
 * bytes, whose subclasses' instances are plain objects. */
#define BUILTIN_CLASSES(X)                                                                         \
    X(OBJECT, "object")                                                                            \
    X(TYPE, "type")                                                                                \
    X(NONE, "NoneType")                                                                            \
    X(ELLIPSIS, "ellipsis")                                                                        \
    X(NOT_IMPLEMENTED, "NotImplementedType")                                                       \
    X(INT, "int")                                                                                  \
    X(BOOL, "bool")                                                                                \
    X(FLOAT, "float")                                                                              \
    X(STR, "str")                                                                                  \
    X(BYTES, "bytes")                                                                              \
    X(TUPLE, "tuple")                                                                              \
    X(LIST, "list")                                                                                \
    X(DICT, "dict")                                                                                \
    X(SET, "set")                                                                                  \
    X(FROZENSET, "frozenset")                                                                      \
    X(RANGE, "range")                                                                              \
    X(SLICE, "slice")                                                                              \
    X(FUNCTION, "function")                                                                        \
    X(METHOD, "method")                                                                            \
    X(SUPER, "super")                                                                              \
    X(MODULE, "module")                                                                            \
    X(ITERATOR, "iterator")                                                                        \
    X(GENERATOR, "generator")

#define BUILTIN_CLASS_ENUMERATOR(id, name) CLASS_##id,
typedef enum { BUILTIN_CLASSES(BUILTIN_CLASS_ENUMERATOR) CLASS_COUNT } BuiltinClass;

/* Making values. */

static inline Value value_unset(void) {
    return (Value){.kind = VALUE_UNSET};
}

static inline Value value_none(void) {
    return (Value){.kind = VALUE_NONE};
}

static inline Value value_not_implemented(void) {
    return (Value){.kind = VALUE_NOT_IMPLEMENTED};
}

static inline Value value_bool(bool truth) {
    return (Value){.kind = VALUE_BOOL, .integer = truth};
}

static inline Value value_int(int64_t integer) {
    return (Value){.kind = VALUE_INT, .integer = integer};
}

static inline Value value_float(double real) {
    return (Value){.kind = VALUE_FLOAT, .real = real};
}

static inline Value value_object(Object *object) {
    return (Value){.kind = object->kind, .object = object};
}

Value value_str(Eval *eval, const char *string);
Value value_str_sized(Eval *eval, const char *bytes, size_t length);
Value value_bytes(Eval *eval, const char *bytes, size_t length);
Value value_name(Eval *eval, const char *name); /* a faster value_str, for text that never moves */
Value value_of_size(Size size);                 /* an int, known if it can be */
Value value_of_condition(Size condition);       /* a bool, likewise */
Value value_tuple(Eval *eval, const Value *items, int count);
Value value_list(Eval *eval, const Value *items, int count);
Value value_dict(Eval *eval);
Value value_slice(Eval *eval, Value start, Value stop, Value step);

/* An empty object. `cls` gives the kind: a subclass of list makes a VALUE_LIST. */
Object *object_new(Eval *eval, Object *cls);
Object *object_attributes(Eval *eval, Object *object);

/* Looking at values. */

static inline bool value_is_set(Value value) {
    return value.kind != VALUE_UNSET;
}

/* Whether an optional argument is there, and not None. */
static inline bool value_is_given(Value value) {
    return value.kind > VALUE_NONE;
}

static inline bool value_is_object(Value value) {
    return value.kind >= VALUE_TUPLE;
}

static inline bool value_is_known_number(Value value) {
    return value.kind >= VALUE_BOOL && value.kind <= VALUE_FLOAT;
}

static inline bool value_is_runtime_number(Value value) {
    return value.kind >= VALUE_RUNTIME_BOOL && value.kind <= VALUE_RUNTIME_FLOAT;
}

static inline bool value_is_number(Value value) {
    return value_is_known_number(value) || value_is_runtime_number(value);
}

/* An int or a bool, known or not. */
static inline bool value_is_integral(Value value) {
    return value_is_number(value) && value.kind != VALUE_FLOAT && value.kind != VALUE_RUNTIME_FLOAT;
}

static inline bool value_is_sequence(Value value) {
    return value.kind == VALUE_TUPLE || value.kind == VALUE_LIST;
}

/* Python's `is`. */
static inline bool value_same(Value a, Value b) {
    return a.kind == b.kind && a.integer == b.integer;
}

Object *builtin_class(Eval *eval, BuiltinClass which);
Object *value_class(Eval *eval, Value value);
const char *value_type_name(Eval *eval, Value value);
const char *class_name(const Object *cls);
bool class_is_subclass(const Object *cls, const Object *base);

/* These raise TypeError for a value of another type. For one that is not known yet they unroll the
 * loop, or split the `if`, that hides it; where that cannot help, it is an error. */
Value value_known(Eval *eval, Value value);
int64_t value_integer(Eval *eval, Value value); /* through __index__ */
double value_real(Eval *eval, Value value);     /* through __float__ */
const String *value_string(Eval *eval, Value value);
Values value_items(Eval *eval, Value iterable); /* valid until the iterable changes */

/* A known or run-time int or bool, through __index__. */
Size value_size(Eval *eval, Value value);

/* Changing objects. Rolling back a trial undoes only what heap_touch was told of. */

Contents *heap_touch(Eval *eval, Object *object);

/* Replaces `removed` items from position `at`. `items` may be the list's own. Also for a tuple
 * that is being built. */
void list_splice(Eval *eval, Object *list, int at, int removed, const Value *items, int count);
void list_append(Eval *eval, Object *list, Value item);

/* Dicts and sets. A missing key gives VALUE_UNSET. */
Value table_get(Eval *eval, Object *table, Value key);
void table_set(Eval *eval, Object *table, Value key, Value item);
Value table_remove(Eval *eval, Object *table, Value key);
Contents table_copy(Eval *eval, Object *table);
Contents table_copy_with_doubts(Eval *eval, Object *table); /* it leaves their traps unread */
void table_clear(Eval *eval, Object *table);
int table_count(Eval *eval, Object *table);
Values table_keys(Eval *eval, Object *table); /* both are valid until the table changes */
Values table_items(Eval *eval, Object *table);
uint64_t value_hash(Eval *eval, Value value);

/* Where this very key is, or -1; `guess` is tried first. It reads no item, so no trap springs. */
int contents_find_key(const Contents *contents, Value key, int guess);

#endif
