#include "probe/scheduler/pinning.h"

#include "probe/interpose/real.h"
#include "probe/scheduler/turn.h"

#include <string.h>
#include <sys/param.h>

static cpu_set_t original;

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
    if (thread->number == 1)
        self->pinned = pin_here();
    thread->pinned = self->pinned && !has_own_affinity(attributes);
}

/* Names the thread by its handle if `handle` is given, and otherwise by its id, 0 for the caller. A
 * thread that is given a mask of its own really gets it, and stops being pinned. */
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

static int disguise(int error, const pthread_t *handle, pid_t id, size_t size, cpu_set_t *set) {
    if (!error && was_pinned(handle, id, false))
        memcpy(set, &original, MIN(size, sizeof original));
    return error;
}

PP_INTERPOSER int sched_getaffinity(pid_t id, size_t size, cpu_set_t *set) {
    return disguise(PP_REAL(sched_getaffinity)(id, size, set), NULL, id, size, set);
}

PP_INTERPOSER int pthread_getaffinity_np(pthread_t handle, size_t size, cpu_set_t *set) {
    return disguise(PP_REAL(pthread_getaffinity_np)(handle, size, set), &handle, 0, size, set);
}

PP_INTERPOSER int sched_setaffinity(pid_t id, size_t size, const cpu_set_t *set) {
    int error = PP_REAL(sched_setaffinity)(id, size, set);
    was_pinned(NULL, id, !error);
    return error;
}

PP_INTERPOSER int pthread_setaffinity_np(pthread_t handle, size_t size, const cpu_set_t *set) {
    int error = PP_REAL(pthread_setaffinity_np)(handle, size, set);
    was_pinned(&handle, 0, !error);
    return error;
}

/* The real answer differs from run to run, and code that shards by it would not replay. */
PP_INTERPOSER int sched_getcpu(void) {
    cpu_set_t allowed;
    if (*pp_controlled && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &allowed))
                return cpu;
    return PP_REAL(sched_getcpu)();
}
