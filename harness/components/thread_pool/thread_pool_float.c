/* The floating-point state of a thread that calls a library, which workers inherit and which the
 * library must leave alone. */
#include "lua/binding.h"

#include <fenv.h>

#if defined(__x86_64__)
#include <fpu_control.h>
#include <xmmintrin.h>

enum {
    FLUSHES_RESULTS = 0x8000,
    FLUSHES_INPUTS = 0x40,
    EXCEPTION_FLAGS = 0x3f /* results of arithmetic, and no part of the mode */
};

/* MXCSR, with the x87 unit's control word above it. */
static uint64_t read_mode(void) {
    fpu_control_t x87;
    _FPU_GETCW(x87);
    return (uint64_t)x87 << 32 | (_mm_getcsr() & ~(unsigned)EXCEPTION_FLAGS);
}

static void write_flushing(uint64_t bits) {
    _mm_setcsr((_mm_getcsr() & ~(unsigned)(FLUSHES_RESULTS | FLUSHES_INPUTS)) | (unsigned)bits);
}

/* fegetround asks only the x87 unit, which does no arithmetic on floats and doubles. */
static int read_rounding(void) {
    return (int)(_mm_getcsr() & _MM_ROUND_MASK) >> 3;
}
#elif defined(__aarch64__)
enum {
    FLUSHES_RESULTS = 0x1000000,
    FLUSHES_INPUTS = FLUSHES_RESULTS /* one bit does both */
};

static uint64_t read_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void write_flushing(uint64_t bits) {
    uint64_t mode = (read_mode() & ~(uint64_t)FLUSHES_RESULTS) | bits;
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

static int read_rounding(void) {
    return fegetround();
}
#else
#error "the floating-point mode is known only for x86-64 and AArch64"
#endif

static const char *const rounding_names[] = {"nearest", "down", "up", "zero", NULL};
static const int roundings[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
static const char *const flag_names[] = {"invalid",   "divide_by_zero", "overflow",
                                         "underflow", "inexact",        NULL};
static const int flags[] = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INEXACT};

/* What this thread had before the scenario changed it. */
static _Thread_local struct {
    bool saved;
    fenv_t state;
} original;

static void save(void) {
    if (!original.saved)
        original.saved = fegetenv(&original.state) == 0;
}

static void restore(void) {
    if (original.saved)
        fesetenv(&original.state);
    original.saved = false;
}

static int flush_denormals(lua_State *L) {
    luaL_checktype(L, 2, LUA_TBOOLEAN);
    save();
    write_flushing(lua_toboolean(L, 2) ? (uint64_t)FLUSHES_RESULTS | FLUSHES_INPUTS : 0);
    return 0;
}

static int float_mode(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)read_mode());
    return 1;
}

static int float_state(lua_State *L) {
    int raised = fetestexcept(FE_ALL_EXCEPT), rounding = 0;
    while (roundings[rounding] != read_rounding())
        rounding++;
    lua_createtable(L, 0, 9);
    lua_pushstring(L, rounding_names[rounding]);
    lua_setfield(L, -2, "rounding");
    pp_field_set_boolean(L, "flush_to_zero", read_mode() & FLUSHES_RESULTS);
    pp_field_set_boolean(L, "denormals_are_zero", read_mode() & FLUSHES_INPUTS);
    lua_newtable(L);
    for (int flag = 0; flag_names[flag]; flag++)
        pp_field_set_boolean(L, flag_names[flag], raised & flags[flag]);
    lua_setfield(L, -2, "flags");
    return 1;
}

/* Returns the flags that are to be raised from now on. */
static int read_flags(lua_State *L) {
    int raised = fetestexcept(FE_ALL_EXCEPT);
    if (!pp_field_push(L, 2, "flags", LUA_TTABLE))
        return raised;
    int given = lua_gettop(L);
    pp_fields_check(L, given, "floating-point flag", flag_names);
    for (int flag = 0; flag_names[flag]; flag++)
        raised = pp_field_boolean(L, given, flag_names[flag], raised & flags[flag])
                     ? raised | flags[flag]
                     : raised & ~flags[flag];
    return raised;
}

/* Where one bit does both kinds of flushing, either being true sets it. */
static uint64_t read_flushing(lua_State *L) {
    const struct {
        const char *name;
        uint64_t bit;
    } kinds[] = {{"flush_to_zero", FLUSHES_RESULTS}, {"denormals_are_zero", FLUSHES_INPUTS}};
    uint64_t kept = read_mode() & (kinds[0].bit | kinds[1].bit), wanted = 0;
    for (size_t kind = 0; kind < 2; kind++) {
        if (pp_field_push(L, 2, kinds[kind].name, LUA_TBOOLEAN)) {
            kept &= ~kinds[kind].bit;
            wanted |= lua_toboolean(L, -1) ? kinds[kind].bit : 0;
        }
    }
    return kept | wanted;
}

static int set_float_state(lua_State *L) {
    luaL_checktype(L, 2, LUA_TTABLE);
    pp_fields_check(
        L, 2, "floating-point setting",
        (const char *const[]){"rounding", "flush_to_zero", "denormals_are_zero", "flags", NULL});
    int rounding = pp_field_choice(L, 2, "rounding", -1, rounding_names), raised = read_flags(L);
    uint64_t flushing = read_flushing(L);
    save();
    if (rounding >= 0)
        fesetround(roundings[rounding]);
    write_flushing(flushing);
    feclearexcept(FE_ALL_EXCEPT & ~raised);
    fesetexcept(raised);
    return float_state(L);
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"flush_denormals", flush_denormals, 1},
                                       {"float_mode", float_mode, 0},
                                       {"float_state", float_state, 0},
                                       {"set_float_state", set_float_state, 1}),
                 .end = restore)
