#include "explore/command.h"

#include "explore/explore.h"
#include "explore/program.h"
#include "reports/finding.h"
#include "reports/status.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static const char usage[] =
    "usage: poolproof explore [--schedules N] [--seed N] [--replay TOKEN] -- PROGRAM [ARG...]\n";

static const char help[] =
    "\n"
    "Runs a dynamically linked pthread program many times, each with another schedule: an order\n"
    "of its threads. Stops at a non-zero exit, a signal, a deadlock or a use of freed memory.\n"
    "\n"
    "  --schedules N   how many to try (default: 10000)\n"
    "  --seed N        chooses the schedules (default: a new one for each run)\n"
    "  --replay TOKEN  run only the schedule of an earlier failure\n"
    "\n"
    "To switch threads at memory accesses too, compile the program with -fsanitize=thread and "
    "link\n"
    "it with -lpoolproof-probe in place of that flag.\n";

typedef struct request {
    uint64_t schedules, seed;
    const char *token;
    char **arguments;
    bool wants_help;
} request;

static bool parse_number(const char *option, const char *text, uint64_t least, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && !errno && *number >= least)
        return true;
    fprintf(stderr, "poolproof explore: %s needs a whole number from %" PRIu64 " up, not '%s'\n",
            option, least, text);
    return false;
}

static bool take_option(int option, const char *word, request *wanted) {
    switch (option) {
    case 'n':
        return parse_number("--schedules", optarg, 1, &wanted->schedules);
    case 's':
        return parse_number("--seed", optarg, 0, &wanted->seed);
    case 'r':
        wanted->token = optarg;
        return true;
    case 'h':
        wanted->wants_help = true;
        return true;
    case ':':
        fprintf(stderr, "poolproof explore: %s needs a value\n", word);
        return false;
    default:
        fprintf(stderr, "poolproof explore: unknown option '%s'\n", word);
        return false;
    }
}

static bool parse(int argc, char **argv, request *wanted) {
    static const struct option options[] = {
        {"schedules", required_argument, NULL, 'n'},
        {"seed", required_argument, NULL, 's'},
        {"replay", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    uint32_t seed = 0;
    if (getentropy(&seed, sizeof seed) != 0)
        seed = 0; /* as good as any other, only not fresh */
    *wanted = (request){.schedules = 10000, .seed = seed};
    optind = 0;
    for (int word = 1, index = -1, option;
         (option = getopt_long(argc, argv, "+:h", options, &index)) != -1;
         word = optind, index = -1) {
        /* A new option could make an abbreviation ambiguous, and break a script. */
        bool is_cut = index >= 0 && strcspn(argv[word] + 2, "=") != strlen(options[index].name);
        if (!take_option(is_cut ? '?' : option, argv[word], wanted))
            return false;
    }
    wanted->arguments = argv + optind;
    if (optind == argc && !wanted->wants_help)
        fputs("poolproof explore: no program to run\n", stderr);
    return optind < argc || wanted->wants_help;
}

static pp_exit_code refuse(const request *wanted, const pp_program *program) {
    fprintf(stderr, "poolproof explore: %s %s\n", wanted->arguments[0], program->problem);
    pp_program_print_output(program, stderr);
    return program->refused_by_machine ? PP_EXIT_INCOMPLETE : PP_EXIT_USAGE;
}

static void print_coverage(const request *wanted, const pp_exploration_summary *summary) {
    if (!wanted->token)
        printf("seed %" PRIu64 ", ", wanted->seed);
    printf("%" PRIu32 " thread%s, %" PRIu64 " distinct schedule%s, %s\n", summary->threads,
           summary->threads == 1 ? "" : "s", summary->distinct, summary->distinct == 1 ? "" : "s",
           summary->instrumented ? "switching at calls and memory accesses"
                                 : "switching at calls only (not instrumented)");
}

static pp_exit_code report(const request *wanted, const pp_program *program,
                           const pp_exploration_summary *summary) {
    const pp_finding *finding = &program->link->finding;
    bool found = finding->kind != PP_FINDING_NONE;
    bool failed = pp_finding_is_failure(finding->kind);
    if (found) {
        printf("%s %s\n", failed ? "FAIL" : "INCONCLUSIVE", wanted->arguments[0]);
        pp_finding_print(stdout, finding);
        pp_program_print_output(program, stdout);
    }
    if (failed)
        printf("replay: %s\n", finding->replay);
    if (pp_program_interrupted())
        puts("interrupted");
    if (!failed && !wanted->token && summary->schedules < wanted->schedules)
        printf("only %" PRIu64 " of %" PRIu64 " schedules were run\n", summary->schedules,
               wanted->schedules);
    print_coverage(wanted, summary);
    printf("%" PRIu64 " schedules, %d failed\n", summary->schedules, failed);
    if (failed)
        return PP_EXIT_FAILED;
    return found || pp_program_interrupted() ? PP_EXIT_INCOMPLETE : PP_EXIT_OK;
}

/* The probe sees a thread or a fork being refused, but not a vfork, a spawn or a child's fork. A
 * program that could not have started two more processes may have exited for that reason. */
static void excuse_if_crowded(pp_finding *finding, uint32_t threads) {
    static const char excuse[] = ", and the machine refuses more processes (see ulimit -u, and the "
                                 "cgroup's pids.max)";
    if (finding->kind != PP_FINDING_CHECK || pp_machine_has_room(threads + 2))
        return;
    size_t length = strnlen(finding->message, sizeof finding->message - sizeof excuse);
    memcpy(finding->message + length, excuse, sizeof excuse);
    finding->kind = PP_FINDING_NOT_RUN;
}

static pp_exit_code explore(const request *wanted, pp_program *program) {
    pp_exploration exploration = {
        .trial = pp_program_trial,
        .context = program,
        .finding = &program->link->finding,
        .seed = wanted->seed,
        .schedules = wanted->schedules,
        .memory = &program->link->schedule,
    };
    pp_exploration_summary summary =
        wanted->token ? pp_explore_replay(&exploration, wanted->token) : pp_explore(&exploration);
    if (exploration.finding->kind == PP_FINDING_ERROR) {
        fprintf(stderr, "poolproof explore: %s\n", exploration.finding->message);
        return PP_EXIT_USAGE;
    }
    if (program->problem[0] && exploration.finding->kind == PP_FINDING_NONE)
        return refuse(wanted, program);
    excuse_if_crowded(exploration.finding, summary.threads);
    return report(wanted, program, &summary);
}

int pp_explore_command(int argc, char **argv) {
    request wanted;
    if (!parse(argc, argv, &wanted)) {
        fputs(usage, stderr);
        return PP_EXIT_USAGE;
    }
    if (wanted.wants_help) {
        printf("%s%s", usage, help);
        return PP_EXIT_OK;
    }
#ifdef PP_SANITIZED
    fputs("poolproof explore: a sanitizer build of Poolproof has no scheduler\n", stderr);
    return PP_EXIT_USAGE;
#endif
    pp_program program;
    pp_exit_code code = PP_EXIT_INCOMPLETE;
    if (pp_program_start(&program, wanted.arguments))
        code = explore(&wanted, &program);
    else if (!pp_program_interrupted())
        code = refuse(&wanted, &program);
    pp_program_stop(&program);
    return (int)code;
}
