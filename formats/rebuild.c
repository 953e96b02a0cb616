/* The callables that PyTorch's pickles are made of, each as a rule that only builds data. */
#include "formats/unpickle.h"

#include <string.h>

/* The arguments of torch._utils._rebuild_tensor; each later version adds to them. */
enum { STORAGE, OFFSET, SHAPE, STRIDES, REQUIRES_GRAD, HOOKS, EXTRA };

/* Gives NULL for arguments that it does not understand, and the call is then only recorded. */
typedef Pickle *Rule(PickleStore *store, const Pickle *arguments);

static Pickle *argument(const Pickle *arguments, int index) {
    return index < arguments->items.count ? arguments->items.items[index] : NULL;
}

static Pickle *rebuild_tensor(PickleStore *store, const Pickle *arguments) {
    if (!argument(arguments, STRIDES))
        return NULL;
    Pickle *tensor = pickle_new(store->reader->arena, PICKLE_TENSOR);
    const Pickle *requires_grad = argument(arguments, REQUIRES_GRAD);
    tensor->is_parameter = requires_grad && requires_grad->integer;
    tensor->view = ARENA_NEW(store->reader->arena, PickleView);
    *tensor->view = (PickleView){.store = store,
                                 .storage = argument(arguments, STORAGE),
                                 .offset = argument(arguments, OFFSET),
                                 .shape = argument(arguments, SHAPE),
                                 .strides = argument(arguments, STRIDES),
                                 .flags = argument(arguments, EXTRA)};
    return tensor;
}

static Pickle *rebuild_tensor_with_dtype(PickleStore *store, const Pickle *arguments) {
    Pickle *tensor = rebuild_tensor(store, arguments);
    if (tensor) {
        tensor->view->dtype = argument(arguments, EXTRA);
        tensor->view->flags = argument(arguments, EXTRA + 1);
    }
    return tensor;
}

static Pickle *rebuild_parameter(PickleStore *store, const Pickle *arguments) {
    const Pickle *data = argument(arguments, 0);
    if (!data || data->kind != PICKLE_TENSOR)
        return NULL;
    Pickle *parameter = arena_copy(store->reader->arena, data, sizeof *data);
    parameter->is_parameter = true;
    return parameter;
}

/* A tensor with Python attributes, or of a subclass: (function, class, arguments, attributes). */
static Pickle *rebuild_subclass(PickleStore *store, const Pickle *arguments) {
    const Pickle *inner = argument(arguments, 2);
    const char *function = inner ? argument(arguments, 0)->text : NULL;
    if (!function || strcmp(function, "torch._utils._rebuild_tensor_v2") != 0)
        return NULL;
    return rebuild_tensor(store, inner);
}

static Pickle *first_argument(PickleStore *store, const Pickle *arguments) {
    (void)store;
    return argument(arguments, 0);
}

/* The items usually follow as instructions, but Python 2 passed them as a list of pairs. */
static Pickle *rebuild_dict(PickleStore *store, const Pickle *arguments) {
    Arena *arena = store->reader->arena;
    Pickle *dict = pickle_new(arena, PICKLE_DICT);
    const Pickle *pairs = argument(arguments, 0);
    int count = pairs ? pairs->items.count : 0;
    if (!format_spend(store->reader, (uint64_t)count * sizeof(Pickle)))
        return NULL;
    for (int i = 0; i < count; i++) {
        const Pickle *pair = pairs->items.items[i];
        if (pair->items.count != 2)
            return NULL;
        VEC_PUSH(arena, &dict->items, pair->items.items[0]);
        VEC_PUSH(arena, &dict->items, pair->items.items[1]);
    }
    return dict;
}

static const struct {
    const char *callable;
    Rule *rule;
} rules[] = {
    {"torch._utils._rebuild_tensor", rebuild_tensor},
    {"torch._utils._rebuild_tensor_v2", rebuild_tensor},
    {"torch._utils._rebuild_tensor_v3", rebuild_tensor_with_dtype},
    {"torch._utils._rebuild_parameter", rebuild_parameter},
    {"torch._utils._rebuild_parameter_with_state", rebuild_parameter},
    {"torch.nn.parameter.Parameter", rebuild_parameter},
    {"torch._tensor._rebuild_from_type", rebuild_subclass},
    {"torch._tensor._rebuild_from_type_v2", rebuild_subclass},
    {"torch._utils._rebuild_device_tensor_from_cpu_tensor", first_argument},
    {"torch.jit._pickle.build_boollist", first_argument},
    {"torch.jit._pickle.build_doublelist", first_argument},
    {"torch.jit._pickle.build_intlist", first_argument},
    {"torch.jit._pickle.build_tensorlist", first_argument},
    {"torch.jit._pickle.restore_type_tag", first_argument},
    {"torch.Size", first_argument},
    {"builtins.set", first_argument},
    {"__builtin__.set", first_argument},
    {"collections.OrderedDict", rebuild_dict},
};

Pickle *pickle_rebuild(PickleStore *store, const Pickle *callable, const Pickle *arguments) {
    const char *name = callable->kind == PICKLE_GLOBAL ? callable->text : "?";
    for (int i = 0; i < COUNT_OF(rules); i++) {
        Pickle *value =
            strcmp(name, rules[i].callable) == 0 ? rules[i].rule(store, arguments) : NULL;
        if (value)
            return value;
    }
    if (store->reader->diag->message)
        return NULL;
    Pickle *object = pickle_new(store->reader->arena, PICKLE_OBJECT);
    object->text = name;
    object->length = strlen(name);
    object->items = arguments->items; /* shared, since neither ever grows */
    return object;
}
