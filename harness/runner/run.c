#include "runner/run.h"

#include "reports/console.h"
#include "reports/fields.h"
#include "reports/printable.h"
#include "reports/publish.h"
#include "runner/code_hashes.h"
#include "runner/crew.h"
#include "runner/execute.h"
#include "runner/header.h"
#include "runner/inspect.h"
#include "runner/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct run {
    pp_run_settings *settings;
    pp_folder folder;
    bool claimed, resuming;
    char *corpus;
    pp_record earlier;
    pp_baseline baseline, baseline_to_update;
    json_t *backend, *driver, *header;
    pp_plan plan;
} run;

static const pp_baseline *baseline_of(const run *self) {
    return self->settings->baseline ? &self->baseline : NULL;
}

static bool read_earlier(run *self) {
    pp_run_settings *settings = self->settings;
    if (!pp_record_read(&self->earlier, settings->out))
        return false;
    if (self->earlier.merged)
        return pp_complain("cannot resume: %s holds merged reports; resume each shard in its own "
                           "folder, then merge again",
                           settings->out);
    if (!settings->seed_given)
        settings->setup.seed = pp_field_count(self->earlier.runs[0].header, "seed");
    return true;
}

/* This comes first, so that however the run ends, an earlier one's reports cannot pass for its. */
static bool claim_folder(run *self) {
    if (!pp_folder_open(&self->folder, self->settings->out) ||
        !(self->claimed = pp_publish_unfinished(&self->folder)))
        return false;
    /* With no journal, the run died before its first case, or this is its first attempt. */
    if (self->settings->resume &&
        faccessat(self->folder.descriptor, PP_JOURNAL_FILE, F_OK, 0) == 0) {
        if (!read_earlier(self))
            return false;
        self->resuming = !pp_record_is_unplanned(&self->earlier);
    }
    return self->resuming || pp_folder_shelve_journal(&self->folder);
}

/* A new file is renamed over it, which would destroy a device or a pipe. */
static bool can_be_replaced(const char *path) {
    struct stat status;
    return stat(path, &status) != 0 || S_ISREG(status.st_mode) ||
           pp_complain("cannot write the baseline %s: it is not a regular file", path);
}

/* Better to learn it now than after a night's run. */
static bool can_be_written(const char *path) {
    char *absolute = pp_layout_absolute(path);
    if (absolute)
        *basename(absolute) = '\0';
    bool writable = (absolute && access(absolute, W_OK) == 0) ||
                    pp_complain("cannot write the baseline %s: %s", path, strerror(errno));
    free(absolute);
    return writable;
}

static bool read_baselines(run *self) {
    const char *baseline = self->settings->baseline, *update = self->settings->update_baseline;
    return (!baseline || pp_baseline_read(&self->baseline, baseline, false)) &&
           (!update ||
            (can_be_replaced(update) && pp_baseline_read(&self->baseline_to_update, update, true) &&
             can_be_written(update)));
}

/* The rounds of a campaign build on each other, so it always has a corpus. */
static bool open_corpus(run *self) {
    pp_setup *setup = &self->settings->setup;
    if (!setup->corpus && self->settings->duration <= 0)
        return true;
    g_autofree char *given = setup->corpus ? g_strdup(setup->corpus)
                                           : g_build_filename(self->folder.path, "corpus", NULL);
    setup->corpus = self->corpus = g_canonicalize_filename(given, NULL);
    return (g_mkdir_with_parents(given, 0777) == 0 && access(given, W_OK) == 0) ||
           pp_complain("cannot keep a corpus in the folder %s: %s", given, strerror(errno));
}

static bool make_plan(run *self) {
    pp_setup *setup = &self->settings->setup;
    if (!pp_setup_load_contract() || !open_corpus(self) || !pp_setup_prepare(setup))
        return false;
    setup->code = json_object();
    pp_code_add(setup->code, pp_setup_worker(setup));
    self->driver = pp_inspect_driver(setup);
    if (!pp_inspect_usable(self->driver))
        return false;
    self->backend = pp_inspect_backend(setup);
    /* A baseline may name clauses that only the plan's folders declare. */
    if (!pp_inspect_usable(self->backend) ||
        !pp_plan_make(&self->plan, setup, &self->settings->selection) || !read_baselines(self))
        return false;
    self->header =
        pp_header_make(self->settings, &self->plan, self->backend, self->driver, baseline_of(self));
    return true;
}

static bool begin_journal(run *self) {
    if (self->resuming)
        return make_plan(self) &&
               pp_header_continues(self->header, self->earlier.runs, self->folder.path);
    if (make_plan(self) && pp_header_write(&self->folder, self->header, &self->plan)) {
        pp_folder_discard_journal(&self->folder);
        return true;
    }
    /* A mistyped option must not cost the results of a run that could still be resumed. */
    if (!pp_crew_interrupted())
        pp_folder_restore_journal(&self->folder);
    return false;
}

/* The journal of a run that was being resumed stays as it is, and is reported unless it is whole:
 * this run never learnt whether that was its plan. */
static pp_exit_code report_unplanned(run *self) {
    pp_record record = {0};
    if (!self->resuming && pp_header_write_unplanned(&self->folder, &self->settings->setup))
        pp_folder_discard_journal(&self->folder);
    if (pp_record_read(&record, self->folder.path) && pp_record_totals(&record).incomplete)
        pp_publish(&record, &self->folder);
    pp_record_free(&record);
    return PP_EXIT_INCOMPLETE;
}

static pp_exit_code report(run *self, bool saved) {
    pp_record record;
    pp_exit_code code = PP_EXIT_INCOMPLETE;
    /* Reports must not look complete if the journal may not have reached the disk. */
    if (pp_record_read(&record, self->folder.path) &&
        (saved || pp_record_totals(&record).incomplete)) {
        bool updated = !self->settings->update_baseline ||
                       pp_baseline_update(&self->baseline_to_update, &self->plan, &record);
        code = pp_publish(&record, &self->folder);
        if (!updated && !pp_record_totals(&record).incomplete)
            code = PP_EXIT_USAGE;
    }
    pp_record_free(&record);
    return code;
}

static pp_exit_code run_and_report(run *self) {
    pp_journal journal;
    pp_console_header(self->header);
    if (pp_journal_open(&journal, &self->folder, self->resuming ? self->earlier.length : -1))
        pp_execute(self->settings, &self->plan, baseline_of(self),
                   self->resuming ? &self->earlier : NULL, &journal);
    bool saved = pp_journal_close(&journal);
    pp_record_free(&self->earlier);
    return report(self, saved);
}

pp_exit_code pp_run_suite(pp_run_settings *settings) {
    run self = {.settings = settings};
    pp_exit_code code = PP_EXIT_USAGE;
    pp_crew_catch_signals();
    bool ready = claim_folder(&self);
    if (ready && begin_journal(&self))
        code = run_and_report(&self);
    else if (ready && pp_crew_interrupted())
        code = report_unplanned(&self);
    else if (self.claimed) /* there was no run, finished or not */
        pp_folder_withdraw_reports(&self.folder);
    g_free(self.corpus);
    json_decref(self.header);
    json_decref(self.backend);
    json_decref(self.driver);
    pp_plan_free(&self.plan);
    pp_baseline_free(&self.baseline);
    pp_baseline_free(&self.baseline_to_update);
    pp_record_free(&self.earlier);
    pp_folder_close(&self.folder);
    return code;
}
