/* One trial: the body and the leak check, in the calling process. */
#ifndef POOLPROOF_TRIAL_TRIAL_H
#define POOLPROOF_TRIAL_TRIAL_H

#include "probe/fault.h"
#include "trial/case.h"

typedef struct pp_fault_point {
    pp_fault_kind kind;
    uint64_t number; /* from 1; 0 for no fault */
    bool persistent;
} pp_fault_point;

typedef struct pp_trial {
    const pp_case_plan *plan;
    pp_fault_point fault;
    bool instrumented;
    _Atomic uint64_t *deadline; /* moved forward before the body is repeated; may be null */
} pp_trial;

/* Takes a pp_trial. Returns only if nothing was found, and leaves the process fit only to end. */
void pp_trial_run(void *trial);

#endif
