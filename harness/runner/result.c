#include "runner/result.h"

#include "contract/contract.h"
#include "reports/cause.h"
#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "runner/replay_token.h"

#include <glib.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>

json_t *pp_result_new(const pp_planned *planned) {
    return json_pack("{ss ss ss}", "type", "result", "id", planned->id, "status", "not-run");
}

/* Takes `message`. */
static json_t *new_finding(pp_finding_kind kind, char *message) {
    json_t *finding = json_pack("{ss so}", "kind", pp_finding_kind_name(kind), "message",
                                pp_printable_json(message));
    free(message);
    return finding;
}

/* For a process that left no finding of its own. Returns null if it passed. */
static json_t *explain_ending(const pp_job *job) {
    int status = job->reply.wait_status;
    if (job->ending == PP_JOB_REPLIED && job->outcome->finished && status == 0)
        return NULL;
    if (job->reply.timed_out)
        return new_finding(PP_FINDING_TIMEOUT, pp_copy("timed out, and gave no stacks when asked"));
    char *how = pp_describe_wait_status(status);
    const char *who = job->ending == PP_JOB_DIED ? "worker" : "process";
    json_t *finding =
        pp_job_was_killed(job)
            ? new_finding(PP_FINDING_NOT_RUN,
                          pp_format("the case's %s %s from outside: by a person, a batch system or "
                                    "a limit, or because the machine ran out of memory",
                                    who, how))
            : new_finding(PP_FINDING_CRASH,
                          pp_format("the case's %s %s before the case's end", who, how));
    free(how);
    return finding;
}

typedef struct run_findings {
    const pp_setup *setup;
    const pp_planned *planned;
    uint64_t round;
    double timeout;
    json_t *list;
} run_findings;

/* The signal handler that reports a timeout does not know the limit. */
static void name_limit(json_t *finding, double seconds, bool of_scenario) {
    const char *message = pp_field_text(finding, "message");
    json_object_set_new(
        finding, "message",
        json_sprintf(
            "%s%s after %g s\nif it is only slow, raise the limit with --timeout SECONDS%s",
            message, g_str_has_suffix(message, "timed out") ? "" : ",", seconds,
            of_scenario ? " or the scenario's `timeout`" : ""));
}

static bool is_should(const json_t *finding) {
    const pp_clause *clause = pp_contract_find(pp_field_text(finding, "clause"));
    return clause && !clause->must;
}

/* The clauses on failure are all MUSTs, and a fault must not make one of what is only advised. */
static void charge_to_call(json_t *finding) {
    json_t *refusal = json_object_get(finding, "refusal");
    json_t *clause = json_object_get(refusal, "clause");
    if (clause && !is_should(finding) && !pp_field_is(finding, "clause", pp_json_text(clause))) {
        json_object_set_new(finding, "noticed", json_string(pp_field_text(finding, "clause")));
        json_object_set(finding, "clause", clause);
    }
    json_object_del(refusal, "clause");
}

/* Takes `finding`, and gives it its clause, fault and token. */
static void add_finding(const run_findings *run, json_t *finding, const char *trial) {
    if (pp_field_is(finding, "kind", "timeout"))
        name_limit(finding, run->timeout, !pp_setup_checks(run->setup));
    if (strncmp(trial, PP_EXPLORED, strlen(PP_EXPLORED)) == 0)
        json_object_set_new(finding, "explored", json_true());
    json_t *first_clause = json_array_get(run->planned->covers, 0);
    if (pp_finding_blames_backend(finding) && first_clause && !json_object_get(finding, "clause"))
        json_object_set(finding, "clause", first_clause);
    if (pp_finding_blames_backend(finding)) {
        charge_to_call(finding);
        g_autofree char *name = pp_cause_find(finding, run->planned->id, is_should(finding)).name;
        json_object_set_new(finding, "fault", pp_printable_json(name));
    }
    if (!pp_field_is(finding, "kind", "skip")) {
        char *token = pp_token_encode(run->setup, run->planned, run->round, trial);
        json_object_set_new(finding, "replay", pp_printable_json(token));
        free(token);
    }
    json_array_append_new(run->list, finding);
}

static void collect_findings(const run_findings *run, const pp_job *job) {
    if ((job->loading || job->reply.refused) && !pp_job_was_killed(job)) {
        add_finding(run, new_finding(PP_FINDING_ERROR, pp_job_problem(job, job->task.file)), "");
        return;
    }
    const pp_finding *findings = job->outcome->findings;
    size_t count = 0;
    for (; count < PP_OUTCOME_FINDINGS && findings[count].kind != PP_FINDING_NONE; count++) {
        char *trial = pp_allocated(strndup(findings[count].replay, sizeof findings->replay));
        add_finding(run, pp_finding_to_json(&findings[count]), trial);
        free(trial);
    }
    /* A baseline may expect what was found so far, and must not make a pass of half a case. */
    bool cut_short = pp_job_was_killed(job) && !job->outcome->finished;
    json_t *ending = count && !cut_short ? NULL : explain_ending(job);
    if (ending)
        add_finding(run, ending, "");
}

static void add_count(json_t *result, const char *key, uint64_t more) {
    if (more)
        json_object_set_new(
            result, key, json_integer((json_int_t)pp_field_count(result, key) + (json_int_t)more));
}

/* Later runs add only failures of a new kind or place, and past a number of them only those of a
 * new kind, clause or fault, so a result stays small however often it fails. */
static bool merge_findings(json_t *result, json_t *found) {
    json_t *held = json_object_get(result, "findings");
    size_t before = json_array_size(held);
    if (!held && json_array_size(found))
        json_object_set(result, "findings", found);
    for (size_t i = 0; held && i < json_array_size(found); i++) {
        json_t *finding = json_array_get(found, i);
        if (pp_findings_hold_like(held, finding, PP_ALIKE_IN_LINE))
            continue;
        if (json_array_size(held) < PP_OUTCOME_FINDINGS ||
            !pp_findings_hold_like(held, finding, PP_ALIKE_IN_FAULT))
            json_array_append(held, finding);
        else
            add_count(result, "findings_left_out", 1);
    }
    return json_array_size(json_object_get(result, "findings")) > before;
}

static json_t *series_to_json(const pp_series *series) {
    json_t *points = json_array();
    for (uint32_t i = 0; i < MIN(series->length, PP_SERIES_POINTS); i++)
        json_array_append_new(points, json_pack("[II]", (json_int_t)series->points[i].operations,
                                                (json_int_t)series->points[i].live));
    char *name = pp_printable_text(series->name, strnlen(series->name, sizeof series->name));
    json_t *record = json_pack("{ss so}", "name", name, "points", points);
    free(name);
    return record;
}

static void add_goals(json_t *result, const pp_goal *goals) {
    for (const pp_goal *goal = goals; goal < goals + PP_OUTCOME_GOALS; goal++) {
        if (!*goal->name)
            continue;
        const char *list = goal->is_state ? "states" : "operations";
        if (!json_object_get(result, list))
            json_object_set_new(result, list, json_object());
        json_t *counts = json_object_get(result, list);
        char *name = pp_printable_text(goal->name, strnlen(goal->name, sizeof goal->name));
        uint64_t count = pp_field_count(counts, name) + goal->count;
        json_object_set_new(counts, name, json_integer((json_int_t)count));
        free(name);
    }
}

static void set_untested(json_t *result, const pp_outcome *outcome) {
    g_autofree char *text =
        pp_printable_text(outcome->untested, strnlen(outcome->untested, sizeof outcome->untested));
    g_auto(GStrv) clauses = g_strsplit(text, " ", 0);
    json_t *list = json_array();
    for (char **clause = clauses; *clause; clause++)
        json_array_append_new(list, json_string(*clause));
    json_object_set_new(result, "untested", list);
}

static void add_figures(json_t *result, const pp_job *job) {
    const pp_outcome *outcome = job->outcome;
    double seconds = pp_field_number(result, "seconds") + job->seconds;
    json_object_set_new(result, "seconds", json_real((double)(int64_t)(seconds * 1e6) / 1e6));
    add_count(result, "fault_points", outcome->fault_points);
    add_count(result, "clean_ends", outcome->clean_ends);
    add_count(result, "fault_points_left_out", outcome->points_left_out);
    add_count(result, "findings_left_out", outcome->findings_left_out);
    add_count(result, "programs", outcome->programs);
    add_count(result, "programs_left_out", outcome->programs_left_out);
    if (outcome->programs)
        add_goals(result, outcome->goals);
    if (*outcome->untested)
        set_untested(result, outcome);
    if (outcome->owner_loaded || outcome->owner_missed)
        json_object_set_new(result, "owner_loaded", json_boolean(outcome->owner_loaded));
    add_count(result, "free_runs", outcome->free_runs);
    add_count(result, "schedules", outcome->schedules);
    if (outcome->schedules_wanted)
        add_count(result, "schedules_left_out", outcome->schedules_wanted - outcome->schedules);
    add_count(result, "distinct_schedules", outcome->distinct_schedules);
    if (outcome->threads > pp_field_count(result, "threads"))
        json_object_set_new(result, "threads", json_integer(outcome->threads));
}

/* The output and series that are kept are those of one run. */
static void keep_evidence(json_t *result, const pp_job *job) {
    json_object_del(result, "output");
    json_object_del(result, "log");
    json_object_del(result, "series");
    if (job->output.length) {
        char *output = pp_capture_text(&job->output);
        json_object_set_new(result, "output", json_string(output));
        free(output);
    }
    if (job->output.log_name && !job->output.log_error)
        json_object_set_new(result, "log", json_string(job->output.log_name));
    for (uint32_t i = 0; i < MIN(job->outcome->series_count, PP_OUTCOME_SERIES); i++) {
        if (i == 0)
            json_object_set_new(result, "series", json_array());
        json_array_append_new(json_object_get(result, "series"),
                              series_to_json(&job->outcome->series[i]));
    }
}

static bool has_failure(const json_t *findings) {
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (pp_finding_blames_backend(finding) || pp_field_is(finding, "kind", "error"))
            return true;
    }
    return false;
}

/* A case may skip on some seeds only, and is then judged by its other runs. Returns whether this
 * run is the first of those, or the first of all. */
static bool count_run(json_t *result, json_t *found) {
    bool skipped = pp_field_is(json_array_get(found, 0), "kind", "skip");
    bool judged = pp_result_judged_runs(result) > 0;
    bool first = skipped ? !pp_field_count(result, "runs") : !judged;
    if (first)
        json_object_del(result, "findings");
    else if (skipped)
        json_array_clear(found);
    add_count(result, "runs", 1);
    add_count(result, "skips", skipped);
    add_count(result, "failures", has_failure(found));
    return first;
}

bool pp_result_add_run(json_t *result, const pp_setup *setup, const pp_planned *planned,
                       const pp_job *job) {
    run_findings run = {setup, planned, job ? job->task.round : 0,
                        job ? job->task.request.timeout : 0, json_array()};
    if (job)
        collect_findings(&run, job);
    else
        add_finding(&run,
                    new_finding(planned->killed ? PP_FINDING_NOT_RUN : PP_FINDING_ERROR,
                                pp_copy(planned->error)),
                    "");
    bool first = count_run(result, run.list), news = merge_findings(result, run.list);
    news |= first && pp_field_count(result, "runs") > 1;
    if (job)
        add_figures(result, job);
    if (job && (first || news))
        keep_evidence(result, job);
    if (!job && planned->output && *planned->output)
        json_object_set_new(result, "output", json_string(planned->output));
    json_decref(run.list);
    return news;
}

static pp_case_status status_of(json_t *finding, const json_t *result,
                                const pp_baseline *baseline) {
    static const pp_case_status by_kind[] = {
        [PP_FINDING_NONE] = PP_CASE_ERROR,      [PP_FINDING_SKIP] = PP_CASE_SKIP,
        [PP_FINDING_NOT_RUN] = PP_CASE_NOT_RUN, [PP_FINDING_INCONCLUSIVE] = PP_CASE_INCONCLUSIVE,
        [PP_FINDING_CHECK] = PP_CASE_FAIL,      [PP_FINDING_LEAK] = PP_CASE_FAIL,
        [PP_FINDING_DEADLOCK] = PP_CASE_FAIL,   [PP_FINDING_VIOLATION] = PP_CASE_FAIL,
        [PP_FINDING_CRASH] = PP_CASE_CRASH,     [PP_FINDING_TIMEOUT] = PP_CASE_TIMEOUT,
        [PP_FINDING_ERROR] = PP_CASE_ERROR,     [PP_FINDING_RACE] = PP_CASE_FAIL,
    };
    pp_finding_kind kind = pp_finding_kind_parse(pp_field_text(finding, "kind"));
    const pp_baseline_entry *entry =
        baseline ? pp_baseline_expects(baseline, result, finding) : NULL;
    json_object_del(finding, "expected");
    if (entry) {
        json_object_set_new(finding, "expected", pp_printable_json(entry->reason));
        return PP_CASE_EXPECTED_FAIL;
    }
    bool mild = pp_finding_blames_backend(finding) && !pp_finding_is_undefined(finding) &&
                is_should(finding);
    return mild ? PP_CASE_WARN : by_kind[kind];
}

/* The gravest finding decides the status. */
static int gravity(pp_case_status status) {
    static const int order[PP_CASE_STATUS_COUNT] = {
        [PP_CASE_SKIP] = 1,         [PP_CASE_EXPECTED_FAIL] = 2, [PP_CASE_WARN] = 3,
        [PP_CASE_INCONCLUSIVE] = 4, [PP_CASE_NOT_RUN] = 5,       [PP_CASE_FAIL] = 6,
        [PP_CASE_TIMEOUT] = 6,      [PP_CASE_CRASH] = 6,         [PP_CASE_ERROR] = 7,
    };
    return order[status];
}

/* Reports lead with the first finding, so the one that decides is moved there. */
static pp_case_status judge_findings(json_t *result, const pp_baseline *baseline) {
    json_t *findings = json_object_get(result, "findings");
    pp_case_status status = PP_CASE_PASS;
    size_t deciding = 0;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        pp_case_status each = status_of(json_array_get(findings, i), result, baseline);
        if (gravity(each) > gravity(status)) {
            status = each;
            deciding = i;
        }
    }
    if (deciding) {
        json_array_insert(findings, 0, json_array_get(findings, deciding));
        json_array_remove(findings, deciding + 1);
    }
    return status;
}

pp_case_status pp_result_judge(json_t *result, const pp_baseline *baseline) {
    const char *id = pp_field_text(result, "id");
    pp_case_status status = judge_findings(result, baseline);
    json_object_del(result, "reason");
    const pp_baseline_entry *entry =
        status == PP_CASE_PASS && baseline ? pp_baseline_demands(baseline, id) : NULL;
    if (entry) {
        char *reason = pp_format("it passed, but %s:%zu expects it to fail: %s", baseline->path,
                                 entry->line, entry->text);
        json_object_set_new(result, "reason", pp_printable_json(reason));
        free(reason);
        status = PP_CASE_UNEXPECTED_PASS;
    }
    json_object_set_new(result, "status", json_string(pp_case_status_name(status)));
    return status;
}
