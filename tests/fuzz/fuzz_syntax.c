/* Python source, through the parser. */
#include "frontend/syntax/ast.h"
#include "tests/fuzz/fuzz.h"

static bool parse_fstrings(Syntax *syntax, const Ast *node) {
    if (node && node->kind == AST_FSTRING) {
        const Ast *parts = syntax_fstring(syntax, node);
        return parts && parse_fstrings(syntax, parts);
    }
    for (int i = 0; node && i < node->count; i++)
        if (!parse_fstrings(syntax, node->items[i]))
            return false;
    return true;
}

static bool read_syntax(Diag *diag, const FormatFile *file) {
    Syntax syntax = {.arena = diag->arena, .diag = diag};
    const Source *source = syntax_decode(&syntax, file->path, file->bytes, file->length);
    if (!source)
        return false;
    const Ast *tree = syntax_parse_file(&syntax, source);
    if (!tree)
        tree = syntax_parse_arguments(&syntax, source);
    return tree && parse_fstrings(&syntax, tree);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    return fuzz_run(read_syntax, bytes, length);
}
