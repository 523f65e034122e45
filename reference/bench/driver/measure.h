/* Runs a figure's contenders in interleaved rounds. Any failure ends the program. */
#ifndef POOLPROOF_BENCH_DRIVER_MEASURE_H
#define POOLPROOF_BENCH_DRIVER_MEASURE_H

#include "figures.h"

#define PP_MOST_ROUNDS 99

typedef struct pp_summary {
    double median, least, most;
} pp_summary;

typedef struct pp_measurement {
    unsigned contenders;
    pp_summary values[PP_MOST_CONTENDERS];
} pp_measurement;

/* With `rounds` 0, the figure decides. */
pp_measurement pp_measure(const pp_figure *figure, unsigned threads, unsigned cores,
                          unsigned rounds);

#endif
