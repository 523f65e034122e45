/* Which of the memory model's checks a schedule makes. All zeros makes them all. A case that has
 * reported such a failure goes on without that check, so that it hides no other failure. */
#ifndef POOLPROOF_PROBE_CHECKS_H
#define POOLPROOF_PROBE_CHECKS_H

#include "probe/finding.h"

enum {
    PP_EXCUSED_SITES = 8
};

typedef struct pp_checks {
    bool no_races, no_stale_reads;
    uint16_t excused_count;
    uint16_t excused[PP_EXCUSED_SITES]; /* sites whose races are known */
} pp_checks;

/* If so, the order of plain accesses cannot matter, and none needs to be a step. */
static inline bool pp_checks_find_every_race(const pp_checks *checks) {
    return !checks->no_races && !checks->excused_count;
}

static inline bool pp_checks_excuse_race(const pp_checks *checks, uint32_t site) {
    for (uint32_t index = 0; index < checks->excused_count && index < PP_EXCUSED_SITES; index++)
        if (checks->excused[index] == site)
            return true;
    return checks->no_races;
}

/* Drops the check that gave `finding`. Returns false if none of these did. */
static inline bool pp_checks_go_past(pp_checks *checks, const pp_finding *finding) {
    if (finding->kind == PP_FINDING_RACE && !checks->no_races) {
        checks->no_races = checks->excused_count + 2 > PP_EXCUSED_SITES;
        for (int index = 0; index < 2 && !checks->no_races; index++)
            checks->excused[checks->excused_count++] = finding->race_sites[index];
        return true;
    }
    bool drops = pp_finding_is_failure(finding->kind) && finding->stale && !checks->no_stale_reads;
    checks->no_stale_reads |= drops;
    return drops;
}

#endif
