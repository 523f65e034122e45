/* Time must pass quickly enough that waiting costs nothing, and never so quickly that a timeout
 * fires on a thread that was only kept from running. So it moves in these ways:
 *
 *   - When nothing can run, it goes straight to the nearest deadline.
 *   - When all that can run are spinning, it speeds up for as long as that lasts.
 *   - A thread that spins on the clock, or takes a short sleep, may take a few milliseconds from
 *     the others, as it could on any real machine. That lets it go to sleep in mid-race.
 *   - Otherwise it creeps. It speeds up only once threads have been busy for very long, since they
 *     may be working until a sleeper tells them to stop.
 *
 * Speeding up is a guess that the threads would never have finished. So a failure that follows it
 * is run again, patiently (see explore/fairness.c): after its first few milliseconds, time then
 * passes no faster than the steps could be taken on any real machine. Very long work then coasts:
 * most of its accesses are no steps, so that it can finish at nearly its real speed.
 *
 * None of this depends on the strategy, only on the steps that were taken. */
#include "probe/scheduler/virtual_time.h"

#include "probe/kernel.h"
#include "probe/scheduler/deadlock.h"
#include "probe/scheduler/kernel_view.h"
#include "probe/scheduler/switch_trace.h"

#include <sys/param.h>

/* The same in every run, so that a program that seeds itself from the date replays. */
#define CALENDAR_START INT64_C(2000000000)

/* In nanoseconds. */
#define STEP_COST 10
#define CLOCK_READ_COST 2000
/* What a spin on the clock takes from the others: at its first stale step, and in all. */
#define FIRST_HURRY 200000
#define MOST_HURRIED (4 * PP_MILLISECOND)
/* Sleeps race with other threads until they add up to this. */
#define MOST_SLEPT_EARLY (2 * PP_MILLISECOND)
/* Any real machine may keep a thread from running for this long, so it excuses no failure. */
#define FAIR_DELAY (8 * PP_MILLISECOND)
/* The least that these take on a real machine, which is what a patient run charges. */
#define LEAST_ACCESS_COST 1
#define LEAST_CALL_COST 10
/* A patient run is given up after this much processor time coasting, or real time waiting. */
#define MOST_PATIENCE (4 * PP_SECOND)

enum {
    /* Steps after reading the clock in which a thread may be working on the time. A loop that reads
     * it only every so many turns is counting those until then, if that is within the longest gap.
     */
    CLOCK_USE = 64,
    LONGEST_CLOCK_GAP = 4096,
    BUSY_BATCH = 256,
    /* Busy steps after which time doubles its pace. A timeout that fires is often a failure, where
     * the end of a sleep seldom is. So past a thread that never waits, a sleeper's second goes by
     * in about 200,000 steps, and a timeout's in about 4 million. */
    DOUBLING_FOR_SLEEP = 1 << 14,
    DOUBLING_FOR_TIMEOUT = 1 << 19,
    MOST_DOUBLINGS = 24,
    /* Where all only yield or reread unchanged atomics, a second goes by in about 15,000 steps. */
    QUIET_BATCH = 16,
    /* Hours of virtual time, and more than any spin that is bounded by a count. */
    ENDLESS_POLLS = 20 * 1000 * 1000,
    ENDLESS_SKIPS = 1000 * 1000,
    BRIEF_STEPS = 1 << 20,
    /* A patient run coasts after this many steps, which take some seconds. A stale one counts as
     * many, since little is lost by not scheduling a spin. */
    PATIENT_STEPS = 1 << 26,
    STALE_WEIGHT = 16,
    GLIDED_FOR_A_STEP = 8,
    COAST = 1021, /* accesses between steps; prime, so that each of a loop's is seen in turn */
};

static int64_t uptime_start;
static struct {
    uint64_t busy_steps;                 /* since a wait last timed out */
    uint64_t quiet_polls, plain_batches; /* since any thread got anywhere */
    uint64_t slept_early, skips;
    uint64_t busy, spin; /* time that passed while threads could run; and since they got anywhere */
    uint64_t spin_epoch;
    bool slow; /* the run is patient, and its fair delay is used up */
} pace;
static struct {
    uint64_t steps, cost;    /* weighted; and what is yet to be charged for them */
    uint64_t coasting_since; /* in processor time; 0 before it */
    uint64_t coasted, spun;  /* steps since then; and since any did more than spin */
    uint64_t waited;
} patience;
static uint64_t epoch; /* counts the steps that got somewhere */

static pp_time_account *account(void) {
    return &pp_the_run.schedule->result.time;
}

static bool is_patient(void) {
    return pp_the_run.schedule->recipe.flags & PP_RECIPE_PATIENT;
}

/* Moves time on to `time`, although threads could run. */
static void advance_to(uint64_t time) {
    uint64_t span = time - MIN(time, pp_the_run.now);
    pp_the_run.now += span;
    pace.busy += span;
    pace.slow = pace.busy >= FAIR_DELAY && is_patient();
    pace.spin = pace.spin_epoch == epoch ? pace.spin + span : 0;
    account()->busy += span;
    account()->working += pace.spin_epoch == epoch ? 0 : span;
    account()->longest_spin = MAX(account()->longest_spin, pace.spin);
    pace.spin_epoch = epoch;
}

static void note_look(void) {
    account()->strained |= pace.busy >= FAIR_DELAY;
}

void pp_time_begin(void) {
    uptime_start = (int64_t)(pp_kernel_now() / PP_SECOND) + 1;
}

void pp_time_rewind(void) {
    pace = (__typeof__(pace)){0};
    patience = (__typeof__(patience)){0};
    pp_the_run.coast = 0;
}

static bool is_calendar(clockid_t clock) {
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
}

bool pp_time_covers(clockid_t clock) {
    return is_calendar(clock) || clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW ||
           clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_BOOTTIME;
}

static int64_t start_of(clockid_t clock) {
    return is_calendar(clock) ? CALENDAR_START : uptime_start;
}

bool pp_time_is_valid(const struct timespec *time) {
    return !time || (time->tv_nsec >= 0 && time->tv_nsec < (long)PP_SECOND);
}

/* A wait of decades is a way of writing "for ever". */
static uint64_t offset(uint64_t base, int64_t seconds, long nanoseconds) {
    if (seconds > INT32_MAX / 2)
        return PP_NEVER;
    return base + (uint64_t)seconds * PP_SECOND + (uint64_t)nanoseconds;
}

uint64_t pp_time_at(clockid_t clock, const struct timespec *time) {
    if (!time)
        return PP_NEVER;
    if (time->tv_sec < start_of(clock))
        return 0;
    return offset(0, time->tv_sec - start_of(clock), time->tv_nsec);
}

uint64_t pp_time_after(const struct timespec *span) {
    return span ? offset(pp_the_run.now, span->tv_sec, span->tv_nsec) : PP_NEVER;
}

static uint64_t cost_of_reading(pp_spin *spin) {
    uint64_t hurry =
        spin->stale && spin->hurried < MOST_HURRIED ? MAX(spin->hurried, FIRST_HURRY) : 0;
    spin->hurried += hurry;
    uint64_t cost = hurry + CLOCK_READ_COST + spin->clock_reads++;
    return pace.slow ? LEAST_CALL_COST : cost;
}

void pp_time_note_reading(pp_thread *self) {
    uint64_t gap = self->spin.clock_reads ? self->steps - self->spin.clock_step : 0;
    self->spin.clock_use = CLOCK_USE + (gap <= LONGEST_CLOCK_GAP ? gap : 0);
    self->spin.clock_step = self->steps;
    self->spin.watches_clock = true;
    advance_to(pp_the_run.now + cost_of_reading(&self->spin));
    note_look();
}

struct timespec pp_time_shown(clockid_t clock) {
    struct timespec time = pp_kernel_timespec(pp_the_run.now);
    time.tv_sec += start_of(clock);
    return time;
}

void pp_time_note_alarm(uint64_t span) {
    uint64_t due = pp_kernel_now() + span;
    if (!account()->alarm || due < account()->alarm)
        account()->alarm = due;
}

bool pp_time_sleeps_early(uint64_t deadline) {
    uint64_t span = deadline > pp_the_run.now ? deadline - pp_the_run.now : 0;
    bool early = span <= MOST_SLEPT_EARLY - pace.slept_early;
    pace.slept_early += early ? span : 0;
    return early;
}

static const pp_wait *nearest_wait(void) {
    const pp_wait *nearest = NULL;
    for (uint32_t index = 0; index < pp_the_run.live_count; index++) {
        const pp_thread *thread = pp_the_run.live[index];
        if (thread->waiting && thread->wait.deadline < (nearest ? nearest->deadline : PP_NEVER) &&
            !pp_thread_is_ready(thread))
            nearest = &thread->wait;
    }
    return nearest;
}

uint64_t pp_time_next_deadline(void) {
    const pp_wait *nearest = nearest_wait();
    return nearest ? nearest->deadline : PP_NEVER;
}

bool pp_time_has_outside_help(void) {
    for (uint32_t index = 0; index < pp_the_run.live_count; index++)
        if (pp_the_run.live[index]->loose)
            return true;
    return pp_has_child() || account()->alarm || pp_has_signal_handler() ||
           pp_has_unknown_threads();
}

static _Noreturn void give_up(void) {
    account()->outlasted = true;
    pp_run_note_unseen("the run went on for too long");
    pp_run_give_up();
}

/* Naps are counted, and not timed, so a suspension does not use them up. */
static void nap_towards(uint64_t deadline) {
    uint64_t nap = MIN(deadline - pp_the_run.now, 10 * PP_MILLISECOND);
    account()->coasted = true;
    if ((patience.waited += nap) > MOST_PATIENCE)
        give_up();
    pp_kernel_sleep(nap);
    pp_the_run.now += nap;
}

bool pp_time_skip(pp_thread *self) {
    uint64_t deadline = pp_time_next_deadline();
    if (deadline == PP_NEVER)
        return false;
    if (++pace.skips == ENDLESS_SKIPS)
        pp_deadlock_report_endless(self, "a million sleeps and timeouts have led nowhere");
    account()->skipped = true;
    /* Looking is dear, and help that is not there at once seldom turns up. */
    bool looks = account()->coasted || pace.skips < 1000;
    if (is_patient() && looks && pp_time_has_outside_help())
        nap_towards(deadline);
    else
        pp_the_run.now = deadline;
    pace.slept_early = 0;
    return true;
}

void pp_time_note_expiry(void) {
    note_look();
    pace.busy_steps = pace.quiet_polls = pace.plain_batches = 0;
}

static void pass_busily(const pp_thread *self) {
    if (pp_the_run.schedule->brief && pp_the_run.steps > BRIEF_STEPS)
        give_up();
    const pp_wait *nearest = nearest_wait();
    uint64_t span = (uint64_t)STEP_COST * BUSY_BATCH;
    if (!nearest) {
        pace.busy_steps = 0;
        advance_to(pp_the_run.now + span);
        return;
    }
    uint64_t doublings =
        pace.busy_steps / (nearest->sleeps ? DOUBLING_FOR_SLEEP : DOUBLING_FOR_TIMEOUT);
    advance_to(MIN(pp_the_run.now + (span << MIN(doublings, MOST_DOUBLINGS)), nearest->deadline));
    if (pp_the_run.now == nearest->deadline && !nearest->sleeps && doublings)
        pp_trace_remark(self, "has been busy for so long that another's wait times out");
}

static bool all_are_quiet(void) {
    for (uint32_t index = 0; index < pp_the_run.live_count; index++) {
        const pp_thread *thread = pp_the_run.live[index];
        bool quiet = thread->spin.quiet_epoch == epoch && thread->spin.quiet_steps >= QUIET_BATCH;
        if (thread->loose || (!quiet && pp_thread_is_ready(thread)))
            return false;
    }
    return true;
}

/* A loop of plain reads may be a computation on constants, so it hurries no timeout, and has to go
 * on for longer to be called endless. */
static void pass_quietly(pp_thread *self, bool plain, uint32_t glided) {
    uint64_t deadline = pp_time_next_deadline();
    pace.quiet_polls += plain ? 0 : QUIET_BATCH;
    pace.plain_batches += plain ? 1 + glided : 0;
    if (pace.quiet_polls + 2 * pace.plain_batches > ENDLESS_POLLS && deadline == PP_NEVER) {
        account()->strained = true;
        pp_deadlock_report_endless(self, "the threads that can run only spin");
    }
    uint64_t span = QUIET_BATCH * MIN(pace.quiet_polls * STEP_COST, PP_MILLISECOND);
    advance_to(MIN(pp_the_run.now + span, deadline));
}

/* The threads that can run might each have a processor, and so they share the cost. */
static void charge_patiently(void) {
    uint32_t ready = 0;
    for (uint32_t index = 0; index < pp_the_run.live_count; index++)
        ready += pp_thread_is_ready(pp_the_run.live[index]);
    advance_to(MIN(pp_the_run.now + patience.cost / MAX(ready, 1), pp_time_next_deadline()));
    patience.cost = 0;
    if (!patience.coasting_since || pp_time_used() - patience.coasting_since < MOST_PATIENCE)
        return;
    if (patience.spun > patience.coasted / 2 && !pp_time_has_outside_help())
        account()->spinners = ready;
    give_up();
}

/* Returns whether they complete a batch. */
static bool count_busy(uint32_t steps) {
    pace.busy_steps += steps;
    return pace.busy_steps % BUSY_BATCH < steps;
}

static void pass_patiently(const pp_thread *self, bool stale, uint32_t glided) {
    pp_step_kind kind = self->step.kind;
    bool access = kind == PP_STEP_ACCESS || kind == PP_STEP_ATOMIC;
    uint64_t steps = 1 + glided;
    epoch += !stale;
    if (patience.coasting_since) {
        steps += (uint64_t)(COAST - pp_the_run.coast);
        patience.coasted++;
        /* A loop that takes locks is too slow here for its time to say that it has no end. */
        patience.spun = stale && (access || !self->step.writes) ? patience.spun + 1 : 0;
    } else if ((patience.steps += (stale ? STALE_WEIGHT : 1) + glided / GLIDED_FOR_A_STEP) >
               PATIENT_STEPS) {
        patience.coasting_since = pp_time_used();
        account()->coasted = true;
    }
    pp_the_run.coast = patience.coasting_since ? COAST : 0;
    patience.cost +=
        (steps - 1) * LEAST_ACCESS_COST + (access ? LEAST_ACCESS_COST : LEAST_CALL_COST);
    if (count_busy(1 + glided))
        charge_patiently();
}

void pp_time_pass(pp_thread *self, bool stale, uint32_t glided) {
    if (pace.slow) {
        pass_patiently(self, stale, glided);
        return;
    }
    if (count_busy(1 + glided))
        pass_busily(self);
    pp_spin *spin = &self->spin;
    if (!stale) {
        epoch++;
        pace.quiet_polls = pace.plain_batches = 0;
        return;
    }
    spin->quiet_steps = spin->quiet_epoch == epoch ? spin->quiet_steps + 1 : 1;
    spin->quiet_epoch = epoch;
    /* A loop of nothing but locks and stores may be doing work that cannot be seen from here. */
    pp_step_kind kind = self->step.kind;
    if (kind != PP_STEP_ATOMIC && self->step.writes)
        return;
    bool plain = kind == PP_STEP_ACCESS;
    if (++spin->polls[plain] % QUIET_BATCH == 0 && all_are_quiet())
        pass_quietly(self, plain, glided);
}
