#include "probe/binary/functions.h"

#include <string.h>

enum {
    TABLE_FORM = 0x3b031b01 /* version 1, with the 32-bit offsets that every linker writes */
};

bool pp_function_table_is_usable(const pp_function_table *table) {
    return table && table->form == TABLE_FORM && table->count;
}

pp_range pp_function_at(const pp_function_table *table, uintptr_t address) {
    intptr_t offset = (intptr_t)(address - (uintptr_t)table);
    uint32_t low = 0;
    for (uint32_t high = table->count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(table->entries[middle].start <= offset ? &low : &high) = middle;
    }
    const char *description = (const char *)table + table->entries[low].description;
    int32_t fields[4]; /* its length, its parent, and the function's start and length */
    memcpy(fields, description, sizeof fields);
    uintptr_t start = (uintptr_t)((const char *)table + table->entries[low].start);
    pp_range function = {start, start + (uint32_t)fields[3]};
    bool agrees = (uintptr_t)(description + 2 * sizeof *fields + fields[2]) == start;
    return agrees && pp_range_holds(function, address) ? function : (pp_range){0};
}
