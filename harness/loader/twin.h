/* Decides whether the instrumented twin beside a plug-in was built with it. One that was not would
 * be tested in its place, so that the verdict would be on other code.
 *
 * poolproof_add_backend() marks both, and the marks alone decide. A pair without marks, as built by
 * hand or by release 0.1, is compared instead: see "loader/likeness.h". */
#ifndef POOLPROOF_LOADER_TWIN_H
#define POOLPROOF_LOADER_TWIN_H

/* Looks beside the plug-in at `path` and returns pp_twin_used(). Loads neither of the two. */
const char *pp_twin_find(const char *path);

/* The twin's path; null if there is none, or it is ignored. */
const char *pp_twin_used(void);

/* A sentence that says which twin is ignored, why, and what to do; null if none is. */
const char *pp_twin_ignored(void);

#endif
