/* An adapter's own options. Each method that makes an object with some is wrapped in one that takes
 * them out of its table, so a component's binding never sees them. */
#include "loader/own_api.h"
#include "lua/binding.h"
#include "lua/own/arguments.h"

#include <stdlib.h>
#include <string.h>

enum {
    SELF = 1,
    GIVEN,
    REST
};

/* One for each option, named after what makes its object. */
static pp_method *wrappers;

static bool is_own_key(lua_State *L, int index) {
    const char *prefix = pp_own_api_get()->declared.prefix;
    size_t length = strlen(prefix);
    const char *key = lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : "";
    return strncmp(key, prefix, length) == 0 && key[length] == '_';
}

static size_t find_option(lua_State *L, const char *made, const char *key) {
    const pp_own_api *api = pp_own_api_get();
    pp_suggestion suggestion = {.wrong = key};
    for (size_t i = 0; i < api->option_count; i++)
        if (strcmp(api->options[i].declared->on, made) == 0 &&
            strcmp(api->options[i].name, key) == 0)
            return i;
    for (size_t i = 0; i < api->option_count; i++)
        if (strcmp(api->options[i].declared->on, made) == 0)
            pp_suggestion_offer(&suggestion, api->options[i].name);
    pp_raise_unknown(L, lua_pushfstring(L, "%s option", made), key, suggestion.nearest);
}

/* Pushes a copy of the table without the adapter's options, which are read in a fixed order. */
static void split(lua_State *L, const char *made, pp_own_arguments *arguments,
                  pp_backend_value *values) {
    const pp_own_api *api = pp_own_api_get();
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, GIVEN); lua_settop(L, REST + 1)) {
        if (is_own_key(L, -2)) {
            values[find_option(L, made, lua_tostring(L, -2))].absent = false;
        } else {
            lua_pushvalue(L, -2);
            lua_insert(L, -2);
            lua_rawset(L, REST);
        }
    }
    for (size_t i = 0; i < api->option_count; i++) {
        const pp_own_option *option = &api->options[i];
        if (values[i].absent)
            continue;
        pp_capability_require(option->capability);
        lua_getfield(L, GIVEN, option->name);
        pp_own_argument_read(L, REST + 1, option->type.types, option->name, 0, arguments,
                             &values[i]);
        lua_settop(L, REST);
    }
}

static int make(lua_State *L) {
    const pp_handle *self = pp_handle_check(L, SELF, NULL);
    const pp_method *standard =
        pp_handle_standard_method(self->type, pp_handle_running_method(L)->name);
    size_t count = pp_own_api_get()->option_count;
    pp_backend_value values[count];
    pp_handle *held[count];
    pp_own_arguments arguments = {.handles = held};
    for (size_t i = 0; i < count; i++)
        values[i] = (pp_backend_value){.absent = true};
    lua_settop(L, GIVEN);
    if (lua_istable(L, GIVEN))
        split(L, standard->name, &arguments, values);
    else
        lua_pushvalue(L, GIVEN);

    lua_pushcfunction(L, standard->func);
    lua_pushvalue(L, SELF);
    lua_pushvalue(L, REST);
    pp_handle_use_all(L, held, arguments.handle_count);
    const pp_backend_value *outer = pp_own_api_swap_options(values);
    bool made = lua_pcall(L, 2, 1, 0) == LUA_OK;
    pp_own_api_swap_options(outer);
    pp_own_arguments_end(&arguments, made);
    for (size_t i = 0; i < arguments.handle_count; i++)
        pp_handle_leave(held[i]);
    return made ? 1 : lua_error(L);
}

static const pp_method *find_method(const pp_handle_type *type, const pp_method *standard,
                                    pp_suggestion *wanted) {
    (void)type;
    for (size_t i = 0; standard && wrappers && i < pp_own_api_get()->option_count; i++)
        if (strcmp(wrappers[i].name, wanted->wrong) == 0)
            return &wrappers[i];
    return NULL;
}

static void prepare(void) {
    const pp_own_api *api = pp_own_api_get();
    if (wrappers || !api->option_count)
        return;
    if (!(wrappers = calloc(api->option_count, sizeof *wrappers)))
        pp_slip(NULL, "no memory for the backend's own API");
    for (size_t i = 0; i < api->option_count; i++)
        wrappers[i] = (pp_method){api->options[i].declared->on, make, 1};
}

PP_LUA_EXTENSION(.find_method = find_method, .begin = prepare)
