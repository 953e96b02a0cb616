#include "formats/safetensors.h"
#include "tests/fuzz/fuzz.h"

static bool read_safetensors(Diag *diag, const FormatFile *file) {
    FormatTensors tensors = {0};
    return format_read_safetensors(diag, file, &tensors) &&
           fuzz_touch(tensors.items, tensors.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    return fuzz_run(read_safetensors, bytes, length);
}
