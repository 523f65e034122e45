/* Part of <poolproof/backend.h>: queues of GPU commands, and the events that order them.
 *
 * Capabilities that an adapter declares:
 *   event_pool.cuda, event_pool.level_zero   the APIs that it works on
 *   event_pool.devices        one pool can serve several devices
 *   event_pool.out_of_order   it honours that queue option
 *   event_pool.fill, event_pool.barrier, event_pool.wait   it has that kind of command
 *   event_pool.outlives       an event may be used and released after its pool's destroy
 * What is not declared is never asked for. Having `native` gives event_pool.native, and having
 * `elapsed` gives event_pool.profiling.
 *
 * Bounds:
 *   event_pool.slack   the most driver events that a pool with one queue keeps alive beyond those
 *                      that are held or in flight, or kept for a load that repeats; 256 if it is
 *                      not declared */
#ifndef POOLPROOF_BACKEND_EVENT_POOL_H
#define POOLPROOF_BACKEND_EVENT_POOL_H

typedef struct pp_backend_event_options {
    size_t size;
    bool level_zero;  /* otherwise CUDA */
    uint32_t devices; /* the pool serves devices 0 to devices - 1 */
    /* An empty kernel with no arguments, for the adapter to load: PTX with its terminator on CUDA,
     * SPIR-V on Level Zero. These last as long as the process. */
    const void *kernel_image;
    size_t kernel_size;
    const char *kernel_name;
} pp_backend_event_options;

typedef struct pp_backend_queue_options {
    size_t size;
    uint32_t device;
    bool out_of_order;
    bool profiling; /* its events may be given to `elapsed` */
} pp_backend_queue_options;

/* Each starts only after its wait list. */
typedef enum pp_backend_command_kind {
    PP_BACKEND_COMMAND_KERNEL = 0,  /* one thread of the options' kernel */
    PP_BACKEND_COMMAND_FILL = 1,    /* a few bytes of device memory that the adapter allocated */
    PP_BACKEND_COMMAND_BARRIER = 2, /* later commands wait for it; with no wait list it waits for
                                       all earlier ones */
    PP_BACKEND_COMMAND_WAIT = 3,    /* does nothing; never sent with an empty wait list */
} pp_backend_command_kind;

typedef struct pp_backend_command {
    size_t size;
    pp_backend_command_kind kind;
    uint32_t wait_count;
    void *const *waits; /* events of this pool and device, which may be released after the call */
} pp_backend_command;

/* A pool is whatever holds the library's event caches, such as its context. Any thread may call any
 * function, and several may use one object at once, except to destroy or release it. After an error
 * from one of those three the object is still the caller's, and the call is made again. */
typedef struct pp_backend_event_pool {
    pp_backend_component component;
    pp_backend_status (*create)(const pp_backend_event_options *options, void **pool);
    /* Its queues have been destroyed, and without event_pool.outlives its events released. */
    pp_backend_status (*destroy)(void *pool);

    pp_backend_status (*create_queue)(void *pool, const pp_backend_queue_options *options,
                                      void **queue);
    /* Work may be pending. The library may wait for it here, or in the pool's destroy. */
    pp_backend_status (*destroy_queue)(void *queue);
    /* `event` is null where no output event is wanted. Hand it to the library as it is, or copy its
     * value in and out: a failed launch must leave it alone. */
    pp_backend_status (*launch)(void *queue, const pp_backend_command *command, void **event);
    pp_backend_status (*finish)(void *queue);

    pp_backend_status (*query)(void *event, bool *complete);
    pp_backend_status (*wait)(void *event);
    pp_backend_status (*release)(void *event);

    /* The rest are optional. */

    /* Gives the CUevent or ze_event_handle_t behind an event, which stays the library's. */
    pp_backend_status (*native)(void *event, void **native);
    /* Gives the time from the end of one command to the end of a later one. Both are complete, and
     * from one profiling queue. */
    pp_backend_status (*elapsed)(void *start, void *end, int64_t *nanoseconds);
} pp_backend_event_pool;

#endif
