/* What each process of a checked program's trial does for the checker, from its start to its exit.
 *
 * The trial's first process is watched and scheduled. If it proves to be only a wrapper, the
 * children that have threads are scheduled in its place, one at a time. Children that may hold the
 * user's code are watched too, unless they are copies of their parent, as in a death test. */
#ifndef POOLPROOF_PROBE_PROGRAM_ROLE_H
#define POOLPROOF_PROBE_PROGRAM_ROLE_H

#include "probe/program/link.h"

typedef int pp_main_function(int argc, char **argv, char **environment);

/* Once for each executable that starts. The fork server does this for all its trials. */
void pp_role_prepare(pp_link *link, bool first);
void pp_role_begin(void);

/* These do nothing outside a trial. */
void pp_role_note_thread(void);
pp_main_function *pp_role_wrap_main(pp_main_function *main);

#endif
