#include "probe/memory/order.h"

#include "probe/memory/shadow.h"

bool pp_order_matters, pp_order_incomplete, pp_order_guarded_callbacks;
_Atomic bool pp_order_asymmetric;
volatile bool pp_order_unseen_call;

static pp_thread *occupants[PP_SLOTS]; /* the latest of each */
static uint32_t slot_count = PP_TOTAL_ORDER + 1;
static pp_vector_clock total, unseen;

bool pp_order_is_known(void) {
    const pp_schedule_result *result = &pp_the_run.schedule->result;
    return !pp_order_incomplete && !result->unseen[0] && !result->time.coasted;
}

static void set_tick(pp_thread *thread, uint32_t tick) {
    *pp_vector_slot(&thread->view.now, thread->view.slot) = (pp_ticks){tick, tick};
    thread->view.stamp = (uint64_t)tick * PP_SLOTS + thread->view.slot;
}

void pp_order_advance(pp_thread *self) {
    set_tick(self, pp_order_tick(self) + 1);
}

/* To take over a slot is to come after the thread that had it. That is the truth if the parent
 * has joined that thread. */
static uint32_t choose_slot(const pp_thread *parent) {
    uint32_t vacant = 0;
    for (uint32_t slot = PP_TOTAL_ORDER + 1; slot < slot_count; slot++) {
        const pp_thread *occupant = occupants[slot];
        if (!occupant->ended)
            continue;
        if (pp_vector_read(&parent->view.now, slot).before >= pp_order_tick(occupant))
            return slot;
        vacant = vacant ? vacant : slot;
    }
    if (slot_count < PP_SLOTS)
        return slot_count++;
    pp_order_incomplete |= !vacant;
    return vacant ? vacant : PP_SLOTS - 1;
}

void pp_order_admit(pp_thread *thread, pp_thread *parent) {
    pp_view *view = &thread->view;
    view->slot = parent ? choose_slot(parent) : slot_count++;
    view->predecessor = occupants[view->slot];
    view->first_tick = view->predecessor ? pp_order_tick(view->predecessor) + 1 : 1;
    if (parent)
        pp_order_release_to(parent, &view->now);
    set_tick(thread, view->first_tick);
    occupants[view->slot] = thread;
}

const pp_thread *pp_order_thread_at(uint32_t slot, uint32_t tick) {
    const pp_thread *thread = occupants[slot];
    while (thread->view.first_tick > tick && thread->view.predecessor)
        thread = thread->view.predecessor;
    return thread;
}

void pp_order_release_to(pp_thread *self, pp_vector_clock *clock) {
    pp_vector_join(clock, &self->view.now);
    if (!self->ended)
        pp_order_advance(self);
}

void pp_order_release(pp_thread *self, const void *object) {
    if (pp_order_matters)
        pp_order_release_to(self, &pp_shadow_object((uintptr_t)object, 0, true)->released);
}

void pp_order_acquire(pp_thread *self, const void *object) {
    const pp_shared_object *found =
        pp_order_matters ? pp_shadow_object((uintptr_t)object, 0, false) : NULL;
    if (found)
        pp_vector_join(&self->view.now, &found->released);
}

static void exchange_visible(pp_thread *self, pp_vector_clock *clock, bool publishes) {
    pp_vector_join_visible(&self->view.now, clock);
    if (publishes) {
        pp_vector_join_visible(clock, &self->view.now);
        pp_order_advance(self);
    }
}

void pp_order_witness(pp_thread *self, const void *object, bool publishes) {
    if (pp_order_matters)
        exchange_visible(self, &pp_shadow_object((uintptr_t)object, 0, true)->released, publishes);
}

void pp_order_follow(pp_thread *self, pp_thread *other) {
    if (other != self)
        pp_order_release_to(other, &self->view.now);
}

void pp_order_gather(pp_vector_clock *clock) {
    for (uint32_t slot = PP_TOTAL_ORDER + 1; slot < slot_count; slot++)
        if (clock != &occupants[slot]->view.now)
            pp_order_release_to(occupants[slot], clock);
}

void pp_order_precede_all(pp_thread *self) {
    for (uint32_t index = 0; index < pp_the_run.live_count; index++)
        pp_order_follow(pp_the_run.live[index], self);
}

/* The plain accesses that a thread has made since its last step might as well have come after the
 * barrier, and no schedule would put them there. So they are left out. */
void pp_order_follow_steps(pp_thread *self) {
    for (uint32_t slot = PP_TOTAL_ORDER + 1; slot < slot_count; slot++) {
        pp_thread *other = occupants[slot];
        if (other == self)
            continue;
        uint32_t tick = pp_order_tick(other);
        set_tick(other, other->ended ? tick : tick - 1);
        pp_vector_join(&self->view.now, &other->view.now);
        set_tick(other, tick);
    }
}

void pp_order_flush(pp_thread *self) {
    exchange_visible(self, &total, true);
}

void pp_order_fence(pp_thread *self, int order) {
    pp_view *view = &self->view;
    if (pp_order_acquires(order))
        pp_vector_join(&view->now, &view->pending);
    if (order == memory_order_seq_cst)
        pp_order_flush(self);
    if (pp_order_releases(order))
        pp_order_release_to(self, &view->fenced);
}

const pp_vector_clock *pp_order_total(void) {
    return &total;
}

uint32_t pp_order_total_tick(void) {
    return ++pp_vector_slot(&total, PP_TOTAL_ORDER)->visible;
}

pp_vector_clock *pp_order_unseen(void) {
    return &unseen;
}

void pp_order_go_unseen(pp_thread *self) {
    pp_order_unseen_call = false;
    self->view.unseen = true;
    self->spin.most_glided = 0; /* so that its return is noticed */
    pp_order_release_to(self, &unseen);
    pp_order_gather(&self->view.now);
}
