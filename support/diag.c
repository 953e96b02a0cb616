#include "support/diag.h"

#include <string.h>

enum { MOST_CALLERS = 12, WIDEST_EXCERPT = 240 };

const Location *location_for_user(const Location *where) {
    for (const Location *at = where; at; at = at->caller)
        if (at->source && !at->source->is_library)
            return at;
    return where;
}

static const char *find_line(const Source *source, int number) {
    const char *line = source->text;
    for (int i = 1; line && i < number; i++) {
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    return line;
}

static void render_excerpt(Text *out, const Location *where) {
    const char *line = find_line(where->source, where->line);
    size_t length = line ? strcspn(line, "\r\n") : 0;
    if (length == 0 || length > WIDEST_EXCERPT)
        return;
    text_printf(out, "\n    %.*s\n    ", (int)length, line);
    for (int i = 0; i < where->column - 1 && i < (int)length; i++) {
        bool continues_character = (line[i] & 0xC0) == 0x80;
        if (!continues_character)
            text_append(out, line[i] == '\t' ? "\t" : " ");
    }
    text_append(out, "^");
}

static void render_position(Text *out, const Location *where) {
    text_printf(out, "%s:%d:%d: ", where->source->path, where->line, where->column);
}

void diag_render(Text *out, const Location *where, const char *message) {
    where = location_for_user(where);
    if (!where || !where->source) {
        text_printf(out, "error: %s", message);
        return;
    }
    render_position(out, where);
    text_printf(out, "error: %s", message);
    render_excerpt(out, where);
    int shown = 0;
    for (const Location *at = where->caller; at && shown < MOST_CALLERS; at = at->caller) {
        if (!at->source || at->source->is_library)
            continue;
        text_append(out, "\n");
        render_position(out, at);
        text_append(out, "note: called from here");
        shown++;
    }
}

bool diag_error(Diag *diag, const Location *where, const char *format, ...) {
    if (diag->message)
        return false;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(diag->arena, format, arguments);
    va_end(arguments);
    Text text = {.arena = diag->arena};
    diag_render(&text, where, message);
    diag->message = text_string(&text);
    return false;
}
