/* Files that the build places inside the binary; see cmake/Embed.cmake. */
#ifndef RNNC_SUPPORT_EMBEDDED_H
#define RNNC_SUPPORT_EMBEDDED_H

#include <stddef.h>

/* A table of these ends with a NULL path. */
typedef struct {
    const char *path;
    const char *text;
    const char *end; /* points at a zero byte that is not part of the file */
} EmbeddedFile;

static inline size_t embedded_length(const EmbeddedFile *file) {
    return (size_t)(file->end - file->text);
}

#endif
