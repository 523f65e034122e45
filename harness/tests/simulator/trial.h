/* Runs a piece of driver use in a process of its own, as a backend's, and says how it ended. */
#ifndef POOLPROOF_TESTS_SIMULATOR_TRIAL_H
#define POOLPROOF_TESTS_SIMULATOR_TRIAL_H

#include "drivers/model/simulator.h"
#include "probe/owner.h"
#include "unit.h"

#include <pthread.h>

/* Whether `use` ends in a violation whose message has `text`, with a stack; or with null, returns.
 */
bool ends_as_expected(void (*use)(void), const char *text);

_Noreturn void expectation_failed(const char *file, int line, const char *text);

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : expectation_failed(__FILE__, __LINE__, #condition))

/* Success is 0 in both APIs. */
#define OK(call) EXPECT((call) == 0)

#define DRIVER_TEST(name, text)                                                                    \
    static void use_##name(void);                                                                  \
    PP_TEST(name) {                                                                                \
        CU_ASSERT(ends_as_expected(use_##name, text));                                             \
    }                                                                                              \
    static void use_##name(void)

#define VIOLATION(name, text) DRIVER_TEST(name, text)
#define LEGAL(name) DRIVER_TEST(name, NULL)

/* Each test program defines this, which runs before each use. */
void set_up(void);

static inline uint64_t live(pp_resource resource) {
    return pp_ledger_read(resource).live;
}

static inline uint64_t pending(void) {
    return pp_simulator_count().pending;
}

pthread_t start_thread(void *(*function)(void *argument));

/* Runs `use` with standard error captured, and returns how many times `text` was written to it. */
int times_remarked(void (*use)(void), const char *text);

#endif
