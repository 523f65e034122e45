/* After a worker has failed to start, finalize waits for it for ever. */
#include <cstdint>
#include <cstdio>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

static void loop_then_finalize(size_t stack_bytes) {
    tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 2);
    tbb::global_control stack(tbb::global_control::thread_stack_size, stack_bytes);
    tbb::task_scheduler_handle scheduler{tbb::attach{}};
    try {
        tbb::task_arena(2).execute([] { tbb::parallel_for(0, 100, [](int) {}); });
    } catch (const std::exception &error) {
        std::fprintf(stderr, "the loop threw: %s\n", error.what());
    }
    std::fprintf(stderr, "finalize returned %d\n", tbb::finalize(scheduler, std::nothrow));
}

int main() {
    loop_then_finalize(1 << 20);
    alarm(2);
    loop_then_finalize(SIZE_MAX / 4); /* no thread can start with a stack this large */
}
