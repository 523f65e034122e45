/* The lower layer of ONNX Runtime's pool, which has the workers, the queues and the work callbacks.
 * The upper layer is not in a header, so this does what threadpool.h says of it: a pool of 1 has no
 * lower layer, and each thread of a loop claims indexes until none is left. An environment is a
 * pool, and a session uses that one or has its own. */
#include "pool.hpp"

#include <poolproof/backend.h>
#include <system_error>

namespace {

const pp_backend_host *harness;

struct ort_pool {
    ort_pool(const pp_backend_pool_options *options, const OrtThreadPoolCallbacksConfig *callbacks)
        : threads(options->threads) {
        if (threads > 1)
            owned = start_workers(static_cast<int>(threads - 1),
                                  options->spin != PP_BACKEND_SPIN_OFF, callbacks);
        workers = owned.get();
    }
    size_t threads;
    ort_workers *workers; /* tasks use it while `owned` is being destroyed */
    std::unique_ptr<ort_workers> owned;
};

struct ort_session {
    ort_pool *pool;
    std::unique_ptr<ort_pool> own;
};

pp_backend_status caught() {
    try {
        throw;
    } catch (const std::bad_alloc &) {
        return PP_BACKEND_NO_MEMORY;
    } catch (const std::invalid_argument &error) {
        harness->explain(error.what());
        return PP_BACKEND_INVALID;
    } catch (const std::exception &error) {
        harness->explain(error.what());
        return PP_BACKEND_FAILED;
    }
}

pp_backend_status create(const pp_backend_pool_options *options, void **pool) try {
    *pool = new ort_pool(options, nullptr);
    return PP_BACKEND_OK;
} catch (...) {
    return caught();
}

pp_backend_status destroy(void *pool) {
    delete static_cast<ort_pool *>(pool);
    return PP_BACKEND_OK;
}

pp_backend_status parallel_for(void *handle, size_t count, pp_backend_loop_body body,
                               void *context) try {
    auto *pool = static_cast<ort_pool *>(handle);
    std::atomic<size_t> next{0};
    auto claim = [&](unsigned) {
        for (size_t index; (index = next.fetch_add(1, std::memory_order_relaxed)) < count;)
            body(context, index);
    };
    auto width = static_cast<unsigned>(std::min(pool->threads, count));
    if (width > 1)
        pool->workers->RunInParallel(claim, width, 1);
    else
        claim(0);
    return PP_BACKEND_OK;
} catch (...) {
    return caught();
}

pp_backend_status submit(void *pool, pp_backend_task task, void *context) try {
    if (ort_workers *workers = static_cast<ort_pool *>(pool)->workers)
        workers->Schedule([=] { task(context); });
    else
        task(context);
    return PP_BACKEND_OK;
} catch (...) {
    return caught();
}

pp_backend_status create_environment(const pp_backend_threading *global_pools, void **environment) {
    return create(global_pools->pool, environment);
}

/* The pool never reads the version. In the library it is the C API that checks it. */
OrtThreadPoolCallbacksConfig translate(const pp_backend_work_callbacks *callbacks) {
    if (callbacks->version != PP_BACKEND_CALLBACKS_VERSION)
        throw std::invalid_argument("the callbacks have an unknown version");
    /* The types differ only in that the library's are noexcept. */
    return {ORT_API_VERSION,
            reinterpret_cast<OrtThreadPoolWorkEnqueueFn>(callbacks->on_enqueue),
            reinterpret_cast<OrtThreadPoolWorkStartFn>(callbacks->on_start),
            reinterpret_cast<OrtThreadPoolWorkStopFn>(callbacks->on_stop),
            reinterpret_cast<OrtThreadPoolWorkAbandonFn>(callbacks->on_abandon),
            callbacks->context};
}

/* A pool takes callbacks only as it is made, so they do not reach the environment's. The C API's
 * header says the same. */
pp_backend_status create_session(void *environment, const pp_backend_session_options *options,
                                 void **session) try {
    OrtThreadPoolCallbacksConfig callbacks{};
    if (options->callbacks)
        callbacks = translate(options->callbacks);
    std::unique_ptr<ort_pool> own;
    if (options->own_pools)
        own = std::make_unique<ort_pool>(options->own_pools->pool, &callbacks);
    ort_pool *pool = own ? own.get() : static_cast<ort_pool *>(environment);
    *session = new ort_session{pool, std::move(own)};
    return PP_BACKEND_OK;
} catch (...) {
    return caught();
}

pp_backend_status release_session(void *session) {
    delete static_cast<ort_session *>(session);
    return PP_BACKEND_OK;
}

pp_backend_status session_for(void *session, pp_backend_lane, size_t count,
                              pp_backend_loop_body body, void *context) {
    return parallel_for(static_cast<ort_session *>(session)->pool, count, body, context);
}

pp_backend_status session_submit(void *session, pp_backend_lane, pp_backend_task task,
                                 void *context) {
    return submit(static_cast<ort_session *>(session)->pool, task, context);
}

const char *const pool_capabilities[] = {"thread_pool.caller", "thread_pool.drains",
                                         "thread_pool.spin", nullptr};
const char *const designs[] = {"thread_pool.no_default_size", nullptr};
const pp_backend_bound pool_bounds[] = {{"thread_pool.queue_length", 1024}, {nullptr, 0}};
const char *const session_capabilities[] = {"session.own_pools", "session.callbacks", nullptr};

} // namespace

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static pp_backend_thread_pool pools;
    pools.component = {sizeof pools, pool_capabilities, pool_bounds};
    pools.create = create;
    pools.destroy = destroy;
    pools.parallel_for = parallel_for;
    pools.submit = submit;

    static pp_backend_session sessions;
    sessions.component = {sizeof sessions, session_capabilities, nullptr};
    sessions.create_environment = create_environment;
    sessions.release_environment = destroy;
    sessions.create = create_session;
    sessions.release = release_session;
    sessions.parallel_for = session_for;
    sessions.submit = session_submit;

    static pp_backend description;
    description.size = sizeof description;
    description.version = PP_BACKEND_VERSION;
    description.name = "onnxruntime-pool";
    description.library_version = "1." EIGEN_MAKESTRING(ORT_API_VERSION);
    description.thread_pool = &pools;
    description.session = &sessions;
    description.designs = designs;
    harness = host;
    *backend = &description;
    return PP_BACKEND_OK;
}
