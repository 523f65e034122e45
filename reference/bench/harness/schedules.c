/* What the scheduler costs. */
#include "contender.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)
#define RUNS 500

static void run_quietly(char *const *command) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int status = -1;
    if (posix_spawn(&child, command[0], &actions, NULL, command, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    pp_bench_check(status == 0, "the program to pass");
}

/* Schedules of a small three-thread program, against plain runs of it, each started as cheaply as a
 * program can be. The variant is "plain", "explored" or "instrumented". */
static double schedules(const pp_setting *setting) {
    char *program = strcmp(setting->variant, "instrumented") == 0 ? INSTRUMENTED : PLAIN;
    double began = pp_bench_now();
    if (strcmp(setting->variant, "plain") == 0)
        for (int run = 0; run < RUNS; run++)
            run_quietly((char *[]){program, "lock_order", "twin", NULL});
    else
        run_quietly((char *[]){POOLPROOF, "explore", "--schedules", NUMBER(RUNS), "--", program,
                               "lock_order", "twin", NULL});
    return (pp_bench_now() - began) / RUNS;
}

/* The variant is "explored" or "sanitized". */
static double private_step(const pp_setting *setting) {
    int file = memfd_create("cost", 0);
    char path[64], text[64] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file);
    if (strcmp(setting->variant, "sanitized") == 0)
        run_quietly((char *[]){STEPS_SANITIZED, path, NULL});
    else
        run_quietly((char *[]){POOLPROOF, "explore", "--schedules", "1", "--", STEPS_INSTRUMENTED,
                               path, NULL});
    pp_bench_check(read(file, text, sizeof text - 1) > 0, "the program to give its time");
    return strtod(text, NULL);
}

const pp_workload pp_workloads[] = {
    {"schedules", schedules}, {"private_step", private_step}, {NULL, NULL}};
