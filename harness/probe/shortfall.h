/* Where the simulated device has fallen short of a real one, so that what follows from that is not
 * held against the code under test. Thread-safe. */
#ifndef POOLPROOF_PROBE_SHORTFALL_H
#define POOLPROOF_PROBE_SHORTFALL_H

#include <stdatomic.h>
#include <stdbool.h>

/* Of a whole trial of a checked program, which may ignore an error and fail much later. */
typedef struct pp_shortfall {
    atomic_bool has_function;
    char function[200];  /* the first that was called and is not simulated */
    bool kernels_missed; /* the host could read memory that device code should have written */
} pp_shortfall;

/* Has this process add to `shared`, which starts as zeros. */
void pp_shortfall_share(pp_shortfall *shared);

void pp_shortfall_note_kernels(void);

/* The program has come this far without them, and has now met an error of its own making. */
void pp_shortfall_forget_kernels(void);

/* Notes that the calling thread has met a function, named by static text, that is not simulated.
 * In a backend, a failure on this thread is inconclusive until the function is taken. */
void pp_shortfall_note_function(const char *function);

/* Returns and forgets that function; null if there is none. */
const char *pp_shortfall_take_function(void);

#endif
