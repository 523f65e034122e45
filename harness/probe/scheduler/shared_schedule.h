/* What the explorer asks of one trial's scheduler, and what it gets back. It lies in shared memory
 * and holds no addresses, so it outlasts a crash and means the same under any ASLR. */
#ifndef POOLPROOF_PROBE_SCHEDULER_SHARED_SCHEDULE_H
#define POOLPROOF_PROBE_SCHEDULER_SHARED_SCHEDULE_H

#include "probe/checks.h"
#include "probe/mix.h"
#include "probe/schedule.h"

enum {
    PP_SITES = 8192,          /* code addresses are hashed into this many */
    PP_FOCUS_THREADS = 128,   /* later threads have no weight in the uniform walk */
    PP_SCRIPT_LENGTH = 16384, /* a run that deviates more often replays from its recipe */
    PP_CHANGE_POINTS = 8,
    PP_ENDLESS_LOOPS = 16,
    PP_WISHES = 2,
    PP_RIVALS = 7,
    PP_READINGS = 192,
    PP_STALE_SITES = 96,
    PP_INITIAL = 0, /* stands for a site, as the source of what has never been written */
};

typedef enum pp_strategy {
    PP_STRATEGY_SCRIPT, /* the default choice, except where the script says otherwise */
    PP_STRATEGY_WALK,
    PP_STRATEGY_PCT,
    PP_STRATEGY_DELAY,
    PP_STRATEGY_POS,
    PP_STRATEGY_SITE,
    PP_STRATEGY_PATH,
    PP_STRATEGY_UNIFORM,
    PP_STRATEGY_READS,
    PP_STRATEGY_COUNT,
} pp_strategy;

enum {
    PP_RECIPE_FINE = 1,     /* consider a switch at every step, not only at those that matter */
    PP_RECIPE_EAGER = 2,    /* a thread that starts another carries on */
    PP_RECIPE_LINGER = 4,   /* the others run for as long as they can before the process exits */
    PP_RECIPE_SPURIOUS = 8, /* some waits end for no reason */
    PP_RECIPE_DOZE = 16,    /* a thread that has decided to sleep lets all the others run first */
    PP_RECIPE_DITHER = 32,  /* now and then, so does one that is about to change an atomic */
    PP_RECIPE_PATIENT = 64, /* time passes no faster than it could for real threads */
    PP_RECIPE_STALE = 128,  /* a few loads, anywhere, miss a store */
    PP_RECIPE_LAG = 256,    /* so do most that are at `lagging`, or would read a store made there */
};

/* A step at `site` finds its object as a step at `source` left it. */
typedef struct pp_pair {
    uint16_t site, source;
} pp_pair;

static inline uint64_t pp_pairs_hash(pp_pair first, pp_pair second) {
    return pp_mix((uint32_t)first.site << 16 | first.source,
                  (uint32_t)second.site << 16 | second.source);
}

/* A pair to bring about, and other sites that write such objects; the list ends at a zero. */
typedef struct pp_wish {
    pp_pair pair;
    uint16_t rivals[PP_RIVALS];
} pp_wish;

/* A pair that a run had. */
typedef struct pp_reading {
    pp_pair pair;
    pp_pair previous; /* of the same thread; zeros for its first */
    uint16_t first;   /* the site that first used the object */
    bool writes;
} pp_reading;

/* All that a random strategy's choices depend on. */
typedef struct pp_recipe {
    uint64_t seed;
    uint32_t strategy;
    uint32_t flags;
    uint32_t depth;    /* how many switches to force; for the walk, how rarely */
    uint32_t choices;  /* about how many choices a run has */
    uint32_t sites;    /* and at how many sites */
    uint32_t patience; /* how many steps a thread may spin before it gives way */
    uint32_t focus;    /* picks the objects over which the walk is uniform: */
    uint32_t dilution; /* one in this many */
    uint32_t lagging;  /* a site */
    pp_wish wishes[PP_WISHES];
    uint16_t focus_steps[PP_FOCUS_THREADS];
    uint8_t racy_sites[PP_SITES / 8];
} pp_recipe;

/* At its decision number `decision`, `thread` took `value` in place of the default. Counting for
 * each thread keeps most of a script meaningful when a part of it is removed. */
typedef struct pp_deviation {
    uint32_t thread, value;
    uint64_t decision;
} pp_deviation;

typedef struct pp_script {
    uint32_t length; /* beyond PP_SCRIPT_LENGTH if some were lost */
    pp_deviation entries[PP_SCRIPT_LENGTH];
} pp_script;

/* How time in a run differed from real time, by which the explorer judges a failure. */
typedef struct pp_time_account {
    bool strained;     /* it was looked at after threads had been busy for long */
    bool skipped;      /* it jumped to a deadline */
    bool coasted;      /* a patient run let accesses go unscheduled, or waited in real time */
    bool outlasted;    /* the run was given up unfinished, */
    uint32_t spinners; /* with this many threads spinning and nothing else going on; or 0 */
    /* Virtual nanoseconds that passed while threads could run: in all; while they were getting
     * somewhere; and the most on end while they were not. */
    uint64_t busy, working, longest_spin;
    uint64_t alarm; /* when the first real timer was due, by CLOCK_MONOTONIC; 0 if none was set */
} pp_time_account;

typedef struct pp_schedule_result {
    uint64_t fingerprint; /* of every switch and choice */
    uint32_t threads;
    uint32_t choices, sites;
    bool instrumented;
    pp_time_account time;
    /* Child processes that started threads, which ran free: how many, the latest, and how many of
     * them their parent saw die. */
    uint32_t threaded_children;
    int32_t threaded_child;
    uint32_t dead_children;
    uint64_t signals_sent; /* a bit for each that the program or a child has sent, from 1 */
    char unseen[200];      /* why the scheduler lost control; empty if it never did */
    uint16_t focus_steps[PP_FOCUS_THREADS];
    uint8_t racy_sites[PP_SITES / 8];
    uint32_t reading_count, stale_site_count;
    pp_reading readings[PP_READINGS];
    uint16_t
        stale_sites[PP_STALE_SITES]; /* of loads that could have missed a store, and of those */
} pp_schedule_result;

/* What trials have learnt of loops in code that is not instrumented. It saves time, and changes no
 * step. */
typedef struct pp_spin_hints {
    bool unpaused; /* one spins without a `pause` */
    uint32_t endless_count;
    uint64_t endless[PP_ENDLESS_LOOPS]; /* the shapes of those that count, and do not end */
} pp_spin_hints;

struct pp_schedule {
    pp_recipe recipe;
    pp_checks checks;
    bool with_stacks;            /* for each switch and lock, which is slow */
    bool brief;                  /* give the run up if it is long */
    bool unscheduled;            /* leave the threads free and the clocks real */
    uint32_t stall_milliseconds; /* of computing, after which a thread is taken to be spinning */
    pp_spin_hints spins;
    pp_schedule_result result;
    pp_script taken;
    pp_script script;
};

static inline void pp_schedule_clear_results(pp_schedule *schedule) {
    schedule->result = (pp_schedule_result){0};
    schedule->taken.length = 0;
}

static inline bool pp_site_is_set(const uint8_t *sites, uint32_t site) {
    return sites[site / 8] >> site % 8 & 1;
}

static inline void pp_site_set(uint8_t *sites, uint32_t site) {
    sites[site / 8] |= (uint8_t)(1 << site % 8);
}

/* Adds `site` to a list that has `room`, unless it is there already or the list is full. */
static inline void pp_sites_add(uint16_t *list, uint32_t *count, uint32_t room, uint16_t site) {
    uint32_t index = 0;
    while (index < *count && index < room && list[index] != site)
        index++;
    if (index == *count && index < room)
        list[(*count)++] = site;
}

#endif
