/* Fault sweeps and their replay, on free-running threads and under the scheduler. */
#include "fixture.h"
#include "probe/fault.h"
#include "probe/schedule.h"

#include <hwloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define DRIVER (1U << PP_FAULT_DRIVER)
#define MALLOC (1U << PP_FAULT_MALLOC)
#define THREAD_START (1U << PP_FAULT_THREAD_START)

static const pp_outcome *sweep(void (*body)(void), unsigned kinds) {
    return run_fixture((fixture){.body = body, .plan.sweeps = kinds});
}

static const pp_finding *replay(void (*body)(void), const char *token) {
    return run_fixture((fixture){.body = body, .plan.replay = token})->findings;
}

static bool call_fails(void) {
    return pp_fault_fires(PP_FAULT_DRIVER, "aDriverCall");
}

static void make_five_calls(void) {
    for (int i = 0; i < 5; i++)
        call_fails();
    pp_owner_swap(PP_OWNER_HARNESS);
    if (call_fails())
        fail_check("the harness's own call was failed");
}

PP_TEST(each_call_is_failed_once_and_persistently) {
    const pp_outcome *outcome = sweep(make_five_calls, DRIVER | THREAD_START);
    CU_ASSERT(passes(outcome));
    CU_ASSERT_EQUAL(outcome->fault_points, 10);
}

PP_TEST(a_sweep_that_fires_nothing_is_inconclusive) {
    CU_ASSERT(is_finding(sweep(make_five_calls, THREAD_START)->findings, PP_FINDING_INCONCLUSIVE,
                         "no thread_start call"));
}

static void fail_plainly(void) {
    call_fails();
    fail_check("always wrong");
}

PP_TEST(a_failed_plain_run_is_not_swept) {
    const pp_outcome *outcome = sweep(fail_plainly, DRIVER);
    CU_ASSERT_STRING_EQUAL(outcome->findings[0].message, "always wrong");
    CU_ASSERT_STRING_EQUAL(outcome->findings[0].replay, "");
    CU_ASSERT_EQUAL(outcome->fault_points, 0);
}

TRACED static void crash_on_failure(void) {
    if (call_fails())
        *(volatile int *)hide((void *)16) = 1;
}

TRACED static void leak_on_failure(void) {
    int descriptor = eventfd(0, 0);
    if (!call_fails())
        close(descriptor);
}

static void retry_once(void) {
    bool failed = call_fails();
    if (failed && call_fails())
        fail_check("gave up");
}

static void have_three_bugs(void) {
    for (int i = 0; i < 3; i++)
        crash_on_failure();
    leak_on_failure();
    retry_once();
}

PP_TEST(a_sweep_goes_on_and_keeps_distinct_findings) {
    fixture setup = {.body = have_three_bugs, .plan = {.sweeps = DRIVER}};
    for (int free_running = 0; free_running < 2; free_running++) {
        setup.plan.no_scheduler = free_running;
        const pp_finding *findings = run_fixture(setup)->findings;
        CU_ASSERT(is_finding(&findings[0], PP_FINDING_CRASH, "at driver point 1 (once): crashed"));
        CU_ASSERT(has_note(&findings[0], "failed aDriverCall at", crash_on_failure));
        CU_ASSERT(has_note(&findings[0], "more fault point", NULL));
        const pp_finding *leak = findings;
        while (leak->kind == PP_FINDING_CRASH)
            leak++;
        CU_ASSERT(is_finding(leak, PP_FINDING_LEAK, "point 4 (once): leaked 1 descriptor"));
        CU_ASSERT(has_note(leak, "failed aDriverCall at", leak_on_failure));
        CU_ASSERT(is_finding(leak + 1, PP_FINDING_CHECK, "point 4 (persistent): gave up"));
        CU_ASSERT(has_note(leak + 1, "1 more fault point failed", NULL));
        CU_ASSERT_EQUAL(leak[2].kind, PP_FINDING_NONE);
    }
}

PP_TEST(each_finding_replays_from_its_token) {
    static pp_finding found[PP_OUTCOME_FINDINGS];
    memcpy(found, sweep(have_three_bugs, DRIVER)->findings, sizeof found);
    CU_ASSERT_NOT_EQUAL(found[2].kind, PP_FINDING_NONE);
    for (const pp_finding *each = found; each->kind != PP_FINDING_NONE; each++)
        CU_ASSERT(is_finding(replay(have_three_bugs, each->replay), each->kind, each->message));
}

PP_TEST(a_replay_says_when_it_diverges_or_its_token_is_malformed) {
    CU_ASSERT(is_finding(replay(make_five_calls, "d5o"), PP_FINDING_NONE, ""));
    CU_ASSERT(is_finding(replay(make_five_calls, "d6o"), PP_FINDING_INCONCLUSIVE, "diverged"));
    static const char *const malformed[] = {
        "d", "d0o", "d1", "d-1o", "q1o", "d1oo", "x1o", "-", "d99999999999999999999o"};
    for (size_t i = 0; i < sizeof malformed / sizeof malformed[0]; i++)
        CU_ASSERT(is_finding(replay(make_five_calls, malformed[i]), PP_FINDING_ERROR, "malformed"));
}

static void leak_after_lasting_state(void) {
    static bool prepared;
    for (int i = 0; i < 3 && !prepared; i++)
        call_fails();
    if (!prepared)
        eventfd(0, 0);
    prepared = true;
    leak_on_failure();
}

PP_TEST(calls_that_only_the_first_run_makes_hide_no_leak) {
    const pp_finding *finding = sweep(leak_after_lasting_state, DRIVER)->findings;
    CU_ASSERT(is_finding(finding, PP_FINDING_LEAK, "leaked 1 descriptor"));
    CU_ASSERT(has_note(finding, "injected fault", leak_on_failure));
}

static void hang_on_any_failure(void) {
    for (int i = 0; i < 5; i++)
        if (call_fails())
            block_for_ever();
}

PP_TEST(only_the_first_hang_of_a_sweep_gets_the_whole_timeout) {
    fixture setup = {.body = hang_on_any_failure,
                     .plan = {.sweeps = DRIVER, .no_scheduler = true, .timeout = 1}};
    const pp_outcome *outcome = run_fixture(setup);
    CU_ASSERT(is_finding(outcome->findings, PP_FINDING_TIMEOUT, "point 1 (once): timed out"));
    CU_ASSERT(has_note(outcome->findings, "more fault points failed", NULL));
    CU_ASSERT_EQUAL(outcome->findings[1].kind, PP_FINDING_NONE);
}

static void die_silently_on_failure(void) {
    if (call_fails())
        raise(SIGKILL);
}

PP_TEST(a_trial_that_is_killed_still_names_its_point) {
    fixture setup = {.body = die_silently_on_failure,
                     .plan = {.sweeps = DRIVER, .no_scheduler = true}};
    CU_ASSERT(
        is_finding(run_fixture(setup)->findings, PP_FINDING_CRASH, "point 1 (once): sent SIGKILL"));
}

static void *idle(void *unused) {
    return unused;
}

TRACED static void start_unchecked(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, idle, NULL) != 0)
        fail_check("no thread");
    pthread_join(thread, NULL);
}

PP_TEST(thread_starts_are_swept) {
    const pp_finding *finding = sweep(start_unchecked, THREAD_START)->findings;
    CU_ASSERT(is_finding(finding, PP_FINDING_CHECK, "thread_start point 1 (once): no thread"));
    CU_ASSERT(has_note(finding, "failed pthread_create at", start_unchecked));
}

static sem_t asked, answered;

static void answer(void) {
    while (sem_wait(&asked) == 0)
        sem_post(&answered);
}

static void start_thread_on_loading(void *unused) {
    (void)unused;
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    start_detached(answer);
}

static void rely_on_that_thread(void) {
    sem_post(&asked);
    sem_wait(&answered);
    make_five_calls();
}

PP_TEST(a_backend_that_starts_threads_as_it_loads_is_swept_but_not_explored) {
    fixture setup = {.body = rely_on_that_thread,
                     .plan = {.load = start_thread_on_loading, .sweeps = DRIVER}};
    const pp_outcome *outcome = run_fixture(setup);
    CU_ASSERT(passes(outcome));
    CU_ASSERT_EQUAL(outcome->fault_points, 10);
#ifndef PP_SANITIZED
    setup.plan.explore = true;
    CU_ASSERT(is_finding(run_fixture(setup)->findings, PP_FINDING_INCONCLUSIVE, "as it loads"));
#endif
}

TRACED static void allocate_two(void) {
    void *first = hide(malloc(24));
    void *second = hide(calloc(1, 8));
    if (second)
        free(first);
    free(second);
}

#ifdef PP_SANITIZED
PP_TEST(a_phase_that_is_off_is_named_in_a_skip) {
    CU_ASSERT(is_finding(sweep(allocate_two, MALLOC)->findings, PP_FINDING_SKIP, "malloc sweep"));
    CU_ASSERT(
        is_finding(run_fixture((fixture){.body = allocate_two, .plan.explore = true})->findings,
                   PP_FINDING_SKIP, "turns off the scheduler"));
    CU_ASSERT(
        is_finding(sweep(retry_once, MALLOC | DRIVER)->findings, PP_FINDING_CHECK, "gave up"));
}
#else
PP_TEST(allocations_are_swept) {
    const pp_outcome *outcome = sweep(allocate_two, MALLOC);
    CU_ASSERT(is_finding(outcome->findings, PP_FINDING_LEAK, "point 2 (once): leaked 1 heap"));
    CU_ASSERT(has_note(outcome->findings, "failed calloc at", allocate_two));
    CU_ASSERT_EQUAL(outcome->fault_points, 4);
}

static void load_topology(void) {
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0)
        fail_check("hwloc failed");
    hwloc_topology_destroy(topology);
    free(hide(malloc(1)));
}

PP_TEST(allocations_inside_hwloc_are_spared) {
    const pp_outcome *outcome = sweep(load_topology, MALLOC);
    CU_ASSERT(passes(outcome));
    CU_ASSERT_EQUAL(outcome->fault_points, 2);
}

PP_TEST(under_the_scheduler_a_hang_is_a_deadlock) {
    const pp_outcome *outcome = sweep(hang_on_any_failure, DRIVER);
    CU_ASSERT(is_finding(outcome->findings, PP_FINDING_DEADLOCK, "driver point 1 (once)"));
    CU_ASSERT_EQUAL(outcome->fault_points, 10);
}

static pthread_mutex_t slot_lock = PTHREAD_MUTEX_INITIALIZER;
static void *slot;

static void *fill_slot(void *unused) {
    pthread_mutex_lock(&slot_lock);
    bool empty = !slot;
    pthread_mutex_unlock(&slot_lock);
    pthread_mutex_lock(&slot_lock);
    if (empty)
        slot = malloc(56);
    pthread_mutex_unlock(&slot_lock);
    return unused;
}

/* Free-running threads take turns, so that only a schedule can show the race. */
static void race_to_fill(void) {
    pthread_t other;
    bool races = pp_schedule_active();
    pthread_create(&other, NULL, fill_slot, NULL);
    if (races)
        fill_slot(NULL);
    pthread_join(other, NULL);
    free(slot);
    slot = NULL;
}

PP_TEST(a_leak_that_needs_a_race_is_found_and_replayed) {
    const pp_outcome *outcome = run_fixture((fixture){.body = race_to_fill, .plan.explore = true});
    CU_ASSERT(is_finding(outcome->findings, PP_FINDING_LEAK, "leaked 1 heap block (56 bytes)"));
    CU_ASSERT(outcome->schedules > 0 && outcome->threads >= 2);
    static char token[sizeof outcome->findings[0].replay];
    memcpy(token, outcome->findings[0].replay, sizeof token);
    for (int i = 0; i < 100; i++)
        CU_ASSERT(is_finding(replay(race_to_fill, token), PP_FINDING_LEAK, "56 bytes"));
}
#endif
