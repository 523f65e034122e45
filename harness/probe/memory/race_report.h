/* Explains a data race: both accesses, and whose memory it is. */
#ifndef POOLPROOF_PROBE_MEMORY_RACE_REPORT_H
#define POOLPROOF_PROBE_MEMORY_RACE_REPORT_H

#include "probe/memory/races.h"

/* Ends the process. `sites` are those of the two accesses. */
_Noreturn void pp_race_report(const pp_thread *self, const pp_access *later,
                              const pp_access_record *earlier, uintptr_t address,
                              const uint32_t sites[2]);

#endif
