/* The memory that a loop uses, and what it held. */
#ifndef POOLPROOF_PROBE_BINARY_FOOTPRINT_H
#define POOLPROOF_PROBE_BINARY_FOOTPRINT_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PP_MOST_CELLS = 48
};

typedef struct pp_cell {
    uintptr_t address;
    uint64_t digest;
    uint32_t size;
} pp_cell;

typedef struct pp_footprint {
    uint32_t count;
    pp_cell cells[PP_MOST_CELLS];
} pp_footprint;

/* Of what the cell holds now. It must be mapped. */
uint64_t pp_cell_digest(const pp_cell *cell);

/* Notes what the cells hold now, and forgets them all if one has been unmapped. */
void pp_footprint_refresh(pp_footprint *footprint);

/* Whether a cell holds something else by now, or has been unmapped. */
bool pp_footprint_has_changed(const pp_footprint *footprint);

#endif
