/* Where Poolproof's parts are. All are found from the running program, so the tree can be moved. */
#ifndef POOLPROOF_RUNNER_LAYOUT_H
#define POOLPROOF_RUNNER_LAYOUT_H

#include <jansson.h>
#include <stdbool.h>

/* These absolute paths last as long as the process. */
const char *pp_layout_library(void); /* lib/poolproof */
const char *pp_layout_worker(void);
const char *pp_layout_checker(void);
const char *pp_layout_suite(void);

/* Returns a new array of the installed backends' names, in order. */
json_t *pp_layout_backend_names(void);

/* Returns the absolute path of the plug-in that `--backend name` means, which the caller frees; or
 * null, having said why. */
char *pp_layout_find_backend(const char *name);

/* Whether `--backend name` names a file rather than an installed backend. */
bool pp_layout_is_backend_file(const char *name);

/* Returns `path` with its folder, but not its last part, resolved; or null with errno set. The
 * caller frees it. */
char *pp_layout_absolute(const char *path);

/* Returns the rest of `path` if it lies below `folder`; otherwise null. */
const char *pp_layout_below(const char *path, const char *folder);

/* Returns the part of `path` that follows the working folder, or else all of it. */
const char *pp_layout_shorten(const char *path);

#endif
