/* The least that a stream pool can offer: Level Zero only, pools of a fixed size, and one pool for
 * both uses. `--set fault=NAME` breaks it in one way. */
#include <poolproof/backend.h>
#include <poolproof/stream_pool.h>
#include <string.h>

enum {
    POOL_SIZE = 5
};

static const char *fault;

static bool has_fault(const char *name) {
    return fault && strcmp(fault, name) == 0;
}

static pp_backend_status translate(pp_status status) {
    return status == PP_OK ? PP_BACKEND_OK : PP_BACKEND_FAILED;
}

static pp_backend_status create(const pp_backend_stream_options *options, void **registry) {
    const pp_stream_options fixed = {PP_API_LEVEL_ZERO, POOL_SIZE, POOL_SIZE, options->blocking};
    pp_stream_registry *made = NULL;
    pp_status status = pp_stream_registry_create(&fixed, &made);
    *registry = made;
    return translate(status);
}

static pp_backend_status destroy(void *registry) {
    pp_stream_registry_release(registry);
    return PP_BACKEND_OK;
}

static pp_backend_status pick(void *registry, const pp_backend_stream_request *request,
                              void **native) {
    pp_stream_request translated = {.place.device = has_fault("device-0") ? 0 : request->device};
    if (request->place == PP_BACKEND_PLACE_USER_STREAM && !has_fault("replaces"))
        translated.place = (pp_place){PP_PLACE_USER_STREAM, request->device, request->native};
    pp_stream stream = {0};
    pp_status status = pp_stream_registry_pick(registry, &translated, &stream);
    *native = has_fault("null") ? NULL : stream.native;
    return translate(status);
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const char *const capabilities[] = {"stream_pool.level_zero", "stream_pool.user_stream",
                                               "stream_pool.rotation", NULL};
    static const pp_backend_bound bounds[] = {{"stream_pool.compute_streams", POOL_SIZE},
                                              {"stream_pool.transfer_streams", POOL_SIZE},
                                              {0}};
    static pp_backend_stream_pool pool = {
        .component = {.size = sizeof pool, .capabilities = capabilities},
        .create = create,
        .destroy = destroy,
        .pick = pick,
    };
    static const pp_backend fixed = {
        .size = sizeof fixed, .version = PP_BACKEND_VERSION, .name = "fixed", .stream_pool = &pool};
    fault = host->option("fault");
    pool.component.bounds = has_fault("no-bounds") ? NULL : bounds;
    *backend = &fixed;
    return PP_BACKEND_OK;
}
