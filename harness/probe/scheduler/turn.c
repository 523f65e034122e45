#include "probe/scheduler/turn.h"

#include "clock/suspension.h"
#include "probe/binary/spins.h"
#include "probe/crash.h"
#include "probe/finding.h"
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/memory/order.h"
#include "probe/scheduler/deadlock.h"
#include "probe/scheduler/decision.h"
#include "probe/scheduler/switch_trace.h"
#include "probe/scheduler/virtual_time.h"
#include "probe/scheduler/watchdog.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/param.h>

enum {
    /* Steps after which even a busy thread gives way. It is prime, so that a loop does so at each
     * of its steps in turn, and not always while it holds the lock that another is waiting for. */
    SLICE = 4099,
    FIRST_PAUSE = 8, /* stale steps after which a spinning one may, and again at each doubling */
    GLIDE = 60,      /* plain accesses between steps, at most; one less than a prime */
};

pp_thread *pp_turn_enter_controlled(void) {
    pp_thread *self = pp_self;
    if (pp_stack_capturing() || pp_finding_begun() || (self && self->ended))
        return NULL;
    if (!self) {
        pp_run_note_unseen("a thread that the scheduler did not start is taking part");
        return NULL;
    }
    uint32_t place = PP_PLACE_OUTSIDE;
    while (!atomic_compare_exchange_strong(&self->place, &place, PP_PLACE_INSIDE)) {
        if (place == PP_PLACE_INSIDE) {
            if (self->parked)
                pp_run_note_unseen("a signal handler ran on thread %u, out of turn", self->number);
            return NULL;
        }
        if (place == PP_PLACE_HELD) {
            pp_kernel_call(SYS_sched_yield);
            place = PP_PLACE_OUTSIDE;
        }
    }
    if (place == PP_PLACE_LOOSE) {
        pp_turn_park(self);
        self->loose = false;
    }
    if (pp_order_unseen_call)
        pp_order_go_unseen(self);
    return self;
}

/* What the C library does for a thread after its destructors, such as handing its heap arena and
 * its stack to the next, must not race with the schedule. */
static void await_death(pp_thread *dying) {
    int error = ETIMEDOUT;
    /* A second in all, of which a suspension can use up only one nap. */
    for (uint64_t naps = 0; error == ETIMEDOUT && naps < PP_SECOND / PP_LONGEST_NAP; naps++) {
        struct timespec limit = pp_kernel_timespec(pp_kernel_now() + PP_LONGEST_NAP);
        error = PP_REAL(pthread_mutex_clocklock)(&dying->life, CLOCK_MONOTONIC, &limit);
    }
    if (error == 0 || error == EOWNERDEAD)
        PP_REAL(pthread_mutex_unlock)(&dying->life);
}

void pp_turn_park(pp_thread *self) {
    pp_watch watch = {0};
    pp_thread *loose;
    self->parked = true;
    for (uint32_t summons; (summons = self->summons) != PP_SUMMONS_RUN;) {
        struct timespec period = pp_kernel_timespec(pp_watchdog_period());
        if (summons == PP_SUMMONS_DESCRIBE)
            pp_deadlock_describe(self);
        else if (pp_kernel_call(SYS_futex, &self->summons, FUTEX_WAIT_PRIVATE, summons, &period) ==
                     -ETIMEDOUT &&
                 (loose = pp_watchdog_look(&watch)))
            pp_thread_summon(pp_turn_find_next(loose, true), PP_SUMMONS_RUN);
    }
    self->summons = PP_SUMMONS_NONE;
    self->parked = false;
    if (pp_the_run.dying)
        await_death(pp_the_run.dying);
    pp_the_run.dying = NULL;
}

/* Returns how many there are, and in `usual` the choice of a thread with no strategy: itself unless
 * it gives way, and otherwise the next in a circle. */
static uint32_t list_ready(const pp_thread *self, bool gives_way, pp_thread **ready,
                           pp_thread **usual) {
    uint32_t count = 0;
    *usual = NULL;
    for (uint32_t index = 0; index < pp_the_run.live_count; index++) {
        pp_thread *thread = pp_the_run.live[index];
        if (!pp_thread_is_ready(thread))
            continue;
        ready[count++] = thread;
        if (!*usual && thread->number >= self->number + gives_way)
            *usual = thread;
    }
    if (!*usual && count)
        *usual = ready[0];
    return count;
}

pp_thread *pp_turn_find_next(pp_thread *self, bool gives_way) {
    static pp_thread *ready[PP_MOST_THREADS];
    pp_thread *usual;
    uint32_t count;
    while (!(count = list_ready(self, gives_way, ready, &usual)))
        if (!pp_spins_rouse() && !pp_watchdog_await_loose() && !pp_time_skip(self))
            pp_deadlock_report(self);
    if (pp_spins_have_leeway)
        pp_spins_end_leeway();
    if (self->loose)
        return usual; /* the watchdog is choosing, and nothing will replay anyway */
    pp_thread *next = pp_decide_turn(self, ready, count, usual);
    if (next != self)
        pp_trace_switch(self, next);
    return next;
}

static bool observe(pp_thread *self, uint64_t value) {
    const pp_step *step = &self->step;
    pp_spin *spin = &self->spin;
    spin->watches_clock = spin->clock_reads && self->steps - spin->clock_step < spin->clock_use;
    if (step->kind == PP_STEP_ACCESS && !pp_turn_value_counts(self, step->object, step->writes))
        value = 0;
    /* A loop may come to one step by several ways, as when it reads a clock now and then. */
    uintptr_t way = step->caller + spin->glided_objects * UINT64_C(0x9e3779b97f4a7c15);
    value += spin->glided_values;
    spin->glided_objects = spin->glided_values = 0;
    return pp_spin_observe(spin, way, step->object, value);
}

/* All that decides whether the thread must wait, or would by default give way, is the same under
 * every strategy. That is why a script needs to hold only the deviations. */
void pp_turn_take(pp_thread *self, uint64_t value) {
    atomic_store_explicit(&pp_the_run.steps,
                          atomic_load_explicit(&pp_the_run.steps, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    self->decisions++;
    bool stale = observe(self, value);
    if (pp_spins_have_leeway && !stale)
        pp_spins_end_leeway();
    pp_time_pass(self, stale, self->spin.glided);
    self->work.steps += 1 + self->spin.glided;
    self->spin.glided = 0;
    bool finds_races = pp_checks_find_every_race(&pp_the_run.schedule->checks) &&
                       !pp_order_incomplete && !pp_order_guarded_callbacks;
    self->spin.most_glided = finds_races && !self->view.unseen ? GLIDE : 0;
    uint64_t spins = self->spin.stale;
    bool pauses = spins >= FIRST_PAUSE && !(spins & (spins - 1));
    bool spent = ++self->steps % SLICE == 0;
    bool blocked = self->waiting && !pp_thread_is_ready(self);
    if (blocked && !self->wait.spins) {
        pp_spin_forget(&self->spin);
        self->spin.clock_reads = 0;
    }
    uint32_t ignored;
    bool chooses = pp_script_rules() ? pp_script_dictates(self, &ignored)
                                     : pp_strategy_arrive(self, blocked, pauses, spent);
    if (chooses || blocked || pauses || spent) {
        pp_thread *next = pp_turn_find_next(self, pauses || spent);
        if (next != self) {
            pp_thread_summon(next, PP_SUMMONS_RUN);
            pp_turn_park(self);
            if (self->view.unseen)
                pp_order_go_unseen(self);
        }
    }
    if (pp_order_asymmetric)
        pp_order_advance(self);
    pp_strategy_note_step(self, self->step.writes && !stale);
}

void pp_turn_step_after(pp_thread *self, pp_step_kind kind, const char *what) {
    /* A site of its own, inside the same call instruction. */
    pp_turn_step(self, (pp_step){kind, what, NULL, self->step.caller - 1, true});
}

void pp_turn_call(pp_step step) {
    pp_thread *self = pp_turn_enter();
    if (self) {
        pp_turn_step(self, step);
        pp_turn_leave(self);
    }
}

bool pp_turn_wait(pp_thread *self, pp_step step, pp_wait wait) {
    self->wait = wait;
    self->waiting = true;
    self->woken = false;
    self->ticket = pp_the_run.steps;
    self->may_wake = (wait.queue == PP_QUEUE_CONDITION || wait.queue == PP_QUEUE_FUTEX) &&
                     pp_decide_number(self, 2, PP_CHOICE_SPURIOUS);
    pp_turn_step(self, step);
    bool satisfied = pp_thread_is_satisfied(self);
    if (!satisfied && wait.deadline <= pp_the_run.now)
        pp_time_note_expiry();
    else if (!satisfied && self->may_wake)
        pp_trace_remark(self, "wakes spuriously");
    self->waiting = false;
    return satisfied;
}

void pp_turn_sleep(pp_thread *self, uint64_t deadline, uintptr_t caller) {
    if (pp_time_sleeps_early(deadline)) {
        pp_turn_step(self,
                     (pp_step){PP_STEP_POLL, "wakes from a short sleep", NULL, caller, false});
        pp_the_run.now = MAX(pp_the_run.now, deadline);
        return;
    }
    pp_turn_wait(
        self, (pp_step){PP_STEP_CALL, "wakes", NULL, caller, false},
        (pp_wait){"the end of a sleep", .deadline = deadline, .sleeps = true, .cancellable = true});
}
