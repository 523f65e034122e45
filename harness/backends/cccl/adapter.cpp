/* The stream pools of CCCL's CUDASTF. A registry is an async_resources_handle. */
#include <cuda/experimental/__stf/places/exec/cuda_stream.cuh>
#include <cuda/experimental/__stf/places/exec/green_context.cuh>
#include <map>
#include <poolproof/backend.h>

namespace {

namespace stf = cuda::experimental::stf;

const pp_backend_host *harness;

/* A green context's pool is not in the handle but in a view, which the user keeps. These are made
 * as green_context_helper makes them for its own contexts. */
class green_views {
  public:
    stf::green_ctx_view of(CUgreenCtx green, int device) {
        std::lock_guard<std::mutex> guard(lock);
        auto &pool = pools[green];
        if (!pool) {
            CUcontext context;
            stf::cuda_try(cuCtxFromGreenCtx(&context, green));
            pool = std::make_shared<stf::stream_pool>(stf::async_resources_handle::pool_size,
                                                      device, context);
        }
        return {green, pool, device};
    }

  private:
    std::mutex lock;
    std::map<CUgreenCtx, std::shared_ptr<stf::stream_pool>> pools;
};

struct registry {
    stf::async_resources_handle handle;
    std::shared_ptr<green_views> views = std::make_shared<green_views>();
};

template <typename Call> pp_backend_status translated(Call call) try {
    call();
    return PP_BACKEND_OK;
} catch (const std::bad_alloc &) {
    return PP_BACKEND_NO_MEMORY;
} catch (const stf::cuda_exception &error) {
    harness->explain(error.what());
    return PP_BACKEND_DRIVER;
}

stf::exec_place place_of(registry &streams, const pp_backend_stream_request &request) {
    int device = static_cast<int>(request.device);
    switch (request.place) {
    case PP_BACKEND_PLACE_HOST:
        return stf::exec_place::host();
    case PP_BACKEND_PLACE_GREEN:
        return stf::exec_place::green_ctx(
            streams.views->of(static_cast<CUgreenCtx>(request.native), device));
    case PP_BACKEND_PLACE_USER_STREAM:
        return stf::exec_place::cuda_stream(static_cast<cudaStream_t>(request.native));
    default:
        return stf::exec_place::device(device);
    }
}

pp_backend_status create(const pp_backend_stream_options *, void **made) {
    return translated([=] { *made = new registry; });
}

pp_backend_status destroy(void *streams) {
    delete static_cast<registry *>(streams);
    return PP_BACKEND_OK;
}

pp_backend_status pick(void *streams, const pp_backend_stream_request *request, void **stream) {
    return translated([=] {
        auto &own = *static_cast<registry *>(streams);
        *stream = place_of(own, *request).getStream(own.handle, !request->transfer).stream;
    });
}

pp_backend_status copy(void *streams, void **made) {
    return translated([=] { *made = new registry(*static_cast<registry *>(streams)); });
}

const char *const capabilities[] = {
    "stream_pool.cuda",     "stream_pool.registry",    "stream_pool.lazy",
    "stream_pool.rotation", "stream_pool.kinds",       "stream_pool.host",
    "stream_pool.green",    "stream_pool.user_stream", nullptr,
};

const pp_backend_bound bounds[] = {
    {"stream_pool.compute_streams", stf::async_resources_handle::pool_size},
    {"stream_pool.transfer_streams", stf::async_resources_handle::data_pool_size},
    {nullptr, 0},
};

} // namespace

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static pp_backend_stream_pool table;
    static pp_backend description;
    static char version[32];
    harness = host;
    snprintf(version, sizeof version, "%d.%d.%d", CCCL_MAJOR_VERSION, CCCL_MINOR_VERSION,
             CCCL_PATCH_VERSION);
    table.component = {sizeof table, capabilities, bounds};
    table.create = create;
    table.destroy = destroy;
    table.pick = pick;
    table.copy = copy;
    description.size = sizeof description;
    description.version = PP_BACKEND_VERSION;
    description.name = "cccl";
    description.library_version = version;
    description.stream_pool = &table;
    *backend = &description;
    return PP_BACKEND_OK;
}
