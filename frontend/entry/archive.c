#include "frontend/entry/archive.h"

#include "formats/archive.h"
#include "frontend/eval/module.h"
#include "frontend/tensor/tensor.h"

typedef struct {
    Eval *eval;
    Value package; /* `__torch__` */
    Map converted; /* Pickle -> Value, so that what was shared stays shared */
} Loader;

static Value convert(Loader *loader, const Pickle *pickle);

static Value call_library(Eval *eval, const char *name, const Value *items, int count) {
    return eval_call_with(eval, eval_library_name(eval, "torchscript", name), items, count);
}

static _Noreturn void pass_on_error(Eval *eval) {
    eval_limit(eval, "the archive cannot be read");
}

static Value convert_tensor(Eval *eval, const Pickle *pickle) {
    FormatTensor tensor;
    size_t before = arena_footprint(eval->arena);
    if (!pickle_tensor(eval->syntax.diag, pickle, &tensor))
        pass_on_error(eval);
    eval->most_bytes += arena_footprint(eval->arena) - before; /* Weights are outside the budget. */
    IrType type = {.dtype = tensor.dtype, .rank = tensor.rank};
    for (int axis = 0; axis < tensor.rank; axis++)
        type.shape[axis] = eval_size(eval, tensor.shape[axis]);
    return tensor_wrap(eval, ir_constant(eval_builder(eval), type, tensor.data));
}

static Value convert_items(Loader *loader, const Pickle *pickle, bool is_list) {
    Value *items = ARENA_ARRAY(eval_arena(loader->eval), Value, pickle->items.count);
    for (int i = 0; i < pickle->items.count; i++)
        items[i] = convert(loader, pickle->items.items[i]);
    return (is_list ? value_list : value_tuple)(loader->eval, items, pickle->items.count);
}

static Value convert_dict(Loader *loader, const Pickle *pickle) {
    Value dict = value_dict(loader->eval);
    for (int i = 0; i + 1 < pickle->items.count; i += 2) {
        Value key = convert(loader, pickle->items.items[i]);
        table_set(loader->eval, dict.object, key, convert(loader, pickle->items.items[i + 1]));
    }
    return dict;
}

static Value convert_object(Loader *loader, const Pickle *pickle) {
    Value parts[] = {loader->package, value_str(loader->eval, pickle->text),
                     convert_items(loader, pickle, false), value_none()};
    if (pickle->state)
        parts[3] = convert(loader, pickle->state);
    return call_library(loader->eval, "rebuild", parts, COUNT_OF(parts));
}

static Value convert_afresh(Loader *loader, const Pickle *pickle) {
    Eval *eval = loader->eval;
    switch (pickle->kind) {
    case PICKLE_NONE: return value_none();
    case PICKLE_BOOL: return value_bool(pickle->integer);
    case PICKLE_INT: return value_int(pickle->integer);
    case PICKLE_FLOAT: return value_float(pickle->real);
    case PICKLE_STRING: return value_str_sized(eval, pickle->text, pickle->length);
    case PICKLE_BYTES: return value_bytes(eval, pickle->text, pickle->length);
    case PICKLE_TUPLE:
    case PICKLE_LIST: return convert_items(loader, pickle, pickle->kind == PICKLE_LIST);
    case PICKLE_DICT: return convert_dict(loader, pickle);
    case PICKLE_TENSOR: return convert_tensor(eval, pickle);
    case PICKLE_OBJECT: return convert_object(loader, pickle);
    default: eval_unsupported(eval, "the archive holds %s, which is not supported", pickle->text);
    }
}

/* TorchScript writes no cycles. One that is forged ends at the check of depth. */
static Value convert(Loader *loader, const Pickle *pickle) {
    Arena *arena = eval_arena(loader->eval);
    const Value *known = map_get(&loader->converted, pickle);
    if (known)
        return *known;
    eval_check_depth(loader->eval);
    eval_spend(loader->eval, 1 + pickle->items.count);
    Value value = convert_afresh(loader, pickle);
    map_put(arena, &loader->converted, pickle, arena_copy(arena, &value, sizeof(value)));
    return value;
}

static Value load_code(Eval *eval, const FormatCode *code, Object *globals) {
    const Source *source =
        syntax_decode(&eval->syntax, code->source.path, code->source.text, code->source.length);
    if (!source)
        pass_on_error(eval);
    Module *module = module_new(eval, code->module, "", source);
    module->is_lazy = true;
    Values names = table_keys(eval, globals);
    for (int i = 0; i < names.count; i++)
        module_set(eval, module, syntax_intern(&eval->syntax, names.items[i].string->bytes),
                   table_get(eval, globals, names.items[i]));
    return value_object(module->object);
}

Value archive_load(Eval *eval, const FormatFile *file) {
    FormatArchive archive = {0};
    size_t before = arena_footprint(eval->arena);
    if (!format_read_archive(eval->syntax.diag, file, &archive))
        pass_on_error(eval);
    eval->most_bytes += arena_footprint(eval->arena) - before;
    eval->syntax.is_torchscript = true;

    Value modules = value_dict(eval);
    Object *globals = call_library(eval, "global_names", &modules, 1).object;
    for (int i = 0; i < archive.code.count; i++) {
        const FormatCode *code = &archive.code.items[i];
        table_set(eval, modules.object, value_str(eval, code->module),
                  load_code(eval, code, globals));
    }

    Loader loader = {.eval = eval,
                     .package = table_get(eval, globals, value_str(eval, "__torch__"))};
    Value constants = convert(&loader, archive.constants);
    call_library(eval, "set_constants", &constants, 1);
    return convert(&loader, archive.root);
}
