/* The files that processes have created in /dev/shm, where they would hold memory until the machine
 * restarts. The list lies in memory shared with whoever watches those processes, and so outlasts a
 * kill. All zeros is an empty list. */
#ifndef POOLPROOF_PROBE_SHM_LIST_H
#define POOLPROOF_PROBE_SHM_LIST_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define PP_SHM_FOLDER "/dev/shm"

enum {
    PP_SHM_FILES = 16384
};

typedef struct pp_shm_file {
    _Atomic uint64_t serial; /* from 1; 0 while the place is free */
    _Atomic uint64_t inode;  /* 0 while it is being created */
    char path[304];
} pp_shm_file;

typedef struct pp_shm_list {
    _Atomic uint64_t latest; /* serial */
    pp_shm_file files[PP_SHM_FILES];
} pp_shm_list;

/* Whether the file is there, and is not another that has since taken its name. */
bool pp_shm_file_exists(const pp_shm_file *file);

/* Removes the files that were listed after `latest` had the value `mark`. Their makers must have
 * stopped. Async-signal-safe. */
void pp_shm_list_remove(pp_shm_list *list, uint64_t mark);

#endif
