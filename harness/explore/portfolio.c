/* No one strategy finds every kind of bug soon, so they take turns; probe/scheduler/strategy.c says
 * what each is good at. The options vary independently of the turn. */
#include "explore/portfolio.h"

#include <string.h>
#include <sys/param.h>

static const struct turn {
    pp_strategy strategy;
    uint32_t least_depth, most_depth;
} turns[] = {
    {PP_STRATEGY_WALK, 0, 4},  {PP_STRATEGY_READS, 0, 0},   {PP_STRATEGY_POS, 0, 0},
    {PP_STRATEGY_READS, 0, 0}, {PP_STRATEGY_SITE, 0, 0},    {PP_STRATEGY_DELAY, 1, 1},
    {PP_STRATEGY_READS, 0, 0}, {PP_STRATEGY_UNIFORM, 0, 0}, {PP_STRATEGY_PCT, 0, 1},
    {PP_STRATEGY_PATH, 0, 0},  {PP_STRATEGY_DELAY, 2, 2},   {PP_STRATEGY_UNIFORM, 0, 0},
    {PP_STRATEGY_PCT, 2, 2},   {PP_STRATEGY_READS, 0, 0},   {PP_STRATEGY_POS, 0, 0},
    {PP_STRATEGY_SITE, 0, 0},  {PP_STRATEGY_UNIFORM, 0, 0}, {PP_STRATEGY_PCT, 3, 6},
    {PP_STRATEGY_DELAY, 1, 4},
};

#define TURNS (sizeof turns / sizeof turns[0])

/* A bug that has outlasted many rounds probably needs many switches, so from then on every other
 * round is of these. */
#define SHALLOW_ROUNDS 14
static const struct turn deep_turns[] = {
    {PP_STRATEGY_WALK, 1, 3},
    {PP_STRATEGY_PCT, 3, 8},
    {PP_STRATEGY_WALK, 2, 4},
    {PP_STRATEGY_DELAY, 3, 8},
};

static bool is_deep(uint64_t number) {
    uint64_t round = number / TURNS;
    return round > SHALLOW_ROUNDS && round % 2;
}

static const struct turn *turn_of(uint64_t number) {
    if (is_deep(number))
        return &deep_turns[number % (sizeof deep_turns / sizeof deep_turns[0])];
    return &turns[number % TURNS];
}

/* A bounded spin must sometimes run out, so that its thread goes to sleep, and sometimes not. */
static const uint32_t patiences[] = {8, 64, UINT32_MAX, UINT32_MAX};

static uint32_t draw_flags(uint64_t *state) {
    /* The share of schedules that have each option. Half hold a thread back as it goes to sleep,
     * which is where a wake-up is lost; a quarter consider every access, racy or not. */
    static const struct {
        uint32_t flag, chances, in;
    } odds[] = {
        {PP_RECIPE_FINE, 1, 4},     {PP_RECIPE_EAGER, 2, 3}, {PP_RECIPE_LINGER, 3, 4},
        {PP_RECIPE_SPURIOUS, 1, 5}, {PP_RECIPE_DOZE, 1, 2},  {PP_RECIPE_DITHER, 1, 4},
        {PP_RECIPE_STALE, 1, 2},    {PP_RECIPE_LAG, 1, 3},
    };
    uint32_t flags = 0;
    for (size_t index = 0; index < sizeof odds / sizeof odds[0]; index++)
        if (pp_draw(state, odds[index].in) < odds[index].chances)
            flags |= odds[index].flag;
    return flags;
}

void pp_portfolio_plan(pp_portfolio *portfolio, pp_recipe *recipe) {
    uint64_t number = portfolio->planned++;
    const struct turn *turn = turn_of(number);
    uint64_t state = pp_mix(portfolio->seed, number);
    recipe->seed = state;
    recipe->strategy = turn->strategy;
    recipe->depth = turn->least_depth + pp_draw(&state, turn->most_depth - turn->least_depth + 1);
    recipe->patience = patiences[pp_draw(&state, sizeof patiences / sizeof patiences[0])];
    /* The first run has nothing to go on, and is there to learn which accesses race. */
    recipe->flags =
        number ? draw_flags(&state) : PP_RECIPE_FINE | PP_RECIPE_EAGER | PP_RECIPE_LINGER;
    /* In lock-free code, many switches show little unless a thread is held at its exchange. */
    if (is_deep(number) && pp_draw(&state, 3))
        recipe->flags |= PP_RECIPE_DITHER;

    recipe->lagging = 0;
    if (recipe->flags & PP_RECIPE_LAG && portfolio->stale_site_count)
        recipe->lagging = portfolio->stale_sites[pp_draw(&state, portfolio->stale_site_count)];
    memset(recipe->wishes, 0, sizeof recipe->wishes);
    if (recipe->strategy == PP_STRATEGY_READS)
        pp_readings_wish(&portfolio->readings, &state, recipe->wishes);

    bool fine = recipe->flags & PP_RECIPE_FINE;
    int measured = portfolio->size[fine].choices ? fine : !fine;
    recipe->choices = MAX(portfolio->size[measured].choices, 1);
    recipe->sites = MAX(portfolio->size[measured].sites, 1);

    /* A focus lasts a round, whose first turns count its steps for the uniform walks. */
    uint64_t round = pp_mix(~portfolio->seed, number / TURNS);
    recipe->focus = pp_draw(&round, UINT32_MAX);
    recipe->dilution = 1U << pp_draw(&round, 4);
    if (number % TURNS == 0)
        memset(portfolio->focus_steps, 0, sizeof portfolio->focus_steps);
    memcpy(recipe->focus_steps, portfolio->focus_steps, sizeof recipe->focus_steps);
    memcpy(recipe->racy_sites, portfolio->racy_sites, sizeof recipe->racy_sites);
}

/* Quick to rise and slow to fall: a run in which one thread finished first has few choices, and
 * switches planned within so few would never reach the end of the others. */
static uint32_t estimate(uint32_t previous, uint32_t seen) {
    return seen > previous ? seen - (previous ? (seen - previous) / 2 : 0)
                           : previous - (previous - seen) / 8;
}

void pp_portfolio_learn(pp_portfolio *portfolio, const pp_recipe *recipe,
                        const pp_schedule_result *result) {
    bool fine = recipe->flags & PP_RECIPE_FINE;
    portfolio->size[fine].choices = estimate(portfolio->size[fine].choices, result->choices);
    portfolio->size[fine].sites = estimate(portfolio->size[fine].sites, result->sites);
    for (size_t thread = 0; thread < PP_FOCUS_THREADS; thread++)
        portfolio->focus_steps[thread] =
            MAX(portfolio->focus_steps[thread], result->focus_steps[thread]);
    for (size_t index = 0; index < sizeof portfolio->racy_sites; index++)
        portfolio->racy_sites[index] |= result->racy_sites[index];
    for (size_t index = 0; index < MIN(result->stale_site_count, PP_STALE_SITES); index++)
        pp_sites_add(portfolio->stale_sites, &portfolio->stale_site_count, PP_KNOWN_SITES,
                     result->stale_sites[index]);
    pp_readings_learn(&portfolio->readings, result);
}
