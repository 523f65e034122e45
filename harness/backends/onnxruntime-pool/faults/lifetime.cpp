/* Usage: lifetime second-thread|no-memory|idle-worker|own-destroy */
#include "../../failing_malloc.h"
#include "../pool.hpp"

#include <dlfcn.h>
#include <future>
#include <unistd.h>

static int starts_left = -1;

extern "C" int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*run)(void *), void *argument) noexcept {
    auto real = reinterpret_cast<decltype(pthread_create) *>(dlsym(RTLD_NEXT, "pthread_create"));
    return starts_left-- == 0 ? EAGAIN : real(thread, attributes, run, argument);
}

/* The constructor joins the workers that it has, but they end only once all are idle, and it
 * counts the missing ones too. */
static void second_thread() {
    for (int starts = 0; starts < 2; starts++) {
        starts_left = starts;
        try {
            start_workers(2, false, nullptr);
        } catch (const std::system_error &) {
            printf("with %d workers started, the constructor threw\n", starts);
        }
    }
}

/* The constructor's vectors are Eigen's MaxSizeVector, which does not check for null. */
static void no_memory() {
    allocations_left = 1;
    try {
        start_workers(1, false, nullptr);
    } catch (const std::bad_alloc &) {
        puts("the constructor threw");
    }
}

/* A worker allocates each time that it goes to sleep, where no caller can catch the exception. */
static void idle_worker() {
    auto pool = start_workers(1, false, nullptr);
    pool->Schedule([] { allocations_left = 0; });
    pause();
}

/* The destructor joins every worker: the one that runs it, or another that waits for that one. */
static void own_destroy() {
    ort_workers *pool = start_workers(1, false, nullptr).release();
    std::promise<void> scheduled, destroyed;
    pool->Schedule([&] {
        scheduled.get_future().wait();
        delete pool;
        destroyed.set_value();
    });
    scheduled.set_value();
    destroyed.get_future().wait();
}

int main(int count, char **arguments) {
    std::string which = count > 1 ? arguments[1] : "";
    setlinebuf(stdout);
    alarm(2);
    if (which == "second-thread")
        second_thread();
    else if (which == "no-memory")
        no_memory();
    else if (which == "idle-worker")
        idle_worker();
    else if (which == "own-destroy")
        own_destroy();
    else
        return 2;
}
