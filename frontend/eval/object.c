/* The methods of object, type, super, function and method, and the builtins that reflect. */
#include "frontend/eval/module.h"

static Value object_make(Eval *eval, const Arguments *arguments) {
    Object *cls = arguments->items[0].object;
    ValueKind kind = cls->as_class->instance_kind;
    if (kind != VALUE_INSTANCE && kind > VALUE_SET)
        eval_raise(eval, "TypeError", "cannot create '%s' instances", class_name(cls));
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

static const char *name_argument(Eval *eval, const Arguments *arguments) {
    return value_string(eval, arguments->items[1])->bytes;
}

/* Also __delattr__, where the item is unset. */
static Value object_set_attribute(Eval *eval, const Arguments *arguments) {
    attribute_store(eval, arguments->items[0], name_argument(eval, arguments), arguments->items[2]);
    return value_none();
}

static Value object_get_attribute(Eval *eval, const Arguments *arguments) {
    const char *name = name_argument(eval, arguments);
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

static Value identity_of(Eval *eval, const Arguments *arguments) {
    Value value = arguments->items[0];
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
    Object *cls =
        class_new(eval, items[0].object, name_argument(eval, arguments), items[2], items[3].object);
    Value cell = table_remove(eval, cls->attributes, value_name(eval, "__classcell__"));
    if (cell.kind == VALUE_FRAME)
        cell.object->as_frame->cls = cls;
    announce_class(eval, cls, arguments->keywords);
    return value_object(cls);
}

static Value type_call(Eval *eval, const Arguments *arguments) {
    Object *cls = arguments->items[0].object;
    if (cls == eval->classes[CLASS_TYPE] && arguments->count == 2)
        return value_object(value_class(eval, arguments->items[1]));
    return class_instantiate(
        eval, cls, &(Arguments){arguments->items + 1, arguments->count - 1, arguments->keywords});
}

static Value type_union(Eval *eval, const Arguments *arguments) {
    return eval_call(eval, eval_library_name(eval, "types", "UnionType"), arguments);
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
        {"__hash__", identity_of, 1, 1, 0},
        {0},
    };
    static const Native type[] = {
        {"__new__", type_make, 1, 4, NATIVE_KEYWORDS},
        {"__init__", do_nothing, 1, 4, NATIVE_KEYWORDS},
        {"__call__", type_call, 1, NATIVE_ANY, NATIVE_KEYWORDS},
        {"__or__", type_union, 2, 2, 0},
        {"__ror__", type_union, 2, 2, 0},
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

/* isinstance of `value`, or issubclass if `hook` is __subclasscheck__. */
static bool is_among(Eval *eval, Value value, Object *cls, Value classes, const char *hook) {
    eval_check_depth(eval);
    if (classes.kind == VALUE_TUPLE) {
        Values items = value_items(eval, classes);
        for (int i = 0; i < items.count; i++) {
            if (is_among(eval, value, cls, items.items[i], hook))
                return true;
        }
        return false;
    }
    if (classes.kind == VALUE_MISSING || classes.kind == VALUE_NONE)
        return classes.kind == VALUE_NONE && cls == eval->classes[CLASS_NONE];
    if (classes.kind == VALUE_CLASS && class_is_subclass(cls, classes.object))
        return true;
    Value answer = eval_special(eval, classes, hook, &value, 1);
    if (!value_is_set(answer) && classes.kind != VALUE_CLASS)
        eval_raise(eval, "TypeError", "expected a class or a tuple of classes, not '%s'",
                   value_type_name(eval, classes));
    return value_is_set(answer) && eval_truth(eval, answer);
}

bool eval_is_instance(Eval *eval, Value value, Value classes) {
    return is_among(eval, value, value_class(eval, value), classes, "__instancecheck__");
}

static Value is_instance(Eval *eval, const Arguments *arguments) {
    return value_bool(eval_is_instance(eval, arguments->items[0], arguments->items[1]));
}

static Value is_subclass(Eval *eval, const Arguments *arguments) {
    Value cls = arguments->items[0];
    if (cls.kind != VALUE_CLASS)
        eval_raise(eval, "TypeError", "issubclass() needs a class");
    return value_bool(is_among(eval, cls, cls.object, arguments->items[1], "__subclasscheck__"));
}

static Value is_callable(Eval *eval, const Arguments *arguments) {
    Object *cls = value_class(eval, arguments->items[0]);
    return value_bool(value_is_set(class_lookup(eval, cls, "__call__")));
}

static Value get_attribute(Eval *eval, const Arguments *arguments) {
    const char *name = name_argument(eval, arguments);
    if (arguments->count == 2)
        return eval_attribute(eval, arguments->items[0], name);
    Value found = eval_find_attribute(eval, arguments->items[0], name);
    return value_is_set(found) ? found : arguments->items[2];
}

static Value has_attribute(Eval *eval, const Arguments *arguments) {
    const char *name = name_argument(eval, arguments);
    return value_bool(value_is_set(eval_find_attribute(eval, arguments->items[0], name)));
}

/* Also delattr. */
static Value set_attribute(Eval *eval, const Arguments *arguments) {
    eval_set_attribute(eval, arguments->items[0], name_argument(eval, arguments),
                       arguments->items[2]);
    return value_none();
}

static Value module_view(Eval *eval, Module *module) {
    Value object = value_object(module->object);
    return eval_call_with(eval, eval_library_name(eval, "_evaluator", "Globals"), &object, 1);
}

static Value globals(Eval *eval, const Arguments *arguments) {
    (void)arguments;
    return module_view(eval, eval->now.frame->module);
}

static Value locals(Eval *eval, const Arguments *arguments) {
    const Frame *frame = eval->now.frame;
    if (!frame->scope)
        return frame->namespace ? value_object(frame->namespace) : globals(eval, arguments);
    Value dict = value_dict(eval);
    for (int i = 0; i < frame->scope->names.count; i++) {
        if (value_is_set(frame->variables->contents.items[i]))
            table_set(eval, dict.object, value_name(eval, frame_variable_name(frame, i)),
                      frame_variable(eval, frame, i));
    }
    return dict;
}

static Value variables(Eval *eval, const Arguments *arguments) {
    Value object = arguments->items[0];
    if (object.kind == VALUE_MODULE)
        return module_view(eval, object.object->as_module);
    return value_is_set(object) ? eval_attribute(eval, object, "__dict__")
                                : locals(eval, arguments);
}

typedef struct {
    Eval *eval;
    Object *names;
} Listing;

static void list_name(const char *name, void *data) {
    const Listing *listing = data;
    table_set(listing->eval, listing->names, value_name(listing->eval, name), value_none());
}

static Value directory(Eval *eval, const Arguments *arguments) {
    Value names = value_dict(eval);
    attribute_each_name(eval, arguments->items[0], list_name, &(Listing){eval, names.object});
    return eval_call_with(eval, eval_library_name(eval, "builtins", "sorted"), &names, 1);
}

static Value hash_of(Eval *eval, const Arguments *arguments) {
    return value_int((int64_t)value_hash(eval, arguments->items[0]));
}

static Value length_of(Eval *eval, const Arguments *arguments) {
    return value_of_size(eval_length(eval, arguments->items[0]));
}

const Native reflection_functions[] = {
    {"len", length_of, 1, 1, 0},
    {"isinstance", is_instance, 2, 2, 0},
    {"issubclass", is_subclass, 2, 2, 0},
    {"callable", is_callable, 1, 1, 0},
    {"getattr", get_attribute, 2, 3, 0},
    {"hasattr", has_attribute, 2, 2, 0},
    {"setattr", set_attribute, 3, 3, 0},
    {"delattr", set_attribute, 2, 2, 0},
    {"globals", globals, 0, 0, 0},
    {"locals", locals, 0, 0, 0},
    {"vars", variables, 0, 1, 0},
    {"dir", directory, 1, 1, 0},
    {"id", identity_of, 1, 1, 0},
    {"hash", hash_of, 1, 1, 0},
    {0},
};
