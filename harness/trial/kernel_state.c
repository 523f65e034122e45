#include "trial/kernel_state.h"

#include "probe/kernel.h"
#include "probe/mix.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>

typedef struct kernel_state {
    uint64_t status;
    long size_less_stack; /* of all its mappings; the stack may grow */
    long policy, priority, personality, death_signal, timer_bytes;
    int memory_policy;
    dev_t folder_device;
    ino_t folder;
    stack_t signal_stack;
    struct itimerval timers[3];
    struct rlimit limits[RLIMIT_NLIMITS];
} kernel_state;

static long open_own(const char *path) {
    return pp_kernel_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

pp_kernel_state_reader pp_kernel_state_open(void) {
    return (pp_kernel_state_reader){open_own("/proc/self/status"), open_own("/proc/self/timers")};
}

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done, MIN(size - done, sizeof word));
        hash = pp_mix(hash, word);
    }
    return hash;
}

/* Returns the rest of the line that `key` begins, or an empty text. */
static const char *value_of(const char *status, const char *key) {
    const char *line = strstr(status, key);
    return line ? line + strlen(key) : "";
}

/* Returns the signals that are caught or ignored: all, if the file does not say. */
static uint64_t read_status(kernel_state *state, long file) {
    static const char *const keys[] = {
        "Name:",     "\nUmask:",  "\nUid:",    "\nGid:",    "\nNSpgid:",     "\nVmLck:",
        "\nVmData:", "\nSigPnd:", "\nShdPnd:", "\nCapEff:", "\nNoNewPrivs:", "\nSeccomp_filters:",
    };
    char status[8192];
    long length = pp_kernel_call(SYS_pread64, file, status, sizeof status - 1, 0);
    status[length > 0 ? length : 0] = '\0';
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        const char *value = value_of(status, keys[i]);
        state->status = hash_bytes(state->status, value, strcspn(value, "\n"));
    }
    state->size_less_stack = strtol(value_of(status, "\nVmSize:"), NULL, 10) -
                             strtol(value_of(status, "\nVmStk:"), NULL, 10);
    const char *caught = value_of(status, "\nSigCgt:");
    return *caught ? strtoull(caught, NULL, 16) | strtoull(value_of(status, "\nSigIgn:"), NULL, 16)
                   : UINT64_MAX;
}

pp_kernel_state pp_kernel_state_read(pp_kernel_state_reader reader) {
    kernel_state state;
    memset(&state, 0, sizeof state);
    uint64_t handled = read_status(&state, reader.status);
    char timer;
    state.timer_bytes = pp_kernel_call(SYS_pread64, reader.timers, &timer, 1, 0);
    state.policy = pp_kernel_call(SYS_sched_getscheduler, 0);
    state.priority = pp_kernel_call(SYS_getpriority, PRIO_PROCESS, 0);
    state.personality = pp_kernel_call(SYS_personality, 0xffffffff);
    pp_kernel_call(SYS_prctl, PR_GET_PDEATHSIG, &state.death_signal);
    pp_kernel_call(SYS_get_mempolicy, &state.memory_policy);
    pp_kernel_call(SYS_sigaltstack, NULL, &state.signal_stack);
    struct stat folder = {0};
    pp_kernel_call(SYS_newfstatat, AT_FDCWD, "", &folder, AT_EMPTY_PATH);
    state.folder_device = folder.st_dev;
    state.folder = folder.st_ino;
    for (int which = 0; which < 3; which++)
        pp_kernel_call(SYS_getitimer, which, &state.timers[which]);
    for (int resource = 0; resource < RLIMIT_NLIMITS; resource++)
        pp_kernel_call(SYS_prlimit64, 0, resource, NULL, &state.limits[resource]);
    return (pp_kernel_state){hash_bytes(0, &state, sizeof state), handled};
}
