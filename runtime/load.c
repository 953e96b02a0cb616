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
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { HOST_MACHINE = EM_X86_64 };
#else
enum { HOST_MACHINE = EM_AARCH64 };
#endif

/* Past this, a copy would slow the load down, and cost each process the memory that they share. */
enum { MOST_COPIED_BYTES = 4 << 20 };

static RnncStatus file_error(RnncError *error, const char *path, const char *reason) {
    return rt_error(error, RNNC_ERROR_FILE, "cannot load %s: %s", path, reason);
}

static bool read_at(int file, void *data, size_t bytes, uint64_t offset) {
    return offset <= INT64_MAX && pread(file, data, bytes, (off_t)offset) == (ssize_t)bytes;
}

static bool is_lfs_pointer(int file) {
    static const char opening[] = "version https://git-lfs";
    char start[sizeof(opening)] = "";
    return read_at(file, start, strlen(opening), 0) && strcmp(start, opening) == 0;
}

/* Why the dynamic linker must not be given this file, or NULL. It maps segments without looking at
 * the file's length, so a copy that was cut short would kill the host with SIGBUS. */
static const char *find_fault(int file, struct stat *status) {
    Elf64_Ehdr header;
    if (fstat(file, status) != 0 || !S_ISREG(status->st_mode))
        return "it is not a regular file";
    if (!read_at(file, &header, sizeof(header), 0) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
        return is_lfs_pointer(file)
                   ? "it is a Git LFS pointer; run 'git lfs pull' to fetch the file"
                   : "it is not a shared library";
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
static void *open_library(const char *absolute_path, uint64_t inode) {
    char name[2 * sizeof(inode) * CHAR_BIT + PATH_MAX], *end = name;
    for (; inode != 0; inode >>= 1)
        end = stpcpy(end, inode & 1 ? "/." : "/");
    stpcpy(end, absolute_path);
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

/* A copy must neither get around a noexec mount, nor raise SIGXFSZ. */
static bool may_copy(int file, off_t bytes) {
    struct statvfs mount;
    struct rlimit file_size;
    return bytes <= MOST_COPIED_BYTES && fstatvfs(file, &mount) == 0 &&
           !(mount.f_flag & ST_NOEXEC) && getrlimit(RLIMIT_FSIZE, &file_size) == 0 &&
           (rlim_t)bytes <= file_size.rlim_cur;
}

/* Loads a copy in memory, which no write to the file can reach. NULL if the system allows none. */
static void *open_copy(int file, off_t bytes) {
    /* Not "self": a debugger would take that for its own process. */
    char process[32] = "", path[64];
    if (readlink("/proc/self", process, sizeof(process) - 1) < 0)
        return NULL;
    int copy = memfd_create("rnnc model", MFD_CLOEXEC);
    if (copy < 0)
        return NULL;
    snprintf(path, sizeof(path), "/proc/%s/fd/%d", process, copy);
    off_t done = 0;
    while (done < bytes && sendfile(copy, file, &done, (size_t)(bytes - done)) > 0)
        continue;
    struct stat status;
    void *library =
        done == bytes && !find_fault(copy, &status) ? open_library(path, status.st_ino) : NULL;
    close(copy);
    return library;
}

static RnncStatus open_model(int file, const char *path, void **library, RnncError *error) {
    struct stat status;
    const char *fault = find_fault(file, &status);
    if (fault)
        return file_error(error, path, fault);
    *library = may_copy(file, status.st_size) ? open_copy(file, status.st_size) : NULL;
    if (*library)
        return RNNC_OK;

    char absolute_path[PATH_MAX];
    if (!realpath(path, absolute_path))
        return file_error(error, path, strerror(errno));
    *library = open_library(absolute_path, status.st_ino);
    if (*library)
        return RNNC_OK;
    const char *reason = dlerror();
    file_error(error, path, reason ? reason : "out of memory");
    dlerror(); /* a second call frees the message */
    return RNNC_ERROR_FILE;
}

static void unload(void *library) {
    dlclose(library);
}

RnncStatus rnnc_model_load(const char *path, RnncModel **model, RnncError *error) {
    if (!model)
        return rt_null_argument(error, "place for the model");
    *model = NULL;
    if (!path)
        return rt_null_argument(error, "path");
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return file_error(error, path, strerror(errno));
    void *library = NULL;
    RnncStatus status = open_model(file, path, &library, error);
    close(file);
    if (status != RNNC_OK)
        return status;
    const RnncDescriptor *(*describe)(void) = dlsym(library, RNNC_DESCRIPTOR_SYMBOL);
    if (!describe) {
        unload(library);
        return file_error(error, path, "it is not a model that rnnc compiled");
    }
    return rt_model_create(describe(), unload, library, model, error);
}
