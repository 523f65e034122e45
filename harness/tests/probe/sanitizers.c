/* Each sanitizer's report becomes a finding. The reports in this test's output are expected. */
#include "fixture.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#ifdef SANITIZES_ADDRESS
static void use_after_free(void) {
    char *block = malloc(8), *copy = hide(block);
    free(block);
    *(volatile char *)copy = 1;
}

PP_TEST(a_use_after_free_is_a_crash) {
    CU_ASSERT(is_finding(run_body(use_after_free), PP_FINDING_CRASH, "heap-use-after-free"));
}

static void leak_blocks(void) {
    for (int i = 0; i < 10; i++)
        hide(malloc(100));
}

PP_TEST(leak_sanitizer_runs_before_a_trial_ends) {
    CU_ASSERT(is_finding(run_body(leak_blocks), PP_FINDING_LEAK, "leaked in"));
}
#endif

#ifdef SANITIZES_UNDEFINED
static void overflow(void) {
    volatile int largest = INT_MAX;
    largest = largest + 1;
}

PP_TEST(undefined_behaviour_is_a_crash) {
    CU_ASSERT(is_finding(run_body(overflow), PP_FINDING_CRASH, "UndefinedBehaviorSanitizer"));
}
#endif

#ifdef SANITIZES_THREAD
static volatile int contested;
static _Atomic bool written;

static void *write_contested(void *unused) {
    contested = 1;
    atomic_store_explicit(&written, true, memory_order_relaxed);
    return unused;
}

static void race(void) {
    pthread_t other;
    pthread_create(&other, NULL, write_contested, NULL);
    while (!atomic_load_explicit(&written, memory_order_relaxed))
        sched_yield();
    contested = 2;
    pthread_join(other, NULL);
}

PP_TEST(a_data_race_is_a_crash) {
    CU_ASSERT(is_finding(run_body(race), PP_FINDING_CRASH, "ThreadSanitizer: data race"));
}
#endif
