/* How a source file adds to the scenario API. */
#ifndef POOLPROOF_LUA_EXTENSION_H
#define POOLPROOF_LUA_EXTENSION_H

#include "lua/handle.h"
#include "text/suggest.h"

/* Every member is optional. */
typedef struct pp_extension {
    /* Become methods of `t`, which is their first argument and has been checked. */
    const pp_method *methods;
    const luaL_Reg *functions; /* of the module `poolproof` */
    /* Returns a method that it adds to a type of handle, or puts in place of the type's `standard`
     * one, or null. Unless there is a standard one, it offers its names to `wanted`. */
    const pp_method *(*find_method)(const pp_handle_type *type, const pp_method *standard,
                                    pp_suggestion *wanted);
    /* Capabilities of the machine rather than the backend, ending with null. `lacks` returns null
     * if one holds, or why it does not; it is asked only by cases that need the capability. */
    const char *const *capabilities;
    const char *(*lacks)(const char *capability);
    /* Called before each run of a body, and after it once every handle is closed. A run may be
     * repeated in the same process, so `end` puts back what the scenario changed. Both are called
     * for every case: they must cost nothing in one that does not use the extension. */
    void (*begin)(void);
    void (*end)(void);
    struct pp_extension *next;
} pp_extension;

void pp_extension_register(pp_extension *extension);

/* The first of all extensions. */
const pp_extension *pp_extensions(void);

/* At file scope, once a file: PP_LUA_EXTENSION(.methods = PP_METHODS({"name", function, 0})) */
#define PP_LUA_EXTENSION(...)                                                                      \
    static pp_extension extension = {__VA_ARGS__};                                                 \
    __attribute__((constructor)) static void register_extension(void) {                            \
        pp_extension_register(&extension);                                                         \
    }

#endif
