#include "runner/baseline.h"

#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/memory.h"
#include "reports/printable.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* What the run showed of one entry. */
typedef struct evidence {
    bool matched;      /* a declared case matches it */
    bool answered;     /* such a case passed or failed */
    bool left_out;     /* such a case did not run */
    bool confirmed;    /* a failure fitted it */
    bool contradicted; /* a case that it matches passed */
    bool confined;     /* it can match only cases of a file that was read */
} evidence;

typedef struct update {
    const pp_baseline *baseline;
    const pp_record *record;
    const pp_record_run *run;
    evidence *evidence; /* for each entry */
    size_t added, removed;
} update;

static bool has_passed(const pp_record_case *entry) {
    return entry->status == PP_CASE_PASS || entry->status == PP_CASE_UNEXPECTED_PASS;
}

static bool passed_at_times(const pp_record_case *entry) {
    return entry->failures + entry->skips < entry->runs;
}

static void weigh_result(evidence *seen, const pp_baseline_entry *entry, const json_t *result) {
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        seen->confirmed |= pp_baseline_entry_fits(entry, json_array_get(findings, i));
        seen->answered |= pp_finding_blames_backend(json_array_get(findings, i));
    }
}

static void weigh_case(update *self, const pp_planned *planned) {
    const pp_record_case *judged = pp_record_find(self->run, planned->id);
    size_t cursor = 0;
    for (const pp_baseline_entry *entry;
         (entry = pp_baseline_next(self->baseline, planned->id, &cursor));) {
        evidence *seen = &self->evidence[entry - self->baseline->entries];
        seen->matched = true;
        seen->confined |= strncmp(entry->pattern, planned->id, planned->file_length + 1) == 0;
        if (!judged || judged->status == PP_CASE_NOT_RUN || judged->status == PP_CASE_ERROR) {
            seen->left_out = true;
        } else if (has_passed(judged)) {
            seen->answered = seen->contradicted = true;
        } else {
            json_t *result = pp_record_result(self->record, judged);
            weigh_result(seen, entry, result);
            seen->contradicted |= judged->failures && passed_at_times(judged);
            json_decref(result);
        }
    }
}

/* Otherwise there may be cases that the run knows nothing of. */
static bool saw_everything(const pp_record *record) {
    return !record->runs[0].partial && !pp_record_totals(record).statuses[PP_CASE_ERROR];
}

static bool is_kept(const update *self, const pp_baseline_entry *entry, bool whole) {
    evidence seen = self->evidence[entry - self->baseline->entries];
    if (!entry->pattern)
        return true;
    if (!seen.answered)
        return seen.matched || !whole;
    /* A wide pattern may be all that records the failures of cases that did not run. */
    bool speaks_for_others =
        seen.left_out || (strchr(entry->pattern, '*') && !whole && !seen.confined);
    return entry->sometimes || speaks_for_others || (seen.confirmed && !seen.contradicted);
}

/* Writes an id so that it reads back as a pattern for that case alone, as near as can be. */
static void write_pattern(FILE *file, const char *id) {
    for (const char *at = id; *at; at++) {
        bool at_edge = at == id || !at[1];
        bool special =
            *at == '*' || (*at == ' ' && at_edge) || (*at == '#' && (at == id || at[-1] == ' '));
        fputc(special ? '?' : *at, file);
    }
}

/* Returns false if a kept entry expects the finding. Otherwise finds the reason that a dropped one
 * gave for this case, if any did. */
static bool needs_entry(const update *self, const bool *kept, const char *id, const json_t *finding,
                        const char **reason) {
    size_t cursor = 0;
    for (const pp_baseline_entry *entry; (entry = pp_baseline_next(self->baseline, id, &cursor));) {
        bool fits = pp_baseline_entry_fits(entry, finding);
        if (kept[entry - self->baseline->entries]) {
            if (fits)
                return false;
        } else if (*entry->reason && (fits || !*reason)) {
            *reason = entry->reason;
        }
    }
    return true;
}

static void write_new_entries(update *self, FILE *file, const bool *kept,
                              const pp_record_case *judged) {
    json_t *result = pp_record_result(self->record, judged), *written = json_object();
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *reason = NULL, *clause = pp_field_text(finding, "clause");
        if (!(pp_finding_blames_backend(finding) || pp_finding_is_undecided(finding)) ||
            pp_baseline_accepts(self->baseline, result, finding) ||
            !needs_entry(self, kept, judged->id, finding, &reason))
            continue;
        /* Another seed tries other schedules, and another machine has time for more. */
        bool sometimes = passed_at_times(judged) || pp_field_flag(finding, "explored") ||
                         pp_finding_is_undecided(finding);
        char *start = pp_format("%s%s %s ", sometimes ? "sometimes " : "",
                                pp_baseline_kind_word(finding), *clause ? clause : "-");
        if (!json_object_get(written, start)) {
            json_object_set_new(written, start, json_true());
            fputs(start, file);
            write_pattern(file, judged->id);
            reason = reason ? reason : pp_field_text(finding, "message");
            fprintf(file, "  # %.*s\n", (int)strcspn(reason, "\n"), reason);
            self->added++;
        }
        free(start);
    }
    json_decref(written);
    json_decref(result);
}

static void write_baseline(update *self, FILE *file) {
    const pp_baseline *baseline = self->baseline;
    bool *kept = pp_allocate(baseline->count, sizeof *kept), whole = saw_everything(self->record);
    if (!baseline->count)
        fprintf(file, "# " PP_BASELINE_MARK "%d\n# [sometimes] KIND CLAUSE PATTERN  # REASON\n",
                PP_BASELINE_FORMAT);
    for (size_t i = 0; i < baseline->count; i++) {
        kept[i] = is_kept(self, &baseline->entries[i], whole);
        if (kept[i])
            fprintf(file, "%s\n", baseline->entries[i].text);
        self->removed += !kept[i];
    }
    for (size_t i = 0; i < self->run->case_count; i++) {
        if (self->run->cases[i].offset && !self->run->cases[i].plain)
            write_new_entries(self, file, kept, &self->run->cases[i]);
    }
    free(kept);
}

/* The reasons are people's work, so the old file stays until the new one is whole. */
static bool replace_file(update *self) {
    char *target = realpath(self->baseline->path, NULL);
    const char *path = target ? target : self->baseline->path;
    char *draft = pp_format("%s.%d.new", path, getpid());
    struct stat old;
    FILE *file = fopen(draft, "wxe");
    bool written = file;
    if (file) {
        if (stat(path, &old) == 0)
            fchmod(fileno(file), old.st_mode);
        write_baseline(self, file);
        written = fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0 &&
                  rename(draft, path) == 0;
    }
    if (!written)
        pp_complain("cannot write the baseline %s: %s", self->baseline->path, strerror(errno));
    if (file) {
        fclose(file);
        unlink(draft);
    }
    free(draft);
    free(target);
    return written;
}

bool pp_baseline_update(const pp_baseline *baseline, const pp_plan *plan, const pp_record *record) {
    /* Its tests would seem to have disproved every leak. */
    if (pp_record_lacks_owner(record->runs))
        return pp_complain("the baseline %s is left as it was: see --owner", baseline->path);
    update self = {.baseline = baseline,
                   .record = record,
                   .run = &record->runs[0],
                   .evidence = pp_allocate(baseline->count, sizeof(evidence))};
    for (size_t i = 0; i < plan->declared_count; i++)
        weigh_case(&self, &plan->declared[i]);
    bool written = replace_file(&self);
    if (written)
        printf("Updated %s: %zu entries added, %zu removed\n", baseline->path, self.added,
               self.removed);
    free(self.evidence);
    return written;
}
