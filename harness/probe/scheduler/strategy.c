/* Most strategies give each thread a priority and run the highest. They differ in when it changes.
 *
 *   walk     Picks evenly, now and then. For bugs that need many switches in a short run.
 *   PCT      Keeps priorities, but for a few steps drawn evenly from the run, at which the running
 *            thread drops to the bottom. For bugs that need few switches, however far apart.
 *   delay    The same, with the steps drawn evenly from the code's sites rather than from the run,
 *            so that a path taken once is not drowned by one taken a thousand times.
 *   POS      Gives each step a priority, and a new one when a conflicting step is taken. It spends
 *            no effort on the order of steps that commute.
 *   site     Gives each site a priority, so that like threads all stop at the same place. For one
 *            odd thread among a hundred.
 *   path     The same by the whole path so far, which tells a loop's rounds and a helper's callers
 *            apart.
 *   uniform  SURW: orders the steps on some of the objects uniformly, by drawing the next thread in
 *            proportion to the steps that it has left. For a short thread against a long one.
 *   reads    POS, but holds threads back or sends them ahead, so that two steps find what chosen
 *            sites wrote. For a combination that many threads make unlikely. See reads_from.h.
 *
 * Under all of them, a thread that has spun or run for long rests until the others have too. */
#include "probe/scheduler/strategy.h"

#include "probe/module.h"
#include "probe/scheduler/reads_from.h"
#include "probe/scheduler/site.h"

#include <string.h>
#include <sys/param.h>

/* Drawn priorities lie above this, and dropped ones below. */
#define DROPPED (UINT64_C(1) << 62)

enum {
    NOBODY = PP_FOCUS_THREADS,
    SPINS_WORTH_A_CHOICE = 4,
    MOST_SPURIOUS = 3,
    MOST_STALE = 32,
    MOST_LAGGING = 200, /* enough to outlast a short spin */
};

static struct {
    uint64_t random, lowest;
    uint32_t threads, choices, sites, spurious, stale, failed_exchanges, resting;
    uint32_t change_points[PP_CHANGE_POINTS];
    uint32_t intended; /* the ordinal of the thread whose step in focus comes next */
    uint16_t focus_taken[PP_FOCUS_THREADS];
    uint8_t sites_seen[PP_SITES / 8];
} state;

static const pp_recipe *recipe;
static bool measuring; /* only the first run of a body is reported to the explorer */

static uint64_t draw(void) {
    return pp_mix(recipe->seed, state.random++);
}

static uint32_t draw_below(uint32_t limit) {
    return (uint32_t)((draw() >> 32) * limit >> 32);
}

static void report_stale_site(uint32_t site) {
    pp_schedule_result *result = &pp_the_run.schedule->result;
    pp_sites_add(result->stale_sites, &result->stale_site_count, PP_STALE_SITES, (uint16_t)site);
}

/* A stale read alone is only an earlier one. It shows something new once the thread is `ahead`: it
 * has stored, or has loaded something that it could have missed. */
static bool goes_stale(const pp_thread *self) {
    report_stale_site(self->site);
    report_stale_site(self->missed_site);
    if (recipe->flags & PP_RECIPE_LAG &&
        (recipe->lagging == self->site || recipe->lagging == self->missed_site))
        return state.stale < MOST_LAGGING && draw_below(8);
    /* Some runs spend theirs early, and others late. */
    static const uint32_t rarities[] = {8, 8, 16, 128};
    return recipe->flags & PP_RECIPE_STALE && state.stale < MOST_STALE &&
           draw_below(rarities[recipe->seed % 4]) < (self->strategy.ahead ? 6 : 1);
}

/* Seldom, since the rounds that it adds to a loop make every other bug harder to hit. */
static bool fails_spuriously(const pp_thread *self) {
    report_stale_site(self->site);
    bool fails = recipe->flags & PP_RECIPE_LAG && recipe->lagging == self->site &&
                 state.failed_exchanges < MOST_SPURIOUS && draw_below(2);
    state.failed_exchanges += fails;
    return fails;
}

uint32_t pp_strategy_choose(pp_thread *self, uint32_t choices, pp_choice choice) {
    if (choice == PP_CHOICE_EVEN)
        return draw_below(choices);
    if (choice == PP_CHOICE_RUN_OUT)
        return recipe->patience == UINT32_MAX && draw_below(2);
    if (choice == PP_CHOICE_EXCHANGE)
        return fails_spuriously(self);
    if (choice == PP_CHOICE_STALE) {
        bool stale = goes_stale(self);
        state.stale += stale;
        self->strategy.ahead = !stale;
        return stale ? 1 + draw_below(choices - 1) : 0;
    }
    bool wakes =
        recipe->flags & PP_RECIPE_SPURIOUS && state.spurious < MOST_SPURIOUS && draw_below(3) == 0;
    state.spurious += wakes;
    return wakes;
}

/* Threads at the same place tie, and chance decides among them. */
static uint64_t priority_of(uint64_t place) {
    return DROPPED | pp_mix(~recipe->seed, place) << 16 | draw() >> 48;
}

static void reprioritise(pp_thread *thread) {
    uint64_t *priority = &thread->strategy.priority;
    if (recipe->strategy == PP_STRATEGY_SITE)
        *priority = priority_of(thread->site);
    else if (recipe->strategy == PP_STRATEGY_PATH)
        *priority =
            priority_of(thread->strategy.path = pp_mix(thread->strategy.path, thread->site));
    else
        *priority = DROPPED | draw();
}

void pp_strategy_admit(pp_thread *thread) {
    memset(&thread->strategy, 0, sizeof thread->strategy);
    thread->strategy.ordinal = state.threads++;
    thread->site = pp_site_of(thread->step.caller);
    reprioritise(thread);
}

void pp_strategy_begin(void) {
    recipe = &pp_the_run.schedule->recipe;
    measuring = !pp_the_run.schedule->result.choices;
    memset(&state, 0, sizeof state);
    state.lowest = DROPPED;
    state.intended = NOBODY;
    pp_reads_begin();
    for (uint32_t index = 0; index < recipe->depth; index++)
        state.change_points[index] = draw_below(recipe->choices);
    for (uint32_t index = 0; index < pp_the_run.live_count; index++)
        pp_strategy_admit(pp_the_run.live[index]);
}

/* A global is known by where it lies in its file. Other objects move, so the site stands in. */
static bool is_in_focus(const pp_thread *self) {
    pp_module module;
    uintptr_t object = (uintptr_t)self->step.object;
    if (recipe->dilution == 1)
        return true;
    uint64_t name = pp_module_find(object, &module) ? object - module.bias : self->site;
    return pp_mix(recipe->focus, name) % recipe->dilution == 0;
}

static bool matters(const pp_thread *self) {
    switch (self->step.kind) {
    case PP_STEP_MINOR:
        return false;
    case PP_STEP_ACCESS:
    case PP_STEP_ATOMIC:
        return pp_site_is_set(recipe->racy_sites, self->site);
    case PP_STEP_SPAWN:
        return !(recipe->flags & PP_RECIPE_EAGER);
    default:
        return true;
    }
}

static bool is_idling(const pp_thread *self) {
    pp_step_kind kind = self->step.kind;
    return (kind == PP_STEP_ACCESS || kind == PP_STEP_ATOMIC || kind == PP_STEP_POLL) &&
           self->spin.stale > SPINS_WORTH_A_CHOICE;
}

static void rest(pp_thread *self, bool watches) {
    state.resting += !self->strategy.resting;
    self->strategy.resting = true;
    if (!watches)
        memset(self->spin.watched, 0, sizeof self->spin.watched);
}

static void rouse(pp_thread *thread) {
    state.resting -= thread->strategy.resting;
    thread->strategy.resting = false;
}

/* A lost wake-up and a stale compare-and-exchange both need the others to do much within one step's
 * gap, which the strategies alone seldom give them. */
static bool stands_back(const pp_thread *self) {
    switch (self->step.kind) {
    case PP_STEP_EXIT:
        return recipe->flags & PP_RECIPE_LINGER;
    case PP_STEP_SLEEP:
        return recipe->flags & PP_RECIPE_DOZE;
    case PP_STEP_ATOMIC:
        return recipe->flags & PP_RECIPE_DITHER && self->step.writes && draw_below(4) == 0;
    default:
        return false;
    }
}

bool pp_strategy_arrive(pp_thread *self, bool blocked, bool pauses, bool spent) {
    pp_step_kind kind = self->step.kind;
    if (spent || stands_back(self))
        rest(self, false);
    else if (pauses && self->spin.stale >= recipe->patience)
        rest(self, true);
    pp_reads_note_taken(self);
    self->site = pp_site_of(self->step.caller);
    self->strategy.in_focus = false;
    if (is_idling(self))
        return false;
    bool major = matters(self);
    if (!major && !blocked && (kind == PP_STEP_SPAWN || !(recipe->flags & PP_RECIPE_FINE)))
        return false;
    if (pp_the_run.live_count == 1)
        return false;
    self->strategy.in_focus = major && self->strategy.ordinal < NOBODY && is_in_focus(self);
    if (recipe->strategy != PP_STRATEGY_PCT && recipe->strategy != PP_STRATEGY_DELAY)
        reprioritise(self);
    return true;
}

void pp_strategy_note_step(pp_thread *self, bool changes) {
    self->strategy.taken = self->step;
    self->strategy.ahead |= self->step.kind == PP_STEP_ATOMIC && self->step.writes;
    for (uint32_t index = 0; changes && state.resting && index < pp_the_run.live_count; index++) {
        pp_thread *thread = pp_the_run.live[index];
        if (thread->strategy.resting && self->step.object &&
            pp_spin_watches(&thread->spin, self->step.object))
            rouse(thread);
    }
}

/* Keeps those that are not resting. If all are, a new round begins, with the caller last. */
static uint32_t drop_resting(const pp_thread *self, pp_thread **ready, uint32_t count) {
    uint32_t awake = 0;
    for (uint32_t index = 0; index < count; index++)
        awake += !ready[index]->strategy.resting;
    for (uint32_t index = 0; !awake && index < count; index++)
        if (ready[index] != self || count == 1)
            rouse(ready[index]);
    uint32_t kept = 0;
    for (uint32_t index = 0; index < count; index++)
        if (!ready[index]->strategy.resting)
            ready[kept++] = ready[index];
    return kept;
}

static pp_thread *highest(pp_thread **ready, uint32_t count) {
    pp_thread *best = ready[0];
    for (uint32_t index = 1; index < count; index++)
        if (ready[index]->strategy.priority > best->strategy.priority)
            best = ready[index];
    return best;
}

static bool drops_here(const pp_thread *self, bool first_visit) {
    if (recipe->strategy == PP_STRATEGY_DELAY) {
        bool chosen = pp_mix(~recipe->seed, self->site) % recipe->sites < recipe->depth;
        return chosen && draw_below(first_visit ? 2 : 3) == 0;
    }
    for (uint32_t index = 0; recipe->strategy == PP_STRATEGY_PCT && index < recipe->depth; index++)
        if (state.change_points[index] == state.choices)
            return true;
    return false;
}

/* The running thread could go on, and need not: that is a choice. */
static void count_choice(pp_thread *self) {
    bool first_visit = !pp_site_is_set(state.sites_seen, self->site);
    pp_site_set(state.sites_seen, self->site);
    /* Usually below all others, but a thread dropped earlier must sometimes stay the lowest. */
    if (drops_here(self, first_visit)) {
        state.lowest -= UINT32_MAX;
        self->strategy.priority =
            state.lowest + (draw_below(4) ? 0 : draw() % (DROPPED - state.lowest));
    }
    state.sites += first_visit;
    state.choices++;
    if (measuring) {
        pp_the_run.schedule->result.choices = state.choices;
        pp_the_run.schedule->result.sites = state.sites;
    }
}

static uint32_t steps_left(uint32_t ordinal) {
    uint32_t expected = recipe->focus_steps[ordinal], taken = state.focus_taken[ordinal];
    return expected > taken ? expected - taken : 0;
}

static uint32_t draw_intended(void) {
    uint32_t total = 0;
    for (uint32_t ordinal = 0; ordinal < NOBODY; ordinal++)
        total += steps_left(ordinal);
    uint32_t ordinal = 0;
    for (uint32_t rank = draw_below(total); ordinal < NOBODY && rank >= steps_left(ordinal);)
        rank -= steps_left(ordinal++);
    return ordinal;
}

/* Steps in focus wait for the intended thread's. If that cannot come, one of them goes instead. */
static pp_thread *pick_uniformly(pp_thread **ready, uint32_t count) {
    if (state.intended == NOBODY)
        state.intended = draw_intended();
    pp_thread *best = NULL, *instead = NULL;
    uint32_t weight = 0;
    for (uint32_t index = 0; index < count; index++) {
        pp_thread *thread = ready[index];
        if (thread->strategy.in_focus && thread->strategy.ordinal != state.intended) {
            uint32_t own = MAX(steps_left(thread->strategy.ordinal), 1);
            instead = draw_below(weight += own) < own ? thread : instead;
        } else if (!best || thread->strategy.priority > best->strategy.priority) {
            best = thread;
        }
    }
    best = best ? best : instead;
    if (best && best->strategy.in_focus)
        state.intended = NOBODY;
    return best ? best : ready[0];
}

static void redraw_conflicts(const pp_thread *next) {
    for (uint32_t index = 0; next->step.object && index < pp_the_run.live_count; index++) {
        pp_thread *thread = pp_the_run.live[index];
        if (thread != next && thread->step.object == next->step.object &&
            (thread->step.writes || next->step.writes))
            reprioritise(thread);
    }
}

static void count_focus(pp_thread *next) {
    uint32_t ordinal = next->strategy.ordinal;
    if (!next->strategy.in_focus || state.focus_taken[ordinal] == UINT16_MAX)
        return;
    next->strategy.in_focus = false;
    state.focus_taken[ordinal]++;
    if (measuring)
        pp_the_run.schedule->result.focus_steps[ordinal] = state.focus_taken[ordinal];
}

pp_thread *pp_strategy_pick(pp_thread *self, pp_thread **ready, uint32_t count) {
    count = drop_resting(self, ready, count);
    bool may_go_on = false;
    for (uint32_t index = 0; index < count; index++)
        may_go_on |= ready[index] == self;
    if (may_go_on && count > 1 && !is_idling(self))
        count_choice(self);
    pp_thread *next;
    if (may_go_on && (count == 1 || is_idling(self)))
        next = self;
    else if (recipe->strategy == PP_STRATEGY_WALK)
        next = may_go_on && draw_below(1U << recipe->depth) ? self : ready[draw_below(count)];
    else if (recipe->strategy == PP_STRATEGY_UNIFORM)
        next = pick_uniformly(ready, count);
    else if (recipe->strategy == PP_STRATEGY_READS)
        next = highest(ready, pp_reads_prefer(ready, count));
    else
        next = highest(ready, count);
    if (recipe->strategy == PP_STRATEGY_POS || recipe->strategy == PP_STRATEGY_READS)
        redraw_conflicts(next);
    count_focus(next);
    return next;
}
