/* A finding is why one run of a body did not pass. It lives in memory shared with a parent process
 * and holds no pointers, so it outlasts a crash. The first finding ends the run: nothing unwinds,
 * so a failure on any thread is reported even while the others are blocked. */
#ifndef POOLPROOF_PROBE_FINDING_H
#define POOLPROOF_PROBE_FINDING_H

#include "probe/stack.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef enum pp_finding_kind {
    PP_FINDING_NONE,
    PP_FINDING_SKIP,         /* the message names what is missing */
    PP_FINDING_NOT_RUN,      /* the machine spoilt the run: see probe/interpose/machine_fault.h */
    PP_FINDING_INCONCLUSIVE, /* unseen synchronisation, a diverged replay, an empty sweep */
    PP_FINDING_CHECK,        /* a scenario's check, or a backend's error that nothing expected */
    PP_FINDING_LEAK,
    PP_FINDING_DEADLOCK,
    PP_FINDING_VIOLATION, /* misuse of a driver, a lock or freed memory */
    PP_FINDING_RACE,      /* a data race */
    PP_FINDING_CRASH,     /* a fatal signal, a sanitizer's report, or an exit before the end */
    PP_FINDING_TIMEOUT,
    PP_FINDING_ERROR, /* the scenario itself is broken */
} pp_finding_kind;

/* As the journal names it. */
static inline const char *pp_finding_kind_name(pp_finding_kind kind) {
    static const char *const names[] = {
        [PP_FINDING_NONE] = "none",         [PP_FINDING_SKIP] = "skip",
        [PP_FINDING_NOT_RUN] = "not-run",   [PP_FINDING_INCONCLUSIVE] = "inconclusive",
        [PP_FINDING_CHECK] = "check",       [PP_FINDING_LEAK] = "leak",
        [PP_FINDING_DEADLOCK] = "deadlock", [PP_FINDING_VIOLATION] = "violation",
        [PP_FINDING_CRASH] = "crash",       [PP_FINDING_TIMEOUT] = "timeout",
        [PP_FINDING_ERROR] = "error",       [PP_FINDING_RACE] = "race",
    };
    /* Only a wild write can have left any other value. */
    return names[kind <= PP_FINDING_ERROR ? kind : PP_FINDING_CRASH];
}

static inline bool pp_finding_is_failure(pp_finding_kind kind) {
    return kind > PP_FINDING_INCONCLUSIVE;
}

enum {
    PP_FINDING_NOTES = 192,
    PP_FINDING_MODULES = 32,
    PP_FINDING_REPLAY = 12 << 10,
    PP_FINDING_PROGRAM = 32 << 10
};

typedef struct pp_frame {
    uint64_t module : 8;  /* index into the finding's modules; PP_FINDING_MODULES if unknown */
    uint64_t offset : 56; /* the address less the module's load bias */
} pp_frame;

/* One line of explanation, with the stack that it speaks of, if any. */
typedef struct pp_note {
    char text[320];
    int32_t lane; /* the thread's number where the note is a step of a schedule; otherwise -1 */
    uint32_t depth;
    pp_frame frames[PP_STACK_DEPTH];
} pp_note;

/* What helps to tell one cause from another, beside the stacks. Each text may be empty. */
typedef struct pp_circumstances {
    uint8_t named;    /* the finding was begun with a clause */
    uint8_t builtin;  /* it is a check that the harness makes, and not the scenario */
    char entry[32];   /* the call of backend.h that the failing thread made last */
    char refused[16]; /* these three are of the last pp_refusal */
    char refused_call[64];
    char refusal_clause[64];
    uint32_t refusal_note; /* the number, from 1, of the note that has its stack */
} pp_circumstances;

typedef struct pp_finding {
    _Atomic uint32_t kind;     /* a pp_finding_kind; the rest is meaningful unless it is NONE */
    _Atomic int32_t writer;    /* the process that began it; 0 until one has */
    _Atomic uint32_t complete; /* set once the writer has added all that it will */
    _Atomic int32_t forked;    /* the latest child that the run has forked, for its stacks */
    uint32_t note_count;
    uint32_t module_count;
    uint32_t program_length;
    char clause[64]; /* empty: the scenario's first */
    uint8_t stale;   /* its run had a stale read or a spurious failure, which C11 allows */
    uint16_t race_sites[2];
    char location[512]; /* file:line in the scenario; may be empty */
    pp_circumstances circumstances;
    char message[2048];
    char replay[PP_FINDING_REPLAY]; /* the program, fault and schedule, in URL-safe characters; may
                                       be empty */
    char modules[PP_FINDING_MODULES][512];
    pp_note notes[PP_FINDING_NOTES];
    char program[PP_FINDING_PROGRAM]; /* a generated one, as a scenario file */
} pp_finding;

/* Sent to a process that has outlived its time. It records PP_FINDING_TIMEOUT with every thread's
 * stack and ends. Whoever sends it kills the process if it does not. */
#define PP_SIGNAL_TIMEOUT (SIGRTMAX - 2)

/* Whether a handler for this signal shows that a program may be waiting for it. The probe and the C
 * library catch most of the others, and an interpreter catches SIGINT. */
static inline bool pp_signal_may_wake(int number) {
    const uint64_t others = 1U << SIGSEGV | 1U << SIGBUS | 1U << SIGILL | 1U << SIGFPE |
                            1U << SIGABRT | 1U << SIGTRAP | 1U << SIGSYS | 1U << SIGINT;
    return number < 32 ? !(others >> number & 1)
                       : number >= SIGRTMIN && number != PP_SIGNAL_TIMEOUT;
}

/* Makes `finding` the place where this process reports. */
void pp_finding_choose(pp_finding *finding);

/* Whether this thread has begun the process's finding. */
bool pp_finding_begun(void);

/* Keeps the finding to this process. A child of it then ends as it would without the probe, and
 * leaves that end for its parent to judge. */
void pp_finding_keep_from_children(void);

/* Ends such a child with the signal `number`. Returns in any other process. */
void pp_finding_end_child(int number);

/* A process that keeps its finding ends by the signal that it reports, or else by SIGABRT. After
 * this, a finding of the calling thread's ends it with `status`. */
void pp_finding_exit_with(int status);

/* Makes pp_finding_end raise SIGTRAP first, for a debugger. */
void pp_finding_trap(void);

/* Has pp_finding_end call `epilogue`, which may add notes and fill in `replay`. It may be running
 * in a signal handler, with the other threads stopped anywhere. */
void pp_finding_set_epilogue(void (*epilogue)(void));

/* Registers a function that writes where the calling thread stands in its scenario (file:line), or
 * an empty string. It is called in signal handlers. */
void pp_finding_set_locator(void (*locate)(char *text, unsigned size));

/* Registers a function that gives the clause, or null, for a failure that is begun with `named`,
 * which may be null. It too is called in signal handlers. */
void pp_finding_set_charger(const char *(*charge)(pp_finding_kind kind, const char *named));

/* For the charger: its answer stands, whichever call has met an injected fault. */
void pp_finding_settle_clause(void);

/* Calls the locator, or with none writes an empty string. */
void pp_finding_locate(char *text, unsigned size);

/* The finding that is attached. With none, findings are printed on standard error. */
pp_finding *pp_finding_current(void);

/* Starts the process's finding. Only the first caller returns; later ones wait for the process to
 * end. `clause` and `location` may be null. Text that does not fit is cut, and the cut marked. */
void pp_finding_begin(pp_finding_kind kind, const char *clause, const char *location,
                      const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Makes any later finding of this process PP_FINDING_NOT_RUN, with the static text `cause`. */
void pp_finding_excuse(const char *cause);

/* Adds a note to the finding that this thread began. `stack` may be null. */
void pp_finding_note(const pp_stack *stack, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same for a step of a schedule, taken by thread number `lane`. */
void pp_finding_step(int lane, const pp_stack *stack, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds the injected fault and the last thread switches, where there are any, and ends the process.
 */
_Noreturn void pp_finding_end(void);

/* Ends the process at once, and makes no finding of it. */
_Noreturn void pp_finding_leave(int status);

/* Empties a finding that no process is writing, touching only its first page. */
void pp_finding_clear(pp_finding *finding);

/* Copies the parts of `source` that are in use. */
void pp_finding_copy(pp_finding *target, const pp_finding *source);

/* Fills in a finding on behalf of a process that could not, or adds a note to one that is complete.
 * Neither ends the caller. */
void pp_finding_set(pp_finding *finding, pp_finding_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void pp_finding_append(pp_finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#define PP_FINDING_LACK "%s needs %s, which the simulator lacks; try --driver system"

/* Turns a failure into an inconclusive finding, since `who` needed `function`. */
void pp_finding_lack(pp_finding *finding, const char *who, const char *function);

#endif
