/* t:thread_pool. */
#include "components/thread_pool/thread_pool_options.h"
#include "components/thread_pool/thread_pool_work.h"

typedef struct pool_handle {
    pp_handle handle;
    void *pool;
} pool_handle;

static const pp_backend_thread_pool *backend(void) {
    return pp_loader_backend()->thread_pool;
}

static int parallel_for(lua_State *L) {
    pool_handle *self = pp_handle_check(L, 1, NULL);
    pp_capability_require("thread_pool.parallel_for");
    pp_lua_loop *loop = pp_lua_loop_check(L, 2, &self->handle);
    pp_backend_status status = PP_CALL_ON(
        L, &self->handle, backend()->parallel_for(self->pool, loop->count, pp_lua_loop_run, loop));
    pp_lua_loop_end(L, loop, status);
    return 0;
}

static int submit(lua_State *L) {
    pool_handle *self = pp_handle_check(L, 1, NULL);
    pp_capability_require("thread_pool.submit");
    pp_lua_task *task = pp_lua_task_check(L, 2, &self->handle);
    pp_backend_status status =
        PP_CALL_ON(L, &self->handle, backend()->submit(self->pool, pp_lua_task_run, task));
    pp_lua_task_end(L, task, status);
    return 0;
}

static int wait_for_tasks(lua_State *L) {
    pool_handle *self = pp_handle_check(L, 1, NULL);
    pp_capability_require("thread_pool.wait");
    PP_CALL(L, &self->handle, "wait", backend()->wait(self->pool));
    return 0;
}

static pp_backend_status destroy(pp_handle *handle) {
    return PP_CALL_AS(PP_OWNER_THREAD_POOL, backend()->destroy(((pool_handle *)handle)->pool));
}

static const pp_handle_type pool_type = {
    .name = "thread pool",
    .methods = PP_METHODS({"parallel_for", parallel_for, 2}, {"submit", submit, 1},
                          {"wait", wait_for_tasks, 0}),
    .owner = PP_OWNER_THREAD_POOL,
    .close = destroy,
};

static int new_pool(lua_State *L) {
    static const char *const names[] = {PP_LUA_POOL_OPTION_NAMES, NULL};
    lua_settop(L, 2);
    pp_fields_check(L, 2, "thread pool option", names);
    pp_capability_require("thread_pool");
    pp_backend_pool_options *options = pp_lua_pool_options_read(L, 2);
    pool_handle *self = pp_handle_new(L, &pool_type, sizeof *self);
    pp_backend_status status =
        PP_CALL_AS(PP_OWNER_THREAD_POOL, backend()->create(options, &self->pool));
    pp_lua_pool_options_spoil(options);
    pp_call_raise(L, status, "creating a thread pool");
    pp_handle_open(&self->handle, NULL);
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"thread_pool", new_pool, 1}))
