/* t:recorder: a native body that notes which threads run it, with their CPU masks and
 * floating-point modes, and how many run it at once. */
#include "lua/binding.h"
#include "probe/lock.h"

#include <float.h>
#include <sched.h>
#include <stdlib.h>

/* cpu_set_t holds 1,024 CPUs, and the kernel refuses a set smaller than its own. */
enum {
    SETS = 8
};

typedef struct sighting {
    uint64_t thread;
    uint64_t runs;
    bool flushes_denormals;
    cpu_set_t cpus[SETS];
    struct sighting *next;
} sighting;

typedef struct recorder {
    pp_handle handle;
    pp_handle *inner;
    pp_lock lock;
    sighting *first;
    uint64_t active, peak;
} recorder;

static bool flushes_denormals(void) {
    volatile float denormal = FLT_MIN / 4, large = 1e10F;
    return denormal * large == 0;
}

static void observe(sighting *seen) {
    seen->thread = pp_thread_number();
    seen->flushes_denormals = flushes_denormals();
    sched_getaffinity(0, sizeof seen->cpus, seen->cpus);
}

static void push_sighting(lua_State *L, const sighting *seen) {
    lua_createtable(L, 0, 4);
    pp_field_set_integer(L, "id", (lua_Integer)seen->thread);
    pp_field_set_boolean(L, "flushes_denormals", seen->flushes_denormals);
    lua_newtable(L);
    int total = CPU_COUNT_S(sizeof seen->cpus, seen->cpus);
    for (int cpu = 0, count = 0; count < total; cpu++) {
        if (CPU_ISSET_S(cpu, sizeof seen->cpus, seen->cpus)) {
            lua_pushinteger(L, cpu);
            lua_rawseti(L, -2, ++count);
        }
    }
    lua_setfield(L, -2, "cpus");
}

static void arrive(recorder *self) {
    pp_lock_acquire(&self->lock);
    sighting **link = &self->first;
    while (*link && (*link)->thread != pp_thread_number())
        link = &(*link)->next;
    if (!*link) {
        if (!(*link = calloc(1, sizeof **link)))
            abort();
        observe(*link);
    }
    (*link)->runs++;
    if (++self->active > self->peak)
        self->peak = self->active;
    pp_lock_release(&self->lock);
}

static void record(pp_handle *handle, uint64_t index) {
    recorder *self = (recorder *)handle;
    arrive(self);
    if (self->inner)
        pp_body_run(self->inner, &(pp_invocation){.index = index});
    pp_lock_acquire(&self->lock);
    self->active--;
    pp_lock_release(&self->lock);
}

static int threads(lua_State *L) {
    recorder *self = pp_handle_check(L, 1, NULL);
    lua_newtable(L);
    sighting seen, **link = &self->first;
    for (lua_Integer count = 1;; count++) {
        pp_lock_acquire(&self->lock);
        sighting *current = *link;
        if (current)
            seen = *current;
        pp_lock_release(&self->lock);
        if (!current)
            return 1;
        link = &current->next;
        push_sighting(L, &seen);
        pp_field_set_integer(L, "runs", (lua_Integer)seen.runs);
        lua_rawseti(L, -2, count);
    }
}

static int peak(lua_State *L) {
    recorder *self = pp_handle_check(L, 1, NULL);
    pp_lock_acquire(&self->lock);
    uint64_t most = self->peak;
    pp_lock_release(&self->lock);
    lua_pushinteger(L, (lua_Integer)most);
    return 1;
}

static const pp_handle_type recorder_type = {
    .name = "recorder",
    .methods = PP_METHODS({"threads", threads, 0}, {"peak", peak, 0}),
    .run = record,
};

static int new_recorder(lua_State *L) {
    pp_handle *inner = lua_isnoneornil(L, 2) ? NULL : pp_body_check(L, 2);
    ((recorder *)pp_handle_new(L, &recorder_type, sizeof(recorder)))->inner = inner;
    return 1;
}

static int this_thread(lua_State *L) {
    sighting seen = {0};
    observe(&seen);
    push_sighting(L, &seen);
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"recorder", new_recorder, 1},
                                       {"this_thread", this_thread, 0}))
