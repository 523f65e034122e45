#include "probe/binary/footprint.h"

#include "probe/crash.h"
#include "probe/mix.h"

#include <string.h>

uint64_t pp_cell_digest(const pp_cell *cell) {
    uint64_t words[2] = {0};
    memcpy(words, (const void *)cell->address, cell->size);
    return pp_mix(pp_mix(cell->address, words[0]), words[1]);
}

static bool refresh(void *context) {
    pp_footprint *footprint = context;
    for (pp_cell *cell = footprint->cells; cell < footprint->cells + footprint->count; cell++)
        cell->digest = pp_cell_digest(cell);
    return true;
}

void pp_footprint_refresh(pp_footprint *footprint) {
    if (!pp_crash_attempt(refresh, footprint))
        footprint->count = 0;
}

static bool is_unchanged(void *context) {
    const pp_footprint *footprint = context;
    for (const pp_cell *cell = footprint->cells; cell < footprint->cells + footprint->count; cell++)
        if (cell->digest != pp_cell_digest(cell))
            return false;
    return true;
}

bool pp_footprint_has_changed(const pp_footprint *footprint) {
    return !pp_crash_attempt(is_unchanged, (void *)footprint);
}
