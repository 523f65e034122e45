/* A library such as jemalloc keeps its thread-local variables beside the program's own, where the
 * dynamic loader leaves little room for libraries that are loaded later. */
#ifndef POOLPROOF_RUNNER_STATIC_TLS_H
#define POOLPROOF_RUNNER_STATIC_TLS_H

#include <stdbool.h>

/* If `problem`, which may be null, is that lack of room, has every later worker start with more and
 * returns true. The room comes out of each thread's stack, so no more is taken than is needed. */
bool pp_static_tls_enlarge(const char *problem);

#endif
