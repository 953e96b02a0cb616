#include "frontend/frontend.h"
#include "passes/passes.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool fuzz_compile(Diag *diag, const FormatFile *source, const char *model) {
    FrontendOptions options = {.source = *source,
                               .model = model,
                               .methods = &(FrontendMethod){.inputs = "f32[T, B, 4]"},
                               .method_count = 1,
                               .random_weights = model != NULL,
                               .evaluate = passes_evaluate};
    IrModule *module = frontend_compile(&options, diag);
    PassOptions passes = {.optimise = true, .threads = true, .vector_bytes = 32};
    if (module && passes_run(module, &passes, diag))
        return true;
    if (diag->message && strstr(diag->message, FUZZ_INVALID_IR)) {
        fprintf(stderr, "%s\n", diag->message);
        abort();
    }
    return false;
}
