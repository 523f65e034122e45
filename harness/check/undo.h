/* Puts back the files that a program's runs have created, replaced or removed. */
#ifndef POOLPROOF_CHECK_UNDO_H
#define POOLPROOF_CHECK_UNDO_H

#include "probe/program/link.h"

/* Whether there is anything to put back, and all of it is known. */
bool pp_undo_is_possible(const pp_change_log *log);

/* Does what it can, and empties the log. `backup` is a descriptor of the log's backup. A folder
 * that holds anything else stays. */
void pp_undo(pp_change_log *log, int backup);

#endif
