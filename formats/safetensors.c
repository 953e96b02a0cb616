#include "formats/safetensors.h"

#include "formats/identify.h"
#include "formats/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

enum { LENGTH_BYTES = 8, WIDEST_ELEMENT = 8 };

static const char *const type_names[DTYPE_COUNT] = {
    [DTYPE_F32] = "F32", [DTYPE_F64] = "F64",   [DTYPE_F16] = "F16", [DTYPE_BF16] = "BF16",
    [DTYPE_I64] = "I64", [DTYPE_I32] = "I32",   [DTYPE_I16] = "I16", [DTYPE_I8] = "I8",
    [DTYPE_U8] = "U8",   [DTYPE_BOOL] = "BOOL",
};

/* The bytes after the header. */
typedef struct {
    const unsigned char *bytes;
    uint64_t length;
    uint64_t unclaimed;
} Payload;

static void release_json(void *json) {
    json_decref(json);
}

static bool read_type(const FormatReader *reader, const char *name, FormatTensor *tensor) {
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        tensor->dtype = (DType)dtype;
        if (strcmp(name, type_names[dtype]) == 0)
            return true;
    }
    return format_fail(reader, "'%s' has the unsupported element type %s", tensor->name, name);
}

/* -1 if there is none. */
static json_int_t integer_at(const json_t *array, int index) {
    const json_t *item = json_array_get(array, (size_t)index);
    return json_is_integer(item) ? json_integer_value(item) : -1;
}

/* A complex number reads as a last axis of size 2. */
static bool read_shape(const FormatReader *reader, const json_t *shape, bool is_complex,
                       FormatTensor *tensor) {
    if (json_array_size(shape) + is_complex > MAX_RANK)
        return format_fail(reader, "'%s' has %zu axes; the limit is %d", tensor->name,
                           json_array_size(shape), MAX_RANK - is_complex);
    tensor->rank = (int)json_array_size(shape);
    for (int axis = 0; axis < tensor->rank; axis++)
        tensor->shape[axis] = integer_at(shape, axis);
    if (is_complex)
        tensor->shape[tensor->rank++] = 2;
    if (!json_is_array(shape) || format_element_count(tensor) < 0)
        return format_fail(reader, "'%s' has an impossible shape", tensor->name);
    return true;
}

static bool read_entry(const FormatReader *reader, json_t *entry, Payload *payload,
                       FormatTensor *tensor) {
    const char *type = json_string_value(json_object_get(entry, "dtype"));
    const json_t *shape = json_object_get(entry, "shape");
    const json_t *offsets = json_object_get(entry, "data_offsets");
    json_int_t begin = integer_at(offsets, 0), end = integer_at(offsets, 1);
    if (!type || !shape || json_array_size(offsets) != 2 || begin < 0 || end < begin)
        return format_fail(reader, "'%s' needs a dtype, a shape and data_offsets", tensor->name);
    bool is_complex = strcmp(type, "C64") == 0;
    if (!read_type(reader, is_complex ? "F32" : type, tensor) ||
        !read_shape(reader, shape, is_complex, tensor))
        return false;
    size_t bytes = format_byte_count(tensor);
    if ((uint64_t)(end - begin) != bytes)
        return format_fail(reader, "'%s' is %s, which takes %zu bytes, but it has %lld",
                           tensor->name, format_describe_type(reader->arena, tensor), bytes,
                           end - begin);
    if ((uint64_t)end > payload->length)
        return format_fail(reader, "the file is cut short: '%s' ends at byte %lld of %" PRIu64,
                           tensor->name, end, payload->length);
    if (bytes > payload->unclaimed)
        return format_fail(reader, "'%s' overlaps another tensor", tensor->name);
    payload->unclaimed -= bytes;
    FormatLayout layout = format_dense_layout(tensor, payload->bytes + begin, false);
    format_gather(reader->arena, tensor, &layout);
    return true;
}

/* When jansson cannot grow its buffer for tokens, it drops a character and goes on; without its
 * closing quote, a string then overruns the heap. So the JSON is parsed as `[0.00..., JSON]`. That
 * number is longer than any later token, can spare a digit, and does not end where the buffer
 * doubles. */
static json_t *parse_json(const FormatReader *reader, const unsigned char *bytes, size_t length) {
    size_t digits = 24;
    while (digits < length)
        digits *= 2;
    Text text = {.arena = reader->arena};
    text_printf(&text, "[0.%0*d,", (int)digits, 0);
    text_append_bytes(&text, bytes, length);
    text_append(&text, "]");
    json_error_t error;
    errno = 0;
    json_t *pair = json_loadb(text.bytes, text.length, JSON_REJECT_DUPLICATES, &error);
    if (pair)
        arena_defer(reader->arena, release_json, pair);
    else
        format_check_memory(reader);
    if (json_array_size(pair) == 2)
        return json_array_get(pair, 1);
    format_fail(reader, "cannot read its header: %s", pair ? "something follows it" : error.text);
    return NULL;
}

static json_t *read_header(const FormatReader *reader, Payload *payload) {
    const FormatFile *file = &reader->file;
    uint64_t length = format_little_endian(file->bytes, LENGTH_BYTES);
    if (length > file->length - LENGTH_BYTES) {
        format_fail(reader, "the file is cut short: its header alone takes %" PRIu64 " bytes",
                    length);
        return NULL;
    }
    if (length > FORMAT_MOST_HEADER_BYTES) {
        format_fail(reader, "its header is past the limit of %d MiB",
                    FORMAT_MOST_HEADER_BYTES >> 20);
        return NULL;
    }
    payload->bytes = file->bytes + LENGTH_BYTES + length;
    payload->length = payload->unclaimed = file->length - LENGTH_BYTES - length;
    return parse_json(reader, file->bytes + LENGTH_BYTES, length);
}

bool format_read_safetensors(Diag *diag, const FormatFile *file, FormatTensors *tensors) {
    if (format_identify(diag->arena, file) != FORMAT_SAFETENSORS)
        return format_refuse(diag, file, "a safetensors file");
    const FormatReader *reader = format_new_reader(diag, file);
    Payload payload = {0};
    json_t *header = read_header(reader, &payload);
    if (!header)
        return false;
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(header, name, entry) {
        if (strcmp(name, "__metadata__") == 0)
            continue;
        FormatTensor tensor = {.name = arena_strdup(diag->arena, name)};
        if (!read_entry(reader, entry, &payload, &tensor))
            return false;
        VEC_PUSH(diag->arena, tensors, tensor);
    }
    return true;
}

/* Wider elements come first, so that every tensor is aligned without padding. */
static FormatTensors in_storage_order(Arena *arena, const FormatTensors *tensors) {
    FormatTensors ordered = {0};
    for (int width = WIDEST_ELEMENT; width > 0; width /= 2)
        for (int i = 0; i < tensors->count; i++)
            if (dtype_bytes(tensors->items[i].dtype) == width)
                VEC_PUSH(arena, &ordered, tensors->items[i]);
    return ordered;
}

/* NULL when out of memory. */
static json_t *new_entry(const FormatTensor *tensor, size_t begin) {
    json_t *shape = json_array();
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (json_array_append_new(shape, json_integer(tensor->shape[axis])) != 0) {
            json_decref(shape);
            return NULL;
        }
    }
    size_t end = begin + format_byte_count(tensor);
    return json_pack("{s:s, s:o, s:[II]}", "dtype", type_names[tensor->dtype], "shape", shape,
                     "data_offsets", (json_int_t)begin, (json_int_t)end);
}

/* The length, then the JSON, padded with spaces to keep the data aligned. */
static bool write_header(Diag *diag, FormatOutput *output, const json_t *header) {
    size_t used = json_dumpb(header, NULL, 0, JSON_COMPACT);
    uint64_t length = (used + WIDEST_ELEMENT - 1) / WIDEST_ELEMENT * WIDEST_ELEMENT;
    char *text = memset(arena_alloc(diag->arena, length, 1), ' ', length);
    if (used == 0 || json_dumpb(header, text, used, JSON_COMPACT) != used)
        arena_fail(diag->arena);
    return format_write_output(diag, output, &length, LENGTH_BYTES) &&
           format_write_output(diag, output, text, length);
}

bool format_write_safetensors(Diag *diag, const char *path, const FormatTensors *tensors) {
    FormatTensors ordered = in_storage_order(diag->arena, tensors);
    json_t *header = json_object();
    if (!header)
        arena_fail(diag->arena);
    arena_defer(diag->arena, release_json, header);
    size_t offset = 0;
    for (int i = 0; i < ordered.count; i++) {
        const FormatTensor *tensor = &ordered.items[i];
        if (json_object_get(header, tensor->name))
            return diag_error(diag, NULL, "%s: two tensors are named '%s'", path, tensor->name);
        if (json_object_set_new(header, tensor->name, new_entry(tensor, offset)) != 0)
            return diag_error(diag, NULL, "%s: cannot store the name '%s'", path, tensor->name);
        offset += format_byte_count(tensor);
    }
    FormatOutput *output = format_begin_output(diag, path);
    bool succeeded = output && write_header(diag, output, header);
    for (int i = 0; succeeded && i < ordered.count; i++)
        succeeded = format_write_output(diag, output, ordered.items[i].data,
                                        format_byte_count(&ordered.items[i]));
    return succeeded && format_commit_output(diag, output);
}
