#include "model/modules.h"

#include "lua/failure.h"

#include <lauxlib.h>
#include <string.h>

#define PREFIX "harness.model."
/* clang-format off */
#define MODULES(X)                                                                                 \
    X(avoid) X(builtin) X(choices) X(corpus) X(draw) X(encoding) X(faults) X(methods)               \
    X(reproduce) X(scope) X(search) X(shrink) X(source) X(spec) X(tree) X(vary)
/* clang-format on */

/* The assembler reads them from this folder. */
#define EMBED(name)                                                                                \
    __asm__(".pushsection .rodata\n.globl pp_model_" #name "_lua\n.hidden pp_model_" #name         \
            "_lua\n"                                                                               \
            "pp_model_" #name "_lua:\n.incbin \"" #name ".lua\"\n.byte 0\n.popsection");           \
    extern const char pp_model_##name##_lua[];
MODULES(EMBED)

static const struct module {
    const char *name, *chunk, *text;
} modules[] = {
#define ENTRY(name) {PREFIX #name, PP_OWN_SOURCE #name ".lua", pp_model_##name##_lua},
    MODULES(ENTRY)};

/* Upvalue: the module. */
static int open_module(lua_State *L) {
    const struct module *module = lua_touserdata(L, lua_upvalueindex(1));
    if (luaL_loadbuffer(L, module->text, strlen(module->text), module->chunk) != LUA_OK)
        return lua_error(L);
    lua_call(L, 0, 1);
    return 1;
}

void pp_model_modules_install(lua_State *L, lua_CFunction open_native) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    for (size_t i = 0; i < sizeof modules / sizeof *modules; i++) {
        lua_pushlightuserdata(L, (void *)&modules[i]);
        lua_pushcclosure(L, open_module, 1);
        lua_setfield(L, -2, modules[i].name);
    }
    lua_pushcfunction(L, open_native);
    lua_setfield(L, -2, PREFIX "native");
    lua_pop(L, 1);
}

void pp_model_module_push(lua_State *L, const char *name, const char *field) {
    lua_getglobal(L, "require");
    lua_pushfstring(L, PREFIX "%s", name);
    lua_call(L, 1, 1);
    lua_getfield(L, -1, field);
    lua_remove(L, -2);
}
