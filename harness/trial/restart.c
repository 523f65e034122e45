#include "trial/restart.h"

#include "probe/kernel.h"
#include "probe/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    LINKS_WITH_ONE_THREAD = 3, /* of /proc/self/task */
    YIELDS_FOR_EXITS = 8,      /* a thread that was joined may still be leaving the kernel */
    HEAP_ROOM = 4 << 20,
    HEAP_PIECE = 120 << 10, /* a larger block gets a mapping of its own */
};

static long lowest_free_descriptor(const pp_restart_point *point) {
    long found = pp_kernel_call(SYS_dup, point->threads_folder);
    pp_kernel_call(SYS_close, found);
    return found;
}

/* What the heap grows by is unmapped at each restart, and its pages are then faulted in again. So
 * it grows first. The last block stays, or the C library would give the rest back. */
static void leave_room_in_heap(void) {
    static void *volatile blocks[HEAP_ROOM / HEAP_PIECE + 1];
    for (size_t index = 0; index <= HEAP_ROOM / HEAP_PIECE; index++)
        blocks[index] = malloc(HEAP_PIECE);
    for (size_t index = 0; index < HEAP_ROOM / HEAP_PIECE; index++)
        free(blocks[index]);
}

void pp_restart_mark(pp_restart_point *point) {
    leave_room_in_heap();
    point->threads_folder =
        pp_kernel_call(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
    pp_kernel_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &point->signal_mask,
                   sizeof point->signal_mask);
    CPU_ZERO(&point->affinity);
    pp_kernel_call(SYS_sched_getaffinity, 0, sizeof point->affinity, &point->affinity);
    fegetenv(&point->floating_point);
    for (int number = 1; number < NSIG; number++)
        pp_kernel_call(SYS_rt_sigaction, number, NULL, point->handlers[number], sizeof(uint64_t));
    point->reader = pp_kernel_state_open();
    point->image = pp_image_take();
    point->kernel_state = pp_kernel_state_read(point->reader);
    point->free_descriptor = lowest_free_descriptor(point);
}

static bool is_only_thread(const pp_restart_point *point) {
    struct stat folder = {0};
    for (int yields = 0; yields < YIELDS_FOR_EXITS; yields++) {
        pp_kernel_call(SYS_fstat, point->threads_folder, &folder);
        if (folder.st_nlink == LINKS_WITH_ONE_THREAD)
            return true;
        pp_kernel_call(SYS_sched_yield);
    }
    return false;
}

static bool is_childless(void) {
    siginfo_t ignored;
    return pp_kernel_call(SYS_waitid, P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == -ECHILD;
}

bool pp_restart_is_possible(const pp_restart_point *point) {
    return point->image && !pp_ledger_read(PP_RESOURCE_DESCRIPTOR).live &&
           lowest_free_descriptor(point) == point->free_descriptor && is_childless() &&
           is_only_thread(point);
}

bool pp_restart(const pp_restart_point *point) {
    if (!pp_image_restore(point->image))
        return false;
    /* A signal that is pending shows here, and must not be delivered. */
    pp_kernel_state now = pp_kernel_state_read(point->reader);
    if (now.hash != point->kernel_state.hash)
        return false;
    /* Of the signals that have their default action, only one heeds its flags. */
    uint64_t handled = now.handled | point->kernel_state.handled;
    for (int number = 1; number < NSIG; number++)
        if (handled >> (number - 1) & 1 || number == SIGCHLD)
            pp_kernel_call(SYS_rt_sigaction, number, point->handlers[number], NULL,
                           sizeof(uint64_t));
    pp_kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &point->signal_mask, NULL,
                   sizeof point->signal_mask);
    return pp_kernel_call(SYS_sched_setaffinity, 0, sizeof point->affinity, &point->affinity) ==
               0 &&
           fesetenv(&point->floating_point) == 0;
}
