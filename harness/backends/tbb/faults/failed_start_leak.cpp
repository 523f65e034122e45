/* Usage: failed_start_leak handle|arena
 *
 * Fails each allocation in turn while a scheduler handle or an arena is made, and tries the same
 * again and again. Exits 3 if that loses memory every time. */
#include "../../failing_malloc.h"

#include <cstdio>
#include <cstring>
#include <malloc.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <sys/wait.h>
#include <unistd.h>

/* Where it cannot load its own allocator, oneTBB uses malloc and memalign. */
extern "C" void *dlopen(const char *, int) {
    return nullptr;
}

extern "C" void *memalign(size_t alignment, size_t size) {
    return allocation_fails() ? nullptr : aligned_alloc(alignment, size);
}

static void start_and_stop(long for_handle, long for_arena) try {
    allocations_left = for_handle;
    tbb::task_scheduler_handle handle{tbb::attach{}};
    allocations_left = for_arena;
    tbb::task_arena(2).initialize();
    allocations_left = -1;
    tbb::finalize(handle, std::nothrow);
} catch (const std::bad_alloc &) {
    start_and_stop(-1, -1);
}

static size_t bytes_after(int rounds, bool arena, long allocations) {
    for (int round = 0; round < rounds; round++)
        start_and_stop(arena ? -1 : allocations, arena ? allocations : -1);
    return mallinfo2().uordblks;
}

int main(int count, char **arguments) {
    bool arena = count > 1 && strcmp(arguments[1], "arena") == 0;
    allocations_afterwards = -1;
    start_and_stop(-1, -1);
    /* Each in a process of its own, since some failures crash. The first try fails nothing. */
    for (long allocations = -1; allocations < 10; allocations++) {
        if (fork() == 0) {
            alarm(2);
            size_t early = bytes_after(100, arena, allocations);
            long lost = static_cast<long>(bytes_after(100, arena, allocations) - early) / 100;
            printf("a failure after %ld allocations loses %ld bytes\n", allocations, lost);
            return lost >= 16 ? 3 : 0;
        }
        int status = 0;
        if (wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status))
            return allocations < 0 ? 1 : 3;
    }
}
