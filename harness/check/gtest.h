/* What the checker knows of GoogleTest. It uses only its flags and its output, so any build will
 * do. */
#ifndef POOLPROOF_CHECK_GTEST_H
#define POOLPROOF_CHECK_GTEST_H

#include "check/test.h"
#include "probe/finding.h"

/* Adds a test for each that `command` would run. Returns null, or what is wrong. */
char *pp_gtest_list(char **command, GPtrArray *tests);

/* Whether the command's flags show that it runs a GoogleTest program. */
bool pp_gtest_is_selected(char **command);

/* Returns the flag that runs the tests so many times in one process, which the caller frees. */
char *pp_gtest_repeat_flag(uint64_t times);

/* Whether the output shows that the flag was heeded. */
bool pp_gtest_did_repeat(const char *output);

/* Judges the output of a run of one test that exited with status 0, as pp_test_judge does. */
pp_test_verdict pp_gtest_judge(const char *output, char **reason);

/* Gives a failed run's finding the first failure in its output, and the place of that. */
void pp_gtest_explain(const char *output, pp_finding *finding);

#endif
