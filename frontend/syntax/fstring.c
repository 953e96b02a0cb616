/* F-strings. The lexer only finds where one ends; its fields are parsed when it is evaluated. */
#include "frontend/syntax/parser.h"

#include "frontend/syntax/grammar.h"

#include <string.h>

enum { DEEPEST_FIELD = 50 };

/* What an AST_FSTRING really is. */
typedef struct {
    Ast node;
    Literal literal;
    const Ast *pieces; /* instead of `literal`, for adjacent literals */
    const char *class_name;
    const Ast *parts; /* once parsed */
} FString;

/* The places in `{expression=!r:spec}`. */
typedef struct {
    Cursor expression;
    const char *expression_end;
    const char *shown_end; /* past the `=` and its spaces, or NULL */
    char conversion;
    Cursor spec;
    const char *spec_end; /* NULL without a colon */
} Field;

static FString *allocate(Parser *parser, Location where) {
    FString *fstring = ARENA_NEW(parser->syntax->arena, FString);
    ast_recast(&fstring->node, AST_FSTRING, where);
    return fstring;
}

Ast *fstring_new(Parser *parser, Location where, const Literal *literal) {
    FString *fstring = allocate(parser, where);
    fstring->literal = *literal;
    return &fstring->node;
}

Ast *fstring_join(Parser *parser, Ast *group) {
    FString *fstring = allocate(parser, group->where);
    fstring->pieces = group;
    return &fstring->node;
}

void fstring_set_class(Ast *fstring, const char *class_name) {
    ((FString *)fstring)->class_name = class_name;
}

static bool is_word_character(char character) {
    char lower = (char)(character | ('a' - 'A'));
    return (lower >= 'a' && lower <= 'z') || (character >= '0' && character <= '9') ||
           character == '_' || (unsigned char)character >= 0x80;
}

/* The start of the prefix before the quote at `quote`. In `x if"a"`, there is none. */
static const char *find_prefix(const char *quote) {
    const char *start = quote;
    while (is_word_character(start[-1]))
        start--;
    size_t length = (size_t)(quote - start);
    return length <= 2 && strspn(start, "rRbBfFuU") == length ? start : quote;
}

static bool ends_expression(const char *at) {
    if (*at == '!' || *at == '=')
        return at[1] != '=' && (*at == '!' || !strchr("=!<>", at[-1]));
    return *at == ':' || *at == '}';
}

static bool skip_expression(Parser *parser, Cursor *cursor, int depth) {
    int brackets = 0;
    while (cursor->at < parser->end && (brackets > 0 || !ends_expression(cursor->at))) {
        char character = *cursor->at;
        if (character == '"' || character == '\'') {
            Literal nested;
            cursor->at = find_prefix(cursor->at);
            if (!literal_scan(parser, cursor, &nested, depth))
                return false;
            continue;
        }
        brackets += (character == '(' || character == '[' || character == '{') -
                    (character == ')' || character == ']' || character == '}');
        cursor_advance(cursor, cursor->at + (character == '#' ? strcspn(cursor->at, "\n") : 1));
    }
    return true;
}

static void skip_spaces(Cursor *cursor) {
    cursor_advance(cursor, cursor->at + strspn(cursor->at, " \t\f\n"));
}

static bool skip_spec(Parser *parser, const Literal *literal, Cursor *cursor, int depth) {
    while (cursor->at < parser->end && *cursor->at != '}') {
        if (*cursor->at == literal->quote && !literal->is_triple)
            break;
        if (*cursor->at != '{')
            cursor_advance(cursor, cursor->at + 1);
        else if (!fstring_skip_field(parser, literal, cursor, depth + 1))
            return false;
    }
    return true;
}

static bool scan_field(Parser *parser, const Literal *literal, Cursor *cursor, int depth,
                       Field *field) {
    Location where = parser_locate(parser, cursor);
    if (depth > DEEPEST_FIELD)
        return parser_error(parser, where, "f-strings nest more than %d levels deep",
                            DEEPEST_FIELD);
    cursor->at++;
    *field = (Field){.expression = *cursor};
    if (!skip_expression(parser, cursor, depth))
        return false;
    field->expression_end = cursor->at;
    if (*cursor->at == '=') {
        cursor->at++;
        skip_spaces(cursor);
        field->shown_end = cursor->at;
    }
    if (*cursor->at == '!') {
        field->conversion = cursor->at[1];
        if (!field->conversion || !strchr("sra", field->conversion))
            return parser_error(parser, parser_locate(parser, cursor),
                                "syntax error: expected !s, !r or !a");
        cursor->at += 2;
        skip_spaces(cursor);
    }
    if (*cursor->at == ':') {
        cursor->at++;
        field->spec = *cursor;
        if (!skip_spec(parser, literal, cursor, depth))
            return false;
        field->spec_end = cursor->at;
    }
    if (cursor->at >= parser->end || *cursor->at != '}')
        return parser_error(parser, where, "syntax error: the f-string's '{' was never closed");
    cursor->at++;
    return true;
}

bool fstring_skip_field(Parser *parser, const Literal *literal, Cursor *cursor, int depth) {
    Field field;
    return scan_field(parser, literal, cursor, depth, &field);
}

/* The parts of one f-string or format spec, as they are found. */
typedef struct {
    Parser *parser;
    const char *class_name;
    Ast *parts;
    Text text; /* since the last field */
} Splitter;

static bool split(Splitter *splitter, const Literal *literal, Cursor cursor, const char *end,
                  bool is_spec);

static Splitter new_splitter(Parser *parser, const char *class_name, Location where) {
    return (Splitter){parser, class_name, ast_leaf(parser, AST_GROUP, where),
                      (Text){.arena = parser->syntax->arena}};
}

static Ast *flush(Splitter *splitter) {
    Ast *parts = splitter->parts;
    if (splitter->text.length)
        ast_push(splitter->parser, parts,
                 literal_text(splitter->parser, AST_STRING, parts->where, &splitter->text));
    splitter->text = (Text){.arena = splitter->text.arena};
    return parts;
}

static bool split_field(Splitter *splitter, const Literal *literal, Cursor *cursor) {
    Parser *parser = splitter->parser;
    Location where = parser_locate(parser, cursor);
    Field field;
    if (!scan_field(parser, literal, cursor, 0, &field))
        return false;
    Ast *value = parser_run(parser->syntax, parser->source, field.expression, field.expression_end,
                            START_FIELD);
    if (!value || !parser_check(parser, value, splitter->class_name))
        return false;
    Splitter spec = new_splitter(parser, splitter->class_name, where);
    if (field.spec_end && !split(&spec, literal, field.spec, field.spec_end, true))
        return false;

    if (field.shown_end) {
        text_append_bytes(&splitter->text, field.expression.at,
                          (size_t)(field.shown_end - field.expression.at));
        if (!field.conversion && !field.spec_end)
            field.conversion = 'r';
    }
    Ast *spec_parts = flush(&spec);
    Ast *part = AST_NODE(parser, AST_FIELD, where, value, spec_parts);
    part->integer = (unsigned char)field.conversion;
    ast_push(parser, flush(splitter), part);
    return true;
}

static const char *find_brace(const Literal *literal, const char *at, const char *end) {
    while (at < end && *at != '{' && *at != '}')
        at += *at == '\\' ? literal_escape_length(literal, at, end) : 1;
    return at;
}

static bool split(Splitter *splitter, const Literal *literal, Cursor cursor, const char *end,
                  bool is_spec) {
    Parser *parser = splitter->parser;
    while (cursor.at < end) {
        const char *brace = find_brace(literal, cursor.at, end);
        if (!literal_decode(parser, literal, &cursor, brace, &splitter->text))
            return false;
        if (brace == end)
            break;
        if (brace[1] == brace[0] && !is_spec) {
            text_append_bytes(&splitter->text, brace, 1);
            cursor.at += 2;
        } else if (*brace == '}') {
            return parser_error(parser, parser_locate(parser, &cursor),
                                "syntax error: write '}}' for a brace in an f-string");
        } else if (!split_field(splitter, literal, &cursor)) {
            return false;
        }
    }
    return true;
}

static bool split_piece(Splitter *splitter, const Ast *piece) {
    if (piece->kind == AST_STRING) {
        text_append_bytes(&splitter->text, piece->string.bytes, piece->string.length);
        return true;
    }
    const FString *fstring = (const FString *)piece;
    if (!fstring->pieces)
        return split(splitter, &fstring->literal, fstring->literal.start, fstring->literal.end,
                     false);
    for (int i = 0; i < fstring->pieces->count; i++)
        if (!split_piece(splitter, fstring->pieces->items[i]))
            return false;
    return true;
}

const Ast *syntax_fstring(Syntax *syntax, const Ast *fstring) {
    FString *whole = (FString *)fstring;
    if (whole->parts)
        return whole->parts;
    const Source *source = fstring->where.source;
    Parser parser = {.syntax = syntax, .source = source, .end = source->text + source->length};
    Splitter splitter = new_splitter(&parser, whole->class_name, fstring->where);
    if (split_piece(&splitter, fstring) && !parser.failed)
        whole->parts = flush(&splitter);
    return whole->parts;
}
