#include "reports/html/result.h"

#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/frame.h"
#include "reports/html/markup.h"
#include "reports/html/plot.h"
#include "reports/printable.h"

#include <stdlib.h>

enum {
    OUTPUT_BYTES = 16 << 10,
    FRAMES_IN_LANE = 2
};

static bool is_step(const json_t *note) {
    return json_object_get(note, "lane") != NULL;
}

static void write_stack(FILE *stream, const json_t *note, size_t most) {
    const json_t *stack = json_object_get(note, "stack");
    if (!stack)
        return;
    pp_html(stream, "<ol class=stack>");
    for (size_t i = 0; i < json_array_size(stack) && i < most; i++) {
        const json_t *frame = json_array_get(stack, i);
        char *text = pp_describe_frame(frame);
        pp_html(stream, "<li title='%s'>%s", pp_field_text(frame, "file"), text);
        free(text);
    }
    pp_html(stream, "</ol>");
}

/* Returns the threads that have a step, as an ascending array. */
static json_t *lanes_of(const json_t *notes) {
    json_t *lanes = json_array();
    for (size_t i = 0; i < json_array_size(notes); i++) {
        json_t *lane = json_object_get(json_array_get(notes, i), "lane");
        size_t place = 0;
        while (lane && place < json_array_size(lanes) &&
               json_number_value(json_array_get(lanes, place)) < json_number_value(lane))
            place++;
        if (lane && !json_equal(json_array_get(lanes, place), lane))
            json_array_insert(lanes, place, lane);
    }
    return lanes;
}

static void write_step(FILE *stream, const json_t *note, const json_t *lanes) {
    pp_html(stream, "<tr>");
    for (size_t i = 0; i < json_array_size(lanes); i++) {
        if (json_equal(json_array_get(lanes, i), json_object_get(note, "lane"))) {
            pp_html(stream, "<td class=step>%s", pp_field_text(note, "text"));
            write_stack(stream, note, FRAMES_IN_LANE);
        } else {
            pp_html(stream, "<td>");
        }
    }
}

/* A column for each thread, with time going down. */
static void write_schedule(FILE *stream, const json_t *notes) {
    json_t *lanes = lanes_of(notes);
    pp_html(stream, "<div class=wide><table class=lanes><tr>");
    for (size_t i = 0; i < json_array_size(lanes); i++)
        pp_html(stream, "<th>thread %zu", (size_t)json_integer_value(json_array_get(lanes, i)));
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (is_step(json_array_get(notes, i)))
            write_step(stream, json_array_get(notes, i), lanes);
    pp_html(stream, "</table></div>\n");
    json_decref(lanes);
}

static void write_notes(FILE *stream, const json_t *notes) {
    bool scheduled = false;
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        if (!is_step(note)) {
            pp_html(stream, "<div class=note>%s", pp_field_text(note, "text"));
            write_stack(stream, note, SIZE_MAX);
            pp_html(stream, "</div>\n");
        } else if (!scheduled) {
            write_schedule(stream, notes);
            scheduled = true;
        }
    }
}

void pp_html_finding(FILE *stream, const json_t *finding, const json_t *clauses) {
    const char *id = pp_field_text(finding, "clause");
    const json_t *clause = json_object_get(clauses, id);
    pp_html(stream, "<div class=finding>");
    if (clause)
        pp_html(stream, "<p class=rule><b>%s</b> (%s) %s</p>", id, pp_field_text(clause, "level"),
                pp_field_text(clause, "text"));
    pp_html(stream, "<pre class=message>%s</pre>", pp_field_text(finding, "message"));
    if (json_object_get(finding, "location"))
        pp_html(stream, "<div class=note>%s</div>", pp_field_text(finding, "location"));
    if (json_object_get(finding, "fault"))
        pp_html(stream, "<div class=note>fault %s</div>", pp_field_text(finding, "fault"));
    if (json_object_get(finding, "expected"))
        pp_html(stream, "<p>Expected by the baseline: %s</p>", pp_field_text(finding, "expected"));
    write_notes(stream, json_object_get(finding, "notes"));
    if (json_object_get(finding, "program"))
        pp_html(stream, "<p>The program, as a scenario that can be saved and run:</p><pre>%s</pre>",
                pp_field_text(finding, "program"));
    if (json_object_get(finding, "replay"))
        pp_html(stream, "<pre class=replay>poolproof replay %s</pre>",
                pp_field_text(finding, "replay"));
    const json_t *reports = json_object_get(clause, "reports");
    for (size_t i = 0; i < json_array_size(reports); i++) {
        const char *address = pp_json_text(json_array_get(reports, i));
        pp_html(stream, "<div class=note>The clause guards against ");
        /* A journal may hold anything, and any other scheme could run code. */
        if (strncmp(address, "https://", strlen("https://")) == 0)
            pp_html(stream, "<a href='%s' rel=noreferrer>%s</a></div>", address, address);
        else
            pp_html(stream, "%s</div>", address);
    }
    pp_html(stream, "</div>\n");
}

static void write_output(FILE *stream, const json_t *result) {
    const char *text = pp_field_text(result, "output"), *log = pp_field_text(result, "log");
    size_t length = strlen(text);
    size_t cut =
        length > OUTPUT_BYTES ? pp_printable_prefix(text, length, length - OUTPUT_BYTES) : 0;
    if (length)
        pp_html(stream, "<details><summary>%s%s%s</summary><pre>%s</pre></details>\n",
                cut ? "The end of its output" : "Output", *log ? "; more is in " : "", log,
                text + cut);
}

static void write_goals(FILE *stream, const json_t *result, const char *list) {
    json_t *goals = json_object_get(result, list), *count;
    const char *name;
    if (!goals)
        return;
    pp_html(stream, "<table><tr><th>%s<th>times reached", list);
    json_object_foreach(goals, name, count) {
        if (json_integer_value(count))
            pp_html(stream, "<tr><td>%s<td>%zu", name, (size_t)json_integer_value(count));
        else
            pp_html(stream, "<tr><td>%s<td><b>never</b>", name);
    }
    pp_html(stream, "</table>\n");
}

void pp_html_result(FILE *stream, const json_t *result, const json_t *clauses) {
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        pp_html_finding(stream, json_array_get(findings, i), clauses);
    if (json_object_get(result, "reason"))
        pp_html(stream, "<pre class=message>%s</pre>", pp_field_text(result, "reason"));
    if (pp_field_count(result, "findings_left_out"))
        pp_html(stream, "<p>%zu more findings, at other places, were left out.</p>",
                (size_t)pp_field_count(result, "findings_left_out"));
    if (pp_result_judged_runs(result) > 1)
        pp_html(stream, "<p>Failed %zu of %zu runs.</p>",
                (size_t)pp_field_count(result, "failures"), (size_t)pp_result_judged_runs(result));
    for (const char *const *list = pp_result_goal_lists; *list; list++)
        write_goals(stream, result, *list);
    pp_html_plots(stream, result, "");
    write_output(stream, result);
}
