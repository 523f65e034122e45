/* What a pool sizes and places itself by: the machine, and its caller's CPU mask. */
#include "lua/binding.h"
#include "probe/machine/machine.h"
#include "probe/machine/masks.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <string.h>

/* cpu_set_t holds 1,024 CPUs, and the kernel refuses a set smaller than its own. */
enum {
    SETS = 8
};

/* The kernel's limits on a period, in microseconds. The first is its least quota too. */
enum {
    SHORTEST_PERIOD = 1000,
    LONGEST_PERIOD = 1000000
};

/* What this thread had before the scenario changed it. */
static _Thread_local struct {
    bool saved;
    cpu_set_t mask[SETS];
} original;

static bool is_made_up;

static int set_cpus(lua_State *L) {
    luaL_argcheck(L, pp_list_length(L, 2) >= 0, 2, "not a list of CPU numbers");
    cpu_set_t mask[SETS] = {0};
    for (lua_Integer position = 1; lua_geti(L, 2, position) != LUA_TNIL; position++) {
        lua_Integer cpu = lua_isinteger(L, -1) ? lua_tointeger(L, -1) : -1;
        luaL_argcheck(L, cpu >= 0 && cpu < (lua_Integer)SETS * CPU_SETSIZE, 2,
                      "not a list of CPU numbers");
        CPU_SET_S((size_t)cpu, sizeof mask, mask);
        lua_pop(L, 1);
    }
    if (!original.saved)
        original.saved = sched_getaffinity(0, sizeof original.mask, original.mask) == 0;
    if (sched_setaffinity(0, sizeof mask, mask) != 0)
        pp_raise(L, "cannot confine this thread to those CPUs: %s", strerror(errno));
    return 0;
}

static int start_on_cpus(lua_State *L) {
    set_cpus(L);
    const pp_mask *first = pp_mask_first_read();
    pp_mask now = {0};
    if (first && !is_made_up && sched_getaffinity(0, sizeof now, now.sets) == 0 &&
        !CPU_EQUAL_S(sizeof now, now.sets, first->sets))
        pp_current_run.settings.start_afresh();
    return 0;
}

static int first_cpus(lua_State *L) {
    const pp_mask *mask = pp_mask_first_read();
    if (!mask) {
        lua_pushnil(L);
        return 1;
    }
    lua_newtable(L);
    for (size_t cpu = 0; cpu < CHAR_BIT * sizeof *mask; cpu++) {
        if (CPU_ISSET_S(cpu, sizeof *mask, mask->sets)) {
            lua_pushinteger(L, (lua_Integer)cpu);
            lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
        }
    }
    return 1;
}

static pp_processors read_processors(lua_State *L) {
    unsigned count = (unsigned)pp_field_integer(L, 2, "cpus", 0, 1, PP_MACHINE_MOST_CPUS);
    unsigned cores = (unsigned)pp_field_integer(L, 2, "cores", count, 1, PP_MACHINE_MOST_CPUS);
    if (cores > count || 2 * cores < count)
        pp_raise(L, "'cores' must be from half of 'cpus' to all of them");
    unsigned cpuset = (unsigned)pp_field_integer(L, 2, "cpuset", count, 1, PP_MACHINE_MOST_CPUS);
    if (cpuset > count)
        pp_raise(L, "'cpuset' must not be more than 'cpus'");
#ifdef PP_SANITIZED
    count = cores = cpuset = 0;
#endif
    return (pp_processors){count, cores, cpuset};
}

/* Pops a number of CPUs, and adds a group with that limit. */
static void add_group(lua_State *L, pp_cgroup *cgroup) {
    double cpus = lua_type(L, -1) == LUA_TNUMBER ? lua_tonumber(L, -1) : 0;
    double quota = round(cpus * (double)cgroup->period);
    if (cpus != INFINITY && !(quota >= SHORTEST_PERIOD && cpus <= 1e6))
        pp_raise(L, "a 'quota' must be math.huge, or from %g to a million CPUs",
                 SHORTEST_PERIOD / (double)cgroup->period);
    cgroup->quotas[cgroup->groups++] = cpus == INFINITY ? 0 : (uint64_t)quota;
    lua_pop(L, 1);
}

static pp_cgroup read_cgroup(lua_State *L) {
    pp_cgroup cgroup = {
        .version = 1 + (unsigned)pp_field_choice(L, 2, "cgroup", 1,
                                                 (const char *const[]){"v1", "v2", NULL}),
        .mount = (pp_cgroup_mount)pp_field_choice(
            L, 2, "mount", PP_MOUNT_USUAL,
            (const char *const[]){"usual", "escaped", "moved", "beside another", NULL}),
        .period =
            (uint64_t)pp_field_integer(L, 2, "period", 100000, SHORTEST_PERIOD, LONGEST_PERIOD)};
    if (!pp_field_push(L, 2, "quota", LUA_TNONE))
        return (pp_cgroup){0};
    if (!lua_istable(L, -1)) {
        add_group(L, &cgroup);
        return cgroup;
    }
    lua_Integer groups = pp_list_length(L, -1);
    if (groups < 1 || groups > PP_MACHINE_GROUPS)
        pp_raise(L, "a list as 'quota' must have from 1 to %d limits", PP_MACHINE_GROUPS);
    for (lua_Integer group = 1; group <= groups; group++) {
        lua_rawgeti(L, -1, group);
        add_group(L, &cgroup);
    }
    return cgroup;
}

static void push_machine(lua_State *L, const pp_machine *shown) {
    lua_createtable(L, 0, 3);
    if (shown->processors.count) {
        pp_field_set_integer(L, "cpus", shown->processors.count);
        pp_field_set_integer(L, "cores", shown->processors.cores);
    }
    if (shown->processors.allowed < shown->processors.count)
        pp_field_set_integer(L, "cpuset", shown->processors.allowed);
    const pp_cgroup *cgroup = &shown->cgroup;
    if (!cgroup->version)
        return;
    double tightest = INFINITY;
    for (unsigned group = 0; group < cgroup->groups; group++)
        if (cgroup->quotas[group])
            tightest = fmin(tightest, (double)cgroup->quotas[group] / (double)cgroup->period);
    lua_pushnumber(L, tightest);
    lua_setfield(L, -2, "quota");
}

static int machine(lua_State *L) {
    luaL_checktype(L, 2, LUA_TTABLE);
    pp_fields_check(L, 2, "machine field",
                    (const char *const[]){"cpus", "cores", "cpuset", "quota", "period", "cgroup",
                                          "mount", NULL});
    if (original.saved)
        pp_raise(L, "t:machine must come before t:set_cpus");
    pp_machine shown = pp_machine_show((pp_machine){read_processors(L), read_cgroup(L)});
    is_made_up = true;
    push_machine(L, &shown);
    return 1;
}

static int refuse_membarrier(lua_State *L) {
    (void)L;
    pp_machine_refuses_membarrier = true;
    return 0;
}

static void restore(void) {
    pp_machine_refuses_membarrier = false;
    if (original.saved)
        sched_setaffinity(0, sizeof original.mask, original.mask);
    if (is_made_up)
        pp_machine_show((pp_machine){0});
    original.saved = is_made_up = false;
}

static const char *lacks(const char *capability) {
    (void)capability;
#ifdef PP_SANITIZED
    return "this build's sanitizer takes the affinity calls";
#else
    return NULL;
#endif
}

static const char *const capabilities[] = {"other_cpus", NULL};

PP_LUA_EXTENSION(.methods = PP_METHODS({"set_cpus", set_cpus, 1},
                                       {"start_on_cpus", start_on_cpus, 1},
                                       {"first_cpus", first_cpus, 0}, {"machine", machine, 1},
                                       {"refuse_membarrier", refuse_membarrier, 0}),
                 .capabilities = capabilities, .lacks = lacks, .end = restore)
