/* Gives each case a process group of its own, keeps it to its time, and sees that nothing which it
 * started outlives it. */
#ifndef POOLPROOF_WORKER_WATCH_H
#define POOLPROOF_WORKER_WATCH_H

#include "trial/outcome.h"
#include "worker/protocol.h"

#include <sys/types.h>

/* Makes SIGTERM, and the supervisor's death, end this process with all that it has started. */
void pp_watch_install(void);

/* Like fork(). After a success, the parent must call pp_watch_wait. */
pid_t pp_watch_fork(void);

/* Waits until the child and all its descendants are gone. */
pp_reply pp_watch_wait(pid_t child, pp_outcome *outcome);

/* Ends this process and all that it has started. */
_Noreturn void pp_watch_quit(void);

#endif
