/* The calls that name an API, and so choose a driver. */
#include "device/driver.h"

#include <stdlib.h>

static pp_status find_driver(pp_api api, const pp_driver **driver) {
    *driver = NULL;
    switch (api) {
    case PP_API_CUDA:
#ifdef PP_HAVE_CUDA
        *driver = &pp_cuda_driver;
        return PP_OK;
#else
        return PP_UNSUPPORTED;
#endif
    case PP_API_LEVEL_ZERO:
#ifdef PP_HAVE_LEVEL_ZERO
        *driver = &pp_level_zero_driver;
        return PP_OK;
#else
        return PP_UNSUPPORTED;
#endif
    }
    return PP_INVALID;
}

pp_status pp_device_count(pp_api api, unsigned *count) {
    const pp_driver *driver = NULL;
    pp_status status = count ? find_driver(api, &driver) : PP_INVALID;
    return status == PP_OK ? driver->device_count(count) : status;
}

pp_status pp_device_current(pp_api api, unsigned *device) {
    const pp_driver *driver = NULL;
    pp_status status = device ? find_driver(api, &driver) : PP_INVALID;
    return status == PP_OK ? driver->device_current(device) : status;
}

static pp_status open_context(pp_api api, unsigned device, void *green, pp_context **opened) {
    const pp_driver *driver = NULL;
    pp_status status = opened ? find_driver(api, &driver) : PP_INVALID;
    if (status != PP_OK)
        return status;
    pp_context *context = calloc(1, driver->context_size);
    if (!context)
        return PP_NO_MEMORY;
    context->driver = driver;
    context->device = device;
    atomic_init(&context->references, 1);
    atomic_init(&context->state, PP_CONTEXT_LIVE);
    status = driver->context_open(context, device, green);
    if (status == PP_OK)
        *opened = context;
    else
        pp_context_release(context);
    return status;
}

pp_status pp_context_open(pp_api api, unsigned device, pp_context **context) {
    return open_context(api, device, NULL, context);
}

pp_status pp_context_open_green(unsigned device, void *green, pp_context **context) {
    return green ? open_context(PP_API_CUDA, device, green, context) : PP_INVALID;
}
