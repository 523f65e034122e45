/* The last step of `run` and of `report`. */
#ifndef POOLPROOF_REPORTS_PUBLISH_H
#define POOLPROOF_REPORTS_PUBLISH_H

#include "reports/folder.h"
#include "reports/record.h"

/* Writes every report of `record` into `folder`, prints the summary, and returns the exit code. */
pp_exit_code pp_publish(const pp_record *record, const pp_folder *folder);

#endif
