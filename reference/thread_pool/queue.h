/* A bounded first-in, first-out queue of tasks, for any number of producers and consumers. All
 * zeros is an empty queue. Thread-safe, and no call ever waits. */
#ifndef POOLPROOF_THREAD_POOL_QUEUE_H
#define POOLPROOF_THREAD_POOL_QUEUE_H

#include "client.h"

typedef struct pp_job {
    pp_task task;
    void *context;
    pp_client *client;
    void *token;
} pp_job;

typedef struct pp_job_queue_cell {
    PP_OWN_CACHE_LINE _Atomic uint64_t turn;
    pp_job job;
} pp_job_queue_cell;

typedef struct pp_job_queue {
    PP_OWN_CACHE_LINE _Atomic uint64_t head; /* the next position to pop */
    PP_OWN_CACHE_LINE _Atomic uint64_t tail; /* the next position to push */
    pp_job_queue_cell cells[PP_THREAD_POOL_QUEUE_LENGTH];
} pp_job_queue;

/* Returns false if there is no room. A push is a sequentially consistent write. */
bool pp_job_queue_push(pp_job_queue *queue, const pp_job *job);

/* Returns false if the queue is empty, or its oldest job is still being pushed. */
bool pp_job_queue_pop(pp_job_queue *queue, pp_job *job);

/* Counts a job that is still being pushed. Its loads are sequentially consistent. */
bool pp_job_queue_is_empty(pp_job_queue *queue);

#endif
