/* Tells a pool that it has been copied into a child process, where its workers do not exist. */
#ifndef POOLPROOF_THREAD_POOL_FORK_H
#define POOLPROOF_THREAD_POOL_FORK_H

#include <poolproof/status.h>

/* Differs in a child from every value that its ancestors saw after pp_fork_watch. It changes only
 * while the child has a single thread, so it needs no synchronisation; getpid would cost a system
 * call for each loop. */
extern unsigned pp_fork_generation __attribute__((visibility("hidden")));

/* Thread-safe. A failure may be retried. */
pp_status pp_fork_watch(void);

#endif
