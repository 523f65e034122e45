/* A pool's life: from options to running workers, and back to nothing. */
#include "affinity.h"
#include "denormal.h"
#include "task.h"
#include "topology.h"
#include "visit.h"
#include "worker.h"

/* Idle workers watch every slot, so there are few. A loop that finds none runs on its caller alone,
 * by when there are more loops than threads, or enough to keep them busy. */
enum {
    SPARE_LOOPS = 2,
    MOST_LOOPS = 32
};

static bool has_affinity(const pp_thread_pool_options *options) {
    return options->affinity && options->affinity[0] != '\0';
}

static pp_status check_options(const pp_thread_pool_options *options) {
    if (options->threads > PP_THREAD_POOL_MAX_THREADS || options->spin_microseconds < PP_SPIN_OFF)
        return PP_INVALID;
    if ((options->manager.create == NULL) != (options->manager.join == NULL))
        return PP_INVALID;
    if (options->denormal_as_zero && PP_DENORMAL_FLUSH == 0)
        return PP_UNSUPPORTED;
    return PP_OK;
}

static pp_status choose_threads(const pp_thread_pool_options *options, unsigned *threads) {
    if (has_affinity(options)) {
        size_t implied = pp_affinity_count_groups(options->affinity) + 1;
        if (implied > PP_THREAD_POOL_MAX_THREADS ||
            (options->threads != 0 && options->threads != implied))
            return PP_INVALID;
        *threads = (unsigned)implied;
        return PP_OK;
    }
    if (options->threads == 0)
        return pp_topology_default_threads(threads);
    *threads = options->threads;
    return PP_OK;
}

static uint64_t spin_nanoseconds(int32_t microseconds) {
    if (microseconds == PP_SPIN_OFF)
        return 0;
    return (uint64_t)(microseconds == 0 ? PP_SPIN_DEFAULT_MICROSECONDS : microseconds) * 1000;
}

static pp_status allocate_parts(pp_thread_pool *pool, unsigned threads) {
    if (threads == 1)
        return PP_OK;
    unsigned loops = threads + SPARE_LOOPS < MOST_LOOPS ? threads + SPARE_LOOPS : MOST_LOOPS;
    pool->workers = pp_allocate_lines(threads - 1, sizeof *pool->workers);
    pool->loops = pp_allocate_lines(loops, sizeof *pool->loops);
    pool->shares = pp_allocate_lines((size_t)loops * threads, sizeof *pool->shares);
    if (!pool->workers || !pool->loops || !pool->shares)
        return PP_NO_MEMORY;
    pool->worker_count = threads - 1;
    pool->loop_count = loops;
    for (unsigned slot = 0; slot < loops; slot++)
        pool->loops[slot].shares = &pool->shares[(size_t)slot * threads];
    return PP_OK;
}

static pp_status assign_processors(pp_thread_pool *pool, const char *affinity) {
    hwloc_topology_t topology;
    pp_status status = pp_topology_get(&topology);
    for (unsigned index = 0; status == PP_OK && index < pool->worker_count; index++)
        status = pp_affinity_read_group(&affinity, hwloc_topology_get_complete_cpuset(topology),
                                        &pool->workers[index].processors);
    return status;
}

/* Takes a pool at any stage of creation, or one with no work left. */
static void dismantle(pp_thread_pool *pool) {
    if (!pp_pool_is_forked(pool)) {
        pp_workers_stop(pool);
        pp_parking_destroy(&pool->parking);
    }
    for (unsigned index = 0; index < pool->worker_count; index++)
        hwloc_bitmap_free(pool->workers[index].processors);
    free(pool->shares);
    free(pool->loops);
    free(pool->workers);
    free(pool);
}

static pp_status assemble(const pp_thread_pool_options *options, unsigned threads,
                          pp_thread_pool **result) {
    pp_thread_pool *pool = pp_allocate_lines(1, sizeof *pool);
    if (!pool)
        return PP_NO_MEMORY;
    pool->spin_nanoseconds = spin_nanoseconds(options->spin_microseconds);
    pool->fork_generation = pp_fork_generation;
    pool->denormal_as_zero = options->denormal_as_zero;
    pool->manager = options->manager;
    pool->parking = (pp_parking)PP_PARKING_INITIALIZER;

    pp_status status = allocate_parts(pool, threads);
    if (status == PP_OK && has_affinity(options))
        status = assign_processors(pool, options->affinity);
    if (status == PP_OK)
        status = pp_workers_start(pool);
    if (status == PP_OK)
        *result = pool;
    else
        dismantle(pool);
    return status;
}

pp_status pp_thread_pool_create(const pp_thread_pool_options *options, pp_thread_pool **pool) {
    static const pp_thread_pool_options defaults;
    if (!pool)
        return PP_INVALID;
    if (!options)
        options = &defaults;

    unsigned threads = 0;
    pp_status status = check_options(options);
    if (status == PP_OK)
        status = choose_threads(options, &threads);
    if (status == PP_OK)
        status = pp_fork_watch();
    if (status == PP_OK)
        status = assemble(options, threads, pool);
    return status;
}

pp_status pp_thread_pool_destroy(pp_thread_pool *pool) {
    if (!pool)
        return PP_OK;
    if (pp_visit_find(pool))
        return PP_BUSY;
    /* Every worker stays until the last task ends, since that task may yet need the others. */
    pp_task_wait(pool, &pool->client);
    dismantle(pool);
    return PP_OK;
}

unsigned pp_thread_pool_threads(const pp_thread_pool *pool) {
    return pool->worker_count + 1;
}
