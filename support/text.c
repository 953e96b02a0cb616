#include "support/text.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* glibc and musl return a static object for the C locale, so this cannot fail or leak. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static char *make_room(Text *text, size_t extra) {
    if (text->length + extra >= text->capacity) {
        size_t capacity = 2 * (text->length + extra) + 32;
        char *moved = arena_alloc(text->arena, capacity, 1);
        if (text->bytes)
            memcpy(moved, text->bytes, text->length);
        text->bytes = moved;
        text->capacity = capacity;
    }
    return text->bytes + text->length;
}

void text_append(Text *text, const char *string) {
    text_append_bytes(text, string, strlen(string));
}

void text_append_bytes(Text *text, const void *bytes, size_t length) {
    char *end = make_room(text, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    text->length += length;
}

PRINTF_LIKE(3, 0)
static size_t format_into(char *out, size_t room, const char *format, va_list list) {
    locale_t host = enter_c_locale();
    int length = vsnprintf(out, room, format, list);
    uselocale(host);
    return length < 0 ? 0 : (size_t)length;
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = format_into(NULL, 0, format, arguments);
    va_end(arguments);
    char *end = make_room(text, length);
    va_start(arguments, format);
    text->length += format_into(end, length + 1, format, arguments);
    va_end(arguments);
}

void text_append_double(Text *text, double number) {
    if (!isfinite(number)) {
        text_append(text, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
        return;
    }
    size_t start = text->length;
    int decimals = -1;
    do {
        text->length = start;
        text_printf(text, "%.*e", ++decimals, number);
    } while (decimals < 16 && text_parse_double(text->bytes + start, NULL) != number);
    int exponent = (int)strtol(strchr(text->bytes + start, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 16) {
        text->length = start;
        text_printf(text, "%.*f", decimals > exponent ? decimals - exponent : 1, number);
    }
}

void text_append_quoted(Text *text, const char *string) {
    text_append(text, "\"");
    for (const char *at = string; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        bool trigraph = byte == '?' && at[1] == '?';
        if (byte == '"' || byte == '\\')
            text_printf(text, "\\%c", byte);
        else if (byte < ' ' || byte == 0x7F || trigraph)
            text_printf(text, "\\%03o", byte);
        else
            text_append_bytes(text, at, 1);
    }
    text_append(text, "\"");
}

const char *text_string(const Text *text) {
    return text->bytes ? text->bytes : "";
}

double text_parse_double(const char *string, const char **end) {
    char *stop = NULL;
    locale_t host = enter_c_locale();
    double number = strtod(string, &stop);
    uselocale(host);
    if (end)
        *end = stop;
    return number;
}
