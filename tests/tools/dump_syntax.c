/* Prints the syntax tree of each file that it is given, one to a line, for test_syntax.py. */
#include "frontend/syntax/ast.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_payload(const Ast *node) {
    switch (node->kind) {
    case AST_BOOL:
    case AST_INT:
    case AST_FIELD: printf(" %" PRId64, node->integer); break;
    case AST_BIG_INT:
    case AST_FLOAT:
    case AST_IMAGINARY: printf(" %.17g", node->real); break;
    case AST_STRING:
    case AST_BYTES:
        putchar(' ');
        for (size_t i = 0; i < node->string.length; i++)
            printf("%02x", (unsigned char)node->string.bytes[i]);
        break;
    case AST_UNARY:
    case AST_BINARY:
    case AST_COMPARISON:
    case AST_AUGMENTED: printf(" %s", ast_operator_spelling(node->op)); break;
    case AST_PARAMETER: printf(" %s %d", node->name, (int)node->parameter); break;
    default:
        if (node->name)
            printf(" %s", node->name);
    }
}

static bool print_tree(Syntax *syntax, const Ast *node) {
    if (!node) {
        fputs(" -", stdout);
        return true;
    }
    printf(" (%d", (int)node->kind);
    print_payload(node);
    if (node->is_async)
        fputs(" async", stdout);
    const Ast *parent = node->kind == AST_FSTRING ? syntax_fstring(syntax, node) : node;
    for (int i = 0; parent && i < parent->count; i++)
        if (!print_tree(syntax, parent->items[i]))
            return false;
    putchar(')');
    return parent != NULL;
}

static bool dump(const char *path, char *buffer) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        return false;
    }
    size_t length = fread(buffer, 1, SYNTAX_MAX_BYTES + 1, file);
    fclose(file);

    Arena *arena = arena_create();
    Diag diag = {.arena = arena};
    Syntax syntax = {.arena = arena, .diag = &diag};
    const Source *source = syntax_decode(&syntax, path, buffer, length);
    const Ast *tree = source ? syntax_parse_file(&syntax, source) : NULL;
    bool parsed = tree && print_tree(&syntax, tree);
    putchar('\n');
    if (!parsed)
        fprintf(stderr, "%s\n", diag.message);
    arena_destroy(arena);
    return parsed;
}

int main(int count, char **paths) {
    char *buffer = malloc(SYNTAX_MAX_BYTES + 1);
    bool parsed = buffer != NULL;
    for (int i = 1; buffer && i < count; i++)
        parsed &= dump(paths[i], buffer);
    free(buffer);
    return parsed ? EXIT_SUCCESS : EXIT_FAILURE;
}
