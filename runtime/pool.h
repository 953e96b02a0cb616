/* The threads of one instance. Work is dealt out by position and never stolen, so that each thread
 * keeps meeting the same slice of the weights, and no result depends on timing. */
#ifndef RNNC_RUNTIME_POOL_H
#define RNNC_RUNTIME_POOL_H

#include "runtime/call.h"

#include <pthread.h>

typedef struct RtPool RtPool;

/* Starts threads - 1 workers, or gives NULL. Below, a NULL pool is the caller's thread alone. */
RtPool *rt_pool_create(int threads);
void rt_pool_destroy(RtPool *pool);

/* Whether this process is a fork of the one that has the workers. Then the pool may only be
 * destroyed. */
bool rt_pool_is_orphaned(const RtPool *pool);

/* As rt_parallel. */
void rt_pool_run(RtPool *pool, RtCall *call, RtTask task, void *closure, int64_t parts);

/* Starts a thread that receives none of the host's signals. */
bool rt_start_thread(pthread_t *thread, void *(*run)(void *data), void *data);

#endif
