/* Handles: the objects that a scenario's threads share. A handle's memory is never freed, so
 * neither a script nor a late call from a faulty backend can reach a dangling one. */
#ifndef POOLPROOF_LUA_HANDLE_H
#define POOLPROOF_LUA_HANDLE_H

#include "probe/owner.h"

#include <lauxlib.h>
#include <poolproof/backend.h>
#include <stdatomic.h>

typedef struct pp_handle pp_handle;

/* What a run leaves open is closed stage by stage, and within a stage newest first. */
typedef enum pp_close_stage {
    PP_CLOSE_THREADS = -1,
    PP_CLOSE_OBJECTS, /* the default */
    PP_CLOSE_LAST,    /* what objects may use until they are gone */
} pp_close_stage;

typedef struct pp_handle_type {
    const char *name; /* for messages: "thread pool" */
    const luaL_Reg *methods;
    pp_owner owner; /* on whose behalf PP_CALL enters the backend */
    /* Gives the object back, through PP_CALL_AS; raises no Lua error. After an error status the
     * handle is open again. A type that has this gets `close` and `<close>`. */
    pp_backend_status (*close)(pp_handle *handle);
    pp_close_stage stage;
    /* Makes the handle a native body, which can stand wherever a function does. Thread-safe. */
    void (*run)(pp_handle *handle, uint64_t index);
} pp_handle_type;

/* The first member of a binding's own struct. */
struct pp_handle {
    const pp_handle_type *type;
    uint64_t serial;
    _Atomic uint32_t state; /* its phase, and the number of calls in progress */
    _Atomic(pp_handle *) youngest_child;
    pp_handle *older, *older_sibling;
};

/* Pushes a new handle, `size` bytes with all but the header zero. It is not open yet: make the
 * backend's object, then call pp_handle_open. A type without `close` needs no opening. */
void *pp_handle_new(lua_State *L, const pp_handle_type *type, size_t size);

/* From here on the handle can be used, and will be closed at the end of the run if not before.
 * Closing `parent`, unless that is null, closes it first. */
void pp_handle_open(pp_handle *handle, pp_handle *parent);

/* Returns zeroed memory that lasts as long as handles do. Raises an error past the memory limit. */
void *pp_handle_memory(lua_State *L, size_t count, size_t size);

/* Pushes `handle` in any thread's state. */
void pp_handle_push(lua_State *L, pp_handle *handle);

/* Returns the handle at `index` if it is of `type`, or with a null `type` any handle; else null. */
void *pp_handle_test(lua_State *L, int index, const pp_handle_type *type);

/* The same, but raises an error. Neither says that the handle is open: pp_handle_enter does. */
void *pp_handle_check(lua_State *L, int index, const pp_handle_type *type);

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

/* Closes the handle without calling its type's `close`, unless a call is in progress or it is not
 * open. Returns whether it did. */
bool pp_handle_retire(pp_handle *handle);

/* Ends a run: closes every handle that is still open. Raises a backend's error. */
void pp_handle_close_all(lua_State *L);

/* Marks this thread as running a body for `host`, until pp_hosting_end. `host` may be null. */
typedef struct pp_hosting {
    pp_handle *host;
    struct pp_hosting *outer;
} pp_hosting;

void pp_hosting_begin(pp_hosting *hosting, pp_handle *host);
void pp_hosting_end(pp_hosting *hosting);

#endif
