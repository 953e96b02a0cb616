/* --inputs: a Python argument list, in which types stand for the values that each call brings. */
#include "frontend/entry/entry.h"
#include "frontend/tensor/tensor.h"

#include <string.h>

/* A type is an object whose payload is its DType, or one of these. Its items are its shape. */
enum { SCALAR_INT = DTYPE_COUNT, SCALAR_FLOAT, SCALAR_BOOL };

typedef struct {
    Nesting nesting;
    IrFunction *function;
    Object *type_class;
    Object *names; /* the types, and the sizes that shapes name */
    Sizes symbols;
    Map used_symbols;
} Inputs;

static bool ends_in_a_dtype(const Text *text) {
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        size_t length = strlen(dtype_name(dtype));
        if (text->length >= length &&
            strcmp(text_string(text) + text->length - length, dtype_name(dtype)) == 0)
            return true;
    }
    return false;
}

const char *inputs_as_python(Eval *eval, const char *text) {
    Text python = {.arena = eval->arena};
    for (const char *gap = NULL; (gap = strstr(text, "[]")); text = gap + 2) {
        text_append_bytes(&python, text, (size_t)(gap - text));
        text_append(&python, ends_in_a_dtype(&python) ? "[()]" : "[]");
    }
    text_append(&python, text);
    return text_string(&python);
}

static Value new_type(Eval *eval, Object *cls, int kind) {
    Object *type = object_new(eval, cls);
    type->contents.payload = value_int(kind);
    return value_object(type);
}

static Value with_shape(Eval *eval, const Arguments *arguments) {
    const Object *base = arguments->items[0].object;
    int kind = (int)base->contents.payload.integer;
    Value shape = arguments->items[1];
    if (kind == SCALAR_INT || kind == SCALAR_FLOAT || base->contents.count > 0)
        eval_unsupported(eval, "only a type such as f32 or i64 takes a shape");
    Values sizes = shape.kind == VALUE_TUPLE ? value_items(eval, shape) : (Values){&shape, 1};
    Value type = new_type(eval, base->cls, kind == SCALAR_BOOL ? DTYPE_BOOL : kind);
    for (int k = 0; k < sizes.count; k++) {
        if (sizes.items[k].kind == VALUE_NONE || value_same(sizes.items[k], value_int(-1)))
            eval_unsupported(eval, "give a size that each call chooses a name, as in f32[T,B,4]");
    }
    prim_type(eval, value_tuple(eval, sizes.items, sizes.count), DTYPE_F32);
    contents_splice(eval, &type.object->contents, 0, 0, sizes.items, sizes.count);
    return type;
}

static void define_types(Eval *eval, Inputs *inputs) {
    static const Native methods[] = {{"__getitem__", with_shape, 2, 2, 0}, {0}};
    static const char *const scalars[] = {"int", "float", "bool"};
    inputs->names = value_dict(eval).object;
    inputs->type_class = class_new(eval, eval->classes[CLASS_TYPE], "input type",
                                   value_tuple(eval, NULL, 0), inputs->names);
    natives_install(eval, inputs->type_class->attributes, methods, inputs->type_class);
    for (int kind = 0; kind <= SCALAR_BOOL; kind++) {
        const char *name =
            kind < DTYPE_COUNT ? dtype_name((DType)kind) : scalars[kind - DTYPE_COUNT];
        table_set(eval, inputs->names, value_name(eval, name),
                  new_type(eval, inputs->type_class, kind));
    }
}

static Value named(Eval *eval, const Inputs *inputs, const Ast *node) {
    return table_get(eval, inputs->names, value_name(eval, node->name));
}

static void refuse_long_type_name(Eval *eval, const Ast *name) {
    static const char *const names[][2] = {
        {"float16", "f16"}, {"bfloat16", "bf16"}, {"float32", "f32"}, {"float64", "f64"},
        {"half", "f16"},    {"double", "f64"},    {"int32", "i32"},   {"int64", "i64"},
        {"long", "i64"},    {"uint8", "u8"},
    };
    for (int i = 0; name->kind == AST_NAME && i < COUNT_OF(names); i++) {
        if (strcmp(name->name, names[i][0]) == 0) {
            eval->now.frame->node = name;
            eval_unsupported(eval, "the type %s is written %s", names[i][0], names[i][1]);
        }
    }
}

static void define_sizes(Eval *eval, Inputs *inputs, const Ast *node, bool in_shape) {
    if (!node || node->kind == AST_FSTRING)
        return;
    eval_check_depth(eval);
    if (in_shape && node->kind == AST_NAME && !value_is_set(named(eval, inputs, node))) {
        IrValue *size = ir_new_size(eval->module, node->name, eval_size(eval, 0), NULL);
        ir_add_argument(inputs->function->body, size);
        VEC_PUSH(eval->arena, &inputs->symbols, size->symbol);
        table_set(eval, inputs->names, value_name(eval, node->name), value_of_size(size->symbol));
    }
    if (node->kind == AST_SUBSCRIPT)
        refuse_long_type_name(eval, node->items[0]);
    bool is_shaped = node->kind == AST_SUBSCRIPT && node->items[0]->kind == AST_NAME &&
                     named(eval, inputs, node->items[0]).kind == VALUE_INSTANCE;
    for (int i = 0; i < node->count; i++)
        define_sizes(eval, inputs, node->items[i], in_shape || is_shaped);
}

static bool is_type(const Inputs *inputs, Value value) {
    return value.kind == VALUE_INSTANCE && value.object->cls == inputs->type_class;
}

static Value add_scalar(Eval *eval, IrFunction *function, IrPort *port, int kind) {
    DType dtype = kind == SCALAR_INT ? DTYPE_I64 : kind == SCALAR_BOOL ? DTYPE_BOOL : DTYPE_F64;
    port->kind = IR_PORT_SCALAR;
    port->value =
        ir_add_argument(function->body, ir_new_tensor(eval->module, (IrType){.dtype = dtype}));
    if (kind == SCALAR_FLOAT)
        return number_of_float(port->value);
    bool is_bool = kind == SCALAR_BOOL;
    IrValue *size =
        ir_new_size(eval->module, strchr(port->name, '.') ? "n" : port->name,
                    is_bool ? eval_size(eval, 0) : NULL, is_bool ? eval_size(eval, 1) : NULL);
    port->symbol = ir_add_argument(function->body, size)->symbol;
    return is_bool ? value_of_condition(port->symbol) : value_of_size(port->symbol);
}

static bool take_type(Eval *eval, Nesting *nesting, Value *value, const char *path) {
    Inputs *inputs = (Inputs *)nesting;
    if (!is_type(inputs, *value))
        return false;
    const Contents *contents = &value->object->contents;
    int kind = (int)contents->payload.integer;
    IrPort port = {.name = path};
    if (kind >= DTYPE_COUNT) {
        *value = add_scalar(eval, inputs->function, &port, kind);
    } else {
        IrType type =
            prim_type(eval, value_tuple(eval, contents->items, contents->count), (DType)kind);
        for (int k = 0; k < type.rank; k++)
            map_put(eval->arena, &inputs->used_symbols, type.shape[k], path);
        port.value = ir_add_argument(inputs->function->body, ir_new_tensor(eval->module, type));
        *value = tensor_wrap(eval, port.value);
    }
    text_printf(nesting->json, "%d", inputs->function->inputs.count);
    VEC_PUSH(eval->arena, &inputs->function->inputs, port);
    return true;
}

static Value declare(Eval *eval, Inputs *inputs, const char *name, Value value) {
    Text *json = inputs->nesting.json;
    text_append(json, json->bytes[json->length - 1] == '[' ? "{\"name\": " : ", {\"name\": ");
    nesting_append_string(json, name);
    text_append(json, ", \"value\": ");
    value = nesting_walk(eval, &inputs->nesting, value, name);
    text_append(json, "}");
    return value;
}

static const char *positional_name(Eval *eval, const Entry *entry, int position) {
    const Ast *parameters = entry->definition ? entry->definition->items[0] : NULL;
    for (int i = 0; parameters && i < parameters->count; i++) {
        const Ast *parameter = parameters->items[i];
        int offset = position + entry->bound - i;
        if (parameter->parameter == AST_VAR_POSITIONAL)
            return arena_printf(eval->arena, "%s.%d", parameter->name,
                                i < entry->bound ? position : offset);
        if (offset == 0 && parameter->parameter <= AST_POSITIONAL)
            return parameter->name;
    }
    return arena_printf(eval->arena, "args.%d", position);
}

static void declare_keyword(Eval *eval, Inputs *inputs, Object *given, Value key,
                            Object *keywords) {
    Value value = table_remove(eval, given, key);
    if (value_is_set(value))
        table_set(eval, keywords, key, declare(eval, inputs, key.string->bytes, value));
}

static Object *declare_keywords(Eval *eval, Inputs *inputs, const Entry *entry, Object *given) {
    Object *keywords = value_dict(eval).object;
    const Ast *parameters = entry->definition ? entry->definition->items[0] : NULL;
    for (int i = 0; parameters && i < parameters->count; i++)
        declare_keyword(eval, inputs, given, value_name(eval, parameters->items[i]->name),
                        keywords);
    while (given->contents.count > 0)
        declare_keyword(eval, inputs, given, given->contents.keys[0], keywords);
    return keywords;
}

/* The types and sizes are variables of a scope of their own, so that comprehensions see them. */
static Frame *frame_with(Eval *eval, Object *names) {
    Scope *scope = ARENA_NEW(eval->arena, Scope);
    for (int i = 0; i < names->contents.count; i++)
        scope_add(eval->arena, scope,
                  syntax_intern(&eval->syntax, names->contents.keys[i].string->bytes));
    Frame *frame = frame_new(eval, eval->now.frame, scope);
    for (int i = 0; i < names->contents.count; i++)
        frame->variables->contents.items[i] = names->contents.items[i];
    return frame;
}

Arguments inputs_declare(Eval *eval, IrFunction *function, const Entry *entry, Text *nesting) {
    Inputs inputs = {{nesting, take_type, 0}, .function = function};
    define_types(eval, &inputs);
    define_sizes(eval, &inputs, entry->inputs, false);
    Frame *outer = eval->now.frame;
    eval->now.frame = frame_with(eval, inputs.names);
    Arguments given = eval_arguments(eval, entry->inputs->items, entry->inputs->count);

    text_append(nesting, "[");
    Value *items = ARENA_ARRAY(eval->arena, Value, given.count);
    for (int i = 0; i < given.count; i++)
        items[i] = declare(eval, &inputs, positional_name(eval, entry, i), given.items[i]);
    Object *keywords =
        given.keywords ? declare_keywords(eval, &inputs, entry, given.keywords) : NULL;
    text_append(nesting, "]");
    for (int i = 0; i < inputs.symbols.count; i++) {
        if (!map_get(&inputs.used_symbols, inputs.symbols.items[i]))
            eval_unsupported(eval, "the size %s must be an axis of some input by itself",
                             inputs.symbols.items[i]->symbol->name);
    }
    eval->now.frame = outer;
    return (Arguments){items, given.count, keywords};
}
