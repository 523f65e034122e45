/* Usage: thread_start finalize|task|worker
 *
 * One worker fails to start, and every later start would succeed. Then:
 *   finalize   finalize waits for that worker for ever
 *   task       no other worker is started, so an enqueued task never runs
 *   worker     if it was another worker that tried to start it, nothing catches the exception */
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <dlfcn.h>
#include <future>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <string>
#include <unistd.h>

static std::atomic<int> starts_until_failure;
static std::atomic<bool> workers_cannot_start;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*run)(void *), void *argument) noexcept {
    auto real = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
    bool fails = --starts_until_failure == 0 || (workers_cannot_start && gettid() != getpid());
    return fails ? EAGAIN : real(thread, attributes, run, argument);
}

static void loop(tbb::task_arena &arena) try {
    arena.execute([] { tbb::parallel_for(0, 100, [](int) { usleep(100); }); });
} catch (const std::exception &error) {
    std::fprintf(stderr, "the loop threw: %s\n", error.what());
}

static void run_task(tbb::task_arena &arena) {
    std::promise<void> ran;
    arena.enqueue([&] { ran.set_value(); });
    ran.get_future().wait();
    std::fputs("the task ran\n", stderr);
}

static void use_arena(const std::string &mode, int failing_start) {
    /* The caller starts the first two workers, and they start the rest if they are quick enough. */
    int threads = mode == "worker" ? 4 : 2;
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    tbb::task_scheduler_handle scheduler{tbb::attach{}};
    starts_until_failure = failing_start;
    {
        tbb::task_arena arena(threads);
        do
            loop(arena);
        while (starts_until_failure > 0);
        if (mode == "task")
            run_task(arena);
    }
    std::fprintf(stderr, "finalize returned %d\n", tbb::finalize(scheduler, std::nothrow));
}

int main(int count, char **arguments) {
    std::string mode = count > 1 ? arguments[1] : "finalize";
    use_arena(mode, 0);
    alarm(mode == "worker" ? 20 : 2);
    workers_cannot_start = mode == "worker";
    while (workers_cannot_start)
        use_arena(mode, 0);
    use_arena(mode, 1);
}
