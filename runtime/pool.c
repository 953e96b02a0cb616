#include "runtime/pool.h"

#include "runtime/cpu.h"

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A recurrence hands out work at every time step, far more often than a sleeping thread can be
 * woken. So a waiter spins first, then offers its core to others, and only then sleeps. */
static const double SPIN_SECONDS = 20e-6;
static const double YIELD_SECONDS = 500e-6;
enum { SPINS_PER_CLOCK_READ = 32, CACHE_LINE = 64 };

/* A count that one thread raises and another waits on. */
typedef struct {
    atomic_uint count;
    atomic_bool has_sleeper;
} Event;

typedef struct {
    RtCall *call;
    RtTask task; /* NULL tells a worker to end */
    void *closure;
    int64_t parts;
} Job;

/* Each direction has a cache line of its own, so a job costs one transfer each way. */
typedef struct {
    alignas(CACHE_LINE) Event started;
    Job job;
    alignas(CACHE_LINE) Event finished;
    alignas(CACHE_LINE) pthread_t thread;
    int position, threads;
} Worker;

struct RtPool {
    pid_t process;
    int worker_count;
    bool is_busy;
    Worker workers[];
};

static void event_raise(Event *event) {
    atomic_fetch_add(&event->count, 1);
    if (atomic_load(&event->has_sleeper))
        syscall(SYS_futex, &event->count, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static bool event_poll(Event *event, unsigned count) {
    for (int spin = 0; spin < SPINS_PER_CLOCK_READ; spin++) {
        if (atomic_load_explicit(&event->count, memory_order_acquire) == count)
            return true;
        rt_cpu_relax();
    }
    return false;
}

/* Waits until the event, which is at most one short of it, reaches `count`. */
static void event_await(Event *event, unsigned count) {
    if (event_poll(event, count))
        return;
    double start = rt_now(), waited = 0;
    while (waited < YIELD_SECONDS) {
        if (event_poll(event, count))
            return;
        if (waited > SPIN_SECONDS)
            sched_yield();
        waited = rt_now() - start;
    }
    atomic_store(&event->has_sleeper, true);
    while (atomic_load(&event->count) != count)
        syscall(SYS_futex, &event->count, FUTEX_WAIT_PRIVATE, count - 1, NULL, NULL, 0);
    atomic_store(&event->has_sleeper, false);
}

static void run_share(const Job *job, int position, int threads) {
    for (int64_t part = position; part < job->parts; part += threads)
        job->task(job->call, job->closure, part);
}

static void *work(void *data) {
    Worker *worker = data;
    rt_swap_float_mode(RT_FLOAT_MODE_OF_CALLS);
    for (unsigned round = 1;; round++) {
        event_await(&worker->started, round);
        if (!worker->job.task)
            return NULL;
        run_share(&worker->job, worker->position, worker->threads);
        event_raise(&worker->finished);
    }
}

static void assign(Worker *worker, Job job) {
    worker->job = job;
    event_raise(&worker->started);
}

bool rt_start_thread(pthread_t *thread, void *(*run)(void *data), void *data) {
    sigset_t all, host;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &host);
    bool started = pthread_create(thread, NULL, run, data) == 0;
    pthread_sigmask(SIG_SETMASK, &host, NULL);
    return started;
}

RtPool *rt_pool_create(int threads) {
    size_t bytes = sizeof(RtPool) + (size_t)(threads - 1) * sizeof(Worker);
    RtPool *pool = aligned_alloc(CACHE_LINE, bytes);
    if (!pool)
        return NULL;
    memset(pool, 0, bytes);
    pool->process = getpid();
    for (int position = 1; position < threads; position++) {
        Worker *worker = &pool->workers[position - 1];
        worker->position = position;
        worker->threads = threads;
        if (!rt_start_thread(&worker->thread, work, worker)) {
            rt_pool_destroy(pool);
            return NULL;
        }
        pool->worker_count++;
    }
    return pool;
}

bool rt_pool_is_orphaned(const RtPool *pool) {
    return pool && pool->process != getpid();
}

void rt_pool_destroy(RtPool *pool) {
    if (pool && !rt_pool_is_orphaned(pool)) {
        for (int index = 0; index < pool->worker_count; index++)
            assign(&pool->workers[index], (Job){0});
        for (int index = 0; index < pool->worker_count; index++)
            pthread_join(pool->workers[index].thread, NULL);
    }
    free(pool);
}

void rt_pool_run(RtPool *pool, RtCall *call, RtTask task, void *closure, int64_t parts) {
    Job job = {call, task, closure, parts};
    if (!pool || parts < 1 || pool->is_busy) {
        run_share(&job, 0, 1);
        return;
    }
    int helpers = parts - 1 < pool->worker_count ? (int)parts - 1 : pool->worker_count;
    pool->is_busy = true;
    for (int index = 0; index < helpers; index++)
        assign(&pool->workers[index], job);
    run_share(&job, 0, pool->worker_count + 1);
    for (int index = 0; index < helpers; index++) {
        Worker *worker = &pool->workers[index];
        event_await(&worker->finished,
                    atomic_load_explicit(&worker->started.count, memory_order_relaxed));
    }
    pool->is_busy = false;
}
