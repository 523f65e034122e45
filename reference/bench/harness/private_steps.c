/* Two threads each work on an array of their own, and one writes to a file the processor time, in
 * nanoseconds, that it took for each access. It is built once for the probe and once for
 * ThreadSanitizer. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    CELLS = 1024,
    ROUNDS = 4000,
    ACCESSES = 2, /* for each cell */
};

static double processor_time(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void *work(void *cost) {
    volatile unsigned *cells = calloc(CELLS, sizeof *cells);
    double began = processor_time();
    for (unsigned round = 0; cells && round < ROUNDS; round++)
        for (unsigned cell = 0; cell < CELLS; cell++)
            cells[(cell + 1) % CELLS] = cells[cell] + round;
    *(double *)cost = (processor_time() - began) / (ROUNDS * CELLS * ACCESSES);
    free((void *)cells);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t other;
    double costs[2];
    if (argc != 2 || pthread_create(&other, NULL, work, &costs[0]) != 0)
        return 1;
    work(&costs[1]);
    pthread_join(other, NULL);
    FILE *result = fopen(argv[1], "w");
    return !result || fprintf(result, "%f\n", costs[0]) < 0 || fclose(result) != 0;
}
