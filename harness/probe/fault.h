/* Fault injection: fails the Nth call of one kind that a backend makes. Thread-safe. */
#ifndef POOLPROOF_PROBE_FAULT_H
#define POOLPROOF_PROBE_FAULT_H

#include "probe/stack.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum pp_fault_kind {
    PP_FAULT_MALLOC,
    PP_FAULT_THREAD_START,
    PP_FAULT_DRIVER,
    PP_FAULT_MMAP,
    PP_FAULT_SIGNAL, /* interrupts a wait; see interpose/interruption.h */
    PP_FAULT_COUNT,
} pp_fault_kind;

/* Fails call number `point`, counted from 1 and from now, and if `persistent` every later one. */
void pp_fault_inject(pp_fault_kind kind, uint64_t point, bool persistent);

/* The same for a point of a sweep, which also forgets the calls that were failed before. */
void pp_fault_arm(pp_fault_kind kind, uint64_t point, bool persistent);
void pp_fault_disarm(void);

/* Ends a persistent fault that has failed `most` calls, unless it is a sweep's. */
void pp_fault_limit(uint64_t most);

/* Counts a call to the function named `call`, and says whether it must fail. Always false while the
 * calling thread's owner is the harness. */
bool pp_fault_fires(pp_fault_kind kind, const char *call);

/* How many calls have been failed since the last pp_fault_arm. */
uint64_t pp_fault_fired(void);

/* How many of those were refused something, and not just interrupted: only they excuse an error. */
uint64_t pp_fault_refusals(void);

/* Whether a call of this kind on this thread would be counted. */
bool pp_fault_concerns(pp_fault_kind kind);

/* Whether this process is a fault point's: true from the first pp_fault_arm on. */
bool pp_fault_sweeping(void);

/* The kind as `sweep` names it, such as "thread_start". */
static inline const char *pp_fault_name(pp_fault_kind kind) {
    static const char *const names[PP_FAULT_COUNT] = {
        [PP_FAULT_MALLOC] = "malloc", [PP_FAULT_THREAD_START] = "thread_start",
        [PP_FAULT_DRIVER] = "driver", [PP_FAULT_MMAP] = "mmap",
        [PP_FAULT_SIGNAL] = "signal",
    };
    return names[kind];
}

/* Has `*flag` set whenever a call is failed. It may lie in memory shared with another process. */
void pp_fault_watch(_Atomic uint32_t *flag);

typedef struct pp_failed_call {
    const char *name; /* null if no call has been failed */
    const pp_stack *stack;
    pp_fault_kind kind;
    uint64_t point;
    bool persistent;
} pp_failed_call;

/* The first call that was failed by the latest fault to strike. */
pp_failed_call pp_fault_first(void);

/* The call of backend.h that a thread made last. */
typedef struct pp_entry {
    const char *name; /* as in "parallel_for"; null if it has made none */
    /* What the call breaks if it mishandles a fault. Null once it has returned. */
    const char *failure_clause;
} pp_entry;

/* Registers the function behind pp_fault_entry. It is called in signal handlers. */
void pp_fault_set_entry_finder(pp_entry (*find)(void));

/* Of the calling thread. */
pp_entry pp_fault_entry(void);

/* Something that the backend was denied, by an injected fault or by the scenario. */
typedef struct pp_refusal {
    const char *what; /* a pp_fault_name, or "device" if that was lost; null if there was none */
    const char *call; /* the function that failed; null for the device */
    const pp_stack *stack;
    const char *clause; /* for an injected fault, the failure_clause of the call that met it */
} pp_refusal;

/* Note that the harness fails `call` at a scenario's wish, or that a device or the driver has gone.
 * At a fault point that has struck, the injected fault stays the one on record. */
void pp_fault_note_refusal(pp_fault_kind kind, const char *call);
void pp_fault_note_loss(void);

/* The latest, which of a persistent fault's many is the one that a failure most likely answers. */
pp_refusal pp_fault_last_refusal(void);

#endif
