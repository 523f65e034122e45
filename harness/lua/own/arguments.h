/* The arguments of one call into an adapter's own API: a method's, or an object's options. It
 * holds the adapter to what backend/own.h says of tasks, bodies and callbacks. */
#ifndef POOLPROOF_LUA_OWN_ARGUMENTS_H
#define POOLPROOF_LUA_OWN_ARGUMENTS_H

#include "loader/signature.h"
#include "lua/handle.h"

typedef struct pp_own_arguments {
    pp_handle *host;     /* whose object runs the functions among them; may be null */
    pp_handle **handles; /* the caller's room for those that must stay open for the call */
    size_t handle_count;
    struct pp_own_function *functions;
} pp_own_arguments;

/* Reads the value at `index`, or raises an error. `name`, which must last, is the method's or the
 * option's, and `position` is from 1, or 0 for an option. */
void pp_own_argument_read(lua_State *L, int index, const pp_type *type, const char *name,
                          int position, pp_own_arguments *arguments, pp_backend_value *value);

/* Says that the call has returned. */
void pp_own_arguments_end(pp_own_arguments *arguments, bool accepted);

/* The backend's object behind a handle that has a `kind`, or null for `t`. */
void *pp_own_object(const pp_handle *handle);

#endif
