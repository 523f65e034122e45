#include "probe/scheduler/held_locks.h"

#include "probe/memory/order.h"

#include <string.h>

enum {
    MOST_HOLDS = 16384
};

static pp_hold holds[MOST_HOLDS]; /* oldest first */
static size_t hold_count;

/* Readers come before the next writer, but not before each other. */
static const void *readers_of(const void *lock) {
    return (const char *)lock + 1;
}

void pp_holds_add(pp_thread *self, pp_hold_mode mode) {
    if (hold_count == MOST_HOLDS) {
        pp_run_note_unseen("more than %d locks are held at once", MOST_HOLDS);
        pp_run_give_up();
    }
    const pp_stack *stack = pp_the_run.schedule->with_stacks ? pp_stack_here() : NULL;
    holds[hold_count++] = (pp_hold){self->step.object, self, mode, self->step.caller, stack};
    self->work.locks++;
    pp_order_acquire(self, self->step.object);
    if (mode == PP_HOLD_EXCLUSIVE)
        pp_order_acquire(self, readers_of(self->step.object));
}

const pp_hold *pp_holds_next(const void *lock, const pp_hold *after) {
    for (size_t index = after ? (size_t)(after - holds) : hold_count; index-- > 0;)
        if (holds[index].lock == lock)
            return &holds[index];
    return NULL;
}

static const pp_hold *find_own(const pp_thread *thread, const void *lock) {
    const pp_hold *hold = pp_holds_next(lock, NULL);
    while (hold && hold->thread != thread)
        hold = pp_holds_next(lock, hold);
    return hold;
}

void pp_holds_remove(pp_thread *self, const void *lock) {
    const pp_hold *hold = find_own(self, lock);
    if (!hold && !(hold = pp_holds_next(lock, NULL)))
        return;
    /* Another's hold is given up for it when it has died with the lock. */
    pp_order_follow(self, hold->thread);
    pp_order_release(self, hold->mode == PP_HOLD_SHARED ? readers_of(lock) : lock);
    size_t place = (size_t)(hold - holds);
    memmove(&holds[place], &holds[place + 1], (--hold_count - place) * sizeof *holds);
}
