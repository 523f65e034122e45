/* A pool is an Eigen::ThreadPool, and a loop is ThreadPoolDevice::parallelFor on it. */
#include <poolproof/backend.h>
#include <unsupported/Eigen/CXX11/Tensor>

namespace {

const pp_backend_host *harness;

/* So costly an index that Eigen divides a loop as finely as it ever does. */
constexpr double cycles_for_an_index = 1e9;

pp_backend_status caught() {
    try {
        throw;
    } catch (const std::bad_alloc &) {
        return PP_BACKEND_NO_MEMORY;
    } catch (const std::exception &error) {
        harness->explain(error.what());
        return PP_BACKEND_FAILED;
    }
}

pp_backend_status create(const pp_backend_pool_options *options, void **pool) try {
    *pool = new Eigen::ThreadPool(static_cast<int>(options->threads),
                                  options->spin != PP_BACKEND_SPIN_OFF);
    return PP_BACKEND_OK;
} catch (...) {
    return caught();
}

pp_backend_status destroy(void *pool) {
    delete static_cast<Eigen::ThreadPool *>(pool);
    return PP_BACKEND_OK;
}

pp_backend_status parallel_for(void *handle, size_t count, pp_backend_loop_body body,
                               void *context) try {
    auto *pool = static_cast<Eigen::ThreadPool *>(handle);
    Eigen::ThreadPoolDevice(pool, pool->NumThreads())
        .parallelFor(static_cast<Eigen::Index>(count), {0, 0, cycles_for_an_index},
                     [=](Eigen::Index first, Eigen::Index end) {
                         for (Eigen::Index index = first; index < end; index++)
                             body(context, static_cast<size_t>(index));
                     });
    return PP_BACKEND_OK;
} catch (...) {
    return caught();
}

pp_backend_status submit(void *pool, pp_backend_task task, void *context) try {
    static_cast<Eigen::ThreadPool *>(pool)->Schedule([=] { task(context); });
    return PP_BACKEND_OK;
} catch (...) {
    return caught();
}

const char *const capabilities[] = {"thread_pool.drains", "thread_pool.spin", nullptr};
const char *const designs[] = {"thread_pool.no_default_size", nullptr};
const pp_backend_bound bounds[] = {{"thread_pool.queue_length", 1024}, {nullptr, 0}};

} // namespace

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static pp_backend_thread_pool pools;
    pools.component = {sizeof pools, capabilities, bounds};
    pools.create = create;
    pools.destroy = destroy;
    pools.parallel_for = parallel_for;
    pools.submit = submit;

    static pp_backend description;
    description.size = sizeof description;
    description.version = PP_BACKEND_VERSION;
    description.name = "eigen";
    description.library_version =
        EIGEN_MAKESTRING(EIGEN_WORLD_VERSION.EIGEN_MAJOR_VERSION.EIGEN_MINOR_VERSION);
    description.thread_pool = &pools;
    description.designs = designs;
    harness = host;
    *backend = &description;
    return PP_BACKEND_OK;
}
