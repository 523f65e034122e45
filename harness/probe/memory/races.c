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
    bool remembers; /* the access is to have a record, with these: */
    const pp_path *calls;
    uint32_t tick;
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
            mark(pp_site_of(record->place));
            mark(pp_site_of(access->caller));
        }
}

/* Its inline code fills caches there with no lock, as in ctype<char>::narrow, on which <regex> and
 * the streams rely. Every thread stores the same. */
static bool is_cxx_librarys(uintptr_t address) {
    pp_module module;
    return pp_module_find(address, &module) && strstr(module.path, "/libstdc++.");
}

static __attribute__((cold, noinline)) void
note_race(const visit *state, const pp_access_record *earlier, uintptr_t address) {
    uint32_t sites[] = {pp_site_of(state->access->caller), pp_site_of(earlier->place)};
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

static bool is_own(const visit *state, const pp_access_record *record) {
    const pp_access *access = state->access;
    return record->tick == state->tick && record->place == access->caller &&
           record->calls == state->calls && record->slot == state->self->view.slot &&
           record->writes == access->writes && record->atomic == access->atomic;
}

static void remember(const visit *state, pp_cell *cell, uint8_t bytes) {
    const pp_access *access = state->access;
    pp_access_record *record = pp_spares_take(&pp_spare_records, sizeof *record);
    *record = (pp_access_record){.next = cell->records,
                                 .place = access->caller,
                                 .calls = state->calls,
                                 .tick = state->tick,
                                 .slot = (uint8_t)state->self->view.slot,
                                 .bytes = bytes,
                                 .writes = access->writes,
                                 .atomic = access->atomic};
    cell->records = record;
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
    bool has_record = false;
    for (pp_access_record **link = &cell->records, *record; (record = *link);) {
        if (state->remembers && is_own(state, record)) {
            record->bytes |= bytes;
            has_record = true;
        } else if (record->bytes & bytes && !happens_before(record, state->self)) {
            if ((record->writes || access->writes) && !(record->atomic && access->atomic))
                note_race(state, record, address);
        } else if (record->bytes & bytes && state->remembers && stands_for(access, record)) {
            link = pp_record_trim(link, bytes);
            continue;
        }
        link = &record->next;
    }
    if (!state->remembers) {
        cell->covered = 0;
        return;
    }
    if (!has_record)
        remember(state, cell, bytes);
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

/* Flattened, since this is where an instrumented schedule spends most of its time. */
__attribute__((flatten)) void pp_races_check(pp_thread *self, const pp_access *access) {
    const pp_view *view = &self->view;
    /* Whoever acquires through such a store may free its memory, as the last owner does. */
    uint32_t fence = access->fenced ? pp_vector_read(&view->fenced, view->slot).before : 0;
    visit state = {self, access, !access->frees, pp_path_of_calls(&self->view.calls),
                   fence >= view->first_tick ? fence : pp_order_tick(self)};
    uintptr_t start = access->start;
    uintptr_t end = access->frees ? start : MIN(access->end, start + MOST_REMEMBERED);
    for (uintptr_t next; start < end; start = next) {
        next = MIN((start | (PP_LINE_BYTES - 1)) + 1, end);
        visit_line(pp_shadow_line(start, true), start, next, &state);
    }
    state.remembers = false;
    if (end < access->end)
        pp_shadow_visit(end, access->end, visit_line, &state);
}
