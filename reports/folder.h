/* The folder that reports go to. Only one process holds it at a time, files in it are replaced
 * atomically, and files that Poolproof did not write are never lost. A function that returns false
 * or null has said why on standard error. */
#ifndef POOLPROOF_REPORTS_FOLDER_H
#define POOLPROOF_REPORTS_FOLDER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define PP_JOURNAL_FILE "results.jsonl"
#define PP_JUNIT_FILE "junit.xml"
#define PP_HTML_FILE "report.html"

typedef struct pp_folder {
    const char *path;
    int descriptor; /* of the folder */
    int lock;
} pp_folder;

/* Makes the folder if need be, and locks it. Close it even after a failure. */
bool pp_folder_open(pp_folder *folder, const char *path);
void pp_folder_close(pp_folder *folder);

/* Removes the reports that were made from a journal, so that none can stand for a later run. */
bool pp_folder_withdraw_reports(const pp_folder *folder);

/* Hides the earlier journal while a new run sets up. Then either `restore` puts it back, or
 * `discard` deletes it and its logs. */
bool pp_folder_shelve_journal(const pp_folder *folder);
void pp_folder_restore_journal(const pp_folder *folder);
void pp_folder_discard_journal(const pp_folder *folder);

typedef bool pp_folder_writer(FILE *stream, const void *context);

/* Replaces the file `name` by what `write` writes, unless either fails. On a full disk the logs are
 * given up, and `write` is called again. */
bool pp_folder_replace(const pp_folder *folder, const char *name, pp_folder_writer *write,
                       const void *context);

/* If `error` means a full disk, deletes the logs. Returns whether that has made any room, and
 * leaves `error` in errno. */
bool pp_folder_give_up_logs(const pp_folder *folder, int error);

/* True also if the file system does not say. */
bool pp_folder_has_room(const pp_folder *folder, uint64_t bytes);

/* Returns the name, within the folder, of the log for `key`. The caller frees it. */
char *pp_folder_log_name(uint64_t key);

/* Whether pp_folder_log_name could have given `name`. */
bool pp_folder_is_log(const char *name);

/* Creates a log and returns its descriptor, or silently -1 with errno set. */
int pp_folder_create_log(const pp_folder *folder, const char *name);
void pp_folder_remove_log(const pp_folder *folder, const char *name);

#endif
