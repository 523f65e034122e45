/* State that is made once for the process looks like a leak after one run. So a run that leaves
 * anything is repeated, and a resource leaks only if it keeps reaching new heights. */
#include "trial/leaks.h"

#include "probe/descriptor.h"
#include "probe/fault.h"
#include "probe/heap_proof.h"
#include "probe/interpose/threads.h"
#include "probe/kernel.h"
#include "probe/ledger.h"
#include "probe/schedule.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    /* Growth in one or two repeats may be lazy state that an earlier run happened not to need. */
    GROWTHS_OF_A_LEAK = 3,
    /* Process-wide workers, with all that they hold, may take many runs to be started. And among a
     * night's soaks, a free list would now and then set three records in a row by chance. */
    GROWTHS_OF_A_SLOW_LEAK = 12,
    /* A bounded cache or free list looks the same until it is full. So a suspect runs on, up to
     * this many times, and is cleared if it then stays level for so many runs on end. */
    RUNS_TO_FILL = 256,
    RUNS_TO_FILL_IF_SLOW = 32,
    LEVEL_RUNS = 16
};

/* For threads to end: while a wrong guess costs only another run, and before a verdict. */
#define BRIEF_WAIT PP_MILLISECOND
#define LONG_WAIT (PP_LEAKS_WAIT * PP_SECOND)

/* How long a suspect may run on: usually, while it has had few runs, and at each of the many fault
 * points and schedules. */
#define FILL_TIME (PP_SECOND / 2)
#define FILL_TIME_IF_SLOW (4 * PP_SECOND)
#define FILL_TIME_IF_CONTROLLED (PP_SECOND / 4)

#define THREADS(counts) ((counts).of[PP_RESOURCE_THREAD].live)

typedef struct leftovers {
    pp_ledger_count of[PP_RESOURCE_COUNT];
} leftovers;

typedef struct history {
    leftovers start, first, before, after; /* the last two are around the latest run */
    leftovers most;
    uint64_t fewest_threads; /* after any run */
    unsigned runs, limit;
    unsigned growths[PP_RESOURCE_COUNT];
    bool shares_workers;
    bool threads_stay; /* they have outlasted a long wait */
    uint64_t long_wait;
    bool soak;
    /* Of the first resource to reach the limit. Its words do not depend on what time allows. */
    char accusation[256];
    uint64_t accused_at;
    unsigned level_runs;
} history;

static leftovers read_ledger(void) {
    leftovers left;
    for (pp_resource resource = 0; resource < PP_RESOURCE_COUNT; resource++)
        left.of[resource] = pp_ledger_read(resource);
    return left;
}

static bool exceeds(pp_ledger_count count, pp_ledger_count limit) {
    return count.live > limit.live || count.bytes > limit.bytes;
}

static bool any_exceeds(const leftovers *left, const leftovers *limits) {
    for (pp_resource resource = 0; resource < PP_RESOURCE_COUNT; resource++)
        if (exceeds(left->of[resource], limits->of[resource]))
            return true;
    return false;
}

/* Returns whether `resource` came down to `goal` in time. Under the scheduler the time is virtual.
 */
static bool await_fall(pp_resource resource, pp_ledger_count goal, uint64_t patience) {
    uint64_t waited = 0;
    for (uint64_t nap = BRIEF_WAIT / 16; exceeds(pp_ledger_read(resource), goal); nap += nap / 2) {
        if (waited >= patience)
            return false;
        nap = nap < patience - waited ? nap : patience - waited;
        struct timespec span = pp_kernel_timespec(nap);
        nanosleep(&span, NULL);
        waited += nap;
    }
    return true;
}

static bool await_threads(uint64_t goal, uint64_t patience) {
    return await_fall(PP_RESOURCE_THREAD, (pp_ledger_count){.live = goal}, patience);
}

/* Detached threads may be on their way out. Those that never leave must not slow every case. */
static void let_threads_end(history *past) {
    if (pp_ledger_read(PP_RESOURCE_THREAD).live)
        pp_schedule_settle();
    bool no_more = await_threads(past->fewest_threads, BRIEF_WAIT);
    /* No more than the first run left may still be others, which have taken their place. */
    bool replaced =
        past->runs == 2 && pp_threads_any_newer(past->before.of[PP_RESOURCE_THREAD].made);
    if ((no_more && !replaced) || past->runs == 1 || past->shares_workers || past->threads_stay)
        return;
    /* Some that the first run left may have been leaving too. */
    await_threads(past->runs == 2 ? THREADS(past->start) : past->fewest_threads, past->long_wait);
    past->threads_stay = pp_ledger_read(PP_RESOURCE_THREAD).live > past->fewest_threads;
}

static void raise_to(leftovers *most, const leftovers *left) {
    for (pp_resource resource = 0; resource < PP_RESOURCE_COUNT; resource++) {
        pp_ledger_count count = left->of[resource], *limit = &most->of[resource];
        limit->live = count.live > limit->live ? count.live : limit->live;
        limit->bytes = count.bytes > limit->bytes ? count.bytes : limit->bytes;
    }
}

static void describe_growth(const history *past, pp_resource resource, char *text, size_t size) {
    pp_ledger_count from = past->before.of[resource], to = past->after.of[resource];
    uint64_t count = to.live > from.live ? to.live - from.live : 0;
    const char *name = pp_ledger_name(resource), *plural = count == 1 ? "" : "s";
    if (to.bytes <= from.bytes)
        snprintf(text, size, "%" PRIu64 " %s%s", count, name, plural);
    else if (count)
        snprintf(text, size, "%" PRIu64 " %s%s (%" PRIu64 " bytes)", count, name, plural,
                 to.bytes - from.bytes);
    else
        snprintf(text, size, "%" PRIu64 " bytes in growing %ss", to.bytes - from.bytes, name);
}

static void accuse(history *past, pp_resource leaked) {
    char growth[96];
    describe_growth(past, leaked, growth, sizeof growth);
    snprintf(past->accusation, sizeof past->accusation,
             "leaked %s each time the scenario ran: %" PRIu64 " left after 1 run, %" PRIu64
             " after %u",
             growth, past->first.of[leaked].live, past->after.of[leaked].live, past->runs);
    past->accused_at = pp_kernel_now();
}

static _Noreturn void report(const pp_case_plan *plan, const history *past, pp_resource leaked) {
    pp_finding_begin(PP_FINDING_LEAK, plan->leak_clauses[pp_ledger_grower(leaked)], NULL, "%s",
                     past->accusation);
    for (size_t i = 0; i < PP_RESOURCE_COUNT; i++)
        if (exceeds(past->after.of[pp_ledger_blame_order[i]],
                    past->before.of[pp_ledger_blame_order[i]]))
            pp_ledger_note_growth(pp_ledger_blame_order[i]);
    pp_finding_end();
}

/* Running out of something would hide the leak behind another failure. */
static bool has_room(const leftovers *left) {
    for (pp_resource resource = 0; resource < PP_RESOURCE_COUNT; resource++) {
        uint64_t most = resource == PP_RESOURCE_BLOCK     ? UINT64_MAX
                        : resource == PP_RESOURCE_MAPPING ? 8192
                                                          : 256;
        if (left->of[resource].live > most || left->of[resource].bytes > 256 << 20)
            return false;
    }
    return true;
}

static bool is_controlled(void) {
    return pp_fault_sweeping() || pp_schedule_active();
}

static bool may_yet_level_off(const pp_case_plan *plan, const history *past, pp_resource resource) {
    /* A backend that kept nothing in the plain run has no cache to fill. But a driver that goes on
     * refusing can leave it objects that it may not destroy yet, and those pile up for a few runs.
     */
    pp_failed_call fault = pp_fault_first();
    bool may_defer = fault.name && fault.kind == PP_FAULT_DRIVER && fault.persistent;
    if (is_controlled() && !plan->outcome->keeps_state && !may_defer)
        return false;
    if (past->soak || plan->outcome->hurried || resource == PP_RESOURCE_THREAD ||
        past->runs >= RUNS_TO_FILL || !has_room(&past->after))
        return false;
    uint64_t allowed = is_controlled()                     ? FILL_TIME_IF_CONTROLLED
                       : past->runs < RUNS_TO_FILL_IF_SLOW ? FILL_TIME_IF_SLOW
                                                           : FILL_TIME;
    return pp_kernel_now() - past->accused_at < allowed;
}

static void judge_growth(const pp_case_plan *plan, history *past) {
    for (size_t i = 0; i < PP_RESOURCE_COUNT; i++) {
        pp_resource resource = pp_ledger_blame_order[i];
        if (!exceeds(past->after.of[resource], past->most.of[resource]) ||
            ++past->growths[resource] < past->limit)
            continue;
        if (!past->accused_at) {
            /* A thread that stays for good may yet give things back. */
            bool may_fall = THREADS(past->after) && !past->threads_stay;
            if (await_fall(resource, past->most.of[resource], may_fall ? past->long_wait : 0))
                continue;
            accuse(past, resource);
        }
        if (!may_yet_level_off(plan, past, resource))
            report(plan, past, resource);
    }
}

/* Returns true once the latest run has shown that nothing leaks. */
static bool is_clean(const pp_case_plan *plan, history *past) {
    if (past->runs == 1) {
        past->first = past->most = past->after;
        past->fewest_threads = THREADS(past->after);
        return !any_exceeds(&past->after, &past->start);
    }
    if (THREADS(past->after) < past->fewest_threads) {
        /* The earlier counts held what those threads had yet to give back, and could hide a leak.
         */
        past->most = past->after;
        past->fewest_threads = THREADS(past->after);
        return !any_exceeds(&past->after, &past->start);
    }
    judge_growth(plan, past);
    past->after = read_ledger();
    bool grew = any_exceeds(&past->after, &past->most);
    raise_to(&past->most, &past->after);
    past->level_runs = grew ? 0 : past->level_runs + 1;
    return past->level_runs >= (past->accused_at ? LEVEL_RUNS : 1);
}

/* A case that calls no component, such as a driver's, owes nothing to the backend's heap. */
static void doubt_unseen_heap(pp_outcome *outcome) {
    const char *reason = pp_owner_any_component() ? pp_heap_proof_run() : NULL;
    if (reason)
        pp_outcome_doubt(
            outcome,
            "leaks and failed allocations could not be checked: %s. Build it "
            "with the C library's allocator, or link the allocator as a shared library",
            reason);
}

void pp_leaks_check(const pp_case_plan *plan, bool shares_workers, bool soak,
                    void (*run)(const void *context), const void *context) {
    uint64_t half_timeout = (uint64_t)(plan->timeout * (double)PP_SECOND) / 2;
    history past = {.shares_workers = shares_workers,
                    .soak = soak,
                    .limit = shares_workers || soak ? GROWTHS_OF_A_SLOW_LEAK : GROWTHS_OF_A_LEAK,
                    .long_wait = half_timeout < LONG_WAIT ? half_timeout : LONG_WAIT};
    pp_descriptor_baseline();
    past.after = past.start = read_ledger();
    past.fewest_threads = THREADS(past.start);
    do {
        past.before = past.after;
        pp_ledger_mark();
        run(context);
        past.runs++;
        let_threads_end(&past);
        pp_descriptor_reconcile();
        past.after = read_ledger();
    } while (!is_clean(plan, &past));
    if (is_controlled())
        return;
    plan->outcome->keeps_state |= past.runs > 1;
    doubt_unseen_heap(plan->outcome);
}
