#include "lua/current_run.h"

#include "probe/fault.h"
#include "probe/schedule.h"

pp_run pp_current_run;

bool pp_run_controlled(void) {
    return pp_schedule_active() || pp_fault_sweeping();
}

double pp_run_now(void) {
    return pp_schedule_active() ? pp_clock_seconds(CLOCK_MONOTONIC)
                                : pp_running_seconds(&pp_current_run.outcome->clock, false);
}
