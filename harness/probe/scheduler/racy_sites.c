#include "probe/scheduler/racy_sites.h"

#include "probe/module.h"
#include "probe/scheduler/held_locks.h"

#include <sys/param.h>

enum {
    GRAIN = 4,
    BUCKETS = 4096,
    MOST_CELLS = UINT16_MAX,
    FREED_BYTES_EXAMINED = 1024,
    CACHED_MODULES = 4,
};

typedef struct visit {
    const pp_thread *thread; /* null if there has been none */
    const void *lock;
    uint32_t step, site;
} visit;

/* Cells are handed out in order, so that a short run touches few pages. */
static struct cell {
    uintptr_t grain;
    uint16_t next;
    bool contended;
    visit read, write; /* the latest of each */
} cells[MOST_CELLS + 1];
static uint16_t buckets[BUCKETS];
static uint16_t cell_count;

uint32_t pp_site_of(uintptr_t caller) {
    static pp_range modules[CACHED_MODULES];
    static unsigned replaced;
    const pp_range *module = modules;
    while (module < modules + CACHED_MODULES && !pp_range_holds(*module, caller))
        module++;
    if (module == modules + CACHED_MODULES) {
        pp_range range = pp_module_range_quickly(caller);
        if (!pp_range_holds(range, caller))
            return 0;
        modules[++replaced % CACHED_MODULES] = range;
        module = &modules[replaced % CACHED_MODULES];
    }
    return (uint32_t)((caller - module->start) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % PP_SITES;
}

static struct cell *find(uintptr_t grain, bool adds) {
    uint16_t *bucket = &buckets[(grain ^ grain >> 12) % BUCKETS];
    for (uint16_t index = *bucket; index; index = cells[index].next)
        if (cells[index].grain == grain)
            return &cells[index];
    if (!adds || cell_count == MOST_CELLS)
        return NULL;
    cells[++cell_count] = (struct cell){.grain = grain, .next = *bucket};
    *bucket = cell_count;
    return &cells[cell_count];
}

static void mark(uint32_t site) {
    pp_site_set(pp_the_run.schedule->result.racy_sites, site);
}

/* Marks an earlier visit that nothing obvious orders before this thread. Taking too much to be
 * ordered costs little, since another schedule will show the race. */
static bool races(const visit *earlier, const pp_thread *self) {
    if (!earlier->thread || earlier->thread == self || earlier->thread->joined ||
        earlier->step <= self->born || (earlier->lock && pp_holds_has(self, earlier->lock)))
        return false;
    mark(earlier->site);
    return true;
}

void pp_racy_sites_note_access(const pp_thread *self) {
    struct cell *cell = find((uintptr_t)self->step.object / GRAIN, true);
    if (!cell)
        return;
    cell->contended |= races(&cell->write, self);
    cell->contended |= self->step.writes && races(&cell->read, self);
    if (cell->contended)
        mark(self->site);
    *(self->step.writes ? &cell->write : &cell->read) =
        (visit){self, self->newest_lock, (uint32_t)pp_the_run.steps, self->site};
}

void pp_racy_sites_note_free(const pp_thread *self, const void *block, size_t size) {
    for (size_t offset = 0; cell_count && offset < MIN(size, FREED_BYTES_EXAMINED);
         offset += GRAIN) {
        const struct cell *cell = find(((uintptr_t)block + offset) / GRAIN, false);
        if (cell) {
            races(&cell->read, self);
            races(&cell->write, self);
        }
    }
}
