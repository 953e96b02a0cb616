/* Fails each allocation in turn, and shows that a reserved call makes none.
 *
 * This program replaces the allocator for itself and for every library that it loads. */
#include "formats/identify.h"
#include "formats/safetensors.h"
#include "formats/zip.h"
#include "tests/unit/stream.h"
#include "tests/unit/suite.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zip.h>

/* The allocator underneath: a sanitizer's if there is one, else glibc's. It is in use before a
 * sanitizer is ready, so nothing on the way may be instrumented. */
#define UNDERLYING(Type, name, parameters)                                                         \
    Type __libc_##name parameters;                                                                 \
    __attribute__((weak)) Type __interceptor_##name parameters
UNDERLYING(void *, malloc, (size_t));
UNDERLYING(void *, calloc, (size_t, size_t));
UNDERLYING(void *, realloc, (void *, size_t));
UNDERLYING(void *, memalign, (size_t, size_t));
UNDERLYING(void, free, (void *));
#define NEXT(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
#define BARE __attribute__((no_sanitize("address", "thread", "undefined")))
#define REPLACES BARE __attribute__((visibility("default")))

extern const char __executable_start[], etext[];

static struct {
    bool is_counting;
    bool spares_libraries; /* LLVM ends the process when it gets no memory */
    long made, doomed;     /* allocation number `doomed` fails */
    const void *refused;   /* the code that asked for it */
    long live;
} heap;

/* This program counts leaks itself, and its wrappers hide the dynamic linker from LeakSanitizer. */
REPLACES int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void) {
    return 1;
}

#define CALLER __builtin_return_address(0)

BARE static bool is_watched(const char *caller) {
    bool is_ours = caller >= __executable_start && caller < etext;
    return heap.is_counting && (is_ours || !heap.spares_libraries);
}

BARE static bool fails(const void *caller) {
    if (!is_watched(caller) || heap.made++ != heap.doomed)
        return false;
    heap.refused = caller;
    errno = ENOMEM;
    return true;
}

BARE static void *counted(const void *caller, void *memory) {
    if (is_watched(caller) && memory)
        heap.live++;
    return memory;
}

REPLACES void *malloc(size_t size) {
    return fails(CALLER) ? NULL : counted(CALLER, NEXT(malloc)(size));
}

REPLACES void *calloc(size_t nmemb, size_t size) {
    return fails(CALLER) ? NULL : counted(CALLER, NEXT(calloc)(nmemb, size));
}

REPLACES void *aligned_alloc(size_t alignment, size_t size) {
    return fails(CALLER) ? NULL : counted(CALLER, NEXT(memalign)(alignment, size));
}

REPLACES void *realloc(void *ptr, size_t size) {
    if (fails(CALLER))
        return NULL;
    return ptr ? NEXT(realloc)(ptr, size) : counted(CALLER, NEXT(malloc)(size));
}

REPLACES void free(void *ptr) {
    if (is_watched(CALLER) && ptr)
        heap.live--;
    NEXT(free)(ptr);
}

static void start_counting(long doomed) {
    heap.made = heap.live = 0;
    heap.doomed = doomed;
    heap.is_counting = true;
}

/* glibc's dlopen and libzip leak when they get no memory themselves. */
static bool may_leak(const void *code) {
    Dl_info where;
    return dladdr(code, &where) &&
           ((uintptr_t)where.dli_fbase == getauxval(AT_BASE) || strstr(where.dli_fname, "libzip"));
}

/* Runs `job` with its first allocation failing, then its second, and so on until it needs no more.
 * The job releases what it made. Returns how many times it failed. */
typedef RnncStatus Job(void *data, RnncError *error);

static int fail_each_allocation(Job *job, void *data) {
    RnncError error;
    ck_assert_msg(job(data, &error) == RNNC_OK, "%s",
                  error.message); /* and libc fills its caches */
    int failures = 0;
    for (long doomed = 0;; doomed++) {
        error.message[0] = '\0';
        start_counting(doomed);
        RnncStatus status = job(data, &error);
        heap.is_counting = false;
        bool is_excused = heap.made > doomed && may_leak(heap.refused);
        ck_assert_msg(is_excused || heap.live <= 0, "failing allocation %ld (%s) leaks %ld", doomed,
                      error.message, heap.live);
        if (heap.made <= doomed) {
            ck_assert_msg(status == RNNC_OK, "%s", error.message);
            return failures;
        }
        ck_assert_msg(status == RNNC_OK || error.message[0], "allocation %ld: no message", doomed);
        failures += status != RNNC_OK;
    }
}

static RnncStatus compile(void *engine, RnncError *error) {
    RnncOptions options = stream_options();
    RnncModel *model = NULL;
    RnncStatus status = rnnc_compile(&options, *(RnncEngine *)engine, &model, error);
    rnnc_model_destroy(model);
    return status;
}

static RnncStatus compile_to_file(void *path, RnncError *error) {
    RnncOptions options = stream_options();
    return rnnc_compile_to_file(&options, RNNC_FORMAT_SHARED, path, error);
}

START_TEST(a_compile_survives_each_failed_allocation) {
    ck_assert_int_gt(fail_each_allocation(compile, &(RnncEngine){RNNC_ENGINE_VM}), 2);
    if (stream_engine_count() == 1)
        return;
    const char *path = stream_temporary_path("libstream.so");
    heap.spares_libraries = true;
    ck_assert_int_gt(fail_each_allocation(compile, &(RnncEngine){RNNC_ENGINE_JIT}), 2);
    ck_assert_int_gt(fail_each_allocation(compile_to_file, (void *)path), 2);
    heap.spares_libraries = false;
}
END_TEST

/* Reading weight files goes through jansson and libzip, whose allocations fail here too. */
typedef struct {
    Diag diag;
    const char *path;
    bool (*read)(Diag *diag, const FormatFile *file);
} Reading;

static const char weight_name[] = "encoder.weight"; /* its closing quote is the 16th byte */
static const float numbers[] = {1, 2, 3};

static bool read_safetensors(Diag *diag, const FormatFile *file) {
    FormatTensors tensors = {0};
    if (!format_read_safetensors(diag, file, &tensors))
        return false;
    if (tensors.count != 1 || strcmp(tensors.items[0].name, weight_name) != 0 ||
        tensors.items[0].shape[0] != COUNT_OF(numbers))
        abort();
    return true;
}

static bool read_zip(Diag *diag, const FormatFile *file) {
    if (format_identify(diag->arena, file) != FORMAT_CHECKPOINT)
        return format_refuse(diag, file, "a checkpoint");
    const FormatZip *zip = format_open_zip(format_new_reader(diag, file));
    FormatFile entry;
    if (!zip || !format_read_zip_entry(zip, "data.pkl", &entry))
        return false;
    if (entry.length != sizeof(numbers) ||
        memcmp(entry.bytes, (const char *)numbers, entry.length) != 0)
        abort();
    return true;
}

static bool read_guarded(void *data) {
    Reading *reading = data;
    FormatFile file;
    return format_read_file(&reading->diag, reading->path, &file) &&
           reading->read(&reading->diag, &file);
}

/* A sound file must not be called damaged. */
static RnncStatus read_file(void *data, RnncError *error) {
    Reading reading = *(const Reading *)data;
    Arena *arena = reading.diag.arena = arena_create();
    bool succeeded = arena && arena_guard(arena, read_guarded, &reading);
    bool is_blamed_on_memory = !arena || arena_exhausted(arena);
    snprintf(error->message, sizeof(error->message), "%s",
             is_blamed_on_memory || succeeded ? "out of memory" : reading.diag.message);
    arena_destroy(arena);
    if (!succeeded && !is_blamed_on_memory) {
        heap.is_counting = false;
        ck_abort_msg("allocation %ld: %s", heap.doomed, error->message);
    }
    return succeeded ? RNNC_OK : RNNC_ERROR_MEMORY;
}

START_TEST(reading_safetensors_survives_each_failed_allocation) {
    Reading reading = {.path = stream_temporary_path("weights"), .read = read_safetensors};
    FormatTensor tensor = {weight_name, DTYPE_F32, 1, {COUNT_OF(numbers)}, numbers};
    ck_assert(format_write_safetensors(&(Diag){.arena = test_arena}, reading.path,
                                       &(FormatTensors){.items = &tensor, .count = 1}));
    ck_assert_int_gt(fail_each_allocation(read_file, &reading), 5);
}
END_TEST

START_TEST(reading_a_zip_survives_each_failed_allocation) {
    Reading reading = {.path = stream_temporary_path("weights"), .read = read_zip};
    zip_t *zip = zip_open(reading.path, ZIP_CREATE, NULL);
    zip_file_add(zip, "archive/data.pkl", zip_source_buffer(zip, numbers, sizeof(numbers), 0), 0);
    ck_assert_int_eq(zip_close(zip), 0);
    ck_assert_int_gt(fail_each_allocation(read_file, &reading), 5);
}
END_TEST

static RnncStatus load(void *path, RnncError *error) {
    RnncModel *model = NULL;
    RnncInstance *instance = NULL;
    RnncStatus status = rnnc_model_load(path, &model, error);
    if (status == RNNC_OK)
        status = rnnc_instance_create(model, &instance, error);
    rnnc_instance_destroy(instance);
    rnnc_model_destroy(model);
    return status;
}

START_TEST(a_load_survives_each_failed_allocation) {
    if (stream_engine_count() == 1)
        return;
    const char *path = stream_temporary_path("libstream.so");
    RnncOptions options = stream_options();
    ck_assert_int_eq(rnnc_compile_to_file(&options, RNNC_FORMAT_SHARED, path, NULL), RNNC_OK);
    ck_assert_int_gt(fail_each_allocation(load, (void *)path), 5);
}
END_TEST

typedef struct {
    const RnncModel *model;
    StreamCall *shorter, *longer;
    uint64_t digest;
    bool went_wrong;
} Stream;

/* One step of a stream: after a failure it is tried again, which must work. */
#define RETRY(status, step)                                                                        \
    do {                                                                                           \
        if ((step) != RNNC_OK) {                                                                   \
            (status) = RNNC_ERROR_MEMORY;                                                          \
            stream->went_wrong |= (step) != RNNC_OK;                                               \
        }                                                                                          \
    } while (0)

static RnncStatus run_stream(void *data, RnncError *error) {
    Stream *stream = data;
    StreamCall *shorter = stream->shorter, *longer = stream->longer;
    RnncInstance *instance, *twin;
    RnncTensor positive;
    RnncStatus status = RNNC_OK;
    RETRY(status, rnnc_instance_create(stream->model, &instance, error));
    RETRY(status, rnnc_instance_create(stream->model, &twin, error));
    RETRY(status, rnnc_call(instance, STREAM_FORWARD, &shorter->input, &shorter->output, error));
    RETRY(status, rnnc_call(instance, STREAM_POSITIVE, &longer->input, &positive, error));
    RETRY(status, rnnc_call(instance, STREAM_FORWARD, &longer->input, &longer->output, error));
    RETRY(status, rnnc_instance_copy(twin, instance, error));
    RETRY(status, rnnc_reserve(twin, STREAM_FORWARD, &shorter->input, error));
    uint64_t digest = stream_digest(twin, shorter, 1);
    stream->went_wrong |= stream->digest != 0 && digest != stream->digest;
    stream->digest = digest;
    rnnc_instance_destroy(instance);
    rnnc_instance_destroy(twin);
    return status;
}

START_TEST(an_instance_survives_each_failed_allocation) {
    for (int engine = 0, count = stream_engine_count(); engine < count; engine++) {
        Stream stream = {stream_model((StreamEngine)engine), stream_prepare(1, 2, 0),
                         stream_prepare(9, 2, 1), 0, false};
        ck_assert_int_gt(fail_each_allocation(run_stream, &stream), 10);
        ck_assert(!stream.went_wrong);
    }
}
END_TEST

/* From here on, any system call but the one that ends the process kills it. */
static bool forbid_system_calls(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {COUNT_OF(rules), rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

enum { REAL_TIME_KEPT, CALL_FAILED, CALL_ALLOCATED, NO_SECCOMP };

static int stream_in_real_time(RnncInstance *instance, StreamCall *call) {
    if (!forbid_system_calls())
        return NO_SECCOMP;
    start_counting(-1);
    for (int64_t batch = call->input.shape[1], longest = call->input.shape[0]; batch > 0; batch--) {
        rnnc_instance_reset(instance);
        for (int64_t steps = longest; steps > 0; steps /= 2) {
            call->input.shape[0] = steps;
            call->input.shape[1] = batch;
            if (rnnc_result_shapes(instance, STREAM_FORWARD, &call->input, &call->output, NULL) !=
                    RNNC_OK ||
                stream_forward(instance, call) != RNNC_OK)
                return CALL_FAILED;
        }
    }
    return heap.made > 0 || heap.live != 0 ? CALL_ALLOCATED : REAL_TIME_KEPT;
}

START_TEST(a_reserved_call_makes_no_allocation_or_system_call) {
    for (int engine = 0, count = stream_engine_count(); engine < count; engine++) {
        RnncInstance *instance = stream_instance(stream_model((StreamEngine)engine));
        StreamCall *call = stream_prepare(100, 3, 0);
        ck_assert_int_eq(rnnc_reserve(instance, STREAM_FORWARD, &call->input, NULL), RNNC_OK);
        pid_t child = fork();
        if (child == 0)
            syscall(SYS_exit_group, stream_in_real_time(instance, call));
        int status = -1;
        waitpid(child, &status, 0);
        ck_assert_msg(WIFEXITED(status), "engine %d made a system call", engine);
        ck_assert_int_eq(WEXITSTATUS(status), REAL_TIME_KEPT);
    }
}
END_TEST

int main(void) {
    return SUITE_RUN("allocation", a_compile_survives_each_failed_allocation,
                     reading_safetensors_survives_each_failed_allocation,
                     reading_a_zip_survives_each_failed_allocation,
                     a_load_survives_each_failed_allocation,
                     an_instance_survives_each_failed_allocation,
                     a_reserved_call_makes_no_allocation_or_system_call);
}
