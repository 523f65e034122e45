#include "reports/junit.h"

#include "reports/console.h"
#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "reports/verdict.h"

#include <glib.h>
#include <inttypes.h>
#include <libxml/xmlwriter.h>
#include <stdlib.h>

/* GitLab stops reading at 30 MB. Past these sizes of the file, text stays in the journal. */
enum {
    ROOM_FOR_GREEN_TEXT = 4 << 20,
    ROOM_FOR_RED_TEXT = 16 << 20,
    LONGEST_MESSAGE = 400,
};

typedef struct junit {
    FILE *stream;
    xmlTextWriterPtr xml;
    const pp_record *record;
    size_t size;
} junit;

/* A failed write shows in the stream's error flag, without a message of libxml2's own. */
static int write_bytes(void *context, const char *bytes, int length) {
    junit *report = context;
    report->size += fwrite(bytes, 1, (size_t)length, report->stream);
    return length;
}

static void start(junit *report, const char *element) {
    xmlTextWriterStartElement(report->xml, BAD_CAST element);
}

static void end(junit *report) {
    xmlTextWriterEndElement(report->xml);
}

/* A journal that someone has edited may hold characters that XML forbids. */
static void attribute(junit *report, const char *name, const char *value, size_t length) {
    char *printable = pp_printable_text(value, length);
    xmlTextWriterWriteAttribute(report->xml, BAD_CAST name, BAD_CAST printable);
    free(printable);
}

static void text_attribute(junit *report, const char *name, const char *value) {
    attribute(report, name, value, strlen(value));
}

static void count_attribute(junit *report, const char *name, size_t value) {
    xmlTextWriterWriteFormatAttribute(report->xml, BAD_CAST name, "%zu", value);
}

/* The program never sets a locale, so the separator is a dot. */
static void time_attribute(junit *report, double seconds) {
    xmlTextWriterWriteFormatAttribute(report->xml, BAD_CAST "time", "%.3f", seconds);
}

static void content(junit *report, const char *text, bool red) {
    bool fits = report->size < (red ? ROOM_FOR_RED_TEXT : ROOM_FOR_GREEN_TEXT);
    char *printable = fits ? pp_printable_text(text, strlen(text))
                           : pp_copy("[cut to keep this file small: see results.jsonl]");
    xmlTextWriterWriteString(report->xml, BAD_CAST printable);
    free(printable);
}

static void property(junit *report, const pp_record_run *run, const char *name, const char *value) {
    char *labelled = report->record->run_count > 1 ? pp_format("%s: %s", run->label, name) : NULL;
    start(report, "property");
    text_attribute(report, "name", labelled ? labelled : name);
    text_attribute(report, "value", value);
    end(report);
    free(labelled);
}

static void write_properties(junit *report, const pp_record_run *run) {
    const json_t *header = run->header, *backend = json_object_get(header, "backend");
    char seed[24], *driver;
    size_t length;
    snprintf(seed, sizeof seed, "%" PRIu64, pp_field_count(header, "seed"));
    FILE *stream = pp_text_stream(&driver, &length);
    pp_describe_driver(stream, json_object_get(header, "driver"));
    fclose(stream);
    property(report, run, "backend", run->label);
    property(report, run, "library", pp_field_text(backend, "library"));
    property(report, run, "library.version", pp_field_text(backend, "version"));
    char *twin = pp_describe_twin(backend);
    if (*twin)
        property(report, run, "twin", twin);
    free(twin);
    property(report, run, "driver", driver);
    property(report, run, "profile", pp_field_text(header, "profile"));
    property(report, run, "seed", seed);
    property(report, run, "host", pp_field_text(json_object_get(header, "machine"), "host"));
    free(driver);

    json_t *verdicts = pp_verdict_components(report->record, run), *verdict;
    const char *component;
    json_object_foreach(verdicts, component, verdict) {
        char *name = pp_format("verdict.%s", component);
        property(report, run, name, pp_json_text(verdict));
        free(name);
    }
    json_decref(verdicts);
}

static void write_outcome(junit *report, pp_tally tally, const json_t *result,
                          const char *details) {
    static const char *const elements[] = {
        [PP_TALLY_SKIPPED] = "skipped", [PP_TALLY_FAILURE] = "failure", [PP_TALLY_ERROR] = "error"};
    const json_t *finding = json_array_get(json_object_get(result, "findings"), 0);
    const char *status = pp_field_text(result, "status"),
               *clause = pp_field_text(finding, "clause");
    bool named = tally == PP_TALLY_SKIPPED && strcmp(status, "skip") != 0;
    char *message =
        pp_format("%s%s%s%s%s", named ? status : "", named ? ": " : "", clause, *clause ? ": " : "",
                  finding ? pp_field_text(finding, "message") : pp_field_text(result, "reason"));
    start(report, elements[tally]);
    attribute(report, "message", message,
              pp_printable_prefix(message, strcspn(message, "\n"), LONGEST_MESSAGE));
    if (tally != PP_TALLY_SKIPPED)
        text_attribute(report, "type", status);
    /* GitLab shows this text, and not the message. */
    if (!pp_field_is(result, "status", "not-run") || report->size < ROOM_FOR_GREEN_TEXT)
        content(report, details, tally != PP_TALLY_SKIPPED);
    end(report);
    free(message);
}

static void list_goals(FILE *stream, const json_t *result) {
    for (const char *const *list = pp_result_goal_lists; *list; list++) {
        json_t *goals = json_object_get(result, *list), *count;
        const char *name;
        if (goals)
            fprintf(stream, "  %s reached:\n", *list);
        json_object_foreach(goals, name, count) {
            fprintf(stream, "  %12" JSON_INTEGER_FORMAT "  %s\n", json_integer_value(count), name);
        }
    }
}

static void write_details(junit *report, const pp_record_run *run, const pp_record_case *entry) {
    json_t *result = pp_record_result(report->record, entry);
    pp_tally tally = pp_case_status_tally(entry->status, run->strict);
    char *details;
    size_t length;
    FILE *stream = pp_text_stream(&details, &length);
    pp_describe_result(stream, result, run->clauses);
    list_goals(stream, result);
    fclose(stream);
    if (tally != PP_TALLY_PASSED)
        write_outcome(report, tally, result, details);
    bool warning = tally == PP_TALLY_PASSED && entry->status == PP_CASE_WARN;
    char *output =
        pp_format("%s%s%s", warning ? "warn:\n" : "", tally == PP_TALLY_PASSED ? details : "",
                  pp_field_text(result, "output"));
    if (*output) {
        start(report, "system-out");
        content(report, output, entry->status != PP_CASE_PASS && entry->status != PP_CASE_SKIP);
        end(report);
    }
    free(output);
    free(details);
    json_decref(result);
}

static void write_case(junit *report, const pp_record_run *run, const pp_record_case *entry) {
    /* GitLab keeps only the first case of each classname and name. */
    bool several = report->record->run_count > 1;
    char *group = pp_format("%s%s%.*s", several ? run->label : "", several ? ": " : "",
                            (int)entry->file_length, entry->id);
    start(report, "testcase");
    text_attribute(report, "classname", group);
    text_attribute(report, "name", entry->id + entry->file_length + 1);
    time_attribute(report, entry->seconds);
    if (!entry->plain || entry->status != PP_CASE_PASS)
        write_details(report, run, entry);
    end(report);
    free(group);
}

static void write_suite(junit *report) {
    const pp_record *record = report->record;
    pp_totals totals = pp_record_totals(record);
    start(report, "testsuite");
    text_attribute(report, "name", "poolproof");
    count_attribute(report, "tests", totals.cases);
    count_attribute(report, "failures", totals.tallies[PP_TALLY_FAILURE]);
    count_attribute(report, "errors", totals.tallies[PP_TALLY_ERROR]);
    count_attribute(report, "skipped", totals.tallies[PP_TALLY_SKIPPED]);
    time_attribute(report, totals.seconds);
    text_attribute(report, "timestamp", pp_field_text(record->runs[0].header, "started"));
    start(report, "properties");
    for (size_t i = 0; i < record->run_count; i++)
        write_properties(report, &record->runs[i]);
    end(report);
    for (const pp_record_run *run = record->runs; run != record->runs + record->run_count; run++) {
        for (size_t i = 0; i < run->case_count; i++)
            write_case(report, run, &run->cases[i]);
    }
    end(report);
}

bool pp_junit_write(FILE *stream, const pp_record *record) {
    junit report = {.stream = stream, .record = record};
    report.xml = pp_allocated(
        xmlNewTextWriter(pp_allocated(xmlOutputBufferCreateIO(write_bytes, NULL, &report, NULL))));
    xmlTextWriterSetIndent(report.xml, 1);
    xmlTextWriterStartDocument(report.xml, "1.0", "UTF-8", NULL);
    write_suite(&report);
    bool written = xmlTextWriterEndDocument(report.xml) >= 0;
    xmlFreeTextWriter(report.xml);
    return written && !ferror(stream);
}

bool pp_junit_write_unfinished(FILE *stream) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *started = g_date_time_format(now, "%FT%TZ");
    pp_record_case gap = {
        .id = "poolproof/run",
        .file_length = strlen("poolproof"),
        .status = PP_CASE_NOT_RUN,
        .problem = "the run has not finished, or was killed. `poolproof report DIR --out DIR` "
                   "shows the results that it had",
    };
    pp_record_run run = {.header = json_pack("{ss}", "started", started),
                         .label = "",
                         .cases = &gap,
                         .case_count = 1};
    bool written = pp_junit_write(stream, &(pp_record){.runs = &run, .run_count = 1});
    json_decref(run.header);
    return written;
}
