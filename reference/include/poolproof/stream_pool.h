/* A registry of GPU streams: a pool for each place, use and priority, filled as it is used.
 *
 * No pool is process-wide, so streams go when their registry does. A registry notices a device
 * reset of which nobody told it, and makes new streams without touching a dead handle. The reset
 * must not overlap a call. Every function leaves the caller's current CUDA context as it was, and
 * may be called while any thread captures a stream, except to release the registry that owns it. */
#ifndef POOLPROOF_STREAM_POOL_H
#define POOLPROOF_STREAM_POOL_H

#include <poolproof/device.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A handle to a registry, which either owns a share of it or is borrowed. */
typedef struct pp_stream_registry pp_stream_registry;

enum {
    PP_STREAM_POOL_MOST = 1024, /* streams in a pool */
    PP_STREAM_PRIORITY_MOST =
        16, /* priorities are clamped to this either way, then by the device */
};

typedef struct pp_stream_options {
    pp_api api;
    /* The size of each pool, from 1 to PP_STREAM_POOL_MOST. */
    unsigned compute_streams, transfer_streams;
    bool blocking; /* CUDA streams synchronise with the default stream, except a green context's */
} pp_stream_options;

typedef enum pp_place_kind {
    PP_PLACE_DEVICE = 0,
    PP_PLACE_HOST = 1,  /* the device that pp_device_current gives; `device` is ignored */
    PP_PLACE_GREEN = 2, /* `native` is a CUgreenCtx that lasts until the registry or a reset */
    PP_PLACE_USER_STREAM = 3, /* `native` is the caller's stream, which is always the answer */
} pp_place_kind;

typedef struct pp_place {
    pp_place_kind kind;
    unsigned device;
    void *native;
} pp_place;

typedef enum pp_stream_use {
    PP_STREAM_COMPUTE = 0,
    PP_STREAM_TRANSFER = 1,
} pp_stream_use;

/* All zeros asks for a compute stream of normal priority on device 0. */
typedef struct pp_stream_request {
    pp_place place;
    pp_stream_use use;
    int priority; /* lower is more urgent, and 0 is normal */
} pp_stream_request;

/* It works until the registry is gone or its device is reset. Level Zero wants appends to one list
 * serialised, so threads that share no lock should borrow streams with pp_stream_registry_lend. */
typedef struct pp_stream {
    void *native;        /* a CUstream, or an immediate ze_command_list_handle_t */
    pp_context *context; /* the registry's, for memory and kernels; null for a user's stream */
    unsigned device;
} pp_stream;

/* Makes a registry with no streams yet, and an owning handle for the caller. PP_UNSUPPORTED if
 * there is no driver. On failure `*registry` is untouched. */
pp_status pp_stream_registry_create(const pp_stream_options *options,
                                    pp_stream_registry **registry);

/* Returns one more owning handle to the same registry. Thread-safe. */
pp_stream_registry *pp_stream_registry_retain(pp_stream_registry *registry);

/* Returns a handle that owns nothing, and works as long as the registry lasts. Thread-safe. */
pp_stream_registry *pp_stream_registry_borrow(pp_stream_registry *registry);

/* Gives up a handle. Null and borrowed handles are ignored. When no owner and no loan is left, this
 * waits for the work on each stream and destroys it; one that the driver refuses every wait for is
 * destroyed later, once idle. Thread-safe, and safe after a reset or after the driver has shut
 * down. */
void pp_stream_registry_release(pp_stream_registry *registry);

/* Gives the pool's next stream, creating it on first use. The registry keeps ownership, and other
 * callers are given it too. Thread-safe; once the pool is full it takes no lock. On failure
 * `*stream` is untouched, the pool's turn is not used up, and the call may be retried. */
pp_status pp_stream_registry_pick(pp_stream_registry *registry, const pp_stream_request *request,
                                  pp_stream *stream);

typedef struct pp_stream_loan pp_stream_loan;

/* Gives a working stream that nobody else is given until `*loan` is returned. Lent streams are
 * apart from the pools, and there are as many as were ever out at once. A user's stream cannot be
 * lent. Thread-safe. On failure the outputs are untouched and the call may be retried. */
pp_status pp_stream_registry_lend(pp_stream_registry *registry, const pp_stream_request *request,
                                  pp_stream *stream, pp_stream_loan **loan);

/* Ends a loan, which has kept its registry alive. Work may still be pending on the stream. Null is
 * ignored. Thread-safe. */
void pp_stream_loan_return(pp_stream_loan *loan);

#ifdef __cplusplus
}
#endif

#endif
