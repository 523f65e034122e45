/* Writes the journal: a JSON record on each line, only ever appended to. docs/reports.md gives the
 * format, and record.h reads it. A function that returns false has said why on standard error. */
#ifndef POOLPROOF_REPORTS_JOURNAL_H
#define POOLPROOF_REPORTS_JOURNAL_H

#include "reports/folder.h"

#include <jansson.h>
#include <sys/types.h>

/* Begins the name of a "gap" that stands for a folder in which a merge found no run. */
#define PP_LOST_JOURNAL "journal in "

enum {
    PP_JOURNAL_FORMAT = 1
};

typedef struct pp_journal {
    const pp_folder *folder;
    int descriptor;
    bool broken; /* a write has failed, and the last line may be torn */
} pp_journal;

/* Writes `record` as a line of a journal that is being made whole. Takes the reference. */
bool pp_journal_print(FILE *stream, json_t *record);

/* Opens the folder's journal for appending, cut to its first `length` bytes unless that is -1. */
bool pp_journal_open(pp_journal *journal, const pp_folder *folder, off_t length);

/* Once this returns true, the record outlives the process. */
bool pp_journal_append(pp_journal *journal, const json_t *record);

/* Whether the disk can take `bytes` more, and then the reports, if need be in place of the logs. */
bool pp_journal_make_room(const pp_journal *journal, uint64_t bytes);

/* Returns whether every record has reached the disk. */
bool pp_journal_close(pp_journal *journal);

#endif
