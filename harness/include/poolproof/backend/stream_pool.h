/* Part of <poolproof/backend.h>: a registry that hands out a GPU driver's streams.
 *
 * Capabilities that an adapter declares:
 *   stream_pool.cuda, stream_pool.level_zero   the APIs that it works on
 *   stream_pool.registry     registries share no streams; otherwise pools may be process-wide
 *   stream_pool.lazy         nothing is created before a pick, and at most one stream by each
 *   stream_pool.rotation     picks go round a pool's streams in turn
 *   stream_pool.kinds        a device's compute and transfer pools are disjoint
 *   stream_pool.drains       destroy waits for the work on the streams that it destroys
 *   stream_pool.recovers     once a device is back from a reset, an old registry gives no error
 *   stream_pool.sized        it honours the options `compute_streams` and `transfer_streams`
 *   stream_pool.flags        ... `blocking`, whether true or false
 *   stream_pool.priority     it honours a request's `priority`
 *   stream_pool.host, stream_pool.green, stream_pool.user_stream   it knows that kind of place
 * What is not declared is never asked for. Having `copy`, `borrow` or `lend` gives the capability
 * of that name, such as stream_pool.lend.
 *
 * Bounds, which an adapter without stream_pool.sized must declare:
 *   stream_pool.compute_streams, stream_pool.transfer_streams   the size of a device's pools */
#ifndef POOLPROOF_BACKEND_STREAM_POOL_H
#define POOLPROOF_BACKEND_STREAM_POOL_H

typedef struct pp_backend_stream_options {
    size_t size;
    bool level_zero; /* otherwise CUDA */
    bool blocking; /* CUDA streams synchronise with the default stream, except a green context's */
    /* The size of each place's pools. Pass on a 0 as it is: the library must refuse it. */
    uint32_t compute_streams, transfer_streams;
} pp_backend_stream_options;

typedef enum pp_backend_place {
    PP_BACKEND_PLACE_DEVICE = 0,
    PP_BACKEND_PLACE_HOST = 1,        /* the calling thread's current CUDA device */
    PP_BACKEND_PLACE_GREEN = 2,       /* `native` is a CUgreenCtx, which outlasts the registry */
    PP_BACKEND_PLACE_USER_STREAM = 3, /* `native` is the user's own stream, and the answer */
} pp_backend_place;

typedef struct pp_backend_stream_request {
    size_t size;
    pp_backend_place place;
    uint32_t device; /* from 0; that of `native`, if there is one */
    void *native;
    bool transfer;    /* otherwise for computation */
    int32_t priority; /* as in CUDA: 0 is normal, lower is more urgent; within the device's range */
} pp_backend_stream_request;

/* A stream is a CUstream or an immediate ze_command_list_handle_t, and stays the library's. Any
 * thread may call any function, and several may use one handle at once. */
typedef struct pp_backend_stream_pool {
    pp_backend_component component;
    pp_backend_status (*create)(const pp_backend_stream_options *options, void **registry);
    /* Gives up a handle from `create` or `copy`; the registry goes with the last. No other call on
     * the handle is in progress, and what was lent or borrowed through it has been given back. */
    pp_backend_status (*destroy)(void *registry);
    /* Gives a stream of the place's pool, which other callers may be given too. */
    pp_backend_status (*pick)(void *registry, const pp_backend_stream_request *request,
                              void **stream);

    /* The rest are optional. Each that has a partner below needs it. */

    /* Makes another owning handle to the same registry. */
    pp_backend_status (*copy)(void *registry, void **copy);
    /* Makes a handle that owns nothing, and takes every call but `destroy`. */
    pp_backend_status (*borrow)(void *registry, void **borrowed);
    pp_backend_status (*release_borrowed)(void *borrowed);
    /* Gives a stream that nobody else is given until `give_back`, and whatever that call needs.
     * A library that lends no more than a pool holds answers PP_BACKEND_EXHAUSTED beyond that. */
    pp_backend_status (*lend)(void *registry, const pp_backend_stream_request *request,
                              void **stream, void **loan);
    pp_backend_status (*give_back)(void *registry, void *loan);
} pp_backend_stream_pool;

#endif
