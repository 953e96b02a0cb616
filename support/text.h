/* A string builder, and conversions of numbers that ignore the host's locale. */
#ifndef RNNC_SUPPORT_TEXT_H
#define RNNC_SUPPORT_TEXT_H

#include "support/arena.h"

/* Start one as `Text text = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    char *bytes;
    size_t length;
    size_t capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const void *bytes, size_t length);

/* Floating-point conversions use a decimal point in every locale. */
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* The shortest digits that read back as `number`, spelled as Python's repr spells them. */
void text_append_double(Text *text, double number);

/* In double quotes, with escapes that mean the same in C and in Python. */
void text_append_quoted(Text *text, const char *string);

/* Never NULL, and terminated; valid until the next append. */
const char *text_string(const Text *text);

/* strtod in the C locale. */
double text_parse_double(const char *string, const char **end);

#endif
