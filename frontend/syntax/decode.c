/* From a file's bytes to UTF-8 text with plain line ends. */
#include "frontend/syntax/parser.h"
#include "frontend/syntax/unicode.h"

#include <iconv.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_CODING = 40 };

/* The encoding that a comment on one of the first two lines declares, or NULL. */
static const char *declared_coding(Arena *arena, const char *text) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    for (int line = 0; line < 2; line++) {
        text += strspn(text, " \t\f");
        if (*text != '#' && *text != '\n')
            return NULL;
        const char *end = text + strcspn(text, "\n");
        for (; text < end; text++) {
            if (strncmp(text, "coding:", 7) != 0 && strncmp(text, "coding=", 7) != 0)
                continue;
            const char *name = text + 7 + strspn(text + 7, " \t");
            size_t length = strspn(name, letters);
            if (length)
                return arena_strndup(arena, name,
                                     length < LONGEST_CODING ? length : LONGEST_CODING);
        }
        text += *text == '\n';
    }
    return NULL;
}

/* Python's name of an encoding as iconv knows it, or NULL for UTF-8. */
static const char *iconv_name(Arena *arena, const char *coding) {
    char *name = arena_strdup(arena, coding);
    for (char *underscore = name; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    if (strncasecmp(name, "utf-8", 5) == 0 || strcasecmp(name, "utf8") == 0)
        return NULL;
    if (strncasecmp(name, "latin-1", 7) == 0 || strncasecmp(name, "iso-latin-1", 11) == 0)
        return "ISO-8859-1";
    return name;
}

/* An error at `at` in the source's text. */
static bool fail_at(Syntax *syntax, const Source *source, const char *at, const char *message) {
    Parser parser = {.syntax = syntax, .source = source};
    Cursor cursor = {source->text, source->text, 1};
    cursor_advance(&cursor, at);
    return parser_error(&parser, parser_locate(&parser, &cursor), "%s", message);
}

static bool convert(Syntax *syntax, Source *source, const char *coding) {
    size_t unread = source->length;
    size_t room = 4 * unread;
    char *input = (char *)source->text;
    char *converted = arena_alloc(syntax->arena, room + 1, 1);
    char *output = converted;
    iconv_t converter = iconv_open("UTF-8", coding);
    if ((intptr_t)converter == -1)
        return fail_at(syntax, source, source->text,
                       arena_printf(syntax->arena, "unknown encoding '%s'", coding));
    iconv(converter, &input, &unread, &output, &room);
    iconv_close(converter);
    if (unread)
        return fail_at(syntax, source, input,
                       arena_printf(syntax->arena, "the text is not valid %s", coding));
    source->text = converted;
    source->length = (size_t)(output - converted);
    return true;
}

static bool check_utf8(Syntax *syntax, const Source *source) {
    const char *end = source->text + source->length;
    for (const char *at = source->text; at < end;) {
        if (*at == '\0')
            return fail_at(syntax, source, at, "this is not Python source: it holds a zero byte");
        if ((unsigned char)*at < 0x80)
            at++;
        else if (utf8_next(&at, end) < 0)
            return fail_at(syntax, source, at - 1,
                           "the text is not valid UTF-8; save it as UTF-8, or declare its encoding "
                           "with a first line such as '# coding: latin-1'");
    }
    return true;
}

static size_t unify_line_ends(char *text, size_t length) {
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] != '\r')
            text[kept++] = text[i];
        else if (text[i + 1] != '\n')
            text[kept++] = '\n';
    }
    text[kept] = '\0';
    return kept;
}

static bool starts_with(const void *bytes, size_t length, const char *mark) {
    return length >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

Source *syntax_decode(Syntax *syntax, const char *path, const void *bytes, size_t length) {
    if (length > SYNTAX_MAX_BYTES) {
        diag_error(syntax->diag, NULL, "%s: the source has %zu bytes, and the limit is %d MiB",
                   path, length, SYNTAX_MAX_BYTES >> 20);
        return NULL;
    }
    if (starts_with(bytes, length, "\xFF\xFE") || starts_with(bytes, length, "\xFE\xFF")) {
        diag_error(syntax->diag, NULL, "%s: the source is UTF-16; save it as UTF-8", path);
        return NULL;
    }
    size_t mark = starts_with(bytes, length, "\xEF\xBB\xBF") ? 3 : 0;
    char *text =
        arena_strndup(syntax->arena, length ? (const char *)bytes + mark : "", length - mark);
    Source *source = ARENA_NEW(syntax->arena, Source);
    *source = (Source){.path = arena_strdup(syntax->arena, path),
                       .text = text,
                       .length = unify_line_ends(text, length - mark)};
    const char *coding = mark ? NULL : declared_coding(syntax->arena, text);
    coding = coding ? iconv_name(syntax->arena, coding) : NULL;
    if (coding && !convert(syntax, source, coding))
        return NULL;
    return check_utf8(syntax, source) ? source : NULL;
}
