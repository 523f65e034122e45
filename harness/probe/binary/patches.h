/* Makes each `pause` and `rdtsc` in code that is not instrumented raise SIGILL, by changing its
 * first byte in this process's copy of the code. */
#ifndef POOLPROOF_PROBE_BINARY_PATCHES_H
#define POOLPROOF_PROBE_BINARY_PATCHES_H

#include <stdbool.h>
#include <stdint.h>

/* Patches the modules that have been loaded since the last call. Where the kernel will not have
 * code written to, it stays as it is. */
void pp_patches_apply(void);

/* Has a trapped `pause` do nothing, until pp_patches_restore. */
void pp_patches_lift(uint8_t *site);
void pp_patches_restore(void);

/* Puts the original byte back, for a process that is not controlled. Any thread. */
void pp_patches_remove(uint8_t *site);

/* Whether `address` lies in the C library or the loader, which may hold a lock of their own. */
bool pp_is_system_code(uintptr_t address);

#endif
