#include "model/program_trials.h"

#include "explore/portfolio.h"
#include "loader/own_api.h"
#include "lua/binding.h"
#include "lua/state.h"
#include "model/performance.h"
#include "probe/cheap_forks.h"
#include "probe/coverage.h"
#include "probe/crash.h"
#include "text/name_hash.h"
#include "trial/kept_findings.h"
#include "trial/warmth.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    WARM_STATES = 7,
    MOST_FACTS = 256 + 2 * PP_OWN_MOST_NAMES,
    /* The portfolio turns to deep strategies after this many schedules of one body. */
    SHALLOW_SCHEDULES = 256
};

/* What this process and its trials tell each other. */
typedef struct mailbox {
    bool counted;
    bool charged;  /* by t:charge: the failure, if there is one */
    size_t length; /* of the source; 0 asks for a survey */
    char source[PP_FINDING_PROGRAM];
    char warm_up[PP_FINDING_PROGRAM];
    /* The survey's answers. */
    char prefix[PP_OWN_NAME_BYTES]; /* of the backend's own API, if it has one */
    size_t fact_count;
    struct fact {
        char name[PP_OWN_NAME_BYTES];
        bool is_bound, holds;
        uint64_t value;
    } facts[MOST_FACTS];
    pp_coverage coverage;
} mailbox;

static struct {
    mailbox *mail;
    pp_handle *model;
    pp_trial_series series;
    pp_exploration exploration;
    pp_portfolio portfolio;
    pp_kept_findings kept;
} bench;

static struct fact *add_fact(const char *name, bool is_bound) {
    struct fact *fact = &bench.mail->facts[MIN(bench.mail->fact_count, MOST_FACTS - 1)];
    bench.mail->fact_count++;
    *fact = (struct fact){.is_bound = is_bound};
    snprintf(fact->name, sizeof fact->name, "%s", name);
    return fact;
}

static void survey_capabilities(const char *const *names) {
    for (; names && *names; names++)
        add_fact(*names, false)->holds = pp_capability_holds(*names);
}

/* Only a trial may call into the backend. */
static void survey(void) {
    bench.mail->fact_count = 0;
    survey_capabilities(pp_loader_capabilities());
    for (const pp_extension *each = pp_extensions(); each; each = each->next)
        survey_capabilities(each->capabilities);
    for (const char *const *name = pp_loader_bounds(); *name; name++) {
        struct fact *fact = add_fact(*name, true);
        fact->holds = pp_loader_bound(*name, &fact->value);
    }
    const char *prefix = pp_own_api_get()->declared.prefix;
    snprintf(bench.mail->prefix, sizeof bench.mail->prefix, "%s", prefix ? prefix : "");
}

static int perform(lua_State *L) {
    mailbox *mail = bench.mail;
    bool rehearses = pp_warmth_is_rehearsing();
    const char *source = rehearses ? mail->warm_up : mail->source;
    size_t length = rehearses ? strlen(source) : mail->length;
    if (length == 0) {
        survey();
        return 0;
    }
    bool counted = mail->counted && pp_current_run.repetition == 0 && !rehearses;
    pp_performance_count(counted ? pp_current_run.outcome->goals : NULL);
    pp_performance_note_charges(&mail->charged);
    pp_coverage_map = counted ? &mail->coverage : NULL;
    pp_state_seed(L, pp_current_run.settings.seed, 0);
    if (luaL_loadbufferx(L, source, length, "=the program", "t") != LUA_OK)
        return lua_error(L);
    pp_handle_push(L, bench.model);
    pp_context_push(L);
    lua_call(L, 2, 0);
    return 0;
}

static void set_text(lua_State *L, const char *name, const char *text, size_t size) {
    lua_pushlstring(L, text, strnlen(text, size));
    lua_setfield(L, -2, name);
}

/* Pushes a pp.Finding, or nil. */
static void push_finding(lua_State *L, const pp_finding *found) {
    if (found->kind == PP_FINDING_NONE) {
        lua_pushnil(L);
        return;
    }
    lua_newtable(L);
    pp_finding_copy(lua_newuserdatauv(L, sizeof *found, 0), found);
    lua_setfield(L, -2, "record");
    lua_pushstring(L, pp_finding_kind_name(found->kind));
    lua_setfield(L, -2, "kind");
    set_text(L, "clause", found->clause, sizeof found->clause);
    set_text(L, "location", found->location, sizeof found->location);
    set_text(L, "schedule", found->replay, sizeof found->replay);
    pp_field_set_boolean(L, "faulted", bench.series.trial.child->fault_fired);
    pp_field_set_boolean(L, "of_memory_model", found->kind == PP_FINDING_RACE || found->stale);
    pp_field_set_boolean(L, "charged", bench.mail->charged);
    pp_field_set_integer(L, "frame", (lua_Integer)pp_finding_innermost_frame(found));
}

static pp_exploration_summary run_schedules(lua_State *L, int how) {
    pp_exploration *exploration = &bench.exploration;
    const char *replay = pp_field_string(L, how, "replay", NULL);
    const char *shrink = pp_field_string(L, how, "shrink", NULL);
    exploration->schedules = (uint64_t)pp_field_integer(L, how, "schedules", 0, 0, INT32_MAX);
    exploration->seconds = pp_field_number(L, how, "seconds", 0, 0, 1e9);
    bench.portfolio.seed++;
    bench.portfolio.planned %= SHALLOW_SCHEDULES;
    if (replay)
        return pp_explore_replay(exploration, replay);
    if (!shrink)
        return exploration->schedules ? pp_explore(exploration) : pp_explore_once(exploration);
    pp_explore_shrink(exploration, shrink);
    return (pp_exploration_summary){0};
}

static void post(lua_State *L, int source, int how) {
    pp_trial *trial = &bench.series.trial;
    const char *text = luaL_checklstring(L, source, &bench.mail->length);
    luaL_argcheck(L, bench.mail->length < sizeof bench.mail->source, source, "too long");
    memcpy(bench.mail->source, text, bench.mail->length);
    bench.mail->counted = pp_field_boolean(L, how, "counted", false);
    trial->outcome->hurried = pp_field_boolean(L, how, "hurried", false);
    trial->jitter = (uint64_t)pp_field_integer(L, how, "jitter", 0, 0, LUA_MAXINTEGER);
    trial->timeout = pp_field_number(L, how, "timeout", trial->plan->timeout, 0, 1e9);
}

static int run(lua_State *L) {
    pp_trial *trial = &bench.series.trial;
    pp_child *child = trial->child;
    uint32_t places = bench.mail->coverage.places;
    pp_exploration_summary summary = {0};
    post(L, 1, 2);
    child->fault_fired = 0;
    bench.mail->charged = false;
    if (pp_field_boolean(L, 2, "scheduled", false))
        summary = run_schedules(L, 2);
    else if (bench.mail->counted)
        pp_trial_run_in_series(&bench.series);
    else
        pp_trial_run(trial);
    /* A failure ends the sharing of a process only for its own program. */
    if (pp_finding_is_failure(child->finding.kind))
        bench.series.credit = PP_SERIES_CREDIT;
    if (bench.mail->counted) {
        trial->outcome->schedules += summary.schedules;
        trial->outcome->distinct_schedules += summary.distinct;
        trial->outcome->threads = MAX(trial->outcome->threads, summary.threads);
    }
    push_finding(L, &child->finding);
    lua_createtable(L, 0, 5);
    pp_field_set_boolean(L, "is_new", bench.mail->coverage.places != places);
    pp_field_set_boolean(L, "faulted", child->fault_fired);
    pp_field_set_integer(L, "threads", summary.threads);
    pp_field_set_integer(L, "schedules", (lua_Integer)summary.schedules);
    lua_pushnumber(L, child->seconds);
    lua_setfield(L, -2, "seconds");
    return 2;
}

static int warm_up(lua_State *L) {
    pp_trial *trial = &bench.series.trial;
    snprintf(bench.mail->warm_up, sizeof bench.mail->warm_up, "%s", luaL_checkstring(L, 1));
    trial->warm = pp_field_boolean(L, 2, "surely", false) ||
                  pp_warmth_pays(trial, pp_field_boolean(L, 2, "scheduled", false));
    bench.series.credit = PP_SERIES_CREDIT;
    lua_pushboolean(L, trial->warm);
    return 1;
}

/* For a debugger, which stays with this process. */
static int run_here(lua_State *L) {
    pp_trial *trial = &bench.series.trial;
    const char *schedule = pp_field_string(L, 2, "replay", NULL);
    post(L, 1, 2);
    trial->child = NULL;
    pp_finding_trap();
    pp_exploration exploration = pp_trial_exploration(trial);
    if (schedule)
        pp_explore_replay(&exploration, schedule);
    else
        pp_trial_run(trial);
    pp_finding_leave(0);
}

static int push_facts(lua_State *L) {
    lua_newtable(L);
    lua_newtable(L);
    for (size_t i = 0; i < MIN(bench.mail->fact_count, MOST_FACTS); i++) {
        const struct fact *fact = &bench.mail->facts[i];
        if (fact->holds)
            lua_pushinteger(L, (lua_Integer)MIN(fact->value, (uint64_t)LUA_MAXINTEGER));
        else
            lua_pushboolean(L, false);
        lua_setfield(L, fact->is_bound ? -2 : -3, fact->name);
    }
    lua_pushstring(L, bench.mail->prefix);
    return 3;
}

static int use_model(lua_State *L) {
    bench.model = pp_handle_check(L, 1, NULL);
    pp_performance_warm(bench.model, WARM_STATES);
    pp_cheap_forks_prepare();
    return 0;
}

static int watch(lua_State *L) {
    pp_goal *goal = &pp_current_run.outcome->goals[pp_check_range(L, 1, 1, PP_OUTCOME_GOALS) - 1];
    snprintf(goal->name, sizeof goal->name, "%s", luaL_checkstring(L, 2));
    goal->is_state = lua_toboolean(L, 3);
    return 0;
}

static int was_reached(lua_State *L) {
    lua_pushboolean(
        L, pp_current_run.outcome->goals[pp_check_range(L, 1, 1, PP_OUTCOME_GOALS) - 1].count > 0);
    return 1;
}

static int leave_untested(lua_State *L) {
    pp_outcome *outcome = pp_current_run.outcome;
    snprintf(outcome->untested, sizeof outcome->untested, "%s", luaL_checkstring(L, 1));
    return 0;
}

static int keep(lua_State *L) {
    lua_getfield(L, 1, "record");
    pp_finding *found = lua_touserdata(L, -1);
    snprintf(found->replay, sizeof found->replay, "%s", pp_field_string(L, 2, "token", ""));
    snprintf(found->program, sizeof found->program, "%s", pp_field_string(L, 2, "program", ""));
    found->program_length = (uint32_t)strlen(found->program);
    const char *remark = pp_field_string(L, 2, "remark", NULL);
    if (remark)
        pp_finding_append(found, "%s", remark);
    pp_kept_add(&bench.kept, found, (pp_fault_point){0});
    return 0;
}

static void conclude(pp_finding_kind kind, const char *message) {
    pp_finding *found = &bench.series.trial.child->finding;
    pp_finding_clear(found);
    pp_finding_set(found, kind, "%s", message);
    pp_kept_add(&bench.kept, found, (pp_fault_point){0});
}

static int doubt(lua_State *L) {
    conclude(PP_FINDING_INCONCLUSIVE, luaL_checkstring(L, 1));
    return 0;
}

static int skip(lua_State *L) {
    conclude(PP_FINDING_SKIP, luaL_checkstring(L, 1));
    return 0;
}

static int account(lua_State *L) {
    pp_outcome *outcome = pp_current_run.outcome;
    outcome->programs = (uint64_t)luaL_checkinteger(L, 1);
    outcome->programs_left_out = (uint64_t)luaL_checkinteger(L, 2);
    outcome->free_runs = (uint64_t)luaL_checkinteger(L, 3);
    return 0;
}

/* Waiting for a real device takes no processor time, so there the clock counts. It counts for a
 * fifth, since each program must first start the driver and make its contexts. */
static int seconds_used(lua_State *L) {
    bool on_hardware = pp_current_run.settings.system_driver && pp_current_run.api;
    lua_pushnumber(L, on_hardware ? pp_run_now() / 5 : pp_explore_seconds_used(&bench.exploration));
    return 1;
}

static int is_winding_up(lua_State *L) {
    lua_pushboolean(L, pp_current_run.outcome->winding_up);
    return 1;
}

static void set_string(lua_State *L, const char *name, const char *text) {
    lua_pushstring(L, text);
    lua_setfield(L, -2, name);
}

static void set_real_path(lua_State *L, const char *name, const char *path) {
    char real[PATH_MAX];
    set_string(L, name, realpath(path, real) ? real : path);
}

static void push_trials(lua_State *L, const pp_case_plan *plan, const char *path) {
    static const luaL_Reg functions[] = {{"run", run},
                                         {"run_here", run_here},
                                         {"warm_up", warm_up},
                                         {"facts", push_facts},
                                         {"use", use_model},
                                         {"watch", watch},
                                         {"was_reached", was_reached},
                                         {"leave_untested", leave_untested},
                                         {"keep", keep},
                                         {"doubt", doubt},
                                         {"skip", skip},
                                         {"is_winding_up", is_winding_up},
                                         {"account", account},
                                         {"seconds_used", seconds_used},
                                         {0}};
    const pp_script_settings *settings = &pp_current_run.settings;
    bool campaign = plan->replay && strcmp(plan->replay, PP_SOAK) == 0;
    luaL_newlib(L, functions);
    set_real_path(L, "path", path);
    set_real_path(L, "suite", settings->suite);
    set_string(L, "corpus", *settings->corpus ? settings->corpus : NULL);
    set_string(L, "replay", plan->replay && *plan->replay && !campaign ? plan->replay : NULL);
    lua_pushnumber(L, plan->timeout);
    lua_setfield(L, -2, "timeout");
    pp_field_set_boolean(L, "campaign", campaign);
    pp_field_set_boolean(L, "debugged", plan->trap);
    pp_field_set_boolean(L, "nightly", plan->profile == PP_PROFILE_NIGHTLY);
    pp_field_set_boolean(L, "injects", !settings->no_sweep);
    pp_field_set_boolean(L, "shrinks", !settings->no_shrink);
#ifdef PP_SANITIZED
    pp_field_set_boolean(L, "sanitized", true);
#else
    pp_field_set_boolean(L, "can_schedule", !plan->no_scheduler);
#endif
}

static void search(lua_State *L, pp_trial *trial, const char *path) {
    size_t length;
    const char *name = lua_tolstring(L, 3, &length);
    uint64_t name_hash = pp_name_hash(name, length);
    pp_state_seed(L, trial->plan->seed, name_hash);
    /* No plain run of a program has shown whether the backend has caches to fill. */
    trial->outcome->keeps_state = true;
    trial->outcome->worth_waiting = true;
    trial->child = pp_child_share(sizeof *trial->child);
    /* Or a few hangs would take all the time that the case has for its other programs. */
    trial->child->ends_stalls = true;
    bench.mail = pp_child_share(sizeof *bench.mail);
    bench.kept.outcome = trial->outcome;
    bench.portfolio.seed = pp_mix(trial->plan->seed, name_hash);
    bench.series = (pp_trial_series){*trial, PP_SERIES_CREDIT};
    bench.exploration = pp_trial_exploration(&bench.series.trial);
    bench.exploration.memory = pp_warmth_schedule();
    bench.exploration.portfolio = &bench.portfolio;
    pp_trial_share_process(&bench.exploration, &bench.series);

    lua_settop(L, 3);
    push_trials(L, trial->plan, path);
    lua_insert(L, 2);
    if (lua_pcall(L, 3, 0, 0) != LUA_OK)
        conclude(PP_FINDING_ERROR, luaL_tolstring(L, -1, NULL));
    pp_child_dismiss(trial->child);
}

const pp_generator pp_program_generator = {search, perform};
