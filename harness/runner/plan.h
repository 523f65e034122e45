/* The plan: every case that the scenario files declare, and which of them are selected. */
#ifndef POOLPROOF_RUNNER_PLAN_H
#define POOLPROOF_RUNNER_PLAN_H

#include "runner/discover.h"
#include "runner/job.h"

/* A case must match one word of each list that has any, and none of `excludes`. */
typedef struct pp_selection {
    pp_words paths, filters, excludes, tags, clauses;
    uint64_t shard_index, shard_count; /* the index counts from 1; both are 0 for no shard */
} pp_selection;

typedef struct pp_planned {
    char *id;
    size_t file_length;
    const pp_source *source;
    uint64_t index, name_hash; /* within its file */
    double timeout;            /* the scenario's own, or 0 */
    uint64_t locks;            /* cases that share a bit do not run at once */
    json_t *covers;            /* null if it covers nothing */
    char *error;               /* set if it cannot run, as when it stands for a broken file */
    char *output;              /* that came with the error; may be null */
    uint64_t file_cases;       /* how many its file declares */
    bool killed;               /* the error is that its file's worker was killed from outside */
    bool generated;
    bool selected;
    bool excluded;     /* it would have been selected but for --exclude */
    uint64_t position; /* among the selected, over all shards */
} pp_planned;

typedef struct pp_plan {
    pp_sources sources;
    pp_planned *declared;
    size_t declared_count;
    size_t selected_count;
    pp_planned **cases; /* those selected that fall in this shard */
    size_t case_count;
} pp_plan;

/* Loads each file in a watched worker. Returns false, having said why, if that is interrupted or
 * nothing is selected. Free the plan either way. */
bool pp_plan_make(pp_plan *plan, const pp_setup *setup, const pp_selection *selection);

/* The same for sources that are already in the plan. */
bool pp_plan_list(pp_plan *plan, const pp_setup *setup, const pp_selection *selection);

void pp_plan_free(pp_plan *plan);
void pp_selection_free(pp_selection *selection);

/* Returns the task that runs a case for the `round`th time, counting from 0. */
pp_task pp_plan_task(const pp_planned *planned, const pp_setup *setup, uint64_t round);

#endif
