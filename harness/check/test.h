/* One of the user's own tests: a command, and how to tell whether it passed. Tests last for as long
 * as the process. */
#ifndef POOLPROOF_CHECK_TEST_H
#define POOLPROOF_CHECK_TEST_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Each list ends with null, and may itself be null. */
typedef struct pp_test {
    char *name;
    char **command;
    char *folder;         /* null: the working folder */
    char **environment;   /* NAME=VALUE */
    char **modifications; /* NAME=OPERATION:VALUE, as CTest's ENVIRONMENT_MODIFICATION has them */
    char **labels, **resources;
    double timeout;       /* 0: the usual */
    uint64_t locks;       /* tests that share a bit do not run at once */
    const char *skipped;  /* why it is not run, or null */
    char *broken;         /* why it cannot be, or null */
    bool takes_input;     /* it gets the run's standard input */
    bool selects_gtest;   /* the command picks tests of a GoogleTest program */
    bool is_among_others; /* so it need not use the owner itself */
    bool will_fail;
    int skip_status; /* 0: none */
    char **pass_patterns, **fail_patterns, **skip_patterns;
    char **required_files;
    GPtrArray *before, *after; /* null, or the tests that set up and clean up its fixtures */
} pp_test;

/* Returns a new list of both, which the caller frees. */
char **pp_words_joined(char **first, const char *const *second);

/* A bit for `locks`. */
uint64_t pp_test_lock(const char *space, const char *name);

/* Returns this process's environment as the test changes it, which the caller frees. */
char **pp_test_environment(const pp_test *test);

/* Returns the path of the test's executable, which the caller frees; or null with errno set. */
char *pp_test_find_program(const pp_test *test);

/* Whether pp_test_judge needs the output, and may fail a status of 0. */
bool pp_test_has_patterns(const pp_test *test);

typedef enum pp_test_verdict {
    PP_TEST_PASSED,
    PP_TEST_FAILED,
    PP_TEST_SKIPPED,
} pp_test_verdict;

/* Judges a run that exited. Unless it passed, sets `*reason`, which the caller frees. */
pp_test_verdict pp_test_judge(const pp_test *test, int status, const char *output, char **reason);

/* Runs a command that lists tests. Returns what it printed on standard output; or null, and sets
 * `*problem`. The caller frees either. */
char *pp_test_run_lister(const char *folder, char **command, char **problem);

#endif
