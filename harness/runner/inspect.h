/* Describes what a run stands on, as the journal's first record holds it. Backends and drivers are
 * opened in workers that are then thrown away. Each function returns a new object, which has a
 * "problem" if the thing is unusable. */
#ifndef POOLPROOF_RUNNER_INSPECT_H
#define POOLPROOF_RUNNER_INSPECT_H

#include "runner/setup.h"

/* Also sets PP_FLAG_LOAD_IN_CASE where the backend needs it. */
json_t *pp_inspect_backend(pp_setup *setup);

/* The driver that pp_setup_prepare chose. */
json_t *pp_inspect_driver(const pp_setup *setup);

json_t *pp_inspect_machine(void);

/* How many CPUs this process may run on. */
unsigned pp_inspect_cpu_count(void);

/* Returns whether `description` has no problem, or else says what it is. */
bool pp_inspect_usable(const json_t *description);

#endif
