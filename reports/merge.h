/* `poolproof report`: joins journals into one, and makes the reports from it. */
#ifndef POOLPROOF_REPORTS_MERGE_H
#define POOLPROOF_REPORTS_MERGE_H

#include "reports/status.h"

#include <stddef.h>

/* `out` may be one of `folders`. `compare` is the folder of an earlier run, or null. */
pp_exit_code pp_merge(const char *const *folders, size_t count, const char *out,
                      const char *compare);

#endif
