#include "formats/npy.h"

#include "formats/identify.h"
#include "formats/reader.h"

#include <stdlib.h>
#include <string.h>

/* The magic string and two bytes of version come before the header's length. */
enum { VERSION_AT = 6, LENGTH_AT = 8 };

typedef struct {
    const char *code; /* kind and width, as in "f4" */
    DType dtype;
} NpyType;

static const NpyType types[] = {
    {"f2", DTYPE_F16}, {"f4", DTYPE_F32}, {"f8", DTYPE_F64}, {"b1", DTYPE_BOOL},
    {"i1", DTYPE_I8},  {"i2", DTYPE_I16}, {"i4", DTYPE_I32}, {"i8", DTYPE_I64},
    {"u1", DTYPE_U8},  {"u2", DTYPE_I32}, {"u4", DTYPE_I64},
};

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t");
}

/* The header is a Python dict with three fixed keys. Gives the text of one value, or "". */
static const char *find_value(const char *header, const char *key) {
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? skip_spaces(at + 1) : "";
}

static const NpyType *find_type(const char *value) {
    if (strnlen(value, 5) < 5 || !strchr("'\"", value[0]) || !strchr("<>|=", value[1]) ||
        value[4] != value[0])
        return NULL;
    for (int i = 0; i < COUNT_OF(types); i++)
        if (strncmp(value + 2, types[i].code, 2) == 0)
            return &types[i];
    return NULL;
}

static bool parse_shape(const char *at, FormatTensor *tensor) {
    if (*at != '(')
        return false;
    for (at = skip_spaces(at + 1); *at != ')'; at = skip_spaces(at + (*at == ','))) {
        char *end = NULL;
        int64_t size = strtoll(at, &end, 10);
        if (end == at || tensor->rank == MAX_RANK)
            return false;
        tensor->shape[tensor->rank++] = size;
        at = skip_spaces(end + (*end == 'L')); /* Python 2's long */
    }
    return format_element_count(tensor) >= 0;
}

static bool read_array(const FormatReader *reader, const char *header, size_t start,
                       FormatTensor *tensor) {
    const char *description = find_value(header, "descr");
    const NpyType *type = find_type(description);
    if (!type)
        return format_fail(reader,
                           "the element type %.*s is not supported; save a plain array, "
                           "as from array.astype('float32') or 'int64'",
                           (int)strcspn(description, ",}"), description);
    *tensor = (FormatTensor){.name = "", .dtype = type->dtype};
    if (!parse_shape(find_value(header, "shape"), tensor))
        return format_fail(reader, "its shape is impossible, or has more than %d axes", MAX_RANK);
    const char *order = find_value(header, "fortran_order");
    bool fortran = strncmp(order, "True", 4) == 0;
    if (!fortran && strncmp(order, "False", 5) != 0)
        return format_fail(reader, "its header has no fortran_order");

    FormatLayout layout = format_dense_layout(tensor, reader->file.bytes + start, fortran);
    layout.width = type->code[1] - '0';
    layout.big_endian = description[1] == '>';
    size_t bytes = (size_t)format_element_count(tensor) * (size_t)layout.width;
    if (bytes > reader->file.length - start)
        return format_fail(reader, "the file is cut short: %s takes %zu bytes, but it has %zu",
                           format_describe_type(reader->arena, tensor), bytes,
                           reader->file.length - start);
    format_gather(reader->arena, tensor, &layout);
    return true;
}

bool format_read_npy(Diag *diag, const FormatFile *file, FormatTensor *tensor) {
    if (format_identify(diag->arena, file) != FORMAT_NPY)
        return format_refuse(diag, file, "a .npy file");
    const FormatReader *reader = format_new_reader(diag, file);
    if (file->length < LENGTH_AT + sizeof(uint32_t))
        return format_fail(reader, "the file is cut short");
    int version = file->bytes[VERSION_AT];
    if (version < 1 || version > 3)
        return format_fail(reader, "version %d of the .npy format is not supported", version);
    size_t start = LENGTH_AT + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    size_t length = format_little_endian(file->bytes + LENGTH_AT, start - LENGTH_AT);
    if (length > file->length - start)
        return format_fail(reader, "the file is cut short");
    const char *header = arena_strndup(diag->arena, (const char *)file->bytes + start, length);
    return read_array(reader, header, start + length, tensor);
}
