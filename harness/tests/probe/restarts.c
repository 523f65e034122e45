/* Schedules that share a process must not be able to tell. */
#include "explore/explore.h"
#include "fixture.h"
#include "probe/kernel.h"
#include "probe/schedule.h"
#include "probe/stack.h"
#include "trial/child.h"

#include <fcntl.h>
#include <fenv.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SCHEDULES = 40,
    PLAIN_RUN = 1,
    PATIENCE = 20, /* seconds */
    LARGE = 1 << 20
};

static struct tally {
    unsigned runs, processes, stale;
    pid_t latest;
    void *mapping, *block;
    const pp_stack *stacks[2];
} * tally;

static const pp_outcome *explore(void (*body)(void)) {
    tally = pp_child_share(sizeof *tally);
    return run_fixture((fixture){.body = body, .plan = {.explore = true, .schedules = SCHEDULES}});
}

static void count_run(void) {
    tally->runs++;
    tally->processes += tally->latest != getpid();
    tally->latest = getpid();
}

static void *do_nothing(void *argument) {
    return argument;
}

static void change_memory(void) {
    static int with_value = 7;
    static char zeros[LARGE];
    static _Thread_local int own;
    count_run();
    tally->stale += with_value++ != 7 || zeros[LARGE / 2]++ || own++;

    /* Left for the restart to drop, and so made out of the leak check's sight. */
    void *mapping = (void *)pp_kernel_call(SYS_mmap, NULL, LARGE, PROT_READ,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *block = hide(malloc(LARGE / 10));
    if (pp_schedule_active() && tally->processes < tally->runs)
        tally->stale += mapping != tally->mapping || block != tally->block;
    tally->mapping = mapping;
    tally->block = block;
    free(block);

    pthread_t other;
    pthread_create(&other, NULL, do_nothing, NULL);
    pthread_join(other, NULL);
}

PP_TEST(each_schedule_finds_memory_as_a_new_process_would) {
    CU_ASSERT(passes(explore(change_memory)));
    CU_ASSERT_EQUAL(tally->runs, PLAIN_RUN + SCHEDULES);
    CU_ASSERT_EQUAL(tally->stale, 0);
    CU_ASSERT(tally->processes < tally->runs);
}

static cpu_set_t first_affinity;

static void change_thread_state(void) {
    count_run();
    sigset_t blocked, before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    cpu_set_t affinity;
    sched_getaffinity(0, sizeof affinity, &affinity);
    tally->stale += sigismember(&before, SIGUSR1) || fegetround() != FE_TONEAREST ||
                    !CPU_EQUAL(&affinity, &first_affinity);
    fesetround(FE_UPWARD);
    CPU_ZERO(&affinity);
    CPU_SET(sched_getcpu(), &affinity);
    sched_setaffinity(0, sizeof affinity, &affinity);
}

PP_TEST(the_signal_mask_the_affinity_and_the_rounding_go_back) {
    sched_getaffinity(0, sizeof first_affinity, &first_affinity);
    CU_ASSERT(passes(explore(change_thread_state)));
    CU_ASSERT_EQUAL(tally->stale, 0);
    CU_ASSERT_EQUAL(tally->processes, PLAIN_RUN + 1);
}

/* Each changes something that the kernel holds, and says whether an earlier run had. */
static bool change_umask(void) {
    return umask(0707) == 0707;
}

static bool change_handler(void) {
    return signal(SIGUSR2, SIG_IGN) == SIG_IGN;
}

static bool change_limit(void) {
    struct rlimit before, after;
    getrlimit(RLIMIT_NOFILE, &before);
    after = (struct rlimit){333, before.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &after) != 0 || before.rlim_cur == after.rlim_cur;
}

static bool change_folder(void) {
    return access("self/status", F_OK) == 0 || chdir("/proc") != 0;
}

static bool change_timer(void) {
    struct itimerval before, after = {.it_value.tv_sec = 1000};
    return setitimer(ITIMER_VIRTUAL, &after, &before) != 0 || before.it_value.tv_sec;
}

static bool leave_signal(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    sigpending(&set);
    return sigismember(&set, SIGUSR1) || raise(SIGUSR1) != 0;
}

static bool change_protection(void) {
    static _Alignas(65536) const char constant[65536] = {1};
    volatile char *byte = hide((void *)constant);
    return mprotect((void *)byte, 1, PROT_READ | PROT_WRITE) != 0 || (*byte)++ != 1;
}

static bool (*change_kernel_state)(void);

static void meet_kernel_state(void) {
    count_run();
    if (change_kernel_state())
        fail_check("an earlier run's state");
}

PP_TEST(no_schedule_meets_what_an_earlier_one_left_in_the_kernel) {
    bool (*const changes[])(void) = {change_umask, change_handler, change_limit,     change_folder,
                                     change_timer, leave_signal,   change_protection};
    for (size_t i = 0; i < sizeof changes / sizeof changes[0]; i++) {
        change_kernel_state = changes[i];
        CU_ASSERT(passes(explore(meet_kernel_state)));
        CU_ASSERT_EQUAL(tally->runs, PLAIN_RUN + SCHEDULES);
    }
}

static void fail_once(void) {
    count_run();
    if (tally->runs == 10)
        fail_check("the tenth run");
}

PP_TEST(a_failure_that_does_not_recur_is_reported_as_that) {
    const pp_finding *finding = explore(fail_once)->findings;
    CU_ASSERT_FATAL(is_finding(finding, PP_FINDING_CHECK, "the tenth run"));
    CU_ASSERT(strstr(finding->notes[finding->note_count - 1].text, "did not") != NULL);
}

static void fail_rarely(void) {
    count_run();
    if (tally->runs > PLAIN_RUN + 2 && pp_schedule_choose(2) == 1)
        fail_check("a rare choice");
}

PP_TEST(a_failure_after_a_restart_is_reported) {
    CU_ASSERT(is_finding(explore(fail_rarely)->findings, PP_FINDING_CHECK, "a rare choice"));
    CU_ASSERT(tally->processes < tally->runs);
}

static void compute_for_a_while(void) {
    count_run();
    struct timespec start, now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < 20);
}

PP_TEST(time_in_a_kept_process_counts_against_the_budget) {
    tally = pp_child_share(sizeof *tally);
    const pp_outcome *outcome =
        run_fixture((fixture){.body = compute_for_a_while, .plan.explore = true});
    CU_ASSERT(passes(outcome));
    CU_ASSERT(outcome->schedules < PP_SCHEDULES_QUICK);
    CU_ASSERT_EQUAL(tally->processes, PLAIN_RUN + 1);
}

static void (*leave_behind)(void);

static void leave_once(void) {
    static bool done;
    if (done)
        return;
    done = true;
    count_run();
    leave_behind();
}

static void leave_thread(void) {
    start_detached(block_for_ever);
}

static void leave_descriptor(void) {
    open("/", O_RDONLY | O_CLOEXEC);
}

static void leave_child(void) {
    if (fork() == 0)
        _exit(0);
}

PP_TEST(a_process_that_has_gained_a_thread_a_descriptor_or_a_child_is_not_restarted) {
    void (*const leavers[])(void) = {leave_thread, leave_descriptor, leave_child};
    for (size_t i = 0; i < sizeof leavers / sizeof leavers[0]; i++) {
        leave_behind = leavers[i];
        CU_ASSERT(passes(explore(leave_once)));
        CU_ASSERT_EQUAL(tally->runs, PLAIN_RUN + SCHEDULES);
        CU_ASSERT_EQUAL(tally->processes, tally->runs);
    }
}

/* Were it this trial's own, the memory would hold the other stack in half the schedules. */
TRACED static void note_stack(uint32_t which) {
    const pp_stack *stack = pp_stack_here();
    const pp_stack *other = tally->stacks[!which];
    tally->stale += stack == other || (other && other->depth == 0);
    tally->stacks[which] = stack;
}

TRACED static void note_stack_deeper(uint32_t which) {
    note_stack(which);
}

static void note_one_of_two_stacks(void) {
    if (pp_schedule_choose(2))
        note_stack_deeper(1);
    else
        note_stack(0);
}

PP_TEST(a_stack_outlasts_the_trial_that_met_it) {
    CU_ASSERT(passes(explore(note_one_of_two_stacks)));
    CU_ASSERT(tally->stacks[0] && tally->stacks[1]);
    CU_ASSERT_EQUAL(tally->stale, 0);
}

/* As a library may map a file that it has yet to fill. */
PP_TEST(memory_that_cannot_be_copied_raises_no_alarm) {
    int empty = memfd_create("empty", MFD_CLOEXEC);
    void *unreadable = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE, empty, 0);
    close(empty);
    CU_ASSERT_FATAL(unreadable != MAP_FAILED);
    CU_ASSERT(passes(explore(count_run)));
    CU_ASSERT_EQUAL(tally->runs, PLAIN_RUN + SCHEDULES);
    munmap(unreadable, 1);
}

static pid_t doomed_watcher;

static void outlive_watcher(void) {
    tally->latest = getpid();
    kill(doomed_watcher, SIGKILL);
    while (getppid() == doomed_watcher)
        sched_yield();
}

static void return_at_once(void *context) {
    (void)context;
}

static _Noreturn void watch_until_killed(void) {
    doomed_watcher = getpid();
    pthread_atfork(NULL, NULL, outlive_watcher);
    pp_child *child = pp_child_share(sizeof *child);
    pp_time_limit_renew(&child->limit, PATIENCE);
    pp_child_run_and_keep(child, return_at_once, NULL);
    _exit(EXIT_FAILURE);
}

PP_TEST(a_process_whose_watcher_dies_as_it_starts_does_not_rest_for_ever) {
    tally = pp_child_share(sizeof *tally);
    int ends[2];
    CU_ASSERT_FATAL(pipe2(ends, O_CLOEXEC) == 0);
    pid_t watcher = fork();
    if (watcher == 0)
        watch_until_killed();
    close(ends[1]);
    bool both_ended = poll(&(struct pollfd){.fd = ends[0]}, 1, PATIENCE * 1000) == 1;
    CU_ASSERT(both_ended);
    CU_ASSERT(tally->latest > 0);
    if (!both_ended && tally->latest > 0)
        kill(tally->latest, SIGKILL);
    waitpid(watcher, NULL, 0);
    close(ends[0]);
}
