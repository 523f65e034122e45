#include "adapter.hpp"

#include <exception>
#include <new>
#include <oneapi/tbb/version.h>

static const pp_backend_host *harness;

pp_backend_status tbb_caught() {
    try {
        throw;
    } catch (const std::bad_alloc &) {
        return PP_BACKEND_NO_MEMORY;
    } catch (const std::exception &error) {
        harness->explain(error.what());
        return PP_BACKEND_FAILED;
    }
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static pp_backend description;
    harness = host;
    description.size = sizeof description;
    description.version = PP_BACKEND_VERSION;
    description.name = "tbb";
    description.library_version = TBB_runtime_version();
    description.thread_pool = tbb_thread_pool();
    description.cache = tbb_cache();
    *backend = &description;
    return PP_BACKEND_OK;
}
