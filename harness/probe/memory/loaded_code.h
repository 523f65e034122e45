/* Sorts the loaded files by how much of their synchronisation is seen, and redirects the calls that
 * leave instrumented ones. */
#ifndef POOLPROOF_PROBE_MEMORY_LOADED_CODE_H
#define POOLPROOF_PROBE_MEMORY_LOADED_CODE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum pp_code_kind {
    PP_CODE_UNSEEN, /* may synchronise in any way */
    PP_CODE_KNOWN,  /* the harness and the C and C++ libraries, which say what they order */
    PP_CODE_INSTRUMENTED,
} pp_code_kind;

/* Takes in the files that have been loaded since the last call. Thread-safe. */
void pp_code_survey(void);

/* Does now what the loader would do at the first call of each function in another file, so that
 * trials need not each do it. The caller must be the only thread. */
void pp_code_bind_calls(void);

pp_code_kind pp_code_kind_at(uintptr_t address);

/* Whether the file at `address`, as last surveyed, was compiled with -fsanitize=thread. */
bool pp_code_has_hooks(uintptr_t address);

/* Whether the known code at `address` may run a callback under a lock or a count of its own. */
bool pp_code_guards_callbacks(uintptr_t address);

#endif
