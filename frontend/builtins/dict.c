/* The methods of dict. */
#include "frontend/builtins/natives.h"
#include "frontend/eval/rehearsal.h"

void builtin_raise_key(Eval *eval, Value key) {
    Value error = eval_library_name(eval, "builtins", "KeyError");
    eval_raise_value(eval, eval_call_with(eval, error, &key, 1));
}

static Object *self_of(const Arguments *arguments) {
    return arguments->items[0].object;
}

Value builtin_table_length(Eval *eval, const Arguments *arguments) {
    return value_int(table_count(eval, self_of(arguments)));
}

Value builtin_table_contains(Eval *eval, const Arguments *arguments) {
    Value key = arguments->items[1];
    if (value_is_runtime_number(key)) {
        Values keys = table_keys(eval, self_of(arguments));
        return eval_binary(eval, AST_IN, key, value_tuple(eval, keys.items, keys.count));
    }
    Value item = table_get(eval, self_of(arguments), key);
    doubt_refuse_presence(eval, item);
    return value_bool(value_is_set(item));
}

Value builtin_table_clear(Eval *eval, const Arguments *arguments) {
    table_clear(eval, self_of(arguments));
    return value_none();
}

static void merge_pairs(Eval *eval, Object *dict, Value iterable) {
    Values pairs = builtin_snapshot(eval, value_items(eval, iterable));
    for (int i = 0; i < pairs.count; i++) {
        Values pair = value_items(eval, pairs.items[i]);
        if (pair.count != 2)
            eval_raise(eval, "ValueError",
                       "dictionary update sequence element #%d has length %d; 2 is required", i,
                       pair.count);
        table_set(eval, dict, pair.items[0], pair.items[1]);
    }
}

static void merge(Eval *eval, Object *dict, Value source) {
    if (eval_is_plain_mapping(eval, source)) {
        Values keys = builtin_snapshot(eval, table_keys(eval, source.object));
        Values items = builtin_snapshot(eval, table_items(eval, source.object));
        for (int i = 0; i < keys.count; i++)
            table_set(eval, dict, keys.items[i], items.items[i]);
    } else if (value_is_set(eval_find_attribute(eval, source, "keys"))) {
        Value listed = eval_call_method(eval, source, "keys", NULL, 0);
        Values keys = builtin_snapshot(eval, value_items(eval, listed));
        for (int i = 0; i < keys.count; i++)
            table_set(eval, dict, keys.items[i], eval_get_item(eval, source, keys.items[i]));
    } else {
        merge_pairs(eval, dict, source);
    }
}

static Value dict_new(Eval *eval, const Arguments *arguments) {
    return value_object(object_new(eval, builtin_subclass(eval, arguments->items[0], CLASS_DICT)));
}

static Value dict_update(Eval *eval, const Arguments *arguments) {
    if (arguments->count > 1)
        merge(eval, self_of(arguments), arguments->items[1]);
    if (arguments->keywords)
        merge(eval, self_of(arguments), value_object(arguments->keywords));
    return value_none();
}

static Value dict_copy(Eval *eval, const Arguments *arguments) {
    Value copy = value_dict(eval);
    merge(eval, copy.object, arguments->items[0]);
    return copy;
}

static Value dict_or(Eval *eval, const Arguments *arguments) {
    if (arguments->items[1].kind != VALUE_DICT)
        return value_not_implemented();
    Value merged = dict_copy(eval, arguments);
    merge(eval, merged.object, arguments->items[1]);
    return merged;
}

static Value dict_or_in_place(Eval *eval, const Arguments *arguments) {
    dict_update(eval, arguments);
    return arguments->items[0];
}

static Value dict_from_keys(Eval *eval, const Arguments *arguments) {
    Value dict = eval_call_with(eval, arguments->items[0], NULL, 0);
    Values keys = builtin_snapshot(eval, value_items(eval, arguments->items[1]));
    Value item = arguments->count > 2 ? arguments->items[2] : value_none();
    for (int i = 0; i < keys.count; i++)
        eval_set_item(eval, dict, keys.items[i], item);
    return dict;
}

static Value dict_get_item(Eval *eval, const Arguments *arguments) {
    const Value *key = &arguments->items[1];
    Value item = table_get(eval, self_of(arguments), *key);
    if (!value_is_set(item))
        item = eval_special(eval, arguments->items[0], "__missing__", key, 1);
    if (!value_is_set(item))
        builtin_raise_key(eval, *key);
    return item;
}

static Value dict_set_item(Eval *eval, const Arguments *arguments) {
    table_set(eval, self_of(arguments), arguments->items[1], arguments->items[2]);
    return value_none();
}

static Value dict_get(Eval *eval, const Arguments *arguments) {
    Value item = table_get(eval, self_of(arguments), arguments->items[1]);
    return value_is_set(item) ? item : arguments->count > 2 ? arguments->items[2] : value_none();
}

static Value dict_set_default(Eval *eval, const Arguments *arguments) {
    Value item = dict_get(eval, arguments);
    table_set(eval, self_of(arguments), arguments->items[1], item);
    return item;
}

static Value dict_pop(Eval *eval, const Arguments *arguments) {
    Value item = table_remove(eval, self_of(arguments), arguments->items[1]);
    if (!value_is_set(item) && arguments->count < 3)
        builtin_raise_key(eval, arguments->items[1]);
    return value_is_set(item) ? item : arguments->items[2];
}

static Value dict_pop_item(Eval *eval, const Arguments *arguments) {
    Values keys = table_keys(eval, self_of(arguments));
    if (keys.count == 0)
        eval_raise(eval, "KeyError", "popitem(): dictionary is empty");
    Value key = VEC_LAST(&keys);
    return value_tuple(eval, (Value[]){key, table_remove(eval, self_of(arguments), key)}, 2);
}

static Value dict_iterate(Eval *eval, const Arguments *arguments) {
    return eval_iterator_over(eval, table_keys(eval, self_of(arguments)));
}

static Value dict_reversed(Eval *eval, const Arguments *arguments) {
    Values keys = table_keys(eval, self_of(arguments));
    return eval_call_method(eval, value_list(eval, keys.items, keys.count), "__reversed__", NULL,
                            0);
}

static Value view_of(Eval *eval, const Arguments *arguments, const char *class) {
    return eval_call_with(eval, eval_library_name(eval, "builtins", class), arguments->items, 1);
}

static NATIVE_VARIANT(dict_keys, view_of, "dict_keys");

/* The library changes no dict under a view, and is served faster by a list. */
static Value dict_values(Eval *eval, const Arguments *arguments) {
    if (!eval_in_library(eval))
        return view_of(eval, arguments, "dict_values");
    Values items = table_items(eval, self_of(arguments));
    return value_list(eval, items.items, items.count);
}

static Value dict_items(Eval *eval, const Arguments *arguments) {
    if (!eval_in_library(eval))
        return view_of(eval, arguments, "dict_items");
    Values keys = table_keys(eval, self_of(arguments));
    Values items = table_items(eval, self_of(arguments));
    Value pairs = value_list(eval, NULL, 0);
    eval_spend(eval, keys.count);
    for (int i = 0; i < keys.count; i++)
        list_append(eval, pairs.object,
                    value_tuple(eval, (Value[]){keys.items[i], items.items[i]}, 2));
    return pairs;
}

static Value dict_equal(Eval *eval, const Arguments *arguments) {
    Value other = arguments->items[1];
    if (other.kind != VALUE_DICT)
        return value_not_implemented();
    eval_check_depth(eval);
    Values keys = builtin_snapshot(eval, table_keys(eval, self_of(arguments)));
    Values items = builtin_snapshot(eval, table_items(eval, self_of(arguments)));
    bool is_equal = keys.count == table_keys(eval, other.object).count;
    for (int i = 0; is_equal && i < keys.count; i++) {
        Value item = table_get(eval, other.object, keys.items[i]);
        is_equal = value_is_set(item) && eval_equal(eval, items.items[i], item);
    }
    return value_bool(is_equal);
}

const Native builtin_dict_methods[] = {
    {"__new__", dict_new, 1, NATIVE_ANY, NATIVE_STATIC | NATIVE_KEYWORDS},
    {"__init__", dict_update, 1, 2, NATIVE_KEYWORDS},
    {"__contains__", builtin_table_contains, 2, 2, 0},
    {"__delitem__", dict_pop, 2, 2, 0},
    {"__eq__", dict_equal, 2, 2, 0},
    {"__getitem__", dict_get_item, 2, 2, 0},
    {"__ior__", dict_or_in_place, 2, 2, 0},
    {"__iter__", dict_iterate, 1, 1, 0},
    {"__len__", builtin_table_length, 1, 1, 0},
    {"__or__", dict_or, 2, 2, 0},
    {"__repr__", builtin_plain_repr, 1, 1, 0},
    {"__reversed__", dict_reversed, 1, 1, 0},
    {"__setitem__", dict_set_item, 3, 3, 0},
    {"clear", builtin_table_clear, 1, 1, 0},
    {"copy", dict_copy, 1, 1, 0},
    {"fromkeys", dict_from_keys, 2, 3, NATIVE_CLASS_METHOD},
    {"get", dict_get, 2, 3, 0},
    {"items", dict_items, 1, 1, 0},
    {"keys", dict_keys, 1, 1, 0},
    {"pop", dict_pop, 2, 3, 0},
    {"popitem", dict_pop_item, 1, 1, 0},
    {"setdefault", dict_set_default, 2, 3, 0},
    {"update", dict_update, 1, 2, NATIVE_KEYWORDS},
    {"values", dict_values, 1, 1, 0},
    {0},
};
