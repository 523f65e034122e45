/* Small programs for `poolproof explore`, each of which has a bug unless it is run as its twin. */
#ifndef POOLPROOF_TESTS_EXPLORE_SPECIMEN_H
#define POOLPROOF_TESTS_EXPLORE_SPECIMEN_H

#undef NDEBUG
#include <assert.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

extern bool buggy;

/* `group` says what must be seen to find the bug: "calls", or "memory" accesses as well. The other
 * groups are slow, or have tests of their own. */
void add_specimen(const char *group, const char *name, void (*run)(void));

#define SPECIMEN(group, name)                                                                      \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        add_specimen(#group, #name, name);                                                         \
    }                                                                                              \
    static void name(void)

/* Starts `count` threads that run `body`, and returns the last. */
pthread_t start(int count, void (*body)(void));
void join_all(void);

/* Starts a thread for each, and joins all. */
void race(void (*first)(void), void (*second)(void));

struct timespec seconds_ahead(clockid_t clock, int seconds);
int64_t nanoseconds(void);

#ifdef __cplusplus
}
#endif

#endif
