#include "explore/readings.h"

#include <string.h>
#include <sys/param.h>

enum {
    CANDIDATES = 16,
    HAD = 8, /* a combination that a run has had counts as this many vain wishes */
    UNKNOWN = PP_KNOWN_SITES,
};

/* Returns its index, or UNKNOWN if there is no room. */
static uint16_t find_site(pp_readings *known, uint16_t site) {
    uint16_t index = 0;
    while (index < known->site_count && known->sites[index].site != site)
        index++;
    if (index == known->site_count && index < PP_KNOWN_SITES)
        known->sites[known->site_count++] = (struct pp_known_site){site, index, false};
    return index;
}

static void join_groups(pp_readings *known, uint16_t one, uint16_t other) {
    if (one == UNKNOWN || other == UNKNOWN)
        return;
    uint16_t kept = known->sites[one].group, lost = known->sites[other].group;
    for (uint32_t index = 0; kept != lost && index < known->site_count; index++)
        if (known->sites[index].group == lost)
            known->sites[index].group = kept;
}

static void add_sequence(pp_readings *known, struct pp_sequence added) {
    for (uint32_t index = 0; index < known->sequence_count; index++)
        if (memcmp(&known->sequences[index], &added, sizeof added) == 0)
            return;
    if (known->sequence_count < PP_KNOWN_SITES && added.first != UNKNOWN && added.second != UNKNOWN)
        known->sequences[known->sequence_count++] = added;
}

static uint8_t *tries_of(pp_readings *known, pp_pair first, pp_pair second) {
    return &known->tried[pp_pairs_hash(first, second) % sizeof known->tried];
}

static uint16_t find_writer(pp_readings *known, uint16_t site) {
    uint16_t index = find_site(known, site);
    if (index != UNKNOWN)
        known->sites[index].writes = true;
    return index;
}

void pp_readings_learn(pp_readings *known, const pp_schedule_result *result) {
    for (size_t index = 0; index < MIN(result->reading_count, PP_READINGS); index++) {
        const pp_reading *reading = &result->readings[index];
        uint8_t *tries = tries_of(known, reading->previous, reading->pair);
        if (*tries >= HAD)
            continue;
        *tries = HAD;
        uint16_t own = (reading->writes ? find_writer : find_site)(known, reading->pair.site);
        join_groups(known, own, find_site(known, reading->first));
        if (reading->pair.source != PP_INITIAL)
            join_groups(known, own, find_writer(known, reading->pair.source));
        if (reading->previous.site)
            add_sequence(known,
                         (struct pp_sequence){find_site(known, reading->previous.site), own});
    }
}

static pp_wish draw_wish(const pp_readings *known, uint64_t *state, uint16_t reader) {
    pp_wish wish = {.pair = {known->sites[reader].site, PP_INITIAL}};
    uint32_t writers = 0;
    for (const struct pp_known_site *other = known->sites; other < known->sites + known->site_count;
         other++) {
        if (!other->writes || other->group != known->sites[reader].group)
            continue;
        wish.rivals[writers++ % PP_RIVALS] = other->site;
        if (pp_draw(state, writers + 1) == 0)
            wish.pair.source = other->site;
    }
    /* To write again what is wished for does no harm. */
    for (int index = 0; index < PP_RIVALS; index++)
        if (wish.rivals[index] && wish.rivals[index] == wish.pair.source)
            wish.rivals[index] = wish.pair.site;
    return wish;
}

void pp_readings_wish(pp_readings *known, uint64_t *state, pp_wish wishes[PP_WISHES]) {
    uint8_t *fewest = NULL;
    for (int count = 0; known->sequence_count && count < CANDIDATES; count++) {
        struct pp_sequence sequence = known->sequences[pp_draw(state, known->sequence_count)];
        pp_wish first = draw_wish(known, state, sequence.first);
        pp_wish second = draw_wish(known, state, sequence.second);
        uint8_t *tries = tries_of(known, first.pair, second.pair);
        if (fewest && *tries >= *fewest)
            continue;
        fewest = tries;
        wishes[0] = first;
        wishes[1] = second;
    }
    if (fewest && *fewest + 1 != HAD && *fewest < UINT8_MAX)
        ++*fewest;
}
