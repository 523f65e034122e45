/* The ledger: what the backend has made and not yet given back, each with the stack that made it.
 * Thread-safe, and invisible to the scheduler. */
#ifndef POOLPROOF_PROBE_LEDGER_H
#define POOLPROOF_PROBE_LEDGER_H

#include "probe/owner.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum pp_resource {
    PP_RESOURCE_BLOCK,  /* on the heap */
    PP_RESOURCE_THREAD, /* until it is joined, or has ended detached */
    PP_RESOURCE_DESCRIPTOR,
    PP_RESOURCE_THREAD_KEY,
    PP_RESOURCE_MAPPING, /* each piece, where part of one has been unmapped */
    PP_RESOURCE_CONTEXT, /* this and the rest are a driver's */
    PP_RESOURCE_STREAM,  /* or command list */
    PP_RESOURCE_EVENT_POOL,
    PP_RESOURCE_EVENT,
    PP_RESOURCE_DEVICE_OBJECT, /* memory, modules, kernels */
    PP_RESOURCE_COUNT,
} pp_resource;

typedef struct pp_ledger_count {
    uint64_t live;
    uint64_t peak;  /* of `live`, since pp_ledger_reset_peaks */
    uint64_t made;  /* ever */
    uint64_t bytes; /* of the live ones */
} pp_ledger_count;

/* Records `id` for the calling thread's owner. Does nothing if that is the harness. */
void pp_ledger_add(pp_resource resource, uintptr_t id, size_t bytes);

/* Forgets `id`, whoever calls. Returns whether the ledger held it. */
bool pp_ledger_remove(pp_resource resource, uintptr_t id);

/* Whether this build counts `resource`: sanitizer builds leave the heap to the sanitizer. */
bool pp_ledger_counts(pp_resource resource);

pp_ledger_count pp_ledger_read(pp_resource resource);
void pp_ledger_reset_peaks(void);

/* What one is called, such as "heap block". Adding "s" gives the plural. */
const char *pp_ledger_name(pp_resource resource);

/* The order in which leaks are reported. */
extern const pp_resource pp_ledger_blame_order[PP_RESOURCE_COUNT];

/* Adds a note to the current finding for each of the stacks that made the most live objects. */
void pp_ledger_note_makers(pp_resource resource);

/* Remembers what each stack has alive, for pp_ledger_note_growth. One thread at a time. */
void pp_ledger_mark(void);

/* The owner whose live objects have grown the most since the mark. */
pp_owner pp_ledger_grower(pp_resource resource);

/* As pp_ledger_note_makers, but counts only growth since the mark. */
void pp_ledger_note_growth(pp_resource resource);

#endif
