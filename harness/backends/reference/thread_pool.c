#include "thread_pool.h"

#include "adapter.h"

pp_thread_pool_options reference_pool_options(const pp_backend_pool_options *options) {
    return (pp_thread_pool_options){
        .threads = options->threads,
        .spin_microseconds = options->spin == PP_BACKEND_SPIN_OFF ? PP_SPIN_OFF : 0,
        .affinity = options->affinity,
        .denormal_as_zero = options->denormal_as_zero,
        .manager = {options->create_thread, options->join_thread, options->manager},
    };
}

static pp_backend_status create(const pp_backend_pool_options *options, void **pool) {
    pp_thread_pool_options translated = reference_pool_options(options);
    pp_thread_pool *made = NULL;
    pp_status status = pp_thread_pool_create(&translated, &made);
    *pool = made;
    return reference_status(status);
}

static pp_backend_status destroy(void *pool) {
    return reference_status(pp_thread_pool_destroy(pool));
}

static pp_backend_status parallel_for(void *pool, size_t count, pp_backend_loop_body body,
                                      void *context) {
    return reference_status(pp_thread_pool_parallel_for(pool, count, body, context));
}

static pp_backend_status submit(void *pool, pp_backend_task task, void *context) {
    return reference_status(pp_thread_pool_submit(pool, task, context));
}

static pp_backend_status wait_for_tasks(void *pool) {
    return reference_status(pp_thread_pool_wait(pool));
}

static const char *const capabilities[] = {
    "thread_pool.caller",     "thread_pool.nested",
    "thread_pool.drains",     "thread_pool.fork",
    "thread_pool.spin",       "thread_pool.affinity",
    "thread_pool.denormal",   "thread_pool.manager",
    "thread_pool.rebalances", NULL,
};

static const pp_backend_bound bounds[] = {
    {"thread_pool.spin_microseconds", PP_SPIN_DEFAULT_MICROSECONDS},
    {"thread_pool.queue_length", PP_THREAD_POOL_QUEUE_LENGTH},
    {NULL, 0},
};

const pp_backend_thread_pool reference_thread_pool = {
    .component = {sizeof reference_thread_pool, capabilities, bounds},
    .create = create,
    .destroy = destroy,
    .parallel_for = parallel_for,
    .submit = submit,
    .wait = wait_for_tasks,
};
