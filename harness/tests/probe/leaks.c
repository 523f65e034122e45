/* The leak check, on resources that every build counts. */
#include "fixture.h"
#include "probe/kernel.h"
#include "probe/ledger.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

static void nothing(void) {}

PP_TEST(a_body_that_leaves_nothing_passes) {
    CU_ASSERT(passes(run_fixture((fixture){.body = nothing})));
}

static void run_once_only(void) {
    static bool ran;
    if (ran)
        fail_check("ran again");
    ran = true;
    close(eventfd(0, 0));
}

PP_TEST(a_clean_body_is_not_repeated) {
    CU_ASSERT(passes(run_fixture((fixture){.body = run_once_only})));
}

static int route;

TRACED static void leak_descriptor(void) {
    int pair[2] = {-1, -1};
    switch (route) {
    case 0:
        open("/dev/null", O_RDONLY);
        break;
    case 1:
        open("/", O_PATH);
        break;
    case 2:
        if (pipe(pair) == 0)
            close(pair[0]);
        break;
    case 3:
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0)
            close(pair[1]);
        break;
    case 4:
        socket(AF_UNIX, SOCK_STREAM, 0);
        break;
    case 5:
        eventfd(0, 0);
        break;
    case 6:
        epoll_create1(0);
        break;
    case 7:
        pair[0] = dup(STDERR_FILENO);
        break;
    case 8:
        fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 300);
        break;
    case 9:
        hide(fopen("/dev/null", "r"));
        break;
    case 10:
        hide(opendir("/"));
        break;
    case 11:
        memfd_create("leaked", 0);
        break;
    default:
        timerfd_create(CLOCK_MONOTONIC, 0);
    }
}

PP_TEST(a_descriptor_leaks_by_each_route_with_its_stack) {
    for (route = 0; route <= 12; route++) {
        const pp_finding *finding = run_body(leak_descriptor);
        CU_ASSERT(is_finding(finding, PP_FINDING_LEAK, "leaked 1 descriptor each"));
        CU_ASSERT(has_note(finding, "1 descriptor made at", leak_descriptor));
        CU_ASSERT_STRING_EQUAL(finding->clause, CACHE_CLAUSE);
    }
}

static void leak_descriptor_unseen(void) {
    pp_kernel_call(SYS_eventfd2, 0, 0);
}

PP_TEST(a_descriptor_from_a_bare_system_call_leaks_too) {
    const pp_finding *finding = run_body(leak_descriptor_unseen);
    CU_ASSERT(is_finding(finding, PP_FINDING_LEAK, "leaked 1 descriptor"));
    CU_ASSERT(has_note(finding, "does not watch", NULL));
}

static void close_unseen(void) {
    static int next = 10;
    pp_kernel_call(SYS_close, fcntl(STDERR_FILENO, F_DUPFD, next += 100));
}

PP_TEST(a_descriptor_closed_by_a_bare_system_call_does_not) {
    CU_ASSERT(passes(run_fixture((fixture){.body = close_unseen})));
}

static void leak_as_harness(void) {
    pp_owner_swap(PP_OWNER_HARNESS);
    eventfd(0, 0);
    start_detached(block_for_ever);
}

PP_TEST(what_the_harness_makes_is_not_counted) {
    CU_ASSERT(passes(run_fixture((fixture){.body = leak_as_harness})));
}

TRACED static void leak_key(void) {
    pthread_key_t key;
    pp_owner_swap(PP_OWNER_THREAD_POOL);
    pthread_key_create(&key, NULL);
}

static void leak_key_beside_lasting_state(void) {
    static pthread_key_t keys[5];
    static int made;
    while (made < 5)
        pthread_key_create(&keys[made++], NULL);
    leak_key();
}

PP_TEST(a_leak_is_charged_to_the_owner_whose_share_grew) {
    const pp_finding *finding = run_body(leak_key_beside_lasting_state);
    CU_ASSERT(is_finding(finding, PP_FINDING_LEAK, "leaked 1 thread key each"));
    CU_ASSERT(has_note(finding, "1 thread key made at", leak_key));
    CU_ASSERT_EQUAL(finding->note_count, 1);
    CU_ASSERT_STRING_EQUAL(finding->clause, POOL_CLAUSE);
}

TRACED static void leak_thread(void) {
    start_detached(block_for_ever);
}

PP_TEST(a_thread_that_never_ends_leaks) {
    const pp_outcome *outcome = run_fixture((fixture){.body = leak_thread, .plan.timeout = 2});
    CU_ASSERT(is_finding(outcome->findings, PP_FINDING_LEAK, "leaked 1 thread each"));
    CU_ASSERT(has_note(outcome->findings, "1 thread made at", leak_thread));
}

static void linger(void) {
    int descriptor = eventfd(0, 0);
    usleep(60 * 1000);
    close(descriptor);
}

static void start_lingering(void) {
    start_detached(linger);
}

PP_TEST(a_detached_thread_is_given_time_to_end) {
    CU_ASSERT(passes(run_fixture((fixture){.body = start_lingering})));
}

static void leak_behind_lingering(void) {
    for (int i = 0; i < 3; i++)
        start_lingering();
    eventfd(0, 0);
}

PP_TEST(what_a_lingering_thread_gives_back_hides_no_leak) {
    CU_ASSERT(is_finding(run_body(leak_behind_lingering), PP_FINDING_LEAK, "leaked 1 descriptor"));
}

static sem_t holding, dismissed;

static void hold_descriptor(void) {
    int descriptor = eventfd(0, 0);
    sem_post(&holding);
    sem_wait(&dismissed);
    close(descriptor);
}

static void doze(void) {
    usleep(60 * 1000);
}

/* The second run ends with as many threads as the first, but they are others, and hold less. */
static void leak_behind_replaced_thread(void) {
    static int runs;
    if (++runs == 1) {
        sem_init(&holding, 0, 0);
        sem_init(&dismissed, 0, 0);
        start_detached(hold_descriptor);
        sem_wait(&holding);
    } else {
        sem_post(&dismissed);
        while (pp_ledger_read(PP_RESOURCE_THREAD).live)
            usleep(1000);
        start_detached(doze);
    }
    eventfd(0, 0);
}

PP_TEST(a_lingering_thread_that_was_replaced_hides_no_leak) {
    CU_ASSERT(
        is_finding(run_body(leak_behind_replaced_thread), PP_FINDING_LEAK, "leaked 1 descriptor"));
}

static void make_lasting_state(void) {
    static int runs;
    pthread_key_t key;
    if (++runs == 1) {
        start_detached(block_for_ever);
        pthread_key_create(&key, NULL);
    }
    if (runs <= 2)
        eventfd(0, 0);
}

PP_TEST(state_that_is_made_once_is_no_leak) {
    CU_ASSERT(passes(run_fixture((fixture){.body = make_lasting_state})));
}

static void add_worker_up_to_eight(void) {
    static int workers;
    if (workers++ < 8)
        start_detached(block_for_ever);
}

PP_TEST(process_wide_workers_must_plateau) {
    fixture setup = {.body = add_worker_up_to_eight, .shares_workers = true, .plan.timeout = 2};
    CU_ASSERT(passes(run_fixture(setup)));
    setup.body = leak_thread;
    CU_ASSERT(is_finding(run_fixture(setup)->findings, PP_FINDING_LEAK, "leaked 1 thread"));
}

static void count_events(void) {
    const uintptr_t many = 100000;
    for (uintptr_t id = 0; id < many; id++)
        pp_ledger_add(PP_RESOURCE_EVENT, id, 2);
    pp_ledger_count count = pp_ledger_read(PP_RESOURCE_EVENT);
    if (count.live != many || count.bytes != 2 * many || pp_ledger_remove(PP_RESOURCE_STREAM, 1))
        fail_check("wrong while full");
    for (uintptr_t id = 0; id < many; id++)
        if (!pp_ledger_remove(PP_RESOURCE_EVENT, id) || pp_ledger_remove(PP_RESOURCE_EVENT, id))
            fail_check("not held exactly once");
    count = pp_ledger_read(PP_RESOURCE_EVENT);
    pp_ledger_reset_peaks();
    if (count.live || count.peak != many || count.made != many ||
        pp_ledger_read(PP_RESOURCE_EVENT).peak)
        fail_check("wrong when empty");
}

PP_TEST(the_ledger_counts_live_peak_and_made) {
    CU_ASSERT(passes(run_fixture((fixture){.body = count_events})));
}
