/* Running totals. They are kept in 64 bits, so a long f32 sum does not drift. */
#include "runtime/call.h"
#include "runtime/element.h"
#include "runtime/kernels/combine.h"

enum { COLUMNS = 64 };

typedef struct {
    const void *x;
    void *result;
    int64_t length, stride;
} Scan;

/* Takes `width` neighbouring columns down together, so that memory is read in order. */
RT_INLINE void scan_columns(const Scan *scan, RtMode mode, DType dtype, int64_t first, int width) {
    Scalar totals[COLUMNS];
    for (int column = 0; column < width; column++) {
        totals[column] = rt_scalar_at(scan->x, dtype, first + column);
        rt_set_scalar(scan->result, dtype, first + column, totals[column]);
    }
    for (int64_t step = 1; step < scan->length; step++) {
        int64_t row = first + step * scan->stride;
        for (int column = 0; column < width; column++) {
            Scalar x = rt_scalar_at(scan->x, dtype, row + column);
            totals[column] = rt_combine(mode, dtype, totals[column], x);
            rt_set_scalar(scan->result, dtype, row + column, totals[column]);
        }
    }
}

static void scan_any(const Scan *scan, RtMode mode, DType dtype, int64_t first, int width) {
    if (mode != RT_MODE_SUM || dtype != DTYPE_F32)
        scan_columns(scan, mode, dtype, first, width);
    else if (width == 1)
        scan_columns(scan, RT_MODE_SUM, DTYPE_F32, first, 1);
    else
        scan_columns(scan, RT_MODE_SUM, DTYPE_F32, first, width);
}

bool rt_kernel_scan(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    (void)call, (void)site;
    const int64_t *shape = tensors[0].shape;
    Scan scan = {tensors[0].data, tensors[1].data, shape[1], shape[2]};
    for (int64_t outer = 0; outer < shape[0] && scan.length > 0; outer++)
        for (int64_t column = 0; column < scan.stride; column += COLUMNS)
            scan_any(&scan, (RtMode)sizes[0], (DType)tensors[0].dtype,
                     outer * scan.length * scan.stride + column,
                     scan.stride - column < COLUMNS ? (int)(scan.stride - column) : COLUMNS);
    return true;
}
