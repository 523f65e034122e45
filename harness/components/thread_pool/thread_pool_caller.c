/* The state of a thread that calls a pool, which workers inherit and which the pool must leave
 * alone: its CPU mask and its floating-point mode. */
#include "lua/binding.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

enum {
    FLUSH_BITS = 0x8040,
    EXCEPTION_FLAGS = 0x3f /* results of arithmetic, and no part of the mode */
};

static uint64_t read_mode(void) {
    return _mm_getcsr() & ~(unsigned)EXCEPTION_FLAGS;
}

static void write_mode(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
}
#elif defined(__aarch64__)
enum {
    FLUSH_BITS = 0x1000000
};

static uint64_t read_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void write_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#else
#error "the floating-point mode is known only for x86-64 and AArch64"
#endif

/* cpu_set_t holds 1,024 CPUs, and the kernel refuses a set smaller than its own. */
enum {
    SETS = 8
};

/* What this thread had before the scenario changed it. */
static _Thread_local struct {
    bool has_mask, has_mode;
    cpu_set_t mask[SETS];
    uint64_t mode;
} original;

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
    if (!original.has_mask)
        original.has_mask = sched_getaffinity(0, sizeof original.mask, original.mask) == 0;
    if (sched_setaffinity(0, sizeof mask, mask) != 0)
        pp_raise(L, "cannot confine this thread to those CPUs: %s", strerror(errno));
    return 0;
}

static int flush_denormals(lua_State *L) {
    luaL_checktype(L, 2, LUA_TBOOLEAN);
    if (!original.has_mode)
        original.mode = read_mode();
    original.has_mode = true;
    write_mode((read_mode() & ~(uint64_t)FLUSH_BITS) | (lua_toboolean(L, 2) ? FLUSH_BITS : 0));
    return 0;
}

static int float_mode(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)read_mode());
    return 1;
}

static void restore(void) {
    if (original.has_mask)
        sched_setaffinity(0, sizeof original.mask, original.mask);
    if (original.has_mode)
        write_mode(original.mode);
    original.has_mask = original.has_mode = false;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"set_cpus", set_cpus, 1},
                                       {"flush_denormals", flush_denormals, 1},
                                       {"float_mode", float_mode, 0}),
                 .end = restore)
