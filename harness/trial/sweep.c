#include "trial/sweep.h"

#include "trial/warmth.h"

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
    pp_trial_series series;
    pp_kept_findings *findings;
    unsigned scheduler_chances;
    double short_timeout; /* for trials after the first hang, which may repeat it */
    bool hung, red, stopped;
    double seconds, failing_seconds; /* of the kind in hand; a new hang is not counted */
} sweep;

/* Under the scheduler calls come in a fixed order, and a hang is found at once. */
static pp_finding_kind run_point(sweep *state) {
    if (state->scheduler_chances) {
        pp_exploration exploration = pp_trial_exploration(&state->series.trial);
        pp_trial_share_process(&exploration, &state->series);
        pp_explore_once(&exploration);
        pp_finding_kind kind = exploration.finding->kind;
        state->seconds += state->series.trial.child->seconds;
        /* A timeout there may only mean a wait that it cannot see. */
        if (kind != PP_FINDING_INCONCLUSIVE && kind != PP_FINDING_TIMEOUT)
            return kind;
        state->scheduler_chances -= kind == PP_FINDING_TIMEOUT ? state->scheduler_chances : 1;
    }
    pp_finding_kind kind = pp_trial_run(&state->series.trial);
    state->seconds += state->series.trial.child->seconds;
    return kind;
}

/* Returns whether the fault fired. */
static bool try_point(sweep *state, pp_fault_point point) {
    pp_trial *trial = &state->series.trial;
    const pp_finding *finding = &trial->child->finding;
    double before = state->seconds;
    trial->fault = point;
    /* A point may take several runs to judge, and the last need not get as far as the fault. */
    trial->child->fault_fired = 0;
    trial->timeout = state->hung ? state->short_timeout : trial->plan->timeout;
    pp_finding_kind kind = run_point(state);
    /* A race may come before the fault, and must not hide what follows it. */
    while (kind == PP_FINDING_RACE &&
           pp_kept_add(state->findings, finding,
                       trial->child->fault_fired ? point : (pp_fault_point){0}))
        kind = run_point(state);
    bool new_hang = kind == PP_FINDING_TIMEOUT && !pp_kept_has_like(state->findings, finding);
    /* A timeout that was cut short proves no hang of its own. */
    if (new_hang && trial->timeout < trial->plan->timeout) {
        trial->timeout = trial->plan->timeout;
        kind = run_point(state);
    }
    bool fired = trial->child->fault_fired;
    trial->outcome->fault_points += fired;
    /* A scenario may skip because the fault left it a smaller pool. */
    if (kind == PP_FINDING_NONE || kind == PP_FINDING_SKIP)
        return fired;
    pp_kept_add(state->findings, finding, fired ? point : (pp_fault_point){0});
    state->hung |= kind == PP_FINDING_TIMEOUT;
    state->red |= pp_finding_is_failure(kind);
    state->stopped |= kind == PP_FINDING_NOT_RUN;
    if (pp_finding_is_failure(kind) && !new_hang)
        state->failing_seconds += state->seconds - before;
    return fired;
}

static uint64_t next_point(const sweep *state, uint64_t number) {
    if (state->failing_seconds > failing_seconds_allowed)
        return number * 2;
    pp_profile profile = state->series.trial.plan->profile;
    if (state->red && state->seconds > budgets[profile].red_seconds)
        return number + 1 + number / budgets[profile].red_thinning;
    if (number >= budgets[profile].points || state->seconds > budgets[profile].seconds)
        return number + 1 + number / THINNING;
    return number + 1;
}

/* When a step that skips points goes past the last call, smaller steps find the end: the calls of
 * teardown come last, and deserve their share. */
static void sweep_kind(sweep *state, pp_fault_kind kind) {
    state->seconds = state->failing_seconds = 0;
    uint64_t reached = 0, too_far = UINT64_MAX;
    while (reached + 1 < too_far && !state->stopped && !state->series.trial.outcome->winding_up) {
        uint64_t number = reached ? next_point(state, reached) : 1;
        if (number >= too_far)
            number = reached + (too_far - reached) / 2;
        if (try_point(state, (pp_fault_point){kind, number, false})) {
            try_point(state, (pp_fault_point){kind, number, true});
            state->series.trial.outcome->points_left_out += 2 * (number - reached - 1);
            reached = number;
        } else {
            too_far = number;
        }
    }
}

bool pp_sweep_run(const pp_trial *plain, double plain_seconds, unsigned kinds, bool scheduled,
                  pp_kept_findings *findings) {
    double ample = 0.25 + 10 * plain_seconds;
    sweep state = {.series = {*plain, PP_SERIES_CREDIT},
                   .findings = findings,
                   .scheduler_chances = scheduled ? SCHEDULER_CHANCES : 0,
                   .short_timeout = ample < plain->timeout ? ample : plain->timeout};
    if (!plain->schedule_memory)
        state.series.trial.schedule_memory = pp_warmth_schedule();
    for (pp_fault_kind kind = 0; kind < PP_FAULT_COUNT; kind++)
        if (kinds & 1U << kind)
            sweep_kind(&state, kind);
    pp_child_dismiss(plain->child);
    return plain->outcome->fault_points > 0;
}
