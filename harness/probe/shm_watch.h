/* Lists what this process creates in /dev/shm. Thread-safe, and leaves errno alone. */
#ifndef POOLPROOF_PROBE_SHM_WATCH_H
#define POOLPROOF_PROBE_SHM_WATCH_H

#include "probe/shm_list.h"

/* From now on this process, and those that it forks, add to `list`. */
void pp_shm_watch(pp_shm_list *list);

/* The end of the list, and the removal of what follows it. With no list they do nothing. */
uint64_t pp_shm_mark(void);
void pp_shm_remove_since(uint64_t mark);

/* Comes before a call that may create `path`, so that a kill during the call loses nothing. Returns
 * null if the path is elsewhere, or exists. */
pp_shm_file *pp_shm_claim(int folder, const char *path);

/* The same for the name of a shared memory object, or with the prefix "sem." of a semaphore. */
pp_shm_file *pp_shm_claim_name(const char *prefix, const char *name);

/* Comes after that call. `claim` may be null. */
void pp_shm_settle(pp_shm_file *claim, bool created);

/* For a call that chose the name itself, and has created `path`. */
void pp_shm_created(const char *path);

#endif
