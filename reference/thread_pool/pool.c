/* A pool's life, from options to running workers and back to nothing, and its public functions.
 *
 * Every worker sees the order to stop, which is published and looked for just as work is. */
#include "pool.h"

#include "machine.h"

#include <sys/param.h>

/* Tries both kinds each time, so that a steady supply of one cannot starve the other. */
static bool do_some_work(void *context) {
    pp_visit *visit = context;
    bool helped = pp_loop_help(visit, UINT32_MAX);
    return pp_task_help(visit) || helped ||
           atomic_load_explicit(&visit->pool->stopping, memory_order_relaxed);
}

static bool is_needed(void *context) {
    pp_thread_pool *pool = ((pp_visit *)context)->pool;
    return atomic_load(&pool->stopping) || pp_loop_wants_help(pool) || pp_task_wants_help(pool);
}

static void run_worker(void *argument) {
    pp_worker *worker = argument;
    pp_thread_pool *pool = worker->pool;
    /* Each pins itself, because a manager's handle says nothing of its thread. Its creator waits
     * for that as for a task. */
    if (worker->processors) {
        worker->pinned = pp_machine_pin(worker->processors);
        pp_latch_finish(&pool->client.tasks, 1);
    }
    uint64_t inherited_mode = pp_denormal_swap(0);
    pp_visit visit;
    pp_visit_begin(&visit, pool);
    visit.thread = (unsigned)(worker - pool->workers);
    while (!atomic_load_explicit(&pool->stopping, memory_order_relaxed))
        pp_idlers_wait(&pool->idlers, do_some_work, is_needed, &visit);
    pp_visit_end(&visit);
    pp_denormal_swap(inherited_mode);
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

static pp_status start_workers(pp_thread_pool *pool) {
    for (; pool->started < pool->threads; pool->started++) {
        pp_worker *worker = &pool->workers[pool->started];
        worker->pool = pool;
        if (worker->processors)
            atomic_fetch_add_explicit(&pool->client.tasks, 1, memory_order_relaxed);
        if (!start_thread(worker))
            return PP_EXHAUSTED;
    }
    pp_status status = pp_client_wait(&pool->client);
    for (unsigned index = 1; status == PP_OK && index < pool->threads; index++)
        status = pool->workers[index].pinned;
    return status;
}

static void stop_workers(pp_thread_pool *pool) {
    atomic_store(&pool->stopping, true);
    pp_idlers_wake(&pool->idlers, pool->threads);
    for (unsigned index = 1; index < pool->started; index++) {
        if (pool->manager.join)
            pool->manager.join(pool->workers[index].managed_thread);
        else
            pthread_join(pool->workers[index].thread, NULL);
    }
    sem_destroy(&pool->idlers.wake_ups);
}

static void enter_child(void) {
    pp_fork_generation++;
}

/* Not pthread_once, which could not try again. Racing callers may each add the handler, which only
 * makes the generation rise faster. */
static bool watch_forks(void) {
    static atomic_bool watching;
    if (!watching && pthread_atfork(NULL, NULL, enter_child) == 0)
        watching = true;
    return watching;
}

static pp_status choose_threads(const pp_thread_pool_options *options, unsigned *threads) {
    size_t groups = pp_affinity_count_groups(options->affinity);
    size_t wanted = groups > 0 ? groups + 1 : options->threads;
    if (wanted > PP_THREAD_POOL_MAX_THREADS ||
        (options->threads != 0 && options->threads != wanted))
        return PP_INVALID;
    *threads = (unsigned)wanted;
    return wanted > 0 ? PP_OK : pp_machine_default_threads(threads);
}

static pp_status add_workers(pp_thread_pool *pool, const char *affinity) {
    pool->slots = MIN(2 * (pool->threads + 2), PP_MOST_SLOTS);
    pool->queue.length = (size_t)(pool->threads - 1) * PP_THREAD_POOL_QUEUE_LENGTH;
    pool->overflow.length = PP_THREAD_POOL_QUEUE_LENGTH;
    pool->workers = pp_allocate_lines(pool->threads, sizeof *pool->workers);
    pool->loops = pp_allocate_lines(pool->slots, sizeof *pool->loops);
    pool->shares = pp_allocate_lines((size_t)pool->slots * pool->threads, sizeof *pool->shares);
    pool->queue.cells =
        pp_allocate_lines(pool->queue.length + pool->overflow.length, sizeof(pp_cell));
    if (!pool->workers || !pool->loops || !pool->shares || !pool->queue.cells)
        return PP_NO_MEMORY;
    pool->overflow.cells = pool->queue.cells + pool->queue.length;

    pp_status status = PP_OK;
    if (pp_affinity_count_groups(affinity) > 0) {
        hwloc_topology_t machine;
        status = pp_machine_get(&machine);
        for (unsigned index = 1; status == PP_OK && index < pool->threads; index++)
            status = pp_affinity_read_group(&affinity, hwloc_topology_get_complete_cpuset(machine),
                                            &pool->workers[index].processors);
    }
    return status == PP_OK ? start_workers(pool) : status;
}

/* Takes a pool at any stage of creation, or one with no work left. */
static void dismantle(pp_thread_pool *pool) {
    if (!pp_pool_is_forked(pool))
        stop_workers(pool);
    for (unsigned index = 1; pool->workers && index < pool->threads; index++)
        hwloc_bitmap_free(pool->workers[index].processors);
    free(pool->queue.cells);
    free(pool->shares);
    free(pool->loops);
    free(pool->workers);
    free(pool);
}

pp_status pp_thread_pool_create(const pp_thread_pool_options *options, pp_thread_pool **pool) {
    static const pp_thread_pool_options defaults;
    if (!options)
        options = &defaults;
    int32_t spin =
        options->spin_microseconds ? options->spin_microseconds : PP_SPIN_DEFAULT_MICROSECONDS;
    if (!pool || spin < PP_SPIN_OFF || !options->manager.create != !options->manager.join)
        return PP_INVALID;
    if (options->denormal_as_zero && PP_DENORMAL_FLUSH == 0)
        return PP_UNSUPPORTED;
    unsigned threads;
    pp_status status = choose_threads(options, &threads);
    if (status != PP_OK)
        return status;

    pp_thread_pool *made = watch_forks() ? pp_allocate_lines(1, sizeof *made) : NULL;
    if (!made)
        return PP_NO_MEMORY;
    made->threads = threads;
    made->started = 1;
    made->fork_generation = pp_fork_generation;
    made->denormal_as_zero = options->denormal_as_zero;
    made->manager = options->manager;
    made->client.pools[0] = made->client.pools[1] = made;
    made->idlers.spin_nanoseconds = spin == PP_SPIN_OFF ? 0 : (uint64_t)spin * 1000;
    sem_init(&made->idlers.wake_ups, 0, 0);
    status = threads > 1 ? add_workers(made, options->affinity) : PP_OK;
    if (status == PP_OK)
        *pool = made;
    else
        dismantle(made);
    return status;
}

pp_status pp_thread_pool_destroy(pp_thread_pool *pool) {
    /* Every worker stays until the last task ends, since that task may yet need the others. */
    pp_status status = pool ? pp_client_wait(&pool->client) : PP_OK;
    if (pool && status == PP_OK)
        dismantle(pool);
    return status;
}

unsigned pp_thread_pool_threads(const pp_thread_pool *pool) {
    return pool->threads;
}

pp_status pp_thread_pool_parallel_for(pp_thread_pool *pool, size_t count, pp_loop_body body,
                                      void *context) {
    return pool ? pp_client_parallel_for(&pool->client, 0, count, body, context) : PP_INVALID;
}

pp_status pp_thread_pool_submit(pp_thread_pool *pool, pp_task task, void *context) {
    return pool ? pp_client_submit(&pool->client, 0, task, context) : PP_INVALID;
}

pp_status pp_thread_pool_wait(pp_thread_pool *pool) {
    return pool ? pp_client_wait(&pool->client) : PP_INVALID;
}
