/* Proves that the ledger sees what the backend allocates, by calling the allocation functions that
 * each loaded library is really bound to. One thread at a time. */
#ifndef POOLPROOF_PROBE_HEAP_PROOF_H
#define POOLPROOF_PROBE_HEAP_PROOF_H

#include <stddef.h>

#ifdef PP_SANITIZED /* the heap is the sanitizer's */

static inline void pp_heap_proof_begin(void) {}

static inline const char *pp_heap_proof_run(void) {
    return NULL;
}

#else

/* Takes the libraries that are loaded by now for the harness's own, or the user's preloaded ones.
 */
void pp_heap_proof_begin(void);

/* Tries each library that has been loaded since the last call. Returns null, or for the first that
 * ever failed, why its blocks cannot be seen. */
const char *pp_heap_proof_run(void);

#endif
#endif
