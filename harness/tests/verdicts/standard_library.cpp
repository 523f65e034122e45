/* A correct backend on the C++ library, with the lasting state that such code has: a function's
 * static, thread-local objects and the exception machinery. `--set leak=yes` adds one lost `new`.
 */
#include <poolproof/backend.h>

#include <map>
#include <memory>
#include <new>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

namespace {

struct alignas(128) scratch {
    std::vector<char> bytes = std::vector<char>(100);
};

bool leaks;
int *volatile lost;

pp_backend_status create(const pp_backend_pool_options * /*options*/, void **pool) try {
    static const std::map<std::string, int> names = {{std::string(40, 'a'), 1}};
    thread_local const std::vector<int> history(names.size());
    if (leaks)
        lost = new int[history.size()]; /* line: lost_new */
    *pool = new scratch;
    return PP_BACKEND_OK;
} catch (const std::bad_alloc &) {
    return PP_BACKEND_NO_MEMORY;
}

pp_backend_status destroy(void *pool) {
    delete static_cast<scratch *>(pool);
    return PP_BACKEND_OK;
}

pp_backend_status parallel_for(void * /*pool*/, size_t count, pp_backend_loop_body body,
                               void *context) try {
    std::thread([=] {
        thread_local const std::unique_ptr<int> own(new (std::nothrow) int);
        for (size_t index = 0; index < count; index++)
            body(context, index);
    }).join();
    return PP_BACKEND_OK;
} catch (const std::bad_alloc &) {
    return PP_BACKEND_NO_MEMORY;
} catch (const std::system_error &) {
    return PP_BACKEND_EXHAUSTED;
}

} // namespace

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static pp_backend_thread_pool thread_pool;
    thread_pool.component.size = sizeof thread_pool;
    thread_pool.create = create;
    thread_pool.destroy = destroy;
    thread_pool.parallel_for = parallel_for;
    static pp_backend description;
    description.size = sizeof description;
    description.version = PP_BACKEND_VERSION;
    description.name = "standard library";
    description.thread_pool = &thread_pool;
    leaks = host->option("leak") != nullptr;
    *backend = &description;
    return PP_BACKEND_OK;
}
