/* Python source, through the parser. */
#include "tests/fuzz/fuzz.h"

static bool read_syntax(Diag *diag, const FormatFile *file) {
    Syntax syntax = {.arena = diag->arena, .diag = diag};
    const Source *source = syntax_decode(&syntax, file->path, file->bytes, file->length);
    if (!source)
        return false;
    const Ast *tree = syntax_parse_file(&syntax, source);
    if (!tree)
        tree = syntax_parse_arguments(&syntax, source);
    return tree && fuzz_parse_fstrings(&syntax, tree);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    return fuzz_run(read_syntax, bytes, length);
}
