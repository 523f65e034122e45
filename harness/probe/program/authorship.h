/* Whose code a checked program is running: the user's, which answers for leaks and must bear
 * faults, or that of the system, an interpreter or a test framework. */
#ifndef POOLPROOF_PROBE_PROGRAM_AUTHORSHIP_H
#define POOLPROOF_PROBE_PROGRAM_AUTHORSHIP_H

#include "probe/program/link.h"

/* Returns a hash that stands for this process's executable. Its lowest bit is clear. */
uint64_t pp_authorship_prepare(const pp_link *link);

/* Whether such a hash, or this executable, is a program of the user's. */
bool pp_authorship_is_users(uint64_t program);
bool pp_authorship_program_is_users(void);

/* The same, or it may load a library of the user's. */
bool pp_authorship_program_may_run_users_code(void);

/* Whether this process has the same executable as its parent. */
bool pp_authorship_parent_is_same(void);

/* Whether the errand names an owner, and whether this process has loaded it. */
bool pp_authorship_has_owner(void);
bool pp_authorship_owner_is_loaded(void);

/* Notes where the owner lies, before it may be unloaded. Returns whether it is loaded. */
bool pp_authorship_remember_owner(void);

/* Whether what `stack` made and left behind is a leak to report. `stack` may be null. */
bool pp_authorship_answers_for(pp_resource resource, const pp_stack *stack);

/* Whether both stacks enter the owner by the same calls. */
bool pp_authorship_same_entry(const pp_stack *one, const pp_stack *other);

/* Whether the call that this thread is making may be failed. */
bool pp_authorship_bears_faults(void);

#endif
