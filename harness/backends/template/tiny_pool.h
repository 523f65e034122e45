/* Stands for your library: a pool of threads that runs tasks. It knows nothing of Poolproof. */
#ifndef TINY_POOL_H
#define TINY_POOL_H

typedef struct tiny_pool tiny_pool;

/* The first two return 0 or an errno value. */
int tiny_pool_create(unsigned threads, tiny_pool **pool);
int tiny_pool_submit(tiny_pool *pool, void (*function)(void *argument), void *argument);

/* Returns when no task is queued or running. */
void tiny_pool_wait(tiny_pool *pool);

/* Runs what is queued, then frees the pool. Returns EDEADLK, and does nothing, on one of its
 * threads. */
int tiny_pool_destroy(tiny_pool *pool);

#endif
