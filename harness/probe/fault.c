#include "probe/fault.h"

#include "probe/ending.h"
#include "probe/exemptions.h"
#include "probe/owner.h"

#include <stddef.h>

/* `armed` publishes `plan`. It holds the kind plus one, so that zero is disarmed. */
static _Atomic unsigned armed;
static struct {
    _Atomic uint64_t point;
    _Atomic bool persistent;
} plan;

static _Atomic uint64_t calls, fired, interruptions;
static _Atomic uint32_t *watcher;
static _Atomic bool sweeping;
static struct {
    _Atomic(const char *) call;
    _Atomic(const pp_stack *) stack;
    _Atomic pp_fault_kind kind;
    _Atomic uint64_t point;
    _Atomic bool persistent;
} first;
static struct {
    _Atomic(const char *) what, call, clause;
    _Atomic(const pp_stack *) stack;
} last;
static pp_entry (*entry_finder)(void);

void pp_fault_inject(pp_fault_kind kind, uint64_t point, bool persistent) {
    armed = 0;
    plan.point = point;
    plan.persistent = persistent;
    calls = 0;
    armed = kind + 1;
}

void pp_fault_arm(pp_fault_kind kind, uint64_t point, bool persistent) {
    sweeping = true;
    fired = interruptions = 0;
    first.call = last.what = NULL;
    pp_fault_inject(kind, point, persistent);
}

void pp_fault_disarm(void) {
    if (armed)
        armed = 0;
}

void pp_fault_watch(_Atomic uint32_t *flag) {
    watcher = flag;
}

bool pp_fault_sweeping(void) {
    return atomic_load_explicit(&sweeping, memory_order_relaxed);
}

void pp_fault_limit(uint64_t most) {
    if (armed && !pp_fault_sweeping() && calls >= plan.point + most)
        armed = 0;
}

bool pp_fault_concerns(pp_fault_kind kind) {
    return atomic_load_explicit(&armed, memory_order_acquire) == kind + 1 &&
           pp_owner_get() != PP_OWNER_HARNESS;
}

void pp_fault_set_entry_finder(pp_entry (*find)(void)) {
    entry_finder = find;
}

pp_entry pp_fault_entry(void) {
    return entry_finder ? entry_finder() : (pp_entry){0};
}

static void record(pp_refusal refusal) {
    last.call = refusal.call;
    last.stack = refusal.stack;
    last.clause = refusal.clause;
    last.what = refusal.what;
}

static bool point_has_struck(void) {
    return pp_fault_sweeping() && first.call;
}

void pp_fault_note_refusal(pp_fault_kind kind, const char *call) {
    if (!point_has_struck())
        record((pp_refusal){pp_fault_name(kind), call, pp_stack_here(), NULL});
}

void pp_fault_note_loss(void) {
    if (!point_has_struck())
        record((pp_refusal){.what = "device"});
}

pp_refusal pp_fault_last_refusal(void) {
    return (pp_refusal){last.what, last.call, last.stack, last.clause};
}

bool pp_fault_fires(pp_fault_kind kind, const char *call) {
    if (!pp_fault_concerns(kind))
        return false;
    uint64_t point = plan.point, earlier = atomic_load_explicit(&calls, memory_order_relaxed);
    if ((!plan.persistent && earlier >= point) || pp_exempt_from_every_fault())
        return false;
    /* An exempt call that is merely counted does no harm. */
    if ((kind == PP_FAULT_MALLOC || kind == PP_FAULT_MMAP) &&
        pp_exempt_from_faults(earlier + 1 >= point))
        return false;
    uint64_t number = atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed) + 1;
    if (number < point || (number > point && !plan.persistent))
        return false;
    const pp_stack *stack = pp_stack_here();
    /* The clauses on failure do not speak of signals. */
    record((pp_refusal){pp_fault_name(kind), call, stack,
                        kind == PP_FAULT_SIGNAL ? NULL : pp_fault_entry().failure_clause});
    if (number == point) {
        first.stack = stack;
        first.kind = kind;
        first.point = point;
        first.persistent = plan.persistent;
        first.call = call;
    }
    pp_ending_note_refusal(kind);
    if (watcher)
        atomic_store_explicit(watcher, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(kind == PP_FAULT_SIGNAL ? &interruptions : &fired, 1,
                              memory_order_relaxed);
    return true;
}

uint64_t pp_fault_refusals(void) {
    return atomic_load_explicit(&fired, memory_order_relaxed);
}

uint64_t pp_fault_fired(void) {
    return pp_fault_refusals() + atomic_load_explicit(&interruptions, memory_order_relaxed);
}

pp_failed_call pp_fault_first(void) {
    return (pp_failed_call){first.call, first.stack, first.kind, first.point, first.persistent};
}
