/* t:environment, and its sessions. */
#include "components/session/session_callbacks.h"
#include "components/thread_pool/thread_pool_options.h"
#include "components/thread_pool/thread_pool_work.h"

typedef struct environment_handle {
    pp_handle handle;
    void *environment;
} environment_handle;

typedef struct session_handle {
    pp_handle handle;
    void *session;
    pp_lua_callbacks *callbacks;
} session_handle;

static const pp_backend_session *backend(void) {
    return pp_loader_backend()->session;
}

static pp_backend_lane check_lane(lua_State *L, int index) {
    static const char *const lanes[] = {"intra_op", "inter_op", NULL};
    if (lua_isnoneornil(L, index) || pp_check_choice(L, index, "lane", lanes) == 0)
        return PP_BACKEND_INTRA_OP;
    pp_capability_require("session.inter_op");
    return PP_BACKEND_INTER_OP;
}

static int parallel_for(lua_State *L) {
    session_handle *self = pp_handle_check(L, 1, NULL);
    pp_backend_lane lane = check_lane(L, 4);
    pp_lua_loop *loop = pp_lua_loop_check(L, 2, &self->handle);
    pp_backend_status status = PP_CALL_ON(
        L, &self->handle,
        backend()->parallel_for(self->session, lane, loop->count, pp_lua_loop_run, loop));
    pp_lua_loop_end(L, loop, status);
    return 0;
}

static int submit(lua_State *L) {
    session_handle *self = pp_handle_check(L, 1, NULL);
    pp_capability_require("session.submit");
    pp_backend_lane lane = check_lane(L, 3);
    pp_lua_task *task = pp_lua_task_check(L, 2, &self->handle);
    pp_backend_status status =
        PP_CALL_ON(L, &self->handle, backend()->submit(self->session, lane, pp_lua_task_run, task));
    pp_lua_task_end(L, task, status);
    return 0;
}

static int wait_for_tasks(lua_State *L) {
    session_handle *self = pp_handle_check(L, 1, NULL);
    pp_capability_require("session.wait");
    PP_CALL(L, &self->handle, "wait", backend()->wait(self->session));
    return 0;
}

static pp_backend_status release_session(pp_handle *handle) {
    session_handle *self = (session_handle *)handle;
    pp_backend_status status = PP_CALL_AS(PP_OWNER_SESSION, backend()->release(self->session));
    if (status == PP_BACKEND_OK && self->callbacks)
        pp_lua_callbacks_seal(self->callbacks);
    return status;
}

static const pp_handle_type session_type = {
    .name = "session",
    .kind = "session",
    .object = offsetof(session_handle, session),
    .methods = PP_METHODS({"parallel_for", parallel_for, 3}, {"submit", submit, 2},
                          {"wait", wait_for_tasks, 0}),
    .owner = PP_OWNER_SESSION,
    .close = release_session,
};

/* `*pool` is for pp_lua_pool_options_spoil. */
static pp_backend_threading read_threading(lua_State *L, int index,
                                           pp_backend_pool_options **pool) {
    static const char *const names[] = {PP_LUA_POOL_OPTION_NAMES, "inter_op_threads", NULL};
    pp_fields_check(L, index, "threading option", names);
    *pool = pp_lua_pool_options_read(L, index);
    return (pp_backend_threading){
        .size = sizeof(pp_backend_threading),
        .pool = *pool,
        .inter_op_threads =
            (uint32_t)pp_field_integer(L, index, "inter_op_threads", 0, 0, INT32_MAX),
    };
}

/* The environment stays in use until the session is its child, so that it cannot close between. */
static pp_backend_status create_session(lua_State *L, environment_handle *parent,
                                        const pp_backend_session_options *options,
                                        session_handle *self) {
    pp_handle_use(L, &parent->handle);
    pp_backend_status status = PP_CALL_AS(
        PP_OWNER_SESSION, backend()->create(parent->environment, options, &self->session));
    if (status == PP_BACKEND_OK)
        pp_handle_open(&self->handle,
                       pp_loader_has("session.holds_environment") ? NULL : &parent->handle);
    pp_handle_leave(&parent->handle);
    return status;
}

static int new_session(lua_State *L) {
    static const char *const names[] = {"own_pools", "callbacks", NULL};
    environment_handle *parent = pp_handle_check(L, 1, NULL);
    lua_settop(L, 2);
    pp_fields_check(L, 2, "session option", names);
    pp_backend_session_options options = {.size = sizeof options};
    pp_backend_threading own_pools;
    pp_backend_pool_options *pool = NULL;
    if (pp_field_push(L, 2, "own_pools", LUA_TTABLE)) {
        pp_capability_require("session.own_pools");
        own_pools = read_threading(L, lua_gettop(L), &pool);
        options.own_pools = &own_pools;
    }
    pp_lua_callbacks *callbacks = NULL;
    if (pp_field_push(L, 2, "callbacks", LUA_TNONE)) {
        callbacks = pp_lua_callbacks_claim(L, -1);
        pp_capability_require("session.callbacks");
        options.callbacks = pp_lua_callbacks_table(callbacks);
    }

    session_handle *self = pp_handle_new(L, &session_type, sizeof *self);
    self->callbacks = callbacks;
    pp_backend_status status = create_session(L, parent, &options, self);
    if (pool)
        pp_lua_pool_options_spoil(pool);
    if (callbacks)
        pp_lua_callbacks_spoil(callbacks);
    if (callbacks && status != PP_BACKEND_OK)
        pp_lua_callbacks_seal(callbacks);
    pp_call_raise(L, status, "creating a session");
    return 1;
}

static int retain(lua_State *L) {
    environment_handle *self = pp_handle_check(L, 1, NULL);
    pp_capability_require("session.retain");
    environment_handle *other = pp_handle_new(L, self->handle.type, sizeof *other);
    PP_CALL(L, &self->handle, "retaining the environment",
            backend()->retain_environment(self->environment, &other->environment));
    pp_handle_open(&other->handle, NULL);
    return 1;
}

static pp_backend_status release_environment(pp_handle *handle) {
    void *environment = ((environment_handle *)handle)->environment;
    return PP_CALL_AS(PP_OWNER_SESSION, backend()->release_environment(environment));
}

static const pp_handle_type environment_type = {
    .name = "environment",
    .kind = "environment",
    .object = offsetof(environment_handle, environment),
    .methods = PP_METHODS({"session", new_session, 1}, {"retain", retain, 0}),
    .owner = PP_OWNER_SESSION,
    .close = release_environment,
};

static int new_environment(lua_State *L) {
    lua_settop(L, 2);
    pp_capability_require("session");
    pp_backend_pool_options *pool;
    pp_backend_threading global_pools = read_threading(L, 2, &pool);
    environment_handle *self = pp_handle_new(L, &environment_type, sizeof *self);
    pp_backend_status status = PP_CALL_AS(
        PP_OWNER_SESSION, backend()->create_environment(&global_pools, &self->environment));
    pp_lua_pool_options_spoil(pool);
    pp_call_raise(L, status, "creating an environment");
    pp_handle_open(&self->handle, NULL);
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"environment", new_environment, 1}))
