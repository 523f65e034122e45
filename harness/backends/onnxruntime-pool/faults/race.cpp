/* Usage: races random|hints
 *
 * Workers write to what a loop's caller keeps for its thread. ThreadSanitizer shows the races. */
#include "../pool.hpp"

using namespace std::chrono_literals;

static void long_share(unsigned) {
    std::this_thread::sleep_for(500ms);
}

/* The caller and the worker that hands out its shares both draw from the caller's generator, if
 * they find queues that are not empty. */
static void random_generator() {
    auto pool = start_workers(2, false, nullptr);
    ort_workers *workers = pool.get();
    for (int task = 0; task < 40; task++)
        pool->Schedule([workers] {
            std::this_thread::sleep_for(workers->CurrentThreadId() == 0 ? 5ms : 50ms);
        });
    pool->RunInParallel(long_share, 3, 1);
}

/* A thread has one list of preferred workers, to which the helpers of both loops write. */
static void hints() {
    auto outer = start_workers(1, false, nullptr), inner = start_workers(1, false, nullptr);
    outer->RunInParallel(
        [&](unsigned share) {
            if (share == 0)
                inner->RunInParallel(long_share, 2, 1);
        },
        2, 1);
}

int main(int count, char **arguments) try {
    std::string which = count > 1 ? arguments[1] : "";
    if (which == "random")
        random_generator();
    else if (which == "hints")
        hints();
    else
        return 2;
} catch (const std::exception &error) {
    puts(error.what());
    return 1;
}
