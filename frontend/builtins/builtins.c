/* The tables of natives, the builtin functions among them, and helpers for their arguments. */
#include "frontend/builtins/natives.h"
#include "frontend/syntax/unicode.h"

#include <string.h>

void builtin_bind(Eval *eval, const Arguments *arguments, int first, const char *const *names,
                  Value *bound) {
    int count = 0;
    for (; names[count]; count++)
        bound[count] =
            first + count < arguments->count ? arguments->items[first + count] : value_unset();
    if (!arguments->keywords)
        return;
    Values keys = table_keys(eval, arguments->keywords);
    Values items = table_items(eval, arguments->keywords);
    for (int i = 0; i < keys.count; i++) {
        const char *key = value_string(eval, keys.items[i])->bytes;
        int slot = 0;
        while (slot < count && strcmp(names[slot], key) != 0)
            slot++;
        if (slot == count)
            eval_raise(eval, "TypeError", "got an unexpected keyword argument '%s'", key);
        if (value_is_set(bound[slot]))
            eval_raise(eval, "TypeError", "got multiple values for argument '%s'", key);
        bound[slot] = items.items[i];
    }
}

static Object *derived_class(Eval *eval, Value cls, const Object *base) {
    if (cls.kind != VALUE_CLASS || !class_is_subclass(cls.object, base))
        eval_raise(eval, "TypeError", "%s.__new__ needs a subtype of %s", class_name(base),
                   class_name(base));
    return cls.object;
}

Object *builtin_subclass(Eval *eval, Value cls, BuiltinClass base) {
    return derived_class(eval, cls, builtin_class(eval, base));
}

Value builtin_instance(Eval *eval, Value cls, Value plain) {
    Object *base = value_class(eval, plain);
    if (derived_class(eval, cls, base) == base)
        return plain;
    Object *instance = object_new(eval, cls.object);
    heap_touch(eval, instance)->payload = plain;
    return value_object(instance);
}

Value builtin_plain(Value value) {
    if (value.kind != VALUE_INSTANCE)
        return value;
    Value payload = value.object->contents.payload;
    return payload.kind >= VALUE_INT && payload.kind <= VALUE_BYTES ? payload : value;
}

Values builtin_snapshot(Eval *eval, Values items) {
    eval_spend(eval, items.count);
    items.items = arena_copy(eval_arena(eval), items.items, (size_t)items.count * sizeof(Value));
    return items;
}

Value builtin_text(Eval *eval, const Text *text) {
    return value_str_sized(eval, text_string(text), text->length);
}

bool builtin_satisfies(AstOperator op, int order) {
    switch (op) {
    case AST_EQ: return order == 0;
    case AST_NE: return order != 0;
    case AST_LT: return order < 0;
    case AST_LE: return order <= 0;
    case AST_GT: return order > 0;
    default: return order >= 0;
    }
}

static Value call_repr(Eval *eval, const Arguments *arguments) {
    return builtin_repr(eval, arguments->items[0]);
}

static Value call_ascii(Eval *eval, const Arguments *arguments) {
    return builtin_ascii(eval, arguments->items[0]);
}

static Value call_format(Eval *eval, const Arguments *arguments) {
    Value spec = arguments->count > 1 ? arguments->items[1] : value_str(eval, "");
    return builtin_format(eval, arguments->items[0], spec);
}

static Value call_chr(Eval *eval, const Arguments *arguments) {
    int64_t code = value_integer(eval, arguments->items[0]);
    if (code < 0 || code > UNICODE_MAX)
        eval_raise(eval, "ValueError", "chr() arg not in range(0x110000)");
    Text text = {.arena = eval_arena(eval)};
    utf8_append(&text, (uint32_t)code);
    return builtin_text(eval, &text);
}

static Value call_ord(Eval *eval, const Arguments *arguments) {
    Piece piece = piece_of(eval, arguments->items[0]);
    if (piece_characters(piece) != 1)
        eval_raise(eval, "TypeError", "ord() expected a character");
    if (piece.kind == VALUE_BYTES)
        return value_int((unsigned char)piece.bytes[0]);
    return value_int(utf8_next(&piece.bytes, piece.bytes + piece.length));
}

static const Native functions[] = {
    {"ascii", call_ascii, 1, 1, 0},   {"chr", call_chr, 1, 1, 0},
    {"eval", builtin_eval, 1, 3, 0},  {"exec", builtin_exec, 1, 3, 0},
    {"format", call_format, 1, 2, 0}, {"ord", call_ord, 1, 1, 0},
    {"repr", call_repr, 1, 1, 0},     {0},
};

const Native *builtin_methods(BuiltinClass which) {
    switch (which) {
    case CLASS_INT: return builtin_int_methods;
    case CLASS_BOOL: return builtin_bool_methods;
    case CLASS_FLOAT: return builtin_float_methods;
    case CLASS_STR: return builtin_str_methods;
    case CLASS_BYTES: return builtin_bytes_methods;
    case CLASS_TUPLE: return builtin_tuple_methods;
    case CLASS_LIST: return builtin_list_methods;
    case CLASS_SLICE: return builtin_slice_methods;
    case CLASS_DICT: return builtin_dict_methods;
    case CLASS_SET: return builtin_set_methods;
    case CLASS_FROZENSET: return builtin_frozenset_methods;
    default: return NULL;
    }
}

const Native *builtin_module(const char *name) {
    if (strcmp(name, "_builtins") == 0)
        return functions;
    if (strcmp(name, "_inspect") == 0)
        return builtin_inspect_functions;
    return strcmp(name, "_math") == 0 ? builtin_math_functions : NULL;
}
