/* How `poolproof explore` and the probe inside the explored program talk. The probe finds two
 * descriptors in the environment: of the memory below, and of a socket. It sends an int of 0 when
 * it is ready; then for each byte that it receives it forks a trial and sends its wait status. */
#ifndef POOLPROOF_PROBE_SCHEDULER_EXPLORER_LINK_H
#define POOLPROOF_PROBE_SCHEDULER_EXPLORER_LINK_H

#include "probe/finding.h"
#include "probe/scheduler/shared_schedule.h"
#include "probe/shm_list.h"

/* Holds "MEMORY,SOCKET". */
#define PP_LINK_VARIABLE "POOLPROOF_EXPLORE"

typedef struct pp_link {
    _Atomic int32_t server; /* process ids; 0 until there is one */
    _Atomic int32_t trial;
    int32_t fork_error;
    bool sanitized; /* a sanitizer's run-time has turned up, in this program or one that it ran */
    pp_schedule schedule;
    pp_finding finding;
    pp_shm_list shm_files;
} pp_link;

#endif
