#include "formats/tensor.h"

#include "runtime/array.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

int64_t format_element_count(const FormatTensor *tensor) {
    /* Axes of size 0 are left out of the product, so that no stride of the tensor overflows. */
    int64_t bytes = dtype_bytes(tensor->dtype);
    bool is_empty = false;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t size = tensor->shape[axis];
        is_empty |= size == 0;
        if (size < 0 || (size > 0 && __builtin_mul_overflow(bytes, size, &bytes)))
            return -1;
    }
    return is_empty ? 0 : bytes / dtype_bytes(tensor->dtype);
}

size_t format_byte_count(const FormatTensor *tensor) {
    return (size_t)format_element_count(tensor) * (size_t)dtype_bytes(tensor->dtype);
}

const FormatTensor *format_find_tensor(const FormatTensors *tensors, const char *name) {
    for (int i = 0; i < tensors->count; i++)
        if (strcmp(tensors->items[i].name, name) == 0)
            return &tensors->items[i];
    return NULL;
}

const char *format_describe_type(Arena *arena, const FormatTensor *tensor) {
    Text text = {.arena = arena};
    text_printf(&text, "%s[", dtype_name(tensor->dtype));
    for (int axis = 0; axis < tensor->rank; axis++)
        text_printf(&text, "%s%" PRId64, axis > 0 ? ", " : "", tensor->shape[axis]);
    text_append(&text, "]");
    return text_string(&text);
}

static void cast(const FormatTensor *tensor, int64_t first, int64_t count, DType dtype, void *out) {
    RtArray result = {.data = out, .dtype = dtype, .strides = {1}};
    RtArray source = {
        .data = (void *)tensor->data, .dtype = tensor->dtype, .offset = first, .strides = {1}};
    rt_array_pointwise(OP_CAST, 1, &count, &result, &source);
}

double format_element(const FormatTensor *tensor, int64_t position) {
    double element = 0;
    cast(tensor, position, 1, DTYPE_F64, &element);
    return element;
}

static bool fits_integer(const FormatTensor *tensor, int64_t position, DType dtype) {
    int bits = dtype == DTYPE_BOOL ? 1 : 8 * dtype_bytes(dtype);
    if (bits == 64)
        return true;
    int64_t span = INT64_C(1) << bits, element = 0;
    int64_t lowest = dtype_is_unsigned(dtype) ? 0 : -span / 2;
    cast(tensor, position, 1, DTYPE_I64, &element);
    return element >= lowest && element < lowest + span;
}

static bool fits_float(const FormatTensor *tensor, int64_t position, DType dtype) {
    enum { LARGEST_F16 = 65504 };
    double element = format_element(tensor, position), room = 0;
    if (fabs(element) <= LARGEST_F16 || isinf(element))
        return true;
    cast(tensor, position, 1, dtype, &room);
    return !isinf(format_element(&(FormatTensor){.dtype = dtype, .data = &room}, 0));
}

int64_t format_find_out_of_range(const FormatTensor *tensor, DType dtype) {
    int64_t count = tensor->dtype == dtype ? 0 : format_element_count(tensor);
    for (int64_t i = 0; i < count; i++)
        if (!(dtype_is_float(dtype) ? fits_float : fits_integer)(tensor, i, dtype))
            return i;
    return -1;
}

bool format_convert(Arena *arena, FormatTensor *tensor, DType dtype) {
    if (tensor->dtype == dtype)
        return true;
    if (!dtype_is_float(dtype) &&
        (dtype_is_float(tensor->dtype) || format_find_out_of_range(tensor, dtype) >= 0))
        return false;
    int64_t count = format_element_count(tensor);
    void *data = arena_alloc(arena, (size_t)count, (size_t)dtype_bytes(dtype));
    cast(tensor, 0, count, dtype, data);
    tensor->dtype = dtype;
    tensor->data = data;
    return true;
}
