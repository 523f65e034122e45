#include "measure.h"

#include "cores.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    USUAL_ROUNDS = 9
};

/* Returns the path of a program beside this one. The caller frees it. */
static char *locate(const char *program) {
    char *self = realpath("/proc/self/exe", NULL), *path;
    if (!self || asprintf(&path, "%.*s/%s", (int)(strrchr(self, '/') - self), self, program) < 0)
        err(2, "cannot find %s", program);
    free(self);
    return path;
}

/* Starts `command`, and returns its standard output. */
static FILE *start(char *const *command, pid_t *child) {
    int ends[2];
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) || (errno = posix_spawn_file_actions_init(&actions)) ||
        (errno = posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO)) ||
        (errno = posix_spawn(child, command[0], &actions, NULL, command, environ)))
        err(2, "cannot run %s, which scripts/bench builds", command[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    if (!output)
        err(2, "cannot read from %s", command[0]);
    return output;
}

static double take_sample(const pp_contender *contender, const char *workload, unsigned threads) {
    char threads_text[16];
    snprintf(threads_text, sizeof threads_text, "%u", threads);
    char *command[] = {locate(contender->program), (char *)workload, threads_text,
                       (char *)contender->variant, NULL};
    pid_t child;
    FILE *output = start(command, &child);
    double sample = 0;
    int fields = fscanf(output, "%lf", &sample), status;
    if (waitpid(child, &status, 0) != child || status != 0 || fields != 1)
        errx(1, "this failed: %s %s %u %s", command[0], workload, threads,
             contender->variant ? contender->variant : "");
    fclose(output);
    free(command[0]);
    return sample;
}

static int compare(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static pp_summary summarise(double *values, unsigned count) {
    qsort(values, count, sizeof *values, compare);
    return (pp_summary){.median = (values[(count - 1) / 2] + values[count / 2]) / 2,
                        .least = values[0],
                        .most = values[count - 1]};
}

pp_measurement pp_measure(const pp_figure *figure, unsigned threads, unsigned cores,
                          unsigned rounds) {
    pp_measurement result = {.contenders = 1};
    while (result.contenders < PP_MOST_CONTENDERS && figure->contenders[result.contenders].label)
        result.contenders++;
    if (rounds == 0)
        rounds = figure->rounds ? figure->rounds : USUAL_ROUNDS;
    const char *workload = figure->workload ? figure->workload : figure->name;

    pp_cores_use(cores);
    double values[PP_MOST_CONTENDERS][PP_MOST_ROUNDS] = {0};
    for (unsigned round = 0; round < rounds; round++) {
        for (unsigned turn = 0; turn < result.contenders; turn++) {
            unsigned index = (round + turn) % result.contenders; /* each goes first in turn */
            values[index][round] = take_sample(&figure->contenders[index], workload, threads);
        }
    }
    for (unsigned index = 0; index < result.contenders; index++)
        result.values[index] = summarise(values[index], rounds);
    return result;
}
