/* Keeps what a case prints, in bounded memory: its start and its end for the reports, and where
 * there is more, the whole in a log. */
#ifndef POOLPROOF_RUNNER_CAPTURE_H
#define POOLPROOF_RUNNER_CAPTURE_H

#include "reports/folder.h"

enum {
    PP_CAPTURE_HEAD = 16 << 10,
    PP_CAPTURE_TAIL = 16 << 10,
};

/* Starts as zeros. */
typedef struct pp_capture {
    const pp_folder *folder; /* null: keep no log */
    uint64_t log_key;
    char *log_name; /* null until there is too much to keep here */
    int log;
    int log_error;
    uint64_t length, logged;
    char kept[PP_CAPTURE_HEAD + PP_CAPTURE_TAIL];
} pp_capture;

/* Forgets what was captured and closes its log. */
void pp_capture_reset(pp_capture *capture);

void pp_capture_add(pp_capture *capture, const char *bytes, size_t length);

/* Returns printable text, with any cut marked, which the caller frees. */
char *pp_capture_text(const pp_capture *capture);

#endif
