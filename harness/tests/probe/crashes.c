/* The ways in which a case's process can end early. */
#include "fixture.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static _Atomic bool standing_by;

TRACED static void stand_by(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    standing_by = true;
    block_for_ever();
}

static void (*ending)(void);

static void end_beside_another_thread(void) {
    start_detached(stand_by);
    while (!standing_by)
        usleep(100);
    ending();
}

static void assert_ending(void (*function)(void), const char *message) {
    ending = function;
    const pp_finding *finding = run_body(end_beside_another_thread);
    CU_ASSERT(is_finding(finding, PP_FINDING_CRASH, message));
    CU_ASSERT(has_note(finding, "thread 1 ", function));
    CU_ASSERT(has_note(finding, "thread ", stand_by));
}

TRACED static void write_to_nowhere(void) {
    *(volatile int *)hide((void *)16) = 1;
}

TRACED static void call_nowhere(void) {
    ((void (*)(void))hide(NULL))();
}

TRACED static void call_abort(void) {
    ((void (*)(void))hide((void *)abort))();
}

TRACED static void call_exit(void) {
    exit(0);
}

TRACED static void call_raw_exit(void) {
    _exit(0);
}

PP_TEST(a_crash_shows_every_thread) {
    assert_ending(write_to_nowhere, "SIGSEGV (segmentation fault) at address 0x10");
    assert_ending(call_nowhere, "SIGSEGV");
    assert_ending(call_abort, "SIGABRT");
}

PP_TEST(an_exit_is_not_a_pass) {
    assert_ending(call_exit, "exit(0) was called");
    assert_ending(call_raw_exit, "_exit(0) was called");
}

#ifndef PP_SANITIZED
TRACED static void recurse(void) {
    char frame[256];
    if (hide(frame))
        recurse();
}

static void overflow_on_a_thread(void) {
    start_detached(recurse);
    block_for_ever();
}

PP_TEST(a_stack_overflow_is_named_on_any_thread) {
    assert_ending(recurse, "stack overflow");
    const pp_finding *finding = run_body(overflow_on_a_thread);
    CU_ASSERT(is_finding(finding, PP_FINDING_CRASH, "stack overflow"));
    CU_ASSERT(has_note(finding, "crashed at", recurse));
}
#endif

static pthread_barrier_t together;

static void crash_together(void) {
    pthread_barrier_wait(&together);
    write_to_nowhere();
}

static void crash_on_many_threads(void) {
    pthread_barrier_init(&together, NULL, 6);
    for (int i = 0; i < 5; i++)
        start_detached(crash_together);
    crash_together();
}

PP_TEST(threads_that_crash_together_make_one_finding) {
    const pp_finding *finding = run_body(crash_on_many_threads);
    CU_ASSERT(is_finding(finding, PP_FINDING_CRASH, "SIGSEGV"));
    CU_ASSERT(has_note(finding, "crashed at", write_to_nowhere));
    CU_ASSERT(has_note(finding, "thread 6 ", NULL));
}

TRACED static void hang(void) {
    block_for_ever();
}

static void name_a_line(char *text, unsigned size) {
    strncpy(text, "scenario.lua:7", size);
}

static void set_locator(void *unused) {
    (void)unused;
    pp_finding_set_locator(name_a_line);
}

PP_TEST(a_timeout_shows_every_thread_though_it_blocks_signals) {
    ending = hang;
    fixture setup = {
        .body = end_beside_another_thread, .plan.load = set_locator, .plan.timeout = 1};
    const pp_finding *finding = run_fixture(setup)->findings;
    CU_ASSERT(is_finding(finding, PP_FINDING_TIMEOUT, "timed out"));
    CU_ASSERT(has_note(finding, "scenario.lua:7", hang));
    CU_ASSERT(has_note(finding, "thread ", stand_by));
    CU_ASSERT_STRING_EQUAL(finding->location, "scenario.lua:7");
}

static void end_in_a_child(void) {
    pid_t child = fork();
    if (child == 0)
        ending();
    int status;
    while (waitpid(child, &status, 0) != child)
        continue;
    if (status != 0)
        fail_check("the child failed");
}

static void fail_in_the_child(void) {
    fail_check("wrong in the child");
}

PP_TEST(a_forked_child_may_exit_but_still_reports_failures) {
    ending = call_exit;
    CU_ASSERT(passes(run_fixture((fixture){.body = end_in_a_child})));
    ending = fail_in_the_child;
    CU_ASSERT(is_finding(run_body(end_in_a_child), PP_FINDING_CHECK, "wrong in the child"));
    ending = write_to_nowhere;
    CU_ASSERT(has_note(run_body(end_in_a_child), "crashed at", write_to_nowhere));
}

PP_TEST(a_hang_in_a_forked_child_shows_its_stack) {
    ending = hang;
    const pp_finding *finding =
        run_fixture((fixture){.body = end_in_a_child, .plan.timeout = 1})->findings;
    CU_ASSERT(is_finding(finding, PP_FINDING_TIMEOUT, "timed out"));
    CU_ASSERT(has_note(finding, "in a forked child", hang));
}

static void say_too_much(void) {
    static char text[9000];
    for (size_t i = 0; i + 2 < sizeof text; i += 2)
        memcpy(text + i, (char[]){'\xc3', '\xa9'}, 2);
    pp_finding_begin(PP_FINDING_CHECK, NULL, NULL, "%s", text);
    for (int i = 0; i < 1000; i++)
        pp_finding_note(NULL, "%s", text);
    pp_finding_end();
}

PP_TEST(long_text_is_cut_between_characters_and_marked) {
    const pp_finding *finding = run_body(say_too_much);
    CU_ASSERT(is_finding(finding, PP_FINDING_CHECK, "\xc3\xa9 [cut]"));
    CU_ASSERT(has_note(finding, "\xc3\xa9 [cut]", NULL));
    CU_ASSERT(has_note(finding, "[further notes cut]", NULL));
    CU_ASSERT(finding->note_count <= PP_FINDING_NOTES);
}
