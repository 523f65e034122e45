#include "adapter.h"

#include <poolproof/stream_pool.h>

static pp_backend_status create(const pp_backend_stream_options *options, void **registry) {
    const pp_stream_options translated = {
        .api = options->level_zero ? PP_API_LEVEL_ZERO : PP_API_CUDA,
        .compute_streams = options->compute_streams,
        .transfer_streams = options->transfer_streams,
        .blocking = options->blocking,
    };
    pp_stream_registry *made = NULL;
    pp_status status = pp_stream_registry_create(&translated, &made);
    *registry = made;
    return reference_status(status);
}

static pp_backend_status release(void *registry) {
    pp_stream_registry_release(registry);
    return PP_BACKEND_OK;
}

static pp_backend_status copy(void *registry, void **copied) {
    *copied = pp_stream_registry_retain(registry);
    return PP_BACKEND_OK;
}

static pp_backend_status borrow(void *registry, void **borrowed) {
    *borrowed = pp_stream_registry_borrow(registry);
    return PP_BACKEND_OK;
}

static pp_stream_request translate(const pp_backend_stream_request *request) {
    static const pp_place_kind kinds[] = {
        [PP_BACKEND_PLACE_DEVICE] = PP_PLACE_DEVICE,
        [PP_BACKEND_PLACE_HOST] = PP_PLACE_HOST,
        [PP_BACKEND_PLACE_GREEN] = PP_PLACE_GREEN,
        [PP_BACKEND_PLACE_USER_STREAM] = PP_PLACE_USER_STREAM,
    };
    return (pp_stream_request){
        .place = {kinds[request->place], request->device, request->native},
        .use = request->transfer ? PP_STREAM_TRANSFER : PP_STREAM_COMPUTE,
        .priority = request->priority,
    };
}

static pp_backend_status pick(void *registry, const pp_backend_stream_request *request,
                              void **native) {
    const pp_stream_request translated = translate(request);
    pp_stream stream = {0};
    pp_status status = pp_stream_registry_pick(registry, &translated, &stream);
    *native = stream.native;
    return reference_status(status);
}

static pp_backend_status lend(void *registry, const pp_backend_stream_request *request,
                              void **native, void **loan) {
    const pp_stream_request translated = translate(request);
    pp_stream stream = {0};
    pp_stream_loan *lent = NULL;
    pp_status status = pp_stream_registry_lend(registry, &translated, &stream, &lent);
    *native = stream.native;
    *loan = lent;
    return reference_status(status);
}

static pp_backend_status give_back(void *registry, void *loan) {
    (void)registry;
    pp_stream_loan_return(loan);
    return PP_BACKEND_OK;
}

static const char *const capabilities[] = {
    "stream_pool.cuda",        "stream_pool.level_zero", "stream_pool.registry",
    "stream_pool.lazy",        "stream_pool.rotation",   "stream_pool.kinds",
    "stream_pool.drains",      "stream_pool.sized",      "stream_pool.flags",
    "stream_pool.priority",    "stream_pool.host",       "stream_pool.green",
    "stream_pool.user_stream", "stream_pool.recovers",   NULL,
};

const pp_backend_stream_pool reference_stream_pool = {
    .component = {.size = sizeof reference_stream_pool, .capabilities = capabilities},
    .create = create,
    .destroy = release,
    .pick = pick,
    .copy = copy,
    .borrow = borrow,
    .release_borrowed = release,
    .lend = lend,
    .give_back = give_back,
};
