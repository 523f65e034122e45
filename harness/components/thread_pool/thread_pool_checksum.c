/* t:checksum: a native body for loops too long to tally. Each thread adds up, in memory of its own,
 * the powers 0 to 3 of the indexes that it runs. Their totals have closed forms, and an index that
 * is left out, run twice or cut to fewer bits changes them. */
#include "lua/binding.h"
#include "probe/arena.h"

enum {
    POWERS = 4,
    CACHE_LINE = 128
};

typedef struct part {
    char apart[CACHE_LINE];
    /* Modulo 2^64. Relaxed, so that only the backend orders a loop's writes before its return. */
    _Atomic uint64_t sums[POWERS];
    uint64_t thread;
    struct part *next;
    char apart_from_next[CACHE_LINE];
} part;

typedef struct checksum {
    pp_handle handle;
    _Atomic(part *) parts;
} checksum;

static part *find_part(checksum *self) {
    part *own = self->parts;
    while (own && own->thread != pp_thread_number())
        own = own->next;
    if (own)
        return own;
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    own = pp_arena_take(sizeof *own);
    pp_owner_swap(owner);
    own->thread = pp_thread_number();
    while (!atomic_compare_exchange_weak(&self->parts, &own->next, own))
        continue;
    return own;
}

static void add(_Atomic uint64_t *sum, uint64_t term) {
    atomic_store_explicit(sum, atomic_load_explicit(sum, memory_order_relaxed) + term,
                          memory_order_relaxed);
}

static void visit(pp_handle *handle, uint64_t index) {
    static _Thread_local const pp_handle *latest;
    static _Thread_local part *own;
    if (latest != handle) {
        own = find_part((checksum *)handle);
        latest = handle;
    }
    _Atomic uint64_t *sums = own->sums;
    add(&sums[0], 1);
    add(&sums[1], index);
    add(&sums[2], index * index);
    add(&sums[3], index * index * index);
}

static uint64_t total(const checksum *self, int power) {
    uint64_t sum = 0;
    for (const part *each = self->parts; each; each = each->next)
        sum += atomic_load_explicit(&each->sums[power], memory_order_relaxed);
    return sum;
}

static int count(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)total(pp_handle_check(L, 1, NULL), 0));
    return 1;
}

static int expect(lua_State *L) {
    const checksum *self = pp_handle_check(L, 1, NULL);
    uint64_t last = (uint64_t)pp_check_range(L, 2, 0, LUA_MAXINTEGER);
    const char *clause = lua_isnoneornil(L, 3) ? NULL : pp_clause_check(L, 3);
    if (total(self, 0) != last)
        pp_fail(clause, "%llu indexes ran, expected %llu", (unsigned long long)total(self, 0),
                (unsigned long long)last);
    /* Modulo 2^64, multiplying by this undoes a factor of 3. */
    const uint64_t third = 0xaaaaaaaaaaaaaaab;
    uint64_t triangle = last % 2 ? (last + 1) / 2 * last : last / 2 * (last + 1);
    if (total(self, 1) != triangle || total(self, 2) != triangle * (2 * last + 1) * third ||
        total(self, 3) != triangle * triangle)
        pp_fail(clause, "%llu indexes ran, but not each of them once", (unsigned long long)last);
    return 0;
}

static const pp_handle_type checksum_type = {
    .name = "checksum",
    .methods = PP_METHODS({"count", count, 0}, {"expect", expect, 2}),
    .run = visit,
    .runs_bare = true,
};

static int new_checksum(lua_State *L) {
    pp_handle_new(L, &checksum_type, sizeof(checksum));
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"checksum", new_checksum, 0}))
