/* What the thread-pool workloads need of a library. Each contender has one file that defines it. */
#ifndef POOLPROOF_BENCH_THREAD_POOL_LIBRARY_H
#define POOLPROOF_BENCH_THREAD_POOL_LIBRARY_H

#include "contender.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*pp_item)(void *context, size_t index);
typedef void (*pp_step)(void *context);

typedef struct pp_library {
    /* Calls `item` for each index below `count`, in parallel. Two threads may call it at once. */
    void (*loop)(size_t count, pp_item item, void *context);

    /* The rest are null in a library without tasks. */

    /* Calls `produce`, and waits for the tasks that come of it. */
    void (*with_tasks)(pp_step produce, void *context);
    void (*submit)(pp_step task, void *context);
    /* Submits two tasks, in the way that suits a tree of them. */
    void (*branch)(pp_step task, void *left, void *right);
} pp_library;

/* Makes a pool of `setting->threads` threads, counting the caller, that lasts until the program
 * ends. The variant says how it runs loops. */
pp_library pp_library_start(const pp_setting *setting);

#ifdef __cplusplus
}
#endif

#endif
