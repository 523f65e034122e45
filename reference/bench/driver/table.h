/* The results as a table for people, on standard output. */
#ifndef POOLPROOF_BENCH_DRIVER_TABLE_H
#define POOLPROOF_BENCH_DRIVER_TABLE_H

#include "measure.h"

void pp_table_begin(void);
void pp_table_heading(const pp_figure *figure);

/* A row for each contender. For a figure of scaling, `alone` is the measurement with one thread;
 * otherwise it is null. */
void pp_table_rows(const pp_figure *figure, const pp_measurement *measured, unsigned threads,
                   const pp_measurement *alone);

/* The figure's value, beside its target. */
void pp_table_verdict(const pp_figure *figure, double value);

#endif
