/* A backend's heap block is an ordinary one of the C library, with a tag in its last bytes. So no
 * table or lock stands between threads that allocate, and a library that bypasses the probe
 * (RTLD_DEEPBIND) can still free it. */
#ifndef POOLPROOF_PROBE_BLOCK_H
#define POOLPROOF_PROBE_BLOCK_H

#include "probe/ledger_site.h"

typedef struct pp_block {
    uint64_t room; /* for the guard that follows the user's bytes, where no padding does */
    char *start;
    size_t size;   /* as asked for */
    pp_site *site; /* null for a private block: see heap.h */
    const pp_stack *freed_at;
    _Atomic uint64_t seal; /* tells a tag from chance contents, and a live block from a freed one */
} pp_block;

/* Ends the process with a violation and the stacks that made and freed `block`. `problem` completes
 * "a heap block of N bytes", and `action`, unless null, introduces the caller's stack. */
_Noreturn void pp_block_report(const pp_block *block, const char *problem, const char *action);

/* The block that holds `address`, or null. It searches, so it is for reports. */
const pp_block *pp_block_around(const void *address);

/* The first thing from `from` up to `end` that looks like a live block's tag, or null. */
const pp_block *pp_block_find_live(const pp_block *from, uintptr_t end);

/* Whether it is the tag itself, and not a copy. Its block's start must be readable. */
bool pp_block_is_in_place(const pp_block *tag);

/* Poisons a freed block and holds it back, releasing an older one in its place. Lock-free. */
void pp_quarantine_admit(pp_block *block);

#endif
