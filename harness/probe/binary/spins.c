/* A loop is met in one of two ways, and is then followed an instruction at a time.
 *
 *   It pauses.      That is trapped, so the thread gives way in its first rounds, in every run
 *                   alike. It may be counting towards a sleep, and then has to run out: the pauses
 *                   are skipped until its next step, which makes a million rounds a few
 *                   milliseconds.
 *   It runs on.     The ticker interrupts it, at no fixed moment. If its registers and memory go
 *                   round in a circle, the moment does not matter: it is taken on to a fixed place,
 *                   and gives way there. If it polls and counts, the same is done only once it has
 *                   gone on for very long; the count is then the one thing that does not replay.
 *
 * Anything else is work, and is left to run. So time decides how soon a spin is noticed, and not
 * which steps are taken. For the same reason what one trial has learnt may hurry the next, and a
 * token need not hold it. */
#include "probe/binary/spins.h"

#include "probe/binary/course.h"
#include "probe/binary/instruction.h"
#include "probe/binary/patches.h"
#include "probe/binary/spin_wait.h"
#include "probe/binary/ticker.h"
#include "probe/interpose/signal_claims.h"
#include "probe/kernel.h"
#include "probe/owner.h"
#include "probe/scheduler/decision.h"
#include "probe/scheduler/kernel_view.h"
#include "probe/scheduler/switch_trace.h"
#include "probe/scheduler/turn.h"
#include "probe/scheduler/virtual_time.h"
#include "probe/scheduler/watchdog.h"

#include <sys/param.h>
#include <x86intrin.h>

enum {
    SINGLE_STEP = 0x100, /* in the flags register */
    /* Instructions that are followed: from a pause; and for each tick that has gone by. Each costs
     * some microseconds. */
    ROUND = 160,
    GLANCE = 48,
    LONGEST_LOOK = PP_LONGEST_COURSE / 2,
    LATE_LOOKS = 4,
    CYCLES_IN_A_NANOSECOND = 2,
};

typedef enum purpose {
    NO_LOOK,
    LEARNING, /* what a pausing loop uses */
    JUDGING,  /* whether it gets anywhere */
    LEADING,  /* it to where it will give way */
} purpose;

/* What the running thread has done since the latest step. */
static struct {
    uint64_t steps;
    uint32_t pauses, ticks, late_looks;
    uint64_t since; /* in its processor time */
    bool learnt, runs_out, endless;
    purpose purpose;
    uint32_t budget, window;
    bool hands_over; /* to a thread that its writes set free */
    bool from_tick, overdue;
    pp_loop_kind verdict;
    uintptr_t goal;
} stretch;

static _Thread_local bool single_stepping;
static uint64_t first_time_stamp;

bool pp_spins_have_leeway;

void pp_spins_end_leeway(void) {
    pp_spins_have_leeway = false;
    pp_patches_restore();
    pp_ticker_stop();
}

static void catch_up(void) {
    if (stretch.steps != pp_the_run.steps)
        stretch = (__typeof__(stretch)){.steps = pp_the_run.steps};
}

static void start_ticks(const pp_thread *thread, uint64_t since) {
    stretch.since = stretch.since ? stretch.since : since;
    pp_spins_have_leeway = true;
    pp_ticker_start(thread->id);
}

bool pp_spins_suspect(pp_thread *thread, uint64_t since) {
    catch_up();
    start_ticks(thread, since);
    return stretch.purpose != NO_LOOK;
}

static bool is_known_endless(uint64_t shape) {
    const pp_schedule *schedule = pp_the_run.schedule;
    for (size_t index = 0; index < PP_ENDLESS_LOOPS; index++)
        if (schedule->spins.endless[index] == shape)
            return !(schedule->recipe.flags & PP_RECIPE_PATIENT);
    return false;
}

/* Whether a loop that counts is to give way now. The more often that has been in vain, the longer
 * it runs first, so one that does have an end gets there. */
static bool is_endless(pp_thread *self, uint64_t shape, bool overdue) {
    if (!pp_watchdog_others_could_run(self))
        return false;
    if (is_known_endless(shape))
        return stretch.ticks > pp_loop_of(self)->fruitless;
    pp_spin_hints *hints = &pp_the_run.schedule->spins;
    if (overdue)
        hints->endless[hints->endless_count++ % PP_ENDLESS_LOOPS] = shape;
    return overdue;
}

static void begin_look(purpose why, uint32_t budget) {
    pp_course_begin();
    stretch.purpose = why;
    stretch.budget = MIN(budget, LONGEST_LOOK);
    stretch.hands_over = stretch.from_tick = stretch.overdue = false;
}

static void run_out(pp_thread *self, uint32_t budget) {
    catch_up();
    stretch.runs_out = true;
    start_ticks(self, pp_time_used_by(self->id));
    begin_look(JUDGING, budget);
}

/* The caller is inside the scheduler. It may leave a look begun. */
static void give_way(pp_thread *self, pp_loop_kind kind, bool pausing) {
    bool changed = pp_spin_wait(self, kind);
    catch_up();
    self->loop->paused_at = self->steps;
    if (changed) {
        /* Loops that hand a turn to and fro are back at once. */
        if (!pausing)
            begin_look(JUDGING, GLANCE);
        return;
    }
    run_out(self, kind == PP_LOOP_PAUSING ? GLANCE : GLANCE + 4 * self->loop->period);
    stretch.runs_out = pausing;
    stretch.hands_over = kind != PP_LOOP_PAUSING;
}

static bool enter_and_give_way(pp_loop_kind kind) {
    pp_thread *self = pp_turn_enter();
    bool pausing = stretch.runs_out;
    stretch.purpose = NO_LOOK;
    if (self) {
        give_way(self, kind, pausing);
        pp_turn_leave(self);
    }
    return stretch.purpose != NO_LOOK;
}

static void lead_on(pp_thread *self, pp_loop_kind verdict, uint32_t window) {
    pp_loop *loop = pp_loop_of(self);
    stretch.purpose = LEADING;
    stretch.verdict = verdict;
    stretch.window = window;
    stretch.budget = pp_course_length() + window + 1;
    /* Not the same place each time, in case the loop holds a lock there. */
    stretch.goal = pp_course_pick(window, loop->visits);
    loop->caller = pp_course_pick(window, 0) + 1;
    pp_the_run.schedule->spins.unpaused |= !stretch.runs_out;
}

/* Returns whether the look goes on. */
static bool judge(pp_thread *self) {
    uint32_t period = pp_course_period(), half = pp_course_length() / 2;
    if (period) {
        /* With nobody to give way to, it can still see what a signal handler or a child writes. */
        if (!pp_watchdog_others_could_run(self) && pp_time_has_outside_help())
            return false;
        lead_on(self, PP_LOOP_STILL, period);
    } else if (pp_course_length() >= stretch.budget) {
        if (!stretch.from_tick || !pp_course_polls(half) ||
            !is_endless(self, pp_course_shape(half), stretch.overdue))
            return false;
        lead_on(self, PP_LOOP_ENDLESS, half);
    }
    return true;
}

static void learn(pp_loop *loop, bool whole_round) {
    pp_course_footprint(whole_round ? pp_course_length() : 0, &loop->footprint);
    loop->blind = !whole_round;
    loop->shape = pp_course_shape(pp_course_length());
    stretch.learnt = true;
}

/* The thread is about to run an instruction. Returns whether the look goes on. */
static bool look_at(pp_thread *self, const mcontext_t *machine) {
    uintptr_t place = (uintptr_t)machine->gregs[REG_RIP];
    pp_loop *loop = pp_loop_of(self);
    bool follows = pp_course_extend(machine);
    bool pauses = follows && *(const uint8_t *)place == PP_TRAPPED_PAUSE;
    if (stretch.purpose == LEARNING) {
        bool whole_round = pauses && pp_course_leaves_frame();
        if (follows && !whole_round && pp_course_length() < stretch.budget)
            return true;
        learn(loop, whole_round);
        return false;
    }
    if (!follows || (pauses && !stretch.runs_out))
        return false;
    if (stretch.hands_over && pp_course_length() > 1 && !pp_is_system_code(place) &&
        pp_spin_wait_is_over_for_another(self))
        return enter_and_give_way(loop->kind) && pp_course_extend(machine);
    if (stretch.purpose == JUDGING && !judge(self))
        return false;
    if (stretch.purpose == JUDGING || place != stretch.goal)
        return pp_course_length() < stretch.budget;
    pp_course_footprint(stretch.window, &loop->footprint);
    loop->blind = false;
    loop->period = stretch.verdict == PP_LOOP_STILL ? stretch.window : GLANCE;
    return enter_and_give_way(stretch.verdict) && pp_course_extend(machine);
}

/* Has the thread stop again after one instruction if a look is on, and otherwise run freely. */
static void carry_on(pp_thread *self, mcontext_t *machine) {
    greg_t *place = &machine->gregs[REG_RIP];
    bool goes_on = self && stretch.purpose != NO_LOOK;
    while (goes_on && (goes_on = look_at(self, machine)) &&
           *(const uint8_t *)*place == PP_TRAPPED_PAUSE)
        *place += 2;
    if (self && !goes_on)
        stretch.purpose = NO_LOOK;
    single_stepping = goes_on;
    machine->gregs[REG_EFL] =
        (machine->gregs[REG_EFL] & ~SINGLE_STEP) | (goes_on ? SINGLE_STEP : 0);
}

/* The caller, if it is running its own code in its turn. */
static pp_thread *running_thread(void) {
    pp_thread *self = *pp_controlled ? pp_self : NULL;
    return self && !self->ended && !self->loose && self->place != PP_PLACE_INSIDE ? self : NULL;
}

static void consider_look(pp_thread *self) {
    uint64_t used = pp_time_used_by(self->id) - stretch.since;
    stretch.ticks++;
    if (stretch.runs_out && is_endless(self, pp_loop_of(self)->shape, used > PP_ENDLESS_SPIN)) {
        stretch.endless = true;
        pp_patches_restore();
    }
    bool overdue = used > pp_the_run.schedule->stall_milliseconds * PP_MILLISECOND &&
                   stretch.late_looks++ < LATE_LOOKS;
    if (overdue || !(stretch.ticks & (stretch.ticks - 1))) {
        begin_look(JUDGING, overdue ? LONGEST_LOOK : 2 * GLANCE * MIN(stretch.ticks, LONGEST_LOOK));
        stretch.from_tick = true;
        stretch.overdue = overdue;
    }
}

/* A tick comes at no fixed moment, so it keeps the watchdog off and does nothing else to the run.
 */
static void on_tick(mcontext_t *machine) {
    pp_thread *self = single_stepping ? NULL : running_thread();
    uint32_t place = PP_PLACE_OUTSIDE;
    if (!self || !atomic_compare_exchange_strong(&self->place, &place, PP_PLACE_INSIDE))
        return;
    catch_up();
    /* Neither a scenario's own loop nor the probe is to be stopped. */
    if (stretch.since && stretch.purpose == NO_LOOK && pp_owner_get() != PP_OWNER_HARNESS)
        consider_look(self);
    pp_turn_leave(self);
    carry_on(self, machine);
}

static bool on_trap(const siginfo_t *signal, ucontext_t *context) {
    if (pp_ticker_sent(signal)) {
        on_tick(&context->uc_mcontext);
        return true;
    }
    if (signal->si_code != TRAP_TRACE || !single_stepping)
        return false;
    /* A handler of the program's may have taken steps meanwhile. */
    carry_on(stretch.steps == pp_the_run.steps ? running_thread() : NULL, &context->uc_mcontext);
    return true;
}

static void pause_in_turn(pp_thread *self, uint8_t *site) {
    pp_loop *loop = pp_loop_of(self);
    catch_up();
    uint64_t steps = self->steps - loop->paused_at;
    if (steps)
        loop->fruitless = 0;
    if (stretch.endless) {
        give_way(self, PP_LOOP_ENDLESS, true);
    } else if (stretch.runs_out || (steps && self->spin.stale >= steps)) {
        /* The second is a loop that takes steps, and gives way at those. */
        pp_spins_have_leeway = true;
        pp_patches_lift(site);
    } else if (!stretch.learnt) {
        loop->paused_at = self->steps;
        if (stretch.pauses++)
            begin_look(LEARNING, ROUND);
    } else if (pp_decide_number(self, 2, PP_CHOICE_RUN_OUT)) {
        pp_trace_remark(self, "spins for as long as it will");
        run_out(self, GLANCE);
    } else {
        loop->caller = (uintptr_t)site + 1;
        give_way(self, PP_LOOP_PAUSING, true);
    }
}

static uint64_t read_time_stamp(uintptr_t caller) {
    pp_thread *self = pp_turn_coasts() ? NULL : pp_turn_enter();
    for (int count = 0; self && count < pp_steps_for_a_trap(); count++) {
        pp_turn_step(self, (pp_step){PP_STEP_POLL, "reads the clock", NULL, caller, false});
        pp_time_note_reading(self);
    }
    if (self)
        pp_turn_leave(self);
    /* Later than any earlier reading, and with the same low half in every run. */
    if (!first_time_stamp)
        first_time_stamp = (__rdtsc() | UINT32_MAX) + 1;
    return first_time_stamp + pp_the_run.now * CYCLES_IN_A_NANOSECOND;
}

static bool on_illegal(const siginfo_t *signal, ucontext_t *context) {
    mcontext_t *machine = &context->uc_mcontext;
    uint8_t *site = (uint8_t *)machine->gregs[REG_RIP];
    if (signal->si_code <= 0)
        return false;
    /* Another thread may have changed the patch since. */
    if (site[0] == PP_SKIPPED_PAUSE && site[1] == 0x90)
        return true;
    pp_instruction instruction = pp_instruction_decode(site);
    if (instruction.kind != PP_INSTRUCTION_PAUSE && instruction.kind != PP_INSTRUCTION_TIME_STAMP)
        return false;
    if (!*pp_controlled) {
        pp_patches_remove(site);
        return true;
    }
    if (instruction.kind == PP_INSTRUCTION_TIME_STAMP) {
        uint64_t stamp = read_time_stamp((uintptr_t)site + 1);
        machine->gregs[REG_RAX] = (uint32_t)stamp;
        machine->gregs[REG_RDX] = (greg_t)(stamp >> 32);
        machine->gregs[REG_RCX] = instruction.length == 3 ? 0 : machine->gregs[REG_RCX];
    }
    bool pauses = instruction.kind == PP_INSTRUCTION_PAUSE;
    pp_thread *self = pauses && running_thread() && !single_stepping ? pp_turn_enter() : NULL;
    if (self) {
        pause_in_turn(self, site);
        pp_turn_leave(self);
    }
    machine->gregs[REG_RIP] += instruction.length;
    if (self)
        carry_on(self, machine);
    return true;
}

void pp_spins_prepare(void) {
    pp_signals_claim(SIGILL, on_illegal);
    pp_signals_claim(SIGTRAP, on_trap);
    pp_patches_apply();
}
