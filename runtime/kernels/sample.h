/* Checks on one sample of a batch of sequences. A failure names the sample. */
#ifndef RNNC_RUNTIME_KERNELS_SAMPLE_H
#define RNNC_RUNTIME_KERNELS_SAMPLE_H

#include "runtime/call.h"
#include "runtime/element.h"

typedef struct {
    RtCall *call;
    int64_t site;
    int64_t index;
} RtSample;

/* `what` is "input" or "target". */
bool rt_check_length(RtSample sample, const char *what, int64_t length, int64_t least,
                     int64_t most);

bool rt_check_labels(RtSample sample, const RtI64 *labels, int64_t count, int64_t classes,
                     int64_t blank);

#endif
