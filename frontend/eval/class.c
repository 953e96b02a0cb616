/* Classes: making them, their order of lookup, and making their instances. */
#include "frontend/builtins/builtins.h"
#include "frontend/eval/sequence.h"

const char *class_name(const Object *cls) {
    return cls->as_class->name;
}

bool class_is_subclass(const Object *cls, const Object *base) {
    for (int i = 0; i < cls->as_class->mro.count; i++) {
        if (cls->as_class->mro.items[i] == base)
            return true;
    }
    return false;
}

Value class_lookup(Eval *eval, const Object *cls, const char *name) {
    Value key = value_name(eval, name);
    Value found = value_unset();
    for (int i = 0; i < cls->as_class->mro.count && !value_is_set(found); i++)
        found = table_get(eval, cls->as_class->mro.items[i]->attributes, key);
    return found;
}

typedef struct {
    Object **items;
    int count;
} Line;

static bool is_in_a_tail(const Line *lines, int count, const Object *cls) {
    for (int i = 0; i < count; i++) {
        for (int k = 1; k < lines[i].count; k++) {
            if (lines[i].items[k] == cls)
                return true;
        }
    }
    return false;
}

/* The next class in C3's merge, which it takes off the lines; NULL when none is left. */
static Object *take_next(Eval *eval, Line *lines, int count) {
    Object *next = NULL;
    bool any_left = false;
    for (int i = 0; i < count && !next; i++) {
        eval_spend(eval, 1 + lines[i].count);
        any_left |= lines[i].count > 0;
        if (lines[i].count > 0 && !is_in_a_tail(lines, count, lines[i].items[0]))
            next = lines[i].items[0];
    }
    if (any_left && !next)
        eval_raise(eval, "TypeError", "cannot create a consistent method resolution order");
    for (int i = 0; i < count; i++) {
        if (lines[i].count > 0 && lines[i].items[0] == next)
            lines[i] = (Line){lines[i].items + 1, lines[i].count - 1};
    }
    return next;
}

static void linearise(Eval *eval, Object *cls, Values bases) {
    Class *info = cls->as_class;
    Line *lines = ARENA_ARRAY(eval->arena, Line, bases.count + 1);
    lines[bases.count] = (Line){ARENA_ARRAY(eval->arena, Object *, bases.count), bases.count};
    for (int i = 0; i < bases.count; i++) {
        if (bases.items[i].kind != VALUE_CLASS)
            eval_raise(eval, "TypeError", "a base must be a class, not '%s'",
                       value_type_name(eval, bases.items[i]));
        const Class *base = bases.items[i].object->as_class;
        lines[i] = (Line){base->mro.items, base->mro.count};
        lines[bases.count].items[i] = bases.items[i].object;
        if (base->instance_kind == VALUE_INSTANCE)
            continue;
        if (info->instance_kind != VALUE_INSTANCE && info->instance_kind != base->instance_kind)
            eval_raise(eval, "TypeError", "the bases have conflicting layouts");
        info->instance_kind = base->instance_kind;
    }
    for (Object *next = cls; next; next = take_next(eval, lines, bases.count + 1))
        VEC_PUSH(eval->arena, &info->mro, next);
}

static Object *bare_class(Eval *eval, Object *metaclass, const char *name, ValueKind kind) {
    Object *cls = heap_new(eval, VALUE_CLASS, metaclass);
    cls->as_class =
        arena_copy(eval->arena, &(Class){.name = name, .instance_kind = kind}, sizeof(Class));
    return cls;
}

/* The library's classes are made on demand, so a list of them would be incomplete. */
static void enrol(Eval *eval, Object *cls) {
    cls->as_class->subclasses = value_list(eval, NULL, 0).object;
    Values bases = value_items(eval, cls->as_class->bases);
    for (int i = 0; i < bases.count; i++) {
        Object *siblings = bases.items[i].object->as_class->subclasses;
        if (siblings && siblings->contents.payload.kind != VALUE_TRAP)
            list_append(eval, siblings, value_object(cls));
    }
}

Object *class_new(Eval *eval, Object *metaclass, const char *name, Value bases, Object *namespace) {
    Object *cls = bare_class(eval, metaclass, name, VALUE_INSTANCE);
    if (value_items(eval, bases).count == 0)
        bases = value_tuple(eval, (Value[]){value_object(eval->classes[CLASS_OBJECT])}, 1);
    cls->as_class->bases = bases;
    linearise(eval, cls, value_items(eval, bases));
    ValueKind kind = cls->as_class->instance_kind;
    if (kind > VALUE_SET && kind != VALUE_INSTANCE && kind != VALUE_CLASS)
        eval_unsupported(eval, "this built-in class cannot be subclassed");
    object_attributes(eval, cls)->contents = table_copy(eval, namespace);
    if (class_lookup(eval, cls, "__getattribute__").kind == VALUE_FUNCTION)
        eval_unsupported(eval, "__getattribute__ is not supported");
    if (!eval_in_library(eval) && eval->now.in_setup)
        enrol(eval, cls);
    return cls;
}

static ValueKind instance_kind(BuiltinClass which) {
    switch (which) {
    case CLASS_TYPE: return VALUE_CLASS;
    case CLASS_TUPLE: return VALUE_TUPLE;
    case CLASS_LIST: return VALUE_LIST;
    case CLASS_DICT: return VALUE_DICT;
    case CLASS_SET:
    case CLASS_FROZENSET: return VALUE_SET;
    case CLASS_RANGE: return VALUE_RANGE;
    case CLASS_SLICE: return VALUE_SLICE;
    case CLASS_FUNCTION: return VALUE_FUNCTION;
    case CLASS_METHOD: return VALUE_METHOD;
    case CLASS_SUPER: return VALUE_SUPER;
    case CLASS_MODULE: return VALUE_MODULE;
    case CLASS_ITERATOR: return VALUE_ITERATOR;
    case CLASS_GENERATOR: return VALUE_GENERATOR;
    default: return VALUE_INSTANCE;
    }
}

#define BUILTIN_CLASS_NAME(id, name) name,

void classes_create(Eval *eval) {
    static const char *const names[] = {BUILTIN_CLASSES(BUILTIN_CLASS_NAME)};
    static const Native *(*const tables[])(BuiltinClass) = {
        builtin_methods, object_natives,   sequence_natives,
        slice_natives,   iterator_natives, number_natives,
    };
    for (BuiltinClass which = 0; which < CLASS_COUNT; which++)
        eval->classes[which] = bare_class(eval, NULL, names[which], instance_kind(which));
    for (BuiltinClass which = 0; which < CLASS_COUNT; which++) {
        Object *cls = eval->classes[which];
        Value base = value_object(eval->classes[which == CLASS_BOOL ? CLASS_INT : CLASS_OBJECT]);
        int base_count = which != CLASS_OBJECT;
        cls->cls = eval->classes[CLASS_TYPE];
        cls->as_class->is_builtin = true;
        cls->as_class->bases = value_tuple(eval, &base, base_count);
        linearise(eval, cls, (Values){&base, base_count});
        for (int i = 0; i < COUNT_OF(tables); i++)
            natives_install(eval, object_attributes(eval, cls), tables[i](which), cls);
        if (which == CLASS_LIST || which == CLASS_DICT || which == CLASS_SET)
            table_set(eval, cls->attributes, value_name(eval, "__hash__"), value_none());
    }
}

/* A rehearsal does without, so as to follow the user's own methods, as those of a data set. */
void class_require_bases(Eval *eval, const Object *cls) {
    for (int i = 0; !eval->now.rehearsed && i < cls->as_class->mro.count; i++) {
        const Thrown *absence = cls->as_class->mro.items[i]->as_class->absent_base;
        if (absence)
            eval_throw(eval, *absence);
    }
}

Value class_instantiate(Eval *eval, Object *cls, const Arguments *arguments) {
    class_require_bases(eval, cls);
    Value maker = attribute_bind(eval, class_lookup(eval, cls, "__new__"), value_unset(), cls);
    Value object = eval_call_on(eval, maker, value_object(cls), arguments);
    Object *made = value_class(eval, object);
    Value initialiser = class_lookup(eval, made, "__init__");
    bool is_default =
        initialiser.kind == VALUE_NATIVE &&
        map_get(&eval->native_owners, initialiser.native) == eval->classes[CLASS_OBJECT];
    if (class_is_subclass(made, cls) && !is_default)
        eval_call(eval, attribute_bind(eval, initialiser, object, made), arguments);
    return object;
}
