#include "reports/console.h"

#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/folder.h"
#include "reports/printable.h"
#include "reports/verdict.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    OUTPUT_LINES = 80,  /* shown of a failure's output: room for a sanitizer's report */
    OUTPUT_WIDTH = 240, /* bytes shown of each */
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

void pp_console_header(const json_t *header) {
    const json_t *backend = json_object_get(header, "backend");
    const char *version = pp_field_text(backend, "version");
    printf("backend %s (%s%s%s), profile %s, seed %" PRIu64 "\ndriver ",
           pp_field_text(backend, "name"), pp_field_text(backend, "library"), *version ? " " : "",
           version, pp_field_text(header, "profile"), pp_field_count(header, "seed"));
    pp_describe_driver(stdout, json_object_get(header, "driver"));
    putchar('\n');
    fflush(stdout);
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
    uint64_t points = pp_field_count(result, "fault_points");
    if (runs > 1)
        printf(" (failed %" PRIu64 " of %" PRIu64 " runs)", pp_field_count(result, "failures"),
               runs);
    if (runs && skips)
        printf(" (%" PRIu64 " more skipped)", skips);
    if (points)
        printf(" (%" PRIu64 " fault points)", points);
    if (pp_field_count(result, "schedules"))
        printf(" (%" PRIu64 " schedules, %" PRIu64 " distinct, %" PRIu64 " threads)",
               pp_field_count(result, "schedules"), pp_field_count(result, "distinct_schedules"),
               pp_field_count(result, "threads"));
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
    if (!brief || on_terminal())
        return;
    print_status(status, strict);
    fputs(pp_field_text(result, "id"), stdout);
    if (status == PP_CASE_SKIP || status == PP_CASE_EXPECTED_FAIL) {
        const json_t *finding = json_array_get(json_object_get(result, "findings"), 0);
        const char *why = pp_field_text(finding, status == PP_CASE_SKIP ? "message" : "expected");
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
            bool merely_left = entry->status == PP_CASE_NOT_RUN && !entry->problem;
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
        puts(run->cases[i].id);
    }
    if (count > MOST_LISTED)
        printf("  and %zu more\n", count - MOST_LISTED);
}

static void list_unmatched(const pp_record_run *run) {
    const json_t *unmatched =
        json_object_get(json_object_get(run->header, "baseline"), "unmatched");
    if (json_array_size(unmatched))
        puts("Baseline entries that match no case:");
    for (size_t i = 0; i < json_array_size(unmatched); i++)
        printf("  %s\n", pp_json_text(json_array_get(unmatched, i)));
}

static void print_verdicts(const pp_record *record, const pp_record_run *run) {
    json_t *verdicts = pp_verdict_components(record, run), *verdict;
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
        list_cases(run, "New failures", is_new_failure);
        list_cases(run, record->comparison ? "Still failing" : "Failures", is_other_failure);
        list_cases(run, "Fixed", is_fixed);
        list_cases(run, "Left undone", is_not_run);
        list_unmatched(run);
        print_verdicts(record, run);
    }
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
    if (folder)
        printf("Reports are in %s\n", folder);
    if (totals.exit_code == PP_EXIT_INCOMPLETE)
        puts("The run is incomplete.");
    if (totals.exit_code == PP_EXIT_USAGE)
        pp_complain("no case ran: all were skipped");
    pp_console_counts(totals.tallies);
}
