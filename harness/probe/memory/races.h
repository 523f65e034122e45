/* Data races: two accesses to one byte, not both atomic and not both reads, of which neither
 * happens before the other. */
#ifndef POOLPROOF_PROBE_MEMORY_RACES_H
#define POOLPROOF_PROBE_MEMORY_RACES_H

#include "probe/memory/shadow.h"
#include "probe/scheduler/run_state.h"

typedef struct pp_access {
    uintptr_t start, end;
    uintptr_t caller;
    bool writes, atomic;
    bool frees;
    bool collects; /* a scenario reads the results of work */
    bool fenced;   /* a release fence before it stands for it */
} pp_access;

/* Whether the thread has already made this plain access, or a stronger one, in its present tick. It
 * may say no wrongly. `size` is at most a cell's, or just two. */
static inline bool pp_races_covered(const pp_thread *self, uintptr_t address, size_t size,
                                    bool writes) {
    if (size == 2 * (size_t)PP_CELL_BYTES)
        return pp_races_covered(self, address, PP_CELL_BYTES, writes) &&
               pp_races_covered(self, address + PP_CELL_BYTES, PP_CELL_BYTES, writes);
    pp_line *line = pp_shadow_glance(address);
    const pp_cell *cell = line ? pp_line_cell(line, address) : NULL;
    uint64_t bytes = ((UINT64_C(1) << size) - 1) << address % PP_CELL_BYTES;
    uint64_t wanted = bytes << (writes ? PP_WRITTEN_SHIFT : 0);
    return cell && cell->covered >> PP_STAMP_SHIFT == self->view.stamp &&
           bytes < 1U << PP_CELL_BYTES && (cell->covered & wanted) == wanted;
}

/* Before an atomic access has acquired anything: marks its site, and those of other threads'
 * accesses that might have come after it instead, as worth a switch. */
void pp_races_note_rivals(const pp_thread *self, const pp_access *access);

/* Ends the process with a finding if the access races, and otherwise remembers it. */
void pp_races_check(pp_thread *self, const pp_access *access);

#endif
