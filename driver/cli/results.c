/* Names a call's results as data files do. */
#include "driver/cli/cli.h"

#include <jansson.h>
#include <string.h>

static FormatTensor item_of(FormatTensor stacked, int64_t index) {
    FormatTensor item = stacked;
    item.rank--;
    memcpy(item.shape, stacked.shape + 1, (size_t)item.rank * sizeof(int64_t));
    item.data = (const char *)stacked.data + (size_t)index * format_byte_count(&item);
    return item;
}

/* Walks a method's nesting. Inside a list of run-time length, `outputs` are one item's slices. */
typedef struct {
    Arena *arena;
    const FormatTensor *outputs;
    int output_count;
    FormatTensors *results;
} Namer;

/* A node's children: an array, an object, or NULL for a node that has none. */
static json_t *children_of(const json_t *node) {
    json_t *children = json_object_get(node, "tuple");
    children = children ? children : json_object_get(node, "list");
    return children ? children : json_object_get(node, "dict");
}

/* Sets used[k] for each output k below `node`. */
static void mark_outputs(json_t *node, bool *used) {
    const char *key;
    size_t index;
    json_t *child;
    if (json_is_integer(node))
        used[json_integer_value(node)] = true;
    json_array_foreach(node, index, child) mark_outputs(child, used);
    json_object_foreach(node, key, child) mark_outputs(child, used);
}

static void name_results(const Namer *namer, json_t *node, const char *path);

static void name_sequence(const Namer *namer, json_t *item, const char *path) {
    bool *used = ARENA_ARRAY(namer->arena, bool, namer->output_count);
    FormatTensor *slices = ARENA_ARRAY(namer->arena, FormatTensor, namer->output_count);
    Namer inner = {namer->arena, slices, namer->output_count, namer->results};
    mark_outputs(item, used);
    int64_t length = 0;
    for (int i = 0; i < namer->output_count; i++)
        length = used[i] ? namer->outputs[i].shape[0] : length;
    for (int64_t k = 0; k < length; k++) {
        for (int i = 0; i < namer->output_count; i++)
            if (used[i])
                slices[i] = item_of(namer->outputs[i], k);
        name_results(&inner, item, arena_printf(namer->arena, "%s.%lld", path, (long long)k));
    }
}

static void name_results(const Namer *namer, json_t *node, const char *path) {
    if (json_is_integer(node)) {
        VEC_PUSH(namer->arena, namer->results, namer->outputs[json_integer_value(node)]);
        VEC_LAST(namer->results).name = path;
    } else if (json_object_get(node, "sequence")) {
        name_sequence(namer, json_object_get(node, "sequence"), path);
    }
    const char *key;
    size_t index;
    json_t *children = children_of(node), *child;
    json_array_foreach(children, index, child)
        name_results(namer, child, arena_printf(namer->arena, "%s.%zu", path, index));
    json_object_foreach(children, key, child)
        name_results(namer, child, arena_printf(namer->arena, "%s.%s", path, key));
}

static void release_json(void *json) {
    json_decref(json);
}

void cli_name_results(Arena *arena, const CliCall *call, FormatTensors *results) {
    FormatTensors outputs = {0};
    bool has_sequence = false;
    for (int i = 0; i < call->method->output_count; i++) {
        const RnncTensor *output = &call->outputs[i];
        FormatTensor tensor = {call->method->outputs[i].name,
                               (DType)output->type,
                               output->rank,
                               {0},
                               output->data ? output->data : ""};
        memcpy(tensor.shape, output->shape, sizeof(tensor.shape));
        VEC_PUSH(arena, &outputs, tensor);
        has_sequence |= call->method->outputs[i].kind == RNNC_PORT_SEQUENCE;
    }
    if (!has_sequence) {
        *results = outputs;
        return;
    }
    json_t *nesting = json_loads(call->method->nesting, 0, NULL);
    if (!nesting)
        arena_fail(arena);
    arena_defer(arena, release_json, nesting);
    Namer namer = {arena, outputs.items, outputs.count, results};
    name_results(&namer, json_object_get(nesting, "result"), "out");
}
