/* A journal, read: its runs, with their shards merged, and the last word on each planned case.
 * Every report and the exit code are made from this alone. It keeps little of each case in memory,
 * and goes back to the file for the rest. */
#ifndef POOLPROOF_REPORTS_RECORD_H
#define POOLPROOF_REPORTS_RECORD_H

#include "reports/status.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* The component whose clauses bind the driver, and not the backend. */
#define PP_DRIVER_COMPONENT "driver"

typedef enum pp_change {
    PP_CHANGE_NONE,
    PP_CHANGE_NEW_FAILURE, /* red now, and earlier not there, not red, or red in another way */
    PP_CHANGE_FIXED,
} pp_change;

typedef struct pp_record_case {
    char *id;
    size_t file_length; /* the id is the file, a slash, and the name */
    uint64_t position;  /* in the whole plan */
    json_t *covers;     /* clause ids; may be null */
    pp_case_status status;
    pp_change change;
    bool unfinished;   /* it has had fewer runs than --repeat asked for */
    bool plain;        /* its result has no findings, output, series or programs */
    bool has_untested; /* its result lists clauses that it covers and did not test */
    bool of_driver;    /* it tests the driver, and says nothing of the backend */
    double seconds;
    uint64_t runs, skips, failures;
    off_t offset;  /* of its result in the journal; 0 if it has none */
    char *problem; /* set where this stands for a gap in the run, such as a missing shard */
} pp_record_case;

typedef struct pp_record_run {
    json_t *header;  /* of its first shard */
    json_t *clauses; /* from id to the clause's record, in the contract's order */
    char *label;     /* tells it from the record's other runs, as in "tbb" */
    bool strict;
    bool partial;                    /* it was not the whole shipped suite */
    bool owner_loaded, owner_missed; /* by some of its checked tests */
    double seconds;                  /* summed over its shards */
    pp_record_case *cases;           /* in the plan's order */
    size_t case_count;
    json_t *places; /* from id to index in `cases` */
    json_t *code;   /* from the path of each file of code that it loaded to the file's hash */
    json_t *shards; /* from the number of each shard seen to whether it ended well */
} pp_record_run;

typedef struct pp_record {
    FILE *file;
    off_t length;       /* without a torn last line */
    bool merged;        /* written by `poolproof report`, so every shard should be there */
    json_t *comparison; /* the "comparison" record, or null */
    pp_record_run *runs;
    size_t run_count;
} pp_record;

typedef struct pp_totals {
    size_t statuses[PP_CASE_STATUS_COUNT];
    size_t tallies[PP_TALLY_COUNT];
    size_t cases, driver_cases, driver_passes;
    bool incomplete; /* the exit code is also PP_EXIT_INCOMPLETE for a run that is only undecided */
    double seconds;
    pp_exit_code exit_code;
} pp_totals;

/* Reads the journal in `folder`. Returns false, having said why, if it is missing, damaged or too
 * new; a torn last line is none of those. Free the record either way. */
bool pp_record_read(pp_record *record, const char *folder);
void pp_record_free(pp_record *record);

/* Whether it is only a run that was stopped before it had a plan, and so has nothing to go on from.
 */
bool pp_record_is_unplanned(const pp_record *record);

/* Whether `check --owner` has proved to name a library that none of the run's tests loads. */
bool pp_record_lacks_owner(const pp_record_run *run);

/* Of two objects like a run's `code`, returns a path in the first whose hash the second lacks, or
 * null. */
const char *pp_record_find_other_code(json_t *code, json_t *known);

/* Returns null for an id that the run did not plan. */
pp_record_case *pp_record_find(const pp_record_run *run, const char *id);

/* Returns a new reference to the case's "result" record. A case that has not run gets one that says
 * so. */
json_t *pp_record_result(const pp_record *record, const pp_record_case *entry);

/* The same, but always as the journal has it, even if unfinished; null if it has none. */
json_t *pp_record_saved_result(const pp_record *record, const pp_record_case *entry);

/* Whether the case, which may be null, passed or failed. */
bool pp_record_has_answer(const pp_record *record, const pp_record_case *entry);

pp_totals pp_record_totals(const pp_record *record);

#endif
