/* PyTorch's stream pools, in libc10_cuda.so. They are process-wide, so a registry is nothing. */
#include "start_up.h"

#include <c10/cuda/CUDAStream.h>
#include <poolproof/backend.h>
#include <torch/headeronly/version.h>

namespace {

const pp_backend_host *harness;

pp_backend_status create(const pp_backend_stream_options *, void **registry) {
    *registry = &harness;
    return PP_BACKEND_OK;
}

pp_backend_status destroy(void *) {
    return PP_BACKEND_OK;
}

c10::cuda::CUDAStream stream_for(const pp_backend_stream_request &request) {
    auto device = static_cast<c10::DeviceIndex>(request.device);
    if (request.place == PP_BACKEND_PLACE_USER_STREAM)
        return c10::cuda::getStreamFromExternal(static_cast<cudaStream_t>(request.native), device);
    if (request.place == PP_BACKEND_PLACE_HOST)
        return c10::cuda::getStreamFromPool(request.priority);
    return c10::cuda::getStreamFromPool(request.priority, device);
}

pp_backend_status pick(void *, const pp_backend_stream_request *request, void **stream) try {
    /* A larger number cannot be put to the library: its type would wrap to another device. */
    if (request->device > std::numeric_limits<c10::DeviceIndex>::max())
        return PP_BACKEND_INVALID;
    *stream = stream_for(*request).stream();
    return PP_BACKEND_OK;
} catch (const std::bad_alloc &) {
    return PP_BACKEND_NO_MEMORY;
} catch (const c10::Error &error) {
    harness->explain(error.msg().c_str());
    return PP_BACKEND_DRIVER;
}

/* Not stream_pool.priority: it offers only the lowest four of a device's, as its header says. */
const char *const capabilities[] = {
    "stream_pool.cuda",
    "stream_pool.rotation",
    "stream_pool.host",
    "stream_pool.user_stream",
    nullptr,
};

/* CUDAStream.h gives the size only in a comment. One pool serves both uses. */
const pp_backend_bound bounds[] = {
    {"stream_pool.compute_streams", 32},
    {"stream_pool.transfer_streams", 32},
    {nullptr, 0},
};

} // namespace

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static pp_backend_stream_pool table;
    static pp_backend description;
    harness = host;
    start_c10();
    table.component = {sizeof table, capabilities, bounds};
    table.create = create;
    table.destroy = destroy;
    table.pick = pick;
    description.size = sizeof description;
    description.version = PP_BACKEND_VERSION;
    description.name = "pytorch";
    description.library_version = TORCH_VERSION;
    description.stream_pool = &table;
    *backend = &description;
    return PP_BACKEND_OK;
}
