/* The leak check. State that is made once for the process looks like a leak after one run, so a run
 * that leaves anything is repeated, and a resource leaks only if it keeps growing. */
#include "trial/trial.h"

#include "probe/descriptor.h"
#include "probe/heap.h"
#include "probe/kernel.h"
#include "probe/ledger.h"
#include "probe/schedule.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    /* Growth in one or two repeats may be lazy state that an earlier run happened not to need. */
    GROWTHS_OF_A_LEAK = 3,
    /* Process-wide workers, with all that they hold, may take many runs to be started. */
    GROWTHS_WITH_SHARED_WORKERS = 12
};

typedef struct leftovers {
    pp_ledger_count of[PP_RESOURCE_COUNT];
} leftovers;

typedef struct history {
    leftovers first, most;
    unsigned runs;
    unsigned growths[PP_RESOURCE_COUNT];
} history;

static leftovers count_leftovers(void) {
    pp_descriptor_reconcile();
    leftovers left;
    for (pp_resource resource = 0; resource < PP_RESOURCE_COUNT; resource++)
        left.of[resource] = pp_ledger_read(resource);
    return left;
}

static bool exceeds(pp_ledger_count count, pp_ledger_count limit) {
    return count.live > limit.live || count.bytes > limit.bytes;
}

/* Detached threads may still be on their way out. Under the scheduler this sleep is virtual. */
static void await_threads(uint64_t allowed, uint64_t patience) {
    uint64_t waited = 0;
    for (uint64_t nap = PP_MILLISECOND / 20;
         pp_ledger_read(PP_RESOURCE_THREAD).live > allowed && waited < patience; nap += nap / 2) {
        struct timespec span = pp_kernel_timespec(nap);
        nanosleep(&span, NULL);
        waited += nap;
    }
}

static void run_body(const pp_trial *trial) {
    if (trial->deadline)
        *trial->deadline = pp_kernel_now() + (uint64_t)(trial->plan->timeout * (double)PP_SECOND);
    if (trial->fault.number)
        pp_fault_arm(trial->fault.kind, trial->fault.number, trial->fault.persistent);
    trial->plan->body(trial->plan->context);
    pp_fault_disarm();
}

/* A thread comes first because it keeps the rest alive, and the heap last because the rest use it.
 */
static const pp_resource blame_order[PP_RESOURCE_COUNT] = {
    PP_RESOURCE_THREAD,     PP_RESOURCE_CONTEXT,    PP_RESOURCE_STREAM,
    PP_RESOURCE_EVENT_POOL, PP_RESOURCE_EVENT,      PP_RESOURCE_DEVICE_OBJECT,
    PP_RESOURCE_DESCRIPTOR, PP_RESOURCE_THREAD_KEY, PP_RESOURCE_BLOCK,
};

static _Noreturn void report_leak(const pp_case_plan *plan, pp_resource leaked,
                                  const leftovers *before, const leftovers *after,
                                  const history *past) {
    pp_ledger_count from = before->of[leaked], to = after->of[leaked];
    uint64_t count = to.live > from.live ? to.live - from.live : 0;
    char what[96];
    int length = count ? snprintf(what, sizeof what, "%" PRIu64 " %s%s", count,
                                  pp_ledger_name(leaked), count == 1 ? "" : "s")
                       : snprintf(what, sizeof what, "room in %ss", pp_ledger_name(leaked));
    if (to.bytes > from.bytes)
        snprintf(what + length, sizeof what - (size_t)length, " (%" PRIu64 " bytes)",
                 to.bytes - from.bytes);
    pp_finding_begin(PP_FINDING_LEAK, plan->leak_clauses[pp_ledger_grower(leaked)], NULL,
                     "leaked %s in a run of the scenario: %" PRIu64 " left after 1 run, %" PRIu64
                     " after %u",
                     what, past->first.of[leaked].live, to.live, past->runs);
    for (size_t i = 0; i < PP_RESOURCE_COUNT; i++)
        if (exceeds(after->of[blame_order[i]], before->of[blame_order[i]]))
            pp_ledger_note_growth(blame_order[i]);
    pp_finding_end();
}

static bool any_exceeds(const leftovers *left, const leftovers *limits) {
    for (pp_resource resource = 0; resource < PP_RESOURCE_COUNT; resource++)
        if (exceeds(left->of[resource], limits->of[resource]))
            return true;
    return false;
}

/* Returns the resource that has now grown `limit` times, or PP_RESOURCE_COUNT. */
static pp_resource record_growth(history *past, const leftovers *left, unsigned limit) {
    pp_resource leaked = PP_RESOURCE_COUNT;
    for (size_t i = PP_RESOURCE_COUNT; i-- > 0;) {
        pp_resource resource = blame_order[i];
        pp_ledger_count count = left->of[resource], *most = &past->most.of[resource];
        if (exceeds(count, *most) && past->runs > 1 && ++past->growths[resource] >= limit)
            leaked = resource;
        most->live = count.live > most->live ? count.live : most->live;
        most->bytes = count.bytes > most->bytes ? count.bytes : most->bytes;
    }
    return leaked;
}

/* How long to wait for threads to end: briefly while a wrong guess costs only another run. */
static uint64_t patience(const history *past, unsigned limit) {
    if (past->growths[PP_RESOURCE_THREAD] + 1 >= limit)
        return PP_SECOND;
    return past->runs > 1 ? 10 * PP_MILLISECOND : PP_MILLISECOND;
}

static void check_leaks(const pp_trial *trial, bool shares_workers) {
    unsigned limit = shares_workers ? GROWTHS_WITH_SHARED_WORKERS : GROWTHS_OF_A_LEAK;
    pp_descriptor_baseline();
    leftovers before;
    for (pp_resource resource = 0; resource < PP_RESOURCE_COUNT; resource++)
        before.of[resource] = pp_ledger_read(resource);
    history past = {.most = before};
    for (;;) {
        pp_ledger_mark();
        run_body(trial);
        past.runs++;
        await_threads(past.most.of[PP_RESOURCE_THREAD].live, patience(&past, limit));
        leftovers after = count_leftovers();
        if (past.runs == 1)
            past.first = after;
        if (!any_exceeds(&after, &past.most))
            return;
        pp_resource leaked = record_growth(&past, &after, limit);
        if (leaked != PP_RESOURCE_COUNT)
            report_leak(trial->plan, leaked, &before, &after, &past);
        before = after;
    }
}

void pp_trial_run(void *context) {
    const pp_trial *trial = context;
    check_leaks(trial, trial->plan->open(trial->plan->context, trial->instrumented));
#ifndef PP_SANITIZED
    pp_heap_verify();
#endif
}
