/* Kernels that read or write at positions that are data. */
#include "runtime/call.h"
#include "runtime/element.h"
#include "runtime/kernels/combine.h"

#include <inttypes.h>

static bool check_indices(RtCall *call, int64_t site, const RtTensor *index, int64_t size) {
    const RtI64 *positions = index->data;
    for (int64_t i = 0; i < index->shape[0]; i++)
        if (positions[i] < 0 || positions[i] >= size)
            return rt_reject(call, site, "index %" PRId64 " is out of range for size %" PRId64,
                             positions[i], size);
    return true;
}

bool rt_kernel_bounded(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    if (!check_indices(call, site, &tensors[0], sizes[0]))
        return false;
    for (int64_t i = 0; i < tensors[0].shape[0]; i++)
        ((RtI64 *)tensors[1].data)[i] = ((const RtI64 *)tensors[0].data)[i];
    return true;
}

/* Single elements are common, and a copy of a constant size is one instruction. */
RT_INLINE void copy_row(char *to, const char *from, int64_t bytes) {
    if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, (size_t)bytes);
}

bool rt_kernel_take(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    (void)sizes;
    const RtTensor *x = &tensors[0], *index = &tensors[1];
    if (!check_indices(call, site, index, x->shape[0]))
        return false;
    const RtI64 *positions = index->data;
    const char *from = x->data;
    char *to = tensors[2].data;
    int64_t bytes = x->shape[1] * dtype_bytes((DType)x->dtype), count = index->shape[0];
    for (int64_t i = 0; i < count; i++)
        copy_row(to + i * bytes, from + positions[i] * bytes, bytes);
    return true;
}

/* The usual case, as it is the gradient of an embedding and of a gather. */
static void add_rows(RtF32 *to, const RtI64 *positions, const RtF32 *from, int64_t count,
                     int64_t width) {
    if (width == 1) {
        for (int64_t i = 0; i < count; i++)
            to[positions[i]] += from[i];
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        RtF32 *row = to + positions[i] * width;
#pragma omp simd
        for (int64_t k = 0; k < width; k++)
            row[k] += from[i * width + k];
    }
}

static void combine_row(RtMode mode, DType dtype, int64_t count, void *to, const void *from) {
    for (int64_t i = 0; i < count; i++) {
        Scalar a = rt_scalar_at(to, dtype, i), b = rt_scalar_at(from, dtype, i);
        rt_set_scalar(to, dtype, i, rt_combine(mode, dtype, a, b));
    }
}

bool rt_kernel_put(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    const RtTensor *index = &tensors[1], *y = &tensors[2], *result = &tensors[3];
    if (!check_indices(call, site, index, result->shape[0]))
        return false;
    const RtI64 *positions = index->data;
    DType dtype = (DType)result->dtype;
    if (sizes[0] == RT_MODE_SUM && dtype == DTYPE_F32) {
        add_rows(result->data, positions, y->data, index->shape[0], result->shape[1]);
        return true;
    }
    int64_t bytes = result->shape[1] * dtype_bytes(dtype);
    for (int64_t i = 0; i < index->shape[0]; i++) {
        char *to = (char *)result->data + positions[i] * bytes;
        const char *from = (const char *)y->data + i * bytes;
        if (sizes[0] == RT_MODE_ASSIGN)
            copy_row(to, from, bytes);
        else
            combine_row((RtMode)sizes[0], dtype, result->shape[1], to, from);
    }
    return true;
}

bool rt_kernel_nonzero(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    (void)call, (void)site, (void)sizes;
    const uint8_t *mask = tensors[0].data;
    RtI64 *positions = tensors[1].data;
    int64_t length = tensors[0].shape[0], count = 0;
    for (int64_t i = 0; i < length; i++) {
        positions[count] = i;
        count += mask[i] != 0;
    }
    for (int64_t i = count; i < length; i++)
        positions[i] = 0;
    *(RtI64 *)tensors[2].data = count;
    return true;
}
