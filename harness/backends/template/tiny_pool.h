/* Stands for your library: a pool of threads that runs tasks. It knows nothing of Poolproof. */
#ifndef TINY_POOL_H
#define TINY_POOL_H

#include <stdbool.h>
#include <stddef.h>

typedef struct tiny_pool tiny_pool;

/* The first two return 0 or an errno value. */
int tiny_pool_create(unsigned threads, bool paused, tiny_pool **pool);
int tiny_pool_submit(tiny_pool *pool, void (*function)(void *argument), void *argument);

/* Returns when no task is queued or running. */
void tiny_pool_wait(tiny_pool *pool);

/* A paused pool starts no task. */
void tiny_pool_pause(tiny_pool *pool, bool paused);

/* Drops the tasks that have not started, and returns how many. */
size_t tiny_pool_cancel(tiny_pool *pool);

/* Runs what is queued, even if paused, then frees the pool. Returns EDEADLK, and does nothing, on
 * one of its threads. */
int tiny_pool_destroy(tiny_pool *pool);

#endif
