/* The methods of object, type, super, function and method. */
#include "frontend/eval/module.h"

static Value object_make(Eval *eval, const Arguments *arguments) {
    Object *cls = arguments->items[0].object;
    ValueKind kind = cls->as_class->instance_kind;
    if (kind != VALUE_INSTANCE && kind > VALUE_SET)
        eval_raise(eval, "TypeError", "cannot create '%s' instances", class_name(cls));
    class_require_bases(eval, cls);
    bool has_own_maker = class_lookup(eval, cls, "__new__").kind != VALUE_NATIVE ||
                         class_lookup(eval, cls, "__init__").kind != VALUE_NATIVE;
    if (!has_own_maker && kind == VALUE_INSTANCE && (arguments->count > 1 || arguments->keywords))
        eval_raise(eval, "TypeError", "%s() takes no arguments", class_name(cls));
    return value_object(object_new(eval, cls));
}

static Value do_nothing(Eval *eval, const Arguments *arguments) {
    (void)eval, (void)arguments;
    return value_none();
}

const char *arguments_name(Eval *eval, const Arguments *arguments) {
    return value_string(eval, arguments->items[1])->bytes;
}

/* Also __delattr__, where the item is unset. */
static Value object_set_attribute(Eval *eval, const Arguments *arguments) {
    attribute_store(eval, arguments->items[0], arguments_name(eval, arguments),
                    arguments->items[2]);
    return value_none();
}

static Value object_get_attribute(Eval *eval, const Arguments *arguments) {
    const char *name = arguments_name(eval, arguments);
    Value found = attribute_of_object(eval, arguments->items[0], name);
    if (!value_is_set(found))
        eval_raise(eval, "AttributeError", "'%s' object has no attribute '%s'",
                   value_type_name(eval, arguments->items[0]), name);
    return found;
}

static Value object_equals(Eval *eval, const Arguments *arguments) {
    (void)eval;
    return value_same(arguments->items[0], arguments->items[1]) ? value_bool(true)
                                                                : value_not_implemented();
}

Value object_identity(Eval *eval, const Arguments *arguments) {
    Value value = arguments->items[0];
    if (value.kind == VALUE_INSTANCE && value.object->read_only && !eval_in_library(eval))
        eval_unsupported(eval, "an item of a list of run-time length has no identity");
    if (value.kind == VALUE_MISSING && eval_in_library(eval))
        return value_int(-(int64_t)(uintptr_t)value.string);
    return value_int(value_is_object(value) ? value.object->identity
                                            : -(int64_t)(value_hash(eval, value) >> 2) - 1);
}

static void announce_class(Eval *eval, Object *cls, Object *keywords) {
    Contents members = contents_copy(eval, &cls->attributes->contents);
    for (int i = 0; i < members.count; i++) {
        if (members.items[i].kind == VALUE_INSTANCE)
            eval_special(eval, members.items[i], "__set_name__",
                         (Value[]){value_object(cls), members.keys[i]}, 2);
    }
    Value pair[] = {value_object(cls), value_object(cls)};
    Value parent = eval_call_with(eval, value_object(eval->classes[CLASS_SUPER]), pair, 2);
    eval_call(eval, eval_attribute(eval, parent, "__init_subclass__"),
              &(Arguments){.keywords = keywords});
}

static Value type_make(Eval *eval, const Arguments *arguments) {
    const Value *items = arguments->items;
    if (arguments->count != 4 || items[2].kind != VALUE_TUPLE || items[3].kind != VALUE_DICT)
        eval_raise(eval, "TypeError", "type() takes an object, or a name, a tuple and a dict");
    Object *cls = class_new(eval, items[0].object, arguments_name(eval, arguments), items[2],
                            items[3].object);
    Value cell = table_remove(eval, cls->attributes, value_name(eval, "__classcell__"));
    if (cell.kind == VALUE_FRAME) {
        cell.object->as_frame->cls = cls;
        cls->as_class->body = cell.object->as_frame;
    }
    announce_class(eval, cls, arguments->keywords);
    return value_object(cls);
}

static Value type_call(Eval *eval, const Arguments *arguments) {
    Object *cls = arguments->items[0].object;
    if (cls == eval->classes[CLASS_TYPE] && arguments->count == 2) {
        if (arguments->items[1].kind == VALUE_MISSING)
            eval_use_missing(eval, arguments->items[1]);
        return value_object(value_class(eval, arguments->items[1]));
    }
    return class_instantiate(
        eval, cls, &(Arguments){arguments->items + 1, arguments->count - 1, arguments->keywords});
}

static Value type_union(Eval *eval, const Arguments *arguments) {
    return eval_call(eval, eval_library_name(eval, "types", "UnionType"), arguments);
}

static Value type_union_reflected(Eval *eval, const Arguments *arguments) {
    return type_union(eval,
                      &(Arguments){(Value[]){arguments->items[1], arguments->items[0]}, 2, NULL});
}

static Value type_order(Eval *eval, const Arguments *arguments) {
    Values classes = value_items(eval, eval_attribute(eval, arguments->items[0], "__mro__"));
    return value_list(eval, classes.items, classes.count);
}

static Value type_subclasses(Eval *eval, const Arguments *arguments) {
    const Object *listed = arguments->items[0].object->as_class->subclasses;
    if (!listed)
        eval_unsupported(eval, "only your own classes know their subclasses");
    return value_list(eval, heap_read(eval, listed)->items, listed->contents.count);
}

static Value super_make(Eval *eval, const Arguments *arguments) {
    Value pair[] = {arguments->items[1], arguments->items[2]};
    const Frame *frame = eval->now.frame;
    while (arguments->count == 1 && frame && !(frame->function && frame->parent->namespace))
        frame = frame->parent;
    if (arguments->count == 1 && frame && frame->parent->cls &&
        frame->function->node->items[0]->count > 0) {
        pair[0] = value_object(frame->parent->cls);
        pair[1] = frame_variable(eval, frame, 0);
    }
    if (pair[0].kind != VALUE_CLASS || !value_is_set(pair[1]))
        eval_raise(eval, "TypeError", "super() needs a class and an object, or a method around it");
    Object *super = object_new(eval, eval->classes[CLASS_SUPER]);
    list_splice(eval, super, 0, 0, pair, 2);
    return value_object(super);
}

static Value callable_call(Eval *eval, const Arguments *arguments) {
    return eval_call(eval, arguments->items[0],
                     &(Arguments){arguments->items + 1, arguments->count - 1, arguments->keywords});
}

static Value function_get(Eval *eval, const Arguments *arguments) {
    Value self = arguments->items[1];
    return value_is_given(self) ? method_new(eval, arguments->items[0], self) : arguments->items[0];
}

static Value method_make(Eval *eval, const Arguments *arguments) {
    return method_new(eval, arguments->items[1], arguments->items[2]);
}

static Value method_equals(Eval *eval, const Arguments *arguments) {
    (void)eval;
    if (arguments->items[1].kind != VALUE_METHOD)
        return value_not_implemented();
    const Value *a = arguments->items[0].object->contents.items;
    const Value *b = arguments->items[1].object->contents.items;
    return value_bool(value_same(a[0], b[0]) && value_same(a[1], b[1]));
}

const Native *object_natives(BuiltinClass which) {
    static const Native object[] = {
        {"__new__", object_make, 1, NATIVE_ANY, NATIVE_KEYWORDS},
        {"__init__", do_nothing, 1, 1, 0},
        {"__init_subclass__", do_nothing, 1, 1, NATIVE_CLASS_METHOD},
        {"__getattribute__", object_get_attribute, 2, 2, 0},
        {"__setattr__", object_set_attribute, 3, 3, 0},
        {"__delattr__", object_set_attribute, 2, 2, 0},
        {"__eq__", object_equals, 2, 2, 0},
        {"__hash__", object_identity, 1, 1, 0},
        {0},
    };
    static const Native type[] = {
        {"__new__", type_make, 1, 4, NATIVE_KEYWORDS},
        {"__init__", do_nothing, 1, 4, NATIVE_KEYWORDS},
        {"__call__", type_call, 1, NATIVE_ANY, NATIVE_KEYWORDS},
        {"__or__", type_union, 2, 2, 0},
        {"__ror__", type_union_reflected, 2, 2, 0},
        {"__subclasses__", type_subclasses, 1, 1, 0},
        {"mro", type_order, 1, 1, 0},
        {0},
    };
    static const Native super[] = {{"__new__", super_make, 1, 3, 0}, {0}};
    static const Native function[] = {
        {"__call__", callable_call, 1, NATIVE_ANY, NATIVE_KEYWORDS},
        {"__get__", function_get, 2, 3, 0},
        {0},
    };
    static const Native method[] = {
        {"__new__", method_make, 3, 3, 0},
        {"__call__", callable_call, 1, NATIVE_ANY, NATIVE_KEYWORDS},
        {"__eq__", method_equals, 2, 2, 0},
        {0},
    };
    switch (which) {
    case CLASS_OBJECT: return object;
    case CLASS_TYPE: return type;
    case CLASS_SUPER: return super;
    case CLASS_FUNCTION: return function;
    case CLASS_METHOD: return method;
    default: return NULL;
    }
}
