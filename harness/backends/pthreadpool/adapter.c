/* pthreadpool, the pool behind XNNPACK and NNPACK. It runs loops only, one at a time. */
#include <poolproof/backend.h>
#include <pthreadpool.h>
#include <stdlib.h>

/* The library takes with each loop what the interface gives once, at creation. */
typedef struct flagged_pool {
    pthreadpool_t pool;
    uint32_t flags;
} flagged_pool;

static pp_backend_status create(const pp_backend_pool_options *options, void **pool) {
    flagged_pool *made = malloc(sizeof *made);
    if (!made)
        return PP_BACKEND_NO_MEMORY;
    made->flags = (options->denormal_as_zero ? PTHREADPOOL_FLAG_DISABLE_DENORMALS : 0) |
                  (options->spin == PP_BACKEND_SPIN_OFF ? PTHREADPOOL_FLAG_YIELD_WORKERS : 0);
    made->pool = pthreadpool_create(options->threads);
    if (!made->pool) {
        free(made);
        return PP_BACKEND_FAILED;
    }
    *pool = made;
    return PP_BACKEND_OK;
}

static pp_backend_status destroy(void *pool) {
    flagged_pool *flagged = pool;
    pthreadpool_destroy(flagged->pool);
    free(flagged);
    return PP_BACKEND_OK;
}

static pp_backend_status parallel_for(void *pool, size_t count, pp_backend_loop_body body,
                                      void *context) {
    const flagged_pool *flagged = pool;
    pthreadpool_parallelize_1d(flagged->pool, body, context, count, flagged->flags);
    return PP_BACKEND_OK;
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const char *const capabilities[] = {"thread_pool.caller", "thread_pool.spin",
                                               "thread_pool.denormal", NULL};
    static const pp_backend_thread_pool thread_pool = {
        .component = {sizeof thread_pool, capabilities, NULL},
        .create = create,
        .destroy = destroy,
        .parallel_for = parallel_for,
    };
    static const pp_backend pthreadpool = {
        .size = sizeof pthreadpool,
        .version = PP_BACKEND_VERSION,
        .name = "pthreadpool",
        .thread_pool = &thread_pool,
    };
    (void)host;
    *backend = &pthreadpool;
    return PP_BACKEND_OK;
}
