/* Loads a compiled library. */
#include "runtime/error.h"
#include "runtime/model.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { HOST_MACHINE = EM_X86_64 };
#else
enum { HOST_MACHINE = EM_AARCH64 };
#endif

static RnncStatus file_error(RnncError *error, const char *path, const char *reason) {
    return rt_error(error, RNNC_ERROR_FILE, "cannot load %s: %s", path, reason);
}

static bool read_at(int file, void *data, size_t bytes, uint64_t offset) {
    return offset <= INT64_MAX && pread(file, data, bytes, (off_t)offset) == (ssize_t)bytes;
}

/* Why the dynamic linker must not be given this file, or NULL. It maps segments without looking at
 * the file's length, so a copy that was cut short would kill the host with SIGBUS. */
static const char *find_fault(int file, struct stat *status) {
    Elf64_Ehdr header;
    if (fstat(file, status) != 0 || !S_ISREG(status->st_mode))
        return "it is not a regular file";
    if (!read_at(file, &header, sizeof(header), 0) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
        return "it is not a shared library";
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != HOST_MACHINE)
        return "it was compiled for another architecture";
    uint64_t length = (uint64_t)status->st_size;
    for (uint64_t index = 0; index < header.e_phnum; index++) {
        Elf64_Phdr segment;
        if (!read_at(file, &segment, sizeof(segment), header.e_phoff + index * sizeof(segment)) ||
            segment.p_offset > length || segment.p_filesz > length - segment.p_offset)
            return "the file is truncated";
    }
    return NULL;
}

/* The dynamic linker recognises a loaded library by its name before it looks at the file, and so
 * would give the old model for a path that has since been replaced. Spelling the file's inode into
 * the name, as a run of "./" and "/", gives each file a name of its own; an inode is not reused
 * while it is mapped. */
static bool make_unique_name(char *name, size_t room, const char *path, uint64_t inode) {
    char absolute[PATH_MAX];
    if (!realpath(path, absolute))
        return false;
    char marks[2 * sizeof(inode) * CHAR_BIT + 1], *end = marks;
    for (; inode != 0; inode >>= 1)
        end = stpcpy(end, inode & 1 ? "/." : "/");
    *end = '\0';
    return (size_t)snprintf(name, room, "%s%s", marks, absolute) < room;
}

static void unload(void *library) {
    dlclose(library);
}

RnncStatus rnnc_model_load(const char *path, RnncModel **model, RnncError *error) {
    if (!path || !model)
        return rt_error(error, RNNC_ERROR_ARGUMENT, "the path or the place for the model is NULL");
    *model = NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return file_error(error, path, strerror(errno));
    struct stat status;
    const char *fault = find_fault(file, &status);
    close(file);
    if (fault)
        return file_error(error, path, fault);

    char name[PATH_MAX];
    if (!make_unique_name(name, sizeof(name), path, status.st_ino))
        return file_error(error, path, "its path cannot be resolved");
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *reason = dlerror();
        file_error(error, path, reason ? reason : "out of memory");
        dlerror(); /* a second call frees the message */
        return RNNC_ERROR_FILE;
    }
    const RnncDescriptor *(*describe)(void) = dlsym(library, RNNC_DESCRIPTOR_SYMBOL);
    if (!describe) {
        unload(library);
        return file_error(error, path, "it is not a model that rnnc compiled");
    }
    return rt_model_create(describe(), unload, library, model, error);
}
