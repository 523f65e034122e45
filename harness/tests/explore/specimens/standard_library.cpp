/* C++ reaches the same calls by other routes. */
#include "specimen.h"

#include <atomic>
#include <future>
#include <mutex>
#include <thread>

static std::mutex mutex;

static int initialise_under_lock() {
    std::lock_guard<std::mutex> guard(mutex);
    return 1;
}

static void use_static() {
    static const int value = initialise_under_lock();
    assert(value == 1);
}

static void lock_then_use_static() {
    if (!buggy)
        use_static();
    std::lock_guard<std::mutex> guard(mutex);
    use_static();
}

SPECIMEN(calls, static_guard_against_mutex) {
    race(use_static, lock_then_use_static);
}

SPECIMEN(calls, future_ready_too_soon) {
    std::promise<void> promise;
    std::future<void> future = promise.get_future();
    std::atomic<bool> done{false};
    std::thread worker([&] {
        done = !buggy;
        promise.set_value();
        done = true;
    });
    bool ready = future.wait_for(std::chrono::seconds(5)) == std::future_status::ready;
    assert(ready && done);
    worker.join();
}

namespace {
struct task {
    virtual ~task() = default;
    virtual void run() {}
    std::atomic<int> references{2};
};
} // namespace

SPECIMEN(memory, reference_count_reread) {
    task *shared = new task;
    auto release = [shared] {
        shared->run();
        int left = --shared->references;
        if ((buggy ? shared->references.load() : left) == 0)
            delete shared;
    };
    std::thread first(release), second(release);
    first.join();
    second.join();
}
