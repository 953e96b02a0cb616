/* A small stateful model on each engine, for tests of the public runtime. */
#ifndef RNNC_TESTS_UNIT_STREAM_H
#define RNNC_TESTS_UNIT_STREAM_H

#include "rnnc/compiler.h"

typedef enum { STREAM_VM, STREAM_JIT, STREAM_LIBRARY } StreamEngine;

/* 3, or 1 in a build without LLVM. */
int stream_engine_count(void);

/* The model's methods, of which each takes f32[T, B, STREAM_WIDTH]. */
enum {
    STREAM_FORWARD, /* a recurrence, whose state starts as None; it fails after an input over 100 */
    STREAM_POSITIVE, /* the positive inputs, however many there are */
};

enum { STREAM_WIDTH = 256 };

RnncOptions stream_options(void);

/* A path in a folder that is removed after the test. */
const char *stream_temporary_path(const char *name);

/* These fail the test if they fail, and are released after it. */
RnncModel *stream_model(StreamEngine engine);
RnncInstance *stream_instance(const RnncModel *model);

typedef struct {
    RnncTensor input, output;
    RnncError error;
} StreamCall;

/* Misaligned buffers for a call; the input depends on `seed`. */
StreamCall *stream_prepare(int64_t steps, int64_t batch, int seed);

RnncStatus stream_forward(RnncInstance *instance, StreamCall *call);

/* A hash of the result of `count` calls of `forward` in a row, which must succeed. */
uint64_t stream_digest(RnncInstance *instance, StreamCall *call, int count);

#endif
