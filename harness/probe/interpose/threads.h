/* What the leak check needs to know of threads besides their number. */
#ifndef POOLPROOF_PROBE_INTERPOSE_THREADS_H
#define POOLPROOF_PROBE_INTERPOSE_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the ledger holds a thread that was started after it had counted `made` of them. */
bool pp_threads_any_newer(uint64_t made);

#endif
