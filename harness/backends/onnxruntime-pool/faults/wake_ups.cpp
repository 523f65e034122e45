/* Usage: wake_ups revoked|hints|stranded
 *
 * Three ways in which work stays in a queue while a worker that could run it sleeps. */
#include "../pool.hpp"

#include <future>
#include <unistd.h>

using namespace std::chrono_literals;

static void let_workers_sleep() {
    std::this_thread::sleep_for(300ms);
}

/* Returns once a worker is inside a task, which lasts until `release`. */
static void hold_a_worker(ort_workers &pool, std::promise<void> &release) {
    static std::promise<void> held;
    pool.Schedule([&release] {
        held.set_value();
        release.get_future().wait();
    });
    held.get_future().wait();
}

/* A worker takes its queue for empty while the first cell is being revoked, and nothing wakes it
 * afterwards. The callback runs at that moment, and only makes it longer. */
static void revoked() {
    std::promise<void> release, ran;
    OrtThreadPoolCallbacksConfig callbacks{};
    callbacks.user_context = &release;
    callbacks.on_abandon = [](void *context, void *) noexcept {
        static_cast<std::promise<void> *>(context)->set_value();
        let_workers_sleep();
    };
    auto pool = start_workers(1, false, &callbacks);
    hold_a_worker(*pool, release);
    pool->RunInParallel([&](unsigned) { pool->Schedule([&] { ran.set_value(); }); }, 2, 1);
    puts("the pool is idle, and has a task");
    ran.get_future().wait();
}

/* Each thread remembers a worker for each share of a loop, whichever pool that ran in. If two
 * shares name one worker, the second is queued behind the first, and no other worker is woken. */
static void hints() {
    auto small = start_workers(1, false, nullptr), large = start_workers(2, false, nullptr);
    auto small_loop = [&] { small->RunInParallel([](unsigned) {}, 2, 1); };
    auto meet = [&] {
        std::atomic<int> arrived{0};
        let_workers_sleep();
        large->RunInParallel(
            [&](unsigned) {
                for (arrived++; arrived < 3;)
                    std::this_thread::sleep_for(1ms);
            },
            3, 1);
        puts("three threads met");
    };
    std::thread(meet).join();
    small_loop();
    std::thread(small_loop).join();
    puts("after loops in another pool");
    meet();
}

/* A task goes to a worker chosen at random, and only that one is woken. */
static void stranded() {
    std::promise<void> release;
    auto pool = start_workers(2, false, nullptr);
    hold_a_worker(*pool, release);
    for (int task = 0; task < 40; task++) {
        std::promise<void> ran;
        std::this_thread::sleep_for(10ms);
        pool->Schedule([&] { ran.set_value(); });
        if (ran.get_future().wait_for(1s) == std::future_status::timeout) {
            puts("a task waits beside an idle worker");
            pause();
        }
    }
    release.set_value();
}

int main(int count, char **arguments) try {
    std::string which = count > 1 ? arguments[1] : "";
    setlinebuf(stdout);
    alarm(2);
    if (which == "revoked")
        revoked();
    else if (which == "hints")
        hints();
    else if (which == "stranded")
        stranded();
    else
        return 2;
} catch (const std::exception &error) {
    puts(error.what());
    return 1;
}
