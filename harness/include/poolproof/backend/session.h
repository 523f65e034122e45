/* Part of <poolproof/backend.h>: an environment that holds global thread pools, and sessions that
 * run work on those or on pools of their own.
 *
 * Capabilities that an adapter declares:
 *   session.inter_op           work can be sent to the inter-op pool as well as the intra-op one
 *   session.own_pools          a session can opt out of the global pools
 *   session.callbacks          the library calls work callbacks
 *   session.holds_environment  an environment may be released before its sessions are
 *   session.drains             a session may be released while it has tasks, and waits for them
 * Having `retain_environment`, `submit` or `wait` gives session.retain, session.submit or
 * session.wait. The thread_pool capabilities say which pool options apply here too. */
#ifndef POOLPROOF_BACKEND_SESSION_H
#define POOLPROOF_BACKEND_SESSION_H

#include "thread_pool.h"

typedef enum pp_backend_lane {
    PP_BACKEND_INTRA_OP = 0,
    PP_BACKEND_INTER_OP = 1,
} pp_backend_lane;

/* Describes an intra-op and an inter-op pool. Like every struct in this file, it lasts only for the
 * call that is given it. */
typedef struct pp_backend_threading {
    size_t size;
    /* `threads` and `affinity` are the intra-op pool's; the other options apply to both. */
    const pp_backend_pool_options *pool;
    uint32_t inter_op_threads;
} pp_backend_threading;

#define PP_BACKEND_CALLBACKS_VERSION 1

/* Told of each piece of work that a session hands to a pool. Any of the functions may be null. */
typedef struct pp_backend_work_callbacks {
    size_t size;
    /* PP_BACKEND_CALLBACKS_VERSION stands for the library's current version. Pass any other value
     * on as one that the library does not know. */
    uint32_t version;
    void *(*on_enqueue)(void *context); /* returns the token that the others are given */
    void (*on_start)(void *context, void *token);
    void (*on_stop)(void *context, void *token);
    void (*on_abandon)(void *context, void *token);
    void *context;
} pp_backend_work_callbacks;

typedef struct pp_backend_session_options {
    size_t size;
    const pp_backend_threading *own_pools;      /* null to use the environment's */
    const pp_backend_work_callbacks *callbacks; /* may be null */
} pp_backend_session_options;

/* Any thread may call any function. A second environment may be asked for while one is alive, with
 * the same options. The library may refuse it, give it the first one's pools, or make new ones. */
typedef struct pp_backend_session {
    pp_backend_component component;
    pp_backend_status (*create_environment)(const pp_backend_threading *global_pools,
                                            void **environment);
    /* Optional. Sets `*reference` to another reference to the environment, released by itself. */
    pp_backend_status (*retain_environment)(void *environment, void **reference);
    pp_backend_status (*release_environment)(void *environment);

    pp_backend_status (*create)(void *environment, const pp_backend_session_options *options,
                                void **session);
    pp_backend_status (*release)(void *session);

    /* As for a thread pool. `submit` and `wait` are optional; `wait` covers both lanes, and need
     * not wait for other sessions' tasks. */
    pp_backend_status (*parallel_for)(void *session, pp_backend_lane lane, size_t count,
                                      pp_backend_loop_body body, void *context);
    pp_backend_status (*submit)(void *session, pp_backend_lane lane, pp_backend_task task,
                                void *context);
    pp_backend_status (*wait)(void *session);
} pp_backend_session;

#endif
