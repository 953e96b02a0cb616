/* Checkpoints. Those in the legacy format are bare pickles. */
#include "formats/weights.h"
#include "tests/fuzz/fuzz.h"

static bool read_pickle(Diag *diag, const FormatFile *file) {
    FormatTensor wanted[] = {{.name = "weight", .rank = 2, .shape = {2, 3}}, {.name = "bias"}};
    FormatWeightsQuery query = {.wanted = {.items = wanted, .count = COUNT_OF(wanted)}};
    FormatTensors weights = {0};
    return format_read_weights(diag, file, &query, &weights) &&
           fuzz_touch(weights.items, weights.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    return fuzz_run(read_pickle, bytes, length);
}
