/* The nesting of arguments and results: the name of each leaf, and the whole as JSON. */
#include "frontend/builtins/builtins.h"
#include "frontend/entry/entry.h"

enum { DEEPEST_NESTING = 64 };

void nesting_append_string(Text *json, const char *string) {
    text_append(json, "\"");
    for (const char *at = string; *at; at++) {
        if (*at == '"' || *at == '\\' || (unsigned char)*at < ' ')
            text_printf(json, "\\u%04x", *at);
        else
            text_append_bytes(json, at, 1);
    }
    text_append(json, "\"");
}

static Value walk_child(Eval *eval, Nesting *nesting, Value value, const char *path,
                        const char *key, int index) {
    text_append(nesting->json, index ? ", " : "");
    if (key) {
        nesting_append_string(nesting->json, key);
        text_append(nesting->json, ": ");
    }
    return nesting_walk(eval, nesting, value,
                        key ? arena_printf(eval->arena, "%s.%s", path, key)
                            : arena_printf(eval->arena, "%s.%d", path, index));
}

static void append_fields(Eval *eval, Text *json, Value tuple) {
    Value fields = class_lookup(eval, tuple.object->cls, "_fields");
    if (!value_is_sequence(fields))
        return;
    Values names = value_items(eval, fields);
    text_append(json, ", \"fields\": [");
    for (int i = 0; i < names.count; i++) {
        text_append(json, i ? ", " : "");
        nesting_append_string(json, value_string(eval, names.items[i])->bytes);
    }
    text_append(json, "]");
}

static Value walk_sequence(Eval *eval, Nesting *nesting, Value sequence, const char *path) {
    Values items = sequence_items(eval, sequence.object);
    Object *copy = object_new(eval, sequence.object->cls);
    text_printf(nesting->json, "{\"%s\": [", sequence.kind == VALUE_LIST ? "list" : "tuple");
    for (int i = 0; i < items.count; i++)
        list_append(eval, copy, walk_child(eval, nesting, items.items[i], path, NULL, i));
    text_append(nesting->json, "]");
    append_fields(eval, nesting->json, sequence);
    text_append(nesting->json, "}");
    return value_object(copy);
}

static Object *walk_table(Eval *eval, Nesting *nesting, Object *table, const char *path) {
    Contents contents = table_copy(eval, table);
    Object *copy = object_new(eval, table->cls);
    text_append(nesting->json, "{\"dict\": {");
    for (int i = 0; i < contents.count; i++) {
        const char *key = value_string(eval, builtin_str(eval, contents.keys[i]))->bytes;
        table_set(eval, copy, contents.keys[i],
                  walk_child(eval, nesting, contents.items[i], path, key, i));
    }
    text_append(nesting->json, "}}");
    return copy;
}

/* A plain record, as opposed to a module, a dtype or an enum's member. */
static bool is_record(Eval *eval, Value value) {
    if (value.kind != VALUE_INSTANCE || model_is_module(eval, value))
        return false;
    Value question = eval_library_name(eval, "_evaluator", "is_symbol");
    return !eval_truth(eval, eval_call_with(eval, question, &value, 1));
}

static Value walk_container(Eval *eval, Nesting *nesting, Value value, const char *path) {
    if (value_is_sequence(value))
        return walk_sequence(eval, nesting, value, path);
    if (value.kind == VALUE_DICT)
        return value_object(walk_table(eval, nesting, value.object, path));
    Object *copy = object_new(eval, value.object->cls);
    copy->attributes = walk_table(eval, nesting, object_attributes(eval, value.object), path);
    return value_object(copy);
}

Value nesting_walk(Eval *eval, Nesting *nesting, Value value, const char *path) {
    eval_spend(eval, 16);
    if (nesting->depth > DEEPEST_NESTING)
        eval_unsupported(eval, "'%.40s...' nests more than %d deep", path, DEEPEST_NESTING);
    if (nesting->take(eval, nesting, &value, path))
        return value;
    if (value_is_sequence(value) || value.kind == VALUE_DICT || is_record(eval, value)) {
        nesting->depth++;
        value = walk_container(eval, nesting, value, path);
        nesting->depth--;
    } else if (value.kind == VALUE_NONE) {
        text_append(nesting->json, "null");
    } else {
        text_append(nesting->json, "{\"constant\": ");
        nesting_append_string(
            nesting->json, value_string(eval, builtin_repr(eval, value_known(eval, value)))->bytes);
        text_append(nesting->json, "}");
    }
    return value;
}
