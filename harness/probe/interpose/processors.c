/* How many CPUs there are and which a thread may use: a made-up machine's, or else the real ones
 * without the scheduler's pinning. */
#include "probe/interpose/real.h"
#include "probe/machine/masks.h"
#include "probe/scheduler/pinning.h"

#include <errno.h>
#include <sys/sysinfo.h>

static int through_errno(int error) {
    if (error)
        errno = error;
    return error ? -1 : 0;
}

PP_INTERPOSER int sched_getaffinity(pid_t id, size_t size, cpu_set_t *set) {
    if (pp_machine_cpus())
        return through_errno(pp_mask_get(NULL, id, size, set));
    int result = PP_REAL(sched_getaffinity)(id, size, set);
    if (result != 0)
        return result;
    pp_pinning_disguise(NULL, id, size, set);
    pp_mask_note_read(size, set);
    return 0;
}

PP_INTERPOSER int pthread_getaffinity_np(pthread_t handle, size_t size, cpu_set_t *set) {
    if (pp_machine_cpus())
        return pp_mask_get(&handle, 0, size, set);
    int error = PP_REAL(pthread_getaffinity_np)(handle, size, set);
    if (error)
        return error;
    pp_pinning_disguise(&handle, 0, size, set);
    pp_mask_note_read(size, set);
    return 0;
}

PP_INTERPOSER int sched_setaffinity(pid_t id, size_t size, const cpu_set_t *set) {
    if (pp_machine_cpus())
        return through_errno(pp_mask_set(NULL, id, size, set));
    int result = PP_REAL(sched_setaffinity)(id, size, set);
    if (result == 0)
        pp_pinning_lift(NULL, id);
    return result;
}

PP_INTERPOSER int pthread_setaffinity_np(pthread_t handle, size_t size, const cpu_set_t *set) {
    if (pp_machine_cpus())
        return pp_mask_set(&handle, 0, size, set);
    int error = PP_REAL(pthread_setaffinity_np)(handle, size, set);
    if (!error)
        pp_pinning_lift(&handle, 0);
    return error;
}

/* Under the scheduler the real answer differs from run to run, and code that shards by it would not
 * replay. */
PP_INTERPOSER int sched_getcpu(void) {
    if (pp_machine_cpus())
        return pp_mask_current_cpu();
    cpu_set_t allowed;
    if (*pp_controlled && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &allowed))
                return cpu;
    return PP_REAL(sched_getcpu)();
}

/* Goes on by the C library's other name for it: an allocator asks as it starts, too soon for dlsym.
 */
PP_INTERPOSER long sysconf(int name) {
    bool counts = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
    return counts && pp_machine_cpus() ? pp_machine_cpus() : __sysconf(name);
}

PP_INTERPOSER int get_nprocs(void) {
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

PP_INTERPOSER int get_nprocs_conf(void) {
    return (int)sysconf(_SC_NPROCESSORS_CONF);
}
