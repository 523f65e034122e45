#include "probe/scheduler/switch_trace.h"

#include "probe/finding.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    SHOWN = 20, /* the last switches, with which every failure ends */
    STALE_SHOWN = 4,
    FRAMES_SHOWN = 6,
    LOCATION_SIZE = 160,
    NO_THREAD = -1,
};

static struct entry {
    int thread, next;
    const char *verb, *what;
    uintptr_t caller;
    const pp_stack *stack;
} entries[SHOWN];
static char locations[SHOWN][LOCATION_SIZE]; /* apart, so that most runs never touch them */
static uint64_t entry_count, switches, preemptions;

static struct stale_read {
    uint32_t thread;
    const pp_path *path;
    pp_trace_store seen, missed;
} stale_reads[STALE_SHOWN];
static uint64_t stale_count;
static bool failed_spuriously;

static void add(const pp_thread *self, int next, const char *verb, const char *what) {
    size_t index = entry_count++ % SHOWN;
    entries[index] = (struct entry){
        (int)self->number, next, verb, what, self->ended ? 0 : self->step.caller, NULL};
    if (!pp_the_run.schedule->with_stacks)
        return;
    locations[index][0] = '\0';
    if (!self->ended) {
        entries[index].stack = pp_stack_here();
        pp_finding_locate(locations[index], LOCATION_SIZE);
    }
}

void pp_trace_switch(const pp_thread *self, const pp_thread *next) {
    uint64_t *fingerprint = &pp_the_run.schedule->result.fingerprint;
    *fingerprint = pp_mix(pp_mix(*fingerprint, self->decisions), next->number);
    switches++;
    if (self->ended) {
        add(self, (int)next->number, "ends", "");
    } else if (!pp_thread_is_ready(self)) {
        add(self, (int)next->number, "waits for ", self->wait.what);
    } else if (self->spin.stale > PP_SPIN_WATCHED / 2) {
        add(self, (int)next->number, "gives way in a loop, before it ", self->step.what);
    } else {
        preemptions++;
        add(self, (int)next->number, "is preempted before it ", self->step.what);
    }
}

void pp_trace_clear(void) {
    entry_count = switches = preemptions = 0;
}

void pp_trace_remark(const pp_thread *self, const char *what) {
    add(self, NO_THREAD, what, "");
}

/* A loop that keeps missing one store is shown once. */
void pp_trace_stale_read(pp_thread *self, pp_trace_store seen, pp_trace_store missed) {
    const pp_path *path = pp_path_to(&self->view.calls, self->step.caller);
    const struct stale_read *latest = &stale_reads[(stale_count - 1) % STALE_SHOWN];
    if (stale_count && latest->thread == self->number && latest->path == path &&
        latest->missed.path == missed.path && latest->missed.value == missed.value)
        return;
    stale_reads[stale_count++ % STALE_SHOWN] =
        (struct stale_read){self->number, path, seen, missed};
    pp_trace_remark(self, "loads a stale value");
}

void pp_trace_spurious_failure(const pp_thread *self) {
    failed_spuriously = true;
    pp_trace_remark(self, "has a weak compare-and-exchange fail spuriously");
}

pp_stack pp_trace_stack(uintptr_t caller, const pp_stack *whole) {
    pp_stack stack = whole ? *whole : (pp_stack){caller != 0, {caller - 1}};
    stack.depth = MIN(stack.depth, FRAMES_SHOWN);
    return stack;
}

static void explain_entry(size_t index) {
    const struct entry *entry = &entries[index];
    const char *location = pp_the_run.schedule->with_stacks ? locations[index] : "";
    char next[32] = "";
    if (entry->next != NO_THREAD)
        snprintf(next, sizeof next, " [-> thread %d]", entry->next);
    pp_stack stack = pp_trace_stack(entry->caller, entry->stack);
    pp_finding_step(entry->thread, &stack, "thread %d %s%s%s%s%s", entry->thread, entry->verb,
                    entry->what, *location ? ", from " : "", location, next);
}

static pp_stack shown_stack(const pp_path *path) {
    pp_stack whole = pp_path_stack(path);
    return pp_trace_stack(0, &whole);
}

static void explain_store(const char *verb, const pp_trace_store *store) {
    char value[24];
    snprintf(value, sizeof value, store->value >> 32 ? "%#" PRIx64 : "%" PRIu64, store->value);
    pp_stack stack = shown_stack(store->path);
    if (store->path)
        pp_finding_note(&stack, "it %s the store of %s by thread %u at", verb, value,
                        store->thread);
    else
        pp_finding_note(NULL, "it %s the initial value, %s", verb, value);
}

static void explain_stale_reads(void) {
    for (uint64_t number = stale_count - MIN(stale_count, STALE_SHOWN); number < stale_count;
         number++) {
        const struct stale_read *read = &stale_reads[number % STALE_SHOWN];
        pp_stack stack = shown_stack(read->path);
        pp_finding_note(&stack, "thread %u made a stale read, which C11 allows, at", read->thread);
        explain_store("saw", &read->seen);
        explain_store("missed", &read->missed);
    }
    pp_finding_current()->stale = stale_count || failed_spuriously;
}

void pp_trace_explain(void) {
    pp_finding_kind kind = pp_finding_current()->kind;
    if (!entry_count || !*pp_controlled || kind == PP_FINDING_SKIP || kind == PP_FINDING_ERROR)
        return;
    explain_stale_reads();
    pp_finding_note(NULL, "the schedule has %" PRIu64 " switch%s, %" PRIu64 " by preemption%s",
                    switches, switches == 1 ? "" : "es", preemptions,
                    entry_count > SHOWN ? "; the last are:" : ":");
    for (uint64_t number = entry_count - MIN(entry_count, SHOWN); number < entry_count; number++)
        explain_entry(number % SHOWN);
    bool by_one_thread = kind == PP_FINDING_CHECK || kind == PP_FINDING_VIOLATION ||
                         kind == PP_FINDING_RACE || kind == PP_FINDING_CRASH;
    if (by_one_thread && pp_self)
        pp_finding_step((int)pp_self->number, NULL, "thread %u fails", pp_self->number);
}
