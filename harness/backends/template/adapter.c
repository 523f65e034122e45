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
    return translate(tiny_pool_create(options->threads, (tiny_pool **)pool));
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

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const pp_backend description = {
        .size = sizeof description,
        .version = PP_BACKEND_VERSION,
        .name = "tiny_pool",
        .library_version = "1.0",
        .thread_pool = &thread_pool,
    };
    harness = host;
    *backend = &description;
    return PP_BACKEND_OK;
}
