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
 * None of this depends on the strategy, only on the steps that were taken. */
#include "probe/scheduler/virtual_time.h"

#include "probe/kernel.h"
#include "probe/scheduler/deadlock.h"
#include "probe/scheduler/switch_trace.h"

#include <sys/param.h>

/* The same in every run, so that a program that seeds itself from the date replays. */
#define CALENDAR_START INT64_C(2000000000)

#define STEP_COST 10
#define CLOCK_READ_COST 2000
#define FIRST_HURRY 200000
#define MOST_HURRIED (4 * PP_MILLISECOND)
#define MOST_SLEPT_EARLY (2 * PP_MILLISECOND)

enum {
    BUSY_BATCH = 256,
    /* Busy steps after which time doubles its pace. A timeout that fires is often a failure, where
     * the end of a sleep seldom is. */
    DOUBLING_FOR_SLEEP = 1 << 14,
    DOUBLING_FOR_TIMEOUT = 1 << 19,
    PATIENT_STEPS = 1 << 26,
    MOST_DOUBLINGS = 24,
    QUIET_BATCH = 16,
    /* Hours of virtual time, and more than any spin that is bounded by a count. */
    ENDLESS_POLLS = 20 * 1000 * 1000,
    ENDLESS_SKIPS = 1000 * 1000,
};

static int64_t uptime_start;
static struct {
    uint64_t busy_steps;                 /* since a wait last timed out */
    uint64_t quiet_polls, plain_batches; /* since any thread got anywhere */
    uint64_t slept_early, skips;
} pace;
static uint64_t epoch; /* counts the steps that got somewhere */

void pp_time_begin(void) {
    uptime_start = (int64_t)(pp_kernel_now() / PP_SECOND) + 1;
}

void pp_time_rewind(void) {
    pace = (__typeof__(pace)){0};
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

struct timespec pp_time_read(pp_thread *self, clockid_t clock) {
    pp_spin *spin = &self->spin;
    if (spin->stale && spin->hurried < MOST_HURRIED) {
        uint64_t hurry = MAX(spin->hurried, FIRST_HURRY);
        spin->hurried += hurry;
        pp_the_run.now += hurry;
    }
    spin->clock_step = self->steps;
    pp_the_run.now += CLOCK_READ_COST + spin->clock_reads++;
    struct timespec time = pp_kernel_timespec(pp_the_run.now);
    time.tv_sec += start_of(clock);
    return time;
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

bool pp_time_skip(pp_thread *self) {
    uint64_t deadline = pp_time_next_deadline();
    if (deadline == PP_NEVER)
        return false;
    if (++pace.skips == ENDLESS_SKIPS)
        pp_deadlock_report_endless(self, "a million sleeps and timeouts have led nowhere");
    pp_the_run.now = deadline;
    pace.slept_early = 0;
    return true;
}

void pp_time_note_expiry(void) {
    pace.busy_steps = pace.quiet_polls = pace.plain_batches = 0;
}

static uint64_t doublings_for(const pp_wait *wait) {
    if (wait->sleeps)
        return pace.busy_steps / DOUBLING_FOR_SLEEP;
    uint64_t allowed = pp_the_run.schedule->patient ? PATIENT_STEPS : 0;
    return (pace.busy_steps - MIN(pace.busy_steps, allowed)) / DOUBLING_FOR_TIMEOUT;
}

static void pass_busily(const pp_thread *self) {
    const pp_wait *nearest = nearest_wait();
    uint64_t span = (uint64_t)STEP_COST * BUSY_BATCH;
    if (!nearest) {
        pace.busy_steps = 0;
        pp_the_run.now += span;
        return;
    }
    pp_the_run.now = MIN(pp_the_run.now + (span << MIN(doublings_for(nearest), MOST_DOUBLINGS)),
                         nearest->deadline);
    if (pp_the_run.now == nearest->deadline && !nearest->sleeps &&
        pace.busy_steps >= DOUBLING_FOR_TIMEOUT) {
        pp_the_run.schedule->result.outwaited = true;
        pp_trace_remark(self, "has been busy for so long that another's wait times out");
    }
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
static void pass_quietly(pp_thread *self, bool plain) {
    uint64_t deadline = pp_time_next_deadline();
    pace.quiet_polls += plain ? 0 : QUIET_BATCH;
    pace.plain_batches += plain;
    if (pace.quiet_polls + 2 * pace.plain_batches > ENDLESS_POLLS && deadline == PP_NEVER)
        pp_deadlock_report_endless(self, "the threads that can run only spin");
    pp_the_run.now = MIN(
        pp_the_run.now + QUIET_BATCH * MIN(pace.quiet_polls * STEP_COST, PP_MILLISECOND), deadline);
}

void pp_time_pass(pp_thread *self, bool stale) {
    if (++pace.busy_steps % BUSY_BATCH == 0)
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
        pass_quietly(self, plain);
}
