#include "device/driver.h"

pp_status pp_device_slab_create(pp_context *context, pp_device_slab *slab) {
    pp_status status = pp_context_require_live(context);
    return status == PP_OK ? context->driver->slab_create(context, slab) : status;
}

void pp_device_slab_destroy(pp_context *context, const pp_device_slab *slab) {
    if (pp_context_observe(context) == PP_CONTEXT_LIVE)
        context->driver->slab_destroy(slab->native);
}

pp_status pp_device_event_create(pp_context *context, const pp_device_slab *slab, uint32_t index,
                                 void **event) {
    pp_status status = pp_context_require_live(context);
    return status == PP_OK ? context->driver->event_create(context, slab, index, event) : status;
}

void pp_device_event_destroy(pp_context *context, void *event) {
    if (pp_context_observe(context) == PP_CONTEXT_LIVE)
        context->driver->event_destroy(event);
}

pp_status pp_device_event_query(pp_context *context, void *event, bool *complete) {
    pp_status status = pp_context_before_call(context);
    if (status != PP_OK)
        return status;
    return pp_context_after_call(context, context->driver->event_query(event, complete));
}

pp_status pp_device_event_wait(pp_context *context, void *event) {
    pp_status status = pp_context_require_live(context);
    return status == PP_OK ? context->driver->event_wait(event) : status;
}

pp_status pp_device_event_elapsed(pp_context *context, void *start, void *end,
                                  int64_t *nanoseconds) {
    pp_status status = pp_context_require_live(context);
    if (status != PP_OK)
        return status;
    return context->driver->event_elapsed(context, start, end, nanoseconds);
}
