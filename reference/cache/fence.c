#include "cache/fence.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool membarrier(int command) {
    int callers_error = errno;
    long result;
    do
        result = syscall(SYS_membarrier, command, 0, 0);
    while (result != 0 && errno == ENOMEM);
    errno = callers_error;
    return result == 0;
}

/* At load, because registering takes milliseconds once a process has a second thread. A forked
 * child inherits the registration along with the caches that rely on it. */
__attribute__((constructor)) static void register_process(void) {
    membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

pp_fence pp_fence_choose(void) {
    /* Again, for a cache that an earlier constructor makes. It costs nothing the second time. */
    register_process();
    return (pp_fence){.by_kernel = membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)};
}

bool pp_fence_everyone(pp_fence fence) {
    return !fence.by_kernel || membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}
