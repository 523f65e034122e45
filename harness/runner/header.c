#include "runner/header.h"

#include "contract/contract.h"
#include "reports/fields.h"
#include "reports/journal.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "runner/code_hashes.h"
#include "runner/inspect.h"
#include "runner/layout.h"

#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

static json_t *to_array(const char *const *list) {
    json_t *array = json_array();
    for (; *list; list++)
        json_array_append_new(array, pp_printable_json(*list));
    return array;
}

json_t *pp_header_clauses(void) {
    json_t *records = json_object();
    size_t count;
    const pp_clause *clauses = pp_contract_clauses(&count);
    for (const pp_clause *clause = clauses; clause != clauses + count; clause++) {
        json_object_set_new(
            records, clause->id,
            json_pack("{ss so ss so so so}", "id", clause->id, "component",
                      pp_printable_json(clause->component), "level",
                      clause->must ? "MUST" : "SHOULD", "text", pp_printable_json(clause->text),
                      "needs", to_array(clause->needs), "reports", to_array(clause->reports)));
    }
    return records;
}

static json_t *clause_list(void) {
    json_t *clauses = pp_header_clauses(), *list = json_array(), *clause;
    const char *id;
    json_object_foreach(clauses, id, clause) {
        json_array_append(list, clause);
    }
    json_decref(clauses);
    return list;
}

static uint64_t hash_text(const char *text, uint64_t hash) {
    return XXH64(text, strlen(text) + 1, hash);
}

static uint64_t hash_file(const char *path, uint64_t hash) {
    json_t *own = pp_code_hash(path);
    hash = hash_text(pp_json_text(own), hash);
    json_decref(own);
    return hash;
}

static json_t *hash_to_json(uint64_t hash) {
    return json_sprintf("%016" PRIx64, hash);
}

static json_t *fingerprints(const pp_plan *plan) {
    uint64_t ids = 0, files = 0;
    const pp_source *last = NULL;
    for (const pp_planned *each = plan->declared; each != plan->declared + plan->declared_count;
         each++) {
        if (!each->selected)
            continue;
        ids = hash_text(each->id, ids);
        if (each->source != last && !each->error)
            files = hash_file(each->source->path, files);
        last = each->source;
    }
    return json_pack("{so so}", "cases", hash_to_json(ids), "files", hash_to_json(files));
}

static json_t *describe_baseline(const pp_baseline *baseline, const pp_plan *plan) {
    if (!baseline)
        return json_null();
    uint64_t hash = 0;
    json_t *faults = json_array();
    for (size_t i = 0; i < baseline->count; i++) {
        const pp_baseline_entry *entry = &baseline->entries[i];
        if (entry->pattern)
            hash = hash_text(entry->pattern, hash_text(entry->clause, hash + 2ULL * entry->kinds +
                                                                          entry->sometimes));
        if (entry->fault) {
            hash = hash_text(entry->fault, hash);
            json_array_append_new(faults, pp_printable_json(entry->fault));
        }
    }
    return json_pack("{so so so so}", "path", pp_printable_json(baseline->path), "faults", faults,
                     "entries", hash_to_json(hash), "unmatched",
                     pp_baseline_unmatched(baseline, plan));
}

/* What must agree for two journals to be parts of one run. */
static const struct {
    const char *record, *key; /* the record is null for the header itself */
    const char *name;
    bool in_plan; /* otherwise shards may differ in it, and only a resumed run may not */
} agreements[] = {
    {NULL, "poolproof", "Poolproof's release", true},
    {"backend", "name", "--backend", true},
    {"backend", "version", "the library's version", true},
    {"backend", "options", "--set", true},
    {"driver", "name", "--driver", true},
    {NULL, "profile", "--profile", true},
    {NULL, "explore", "--no-explore", true},
    {NULL, "sweep", "--no-sweep", true},
    {NULL, "no_memory_model", "--no-memory-model", true},
    {NULL, "excluded", "--exclude", true},
    {NULL, "strict", "--strict", true},
    {NULL, "repeat", "--repeat", true},
    {NULL, "duration", "--duration", true},
    {NULL, "timeout", "--timeout", true},
    {"baseline", "entries", "the baseline", true},
    {NULL, "seed", "--seed", false},
    {"shard", "index", "--shard", false},
    {"shard", "count", "--shard", false},
    {"fingerprints", "cases", "the list of cases", true},
    {"fingerprints", "files", "the text of a scenario file", true},
    {NULL, "clauses", "the contract", true},
};

enum {
    AGREEMENT_COUNT = sizeof agreements / sizeof *agreements
};

/* Compared as the journal spells it, which rounds. The caller frees the text. */
static char *agreed_text(const json_t *header, size_t index) {
    const char *name = agreements[index].record;
    const json_t *value =
        json_object_get(name ? json_object_get(header, name) : header, agreements[index].key);
    return value ? pp_allocated(json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9)))
                 : pp_copy("");
}

static json_t *plan_hash(const json_t *header) {
    uint64_t hash = 0;
    for (size_t i = 0; i < AGREEMENT_COUNT; i++) {
        char *text = agreed_text(header, i);
        if (agreements[i].in_plan)
            hash = hash_text(text, hash);
        free(text);
    }
    return hash_to_json(hash);
}

static bool refuse_resuming(const char *folder, const char *what) {
    return pp_complain("cannot resume: the run in %s had a different plan (%s differs). Give the "
                       "same arguments, or leave out --resume to start again",
                       folder, what);
}

/* What is loaded in planning has just been loaded again, perhaps from other paths. */
static bool has_same_code(const json_t *header, const pp_record_run *earlier, const char *folder) {
    json_t *now = json_object_get(header, "code"), *then = json_object_get(earlier->header, "code"),
           *hash;
    const char *path = pp_record_find_other_code(now, then);
    if (path || (path = pp_record_find_other_code(then, now)))
        return refuse_resuming(folder, path);
    json_object_foreach(earlier->code, path, hash) {
        if (!json_object_get(then, path) && pp_code_has_changed(path, hash))
            return refuse_resuming(folder, path);
    }
    return true;
}

static bool is_checked(const json_t *header, size_t agreement) {
    const char *name = agreements[agreement].record;
    return name && pp_field_flag(json_object_get(header, name), "checked");
}

bool pp_header_continues(const json_t *header, const pp_record_run *earlier, const char *folder) {
    for (size_t i = 0; i < AGREEMENT_COUNT; i++) {
        char *now = agreed_text(header, i), *then = agreed_text(earlier->header, i);
        bool same = strcmp(now, then) == 0;
        free(now);
        free(then);
        if (!same)
            return refuse_resuming(folder,
                                   is_checked(header, i) ? "the command" : agreements[i].name);
    }
    return has_same_code(header, earlier, folder);
}

static void set_start(json_t *header) {
    struct timespec now;
    struct tm parts;
    char text[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(text, sizeof text, "%FT%TZ", gmtime_r(&now.tv_sec, &parts));
    json_object_set_new(header, "started", json_string(text));
    json_object_set_new(header, "identity",
                        hash_to_json(XXH64(&now, sizeof now, (uint64_t)getpid())));
}

static bool leaves_out_work(const pp_run_settings *settings, const pp_plan *plan) {
    return plan->selected_count < plan->declared_count ||
           settings->setup.flags &
               (PP_FLAG_NO_SCHEDULER | PP_FLAG_NO_SWEEP | PP_FLAG_NO_MEMORY_MODEL);
}

/* Whether one of `paths` is a folder that holds `file`, at any depth. */
static bool is_within(const char *file, pp_words paths) {
    bool within = false;
    for (size_t i = 0; i < paths.count && !within; i++) {
        char *folder = realpath(paths.items[i], NULL);
        within = folder && pp_layout_below(file, folder);
        free(folder);
    }
    return within;
}

static bool is_partial(const pp_run_settings *settings, const pp_plan *plan) {
    pp_words paths = settings->selection.paths;
    g_autofree char *contract = g_build_filename(pp_layout_suite(), "contract", NULL);
    return (paths.count && !is_within(contract, paths)) || leaves_out_work(settings, plan);
}

/* Says of each component that folders declare for themselves whether the run has all its cases. */
static json_t *own_components(const pp_run_settings *settings, const pp_plan *plan) {
    json_t *whole = json_object();
    size_t count;
    const pp_clause *clauses = pp_contract_clauses(&count);
    for (const pp_clause *clause = clauses; clause != clauses + count; clause++)
        if (clause->file && !json_is_false(json_object_get(whole, clause->component)))
            json_object_set_new(whole, clause->component,
                                json_boolean(is_within(clause->file, settings->selection.paths) &&
                                             !leaves_out_work(settings, plan)));
    return whole;
}

static json_int_t count_excluded(const pp_plan *plan) {
    json_int_t count = 0;
    for (size_t i = 0; i < plan->declared_count; i++)
        count += plan->declared[i].excluded;
    return count;
}

/* What is known before anything has been inspected or planned. */
static json_t *begin_header(const pp_setup *setup) {
    json_t *header = json_pack(
        "{si ss ss sI s{so} s{ss} so ss}", "format", PP_JOURNAL_FORMAT, "type", "run", "poolproof",
        PP_VERSION, "seed", (json_int_t)setup->seed, "backend", "name",
        pp_printable_json(basename(setup->backend)), "driver", "name",
        setup->flags & PP_FLAG_SYSTEM_DRIVER ? "system" : "sim", "machine", pp_inspect_machine(),
        "profile", setup->flags & PP_FLAG_NIGHTLY ? "nightly" : "quick");
    set_start(header);
    return header;
}

json_t *pp_header_make(const pp_run_settings *settings, const pp_plan *plan, json_t *backend,
                       json_t *driver, const pp_baseline *baseline) {
    const pp_setup *setup = &settings->setup;
    json_t *header = begin_header(setup);
    json_object_update_new(
        header,
        json_pack("{sO sO sb sb sI sf sf sb}", "backend", backend, "driver", driver, "explore",
                  !(setup->flags & PP_FLAG_NO_SCHEDULER), "strict", settings->strict, "repeat",
                  (json_int_t)settings->repeat, "duration", settings->duration, "timeout",
                  setup->timeout, "partial", is_partial(settings, plan)));
    json_object_set_new(header, "whole", own_components(settings, plan));
    json_object_set_new(header, "sweep", json_boolean(!(setup->flags & PP_FLAG_NO_SWEEP)));
    if (setup->flags & PP_FLAG_NO_MEMORY_MODEL)
        json_object_set_new(header, "no_memory_model", json_true());
    json_object_set_new(header, "excluded", json_integer(count_excluded(plan)));
    json_object_set_new(header, "shard",
                        json_pack("{sI sI sI}", "index",
                                  (json_int_t)MAX(settings->selection.shard_index, 1), "count",
                                  (json_int_t)MAX(settings->selection.shard_count, 1), "cases",
                                  (json_int_t)plan->case_count));
    json_object_set_new(header, "baseline", describe_baseline(baseline, plan));
    json_object_set_new(header, "fingerprints", fingerprints(plan));
    json_object_set_new(header, "code", json_copy(setup->code));
    json_object_set_new(header, "clauses", pp_setup_checks(setup) ? json_array() : clause_list());
    json_object_set_new(header, "plan", plan_hash(header));
    return header;
}

typedef struct opening {
    json_t *header;
    const pp_plan *plan;
} opening;

static bool write_opening(FILE *stream, const void *context) {
    const opening *self = context;
    bool written = pp_journal_print(stream, json_incref(self->header));
    for (size_t i = 0; written && i < self->plan->case_count; i++) {
        const pp_planned *planned = self->plan->cases[i];
        written = pp_journal_print(
            stream, json_pack("{ss ss ss% sI sO*}", "type", "case", "id", planned->id, "file",
                              planned->id, planned->file_length, "position",
                              (json_int_t)planned->position, "covers", planned->covers));
    }
    return written;
}

bool pp_header_write(const pp_folder *folder, json_t *header, const pp_plan *plan) {
    return pp_folder_replace(folder, PP_JOURNAL_FILE, write_opening, &(opening){header, plan});
}

static bool write_unplanned(FILE *stream, const void *setup) {
    json_t *header = begin_header(setup);
    json_object_update_new(header, json_pack("{sb sb}", "partial", true, "unplanned", true));
    return pp_journal_print(stream, header) &&
           pp_journal_print(stream,
                            json_pack("{ss ss ss}", "type", "gap", "name", "plan", "message",
                                      "the run was stopped before its cases were listed"));
}

bool pp_header_write_unplanned(const pp_folder *folder, const pp_setup *setup) {
    return pp_folder_replace(folder, PP_JOURNAL_FILE, write_unplanned, setup);
}
