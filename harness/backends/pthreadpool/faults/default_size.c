/* A process that may use one CPU still gets a thread for each of the machine's. */
#include <pthreadpool.h>
#include <sched.h>
#include <stdio.h>

int main(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    printf("%zu threads for one CPU\n", pthreadpool_get_threads_count(pthreadpool_create(0)));
    return 0;
}
