#include "probe/scheduler/pinning.h"

#include "probe/interpose/real.h"
#include "probe/scheduler/turn.h"

#include <string.h>
#include <sys/param.h>

static cpu_set_t original;
static bool tried;

static void unpin_child(void) {
    if (pp_self && pp_self->pinned)
        PP_REAL(sched_setaffinity)(0, sizeof original, &original);
}

static bool pin_here(void) {
    int cpu = PP_REAL(sched_getcpu)();
    if (cpu < 0 || PP_REAL(sched_getaffinity)(0, sizeof original, &original) != 0)
        return false;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    return PP_REAL(sched_setaffinity)(0, sizeof one, &one) == 0;
}

__attribute__((constructor)) static void prepare(void) {
    pthread_atfork(NULL, NULL, unpin_child);
}

static bool has_own_affinity(const pthread_attr_t *attributes) {
    cpu_set_t set;
    return attributes && (pthread_attr_getaffinity_np(attributes, sizeof set, &set) != 0 ||
                          CPU_COUNT(&set) != CPU_SETSIZE);
}

void pp_pinning_inherit(pp_thread *self, pp_thread *thread, const pthread_attr_t *attributes) {
    if (!tried)
        self->pinned = pin_here();
    tried = true;
    thread->pinned = self->pinned && !has_own_affinity(attributes);
}

void pp_pinning_end(pp_thread *self) {
    unpin_child();
    self->pinned = tried = false;
}

static bool was_pinned(const pthread_t *handle, pid_t id, bool unpins) {
    pp_thread *self = pp_turn_enter();
    if (!self)
        return false;
    bool pinned = false;
    for (uint32_t index = 0; index < pp_the_run.live_count; index++) {
        pp_thread *thread = pp_the_run.live[index];
        if (handle ? pthread_equal(thread->handle, *handle)
            : id   ? thread->id == id
                   : thread == self) {
            pinned = thread->pinned;
            thread->pinned &= !unpins;
        }
    }
    pp_turn_leave(self);
    return pinned;
}

void pp_pinning_disguise(const pthread_t *handle, pid_t id, size_t size, cpu_set_t *set) {
    if (was_pinned(handle, id, false))
        memcpy(set, &original, MIN(size, sizeof original));
}

void pp_pinning_lift(const pthread_t *handle, pid_t id) {
    was_pinned(handle, id, true);
}
