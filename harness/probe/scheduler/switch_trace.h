/* The last thread switches, with which a finding explains itself. */
#ifndef POOLPROOF_PROBE_SCHEDULER_SWITCH_TRACE_H
#define POOLPROOF_PROBE_SCHEDULER_SWITCH_TRACE_H

#include "probe/scheduler/run_state.h"

/* Called on `self`, as it gives up its turn. */
void pp_trace_switch(const pp_thread *self, const pp_thread *next);

/* `what` is a static string that follows "thread N". */
void pp_trace_remark(const pp_thread *self, const char *what);

/* Adds them to the finding that this thread has begun. */
void pp_trace_explain(void);

/* A stack of one frame, or with `whole`, which may be null, the first few of that. */
pp_stack pp_trace_stack(uintptr_t caller, const pp_stack *whole);

#endif
