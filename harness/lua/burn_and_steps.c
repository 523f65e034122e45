/* Native bodies that shape work: t:burn takes time, t:steps runs several bodies in turn, and
 * t:among runs one for some indexes only. */
#include "lua/binding.h"
#include "probe/schedule.h"

typedef struct burner {
    pp_handle handle;
    double seconds;
} burner;

typedef struct steps {
    pp_handle handle;
    int count;
    pp_handle *bodies[];
} steps;

typedef struct stretch {
    pp_handle handle;
    uint64_t first, last;
    pp_handle *body;
} stretch;

static void burn(pp_handle *handle, uint64_t index) {
    (void)index;
    /* Taking time only gives others the chance to run, and a schedule gives that in one step. */
    if (pp_schedule_active()) {
        pp_schedule_point(handle, false, "burns");
        return;
    }
    for (double end = pp_run_now() + ((burner *)handle)->seconds; pp_run_now() < end;) {
    }
}

static void run_steps(pp_handle *handle, uint64_t index) {
    const steps *self = (steps *)handle;
    for (int i = 0; i < self->count; i++)
        pp_body_run(self->bodies[i], &(pp_invocation){.index = index});
}

static void run_stretch(pp_handle *handle, uint64_t index) {
    const stretch *self = (stretch *)handle;
    if (index >= self->first && index <= self->last)
        pp_body_run(self->body, &(pp_invocation){.index = index});
}

static int run_here(lua_State *L) {
    pp_body_run(pp_handle_check(L, 1, NULL), &(pp_invocation){0});
    return 0;
}

static const pp_handle_type burner_type = {
    .name = "burner", .methods = PP_METHODS({"run", run_here, 0}), .run = burn};
static const pp_handle_type steps_type = {.name = "list of steps", .run = run_steps};
static const pp_handle_type stretch_type = {.name = "stretch of indexes", .run = run_stretch};

static int new_burner(lua_State *L) {
    lua_Number seconds = luaL_checknumber(L, 2);
    luaL_argcheck(L, seconds >= 0 && seconds <= 3600, 2, "not from 0 seconds to an hour");
    ((burner *)pp_handle_new(L, &burner_type, sizeof(burner)))->seconds = seconds;
    return 1;
}

static int new_steps(lua_State *L) {
    int count = lua_gettop(L) - 1;
    steps *self = pp_handle_new(L, &steps_type, sizeof *self + (size_t)count * sizeof(pp_handle *));
    for (; self->count < count; self->count++)
        self->bodies[self->count] = pp_body_check(L, self->count + 2);
    return 1;
}

static int new_stretch(lua_State *L) {
    lua_Integer first = pp_check_range(L, 2, 1, LUA_MAXINTEGER);
    lua_Integer last = pp_check_range(L, 3, first - 1, LUA_MAXINTEGER);
    pp_handle *body = pp_body_check(L, 4);
    stretch *self = pp_handle_new(L, &stretch_type, sizeof *self);
    self->first = (uint64_t)first;
    self->last = (uint64_t)last;
    self->body = body;
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"among", new_stretch, 3}, {"burn", new_burner, 1},
                                       {"steps", new_steps, PP_ANY_NUMBER}))
