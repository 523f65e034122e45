/* The CPU quota of the process's control group, which hwloc does not report. */
#ifndef POOLPROOF_THREAD_POOL_QUOTA_H
#define POOLPROOF_THREAD_POOL_QUOTA_H

#include <poolproof/status.h>

/* Lowers `*processors` to the tightest quota, rounded up, on the process's cgroup (v1 or v2) or on
 * any above it. `root` is where the file system begins: "" for the real one. A file that is missing
 * or makes no sense sets no limit; the only failure is PP_NO_MEMORY. Thread-safe. */
pp_status pp_quota_apply(const char *root, unsigned *processors);

#endif
