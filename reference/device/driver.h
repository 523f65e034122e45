/* What an implementation of the device layer supplies. The shared code allocates the structs, locks
 * the streams, and keeps dead handles away from these functions. */
#ifndef POOLPROOF_DEVICE_DRIVER_H
#define POOLPROOF_DEVICE_DRIVER_H

#include "device/event.h"
#include "device/probe.h"
#include "device/stream.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum pp_context_state {
    PP_CONTEXT_LIVE,
    PP_CONTEXT_LOST, /* its objects are invalid, and go when it is destroyed */
    PP_CONTEXT_GONE, /* the driver has destroyed its objects, and may reuse their handles */
} pp_context_state;

/* An implementation's context and stream begin with these. */
struct pp_context {
    const struct pp_driver *driver;
    void *native;
    unsigned device;
    atomic_size_t references;
    _Atomic pp_context_state state; /* as last seen */
    pp_context_probe probe;         /* set by context_open */
};

struct pp_device_stream {
    pp_context *context;
    void *native;
    unsigned lanes;     /* set by stream_create */
    uint64_t submitted; /* under submit_lock; in stream_submit, the number of its command */
    pp_device_stream *next_orphan;
    pthread_mutex_t submit_lock;
    pthread_mutex_t synchronize_lock; /* taken before submit_lock */
};

struct pp_kernel {
    pp_context *context;
    void *module;
    void *function;
    uint32_t group_size;
    pthread_mutex_t arguments_lock; /* Level Zero keeps arguments in the kernel object */
};

/* Where open, load or create fails, the matching close, unload or destroy clears up after it. */
typedef struct pp_driver {
    size_t context_size;
    size_t stream_size;
    bool calls_report_loss; /* a call on a dead context's object is safe, and gives an error */

    pp_status (*device_count)(unsigned *count);
    pp_status (*device_current)(unsigned *device);

    pp_status (*context_open)(pp_context *context, unsigned device, void *green);
    void (*context_close)(pp_context *context); /* called in any state */
    pp_status (*context_state)(pp_context *context, pp_context_state *state);
    /* Optional. Sees what context_state cannot, but may cost system calls. So it is not asked
     * before a driver call, which would report the loss by itself. */
    bool (*is_device_lost)(const pp_context *context);

    pp_status (*memory_allocate)(pp_context *context, size_t size, void **memory);
    void (*memory_free)(pp_context *context, void *memory);
    pp_status (*kernel_load)(pp_kernel *kernel, const void *image, size_t size, const char *name);
    void (*kernel_unload)(pp_kernel *kernel);

    pp_status (*stream_create)(pp_device_stream *stream, const pp_device_stream_options *options);
    void (*stream_destroy)(pp_device_stream *stream);
    pp_status (*stream_synchronize)(pp_device_stream *stream); /* called with no lock */
    /* For an in-order stream that takes no more work, and never waits. PP_BUSY while its work runs,
     * and PP_EXHAUSTED if the driver will not say just now. */
    pp_status (*stream_poll)(pp_device_stream *stream);
    pp_status (*stream_check)(pp_device_stream *stream);
    pp_status (*stream_submit)(pp_device_stream *stream, const pp_submission *submission);

    pp_status (*slab_create)(pp_context *context, pp_device_slab *slab);
    void (*slab_destroy)(void *slab);
    pp_status (*event_create)(pp_context *context, const pp_device_slab *slab, uint32_t index,
                              void **event);
    void (*event_destroy)(void *event);
    pp_status (*event_query)(void *event, bool *complete);
    pp_status (*event_wait)(void *event);
    pp_status (*event_elapsed)(pp_context *context, void *start, void *end, int64_t *nanoseconds);
} pp_driver;

extern const pp_driver pp_cuda_driver, pp_level_zero_driver;

/* Asks the driver. If it cannot say, the context is taken to be as it was last seen. */
pp_context_state pp_context_observe(pp_context *context);

/* PP_DRIVER if the context is known to have died. */
pp_status pp_context_require_live(pp_context *context);

/* The same around the calls that every launch makes. Where a call would report a loss by itself,
 * the driver is asked only after one has failed. */
static inline pp_status pp_context_before_call(pp_context *context) {
    if (context->driver->calls_report_loss &&
        atomic_load_explicit(&context->state, memory_order_relaxed) == PP_CONTEXT_LIVE)
        return PP_OK;
    return pp_context_require_live(context);
}

static inline pp_status pp_context_after_call(pp_context *context, pp_status status) {
    if (status == PP_DRIVER)
        (void)pp_context_observe(context);
    return status;
}

#endif
