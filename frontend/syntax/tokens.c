/* Between the lexer and the grammar: logical lines, indentation and soft keywords.
 *
 * A whole logical line is read before any of it is handed on, because only its end tells whether
 * `match` is a keyword. */
#include "frontend/syntax/parser.h"

#include "frontend/syntax/grammar.h"

#include <string.h>

enum { TAB_WIDTH = 8 };

static void emit(Parser *parser, int kind, Location where) {
    VEC_PUSH(parser->syntax->arena, &parser->tokens, (Token){kind, NULL, where});
}

static Indent measure_indent(const char *line) {
    Indent indent = {0};
    for (;; line++) {
        if (*line == '\f') {
            indent = (Indent){0};
        } else if (*line == ' ' || *line == '\t') {
            indent.width += *line == ' ' ? 1 : TAB_WIDTH - indent.width % TAB_WIDTH;
            indent.characters++;
        } else {
            return indent;
        }
    }
}

static bool emit_indentation(Parser *parser, Indent indent, Location where) {
    static const char mixed[] = "syntax error: inconsistent use of tabs and spaces in indentation";
    Indent outer = VEC_LAST(&parser->indents);
    if (indent.width > outer.width) {
        if (indent.characters <= outer.characters)
            return parser_error(parser, where, mixed);
        if (parser->indents.count > PARSER_MAX_INDENTS)
            return parser_error(parser, where, "blocks nest more than %d levels deep",
                                PARSER_MAX_INDENTS);
        indent.holds_cases = parser->after_match;
        VEC_PUSH(parser->syntax->arena, &parser->indents, indent);
        emit(parser, INDENT, where);
        return true;
    }
    while (indent.width < VEC_LAST(&parser->indents).width) {
        parser->indents.count--;
        emit(parser, DEDENT, where);
    }
    outer = VEC_LAST(&parser->indents);
    if (indent.width != outer.width)
        return parser_error(parser, where, "syntax error: the indentation matches no outer block");
    return indent.characters == outer.characters || parser_error(parser, where, mixed);
}

static int closing_bracket(int opening) {
    return opening == '(' ? ')' : opening == '[' ? ']' : '}';
}

static bool track_bracket(Parser *parser, Token token) {
    if (token.kind == '(' || token.kind == '[' || token.kind == '{') {
        if (parser->brackets.count == PARSER_MAX_BRACKETS)
            return parser_error(parser, token.where, "brackets nest more than %d levels deep",
                                PARSER_MAX_BRACKETS);
        VEC_PUSH(parser->syntax->arena, &parser->brackets, token);
    } else if (token.kind == ')' || token.kind == ']' || token.kind == '}') {
        if (parser->brackets.count == 0)
            return parser_error(parser, token.where, "syntax error: unmatched '%c'", token.kind);
        Token opening = parser->brackets.items[--parser->brackets.count];
        if (token.kind != closing_bracket(opening.kind))
            return parser_error(parser, token.where,
                                "syntax error: '%c' does not match the '%c' on line %d", token.kind,
                                opening.kind, opening.where.line);
    }
    return true;
}

static bool is_word(const Token *token, const char *word) {
    return token->kind == NAME && strcmp(token->value->name, word) == 0;
}

/* No statement that begins with a name ends with a colon, and nowhere else do two names meet. */
static void mark_soft_keywords(Parser *parser, int first) {
    Token *line = parser->tokens.items + first;
    int count = parser->tokens.count - first;
    parser->after_match = count > 2 && line[count - 1].kind == ':' && is_word(line, "match");
    if (parser->after_match)
        line->kind = KEY_MATCH;
    else if (VEC_LAST(&parser->indents).holds_cases && is_word(line, "case"))
        line->kind = KEY_CASE;
    for (int i = 0; i + 1 < count; i++)
        if (line[i + 1].kind == NAME && is_word(&line[i], "type"))
            line[i].kind = KEY_TYPE;
}

static bool finish_input(Parser *parser, Location where) {
    if (parser->brackets.count) {
        Token opening = VEC_LAST(&parser->brackets);
        return parser_error(parser, opening.where, "syntax error: '%c' was never closed",
                            opening.kind);
    }
    emit_indentation(parser, (Indent){0}, where);
    emit(parser, END, where);
    return true;
}

static bool read_line(Parser *parser) {
    const char *line_start = NULL;
    Token token;
    do {
        line_start = parser->cursor.at;
        token = lexer_next(parser);
    } while (token.kind == NEWLINE);
    if (token.kind == END)
        return finish_input(parser, token.where);
    if (parser->has_layout && !emit_indentation(parser, measure_indent(line_start), token.where))
        return false;

    int first = parser->tokens.count;
    for (; token.kind != END; token = lexer_next(parser)) {
        if (token.kind == SYNTAX_YYerror || !track_bracket(parser, token))
            return false;
        if (token.kind != NEWLINE)
            VEC_PUSH(parser->syntax->arena, &parser->tokens, token);
        else if (parser->has_layout && parser->brackets.count == 0)
            break;
    }
    if (parser->has_layout) {
        mark_soft_keywords(parser, first);
        emit(parser, NEWLINE, token.where);
    }
    return token.kind != END || finish_input(parser, token.where);
}

Token parser_next_token(Parser *parser) {
    if (parser->next_token == parser->tokens.count) {
        parser->next_token = parser->tokens.count = 0;
        read_line(parser);
    }
    return parser->failed ? (Token){.kind = SYNTAX_YYerror}
                          : parser->tokens.items[parser->next_token++];
}
