/* What /proc and /sys hold on a made-up machine. Paths are absolute, with single slashes between
 * their parts and none at the end. */
#ifndef POOLPROOF_PROBE_MACHINE_FILES_H
#define POOLPROOF_PROBE_MACHINE_FILES_H

#include <stdbool.h>
#include <stdio.h>

typedef enum pp_path_kind {
    PP_PATH_REAL, /* no concern of the made-up machine's */
    PP_PATH_ABSENT,
    PP_PATH_FILE,
    PP_PATH_FOLDER,
} pp_path_kind;

/* Unless `text` is null, writes a file's contents to it. Asking counts as a look at the machine. */
pp_path_kind pp_machine_file(const char *path, FILE *text);

/* Names the folder's entry at `position`, from 0, and says what it is: absent, past the last. */
pp_path_kind pp_machine_folder_entry(const char *path, unsigned position, char *name, size_t size);

#endif
