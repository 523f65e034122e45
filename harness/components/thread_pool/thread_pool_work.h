/* Loops and tasks, as thread pools and sessions both take them. Whatever the scenario checks, these
 * fail the case if an index is out of range or outlives its loop, or if a task runs twice or after
 * it was refused. */
#ifndef POOLPROOF_COMPONENTS_THREAD_POOL_THREAD_POOL_WORK_H
#define POOLPROOF_COMPONENTS_THREAD_POOL_THREAD_POOL_WORK_H

#include "lua/binding.h"

typedef struct pp_lua_loop {
    pp_handle *host;
    pp_handle *body;
    size_t count;
    /* Not atomic, so that ThreadSanitizer reports a backend that fails to order the bodies before
     * the loop's return. */
    volatile bool returned;
} pp_lua_loop;

/* Reads a count at `index` and a body after it. The result is the context for pp_lua_loop_run, and
 * is never freed, so that a late call finds it. */
pp_lua_loop *pp_lua_loop_check(lua_State *L, int index, pp_handle *host);
void pp_lua_loop_run(void *context, size_t index);

/* Takes the backend's answer, and raises it if it is an error. */
void pp_lua_loop_end(lua_State *L, pp_lua_loop *loop, pp_backend_status status);

/* The same for a task, whose body is at `index`. */
typedef struct pp_lua_task pp_lua_task;
pp_lua_task *pp_lua_task_check(lua_State *L, int index, pp_handle *host);
void pp_lua_task_run(void *context);
void pp_lua_task_end(lua_State *L, pp_lua_task *task, pp_backend_status status);

#endif
