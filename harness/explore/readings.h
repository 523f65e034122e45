/* Remembers what steps have read from which, and wishes for combinations that no run has had. */
#ifndef POOLPROOF_EXPLORE_READINGS_H
#define POOLPROOF_EXPLORE_READINGS_H

#include "probe/scheduler/shared_schedule.h"

enum {
    PP_KNOWN_SITES = 512
};

/* Starts as zeros. */
typedef struct pp_readings {
    uint32_t site_count, sequence_count;
    struct pp_known_site {
        uint16_t site;
        uint16_t group; /* sites that have used one object are in the same */
        bool writes;
    } sites[PP_KNOWN_SITES];
    /* Two sites that a thread has used one after the other, as indexes of the above. */
    struct pp_sequence {
        uint16_t first, second;
    } sequences[PP_KNOWN_SITES];
    uint8_t tried[1 << 15]; /* by the hash of two pairs: how often they were had or wished for */
} pp_readings;

void pp_readings_learn(pp_readings *known, const pp_schedule_result *result);

/* Leaves `wishes` as they are if it knows of nothing to wish for. `state` is for pp_draw. */
void pp_readings_wish(pp_readings *known, uint64_t *state, pp_wish wishes[PP_WISHES]);

#endif
