/* A handle's life: opened, used by calls on any thread, closed. */
#ifndef POOLPROOF_LUA_HANDLE_LIFE_H
#define POOLPROOF_LUA_HANDLE_LIFE_H

#include "lua/backend_call.h"
#include "lua/handle.h"

/* From here on the handle can be used, and will be closed at the end of the run if not before.
 * Closing `parent`, unless that is null, closes it first. */
void pp_handle_open(pp_handle *handle, pp_handle *parent);

/* Keeps the handle from closing until pp_handle_leave, or returns false if it is closed. Raise no
 * Lua error between the two. A body that the handle's own object is running may enter while it
 * closes, as a task does that submits another to a draining pool. */
bool pp_handle_enter(pp_handle *handle);
void pp_handle_leave(pp_handle *handle);

/* Enters, or raises the error for use after close. */
void pp_handle_use(lua_State *L, pp_handle *handle);

/* Enters all `count` handles, or none and raises the error for use after close. */
void pp_handle_use_all(lua_State *L, pp_handle *const *handles, size_t count);

/* Waits for calls in progress, then closes the children and the handle. Does nothing if it is
 * closed already. Raises the backend's error. */
void pp_handle_close(lua_State *L, pp_handle *handle);

/* The same around another call that destroys the object. The first returns false if the handle is
 * closed already. Raise no Lua error between the two. */
bool pp_handle_begin_close(lua_State *L, pp_handle *handle);
void pp_handle_end_close(pp_handle *handle, pp_backend_status status);

/* Closes the handle without calling its type's `close`, unless a call is in progress or it is not
 * open. Returns whether it did. */
bool pp_handle_retire(pp_handle *handle);

/* Ends a run: closes every handle that is still open. Raises a backend's error. */
void pp_handle_close_all(lua_State *L);

/* For a forked child that will not return to its callers: no call is in progress any more, and
 * threads, and handles that were closing, are closed. */
void pp_handle_forget_parent(void);

/* Marks this thread as running a body for `host`, until pp_hosting_end. `host` may be null. */
typedef struct pp_hosting {
    pp_handle *host;
    struct pp_hosting *outer;
} pp_hosting;

void pp_hosting_begin(pp_hosting *hosting, pp_handle *host);
void pp_hosting_end(pp_hosting *hosting);

/* Whether this thread is running a body for `handle`. */
bool pp_handle_is_host(const pp_handle *handle);

/* Gives the status of a call on `handle`'s object. Raises an error if the handle is closed. */
#define PP_CALL_ON(L, handle, expression)                                                          \
    ({                                                                                             \
        pp_handle *handle_ = (handle);                                                             \
        pp_handle_use(L, handle_);                                                                 \
        pp_backend_status result_ = PP_CALL_AS(handle_->type->owner, expression);                  \
        pp_handle_leave(handle_);                                                                  \
        result_;                                                                                   \
    })

/* Makes a call on `handle`'s object, and raises its error as that of `operation`. */
#define PP_CALL(L, handle, operation, expression)                                                  \
    pp_call_raise(L, PP_CALL_ON(L, handle, expression), operation)

#endif
