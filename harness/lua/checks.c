/* t:equal and its kin, and the two ways to catch a backend's error. A check that fails ends the
 * case at once, so pcall cannot swallow it. */
#include "lua/backend_error.h"
#include "lua/binding.h"
#include "lua/key_order.h"
#include "lua/show.h"
#include "lua/written_arguments.h"

#include <math.h>

enum {
    SELF = 1,
    ACTUAL,
    EXPECTED,
    DEEPEST = 100
};

/* Fails with `text`, after the scenario's own words at `note` if there are any. */
static _Noreturn void fail(lua_State *L, int note, const char *text) {
    if (!lua_isnil(L, note))
        text = lua_pushfstring(L, text[0] ? "%s: %s" : "%s", pp_show_text(L, note), text);
    pp_failure_now(L, PP_FINDING_CHECK, pp_context_clause(L, SELF), "%s", text);
}

/* An error object counts as text, so that a check can pass on what t:try returned. */
static bool is_note(lua_State *L, int index) {
    if (!lua_istable(L, index))
        return lua_isnil(L, index) || lua_type(L, index) == LUA_TSTRING;
    if (luaL_getmetafield(L, index, "__tostring") == LUA_TNIL)
        return false;
    lua_pop(L, 1);
    return true;
}

/* Checks that `count` arguments follow `t`, and returns the index of the note after them. */
static int take_arguments(lua_State *L, int count) {
    int note = SELF + count + 1;
    luaL_checkany(L, note - 1);
    lua_settop(L, note);
    if (!is_note(L, note) && note <= pp_arguments_written(L))
        pp_slip(L, "argument %d of this check is its note, which must be text, not %s%s", count + 1,
                pp_show_value(L, note), count == 1 ? "; to compare two values, use t:equal" : "");
    return note;
}

static const char *expected_but_got(lua_State *L, const char *relation, int actual, int expected) {
    const char *wanted = pp_show_value(L, expected);
    return lua_pushfstring(L, "expected %s%s, got %s", relation, wanted, pp_show_value(L, actual));
}

static bool differ(lua_State *L, int actual, int expected, int visited, int depth);

static bool differ_at_keys_of(lua_State *L, int source, int actual, int expected, int visited,
                              int depth) {
    lua_Integer count = pp_key_order_push_keys(L, source);
    int keys = lua_gettop(L), key = keys + 1;
    for (lua_Integer i = 1; i <= count; i++, lua_settop(L, keys)) {
        lua_rawgeti(L, keys, i);
        lua_pushvalue(L, key);
        lua_rawget(L, actual);
        lua_pushvalue(L, key);
        lua_rawget(L, expected);
        if (differ(L, key + 1, key + 2, visited, depth + 1)) {
            const char *rest = lua_tostring(L, -1);
            lua_pushfstring(L, "[%s]%s", pp_show_value(L, key), rest);
            return true;
        }
    }
    return false;
}

/* Records that two tables are being compared, and returns whether they were before. */
static bool compared_before(lua_State *L, int actual, int expected, int visited) {
    lua_pushfstring(L, "%p %p", lua_topointer(L, actual), lua_topointer(L, expected));
    lua_pushvalue(L, -1);
    bool before = lua_rawget(L, visited) != LUA_TNIL;
    lua_pop(L, 1);
    lua_pushboolean(L, true);
    lua_rawset(L, visited);
    return before;
}

/* Compares tables by their contents. If the values differ, leaves on top of the stack where and
 * how:
 * "[key][key]: expected ..., got ...". */
static bool differ(lua_State *L, int actual, int expected, int visited, int depth) {
    if (lua_compare(L, actual, expected, LUA_OPEQ))
        return false;
    luaL_checkstack(L, 16, NULL);
    if (!lua_istable(L, actual) || !lua_istable(L, expected)) {
        lua_pushfstring(L, ": %s", expected_but_got(L, "", actual, expected));
        return true;
    }
    if (depth > DEEPEST)
        pp_raise(L, "cannot compare tables nested more than %d deep", DEEPEST);
    return !compared_before(L, actual, expected, visited) &&
           (differ_at_keys_of(L, expected, actual, expected, visited, depth) ||
            differ_at_keys_of(L, actual, actual, expected, visited, depth));
}

static bool arguments_differ(lua_State *L) {
    if (!lua_istable(L, ACTUAL) || !lua_istable(L, EXPECTED))
        return !lua_compare(L, ACTUAL, EXPECTED, LUA_OPEQ);
    lua_newtable(L);
    return differ(L, ACTUAL, EXPECTED, lua_gettop(L), 0);
}

static int equal(lua_State *L) {
    int note = take_arguments(L, 2);
    if (!arguments_differ(L))
        return 0;
    const char *place = lua_gettop(L) > note ? lua_tostring(L, -1) : NULL;
    const char *text = expected_but_got(L, "", ACTUAL, EXPECTED);
    fail(L, note, place ? lua_pushfstring(L, "%s; at %s", text, place) : text);
}

static int not_equal(lua_State *L) {
    int note = take_arguments(L, 2);
    if (!arguments_differ(L))
        fail(L, note, expected_but_got(L, "anything but ", ACTUAL, EXPECTED));
    return 0;
}

static int check_order(lua_State *L, int smaller, int larger, const char *relation) {
    int note = take_arguments(L, 2);
    luaL_checktype(L, EXPECTED, LUA_TNUMBER);
    if (lua_type(L, ACTUAL) != LUA_TNUMBER || !lua_compare(L, smaller, larger, LUA_OPLE))
        fail(L, note, expected_but_got(L, relation, ACTUAL, EXPECTED));
    return 0;
}

static int at_most(lua_State *L) {
    return check_order(L, ACTUAL, EXPECTED, "at most ");
}

static int at_least(lua_State *L) {
    return check_order(L, EXPECTED, ACTUAL, "at least ");
}

static int near(lua_State *L) {
    int note = take_arguments(L, 3);
    lua_Number expected = luaL_checknumber(L, EXPECTED), margin = luaL_checknumber(L, EXPECTED + 1);
    if (lua_type(L, ACTUAL) != LUA_TNUMBER || !(fabs(lua_tonumber(L, ACTUAL) - expected) <= margin))
        fail(L, note,
             expected_but_got(L, lua_pushfstring(L, "within %f of ", margin), ACTUAL, EXPECTED));
    return 0;
}

static int check(lua_State *L) {
    int note = take_arguments(L, 1);
    if (pp_handle_is_method(L, ACTUAL))
        pp_slip(L, "the condition is a method, so it always holds: call it with ':' and '()'");
    if (!lua_toboolean(L, ACTUAL))
        fail(L, note, lua_isnil(L, note) ? "the condition does not hold" : "");
    return 0;
}

static int fail_now(lua_State *L) {
    int note = take_arguments(L, 0);
    fail(L, note, lua_isnil(L, note) ? "t:fail was called" : "");
}

/* Any other error ends the case where it is raised, before a to-be-closed handle can block. */
static int pass_backend_error(lua_State *L) {
    return pp_call_is_error(L, 1) ? 1 : pp_failure_handle(L);
}

/* Calls the function at `function` with what follows it. Leaves true and its results from there on,
 * or false and the backend's error. */
static bool attempt(lua_State *L, int function) {
    luaL_checktype(L, function, LUA_TFUNCTION);
    lua_pushcfunction(L, pass_backend_error);
    lua_insert(L, function);
    int status = lua_pcall(L, lua_gettop(L) - function - 1, LUA_MULTRET, function);
    if (status != LUA_OK && status != LUA_ERRRUN)
        lua_error(L);
    luaL_checkstack(L, 8, NULL);
    lua_pushboolean(L, status == LUA_OK);
    lua_replace(L, function);
    return status == LUA_OK;
}

static int try(lua_State *L) {
    attempt(L, 2);
    return lua_gettop(L) - SELF;
}

/* Returns a bit for each status that the name or list of names at `index` allows. */
static unsigned read_statuses(lua_State *L, int index) {
    const char *const *errors = pp_status_names + 1;
    if (!lua_istable(L, index))
        return 1U << pp_check_choice(L, index, "status", errors);
    luaL_argcheck(L, pp_list_length(L, index) > 0, index, "not a list of statuses");
    unsigned statuses = 0;
    for (lua_Integer i = 1; lua_rawgeti(L, index, i) != LUA_TNIL; i++, lua_pop(L, 1))
        statuses |= 1U << pp_check_choice(L, -1, "status", errors);
    lua_pop(L, 1);
    return statuses;
}

static int fails(lua_State *L) {
    unsigned allowed = read_statuses(L, 2);
    const char *outcome = "the call succeeded";
    if (!attempt(L, 3)) {
        lua_getfield(L, 4, "status");
        if (read_statuses(L, 5) & allowed) {
            lua_settop(L, 4);
            return 1;
        }
        outcome = pp_show_text(L, 4);
    }
    lua_pushnil(L);
    int note = lua_gettop(L);
    fail(L, note,
         lua_pushfstring(L, "expected the error %s, but %s", pp_show_value(L, 2), outcome));
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"equal", equal, 3}, {"not_equal", not_equal, 3},
                                       {"at_most", at_most, 3}, {"at_least", at_least, 3},
                                       {"near", near, 4}, {"check", check, 2},
                                       {"fail", fail_now, 1}, {"try", try, PP_ANY_NUMBER},
                                       {"fails", fails, PP_ANY_NUMBER}))
