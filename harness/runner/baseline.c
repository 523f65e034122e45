#include "runner/baseline.h"

#include "contract/contract.h"
#include "reports/cause.h"
#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "text/suggest.h"

#include <ctype.h>
#include <glib.h>
#include <stdlib.h>

#define BLANKS " \t"
#define FORM "[sometimes] KIND CLAUSE PATTERN # REASON"
#define FAULT_FORM "fault NAME # REASON"

/* In a baseline, any failure that follows a stale read is also of this kind. */
#define STALE "stale"
#define STALE_BIT (1U << 31)

static const char *kind_word(pp_finding_kind kind) {
    return kind == PP_FINDING_CHECK ? "fail" : pp_finding_kind_name(kind);
}

static pp_finding_kind kind_of(const json_t *finding) {
    return pp_finding_kind_parse(pp_field_text(finding, "kind"));
}

static bool is_stale(const json_t *finding) {
    return json_is_true(json_object_get(finding, STALE));
}

const char *pp_baseline_kind_word(const json_t *finding) {
    return is_stale(finding) ? STALE : kind_word(kind_of(finding));
}

/* Cuts off and returns the next word, in lower case. */
static char *take_word(char **rest) {
    char *word = *rest + strspn(*rest, BLANKS), *end = word + strcspn(word, BLANKS);
    /* "crash, timeout" is one word. */
    while (end > word && end[-1] == ',' && *end) {
        end += strspn(end, BLANKS);
        end += strcspn(end, BLANKS);
    }
    *rest = end + (*end != '\0');
    *end = '\0';
    for (char *letter = word; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return word;
}

static bool read_kinds(const pp_baseline *baseline, pp_baseline_entry *entry, char *list) {
    for (char *word; (word = strsep(&list, ","));) {
        word = g_strstrip(word);
        if (strcmp(word, STALE) == 0) {
            entry->kinds |= STALE_BIT;
            continue;
        }
        pp_finding_kind kind = PP_FINDING_INCONCLUSIVE;
        while (kind <= PP_FINDING_TIMEOUT && strcmp(word, kind_word(kind)) != 0)
            kind++;
        if (kind > PP_FINDING_TIMEOUT)
            return pp_complain("%s:%zu: '%s' is no kind of failure. A line is " FORM
                               " or " FAULT_FORM ", and the "
                               "kinds are fail, leak, deadlock, violation, race, stale, crash, "
                               "timeout and inconclusive",
                               baseline->path, entry->line, word);
        entry->kinds |= 1U << kind;
    }
    return true;
}

static bool check_clause(const pp_baseline *baseline, const pp_baseline_entry *entry) {
    size_t count;
    const pp_clause *clauses = pp_contract_clauses(&count);
    pp_suggestion suggestion = {.wrong = entry->clause};
    if (g_pattern_match_simple(entry->clause, "-"))
        return true;
    for (size_t i = 0; i < count; i++) {
        if (g_pattern_match_simple(entry->clause, clauses[i].id))
            return true;
    }
    for (size_t i = 0; i < count; i++)
        pp_suggestion_offer(&suggestion, clauses[i].id);
    return pp_complain("%s:%zu: no clause is named '%s'; the nearest is '%s' (- is none, * is any)",
                       baseline->path, entry->line, entry->clause,
                       suggestion.nearest ? suggestion.nearest : "-");
}

/* A reason begins at a # that has a blank before it. */
static const char *take_reason(char *text) {
    for (char *mark = text; (mark = strchr(mark, '#')); mark++) {
        if (mark == text || strchr(BLANKS, mark[-1])) {
            *mark = '\0';
            return g_strstrip(mark + 1);
        }
    }
    return "";
}

static bool check_format(const pp_baseline *baseline, const pp_baseline_entry *comment) {
    const size_t length = strlen(PP_BASELINE_MARK);
    if (strncasecmp(comment->reason, PP_BASELINE_MARK, length) != 0 ||
        strtoull(comment->reason + length, NULL, 10) <= PP_BASELINE_FORMAT)
        return true;
    return pp_complain("%s:%zu: its format is newer than this Poolproof reads; use a later release",
                       baseline->path, comment->line);
}

static bool check_fault(const pp_baseline *baseline, const pp_baseline_entry *entry) {
    if (!*entry->fault || strpbrk(entry->fault, BLANKS))
        return pp_complain("%s:%zu: a fault has one name, with no blanks. A line is " FAULT_FORM,
                           baseline->path, entry->line);
    g_autofree char *symptom = g_strndup(entry->fault, strcspn(entry->fault, "/"));
    for (const char *const *known = pp_cause_symptoms; *known; known++) {
        if (g_pattern_match_simple(symptom, *known) && strpbrk(entry->fault, "/*"))
            return true;
    }
    g_autofree char *symptoms = g_strjoinv("/, ", (char **)pp_cause_symptoms);
    return pp_complain(
        "%s:%zu: '%s' is no fault's name. Copy one from a run's summary: each begins "
        "with one of %s/",
        baseline->path, entry->line, entry->fault, symptoms);
}

static bool read_entry(const pp_baseline *baseline, pp_baseline_entry *entry) {
    entry->reason = take_reason(entry->words);
    char *rest = g_strstrip(entry->words);
    if (!*rest)
        return check_format(baseline, entry);
    char *kinds = take_word(&rest);
    entry->sometimes = strcmp(kinds, "sometimes") == 0;
    kinds = entry->sometimes ? take_word(&rest) : kinds;
    if (strcmp(kinds, "fault") == 0) {
        entry->fault = g_strstrip(rest);
        return check_fault(baseline, entry);
    }
    if (!read_kinds(baseline, entry, kinds))
        return false;
    entry->clause = take_word(&rest);
    entry->pattern = g_strstrip(rest);
    if (!*entry->pattern)
        return pp_complain("%s:%zu: the %s is missing. A line is " FORM, baseline->path,
                           entry->line, *entry->clause ? "case pattern" : "clause");
    return check_clause(baseline, entry);
}

static void index_entry(pp_baseline *baseline, size_t index) {
    const char *pattern = baseline->entries[index].pattern;
    json_t *list =
        strpbrk(pattern, "*?") ? baseline->globs : json_object_get(baseline->exact, pattern);
    if (!list) {
        list = json_array();
        json_object_set_new_nocheck(baseline->exact, pattern, list);
    }
    json_array_append_new(list, json_integer((json_int_t)index));
}

static bool read_lines(pp_baseline *baseline, const char *text) {
    while (*text) {
        /* Files that were joined end to end have a byte-order mark in the middle too. */
        if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
            text += 3;
        size_t length = strcspn(text, "\r\n");
        baseline->entries = pp_grow(baseline->entries, baseline->count, sizeof *baseline->entries);
        pp_baseline_entry *entry = &baseline->entries[baseline->count++];
        *entry = (pp_baseline_entry){.line = baseline->count,
                                     .text = pp_allocated(strndup(text, length)),
                                     .words = pp_printable_text(text, length)};
        if (!read_entry(baseline, entry))
            return false;
        if (entry->pattern)
            index_entry(baseline, baseline->count - 1);
        if (entry->fault)
            json_array_append_new(baseline->faults, json_integer((json_int_t)baseline->count - 1));
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
    return true;
}

bool pp_baseline_read(pp_baseline *baseline, const char *path, bool may_be_missing) {
    *baseline = (pp_baseline){
        .path = path, .exact = json_object(), .globs = json_array(), .faults = json_array()};
    size_t length;
    char *text;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &text, &length, &error))
        return (may_be_missing && error->code == G_FILE_ERROR_NOENT) ||
               pp_complain("cannot read the baseline %s: %s", path, error->message);
    size_t line = 1, before_nul = strlen(text);
    for (size_t i = 0; i < before_nul; i++)
        line += text[i] == '\n';
    bool read =
        before_nul == length
            ? read_lines(baseline, text)
            : pp_complain("%s:%zu: this line holds a NUL byte, as UTF-16 does: save it as UTF-8",
                          path, line);
    free(text);
    return read;
}

void pp_baseline_free(pp_baseline *baseline) {
    for (size_t i = 0; i < baseline->count; i++) {
        free(baseline->entries[i].text);
        free(baseline->entries[i].words);
    }
    free(baseline->entries);
    json_decref(baseline->exact);
    json_decref(baseline->globs);
    json_decref(baseline->faults);
}

const pp_baseline_entry *pp_baseline_next(const pp_baseline *baseline, const char *id,
                                          size_t *cursor) {
    const json_t *exact = json_object_get(baseline->exact, id);
    size_t exact_count = json_array_size(exact);
    if (*cursor < exact_count)
        return &baseline->entries[json_integer_value(json_array_get(exact, (*cursor)++))];
    for (const json_t *index;
         (index = json_array_get(baseline->globs, (*cursor)++ - exact_count));) {
        const pp_baseline_entry *entry = &baseline->entries[json_integer_value(index)];
        if (g_pattern_match_simple(entry->pattern, id))
            return entry;
    }
    return NULL;
}

static bool covers(const pp_baseline_entry *entry, const char *clause) {
    return g_pattern_match_simple(entry->clause, *clause ? clause : "-");
}

bool pp_baseline_entry_fits(const pp_baseline_entry *entry, const json_t *finding) {
    return (entry->kinds & (1U << kind_of(finding) | (is_stale(finding) ? STALE_BIT : 0))) &&
           (pp_finding_is_undecided(finding) || covers(entry, pp_field_text(finding, "clause")) ||
            covers(entry, pp_finding_noticed_under(finding)));
}

const pp_baseline_entry *pp_baseline_accepts(const pp_baseline *baseline, const json_t *result,
                                             const json_t *finding) {
    if (!json_object_get(finding, "fault") || pp_field_count(result, "findings_left_out"))
        return NULL;
    for (size_t i = 0; i < json_array_size(baseline->faults); i++) {
        const pp_baseline_entry *entry =
            &baseline->entries[json_integer_value(json_array_get(baseline->faults, i))];
        if (g_pattern_match_simple(entry->fault, pp_field_text(finding, "fault")))
            return entry;
    }
    return NULL;
}

const pp_baseline_entry *pp_baseline_expects(const pp_baseline *baseline, const json_t *result,
                                             const json_t *finding) {
    size_t cursor = 0;
    const pp_baseline_entry *entry;
    while ((entry = pp_baseline_next(baseline, pp_field_text(result, "id"), &cursor)) &&
           !pp_baseline_entry_fits(entry, finding))
        continue;
    return entry ? entry : pp_baseline_accepts(baseline, result, finding);
}

const pp_baseline_entry *pp_baseline_demands(const pp_baseline *baseline, const char *id) {
    size_t cursor = 0;
    const pp_baseline_entry *entry;
    while ((entry = pp_baseline_next(baseline, id, &cursor)) && entry->sometimes)
        continue;
    return entry;
}

json_t *pp_baseline_unmatched(const pp_baseline *baseline, const pp_plan *plan) {
    bool *matched = pp_allocate(baseline->count, sizeof *matched);
    for (size_t i = 0; i < plan->declared_count; i++) {
        size_t cursor = 0;
        for (const pp_baseline_entry *entry;
             (entry = pp_baseline_next(baseline, plan->declared[i].id, &cursor));)
            matched[entry - baseline->entries] = true;
    }
    json_t *unmatched = json_array();
    for (size_t i = 0; i < baseline->count; i++) {
        const pp_baseline_entry *entry = &baseline->entries[i];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `entries` is null only if empty */
        if (matched[i] || !entry->pattern)
            continue;
        char *quote = pp_format("%s:%zu: %s", baseline->path, entry->line, entry->pattern);
        json_array_append_new(unmatched, pp_printable_json(quote));
        free(quote);
    }
    free(matched);
    return unmatched;
}
