#include "formats/file.h"

#include "formats/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STREAM_BLOCK_BYTES = 16 << 10, MOST_NAME_ATTEMPTS = 1000 };

struct FormatOutput {
    const char *path; /* as the caller spells it */
    const char
        *target;       /* what commit replaces; NULL if there is nothing to replace, or no longer */
    const char *draft; /* where the contents go */
    int descriptor;
};

static bool system_error(Diag *diag, const char *action, const char *path) {
    char buffer[128];
    const char *reason = strerror_r(errno, buffer, sizeof buffer);
    return diag_error(diag, NULL, "cannot %s %s: %s", action, path, reason);
}

static void close_descriptor(void *resource) {
    int *descriptor = resource;
    if (*descriptor >= 0)
        (void)close(*descriptor);
    *descriptor = -1;
}

/* Gives fewer than `wanted` bytes only at the end of the file, and -1 on an error. */
static ssize_t read_fully(int descriptor, unsigned char *bytes, size_t wanted) {
    size_t done = 0;
    while (done < wanted) {
        ssize_t got = read(descriptor, bytes + done, wanted - done);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

static bool read_stream(Diag *diag, int descriptor, FormatFile *file) {
    Text text = {.arena = diag->arena};
    unsigned char block[STREAM_BLOCK_BYTES];
    ssize_t got = 0;
    do {
        got = read_fully(descriptor, block, sizeof block);
        if (got < 0)
            return system_error(diag, "read", file->path);
        if (text.length + (size_t)got > FORMAT_MOST_STREAM_BYTES)
            return diag_error(diag, NULL, "%s: a stream is limited to %d MiB; save it to a file",
                              file->path, FORMAT_MOST_STREAM_BYTES >> 20);
        text_append_bytes(&text, block, (size_t)got);
    } while (got == sizeof block);
    file->bytes = (const unsigned char *)text_string(&text);
    file->length = text.length;
    return true;
}

/* A copy, not a mapping: a file that shrinks under a mapping would kill the host. */
static bool read_contents(Diag *diag, int descriptor, FormatFile *file) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return system_error(diag, "read", file->path);
    if (!S_ISREG(status.st_mode))
        return read_stream(diag, descriptor, file);
    unsigned char *bytes = arena_alloc(diag->arena, (size_t)status.st_size + 1, 1);
    ssize_t got = read_fully(descriptor, bytes, (size_t)status.st_size);
    if (got < 0)
        return system_error(diag, "read", file->path);
    file->bytes = bytes;
    file->length = (size_t)got;
    return true;
}

bool format_read_file(Diag *diag, const char *path, FormatFile *file) {
    *file = (FormatFile){.path = arena_strdup(diag->arena, path)};
    int *descriptor = ARENA_NEW(diag->arena, int);
    *descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (*descriptor < 0)
        return system_error(diag, "read", path);
    arena_defer(diag->arena, close_descriptor, descriptor);
    bool succeeded = read_contents(diag, *descriptor, file);
    close_descriptor(descriptor);
    return succeeded;
}

static void abandon_output(void *resource) {
    FormatOutput *output = resource;
    close_descriptor(&output->descriptor);
    if (output->target)
        (void)unlink(output->draft);
}

/* The draft shares the target's folder, because only there is a rename atomic. */
static void create_draft(Arena *arena, FormatOutput *output) {
    char resolved[PATH_MAX];
    const char *target =
        realpath(output->path, resolved) ? arena_strdup(arena, resolved) : output->path;
    const char *slash = strrchr(target, '/');
    int folder_length = slash ? (int)(slash + 1 - target) : 0;
    for (int attempt = 0; attempt < MOST_NAME_ATTEMPTS; attempt++) {
        output->draft = arena_printf(arena, "%.*s.rnnc-%ld-%d.tmp", folder_length, target,
                                     (long)gettid(), attempt);
        output->descriptor = open(output->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output->descriptor >= 0 || errno != EEXIST)
            break;
    }
    output->target = output->descriptor >= 0 ? target : NULL;
}

FormatOutput *format_begin_output(Diag *diag, const char *path) {
    FormatOutput *output = ARENA_NEW(diag->arena, FormatOutput);
    output->path = output->draft = arena_strdup(diag->arena, path);
    struct stat status;
    bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    if (is_special) /* such as /dev/null, which must not be replaced */
        output->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    else
        create_draft(diag->arena, output);
    if (output->descriptor < 0) {
        system_error(diag, "write", path);
        return NULL;
    }
    arena_defer(diag->arena, abandon_output, output);
    return output;
}

const char *format_output_path(const FormatOutput *output) {
    return output->draft;
}

bool format_write_output(Diag *diag, FormatOutput *output, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t written = write(output->descriptor, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            return system_error(diag, "write", output->path);
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

/* A private file stays private. Whether it is executable is up to whoever wrote the draft. */
static bool inherit_permissions(const FormatOutput *output) {
    struct stat old;
    struct stat draft;
    if (stat(output->target, &old) != 0 || fstat(output->descriptor, &draft) != 0)
        return true;
    mode_t where_readable = (old.st_mode & 0444) >> 2;
    mode_t mode = (old.st_mode & 0666) | (draft.st_mode & where_readable);
    return fchmod(output->descriptor, mode) == 0 || errno == EPERM || errno == ENOTSUP;
}

bool format_commit_output(Diag *diag, FormatOutput *output) {
    close_descriptor(&output->descriptor);
    if (!output->target)
        return true;
    /* Opened anew, because a linker replaces its output file instead of writing into it. */
    output->descriptor = open(output->draft, O_RDONLY | O_CLOEXEC);
    if (output->descriptor < 0 || !inherit_permissions(output) || fsync(output->descriptor) != 0 ||
        rename(output->draft, output->target) != 0)
        return system_error(diag, "write", output->path);
    close_descriptor(&output->descriptor);
    output->target = NULL;
    return true;
}

bool format_replace_file(Diag *diag, const char *path, const void *bytes, size_t length) {
    FormatOutput *output = format_begin_output(diag, path);
    return output && format_write_output(diag, output, bytes, length) &&
           format_commit_output(diag, output);
}
