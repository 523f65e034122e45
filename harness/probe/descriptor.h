/* File descriptors in the ledger. Interposers record the usual routes with their stacks; comparing
 * the open descriptors with those known catches the rest. */
#ifndef POOLPROOF_PROBE_DESCRIPTOR_H
#define POOLPROOF_PROBE_DESCRIPTOR_H

#include <stdbool.h>

/* Notes that the calling thread's owner has opened `descriptor`, unless it is negative, and returns
 * it. Thread-safe, and leaves errno alone. */
int pp_descriptor_opened(int descriptor);

/* The same for one that goes straight to the caller, and so may be given another number. */
int pp_descriptor_given(int descriptor);

enum {
    PP_DESCRIPTOR_NUMBERS = 1000 /* few enough for select */
};

/* From now on such descriptors get unusual numbers, which memory can be searched for. */
void pp_descriptor_renumber(void);
bool pp_descriptor_is_renumbered(int descriptor);

/* Notes that `descriptor` is about to be closed. Thread-safe. */
void pp_descriptor_closing(int descriptor);

/* Takes every descriptor that is open and unknown to be the harness's. */
void pp_descriptor_baseline(void);

/* Forgets those that were closed unseen, and charges the backend with those opened unseen. */
void pp_descriptor_reconcile(void);

#endif
