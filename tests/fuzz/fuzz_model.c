/* Python source, through the evaluator. */
#include "tests/fuzz/fuzz.h"

static bool read_model(Diag *diag, const FormatFile *file) {
    return fuzz_compile(diag, file, "model");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    return fuzz_run(read_model, bytes, length);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed) {
    return fuzz_mutate_python(bytes, length, room, seed);
}
