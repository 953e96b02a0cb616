/* The parser's entry points. */
#include "frontend/syntax/parser.h"

#include "frontend/syntax/grammar.h"

#include <string.h>

const char *syntax_intern_bytes(Syntax *syntax, const char *name, size_t length) {
    const char *interned = map_get_bytes(&syntax->names, name, length);
    if (!interned) {
        interned = arena_strndup(syntax->arena, name, length);
        map_put_bytes(syntax->arena, &syntax->names, name, length, interned);
    }
    return interned;
}

const char *syntax_intern(Syntax *syntax, const char *name) {
    return syntax_intern_bytes(syntax, name, strlen(name));
}

bool parser_error(Parser *parser, Location where, const char *format, ...) {
    if (parser->failed)
        return false;
    parser->failed = true;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(parser->syntax->arena, format, arguments);
    va_end(arguments);
    return diag_error(parser->syntax->diag, &where, "%s", message);
}

Location parser_locate(const Parser *parser, const Cursor *cursor) {
    return (Location){parser->source, cursor->line, (int)(cursor->at - cursor->line_start) + 1,
                      NULL};
}

void cursor_advance(Cursor *cursor, const char *to) {
    const char *line_end = NULL;
    while ((line_end = memchr(cursor->at, '\n', (size_t)(to - cursor->at)))) {
        cursor->at = cursor->line_start = line_end + 1;
        cursor->line++;
    }
    cursor->at = to;
}

Ast *parser_run(Syntax *syntax, const Source *source, Cursor start, const char *end, int goal) {
    Parser parser = {.syntax = syntax,
                     .source = source,
                     .cursor = start,
                     .end = end,
                     .has_layout = goal == START_FILE};
    VEC_PUSH(syntax->arena, &parser.tokens, (Token){goal, NULL, parser_locate(&parser, &start)});
    VEC_PUSH(syntax->arena, &parser.indents, (Indent){0});
    lexer_open(&parser);
    return syntax_yyparse(&parser) == 0 && !parser.failed ? parser.result : NULL;
}

static const Ast *parse_source(Syntax *syntax, const Source *source, int goal) {
    Cursor start = {source->text, source->text, 1};
    Ast *tree = parser_run(syntax, source, start, source->text + source->length, goal);
    Parser checker = {.syntax = syntax, .source = source};
    return tree && parser_check(&checker, tree, NULL) ? tree : NULL;
}

const Ast *syntax_parse_file(Syntax *syntax, const Source *source) {
    return parse_source(syntax, source, START_FILE);
}

const Ast *syntax_parse_expression(Syntax *syntax, const Source *source) {
    return parse_source(syntax, source, START_EXPRESSION);
}

const Ast *syntax_parse_arguments(Syntax *syntax, const Source *source) {
    Ast *call = (Ast *)parse_source(syntax, source, START_ARGUMENTS);
    if (!call)
        return NULL;
    /* The list was parsed as a call of nothing, to be checked like any other. */
    call->items++;
    call->count--;
    return ast_recast(call, AST_GROUP, call->where);
}
