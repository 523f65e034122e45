/* Delta debugging over a script's deviations. Without them a thread runs until it waits, so each
 * one removed is a preemption, or an odd choice, that the reader need not think about. */
#include "explore/shrink.h"

#include "explore/schedule_token.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    /* Shrinking stops at either of these, with the best that it has. */
    MOST_RUNS = 1500,
    MOST_SECONDS = 4,
    MOST_THREADS_TRIED = 8,
    LONGEST_ROUND = 8, /* of a spin loop, in decisions */
    /* A script longer than this is worth so many new schedules, in search of a simpler one. */
    SHORT_ENOUGH = 3,
    FRESH_RUNS = 150,
};

typedef struct shrinker {
    pp_search *search;
    unsigned runs;
    double seconds, most_for_a_run;
    bool strained;    /* the run that first failed, by its time being hurried */
    pp_recipe recipe; /* these three are of the run that first failed */
    uint64_t recipe_fingerprint;
    pp_finding original;
    pp_script best;
    uint64_t best_fingerprint;
    pp_script earlier; /* the best so far, while another failure is being shrunk */
} shrinker;

static void keep_taken(shrinker *state) {
    const pp_schedule *schedule = state->search->schedule;
    state->best.length = schedule->taken.length;
    memcpy(state->best.entries, schedule->taken.entries,
           MIN(state->best.length, PP_SCRIPT_LENGTH) * sizeof(pp_deviation));
    state->best_fingerprint = schedule->result.fingerprint;
}

static bool fails_alike(shrinker *state) {
    const pp_finding *finding = state->search->finding, *original = &state->original;
    state->runs++;
    pp_finding_kind kind = pp_search_run(state->search);
    /* A run that seems to take far longer than the first was probably suspended. */
    state->seconds += MIN(state->search->seconds, state->most_for_a_run);
    /* A failure that hurried time brings on is not the same one. */
    bool excused = state->search->schedule->result.time.strained && !state->strained;
    bool same_race =
        kind != PP_FINDING_RACE || finding->race_sites[0] + finding->race_sites[1] ==
                                       original->race_sites[0] + original->race_sites[1];
    return kind == original->kind && !excused && same_race &&
           (original->stale || !finding->stale) &&
           strncmp(finding->clause, original->clause, sizeof finding->clause) == 0 &&
           strncmp(finding->location, original->location, sizeof finding->location) == 0;
}

/* Runs the best script, less `count` deviations from `first` on. With `bridges`, the switch that
 * led to them goes straight to the thread that they led to. */
static bool fails_without(shrinker *state, uint32_t first, uint32_t count, bool bridges) {
    pp_schedule *schedule = state->search->schedule;
    const pp_script *best = &state->best;
    schedule->script.length = best->length - count;
    memcpy(schedule->script.entries, best->entries, first * sizeof(pp_deviation));
    memcpy(schedule->script.entries + first, best->entries + first + count,
           (best->length - first - count) * sizeof(pp_deviation));
    if (bridges)
        schedule->script.entries[first - 1].value = best->entries[first + count - 1].value;
    return fails_alike(state);
}

static bool has_budget(const shrinker *state) {
    return state->runs < MOST_RUNS && !state->search->abandoned && state->seconds < MOST_SECONDS;
}

/* Goes from the end, since removing a late deviation leaves the earlier ones their meaning. */
static void remove_chunks(shrinker *state, uint32_t size) {
    for (uint32_t end = state->best.length; end && has_budget(state);) {
        uint32_t count = MIN(size, end);
        end -= count;
        const pp_deviation *entries = state->best.entries;
        bool chained = end && entries[end - 1].value == entries[end].thread;
        if (fails_without(state, end, count, false) ||
            (chained && fails_without(state, end, count, true))) {
            keep_taken(state);
            end = MIN(end, state->best.length);
        }
    }
}

/* A thread that only starts the others, and need never be preempted, is scattered all through. */
static void remove_threads(shrinker *state) {
    pp_script *script = &state->search->schedule->script;
    for (uint32_t thread = 0; thread < MOST_THREADS_TRIED && has_budget(state); thread++) {
        script->length = 0;
        for (uint32_t index = 0; index < state->best.length; index++)
            if (state->best.entries[index].thread != thread)
                script->entries[script->length++] = state->best.entries[index];
        if (script->length + 1 < state->best.length && fails_alike(state))
            keep_taken(state);
    }
}

/* A stale read in a spin loop only adds a round. It can go if its thread's later deviations move
 * up.
 */
static void remove_round(shrinker *state, uint32_t place) {
    pp_script *script = &state->search->schedule->script;
    const pp_deviation *entries = state->best.entries, removed = entries[place];
    if (entries[place + 1].thread != removed.thread)
        return;
    uint64_t longest = MIN(entries[place + 1].decision - removed.decision, LONGEST_ROUND);
    for (uint64_t round = 1; round <= longest && has_budget(state); round++) {
        script->length = state->best.length - 1;
        for (uint32_t index = 0; index < script->length; index++) {
            script->entries[index] = entries[index + (index >= place)];
            if (index >= place && script->entries[index].thread == removed.thread)
                script->entries[index].decision -= round;
        }
        if (fails_alike(state)) {
            keep_taken(state);
            return;
        }
    }
}

static void minimise(shrinker *state) {
    state->search->schedule->recipe = (pp_recipe){.strategy = PP_STRATEGY_SCRIPT,
                                                  .flags = state->recipe.flags & PP_RECIPE_PATIENT};
    if (state->best.length > PP_SCRIPT_LENGTH)
        return;
    for (uint32_t before = UINT32_MAX; state->best.length < before;) {
        before = state->best.length;
        remove_threads(state);
        for (uint32_t size = before; size > 2; size = (size + 1) / 2)
            remove_chunks(state, size);
        remove_chunks(state, 2); /* a switch away and the switch back often go only together */
        remove_chunks(state, 1);
        for (uint32_t place = state->best.length; state->original.stale && place-- > 0;)
            if (place + 1 < state->best.length && state->best.length <= PP_SCRIPT_LENGTH)
                remove_round(state, place);
    }
}

/* Removing a switch shifts the steps of every loop after it, so a tangled schedule often cannot be
 * untangled. One that never had many switches may fail in the same way. */
static void try_simpler_schedules(shrinker *state, pp_portfolio *portfolio) {
    pp_recipe *recipe = &state->search->schedule->recipe;
    for (unsigned run = 0;
         run < FRESH_RUNS && state->best.length > SHORT_ENOUGH && has_budget(state); run++) {
        pp_portfolio_plan(portfolio, recipe);
        recipe->strategy = run % 4 ? PP_STRATEGY_DELAY : PP_STRATEGY_PCT;
        recipe->depth = 1 + run % 3;
        recipe->flags = (recipe->flags & ~PP_RECIPE_SPURIOUS) | PP_RECIPE_EAGER |
                        (state->recipe.flags & PP_RECIPE_PATIENT);
        if (!fails_alike(state))
            continue;
        uint64_t fingerprint = state->best_fingerprint;
        state->earlier = state->best;
        keep_taken(state);
        minimise(state);
        if (state->best.length >= state->earlier.length) {
            state->best = state->earlier;
            state->best_fingerprint = fingerprint;
        }
        run += FRESH_RUNS / 4;
    }
}

/* Runs the token just as a user would, so that the report shows what a replay will. */
static bool confirm(shrinker *state, const char *token) {
    uint32_t fingerprint;
    state->search->schedule->with_stacks = true;
    return pp_token_read(token, state->search->schedule, &fingerprint) && fails_alike(state);
}

void pp_shrink(pp_search *search, pp_portfolio *portfolio) {
    pp_schedule *schedule = search->schedule;
    char token[PP_SCHEDULE_TOKEN_SIZE];
    /* Another run of a hang would take as long again. */
    shrinker *state = search->finding->kind == PP_FINDING_TIMEOUT ? NULL : malloc(sizeof *state);
    if (!state) {
        pp_token_write(search->finding->replay, schedule->checks, NULL, 0, &schedule->recipe,
                       schedule->result.fingerprint);
        return;
    }
    state->search = search;
    state->runs = 0;
    state->seconds = 0;
    state->most_for_a_run = MAX(2 * search->seconds, 0.5);
    state->strained = schedule->result.time.strained;
    state->recipe = schedule->recipe;
    state->recipe_fingerprint = schedule->result.fingerprint;
    memcpy(&state->original, search->finding, sizeof state->original);
    keep_taken(state);

    minimise(state);
    try_simpler_schedules(state, portfolio);
    pp_token_write(token, schedule->checks, &state->best, state->best_fingerprint, &state->recipe,
                   state->recipe_fingerprint);
    if (!confirm(state, token)) {
        memcpy(search->finding, &state->original, sizeof state->original);
        if (!search->abandoned)
            pp_search_remark_not_again(search);
    }
    memcpy(search->finding->replay, token, strlen(token) + 1);
    free(state);
}
