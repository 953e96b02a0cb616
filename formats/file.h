/* Reading a whole file, and replacing one so that nobody ever sees half of it. */
#ifndef RNNC_FORMATS_FILE_H
#define RNNC_FORMATS_FILE_H

#include "support/diag.h"

typedef struct {
    const char *path;           /* for messages */
    const unsigned char *bytes; /* format_read_file aligns them to 16 and adds a terminator */
    size_t length;
} FormatFile;

bool format_read_file(Diag *diag, const char *path, FormatFile *file);

/* Whether both paths lead to one file that exists. */
bool format_is_same_file(const char *first, const char *second);

/* A new file beside `path` that takes its place on commit. If the arena is destroyed first, the
 * new file is removed and `path` is as it was. Whoever has the old file open or mapped keeps it. */
typedef struct FormatOutput FormatOutput;

FormatOutput *format_begin_output(Diag *diag, const char *path); /* or NULL */

bool format_write_output(Diag *diag, FormatOutput *output, const void *bytes, size_t length);

/* Gets the contents to the disk. Do this to each of several files before committing the first. */
bool format_flush_output(Diag *diag, FormatOutput *output);

bool format_commit_output(Diag *diag, FormatOutput *output);

#endif
