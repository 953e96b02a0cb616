#include "codegen/link_scratch.h"

#include "support/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 20, OPEN_FOLDERS = 8, LONGEST_LOG = 4000 };

static const char log_name[] = "tool.log";

struct Scratch {
    Diag *diag;
    char *path;
    FILE *open_file;
    pid_t cleaner;
    int lifeline; /* a socket to the cleaner, or -1 if there is none */
};

/* Gives what waitpid does. */
static pid_t await(pid_t child, int *status) {
    pid_t waited;
    while ((waited = waitpid(child, status, 0)) < 0 && errno == EINTR)
        continue;
    return waited;
}

/* A process that is killed removes nothing, and the folder may hold gigabytes of weights. So a
 * second one waits, in a session that Ctrl-C does not reach, and removes the folder if its input
 * ends before a line dismisses it. Linking works without it too. */
static void start_cleaner(Scratch *scratch) {
    char *arguments[] = {"sh", "-c", "read -r line || command -p rm -rf -- \"$0\"", scratch->path,
                         NULL};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_init(&actions);
    if (posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO) == 0 &&
        posix_spawn(&scratch->cleaner, "/bin/sh", &actions, &attributes, arguments,
                    (char *[]){NULL}) == 0)
        scratch->lifeline = ends[1];
    else
        close(ends[1]);
    close(ends[0]);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
}

static void dismiss_cleaner(const Scratch *scratch) {
    if (scratch->lifeline < 0)
        return;
    send(scratch->lifeline, "\n", 1, MSG_NOSIGNAL);
    close(scratch->lifeline);
    await(scratch->cleaner, NULL);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_scratch(void *resource) {
    Scratch *scratch = resource;
    if (scratch->open_file)
        fclose(scratch->open_file);
    nftw(scratch->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    dismiss_cleaner(scratch);
}

Scratch *scratch_create(Diag *diag) {
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    Scratch *scratch = ARENA_NEW(diag->arena, Scratch);
    *scratch = (Scratch){
        .diag = diag, .path = arena_printf(diag->arena, "%s/rnnc-XXXXXX", parent), .lifeline = -1};
    if (!mkdtemp(scratch->path)) {
        diag_error(diag, NULL, "cannot make a folder in %s: %s", parent, strerror(errno));
        return NULL;
    }
    arena_defer(diag->arena, remove_scratch, scratch);
    start_cleaner(scratch);
    return scratch;
}

static char *path_of(const Scratch *scratch, const char *name) {
    return arena_printf(scratch->diag->arena, "%s/%s", scratch->path, name);
}

static bool write_all(int file, size_t offset, const char *bytes, size_t length) {
    /* Sets the size even where there are no bytes, so that a file may end in padding. */
    if (length == 0)
        return ftruncate(file, (off_t)offset) == 0;
    for (size_t done = 0; done < length;) {
        ssize_t count = pwrite(file, bytes + done, length - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return false;
        done += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

bool scratch_write(Scratch *scratch, const char *name, size_t offset, const void *bytes,
                   size_t length) {
    char *path = path_of(scratch, name);
    for (char *slash = path + strlen(scratch->path); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    int failure = file >= 0 && write_all(file, offset, bytes, length) ? 0 : errno;
    if (file >= 0 && close(file) != 0)
        failure = errno;
    return !failure ||
           diag_error(scratch->diag, NULL, "cannot write %s: %s", path, strerror(failure));
}

bool scratch_read(Scratch *scratch, const char *name,
                  bool (*take)(void *data, const void *bytes, size_t length), void *data) {
    const char *path = path_of(scratch, name);
    char *piece = arena_alloc(scratch->diag->arena, PIECE_BYTES, 1);
    FILE *file = scratch->open_file = fopen(path, "rbe");
    if (!file)
        return diag_error(scratch->diag, NULL, "cannot read %s: %s", path, strerror(errno));
    bool taken = true;
    while (taken && !feof(file) && !ferror(file))
        taken = take(data, piece, fread(piece, 1, PIECE_BYTES, file));
    bool failed = ferror(file);
    fclose(file);
    scratch->open_file = NULL;
    return failed ? diag_error(scratch->diag, NULL, "cannot read %s", path) : taken;
}

/* A tool's own temporary files go in the folder too. */
static char *const *tool_environment(Arena *arena) {
    VEC(char *) variables = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, "TMPDIR=", strlen("TMPDIR=")) != 0)
            VEC_PUSH(arena, &variables, *variable);
    VEC_PUSH(arena, &variables, "TMPDIR=.");
    VEC_PUSH(arena, &variables, NULL);
    return variables.items;
}

/* Gives 0, or the number of an error. */
static int spawn(const Scratch *scratch, const char *const *arguments, pid_t *child) {
    char *const *environment = tool_environment(scratch->diag->arena);
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    failure = posix_spawn_file_actions_addchdir_np(&actions, scratch->path);
    /* The tool inherits the lifeline, so that the cleaner waits for one that outlives rnnc. */
    if (!failure && scratch->lifeline >= 0)
        failure = posix_spawn_file_actions_adddup2(&actions, scratch->lifeline, scratch->lifeline);
    if (!failure)
        failure = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_name,
                                                   O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    if (!failure)
        failure = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (!failure)
        failure = posix_spawnp(child, arguments[0], &actions, NULL, (char *const *)arguments,
                               environment);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool keep_log(void *data, const void *bytes, size_t length) {
    text_append_bytes(data, bytes, length < LONGEST_LOG ? length : LONGEST_LOG);
    return false;
}

bool scratch_run(Scratch *scratch, const char *const *arguments) {
    pid_t child = 0;
    int failure = spawn(scratch, arguments, &child);
    if (failure)
        return diag_error(scratch->diag, NULL,
                          "cannot run '%s': %s; linking a model needs the target's C toolchain",
                          arguments[0], strerror(failure));
    int status = 0;
    pid_t waited = await(child, &status);
    if (waited == child && status == 0)
        return true;

    Text log = {.arena = scratch->diag->arena};
    scratch_read(scratch, log_name, keep_log, &log);
    /* A host that ignores SIGCHLD takes the status away. The tools are silent when they succeed. */
    if (waited < 0 && log.length == 0)
        return true;
    int length = (int)log.length - (log.length > 0);
    return diag_error(scratch->diag, NULL, "'%s' failed%s%.*s", arguments[0], length ? ":\n" : "",
                      length, text_string(&log));
}
