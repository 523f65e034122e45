/* During destruction a worker ends if all count as asleep and no queue has work. One that has been
 * woken still counts, and may take its task between those two checks. What that task then gives to
 * the worker that ended never runs, and the destructor never returns.
 *
 * Eigen's hook for assertions makes the moment between the checks longer. */
#include <unistd.h>

static thread_local bool stalls;

static void stall_once() {
    if (stalls)
        usleep(50000);
    stalls = false;
}

#define eigen_assert(condition) stall_once()

#include "../pool.hpp"

static ort_workers *pool;

static void give_to_both() {
    usleep(100000);
    for (int task = 0; task < 40; task++)
        pool->Schedule([] {});
}

/* Tasks go to a random worker, so it may take several to reach the other one. */
static void pass_on(int from) {
    stalls = false;
    if (pool->CurrentThreadId() != from)
        return give_to_both();
    pool->Schedule([from] { pass_on(from); });
    stalls = true;
}

int main() {
    setlinebuf(stdout);
    for (int attempt = 0; attempt < 100; attempt++) {
        alarm(2);
        pool = start_workers(2, false, nullptr).release();
        pool->Schedule([] {
            usleep(20000); /* for the destructor to begin */
            pass_on(pool->CurrentThreadId());
        });
        puts("destroying");
        delete pool;
    }
}
