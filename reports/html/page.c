#include "reports/html/page.h"

#include "reports/console.h"
#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/html/faults.h"
#include "reports/html/markup.h"
#include "reports/html/plot.h"
#include "reports/html/result.h"
#include "reports/html/summary.h"
#include "reports/memory.h"
#include "reports/printable.h"

#include <stdlib.h>

/* A browser stays quick with this many cases in each section. The rest are in the list of all. */
enum {
    MOST_IN_SECTION = 200,
    MOST_UNFOLDED = 10,
    LONGEST_REASON = 200
};

/* In assets.c. */
extern const char pp_html_style[], pp_html_script[];

typedef enum section {
    GAPS,
    NEW_FAILURES,
    FAILURES,
    FIXED,
    DOUBTS,
    EXPECTED,
    NO_SECTION,
} section;

static section section_of(const pp_record_run *run, const pp_record_case *entry) {
    /* The verdict already says that the run is incomplete. */
    if (entry->status == PP_CASE_NOT_RUN)
        return entry->problem || (entry->offset && !entry->unfinished) ? GAPS : NO_SECTION;
    if (pp_case_status_is_red(entry->status, run->strict))
        return entry->change == PP_CHANGE_NEW_FAILURE ? NEW_FAILURES : FAILURES;
    if (entry->change == PP_CHANGE_FIXED)
        return FIXED;
    if (entry->status == PP_CASE_WARN || entry->status == PP_CASE_INCONCLUSIVE)
        return DOUBTS;
    return entry->status == PP_CASE_EXPECTED_FAIL ? EXPECTED : NO_SECTION;
}

static const char *tone_of(const pp_record_run *run, const pp_record_case *entry) {
    if (pp_case_status_is_red(entry->status, run->strict))
        return "bad";
    if (entry->status == PP_CASE_PASS)
        return "good";
    return entry->status == PP_CASE_SKIP ? "quiet" : "unsure";
}

/* The caller frees it. */
static char *title_of(const pp_record *record, const pp_record_run *run,
                      const pp_record_case *entry) {
    return record->run_count > 1 ? pp_format("%s: %s", run->label, entry->id) : pp_copy(entry->id);
}

static void write_case(FILE *stream, const pp_record *record, const pp_record_run *run,
                       const pp_record_case *entry, bool unfolded) {
    json_t *result = pp_record_result(record, entry);
    char *title = title_of(record, run, entry);
    pp_html(stream, "<details class='case item'%s><summary><b class=%s>%s</b> %s</summary>",
            unfolded ? " open" : "", tone_of(run, entry), pp_case_status_name(entry->status),
            title);
    pp_html_result(stream, result, run->clauses);
    pp_html(stream, "</details>\n");
    free(title);
    json_decref(result);
}

static void write_section(FILE *stream, const pp_record *record, section wanted, const char *id,
                          const char *heading) {
    const pp_record_run *end = record->runs + record->run_count;
    size_t total = 0, shown = 0;
    for (const pp_record_run *run = record->runs; run != end; run++)
        for (size_t i = 0; i < run->case_count; i++)
            total += section_of(run, &run->cases[i]) == wanted;
    /* After a comparison, that nothing is new is news. */
    if (total == 0 && !(wanted == NEW_FAILURES && record->comparison))
        return;
    pp_html(stream, "<section id=%s><h2>%s (%zu)</h2>\n", id, heading, total);
    bool urgent = wanted == GAPS || wanted == (record->comparison ? NEW_FAILURES : FAILURES);
    for (const pp_record_run *run = record->runs; run != end; run++)
        for (size_t i = 0; i < run->case_count && shown < MOST_IN_SECTION; i++)
            if (section_of(run, &run->cases[i]) == wanted)
                write_case(stream, record, run, &run->cases[i], shown++ < MOST_UNFOLDED && urgent);
    if (shown < total)
        pp_html(stream, "<p>The other %zu are under All cases, and in full in results.jsonl.</p>",
                total - shown);
    pp_html(stream, "</section>\n");
}

static void write_generated(FILE *stream, const pp_record *record) {
    size_t shown = 0;
    for (const pp_record_run *run = record->runs; run != record->runs + record->run_count; run++) {
        for (size_t i = 0; i < run->case_count && shown < MOST_IN_SECTION; i++) {
            if (run->cases[i].plain || run->cases[i].status != PP_CASE_PASS)
                continue;
            json_t *result = pp_record_result(record, &run->cases[i]);
            if (json_object_get(result, "programs")) {
                if (shown++ == 0)
                    pp_html(stream,
                            "<section id=generated><h2>What generated programs reached</h2>\n");
                write_case(stream, record, run, &run->cases[i], false);
            }
            json_decref(result);
        }
    }
    if (shown)
        pp_html(stream, "</section>\n");
}

static void write_plots(FILE *stream, const pp_record *record) {
    size_t shown = 0;
    for (const pp_record_run *run = record->runs; run != record->runs + record->run_count; run++) {
        for (size_t i = 0; i < run->case_count && shown < MOST_IN_SECTION; i++) {
            if (run->cases[i].plain)
                continue;
            json_t *result = pp_record_result(record, &run->cases[i]);
            if (json_object_get(result, "series")) {
                char *title = title_of(record, run, &run->cases[i]);
                if (shown++ == 0)
                    pp_html(stream, "<section id=plots><h2>Live resources</h2>\n");
                pp_html(stream, "<div class='item %s'>", tone_of(run, &run->cases[i]));
                pp_html_plots(stream, result, title);
                pp_html(stream, "</div>");
                free(title);
            }
            json_decref(result);
        }
    }
    if (shown)
        pp_html(stream, "</section>\n");
}

/* The caller frees it. */
static char *reason_of(const pp_record *record, const pp_record_case *entry) {
    if ((entry->plain && entry->status == PP_CASE_PASS) ||
        (entry->status == PP_CASE_NOT_RUN && !entry->problem && !entry->offset))
        return pp_copy("");
    json_t *result = pp_record_result(record, entry);
    char *effort = pp_result_was_cut(result) ? pp_describe_effort(result) : pp_copy("");
    const json_t *finding = json_array_get(json_object_get(result, "findings"), 0);
    const char *clause = pp_field_text(finding, "clause"),
               *text =
                   finding ? pp_field_text(finding, "message") : pp_field_text(result, "reason");
    int length = (int)pp_printable_prefix(text, strcspn(text, "\n"), LONGEST_REASON);
    char *reason = pp_format("%s%s%.*s%s", clause, *clause ? ": " : "", length, text, effort);
    free(effort);
    json_decref(result);
    return reason;
}

/* As data, of which the script shows a page at a time: a table of 100,000 rows would freeze the
 * browser. */
static void write_all_cases(FILE *stream, const pp_record *record) {
    pp_html(stream, "<section id=all><h2>All cases</h2><p id=shown>This list needs scripts; "
                    "junit.xml has the same cases.</p><div class=wide><table></table></div>"
                    "<button hidden>Show more</button></section>\n"
                    "<script type=application/json id=cases>[");
    const char *separator = "";
    for (const pp_record_run *run = record->runs; run != record->runs + record->run_count; run++) {
        for (const pp_record_case *entry = run->cases; entry != run->cases + run->case_count;
             entry++, separator = ",\n") {
            char *title = title_of(record, run, entry), *reason = reason_of(record, entry);
            fputs(separator, stream);
            pp_html_json(stream, json_pack("[sssfs]", tone_of(run, entry),
                                           pp_case_status_name(entry->status), title,
                                           entry->seconds, reason));
            free(reason);
            free(title);
        }
    }
    pp_html(stream, "]</script>\n");
}

bool pp_html_write(FILE *stream, const pp_record *record) {
    pp_html(stream,
            "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
            "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
            "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<title>Poolproof: %s</title>\n",
            pp_html_outcome(record));
    fprintf(stream, "<style>\n%s</style>\n", pp_html_style);
    pp_html_verdict(stream, record);
    pp_html(stream, "<nav hidden><input type=search id=filter aria-label=Filter "
                    "placeholder='Filter by case, status, clause or message'></nav>\n");
    pp_html_faults(stream, record);
    write_section(stream, record, NEW_FAILURES, "new", "New failures");
    write_section(stream, record, GAPS, "gaps", "Missing from the run");
    write_section(stream, record, FAILURES, "failures",
                  record->comparison ? "Still failing" : "Failures");
    pp_html_untested(stream, record);
    write_section(stream, record, FIXED, "fixed", "Fixed");
    write_section(stream, record, DOUBTS, "doubts", "Warnings and inconclusive cases");
    write_section(stream, record, EXPECTED, "expected", "Expected failures");
    pp_html_unmatched(stream, record);
    pp_html_settings(stream, record);
    pp_html_clauses(stream, record);
    write_generated(stream, record);
    write_plots(stream, record);
    write_all_cases(stream, record);
    fprintf(stream, "<script>\n%s</script>\n</html>\n", pp_html_script);
    return !ferror(stream);
}
