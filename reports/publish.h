/* The first and the last step of `run` and of `report`. */
#ifndef POOLPROOF_REPORTS_PUBLISH_H
#define POOLPROOF_REPORTS_PUBLISH_H

#include "reports/folder.h"
#include "reports/record.h"

/* Withdraws the folder's reports, and leaves a red junit.xml until pp_publish replaces it: CI takes
 * a missing one for no news. Returns false, having said why. */
bool pp_publish_unfinished(const pp_folder *folder);

/* Writes every report of `record` into `folder`, prints the summary, and returns the exit code. */
pp_exit_code pp_publish(const pp_record *record, const pp_folder *folder);

#endif
