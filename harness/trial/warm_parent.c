#include "trial/warm_parent.h"

#include "clock/seconds.h"
#include "probe/cheap_forks.h"
#include "probe/kernel.h"
#include "probe/ledger.h"
#include "probe/schedule.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    LINKS_WITH_ONE_THREAD = 3, /* of /proc/self/task */
    NAPS_FOR_EXITS = 20,       /* a millisecond each */
};

/* The parent itself keeps time for each trial. */
#define NO_LIMIT 1e9

/* It lies in shared memory. */
struct pp_warm_parent {
    double seconds;
    bool fit, keeps;
    pp_child *child; /* null during the warm-up */
    void (*function)(void *context);
    void *context;
    _Alignas(max_align_t) char copy[256];
    pp_child process;
};

static double seconds_used(void) {
    struct rusage children = {0};
    getrusage(RUSAGE_CHILDREN, &children);
    return pp_clock_seconds(CLOCK_PROCESS_CPUTIME_ID) +
           (double)(children.ru_utime.tv_sec + children.ru_stime.tv_sec) +
           (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec) / 1e6;
}

static long count_shared_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    long count = 0;
    for (char access[5]; maps && fscanf(maps, "%*s %4s%*[^\n]", access) == 1;)
        count += access[1] == 'w' && access[3] == 's';
    if (maps)
        fclose(maps);
    return count;
}

static bool becomes_only_thread(void) {
    struct stat folder;
    for (int naps = 0; naps < NAPS_FOR_EXITS && stat("/proc/self/task", &folder) == 0; naps++) {
        if (folder.st_nlink == LINKS_WITH_ONE_THREAD)
            return true;
        pp_kernel_sleep(PP_MILLISECOND);
    }
    return false;
}

static bool has_used_driver(void) {
    for (pp_resource resource = PP_RESOURCE_CONTEXT; resource < PP_RESOURCE_COUNT; resource++)
        if (pp_ledger_read(resource).made)
            return true;
    return false;
}

static void warm_up_here(pp_warm_parent *parent) {
    long shared = count_shared_mappings();
    parent->function(parent->context);
    pp_schedule_suspend();
    parent->seconds = seconds_used();
    parent->fit = !pp_ledger_read(PP_RESOURCE_DESCRIPTOR).live && !has_used_driver() &&
                  count_shared_mappings() == shared && waitpid(-1, NULL, WNOHANG) < 0 &&
                  becomes_only_thread();
    if (!parent->fit)
        return;
    pp_cheap_forks_prepare();
    /* A trial is to go on from here as if it were this process. */
    pp_child_skip_fork_handlers();
}

static void serve(void *context) {
    pp_warm_parent *parent = context;
    if (!parent->child) {
        warm_up_here(parent);
        return;
    }
    /* One that was kept may have been dismissed from outside. */
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    (parent->keeps ? pp_child_run_and_keep : pp_child_run)(parent->child, parent->function,
                                                           parent->copy);
    parent->seconds = seconds_used();
}

pp_warm_parent *pp_warm_parent_start(void (*warm_up)(void *context), void *context, double timeout,
                                     double *seconds) {
    pp_warm_parent *parent = pp_child_share(sizeof *parent);
    parent->function = warm_up;
    parent->context = context;
    pp_time_limit_renew(&parent->process.limit, timeout);
    bool passed = pp_child_run_and_stay(&parent->process, serve, parent) == PP_FINDING_NONE;
    *seconds = parent->seconds;
    if (passed && parent->fit && parent->process.resting)
        return parent;
    pp_warm_parent_end(parent);
    return NULL;
}

pp_finding_kind pp_warm_parent_run(pp_warm_parent *parent, pp_child *child,
                                   void (*function)(void *context), const void *context,
                                   size_t size, bool keeps) {
    if (size > sizeof parent->copy)
        abort();
    memcpy(parent->copy, context, size);
    parent->child = child;
    parent->function = function;
    parent->keeps = keeps;
    pp_time_limit_renew(&parent->process.limit, NO_LIMIT);
    if (!parent->process.resting ||
        pp_child_run_and_stay(&parent->process, serve, parent) != PP_FINDING_NONE) {
        child->resting = 0;
        pp_finding_clear(&child->finding);
        pp_finding_set(&child->finding, PP_FINDING_NOT_RUN,
                       "the process from which warm trials are forked has ended");
    }
    return child->finding.kind;
}

double pp_warm_parent_seconds(const pp_warm_parent *parent) {
    return parent ? parent->seconds : 0;
}

void pp_warm_parent_end(pp_warm_parent *parent) {
    if (!parent)
        return;
    pp_child_dismiss(&parent->process);
    munmap(parent, sizeof *parent);
}
