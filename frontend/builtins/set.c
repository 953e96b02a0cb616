/* The methods of set and frozenset. */
#include "frontend/builtins/natives.h"

/* A set operation, as the members that it keeps. */
typedef enum {
    ONLY_LEFT = 1,
    ONLY_RIGHT = 2,
    IN_BOTH = 4,
    UNION = ONLY_LEFT | ONLY_RIGHT | IN_BOTH,
    INTERSECTION = IN_BOTH,
    DIFFERENCE = ONLY_LEFT,
    SYMMETRIC_DIFFERENCE = ONLY_LEFT | ONLY_RIGHT,
} Members;

static bool has(Eval *eval, Object *set, Value member) {
    return value_is_set(table_get(eval, set, member));
}

static Values members_of(Eval *eval, Object *set) {
    return builtin_snapshot(eval, table_keys(eval, set));
}

static Object *add_all(Eval *eval, Object *set, Values members) {
    for (int i = 0; i < members.count; i++)
        table_set(eval, set, members.items[i], value_none());
    return set;
}

static Object *set_of(Eval *eval, Object *cls, Values members) {
    return add_all(eval, object_new(eval, cls), members);
}

static Object *as_set(Eval *eval, Value iterable) {
    if (iterable.kind == VALUE_SET)
        return iterable.object;
    Values members = builtin_snapshot(eval, value_items(eval, iterable));
    return set_of(eval, builtin_class(eval, CLASS_SET), members);
}

static Object *combine(Eval *eval, Object *left, Object *right, Members kept) {
    Object *result = object_new(eval, left->cls);
    Values members = builtin_set_members(eval, left);
    for (int i = 0; i < members.count; i++)
        if (kept & (has(eval, right, members.items[i]) ? IN_BOTH : ONLY_LEFT))
            table_set(eval, result, members.items[i], value_none());
    members = kept & ONLY_RIGHT ? builtin_set_members(eval, right) : (Values){0};
    for (int i = 0; i < members.count; i++)
        if (!has(eval, left, members.items[i]))
            table_set(eval, result, members.items[i], value_none());
    return result;
}

static Value set_method(Eval *eval, const Arguments *arguments, Members kept) {
    Object *result = arguments->items[0].object;
    result = set_of(eval, result->cls, members_of(eval, result));
    for (int i = 1; i < arguments->count; i++)
        result = combine(eval, result, as_set(eval, arguments->items[i]), kept);
    return value_object(result);
}

static Value set_operator(Eval *eval, const Arguments *arguments, Members kept) {
    return arguments->items[1].kind == VALUE_SET ? set_method(eval, arguments, kept)
                                                 : value_not_implemented();
}

static Value set_update(Eval *eval, const Arguments *arguments, Members kept, bool gives_self) {
    Object *self = arguments->items[0].object;
    for (int i = 1; i < arguments->count; i++) {
        Object *other = as_set(eval, arguments->items[i]);
        if (kept != UNION) {
            other = combine(eval, self, other, kept);
            table_clear(eval, self);
        }
        add_all(eval, self, members_of(eval, other));
    }
    return gives_self ? arguments->items[0] : value_none();
}

#define DEFINE_OPERATION(name, kept)                                                               \
    static NATIVE_VARIANT(name##_method, set_method, kept);                                        \
    static NATIVE_VARIANT(name##_operator, set_operator, kept);                                    \
    static NATIVE_VARIANT(name##_update, set_update, kept, false);                                 \
    static NATIVE_VARIANT(name##_in_place, set_update, kept, true);

DEFINE_OPERATION(union, UNION)
DEFINE_OPERATION(intersection, INTERSECTION)
DEFINE_OPERATION(difference, DIFFERENCE)
DEFINE_OPERATION(symmetric, SYMMETRIC_DIFFERENCE)

static bool has_any(Eval *eval, const Arguments *arguments, Members which) {
    Object *other = as_set(eval, arguments->items[1]);
    return table_keys(eval, combine(eval, arguments->items[0].object, other, which)).count > 0;
}

static Value set_lacks(Eval *eval, const Arguments *arguments, Members which) {
    return value_bool(!has_any(eval, arguments, which));
}

static Value set_compare(Eval *eval, const Arguments *arguments, Members absent, Members present) {
    if (arguments->items[1].kind != VALUE_SET)
        return value_not_implemented();
    return value_bool(!has_any(eval, arguments, absent) &&
                      (present == absent || has_any(eval, arguments, present)));
}

static NATIVE_VARIANT(set_is_subset, set_lacks, ONLY_LEFT);
static NATIVE_VARIANT(set_is_superset, set_lacks, ONLY_RIGHT);
static NATIVE_VARIANT(set_is_disjoint, set_lacks, IN_BOTH);
static NATIVE_VARIANT(set_eq, set_compare, SYMMETRIC_DIFFERENCE, SYMMETRIC_DIFFERENCE);
static NATIVE_VARIANT(set_le, set_compare, ONLY_LEFT, ONLY_LEFT);
static NATIVE_VARIANT(set_ge, set_compare, ONLY_RIGHT, ONLY_RIGHT);
static NATIVE_VARIANT(set_lt, set_compare, ONLY_LEFT, ONLY_RIGHT);
static NATIVE_VARIANT(set_gt, set_compare, ONLY_RIGHT, ONLY_LEFT);

static Value set_iterate(Eval *eval, const Arguments *arguments) {
    return eval_iterator_over(eval, builtin_set_members(eval, arguments->items[0].object));
}

static Value set_new(Eval *eval, const Arguments *arguments) {
    return value_object(object_new(eval, builtin_subclass(eval, arguments->items[0], CLASS_SET)));
}

static Value frozenset_new(Eval *eval, const Arguments *arguments) {
    Object *cls = builtin_subclass(eval, arguments->items[0], CLASS_FROZENSET);
    Values members = arguments->count > 1 ? value_items(eval, arguments->items[1]) : (Values){0};
    return value_object(set_of(eval, cls, builtin_snapshot(eval, members)));
}

static Value frozenset_hash(Eval *eval, const Arguments *arguments) {
    Values members = members_of(eval, arguments->items[0].object);
    uint64_t hash = 0;
    eval_check_depth(eval);
    for (int i = 0; i < members.count; i++)
        hash += value_hash(eval, members.items[i]);
    return value_int((int64_t)hash);
}

static Value set_add(Eval *eval, const Arguments *arguments) {
    table_set(eval, arguments->items[0].object, arguments->items[1], value_none());
    return value_none();
}

static Value set_drop(Eval *eval, const Arguments *arguments, bool raises) {
    if (!value_is_set(table_remove(eval, arguments->items[0].object, arguments->items[1])) &&
        raises)
        builtin_raise_key(eval, arguments->items[1]);
    return value_none();
}

static NATIVE_VARIANT(set_remove, set_drop, true);
static NATIVE_VARIANT(set_discard, set_drop, false);

static Value set_pop(Eval *eval, const Arguments *arguments) {
    Values members = builtin_set_members(eval, arguments->items[0].object);
    if (members.count == 0)
        eval_raise(eval, "KeyError", "pop from an empty set");
    table_remove(eval, arguments->items[0].object, members.items[0]);
    return members.items[0];
}

/* clang-format off */
#define SET_METHODS                                                                                \
    {"__and__", intersection_operator, 2, 2, 0},                                                   \
    {"__contains__", builtin_table_contains, 2, 2, 0},                                             \
    {"__eq__", set_eq, 2, 2, 0},                                                                   \
    {"__ge__", set_ge, 2, 2, 0},                                                                   \
    {"__gt__", set_gt, 2, 2, 0},                                                                   \
    {"__iter__", set_iterate, 1, 1, 0},                                                            \
    {"__le__", set_le, 2, 2, 0},                                                                   \
    {"__len__", builtin_table_length, 1, 1, 0},                                                    \
    {"__lt__", set_lt, 2, 2, 0},                                                                   \
    {"__or__", union_operator, 2, 2, 0},                                                           \
    {"__repr__", builtin_plain_repr, 1, 1, 0},                                                     \
    {"__sub__", difference_operator, 2, 2, 0},                                                     \
    {"__xor__", symmetric_operator, 2, 2, 0},                                                      \
    {"copy", union_method, 1, 1, 0},                                                               \
    {"difference", difference_method, 1, NATIVE_ANY, 0},                                           \
    {"intersection", intersection_method, 1, NATIVE_ANY, 0},                                       \
    {"isdisjoint", set_is_disjoint, 2, 2, 0},                                                      \
    {"issubset", set_is_subset, 2, 2, 0},                                                          \
    {"issuperset", set_is_superset, 2, 2, 0},                                                      \
    {"symmetric_difference", symmetric_method, 2, 2, 0},                                           \
    {"union", union_method, 1, NATIVE_ANY, 0}
/* clang-format on */

const Native builtin_set_methods[] = {
    SET_METHODS,
    {"__new__", set_new, 1, NATIVE_ANY, NATIVE_STATIC | NATIVE_KEYWORDS},
    {"__init__", union_update, 1, 2, 0},
    {"__iand__", intersection_in_place, 2, 2, 0},
    {"__ior__", union_in_place, 2, 2, 0},
    {"__isub__", difference_in_place, 2, 2, 0},
    {"__ixor__", symmetric_in_place, 2, 2, 0},
    {"add", set_add, 2, 2, 0},
    {"clear", builtin_table_clear, 1, 1, 0},
    {"difference_update", difference_update, 1, NATIVE_ANY, 0},
    {"discard", set_discard, 2, 2, 0},
    {"intersection_update", intersection_update, 1, NATIVE_ANY, 0},
    {"pop", set_pop, 1, 1, 0},
    {"remove", set_remove, 2, 2, 0},
    {"symmetric_difference_update", symmetric_update, 2, 2, 0},
    {"update", union_update, 1, NATIVE_ANY, 0},
    {0},
};

const Native builtin_frozenset_methods[] = {
    SET_METHODS,
    {"__new__", frozenset_new, 1, 2, NATIVE_STATIC},
    {"__hash__", frozenset_hash, 1, 1, 0},
    {0},
};
