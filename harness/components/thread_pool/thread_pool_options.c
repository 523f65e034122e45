#include "components/thread_pool/thread_pool_options.h"

#include "components/thread_pool/thread_pool_manager.h"

#include <string.h>

static void read_spin(lua_State *L, int index, pp_backend_pool_options *options) {
    if (!pp_field_push(L, index, "spin", LUA_TBOOLEAN))
        return;
    pp_capability_require("thread_pool.spin");
    options->spin = lua_toboolean(L, -1) ? PP_BACKEND_SPIN_ON : PP_BACKEND_SPIN_OFF;
    lua_pop(L, 1);
}

static void read_affinity(lua_State *L, int index, pp_backend_pool_options *options) {
    const char *text = pp_field_string(L, index, "affinity", NULL);
    if (!text)
        return;
    pp_capability_require("thread_pool.affinity");
    size_t size = strlen(text) + 1;
    options->affinity = memcpy(pp_handle_memory(L, 1, size), text, size);
}

static void read_manager(lua_State *L, int index, pp_backend_pool_options *options) {
    if (!pp_field_push(L, index, "manager", LUA_TNONE))
        return;
    pp_lua_manager_install(L, -1, options);
    pp_capability_require("thread_pool.manager");
    lua_pop(L, 1);
}

pp_backend_pool_options *pp_lua_pool_options_read(lua_State *L, int index) {
    pp_backend_pool_options *options = pp_handle_memory(L, 1, sizeof *options);
    options->size = sizeof *options;
    options->threads = (uint32_t)pp_field_integer(L, index, "threads", 0, 0, INT32_MAX);
    options->denormal_as_zero = pp_field_boolean(L, index, "denormal_as_zero", false);
    if (options->denormal_as_zero)
        pp_capability_require("thread_pool.denormal");
    read_spin(L, index, options);
    read_affinity(L, index, options);
    read_manager(L, index, options);
    return options;
}

void pp_lua_pool_options_spoil(pp_backend_pool_options *options) {
    if (options->affinity)
        memset((char *)options->affinity, '?', strlen(options->affinity));
    *options = (pp_backend_pool_options){0};
}
