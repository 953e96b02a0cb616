#include "tests/unit/stream.h"

#include "runtime/element.h"
#include "support/map.h"
#include "tests/unit/suite.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

RnncOptions stream_options(void) {
    static const RnncEntry entries[] = {{"forward", "f32[T, B, 256]"},
                                        {"positive", "f32[T, B, 256]"}};
    RnncOptions options = RNNC_OPTIONS_INIT;
    options.source.path = "tests/models/stream.py";
    options.model = "Stream(256)";
    options.entries = entries;
    options.entry_count = COUNT_OF(entries);
    options.random_weights = true;
    return options;
}

static void discard(void *data, const char *text, size_t length) {
    (void)data, (void)text, (void)length;
}

int stream_engine_count(void) {
    RnncOptions options = stream_options();
    RnncStatus status = rnnc_compile_to_text(&options, RNNC_FORMAT_LLVM, discard, NULL, NULL);
    return status == RNNC_ERROR_UNSUPPORTED ? 1 : 3;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void *path) {
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *stream_temporary_path(const char *name) {
    const char *parent = getenv("TMPDIR");
    char *folder = arena_printf(test_arena, "%s/rnnc-test-XXXXXX", parent ? parent : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    arena_defer(test_arena, remove_folder, folder);
    return arena_printf(test_arena, "%s/%s", folder, name);
}

static void destroy_model(void *model) {
    rnnc_model_destroy(model);
}

static void destroy_instance(void *instance) {
    rnnc_instance_destroy(instance);
}

RnncModel *stream_model(StreamEngine engine) {
    RnncOptions options = stream_options();
    RnncError error;
    RnncModel *model = NULL;
    RnncStatus status;
    if (engine == STREAM_LIBRARY) {
        const char *path = stream_temporary_path("libstream.so");
        status = rnnc_compile_to_file(&options, RNNC_FORMAT_SHARED, path, &error);
        if (status == RNNC_OK)
            status = rnnc_model_load(path, &model, &error);
    } else {
        status = rnnc_compile(&options, engine == STREAM_VM ? RNNC_ENGINE_VM : RNNC_ENGINE_JIT,
                              &model, &error);
    }
    ck_assert_msg(status == RNNC_OK, "%s", error.message);
    arena_defer(test_arena, destroy_model, model);
    return model;
}

RnncInstance *stream_instance(const RnncModel *model) {
    RnncInstance *instance;
    RnncError error;
    ck_assert_msg(rnnc_instance_create(model, &instance, &error) == RNNC_OK, "%s", error.message);
    arena_defer(test_arena, destroy_instance, instance);
    return instance;
}

StreamCall *stream_prepare(int64_t steps, int64_t batch, int seed) {
    StreamCall *call = ARENA_NEW(test_arena, StreamCall);
    int64_t count = steps * batch * STREAM_WIDTH;
    call->input = call->output = (RnncTensor){NULL, RNNC_F32, 3, {steps, batch, STREAM_WIDTH}};
    call->input.data = (char *)ARENA_ARRAY(test_arena, float, count + 1) + 1;
    call->output.data = (char *)ARENA_ARRAY(test_arena, float, count + 1) + 3;
    for (int64_t i = 0; i < count; i++)
        ((RtF32 *)call->input.data)[i] = sinf((float)(i + seed));
    return call;
}

RnncStatus stream_forward(RnncInstance *instance, StreamCall *call) {
    return rnnc_call(instance, STREAM_FORWARD, &call->input, &call->output, &call->error);
}

uint64_t stream_digest(RnncInstance *instance, StreamCall *call, int count) {
    for (int index = 0; index < count; index++)
        if (stream_forward(instance, call) != RNNC_OK)
            ck_abort_msg("%s", call->error.message);
    return hash_bytes(call->output.data, rnnc_tensor_bytes(&call->output));
}
