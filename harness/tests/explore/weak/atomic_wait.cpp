/* Needs C++20. */
#include "../specimens/specimen.h"

#include <atomic>

/* A relaxed wait does not acquire, even if it was woken by the notification. */
static std::atomic<int> ready;
static int result;

static void produce() {
    result = 7;
    ready.store(1);
    ready.notify_one();
}

static void consume() {
    ready.wait(0, buggy ? std::memory_order_relaxed : std::memory_order_acquire);
    assert(result == 7);
}

SPECIMEN(race, atomic_wait_relaxed) {
    race(produce, consume);
}
