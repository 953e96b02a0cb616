/* Reserves memory for every input up to given sizes.
 *
 * A smaller input may need more: a tile of 128 // B steps holds 128 rows at batch 2, and 126 at
 * batch 3. So the sizes are bounded over all smaller inputs, by interval arithmetic. That alone
 * would bound B * (128 // B) by 128 * B, so each symbol in turn is also taken value by value. */
#include "runtime/instance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VALUES_TAKEN_SINGLY = 256 };

/* Doubles cannot overflow here, and they are exact for any size that can be allocated. */
typedef struct {
    double low, high;
} Range;

typedef struct {
    Range range;
    double by_symbol; /* the bound so far from taking one symbol apart */
    double bound;     /* the least of those */
} Estimate;

static Range spanning(double a, double b, double c, double d) {
    return (Range){fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d))};
}

static Range divide(Range a, Range b) {
    if (b.low < 0)
        return spanning(a.low, a.high, -a.low, -a.high);
    double least = fmax(b.low, 1), most = fmax(b.high, 1);
    Range result = spanning(floor(a.low / least), floor(a.low / most), floor(a.high / least),
                            floor(a.high / most));
    return b.low == 0 ? spanning(result.low, result.high, 0, 0) : result;
}

static Range apply(RtSizeKind kind, Range a, Range b) {
    switch (kind) {
    case RT_SIZE_ADD: return (Range){a.low + b.low, a.high + b.high};
    case RT_SIZE_MUL:
        return spanning(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
    case RT_SIZE_DIV: return divide(a, b);
    case RT_SIZE_MINIMUM: return (Range){fmin(a.low, b.low), fmin(a.high, b.high)};
    case RT_SIZE_MAXIMUM: return (Range){fmax(a.low, b.low), fmax(a.high, b.high)};
    case RT_SIZE_LE: return (Range){a.high <= b.low, a.low <= b.high};
    default: return (Range){a.high <= b.low && b.high <= a.low, a.low <= b.high && b.low <= a.high};
    }
}

/* Raises each size's `by_symbol` to what it can be while `symbol` lies in `range`. */
static void evaluate(const RnncInstance *instance, const RtMethod *method, Estimate *estimates,
                     int symbol, Range range) {
    for (int index = 0; index < method->size_count; index++) {
        const RtSize *size = &method->sizes[index];
        Estimate *estimate = &estimates[index];
        if (size->kind == RT_SIZE_SYMBOL) {
            double given = (double)instance->sizes[index];
            estimate->range = index == symbol ? range : (Range){fmin(given, 0), given};
        } else if (size->kind == RT_SIZE_THREADS) {
            estimate->range = (Range){instance->threads, instance->threads};
        } else if (size->kind == RT_SIZE_CONSTANT) {
            estimate->range = (Range){(double)size->value, (double)size->value};
        } else {
            estimate->range =
                apply(size->kind, estimates[size->left].range, estimates[size->right].range);
        }
        estimate->by_symbol = fmax(estimate->by_symbol, estimate->range.high);
    }
}

static void keep_least(const RtMethod *method, Estimate *estimates, bool is_first) {
    for (int index = 0; index < method->size_count; index++) {
        Estimate *estimate = &estimates[index];
        estimate->bound =
            is_first ? estimate->by_symbol : fmin(estimate->bound, estimate->by_symbol);
        estimate->by_symbol = 0;
    }
}

static void bound_sizes(const RnncInstance *instance, const RtMethod *method, Estimate *estimates) {
    evaluate(instance, method, estimates, -1, (Range){0, 0});
    keep_least(method, estimates, true);
    for (int symbol = 0; symbol < method->symbol_count; symbol++) {
        int64_t given = instance->sizes[symbol];
        for (int value = 0; value < VALUES_TAKEN_SINGLY && value < given; value++)
            evaluate(instance, method, estimates, symbol, (Range){value, value});
        evaluate(instance, method, estimates, symbol,
                 (Range){fmin((double)given, VALUES_TAKEN_SINGLY), (double)given});
        keep_least(method, estimates, false);
    }
}

static int64_t bytes_of(const Estimate *estimate) {
    return estimate->bound < 0x1p62 ? (int64_t)estimate->bound : INT64_MAX;
}

static RnncStatus set_aside(RnncInstance *instance, const RtMethod *method,
                            const Estimate *estimates, RnncError *error) {
    RnncStatus status =
        rt_grow_workspace(instance, method, bytes_of(&estimates[method->workspace]), error);
    if (status != RNNC_OK)
        return status;
    memset(instance->workspace.data, 0, instance->workspace.capacity); /* takes the page faults */
    for (int index = 0; index < method->bound_count; index++) {
        const RtBound *bound = &method->bounds[index];
        if (!rt_buffer_grow(&instance->heap[bound->heap],
                            (size_t)bytes_of(&estimates[bound->bytes])))
            return rt_out_of_memory(error);
    }
    return RNNC_OK;
}

RnncStatus rt_reserve_call(RnncInstance *instance, int method, const RnncTensor *inputs,
                           RnncError *error) {
    RnncStatus status = rt_bind_inputs(instance, method, inputs, error);
    if (status != RNNC_OK)
        return status;
    const RtMethod *tables = &instance->program->methods[method];
    Estimate *estimates = calloc(tables->size_count, sizeof(*estimates));
    if (!estimates)
        return rt_out_of_memory(error);
    bound_sizes(instance, tables, estimates);
    status = set_aside(instance, tables, estimates, error);
    free(estimates);
    return status;
}
