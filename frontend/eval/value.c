/* Making values, and getting C values out of them. */
#include "frontend/eval/sequence.h"
#include "frontend/flow/flow.h"

#include <string.h>

static const String *intern(Eval *eval, const char *bytes, size_t length) {
    bytes = length ? bytes : "";
    String *string = map_get_bytes(&eval->strings, bytes, length);
    if (string)
        return string;
    eval_spend(eval, (int64_t)(length / 16));
    char *copy = arena_alloc(eval->arena, length + 1, 1);
    memcpy(copy, bytes, length);
    string = ARENA_NEW(eval->arena, String);
    *string = (String){copy, length, hash_bytes(copy, length), eval_first_mark(eval, copy, length)};
    map_put_bytes(eval->arena, &eval->strings, copy, length, string);
    return string;
}

Value value_str_sized(Eval *eval, const char *bytes, size_t length) {
    return (Value){.kind = VALUE_STR, .string = intern(eval, bytes, length)};
}

Value value_str(Eval *eval, const char *string) {
    return value_str_sized(eval, string, strlen(string));
}

Value value_bytes(Eval *eval, const char *bytes, size_t length) {
    return (Value){.kind = VALUE_BYTES, .string = intern(eval, bytes, length)};
}

Value value_name(Eval *eval, const char *name) {
    const String *string = map_get(&eval->names, name);
    if (!string) {
        string = intern(eval, name, strlen(name));
        map_put(eval->arena, &eval->names, name, string);
    }
    return (Value){.kind = VALUE_STR, .string = string};
}

Value value_of_size(Size size) {
    return size_is_constant(size) ? value_int(size->value)
                                  : (Value){.kind = VALUE_RUNTIME_INT, .size = size};
}

Value value_of_condition(Size condition) {
    return size_is_constant(condition) ? value_bool(condition->value != 0)
                                       : (Value){.kind = VALUE_RUNTIME_BOOL, .size = condition};
}

Object *object_new(Eval *eval, Object *cls) {
    return heap_new(eval, cls->as_class->instance_kind, cls);
}

/* An empty dict is as good as none, so making one is not a change to take back. */
Object *object_attributes(Eval *eval, Object *object) {
    if (!object->attributes) {
        object->attributes = object_new(eval, eval->classes[CLASS_DICT]);
        object->attributes->born = object->born;
        object->attributes->identity = -object->identity;
        object->attributes->holds_attributes = true;
    }
    return object->attributes;
}

static Value container(Eval *eval, BuiltinClass which, const Value *items, int count) {
    Object *object = object_new(eval, eval->classes[which]);
    contents_splice(eval, &object->contents, 0, 0, items, count);
    return value_object(object);
}

Value value_tuple(Eval *eval, const Value *items, int count) {
    return container(eval, CLASS_TUPLE, items, count);
}

Value value_list(Eval *eval, const Value *items, int count) {
    return container(eval, CLASS_LIST, items, count);
}

Value value_dict(Eval *eval) {
    return container(eval, CLASS_DICT, NULL, 0);
}

Value value_slice(Eval *eval, Value start, Value stop, Value step) {
    return container(eval, CLASS_SLICE, (Value[]){start, stop, step}, 3);
}

Object *builtin_class(Eval *eval, BuiltinClass which) {
    return eval->classes[which];
}

Object *value_class(Eval *eval, Value value) {
    if (value_is_object(value) && value.object->cls)
        return value.object->cls;
    switch (value.kind) {
    case VALUE_NONE: return eval->classes[CLASS_NONE];
    case VALUE_ELLIPSIS: return eval->classes[CLASS_ELLIPSIS];
    case VALUE_NOT_IMPLEMENTED: return eval->classes[CLASS_NOT_IMPLEMENTED];
    case VALUE_BOOL:
    case VALUE_RUNTIME_BOOL: return eval->classes[CLASS_BOOL];
    case VALUE_INT:
    case VALUE_RUNTIME_INT: return eval->classes[CLASS_INT];
    case VALUE_FLOAT:
    case VALUE_RUNTIME_FLOAT: return eval->classes[CLASS_FLOAT];
    case VALUE_STR: return eval->classes[CLASS_STR];
    case VALUE_BYTES: return eval->classes[CLASS_BYTES];
    case VALUE_NATIVE: return eval->classes[CLASS_FUNCTION];
    default: return eval->classes[CLASS_OBJECT];
    }
}

const char *value_type_name(Eval *eval, Value value) {
    return class_name(value_class(eval, value));
}

Value value_known(Eval *eval, Value value) {
    switch (value.kind) {
    case VALUE_RUNTIME_BOOL: return value_bool(flow_decide(eval, value.size));
    case VALUE_RUNTIME_INT: return value_int(flow_known(eval, value.size));
    case VALUE_RUNTIME_FLOAT:
        eval_unsupported(eval,
                         "this float must be known at compile time, but depends on the input");
    case VALUE_STR:
        if (value.string->unknown) {
            flow_prefer_known(eval, value.string->unknown);
            eval_unsupported(eval,
                             "the string '%s' must be known at compile time; index a list instead, "
                             "or fix the size that it depends on",
                             value.string->bytes);
        }
        return value;
    case VALUE_TUPLE:
    case VALUE_LIST:
        if (!contents_have_runs(&value.object->contents))
            return value;
        Values items = sequence_items(eval, value.object);
        return sequence_new(eval, value.kind, items.items, items.count);
    case VALUE_MISSING: eval_use_missing(eval, value);
    default: return value;
    }
}

/* An instance of a subclass of str or of a number holds its plain value. */
static Value plain(Value value) {
    bool holds = value.kind == VALUE_INSTANCE && value_is_set(value.object->contents.payload) &&
                 value.object->contents.payload.kind <= VALUE_RUNTIME_FLOAT;
    return holds ? value.object->contents.payload : value;
}

Size value_size(Eval *eval, Value value) {
    Value index =
        value_is_integral(value) ? value : eval_special(eval, value, "__index__", NULL, 0);
    if (!value_is_integral(index))
        eval_raise(eval, "TypeError", "'%s' object cannot be interpreted as an integer",
                   value_type_name(eval, value));
    return value_is_known_number(index) ? eval_size(eval, index.integer) : index.size;
}

int64_t value_integer(Eval *eval, Value value) {
    if (value.kind == VALUE_INT || value.kind == VALUE_BOOL)
        return value.integer;
    return flow_known(eval, value_size(eval, value));
}

double value_real(Eval *eval, Value value) {
    Value number = value;
    if (!value_is_number(value))
        number = eval_special(eval, value, "__float__", NULL, 0);
    number = value_known(eval, number);
    if (!value_is_known_number(number))
        eval_raise(eval, "TypeError", "must be real number, not %s", value_type_name(eval, value));
    return number.kind == VALUE_FLOAT ? number.real : (double)number.integer;
}

const String *value_string(Eval *eval, Value value) {
    value = plain(value);
    if (value.kind != VALUE_STR && value.kind != VALUE_MISSING)
        eval_raise(eval, "TypeError", "expected a str, not %s", value_type_name(eval, value));
    return value_known(eval, value).string;
}
