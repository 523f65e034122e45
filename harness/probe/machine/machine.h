/* A made-up machine, shown to the whole process in place of the real one: its CPUs, and the CPU
 * quota of its cgroup. Threads really run where they did, and are not throttled.
 *
 * Libraries read such things once and keep them. So once the backend has looked at either part, as
 * it loaded or since, that part stays as it is until the process ends. */
#ifndef POOLPROOF_PROBE_MACHINE_MACHINE_H
#define POOLPROOF_PROBE_MACHINE_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PP_MACHINE_MOST_CPUS = 2048,
    PP_MACHINE_GROUPS = 3
};

typedef struct pp_processors {
    unsigned count;   /* 0 for the real ones */
    unsigned cores;   /* CPU n is on core n % cores */
    unsigned allowed; /* the cpuset is the first so many */
} pp_processors;

typedef enum pp_cgroup_mount {
    PP_MOUNT_USUAL,
    PP_MOUNT_ESCAPED, /* the group that is mounted has a backslash in its name */
    PP_MOUNT_MOVED,   /* at an unusual place, which has a space in its name */
    PP_MOUNT_BESIDE,  /* another container's group is mounted too, with a quota of one CPU */
} pp_cgroup_mount;

typedef struct pp_cgroup {
    unsigned version; /* 1 or 2; 0 for the real one */
    unsigned groups;  /* from the outermost that the process can see, down to its own */
    pp_cgroup_mount mount;
    uint64_t period, quotas[PP_MACHINE_GROUPS]; /* microseconds; a quota of 0 is no limit */
} pp_cgroup;

typedef struct pp_machine {
    pp_processors processors;
    pp_cgroup cgroup; /* never the real one beside made-up CPUs, which its cpuset would not list */
} pp_machine;

/* Shows `wanted` as far as the backend has not looked yet, and returns what is now shown. All zeros
 * is the real machine. No other thread may be looking. */
pp_machine pp_machine_show(pp_machine wanted);

/* While it is set, syscall() refuses membarrier, as a sandbox may. */
extern _Atomic bool pp_machine_refuses_membarrier;

/* Each returns a part as it is shown, and notes it if the backend is the one who asks. */
const pp_processors *pp_machine_processors(void);
const pp_cgroup *pp_machine_cgroup(void);

static inline unsigned pp_machine_cpus(void) {
    return pp_machine_processors()->count;
}

/* The bytes in the made-up kernel's affinity masks. */
static inline size_t pp_machine_mask_size(void) {
    return (pp_machine_cpus() + 63) / 64 * sizeof(uint64_t);
}

#endif
