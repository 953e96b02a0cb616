/* A stable sort that allocates nothing, which qsort does not promise. */
#ifndef RNNC_RUNTIME_KERNELS_SORT_H
#define RNNC_RUNTIME_KERNELS_SORT_H

#include "runtime/element.h"

typedef struct __attribute__((packed, may_alias)) {
    int64_t key, position;
} RtRanked;

/* An integer that orders as `number` does, with NaN greatest and both zeros equal. */
static inline int64_t rt_sort_key(double number) {
    if (isnan(number))
        return INT64_MAX;
    double magnitude = fabs(number);
    int64_t bits;
    memcpy(&bits, &magnitude, sizeof(bits));
    return number < 0 ? -bits : bits;
}

/* Finds the `wanted` items with the smallest keys, in order, and returns where it left them.
 * `items` has room for twice `count`. */
const RtRanked *rt_rank(RtRanked *items, int64_t count, int64_t wanted);

#endif
