/* An environment holds global thread pools. Its sessions run their work on those, unless they opt
 * out and have pools of their own. Every function is thread-safe, except that a release must be the
 * last use of its reference. What thread_pool.h says of fork holds here too. */
#ifndef POOLPROOF_SESSION_H
#define POOLPROOF_SESSION_H

#include <poolproof/thread_pool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pp_environment pp_environment;
typedef struct pp_session pp_session;

typedef enum pp_lane {
    PP_INTRA_OP = 0, /* the pool that splits one operator */
    PP_INTER_OP = 1, /* the pool that runs operators side by side */
} pp_lane;

typedef struct pp_threading_options {
    pp_thread_pool_options intra_op;
    pp_thread_pool_options inter_op;
} pp_threading_options;

#define PP_WORK_CALLBACKS_VERSION 1

/* Told of each task, and of each helper that a loop asks for; not of the caller's share of a loop.
 * Each token from `on_enqueue` goes either to `on_start` and then `on_stop`, on the thread that
 * does the work, or to `on_abandon`, when the loop no longer needs that helper. Any of them may be
 * null. They run on several threads at once. */
typedef struct pp_work_callbacks {
    uint32_t version; /* PP_WORK_CALLBACKS_VERSION */
    void *(*on_enqueue)(void *context);
    void (*on_start)(void *context, void *token);
    void (*on_stop)(void *context, void *token);
    void (*on_abandon)(void *context, void *token);
    void *context;
} pp_work_callbacks;

typedef struct pp_session_options {
    const pp_threading_options *own_pools; /* null to use the environment's */
    const pp_work_callbacks *callbacks;    /* may be null */
} pp_session_options;

/* Makes an environment and its two pools, and gives the caller one reference to it. `options` may
 * be null, and is not used after the call. Fails as pp_thread_pool_create does. */
pp_status pp_environment_create(const pp_threading_options *options, pp_environment **environment);

/* Adds a reference to one that the caller holds. */
void pp_environment_retain(pp_environment *environment);

/* Drops a reference. The last one, which may be a session's, joins the global pools' workers.
 * `environment` may be null. */
void pp_environment_release(pp_environment *environment);

/* Makes a session that the caller owns, and that holds a reference to `environment`. `options` may
 * be null, and nothing in it is used after the call. On failure `*session` is untouched: PP_INVALID
 * for an unknown callbacks version, or as for pp_thread_pool_create. */
pp_status pp_session_create(pp_environment *environment, const pp_session_options *options,
                            pp_session **session);

/* Waits for the session's tasks and frees it; no callback fires afterwards. `session` may be null.
 * From inside work on either of its pools it does nothing and returns PP_BUSY. */
pp_status pp_session_release(pp_session *session);

/* As pp_thread_pool_parallel_for and pp_thread_pool_submit, on the pool that `lane` names. */
pp_status pp_session_parallel_for(pp_session *session, pp_lane lane, size_t count,
                                  pp_loop_body body, void *context);
pp_status pp_session_submit(pp_session *session, pp_lane lane, pp_task task, void *context);

/* Returns when the session has no task on either lane, whatever other sessions have. From inside
 * work on either of its pools it returns PP_BUSY. */
pp_status pp_session_wait(pp_session *session);

#ifdef __cplusplus
}
#endif

#endif
