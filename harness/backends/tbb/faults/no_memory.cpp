/* Usage: no_memory COUNT
 *
 * Runs out of memory after COUNT allocations. For some counts oneTBB then crashes, and for some it
 * hangs, where it should throw. */
#include "../../failing_malloc.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

int main(int count, char **arguments) try {
    alarm(2);
    allocations_left = count > 1 ? atol(arguments[1]) : 0;
    tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 2);
    tbb::task_scheduler_handle scheduler{tbb::attach{}};
    tbb::task_arena(2).initialize();
} catch (const std::exception &) {
    return 0;
}
