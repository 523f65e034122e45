/* Which loaded file, or which function, an address lies in. */
#ifndef POOLPROOF_PROBE_MODULE_H
#define POOLPROOF_PROBE_MODULE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct pp_range {
    uintptr_t start, end;
} pp_range;

static inline bool pp_range_holds(pp_range range, uintptr_t address) {
    return address - range.start < range.end - range.start;
}

typedef struct pp_module {
    const char *path; /* empty for the program itself; valid while the module is loaded */
    uintptr_t bias;
} pp_module;

/* Returns false if no module holds `address`. With glibc 2.35 or later it takes no lock. */
bool pp_module_find(uintptr_t address, pp_module *module);

/* Whether `address` lies in the probe. Needs no constructor to have run. */
bool pp_module_is_probe(uintptr_t address);

/* All the addresses of the module that holds `address`; empty if none does. */
pp_range pp_module_range(uintptr_t address);

/* The same without reading every module's headers, but of a module with gaps it may give only the
 * part that holds `address`. */
pp_range pp_module_range_quickly(uintptr_t address);

/* The addresses of an exported function; empty if there is none of that name. */
pp_range pp_module_function(const char *name);

#endif
