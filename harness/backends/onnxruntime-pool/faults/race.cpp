/* A loop's caller and the worker that hands out its shares both draw from the caller's generator,
 * if they find queues that are not empty. ThreadSanitizer shows the race. */
#include "../pool.hpp"

using namespace std::chrono_literals;

static void long_share(unsigned) {
    std::this_thread::sleep_for(500ms);
}

int main() try {
    auto pool = start_workers(2, false, nullptr);
    ort_workers *workers = pool.get();
    for (int task = 0; task < 40; task++)
        pool->Schedule([workers] {
            std::this_thread::sleep_for(workers->CurrentThreadId() == 0 ? 5ms : 50ms);
        });
    pool->RunInParallel(long_share, 3, 1);
} catch (const std::exception &error) {
    puts(error.what());
    return 1;
}
