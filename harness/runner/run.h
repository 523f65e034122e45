/* `poolproof run`: set up, plan, run the cases, and report. */
#ifndef POOLPROOF_RUNNER_RUN_H
#define POOLPROOF_RUNNER_RUN_H

#include "reports/status.h"
#include "runner/plan.h"

typedef struct pp_run_settings {
    pp_setup setup;
    pp_selection selection;
    bool seed_given; /* otherwise the seed was drawn, and a resumed run takes its journal's */
    uint64_t repeat;
    double duration; /* 0: none */
    bool strict;
    bool resume;
    const char *out;
    const char *baseline, *update_baseline; /* each may be null */
} pp_run_settings;

pp_exit_code pp_run_suite(pp_run_settings *settings);

#endif
