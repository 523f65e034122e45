/* The last thread switches, with which a finding explains itself. */
#ifndef POOLPROOF_PROBE_SCHEDULER_SWITCH_TRACE_H
#define POOLPROOF_PROBE_SCHEDULER_SWITCH_TRACE_H

#include "probe/scheduler/run_state.h"

/* Called on `self`, as it gives up its turn. */
void pp_trace_switch(const pp_thread *self, const pp_thread *next);

/* `what` is a static string that follows "thread N". */
void pp_trace_remark(const pp_thread *self, const char *what);

typedef struct pp_trace_store {
    uint64_t value;
    uint32_t thread;
    const pp_path *path; /* null for a value that was there before any store was seen */
} pp_trace_store;

/* The thread's step, a load, has read `seen` although `missed` had overwritten it. */
void pp_trace_stale_read(pp_thread *self, pp_trace_store seen, pp_trace_store missed);

/* Its step, a weak compare-and-exchange, has failed although it found what it expected. */
void pp_trace_spurious_failure(const pp_thread *self);

/* Adds them to the finding that this thread has begun. */
void pp_trace_explain(void);

/* A stack of one frame, or with `whole`, which may be null, the first few of that. */
pp_stack pp_trace_stack(uintptr_t caller, const pp_stack *whole);

void pp_trace_clear(void);

#endif
