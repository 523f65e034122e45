/* A pool is a task arena, with a task group for what is submitted. The workers are the process's.
 */
#include "adapter.hpp"

#include <memory>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

namespace {

/* oneTBB gives all arenas together one thread for each core, unless it is told otherwise. With this
 * many, an arena's own size is the only limit. */
constexpr size_t threads_in_process = 256;

struct arena_pool {
    explicit arena_pool(int threads) : arena(threads) {
        arena.initialize();
    }
    tbb::task_arena arena;
    tbb::task_group tasks;
};

struct attached_pool {
    tbb::global_control limit{tbb::global_control::max_allowed_parallelism, threads_in_process};
    tbb::task_scheduler_handle scheduler{tbb::attach{}};
    std::unique_ptr<arena_pool> inner;
};

arena_pool &inner(void *pool) {
    return *static_cast<attached_pool *>(pool)->inner;
}

pp_backend_status create(const pp_backend_pool_options *options, void **pool) try {
    auto made = std::make_unique<attached_pool>();
    made->inner = std::make_unique<arena_pool>(options->threads ? static_cast<int>(options->threads)
                                                                : tbb::task_arena::automatic);
    *pool = made.release();
    return PP_BACKEND_OK;
} catch (...) {
    return tbb_caught();
}

pp_backend_status wait(void *pool) try {
    inner(pool).arena.execute([pool] { inner(pool).tasks.wait(); });
    return PP_BACKEND_OK;
} catch (...) {
    return tbb_caught();
}

/* A task group must be waited for before it goes. Finalizing is how a user asks for the workers to
 * end; it declines while another pool is alive, which is no error. */
pp_backend_status destroy(void *pool) {
    pp_backend_status status = wait(pool);
    if (status != PP_BACKEND_OK)
        return status;
    std::unique_ptr<attached_pool> attached(static_cast<attached_pool *>(pool));
    attached->inner.reset();
    tbb::finalize(attached->scheduler, std::nothrow);
    return PP_BACKEND_OK;
}

pp_backend_status parallel_for(void *pool, size_t count, pp_backend_loop_body body,
                               void *context) try {
    inner(pool).arena.execute([=] {
        tbb::parallel_for(
            size_t{0}, count, [=](size_t index) { body(context, index); },
            tbb::simple_partitioner());
    });
    return PP_BACKEND_OK;
} catch (...) {
    return tbb_caught();
}

pp_backend_status submit(void *pool, pp_backend_task task, void *context) try {
    inner(pool).arena.enqueue(inner(pool).tasks.defer([=] { task(context); }));
    return PP_BACKEND_OK;
} catch (...) {
    return tbb_caught();
}

} // namespace

const pp_backend_thread_pool *tbb_thread_pool() {
    static const char *const capabilities[] = {"thread_pool.caller", "thread_pool.nested",
                                               "thread_pool.drains", "thread_pool.shared_workers",
                                               nullptr};
    static const pp_backend_thread_pool table = {
        {sizeof table, capabilities, nullptr}, create, destroy, parallel_for, submit, wait};
    return &table;
}
