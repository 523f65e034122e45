/* concurrent_lru_cache: a plain map that counts entries, and builds each once. */
#include "adapter.hpp"

#include <memory>
#include <oneapi/tbb/concurrent_lru_cache.h>
#include <string>

namespace {

/* The cache hands its value function nothing but the key, so the request rides along. It is read
 * only during the call that brought it. */
struct key {
    std::string bytes;
    const pp_backend_cache_request *request;

    bool operator<(const key &other) const {
        return bytes < other.bytes;
    }
};

using value = std::shared_ptr<void>;
using lru_cache = tbb::concurrent_lru_cache<key, value>;

/* A value function can report an error only by throwing. */
struct failed_build {
    pp_backend_status status;
};

value build(key wanted) { // NOLINT(performance-unnecessary-value-param): the cache's signature
    pp_backend_cache_value built = {sizeof built, nullptr, 0, nullptr};
    pp_backend_status status = wanted.request->build(wanted.request, nullptr, &built);
    if (status != PP_BACKEND_OK)
        throw failed_build{status};
    return {built.data, built.release};
}

pp_backend_status create(const pp_backend_cache_options *options, void **cache) try {
    *cache = new lru_cache(build, options->max_entries ? options->max_entries : SIZE_MAX);
    return PP_BACKEND_OK;
} catch (...) {
    return tbb_caught();
}

pp_backend_status destroy(void *cache) {
    delete static_cast<lru_cache *>(cache);
    return PP_BACKEND_OK;
}

pp_backend_status get(void *cache, const pp_backend_cache_request *request, const void **data,
                      void **pin) try {
    key wanted{{static_cast<const char *>(request->key), request->key_size}, request};
    auto *handle = new lru_cache::handle((*static_cast<lru_cache *>(cache))[std::move(wanted)]);
    *data = handle->value().get();
    *pin = handle;
    return PP_BACKEND_OK;
} catch (const failed_build &failure) {
    return failure.status;
} catch (...) {
    return tbb_caught();
}

pp_backend_status release(void *, void *pin) {
    delete static_cast<lru_cache::handle *>(pin);
    return PP_BACKEND_OK;
}

} // namespace

const pp_backend_cache *tbb_cache() {
    static const char *const capabilities[] = {"cache.shared", "cache.once", "cache.bounded",
                                               nullptr};
    static const pp_backend_cache table = {
        {sizeof table, capabilities, nullptr}, create, destroy, get, release, nullptr, nullptr};
    return &table;
}
