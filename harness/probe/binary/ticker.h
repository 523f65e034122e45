/* Sends one thread SIGTRAP at each of the kernel's ticks in which it runs. The timer counts its
 * processor time, and so cuts short none of its waits. */
#ifndef POOLPROOF_PROBE_BINARY_TICKER_H
#define POOLPROOF_PROBE_BINARY_TICKER_H

#include <signal.h>
#include <stdbool.h>

/* These two are for whoever has the turn, and do nothing if it is so already. */
void pp_ticker_start(pid_t thread);
void pp_ticker_stop(void);

bool pp_ticker_sent(const siginfo_t *signal);

#endif
