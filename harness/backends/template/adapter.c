/* An adapter to start from. Each function makes one call into the library and translates its
 * result: a lock, a retry or a clean-up here would hide the library's faults, or be blamed on it.
 */
#include "tiny_pool.h"

#include <errno.h>
#include <poolproof/backend.h>
#include <string.h>

static const pp_backend_host *harness;

static pp_backend_status translate(int error) {
    switch (error) {
    case 0:
        return PP_BACKEND_OK;
    case ENOMEM:
        return PP_BACKEND_NO_MEMORY;
    case EAGAIN:
        return PP_BACKEND_EXHAUSTED;
    case EDEADLK:
        return PP_BACKEND_BUSY;
    default:
        harness->explain(strerror(error));
        return PP_BACKEND_FAILED;
    }
}

static pp_backend_status create_pool(const pp_backend_pool_options *options, void **pool) {
    const pp_backend_value *paused = harness->own_option("paused");
    return translate(
        tiny_pool_create(options->threads, paused && paused->boolean, (tiny_pool **)pool));
}

static pp_backend_status destroy_pool(void *pool) {
    return translate(tiny_pool_destroy(pool));
}

static pp_backend_status submit_task(void *pool, pp_backend_task task, void *context) {
    return translate(tiny_pool_submit(pool, task, context));
}

static pp_backend_status wait_for_tasks(void *pool) {
    tiny_pool_wait(pool);
    return PP_BACKEND_OK;
}

/* Declare all that the library's documentation promises, and nothing else. */
static const char *const capabilities[] = {"thread_pool.drains", NULL};

/* The library has no parallel loop, so that function stays null and its cases are skipped. */
static const pp_backend_thread_pool thread_pool = {
    .component = {.size = sizeof thread_pool, .capabilities = capabilities},
    .create = create_pool,
    .destroy = destroy_pool,
    .submit = submit_task,
    .wait = wait_for_tasks,
};

static pp_backend_status pause_pool(void *pool, const pp_backend_value *arguments,
                                    pp_backend_value *results) {
    (void)results;
    tiny_pool_pause(pool, arguments[0].boolean);
    return PP_BACKEND_OK;
}

static pp_backend_status cancel_tasks(void *pool, const pp_backend_value *arguments,
                                      pp_backend_value *results) {
    (void)arguments;
    results[0].integer = (int64_t)tiny_pool_cancel(pool);
    return PP_BACKEND_OK;
}

/* What the suite does not know of, for scenarios/ to call: pool:tiny_pause(true),
 * pool:tiny_cancel() and t:thread_pool({ tiny_paused = true }). */
static const pp_backend_method methods[] = {
    {.on = "thread_pool", .name = "pause", .call = pause_pool, .takes = "boolean"},
    {.on = "thread_pool", .name = "cancel", .call = cancel_tasks, .gives = "integer"},
    {0},
};

static const pp_backend_option options[] = {
    {.on = "thread_pool", .name = "paused", .type = "boolean"},
    {0},
};

static const pp_backend_own own = {
    .size = sizeof own, .prefix = "tiny", .methods = methods, .options = options};

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const pp_backend description = {
        .size = sizeof description,
        .version = PP_BACKEND_VERSION,
        .name = "tiny_pool",
        .library_version = "1.0",
        .thread_pool = &thread_pool,
        /* Limits that the library documents, such as "ends_on_no_memory", go in `designs`. */
        .own = &own,
    };
    harness = host;
    *backend = &description;
    return PP_BACKEND_OK;
}
