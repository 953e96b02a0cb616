/* Named dense tensors, as every file format gives and takes them.
 *
 * Throughout this folder, results live in diag->arena, any bytes at all are safe to read, and a
 * failure leaves an error in `diag` that names the file. */
#ifndef RNNC_FORMATS_TENSOR_H
#define RNNC_FORMATS_TENSOR_H

#include "runtime/dtype.h"
#include "support/diag.h"
#include "support/vec.h"

typedef struct {
    const char *name;
    DType dtype;
    int rank;
    int64_t shape[MAX_RANK];
    const void *data; /* row-major, in the host's byte order, aligned to its elements; not NULL */
} FormatTensor;

/* In the order of the file. Tied weights share their `data`. */
typedef VEC(FormatTensor) FormatTensors;

/* The number of elements; -1 if an axis is negative or the size in bytes would overflow. */
int64_t format_element_count(const FormatTensor *tensor);
size_t format_byte_count(const FormatTensor *tensor);

/* A linear search. NULL if there is none. */
const FormatTensor *format_find_tensor(const FormatTensors *tensors, const char *name);

/* "f32[2, 3]" */
const char *format_describe_type(Arena *arena, const FormatTensor *tensor);

/* One element by its row-major position, whatever its type. */
double format_element(const FormatTensor *tensor, int64_t position);

/* The position of the first element that `dtype` cannot hold even rounded, or -1. Unless `dtype` is
 * a float, the tensor must not be one. */
int64_t format_find_out_of_range(const FormatTensor *tensor, DType dtype);

/* Gives `tensor` new data of type `dtype`, if its values keep their meaning: any number becomes a
 * float, as in PyTorch, and integers and bools become any type that holds them all. Otherwise
 * returns false and changes nothing. */
bool format_convert(Arena *arena, FormatTensor *tensor, DType dtype);

#endif
