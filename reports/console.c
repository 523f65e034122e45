#include "reports/console.h"

#include "reports/faults.h"
#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/folder.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "reports/verdict.h"

#include <ctype.h>
#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    OUTPUT_LINES = 80,  /* shown of a failure's output: room for a sanitizer's report */
    OUTPUT_WIDTH = 240, /* bytes shown of each */
    MOST_REPORTS = 3,   /* of a clause; report.html links them all */
    MOST_PLACES = 3,    /* of a fault; report.html lists them all */
    MOST_LISTED = 50,   /* ids in one list of the summary */
};

static bool progress_shown;

static bool on_terminal(void) {
    static int answer = -1;
    if (answer < 0) {
        const char *terminal = getenv("TERM");
        answer = isatty(STDOUT_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    }
    return answer;
}

void pp_console_clear_progress(void) {
    if (progress_shown)
        fputs("\r\033[K", stdout);
    progress_shown = false;
}

void pp_console_progress(pp_progress progress) {
    if (on_terminal()) {
        printf("\r\033[K%zu/%zu, %zu failed", progress.done, progress.total, progress.failed);
        if (progress.seconds_left >= 0) {
            unsigned left = (unsigned)progress.seconds_left + 1;
            printf(", about %u:%02u left", left / 60, left % 60);
        }
        progress_shown = true;
    }
    fflush(stdout);
}

static void print_status(pp_case_status status, bool strict) {
    const char *no_color = getenv("NO_COLOR");
    bool coloured = on_terminal() && !(no_color && *no_color);
    pp_console_clear_progress();
    if (coloured)
        fputs(pp_case_status_is_red(status, strict) ? "\033[1;31m" : "\033[33m", stdout);
    for (const char *letter = pp_case_status_name(status); *letter; letter++)
        putchar(toupper((unsigned char)*letter));
    fputs(coloured ? "\033[0m " : " ", stdout);
}

void pp_describe_driver(FILE *stream, const json_t *driver) {
    const json_t *devices = json_object_get(driver, "devices");
    fputs(pp_field_text(driver, "name"), stream);
    for (size_t i = 0; i < json_array_size(devices); i++)
        fprintf(stream, "%s%s", i ? "; " : ": ", pp_json_text(json_array_get(devices, i)));
}

char *pp_describe_twin(const json_t *backend) {
    if (json_object_get(backend, "twin_ignored"))
        return pp_format("not used: %s", pp_field_text(backend, "twin_ignored"));
    return pp_copy(pp_field_text(backend, "twin"));
}

static void describe_programs(GString *text, const json_t *result) {
    uint64_t programs = pp_field_count(result, "programs");
    uint64_t cut = pp_field_count(result, "programs_left_out");
    g_string_append_printf(text, " (%" PRIu64, programs);
    if (cut)
        g_string_append_printf(text, " of %" PRIu64, programs + cut);
    g_string_append(text, " programs");
    for (const char *const *list = pp_result_goal_lists; *list; list++) {
        json_t *goals = json_object_get(result, *list), *count;
        size_t reached = 0;
        const char *name;
        json_object_foreach(goals, name, count) {
            reached += json_integer_value(count) > 0;
        }
        if (goals)
            g_string_append_printf(text, ", %zu of %zu %s", reached, json_object_size(goals),
                                   *list);
    }
    g_string_append_c(text, ')');
}

char *pp_describe_effort(const json_t *result) {
    GString *text = g_string_new("");
    uint64_t points = pp_field_count(result, "fault_points");
    uint64_t passed_over = pp_field_count(result, "fault_points_left_out");
    uint64_t schedules = pp_field_count(result, "schedules");
    uint64_t cut = pp_field_count(result, "schedules_left_out");
    if (points && passed_over)
        g_string_append_printf(text, " (%" PRIu64 " of %" PRIu64 " fault points, to save time)",
                               points, points + passed_over);
    else if (points)
        g_string_append_printf(text, " (%" PRIu64 " fault points)", points);
    if (pp_field_count(result, "programs"))
        describe_programs(text, result);
    if (schedules) {
        g_string_append_printf(text, " (%" PRIu64, schedules);
        if (cut)
            g_string_append_printf(text, " of %" PRIu64, schedules + cut);
        g_string_append_printf(text, " schedules, %" PRIu64 " distinct, %" PRIu64 " threads)",
                               pp_field_count(result, "distinct_schedules"),
                               pp_field_count(result, "threads"));
    }
    if (pp_field_count(result, "free_runs"))
        g_string_append_printf(text, " (%" PRIu64 " runs on free-running threads)",
                               pp_field_count(result, "free_runs"));
    return g_string_free(text, FALSE);
}

void pp_console_header(const json_t *header) {
    if (pp_field_flag(header, "unplanned") && !json_object_get(header, "profile"))
        return;
    const json_t *backend = json_object_get(header, "backend");
    const char *version = pp_field_text(backend, "version"), *twin = pp_field_text(backend, "twin");
    const json_t *words = json_object_get(backend, "options");
    if (pp_field_flag(backend, "checked")) {
        fputs("check", stdout);
        for (size_t i = 0; i < json_array_size(words); i++)
            printf(" %s", pp_json_text(json_array_get(words, i)));
    } else {
        printf("backend %s (%s%s%s)%s%s", pp_field_text(backend, "name"),
               pp_field_text(backend, "library"), *version ? " " : "", version,
               *twin ? ", twin " : "", basename(twin));
    }
    printf(", profile %s, seed %" PRIu64 "\ndriver ", pp_field_text(header, "profile"),
           pp_field_count(header, "seed"));
    pp_describe_driver(stdout, json_object_get(header, "driver"));
    putchar('\n');
    if (json_object_get(backend, "twin_ignored"))
        printf("twin not used: %s\n", pp_field_text(backend, "twin_ignored"));
    fflush(stdout);
}

/* Lists the public reports that the broken clauses guard against. */
static void describe_reports(FILE *stream, const json_t *findings, const json_t *clauses) {
    g_autoptr(GHashTable) shown = g_hash_table_new(g_direct_hash, g_direct_equal);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const char *id = pp_field_text(json_array_get(findings, i), "clause");
        json_t *reports = json_object_get(json_object_get(clauses, id), "reports");
        size_t count = json_array_size(reports);
        if (!count || !g_hash_table_add(shown, reports))
            continue;
        fprintf(stream, "  %s guards against bugs such as:\n", id);
        for (size_t j = 0; j < MIN(count, MOST_REPORTS); j++)
            fprintf(stream, "    %s\n", pp_json_text(json_array_get(reports, j)));
    }
}

void pp_describe_result(FILE *stream, const json_t *result, const json_t *clauses) {
    const json_t *findings = json_object_get(result, "findings");
    if (json_object_get(result, "reason"))
        fprintf(stream, "  %s\n", pp_field_text(result, "reason"));
    for (size_t i = 0; i < json_array_size(findings); i++) {
        if (i)
            fputc('\n', stream);
        pp_finding_print_json(stream, json_array_get(findings, i), clauses);
    }
    describe_reports(stream, findings, clauses);
    if (pp_field_count(result, "findings_left_out"))
        fprintf(stream, "\n  %" PRIu64 " more findings, at other places, were left out\n",
                pp_field_count(result, "findings_left_out"));
    if (pp_result_was_cut(result)) {
        g_autofree char *effort = pp_describe_effort(result);
        fprintf(stream, " %s\n", effort);
    }
    uint64_t runs = pp_result_judged_runs(result), failures = pp_field_count(result, "failures");
    if (runs > 1 && failures)
        fprintf(stream, "  failed %" PRIu64 " of %" PRIu64 " runs (%.3g%%)\n", failures, runs,
                100.0 * (double)failures / (double)runs);
}

static void print_output(const json_t *result) {
    const char *text = pp_field_text(result, "output");
    size_t lines = 0;
    for (const char *at = text; *at; at++)
        lines += *at == '\n' || !at[1];
    if (lines)
        puts(lines > OUTPUT_LINES ? "  the end of its output:" : "  output:");
    for (; *text; lines--) {
        size_t length = strcspn(text, "\n"),
               shown = pp_printable_prefix(text, length, OUTPUT_WIDTH);
        if (lines <= OUTPUT_LINES)
            printf("  | %.*s%s\n", (int)shown, text, shown < length ? "..." : "");
        text += length + (text[length] == '\n');
    }
    if (json_object_get(result, "log"))
        printf("  more is in %s, beside the reports\n", pp_field_text(result, "log"));
}

static void print_figures(const json_t *result) {
    uint64_t runs = pp_result_judged_runs(result), skips = pp_field_count(result, "skips");
    if (runs > 1)
        printf(" (failed %" PRIu64 " of %" PRIu64 " runs)", pp_field_count(result, "failures"),
               runs);
    if (runs && skips)
        printf(" (%" PRIu64 " more skipped)", skips);
    g_autofree char *effort = pp_describe_effort(result);
    fputs(effort, stdout);
}

static pp_case_status status_of(const json_t *result) {
    pp_case_status status = PP_CASE_ERROR;
    pp_case_status_parse(pp_field_text(result, "status"), &status);
    return status;
}

static void print_in_full(const char *label, const json_t *result, const json_t *clauses,
                          bool strict) {
    print_status(status_of(result), strict);
    printf("%s%s%s\n", label, *label ? ": " : "", pp_field_text(result, "id"));
    pp_describe_result(stdout, result, clauses);
    print_output(result);
    fflush(stdout);
}

void pp_console_result(const json_t *result, const json_t *clauses, bool strict) {
    pp_case_status status = status_of(result);
    bool brief =
        status == PP_CASE_PASS || status == PP_CASE_SKIP || status == PP_CASE_EXPECTED_FAIL;
    if (!brief)
        print_in_full("", result, clauses, strict);
    if (!brief || status == PP_CASE_SKIP || (on_terminal() && !pp_result_was_cut(result)))
        return;
    print_status(status, strict);
    fputs(pp_field_text(result, "id"), stdout);
    if (status == PP_CASE_EXPECTED_FAIL) {
        const json_t *finding = json_array_get(json_object_get(result, "findings"), 0);
        const char *why = pp_field_text(finding, "expected");
        printf(": %.*s", (int)strcspn(why, "\n"), why);
    }
    print_figures(result);
    putchar('\n');
}

void pp_console_replayed(const json_t *result, const json_t *clauses) {
    print_in_full("", result, clauses, true);
}

void pp_console_failures(const pp_record *record) {
    for (const pp_record_run *run = record->runs; run != record->runs + record->run_count; run++) {
        pp_console_header(run->header);
        for (size_t i = 0; i < run->case_count; i++) {
            const pp_record_case *entry = &run->cases[i];
            bool merely_left = entry->status == PP_CASE_NOT_RUN && !entry->problem &&
                               (!entry->offset || entry->unfinished);
            if (!pp_case_status_is_red(entry->status, run->strict) || merely_left)
                continue;
            json_t *result = pp_record_result(record, entry);
            print_in_full(record->run_count > 1 ? run->label : "", result, run->clauses,
                          run->strict);
            json_decref(result);
        }
    }
}

static bool is_new_failure(const pp_record_run *run, const pp_record_case *entry) {
    (void)run;
    return entry->change == PP_CHANGE_NEW_FAILURE;
}

static bool is_other_failure(const pp_record_run *run, const pp_record_case *entry) {
    return pp_case_status_is_red(entry->status, run->strict) && entry->change == PP_CHANGE_NONE &&
           entry->status != PP_CASE_NOT_RUN;
}

static bool is_fixed(const pp_record_run *run, const pp_record_case *entry) {
    (void)run;
    return entry->change == PP_CHANGE_FIXED;
}

static bool is_not_run(const pp_record_run *run, const pp_record_case *entry) {
    (void)run;
    return entry->status == PP_CASE_NOT_RUN;
}

static bool is_undecided(const pp_record_run *run, const pp_record_case *entry) {
    return entry->status == PP_CASE_INCONCLUSIVE && !run->strict;
}

static void list_cases(const pp_record_run *run, const char *title,
                       bool (*belongs)(const pp_record_run *, const pp_record_case *)) {
    size_t count = 0;
    for (size_t i = 0; i < run->case_count; i++) {
        if (!belongs(run, &run->cases[i]) || count++ >= MOST_LISTED)
            continue;
        if (count == 1)
            printf("%s:\n", title);
        fputs("  ", stdout);
        print_status(run->cases[i].status, run->strict);
        printf("%s%s%s\n", run->cases[i].id, run->cases[i].problem ? ": " : "",
               run->cases[i].problem ? run->cases[i].problem : "");
    }
    if (count > MOST_LISTED)
        printf("  and %zu more\n", count - MOST_LISTED);
}

typedef struct skip_count {
    const char *reason;
    uint64_t count;
} skip_count;

static int by_count(const void *left, const void *right) {
    const skip_count *one = left, *other = right;
    if (one->count != other->count)
        return one->count > other->count ? -1 : 1;
    return strcmp(one->reason, other->reason);
}

static json_t *count_skips(const pp_record *record, const pp_record_run *run) {
    json_t *counts = json_object();
    for (size_t i = 0; i < run->case_count; i++) {
        if (run->cases[i].status != PP_CASE_SKIP)
            continue;
        json_t *result = pp_record_result(record, &run->cases[i]);
        const char *why =
            pp_field_text(json_array_get(json_object_get(result, "findings"), 0), "message");
        g_autofree char *reason = g_strndup(why, strcspn(why, "\n"));
        json_object_set_new(counts, reason,
                            json_integer((json_int_t)pp_field_count(counts, reason) + 1));
        json_decref(result);
    }
    return counts;
}

static void list_skips(const pp_record *record, const pp_record_run *run) {
    json_t *counts = count_skips(record, run), *count;
    skip_count *reasons = pp_allocate(json_object_size(counts), sizeof *reasons);
    size_t total = 0;
    const char *reason;
    json_object_foreach(counts, reason, count) {
        reasons[total++] = (skip_count){reason, (uint64_t)json_integer_value(count)};
    }
    qsort(reasons, total, sizeof *reasons, by_count);
    if (total)
        puts("Skipped:");
    for (size_t i = 0; i < MIN(total, MOST_LISTED); i++)
        printf("%6" PRIu64 " %s\n", reasons[i].count, reasons[i].reason);
    if (total > MOST_LISTED)
        printf("  and others, for %zu more reasons\n", total - MOST_LISTED);
    free(reasons);
    json_decref(counts);
}

static void print_fault(size_t number, const json_t *fault, const pp_record_run *run) {
    const json_t *finding = json_object_get(fault, "finding");
    const json_t *places = json_object_get(fault, "places");
    g_autofree char *symptom = pp_faults_symptom(fault), *clauses = pp_faults_clauses(fault, run);
    size_t cases = json_array_size(json_object_get(fault, "cases"));
    printf("%3zu. %s%s", number, pp_field_flag(fault, "new") ? "NEW " : "",
           pp_field_text(fault, "name"));
    if (!pp_field_is(fault, "state", "failing"))
        printf(" (%s)", pp_field_text(fault, "state"));
    printf("\n     %s\n", symptom);
    for (size_t i = 0; i < MIN(json_array_size(places), MOST_PLACES); i++)
        printf("     %s %s\n", i ? "and" : "in", pp_json_text(json_array_get(places, i)));
    if (json_array_size(places) > MOST_PLACES)
        printf("     and %zu more\n", json_array_size(places) - MOST_PLACES);
    if (!json_array_size(places) && json_object_get(finding, "location"))
        printf("     seen at %s\n", pp_field_text(finding, "location"));
    if (*clauses)
        printf("     breaks %s\n", clauses);
    if (cases > 1)
        printf("     %zu cases, the simplest: %s\n", cases, pp_field_text(fault, "simplest"));
    else
        printf("     1 case: %s\n", pp_field_text(fault, "simplest"));
    if (json_object_get(finding, "replay"))
        printf("     poolproof replay %s\n", pp_field_text(finding, "replay"));
}

/* Takes `names`. */
static void list_names(const char *title, json_t *names) {
    if (json_array_size(names))
        printf("%s:\n", title);
    for (size_t i = 0; i < json_array_size(names); i++)
        printf("  %s\n", pp_json_text(json_array_get(names, i)));
    json_decref(names);
}

static void list_faults(const pp_record *record, const pp_record_run *run) {
    json_t *faults = pp_faults_group(record, run);
    size_t count = json_array_size(faults);
    g_autofree char *headline = pp_faults_headline(record, faults);
    if (count || record->comparison)
        printf("%s%s\n", headline, count ? ":" : "");
    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++)
        print_fault(i + 1, json_array_get(faults, i), run);
    if (count > MOST_LISTED)
        printf("  and %zu more\n", count - MOST_LISTED);
    list_names("Faults that no longer show", pp_faults_changed(record, run, "gone"));
    list_names("Faults that the baseline accepts, and that did not show",
               pp_faults_accepted_in_vain(record, run));
    json_decref(faults);
}

static void list_unmatched(const pp_record_run *run) {
    const json_t *unmatched =
        json_object_get(json_object_get(run->header, "baseline"), "unmatched");
    if (json_array_size(unmatched))
        puts("Baseline entries that match no case:");
    for (size_t i = 0; i < json_array_size(unmatched); i++)
        printf("  %s\n", pp_json_text(json_array_get(unmatched, i)));
}

static void list_untested(const pp_record *record, const char *key, const char *title) {
    const json_t *losses = json_object_get(record->comparison, "untested");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(losses); i++) {
        const json_t *loss = json_array_get(losses, i);
        if (!json_object_get(loss, key) || count++ >= MOST_LISTED)
            continue;
        if (count == 1)
            printf("\n%s:\n", title);
        printf("  %s: %s (now %s)\n", pp_field_text(loss, "backend"), pp_field_text(loss, key),
               pp_field_text(loss, "now"));
    }
    if (count > MOST_LISTED)
        printf("  and %zu more\n", count - MOST_LISTED);
}

static void print_verdicts(const pp_record *record, const pp_record_run *run) {
    json_t *verdicts = pp_verdict_components(record, run), *verdict;
    json_t *driver = json_incref(json_object_get(verdicts, PP_DRIVER_COMPONENT));
    json_object_del(verdicts, PP_DRIVER_COMPONENT);
    printf("Verdict on %s%s:\n", run->label, run->partial ? " (partial: not the whole suite)" : "");
    const char *component;
    size_t shown = 0;
    json_object_foreach(verdicts, component, verdict) {
        if (run->partial && pp_field_is(verdicts, component, "not tested"))
            continue;
        printf("  %-12s %s\n", component, pp_json_text(verdict));
        shown++;
    }
    if (!shown)
        puts("  no clause was tested");
    if (driver && strcmp(pp_json_text(driver), "not tested") != 0)
        printf("Verdict on the driver (%s):\n  %-12s %s\n",
               pp_field_text(json_object_get(run->header, "driver"), "name"), PP_DRIVER_COMPONENT,
               pp_json_text(driver));
    json_decref(driver);
    json_decref(verdicts);
}

void pp_console_counts(const size_t tallies[PP_TALLY_COUNT]) {
    pp_console_clear_progress();
    printf("%zu passed, %zu failed, %zu skipped\n", tallies[PP_TALLY_PASSED],
           tallies[PP_TALLY_FAILURE] + tallies[PP_TALLY_ERROR], tallies[PP_TALLY_SKIPPED]);
    fflush(stdout);
}

void pp_console_summary(const pp_record *record, const char *folder) {
    pp_console_clear_progress();
    for (const pp_record_run *run = record->runs; run != record->runs + record->run_count; run++) {
        putchar('\n');
        if (!on_terminal())
            list_skips(record, run);
        list_cases(run, "New failures", is_new_failure);
        list_cases(run, record->comparison ? "Still failing" : "Failures", is_other_failure);
        list_cases(run, "Fixed", is_fixed);
        list_cases(run, "Left undone", is_not_run);
        list_cases(run, "Undecided", is_undecided);
        list_faults(record, run);
        list_unmatched(run);
        if (!pp_field_flag(json_object_get(run->header, "backend"), "checked"))
            print_verdicts(record, run);
    }
    list_untested(record, "clause", "Clauses that were tested before and are not now");
    list_untested(record, "id", "Cases that were tested before and are not now");
    pp_totals totals = pp_record_totals(record);
    printf("\n%zu %s in %.1f s", totals.cases, totals.cases == 1 ? "case" : "cases",
           totals.seconds);
    const char *joint = ":";
    for (pp_case_status status = 0; status < PP_CASE_STATUS_COUNT; status++) {
        if (totals.statuses[status]) {
            printf("%s %zu %s", joint, totals.statuses[status], pp_case_status_name(status));
            joint = ",";
        }
    }
    putchar('\n');
    if (totals.driver_cases)
        printf("%zu of them test the driver and not the backend: %zu pass\n", totals.driver_cases,
               totals.driver_passes);
    if (folder)
        printf("Reports are in %s\n", folder);
    if (totals.incomplete)
        puts("The run is incomplete.");
    else if (totals.exit_code == PP_EXIT_INCOMPLETE)
        puts("The run is undecided. A baseline can accept its inconclusive cases.");
    if (totals.exit_code == PP_EXIT_USAGE)
        pp_complain("no case ran%s: all were skipped",
                    totals.driver_passes ? " on the backend" : "");
    pp_console_counts(totals.tallies);
}
