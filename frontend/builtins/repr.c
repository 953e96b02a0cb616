/* repr, str and ascii. */
#include "frontend/builtins/natives.h"
#include "frontend/eval/rehearsal.h"
#include "frontend/syntax/unicode.h"

#include <inttypes.h>
#include <string.h>

/* The containers that are being printed, innermost first. */
typedef struct Enclosing {
    const Object *object;
    const struct Enclosing *outer;
} Enclosing;

static void append_repr(Eval *eval, Text *out, Value value, const Enclosing *outer);

static void append_escape(Text *out, int32_t code) {
    if (code < 0x100)
        text_printf(out, "\\x%02x", (unsigned)code & 0xFF);
    else
        text_printf(out, code < 0x10000 ? "\\u%04x" : "\\U%08x", (unsigned)code);
}

static void append_quoted(Text *out, const String *string, bool is_bytes) {
    bool has_single = memchr(string->bytes, '\'', string->length) != NULL;
    char quote = has_single && !memchr(string->bytes, '"', string->length) ? '"' : '\'';
    const char *end = string->bytes + string->length;
    text_printf(out, "%s%c", is_bytes ? "b" : "", quote);
    for (const char *at = string->bytes; at < end;) {
        const char *start = at;
        int32_t code = is_bytes ? (unsigned char)*at++ : utf8_next(&at, end);
        bool is_printable = (code >= ' ' && code <= '~') || (!is_bytes && code > 0xA0);
        if (code == quote || code == '\\')
            text_printf(out, "\\%c", code);
        else if (code == '\n' || code == '\r' || code == '\t')
            text_append(out, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
        else if (is_printable || string->unknown)
            text_append_bytes(out, start, (size_t)(at - start));
        else
            append_escape(out, code);
    }
    text_append_bytes(out, &quote, 1);
}

static void append_items(Eval *eval, Text *out, Value container, const Enclosing *outer) {
    Enclosing enclosing = {container.object, outer};
    for (; outer; outer = outer->outer) {
        eval_spend(eval, 1);
        if (outer->object == container.object) {
            text_append(out, "...");
            return;
        }
    }
    bool is_dict = container.kind == VALUE_DICT;
    Values keys = builtin_snapshot(eval, is_dict ? table_keys(eval, container.object)
                                                 : value_items(eval, container));
    Values items = is_dict ? builtin_snapshot(eval, table_items(eval, container.object)) : keys;
    for (int i = 0; i < keys.count; i++) {
        text_append(out, i ? ", " : "");
        if (is_dict) {
            append_repr(eval, out, keys.items[i], &enclosing);
            text_append(out, ": ");
        }
        append_repr(eval, out, items.items[i], &enclosing);
    }
    if (container.kind == VALUE_TUPLE && keys.count == 1)
        text_append(out, ",");
}

static void append_container(Eval *eval, Text *out, Value container, const Enclosing *outer) {
    ValueKind kind = container.kind;
    const char *brackets = kind == VALUE_TUPLE ? "()" : kind == VALUE_LIST ? "[]" : "{}";
    bool is_empty_set = kind == VALUE_SET && table_keys(eval, container.object).count == 0;
    bool is_named = is_empty_set ||
                    (kind == VALUE_SET && container.object->cls != builtin_class(eval, CLASS_SET));
    if (is_named)
        text_printf(out, "%s(", value_type_name(eval, container));
    if (!is_empty_set) {
        text_append_bytes(out, brackets, 1);
        append_items(eval, out, container, outer);
        text_append_bytes(out, brackets + 1, 1);
    }
    text_append(out, is_named ? ")" : "");
}

static const char *full_name(Eval *eval, Object *cls) {
    const char *module =
        value_string(eval, eval_attribute(eval, value_object(cls), "__module__"))->bytes;
    return strcmp(module, "builtins") == 0
               ? class_name(cls)
               : arena_printf(eval_arena(eval), "%s.%s", module, class_name(cls));
}

/* What the value's builtin class prints. */
static void append_plain(Eval *eval, Text *out, Value value, const Enclosing *outer) {
    eval_check_depth(eval);
    eval_spend(eval, 1);
    switch (value.kind) {
    case VALUE_NONE: text_append(out, "None"); break;
    case VALUE_ELLIPSIS: text_append(out, "Ellipsis"); break;
    case VALUE_NOT_IMPLEMENTED: text_append(out, "NotImplemented"); break;
    case VALUE_BOOL: text_append(out, value.integer ? "True" : "False"); break;
    case VALUE_INT: text_printf(out, "%" PRId64, value.integer); break;
    case VALUE_FLOAT: text_append_double(out, value.real); break;
    case VALUE_STR:
    case VALUE_BYTES:
        eval_spend(eval, (int64_t)value.string->length / 4);
        append_quoted(out, value.string, value.kind == VALUE_BYTES);
        break;
    case VALUE_RUNTIME_BOOL:
    case VALUE_RUNTIME_INT:
    case VALUE_RUNTIME_FLOAT: eval_append_runtime_number(eval, out, value); break;
    case VALUE_NATIVE: text_printf(out, "<built-in function %s>", value.native->name); break;
    case VALUE_MISSING:
        if (guess_is_own(eval, value))
            eval_use_missing(eval, value);
        eval_append_opaque(out, "<unknown>");
        break;
    case VALUE_TUPLE:
    case VALUE_LIST:
    case VALUE_DICT:
    case VALUE_SET: append_container(eval, out, value, outer); break;
    case VALUE_CLASS: text_printf(out, "<class '%s'>", full_name(eval, value.object)); break;
    case VALUE_FUNCTION:
        text_printf(out, "<function %s>",
                    value_string(eval, eval_attribute(eval, value, "__name__"))->bytes);
        break;
    default: text_printf(out, "<%s object>", full_name(eval, value_class(eval, value)));
    }
}

static bool is_builtin_container(Eval *eval, Value value) {
    for (BuiltinClass which = CLASS_TUPLE; which <= CLASS_FROZENSET; which++)
        if (value.object->cls == builtin_class(eval, which))
            return true;
    return false;
}

/* The str that a special method gives, or VALUE_UNSET if there is no such method. */
static Value special_string(Eval *eval, Value value, const char *name) {
    Value result = builtin_plain(eval_special(eval, value, name, NULL, 0));
    if (value_is_set(result) && result.kind != VALUE_STR)
        eval_raise(eval, "TypeError", "%s returned non-string (type %s)", name,
                   value_type_name(eval, result));
    return result;
}

static void append_repr(Eval *eval, Text *out, Value value, const Enclosing *outer) {
    bool may_override = value_is_object(value) && !is_builtin_container(eval, value);
    Value custom = may_override ? special_string(eval, value, "__repr__") : value_unset();
    if (!value_is_set(custom)) {
        append_plain(eval, out, value, outer);
        return;
    }
    eval_spend(eval, (int64_t)custom.string->length / 16);
    text_append_bytes(out, custom.string->bytes, custom.string->length);
}

Value builtin_plain_repr(Eval *eval, const Arguments *arguments) {
    Text text = {.arena = eval_arena(eval)};
    append_plain(eval, &text, builtin_plain(arguments->items[0]), NULL);
    return builtin_text(eval, &text);
}

Value builtin_repr(Eval *eval, Value value) {
    Text text = {.arena = eval_arena(eval)};
    append_repr(eval, &text, value, NULL);
    return builtin_text(eval, &text);
}

Value builtin_str(Eval *eval, Value value) {
    if (value.kind == VALUE_STR)
        return value;
    Value custom = value_is_object(value) ? special_string(eval, value, "__str__") : value_unset();
    return value_is_set(custom) ? custom : builtin_repr(eval, value);
}

Value builtin_ascii(Eval *eval, Value value) {
    Piece repr = piece_of(eval, builtin_repr(eval, value));
    Text text = {.arena = eval_arena(eval)};
    const char *end = repr.bytes + repr.length;
    for (const char *at = repr.bytes; at < end;) {
        int32_t code = utf8_next(&at, end);
        if (code >= 0 && code < 0x80)
            utf8_append(&text, (uint32_t)code);
        else
            append_escape(&text, code);
    }
    return builtin_text(eval, &text);
}
