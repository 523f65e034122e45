#include "check/program.h"

#include "check/gtest.h"
#include "check/undo.h"
#include "probe/interpose/machine_fault.h"
#include "trial/stall.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    OUTPUT_SHOWN = 8192,
    MOST_PROCESSES_TRIED = 16,
};

G_GNUC_PRINTF(2, 3) static bool give_up(pp_program *program, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    program->problem = g_strdup_printf("%s %s", program->server.test->command[0], text);
    program->abandoned = true;
    return false;
}

static bool do_without_probe(pp_program *program, const char *objection) {
    program->objection = objection;
    program->server.bare = true;
    return !program->needs_probe || give_up(program, "%s", objection);
}

bool pp_program_open(pp_program *program) {
    pp_server *server = &program->server;
    const pp_test *test = server->test;
    server->input = program->input ? program->input->file : open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (!(program->path = pp_test_find_program(test)) || server->input < 0 ||
        !pp_server_open(server))
        return give_up(program, "cannot be run: %s", strerror(errno));
    server->link->errand.logs_changes = true;
    server->link->errand.explains_exit = test->will_fail || pp_test_has_patterns(test);
    program->executable = pp_executable_inspect(program->path);
    program->is_gtest = test->selects_gtest || program->executable.has_gtest;
    server->link->errand.has_death_tests = program->is_gtest;
    return !program->executable.objection || server->bare ||
           do_without_probe(program, program->executable.objection);
}

void pp_program_close(pp_program *program) {
    pp_server_stop(&program->server);
    if (program->input)
        pp_input_rewind(program->input);
}

void pp_program_set_flag(pp_program *program, char *flag) {
    pp_server_stop(&program->server);
    g_free(program->flag);
    program->flag = flag;
}

/* The children are reaped only at the end, and count against a limit until then. */
static bool machine_has_room(unsigned processes) {
    pid_t children[MOST_PROCESSES_TRIED];
    unsigned count = 0, wanted = MIN(processes, MOST_PROCESSES_TRIED);
    for (; count < wanted && (children[count] = fork()) >= 0; count++)
        if (children[count] == 0)
            pp_finding_leave(EXIT_SUCCESS);
    for (unsigned index = 0; index < count; index++)
        TEMP_FAILURE_RETRY(waitpid(children[index], NULL, 0));
    return count == wanted;
}

static void rephrase(pp_finding *finding, pp_finding_kind kind, const char *message) {
    if (finding->kind == PP_FINDING_NONE)
        pp_finding_set(finding, kind, "%s", message);
    g_strlcpy(finding->message, message, sizeof finding->message);
    finding->kind = kind;
}

static pp_test_verdict judge_exit(const pp_program *program, int status, char **reason) {
    const pp_server *server = &program->server;
    const pp_errand *errand = &server->link->errand;
    /* An error is a right answer to a fault. */
    if (server->link->news.fault_fired)
        return PP_TEST_PASSED;
    bool may_skip = program->is_gtest && !program->trials && !errand->scheduled;
    g_autofree char *output =
        pp_server_output(server, may_skip || pp_test_has_patterns(server->test) ? SIZE_MAX : 0);
    pp_test_verdict verdict = pp_test_judge(server->test, status, output, reason);
    if (verdict != PP_TEST_FAILED && may_skip && status == 0) {
        char *own = NULL;
        if (pp_gtest_judge(output, &own) == PP_TEST_SKIPPED) {
            g_free(*reason);
            *reason = own;
            return PP_TEST_SKIPPED;
        }
    }
    return verdict == PP_TEST_SKIPPED && program->trials ? PP_TEST_PASSED : verdict;
}

/* How a child ends is for its parent to judge, and a copy of the parent may be meant to die of
 * anything. */
static bool child_speaks_for_itself(const pp_link *link) {
    pp_finding_kind kind = link->child_finding.kind;
    if (link->news.child_is_kin && kind == PP_FINDING_VIOLATION)
        return false;
    return kind != PP_FINDING_NONE && kind != PP_FINDING_CHECK && kind != PP_FINDING_CRASH;
}

/* A wrapper may expect its program to crash, but not to crash only now and then. */
static void judge_hidden_crash(pp_program *program, pp_finding *finding) {
    const pp_link *link = program->server.link;
    bool told = link->child_finding.kind == PP_FINDING_CRASH && !link->news.child_is_kin;
    if ((!told && !link->news.child_crashed) || program->expects_crash)
        return;
    if (!program->trials) {
        program->expects_crash = true;
        if (link->news.threaded_children.count)
            pp_outcome_doubt(program->server.outcome,
                             "a program with threads crashed, and the wrapper that ran it passed");
        return;
    }
    if (told)
        pp_finding_copy(finding, &link->child_finding);
    else
        pp_finding_set(finding, PP_FINDING_CRASH, "a child process crashed");
    pp_finding_append(finding, "the wrapper passed all the same, but its first run had no crash");
}

static void judge_status(pp_program *program, int status, pp_finding *finding) {
    const pp_link *link = program->server.link;
    g_autofree char *reason = NULL;
    pp_test_verdict verdict = judge_exit(program, status, &reason);
    if (verdict != PP_TEST_FAILED) {
        if (finding->kind == PP_FINDING_CHECK || verdict == PP_TEST_SKIPPED)
            pp_finding_clear(finding);
        if (verdict == PP_TEST_SKIPPED)
            pp_finding_set(finding, PP_FINDING_SKIP, "%s", reason);
        else if (finding->kind == PP_FINDING_NONE)
            judge_hidden_crash(program, finding);
    } else if (link->child_finding.kind != PP_FINDING_NONE &&
               link->child_finding.kind != PP_FINDING_LEAK &&
               (!link->news.child_is_kin || !link->news.threads)) {
        pp_finding_copy(finding, &link->child_finding);
        pp_finding_append(finding, "that was a child process; the first one then %s%s",
                          status ? "" : "failed: ", reason);
    } else {
        if (finding->kind == PP_FINDING_LEAK)
            pp_finding_clear(finding);
        rephrase(finding, PP_FINDING_CHECK, reason);
        if (program->is_gtest && status) {
            g_autofree char *output = pp_server_output(&program->server, SIZE_MAX);
            pp_gtest_explain(output, finding);
        }
    }
}

/* The probe sees a thread or a fork being refused, but not a vfork, a spawn or a child's fork. A
 * program that could not have started two more processes may have exited for that reason. */
static bool excuse_if_crowded(const pp_link *link, pp_finding *finding) {
    if (machine_has_room(link->schedule.result.threads + 2))
        return false;
    g_strlcat(finding->message,
              ", and the machine refuses more processes (see ulimit -u, and the cgroup's pids.max)",
              sizeof finding->message);
    finding->kind = PP_FINDING_NOT_RUN;
    return true;
}

static void judge(pp_program *program, pp_ending ending, pp_finding *finding) {
    const pp_link *link = program->server.link;
    int number = WIFSIGNALED(ending.status) ? WTERMSIG(ending.status) : 0;
    const pp_finding *told = child_speaks_for_itself(link) ? &link->child_finding : &link->finding;
    if (told->kind == PP_FINDING_LEAK && link->finding.kind > PP_FINDING_LEAK)
        told = &link->finding;
    if (told->kind != PP_FINDING_NONE)
        pp_finding_copy(finding, told);
    bool is_grave = finding->kind != PP_FINDING_NONE && finding->kind != PP_FINDING_CHECK &&
                    finding->kind != PP_FINDING_LEAK;
    if (ending.kind == PP_ENDING_STALLED && (!is_grave || finding->kind == PP_FINDING_TIMEOUT))
        rephrase(finding, PP_FINDING_DEADLOCK, PP_STALL_MESSAGE);
    else if (is_grave)
        return;
    else if (ending.kind == PP_ENDING_LATE)
        pp_finding_set(finding, PP_FINDING_TIMEOUT, "timed out");
    else if (ending.kind == PP_ENDING_REFUSED)
        pp_finding_set(finding, PP_FINDING_NOT_RUN, "%s", ending.reason);
    else if (number && pp_is_outside_signal(number) &&
             !(link->schedule.result.signals_sent >> number & 1))
        pp_finding_set(finding, PP_FINDING_NOT_RUN, "killed by SIG%s from outside",
                       sigabbrev_np(number));
    else if (number)
        pp_finding_set(finding, PP_FINDING_CRASH, "killed by signal %d (%s)", number,
                       strsignal(number));
    else
        judge_status(program, WEXITSTATUS(ending.status), finding);
}

/* The dynamic loader ends a program that calls a function of a later toolkit than Poolproof knows.
 * Returns null, or a name for the caller to free. */
static char *find_unknown_function(const pp_program *program, pp_ending ending) {
    if (!WIFEXITED(ending.status) || WEXITSTATUS(ending.status) != 127)
        return NULL;
    g_autofree char *output = pp_server_output(&program->server, OUTPUT_SHOWN);
    g_autoptr(GRegex) pattern = g_regex_new("undefined symbol: \\K_*cu(da)?[A-Z]\\w*", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(pattern, output, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

/* Nothing that follows from what the simulator lacks is the program's fault. A program that has
 * once passed without its kernels' results does not depend on them. */
static void allow_for_simulator(const pp_program *program, pp_ending ending, pp_finding *finding) {
    const pp_shortfall *shortfall = &program->server.link->news.shortfall;
    g_autofree char *function = shortfall->has_function
                                    ? g_strndup(shortfall->function, sizeof shortfall->function)
                                    : find_unknown_function(program, ending);
    pp_finding_kind kind = finding->kind;
    if (function && (pp_finding_is_failure(kind) || kind == PP_FINDING_SKIP)) {
        pp_finding_lack(finding, "the program", function);
    } else if (function) {
        pp_outcome_doubt(program->server.outcome, PP_FINDING_LACK, "the program", function);
    } else if (shortfall->kernels_missed && !program->trials &&
               (kind == PP_FINDING_CHECK || kind == PP_FINDING_CRASH ||
                kind == PP_FINDING_TIMEOUT)) {
        pp_finding_append(finding, "and so: %s", finding->message);
        rephrase(finding, PP_FINDING_INCONCLUSIVE,
                 "kernels do not run on the simulator and device variables start as zeros, so the "
                 "program may have failed for want of their values; have it leave those unchecked, "
                 "or try --driver system");
    }
}

/* AddressSanitizer refuses to start behind the probe, before the probe can see it. */
static bool has_met_sanitizer(const pp_program *program, pp_ending ending) {
    bool suspect = !program->trials && (ending.status || ending.kind == PP_ENDING_PROBLEM);
    g_autofree char *output = pp_server_output(&program->server, suspect ? OUTPUT_SHOWN : 0);
    return program->server.link->sanitized || strstr(output, "runtime does not come first");
}

/* Returns whether there are new children to schedule in the first process's place. */
static bool learn_of_children(pp_link *link) {
    const pp_program_set *threaded = &link->news.threaded_children;
    pp_program_set *followed = &link->errand.followed;
    uint32_t known = followed->count;
    for (uint32_t index = 0; index < MIN(threaded->count, PP_LINK_PROGRAMS); index++)
        if (!link->news.threads && followed->count < PP_LINK_PROGRAMS &&
            !pp_program_set_has(followed, threaded->items[index]))
            followed->items[followed->count++] = threaded->items[index];
    return followed->count > known;
}

/* Returns whether the trial must be run again with what it has taught. */
static bool learn(pp_program *program, pp_ending ending) {
    pp_link *link = program->server.link;
    if (!program->server.bare && (link->contested || has_met_sanitizer(program, ending))) {
        pp_server_stop(&program->server);
        if (pp_undo_is_possible(&link->change_log))
            pp_undo(&link->change_log, program->server.backup);
        return do_without_probe(
            program, link->contested
                         ? "uses Poolproof's probe for checks of its own"
                         : g_strconcat("runs a program that ", pp_executable_sanitized, NULL));
    }
    if (ending.kind == PP_ENDING_PROBLEM)
        return give_up(program, "%s", ending.reason);
    program->abandoned |= ending.kind == PP_ENDING_ABANDONED;
    if (!program->abandoned && program->input && pp_input_was_missed(program->input)) {
        const char *problem = pp_input_copy(program->input, &program->server.outcome->winding_up);
        if (pp_undo_is_possible(&link->change_log))
            pp_undo(&link->change_log, program->server.backup);
        program->abandoned = program->server.outcome->winding_up;
        return !program->abandoned &&
               (!problem || give_up(program,
                                    "reads its standard input, which cannot be kept for each run: "
                                    "%s. Give it a file, or /dev/null",
                                    problem));
    }
    return !program->abandoned && learn_of_children(link) && link->errand.scheduled;
}

static pp_finding_kind attempt(pp_program *program, double timeout, pp_finding *finding) {
    pp_server *server = &program->server;
    pp_ending ending;
    pp_finding_clear(finding);
    do {
        if (program->undoes)
            pp_undo(&server->link->change_log, server->backup);
        if (program->input)
            pp_input_rewind(program->input);
        pp_schedule_clear_results(&server->link->schedule);
        ending = pp_server_run(server, program->flag, timeout);
        program->all_seconds += program->seconds = ending.seconds;
    } while (learn(program, ending));
    if (!program->abandoned) {
        judge(program, ending, finding);
        allow_for_simulator(program, ending, finding);
    }
    return finding->kind;
}

static bool may_be_due_to_files(pp_finding_kind kind) {
    return kind == PP_FINDING_CHECK || kind == PP_FINDING_CRASH;
}

/* A second run that fails twice, and passes once its files are put back, needs that every time. */
static void learn_of_files(pp_program *program, double timeout, pp_finding *finding) {
    pp_link *link = program->server.link;
    if (may_be_due_to_files(finding->kind) && pp_undo_is_possible(&link->change_log)) {
        pp_finding *again = &(pp_finding){0};
        program->undoes = may_be_due_to_files(attempt(program, timeout, again));
        if (program->undoes)
            program->undoes = !may_be_due_to_files(attempt(program, timeout, finding));
    }
    link->errand.logs_changes = program->undoes;
}

pp_finding_kind pp_program_run(pp_program *program, double timeout, pp_finding *finding) {
    pp_finding_clear(finding);
    if (program->abandoned)
        return PP_FINDING_NONE;
    if (attempt(program, timeout, finding) != PP_FINDING_NONE || program->problem) {
        g_free(program->failure_output);
        program->failure_output = pp_server_output(&program->server, OUTPUT_SHOWN);
    }
    if (!program->flag && program->unflagged_trials++ == 1)
        learn_of_files(program, timeout, finding);
    if (finding->kind == PP_FINDING_CHECK && !program->has_room)
        program->has_room = !excuse_if_crowded(program->server.link, finding);
    program->trials++;
    return finding->kind;
}
