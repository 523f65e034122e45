#include "probe/machine/masks.h"

#include "probe/owner.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

_Static_assert(8 * sizeof(pp_mask) >= PP_MACHINE_MOST_CPUS, "a mask has a bit for each CPU");

static bool is_empty(const pp_mask *mask) {
    return CPU_COUNT_S(sizeof *mask, mask->sets) == 0;
}

int pp_mask_get(const pthread_t *handle, pid_t id, size_t size, cpu_set_t *set) {
    if (size < pp_machine_mask_size() || size % sizeof(long))
        return EINVAL;
    pp_mask mask;
    if (!pp_threads_swap_mask(handle, id, NULL, &mask))
        return ESRCH;
    bool all = is_empty(&mask);
    memset(set, 0, size);
    for (unsigned cpu = 0, cpus = pp_machine_processors()->allowed; cpu < cpus; cpu++)
        if (all || CPU_ISSET_S(cpu, sizeof mask, mask.sets))
            CPU_SET_S(cpu, size, set);
    pp_mask_note_read(size, set);
    return 0;
}

/* CPUs outside the cpuset are dropped without a word, unless that leaves none. */
static int confine(pp_mask *mask, size_t size, const cpu_set_t *set) {
    *mask = (pp_mask){0};
    for (unsigned cpu = 0, cpus = pp_machine_processors()->allowed; cpu < cpus; cpu++)
        if (CPU_ISSET_S(cpu, size, set))
            CPU_SET_S(cpu, sizeof *mask, mask->sets);
    return is_empty(mask) ? EINVAL : 0;
}

int pp_mask_set(const pthread_t *handle, pid_t id, size_t size, const cpu_set_t *set) {
    pp_mask mask, earlier;
    int error = confine(&mask, size, set);
    return error ? error : pp_threads_swap_mask(handle, id, &mask, &earlier) ? 0 : ESRCH;
}

/* The highest, which is the likeliest to lie past the end of an array. */
int pp_mask_current_cpu(void) {
    pp_mask mask = {0};
    pp_mask_get(NULL, 0, sizeof mask, mask.sets);
    unsigned cpu = pp_machine_cpus() - 1;
    while (cpu > 0 && !CPU_ISSET_S(cpu, sizeof mask, mask.sets))
        cpu--;
    return (int)cpu;
}

static pp_mask first_read;
static atomic_bool was_read;

void pp_mask_note_read(size_t size, const cpu_set_t *set) {
    if (pp_owner_inherited() != PP_OWNER_HARNESS &&
        !atomic_load_explicit(&was_read, memory_order_relaxed) &&
        !atomic_exchange_explicit(&was_read, true, memory_order_relaxed))
        memcpy(&first_read, set, size < sizeof first_read ? size : sizeof first_read);
}

const pp_mask *pp_mask_first_read(void) {
    return is_empty(&first_read) ? NULL : &first_read;
}

static void copy_all_but_affinity(const pthread_attr_t *from, pthread_attr_t *to) {
    int number;
    size_t size;
    void *stack;
    struct sched_param priority;
    sigset_t blocked;
    pthread_attr_init(to);
    if (pthread_attr_getdetachstate(from, &number) == 0)
        pthread_attr_setdetachstate(to, number);
    if (pthread_attr_getinheritsched(from, &number) == 0)
        pthread_attr_setinheritsched(to, number);
    if (pthread_attr_getschedpolicy(from, &number) == 0)
        pthread_attr_setschedpolicy(to, number);
    if (pthread_attr_getschedparam(from, &priority) == 0)
        pthread_attr_setschedparam(to, &priority);
    if (pthread_attr_getguardsize(from, &size) == 0)
        pthread_attr_setguardsize(to, size);
    if (pthread_attr_getsigmask_np(from, &blocked) == 0)
        pthread_attr_setsigmask_np(to, &blocked);
    /* With no stack given, glibc answers with one that ends at address 0. */
    if (pthread_attr_getstack(from, &stack, &size) == 0 && (uintptr_t)stack + size != 0)
        pthread_attr_setstack(to, stack, size);
    else if (pthread_attr_getstacksize(from, &size) == 0)
        pthread_attr_setstacksize(to, size);
}

static int inherit(pp_mask *mask, const pthread_attr_t **attributes, pthread_attr_t *plain) {
    if (!pp_machine_cpus())
        return 0;
    /* Attributes with no affinity answer with every bit set. */
    cpu_set_t given[8];
    if (!*attributes || pthread_attr_getaffinity_np(*attributes, sizeof given, given) != 0 ||
        CPU_COUNT_S(sizeof given, given) == 8 * CPU_SETSIZE)
        return pp_threads_swap_mask(NULL, 0, NULL, mask) ? 0 : ESRCH;
    int error = confine(mask, sizeof given, given);
    if (!error) {
        copy_all_but_affinity(*attributes, plain);
        *attributes = plain;
    }
    return error;
}

__attribute__((constructor)) static void give_new_threads_masks(void) {
    pp_threads_set_mask_source(inherit);
}
