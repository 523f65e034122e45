#include "probe/program/role.h"

#include "probe/allocation.h"
#include "probe/crash.h"
#include "probe/descriptor.h"
#include "probe/exemptions.h"
#include "probe/heap.h"
#include "probe/interpose/real.h"
#include "probe/jitter.h"
#include "probe/kernel.h"
#include "probe/program/authorship.h"
#include "probe/program/census.h"
#include "probe/program/changes.h"
#include "probe/program/lost.h"
#include "probe/program/thread_areas.h"
#include "probe/scheduler/turn.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

static pp_link *shared;
static pp_main_function *program_main;
static bool is_first, is_kin;
static uint64_t program;
static pid_t born;    /* the process that the executable started in; 0 outside a trial */
static pid_t watched; /* the one that reports: this, or one that it was forked from; or 0 */

/* What lies below it on the stack is left over from calls that have returned. */
static _Thread_local uintptr_t exit_floor;

static uint64_t identity(void) {
    return program ^ (getpid() != born);
}

static bool is_watched(void) {
    return watched && watched == getpid();
}

static void explain_exit(int status) {
    if (pp_finding_current()->writer)
        return;
    fcloseall();
    pp_finding_begin(PP_FINDING_CHECK, NULL, NULL, "exited with status %d", status);
    pp_finding_note(pp_stack_here(), "thread %u ended the process", pp_self ? pp_self->number : 0);
    pp_finding_end();
}

static bool has_own_heap(void) {
    void *(*allocate)(size_t) = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "malloc");
    return !pp_module_is_probe((uintptr_t)allocate) && allocate(1) != pp_allocation_latest();
}

/* Other threads go on running while destructors do, and for a moment after. */
static void after_destructors(int status, void *unused) {
    (void)unused;
    if (!is_watched())
        return;
    status &= 0xff;
    if (status == 0)
        pp_turn_call((pp_step){PP_STEP_EXIT, "ends the process, having run its destructors", NULL,
                               0, false});
    pp_fault_disarm();
    pp_owner_swap(PP_OWNER_HARNESS);
    shared->news.driver |= pp_ledger_read(PP_RESOURCE_CONTEXT).made > 0;
    shared->news.owner_seen |= pp_authorship_owner_is_loaded();
    if (!shared->errand.scheduled && pp_authorship_program_is_users())
        shared->news.own_heap |= has_own_heap();
    pp_heap_verify();
    pp_finding_exit_with(status);
    bool stopped = !is_kin && shared->errand.seeks_lost && (status == 0 || pp_fault_refusals()) &&
                   pp_lost_seek(shared, exit_floor, status != 0);
    if (*pp_controlled && (status || (is_first && shared->errand.explains_exit)))
        explain_exit(status);
    if (stopped)
        pp_finding_leave(status);
}

static void before_destructors(int status, const char *what, uintptr_t caller) {
    if (!is_watched() || status != 0)
        return;
    pp_turn_call((pp_step){PP_STEP_EXIT, what, NULL, caller, false});
    if (shared->errand.takes_census && !is_kin)
        pp_census_take(shared);
    if (shared->errand.seeks_lost && !is_kin)
        pp_lost_note_exit();
}

PP_INTERPOSER void exit(int status) {
    __builtin_unwind_init(); /* the callers' registers go on the stack, above the next line's */
    volatile char mark = 0;
    exit_floor = (uintptr_t)&mark;
    before_destructors(status, "calls exit", PP_CALLER);
    PP_REAL(exit)(status);
    __builtin_unreachable();
}

PP_INTERPOSER int dlclose(void *library) {
    if (born && pp_authorship_remember_owner())
        shared->news.owner_seen = true;
    return PP_ORIGINAL(dlclose)(library);
}

static int run_main(int argc, char **argv, char **environment) {
    int status = program_main(argc, argv, environment);
    exit_floor = (uintptr_t)__builtin_frame_address(0);
    before_destructors(status, "returns from main", 0);
    return status;
}

pp_main_function *pp_role_wrap_main(pp_main_function *main) {
    program_main = main;
    return watched ? run_main : main;
}

void pp_program_attaches(const void *finding) {
    if (!born || finding == &shared->finding || finding == &shared->child_finding)
        return;
    shared->contested = true;
    pid_t trial = shared->trial;
    if (trial > 1)
        pp_kernel_call(SYS_kill, -trial, SIGKILL);
    pp_finding_leave(EXIT_FAILURE);
}

static void attach(pp_finding *finding) {
    static bool hooked;
    pp_finding_attach(finding);
    pp_finding_allow_exit();
    if (!hooked)
        on_exit(after_destructors, NULL);
    hooked = true;
}

/* A child that has ended leaves the scheduler to the next. */
static bool take_scheduler(void) {
    int32_t holder = shared->news.scheduled_child;
    if (holder && holder != getpid() && pp_kernel_call(SYS_kill, holder, 0) != -ESRCH)
        return false;
    if (!atomic_compare_exchange_strong(&shared->news.scheduled_child, &holder, getpid()))
        return false;
    shared->schedule.taken.length = 0;
    return true;
}

static bool is_followed(void) {
    return pp_program_set_has(&shared->errand.followed, identity());
}

static bool is_swept(void) {
    const pp_errand *errand = &shared->errand;
    if (!errand->fault_number || is_kin)
        return false;
    if (*errand->owner)
        return true;
    return is_first
               ? !errand->wrapped && (!errand->swept_program || program == errand->swept_program)
               : errand->wrapped && (pp_authorship_program_is_users() || is_followed());
}

static void watch(bool scheduled) {
    const pp_errand *errand = &shared->errand;
    watched = getpid();
    pp_finding_keep_from_children();
    if (errand->in_place)
        pp_finding_trap();
    if (errand->seeks_lost)
        pp_lost_prepare(errand->renumbers);
    if (errand->takes_census)
        pp_descriptor_baseline();
    if (scheduled)
        pp_schedule_start(&shared->schedule);
    if (errand->jitter)
        pp_jitter_start(errand->jitter);
    if (is_swept()) {
        pp_exempt_faults_unless(pp_authorship_bears_faults);
        pp_fault_watch(&shared->news.fault_fired);
        pp_fault_arm(errand->fault_kind, errand->fault_number, errand->fault_persists);
    }
    pp_owner_swap(PP_OWNER_OTHER);
}

/* How an earlier child ended was its parent's to judge, and the parent has gone on. */
static void watch_child(bool scheduled) {
    pp_finding *finding = &shared->child_finding;
    if (finding->complete && (finding->kind == PP_FINDING_CHECK ||
                              finding->kind == PP_FINDING_CRASH || shared->news.child_is_kin)) {
        shared->news.child_crashed |=
            finding->kind == PP_FINDING_CRASH && !shared->news.child_is_kin;
        pp_finding_clear(finding);
    }
    if (!finding->writer)
        shared->news.child_is_kin = is_kin;
    shared->news.watched_child = getpid();
    attach(finding);
    watch(scheduled);
}

/* A copy of its parent has nothing to report unless it is scheduled. In a test framework it is a
 * death test, whose threads are not work that went unexplored. */
static void begin_child(void) {
    bool scheduled = shared->errand.scheduled && is_followed() && take_scheduler();
    if (scheduled || (!is_kin && (is_followed() || pp_authorship_program_may_run_users_code())))
        watch_child(scheduled);
    else if (is_kin && shared->errand.has_death_tests)
        pp_the_run.schedule = NULL;
}

static void after_fork(void) {
    if (!born)
        return;
    pp_owner outer = pp_owner_swap(PP_OWNER_HARNESS);
    is_first = false;
    is_kin = true;
    begin_child();
    if (!is_watched())
        pp_owner_swap(outer);
}

void pp_role_prepare(pp_link *link, bool first) {
    shared = link;
    pp_shortfall_share(&link->news.shortfall);
    is_first = first;
    program = pp_authorship_prepare(link);
    pthread_atfork(NULL, NULL, after_fork);
    if (first)
        attach(&link->finding);
}

void pp_role_begin(void) {
    pp_news *news = &shared->news;
    born = getpid();
    pp_the_run.schedule = &shared->schedule; /* any process may send signals, or start threads */
    if (shared->errand.logs_changes)
        pp_changes_watch(&shared->change_log);
    if (is_first) {
        /* After an exec the schedule starts over. */
        if (news->program)
            pp_schedule_clear_results(&shared->schedule);
        news->program = program;
        watch(shared->errand.scheduled && !shared->errand.followed.count);
        return;
    }
    is_kin = pp_authorship_parent_is_same();
    news->wrapped |= pp_authorship_program_is_users() && !pp_authorship_is_users(news->program);
    begin_child();
}

void pp_role_note_thread(void) {
    if (!born)
        return;
    pp_program_set *set = &shared->news.threaded_children;
    if (is_first && getpid() == born) {
        shared->news.threads = true;
    } else if (!pp_program_set_has(set, identity())) {
        uint32_t index = set->count++;
        if (index < PP_LINK_PROGRAMS)
            set->items[index] = identity();
    }
}
