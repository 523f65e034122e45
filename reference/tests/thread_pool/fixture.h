/* What the thread pool's and the sessions' tests share. CUnit's assertions are not thread-safe, so
 * workers only count, and the test's own thread checks. */
#ifndef POOLPROOF_TESTS_THREAD_POOL_FIXTURE_H
#define POOLPROOF_TESTS_THREAD_POOL_FIXTURE_H

#include "unit.h"

#include <poolproof/thread_pool.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

static inline pp_thread_pool *make_pool(pp_thread_pool_options options) {
    pp_thread_pool *pool = NULL;
    CU_ASSERT_EQUAL_FATAL(pp_thread_pool_create(&options, &pool), PP_OK);
    return pool;
}

static inline void count_task(void *counter) {
    atomic_fetch_add((atomic_size_t *)counter, 1);
}

static inline void count_index(void *counter, size_t index) {
    (void)index;
    count_task(counter);
}

/* A task that says when it has begun, and then keeps its worker until it is released. */
typedef struct blocker {
    sem_t began, released;
} blocker;

static inline void blocker_init(blocker *self) {
    sem_init(&self->began, 0, 0);
    sem_init(&self->released, 0, 0);
}

static inline void blocker_run(void *context) {
    blocker *self = context;
    sem_post(&self->began);
    sem_wait(&self->released);
}

typedef struct gathering {
    pthread_barrier_t everyone;
    pp_loop_body body;
    void *context;
} gathering;

static inline void gather(void *context, size_t index) {
    gathering *self = context;
    pthread_barrier_wait(&self->everyone);
    self->body(self->context, index);
}

/* Runs `body` once on each thread of the pool. */
static inline void on_every_thread(pp_thread_pool *pool, pp_loop_body body, void *context) {
    unsigned threads = pp_thread_pool_threads(pool);
    gathering self = {.body = body, .context = context};
    pthread_barrier_init(&self.everyone, NULL, threads);
    CU_ASSERT_EQUAL(pp_thread_pool_parallel_for(pool, threads, gather, &self), PP_OK);
    pthread_barrier_destroy(&self.everyone);
}

#endif
