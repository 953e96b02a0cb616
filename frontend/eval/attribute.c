/* Getting and setting attributes, with Python's descriptors and hooks. */
#include "frontend/eval/module.h"

#include <string.h>

Value attribute_bind(Eval *eval, Value found, Value self, Object *cls) {
    if (found.kind == VALUE_NATIVE) {
        unsigned flags = found.native->flags;
        if (flags & NATIVE_CLASS_METHOD)
            return method_new(eval, found, value_object(cls));
        if (flags & NATIVE_STATIC || !map_get(&eval->native_owners, found.native))
            return found;
    }
    if (found.kind == VALUE_NATIVE || found.kind == VALUE_FUNCTION)
        return value_is_set(self) ? method_new(eval, found, self) : found;
    if (found.kind != VALUE_INSTANCE)
        return found;
    Value operands[] = {value_is_set(self) ? self : value_none(), value_object(cls)};
    Value bound = eval_special(eval, found, "__get__", operands, 2);
    return value_is_set(bound) ? bound : found;
}

static bool is_data_descriptor(Eval *eval, Value found) {
    return found.kind == VALUE_INSTANCE &&
           value_is_set(class_lookup(eval, found.object->cls, "__set__"));
}

static bool is(const char *name, const char *text) {
    return strcmp(name, text) == 0;
}

static Value class_field(Eval *eval, Object *cls, const char *name) {
    const Class *info = cls->as_class;
    if (is(name, "__qualname__") && info->body)
        return eval_qualified_name(eval, info->body->parent, info->name);
    if (is(name, "__name__") || is(name, "__qualname__"))
        return value_name(eval, info->name);
    if (is(name, "__base__"))
        return info->mro.count > 1 ? info->bases.object->contents.items[0] : value_none();
    if (is(name, "__bases__"))
        return info->bases;
    if (is(name, "__module__"))
        return value_name(eval, "builtins");
    if (is(name, "__annotations__"))
        return value_dict(eval);
    if (!is(name, "__mro__"))
        return value_unset();
    Value mro = value_tuple(eval, NULL, 0);
    for (int i = 0; i < info->mro.count; i++)
        list_append(eval, mro.object, value_object(info->mro.items[i]));
    return mro;
}

static Value function_field(Eval *eval, Value object, const char *name) {
    const Function *function = object.object->as_function;
    if (is(name, "__name__"))
        return value_name(eval, function->node->name);
    if (is(name, "__qualname__"))
        return eval_qualified_name(eval, function->closure, function->node->name);
    if (is(name, "__doc__"))
        return eval_docstring(eval, function->node->items[1]);
    if (is(name, "__code__") || is(name, "__defaults__")) {
        Value code =
            eval_call_with(eval, eval_library_name(eval, "_evaluator", "Code"), &object, 1);
        return is(name, "__code__") ? code : eval_attribute(eval, code, "defaults");
    }
    if (is(name, "__module__"))
        return value_name(eval, function->closure->module->name);
    return value_unset();
}

static Value number_field(Eval *eval, Value number, const char *name) {
    if (is(name, "imag"))
        return value_is_integral(number) ? value_int(0) : value_float(0);
    return is(name, "real") ? eval_unary(eval, AST_PLUS, number) : value_unset();
}

static Value method_field(Eval *eval, const Value *parts, const char *name) {
    if (is(name, "__func__") || is(name, "__self__"))
        return parts[is(name, "__self__")];
    return attribute_of_object(eval, parts[0], name);
}

static Value bounds_field(const Value *bounds, const char *name) {
    int at = is(name, "start") ? 0 : is(name, "stop") ? 1 : is(name, "step") ? 2 : -1;
    return at < 0 ? value_unset() : bounds[at];
}

static bool has_dict(Value object) {
    return object.kind == VALUE_CLASS || object.kind == VALUE_FUNCTION ||
           (value_is_object(object) && !object.object->cls->as_class->is_builtin);
}

/* The attributes that are in no dict. */
static Value builtin_field(Eval *eval, Value object, const char *name) {
    if (is(name, "__class__"))
        return value_object(value_class(eval, object));
    if (is(name, "__dict__") && has_dict(object))
        return value_object(object_attributes(eval, object.object));
    if (is(name, "__doc__") && object.kind != VALUE_FUNCTION && object.kind != VALUE_METHOD)
        return value_none();
    switch (object.kind) {
    case VALUE_NATIVE:
        return is(name, "__name__") || is(name, "__qualname__")
                   ? value_name(eval, object.native->name)
                   : value_unset();
    case VALUE_RANGE:
    case VALUE_SLICE: return bounds_field(object.object->contents.items, name);
    case VALUE_METHOD: return method_field(eval, object.object->contents.items, name);
    case VALUE_CLASS: return class_field(eval, object.object, name);
    case VALUE_FUNCTION: return function_field(eval, object, name);
    default: return value_is_number(object) ? number_field(eval, object, name) : value_unset();
    }
}

static Value attribute_of_super(Eval *eval, const Object *super, const char *name) {
    const Object *after = super->contents.items[0].object;
    Value self = super->contents.items[1];
    bool on_class = self.kind == VALUE_CLASS && class_is_subclass(self.object, after);
    Object *cls = on_class ? self.object : value_class(eval, self);
    bool passed = false;
    for (int i = 0; i < cls->as_class->mro.count; i++) {
        Object *base = cls->as_class->mro.items[i];
        Value found =
            passed ? table_get(eval, base->attributes, value_name(eval, name)) : value_unset();
        if (value_is_set(found) && is(name, "__init_subclass__") && found.kind == VALUE_FUNCTION)
            return method_new(eval, found, value_object(cls));
        if (value_is_set(found))
            return attribute_bind(eval, found, on_class ? value_unset() : self, cls);
        passed |= base == after;
    }
    return value_unset();
}

Value attribute_of_object(Eval *eval, Value object, const char *name) {
    if (object.kind == VALUE_MISSING)
        return object;
    if (object.kind == VALUE_SUPER)
        return attribute_of_super(eval, object.object, name);
    Object *cls = value_class(eval, object);
    Value found = class_lookup(eval, cls, name);
    if (is_data_descriptor(eval, found))
        return attribute_bind(eval, found, object, cls);

    Value own = value_unset();
    if (object.kind == VALUE_CLASS)
        own = attribute_bind(eval, class_lookup(eval, object.object, name), value_unset(),
                             object.object);
    else if (object.kind == VALUE_MODULE)
        own = module_attribute(eval, object.object->as_module, name);
    else if (value_is_object(object) && object.object->attributes)
        own = table_get(eval, object.object->attributes, value_name(eval, name));
    if (value_is_set(own))
        return own;
    return value_is_set(found) ? attribute_bind(eval, found, object, cls)
                               : builtin_field(eval, object, name);
}

typedef struct {
    Value object;
    const char *name;
    Value found;
} Lookup;

static void look_up_directly(Eval *eval, void *data) {
    Lookup *lookup = data;
    lookup->found = attribute_of_object(eval, lookup->object, lookup->name);
}

static void try_look_up(Eval *eval, void (*job)(Eval *eval, void *data), Lookup *lookup) {
    if (eval_protect(eval, job, lookup))
        return;
    Thrown thrown = eval->thrown;
    if (!thrown_is(eval, &thrown, "AttributeError"))
        eval_throw(eval, thrown);
    lookup->found = value_unset();
}

/* nn.Module's would only hide what a property has raised. */
static bool has_own_hook(Eval *eval, const Object *cls) {
    Value hook = class_lookup(eval, cls, "__getattr__");
    return hook.kind == VALUE_FUNCTION && !hook.object->as_function->closure->module->is_library;
}

static void look_up(Eval *eval, void *data) {
    Lookup *lookup = data;
    const Object *cls = value_class(eval, lookup->object);
    /* A property that raises AttributeError leaves the name to __getattr__. */
    if (lookup->object.kind != VALUE_INSTANCE || eval_in_library(eval) || !has_own_hook(eval, cls))
        look_up_directly(eval, lookup);
    else
        try_look_up(eval, look_up_directly, lookup);
    if (!value_is_set(lookup->found)) {
        Value name = value_name(eval, lookup->name);
        lookup->found = eval_special(eval, lookup->object, "__getattr__", &name, 1);
    }
}

Value eval_find_attribute(Eval *eval, Value object, const char *name) {
    Lookup lookup = {object, name, value_unset()};
    try_look_up(eval, look_up, &lookup);
    return lookup.found;
}

static void each_key(Eval *eval, Object *table, void (*visit)(const char *name, void *data),
                     void *data) {
    Values keys = table ? table_keys(eval, table) : (Values){0};
    for (int i = 0; i < keys.count; i++) {
        if (keys.items[i].kind == VALUE_STR)
            visit(keys.items[i].string->bytes, data);
    }
}

void attribute_each_name(Eval *eval, Value object, void (*visit)(const char *name, void *data),
                         void *data) {
    if (object.kind == VALUE_MODULE) {
        module_each_name(eval, object.object->as_module, visit, data);
        return;
    }
    if (value_is_object(object))
        each_key(eval, object.object->attributes, visit, data);
    const Object *cls = object.kind == VALUE_CLASS ? object.object : value_class(eval, object);
    for (int i = 0; i < cls->as_class->mro.count; i++)
        each_key(eval, cls->as_class->mro.items[i]->attributes, visit, data);
}

static bool is_library_object(Value object) {
    const Frame *body = object.kind == VALUE_INSTANCE ? object.object->cls->as_class->body : NULL;
    if (body && body->module->is_library)
        return strncmp(body->module->name, "numpy", 5) == 0;
    return object.kind == VALUE_TENSOR ||
           (object.kind == VALUE_MODULE && object.object->as_module->is_library);
}

const char *attribute_absence(Eval *eval, Value object, const char *name) {
    Suggestion suggestion = {.wanted = name};
    attribute_each_name(eval, object, suggest_name, &suggestion);
    const char *nearest = suggestion_text(eval, &suggestion);
    const char *owner = object.kind == VALUE_MODULE  ? object.object->as_module->name
                        : object.kind == VALUE_CLASS ? class_name(object.object)
                                                     : value_type_name(eval, object);
    if (is_library_object(object))
        return arena_printf(eval->arena, "'%s.%s' is not supported%s", owner, name, nearest);
    const char *kind = object.kind == VALUE_MODULE  ? "module"
                       : object.kind == VALUE_CLASS ? "class"
                                                    : "object";
    return arena_printf(eval->arena, "'%s' %s has no attribute '%s'%s", owner, kind, name, nearest);
}

/* Models probe PyTorch for what its version has. Of the rest of the library they ask for files, and
 * a fallback for any exception must not run just because rnnc reads none. */
static bool would_hide_gap(Eval *eval, Value object) {
    if (object.kind != VALUE_MODULE || strncmp(object.object->as_module->name, "torch", 5) == 0)
        return false;
    Value any = eval_call_with(eval, eval_library_name(eval, "builtins", "Exception"), NULL, 0);
    return eval_would_catch(eval, eval->now.handlers, any);
}

static _Noreturn void no_attribute(Eval *eval, Value object, const char *name) {
    if (object.kind == VALUE_CLASS)
        class_require_bases(eval, object.object);
    const char *message = attribute_absence(eval, object, name);
    if (is_library_object(object) && would_hide_gap(eval, object))
        eval_unsupported(eval, "%s", message);
    if (is_library_object(object))
        eval_raise_gap(eval, "AttributeError", message);
    eval_raise(eval, "AttributeError", "%s", message);
}

Value eval_attribute(Eval *eval, Value object, const char *name) {
    Lookup lookup = {object, name, value_unset()};
    look_up(eval, &lookup);
    if (!value_is_set(lookup.found))
        no_attribute(eval, object, name);
    return lookup.found;
}

/* The journal does not keep an object's class. */
static bool can_change_class(Eval *eval, Value object, const Object *cls) {
    return eval->now.in_setup && !eval->now.rehearsed && object.kind == VALUE_INSTANCE &&
           cls->as_class->instance_kind == VALUE_INSTANCE && !cls->as_class->is_builtin;
}

void attribute_store(Eval *eval, Value object, const char *name, Value item) {
    Object *cls = value_class(eval, object);
    Value found = class_lookup(eval, cls, name);
    Value key = value_name(eval, name);
    if (is_data_descriptor(eval, found)) {
        bool sets = value_is_set(item);
        if (!value_is_set(eval_special(eval, found, sets ? "__set__" : "__delete__",
                                       (Value[]){object, item}, 1 + sets)))
            eval_raise(eval, "AttributeError", "the attribute '%s' cannot be deleted", name);
    } else if (object.kind == VALUE_MODULE) {
        module_set(eval, object.object->as_module, name, item);
    } else if (!value_is_object(object) ||
               (object.kind == VALUE_CLASS
                    ? object.object->as_class->is_builtin
                    : cls->as_class->is_builtin && object.kind != VALUE_FUNCTION)) {
        eval_raise(eval, "AttributeError", "cannot set the attribute '%s' of this '%s' object",
                   name, class_name(cls));
    } else if (is(name, "__dict__") && item.kind == VALUE_DICT && object.kind != VALUE_CLASS &&
               eval->now.in_setup) {
        object.object->attributes = item.object;
    } else if (is(name, "__class__") && item.kind == VALUE_CLASS &&
               can_change_class(eval, object, item.object)) {
        object.object->cls = item.object;
    } else if (is(name, "__dict__") || is(name, "__class__")) {
        eval_unsupported(eval, "assigning to %s is not supported here", name);
    } else if (value_is_set(item)) {
        table_set(eval, object_attributes(eval, object.object), key, item);
    } else if (!value_is_set(table_remove(eval, object_attributes(eval, object.object), key))) {
        no_attribute(eval, object, name);
    }
}

void eval_set_attribute(Eval *eval, Value object, const char *name, Value item) {
    if (object.kind == VALUE_MISSING)
        return;
    bool sets = value_is_set(item);
    const char *hook = sets ? "__setattr__" : "__delattr__";
    if (class_lookup(eval, value_class(eval, object), hook).kind == VALUE_NATIVE)
        attribute_store(eval, object, name, item);
    else
        eval_special(eval, object, hook, (Value[]){value_name(eval, name), item}, 1 + sets);
}
