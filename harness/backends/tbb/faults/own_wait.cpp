/* A task group must be waited for before it is destroyed. From one of its own tasks, that wait is
 * neither refused nor deferred: it includes the task, and never ends. */
#include <cstdio>
#include <oneapi/tbb/task_group.h>
#include <unistd.h>

int main() {
    tbb::task_group tasks;
    alarm(2);
    tasks.run_and_wait([&] {
        std::fputs("the task waits\n", stderr);
        tasks.wait();
    });
}
