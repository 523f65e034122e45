/* Logs the files that a checked program creates, replaces or removes, so that the checker can put
 * them back if it cannot otherwise be run again. Thread-safe, and leaves errno alone. */
#ifndef POOLPROOF_PROBE_PROGRAM_CHANGES_H
#define POOLPROOF_PROBE_PROGRAM_CHANGES_H

#include "probe/program/link.h"

/* From now on this process, and those that it forks, add to `log`. */
void pp_changes_watch(pp_change_log *log);

/* Each comes before the call. A file that is only written to is not logged: it may be shared. */
void pp_changes_before_creating(int folder, const char *path);
void pp_changes_before_opening(int folder, const char *path, int flags);
void pp_changes_before_renaming(int from_folder, const char *from, int to_folder, const char *to);

#endif
