#include "components/thread_pool/thread_pool_work.h"

enum {
    STARTED = 1,
    REFUSED = 2
};

struct pp_lua_task {
    pp_handle *host;
    pp_handle *body;
    atomic_uint history; /* relaxed, so that only the backend orders a task after its submit */
};

pp_lua_loop *pp_lua_loop_check(lua_State *L, int index, pp_handle *host) {
    size_t count = (size_t)pp_check_range(L, index, 0, LUA_MAXINTEGER);
    pp_handle *body = pp_body_check(L, index + 1);
    pp_lua_loop *loop = pp_handle_memory(L, 1, sizeof *loop);
    *loop = (pp_lua_loop){.host = host, .body = body, .count = count};
    return loop;
}

void pp_lua_loop_run(void *context, size_t index) {
    const pp_lua_loop *loop = context;
    if (index >= loop->count)
        pp_fail("pool.for.once", "a loop of %zu ran index %zu", loop->count, index + 1);
    if (loop->returned)
        pp_fail("pool.for.complete", "index %zu began after its loop had returned", index + 1);
    if (loop->body->type->runs_bare)
        loop->body->type->run(loop->body, index + 1);
    else
        pp_body_run(loop->body, &(pp_invocation){.host = loop->host, .index = index + 1});
    if (loop->returned)
        pp_fail("pool.for.complete", "the loop returned while index %zu was running", index + 1);
}

void pp_lua_loop_end(lua_State *L, pp_lua_loop *loop, pp_backend_status status) {
    loop->returned = true;
    if (!pp_body_finish(loop->body))
        pp_fail("pool.for.complete", "the loop returned while an index was running");
    pp_call_raise(L, status, "parallel_for");
}

pp_lua_task *pp_lua_task_check(lua_State *L, int index, pp_handle *host) {
    pp_handle *body = pp_body_check(L, index);
    pp_lua_task *task = pp_handle_memory(L, 1, sizeof *task);
    task->host = host;
    task->body = body;
    return task;
}

static unsigned record(pp_lua_task *task, unsigned event) {
    unsigned before = atomic_fetch_or_explicit(&task->history, event, memory_order_relaxed);
    if ((before | event) == (STARTED | REFUSED))
        pp_fail("pool.submit.once", "a task ran although submit refused it");
    return before;
}

void pp_lua_task_run(void *context) {
    pp_lua_task *task = context;
    if (record(task, STARTED) & STARTED)
        pp_fail("pool.submit.once", "a task ran twice");
    pp_body_run(task->body, &(pp_invocation){.host = task->host});
    pp_body_finish(task->body);
}

void pp_lua_task_end(lua_State *L, pp_lua_task *task, pp_backend_status status) {
    if (status != PP_BACKEND_OK) {
        record(task, REFUSED);
        pp_body_finish(task->body);
    }
    pp_call_raise(L, status, "submit");
}
