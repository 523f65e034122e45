#include "runner/plan.h"

#include "contract/contract.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "runner/crew.h"
#include "runner/layout.h"
#include "text/suggest.h"

#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

typedef struct listing {
    pp_plan *plan;
    const pp_selection *selection;
    size_t next_source;
    json_t *filters, *excludes, *tags, *clauses; /* sets of those that some case matches */
    bool unread;  /* a file did not load, and might have matched any */
    bool refused; /* there is no list of tests to check */
} listing;

static bool next_file(void *context, pp_task *task) {
    listing *self = context;
    if (self->next_source == self->plan->sources.count)
        return false;
    pp_source *source = &self->plan->sources.items[self->next_source++];
    *task = (pp_task){.request.kind = PP_REQUEST_LIST,
                      .file = pp_layout_shorten(source->path),
                      .subject = source};
    return true;
}

static pp_planned *declare(pp_plan *plan, const pp_source *source, const char *stem,
                           const char *name) {
    plan->declared = pp_grow(plan->declared, plan->declared_count, sizeof *plan->declared);
    pp_planned *planned = &plan->declared[plan->declared_count++];
    *planned = (pp_planned){
        .id = pp_format("%s/%s", stem, name), .file_length = strlen(stem), .source = source};
    return planned;
}

static bool any_glob_matches(pp_words patterns, const char *id, json_t *used) {
    bool found = !patterns.count;
    for (size_t i = 0; i < patterns.count; i++) {
        if (g_pattern_match_simple(patterns.items[i], id))
            found = json_object_set_new_nocheck(used, patterns.items[i], json_true()) == 0;
    }
    return found;
}

static void exclude(const listing *self, pp_planned *planned) {
    pp_words patterns = self->selection->excludes;
    planned->excluded = patterns.count && any_glob_matches(patterns, planned->id, self->excludes) &&
                        planned->selected;
    planned->selected &= !planned->excluded;
}

/* Moves `*list` past `count` strings, adds them to `known`, and says whether any is wanted. */
static bool any_wanted(pp_words wanted, const char **list, uint32_t count, json_t *known) {
    bool found = !wanted.count;
    for (; count; count--, *list += strlen(*list) + 1) {
        if (wanted.count)
            json_object_set_new_nocheck(known, *list, json_true());
        for (size_t i = 0; i < wanted.count; i++)
            found |= strcmp(wanted.items[i], *list) == 0;
    }
    return found;
}

static json_t *read_covers(const char *list, uint32_t count, json_t *previous) {
    json_t *covers = count ? json_array() : NULL;
    for (; count; count--, list += strlen(list) + 1)
        json_array_append_new(covers, pp_printable_json(list));
    if (!json_equal(covers, previous))
        return covers;
    json_decref(covers);
    return json_incref(previous);
}

/* XML readers refuse an attribute of megabytes. The hash keeps names that are cut apart. */
static char *name_for_id(const char *bytes, const pp_listed_case *listed) {
    const size_t longest = 2048;
    char *name = pp_printable_name(bytes, MIN(listed->name_length, longest));
    if (listed->name_length <= longest)
        return name;
    char *cut = pp_format("%s...%013" PRIx64, name, listed->name_hash);
    free(name);
    return cut;
}

static void declare_cases(listing *self, const pp_job *job, const char *stem) {
    const pp_selection *selection = self->selection;
    json_t *covers = NULL;
    const size_t first = self->plan->declared_count;
    uint64_t index = 0;
    for (const char *at = job->payload; at < job->payload + job->reply.length; index++) {
        pp_listed_case listed;
        memcpy(&listed, at, sizeof listed);
        char *name = name_for_id(at + sizeof listed, &listed);
        at += sizeof listed + listed.name_length;
        pp_planned *planned = declare(self->plan, job->task.subject, stem, name);
        free(name);
        planned->index = index;
        planned->name_hash = listed.name_hash;
        planned->timeout = listed.timeout;
        planned->generated = listed.generated;
        planned->locks = listed.locks;
        planned->covers = covers = read_covers(at, listed.cover_count, covers);
        bool covering = any_wanted(selection->clauses, &at, listed.cover_count, self->clauses);
        bool tagged = any_wanted(selection->tags, &at, listed.tag_count, self->tags);
        planned->selected =
            any_glob_matches(selection->filters, planned->id, self->filters) && covering && tagged;
        exclude(self, planned);
    }
    for (size_t i = first; i < self->plan->declared_count; i++)
        self->plan->declared[i].file_cases = index;
}

static bool is_helper_module(const pp_plan *plan, const pp_source *source, const char *problem) {
    return !source->named && strstr(problem, " declares no scenario") &&
           pp_source_is_required(&plan->sources, source);
}

static void file_listed(void *context, const pp_job *job) {
    listing *self = context;
    const pp_source *source = job->task.subject;
    const char *checked = pp_setup_checks(job->setup) ? job->setup->backend : NULL;
    char *stem = checked ? pp_printable_name(checked, strlen(checked)) : pp_source_stem(source);
    char *problem = pp_job_problem(job, checked ? "the list of tests" : job->task.file);
    if (!problem) {
        declare_cases(self, job, stem);
    } else if (checked) {
        self->refused = !pp_complain("%s", problem);
        free(problem);
    } else if (is_helper_module(self->plan, source, problem)) {
        free(problem);
    } else {
        /* Nothing tells what a filter would have chosen from it, so only --exclude drops it. */
        pp_planned *planned = declare(self->plan, source, stem, "(load)");
        planned->error = problem;
        planned->killed = pp_job_was_killed(job);
        planned->output = pp_capture_text(&job->output);
        planned->selected = true;
        exclude(self, planned);
        self->unread |= planned->selected;
    }
    free(stem);
}

static int by_declaration(const void *left, const void *right) {
    const pp_planned *one = left, *other = right;
    if (one->source != other->source)
        return one->source < other->source ? -1 : 1;
    return (one->index > other->index) - (one->index < other->index);
}

/* "b/c" in a.lua and "c" in a/b.lua have one id. */
static void refuse_shared_ids(pp_plan *plan) {
    json_t *owners = json_object();
    for (size_t i = 0; i < plan->declared_count; i++) {
        pp_planned *planned = &plan->declared[i];
        for (const json_t *owner; (owner = json_object_get(owners, planned->id));) {
            const pp_source *first = plan->declared[json_integer_value(owner)].source;
            char *id = planned->id;
            if (!planned->error)
                planned->error = pp_format("%s and %s both declare the id '%s': rename one",
                                           pp_layout_shorten(first->path),
                                           pp_layout_shorten(planned->source->path), id);
            planned->id = pp_format("%s (duplicate)", id);
            free(id);
        }
        json_object_set_new(owners, planned->id, json_integer((json_int_t)i));
    }
    json_decref(owners);
}

/* Dealing cases out in turn spreads each slow file over all the shards. */
static void deal(pp_plan *plan, const pp_selection *selection) {
    plan->cases = pp_allocate(plan->declared_count, sizeof *plan->cases);
    for (size_t i = 0; i < plan->declared_count; i++) {
        pp_planned *planned = &plan->declared[i];
        if (!planned->selected)
            continue;
        planned->position = plan->selected_count++;
        if (!selection->shard_count ||
            planned->position % selection->shard_count == selection->shard_index - 1)
            plan->cases[plan->case_count++] = planned;
    }
}

static bool complain_of_selection(const pp_plan *plan, const pp_selection *selection) {
    const struct {
        const char *option;
        pp_words words;
    } lists[] = {{"--filter", selection->filters},
                 {"--exclude", selection->excludes},
                 {"--tag", selection->tags},
                 {"--clause", selection->clauses}};
    char *given;
    size_t length;
    FILE *stream = pp_text_stream(&given, &length);
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
        for (size_t i = 0; i < lists[list].words.count; i++)
            fprintf(stream, " %s '%s'", lists[list].option, lists[list].words.items[i]);
    }
    fclose(stream);
    if (plan->declared_count)
        pp_complain("no case matches%s", given);
    else
        pp_complain("no case is declared: the files only require each other");
    free(given);
    return false;
}

/* One misspelt word among several would quietly leave its cases out of every run. */
static bool check_each_matches(const char *option, pp_words words, json_t *matched) {
    bool all = true;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *known;
        if (json_object_get(matched, word))
            continue;
        pp_suggestion suggestion = {.wrong = word};
        json_t *flag;
        json_object_foreach(matched, known, flag) {
            pp_suggestion_offer(&suggestion, known);
        }
        bool is_glob = strcmp(option, "--filter") == 0 || strcmp(option, "--exclude") == 0;
        if (is_glob && !strchr(word, '*'))
            all = pp_complain("no case matches %s '%s'. A filter must match a whole id: try '*%s*'",
                              option, word, word);
        else if (strcmp(option, "--tag") == 0 && suggestion.nearest)
            all = pp_complain("no case matches --tag '%s'; the nearest is '%s'", word,
                              suggestion.nearest);
        else
            all = pp_complain("no case matches %s '%s'", option, word);
    }
    return all;
}

static bool check_selection(const listing *self) {
    if (self->unread || !self->plan->declared_count)
        return true;
    bool filters = check_each_matches("--filter", self->selection->filters, self->filters);
    filters &= check_each_matches("--exclude", self->selection->excludes, self->excludes);
    bool tags = check_each_matches("--tag", self->selection->tags, self->tags);
    return check_each_matches("--clause", self->selection->clauses, self->clauses) && filters &&
           tags;
}

static bool check_clauses(pp_words clauses) {
    size_t count;
    const pp_clause *known = pp_contract_clauses(&count);
    for (size_t i = 0; i < clauses.count; i++) {
        if (pp_contract_find(clauses.items[i]))
            continue;
        pp_suggestion suggestion = {.wrong = clauses.items[i]};
        for (size_t j = 0; j < count; j++)
            pp_suggestion_offer(&suggestion, known[j].id);
        return pp_complain("no clause is named '%s'; the nearest is '%s'", clauses.items[i],
                           suggestion.nearest ? suggestion.nearest : "");
    }
    return true;
}

bool pp_plan_list(pp_plan *plan, const pp_setup *setup, const pp_selection *selection) {
    if (!pp_setup_checks(setup) &&
        (!pp_sources_read_clauses(&plan->sources) || !check_clauses(selection->clauses)))
        return false;
    listing self = {plan,          selection,     0,     json_object(), json_object(),
                    json_object(), json_object(), false, false};
    pp_crew_client client = {.context = &self, .next = next_file, .ended = file_listed};
    bool listed = pp_crew_run(setup, (unsigned)MIN(setup->jobs, plan->sources.count), &client)
                      ? !self.refused && check_selection(&self)
                      : pp_complain("stopped before the scenario files were all read");
    json_decref(self.filters);
    json_decref(self.excludes);
    json_decref(self.tags);
    json_decref(self.clauses);
    if (!listed)
        return false;
    if (plan->declared_count)
        qsort(plan->declared, plan->declared_count, sizeof *plan->declared, by_declaration);
    refuse_shared_ids(plan);
    deal(plan, selection);
    return plan->selected_count || complain_of_selection(plan, selection);
}

bool pp_plan_make(pp_plan *plan, const pp_setup *setup, const pp_selection *selection) {
    *plan = (pp_plan){0};
    /* The checker lists the user's tests as if they were one file: the folder that it works in. */
    if (pp_setup_checks(setup)) {
        plan->sources = (pp_sources){pp_allocate(1, sizeof(pp_source)), 1};
        plan->sources.items->path = g_get_current_dir();
    } else if (!pp_discover(&plan->sources, selection->paths)) {
        return false;
    }
    return pp_plan_list(plan, setup, selection);
}

void pp_plan_free(pp_plan *plan) {
    for (size_t i = 0; i < plan->declared_count; i++) {
        free(plan->declared[i].id);
        free(plan->declared[i].error);
        free(plan->declared[i].output);
        json_decref(plan->declared[i].covers);
    }
    free(plan->declared);
    free(plan->cases);
    pp_sources_free(&plan->sources);
    *plan = (pp_plan){0};
}

void pp_selection_free(pp_selection *selection) {
    free(selection->paths.items);
    free(selection->filters.items);
    free(selection->excludes.items);
    free(selection->tags.items);
    free(selection->clauses.items);
}

/* The logs of several backends may be merged into one folder. */
static uint64_t log_key(const pp_planned *planned, const pp_setup *setup, uint64_t round) {
    uint64_t key = XXH64(setup->backend, strlen(setup->backend), round);
    for (size_t i = 0; i < setup->options.count; i++)
        key = XXH64(setup->options.items[i], strlen(setup->options.items[i]), key);
    return XXH64(planned->id, strlen(planned->id), key);
}

pp_task pp_plan_task(const pp_planned *planned, const pp_setup *setup, uint64_t round) {
    return (pp_task){
        .request.kind = planned->file_cases == 1 && round == 0 && !pp_setup_checks(setup)
                            ? PP_REQUEST_LOAD_AND_RUN
                            : PP_REQUEST_RUN,
        .request.file_cases = planned->file_cases,
        .request.index = planned->index,
        .request.name_hash = planned->name_hash,
        /* Hashing keeps runs with neighbouring seeds from repeating each other's rounds. */
        .request.seed = round ? XXH64("", 0, setup->seed ^ round << 32) >> 1 : setup->seed,
        .request.timeout = pp_setup_case_timeout(setup, planned->timeout),
        .file = pp_layout_shorten(planned->source->path),
        .log_key = log_key(planned, setup, round),
        .round = round,
    };
}
