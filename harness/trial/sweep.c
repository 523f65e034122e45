#include "trial/sweep.h"

#include "probe/kernel.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    /* Points at which the scheduler may prove blind before the sweep does without it. */
    SCHEDULER_CHANCES = 2,
    /* Past the budget, each step skips this fraction of the way come so far. */
    THINNING = 8
};

/* How far one kind is swept point by point. A case that has failed already gets less time, since
 * later points can only add to its findings. */
static const struct {
    uint64_t points;
    double seconds, red_seconds;
    uint64_t red_thinning;
} budgets[] = {
    [PP_PROFILE_QUICK] = {4096, 120, 3, 1},
    [PP_PROFILE_NIGHTLY] = {65536, 3600, 150, THINNING},
};

/* After failing trials have taken this long, the sweep hurries: the case is red already. */
static const double failing_seconds_allowed = 10;

typedef struct sweep {
    pp_trial trial;
    pp_tally *tally;
    unsigned scheduler_chances;
    double short_timeout; /* for trials after the first hang */
    bool hung;
    double seconds, failing_seconds; /* of the kind in hand; the first hang is not counted */
    pp_finding *latest;
} sweep;

static bool is_failure(pp_finding_kind kind) {
    return kind > PP_FINDING_INCONCLUSIVE;
}

/* Under the scheduler calls come in a fixed order, and a hang is found at once. */
static pp_finding_kind run_point(sweep *state) {
    if (state->scheduler_chances) {
        pp_exploration exploration = pp_trial_exploration(&state->trial);
        pp_explore_once(&exploration);
        pp_finding_kind kind = exploration.finding->kind;
        /* A timeout there may only mean a wait that it cannot see. */
        if (kind != PP_FINDING_INCONCLUSIVE && kind != PP_FINDING_TIMEOUT)
            return kind;
        state->scheduler_chances -= kind == PP_FINDING_TIMEOUT ? state->scheduler_chances : 1;
    }
    return pp_trial_run(&state->trial);
}

/* Returns whether the fault fired. */
static bool try_point(sweep *state, pp_fault_point point) {
    state->trial.fault = point;
    uint64_t start = pp_kernel_now();
    pp_finding_kind kind = run_point(state);
    double seconds = (double)(pp_kernel_now() - start) / (double)PP_SECOND;
    bool fired = state->trial.child->fault_fired;
    state->trial.outcome->fault_points += fired;
    state->seconds += seconds;
    /* A scenario may skip because the fault left it a smaller pool. */
    if (kind == PP_FINDING_NONE || kind == PP_FINDING_SKIP)
        return fired;
    /* A timeout that was cut short proves no hang of its own. */
    state->latest = pp_tally_add(state->tally, &state->trial.child->finding,
                                 fired ? point : (pp_fault_point){0},
                                 kind == PP_FINDING_TIMEOUT && state->hung);
    if (kind == PP_FINDING_TIMEOUT && !state->hung) {
        state->hung = true;
        state->trial.timeout = state->short_timeout;
    } else if (is_failure(kind)) {
        state->failing_seconds += seconds;
    }
    return fired;
}

static uint64_t next_point(const sweep *state, uint64_t number) {
    if (state->failing_seconds > failing_seconds_allowed)
        return number * 2;
    pp_profile profile = state->trial.plan->profile;
    if (state->latest && state->seconds > budgets[profile].red_seconds)
        return number + 1 + number / budgets[profile].red_thinning;
    if (number >= budgets[profile].points || state->seconds > budgets[profile].seconds)
        return number + 1 + number / THINNING;
    return number + 1;
}

static void tell_of_gaps(const sweep *state, pp_fault_kind kind, uint64_t whole) {
    char text[128];
    snprintf(text, sizeof text, "to save time, the %s sweep only sampled the points after %" PRIu64,
             pp_fault_name(kind), whole);
    if (state->latest)
        pp_finding_append(state->latest, "%s", text);
    else
        printf("poolproof: %s\n", text);
}

static void sweep_kind(sweep *state, pp_fault_kind kind) {
    state->seconds = state->failing_seconds = 0;
    uint64_t whole = 0, number = 1; /* no point up to `whole` has been left out */
    for (; try_point(state, (pp_fault_point){kind, number, false});
         number = next_point(state, number)) {
        try_point(state, (pp_fault_point){kind, number, true});
        whole += number == whole + 1;
    }
    if (number > whole + 1)
        tell_of_gaps(state, kind, whole);
}

bool pp_sweep_run(const pp_trial *plain, double plain_seconds, unsigned kinds, bool scheduled,
                  pp_tally *tally) {
    double ample = 0.25 + 10 * plain_seconds;
    sweep state = {.trial = *plain,
                   .tally = tally,
                   .scheduler_chances = scheduled ? SCHEDULER_CHANCES : 0,
                   .short_timeout = ample < plain->timeout ? ample : plain->timeout};
    for (pp_fault_kind kind = 0; kind < PP_FAULT_COUNT; kind++)
        if (kinds & 1U << kind)
            sweep_kind(&state, kind);
    return plain->outcome->fault_points > 0;
}
