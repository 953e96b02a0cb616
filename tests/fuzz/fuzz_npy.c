#include "formats/npy.h"
#include "tests/fuzz/fuzz.h"

static bool read_npy(Diag *diag, const FormatFile *file) {
    FormatTensor tensor;
    return format_read_npy(diag, file, &tensor) && fuzz_touch(&tensor, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    return fuzz_run(read_npy, bytes, length);
}
