#include "runtime/kernels/sort.h"

#include "runtime/call.h"

/* Up to this many items are kept in order by insertion. */
enum { SHORT_RUN = 16 };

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

bool rt_kernel_argsort(RtCall *call, int64_t site, const RtTensor *tensors, const int64_t *sizes) {
    (void)call, (void)site;
    const RtTensor *x = &tensors[0];
    DType dtype = (DType)x->dtype;
    RtI64 *order = tensors[1].data;
    RtRanked *items = tensors[2].data;
    int64_t count = x->shape[1], wanted = tensors[1].shape[1];
    for (int64_t row = 0; row < x->shape[0]; row++) {
        for (int64_t i = 0; i < count; i++) {
            Scalar value = rt_scalar_at(x->data, dtype, row * count + i);
            int64_t key = dtype_is_float(dtype) ? rt_sort_key(value.real) : value.integer;
            items[i] = (RtRanked){sizes[0] ? ~key : key, i};
        }
        const RtRanked *ranked = rt_rank(items, count, wanted);
        for (int64_t i = 0; i < wanted; i++)
            order[row * wanted + i] = ranked[i].position;
    }
    return true;
}
