/* The reference makes the keys, keeps the pad buffer and lays out the values. The harness only
 * supplies their memory, which is how it sees each build and release. */
#include "adapter.h"

#include <poolproof/convolution.h>

static pp_backend_status create(const pp_backend_cache_options *options, void **cache) {
    const pp_cache_options translated = {
        .scope = options->thread_scope ? PP_CACHE_THREAD : PP_CACHE_SHARED,
        .budget = options->budget,
    };
    pp_convolution_cache *made = NULL;
    pp_status status = pp_convolution_cache_create(&translated, &made);
    *cache = made;
    return reference_status(status);
}

static pp_backend_status destroy(void *cache) {
    return reference_status(pp_convolution_cache_destroy(cache));
}

static pp_convolution translate(const pp_backend_cache_request *request) {
    return (pp_convolution){
        .device = request->device,
        .input_channels = request->input_channels,
        .kernel_height = request->kernel_height,
        .kernel_width = request->kernel_width,
        .dilation_height = request->dilation_height,
        .dilation_width = request->dilation_width,
        .output_channels = request->output_channels,
        .tile = request->tile,
        .flipped = request->flipped,
        .weights = request->weights,
        .bias = request->bias,
        .input_height = request->input_height,
        .input_width = request->input_width,
        .stride_height = request->stride_height,
        .stride_width = request->stride_width,
        .padding_height = request->padding_height,
        .padding_width = request->padding_width,
    };
}

static pp_status allocate(void *context, uint32_t device, pp_cache_value *value) {
    const pp_backend_cache_request *request = context;
    pp_backend_cache_value made = {.size = sizeof made};
    (void)device;
    if (request->allocate(request, &made) != PP_BACKEND_OK)
        return PP_FAILED;
    if (made.bytes != value->size) {
        made.release(made.data);
        return PP_INVALID;
    }
    value->data = made.data;
    value->release = made.release;
    return PP_OK;
}

static pp_backend_status get(void *cache, const pp_backend_cache_request *request,
                             const void **data, void **pin) {
    const pp_convolution convolution = translate(request);
    const pp_convolution_allocator allocator = {allocate, (void *)request};
    pp_cache_pin *held = NULL;
    pp_status status;
    if (request->kind == PP_BACKEND_CACHE_WEIGHTS) {
        const float *packed = NULL;
        status = pp_convolution_get_weights(cache, &convolution, &allocator, &packed, &held);
        *data = packed;
    } else {
        const pp_convolution_tap *table = NULL;
        status = pp_convolution_get_table(cache, &convolution, &allocator, &table, &held);
        *data = table;
    }
    *pin = held;
    return reference_status(status);
}

static pp_backend_status release(void *cache, void *pin) {
    pp_cache_release(pp_convolution_cache_entries(cache), pin);
    return PP_BACKEND_OK;
}

static pp_backend_status clear(void *cache) {
    pp_cache_clear(pp_convolution_cache_entries(cache));
    return PP_BACKEND_OK;
}

static pp_backend_status invalidate(void *cache, uint32_t device) {
    pp_cache_invalidate(pp_convolution_cache_entries(cache), device);
    return PP_BACKEND_OK;
}

static const char *const capabilities[] = {
    "cache.shared", "cache.thread",  "cache.key", "cache.key.address",
    "cache.once",   "cache.bounded", NULL,
};

const pp_backend_cache reference_cache = {
    .component = {.size = sizeof reference_cache, .capabilities = capabilities},
    .create = create,
    .destroy = destroy,
    .get = get,
    .release = release,
    .clear = clear,
    .invalidate = invalidate,
};
