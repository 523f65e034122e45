/* Signals that the probe raises in the program for its own ends. */
#ifndef POOLPROOF_PROBE_INTERPOSE_SIGNAL_CLAIMS_H
#define POOLPROOF_PROBE_INTERPOSE_SIGNAL_CLAIMS_H

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

/* Returns false if the signal is not the probe's own. It runs on the thread's own stack, with no
 * more signals blocked than before, and so may give up the turn. */
typedef bool pp_signal_claimant(const siginfo_t *signal, ucontext_t *context);

/* From now on `claimant` sees signal `number` first, whatever handler the program has or sets. The
 * number is SIGSYS, SIGILL or SIGTRAP. */
void pp_signals_claim(int number, pp_signal_claimant *claimant);

/* For a thread that may have been started with those signals blocked. */
void pp_signals_admit_claimed(void);

#endif
