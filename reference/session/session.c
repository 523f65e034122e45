/* A session is a client of two pools. Each piece of work carries its client, which is how a pool
 * that many sessions share calls the right callbacks, and how one session waits for its tasks
 * alone. */
#include "environment.h"
#include "thread_pool/loop.h"
#include "thread_pool/task.h"
#include "thread_pool/visit.h"

struct pp_session {
    pp_client client; /* one for both lanes, since a task on one may submit to the other */
    pp_environment *environment;
    pp_lanes lanes;
    bool owns_lanes;
};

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
    made->lanes = environment->global;
    made->owns_lanes = options->own_pools != NULL;
    pp_status status = made->owns_lanes ? pp_lanes_create(options->own_pools, &made->lanes) : PP_OK;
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
    if (session->owns_lanes)
        pp_lanes_destroy(&session->lanes);
    pp_environment_release(session->environment);
    free(session);
    return PP_OK;
}

static pp_thread_pool *pool_of(const pp_session *session, pp_lane lane) {
    if (session && lane == PP_INTRA_OP)
        return session->lanes.intra_op;
    if (session && lane == PP_INTER_OP)
        return session->lanes.inter_op;
    return NULL;
}

pp_status pp_session_parallel_for(pp_session *session, pp_lane lane, size_t count,
                                  pp_loop_body body, void *context) {
    pp_thread_pool *pool = pool_of(session, lane);
    if (!pool || !body)
        return PP_INVALID;
    pp_loop_run(pool, &session->client, count, body, context);
    return PP_OK;
}

pp_status pp_session_submit(pp_session *session, pp_lane lane, pp_task task, void *context) {
    pp_thread_pool *pool = pool_of(session, lane);
    if (!pool || !task)
        return PP_INVALID;
    pp_task_submit(pool, &session->client, task, context);
    return PP_OK;
}

pp_status pp_session_wait(pp_session *session) {
    if (!session)
        return PP_INVALID;
    if (pp_visit_find(session->lanes.intra_op) || pp_visit_find(session->lanes.inter_op))
        return PP_BUSY;
    pp_task_wait(session->lanes.intra_op, &session->client);
    return PP_OK;
}
