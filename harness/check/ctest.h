/* Reads a build folder's CTest tests. */
#ifndef POOLPROOF_CHECK_CTEST_H
#define POOLPROOF_CHECK_CTEST_H

#include "check/test.h"

/* Adds the tests that ctest would run there with `arguments`, each after those that it depends on.
 * Returns null, or what is wrong. */
char *pp_ctest_list(const char *folder, char **arguments, GPtrArray *tests);

#endif
