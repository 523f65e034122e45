#include "probe/memory/races.h"

#include "probe/memory/order.h"
#include "probe/memory/race_report.h"
#include "probe/scheduler/site.h"

#include <string.h>
#include <sys/param.h>

enum {
    /* A longer access is checked whole against earlier ones, but only its start is remembered. */
    MOST_REMEMBERED = 64 << 10
};

typedef struct visit {
    pp_thread *self;
    const pp_access *access;
    pp_access_record record; /* as the access is to be remembered; with no path if it is not */
} visit;

static bool happens_before(const pp_access_record *record, const pp_thread *self) {
    return record->tick <= pp_vector_read(&self->view.now, record->slot).before;
}

static void mark(uint32_t site) {
    pp_site_set(pp_the_run.schedule->result.racy_sites, site);
}

void pp_races_note_rivals(const pp_thread *self, const pp_access *access) {
    pp_line *line = pp_shadow_line(access->start, true);
    uint8_t bytes = pp_cell_bytes(access->start, access->end);
    for (const pp_access_record *record = pp_line_cell(line, access->start)->records; record;
         record = record->next)
        if (record->bytes & bytes && (record->writes || access->writes) &&
            !happens_before(record, self)) {
            mark(pp_site_of(record->path->address));
            mark(pp_site_of(access->caller));
        }
}

/* Its inline code fills caches there with no lock, as in ctype<char>::narrow, on which <regex> and
 * the streams rely. Every thread stores the same. */
static bool is_cxx_librarys(uintptr_t address) {
    pp_module module;
    return pp_module_find(address, &module) && strstr(module.path, "/libstdc++.");
}

static void note_race(const visit *state, const pp_access_record *earlier, uintptr_t address) {
    uint32_t sites[] = {pp_site_of(state->access->caller), pp_site_of(earlier->path->address)};
    const pp_checks *checks = &pp_the_run.schedule->checks;
    mark(sites[0]);
    mark(sites[1]);
    if (!pp_checks_excuse_race(checks, sites[0]) && !pp_checks_excuse_race(checks, sites[1]) &&
        pp_order_is_known() && !is_cxx_librarys(address))
        pp_race_report(state->self, state->access, earlier, address, sites);
}

/* Whatever races with the earlier access, and is yet to come, then races with the later too. */
static bool stands_for(const pp_access *later, const pp_access_record *earlier) {
    return (later->writes || !earlier->writes) && (!later->atomic || earlier->atomic);
}

static bool is_same_but_for_bytes(const pp_access_record *one, const pp_access_record *other) {
    return one->path == other->path && one->tick == other->tick && one->slot == other->slot &&
           one->writes == other->writes && one->atomic == other->atomic;
}

static void cover(const visit *state, pp_cell *cell, uint8_t bytes) {
    uint64_t stamp = state->self->view.stamp;
    if (cell->covered >> PP_STAMP_SHIFT != stamp)
        cell->covered = stamp << PP_STAMP_SHIFT;
    if (state->access->atomic)
        cell->covered &= ~((uint64_t)bytes << PP_WRITTEN_SHIFT);
    else
        cell->covered |= bytes | (state->access->writes ? bytes << PP_WRITTEN_SHIFT : 0);
}

static void visit_cell(const visit *state, pp_cell *cell, uintptr_t address, uint8_t bytes) {
    const pp_access *access = state->access;
    pp_access_record *own = NULL;
    for (pp_access_record **link = &cell->records; *link;) {
        pp_access_record *record = *link;
        bool overlaps = record->bytes & bytes, ordered = happens_before(record, state->self);
        if (overlaps && !ordered && (record->writes || access->writes) &&
            !(record->atomic && access->atomic))
            note_race(state, record, address);
        if (is_same_but_for_bytes(record, &state->record))
            own = record;
        if (record != own && overlaps && ordered && state->record.path &&
            stands_for(access, record))
            link = pp_record_trim(link, bytes);
        else
            link = &record->next;
    }
    if (!state->record.path) {
        cell->covered = 0;
        return;
    }
    if (!own) {
        own = pp_record_new();
        *own = state->record;
        own->next = cell->records;
        cell->records = own;
    }
    own->bytes |= bytes;
    cover(state, cell, bytes);
}

static void visit_line(pp_line *line, uintptr_t start, uintptr_t end, void *context) {
    const visit *state = context;
    if (line->objects && state->access->writes && !state->access->atomic)
        pp_shadow_forget_atomics(line, start, end);
    for (; start < end && !state->self->view.ignoring; start = pp_next_cell(start)) {
        uint64_t benign = line->benign >> (start % PP_LINE_BYTES - start % PP_CELL_BYTES);
        uint8_t bytes = pp_cell_bytes(start, end) & ~benign;
        if (bytes)
            visit_cell(state, pp_line_cell(line, start), start, bytes);
    }
}

void pp_races_check(pp_thread *self, const pp_access *access) {
    const pp_view *view = &self->view;
    /* Whoever acquires through such a store may free its memory, as the last owner does. */
    uint32_t fence = access->fenced ? pp_vector_read(&view->fenced, view->slot).before : 0;
    visit state = {self,
                   access,
                   {.path = access->frees ? NULL : pp_path_to(&self->view.calls, access->caller),
                    .tick = fence >= view->first_tick ? fence : pp_order_tick(self),
                    .slot = (uint16_t)view->slot,
                    .writes = access->writes,
                    .atomic = access->atomic}};
    uintptr_t start = access->start;
    uintptr_t end = access->frees ? start : MIN(access->end, start + MOST_REMEMBERED);
    for (uintptr_t next; start < end; start = next) {
        next = MIN((start | (PP_LINE_BYTES - 1)) + 1, end);
        visit_line(pp_shadow_line(start, true), start, next, &state);
    }
    state.record.path = NULL;
    if (end < access->end)
        pp_shadow_visit(end, access->end, visit_line, &state);
}
