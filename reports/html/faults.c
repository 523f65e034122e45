#include "reports/html/faults.h"

#include "reports/faults.h"
#include "reports/fields.h"
#include "reports/html/markup.h"
#include "reports/html/result.h"

#include <glib.h>

/* A browser stays quick with this many faults, and cases or places of each. */
enum {
    MOST_LISTED = 200
};

static void write_list(FILE *stream, const json_t *texts) {
    size_t count = json_array_size(texts);
    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++)
        pp_html(stream, "<div>%s</div> ", pp_json_text(json_array_get(texts, i)));
    if (count > MOST_LISTED)
        pp_html(stream, "<div>and %zu more</div>", count - MOST_LISTED);
}

static void write_facts(FILE *stream, const json_t *fault, const pp_record_run *run) {
    const json_t *finding = json_object_get(fault, "finding");
    g_autofree char *clauses = pp_faults_clauses(fault, run);
    pp_html(stream, "<dl>");
    if (json_array_size(json_object_get(fault, "places"))) {
        pp_html(stream, "<dt>In <dd class=place>");
        write_list(stream, json_object_get(fault, "places"));
    } else if (json_object_get(finding, "location")) {
        pp_html(stream, "<dt>Seen at <dd class=place>%s ", pp_field_text(finding, "location"));
    }
    if (*clauses)
        pp_html(stream, "<dt>Breaks <dd>%s ", clauses);
    pp_html(stream, "<dt>Simplest case <dd>%s ", pp_field_text(fault, "simplest"));
    if (json_object_get(finding, "replay"))
        pp_html(stream, "<dt>Replay <dd><pre class=replay>poolproof replay %s</pre>",
                pp_field_text(finding, "replay"));
    pp_html(stream, "</dl>\n");
}

static void write_fault(FILE *stream, const json_t *fault, const pp_record_run *run) {
    const json_t *cases = json_object_get(fault, "cases");
    size_t count = json_array_size(cases);
    g_autofree char *symptom = pp_faults_symptom(fault);
    pp_html(stream, "<li class='fault item'><h3>%s</h3> <b class=%s>%s%s</b> <p>%s</p> ",
            pp_field_text(fault, "name"), pp_field_is(fault, "state", "failing") ? "bad" : "unsure",
            pp_field_flag(fault, "new") ? "new, " : "", pp_field_text(fault, "state"), symptom);
    write_facts(stream, fault, run);
    pp_html(stream, "<details><summary>The simplest case in full</summary>");
    pp_html_finding(stream, json_object_get(fault, "finding"), run->clauses);
    pp_html(stream, "</details><details><summary>%zu case%s</summary>", count,
            count == 1 ? "" : "s");
    write_list(stream, cases);
    pp_html(stream, "</details>\n");
}

/* Takes `names`. */
static void write_names(FILE *stream, const char *title, json_t *names) {
    if (json_array_size(names)) {
        pp_html(stream, "<div class=item><p>%s:</p><div class=note>", title);
        write_list(stream, names);
        pp_html(stream, "</div></div>\n");
    }
    json_decref(names);
}

void pp_html_faults(FILE *stream, const pp_record *record) {
    for (const pp_record_run *run = record->runs; run != record->runs + record->run_count; run++) {
        json_t *faults = pp_faults_group(record, run);
        json_t *unmet = pp_faults_accepted_in_vain(record, run);
        size_t count = json_array_size(faults);
        g_autofree char *headline = pp_faults_headline(record, faults);
        if (count || record->comparison || json_array_size(unmet)) {
            bool several = record->run_count > 1;
            pp_html(stream, "<section class=faults><h2>%s%s%s</h2><ol>\n",
                    several ? run->label : "", several ? ": " : "", headline);
            for (size_t i = 0; i < MIN(count, MOST_LISTED); i++)
                write_fault(stream, json_array_get(faults, i), run);
            pp_html(stream, "</ol>");
            if (count > MOST_LISTED)
                pp_html(stream, "<p>The other %zu are in results.jsonl.</p>", count - MOST_LISTED);
            write_names(stream, "Faults that no longer show",
                        pp_faults_changed(record, run, "gone"));
            write_names(stream, "Faults that the baseline accepts, and that did not show",
                        json_incref(unmet));
            pp_html(stream, "</section>\n");
        }
        json_decref(unmet);
        json_decref(faults);
    }
}
