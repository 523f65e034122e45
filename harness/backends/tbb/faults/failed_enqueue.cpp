/* When enqueue cannot start a worker it throws, but keeps the task and runs it later. So a caller
 * who tries again has it run twice. */
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

int main() {
    tbb::global_control stack(tbb::global_control::thread_stack_size, SIZE_MAX / 4);
    tbb::task_arena arena(2);
    tbb::task_group tasks;
    try {
        arena.enqueue(tasks.defer([] { std::fputs("the task ran\n", stderr); }));
    } catch (const std::exception &error) {
        std::fprintf(stderr, "enqueue threw: %s\n", error.what());
    }
    arena.execute([&] { tasks.wait(); });
    std::_Exit(0); /* oneTBB would wait for the worker */
}
