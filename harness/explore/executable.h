/* Tells, before it is run, whether the probe can get into a program. */
#ifndef POOLPROOF_EXPLORE_EXECUTABLE_H
#define POOLPROOF_EXPLORE_EXECUTABLE_H

/* Why a sanitizer's run-time is refused, in words that follow the program's name. */
extern const char pp_executable_sanitized[];

/* Returns why the program `name`, looked up as by execvp, cannot be explored, in words that follow
 * its name; or null if nothing speaks against it. */
const char *pp_executable_objection(const char *name);

#endif
