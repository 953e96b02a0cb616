/* The promises of include/rnnc/runtime.h, on every engine. */
#include "runtime/cpu.h"
#include "runtime/element.h"
#include "runtime/program.h"
#include "tests/unit/stream.h"
#include "tests/unit/suite.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ck_assert_mentions(error, text)                                                            \
    ck_assert_msg(strstr((error).message, text), "no \"%s\" in: %s", text, (error).message)

static int64_t calls_made(const RnncModel *model, const RnncInstance *instance) {
    const RnncInfo *info = rnnc_model_info(model);
    int index = 0;
    while (index < info->state_count && strcmp(info->states[index].name, "calls") != 0)
        index++;
    RnncTensor state;
    ck_assert_int_eq(rnnc_instance_state(instance, index, &state, NULL), RNNC_OK);
    return *(const int64_t *)state.data;
}

static void check_state_is_carried_reset_and_copied(const RnncModel *model) {
    RnncInstance *instance = stream_instance(model), *twin = stream_instance(model);
    StreamCall *call = stream_prepare(2, 3, 0);
    uint64_t first = stream_digest(instance, call, 1);
    ck_assert_int_eq(rnnc_instance_copy(twin, instance, NULL), RNNC_OK);
    uint64_t second = stream_digest(instance, call, 1);
    ck_assert(second != first);
    ck_assert(stream_digest(twin, call, 1) == second);
    ck_assert_int_eq(calls_made(model, instance), 2);

    StreamCall *wider = stream_prepare(2, 4, 0);
    ck_assert_int_eq(stream_forward(instance, wider), RNNC_ERROR_MODEL);
    rnnc_instance_reset(instance);
    stream_digest(instance, wider, 1);
    rnnc_instance_reset(instance);
    ck_assert(stream_digest(instance, call, 1) == first);
}

static void check_a_failed_call_leaves_state(const RnncModel *model) {
    RnncInstance *instance = stream_instance(model);
    StreamCall *call = stream_prepare(2, 3, 0), *loud = stream_prepare(2, 3, 1);
    ((RtF32 *)loud->input.data)[5] = 101;
    for (int round = 0; round < 2; round++) {
        ck_assert_int_eq(stream_forward(instance, loud), RNNC_ERROR_MODEL);
        ck_assert_mentions(loud->error, "stream.py:25:");
        ck_assert_mentions(loud->error, "1 inputs are too loud");
        ck_assert_int_eq(calls_made(model, instance), round);
        ck_assert(stream_digest(instance, call, 1) ==
                  stream_digest(stream_instance(model), call, round + 1));
    }
}

static void check_results_that_depend_on_data(const RnncModel *model) {
    RnncInstance *instance = stream_instance(model);
    StreamCall *call = stream_prepare(1, 1, 0);
    memset(call->input.data, 0, rnnc_tensor_bytes(&call->input));
    RnncTensor result = {0};
    ck_assert_int_eq(rnnc_model_find_method(model, "positive"), STREAM_POSITIVE);
    ck_assert_int_eq(rnnc_result_shapes(instance, STREAM_POSITIVE, &call->input, &result, NULL),
                     RNNC_OK);
    ck_assert(result.rank == 1 && result.shape[0] == -1);
    for (int count = 0; count < 40; count++) {
        ck_assert_int_eq(rnnc_call(instance, STREAM_POSITIVE, &call->input, &result, NULL),
                         RNNC_OK);
        ck_assert_int_eq(result.shape[0], count);
        ck_assert(count == 0 || ((const float *)result.data)[count - 1] == (float)count);
        ((RtF32 *)call->input.data)[count] = (float)count + 1;
    }
}

static void expect_refusal(RnncInstance *instance, StreamCall call, RnncStatus status,
                           const char *text) {
    ck_assert_int_eq(stream_forward(instance, &call), status);
    ck_assert_mentions(call.error, text);
}

static void check_bad_arguments_are_refused(const RnncModel *model) {
    RnncInstance *instance = stream_instance(model);
    const StreamCall *good = stream_prepare(2, 3, 0);
    StreamCall call = *good;
    call.input.shape[2] = 5;
    expect_refusal(instance, call, RNNC_ERROR_ARGUMENT,
                   "must be f32[T, B, 256], but it is f32[2, 3, 5]");
    call = *good, call.input.type = RNNC_F64;
    expect_refusal(instance, call, RNNC_ERROR_ARGUMENT, "it is f64[2, 3, 256]");
    call = *good, call.input.rank = 99;
    expect_refusal(instance, call, RNNC_ERROR_ARGUMENT, "rank 99");
    call = *good, call.input.shape[0] = -2;
    expect_refusal(instance, call, RNNC_ERROR_ARGUMENT, "negative");
    call = *good, call.input.shape[0] = INT64_MAX / 4;
    expect_refusal(instance, call, RNNC_ERROR_ARGUMENT, "overflows");
    call = *good, call.input.data = NULL;
    expect_refusal(instance, call, RNNC_ERROR_ARGUMENT, "has no data");
    call = *good, call.output.shape[0] = 1;
    expect_refusal(instance, call, RNNC_ERROR_ARGUMENT, "axis 0 must be 2");

    call = *good;
    ck_assert_int_eq(rnnc_call(instance, 2, &call.input, &call.output, NULL), RNNC_ERROR_ARGUMENT);
    ck_assert_int_eq(rnnc_call(NULL, 0, &call.input, &call.output, NULL), RNNC_ERROR_ARGUMENT);
    ck_assert_int_eq(rnnc_instance_set_threads(instance, 0, NULL), RNNC_ERROR_ARGUMENT);
    ck_assert_int_eq(calls_made(model, instance), 0);
}

static void check_the_floating_point_mode_is_restored(const RnncModel *model) {
    RnncInstance *instance = stream_instance(model);
    StreamCall *call = stream_prepare(1, 1, 0);
    volatile float tiny = 0x1p-130F;
    memset(call->input.data, 0, rnnc_tensor_bytes(&call->input));
    *(RtF32 *)call->input.data = tiny;
    RnncTensor result;
    ck_assert_int_eq(rnnc_call(instance, STREAM_POSITIVE, &call->input, &result, NULL), RNNC_OK);
    ck_assert_int_eq(result.shape[0], 0);
    ck_assert(tiny * 0x1p10F == 0x1p-120F);
    *(RtF32 *)call->input.data = 101;
    ck_assert_int_eq(stream_forward(instance, call), RNNC_ERROR_MODEL);
    ck_assert(tiny * 0x1p10F == 0x1p-120F);
}

typedef struct {
    RnncInstance *instance;
    StreamCall *call;
    uint64_t digest;
} Stream;

static void *run_stream(void *data) {
    Stream *stream = data;
    stream->digest = stream_digest(stream->instance, stream->call, 20);
    return NULL;
}

static void check_streams_do_not_meet(const RnncModel *model) {
    Stream streams[2];
    pthread_t threads[2];
    for (int index = 0; index < 2; index++)
        streams[index] = (Stream){stream_instance(model), stream_prepare(3, 2 + index, index), 0};
    for (int index = 0; index < 2; index++)
        ck_assert_int_eq(pthread_create(&threads[index], NULL, run_stream, &streams[index]), 0);
    for (int index = 0; index < 2; index++) {
        pthread_join(threads[index], NULL);
        ck_assert(streams[index].digest ==
                  stream_digest(stream_instance(model), streams[index].call, 20));
    }
}

static void check_threads_repeat_their_results_across_a_fork(const RnncModel *model) {
    RnncInstance *instance = stream_instance(model);
    StreamCall *call = stream_prepare(20, 16, 0);
    ck_assert_int_eq(rnnc_instance_set_threads(instance, 3, NULL), RNNC_OK);
    uint64_t digest = stream_digest(instance, call, 2);
    rnnc_instance_reset(instance);
#ifndef __SANITIZE_THREAD__ /* which forbids threads in the child of a threaded process */
    pid_t child = fork();
    if (child == 0)
        _exit(stream_digest(instance, call, 2) != digest);
    int status = -1;
    waitpid(child, &status, 0);
    ck_assert_int_eq(status, 0);
#endif
    ck_assert(stream_digest(instance, call, 2) == digest);
}

START_TEST(each_engine_keeps_the_promises) {
    for (int engine = 0, count = stream_engine_count(); engine < count; engine++) {
        const RnncModel *model = stream_model((StreamEngine)engine);
        check_state_is_carried_reset_and_copied(model);
        check_a_failed_call_leaves_state(model);
        check_results_that_depend_on_data(model);
        check_bad_arguments_are_refused(model);
        check_the_floating_point_mode_is_restored(model);
        check_streams_do_not_meet(model);
        check_threads_repeat_their_results_across_a_fork(model);
    }
}
END_TEST

static int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(tasks);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

START_TEST(threads_start_only_when_asked) {
    int before = count_threads();
    RnncInstance *instance = stream_instance(stream_model(STREAM_VM));
    stream_digest(instance, stream_prepare(20, 16, 0), 1);
    ck_assert_int_eq(count_threads(), before);
    ck_assert_int_eq(rnnc_instance_set_threads(instance, 3, NULL), RNNC_OK);
    ck_assert_int_ge(count_threads(), before + 2);
}
END_TEST

START_TEST(state_is_copied_only_within_a_model) {
    RnncError error;
    RnncStatus status = rnnc_instance_copy(stream_instance(stream_model(STREAM_VM)),
                                           stream_instance(stream_model(STREAM_VM)), &error);
    ck_assert_int_eq(status, RNNC_ERROR_ARGUMENT);
    ck_assert_mentions(error, "one model");
}
END_TEST

START_TEST(a_newer_cpu_or_abi_is_an_error) {
    RtProgram program = {.descriptor = RT_DESCRIPTOR(&program),
                         .info.cpu_features = "future",
                         .cpu_level = rt_cpu_level() + 1};
    RnncModel *model;
    RnncInstance *instance;
    RnncError error;
    ck_assert_int_eq(rnnc_model_from_descriptor(&program.descriptor, &model, &error), RNNC_OK);
    ck_assert_int_eq(rnnc_instance_create(model, &instance, &error), RNNC_ERROR_UNSUPPORTED);
    ck_assert_mentions(error, "future");
    rnnc_model_destroy(model);
    program.descriptor.abi_version++;
    ck_assert_int_eq(rnnc_model_from_descriptor(&program.descriptor, &model, &error),
                     RNNC_ERROR_UNSUPPORTED);
}
END_TEST

START_TEST(a_result_that_overflows_is_an_error) {
    const char source[] = "def tile(x, n):\n    return x.repeat(n, n)\n";
    RnncOptions options = RNNC_OPTIONS_INIT;
    options.source = (RnncFile){"tile.py", source, strlen(source)};
    options.model = "tile";
    options.entries = &(RnncEntry){NULL, "f32[4], int"};
    options.entry_count = 1;
    RnncModel *model;
    RnncInstance *instance;
    RnncError error;
    ck_assert_msg(rnnc_compile(&options, RNNC_ENGINE_VM, &model, &error) == RNNC_OK, "%s",
                  error.message);
    ck_assert_int_eq(rnnc_instance_create(model, &instance, &error), RNNC_OK);
    for (int64_t n = 1 << 30; n <= INT64_MAX / 4; n *= 4) {
        RnncTensor inputs[] = {{NULL, RNNC_F32, 1, {4}}, {&n, RNNC_I64, 0, {0}}}, output;
        ck_assert_int_eq(rnnc_result_shapes(instance, 0, inputs, &output, &error),
                         RNNC_ERROR_MEMORY);
        ck_assert_mentions(error, "overflows");
    }
    rnnc_instance_destroy(instance);
    rnnc_model_destroy(model);
}
END_TEST

static uint64_t load_and_digest(const char *path, RnncModel **model) {
    RnncError error;
    RnncInstance *instance;
    ck_assert_msg(*model || rnnc_model_load(path, model, &error) == RNNC_OK, "%s", error.message);
    ck_assert_int_eq(rnnc_instance_create(*model, &instance, NULL), RNNC_OK);
    uint64_t digest = stream_digest(instance, stream_prepare(2, 1, 0), 1);
    rnnc_instance_destroy(instance);
    return digest;
}

START_TEST(a_loaded_library_may_be_replaced) {
    if (stream_engine_count() == 1)
        return;
    const char *path = stream_temporary_path("libstream.so");
    RnncOptions options = stream_options();
    RnncModel *old = NULL, *newer = NULL;
    ck_assert_int_eq(rnnc_compile_to_file(&options, RNNC_FORMAT_SHARED, path, NULL), RNNC_OK);
    uint64_t digest = load_and_digest(path, &old);
    options.seed = 1;
    ck_assert_int_eq(rnnc_compile_to_file(&options, RNNC_FORMAT_SHARED, path, NULL), RNNC_OK);
    ck_assert(load_and_digest(path, &newer) != digest);
    ck_assert(load_and_digest(path, &old) == digest);
    digest = load_and_digest(path, &newer);
    ck_assert_int_eq(truncate(path, 20000), 0); /* as cp begins */
    ck_assert(load_and_digest(path, &newer) == digest);
    rnnc_model_destroy(old);
    rnnc_model_destroy(newer);

    RnncError error;
    ck_assert_int_eq(rnnc_model_load(path, &old, &error), RNNC_ERROR_FILE);
    ck_assert_mentions(error, "truncated");
    ck_assert_int_eq(rnnc_model_load(options.source.path, &old, &error), RNNC_ERROR_FILE);
    ck_assert_mentions(error, "not a shared library");
    FILE *pointer = fopen(path, "w");
    fputs("version https://git-lfs.github.com/spec/v1\n", pointer);
    fclose(pointer);
    ck_assert_int_eq(rnnc_model_load(path, &old, &error), RNNC_ERROR_FILE);
    ck_assert_mentions(error, "git lfs pull");
}
END_TEST

START_TEST(a_library_that_cannot_be_copied_may_be_moved_over) {
    if (stream_engine_count() == 1)
        return;
    const char *paths[] = {stream_temporary_path("libold.so"), stream_temporary_path("libnew.so")};
    RnncOptions options = stream_options();
    for (; options.seed < COUNT_OF(paths); options.seed++)
        ck_assert_int_eq(
            rnnc_compile_to_file(&options, RNNC_FORMAT_SHARED, paths[options.seed], NULL), RNNC_OK);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, usual.rlim_max}), 0);
    RnncModel *old = NULL, *newer = NULL;
    uint64_t digest = load_and_digest(paths[0], &old);
    ck_assert_int_eq(rename(paths[1], paths[0]), 0);
    ck_assert(load_and_digest(paths[0], &newer) != digest);
    ck_assert(load_and_digest(paths[0], &old) == digest);
    setrlimit(RLIMIT_FSIZE, &usual);
    rnnc_model_destroy(old);
    rnnc_model_destroy(newer);
}
END_TEST

static void add_share(void *total, const char *line, double share) {
    ck_assert_ptr_nonnull(line);
    *(double *)total += strncmp(line, "stream.py:", strlen("stream.py:")) == 0 ? share : 0;
}

START_TEST(the_profile_names_source_lines) {
    RnncInstance *instance = stream_instance(stream_model(STREAM_VM));
    StreamCall *call = stream_prepare(20, 4, 0);
    double total = 0;
    while (total == 0) /* a busy machine may not let the sampler run */
        ck_assert_int_eq(rnnc_profile(instance, STREAM_FORWARD, &call->input, &call->output, 0.05,
                                      add_share, &total, NULL),
                         RNNC_OK);
    ck_assert_double_le(total, 1.000001);
}
END_TEST

int main(void) {
    return SUITE_RUN("instance", each_engine_keeps_the_promises, threads_start_only_when_asked,
                     state_is_copied_only_within_a_model, a_newer_cpu_or_abi_is_an_error,
                     a_result_that_overflows_is_an_error, a_loaded_library_may_be_replaced,
                     a_library_that_cannot_be_copied_may_be_moved_over,
                     the_profile_names_source_lines);
}
