/* Finds a resource's site again from its id. Heap blocks are not kept here: each carries its own.
 *
 * Every change to a shard becomes visible by one store, so a forked child finds the lists whole
 * and has only the locks to clear. */
#include "probe/ledger.h"

#include "probe/arena.h"
#include "probe/ledger_site.h"
#include "probe/lock.h"

enum {
    SHARDS = 16,
    FEW_BUCKETS = 8,
    MANY_BUCKETS = 16384
};

typedef struct record {
    _Atomic(struct record *) next;
    uintptr_t id;
    size_t bytes;
    pp_site *site;
} record;

typedef _Atomic(record *) chain;

typedef struct shard {
    _Alignas(64) pp_lock lock;
    chain spare;
    chain few[FEW_BUCKETS];
} shard;

static shard shards[SHARDS];

/* Events come in millions. The rest share one page, which is all that a small case touches. */
static chain many[SHARDS][MANY_BUCKETS];

static chain *chain_of(pp_resource resource, uintptr_t id, shard **home) {
    uint64_t hash = (id + resource) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    size_t index = hash % SHARDS;
    *home = &shards[index];
    return resource == PP_RESOURCE_EVENT ? &many[index][hash / SHARDS % MANY_BUCKETS]
                                         : &shards[index].few[hash / SHARDS % FEW_BUCKETS];
}

/* Returns the link to the record of `id`, or to the end of the chain. */
static chain *search(chain *link, pp_resource resource, uintptr_t id) {
    for (record *entry; (entry = *link); link = &entry->next)
        if (entry->id == id && entry->site->resource == resource)
            break;
    return link;
}

static chain *find_locked(pp_resource resource, uintptr_t id, shard **locked) {
    chain *link = chain_of(resource, id, locked);
    pp_lock_acquire(&(*locked)->lock);
    return search(link, resource, id);
}

static bool unlink_record(shard *home, chain *link) {
    record *entry = *link;
    if (!entry)
        return false;
    *link = entry->next;
    pp_site_refund(entry->site, entry->bytes);
    entry->next = home->spare;
    home->spare = entry;
    return true;
}

void pp_site_record(pp_site *site, uintptr_t id, size_t bytes) {
    shard *home;
    chain *link = find_locked(site->resource, id, &home);
    unlink_record(home, link);
    record *entry = home->spare;
    if (entry)
        home->spare = entry->next;
    else
        entry = pp_arena_take(sizeof *entry);
    *entry = (record){*link, id, bytes, site};
    *link = entry;
    pp_site_charge(site, bytes);
    pp_lock_release(&home->lock);
}

void pp_ledger_add(pp_resource resource, uintptr_t id, size_t bytes) {
    pp_owner owner = pp_owner_get();
    if (owner != PP_OWNER_HARNESS)
        pp_site_record(pp_site_find(resource, owner, pp_stack_here()), id, bytes);
}

bool pp_ledger_remove(pp_resource resource, uintptr_t id) {
    if (!pp_ledger_read(resource).live)
        return false;
    shard *home;
    chain *link = find_locked(resource, id, &home);
    bool held = unlink_record(home, link);
    pp_lock_release(&home->lock);
    return held;
}

pp_site *pp_site_holding(pp_resource resource, uintptr_t id) {
    shard *home;
    const record *entry = *search(chain_of(resource, id, &home), resource, id);
    return entry ? entry->site : NULL;
}

bool pp_ledger_counts(pp_resource resource) {
#ifdef PP_SANITIZED
    return resource != PP_RESOURCE_BLOCK;
#else
    return resource < PP_RESOURCE_COUNT;
#endif
}
