#include "probe/ledger_site.h"

#include "probe/arena.h"
#include "probe/exemptions.h"

enum {
    BUCKETS = 1021 /* a prime, since stacks lie at even distances */
};

typedef struct total {
    _Alignas(64) _Atomic uint64_t live;
    _Atomic uint64_t peak, made, bytes;
} total;

static _Atomic(pp_site *) buckets[BUCKETS];
static _Atomic(pp_site *) newest;
static total totals[PP_RESOURCE_COUNT];

/* Counts are relaxed, so that ThreadSanitizer does not take them for the backend's ordering. */
#define READ(counter) atomic_load_explicit(&(counter), memory_order_relaxed)
#define ADD(counter, amount) atomic_fetch_add_explicit(&(counter), amount, memory_order_relaxed)
#define SUBTRACT(counter, amount)                                                                  \
    atomic_fetch_sub_explicit(&(counter), amount, memory_order_relaxed)

pp_site *pp_site_find(pp_resource resource, pp_owner owner, const pp_stack *stack) {
    _Atomic(pp_site *) *bucket = &buckets[(uintptr_t)stack / sizeof(void *) % BUCKETS];
    pp_site *head = atomic_load_explicit(bucket, memory_order_acquire), *fresh = NULL;
    do {
        for (pp_site *site = head; site; site = site->next_in_bucket)
            if (site->stack == stack && site->resource == resource && site->owner == owner)
                return site;
        if (!fresh)
            fresh = pp_arena_take(sizeof *fresh);
        *fresh = (pp_site){.next_in_bucket = head,
                           .stack = stack,
                           .resource = resource,
                           .owner = owner,
                           .exempt =
                               (resource == PP_RESOURCE_BLOCK || resource == PP_RESOURCE_MAPPING) &&
                               pp_exempt_from_ledger(stack)};
    } while (!atomic_compare_exchange_strong(bucket, &head, fresh));
    fresh->older = atomic_load(&newest);
    while (!atomic_compare_exchange_weak(&newest, &fresh->older, fresh))
        continue;
    return fresh;
}

pp_site *pp_site_newest(void) {
    return atomic_load(&newest);
}

void pp_site_charge(pp_site *site, size_t bytes) {
    total *sum = &totals[site->resource];
    ADD(site->live, 1);
    ADD(site->bytes, bytes);
    ADD(sum->made, 1);
    ADD(sum->bytes, bytes);
    uint64_t live = ADD(sum->live, 1) + 1, peak = READ(sum->peak);
    while (live > peak && !atomic_compare_exchange_weak_explicit(
                              &sum->peak, &peak, live, memory_order_relaxed, memory_order_relaxed))
        continue;
}

void pp_site_refund(pp_site *site, size_t bytes) {
    total *sum = &totals[site->resource];
    SUBTRACT(site->live, 1);
    SUBTRACT(site->bytes, bytes);
    SUBTRACT(sum->bytes, bytes);
    SUBTRACT(sum->live, 1);
}

pp_ledger_count pp_ledger_read(pp_resource resource) {
    total *sum = &totals[resource];
    return (pp_ledger_count){READ(sum->live), READ(sum->peak), READ(sum->made), READ(sum->bytes)};
}

void pp_ledger_reset_peaks(void) {
    for (total *sum = totals; sum < totals + PP_RESOURCE_COUNT; sum++)
        if (READ(sum->peak) != READ(sum->live))
            atomic_store_explicit(&sum->peak, READ(sum->live), memory_order_relaxed);
}
