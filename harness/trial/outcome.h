/* All that one case found, in memory that its process shares with the runner. It starts as zeros,
 * holds no pointers, and a case that passes touches only its first page. */
#ifndef POOLPROOF_TRIAL_OUTCOME_H
#define POOLPROOF_TRIAL_OUTCOME_H

#include "clock/running_time.h"
#include "clock/time_limit.h"
#include "probe/checks.h"
#include "probe/finding.h"
#include "probe/shm_list.h"

#include <stdarg.h>
#include <stdio.h>

/* As a case's `replay`, asks for a soak: one process runs the body over and over, for what shows
 * only with age or once in many runs. A generated case takes it for a long round of a campaign. */
#define PP_SOAK "soak"

/* Begins the `replay` of a finding that took a controlled schedule and no fault. */
#define PP_EXPLORED "x-"

enum {
    PP_OUTCOME_FINDINGS = 16,
    PP_OUTCOME_SERIES = 4,
    PP_SERIES_POINTS = 32,
    PP_OUTCOME_GOALS = 256
};

/* A resource measured against the number of operations, by a plateau check. */
typedef struct pp_series {
    char name[32];
    uint32_t length;
    struct {
        uint64_t operations, live;
    } points[PP_SERIES_POINTS];
} pp_series;

/* An operation or a state of a model, and how often the case's programs got to it. */
typedef struct pp_goal {
    char name[55]; /* empty for one that does not apply */
    bool is_state;
    _Atomic uint64_t count;
} pp_goal;

typedef struct pp_outcome {
    /* When it is spent, the worker sends PP_SIGNAL_TIMEOUT. It is renewed for each run of a body.
     */
    pp_time_limit limit;
    pp_running_clock clock;
    /* Set when the case has run to its end. A process that ends with neither this nor a finding has
     * not passed. */
    _Atomic uint32_t finished;
    /* The supervisor sets the first when a run's time is up. It then waits only for a case that has
     * set the second, because it has something to report and will end soon. */
    _Atomic bool winding_up, worth_waiting;
    uint32_t threads;  /* the most that one schedule saw */
    bool instrumented; /* some code let the scheduler see its memory accesses */
    uint64_t schedules, distinct_schedules, fault_points;
    uint64_t schedules_wanted; /* set only if time ran out before that many had run */
    uint64_t free_runs;        /* on free-running threads, in place of schedules */
    uint64_t points_left_out;  /* at least this many, to save time */
    uint64_t findings_left_out;
    _Atomic uint64_t clean_ends; /* trials that passed by ending as the backend declares */
    uint64_t programs, programs_left_out;
    _Atomic size_t loaded_length;
    bool keeps_state; /* the plain run left something, which proved to be no leak */
    bool hurried;     /* the leak check is to accuse at once: a later trial will make sure */
    bool owner_loaded, owner_missed; /* by one of many checked tests; neither if it is not known */
    char doubt[512];  /* why the case is inconclusive if it does not fail; empty if it is not */
    pp_checks checks; /* that its schedules still make */
    uint32_t series_count;
    pp_series series[PP_OUTCOME_SERIES];
    char untested[4096]; /* clauses of a model that no program can try here, with spaces between */
    pp_goal goals[PP_OUTCOME_GOALS];
    /* Those in use come first. Only a sweep or a model fills more than one. */
    pp_finding findings[PP_OUTCOME_FINDINGS];
    char loaded[1 << 20]; /* paths: see trial/loaded_files.h */
    /* This alone is kept from case to case, for as long as the worker lives. */
    pp_shm_list shm_files;
} pp_outcome;

/* Sets `doubt`, unless there is one. */
__attribute__((format(printf, 2, 3))) static inline void pp_outcome_doubt(pp_outcome *outcome,
                                                                          const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!*outcome->doubt)
        vsnprintf(outcome->doubt, sizeof outcome->doubt, format, arguments);
    va_end(arguments);
}

#endif
