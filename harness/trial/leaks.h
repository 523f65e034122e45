/* The leak check that ends every trial. */
#ifndef POOLPROOF_TRIAL_LEAKS_H
#define POOLPROOF_TRIAL_LEAKS_H

#include "trial/case.h"

enum {
    PP_LEAKS_WAIT = 2 /* the most seconds for which a thread is given time to end */
};

/* Calls `run`, and again for as long as what it leaves behind grows. Returns only if nothing leaks.
 * With `shares_workers` or in a `soak`, growth may go on for longer before it counts. What the
 * check cannot see becomes the outcome's doubt. */
void pp_leaks_check(const pp_case_plan *plan, bool shares_workers, bool soak,
                    void (*run)(const void *context), const void *context);

#endif
