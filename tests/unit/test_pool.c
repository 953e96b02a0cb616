#include "runtime/pool.h"
#include "tests/unit/suite.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 3, MAX_PARTS = 8, INNER_PARTS = 2 };

typedef struct {
    RtPool *pool;
    pthread_t threads[MAX_PARTS];
    int runs[MAX_PARTS];
    pid_t ids[MAX_PARTS];
} Record;

static void count_run(RtCall *call, void *runs, int64_t part) {
    (void)call, (void)part;
    ++*(int *)runs;
}

static void record_part(RtCall *call, void *closure, int64_t part) {
    Record *record = closure;
    record->threads[part] = pthread_self();
    record->ids[part] = gettid();
    rt_pool_run(record->pool, call, count_run, &record->runs[part], INNER_PARTS);
}

START_TEST(each_part_runs_once_on_its_own_thread) {
    RtPool *pool = rt_pool_create(THREADS);
    int wrong = 0;
    for (int round = 0; round < 300; round++) {
        int parts = round % (MAX_PARTS + 1);
        Record record = {.pool = pool};
        if (round % 50 == 0)
            usleep(2000); /* long enough for the workers to fall asleep */
        rt_pool_run(pool, NULL, record_part, &record, parts);
        for (int part = 0; part < MAX_PARTS; part++) {
            wrong += record.runs[part] != (part < parts ? INNER_PARTS : 0);
            for (int other = 0; part < parts && other < part; other++)
                wrong += !pthread_equal(record.threads[part], record.threads[other]) ==
                         ((part - other) % THREADS == 0);
        }
        wrong += parts > 0 && !pthread_equal(record.threads[0], pthread_self());
    }
    rt_pool_destroy(pool);
    ck_assert_int_eq(wrong, 0);
}
END_TEST

static bool is_asleep(pid_t thread) {
    char text[512] = "";
    FILE *file = fopen(arena_printf(test_arena, "/proc/self/task/%d/stat", thread), "r");
    ck_assert_ptr_nonnull(file);
    ck_assert_ptr_nonnull(fgets(text, sizeof(text), file));
    fclose(file);
    return strstr(text, ") S ") != NULL;
}

START_TEST(idle_workers_fall_asleep) {
    Record record = {.pool = rt_pool_create(2)};
    rt_pool_run(record.pool, NULL, record_part, &record, 2);
    for (int tries = 0; tries < 10000 && !is_asleep(record.ids[1]); tries++)
        usleep(1000);
    ck_assert(is_asleep(record.ids[1]));
    rt_pool_destroy(record.pool);
}
END_TEST

static void halve_smallest(RtCall *call, void *results, int64_t part) {
    (void)call;
    volatile float smallest = 0x1p-126F;
    ((float *)results)[part] = smallest / 2;
}

START_TEST(workers_flush_denormals) {
    RtPool *pool = rt_pool_create(2);
    float results[2];
    rt_pool_run(pool, NULL, halve_smallest, results, 2);
    ck_assert(results[0] > 0 && results[1] == 0);
    rt_pool_destroy(pool);
}
END_TEST

int main(void) {
    return SUITE_RUN("pool", each_part_runs_once_on_its_own_thread, idle_workers_fall_asleep,
                     workers_flush_denormals);
}
