/* Binding a model's parameters and buffers to named globals, filled from the weight file. */
#include "formats/weights.h"

#include "frontend/entry/entry.h"
#include "frontend/tensor/tensor.h"

#include <string.h>

enum { MOST_LISTED_KEYS = 24 };

typedef struct Weight {
    const char *name;
    Value tensor;
    FormatTensor contents; /* the model's type, and the file's data if there is any */
    struct Weight *first;  /* of those that are tied to it; itself if it is the first */
    Value bound;
} Weight;

typedef VEC(Weight *) Weights;

bool model_is_module(Eval *eval, Value model) {
    return model.kind == VALUE_INSTANCE &&
           eval_is_instance(eval, model, eval_library_name(eval, "torch.nn", "Module"));
}

Values model_places(Eval *eval, Value model) {
    if (!model_is_module(eval, model))
        return (Values){0};
    return value_items(
        eval, eval_call_with(eval, eval_library_name(eval, "_evaluator", "places_in"), &model, 1));
}

static Weights list_weights(Eval *eval, Value model) {
    Weights weights = {0};
    if (!model_is_module(eval, model))
        return weights;
    Value table =
        eval_call_with(eval, eval_library_name(eval, "_evaluator", "weights_of"), &model, 1);
    Values names = table_keys(eval, table.object);
    Map by_storage = {0};
    for (int i = 0; i < names.count; i++) {
        Weight *weight = ARENA_NEW(eval->arena, Weight);
        weight->name = value_string(eval, names.items[i])->bytes;
        weight->tensor = table_items(eval, table.object).items[i];
        const View *view = tensor_view(eval, weight->tensor);
        weight->contents = (FormatTensor){weight->name, view->type.dtype, .rank = view->type.rank};
        for (int k = 0; k < view->type.rank; k++)
            weight->contents.shape[k] = view->type.shape[k]->value;
        Weight *other = map_get(&by_storage, view->storage);
        weight->first =
            other && view_same_layout(tensor_view(eval, other->tensor), view) ? other : weight;
        map_put(eval->arena, &by_storage, view->storage, weight->first);
        VEC_PUSH(eval->arena, &weights, weight);
    }
    return weights;
}

typedef struct {
    const char *title;
    Text lines;
    int count;
} Complaint;

static void complain(Complaint *complaint, const char *name, const char *detail) {
    if (++complaint->count <= MOST_LISTED_KEYS)
        text_printf(&complaint->lines, "\n    %s: %s", name, detail);
}

static void append_complaint(Text *out, const Complaint *complaint) {
    if (complaint->count == 0)
        return;
    text_printf(out, "\n  %s:%s", complaint->title, text_string(&complaint->lines));
    if (complaint->count > MOST_LISTED_KEYS)
        text_printf(out, "\n    and %d more", complaint->count - MOST_LISTED_KEYS);
}

static FormatTensors read_file(Eval *eval, Weights weights) {
    FormatWeightsQuery query = {.key = eval->options->weights_key};
    for (int i = 0; i < weights.count; i++)
        VEC_PUSH(eval->arena, &query.wanted, weights.items[i]->contents);
    FormatTensors tensors = {0};
    if (!format_read_weights(eval->syntax.diag, eval->options->weights, &query, &tensors))
        eval_limit(eval, "the weights cannot be read");
    return tensors;
}

static Value ask_library(Eval *eval, const char *function, const Value *arguments, int count) {
    return eval_call_with(eval, eval_library_name(eval, "torch._loading", function), arguments,
                          count);
}

static void size_lazy_layers(Eval *eval, Value model) {
    if (!eval_truth(eval, ask_library(eval, "needs_shapes", &model, 1)))
        return;
    FormatTensors tensors = read_file(eval, list_weights(eval, model));
    for (int i = 0; i < tensors.count; i++) {
        const FormatTensor *found = &tensors.items[i];
        Value shape = value_tuple(eval, NULL, 0);
        for (int k = 0; k < found->rank; k++)
            list_append(eval, shape.object, value_int(found->shape[k]));
        Value saved[] = {model, value_str(eval, found->name), shape,
                         value_str(eval, dtype_name(found->dtype))};
        ask_library(eval, "take_shape", saved, COUNT_OF(saved));
    }
}

static Weight *find_weight(Eval *eval, const Map *by_name, const char *key) {
    Weight *weight = map_get_string(by_name, key);
    if (weight)
        return weight;
    Value older = value_str(eval, key);
    Value newer = ask_library(eval, "newer_key", &older, 1);
    return map_get_string(by_name, value_string(eval, newer)->bytes);
}

static bool fit(Eval *eval, FormatTensor *found, const FormatTensor *wanted) {
    /* PyTorch still loads the scalars that its oldest versions saved with shape [1]. */
    if (wanted->rank == 0 && found->rank == 1 && found->shape[0] == 1)
        found->rank = 0;
    return found->rank == wanted->rank &&
           memcmp(found->shape, wanted->shape, (size_t)wanted->rank * sizeof(int64_t)) == 0 &&
           format_convert(eval->arena, found, wanted->dtype);
}

/* It takes no part in inference, and older checkpoints lack it. */
static bool is_dispensable(const char *name) {
    const char *dot = strrchr(name, '.');
    return strcmp(dot ? dot + 1 : name, "num_batches_tracked") == 0;
}

/* A layer from a package that is absent has no parameters, which is the real trouble. */
static void blame_absent_layer(Eval *eval, Value model, const char *key) {
    Values places = model_places(eval, model);
    for (int i = 0; i < places.count; i++) {
        const Value *pair = places.items[i].object->contents.items;
        const String *path = pair[0].string;
        if (pair[1].kind == VALUE_MISSING && strncmp(key, path->bytes, path->length) == 0 &&
            key[path->length] == '.')
            eval_unsupported(eval, "the layer '%s' cannot be made: %s", path->bytes,
                             pair[1].string->bytes);
    }
}

static void fill_from_file(Eval *eval, Value model, Weights weights) {
    Arena *arena = eval->arena;
    Complaint missing = {"missing from the file", {.arena = arena}, 0};
    Complaint extra = {"in the file, but not in the model", {.arena = arena}, 0};
    Complaint misshapen = {"of another shape or type", {.arena = arena}, 0};
    Map by_name = {0};
    Map seen = {0};
    for (int i = 0; i < weights.count; i++)
        map_put_string(arena, &by_name, weights.items[i]->name, weights.items[i]);

    FormatTensors tensors = read_file(eval, weights);
    for (int i = 0; i < tensors.count; i++) {
        FormatTensor *found = &tensors.items[i];
        const char *type = format_describe_type(arena, found);
        Weight *weight = find_weight(eval, &by_name, found->name);
        if (!weight) {
            if (extra.count == 0)
                blame_absent_layer(eval, model, found->name);
            complain(&extra, found->name, type);
            continue;
        }
        map_put(arena, &seen, weight->first, weight);
        if (fit(eval, found, &weight->contents))
            weight->first->contents.data = found->data;
        else
            complain(&misshapen, found->name,
                     arena_printf(arena, "the file has %s, the model %s", type,
                                  format_describe_type(arena, &weight->contents)));
    }
    for (int i = 0; i < weights.count && !eval->options->random_weights; i++) {
        const Weight *weight = weights.items[i];
        if (!map_get(&seen, weight->first) && !is_dispensable(weight->name))
            complain(&missing, weight->name, format_describe_type(arena, &weight->contents));
    }

    Text report = {.arena = arena};
    append_complaint(&report, &missing);
    append_complaint(&report, &extra);
    append_complaint(&report, &misshapen);
    if (report.length > 0) {
        diag_error(eval->syntax.diag, NULL, "%s: the weights do not fit the model%s",
                   eval->options->weights->path, text_string(&report));
        eval_limit(eval, "the weights do not fit the model");
    }
}

/* What __init__ left in it; or if it left nothing, and that is allowed, small random numbers. */
static const void *initial_data(Eval *eval, Value tensor) {
    IrValue *x = tensor_read(eval, tensor);
    const void *data = setup_evaluate(eval, x, false);
    if (data || !eval->options->random_weights)
        return data;
    if (!dtype_is_float(x->type.dtype))
        return setup_evaluate(eval, x, true);
    IrValue *noise = setup_placeholder(eval, x->type, true);
    IrValue *scale = number_tensor(eval, value_float(0.05), x->type.dtype);
    return setup_evaluate(eval, ir_binary(eval_builder(eval), OP_MUL, noise, scale), true);
}

/* What a skipped statement has left in a weight does not matter once it is replaced. */
static void forget_doubts(Eval *eval, const Weight *weight) {
    const View *view = tensor_view(eval, weight->tensor);
    const View *whole = view;
    while (whole->parent)
        whole = whole->parent;
    bool is_replaced = (weight->contents.data || eval->options->random_weights) &&
                       ir_static_count(&view->type) == ir_static_count(&whole->type);
    if (is_replaced && view->storage->contents.payload.kind == VALUE_TRAP) {
        IrValue *blank = ir_emit_tensor(eval_builder(eval), OP_EMPTY, NULL, 0, whole->type);
        view->storage->contents.payload = (Value){.kind = VALUE_IR, .ir = blank};
    }
}

static void bind(Eval *eval, Weight *weight) {
    forget_doubts(eval, weight);
    const FormatTensor *contents = &weight->contents;
    IrGlobal global = {weight->name, contents->dtype, contents->rank, .is_weight = true};
    memcpy(global.shape, contents->shape, sizeof global.shape);
    global.data = contents->data ? contents->data : initial_data(eval, weight->tensor);
    IrValue *loaded = ir_load(eval_builder(eval), ir_new_global(eval->module, global));

    /* Other views of the storage see the new elements too, as after load_state_dict. */
    const View *view = tensor_view(eval, weight->tensor);
    if (!view->index || ir_index_is_injective(view->index, view->parent->type.rank, &view->type))
        tensor_write(eval, weight->tensor, loaded);
    weight->bound = view->parent ? tensor_wrap(eval, loaded) : value_unset();
}

void weights_bind(Eval *eval, Value model) {
    bool is_loaded = eval->options->weights && model_is_module(eval, model);
    if (is_loaded)
        size_lazy_layers(eval, model);
    Weights weights = list_weights(eval, model);
    size_t before = arena_footprint(eval->arena);
    if (eval->options->weights)
        fill_from_file(eval, model, weights);
    eval->most_bytes += arena_footprint(eval->arena) - before;
    for (int i = 0; i < weights.count; i++) {
        Weight *weight = weights.items[i];
        if (weight->first == weight)
            bind(eval, weight);
        if (value_is_set(weight->first->bound))
            tensor_rebind(eval, weight->tensor, weight->first->bound);
    }
    if (is_loaded)
        ask_library(eval, "run_hooks", &model, 1);
}
