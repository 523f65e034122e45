/* The program behind scripts/bench, whose help describes its arguments. */
#include "cores.h"
#include "table.h"

#include <err.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    USUAL_THREADS = 2,
    USUAL_CORES = 2
};

typedef struct request {
    bool json;
    unsigned rounds;
    char **names; /* ends with null */
} request;

static unsigned parse_rounds(const char *text) {
    char *end;
    long rounds = strtol(text, &end, 10);
    if (*end != '\0' || rounds < 1 || rounds > PP_MOST_ROUNDS)
        errx(2, "--rounds takes a number from 1 to %d, not '%s'", PP_MOST_ROUNDS, text);
    return (unsigned)rounds;
}

static void check_name(const char *name) {
    for (size_t index = 0; index < pp_figure_count; index++)
        if (strcmp(pp_figures[index].name, name) == 0)
            return;
    errx(2, "there is no figure named '%s'; --list names them", name);
}

static void list_figures(void) {
    for (size_t index = 0; index < pp_figure_count; index++)
        printf("%-15s %s\n", pp_figures[index].name, pp_figures[index].meaning);
}

static request parse(int count, char **arguments) {
    static const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                            {"list", no_argument, NULL, 'l'},
                                            {"rounds", required_argument, NULL, 'r'},
                                            {0}};
    request asked = {0};
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        if (option == 'j') {
            asked.json = true;
        } else if (option == 'r') {
            asked.rounds = parse_rounds(optarg);
        } else if (option == 'l') {
            list_figures();
            exit(EXIT_SUCCESS);
        } else {
            errx(2, "see scripts/bench --help");
        }
    }
    asked.names = arguments + optind;
    for (char **name = asked.names; *name; name++)
        check_name(*name);
    return asked;
}

static bool is_wanted(const request *asked, const pp_figure *figure) {
    if (!asked->names[0])
        return asked->json ? figure->target > 0 : !figure->only_if_named;
    for (char **name = asked->names; *name; name++)
        if (strcmp(*name, figure->name) == 0)
            return true;
    return false;
}

static double worst_pair(const pp_measurement *measured) {
    double worst = 0;
    for (unsigned index = 1; index < measured->contenders; index += 2)
        worst = MAX(worst, measured->values[index - 1].median / measured->values[index].median);
    return worst;
}

static double compare_with(const request *asked, const pp_figure *figure, unsigned threads) {
    pp_measurement measured = pp_measure(figure, threads, USUAL_CORES, asked->rounds);
    if (!asked->json)
        pp_table_rows(figure, &measured, threads, NULL);
    if (figure->kind == PP_CORE_SHARE)
        return measured.values[0].median;
    if (figure->kind == PP_WORST_PAIR)
        return worst_pair(&measured);
    double best = measured.values[1].median;
    for (unsigned index = 2; index < measured.contenders; index++)
        if (measured.values[index].median < best)
            best = measured.values[index].median;
    return measured.values[0].median / best;
}

static double compare_with_peers(const request *asked, const pp_figure *figure) {
    double worst = 0;
    for (size_t index = 0; index < PP_MOST_SHAPES && figure->shapes[index]; index++) {
        pp_figure shape = *figure;
        shape.workload = figure->shapes[index];
        if (!asked->json)
            printf(" %s\n", shape.workload);
        double value = compare_with(asked, &shape, USUAL_THREADS);
        worst = MAX(worst, value);
    }
    if (figure->shapes[0])
        return worst;
    double alone = figure->also_alone ? compare_with(asked, figure, 1) : 0;
    double value = compare_with(asked, figure, figure->threads ? figure->threads : USUAL_THREADS);
    return MAX(alone, value);
}

/* With 1, 2, 4... threads, and last with one for each core. */
static double scale_up(const request *asked, const pp_figure *figure) {
    unsigned cores = pp_cores_count(), threads = 1;
    pp_measurement alone = pp_measure(figure, 1, 1, asked->rounds), measured = alone;
    for (;;) {
        if (!asked->json)
            pp_table_rows(figure, &measured, threads, &alone);
        if (threads >= cores)
            return alone.values[0].median / measured.values[0].median;
        threads = threads * 2 < cores ? threads * 2 : cores;
        measured = pp_measure(figure, threads, threads, asked->rounds);
    }
}

int main(int count, char **arguments) {
    request asked = parse(count, arguments);
    if (pp_cores_count() < USUAL_CORES)
        warnx("the targets are for %d cores, and there is only one", USUAL_CORES);
    if (!asked.json)
        pp_table_begin();

    const char *separator = "{";
    for (const pp_figure *figure = pp_figures; figure < pp_figures + pp_figure_count; figure++) {
        if (!is_wanted(&asked, figure))
            continue;
        if (!asked.json)
            pp_table_heading(figure);
        double value = figure->kind == PP_SCALING ? scale_up(&asked, figure)
                                                  : compare_with_peers(&asked, figure);
        if (asked.json)
            printf("%s\"%s\": %.4g", separator, figure->name, value);
        else
            pp_table_verdict(figure, value);
        separator = ", ";
    }
    if (asked.json)
        puts("}");
    return EXIT_SUCCESS;
}
