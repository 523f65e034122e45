/* The C++ library, half of whose synchronisation is inline and half in code that is not
 * instrumented. */
#include "../specimens/specimen.h"

#include <atomic>
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

template <typename First, typename Second> static void together(First first, Second second) {
    std::thread one(std::move(first)), other(std::move(second));
    one.join();
    other.join();
}

/* use_count() is a relaxed load, so being the only owner does not make a write safe. The twin
 * leaves the write to the last owner's deleter. */
SPECIMEN(race, sole_owner_by_use_count) {
    std::shared_ptr<int> owner(new int(7), [](int *value) {
        *static_cast<volatile int *>(value) = 0;
        delete value;
    });
    std::thread reader([copy = owner]() mutable {
        assert(*copy == 7);
        copy.reset();
    });
    if (buggy) {
        while (owner.use_count() > 1)
            std::this_thread::yield();
        *owner = 8;
    }
    owner.reset();
    reader.join();
}

/* A weak pointer is locked while the last owner lets go. */
SPECIMEN(correct, weak_pointer_locked) {
    auto owner = std::make_shared<std::vector<int>>(2, 7);
    std::weak_ptr<std::vector<int>> watcher = owner;
    together([held = std::move(owner)]() mutable { held.reset(); },
             [seen = std::move(watcher)] {
                 if (auto locked = seen.lock())
                     assert(locked->back() == 7);
             });
}

/* A static's guard covers its initialiser, and not what is filled in afterwards. */
static void use_registry() {
    static std::vector<int> registry(1, buggy ? 0 : 7);
    if (!registry[0])
        registry[0] = 7;
    assert(registry[0] == 7);
}

SPECIMEN(race, static_filled_after_its_guard) {
    start(3, use_registry);
    join_all();
}

/* A relaxed flag lets callers skip call_once, and its order with it. */
static void use_driver() {
    static std::once_flag once;
    static std::atomic<bool> loaded;
    static int devices;
    if (!buggy || !loaded.load(std::memory_order_relaxed))
        std::call_once(once, [] {
            devices = 2;
            loaded.store(true, std::memory_order_relaxed);
        });
    assert(devices == 2);
}

SPECIMEN(race, call_once_skipped) {
    start(3, use_driver);
    join_all();
}

/* A task writes a second result after it has kept its promise. */
SPECIMEN(race, written_after_promise) {
    std::promise<int> promise;
    std::future<int> future = promise.get_future();
    int extra = 0;
    together(
        [&] {
            extra = 1;
            promise.set_value(7);
            if (buggy)
                extra = 2;
        },
        [&] {
            int value = future.get();
            assert(value == 7 && extra);
        });
}

/* A consumer takes its item after it has let go of the lock. */
SPECIMEN(race, queue_read_after_unlock) {
    std::mutex mutex;
    std::condition_variable filled;
    int queued = 0;
    together(
        [&] {
            for (int item = 0; item < 2; item++) {
                std::lock_guard<std::mutex> guard(mutex);
                queued++;
                filled.notify_one();
            }
        },
        [&] {
            std::unique_lock<std::mutex> lock(mutex);
            filled.wait(lock, [&] { return queued > 0; });
            if (buggy)
                lock.unlock();
            queued--;
        });
}

/* A setting is written after the thread that reads it has been started. */
SPECIMEN(race, written_after_thread_start) {
    int limit = 1, seen = 0;
    std::thread worker([&] { seen = limit; });
    if (buggy)
        limit = 2;
    worker.join();
    limit = 3;
    assert(seen);
}

/* A stop is requested with relaxed order, so the worker leaves without the last job. */
SPECIMEN(assertion, stopped_before_last_job) {
    std::atomic<int> jobs{0};
    std::atomic<bool> stop{false};
    std::future<int> worker = std::async(std::launch::async, [&] {
        while (!stop.load(std::memory_order_acquire))
            std::this_thread::yield();
        return jobs.load(std::memory_order_relaxed);
    });
    jobs.fetch_add(1, std::memory_order_release);
    stop.store(true, buggy ? std::memory_order_relaxed : std::memory_order_release);
    int drained = worker.get();
    assert(drained == 1);
}
