/* A benchmark: how many schedules a second `poolproof explore` runs of a small three-thread
 * program, against plain runs of it, each started as cheaply as a program can be. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)
#define RUNS 5000

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Of a command that, run `repeats` times, runs the program RUNS times. */
static double rate(char *const *command, int repeats) {
    double start = now();
    for (int repeat = 0; repeat < repeats; repeat++) {
        pid_t child;
        int status = -1;
        if (posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0)
            waitpid(child, &status, 0);
        if (status != 0) {
            fprintf(stderr, "%s failed\n", command[0]);
            exit(EXIT_FAILURE);
        }
    }
    return RUNS / (now() - start);
}

static double explored_rate(char *program) {
    return rate((char *[]){POOLPROOF, "explore", "--schedules", NUMBER(RUNS), "--", program,
                           "lock_order", "twin", NULL},
                1);
}

int main(void) {
    double plain = rate((char *[]){PLAIN, "lock_order", "twin", NULL}, RUNS);
    double calls = explored_rate(PLAIN), accesses = explored_rate(INSTRUMENTED);
    printf("plain runs              %6.0f a second\n", plain);
    printf("schedules               %6.0f a second, %.2f times as many\n", calls, calls / plain);
    printf("instrumented schedules  %6.0f a second, %.2f times as many\n", accesses,
           accesses / plain);
    return calls >= plain && accesses >= plain ? EXIT_SUCCESS : EXIT_FAILURE;
}
