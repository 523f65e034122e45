#include "device/driver.h"

#include <stdlib.h>

pp_context *pp_context_retain(pp_context *context) {
    atomic_fetch_add_explicit(&context->references, 1, memory_order_relaxed);
    return context;
}

void pp_context_release(pp_context *context) {
    if (!context || atomic_fetch_sub_explicit(&context->references, 1, memory_order_acq_rel) > 1)
        return;
    context->driver->context_close(context);
    free(context);
}

/* The state only saves asking again and publishes nothing, so relaxed order is enough. If racing
 * calls store "gone" and then "lost", the next one asks the driver and puts that right. */
static inline pp_status refresh_state(pp_context *context, pp_context_state *state) {
    *state = atomic_load_explicit(&context->state, memory_order_relaxed);
    if (*state == PP_CONTEXT_GONE)
        return PP_OK;
    pp_context_state now = PP_CONTEXT_LIVE;
    pp_status status = context->driver->context_state(context, &now);
    if (now > *state) {
        atomic_store_explicit(&context->state, now, memory_order_relaxed);
        *state = now;
    }
    return status;
}

pp_context_state pp_context_observe(pp_context *context) {
    pp_context_state state;
    (void)refresh_state(context, &state);
    return state;
}

pp_status pp_context_require_live(pp_context *context) {
    return pp_context_observe(context) == PP_CONTEXT_LIVE ? PP_OK : PP_DRIVER;
}

pp_status pp_context_alive(pp_context *context, bool *alive) {
    if (!context || !alive)
        return PP_INVALID;
    pp_context_state state;
    pp_status status = refresh_state(context, &state);
    if (state == PP_CONTEXT_LIVE && context->driver->is_device_lost &&
        context->driver->is_device_lost(context)) {
        state = PP_CONTEXT_LOST;
        atomic_store_explicit(&context->state, state, memory_order_relaxed);
    }
    if (status == PP_OK)
        *alive = state == PP_CONTEXT_LIVE;
    return status;
}

pp_context_probe pp_context_get_probe(const pp_context *context) {
    return context->probe;
}

void *pp_context_native(const pp_context *context) {
    return context->native;
}

pp_status pp_memory_allocate(pp_context *context, size_t size, void **memory) {
    pp_status status = context && size && memory ? pp_context_require_live(context) : PP_INVALID;
    return status == PP_OK ? context->driver->memory_allocate(context, size, memory) : status;
}

void pp_memory_free(pp_context *context, void *memory) {
    if (memory && pp_context_observe(context) == PP_CONTEXT_LIVE)
        context->driver->memory_free(context, memory);
}

pp_status pp_kernel_load(pp_context *context, const void *image, size_t size, const char *name,
                         uint32_t group_size, pp_kernel **loaded) {
    if (!context || !image || !size || !name || !group_size || !loaded)
        return PP_INVALID;
    pp_status status = pp_context_require_live(context);
    if (status != PP_OK)
        return status;
    pp_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return PP_NO_MEMORY;
    kernel->context = pp_context_retain(context);
    kernel->group_size = group_size;
    pthread_mutex_init(&kernel->arguments_lock, NULL);
    status = context->driver->kernel_load(kernel, image, size, name);
    if (status == PP_OK)
        *loaded = kernel;
    else
        pp_kernel_unload(kernel);
    return status;
}

void pp_kernel_unload(pp_kernel *kernel) {
    if (!kernel)
        return;
    if (pp_context_observe(kernel->context) == PP_CONTEXT_LIVE)
        kernel->context->driver->kernel_unload(kernel);
    pthread_mutex_destroy(&kernel->arguments_lock);
    pp_context_release(kernel->context);
    free(kernel);
}
