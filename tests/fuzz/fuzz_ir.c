/* The IR's text form. What parses must print as text that parses again. */
#include "ir/ir.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

static bool read_ir(Diag *diag, const FormatFile *file) {
    Source source = {.path = file->path, .text = (const char *)file->bytes, .length = file->length};
    const IrModule *module = ir_parse(diag->arena, &source, diag);
    if (!module)
        return false;
    Text text = {.arena = diag->arena};
    ir_print(&text, module);
    Source printed = {.path = "printed", .text = text_string(&text), .length = text.length};
    if (!ir_parse(diag->arena, &printed, diag)) {
        fprintf(stderr, "%s\n", diag->message);
        abort();
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    return fuzz_run(read_ir, bytes, length);
}
