#include "probe/schedule.h"

#include "probe/binary/spins.h"
#include "probe/kernel.h"
#include "probe/memory/order.h"
#include "probe/scheduler/decision.h"
#include "probe/scheduler/turn.h"
#include "probe/scheduler/virtual_time.h"

void pp_schedule_prepare(void) {
    pp_spins_prepare();
}

bool pp_schedule_active(void) {
    return *pp_controlled;
}

void pp_schedule_point(const void *object, bool writes, const char *what) {
    pp_thread *self = pp_turn_coasts() ? NULL : pp_turn_enter();
    if (!self)
        return;
    /* The value is not known, so a write is taken to have changed it. */
    pp_turn_step_reading(self, (pp_step){PP_STEP_CALL, what, object, PP_CALLER, writes},
                         writes ? self->steps : 0);
    pp_order_witness(self, object, writes);
    pp_turn_leave(self);
}

uint32_t pp_schedule_choose(uint32_t choices) {
    pp_thread *self = choices > 1 ? pp_turn_enter() : NULL;
    if (!self)
        return 0;
    uint32_t choice = pp_decide_number(self, choices, PP_CHOICE_EVEN);
    pp_turn_leave(self);
    return choice;
}

bool pp_schedule_work(pp_work *work) {
    const pp_thread *self = *pp_controlled ? pp_self : NULL;
    if (!self || pp_the_run.schedule->result.time.coasted)
        return false;
    *work = (pp_work){self->work.steps + self->spin.glided, self->work.locks};
    return true;
}

void pp_schedule_rewind(void) {
    pp_thread *self = pp_turn_enter();
    if (!self)
        return;
    self->steps = self->spin.polls[0] = self->spin.polls[1] = self->spin.clock_reads = 0;
    self->step.caller = self->spin.glided_objects = self->spin.glided_values = self->spin.glided =
        0;
    pp_spin_forget(&self->spin);
    pp_time_rewind();
    pp_strategy_begin();
    pp_turn_leave(self);
}

void pp_schedule_settle(void) {
    pp_thread *self = pp_turn_enter();
    if (!self)
        return;
    if (pp_the_run.live_count > 1)
        pp_turn_sleep(self, pp_the_run.now + 50 * PP_MILLISECOND, PP_CALLER);
    pp_turn_leave(self);
}

int pp_schedule_thread_number(long id) {
    for (uint32_t index = 0; *pp_controlled && index < pp_the_run.live_count; index++)
        if (pp_the_run.live[index]->id == id)
            return (int)pp_the_run.live[index]->number;
    return -1;
}

void pp_schedule_note_signal(int number) {
    if (pp_the_run.schedule && number > 0 && number < 64)
        pp_the_run.schedule->result.signals_sent |= UINT64_C(1) << number;
}
