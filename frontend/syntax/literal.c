/* The values of names, numbers and strings. */
#include "frontend/syntax/parser.h"
#include "frontend/syntax/unicode.h"

#include <string.h>

/* Spaces, punctuation and symbols that text editors put into code. */
static bool is_sign(int32_t code) {
    static const int32_t ranges[][2] = {
        {0x80, 0xA9},     {0xAB, 0xB4},     {0xB6, 0xB6},       {0xB8, 0xB9},     {0xBB, 0xBF},
        {0xD7, 0xD7},     {0xF7, 0xF7},     {0x2000, 0x203E},   {0x2190, 0x2BFF}, {0x3000, 0x3004},
        {0xFEFF, 0xFF0F}, {0xFF1A, 0xFF20}, {0x1F300, 0x1FAFF},
    };
    for (int i = 0; i < COUNT_OF(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return code < 0;
}

static bool is_ascii(const char *text, size_t length) {
    unsigned char bits = 0;
    for (size_t i = 0; i < length; i++)
        bits |= (unsigned char)text[i];
    return bits < 0x80;
}

Ast *literal_name(Parser *parser, Location where, const char *text, size_t length) {
    if (!is_ascii(text, length)) {
        Text normal = {.arena = parser->syntax->arena};
        for (const char *at = text; at < text + length;) {
            Location here = where;
            here.column += (int)(at - text);
            int32_t code = utf8_next(&at, text + length);
            if (is_sign(code)) {
                parser_error(parser, here, "syntax error: unexpected character U+%04X",
                             code < 0 ? 0xFFFDU : (unsigned)code);
                return NULL;
            }
            utf8_append(&normal, unicode_normal_letter((uint32_t)code));
        }
        text = normal.bytes;
        length = normal.length;
    }
    return ast_named(ast_leaf(parser, AST_NAME, where),
                     syntax_intern_bytes(parser->syntax, text, length));
}

/* 16 for a character that is no digit. */
static unsigned digit_value(char digit) {
    if (digit >= '0' && digit <= '9')
        return (unsigned)(digit - '0');
    digit |= 'a' - 'A';
    return digit >= 'a' && digit <= 'f' ? (unsigned)(digit - 'a' + 10) : 16;
}

static void read_integer(Parser *parser, Ast *number, const char *digits, unsigned base) {
    uint64_t exact = 0;
    double rounded = 0;
    bool overflows = false;
    for (const char *at = digits; *at; at++) {
        overflows |= __builtin_mul_overflow(exact, base, &exact);
        overflows |= __builtin_add_overflow(exact, digit_value(*at), &exact);
        rounded = rounded * base + digit_value(*at);
    }
    if (!overflows && exact <= INT64_MAX) {
        number->integer = (int64_t)exact;
        return;
    }
    number->kind = AST_BIG_INT;
    number->real = base == 10 ? text_parse_double(digits, &digits) : rounded;
    if (!overflows && exact == (uint64_t)INT64_MAX + 1) {
        Ast *negated = ast_leaf(parser, AST_INT, number->where);
        negated->integer = INT64_MIN;
        ast_push(parser, number, negated);
    }
}

Ast *literal_number(Parser *parser, Location where, const char *text, size_t length) {
    char *digits = arena_alloc(parser->syntax->arena, length + 1, 1);
    for (size_t i = 0, kept = 0; i < length; i++)
        if (text[i] != '_')
            digits[kept++] = text[i];

    Ast *number = ast_leaf(parser, AST_INT, where);
    const char *end = NULL;
    switch (digits[1] | ('a' - 'A')) {
    case 'x': read_integer(parser, number, digits + 2, 16); break;
    case 'o': read_integer(parser, number, digits + 2, 8); break;
    case 'b': read_integer(parser, number, digits + 2, 2); break;
    default:
        if (!strpbrk(digits, ".eEjJ")) {
            read_integer(parser, number, digits, 10);
        } else {
            number->real = text_parse_double(digits, &end);
            number->kind = *end ? AST_IMAGINARY : AST_FLOAT;
        }
    }
    return number;
}

static bool at_triple_quote(const Parser *parser, const char *at, char quote) {
    return parser->end - at >= 3 && at[0] == quote && at[1] == quote && at[2] == quote;
}

static void scan_opening(const Parser *parser, Cursor *cursor, Literal *literal) {
    *literal = (Literal){0};
    for (; *cursor->at != '"' && *cursor->at != '\''; cursor->at++) {
        char letter = (char)(*cursor->at | ('a' - 'A'));
        literal->is_raw |= letter == 'r';
        literal->is_bytes |= letter == 'b';
        literal->is_formatted |= letter == 'f';
    }
    literal->quote = *cursor->at;
    literal->is_triple = at_triple_quote(parser, cursor->at, literal->quote);
    cursor->at += literal->is_triple ? 3 : 1;
    literal->start = *cursor;
}

size_t literal_escape_length(const Literal *literal, const char *at, const char *end) {
    if (end - at < 2 || (literal->is_formatted && (at[1] == '{' || at[1] == '}')))
        return 1;
    if (literal->is_raw || literal->is_bytes || at[1] != 'N' || at[2] != '{')
        return 2;
    const char *name_end = at + 3 + strcspn(at + 3, "{}\\\"'\n");
    return name_end < end && *name_end == '}' ? (size_t)(name_end + 1 - at) : 2;
}

bool literal_scan(Parser *parser, Cursor *cursor, Literal *literal, int depth) {
    Location where = parser_locate(parser, cursor);
    scan_opening(parser, cursor, literal);
    const char stops[] = {literal->quote, '\\', '\n', literal->is_formatted ? '{' : '\0', '\0'};
    for (;;) {
        const char *at = cursor->at += strcspn(cursor->at, stops);
        if (at >= parser->end || !*at || (*at == '\n' && !literal->is_triple))
            return parser_error(parser, where, "syntax error: the string is never closed");
        if (*at == literal->quote &&
            (!literal->is_triple || at_triple_quote(parser, at, literal->quote)))
            break;
        if (*at == '\\')
            cursor_advance(cursor, at + literal_escape_length(literal, at, parser->end));
        else if (*at != '{')
            cursor_advance(cursor, at + 1);
        else if (at[1] == '{')
            cursor->at += 2;
        else if (!fstring_skip_field(parser, literal, cursor, depth + 1))
            return false;
    }
    literal->end = cursor->at;
    cursor->at += literal->is_triple ? 3 : 1;
    return true;
}

static void append_code(const Literal *literal, uint32_t code, Text *out) {
    unsigned char byte = (unsigned char)code;
    if (literal->is_bytes)
        text_append_bytes(out, &byte, 1);
    else
        utf8_append(out, code);
}

/* Gives the length of the escape at `at`, or 0 if it is malformed. */
static size_t decode_escape(const Literal *literal, const char *at, const char *end, Text *out) {
    static const char letters[] = "\\'\"abfnrtv";
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
    char letter = at + 1 < end ? at[1] : '?';
    const char *simple = strchr(letters, letter);
    if (simple)
        text_append_bytes(out, meanings + (simple - letters), 1);
    if (simple || letter == '\n')
        return 2;

    bool is_octal = digit_value(letter) < 8;
    int digits = letter == 'x' ? 2 : is_octal ? 3 : 0;
    if (!literal->is_bytes && (letter == 'u' || letter == 'U'))
        digits = letter == 'u' ? 4 : 8;
    if (digits == 0) {
        /* An unknown escape stays as it is written. */
        text_append(out, letter == 'N' && !literal->is_bytes ? SYNTAX_OPAQUE "\\" : "\\");
        return 1;
    }
    unsigned base = is_octal ? 8 : 16;
    const char *digit = at + (is_octal ? 1 : 2);
    uint32_t code = 0;
    for (; digits > 0 && digit < end && digit_value(*digit) < base; digits--)
        code = code * base + digit_value(*digit++);
    if ((digits > 0 && !is_octal) || code > UNICODE_MAX)
        return 0;
    append_code(literal, code, out);
    return (size_t)(digit - at);
}

bool literal_decode(Parser *parser, const Literal *literal, Cursor *cursor, const char *end,
                    Text *out) {
    while (cursor->at < end) {
        size_t length = (size_t)(end - cursor->at);
        const char *escape = literal->is_raw ? NULL : memchr(cursor->at, '\\', length);
        text_append_bytes(out, cursor->at, escape ? (size_t)(escape - cursor->at) : length);
        cursor_advance(cursor, escape ? escape : end);
        if (!escape)
            break;
        length = decode_escape(literal, escape, end, out);
        if (length == 0)
            return parser_error(parser, parser_locate(parser, cursor),
                                "syntax error: malformed \\%c escape", escape[1]);
        cursor_advance(cursor, escape + length);
    }
    return true;
}

Ast *literal_text(Parser *parser, AstKind kind, Location where, const Text *text) {
    Ast *string = ast_leaf(parser, kind, where);
    string->string.bytes = text_string(text);
    string->string.length = text->length;
    return string;
}

Ast *literal_string(Parser *parser, Cursor *cursor) {
    Location where = parser_locate(parser, cursor);
    Literal literal;
    if (!literal_scan(parser, cursor, &literal, 0))
        return NULL;
    if (literal.is_formatted)
        return fstring_new(parser, where, &literal);
    if (literal.is_bytes && !is_ascii(literal.start.at, (size_t)(literal.end - literal.start.at))) {
        parser_error(parser, where, "syntax error: a bytes literal can hold only ASCII characters");
        return NULL;
    }
    Text text = {.arena = parser->syntax->arena};
    Cursor inside = literal.start;
    if (!literal_decode(parser, &literal, &inside, literal.end, &text))
        return NULL;
    return literal_text(parser, literal.is_bytes ? AST_BYTES : AST_STRING, where, &text);
}

Ast *literal_join(Parser *parser, Ast *group) {
    Text text = {.arena = parser->syntax->arena};
    AstKind kind = group->items[0]->kind;
    bool is_formatted = false;
    for (int i = 0; i < group->count; i++) {
        const Ast *piece = group->items[i];
        if ((piece->kind == AST_BYTES) != (kind == AST_BYTES)) {
            parser_error(parser, piece->where, "syntax error: cannot join bytes and a string");
            return NULL;
        }
        is_formatted |= piece->kind == AST_FSTRING;
        if (!is_formatted)
            text_append_bytes(&text, piece->string.bytes, piece->string.length);
    }
    return is_formatted ? fstring_join(parser, group)
                        : literal_text(parser, kind, group->where, &text);
}
