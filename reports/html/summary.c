#include "reports/html/summary.h"

#include "reports/console.h"
#include "reports/fields.h"
#include "reports/html/markup.h"
#include "reports/memory.h"
#include "reports/verdict.h"

#include <inttypes.h>
#include <stdlib.h>

typedef json_t *run_judge(const pp_record *record, const pp_record_run *run);

const char *pp_html_outcome(const pp_record *record) {
    static const char *const words[] = {"Passed", "Failed", "Nothing ran", "Incomplete"};
    pp_totals totals = pp_record_totals(record);
    bool undecided = totals.exit_code == PP_EXIT_INCOMPLETE && !totals.incomplete;
    return undecided ? "Undecided" : words[totals.exit_code];
}

static void write_labels(FILE *stream, const pp_record *record) {
    for (size_t i = 0; i < record->run_count; i++)
        pp_html(stream, "<th>%s", record->runs[i].label);
}

/* Returns an array of each run's judgements, and adds their keys to `rows`. */
static json_t *judge_runs(const pp_record *record, run_judge *judge, json_t *rows) {
    json_t *columns = json_array();
    for (size_t i = 0; i < record->run_count; i++) {
        json_t *column = judge(record, &record->runs[i]);
        json_object_update_missing(rows, column);
        json_array_append_new(columns, column);
    }
    return columns;
}

static const char *tone_of(const char *judgement) {
    static const struct {
        const char *start, *tone;
    } tones[] = {{"conformant", "good"},
                 {"met", "good"},
                 {"not conformant", "bad"},
                 {"broken", "bad"},
                 {"undecided", "unsure"}};
    for (size_t i = 0; i < sizeof tones / sizeof *tones; i++)
        if (strncmp(judgement, tones[i].start, strlen(tones[i].start)) == 0)
            return tones[i].tone;
    return "quiet";
}

static void write_cells(FILE *stream, const json_t *columns, const char *row) {
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *judgement = pp_field_text(json_array_get(columns, i), row);
        pp_html(stream, "<td class=%s>%s", tone_of(judgement), judgement);
    }
}

static void write_counts(FILE *stream, const pp_totals *totals) {
    pp_html(stream, "<p id=counts>%zu passed, %zu failed, %zu skipped</p><p class=quiet>%.1f s",
            totals->tallies[PP_TALLY_PASSED],
            totals->tallies[PP_TALLY_FAILURE] + totals->tallies[PP_TALLY_ERROR],
            totals->tallies[PP_TALLY_SKIPPED], totals->seconds);
    for (pp_case_status status = 0; status < PP_CASE_STATUS_COUNT; status++)
        if (totals->statuses[status])
            pp_html(stream, " · %zu %s", totals->statuses[status], pp_case_status_name(status));
    if (totals->driver_cases)
        pp_html(stream, " · %zu of the cases test the driver and not the backend",
                totals->driver_cases);
    pp_html(stream, "</p>\n");
}

void pp_html_verdict(FILE *stream, const pp_record *record) {
    pp_totals totals = pp_record_totals(record);
    pp_html(stream, "<header><h1>Poolproof: <span class=%s>%s</span></h1>",
            totals.exit_code ? "bad" : "good", pp_html_outcome(record));
    write_counts(stream, &totals);
    json_t *rows = json_object(), *columns = judge_runs(record, pp_verdict_components, rows),
           *first;
    const char *component;
    /* A run of `poolproof check` has no clauses, and this only names it. */
    pp_html(stream, "<div class=wide><table id=verdict><tr><th>%s",
            json_object_size(rows) ? "Component" : "Checked");
    write_labels(stream, record);
    bool has_driver = json_object_del(rows, PP_DRIVER_COMPONENT) == 0;
    json_object_foreach(rows, component, first) {
        pp_html(stream, "\n<tr><th>%s", component);
        write_cells(stream, columns, component);
    }
    if (has_driver) {
        pp_html(stream, "\n<tr><th>Beneath the backend");
        for (size_t i = 0; i < record->run_count; i++)
            pp_html(stream, "<th>%s",
                    pp_field_text(json_object_get(record->runs[i].header, "driver"), "name"));
        pp_html(stream, "\n<tr><th>" PP_DRIVER_COMPONENT);
        write_cells(stream, columns, PP_DRIVER_COMPONENT);
    }
    pp_html(stream, "</table></div></header>\n");
    json_decref(columns);
    json_decref(rows);
}

void pp_html_clauses(FILE *stream, const pp_record *record) {
    json_t *rows = json_object(), *clause;
    for (size_t i = 0; i < record->run_count; i++)
        json_object_update_missing(rows, record->runs[i].clauses);
    if (!json_object_size(rows)) {
        json_decref(rows);
        return;
    }
    json_t *columns = judge_runs(record, pp_verdict_clauses, rows);
    const char *id;
    pp_html(stream, "<section id=clauses><h2>Clauses</h2><div class=wide><table><tr><th>Clause");
    write_labels(stream, record);
    pp_html(stream, "<th>Level<th>Rule");
    json_object_foreach(rows, id, clause) {
        pp_html(stream, "\n<tr class=item><th>%s ", id);
        write_cells(stream, columns, id);
        pp_html(stream, " <td>%s <td>%s", pp_field_text(clause, "level"),
                pp_field_text(clause, "text"));
    }
    pp_html(stream, "</table></div></section>\n");
    json_decref(columns);
    json_decref(rows);
}

void pp_html_untested(FILE *stream, const pp_record *record) {
    const size_t most = 1000;
    const json_t *losses = json_object_get(record->comparison, "untested");
    if (!json_array_size(losses))
        return;
    pp_html(stream,
            "<section id=untested><h2>Tested before, and not now (%zu)</h2><div class=wide><table>"
            "<tr><th>Backend<th>Clause or case<th>Now",
            json_array_size(losses));
    for (size_t i = 0; i < json_array_size(losses) && i < most; i++) {
        const json_t *loss = json_array_get(losses, i);
        pp_html(stream, "\n<tr class=item><td>%s <td>%s%s <td>%s", pp_field_text(loss, "backend"),
                pp_field_text(loss, "clause"), pp_field_text(loss, "id"),
                pp_field_text(loss, "now"));
    }
    pp_html(stream, "</table></div></section>\n");
}

void pp_html_unmatched(FILE *stream, const pp_record *record) {
    size_t shown = 0;
    for (const pp_record_run *run = record->runs; run != record->runs + record->run_count; run++) {
        const json_t *entries =
            json_object_get(json_object_get(run->header, "baseline"), "unmatched");
        for (size_t i = 0; i < json_array_size(entries); i++) {
            if (shown++ == 0)
                pp_html(stream,
                        "<section id=unmatched><h2>Baseline entries that match no case</h2>");
            pp_html(stream, "\n<pre class=item>%s</pre>", pp_json_text(json_array_get(entries, i)));
        }
    }
    if (shown)
        pp_html(stream, "</section>\n");
}

static void write_run(FILE *stream, const pp_record_run *run) {
    const json_t *header = run->header, *backend = json_object_get(header, "backend");
    char *driver;
    size_t length;
    FILE *text = pp_text_stream(&driver, &length);
    pp_describe_driver(text, json_object_get(header, "driver"));
    fclose(text);
    char *twin = pp_describe_twin(backend);
    pp_html(stream, "\n<tr><th>%s<td>%s %s<td>%s<td>%s<td>%s%s<td>%zu<td>%s<td>%s", run->label,
            pp_field_text(backend, "library"), pp_field_text(backend, "version"),
            *twin ? twin : "none", driver, pp_field_text(header, "profile"),
            run->strict ? ", strict" : "", (size_t)pp_field_count(header, "seed"),
            pp_field_text(json_object_get(header, "machine"), "host"),
            pp_field_text(header, "started"));
    free(twin);
    free(driver);
}

void pp_html_settings(FILE *stream, const pp_record *record) {
    pp_html(stream,
            "<section id=settings><h2>What ran</h2><div class=wide><table><tr><th>Backend"
            "<th>Library<th>Instrumented twin<th>Driver<th>Profile<th>Seed<th>Host<th>Started");
    for (size_t i = 0; i < record->run_count; i++)
        write_run(stream, &record->runs[i]);
    pp_html(stream, "</table></div></section>\n");
}
