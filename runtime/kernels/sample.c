#include "runtime/kernels/sample.h"

#include <inttypes.h>

bool rt_check_length(RtSample sample, const char *what, int64_t length, int64_t least,
                     int64_t most) {
    if (length >= least && length <= most)
        return true;
    return rt_reject(sample.call, sample.site,
                     "sample %" PRId64 " has %s length %" PRId64 ", which must be from %" PRId64
                     " to %" PRId64,
                     sample.index, what, length, least, most);
}

bool rt_check_labels(RtSample sample, const RtI64 *labels, int64_t count, int64_t classes,
                     int64_t blank) {
    for (int64_t place = 0; place < count; place++) {
        int64_t label = labels[place];
        if (label < 0 || label >= classes || label == blank)
            return rt_reject(sample.call, sample.site,
                             "sample %" PRId64 " has label %" PRId64 " at position %" PRId64
                             ", which is %s %" PRId64 " classes",
                             sample.index, label, place,
                             label == blank ? "the blank of the" : "out of range for", classes);
    }
    return true;
}
