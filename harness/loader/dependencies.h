/* What a plug-in would bring with it, found without running any of its code. */
#ifndef POOLPROOF_LOADER_DEPENDENCIES_H
#define POOLPROOF_LOADER_DEPENDENCIES_H

/* Returns the dynamic loader's list of all the libraries that `file` leads to, which the caller
 * frees, or null if it gives none. */
char *pp_loader_list_dependencies(const char *file);

#endif
