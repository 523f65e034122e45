#include "probe/binary/spin_wait.h"

#include "probe/arena.h"
#include "probe/binary/spins.h"
#include "probe/kernel.h"
#include "probe/scheduler/turn.h"
#include "probe/scheduler/virtual_time.h"

#include <sys/param.h>

enum {
    /* Steps of other threads after which a loop goes on regardless. They double with each wait that
     * comes to nothing. */
    GAP = 1024,
    BLIND_GAP = 16,
    MOST_DOUBLINGS = 10,
};

/* Steps by which a loop went back to a wait that had come to nothing. */
static uint64_t idle_steps;

static uint64_t progress(void) {
    return pp_the_run.steps - idle_steps;
}

pp_loop *pp_loop_of(pp_thread *self) {
    if (!self->loop)
        self->loop = pp_arena_take(sizeof *self->loop);
    return self->loop;
}

static bool may_go_on(const pp_thread *waiter) {
    const pp_loop *loop = waiter->loop;
    return loop->roused || progress() >= loop->due || pp_footprint_has_changed(&loop->footprint);
}

/* The loop has not really run for this long, so the explorer must check a timeout that follows. */
static uint64_t deadline_of_endless(uint32_t doublings) {
    if (pp_the_run.schedule->recipe.flags & PP_RECIPE_PATIENT)
        return pp_the_run.now + PP_ENDLESS_SPIN;
    pp_the_run.schedule->result.time.strained |= pp_time_next_deadline() != PP_NEVER;
    return pp_the_run.now + (PP_ENDLESS_SPIN << doublings);
}

bool pp_spin_wait(pp_thread *self, pp_loop_kind kind) {
    pp_loop *loop = self->loop;
    uint32_t doublings = MIN(loop->fruitless, MOST_DOUBLINGS);
    idle_steps += loop->fruitless && loop->kind == kind;
    loop->kind = kind;
    loop->visits++;
    loop->roused = false;
    loop->progress = progress() + 1;
    loop->due = loop->progress + ((uint64_t)(loop->blind ? BLIND_GAP : GAP) << doublings);
    pp_footprint_refresh(&loop->footprint);
    uint64_t deadline = kind == PP_LOOP_ENDLESS ? deadline_of_endless(doublings) : PP_NEVER;
    pp_turn_wait(self, (pp_step){PP_STEP_CALL, "goes round a spin loop", NULL, loop->caller, false},
                 (pp_wait){"memory to change, in a spin loop", may_go_on, deadline, .sleeps = true,
                           .posted = true, .spins = true});
    bool changed = pp_footprint_has_changed(&loop->footprint);
    loop->fruitless = changed ? 0 : loop->fruitless + 1;
    if (changed)
        pp_spin_forget(&self->spin);
    return changed;
}

static bool spins(const pp_thread *thread) {
    return thread->waiting && thread->wait.spins;
}

bool pp_spin_wait_is_over_for_another(const pp_thread *self) {
    for (uint32_t index = 0; index < pp_the_run.live_count; index++) {
        const pp_thread *thread = pp_the_run.live[index];
        if (thread != self && spins(thread) && pp_footprint_has_changed(&thread->loop->footprint))
            return true;
    }
    return false;
}

bool pp_spins_can_rouse(const pp_thread *thread) {
    return spins(thread) &&
           (thread->loop->kind == PP_LOOP_PAUSING || thread->loop->progress != progress());
}

bool pp_spins_rouse(void) {
    bool any = false;
    for (uint32_t index = 0; index < pp_the_run.live_count; index++)
        if (pp_spins_can_rouse(pp_the_run.live[index]))
            any = pp_the_run.live[index]->loop->roused = true;
    return any;
}
