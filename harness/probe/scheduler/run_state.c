#include "probe/scheduler/run_state.h"

#include "probe/finding.h"
#include "probe/kernel.h"

#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>

static const bool uncontrolled = false;

pp_run pp_the_run;
_Thread_local pp_thread *pp_self;
const volatile bool *pp_controlled = &uncontrolled;

void pp_run_note_unseen(const char *format, ...) {
    static atomic_flag noted = ATOMIC_FLAG_INIT;
    pp_schedule_result *result = &pp_the_run.schedule->result;
    if (atomic_flag_test_and_set(&noted))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->unseen, sizeof result->unseen, format, arguments);
    va_end(arguments);
}

void pp_run_give_up(void) {
    pp_finding_begin(PP_FINDING_INCONCLUSIVE, NULL, NULL,
                     "synchronisation that the scheduler cannot see: %s",
                     pp_the_run.schedule->result.unseen);
    pp_finding_end();
}

void pp_thread_summon(pp_thread *thread, pp_summons summons) {
    if (summons == PP_SUMMONS_RUN)
        pp_the_run.current = thread;
    thread->summons = summons;
    pp_kernel_call(SYS_futex, &thread->summons, FUTEX_WAKE_PRIVATE, 1);
}
