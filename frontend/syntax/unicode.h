/* UTF-8, the encoding of every source and string. */
#ifndef RNNC_FRONTEND_SYNTAX_UNICODE_H
#define RNNC_FRONTEND_SYNTAX_UNICODE_H

#include "support/text.h"

#include <stdbool.h>
#include <stdint.h>

enum { UNICODE_MAX = 0x10FFFF };

void utf8_append(Text *text, uint32_t code);

/* Reads the character at `*at`, which is before `end`, and moves past it. A byte that begins no
 * character gives -1. */
int32_t utf8_next(const char **at, const char *end);

/* Python puts names in normal form NFKC, which decides how a parameter is named in a weight file.
 * These are its rules for single Latin and Greek letters, such as the micro sign for mu. */
uint32_t unicode_normal_letter(uint32_t code);

/* The character in upper or lower case, for the common Latin, Greek and Cyrillic letters and for
 * what has no case. -1 for any other, and where the answer is not one character or needs context.
 */
int32_t unicode_recase(int32_t code, bool to_upper);

#endif
