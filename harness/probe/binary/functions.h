/* Where a file's functions start and end, by its table for unwinding (PT_GNU_EH_FRAME). */
#ifndef POOLPROOF_PROBE_BINARY_FUNCTIONS_H
#define POOLPROOF_PROBE_BINARY_FUNCTIONS_H

#include "probe/module.h"

typedef struct pp_function_table {
    uint32_t form, frames, count;
    struct {
        int32_t start, description;
    } entries[];
} pp_function_table;

/* `table` may be null. */
bool pp_function_table_is_usable(const pp_function_table *table);

/* Empty if there is none at `address`. */
pp_range pp_function_at(const pp_function_table *table, uintptr_t address);

#endif
