#include "reports/finding.h"

#include "reports/fields.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "reports/symbols.h"

#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    LINE_WIDTH = 100
};

pp_finding_kind pp_finding_kind_parse(const char *name) {
    for (pp_finding_kind kind = PP_FINDING_NONE; kind <= PP_FINDING_ERROR; kind++) {
        if (strcmp(name, pp_finding_kind_name(kind)) == 0)
            return kind;
    }
    return PP_FINDING_NONE;
}

bool pp_finding_blames_backend(const json_t *finding) {
    pp_finding_kind kind = pp_finding_kind_parse(pp_field_text(finding, "kind"));
    return kind >= PP_FINDING_CHECK && kind <= PP_FINDING_TIMEOUT;
}

bool pp_finding_is_undecided(const json_t *finding) {
    return pp_field_is(finding, "kind", pp_finding_kind_name(PP_FINDING_INCONCLUSIVE));
}

const char *const pp_result_goal_lists[] = {"operations", "states", NULL};

bool pp_result_was_cut(const json_t *result) {
    return pp_field_count(result, "fault_points_left_out") ||
           pp_field_count(result, "programs_left_out") ||
           pp_field_count(result, "schedules_left_out") || pp_field_count(result, "free_runs");
}

uint64_t pp_result_judged_runs(const json_t *result) {
    uint64_t runs = pp_field_count(result, "runs");
    return runs - MIN(pp_field_count(result, "skips"), runs);
}

static bool begins_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++) {
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    }
    return false;
}

static bool is_harness(const json_t *frame) {
    static const char *const modules[] = {"poolproof-worker",
                                          "libpoolproof-probe",
                                          "libpoolproof-simulator",
                                          "libpoolproof-tap",
                                          "liblua",
                                          NULL};
    return begins_with_any(pp_field_text(frame, "module"), modules);
}

static bool is_c_library(const json_t *frame) {
    static const char *const modules[] = {"libc.so", "libasan.so", "libtsan.so", NULL};
    return begins_with_any(pp_field_text(frame, "module"), modules) ||
           pp_field_is(frame, "function", "_start");
}

/* The frame of the code under test that a finding is about; null for kinds that have none. */
static const json_t *frame_at_fault(const json_t *finding) {
    static const char *const run_times[] = {"libstdc++", "libc++", "libgcc_s", NULL};
    pp_finding_kind kind = pp_finding_kind_parse(pp_field_text(finding, "kind"));
    if (kind != PP_FINDING_CRASH && kind != PP_FINDING_LEAK && kind != PP_FINDING_VIOLATION &&
        kind != PP_FINDING_RACE)
        return NULL;
    const json_t *stack =
        json_object_get(json_array_get(json_object_get(finding, "notes"), 0), "stack");
    for (size_t i = 0; i < json_array_size(stack); i++) {
        const json_t *frame = json_array_get(stack, i);
        if (!is_c_library(frame) && !is_harness(frame) &&
            !begins_with_any(pp_field_text(frame, "module"), run_times))
            return frame;
    }
    return NULL;
}

static bool agree_in(const json_t *one, const json_t *other, const char *key) {
    return pp_field_is(one, key, pp_field_text(other, key));
}

static bool are_alike(const json_t *one, const json_t *other, pp_likeness likeness) {
    const json_t *frame = frame_at_fault(one), *other_frame = frame_at_fault(other);
    const char *place = json_object_get(frame, "line") ? "line" : "offset";
    return agree_in(one, other, "kind") && agree_in(one, other, "clause") &&
           (likeness < PP_ALIKE_IN_FUNCTION || agree_in(frame, other_frame, "function")) &&
           (likeness < PP_ALIKE_IN_LINE ||
            (agree_in(one, other, "location") &&
             pp_field_count(frame, place) == pp_field_count(other_frame, place)));
}

bool pp_findings_hold_like(const json_t *findings, const json_t *finding, pp_likeness likeness) {
    for (size_t i = 0; i < json_array_size(findings); i++) {
        if (are_alike(json_array_get(findings, i), finding, likeness))
            return true;
    }
    return false;
}

static json_t *all_frames(const pp_finding *finding, const pp_note *note) {
    json_t *frames = json_array();
    for (uint32_t i = 0; i < MIN(note->depth, PP_STACK_DEPTH); i++) {
        pp_frame frame = note->frames[i];
        char path[sizeof finding->modules[0] + 1] = "";
        if (frame.module < PP_FINDING_MODULES)
            memcpy(path, finding->modules[frame.module], sizeof finding->modules[0]);
        json_array_extend(frames, (json_t *)pp_symbols_find(path, frame.offset));
    }
    return frames;
}

/* Keeps what tells the reader something: the frames of the code under test, and the call into the
 * C library that it stands in. The harness's frames stay only at the top of a crash, where the
 * fault may be the harness's own. */
static json_t *telling_frames(const json_t *frames, bool crash) {
    json_t *kept = json_array();
    size_t count = json_array_size(frames), first = 0;
    while (first < count && is_c_library(json_array_get(frames, first)))
        first++;
    if (first > 0)
        json_array_append(kept, json_array_get(frames, first - 1));
    bool at_top = crash;
    for (size_t i = first; i < count; i++) {
        json_t *frame = json_array_get(frames, i);
        at_top = at_top && is_harness(frame) && i < first + 3 &&
                 (i == 0 || json_object_get(frame, "function"));
        if (at_top || !(is_harness(frame) || is_c_library(frame)))
            json_array_append(kept, frame);
    }
    return kept;
}

static void set_text(json_t *record, const char *key, const char *bytes, size_t capacity) {
    char *text = pp_printable_text(bytes, strnlen(bytes, capacity));
    if (*text)
        json_object_set_new(record, key, json_string(text));
    free(text);
}

static json_t *note_to_json(const pp_finding *finding, const pp_note *note) {
    json_t *record = json_object();
    set_text(record, "text", note->text, sizeof note->text);
    if (note->lane >= 0)
        json_object_set_new(record, "lane", json_integer(note->lane));
    json_t *frames = all_frames(finding, note);
    json_t *stack =
        telling_frames(frames, finding->kind == PP_FINDING_CRASH && note == finding->notes);
    if (json_array_size(stack))
        json_object_set(record, "stack", stack);
    json_decref(stack);
    json_decref(frames);
    return record;
}

json_t *pp_finding_to_json(const pp_finding *finding) {
    json_t *record = json_pack("{ss}", "kind", pp_finding_kind_name(finding->kind));
    set_text(record, "clause", finding->clause, sizeof finding->clause);
    set_text(record, "message", finding->message, sizeof finding->message);
    set_text(record, "location", finding->location, sizeof finding->location);
    set_text(record, "program", finding->program,
             MIN(finding->program_length, sizeof finding->program));
    if (finding->stale)
        json_object_set_new(record, "stale", json_true());
    uint32_t count = MIN(finding->note_count, PP_FINDING_NOTES);
    if (count) {
        json_t *notes = json_array();
        for (uint32_t i = 0; i < count; i++)
            json_array_append_new(notes, note_to_json(finding, &finding->notes[i]));
        json_object_set_new(record, "notes", notes);
    }
    return record;
}

static void print_indented(FILE *stream, const char *text) {
    while (*text) {
        int length = (int)strcspn(text, "\n");
        fprintf(stream, "  %.*s\n", length, text);
        text += length + (text[length] == '\n');
    }
}

char *pp_describe_frame(const json_t *frame) {
    const char *function = pp_field_text(frame, "function"), *file = pp_field_text(frame, "file");
    const char *module = pp_field_text(frame, "module");
    if (*file)
        return pp_format("%s (%s:%" PRIu64 ")", *function ? function : "?", basename(file),
                         pp_field_count(frame, "line"));
    if (*function)
        return pp_format("%s (%s)", function, module);
    return pp_format("%s%s0x%" PRIx64, module, *module ? "+" : "", pp_field_count(frame, "offset"));
}

static void print_note(FILE *stream, const json_t *note) {
    const char *text = pp_field_text(note, "text");
    const json_t *stack = json_object_get(note, "stack");
    const char *joint = g_str_has_suffix(text, " at") || g_str_has_suffix(text, ":") ? "" : "at ";
    int column = fprintf(stream, "  %s", text);
    for (size_t i = 0; i < json_array_size(stack); i++, joint = "<- ") {
        char *frame = pp_describe_frame(json_array_get(stack, i));
        if (column + strlen(" <- ") + strlen(frame) > LINE_WIDTH)
            column = fprintf(stream, "\n     ") - 1;
        column += fprintf(stream, " %s%s", joint, frame);
        free(frame);
    }
    fputc('\n', stream);
}

void pp_finding_print_json(FILE *stream, const json_t *finding, const json_t *clauses) {
    const char *id = pp_field_text(finding, "clause");
    const json_t *clause = json_object_get(clauses, id);
    if (clause)
        fprintf(stream, "  %s (%s): %s\n", id, pp_field_text(clause, "level"),
                pp_field_text(clause, "text"));
    else
        print_indented(stream, id);
    print_indented(stream, pp_field_text(finding, "message"));
    const json_t *notes = json_object_get(finding, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        print_note(stream, json_array_get(notes, i));
    print_indented(stream, pp_field_text(finding, "location"));
    if (json_object_get(finding, "program"))
        fputs("  the program, as a scenario that can be saved and run:\n\n", stream);
    print_indented(stream, pp_field_text(finding, "program"));
    if (json_object_get(finding, "program"))
        fputc('\n', stream);
    if (json_object_get(finding, "expected"))
        fprintf(stream, "  expected by the baseline: %s\n", pp_field_text(finding, "expected"));
    if (json_object_get(finding, "replay"))
        fprintf(stream, "  poolproof replay %s\n", pp_field_text(finding, "replay"));
}

void pp_finding_print(FILE *stream, const pp_finding *finding) {
    json_t *record = pp_finding_to_json(finding);
    pp_finding_print_json(stream, record, NULL);
    json_decref(record);
}
