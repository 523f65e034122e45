/* Queues of GPU commands, and a pool of the events that order them.
 *
 * An event goes back to the pool once it has completed, the caller has released it and every
 * command that waits for it has ended. Launches do that reclaiming as they go, at a constant cost,
 * so a program that never synchronises still uses a bounded number of driver objects.
 *
 * Every function is thread-safe, but an object's release must be the last call on it. On failure,
 * outputs are untouched and the call may be retried. After a device reset or driver shutdown,
 * whatever needs the device gives PP_DRIVER, and everything can still be released. No call breaks
 * a CUDA stream capture that is under way. */
#ifndef POOLPROOF_EVENT_POOL_H
#define POOLPROOF_EVENT_POOL_H

#include <poolproof/device.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most driver events that a pool with one queue keeps beyond the most that were held or in
 * flight at once. */
#define PP_EVENT_POOL_SLACK 96

typedef struct pp_event_pool pp_event_pool;
typedef struct pp_queue pp_queue;
typedef struct pp_event pp_event;

/* The pool keeps a reference to `context`, and makes no driver object until one is needed. */
pp_status pp_event_pool_create(pp_context *context, pp_event_pool **pool);

/* The pool lasts until its queues and events are gone too. Null is ignored. */
void pp_event_pool_release(pp_event_pool *pool);

/* Gives the driver back every event and slab that is not held or in flight. Does not wait. */
void pp_event_pool_trim(pp_event_pool *pool);

typedef struct pp_queue_options {
    bool out_of_order; /* only wait lists and barriers order its commands */
    bool profiling;    /* its events can be given to pp_event_elapsed */
    int priority;      /* lower is more urgent, and 0 is normal */
} pp_queue_options;

/* `options` may be null, for all zeros. */
pp_status pp_queue_create(pp_event_pool *pool, const pp_queue_options *options, pp_queue **queue);

/* Waits for the queue's work and destroys it; events that the caller holds stay valid. Fails, and
 * leaves the queue as it was, only if the driver lacked the memory to wait. Null is ignored. */
pp_status pp_queue_destroy(pp_queue *queue);

/* Submits `command`, to start after the events in `waits`, which may come from any queue of the
 * same pool and may be released at once. Unless `event` is null it receives an event for the
 * command's end, which the caller must release.
 *
 * When the driver has no more events, this waits for work in flight to give one back; if none
 * would, or other launches have claimed all that would, it fails with PP_EXHAUSTED. On CUDA, where
 * recording the event is a second call, a command may run although its launch failed. */
pp_status pp_queue_launch(pp_queue *queue, const pp_command *command, pp_event *const *waits,
                          uint32_t wait_count, pp_event **event);

/* Waits for every command launched before the call. Other threads may go on launching. */
pp_status pp_queue_finish(pp_queue *queue);

/* Tells whether the event's command has ended, without waiting. */
pp_status pp_event_query(pp_event *event, bool *complete);

/* Waits for the event's command to end. */
pp_status pp_event_wait(pp_event *event);

/* Gives the device's time from one command's end to another's. PP_INVALID unless both events are
 * from profiling queues of one pool; PP_BUSY until both are complete. */
pp_status pp_event_elapsed(pp_event *start, pp_event *end, int64_t *nanoseconds);

/* Returns the CUevent or ze_event_handle_t. Any use of it must end before the event's release. */
void *pp_event_native(const pp_event *event);

/* May be called from any thread, whether or not the command has ended. Null is ignored. */
void pp_event_release(pp_event *event);

#ifdef __cplusplus
}
#endif

#endif
