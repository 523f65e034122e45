#include "probe/scheduler/deadlock.h"

#include "probe/finding.h"
#include "probe/kernel.h"
#include "probe/scheduler/held_locks.h"
#include "probe/scheduler/kernel_view.h"
#include "probe/scheduler/switch_trace.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_DESCRIBED = 40,
    MOST_HOLDERS = 2,
    MOST_NAPS = 15000, /* about a second */
};

/* Only a thread itself can unwind its stack, and find its place in a scenario. */
static struct {
    pp_stack stack;
    char location[sizeof((pp_finding *)0)->location];
} answer;

void pp_deadlock_describe(pp_thread *self) {
    pp_stack_capture(&answer.stack);
    pp_finding_locate(answer.location, sizeof answer.location);
    self->summons = PP_SUMMONS_NONE;
}

static void ask(pp_thread *self, pp_thread *thread) {
    if (thread == self) {
        pp_deadlock_describe(self);
        return;
    }
    answer.stack = pp_trace_stack(thread->step.caller, NULL);
    answer.location[0] = '\0';
    pp_thread_summon(thread, PP_SUMMONS_DESCRIBE);
    /* Naps are counted, and not timed, so a suspension does not use them up. */
    for (int naps = 0; thread->summons == PP_SUMMONS_DESCRIBE && naps < MOST_NAPS; naps++)
        pp_kernel_sleep(PP_MILLISECOND / 50);
}

static void note_holders(const pp_thread *waiter) {
    const pp_hold *hold = NULL;
    for (int count = 0; count < MOST_HOLDERS && (hold = pp_holds_next(waiter->step.object, hold));
         count++) {
        pp_stack stack = pp_trace_stack(hold->caller, hold->stack);
        pp_finding_note(&stack, "  held by thread %u%s, which took it%s at", hold->thread->number,
                        hold->thread == waiter ? " itself"
                        : hold->thread->ended  ? " (now ended)"
                                               : "",
                        hold->mode == PP_HOLD_SHARED ? " for reading" : "");
    }
}

static void note_thread(pp_thread *self, pp_thread *thread) {
    ask(self, thread);
    char *location = pp_finding_current()->location;
    if (!location[0])
        memcpy(location, answer.location, sizeof answer.location);
    bool waits = !pp_thread_is_ready(thread);
    char peer[32] = "";
    if (waits && thread->wait.peer)
        snprintf(peer, sizeof peer, " (thread %u)", thread->wait.peer->number);
    pp_finding_note(&answer.stack, "thread %u %s %s%s%s%s", thread->number,
                    waits ? "waits for" : "is in a loop that",
                    waits ? thread->wait.what : thread->step.what, peer,
                    answer.location[0] ? ", from " : "", answer.location);
    if (waits)
        note_holders(thread);
}

static void look_for_outside_help(bool spinning) {
    bool posted = spinning;
    for (uint32_t index = 0; index < pp_the_run.live_count; index++)
        posted |= pp_the_run.live[index]->waiting && pp_the_run.live[index]->wait.posted;
    if (pp_has_unknown_threads())
        pp_run_note_unseen("all wait, perhaps for a thread that the scheduler did not start");
    else if (pp_has_child())
        pp_run_note_unseen("all threads wait, perhaps for a child process");
    else if (posted && pp_has_signal_handler())
        pp_run_note_unseen("all threads wait, perhaps for a signal handler");
}

static _Noreturn void report(pp_thread *self, const char *name, const char *reason, bool spinning) {
    look_for_outside_help(spinning);
    const char *unseen = pp_the_run.schedule->result.unseen;
    if (unseen[0])
        pp_finding_begin(PP_FINDING_INCONCLUSIVE, NULL, NULL,
                         "stuck, with synchronisation that the scheduler cannot see: %s", unseen);
    else
        pp_finding_begin(PP_FINDING_DEADLOCK, NULL, NULL, "%s: %s", name, reason);
    uint32_t count = pp_the_run.live_count;
    for (uint32_t index = 0; index < count && index < MOST_DESCRIBED; index++)
        if (!pp_the_run.live[index]->loose)
            note_thread(self, pp_the_run.live[index]);
    if (count > MOST_DESCRIBED)
        pp_finding_note(NULL, "and %u more threads", count - MOST_DESCRIBED);
    pp_finding_end();
}

void pp_deadlock_report(pp_thread *self) {
    report(self, "deadlock", "every thread is waiting, and none can time out", false);
}

void pp_deadlock_report_endless(pp_thread *self, const char *reason) {
    report(self, "livelock", reason, true);
}
