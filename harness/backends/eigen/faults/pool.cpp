/* Usage: pool second-thread|no-memory|loop|starved|own-destroy
 *
 * All of Eigen's faults are in one program, since its headers are slow to compile. */
#include "../../failing_malloc.h"

#include <future>
#include <unistd.h>
#include <unsupported/Eigen/CXX11/Tensor>

/* Freed memory is spoilt and never reused, so that following a pointer in it crashes. */
extern "C" void free(void *block) noexcept {
    explicit_bzero(block, malloc_usable_size(block));
}

/* The first thread is slow to start, and gets going as it is joined. The second cannot start. */
struct one_slow_thread : Eigen::StlThreadEnvironment {
    struct EnvThread {
        std::function<void()> work;
        ~EnvThread() {
            puts("the worker is joined");
            std::thread(work).join();
        }
        void OnCancel() {}
    };
    bool has_thread = false;
    EnvThread *CreateThread(std::function<void()> work) {
        if (std::exchange(has_thread, true))
            throw std::system_error(EAGAIN, std::generic_category());
        return new EnvThread{std::move(work)};
    }
};

/* As the constructor unwinds, it frees what the workers use before it joins them, and it never
 * tells them to end. */
static void second_thread() {
    Eigen::ThreadPoolTempl<one_slow_thread> pool(2);
}

/* The constructor's vectors are MaxSizeVectors, which do not check for null. */
static void no_memory() {
    allocations_left = 0;
    Eigen::ThreadPool pool(1);
}

/* A loop allocates a task each time that it halves a range. With more indexes than threads, the
 * workers do that, where no caller can catch the exception. */
static void loop() {
    Eigen::ThreadPool pool(2);
    allocations_left = 2;
    Eigen::ThreadPoolDevice(&pool, 2).parallelFor(8, {0, 0, 1e9},
                                                  [](Eigen::Index, Eigen::Index) {});
}

static void chain(Eigen::ThreadPool &pool) {
    usleep(1000);
    pool.Schedule([&pool] { chain(pool); });
}

/* A worker takes what its own tasks submit before anything else. */
static void starved() {
    Eigen::ThreadPool pool(1);
    std::promise<void> ran;
    pool.Schedule([&] { chain(pool); });
    pool.Schedule([&] { ran.set_value(); });
    puts("a task is queued");
    ran.get_future().wait();
    puts("it ran");
}

/* The destructor joins every worker: the one that runs it, or another that waits for that one. */
static void own_destroy() {
    auto *pool = new Eigen::ThreadPool(1);
    std::promise<void> scheduled, destroyed;
    pool->Schedule([&] {
        scheduled.get_future().wait();
        delete pool;
        destroyed.set_value();
    });
    scheduled.set_value();
    destroyed.get_future().wait();
}

int main(int count, char **arguments) try {
    std::string which = count > 1 ? arguments[1] : "";
    setlinebuf(stdout);
    alarm(2);
    if (which == "second-thread")
        second_thread();
    else if (which == "no-memory")
        no_memory();
    else if (which == "loop")
        loop();
    else if (which == "starved")
        starved();
    else if (which == "own-destroy")
        own_destroy();
    else
        return 2;
} catch (const std::exception &error) {
    printf("the caller caught %s\n", error.what());
}
