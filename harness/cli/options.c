#include "cli/options.h"

#include "probe/fault.h"
#include "reports/printable.h"
#include "runner/inspect.h"
#include "text/suggest.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <time.h>

typedef enum option_id {
    GTEST,
    CTEST,
    SWEEP,
    OWNER,
    SCHEDULES,
    REPLAY,
    LIST,
    BACKEND,
    SET,
    DRIVER,
    PROFILE,
    FILTER,
    EXCLUDE,
    TAG,
    CLAUSE,
    SHARD,
    SEED,
    REPEAT,
    DURATION,
    TIMEOUT,
    JOBS,
    STRICT,
    NO_EXPLORE,
    NO_SWEEP,
    NO_MEMORY_MODEL,
    NO_SHRINK,
    CORPUS,
    BASELINE,
    UPDATE_BASELINE,
    OUT,
    RESUME,
    CLAUSES,
    BACKENDS,
    GDB,
    COMPARE,
    HELP,
    OPTION_COUNT,
} option_id;

enum {
    CHECK = PP_COMMAND_CHECK,
    EXPLORE = PP_COMMAND_EXPLORE,
    RUN = PP_COMMAND_RUN | CHECK,
    PLANNING = RUN | PP_COMMAND_LIST,
    SCENARIOS = PP_COMMAND_RUN | PP_COMMAND_LIST,
    FIRST_CODE = 256, /* getopt's code for an option is this plus its id */
    MOST_JOBS = 1024,
    MOST_SHARDS = 1000000,
    MOST_REPEATS = 1000000000,
    MOST_SECONDS = 365 * 86400,
};

static const struct {
    const char *name, *value;
    unsigned commands;
    const char *help;
} known[OPTION_COUNT] = {
    [GTEST] = {"gtest", NULL, CHECK, "make a case of each GoogleTest test in PROGRAM"},
    [CTEST] = {"ctest", "FOLDER", CHECK, "make a case of each CTest test in a build folder"},
    [SWEEP] = {"sweep", "KINDS", CHECK,
               "also fail each call of these kinds, such as malloc,thread_start"},
    [OWNER] = {"owner", "LIBRARY", CHECK,
               "count only this library's leaks, and fail only its calls"},
    [SCHEDULES] = {"schedules", "N", CHECK | EXPLORE, "how many to try, with no time limit"},
    [REPLAY] = {"replay", "TOKEN", EXPLORE, "run only the schedule of an earlier failure"},
    [LIST] = {"list", NULL, CHECK, "print the ids of the cases, and run none"},
    [BACKEND] = {"backend", "NAME|FILE.so", SCENARIOS | PP_COMMAND_INFO,
                 "what to test (default: reference)"},
    [SET] = {"set", "KEY=VALUE", SCENARIOS | PP_COMMAND_INFO, "an option for the backend"},
    [DRIVER] = {"driver", "sim|system", PLANNING | EXPLORE,
                "the simulator (default) or this machine's GPUs"},
    [PROFILE] = {"profile", "quick|nightly", PLANNING, "how hard to look (default: quick)"},
    [FILTER] = {"filter", "GLOB", PLANNING, "only cases whose whole id matches; * and ? are wild"},
    [EXCLUDE] = {"exclude", "GLOB", PLANNING, "leave out the cases whose whole id matches"},
    [TAG] = {"tag", "TAG", PLANNING, "only cases with this tag"},
    [CLAUSE] = {"clause", "ID", SCENARIOS, "only cases that cover this clause"},
    [SHARD] = {"shard", "I/N", PLANNING,
               "split the cases into N parts, and take only part I (from 1)"},
    [SEED] = {"seed", "N", PLANNING | EXPLORE,
              "for all random choices (default: a new one for each run)"},
    [REPEAT] = {"repeat", "N", RUN, "run each case N times, and give its failure rate"},
    [DURATION] = {"duration", "SECONDS", RUN,
                  "go on with fresh seeds until this much time is spent"},
    [TIMEOUT] = {"timeout", "SECONDS", PLANNING | EXPLORE,
                 "the time limit for each run of a case, in place of its own"},
    [JOBS] = {"jobs", "N", PLANNING,
              "cases at once (default: one for each CPU; 1 for check or --driver system)"},
    [STRICT] = {"strict", NULL, RUN, "count warn and inconclusive as failures"},
    [NO_EXPLORE] = {"no-explore", NULL, RUN,
                    "leave the order of threads to the system: try no schedules"},
    [NO_MEMORY_MODEL] = {"no-memory-model", NULL, RUN | EXPLORE,
                         "look for no data race, and make no read stale"},
    [NO_SWEEP] = {"no-sweep", NULL, PP_COMMAND_RUN,
                  "make no call fail, and skip what would need that"},
    [NO_SHRINK] = {"no-shrink", NULL, PP_COMMAND_RUN,
                   "end a generated case at its first failure, as found"},
    [CORPUS] = {"corpus", "DIR", PP_COMMAND_RUN,
                "keep generated programs that reach new code, and start from them"},
    [BASELINE] = {"baseline", "FILE", RUN, "accept the known failures that FILE lists"},
    [UPDATE_BASELINE] = {"update-baseline", "FILE", RUN,
                         "bring the known failures in FILE up to date with this run"},
    [OUT] = {"out", "DIR", RUN | PP_COMMAND_REPORT,
             "where reports go (for run and check, default: reports/latest)"},
    [RESUME] = {"resume", NULL, RUN, "go on with the interrupted run in --out"},
    [CLAUSES] = {"clauses", NULL, PP_COMMAND_LIST, "list the contract's clauses instead"},
    [BACKENDS] = {"backends", NULL, PP_COMMAND_LIST, "list the installed backends instead"},
    [GDB] = {"gdb", NULL, PP_COMMAND_REPLAY, "run it in gdb, and stop at the failure"},
    [COMPARE] = {"compare", "DIR", PP_COMMAND_REPORT, "say what has changed since the run in DIR"},
    [HELP] = {"help", NULL, ~0U, "print this"},
};

void pp_options_describe(pp_command command) {
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        if (!(known[id].commands & command))
            continue;
        int width = printf("  %s--%s %s",
                           id == JOBS   ? "-j, "
                           : id == HELP ? "-h, "
                                        : "",
                           known[id].name, known[id].value ? known[id].value : "");
        printf("%*s%s\n", 28 - width, "", known[id].help);
    }
}

/* Returns the text after the number, or null. */
static const char *scan_count(const char *text, uint64_t least, uint64_t most, uint64_t *count) {
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !errno && *count >= least && *count <= most ? end
                                                                                        : NULL;
}

static bool read_count(option_id id, const char *text, uint64_t least, uint64_t most,
                       uint64_t *count) {
    const char *end = scan_count(text, least, most, count);
    return (end && !*end) ||
           pp_complain("%s--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                       id == JOBS ? "-j or " : "", known[id].name, least, most, text);
}

static bool read_seconds(option_id id, const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end);
    return (!*end && *seconds > 0 && *seconds <= MOST_SECONDS) ||
           pp_complain("--%s takes seconds, above 0 and up to a year, such as 2.5; not '%s'",
                       known[id].name, text);
}

static bool read_shard(const char *text, pp_selection *selection) {
    const char *end = scan_count(text, 1, MOST_SHARDS, &selection->shard_index);
    end = end && *end == '/'
              ? scan_count(end + 1, selection->shard_index, MOST_SHARDS, &selection->shard_count)
              : NULL;
    return (end && !*end) ||
           pp_complain("--shard takes I/N, with I from 1 to N, such as 2/4; not '%s'", text);
}

/* The value is "OFF|ON" in the option's entry. */
static bool read_choice(option_id id, const char *text, unsigned flag, unsigned *flags) {
    const char *off = known[id].value, *on = strchr(off, '|') + 1;
    int off_length = (int)(on - off) - 1;
    if (strcmp(text, on) == 0)
        *flags |= flag;
    else if (strncmp(text, off, (size_t)off_length) == 0 && !text[off_length])
        *flags &= ~flag;
    else
        return pp_complain("--%s takes %.*s or %s, not '%s'", known[id].name, off_length, off, on,
                           text);
    return true;
}

static bool read_backend_option(const char *text, pp_words *options) {
    size_t key_length = strcspn(text, "=");
    if (!key_length || !text[key_length])
        return pp_complain("--set takes KEY=VALUE, not '%s'", text);
    for (size_t i = 0; i < options->count; i++) {
        if (strncmp(options->items[i], text, key_length + 1) == 0) {
            options->items[i] = text;
            return true;
        }
    }
    pp_words_add(options, text);
    return true;
}

static bool read_jobs(const char *text, unsigned *jobs) {
    uint64_t count;
    bool valid = read_count(JOBS, text, 1, MOST_JOBS, &count);
    *jobs = (unsigned)count;
    return valid;
}

static bool check_sweeps(const char *text) {
    g_auto(GStrv) names = g_strsplit(text, ",", 0);
    for (char **name = names; *name; name++) {
        pp_suggestion suggestion = {.wrong = *name};
        for (pp_fault_kind kind = 0; kind < PP_FAULT_COUNT; kind++)
            pp_suggestion_offer(&suggestion, pp_fault_name(kind));
        if (g_strcmp0(suggestion.nearest, *name) != 0)
            return pp_complain("--sweep has no kind '%s'; the nearest is '%s'", *name,
                               suggestion.nearest);
    }
    return true;
}

static bool apply(pp_options *options, option_id id, const char *value) {
    pp_run_settings *run = &options->run;
    bool *const switches[OPTION_COUNT] = {
        [STRICT] = &run->strict,         [RESUME] = &run->resume,   [CLAUSES] = &options->clauses,
        [BACKENDS] = &options->backends, [GDB] = &options->gdb,     [HELP] = &options->help,
        [SEED] = &run->seed_given,       [GTEST] = &options->gtest, [LIST] = &options->list,
    };
    const char **const texts[OPTION_COUNT] = {
        [BACKEND] = &run->setup.backend,
        [BASELINE] = &run->baseline,
        [UPDATE_BASELINE] = &run->update_baseline,
        [OUT] = &run->out,
        [COMPARE] = &options->compare,
        [CTEST] = &options->ctest,
        [SWEEP] = &options->sweep,
        [OWNER] = &options->owner,
        [REPLAY] = &options->replay,
    };
    pp_words *const lists[OPTION_COUNT] = {
        [FILTER] = &run->selection.filters,
        [EXCLUDE] = &run->selection.excludes,
        [TAG] = &run->selection.tags,
        [CLAUSE] = &run->selection.clauses,
    };
    if (known[id].value && !*value && id != REPLAY)
        return pp_complain("--%s takes %s, not an empty word", known[id].name, known[id].value);
    if (lists[id] && !g_utf8_validate(value, -1, NULL))
        return pp_complain("--%s takes UTF-8 text; write another byte as ids do: '%s'",
                           known[id].name, value);
    if (switches[id])
        *switches[id] = true;
    if (texts[id])
        *texts[id] = value;
    if (lists[id])
        pp_words_add(lists[id], value);
    switch (id) {
    case SET:
        return read_backend_option(value, &run->setup.options);
    case DRIVER:
        return read_choice(id, value, PP_FLAG_SYSTEM_DRIVER, &run->setup.flags);
    case PROFILE:
        return read_choice(id, value, PP_FLAG_NIGHTLY, &run->setup.flags);
    case SHARD:
        return read_shard(value, &run->selection);
    case SEED:
        return read_count(id, value, 0,
                          options->command == PP_COMMAND_EXPLORE ? UINT64_MAX : INT64_MAX,
                          &run->setup.seed);
    case SCHEDULES:
        return read_count(id, value, 1, UINT64_MAX, &options->schedules);
    case SWEEP:
        return check_sweeps(value);
    case REPEAT:
        return read_count(id, value, 1, MOST_REPEATS, &run->repeat);
    case DURATION:
        return read_seconds(id, value, &run->duration);
    case TIMEOUT:
        return read_seconds(id, value, &run->setup.timeout);
    case JOBS:
        return read_jobs(value, &run->setup.jobs);
    case NO_SWEEP:
        run->setup.flags |= PP_FLAG_NO_SWEEP;
        return true;
    case NO_MEMORY_MODEL:
        run->setup.flags |= PP_FLAG_NO_MEMORY_MODEL;
        return true;
    case NO_SHRINK:
        run->setup.flags |= PP_FLAG_NO_SHRINK;
        return true;
    case CORPUS:
        run->setup.corpus = value;
        return true;
    case NO_EXPLORE:
        run->setup.flags |= PP_FLAG_NO_SCHEDULER;
        return true;
    default:
        return true;
    }
}

static bool refuse(const struct option *table, const char *command, const char *word) {
    pp_suggestion suggestion = {.wrong = word + strspn(word, "-")};
    for (; table->name; table++)
        pp_suggestion_offer(&suggestion, table->name);
    return pp_complain(
        "`poolproof %s` has no option %s; the nearest is --%s. See `poolproof %s --help`", command,
        word, suggestion.nearest, command);
}

/* getopt also takes abbreviations, which an option added later could make ambiguous. */
static bool is_spelt_out(const char *word, option_id id) {
    return strncmp(word, "--", 2) != 0 || strcspn(word + 2, "=") == strlen(known[id].name);
}

static uint64_t draw_seed(void) {
    uint32_t seed = (uint32_t)time(NULL);
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) < 0)
        seed ^= (uint32_t)clock();
    /* Short enough to type, and to take four bytes of a token. */
    return seed >> 4;
}

bool pp_options_parse(pp_options *options, pp_command command, int argc, char **argv) {
    /* The user's own tests may share files, so they take turns, as they do under ctest. */
    bool takes_command = command & (CHECK | EXPLORE);
    *options = (pp_options){.command = command, .run.repeat = 1, .run.setup.jobs = takes_command};
    struct option table[OPTION_COUNT + 1] = {0}, *last = table;
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        if (known[id].commands & command)
            *last++ = (struct option){known[id].name, known[id].value != NULL, NULL,
                                      FIRST_CODE + (int)id};
    }
    /* The leading dash keeps the arguments in order, so `word` is the one being read. */
    const char *letters = known[JOBS].commands & command ? "-:hj:" : "-:h";
    for (int code, word = 1; (code = getopt_long(argc, argv, letters, table, NULL)) != -1;
         word = optind) {
        option_id id = code == 'h' ? HELP : code == 'j' ? JOBS : (option_id)(code - FIRST_CODE);
        if (code == 1 && takes_command) {
            optind = word;
            break;
        }
        if (code == 1)
            pp_words_add(&options->run.selection.paths, optarg);
        else if (code == ':')
            return pp_complain("%s needs a value", argv[word]);
        else if (code == '?' || !is_spelt_out(argv[word], id))
            return refuse(table, argv[0], argv[word]);
        else if (!apply(options, id, optarg ? optarg : ""))
            return false;
    }
    while (optind < argc)
        pp_words_add(&options->run.selection.paths, argv[optind++]);
    /* Each case makes contexts of its own, and a real device may have room for only one process's.
     */
    if (!options->run.setup.jobs)
        options->run.setup.jobs = options->run.setup.flags & PP_FLAG_SYSTEM_DRIVER
                                      ? 1
                                      : MIN(pp_inspect_cpu_count(), MOST_JOBS);
    /* A list should be the same each time. */
    if (!options->run.seed_given && command & (RUN | EXPLORE))
        options->run.setup.seed = draw_seed();
    return true;
}

void pp_options_free(pp_options *options) {
    g_clear_pointer(&options->made_words, g_ptr_array_unref);
    pp_setup_free(&options->run.setup);
    pp_selection_free(&options->run.selection);
}
