#include "reports/merge.h"

#include "reports/compare.h"
#include "reports/console.h"
#include "reports/fields.h"
#include "reports/journal.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "reports/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct merge {
    const char *const *folders;
    size_t count;
    FILE **journals; /* open, and checked; null for a folder that has none of use */
    json_t *logs;    /* from the path of each log to its name in `out` */
    pp_folder out;
    bool in_place; /* the only folder is `out`, and its run may yet be resumed */
} merge;

static bool is_out(const merge *self, const char *folder) {
    struct stat one, other;
    return stat(folder, &one) == 0 && fstat(self->out.descriptor, &other) == 0 &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static bool has_journal(const char *folder) {
    char *path = pp_format("%s/" PP_JOURNAL_FILE, folder);
    bool found = access(path, F_OK) == 0 || errno != ENOENT;
    free(path);
    return found;
}

/* A shard that died before it began leaves no journal, or one with no plan to tell which run it is
 * part of. Either becomes a gap in the others' run. */
static bool open_journals(merge *self) {
    size_t usable = 0;
    for (size_t i = 0; i < self->count; i++)
        usable += has_journal(self->folders[i]);
    for (size_t i = 0; i < self->count; i++) {
        if (usable && !has_journal(self->folders[i]))
            continue;
        pp_record record;
        bool valid = pp_record_read(&record, self->folders[i]);
        if (usable > 1 && pp_record_is_unplanned(&record)) {
            usable--;
        } else {
            self->journals[i] = record.file;
            record.file = NULL;
        }
        pp_record_free(&record);
        if (!valid)
            return false;
    }
    return true;
}

/* The journal names a case's log, so the log goes along once the reports are safe. Failing that,
 * the original remains. */
static void copy_logs(const merge *self) {
    const char *path;
    json_t *name;
    json_object_foreach(self->logs, path, name) {
        int source = open(path, O_RDONLY | O_CLOEXEC);
        if (source < 0)
            continue;
        int target = pp_folder_create_log(&self->out, pp_json_text(name));
        ssize_t sent = 0;
        while (target >= 0 && (sent = sendfile(target, source, NULL, 1 << 30)) > 0)
            continue;
        if (target >= 0)
            close(target);
        if (sent < 0)
            pp_folder_remove_log(&self->out, pp_json_text(name));
        close(source);
    }
}

static void note_log(const merge *self, const char *folder, json_t *name) {
    if (!pp_folder_is_log(pp_json_text(name)) || is_out(self, folder))
        return;
    char *path = pp_format("%s/%s", folder, pp_json_text(name));
    json_object_set_nocheck(self->logs, path, name);
    free(path);
}

static bool copy_journal(const merge *self, size_t index, FILE *stream) {
    char *text = NULL;
    size_t capacity = 0;
    bool written = fseeko(self->journals[index], 0, SEEK_SET) == 0;
    for (ssize_t length;
         written && (length = getline(&text, &capacity, self->journals[index])) > 0;) {
        json_t *line = text[length - 1] == '\n' ? json_loadb(text, (size_t)length, 0, NULL) : NULL;
        note_log(self, self->folders[index], json_object_get(line, "log"));
        if (pp_field_is(line, "type", "run") && !self->in_place) {
            json_object_set_new(line, "merged", json_true());
            written = pp_journal_print(stream, json_incref(line));
        } else if (line && !pp_field_is(line, "type", "comparison")) {
            written = fwrite(text, 1, (size_t)length, stream) == (size_t)length;
        }
        json_decref(line);
    }
    free(text);
    return written && !ferror(self->journals[index]);
}

static bool write_gap(const char *folder, FILE *stream) {
    char *name = pp_printable_name(folder, strlen(folder));
    json_t *gap = json_pack("{ss ss+ ss}", "type", "gap", "name", PP_LOST_JOURNAL, name, "message",
                            has_journal(folder) ? "its run was stopped before it had a plan"
                                                : "the folder holds no " PP_JOURNAL_FILE);
    free(name);
    return pp_journal_print(stream, gap);
}

static bool write_merged(FILE *stream, const void *context) {
    const merge *self = context;
    bool written = true;
    for (size_t i = 0; written && i < self->count; i++)
        written = !self->journals[i] || copy_journal(self, i, stream);
    for (size_t i = 0; written && i < self->count; i++)
        written = self->journals[i] || write_gap(self->folders[i], stream);
    return written;
}

static bool add_comparison(const merge *self, const pp_record *earlier) {
    pp_record record;
    pp_journal journal;
    bool added = pp_record_read(&record, self->out.path);
    if (added) {
        json_t *comparison = pp_compare(&record, earlier);
        if (pp_journal_open(&journal, &self->out, -1))
            pp_journal_append(&journal, comparison);
        added = pp_journal_close(&journal);
        json_decref(comparison);
    }
    pp_record_free(&record);
    return added;
}

/* The journal in `out` is about to be replaced, and stays there until then if it is an input. */
static bool clear_out(const merge *self) {
    for (size_t i = 0; i < self->count; i++) {
        if (is_out(self, self->folders[i]))
            return true;
    }
    if (!pp_folder_shelve_journal(&self->out))
        return false;
    pp_folder_discard_journal(&self->out);
    return true;
}

static pp_exit_code write_reports(const merge *self, const pp_record *earlier) {
    pp_record record = {0};
    pp_exit_code code = PP_EXIT_INCOMPLETE;
    if (pp_publish_unfinished(&self->out) && clear_out(self) &&
        pp_folder_replace(&self->out, PP_JOURNAL_FILE, write_merged, self) &&
        (!earlier || add_comparison(self, earlier)) && pp_record_read(&record, self->out.path)) {
        pp_console_failures(&record);
        code = pp_publish(&record, &self->out);
        copy_logs(self);
    }
    pp_record_free(&record);
    return code;
}

pp_exit_code pp_merge(const char *const *folders, size_t count, const char *out,
                      const char *compare) {
    merge self = {.folders = folders,
                  .count = count,
                  .journals = pp_allocate(count, sizeof(FILE *)),
                  .logs = json_object()};
    pp_record earlier = {0};
    pp_exit_code code = PP_EXIT_USAGE;
    /* The reports go first: if every shard has died, last night's must not stand for them. */
    if (pp_folder_open(&self.out, out) && pp_folder_withdraw_reports(&self.out) &&
        open_journals(&self) && (!compare || pp_record_read(&earlier, compare))) {
        self.in_place = count == 1 && is_out(&self, folders[0]);
        code = write_reports(&self, compare ? &earlier : NULL);
    }
    for (size_t i = 0; i < count; i++) {
        if (self.journals[i])
            fclose(self.journals[i]);
    }
    json_decref(self.logs);
    free(self.journals);
    pp_record_free(&earlier);
    pp_folder_close(&self.out);
    return code;
}
