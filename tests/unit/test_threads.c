/* Many threads compile, share, call and destroy models at once. This also runs under TSan. */
#include "rnnc/compiler.h"
#include "tests/unit/suite.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#ifdef RNNC_WITHOUT_LLVM
static const RnncEngine engines[] = {RNNC_ENGINE_VM};
#else
static const RnncEngine engines[] = {RNNC_ENGINE_VM, RNNC_ENGINE_JIT};
#endif

/* LLVM is not instrumented, so TSan misses the atomics that guard its lazy statics. */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void) {
    return "race:libLLVM";
}

/* Wide enough that a call is worth dividing among threads. */
enum { WORKERS = 4, STEPS = 6, WIDTH = 256, INPUTS = STEPS * WIDTH, OUTPUTS = 2 * INPUTS };

static RnncStatus compile(RnncEngine engine, RnncModel **model) {
    static const char source[] = "from torch import nn\n"
                                 "class Net(nn.GRU):\n"
                                 "    def forward(self, x):\n"
                                 "        return super().forward(x)[0]\n";
    RnncEntry entry = {NULL, "f32[T, 1, 256]"};
    RnncOptions options = RNNC_OPTIONS_INIT;
    options.source = (RnncFile){"net.py", source, sizeof(source) - 1};
    options.model = "Net(256, 256, bidirectional=True)";
    options.entries = &entry;
    options.entry_count = 1;
    options.random_weights = true;
    return rnnc_compile(&options, engine, model, NULL);
}

static bool call(const RnncModel *model, int threads, float *results) {
    float samples[INPUTS];
    for (int i = 0; i < INPUTS; i++)
        samples[i] = sinf((float)i);
    RnncTensor input = {samples, RNNC_F32, 3, {STEPS, 1, WIDTH}};
    RnncTensor output = {NULL, RNNC_F32, 3, {STEPS, 1, 2L * WIDTH}};
    output.data = results;
    RnncInstance *instance = NULL;
    bool succeeded = rnnc_instance_create(model, &instance, NULL) == RNNC_OK &&
                     rnnc_instance_set_threads(instance, threads, NULL) == RNNC_OK &&
                     rnnc_call(instance, 0, &input, &output, NULL) == RNNC_OK;
    rnnc_instance_destroy(instance);
    return succeeded;
}

typedef struct {
    pthread_t thread;
    RnncEngine engine;
    const RnncModel *shared;
    float own_results[OUTPUTS], shared_results[OUTPUTS];
    bool succeeded;
} Worker;

static void *work(void *data) {
    Worker *worker = data;
    RnncModel *own = NULL;
    worker->succeeded = compile(worker->engine, &own) == RNNC_OK &&
                        call(worker->shared, 2, worker->shared_results) &&
                        call(own, 3, worker->own_results);
    rnnc_model_destroy(own);
    return NULL;
}

static void check_workers(RnncEngine shared_engine) {
    RnncModel *shared = NULL;
    float alone[OUTPUTS];
    ck_assert_int_eq(compile(shared_engine, &shared), RNNC_OK);
    ck_assert(call(shared, 1, alone));

    Worker *workers = ARENA_ARRAY(test_arena, Worker, WORKERS);
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = (Worker){.engine = engines[i % COUNT_OF(engines)], .shared = shared};
        ck_assert_int_eq(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(workers[i].thread, NULL);
        ck_assert(workers[i].succeeded);
        for (int k = 0; k < OUTPUTS; k++) {
            ck_assert_float_eq_tol(workers[i].shared_results[k], alone[k], 1e-5);
            ck_assert_float_eq_tol(workers[i].own_results[k], alone[k], 1e-5);
        }
    }
    rnnc_model_destroy(shared);
}

/* The VM comes first, so that the workers are the first to enter LLVM. */
START_TEST(each_thread_gets_what_it_would_alone) {
    for (int i = 0; i < COUNT_OF(engines); i++)
        check_workers(engines[i]);
}

int main(void) {
    return SUITE_RUN("threads", each_thread_gets_what_it_would_alone);
}
