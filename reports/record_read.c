/* A journal is a series of sections, each a "run" record followed by its plan and its results. A
 * run writes one section, and merging strings them together. */
#include "reports/record.h"

#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/journal.h"
#include "reports/memory.h"
#include "reports/printable.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

typedef struct reader {
    pp_record *record;
    json_t *lost;       /* the "gap" records of journals that a merge did not find */
    pp_record_run *run; /* that the current section belongs to */
    char shard[24];
    bool repeated;            /* the run has had this shard before */
    double seconds;           /* that the section has taken so far */
    uint64_t planned, listed; /* cases that the section announced, and has named so far */
} reader;

static pp_record_case *add_case(pp_record_run *run, char *id, size_t file_length) {
    json_object_set_new(run->places, id, json_integer((json_int_t)run->case_count));
    run->cases = pp_grow(run->cases, run->case_count, sizeof *run->cases);
    pp_record_case *entry = &run->cases[run->case_count++];
    *entry = (pp_record_case){.id = id, .file_length = file_length, .status = PP_CASE_NOT_RUN};
    return entry;
}

/* A gap becomes a case that did not run, so that every report shows it and counts it alike. */
static void add_gap(pp_record_run *run, char *name, const char *problem) {
    char *id = pp_format("poolproof/%s", name);
    free(name);
    if (pp_record_find(run, id)) {
        free(id);
        return;
    }
    pp_record_case *entry = add_case(run, id, strlen("poolproof"));
    entry->position = UINT64_MAX;
    entry->problem = pp_copy(problem);
}

static uint64_t shard_count(const json_t *header) {
    return MAX(pp_field_count(json_object_get(header, "shard"), "count"), 1);
}

static bool same_field(const json_t *one, const json_t *other, const char *key) {
    return json_equal(json_object_get(one, key), json_object_get(other, key));
}

/* Shards may have drawn their seeds apart, but two whole runs with one plan are two runs. */
static bool same_run(const json_t *one, const json_t *other) {
    if (!same_field(one, other, "plan") || shard_count(one) != shard_count(other))
        return false;
    return shard_count(one) > 1 || same_field(one, other, "identity");
}

static pp_record_run *run_for(pp_record *record, json_t *header) {
    for (size_t i = 0; i < record->run_count; i++) {
        if (same_run(record->runs[i].header, header))
            return &record->runs[i];
    }
    record->runs = pp_grow(record->runs, record->run_count, sizeof *record->runs);
    pp_record_run *run = &record->runs[record->run_count++];
    *run = (pp_record_run){
        .header = json_incref(header),
        .clauses = json_object(),
        .strict = pp_field_flag(header, "strict"),
        .partial = pp_field_flag(header, "partial"),
        .places = json_object(),
        .code = json_object(),
        .shards = json_object(),
    };
    const json_t *clauses = json_object_get(header, "clauses");
    for (size_t i = 0; i < json_array_size(clauses); i++) {
        json_t *clause = json_array_get(clauses, i);
        json_object_set(run->clauses, pp_field_text(clause, "id"), clause);
    }
    return run;
}

static void end_section(reader *state) {
    if (!state->run)
        return;
    state->run->seconds += state->seconds;
    if (state->listed < state->planned)
        add_gap(state->run, pp_format("plan of shard %s", state->shard),
                "the journal ends before its plan does");
}

static void add_mixed_builds(pp_record_run *run, const char *path) {
    char *problem = pp_format("the shards loaded different builds of %s, so they are not one run",
                              basename(path));
    add_gap(run, pp_copy("shards of different builds"), problem);
    free(problem);
}

/* What only some cases load can be matched only by name. Two modules often share one. */
static void read_code(pp_record_run *run, const json_t *line) {
    const char *path = pp_field_text(line, "path"), *held_path;
    json_t *hash = json_object_get(line, "hash"), *held;
    bool named = false, matched = false;
    json_object_foreach(run->code, held_path, held) {
        bool same_file =
            g_str_has_suffix(path, ".lua")
                ? strcmp(path, held_path) == 0
                : strcmp(basename(path), basename(held_path)) == 0 &&
                      !json_object_get(json_object_get(run->header, "code"), held_path);
        named |= same_file;
        matched |= json_equal(held, hash) && strcmp(basename(path), basename(held_path)) == 0;
    }
    if (named && !matched)
        add_mixed_builds(run, path);
    json_object_set(run->code, path, hash);
}

static void read_header(reader *state, json_t *header) {
    end_section(state);
    const json_t *shard = json_object_get(header, "shard");
    *state = (reader){
        .record = state->record, .lost = state->lost, .planned = pp_field_count(shard, "cases")};
    state->run = run_for(state->record, header);
    json_t *code = json_object_get(header, "code"),
           *first = json_object_get(state->run->header, "code");
    /* Every shard loads the same code as it plans, though perhaps from other paths. */
    const char *other = pp_record_find_other_code(code, first);
    if (other || (other = pp_record_find_other_code(first, code)))
        add_mixed_builds(state->run, other);
    json_object_update(state->run->code, code);
    state->record->merged |= pp_field_flag(header, "merged");
    snprintf(state->shard, sizeof state->shard, "%" PRIu64, MAX(pp_field_count(shard, "index"), 1));
    state->repeated = json_object_get(state->run->shards, state->shard);
    if (state->repeated)
        add_gap(state->run,
                pp_format("shard %s of %" PRIu64 " repeated", state->shard, shard_count(header)),
                "this shard was given more than once");
    else
        json_object_set_new(state->run->shards, state->shard, json_false());
}

static const char *read_case(reader *state, const json_t *line) {
    pp_record_run *run = state->run;
    const char *id = pp_field_text(line, "id");
    size_t file_length = strlen(pp_field_text(line, "file"));
    if (file_length >= strlen(id) || id[file_length] != '/')
        return "a case's id does not begin with its file";
    state->listed++;
    if (pp_record_find(run, id))
        return NULL;
    pp_record_case *entry = add_case(run, pp_copy(id), file_length);
    entry->position = pp_field_count(line, "position");
    json_t *covers = json_object_get(line, "covers");
    bool as_before = entry != run->cases && json_equal(covers, entry[-1].covers);
    entry->covers = json_incref(as_before ? entry[-1].covers : covers);
    entry->of_driver = json_array_size(covers) > 0;
    for (size_t i = 0; i < json_array_size(covers); i++) {
        const json_t *clause =
            json_object_get(run->clauses, pp_json_text(json_array_get(covers, i)));
        entry->of_driver &= pp_field_is(clause, "component", PP_DRIVER_COMPONENT);
    }
    return NULL;
}

static const char *read_result(reader *state, const json_t *line, off_t offset) {
    pp_record_case *entry = pp_record_find(state->run, pp_field_text(line, "id"));
    pp_case_status status;
    if (!entry)
        return "a result for a case that is not in the plan";
    if (!pp_case_status_parse(pp_field_text(line, "status"), &status))
        return "a result with an unknown status";
    bool red = pp_case_status_is_red(status, state->run->strict);
    /* Running a shard again must not turn red to green. */
    if (state->repeated && !red && entry->status != PP_CASE_NOT_RUN)
        return NULL;
    entry->unfinished = pp_field_flag(line, "unfinished");
    entry->status = entry->unfinished && !red ? PP_CASE_NOT_RUN : status;
    entry->plain = !json_object_get(line, "findings") && !json_object_get(line, "output") &&
                   !json_object_get(line, "series") && !json_object_get(line, "programs") &&
                   !pp_result_was_cut(line);
    entry->has_untested = json_object_get(line, "untested");
    entry->seconds = pp_field_number(line, "seconds");
    entry->runs = pp_field_count(line, "runs");
    entry->skips = pp_field_count(line, "skips");
    entry->failures = pp_field_count(line, "failures");
    entry->offset = offset;
    state->run->owner_loaded |= json_is_true(json_object_get(line, "owner_loaded"));
    state->run->owner_missed |= json_is_false(json_object_get(line, "owner_loaded"));
    return NULL;
}

/* Returns null, or what is wrong. A later release may add types of record, which are passed over.
 */
static const char *read_line(reader *state, json_t *line, off_t offset) {
    if (pp_field_is(line, "type", "run")) {
        if (pp_field_count(line, "format") > PP_JOURNAL_FORMAT)
            return "its format is newer than this Poolproof reads; use a later release";
        read_header(state, line);
        return NULL;
    }
    if (!state->run)
        return "this is not a Poolproof journal";
    state->seconds = MAX(state->seconds, pp_field_number(line, "at"));
    if (pp_field_is(line, "type", "case"))
        return read_case(state, line);
    if (pp_field_is(line, "type", "result"))
        return read_result(state, line, offset);
    if (pp_field_is(line, "type", "end"))
        json_object_set_new(state->run->shards, state->shard, json_true());
    if (pp_field_is(line, "type", "code"))
        read_code(state->run, line);
    if (pp_field_is(line, "type", "gap") &&
        g_str_has_prefix(pp_field_text(line, "name"), PP_LOST_JOURNAL))
        json_array_append(state->lost, line);
    else if (pp_field_is(line, "type", "gap"))
        add_gap(state->run, pp_copy(pp_field_text(line, "name")), pp_field_text(line, "message"));
    if (pp_field_is(line, "type", "comparison")) {
        json_decref(state->record->comparison);
        state->record->comparison = json_incref(line);
    }
    return NULL;
}

/* Nothing tells whose a lost journal was, so it counts against no backend that is there. If it was
 * one of their shards, that run has a gap of its own. */
static void add_lost_journals(pp_record *record, const json_t *lost) {
    pp_record_run *run = record->runs;
    if (!json_array_size(lost))
        return;
    if (record->run_count > 1 || json_object_size(run->shards) == shard_count(run->header)) {
        json_t *header = json_pack("{s{ss} sb sb}", "backend", "name", "unknown backend", "partial",
                                   true, "unplanned", true);
        run = run_for(record, header);
        json_object_set_new(run->shards, "1", json_true());
        json_decref(header);
    }
    for (size_t i = 0; i < json_array_size(lost); i++)
        add_gap(run, pp_copy(pp_field_text(json_array_get(lost, i), "name")),
                pp_field_text(json_array_get(lost, i), "message"));
}

bool pp_record_lacks_owner(const pp_record_run *run) {
    const char *shard;
    json_t *ended;
    size_t ends = 0;
    json_object_foreach(run->shards, shard, ended) {
        ends += json_is_true(ended);
    }
    return run->owner_missed && !run->owner_loaded && ends == shard_count(run->header);
}

static void find_gaps(const pp_record *record, pp_record_run *run) {
    enum {
        MOST_NAMED = 1000
    };
    uint64_t count = shard_count(run->header);
    run->partial |= json_object_size(run->shards) < count;
    for (uint64_t index = 1, named = 0; record->merged && index <= count && named < MOST_NAMED;
         index++) {
        char number[24];
        snprintf(number, sizeof number, "%" PRIu64, index);
        if (json_object_get(run->shards, number))
            continue;
        add_gap(run, pp_format("shard %s of %" PRIu64 " missing", number, count),
                "no journal of this shard, with the same plan and settings, was given");
        named++;
    }
    const char *shard;
    json_t *ended;
    json_object_foreach(run->shards, shard, ended) {
        if (!json_is_true(ended) && pp_field_number(run->header, "duration") > 0)
            add_gap(run, pp_copy("duration"), "the run ended before its --duration was spent");
    }
    if (pp_record_lacks_owner(run))
        add_gap(run, pp_copy("owner"),
                "--owner names no library that any test loaded, so no leak counted and no call "
                "was failed");
}

static int by_position(const void *left, const void *right) {
    const pp_record_case *one = left, *other = right;
    if (one->position != other->position)
        return one->position < other->position ? -1 : 1;
    return strverscmp(one->id, other->id);
}

static void sort_cases(pp_record_run *run) {
    if (run->case_count)
        qsort(run->cases, run->case_count, sizeof *run->cases, by_position);
    for (size_t i = 0; i < run->case_count; i++)
        json_integer_set(json_object_get(run->places, run->cases[i].id), (json_int_t)i);
}

static char *backend_label(const pp_record_run *run) {
    const json_t *backend = json_object_get(run->header, "backend");
    const json_t *options = json_object_get(backend, "options");
    char *label;
    size_t length;
    FILE *stream = pp_text_stream(&label, &length);
    fputs(pp_field_text(backend, "name"), stream);
    for (size_t i = 0; i < json_array_size(options); i++)
        fprintf(stream, " %s", pp_json_text(json_array_get(options, i)));
    fclose(stream);
    return label;
}

static void label_runs(pp_record *record) {
    json_t *uses = json_object();
    for (size_t i = 0; i < record->run_count; i++) {
        char *label = backend_label(&record->runs[i]);
        uint64_t use = pp_field_count(uses, label) + 1;
        json_object_set_new(uses, label, json_integer((json_int_t)use));
        record->runs[i].label =
            use > 1 ? pp_format("%s (%" PRIu64 ")", label, use) : pp_copy(label);
        free(label);
    }
    json_decref(uses);
}

static void mark_changes(pp_record *record) {
    const json_t *changes = json_object_get(record->comparison, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        uint64_t run = pp_field_count(change, "run");
        pp_record_case *entry =
            run < record->run_count
                ? pp_record_find(&record->runs[run], pp_field_text(change, "id"))
                : NULL;
        if (entry)
            entry->change =
                pp_field_is(change, "change", "fixed") ? PP_CHANGE_FIXED : PP_CHANGE_NEW_FAILURE;
    }
}

static bool read_lines(pp_record *record, const char *path) {
    reader state = {.record = record, .lost = json_array()};
    const char *problem = NULL;
    char *text = NULL;
    size_t capacity = 0, number = 0;
    ssize_t length;
    while (!problem && (length = getline(&text, &capacity, record->file)) > 0) {
        number++;
        if (text[length - 1] != '\n')
            break;
        json_t *line = json_loadb(text, (size_t)length, 0, NULL);
        if (line)
            problem = read_line(&state, line, record->length);
        else if (strspn(text, " \t\r\n") != (size_t)length)
            problem = "the line is not JSON";
        json_decref(line);
        record->length += length;
    }
    free(text);
    end_section(&state);
    add_lost_journals(record, state.lost);
    json_decref(state.lost);
    if (ferror(record->file))
        return pp_complain("cannot read %s: %s", path, strerror(errno));
    if (problem)
        return pp_complain("%s:%zu: %s", path, number, problem);
    return state.run || pp_complain("%s holds no run", path);
}

bool pp_record_read(pp_record *record, const char *folder) {
    char *path = pp_format("%s/" PP_JOURNAL_FILE, folder);
    *record = (pp_record){.file = fopen(path, "re")};
    bool read = record->file ? read_lines(record, path)
                             : pp_complain("cannot read %s: %s", path, strerror(errno));
    free(path);
    if (!read)
        return false;
    for (size_t i = 0; i < record->run_count; i++) {
        find_gaps(record, &record->runs[i]);
        sort_cases(&record->runs[i]);
    }
    label_runs(record);
    mark_changes(record);
    return true;
}
