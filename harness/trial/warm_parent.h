/* A process that has been through a backend's start-up once, and from which trials are forked so
 * that they need not repeat it. It watches them as this process would. */
#ifndef POOLPROOF_TRIAL_WARM_PARENT_H
#define POOLPROOF_TRIAL_WARM_PARENT_H

#include "trial/child.h"

typedef struct pp_warm_parent pp_warm_parent;

/* Forks one that first calls `warm_up`, and sets `*seconds` to the processor time that this took.
 * Returns null if that has a finding or outlasts `timeout`, or if it leaves what a fork would lose
 * or share: a thread, a child, a descriptor, shared memory or a driver's state. */
pp_warm_parent *pp_warm_parent_start(void (*warm_up)(void *context), void *context, double timeout,
                                     double *seconds);

/* Has it call pp_child_run, or with `keeps` pp_child_run_and_keep, on a copy of `context`. All
 * shared memory that the function uses must be older than the parent. */
pp_finding_kind pp_warm_parent_run(pp_warm_parent *parent, pp_child *child,
                                   void (*function)(void *context), const void *context,
                                   size_t size, bool keeps);

/* Processor time that it and its children have used, less that of one that is kept. */
double pp_warm_parent_seconds(const pp_warm_parent *parent);

/* That time then counts as this process's children's. Null is allowed. */
void pp_warm_parent_end(pp_warm_parent *parent);

#endif
