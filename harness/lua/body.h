/* Bodies: the work that a scenario hands to other threads, as a Lua function or a native handle. */
#ifndef POOLPROOF_LUA_BODY_H
#define POOLPROOF_LUA_BODY_H

#include "lua/handle.h"

/* Returns the body at `index`, or raises an error. A function is copied now, with its upvalues. */
pp_handle *pp_body_check(lua_State *L, int index);

/* The same, and a function is called with copies of the `arguments` values that follow it. */
pp_handle *pp_body_bind(lua_State *L, int index, int arguments);

/* As pp_body_check for a field of the table at `index`; null if the table or the field is absent.
 */
pp_handle *pp_body_field(lua_State *L, int index, const char *name);

typedef struct pp_invocation {
    pp_handle *host; /* the handle whose object is running the body; may be null */
    uint64_t index;  /* from 1, as the body sees it; 0 for a body that is given none */
    /* Optional, and used only for a Lua function: one pushes its arguments, up to LUA_MINSTACK less
     * one, and the other reads its results, the top `count` values. */
    void (*give)(lua_State *L, void *context);
    void (*take)(lua_State *L, int count, void *context);
    void *context;
} pp_invocation;

/* Runs the body on this thread, which may be any, on the harness's account. An error in it ends the
 * case there and then, so nothing unwinds through a backend. Returns false, without running it, if
 * the body is a function that has been finished. */
bool pp_body_run(pp_handle *body, const pp_invocation *invocation);

/* Says that nothing should run the body any more: frees a function's copies and reports any write
 * to them. Returns false if it is running still, or was finished before. Always true for a native
 * body. The end of the run finishes what is left. */
bool pp_body_finish(pp_handle *body);

/* Reports a write to the copies that the function now running on this thread has captured. Call it
 * before waking a thread that would otherwise fail first, for want of the lost value. It takes as
 * long as the copies are large, so after many occasions it too looks only now and then. */
void pp_body_verify_current(void);

/* The same for a call that hot loops make: it looks on the 1st, 2nd, 4th, 8th... occasion. */
void pp_body_verify_now_and_then(void);

/* Numbers threads from 1, as they first ask. A pthread_t is reused, and differs from run to run. */
uint64_t pp_thread_number(void);

#endif
