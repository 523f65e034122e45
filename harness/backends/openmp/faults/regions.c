/* Usage: regions libgomp|libomp nested|no-memory
 *
 * `parallel` is what gcc makes of `#pragma omp parallel num_threads(N)`. */
#include "../../failing_malloc.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void (*parallel)(void (*member)(void *), void *data, unsigned threads, unsigned flags);

static void nothing(void *data) {
    (void)data;
}

static void inner_region(void *data) {
    parallel(nothing, data, 1, 0);
}

/* libomp keeps a record for tools of each region of one thread that lies inside another. */
static void nested(void) {
    enum {
        ROUNDS = 10000
    };
    parallel(inner_region, NULL, 1, 0);
    size_t before = mallinfo2().uordblks;
    for (int round = 0; round < ROUNDS; round++)
        parallel(inner_region, NULL, 1, 0);
    printf("%zu bytes a round\n", (mallinfo2().uordblks - before) / ROUNDS);
}

/* libomp allocates in order to say that it has no memory, and so recurses without end. */
static void no_memory(void) {
    parallel(nothing, NULL, 1, 0);
    char left_by_a_crash[64];
    snprintf(left_by_a_crash, sizeof left_by_a_crash, "/__KMP_REGISTERED_LIB_%d_%d", (int)getpid(),
             (int)getuid());
    shm_unlink(left_by_a_crash);
    allocations_left = 0;
    parallel(nothing, NULL, 2, 0);
}

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    void *runtime = dlopen(strcmp(arguments[1], "libomp") ? LIBGOMP : LIBOMP, RTLD_NOW);
    if (!runtime || !(parallel = dlsym(runtime, "GOMP_parallel")))
        return 2;
    alarm(5);
    if (strcmp(arguments[2], "nested") == 0)
        nested();
    else if (strcmp(arguments[2], "no-memory") == 0)
        no_memory();
    else
        return 2;
    return 0;
}
