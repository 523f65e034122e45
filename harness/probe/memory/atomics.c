/* Every edge of C11's relations runs forwards in time here, but for the one from a stale load to
 * the stores that it missed. So no forbidden cycle can form as long as a load never misses a store
 * that has been made or read by
 *
 *   - something that happens before the load (coherence); or
 *   - an earlier sequentially consistent access, or something that happens before an earlier such
 *     fence, if the load is sequentially consistent too or such a fence happens before it.
 *
 * A clock's `visible` ticks hold both. */
#include "probe/memory/atomics.h"

#include "probe/kernel.h"
#include "probe/memory/order.h"
#include "probe/scheduler/decision.h"
#include "probe/scheduler/site.h"
#include "probe/scheduler/switch_trace.h"

/* C11 asks that a store be visible within a reasonable time. This is it, in virtual time. */
#define LONGEST_DELAY PP_MILLISECOND

static pp_value value_of(const pp_store *store) {
    return (pp_value)store->value[1] << 64 | store->value[0];
}

static pp_store *add_store(pp_shared_object *atomic, pp_value value) {
    if (atomic->newest)
        atomic->newest->overwritten = pp_the_run.now;
    pp_store *store = pp_store_new(atomic);
    store->value[0] = (uint64_t)value;
    store->value[1] = (uint64_t)(value >> 64);
    return store;
}

/* A plain write has made the shadow forget the atomic. If it has changed in any other way, by code
 * that is not instrumented or by an atomic of another size, anything may have been released. */
static pp_shared_object *find_atomic(const pp_access *access, pp_value held) {
    uint32_t size = (uint32_t)(access->end - access->start);
    pp_shared_object *atomic = pp_shadow_object(access->start, size, false);
    if (atomic && value_of(atomic->newest) == held)
        return atomic;
    bool changed =
        pp_shadow_forget_atomics(pp_shadow_line(access->start, true), access->start, access->end);
    atomic = pp_shadow_object(access->start, size, true);
    pp_store *first = add_store(atomic, held);
    if (changed)
        pp_order_gather(&first->released);
    else
        pp_vector_join(&first->released, pp_order_unseen());
    return atomic;
}

static void note_seen(const pp_thread *self, pp_store *store, int order) {
    if (!pp_vector_read(&store->seen, self->view.slot).visible)
        pp_vector_slot(&store->seen, self->view.slot)->visible = pp_order_tick(self);
    if (order == memory_order_seq_cst && !pp_vector_read(&store->seen, PP_TOTAL_ORDER).visible)
        pp_vector_slot(&store->seen, PP_TOTAL_ORDER)->visible = pp_order_total_tick();
}

static bool has_been_shown(const pp_store *store, const pp_vector_clock *clock) {
    for (uint32_t slot = 0; slot < store->seen.length; slot++) {
        uint32_t tick = store->seen.slots[slot].visible;
        if (tick && tick <= pp_vector_read(clock, slot).visible)
            return true;
    }
    return false;
}

static bool may_miss(const pp_thread *self, const pp_store *store, int order) {
    return store->older && pp_the_run.now - store->older->overwritten < LONGEST_DELAY &&
           !has_been_shown(store, &self->view.now) &&
           !(order == memory_order_seq_cst && has_been_shown(store, pp_order_total()));
}

static bool may_be_weak(void) {
    return !pp_the_run.schedule->checks.no_stale_reads && pp_order_is_known();
}

static pp_trace_store describe(const pp_store *store) {
    return (pp_trace_store){store->value[0], store->thread, store->path};
}

static pp_store *choose_store(pp_thread *self, const pp_shared_object *atomic, int order) {
    uint32_t choices = 1;
    for (const pp_store *store = atomic->newest; may_miss(self, store, order); store = store->older)
        choices++;
    pp_store *read = atomic->newest, *missed = NULL;
    if (choices == 1 || !may_be_weak())
        return read;
    self->missed_site = pp_site_of(read->path->address);
    for (uint32_t age = pp_decide_number(self, choices, PP_CHOICE_STALE); age > 0; age--) {
        missed = read;
        read = read->older;
    }
    if (missed)
        pp_trace_stale_read(self, describe(read), describe(missed));
    return read;
}

static void read_store(pp_thread *self, pp_store *store, int order) {
    pp_view *view = &self->view;
    pp_vector_join(pp_order_acquires(order) ? &view->now : &view->pending, &store->released);
    note_seen(self, store, order);
}

pp_value pp_atomic_load(pp_thread *self, pp_access *access, int order, pp_value held) {
    pp_races_note_rivals(self, access);
    pp_store *store = choose_store(self, find_atomic(access, held), order);
    read_store(self, store, order);
    pp_races_check(self, access);
    return value_of(store);
}

void pp_atomic_load_newest(pp_thread *self, pp_access *access, int order, pp_value held) {
    pp_races_note_rivals(self, access);
    access->writes = false;
    read_store(self, find_atomic(access, held)->newest, order);
    pp_races_check(self, access);
}

/* A release sequence goes on through any update, and through its own thread's stores. C++20 has
 * dropped the latter, but C11 promises it. */
static void write_store(pp_thread *self, pp_access *access, pp_shared_object *atomic, int order,
                        pp_value stored, bool updates) {
    pp_view *view = &self->view;
    uint32_t own = 1U << view->slot % 32;
    access->fenced = !pp_order_releases(order);
    pp_races_check(self, access);
    pp_store *store = add_store(atomic, stored);
    store->thread = self->number;
    store->path = pp_path_to(&view->calls, access->caller);
    if (updates || store->older->heads & own) {
        pp_vector_join(&store->released, &store->older->released);
        store->heads = updates ? store->older->heads : own;
    }
    note_seen(self, store, order);
    if (pp_order_releases(order)) {
        store->heads |= own;
        pp_order_release_to(self, &store->released);
    } else {
        pp_vector_join(&store->released, &view->fenced);
    }
}

void pp_atomic_store(pp_thread *self, pp_access *access, int order, pp_value held,
                     pp_value stored) {
    pp_races_note_rivals(self, access);
    write_store(self, access, find_atomic(access, held), order, stored, false);
}

void pp_atomic_update(pp_thread *self, pp_access *access, int order, pp_value held,
                      pp_value stored) {
    pp_races_note_rivals(self, access);
    pp_shared_object *atomic = find_atomic(access, held);
    read_store(self, atomic->newest, order);
    write_store(self, access, atomic, order, stored, true);
}

bool pp_atomic_fails_spuriously(pp_thread *self) {
    bool fails = may_be_weak() && pp_decide_number(self, 2, PP_CHOICE_EXCHANGE);
    if (fails)
        pp_trace_spurious_failure(self);
    return fails;
}

void pp_atomic_note_futex(pp_thread *self, const void *word) {
    const pp_shared_object *atomic =
        pp_order_matters ? pp_shadow_object((uintptr_t)word, sizeof(uint32_t), false) : NULL;
    if (atomic)
        note_seen(self, atomic->newest, memory_order_relaxed);
}
