/* Source positions, and the one error that ends a job. */
#ifndef RNNC_SUPPORT_DIAG_H
#define RNNC_SUPPORT_DIAG_H

#include "support/text.h"

typedef struct {
    const char *path;
    const char *text; /* UTF-8, terminated */
    size_t length;
    bool is_library; /* part of rnnc: diagnostics point past it, at the user's code */
} Source;

typedef struct Location {
    const Source *source;
    int line;                      /* from 1 */
    int column;                    /* in bytes, from 1 */
    const struct Location *caller; /* the call that led here, or NULL */
} Location;

/* Start one as `Diag diag = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    const char *message; /* complete, with no final newline; NULL until an error */
} Diag;

/* Records an error unless there is one already, and returns false. `where` may be NULL. */
bool diag_error(Diag *diag, const Location *where, const char *format, ...) PRINTF_LIKE(3, 4);

/* Appends "file:line:column: error: message", the line, a caret, and the chain of calls. */
void diag_render(Text *out, const Location *where, const char *message);

/* The innermost position in the user's own code; `where` itself if there is none. */
const Location *location_for_user(const Location *where);

#endif
