/* What the harness and the probe's heap tell the memory model; probe/schedule.h declares it. */
#include "probe/memory/loaded_code.h"
#include "probe/memory/order.h"
#include "probe/memory/races.h"
#include "probe/scheduler/turn.h"

static pp_thread *enter(void) {
    return pp_order_matters && *pp_controlled && pp_self ? pp_turn_enter_controlled() : NULL;
}

static void tell(void (*edge)(pp_thread *self, const void *object), const void *object) {
    pp_thread *self = enter();
    if (!self)
        return;
    edge(self, object);
    pp_turn_leave(self);
}

static void witness(pp_thread *self, const void *object) {
    pp_order_witness(self, object, true);
}

void pp_schedule_release(const void *object) {
    tell(pp_order_release, object);
}

void pp_schedule_acquire(const void *object) {
    tell(pp_order_acquire, object);
}

void pp_schedule_witness(const void *object) {
    tell(witness, object);
}

static void check_result(pp_access access) {
    pp_thread *self = enter();
    if (!self)
        return;
    bool is_instrumented = self->view.calls.depth > 0 && !self->view.unseen;
    if (!access.writes || is_instrumented)
        pp_races_check(self, &access);
    pp_turn_leave(self);
}

/* Atomic, so that pieces of work do not race with each other. */
void pp_schedule_write_result(const void *result, size_t size) {
    uintptr_t start = (uintptr_t)result, caller = (uintptr_t)__builtin_return_address(0);
    check_result((pp_access){start, start + size, caller, .writes = true, .atomic = true});
}

void pp_schedule_read_results(const void *results, size_t size) {
    uintptr_t start = (uintptr_t)results, caller = (uintptr_t)__builtin_return_address(0);
    check_result((pp_access){start, start + size, caller, .collects = true});
}

/* Code that is not instrumented may have learnt unseen that the block is out of use. */
void pp_schedule_note_free(const void *block, size_t size, uintptr_t caller) {
    pp_thread *self = enter();
    if (!self)
        return;
    pp_access access = {(uintptr_t)block, (uintptr_t)block + size, caller, true, .frees = true};
    if (pp_code_kind_at(caller) == PP_CODE_INSTRUMENTED)
        pp_races_check(self, &access);
    pp_shadow_forget(access.start, access.end);
    pp_turn_leave(self);
}

/* The scheduler itself may be allocating, for a thread that it starts. */
void pp_schedule_note_fresh(const void *memory, size_t size) {
    if (!pp_order_matters || !*pp_controlled || pp_the_run.current != pp_self)
        return;
    bool inside = pp_self->place == PP_PLACE_INSIDE;
    pp_thread *self = inside ? pp_self : enter();
    if (self)
        pp_shadow_forget((uintptr_t)memory, (uintptr_t)memory + size);
    if (self && !inside)
        pp_turn_leave(self);
}
