/* Litmus tests: a few atomic operations in each thread, and one outcome that no interleaving gives.
 */
#ifndef POOLPROOF_TESTS_EXPLORE_LITMUS_H
#define POOLPROOF_TESTS_EXPLORE_LITMUS_H

#include <stdbool.h>

enum {
    MOST_THREADS = 4
};

/* A thread is a list of operations on x, y and z, which start at 0:
 *
 *   Wx1  store 1                    F  a fence
 *   Rx1  load                       B  a compiler barrier
 *   Ux1  add 1                      M  membarrier
 *   Cx1  a compare-and-exchange that fails
 *
 * Each is relaxed unless `.acq`, `.rel`, `.ar` or `.sc` follows. The outcome is seen if every R, U
 * and C reads the value that it names, and so do the loads of `at_end` once the threads are joined.
 */
struct litmus {
    const char *name;
    bool allowed;
    const char *threads[MOST_THREADS];
    const char *at_end;
};

/* Ends with an entry that has no name. */
extern const struct litmus litmus_tests[];

#endif
