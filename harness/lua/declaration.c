#include "lua/declaration.h"

#include "contract/component.h"
#include "contract/contract.h"
#include "lua/capability.h"
#include "lua/context.h"
#include "lua/fields.h"
#include "lua/matrix.h"
#include "lua/show.h"
#include "lua/written_arguments.h"
#include "probe/fault.h"

#include <string.h>

enum {
    NAME_BYTES = 1000,
    LONGEST_TIMEOUT = 7 * 24 * 3600
};

/* The stack while a scenario is declared, and the user values of the scenario's userdata. */
enum {
    NAME = 1,
    FIELDS,
    SCENARIOS,
    SCENARIO,
    KEPT
};
enum {
    RUN_VALUE = 1,
    MATRIX_VALUE,
    KEPT_VALUE
};

/* Registry keys: a table of the scenarios by position and by name, and the count of their cases,
 * which is there only while declarations are open. */
static const char scenarios_key, cases_key, muted_key;

static const char *const no_names[] = {NULL};

void pp_declarations_open(lua_State *L) {
    lua_newtable(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &scenarios_key);
    lua_pushinteger(L, 0);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &cases_key);
}

size_t pp_declarations_close(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &cases_key);
    size_t cases = (size_t)lua_tointeger(L, -1);
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &cases_key);
    lua_pop(L, 1);
    return cases;
}

/* Pops a value, and keeps it for as long as the scenario. */
static void keep(lua_State *L) {
    lua_rawseti(L, KEPT, (lua_Integer)lua_rawlen(L, KEPT) + 1);
}

static const char **new_list(lua_State *L, size_t room) {
    const char **list = lua_newuserdatauv(L, (room + 1) * sizeof *list, 0);
    memset((void *)list, 0, (room + 1) * sizeof *list);
    keep(L);
    return list;
}

static const char *const *read_list(lua_State *L, const char *field,
                                    const char *(*check)(lua_State *L, int index)) {
    if (!pp_field_push(L, FIELDS, field, LUA_TNONE))
        return no_names;
    lua_Integer length = pp_list_length(L, -1);
    if (length < 0)
        pp_raise(L, "'%s' must be a list of strings, as in %s = { \"...\" }", field, field);
    const char **list = new_list(L, (size_t)length);
    for (lua_Integer i = 0; i < length; i++) {
        if (lua_rawgeti(L, -1, i + 1) != LUA_TSTRING)
            pp_raise(L, "'%s' must hold strings, not %s", field, pp_show_value(L, -1));
        list[i] = check(L, lua_gettop(L));
        keep(L);
    }
    lua_pop(L, 1);
    return list;
}

static const char *any_string(lua_State *L, int index) {
    return lua_tostring(L, index);
}

static const char *fault_name(lua_State *L, int index) {
    return pp_fault_name(pp_fault_kind_check(L, index, "sweep"));
}

static unsigned read_sweeps(lua_State *L) {
    unsigned sweeps = 0;
    for (const char *const *name = read_list(L, "sweep", fault_name); *name; name++)
        for (pp_fault_kind kind = 0; kind < PP_FAULT_COUNT; kind++)
            sweeps |= (unsigned)(*name == pp_fault_name(kind)) << kind;
    return sweeps;
}

static void read_explore(lua_State *L, pp_scenario *scenario) {
    if (!pp_field_push(L, FIELDS, "explore", LUA_TNONE))
        return;
    if (lua_type(L, -1) == LUA_TNUMBER)
        scenario->schedules = (uint64_t)pp_field_integer(L, FIELDS, "explore", 0, 1, 1000000000);
    else if (!lua_isboolean(L, -1))
        pp_raise(L, "'explore' must be true, false or a number of schedules");
    scenario->explore = lua_toboolean(L, -1);
    lua_pop(L, 1);
}

static size_t length_of(const char *const *list) {
    size_t length = 0;
    while (list[length])
        length++;
    return length;
}

static void add_missing(const char **list, const char *const *names) {
    for (; *names; names++) {
        const char **slot = list;
        while (*slot && strcmp(*slot, *names) != 0)
            slot++;
        *slot = *names;
    }
}

/* A scenario also needs whatever the clauses that it covers do. */
static const char *const *read_needs(lua_State *L, const char *const *covers) {
    const char *const *own = read_list(L, "needs", pp_capability_check);
    if (!*covers)
        return own;
    size_t room = length_of(own);
    for (const char *const *id = covers; *id; id++)
        room += length_of(pp_contract_find(*id)->needs);
    const char **needs = new_list(L, room);
    add_missing(needs, own);
    for (const char *const *id = covers; *id; id++)
        add_missing(needs, pp_contract_find(*id)->needs);
    for (const char *const *need = needs + length_of(own); *need; need++, lua_pop(L, 1)) {
        lua_pushstring(L, *need);
        pp_capability_check(L, lua_gettop(L));
    }
    return needs;
}

static bool begins_with(const char *capability, const char *family) {
    size_t length = strlen(family);
    return strncmp(capability, family, length) == 0 && strcspn(capability, ".") == length;
}

static bool needs_device(const char *const *needs) {
    for (; *needs; needs++) {
        if (begins_with(*needs, "driver") || begins_with(*needs, "simulator"))
            return true;
        for (const pp_component *const *each = pp_components; *each; each++)
            if ((*each)->on_device && begins_with(*needs, (*each)->name))
                return true;
    }
    return false;
}

static int calling_line(lua_State *L) {
    lua_Debug frame = {.currentline = 0};
    for (int level = 1; frame.currentline <= 0 && lua_getstack(L, level, &frame); level++)
        lua_getinfo(L, "l", &frame);
    return frame.currentline;
}

static void read_name(lua_State *L, pp_script_case *description) {
    description->name = lua_tolstring(L, NAME, &description->name_length);
    description->line = calling_line(L);
    if (description->name_length == 0 || description->name_length > NAME_BYTES)
        pp_raise(L, "a scenario's name must have from 1 to %d bytes", NAME_BYTES);
    lua_pushvalue(L, NAME);
    if (lua_rawget(L, SCENARIOS) != LUA_TNIL) {
        const pp_scenario *first = lua_touserdata(L, -1);
        pp_raise(L, "duplicate scenario name %s, first declared on line %d", pp_show_value(L, NAME),
                 first->description.line);
    }
    lua_pop(L, 1);
}

static void read_fields(lua_State *L, pp_scenario *scenario) {
    static const char *const names[] = {"covers",  "tags",  "needs", "matrix", "timeout",
                                        "explore", "sweep", "run",   NULL};
    pp_script_case *description = &scenario->description;
    pp_fields_check(L, FIELDS, "scenario field", names);
    if (!pp_field_push(L, FIELDS, "run", LUA_TFUNCTION))
        pp_raise(L, "scenario %s has no 'run' function", pp_show_value(L, NAME));
    lua_setiuservalue(L, SCENARIO, RUN_VALUE);
    description->covers = read_list(L, "covers", pp_clause_check);
    description->tags = read_list(L, "tags", any_string);
    description->needs = read_needs(L, scenario->generator ? no_names : description->covers);
    description->timeout = pp_field_number(L, FIELDS, "timeout", 0, 0.001, LONGEST_TIMEOUT);
    scenario->sweeps = read_sweeps(L);
    read_explore(L, scenario);
    if (!pp_field_push(L, FIELDS, "matrix", LUA_TTABLE))
        lua_pushnil(L);
    scenario->case_count = pp_matrix_read(L, needs_device(description->needs), PP_CASES_IN_FILE);
    lua_setiuservalue(L, SCENARIO, MATRIX_VALUE);
}

bool pp_declarations_mute(lua_State *L, bool muted) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &muted_key);
    bool before = lua_toboolean(L, -1);
    lua_pop(L, 1);
    lua_pushboolean(L, muted);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &muted_key);
    return before;
}

int pp_declare_scenario(lua_State *L) {
    pp_arguments_limit(L, "scenario", false, FIELDS);
    pp_declare(L, NULL);
    return 0;
}

void pp_declare(lua_State *L, const pp_generator *generator) {
    if (lua_type(L, NAME) != LUA_TSTRING || !lua_istable(L, FIELDS))
        pp_raise(L, "pp.scenario takes a name and a table of fields");
    lua_settop(L, FIELDS);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &muted_key);
    bool muted = lua_toboolean(L, -1);
    lua_pop(L, 1);
    if (muted)
        return;
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &cases_key) == LUA_TNIL)
        pp_raise(L, "pp.%s can be called only while the file loads",
                 generator ? "model" : "scenario");
    size_t cases = (size_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &scenarios_key);
    pp_scenario *scenario = lua_newuserdatauv(L, sizeof *scenario, KEPT_VALUE);
    *scenario = (pp_scenario){
        .description.generated = generator, .first_case = cases, .generator = generator};
    lua_newtable(L);
    read_name(L, &scenario->description);
    read_fields(L, scenario);
    if (scenario->case_count > PP_CASES_IN_FILE - cases)
        pp_raise(L, "this file declares more than the limit of %d cases", PP_CASES_IN_FILE);

    lua_setiuservalue(L, SCENARIO, KEPT_VALUE);
    lua_pushvalue(L, NAME);
    lua_pushvalue(L, SCENARIO);
    lua_rawset(L, SCENARIOS);
    lua_rawseti(L, SCENARIOS, (lua_Integer)lua_rawlen(L, SCENARIOS) + 1);
    lua_pushinteger(L, (lua_Integer)cases + (lua_Integer)scenario->case_count);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &cases_key);
}

/* Pushes the scenario that case `index` belongs to. */
static const pp_scenario *push_scenario(lua_State *L, size_t index) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &scenarios_key);
    for (lua_Integer low = 1, high = (lua_Integer)lua_rawlen(L, -1);; lua_pop(L, 1)) {
        lua_Integer middle = (low + high) / 2;
        lua_rawgeti(L, -1, middle);
        const pp_scenario *scenario = lua_touserdata(L, -1);
        if (index < scenario->first_case) {
            high = middle - 1;
        } else if (index >= scenario->first_case + scenario->case_count) {
            low = middle + 1;
        } else {
            lua_remove(L, -2);
            return scenario;
        }
    }
}

const pp_scenario *pp_declared_case(lua_State *L, size_t index) {
    const pp_scenario *scenario = push_scenario(L, index);
    int base = lua_gettop(L);
    lua_getiuservalue(L, base, RUN_VALUE);
    lua_getiuservalue(L, base, MATRIX_VALUE);
    pp_matrix_pick(L, index - scenario->first_case);
    lua_pushlstring(L, scenario->description.name, scenario->description.name_length);
    lua_insert(L, -2);
    lua_concat(L, 2);
    lua_remove(L, base);
    return scenario;
}
