/* A worker looks for work, spins for a while, and then sleeps as parking.c describes.
 *
 * Every worker sees the order to stop. `stopping` is written sequentially consistently before the
 * wake-up, and read so in the last look before sleep, just as work is. The relaxed reading of it
 * only cuts a spin short. A worker's `pinned` is ordered before its creator's reading by the
 * `pinning` latch. */
#include "worker.h"

#include "loop.h"
#include "spin.h"
#include "task.h"
#include "topology.h"
#include "visit.h"

#include <sched.h>

/* After this long without work a spinning worker offers its processor to others, one of which may
 * be the thread that it is waiting for. */
static const uint64_t yield_after_nanoseconds = 4000;

static bool is_needed(void *context) {
    pp_thread_pool *pool = context;
    return atomic_load(&pool->stopping) || pp_loop_wants_help(pool) || pp_task_is_queued(pool);
}

/* Tries both kinds each time, so that a steady supply of one cannot starve the other. */
static bool run_some_work(pp_worker *worker) {
    bool helped = pp_loop_help(worker->pool);
    bool ran_task = pp_task_run_next(worker);
    return helped || ran_task;
}

/* Returns false if the time for spinning ran out before there was any. */
static bool spin_for_work(pp_worker *worker) {
    pp_thread_pool *pool = worker->pool;
    pp_spin spin = {.budget = pool->spin_nanoseconds};
    while (!run_some_work(worker)) {
        if (atomic_load_explicit(&pool->stopping, memory_order_relaxed) || !pp_spin_turn(&spin))
            return false;
        if (spin.elapsed > yield_after_nanoseconds &&
            spin.turns % PP_SPIN_TURNS_PER_CLOCK_READ == PP_SPIN_TURNS_PER_CLOCK_READ - 1)
            sched_yield();
    }
    return true;
}

static void run_worker(void *argument) {
    pp_worker *worker = argument;
    pp_thread_pool *pool = worker->pool;
    if (worker->processors) {
        worker->pinned = pp_topology_pin(worker->processors);
        pp_latch_finish(&pool->pinning, 1);
    }

    pp_visit visit;
    pp_visit_begin(&visit, pool, worker);
    for (bool was_kept_awake = false; !atomic_load(&pool->stopping);) {
        if (spin_for_work(worker)) {
            was_kept_awake = false;
            continue;
        }
        /* A task that is queued but cannot be taken has a producer that needs a processor. */
        if (was_kept_awake)
            sched_yield();
        was_kept_awake = !pp_parking_sleep(&pool->parking, is_needed, pool);
    }
    pp_visit_end(&visit);
}

static void *run_own_thread(void *argument) {
    run_worker(argument);
    return NULL;
}

static bool start_thread(pp_worker *worker) {
    const pp_thread_manager *manager = &worker->pool->manager;
    if (!manager->create)
        return pthread_create(&worker->thread, NULL, run_own_thread, worker) == 0;
    worker->managed_thread = manager->create(manager->context, run_worker, worker);
    return worker->managed_thread != NULL;
}

static void join_thread(pp_worker *worker) {
    const pp_thread_manager *manager = &worker->pool->manager;
    if (manager->join)
        manager->join(worker->managed_thread);
    else
        pthread_join(worker->thread, NULL);
}

pp_status pp_workers_start(pp_thread_pool *pool) {
    for (unsigned index = 0; index < pool->worker_count; index++) {
        pp_worker *worker = &pool->workers[index];
        worker->pool = pool;
        if (worker->processors)
            pp_latch_add(&pool->pinning);
        worker->started = start_thread(worker);
        if (!worker->started)
            return PP_EXHAUSTED;
    }

    /* Each pins itself, because a manager's handle says nothing of its thread. */
    pp_latch_wait(&pool->pinning, 0);
    for (unsigned index = 0; index < pool->worker_count; index++)
        if (pool->workers[index].pinned != PP_OK)
            return pool->workers[index].pinned;
    return PP_OK;
}

void pp_workers_stop(pp_thread_pool *pool) {
    atomic_store(&pool->stopping, true);
    pp_parking_wake(&pool->parking, pool->worker_count);
    for (unsigned index = 0; index < pool->worker_count; index++)
        if (pool->workers[index].started)
            join_thread(&pool->workers[index]);
}
