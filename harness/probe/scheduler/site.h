/* A site is a place in the code, as schedules and their tokens know it. */
#ifndef POOLPROOF_PROBE_SCHEDULER_SITE_H
#define POOLPROOF_PROBE_SCHEDULER_SITE_H

#include <stdint.h>

/* A number below PP_SITES for a code address, the same wherever its file is loaded. */
uint32_t pp_site_of(uintptr_t caller);

#endif
