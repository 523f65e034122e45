#include "fixture.h"

#include "probe/kernel.h"
#include "probe/module.h"
#include "trial/child.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

static bool open_backend(void *context, bool instrumented) {
    (void)instrumented;
    return ((const fixture *)context)->shares_workers;
}

static void enter_backend(void *context) {
    pp_owner outer = pp_owner_swap(PP_OWNER_CACHE);
    ((const fixture *)context)->body();
    pp_owner_swap(outer);
}

static void supervise(pid_t process, const pp_outcome *outcome) {
    bool asked = false;
    pp_stopwatch watch = {.awake = pp_kernel_now()};
    siginfo_t ended = {0};
    while (waitid(P_PID, (id_t)process, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           !ended.si_pid) {
        bool late = outcome->limit.renewals &&
                    !pp_time_limit_nap(&outcome->limit, &watch, pp_kernel_now(), -1);
        if (late && !asked)
            asked = kill(process, PP_SIGNAL_TIMEOUT) == 0;
        if (late && watch.used > outcome->limit.nanoseconds + 10 * PP_SECOND)
            kill(process, SIGKILL);
        pp_kernel_sleep(PP_MILLISECOND / 2);
    }
    kill(-process, SIGKILL);
    waitpid(process, NULL, 0);
}

const pp_outcome *run_fixture(fixture setup) {
    static pp_outcome *outcome;
    if (outcome)
        munmap(outcome, sizeof *outcome);
    outcome = pp_child_share(sizeof *outcome);
    setup.plan.open = open_backend;
    setup.plan.body = enter_backend;
    setup.plan.context = &setup;
    setup.plan.leak_clauses[PP_OWNER_CACHE] = CACHE_CLAUSE;
    setup.plan.leak_clauses[PP_OWNER_THREAD_POOL] = POOL_CLAUSE;
    if (setup.plan.timeout == 0)
        setup.plan.timeout = 30;
    fflush(NULL);
    pid_t process = fork();
    if (process == 0) {
        setpgid(0, 0);
        pp_case_run(&setup.plan, outcome);
    }
    supervise(process, outcome);
    return outcome;
}

const pp_finding *run_body(void (*body)(void)) {
    return &run_fixture((fixture){.body = body})->findings[0];
}

static bool show(const pp_finding *finding, const char *wanted) {
    printf("\nwanted \"%s\" of finding %u: %s\n", wanted, (unsigned)finding->kind,
           finding->message);
    for (uint32_t i = 0; i < finding->note_count; i++)
        printf("  %s (%u frames)\n", finding->notes[i].text, finding->notes[i].depth);
    return false;
}

bool is_finding(const pp_finding *finding, pp_finding_kind kind, const char *message) {
    return (finding->kind == kind && strstr(finding->message, message)) || show(finding, message);
}

bool passes(const pp_outcome *outcome) {
    return is_finding(&outcome->findings[0], PP_FINDING_NONE, "") && outcome->finished;
}

static bool passes_through(const pp_finding *finding, const pp_note *note, void (*function)(void)) {
    pp_module program = {0};
    pp_module_find((uintptr_t)function, &program);
    for (const pp_frame *frame = note->frames; frame < note->frames + note->depth; frame++) {
        if (frame->module == PP_FINDING_MODULES ||
            !strstr(finding->modules[frame->module], "test-"))
            continue;
        void *after = (void *)(program.bias + frame->offset + 1);
        if (_Unwind_FindEnclosingFunction(after) == (void *)function)
            return true;
    }
    return false;
}

bool has_note(const pp_finding *finding, const char *text, void (*function)(void)) {
    for (const pp_note *note = finding->notes; note < finding->notes + finding->note_count; note++)
        if (strstr(note->text, text) && (!function || passes_through(finding, note, function)))
            return true;
    return show(finding, text);
}

void fail_check(const char *message) {
    pp_finding_begin(PP_FINDING_CHECK, NULL, NULL, "%s", message);
    pp_finding_end();
}

void *hide(void *pointer) {
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

static sem_t begun;

static void *call(void *function) {
    sem_post(&begun);
    ((void (*)(void))function)();
    return NULL;
}

void start_detached(void (*function)(void)) {
    static bool prepared;
    if (!prepared)
        prepared = sem_init(&begun, 0, 0) == 0;
    pthread_t thread;
    if (pthread_create(&thread, NULL, call, (void *)function) != 0)
        fail_check("cannot start a thread");
    pthread_detach(thread);
    sem_wait(&begun);
}

void block_for_ever(void) {
    sem_t never;
    sem_init(&never, 0, 0);
    for (;;)
        sem_wait(&never);
}
