/* Chooses each schedule's strategy, from the seed and from what earlier schedules saw. */
#ifndef POOLPROOF_EXPLORE_PORTFOLIO_H
#define POOLPROOF_EXPLORE_PORTFOLIO_H

#include "explore/readings.h"

/* Starts as zeros, but for the seed. */
typedef struct pp_portfolio {
    uint64_t seed;
    uint64_t planned;
    struct {
        uint32_t choices, sites;
    } size[2]; /* of coarse and of fine runs */
    uint16_t focus_steps[PP_FOCUS_THREADS];
    uint8_t racy_sites[PP_SITES / 8];
    uint32_t stale_site_count;
    uint16_t stale_sites[PP_KNOWN_SITES];
    pp_readings readings;
} pp_portfolio;

void pp_portfolio_plan(pp_portfolio *portfolio, pp_recipe *recipe);

void pp_portfolio_learn(pp_portfolio *portfolio, const pp_recipe *recipe,
                        const pp_schedule_result *result);

#endif
