/* t:thread_pool. */
#include "components/thread_pool/thread_pool_options.h"
#include "components/thread_pool/thread_pool_work.h"

#include <pthread.h>
#include <unistd.h>

typedef struct pool_handle {
    pp_handle handle;
    void *pool;
    bool has_one_caller;
    pid_t process;
    pthread_mutex_t turn; /* held by that caller, as a program that obeys the library would */
} pool_handle;

static const pp_backend_thread_pool *backend(void) {
    return pp_loader_backend()->thread_pool;
}

/* A pool's own work would overlap the call that is running it, or any other. */
static void check_caller(const pool_handle *self, bool starts_loop) {
    if (self->has_one_caller && pp_handle_is_host(&self->handle) &&
        !(starts_loop && pp_loader_has("thread_pool.nested")))
        pp_capability_require("thread_pool.many_callers");
}

/* Returns whether this thread took the turn. */
static bool begin_call(lua_State *L, pool_handle *self, bool starts_loop) {
    check_caller(self, starts_loop);
    pp_handle_use(L, &self->handle);
    if (!self->has_one_caller || pp_handle_is_host(&self->handle))
        return false;
    /* In a forked child, a call that was in progress never ends. */
    if (getpid() == self->process)
        pthread_mutex_lock(&self->turn);
    else if (pthread_mutex_trylock(&self->turn) != 0)
        pp_capability_require("thread_pool.many_callers");
    return true;
}

static void end_call(pool_handle *self, bool has_turn) {
    if (has_turn)
        pthread_mutex_unlock(&self->turn);
    pp_handle_leave(&self->handle);
}

static int parallel_for(lua_State *L) {
    pool_handle *self = pp_handle_check(L, 1, NULL);
    pp_capability_require("thread_pool.parallel_for");
    pp_lua_loop *loop = pp_lua_loop_check(L, 2, &self->handle);
    bool has_turn = begin_call(L, self, true);
    pp_backend_status status =
        PP_CALL_AS(PP_OWNER_THREAD_POOL,
                   backend()->parallel_for(self->pool, loop->count, pp_lua_loop_run, loop));
    end_call(self, has_turn);
    pp_lua_loop_end(L, loop, status);
    return 0;
}

static int submit(lua_State *L) {
    pool_handle *self = pp_handle_check(L, 1, NULL);
    pp_capability_require("thread_pool.submit");
    pp_lua_task *task = pp_lua_task_check(L, 2, &self->handle);
    bool has_turn = begin_call(L, self, false);
    pp_backend_status status =
        PP_CALL_AS(PP_OWNER_THREAD_POOL, backend()->submit(self->pool, pp_lua_task_run, task));
    end_call(self, has_turn);
    pp_lua_task_end(L, task, status);
    return 0;
}

static int wait_for_tasks(lua_State *L) {
    pool_handle *self = pp_handle_check(L, 1, NULL);
    pp_capability_require("thread_pool.wait");
    bool has_turn = begin_call(L, self, false);
    pp_backend_status status = PP_CALL_AS(PP_OWNER_THREAD_POOL, backend()->wait(self->pool));
    end_call(self, has_turn);
    pp_call_raise(L, status, "wait");
    return 0;
}

static pp_backend_status destroy(pp_handle *handle) {
    pool_handle *self = (pool_handle *)handle;
    check_caller(self, false);
    return PP_CALL_AS(PP_OWNER_THREAD_POOL, backend()->destroy(self->pool));
}

static const pp_handle_type pool_type = {
    .name = "thread pool",
    .kind = "thread_pool",
    .object = offsetof(pool_handle, pool),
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
    if (options->threads == 0)
        pp_capability_require("thread_pool.default_size");
    pool_handle *self = pp_handle_new(L, &pool_type, sizeof *self);
    self->has_one_caller = !pp_loader_has("thread_pool.many_callers");
    self->process = self->has_one_caller ? getpid() : 0;
    self->turn = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pp_backend_status status =
        PP_CALL_AS(PP_OWNER_THREAD_POOL, backend()->create(options, &self->pool));
    pp_lua_pool_options_spoil(options);
    pp_call_raise(L, status, "creating a thread pool");
    pp_handle_open(&self->handle, NULL);
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"thread_pool", new_pool, 1}))
