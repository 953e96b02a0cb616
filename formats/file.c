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

static const char open_files[] = "/proc/self/fd";

struct FormatOutput {
    const char *path;   /* as the caller spells it */
    const char *target; /* what commit replaces; NULL for a device or a pipe */
    const char *draft;  /* the name of the new file, while it has one of its own */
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

bool format_is_same_file(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static void abandon_output(void *resource) {
    FormatOutput *output = resource;
    close_descriptor(&output->descriptor);
    if (output->draft)
        (void)unlink(output->draft);
}

/* The draft shares the target's folder, because only there is a rename atomic. */
static const char *beside_target(Arena *arena, const FormatOutput *output, const char *name) {
    const char *slash = strrchr(output->target, '/');
    int folder_length = slash ? (int)(slash + 1 - output->target) : 0;
    return arena_printf(arena, "%.*s%s", folder_length, output->target, name);
}

/* Links the open draft under `name`, or creates one there if none is open. */
static bool claim_name(FormatOutput *output, const char *name) {
    if (output->descriptor < 0) {
        output->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        return output->descriptor >= 0;
    }
    char source[64];
    (void)snprintf(source, sizeof source, "%s/%d", open_files, output->descriptor);
    return linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool name_draft(Arena *arena, FormatOutput *output) {
    for (int attempt = 0; attempt < MOST_NAME_ATTEMPTS; attempt++) {
        const char *name = beside_target(
            arena, output, arena_printf(arena, ".rnnc-%ld-%d.tmp", (long)gettid(), attempt));
        if (claim_name(output, name)) {
            output->draft = name;
            return true;
        }
        if (errno != EEXIST)
            break;
    }
    return false;
}

/* Where the system allows, the draft has no name until commit, so that a kill leaves nothing. */
static bool create_draft(Arena *arena, FormatOutput *output) {
    char resolved[PATH_MAX];
    output->target =
        realpath(output->path, resolved) ? arena_strdup(arena, resolved) : output->path;
    if (access(open_files, X_OK) == 0)
        output->descriptor =
            open(beside_target(arena, output, "."), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    return output->descriptor >= 0 || name_draft(arena, output);
}

FormatOutput *format_begin_output(Diag *diag, const char *path) {
    FormatOutput *output = ARENA_NEW(diag->arena, FormatOutput);
    *output = (FormatOutput){.path = arena_strdup(diag->arena, path), .descriptor = -1};
    arena_defer(diag->arena, abandon_output, output);
    struct stat status;
    bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    if (is_special) /* such as /dev/null, which must not be replaced */
        output->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (is_special ? output->descriptor >= 0 : create_draft(diag->arena, output))
        return output;
    system_error(diag, "write", path);
    return NULL;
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

/* A private file stays private. */
static bool inherit_permissions(const FormatOutput *output) {
    struct stat old;
    return stat(output->target, &old) != 0 || fchmod(output->descriptor, old.st_mode & 0666) == 0 ||
           errno == EPERM || errno == ENOTSUP;
}

bool format_flush_output(Diag *diag, FormatOutput *output) {
    return !output->target || (inherit_permissions(output) && fsync(output->descriptor) == 0) ||
           system_error(diag, "write", output->path);
}

static bool replace_target(Arena *arena, FormatOutput *output) {
    return (output->draft || name_draft(arena, output)) &&
           rename(output->draft, output->target) == 0;
}

bool format_commit_output(Diag *diag, FormatOutput *output) {
    if (!format_flush_output(diag, output))
        return false;
    if (output->target && !replace_target(diag->arena, output))
        return system_error(diag, "write", output->path);
    output->draft = NULL;
    close_descriptor(&output->descriptor);
    return true;
}
