/* A library that is never instrumented, and synchronises with nothing but its own atomics. */
#ifndef POOLPROOF_TESTS_EXPLORE_UNSEEN_LIBRARY_H
#define POOLPROOF_TESTS_EXPLORE_UNSEEN_LIBRARY_H

#include <stdatomic.h>
#include <stdbool.h>

bool library_try_lock(void);
void library_unlock(void);

/* A flag of the library's own. */
void library_raise(void);
bool library_is_raised(void);

/* A release store. */
void library_set(atomic_int *flag);

/* Runs `task` on a thread that the library has started earlier, and waits for it. */
void library_start(void);
void library_run(void (*task)(void));
void library_stop(void);

#endif
