/* The ledger's accounts. A site is one stack that makes one kind of resource for one owner, and
 * counts what it has alive. Sites last for good. Thread-safe and lock-free. */
#ifndef POOLPROOF_PROBE_LEDGER_SITE_H
#define POOLPROOF_PROBE_LEDGER_SITE_H

#include "probe/ledger.h"
#include "probe/owner.h"
#include "probe/stack.h"

#include <stdatomic.h>

enum {
    PP_SITE_BRANCHES = 4
};

typedef struct pp_site {
    _Atomic(struct pp_site *) branches[PP_SITE_BRANCHES];
    struct pp_site *older;
    const pp_stack *stack; /* null if the call was not seen */
    pp_resource resource;
    pp_owner owner;
    bool exempt; /* its blocks or mappings are not the backend's after all */
    _Atomic uint64_t live, bytes;
    uint64_t marked_live, marked_bytes; /* as they were at pp_ledger_mark, or lost at exit */
} pp_site;

/* `stack` comes from pp_stack_here, or is null. */
pp_site *pp_site_find(pp_resource resource, pp_owner owner, const pp_stack *stack);

/* The newest site, from which `older` leads to all the rest. */
pp_site *pp_site_newest(void);

void pp_site_charge(pp_site *site, size_t bytes);
void pp_site_refund(pp_site *site, size_t bytes);

/* Records `id` at `site`, in place of any earlier record of it. */
void pp_site_record(pp_site *site, uintptr_t id, size_t bytes);

/* Where `id` is recorded, or null. It takes no lock, so all other threads must have been stopped.
 */
pp_site *pp_site_holding(pp_resource resource, uintptr_t id);

/* Adds a note to the current finding that the site made so much. */
void pp_site_note(const pp_site *site, uint64_t count, uint64_t bytes);

#endif
