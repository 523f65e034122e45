#include "trial/trial.h"

#include "probe/ending.h"
#include "probe/heap.h"
#include "probe/jitter.h"
#include "probe/kernel.h"
#include "probe/ledger.h"
#include "probe/scheduler/shared_schedule.h"
#include "trial/leaks.h"
#include "trial/loaded_files.h"
#include "trial/sanitizer.h"
#include "trial/warmth.h"

#include <sys/resource.h>

/* A batch also ends at this size of the process, because handles are never freed. */
#define SOAK_KIB (256 << 10)
#define SOAK_BATCH PP_SECOND

static void renew_deadline(const pp_trial *trial, double seconds) {
    if (trial->child)
        pp_time_limit_renew(&trial->child->limit, seconds);
    /* The worker steps in only if this trial's own watcher does not. */
    pp_time_limit_renew(&trial->outcome->limit, seconds + (trial->child ? PP_CHILD_GRACE + 2 : 0));
}

static void run_body(const void *context) {
    const pp_trial *trial = context;
    if (trial->plan->refresh)
        trial->plan->refresh(trial->plan->context);
    renew_deadline(trial, trial->timeout);
    if (trial->schedule)
        pp_schedule_rewind();
    if (trial->fault.number)
        pp_fault_arm(trial->fault.kind, trial->fault.number, trial->fault.persistent);
    trial->plan->body(trial->plan->context);
    pp_fault_disarm();
    /* Waiting for threads to end is not the body's time. */
    renew_deadline(trial, trial->plan->timeout + PP_LEAKS_WAIT);
}

/* To the leak check a batch is one run, so a leak that few runs have still shows as growth. A run
 * that leaves a thread ends the batch: if it is on its way out, it would upset the next one's
 * counts.
 */
static void run_batch(const void *context) {
    uint64_t end = pp_kernel_now() + SOAK_BATCH;
    uint64_t threads = pp_ledger_read(PP_RESOURCE_THREAD).live;
    struct rusage usage;
    do {
        run_body(context);
        getrusage(RUSAGE_SELF, &usage);
    } while (pp_kernel_now() < end && usage.ru_maxrss < SOAK_KIB &&
             pp_ledger_read(PP_RESOURCE_THREAD).live <= threads);
}

static void load_backend(const pp_trial *trial) {
    if (trial->schedule) {
        pp_finding_begin(PP_FINDING_INCONCLUSIVE, NULL, NULL,
                         "the backend starts threads as it loads, before the scheduler can take "
                         "control of them");
        pp_finding_end();
    }
    trial->plan->load(trial->plan->load_context);
}

/* Returns whether the backend shares its workers. In a warm process it is open already. */
static bool open_backend(const pp_trial *trial) {
    static bool is_open, shares_workers;
    if (!is_open)
        shares_workers = trial->plan->open(trial->plan->context, trial->schedule != NULL);
    is_open = true;
    return shares_workers;
}

void pp_trial_rehearse(const pp_trial *trial) {
    open_backend(trial);
    if (trial->schedule)
        pp_schedule_start(trial->schedule);
    run_body(trial);
    pp_schedule_settle();
    trial->plan->forget(trial->plan->context);
}

static void run_here(void *context) {
    const pp_trial *trial = context;
#ifdef PP_SANITIZED
    pp_sanitizer_prepare();
#endif
    if (trial->plan->load)
        load_backend(trial);
    bool shares_workers = open_backend(trial);
    pp_ending_watch(trial->child ? &trial->child->returned : &trial->outcome->finished,
                    &trial->outcome->clean_ends);
    if (trial->schedule)
        pp_schedule_start(trial->schedule);
    if (trial->jitter)
        pp_jitter_start(trial->jitter);
    pp_leaks_check(trial->plan, shares_workers, trial->soak, trial->soak ? run_batch : run_body,
                   trial);
    pp_loaded_note_libraries();
#ifdef PP_SANITIZED
    pp_sanitizer_check_leaks();
#else
    pp_heap_verify();
#endif
}

static pp_finding_kind note_failure(const pp_trial *trial, pp_finding_kind kind) {
    if (pp_finding_is_failure(kind))
        trial->outcome->worth_waiting = true;
    return kind;
}

pp_finding_kind pp_trial_run(const pp_trial *trial) {
    renew_deadline(trial, trial->timeout);
    if (trial->plan->perform)
        return note_failure(trial, trial->plan->perform(trial->plan->context, trial));
    if (trial->child)
        return note_failure(trial, pp_warmth_run(trial, run_here, false));
    if (trial->warm)
        pp_warmth_gain_here(trial);
    run_here((void *)trial);
    return PP_FINDING_NONE;
}

static bool run_scheduled(void *context, pp_schedule *schedule) {
    pp_trial trial = *(const pp_trial *)context;
    trial.schedule = schedule;
    pp_trial_run(&trial);
    return true;
}

pp_exploration pp_trial_exploration(pp_trial *trial) {
    pp_schedule_prepare();
    return (pp_exploration){
        .trial = run_scheduled,
        .context = trial,
        .finding = trial->child ? &trial->child->finding : pp_finding_current(),
        .checks = &trial->outcome->checks,
        .seed = trial->plan->seed,
        .memory = trial->warm ? pp_warmth_schedule() : trial->schedule_memory,
    };
}

pp_finding_kind pp_trial_run_in_series(pp_trial_series *series) {
    const pp_trial *trial = &series->trial;
    pp_child *child = trial->child;
    if (series->credit == 0 || trial->plan->perform)
        return pp_trial_run(trial);
    renew_deadline(trial, trial->timeout);
    pp_finding_kind kind = note_failure(trial, pp_warmth_run(trial, run_here, true));
    if (kind == PP_FINDING_NONE) {
        series->credit += child->resting ? 1 : -1;
        return kind;
    }
    series->credit = 0;
    if (!child->marking)
        return kind;
    /* The copying went wrong, and not the trial. */
    if (trial->schedule)
        pp_schedule_clear_results(trial->schedule);
    return pp_trial_run(trial);
}

static bool run_in_series(void *context, pp_schedule *schedule) {
    pp_trial_series *series = context;
    series->trial.schedule = schedule;
    pp_trial_run_in_series(series);
    series->trial.schedule = NULL;
    return true;
}

static double seconds_kept(void *context) {
    const pp_child *child = ((const pp_trial_series *)context)->trial.child;
    clockid_t clock;
    struct timespec used = {0};
    if (child->resting && clock_getcpuclockid(child->process, &clock) == 0)
        pp_kernel_call(SYS_clock_gettime, clock, &used);
    return pp_warmth_seconds() + (double)used.tv_sec + (double)used.tv_nsec / (double)PP_SECOND;
}

void pp_trial_share_process(pp_exploration *exploration, pp_trial_series *series) {
    exploration->trial = run_in_series;
    exploration->seconds_kept = seconds_kept;
    exploration->context = series;
}

pp_exploration_summary pp_trial_explore(pp_exploration exploration) {
    pp_trial_series state = {*(const pp_trial *)exploration.context, PP_SERIES_CREDIT};
    pp_trial_share_process(&exploration, &state);
    pp_exploration_summary summary = pp_explore(&exploration);
    pp_child_dismiss(state.trial.child);
    return summary;
}
