/* poolproof: arguments in, one call out. */
#include "cli/commands.h"
#include "cli/patient_output.h"
#include "reports/memory.h"
#include "reports/merge.h"
#include "reports/printable.h"
#include "reports/symbols.h"
#include "runner/replay.h"
#include "text/suggest.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pp_exit_code run_command(pp_options *options) {
    if (!options->run.out)
        options->run.out = "reports/latest";
    if (!options->run.setup.backend)
        options->run.setup.backend = "reference";
    return pp_run_suite(&options->run);
}

static pp_exit_code replay_command(pp_options *options) {
    return pp_replay(options->run.selection.paths.items[0], options->gdb);
}

static pp_exit_code report_command(pp_options *options) {
    pp_words folders = options->run.selection.paths;
    if (!options->run.out) {
        pp_complain("`poolproof report` needs --out DIR, which may be the folder that it reads");
        return PP_EXIT_USAGE;
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return pp_merge(folders.items, folders.count, options->run.out, options->compare);
}

typedef struct command {
    const char *name, *usage, *summary;
    pp_command id;
    size_t least_operands, most_operands;
    pp_exit_code (*perform)(pp_options *options);
} command;

static const command commands[] = {
    {"run", "[PATH...] [OPTION...]", "Run scenario files or folders; with none, the shipped suite",
     PP_COMMAND_RUN, 0, SIZE_MAX, run_command},
    {"check", "[--gtest | --ctest FOLDER] [OPTION...] -- PROGRAM [ARG...]",
     "Look for leaks, deadlocks and races in a program, or in your own tests", PP_COMMAND_CHECK, 0,
     SIZE_MAX, pp_check_command},
    {"list", "[PATH...] [OPTION...]", "Print case ids, clauses or backends, one a line",
     PP_COMMAND_LIST, 0, SIZE_MAX, pp_list_command},
    {"replay", "TOKEN [--gdb]", "Run one failure again, from the token in its report",
     PP_COMMAND_REPLAY, 1, 1, replay_command},
    {"explore", "[OPTION...] -- PROGRAM [ARG...]",
     "The short form of check: try 10,000 schedules of one program, and write no reports",
     PP_COMMAND_EXPLORE, 1, SIZE_MAX, pp_explore_command},
    {"report", "DIR... --out DIR [--compare DIR]",
     "Merge the results of runs or shards, and make their reports again", PP_COMMAND_REPORT, 1,
     SIZE_MAX, report_command},
    {"info", "[OPTION...]",
     "Print the backends, drivers and processors found, and why any is missing", PP_COMMAND_INFO, 0,
     0, pp_info_command},
    {0},
};

static void print_overview(FILE *stream) {
    fputs("Usage: poolproof COMMAND [ARGUMENT...]\n\n"
          "Tests a runtime's thread pools, caches, stream pools and event pools.\n\n",
          stream);
    for (const command *each = commands; each->name; each++)
        fprintf(stream, "  %-9s%s\n", each->name, each->summary);
    fputs("\n`poolproof COMMAND --help` lists a command's options; `poolproof --version` gives the "
          "release.\nExit codes: 0 all as expected, 1 something failed, 2 wrong usage or set-up or "
          "no case ran,\n3 interrupted, incomplete or undecided.\n",
          stream);
}

static pp_exit_code perform_parsed(const command *chosen, pp_options *options) {
    size_t operands = options->run.selection.paths.count;
    if (options->help) {
        printf("Usage: poolproof %s %s\n\n%s.\n\n", chosen->name, chosen->usage, chosen->summary);
        pp_options_describe(chosen->id);
        return PP_EXIT_OK;
    }
    if (operands >= chosen->least_operands && operands <= chosen->most_operands)
        return chosen->perform(options);
    pp_complain("usage: poolproof %s %s", chosen->name, chosen->usage);
    return PP_EXIT_USAGE;
}

static int perform(const command *chosen, int argc, char **argv) {
    pp_options options;
    pp_exit_code code = pp_options_parse(&options, chosen->id, argc, argv)
                            ? perform_parsed(chosen, &options)
                            : PP_EXIT_USAGE;
    pp_options_free(&options);
    /* A list that was cut short by a full disk must not look whole. */
    if ((chosen->id == PP_COMMAND_LIST || options.list) &&
        (fflush(stdout) != 0 || ferror(stdout))) {
        pp_complain("cannot write the list: %s", strerror(errno));
        return PP_EXIT_INCOMPLETE;
    }
    return (int)code;
}

static int dispatch(int argc, char **argv) {
    pp_suggestion suggestion = {.wrong = argv[0]};
    for (const command *each = commands; each->name; each++) {
        if (strcmp(argv[0], each->name) == 0)
            return perform(each, argc, argv);
        pp_suggestion_offer(&suggestion, each->name);
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("poolproof " PP_VERSION);
        return PP_EXIT_OK;
    }
    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0 ||
        strcmp(argv[0], "help") == 0) {
        print_overview(stdout);
        return PP_EXIT_OK;
    }
    pp_complain("there is no command '%s'; the nearest is '%s'. See `poolproof --help`", argv[0],
                suggestion.nearest);
    return PP_EXIT_USAGE;
}

static void *allocate_json(size_t size) {
    return pp_allocated(malloc(size));
}

/* With standard output closed, the journal could get its number, and the console's text with it. */
static void fill_standard_descriptors(void) {
    int spare;
    while ((spare = open("/dev/null", O_RDWR)) >= 0 && spare <= STDERR_FILENO)
        continue;
    if (spare >= 0)
        close(spare);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return PP_EXIT_USAGE;
    }
    fill_standard_descriptors();
    pp_output_make_patient();
    json_set_alloc_funcs(allocate_json, free);
    int code = dispatch(argc - 1, argv + 1);
    pp_symbols_release();
    return code;
}
