#include "table.h"

#include "cores.h"

#include <stdio.h>

static void print_values(const pp_figure *figure, pp_summary values) {
    if (figure->kind == PP_CORE_SHARE) {
        printf(" %9.4f    %9.4f %9.4f %12s", values.median, values.least, values.most, "");
        return;
    }
    double scale = values.median < 1e3 ? 1 : values.median < 1e6 ? 1e3 : 1e6;
    const char *unit = values.median < 1e3 ? "ns" : values.median < 1e6 ? "us" : "ms";
    printf(" %9.2f %s %9.2f %9.2f %12.0f", values.median / scale, unit, values.least / scale,
           values.most / scale, 1e9 / values.median);
}

void pp_table_begin(void) {
    printf("%-24s %7s %9s    %9s %9s %12s  (%u cores)\n", "", "threads", "median", "least", "most",
           "a second", pp_cores_count());
}

void pp_table_heading(const pp_figure *figure) {
    printf("\n%s: %s\n", figure->name, figure->meaning);
    fflush(stdout);
}

void pp_table_rows(const pp_figure *figure, const pp_measurement *measured, unsigned threads,
                   const pp_measurement *alone) {
    for (unsigned index = 0; index < measured->contenders; index++) {
        double median = measured->values[index].median;
        printf("  %-22s %7u", figure->contenders[index].label, threads);
        print_values(figure, measured->values[index]);
        if (alone)
            printf("  speed-up %.2f", alone->values[index].median / median);
        else if (index > 0 && figure->kind == PP_RATIO)
            printf("  ratio %.2f", measured->values[0].median / median);
        else if (index % 2 == 1 && figure->kind == PP_WORST_PAIR)
            printf("  ratio %.2f", measured->values[index - 1].median / median);
        putchar('\n');
    }
}

void pp_table_verdict(const pp_figure *figure, double value) {
    printf("  %s = %.3g", figure->name, value);
    if (figure->target > 0)
        printf(", which %s the target of at most %g", value <= figure->target ? "meets" : "MISSES",
               figure->target);
    putchar('\n');
}
