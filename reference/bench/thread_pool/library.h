/* What the thread-pool workloads need of a library. Each contender has one file that defines it. */
#ifndef POOLPROOF_BENCH_THREAD_POOL_LIBRARY_H
#define POOLPROOF_BENCH_THREAD_POOL_LIBRARY_H

#include "contender.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*pp_item)(void *context, size_t index);

typedef struct pp_library {
    /* Calls `item` for each index below `count`, in parallel. */
    void (*loop)(size_t count, pp_item item, void *context);
    /* Both null, for a library without tasks. */
    void (*submit)(void (*task)(void *context), void *context);
    void (*wait)(void);
} pp_library;

/* Makes a pool of `setting->threads` threads, counting the caller, that lasts until the program
 * ends. The variant says how it runs loops. */
pp_library pp_library_start(const pp_setting *setting);

#ifdef __cplusplus
}
#endif

#endif
