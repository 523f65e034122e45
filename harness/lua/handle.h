/* Handles: the objects that a scenario's threads share. A handle's memory is never freed, so
 * neither a script nor a late call from a faulty backend can reach a dangling one. */
#ifndef POOLPROOF_LUA_HANDLE_H
#define POOLPROOF_LUA_HANDLE_H

#include "probe/owner.h"

#include <lauxlib.h>
#include <limits.h>
#include <poolproof/backend.h>
#include <stdatomic.h>

typedef struct pp_handle pp_handle;

#define PP_ANY_NUMBER INT_MAX

/* `func` is called with a handle of the right type first, and no more than `arguments` after it. */
typedef struct pp_method {
    const char *name;
    lua_CFunction func;
    int arguments;
} pp_method;

/* A list of methods, for use at file scope. */
#define PP_METHODS(...) ((const pp_method[]){__VA_ARGS__, {0}})

/* What a run leaves open is closed stage by stage, and within a stage newest first. */
typedef enum pp_close_stage {
    PP_CLOSE_THREADS = -1,
    PP_CLOSE_OBJECTS, /* the default */
    PP_CLOSE_LAST,    /* what objects may use until they are gone */
} pp_close_stage;

typedef struct pp_handle_type {
    const char *name; /* for messages: "thread pool" */
    /* Null, or its name in backend/own.h, and where its struct has the backend's object, if any. */
    const char *kind;
    size_t object;
    const pp_method *methods;
    pp_owner owner; /* on whose behalf PP_CALL enters the backend */
    /* Gives the object back, through PP_CALL_AS; raises no Lua error. After an error status the
     * handle is open again. A type that has this gets `close` and `<close>`. */
    pp_backend_status (*close)(pp_handle *handle);
    pp_close_stage stage;
    /* Makes the handle a native body, which can stand wherever a function does. Thread-safe. */
    void (*run)(pp_handle *handle, uint64_t index);
    /* `run` minds no owner and runs no other body, so a loop may call it without pp_body_run. */
    bool runs_bare;
} pp_handle_type;

/* The first member of a binding's own struct. */
struct pp_handle {
    const pp_handle_type *type;
    uint64_t serial;
    _Atomic uint32_t state; /* its phase, and the number of calls in progress */
    _Atomic(pp_handle *) youngest_child;
    pp_handle *older, *older_sibling;
};

/* Returns zeroed memory that lasts as long as handles do. Raises an error past the memory limit. */
void *pp_handle_memory(lua_State *L, size_t count, size_t size);

/* Lets the next run take as much memory again. */
void pp_handle_renew_limit(void);

/* Pushes userdata that points to `handle`, with no metatable yet. */
void pp_handle_box(lua_State *L, pp_handle *handle);

/* Returns the handle at `index` if it is of `type`, or with a null `type` any handle; else null. */
void *pp_handle_test(lua_State *L, int index, const pp_handle_type *type);

/* The same, but raises an error. Neither says that the handle is open: pp_handle_enter does. */
void *pp_handle_check(lua_State *L, int index, const pp_handle_type *type);

#endif
