#include "reports/finding.h"

#include "reports/fields.h"
#include "reports/frame.h"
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

bool pp_finding_is_undefined(const json_t *finding) {
    pp_finding_kind kind = pp_finding_kind_parse(pp_field_text(finding, "kind"));
    return kind == PP_FINDING_CRASH || kind == PP_FINDING_VIOLATION || kind == PP_FINDING_RACE;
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

/* The frame of the code under test that a finding is about; null for kinds that have none. */
static const json_t *frame_at_fault(const json_t *finding) {
    pp_finding_kind kind = pp_finding_kind_parse(pp_field_text(finding, "kind"));
    if (kind != PP_FINDING_CRASH && kind != PP_FINDING_LEAK && kind != PP_FINDING_VIOLATION &&
        kind != PP_FINDING_RACE)
        return NULL;
    const json_t *stack =
        json_object_get(json_array_get(json_object_get(finding, "notes"), 0), "stack");
    for (size_t i = 0; i < json_array_size(stack); i++) {
        const json_t *frame = json_array_get(stack, i);
        if (pp_frame_is_under_test(frame))
            return frame;
    }
    return NULL;
}

static bool agree_in(const json_t *one, const json_t *other, const char *key) {
    return pp_field_is(one, key, pp_field_text(other, key));
}

const char *pp_finding_noticed_under(const json_t *finding) {
    return pp_field_text(finding, json_object_get(finding, "noticed") ? "noticed" : "clause");
}

static bool are_alike(const json_t *one, const json_t *other, pp_likeness likeness) {
    const json_t *frame = frame_at_fault(one), *other_frame = frame_at_fault(other);
    const char *place = json_object_get(frame, "line") ? "line" : "offset";
    /* Release 0.1.0 neither named faults nor charged them to a call. */
    bool named = json_object_get(one, "fault") && json_object_get(other, "fault");
    if (named && likeness != PP_ALIKE_IN_FUNCTION &&
        !(agree_in(one, other, "fault") && agree_in(one, other, "clause")))
        return false;
    return agree_in(one, other, "kind") &&
           strcmp(pp_finding_noticed_under(one), pp_finding_noticed_under(other)) == 0 &&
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

static bool is_binding(const json_t *frame) {
    return pp_field_is(frame, "module", "poolproof-worker");
}

/* Whether the thread stands in the scenario, be that in a callback, and not in the backend. */
static bool is_in_scenario(const json_t *frames) {
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        if (is_binding(frame) || pp_frame_is_under_test(frame))
            return is_binding(frame);
    }
    return false;
}

/* A binding also starts the threads of a thread manager, with no scenario beneath. */
static bool is_called_by_scenario(const json_t *frames, size_t index) {
    if (!is_binding(json_array_get(frames, index + 1)))
        return false;
    for (size_t i = index + 2; i < json_array_size(frames); i++) {
        const char *module = pp_field_text(json_array_get(frames, i), "module");
        if (!is_binding(json_array_get(frames, i)))
            return !g_str_has_prefix(module, "libpoolproof-probe") &&
                   !pp_frame_is_c_library(json_array_get(frames, i));
    }
    return true;
}

/* From here outwards, every GoogleTest test has the same stack. */
static bool calls_test(const json_t *frame) {
    const char *function = pp_field_text(frame, "function");
    return strstr(function, "ExceptionsInMethodIfSupported<testing::Test,") ||
           strstr(function, "testing::Test::Run(");
}

/* Keeps what tells the reader something: the frames of the code under test, and the call into the
 * C library that it stands in. The harness's frames stay only at the top of a crash, where the
 * fault may be the harness's own; elsewhere a mark is left on the frame that they called. */
static json_t *telling_frames(const json_t *frames, bool crash) {
    json_t *kept = json_array();
    size_t count = json_array_size(frames), first = 0;
    while (first < count && pp_frame_is_c_library(json_array_get(frames, first)))
        first++;
    if (first > 0)
        json_array_append(kept, json_array_get(frames, first - 1));
    bool at_top = crash;
    for (size_t i = first; i < count && !calls_test(json_array_get(frames, i)); i++) {
        json_t *frame = json_array_get(frames, i);
        at_top = at_top && pp_frame_is_harness(frame) && i < first + 3 &&
                 (i == 0 || json_object_get(frame, "function"));
        if (!at_top && (pp_frame_is_harness(frame) || pp_frame_is_c_library(frame)))
            continue;
        json_t *copy = json_copy(frame);
        if (!at_top && is_called_by_scenario(frames, i))
            json_object_set_new(copy, "entry", json_true());
        json_array_append_new(kept, copy);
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
    if (note->lane < 0 && is_in_scenario(frames))
        json_object_set_new(record, "in_scenario", json_true());
    json_decref(stack);
    json_decref(frames);
    return record;
}

static void add_circumstances(json_t *record, const pp_circumstances *known) {
    if (known->builtin)
        json_object_set_new(record, "builtin", json_true());
    /* A check with a clause of its own means the same whichever call came before it. */
    if (known->builtin && !known->named)
        set_text(record, "after", known->entry, sizeof known->entry);
    if (!*known->refused)
        return;
    json_t *refusal = json_object();
    set_text(refusal, "kind", known->refused, sizeof known->refused);
    set_text(refusal, "call", known->refused_call, sizeof known->refused_call);
    if (known->refusal_note)
        json_object_set_new(refusal, "note", json_integer(known->refusal_note - 1));
    /* A scenario that names the clause of a check has the last word. */
    if (!pp_field_is(record, "kind", "check") || known->builtin || !known->named)
        set_text(refusal, "clause", known->refusal_clause, sizeof known->refusal_clause);
    json_object_set_new(record, "refusal", refusal);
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
    add_circumstances(record, &finding->circumstances);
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
    if (json_object_get(finding, "fault"))
        fprintf(stream, "  fault %s\n", pp_field_text(finding, "fault"));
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
