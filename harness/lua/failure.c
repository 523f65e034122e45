#include "lua/failure.h"

#include "lua/backend_error.h"
#include "lua/current_run.h"
#include "lua/show.h"
#include "lua/state.h"
#include "probe/owner.h"

#include <lauxlib.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    CALLERS_SHOWN = 8
};

static _Thread_local lua_State *running;

/* Writes the file:line of the first Lua function from `level` outwards, and returns the level after
 * it, or 0 if there is none. */
static int locate(lua_State *L, int level, char *text, size_t size) {
    lua_Debug frame;
    text[0] = '\0';
    for (; L && lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.currentline > 0 && !strstr(frame.source, PP_OWN_SOURCE)) {
            /* short_src cuts long paths. */
            const char *file = frame.source[0] == '@' ? frame.source + 1 : frame.short_src;
            snprintf(text, size, "%s:%d", file, frame.currentline);
            return level + 1;
        }
    }
    return 0;
}

void pp_failure_locate(char *text, unsigned size) {
    locate(running, 0, text, size);
}

void pp_failure_begin(lua_State *L, pp_finding_kind kind, const char *clause, const char *message) {
    char location[sizeof((pp_finding *)NULL)->location];
    pp_owner_swap(PP_OWNER_HARNESS);
    locate(L ? L : running, 0, location, sizeof location);
    pp_finding_begin(kind, clause, location, "%s", message);
}

void pp_failure_end(lua_State *L) {
    char location[sizeof((pp_note *)NULL)->text];
    L = L ? L : running;
    int level = locate(L, 0, location, sizeof location);
    for (int shown = 0; level && shown < CALLERS_SHOWN; shown++)
        if ((level = locate(L, level, location, sizeof location)))
            pp_finding_note(NULL, "called from %s", location);
    pp_finding_end();
}

void pp_failure_now(lua_State *L, pp_finding_kind kind, const char *clause, const char *format,
                    ...) {
    /* Twice what a finding holds, so that the finding marks the cut. */
    char message[2 * sizeof((pp_finding *)NULL)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (L && !pp_current_run.outcome)
        luaL_error(L, "%s", message);
    pp_failure_begin(L, kind, clause, message);
    pp_finding_current()->circumstances.builtin = kind == PP_FINDING_CHECK && !L;
    if (kind == PP_FINDING_SKIP)
        pp_finding_end();
    pp_failure_end(L);
}

bool pp_failure_on_purpose(lua_State *L, lua_State *thread, int level) {
    lua_Debug frame;
    if (!lua_getstack(thread, level, &frame) || !lua_checkstack(thread, 1))
        return false;
    lua_getinfo(thread, "f", &frame);
    lua_xmove(thread, L, 1);
    pp_state_push_standard_globals(L);
    lua_getfield(L, -1, "error");
    lua_getfield(L, -2, "assert");
    return lua_rawequal(L, -4, -2) || lua_rawequal(L, -4, -1);
}

/* Lua begins a message with the place that the finding states anyway. */
static const char *without_place(lua_State *L, const char *message) {
    lua_Debug frame;
    for (int level = 1; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.currentline > 0) {
            const char *place = lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
            return strncmp(message, place, strlen(place)) == 0 ? message + strlen(place) : message;
        }
    }
    return message;
}

int pp_failure_handle(lua_State *L) {
    bool from_backend = pp_call_is_error(L, 1);
    bool verdict = from_backend || pp_failure_on_purpose(L, L, 1);
    const char *message = without_place(L, pp_show_text(L, 1));
    pp_failure_begin(L, verdict ? PP_FINDING_CHECK : PP_FINDING_ERROR, NULL, message);
    pp_finding_current()->circumstances.builtin = from_backend;
    pp_failure_end(L);
}

void pp_failure_protect(lua_State *L, lua_CFunction function, void *context) {
    lua_State *outer = running;
    running = L;
    lua_pushcfunction(L, pp_failure_handle);
    lua_pushcfunction(L, function);
    lua_pushlightuserdata(L, context);
    int status = lua_pcall(L, 1, 0, -3);
    if (status == LUA_ERRMEM)
        pp_slip(NULL, "the scenario used more than the limit of %d MiB of Lua memory",
                PP_STATE_MEMORY_MIB);
    if (status != LUA_OK)
        pp_slip(NULL, "the scenario raised an error that could not be turned into text");
    lua_pop(L, 1);
    running = outer;
}
