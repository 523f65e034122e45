/* How the checker and the probe inside a checked program talk. The probe finds two descriptors in
 * the environment: of the memory below, and of a socket. It sends an int of 0 when it is ready;
 * then for each byte that it receives it forks a trial and sends its wait status. */
#ifndef POOLPROOF_PROBE_PROGRAM_LINK_H
#define POOLPROOF_PROBE_PROGRAM_LINK_H

#include "probe/fault.h"
#include "probe/finding.h"
#include "probe/ledger.h"
#include "probe/scheduler/shared_schedule.h"
#include "probe/shm_list.h"
#include "probe/shortfall.h"

#include <time.h>

/* Holds "MEMORY,SOCKET,PATH". The path leads to the memory once its descriptor has been closed. */
#define PP_LINK_VARIABLE "POOLPROOF_EXPLORE"

enum {
    PP_LINK_PROGRAMS = 16,
    PP_LINK_SUSPECTS = 8,
    PP_LINK_SITES = 65536,
    PP_LINK_SPANS = 1 << 20,
    PP_LINK_CHANGES = 1024,
};

/* Hashes that each stand for an executable, or for the children that it forks. */
typedef struct pp_program_set {
    _Atomic uint32_t count;
    uint64_t items[PP_LINK_PROGRAMS];
} pp_program_set;

static inline bool pp_program_set_has(const pp_program_set *set, uint64_t program) {
    for (uint32_t index = 0; index < set->count && index < PP_LINK_PROGRAMS; index++)
        if (set->items[index] == program)
            return true;
    return false;
}

/* What the checker asks of a trial. */
typedef struct pp_errand {
    bool scheduled;
    bool in_place;       /* there is one trial, which a debugger watches, and so no fork */
    bool explains_exit;  /* status 0 may be a failure too, and wants a finding with its trace */
    bool seeks_lost;     /* what is lost at exit is a leak */
    bool spares_threads; /* unless that is only threads */
    bool renumbers;      /* descriptors get numbers that memory can be searched for */
    bool takes_census;
    bool logs_changes;
    bool has_death_tests; /* copies of a process are such, however they end */
    bool wrapped;         /* the first process only starts the programs that matter */
    uint64_t jitter;
    pp_fault_kind fault_kind;
    uint64_t fault_number; /* 0 for no fault */
    bool fault_persists;
    uint64_t swept_program;  /* what the first process becomes in the end; 0 if that is not known */
    pp_program_set followed; /* children that are scheduled in the first process's place */
    uint32_t suspect_count;  /* with any, the census ends in a finding that names them */
    uint64_t suspects[PP_LINK_SUSPECTS];
    char owner[256]; /* the one module that faults and leaks concern; empty for any */
} pp_errand;

/* What a trial tells of itself besides its findings. It starts as zeros. */
typedef struct pp_news {
    uint64_t program; /* of the first process, after any exec */
    bool threads;     /* were started by the first process */
    bool driver;      /* was used by any */
    bool wrapped;     /* a system's program has run one of the user's */
    bool descriptors; /* were open at exit */
    bool unsearched;  /* memory could not be searched for what is lost */
    bool own_heap;    /* a program has a malloc of its own, which the ledger does not see */
    bool owner_seen;
    bool child_is_kin; /* the child with a finding is a copy of its parent: a death test */
    bool child_crashed;
    _Atomic uint32_t fault_fired;
    _Atomic int32_t watched_child, scheduled_child; /* the latest of each */
    pp_program_set threaded_children;
    _Atomic uint32_t site_count;
    pp_shortfall shortfall;
} pp_news;

/* What one stack had alive when a program was about to exit. */
typedef struct pp_site_count {
    uint64_t key; /* the same in every process */
    uint64_t live, bytes;
    pp_resource resource;
} pp_site_count;

/* Code of a test framework, as addresses in the executable's file. Sorted. */
typedef struct pp_span {
    uint64_t start, end;
    enum {
        PP_SPAN_STANDARD, /* the standard library's templates, which serve whoever calls them */
        PP_SPAN_FRAMEWORK,
        PP_SPAN_RUNNER, /* the part that runs one test */
    } kind;
} pp_span;

/* A path as it was before the program first changed it. */
typedef struct pp_change {
    _Atomic bool complete;
    uint32_t mode; /* 0 if there was nothing */
    struct timespec times[2];
    uint64_t offset, size; /* of a file's bytes in the backup */
    char path[1024];
} pp_change;

typedef struct pp_change_log {
    char backup[64]; /* a file's path */
    _Atomic uint64_t backup_size;
    _Atomic uint32_t count;
    bool spoilt; /* a change could not be logged */
    pp_change changes[PP_LINK_CHANGES];
} pp_change_log;

typedef struct pp_link {
    _Atomic int32_t server; /* process ids; 0 until there is one */
    _Atomic int32_t trial;
    int32_t fork_error, exec_error;
    bool sanitized; /* a sanitizer's run-time has turned up, in this program or one that it ran */
    bool contested; /* one of those has used the probe for findings of its own */
    double seconds; /* of processor time, for all trials */
    uint32_t span_count;
    pp_errand errand;
    pp_news news;
    pp_schedule schedule;
    /* A finding of the kind CHECK says no more than how its process exited. */
    pp_finding finding, child_finding;
    pp_shm_list shm_files;
    pp_change_log change_log;
    pp_site_count sites[PP_LINK_SITES];
    pp_span spans[PP_LINK_SPANS];
} pp_link;

#endif
