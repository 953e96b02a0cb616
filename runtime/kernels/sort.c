#include "runtime/kernels/sort.h"

#include "runtime/call.h"

/* Up to this many items are kept in order by insertion. */
enum { SHORT_RUN = 16 };

/* How many values are tested at once for a place among the best. */
enum { BLOCK = 16 };

/* Moves the `wanted` smallest items to the front, in order. Most others cost one comparison. */
static void select_by_insertion(RtRanked *items, int64_t count, int64_t wanted) {
    for (int64_t next = 1; next < count; next++) {
        RtRanked item = items[next];
        if (next >= wanted && item.key >= items[wanted - 1].key)
            continue;
        int64_t place = next < wanted ? next : wanted - 1;
        for (; place > 0 && item.key < items[place - 1].key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Merges [start, middle) with [middle, end), and stops after `wanted` items. */
static void merge(RtRanked *to, const RtRanked *from, int64_t start, int64_t middle, int64_t end,
                  int64_t wanted) {
    int64_t left = start, right = middle, last = smaller(end, start + wanted);
    for (int64_t place = start; place < last; place++) {
        bool takes_right = left == middle || (right < end && from[right].key < from[left].key);
        to[place] = from[takes_right ? right : left];
        right += takes_right;
        left += !takes_right;
    }
}

const RtRanked *rt_rank(RtRanked *items, int64_t count, int64_t wanted) {
    if (wanted <= SHORT_RUN) {
        if (wanted > 0)
            select_by_insertion(items, count, wanted);
        return items;
    }
    for (int64_t start = 0; start < count; start += SHORT_RUN)
        select_by_insertion(items + start, smaller(count - start, SHORT_RUN), SHORT_RUN);
    RtRanked *from = items, *to = items + count;
    for (int64_t run = SHORT_RUN; run < count; run *= 2) {
        for (int64_t start = 0; start < count; start += 2 * run)
            merge(to, from, start, smaller(start + run, count), smaller(start + 2 * run, count),
                  wanted);
        RtRanked *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

typedef struct {
    const void *values;
    DType dtype;
    int64_t count;
    bool descending;
} Row;

RT_INLINE RtRanked item_at(Row row, int64_t position) {
    Scalar value = rt_scalar_at(row.values, row.dtype, position);
    int64_t key = dtype_is_float(row.dtype) ? rt_sort_key(value.real) : value.integer;
    return (RtRanked){row.descending ? ~key : key, position};
}

static const RtRanked *rank_all(Row row, RtRanked *items, int64_t wanted) {
    for (int64_t i = 0; i < row.count; i++)
        items[i] = item_at(row, i);
    return rt_rank(items, row.count, wanted);
}

/* Ranks only the f32 values that may beat the bar: the last of the best so far. Few blocks hold
 * one, and the test of a block is a few vector instructions. Any comparison with NaN passes. */
static const RtRanked *rank_contenders(Row row, RtRanked *items, int64_t wanted) {
    const RtF32 *values = row.values;
    float sign = row.descending ? 1 : -1, bar = NAN;
    int64_t held = 0, start = 0;
    for (; start + BLOCK <= row.count; start += BLOCK) {
        int contenders = 0;
#pragma omp simd reduction(+ : contenders)
        for (int i = 0; i < BLOCK; i++)
            contenders += !(sign * values[start + i] <= bar);
        if (contenders == 0)
            continue;
        for (int64_t i = start, next = held; i < start + BLOCK; i++) {
            items[next].position = i;
            next += !(sign * values[i] <= bar);
        }
        for (; contenders > 0; contenders--, held++)
            items[held] = item_at(row, items[held].position);
        if (held >= 2 * wanted) {
            memmove(items, rt_rank(items, held, wanted), (size_t)wanted * sizeof *items);
            held = wanted;
            bar = sign * values[items[wanted - 1].position];
        }
    }
    for (; start < row.count; start++)
        items[held++] = item_at(row, start);
    return rt_rank(items, held, wanted);
}

bool rt_kernel_argsort(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    (void)call, (void)site;
    const RtTensor *x = &tensors[0];
    RtI64 *order = tensors[1].data;
    int64_t wanted = tensors[1].shape[1];
    Row row = {.dtype = (DType)x->dtype, .count = x->shape[1], .descending = sizes[0] != 0};
    bool wants_few = row.dtype == DTYPE_F32 && wanted <= row.count / BLOCK;
    for (int64_t index = 0; index < x->shape[0] && wanted > 0; index++) {
        row.values = (const char *)x->data + index * row.count * dtype_bytes(row.dtype);
        const RtRanked *ranked =
            (wants_few ? rank_contenders : rank_all)(row, tensors[2].data, wanted);
        for (int64_t i = 0; i < wanted; i++)
            order[index * wanted + i] = ranked[i].position;
    }
    return true;
}
