/* File descriptors in the ledger. Interposers record the usual routes with their stacks; comparing
 * the open descriptors with those known catches the rest. */
#ifndef POOLPROOF_PROBE_DESCRIPTOR_H
#define POOLPROOF_PROBE_DESCRIPTOR_H

/* Notes that the calling thread's owner has opened `descriptor`, unless it is negative, and returns
 * it. Thread-safe, and leaves errno alone. */
int pp_descriptor_opened(int descriptor);

/* Notes that `descriptor` is about to be closed. Thread-safe. */
void pp_descriptor_closing(int descriptor);

/* Takes every descriptor that is open and unknown to be the harness's. */
void pp_descriptor_baseline(void);

/* Forgets those that were closed unseen, and charges the backend with those opened unseen. */
void pp_descriptor_reconcile(void);

#endif
