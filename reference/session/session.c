/* A session is a client of two pools. Each piece of work carries its client, which is how a pool
 * that many sessions share calls the right callbacks, and how one session waits for its tasks
 * alone.
 *
 * Work reaches the global pools only through a session, which keeps its reference to the
 * environment until that work has ended. So the last release finds the pools idle, and never runs
 * on one of their workers. A retain needs no ordering, since its caller already holds a reference.
 * Each release both releases and acquires, so every holder's use comes before the last one's
 * teardown. */
#include "thread_pool/pool.h"

struct pp_environment {
    atomic_size_t references;
    pp_thread_pool *pools[2];
};

struct pp_session {
    pp_client client; /* one for both lanes, since a task on one may submit to the other */
    pp_environment *environment;
    bool owns_pools;
};

/* With no work left this thread cannot be inside either, so neither refuses. */
static void destroy_pools(pp_thread_pool *pools[2]) {
    pp_thread_pool_destroy(pools[PP_INTER_OP]);
    pp_thread_pool_destroy(pools[PP_INTRA_OP]);
}

static pp_status create_pools(const pp_threading_options *options, pp_thread_pool *pools[2]) {
    pools[PP_INTRA_OP] = pools[PP_INTER_OP] = NULL;
    pp_status status =
        pp_thread_pool_create(options ? &options->intra_op : NULL, &pools[PP_INTRA_OP]);
    if (status == PP_OK)
        status = pp_thread_pool_create(options ? &options->inter_op : NULL, &pools[PP_INTER_OP]);
    if (status != PP_OK)
        destroy_pools(pools);
    return status;
}

pp_status pp_environment_create(const pp_threading_options *options, pp_environment **environment) {
    if (!environment)
        return PP_INVALID;
    pp_environment *made = malloc(sizeof *made);
    if (!made)
        return PP_NO_MEMORY;
    atomic_init(&made->references, 1);
    pp_status status = create_pools(options, made->pools);
    if (status == PP_OK)
        *environment = made;
    else
        free(made);
    return status;
}

void pp_environment_retain(pp_environment *environment) {
    atomic_fetch_add_explicit(&environment->references, 1, memory_order_relaxed);
}

void pp_environment_release(pp_environment *environment) {
    if (!environment ||
        atomic_fetch_sub_explicit(&environment->references, 1, memory_order_acq_rel) > 1)
        return;
    destroy_pools(environment->pools);
    free(environment);
}

pp_status pp_session_create(pp_environment *environment, const pp_session_options *options,
                            pp_session **session) {
    static const pp_session_options defaults;
    if (!options)
        options = &defaults;
    if (!environment || !session)
        return PP_INVALID;
    if (options->callbacks && options->callbacks->version != PP_WORK_CALLBACKS_VERSION)
        return PP_INVALID;

    pp_session *made = pp_allocate_lines(1, sizeof *made);
    if (!made)
        return PP_NO_MEMORY;
    if (options->callbacks)
        made->client.callbacks = *options->callbacks;
    memcpy(made->client.pools, environment->pools, sizeof environment->pools);
    made->owns_pools = options->own_pools != NULL;
    pp_status status =
        made->owns_pools ? create_pools(options->own_pools, made->client.pools) : PP_OK;
    if (status != PP_OK) {
        free(made);
        return status;
    }
    pp_environment_retain(environment);
    made->environment = environment;
    *session = made;
    return PP_OK;
}

pp_status pp_session_release(pp_session *session) {
    if (!session)
        return PP_OK;
    pp_status status = pp_session_wait(session);
    if (status != PP_OK)
        return status;
    if (session->owns_pools)
        destroy_pools(session->client.pools);
    pp_environment_release(session->environment);
    free(session);
    return PP_OK;
}

static bool has_lane(const pp_session *session, pp_lane lane) {
    return session && (lane == PP_INTRA_OP || lane == PP_INTER_OP);
}

pp_status pp_session_parallel_for(pp_session *session, pp_lane lane, size_t count,
                                  pp_loop_body body, void *context) {
    if (!has_lane(session, lane))
        return PP_INVALID;
    return pp_client_parallel_for(&session->client, lane, count, body, context);
}

pp_status pp_session_submit(pp_session *session, pp_lane lane, pp_task task, void *context) {
    if (!has_lane(session, lane))
        return PP_INVALID;
    return pp_client_submit(&session->client, lane, task, context);
}

pp_status pp_session_wait(pp_session *session) {
    return session ? pp_client_wait(&session->client) : PP_INVALID;
}
