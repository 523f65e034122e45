/* What the benchmark measures, and against what. */
#ifndef POOLPROOF_BENCH_DRIVER_FIGURES_H
#define POOLPROOF_BENCH_DRIVER_FIGURES_H

#include <stdbool.h>
#include <stddef.h>

#define PP_MOST_CONTENDERS 13
#define PP_MOST_SHAPES 5

/* One way to run a program that contender.h describes. */
typedef struct pp_contender {
    const char *label;
    const char *program;
    const char *variant; /* may be null */
} pp_contender;

typedef enum pp_figure_kind {
    PP_RATIO,      /* the first contender's time over the best of the others' */
    PP_WORST_PAIR, /* contenders come in pairs, ours first: the highest of the pairs' ratios */
    PP_CORE_SHARE, /* the first contender's own value */
    PP_SCALING,    /* the first contender's speed on every core over its speed on one */
} pp_figure_kind;

typedef struct pp_figure {
    const char *name;
    const char *meaning;
    double target;                      /* at most; 0 for none */
    const char *workload;               /* null for `name` */
    const char *shapes[PP_MOST_SHAPES]; /* workloads in place of that, of which the worst counts */
    pp_figure_kind kind;
    unsigned threads;   /* 0 for 2; all but PP_SCALING run on 2 cores */
    unsigned rounds;    /* 0 for the usual number */
    bool also_alone;    /* it is measured with one thread as well, and the worse figure counts */
    bool only_if_named; /* to keep the whole benchmark short */
    pp_contender contenders[PP_MOST_CONTENDERS]; /* ours first */
} pp_figure;

extern const pp_figure pp_figures[];
extern const size_t pp_figure_count;

#endif
