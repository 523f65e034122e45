/* `poolproof replay`: one failure again. It writes no file. */
#ifndef POOLPROOF_RUNNER_REPLAY_H
#define POOLPROOF_RUNNER_REPLAY_H

#include "reports/status.h"

/* With `in_gdb`, this process becomes gdb, and the function returns only if that fails. */
pp_exit_code pp_replay(const char *token, bool in_gdb);

#endif
