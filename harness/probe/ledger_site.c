#include "probe/ledger_site.h"

#include "probe/arena.h"
#include "probe/exemptions.h"
#include "probe/mix.h"

enum {
    BUCKETS = 1024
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

static pp_site *make_site(pp_resource resource, pp_owner owner, const pp_stack *stack) {
    bool is_memory = resource == PP_RESOURCE_BLOCK || resource == PP_RESOURCE_MAPPING;
    pp_site *site = pp_arena_take(sizeof *site);
    *site = (pp_site){.stack = stack,
                      .resource = resource,
                      .owner = owner,
                      .exempt = is_memory && pp_exempt_from_ledger(stack)};
    return site;
}

pp_site *pp_site_find(pp_resource resource, pp_owner owner, const pp_stack *stack) {
    /* Each bucket is a tree, down which the hash's bits lead. */
    uint64_t hash = pp_mix(0, (uintptr_t)stack);
    _Atomic(pp_site *) *link = &buckets[hash % BUCKETS];
    pp_site *fresh = NULL;
    for (hash /= BUCKETS;; hash /= PP_SITE_BRANCHES) {
        pp_site *site = atomic_load_explicit(link, memory_order_acquire);
        fresh = site || fresh ? fresh : make_site(resource, owner, stack);
        if (!site && atomic_compare_exchange_strong(link, &site, fresh))
            break;
        if (site->stack == stack && site->resource == resource && site->owner == owner)
            return site;
        link = &site->branches[hash % PP_SITE_BRANCHES];
    }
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
