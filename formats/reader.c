#include "formats/reader.h"

#include <errno.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "hosts are little-endian");

FormatReader *format_new_reader(Diag *diag, const FormatFile *file) {
    FormatReader *reader = ARENA_NEW(diag->arena, FormatReader);
    uint64_t allowance = FORMAT_FREE_GROWTH_BYTES + ((uint64_t)file->length * FORMAT_GROWTH_FACTOR);
    *reader = (FormatReader){diag, diag->arena, *file, allowance};
    return reader;
}

bool format_fail(const FormatReader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = arena_vprintf(reader->arena, format, arguments);
    va_end(arguments);
    for (char *at = message; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    return diag_error(reader->diag, NULL, "%s: %s", reader->file.path, message);
}

bool format_spend(FormatReader *reader, uint64_t bytes) {
    if (bytes > reader->allowance)
        return format_fail(reader,
                           "its contents expand past the limit of %d MiB plus %d times its size",
                           FORMAT_FREE_GROWTH_BYTES >> 20, FORMAT_GROWTH_FACTOR);
    reader->allowance -= bytes;
    return true;
}

void format_check_memory(const FormatReader *reader) {
    if (errno == ENOMEM)
        arena_fail(reader->arena);
}

uint64_t format_little_endian(const unsigned char *bytes, size_t count) {
    uint64_t number = 0;
    memcpy(&number, bytes, count);
    return number;
}

FormatLayout format_dense_layout(const FormatTensor *tensor, const unsigned char *first,
                                 bool fortran) {
    FormatLayout layout = {.first = first, .width = dtype_bytes(tensor->dtype)};
    int64_t stride = 1;
    for (int i = 0; i < tensor->rank; i++) {
        int axis = fortran ? i : tensor->rank - 1 - i;
        layout.strides[axis] = stride;
        stride *= tensor->shape[axis];
    }
    return layout;
}

bool format_is_dense(const FormatTensor *tensor, const FormatLayout *layout) {
    FormatLayout dense = format_dense_layout(tensor, layout->first, false);
    for (int axis = 0; axis < tensor->rank; axis++)
        if (tensor->shape[axis] > 1 && layout->strides[axis] != dense.strides[axis])
            return false;
    return layout->width == dense.width && !layout->big_endian &&
           (uintptr_t)layout->first % (uintptr_t)dense.width == 0;
}

/* Moves `index` on in row-major order, and returns how far that moves the stored position. */
static int64_t advance(const FormatTensor *tensor, const FormatLayout *layout, int64_t *index) {
    int64_t distance = 0;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        if (index[axis] + 1 < tensor->shape[axis]) {
            index[axis]++;
            return distance + layout->strides[axis];
        }
        distance -= index[axis] * layout->strides[axis];
        index[axis] = 0;
    }
    return distance;
}

void format_gather(Arena *arena, FormatTensor *tensor, const FormatLayout *layout) {
    if (format_is_dense(tensor, layout)) {
        tensor->data = layout->first;
        return;
    }
    int64_t count = format_element_count(tensor);
    size_t width = (size_t)dtype_bytes(tensor->dtype);
    unsigned char *to = arena_alloc(arena, (size_t)count, width);
    tensor->data = to;
    int64_t index[MAX_RANK] = {0};
    for (int64_t i = 0, position = 0; i < count; i++, to += width) {
        const unsigned char *from = layout->first + (position * layout->width);
        for (int byte = 0; byte < layout->width; byte++)
            to[byte] = from[layout->big_endian ? layout->width - 1 - byte : byte];
        position += advance(tensor, layout, index);
    }
}
