/* An instrumented file may hold code that is not: a static library, or inline assembly. Where that
 * could synchronise, a call is made to pass through a stub that says so, in this process's copy of
 * the code. */
#ifndef POOLPROOF_PROBE_BINARY_MIXED_CODE_H
#define POOLPROOF_PROBE_BINARY_MIXED_CODE_H

#include "probe/binary/functions.h"

typedef struct pp_mixed_file {
    pp_range range, writable;
    const pp_function_table *functions;
    uintptr_t entry_hook;                      /* where it keeps the address of __tsan_func_entry */
    uintptr_t (*stub_for)(uintptr_t function); /* gives 0 if it has no more */
    /* What a direct call by way of this entry of the linkage table is to reach instead, or 0. */
    uintptr_t (*stand_in_at)(const void *context, uintptr_t slot);
    const void *context;
} pp_mixed_file;

/* Returns false if some call that needs a stub has none. */
bool pp_mixed_code_redirect(const pp_mixed_file *file);

#endif
