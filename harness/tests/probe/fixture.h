/* Runs a C function as a case, on a backend's account, as the runner would run a scenario. */
#ifndef POOLPROOF_TESTS_PROBE_FIXTURE_H
#define POOLPROOF_TESTS_PROBE_FIXTURE_H

#include "trial/case.h"
#include "unit.h"

/* For a function that a test looks for in a stack. */
#if defined(__clang__)
#define TRACED __attribute__((noinline, disable_tail_calls))
#else
#define TRACED __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define CACHE_CLAUSE "cache.teardown"
#define POOL_CLAUSE "pool.destroy.joins"

typedef struct fixture {
    void (*body)(void); /* runs with PP_OWNER_CACHE */
    bool shares_workers;
    pp_case_plan plan; /* the timeout is generous unless set */
} fixture;

/* The outcome is valid until the next call. */
const pp_outcome *run_fixture(fixture setup);

/* The first finding of a case that has only a plain run. */
const pp_finding *run_body(void (*body)(void));

/* Each of these prints the finding when it returns false. */
bool is_finding(const pp_finding *finding, pp_finding_kind kind, const char *message);
bool passes(const pp_outcome *outcome);

/* Whether a note holds `text` and, unless it is null, has `function` in its stack. */
bool has_note(const pp_finding *finding, const char *text, void (*function)(void));

/* Ends the case as a scenario's failed check does. */
_Noreturn void fail_check(const char *message);

/* Returns `pointer`, without the compiler or the analyser knowing it. */
void *hide(void *pointer);

/* Starts a detached thread that runs `function`, and returns once it has begun. */
void start_detached(void (*function)(void));

_Noreturn void block_for_ever(void);

#endif
